//! A ledger's saved form.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Ledger;
use crate::save::{MAX_COUNT, SaveError, ensure};
use crate::tier::{Rates, SlotSet, Tier, TierSet};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedLedger {
    catch_up: bool,
    max_step: Option<Duration>,
    opened: i64,
    runs: u64,
    /// Each tier's period is the number of its clocks.
    clocks: [Vec<i64>; 4],
    balances: Vec<i64>,
}

impl Ledger {
    pub fn save(&self, live: &SlotSet) -> SavedLedger {
        let slots = (0..).zip(&self.balances);
        let mut balances: Vec<_> = slots
            .map(|(slot, &it)| if live.contains(slot) { it } else { 0 })
            .collect();
        while balances.pop_if(|last| *last == 0).is_some() {}
        SavedLedger {
            catch_up: self.rates.catch_up,
            max_step: self.rates.max_step,
            opened: self.opened,
            runs: self.runs,
            clocks: self.clocks.clone(),
            balances,
        }
    }

    /// `lanes` holds each slot that has a cell, with its lane.
    pub fn restore(
        saved: &SavedLedger,
        (marked, now): (TierSet, i64),
        lanes: impl Iterator<Item = (u32, Option<Tier>)>,
    ) -> Result<Self, SaveError> {
        const PART: &str = "the time owed by a dispatch";
        let mut rates = Rates::new();
        for tier in Tier::ALL {
            let period = saved.clocks[tier as usize].len();
            if period != 0 {
                rates = rates.every(tier, period.try_into().unwrap_or(u32::MAX));
            }
        }
        (rates.catch_up, rates.max_step) = (saved.catch_up, saved.max_step);
        let mut times = saved.clocks.iter().flatten().chain([&saved.opened]);
        ensure(rates.check().is_ok() && saved.runs <= MAX_COUNT, PART)?;
        ensure(times.all(|time| (0..=now).contains(time)), PART)?;

        let mut ledger = Self::new(rates, marked, saved.opened);
        (ledger.runs, ledger.clocks) = (saved.runs, saved.clocks.clone());
        for (slot, lane) in lanes {
            let balance = saved.balances.get(slot as usize).copied().unwrap_or(0);
            if balance != 0 {
                let owed = balance.saturating_add(ledger.on_clock(slot, lane, now));
                ensure((0..=now).contains(&owed), PART)?;
                ledger.enter(slot, lane, owed, now);
            }
        }
        Ok(ledger)
    }
}
