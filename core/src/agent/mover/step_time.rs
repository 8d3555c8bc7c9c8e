//! How long a step takes. Every tier asks here, which is why far agents arrive when near ones do.

use super::Walk;
use crate::agent::compass::{Direction, TRANSITION};
use crate::agent::motion::{Stretch, Stride};
use crate::agent::route::trace;
use crate::agent::table::{TICK, Table};
use crate::ids::AgentIndex;
use crate::path::NavMap;
use crate::tile::Coord;

/// One step of one agent.
#[derive(Clone, Copy)]
pub(super) struct Leg {
    pub from: Coord,
    pub to: Coord,
    pub direction: Direction,
}

/// The time of a step: the same for all, or for a timed agent in proportion to its cost.
#[inline]
fn step_time(table: &Table, map: &NavMap, agent: AgentIndex, step: Leg) -> u64 {
    let speed = table.body(agent).speed();
    if !speed.is_timed() {
        return speed.0.into();
    }
    // A portal may undercut the walk between two neighbours.
    let by_link = map
        .has_transitions()
        .then(|| map.step_cost(step.from, step.to));
    let walk = || map.walk_cost(step.direction.into(), step.to);
    let cost = by_link.flatten().unwrap_or_else(walk);
    speed.time_for(cost, table.strides().tempo().tick_nanos)
}

/// Puts an agent's clock forward by a step that has brought it from `from` to its tile.
#[inline(always)]
pub(super) fn advance_clock(
    table: &mut Table,
    map: &NavMap,
    agent: AgentIndex,
    from: Coord,
    direction: Direction,
) {
    let is_smooth = table.strides().is_smooth();
    let body = table.body_mut(agent);
    match body.speed().is_timed() | is_smooth {
        false => body.ready += u64::from(body.interval),
        true => advance_and_log(table, map, agent, from, direction),
    }
}

#[inline(never)]
fn advance_and_log(
    table: &mut Table,
    map: &NavMap,
    agent: AgentIndex,
    from: Coord,
    direction: Direction,
) {
    let (to, began) = (table.body(agent).tile, table.body(agent).ready);
    let step = Leg {
        from,
        to,
        direction,
    };
    let ends = began + step_time(table, map, agent, step);
    table.body_mut(agent).ready = ends;
    let (now, is_near) = (table.now(), !table.far().contains(agent));
    let stride = Stride {
        from,
        to,
        began,
        ends,
    };
    table.strides_mut().log(agent, stride, now, is_near);
}

impl Walk<'_> {
    /// The times of the steps of an agent's route, up to and with its first transition.
    fn step_times(&self, agent: AgentIndex) -> impl Iterator<Item = u64> {
        let (body, map) = (self.table.body(agent), self.map(agent));
        let mut is_cut = false;
        trace(self.board.compass(), body.tile, body.route.ahead())
            .take_while(move |it| !std::mem::replace(&mut is_cut, it.direction == TRANSITION))
            .map(move |it| {
                let step = Leg {
                    from: it.from,
                    to: it.to,
                    direction: it.direction,
                };
                step_time(self.table, map, agent, step)
            })
    }

    /// How many steps of its route an agent begins within some time. It may be more than there are.
    #[inline]
    pub(super) fn steps_within(&self, agent: AgentIndex, time: u64) -> usize {
        let body = self.table.body(agent);
        if !body.speed().is_timed() {
            return time.div_ceil(body.interval.into()) as usize;
        }
        let mut spent = 0;
        let begins = |step: &u64| {
            let began = spent;
            spent += step;
            began < time
        };
        self.step_times(agent).take_while(begins).count()
    }

    /// The time that the next so many steps of an agent's route take.
    #[inline]
    pub(super) fn time_of(&self, agent: AgentIndex, steps: usize) -> u64 {
        let body = self.table.body(agent);
        match body.speed().is_timed() {
            true => self.step_times(agent).take(steps).sum(),
            false => steps as u64 * u64::from(body.interval),
        }
    }

    /// The time of an agent's latest step.
    #[inline]
    pub(super) fn latest_step_time(&self, agent: AgentIndex) -> u64 {
        match self.table.strides().trail(agent) {
            Some(trail) => trail.latest.ends - trail.latest.began,
            None => self.table.plain_step_time(agent),
        }
    }

    /// Whether a tick in which an agent waits counts as a turn. A timed agent has one for each step
    /// that it could have taken, so that its patience does not depend on the rate of ticks.
    #[inline]
    pub(super) fn is_a_turn(&self, agent: AgentIndex) -> bool {
        let body = self.table.body(agent);
        if !body.speed().is_timed() || body.stuck == 0 {
            return true;
        }
        let time = self.time_of(agent, 1).max(TICK);
        self.table.now() % time < TICK
    }

    /// Keeps the seconds on the clocks of timed agents, when ticks get another length.
    pub fn stretch_clocks(&mut self, stretch: Stretch) {
        let now = self.table.now();
        let mut next = self.table.strides().timed().next(0);
        while let Some(agent) = next {
            next = self.table.strides().timed().next(agent.get() as usize + 1);
            let behind = now.saturating_sub(self.table.body(agent).ready);
            // A far agent can only be owed so much, so it first takes what would be cut off.
            if let Some(period) = self.table.period(agent)
                && stretch.of(behind) > now.min(u64::from(period) * TICK)
            {
                self.catch_up(agent);
            }
            let ready = stretch.about(now, self.table.body(agent).ready);
            self.table.body_mut(agent).ready = ready;
            *self.table.owed_mut(agent) = stretch.of(self.table.owed(agent)).min(ready);
            self.table.strides_mut().stretch(agent, now, stretch);
            self.table.wake(agent);
        }
    }
}
