//! The saved form of the dispatches.

use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::System;
use crate::realm::{RealmId, State, lock};
use crate::save::{SaveError, ensure};
use crate::tier::{Ledger, SavedLedger};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedSystem {
    name: String,
    realm: Option<RealmId>,
    /// Whether it has run in the current tick.
    ran: bool,
    ledger: SavedLedger,
}

impl State {
    /// In order of name, so that the order of registration does not show.
    pub fn save_systems(&self) -> Vec<SavedSystem> {
        let save = |system: &System| SavedSystem {
            name: system.name.to_string(),
            realm: system.realm,
            ran: system.ran.load(Relaxed) == self.tick,
            ledger: lock(&system.ledger).save(&self.roster.live),
        };
        let mut saved: Vec<_> = self.systems.iter().map(save).collect();
        saved.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        saved
    }

    /// Adds the saved dispatches, and then registers those of `old` again under their numbers.
    pub fn restore_systems(&mut self, saved: &[SavedSystem], old: &Self) -> Result<(), SaveError> {
        const PART: &str = "the dispatches";
        ensure(saved.is_sorted_by(|a, b| a.name < b.name), PART)?;
        self.next_system = old.next_system;
        for saved in saved {
            ensure(
                saved.realm.is_none_or(|it| self.realms.get(it).is_ok()),
                PART,
            )?;
            let terms = (self.walkable(saved.realm), self.now);
            let ledger = Ledger::restore(&saved.ledger, terms, self.lanes_under(saved.realm))?;
            let terms = (ledger.rates.clone(), saved.realm);
            let mut system = self.new_system(self.next_system, &saved.name, terms);
            *system.ran.get_mut() = self.tick.wrapping_sub(u64::from(!saved.ran));
            (*system.ledger(), system.claimed) = (ledger, false);
            self.systems.push(system);
            self.next_system += 1;
        }
        for known in old.systems.iter().filter(|it| it.claimed) {
            let rates = lock(&known.ledger).rates.clone();
            // One whose realm is not in the save goes, as it would with a removed realm.
            if self.register(&known.name, rates, known.realm).is_err() {
                self.unregister(|it| it.name == known.name);
            }
        }
        for system in &mut self.systems {
            let known = old.systems.iter().find(|it| it.name == system.name);
            system.number = known.map_or(system.number, |it| it.number);
        }
        self.systems.sort_unstable_by_key(|system| system.number);
        Ok(())
    }
}
