//! Ways that shut for a moment.
//!
//! The first time that a tile shuts a route, agents go round at once. If it opens again, the
//! planner remembers how long it was shut, and the next time they wait if that is quicker.

use std::collections::BTreeMap;

use super::Planning;
use super::edits::swept;
use crate::agent::route::trace;
use crate::agent::table::{Need, TICK};
use crate::ids::AgentIndex;
use crate::path::NavMap;
use crate::tile::{Bounds, Coord};

/// A tile that has not opened or shut for between one and two times this many ticks is forgotten.
const MEMORY: u64 = 2048;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Door {
    is_shut: bool,
    /// The tick in which it last opened or shut.
    since: u64,
    /// For how many ticks it was shut the last time, if it has ever opened again.
    was_shut_for: Option<u32>,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Doors {
    /// By class and tile.
    known: BTreeMap<(u8, Coord), Door>,
    /// The agents that keep a shut route, each with the tick in which it gives up.
    waiting: BTreeMap<AgentIndex, u64>,
}

impl Doors {
    pub fn is_waiting(&self, agent: AgentIndex) -> bool {
        self.waiting.contains_key(&agent)
    }

    pub fn stop_waiting(&mut self, agent: AgentIndex) {
        self.waiting.remove(&agent);
    }

    #[cfg(feature = "serde")]
    pub fn waiting_agents(&self) -> impl Iterator<Item = AgentIndex> {
        self.waiting.keys().copied()
    }

    /// Starts to watch a tile that has just shut a route.
    pub fn watch(&mut self, class: u8, tile: Coord, tick: u64) {
        self.known.entry((class, tile)).or_insert(Door {
            is_shut: true,
            since: tick,
            was_shut_for: None,
        });
    }

    /// Notes which of the watched tiles within an edit have opened or shut.
    pub fn note_edit(&mut self, map: &NavMap, class: u8, area: Bounds, tick: u64) {
        let candidates = self
            .known
            .range_mut((class, area.min())..=(class, area.max()));
        for (&(_, tile), door) in candidates.filter(|(key, _)| area.contains(key.1)) {
            if door.is_shut == map.is_passable(tile) {
                if door.is_shut {
                    door.was_shut_for = tick.saturating_sub(door.since).try_into().ok();
                }
                (door.is_shut, door.since) = (!door.is_shut, tick);
            }
        }
    }
}

impl Planning<'_> {
    /// Whether an agent does better to keep its shut route than to take one of `other_len` steps.
    /// If so, it is given a time at which it stops waiting.
    pub(super) fn waits_for_door(&mut self, agent: AgentIndex, other_len: usize) -> bool {
        let (body, tick) = (self.table.body(agent), self.table.tick());
        let open_len = self.planner.walkable_len(agent, body.route.len());
        let mut steps = trace(self.board.compass(), body.tile, body.route.ahead());
        let Some(step) = steps.find(|step| step.start == open_len) else {
            return false;
        };
        let doors = &mut self.planner.doors;
        let door = swept(step)
            .find_map(|tile| doors.known.get(&(body.class, tile)).filter(|it| it.is_shut));
        let Some((since, usual)) =
            door.and_then(|it| Some((it.since, u64::from(it.was_shut_for?))))
        else {
            return false;
        };
        let step_time = self.table.plain_step_time(agent);
        let ticks = |steps: usize| (steps as u64).saturating_mul(step_time) / TICK;
        let wait = since
            .saturating_add(usual)
            .saturating_sub(tick + ticks(open_len));
        let deadline = since.saturating_add(2 * usual + 1);
        let waits = tick < deadline && wait < ticks(other_len.saturating_sub(body.route.len()));
        if waits {
            doors.waiting.insert(agent, deadline);
        }
        waits
    }

    /// Has the agents whose door has stayed shut for too long look for another way.
    pub(super) fn stop_waiting_at_doors(&mut self) {
        let (doors, tick) = (&mut self.planner.doors, self.table.tick());
        if tick.is_multiple_of(MEMORY) {
            doors
                .known
                .retain(|_, door| tick.saturating_sub(door.since) < MEMORY);
        }
        for (agent, _) in doors
            .waiting
            .extract_if(.., |_, deadline| *deadline <= tick)
        {
            self.table.outbox_mut().ask(agent, Need::Mend);
        }
    }
}
