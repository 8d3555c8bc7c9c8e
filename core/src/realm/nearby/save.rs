//! The saved form of the realms' neighbour indexes.

use serde::{Deserialize, Serialize};

use super::RealmIndex;
use crate::realm::{RealmId, State};
use crate::save::{SaveError, ensure};
use crate::space::{Index, SavedIndex};
use crate::tier::NONE;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedNearby {
    /// Each index with its realm, and whether a tick has filled it.
    indexes: Vec<(RealmId, bool, SavedIndex)>,
    recategorised: Vec<u32>,
}

impl State {
    pub fn save_neighbours(&self) -> SavedNearby {
        let indexes = self.nearby.indexes.iter();
        let indexes = indexes.map(|it| (it.realm, it.filled, it.index.revealed().save()));
        let mut recategorised = self.nearby.recategorised.clone();
        recategorised.retain(|&slot| self.nearby.home(slot) != NONE);
        recategorised.sort_unstable();
        recategorised.dedup();
        SavedNearby {
            indexes: indexes.collect(),
            recategorised,
        }
    }

    /// Follows the restoring of the realms, the roster and the cells.
    pub fn restore_neighbours(&mut self, saved: &SavedNearby) -> Result<(), SaveError> {
        const PART: &str = "the list of neighbour indexes";
        ensure(saved.indexes.is_sorted_by(|a, b| a.0 < b.0), PART)?;
        let mut homes = Vec::new();
        for &(realm, filled, ref index) in &saved.indexes {
            let home = self.realms.get(realm).or(Err(SaveError::Invalid(PART)))?;
            homes.resize(self.roster.handles.len(), NONE);
            let claim = |slot: u32| {
                let at = slot as usize;
                (self.realm_of(slot) == Some(realm) && homes[at] == NONE).then(|| {
                    homes[at] = realm.get();
                    (self.roster.handles[at], self.roster.ids[at])
                })
            };
            let mut index = Index::restore(home.grid(), index, claim)?;
            // Those that are gone have no handle now, but keep their seats until the next tick.
            self.leaving.iter().for_each(|&slot| index.hide(slot));
            self.nearby.indexes.push(RealmIndex {
                realm,
                index,
                filled,
            });
        }
        self.nearby.homes = homes;
        let indexed = |&slot: &u32| self.nearby.home(slot) != NONE;
        ensure(saved.recategorised.iter().all(indexed), PART)?;
        self.nearby.recategorised.clone_from(&saved.recategorised);
        Ok(())
    }
}
