//! The agents that found no route, and the edits after which they try again.
//!
//! A goal can only come within reach if regions merge, or if one of its own tiles opens. So most
//! edits cost nothing here, however many agents are stranded.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::{Planning, anchor};
use crate::agent::Failure;
use crate::ids::AgentIndex;
use crate::path::{Goal, GoalKey};
use crate::tile::Bounds;
use crate::util::IdSet;

/// The ticks between two searches for a goal that the region graph cannot refuse.
const RETRY_PERIOD: u64 = 32;
/// An edit of more tiles than this is taken to hold a tile of every set of goals.
const LARGEST_INSPECTED: u64 = 256;

type SetKey = (u8, GoalKey);

#[derive(Clone, Debug, Default)]
pub(super) struct Stranded {
    all: IdSet<AgentIndex>,
    /// Those whose goal is a set, by class and goal, and the other way round.
    by_set: HashMap<SetKey, HashSet<AgentIndex>>,
    sets: HashMap<AgentIndex, SetKey>,
    /// Those of which the region graph cannot tell: they wait for a chunk, or one-way steps lead
    /// from their goal and not to it.
    uncertain: IdSet<AgentIndex>,
    /// Those of them whose map has changed since their last search.
    doubtful: IdSet<AgentIndex>,
}

impl Stranded {
    pub fn remove(&mut self, agent: AgentIndex) {
        if self.all.contains(agent) {
            for set in [&mut self.all, &mut self.uncertain, &mut self.doubtful] {
                set.remove(agent);
            }
            if let Some(key) = self.sets.remove(&agent)
                && let Entry::Occupied(mut members) = self.by_set.entry(key)
                && members.get_mut().remove(&agent)
                && members.get().is_empty()
            {
                members.remove();
            }
        }
    }
}

/// Whether an agent is among the uncertain, and among the doubtful.
#[cfg(feature = "serde")]
pub(super) type Doubt = [bool; 2];

#[cfg(feature = "serde")]
impl Stranded {
    pub fn doubt(&self, agent: AgentIndex) -> Doubt {
        [&self.uncertain, &self.doubtful].map(|set| set.contains(agent))
    }

    pub fn set_doubt(&mut self, agent: AgentIndex, doubt: Doubt) {
        for (set, is_member) in [&mut self.uncertain, &mut self.doubtful]
            .into_iter()
            .zip(doubt)
        {
            set.set(agent, is_member);
        }
    }
}

impl Planning<'_> {
    /// Files an agent whose goal is unreachable.
    pub fn file_stranded(&mut self, agent: AgentIndex) {
        let (body, record) = (self.table.body(agent), self.table.record(agent));
        let Some(goal) = &record.goal else { return };
        let is_uncertain = matches!(self.table.failure(agent), Some(Failure::Unloaded(_)))
            || self.map(agent).may_reach(body.tile, goal);
        let stranded = &mut self.planner.stranded;
        stranded.all.insert(agent);
        if is_uncertain {
            stranded.uncertain.insert(agent);
        }
        match anchor(goal) {
            Some(tile) => {
                self.planner
                    .index
                    .file(self.board.compass(), agent, std::iter::once(tile))
            }
            None => {
                let key = (body.class, GoalKey(goal.clone()));
                stranded
                    .by_set
                    .entry(key.clone())
                    .or_default()
                    .insert(agent);
                stranded.sets.insert(agent, key);
            }
        }
    }

    /// Adds the stranded agents that edits may concern, beyond those that the index of routes has.
    pub(super) fn list_stranded(
        &self,
        class: u8,
        areas: &[Bounds],
        have_regions_changed: bool,
        agents: &mut Vec<AgentIndex>,
    ) {
        let (stranded, map) = (&self.planner.stranded, self.maps[usize::from(class)]);
        if have_regions_changed {
            return agents.extend(stranded.all.iter());
        }
        agents.extend(stranded.uncertain.iter());
        let is_large = areas
            .iter()
            .map(Bounds::tile_count)
            .fold(0, u64::saturating_add)
            > LARGEST_INSPECTED;
        let has_opened = |goal: &Goal| {
            let mut tiles = areas.iter().flat_map(Bounds::tiles);
            is_large || tiles.any(|tile| map.is_passable(tile) && goal.is_met(map, tile))
        };
        for ((_, goal), list) in stranded.by_set.iter().filter(|it| it.0.0 == class) {
            if has_opened(&goal.0) {
                agents.extend(list);
            }
        }
    }

    /// Has a stranded agent try again, if an edit may have opened a way.
    pub(super) fn check_stranded(&mut self, agent: AgentIndex, areas: &[Bounds]) {
        let (tile, record) = (self.table.body(agent).tile, self.table.record(agent));
        let awaited = match self.table.failure(agent) {
            Some(Failure::Unloaded(chunk)) => self.board.shape().chunk_bounds(chunk),
            _ => None,
        };
        let may_reach = |goal| self.map(agent).may_reach(tile, goal);
        if awaited.is_some_and(|chunk| areas.iter().any(|it| it.intersection(chunk).is_some())) {
            self.table.await_route(agent);
        } else if awaited.is_some() || record.goal.as_ref().is_some_and(may_reach) {
            // The graph can say yes for good, and a failing search is dear.
            match self.planner.stranded.uncertain.contains(agent) {
                true => self.planner.stranded.doubtful.insert(agent),
                false => self.table.await_route(agent),
            }
        }
    }

    pub(super) fn retry_stranded(&mut self) {
        if self.table.tick().is_multiple_of(RETRY_PERIOD) {
            for agent in std::mem::take(&mut self.planner.stranded.doubtful).iter() {
                self.table.await_route(agent);
            }
        }
    }
}
