//! The saved form of the dispatches.

use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::System;
use crate::realm::{RealmId, State, lock};
use crate::save::{SaveError, ensure};
use crate::tier::{Ledger, SavedLedger, Tier};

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

    /// Each live slot that has a cell, with its lane under a dispatch for `realm`.
    fn lanes_under(&self, realm: Option<RealmId>) -> impl Iterator<Item = (u32, Option<Tier>)> {
        self.roster.live.iter_from(0).filter_map(move |slot| {
            let home = self.realm_of(slot)?;
            let lane = self.roster.lanes[slot as usize].awake();
            Some((slot, lane.filter(|_| realm.is_none_or(|only| only == home))))
        })
    }

    /// Registers the dispatches of `old` again, under their numbers and rates, and adds the other
    /// saved ones. Whichever was saved owes what it owed.
    pub fn restore_systems(&mut self, saved: &[SavedSystem], old: &Self) -> Result<(), SaveError> {
        const PART: &str = "the dispatches";
        ensure(saved.is_sorted_by(|a, b| a.name < b.name), PART)?;
        for system in &old.systems {
            self.next_system = system.number;
            let rates = lock(&system.ledger).rates.clone();
            // One whose realm is not in the save goes, as it would with a removed realm.
            _ = self.register(&system.name, rates, system.realm);
        }
        self.next_system = old.next_system;
        for saved in saved {
            let terms = (self.walkable(saved.realm), self.now);
            let ledger = Ledger::restore(&saved.ledger, terms, self.lanes_under(saved.realm))?;
            let known = self.systems.iter().position(|it| *it.name == saved.name);
            let place = known.unwrap_or(self.systems.len());
            if known.is_none() {
                let added = self.register(&saved.name, ledger.rates.clone(), saved.realm);
                ensure(added.is_ok(), PART)?;
            }
            let system = &self.systems[place];
            system
                .ran
                .store(self.tick.wrapping_sub(u64::from(!saved.ran)), Relaxed);
            let mut own = lock(&system.ledger);
            if (system.realm, &own.rates) == (saved.realm, &ledger.rates) {
                *own = ledger;
                continue;
            }
            let lanes = self
                .lanes_under(saved.realm)
                .zip(self.lanes_under(system.realm));
            for ((slot, before), (_, after)) in lanes {
                own.enter(slot, after, ledger.owed(slot, before, self.now), self.now);
            }
        }
        Ok(())
    }
}
