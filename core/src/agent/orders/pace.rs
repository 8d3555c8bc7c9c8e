//! Has far agents move as often as their orders need.
//!
//! A far agent's tile may be a whole period old, so two of them could pass without ever being seen
//! side by side. As the gap between a chaser and its target closes, both therefore move at the rate
//! of ever nearer tiers, and meet in single steps as near agents do.

use std::collections::BTreeMap;

use super::Director;
use crate::agent::table::TICK;
use crate::ids::AgentIndex;
use crate::tier::Tier;

/// The gap must last for so many periods: one by which the tiles may be old, and the next.
const PERIODS_AHEAD: u64 = 2;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Raise {
    own: Tier,
    to: Tier,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Paces {
    raised: BTreeMap<AgentIndex, Raise>,
    /// What this tick's tasks have asked for so far.
    #[cfg_attr(feature = "serde", serde(skip))]
    wanted: Vec<(AgentIndex, Tier)>,
}

impl Paces {
    pub fn is_empty(&self) -> bool {
        self.raised.is_empty()
    }

    #[cfg(feature = "serde")]
    pub fn agents(&self) -> impl Iterator<Item = AgentIndex> {
        self.raised.keys().copied()
    }

    pub fn remove(&mut self, agent: AgentIndex) {
        self.raised.remove(&agent);
    }

    /// Notes an agent's own tier, and returns the one at whose rate it moves.
    pub fn with_own(&mut self, agent: AgentIndex, own: Tier) -> Tier {
        self.raised.get_mut(&agent).map_or(own, |raise| {
            raise.own = own;
            raise.to.max(own)
        })
    }
}

impl Director<'_> {
    /// Has an agent, and the one that it is after, move often enough for a gap of so many tiles.
    #[inline]
    pub(super) fn quicken(&mut self, agent: AgentIndex, other: Option<AgentIndex>, gap: u32) {
        let both = || std::iter::once(agent).chain(other);
        if self.book.paces.is_empty() && both().all(|it| self.body(it).tier() == Tier::Full) {
            return;
        }
        // A target that is no agent may move too, so it counts as one of the same speed.
        let speed = |it| TICK * TICK / self.engine.step_time(self.maps, it);
        let closing = speed(agent) + speed(other.unwrap_or(agent));
        let is_enough = |&tier: &Tier| {
            let period = self.engine.settings().periods[tier as usize];
            period
                .is_some_and(|it| PERIODS_AHEAD * u64::from(it) * closing <= u64::from(gap) * TICK)
        };
        let tier = Tier::ALL_ASCENDING.into_iter().find(is_enough);
        let wanted = both().map(|it| (it, tier.unwrap_or(Tier::Full)));
        self.book.paces.wanted.extend(wanted);
    }

    /// Raises the agents that tasks have asked for in this tick, and lets the others go.
    pub(super) fn set_paces(&mut self) {
        let paces = &mut self.book.paces;
        paces
            .wanted
            .sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)));
        paces.wanted.dedup_by_key(|it| it.0);
        paces.raised.retain(|&agent, raise| {
            let is_wanted = paces.wanted.binary_search_by_key(&agent, |it| it.0).is_ok();
            if !is_wanted {
                self.engine.set_pace(agent, raise.own);
            }
            is_wanted
        });
        for (agent, to) in paces.wanted.drain(..) {
            let present = self.engine.table().body(agent).tier();
            let own = paces.raised.get(&agent).map_or(present, |it| it.own);
            // The game has stopped a frozen agent on purpose.
            if to > own && self.engine.settings().periods[own as usize].is_some() {
                paces.raised.insert(agent, Raise { own, to });
                self.engine.set_pace(agent, to);
            } else if paces.raised.remove(&agent).is_some() {
                self.engine.set_pace(agent, own);
            }
        }
    }
}
