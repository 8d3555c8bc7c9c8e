//! Changes of speed, and of the length of a tick.

use super::Engine;
use crate::agent::Maps;
use crate::agent::motion::{Speed, Stretch};
use crate::agent::table::RESTING;
use crate::ids::AgentIndex;

impl Engine {
    /// Takes the length of the coming tick from the simulation's count of ticks and its time.
    pub fn keep_time(&mut self, maps: Maps<'_>, sim_tick: u64, sim_nanos: u64) {
        let old = self.table.strides().tempo();
        let new = old.at(sim_tick, sim_nanos);
        if new.tick_nanos != old.tick_nanos {
            let (times, over) = (old.tick_nanos, new.tick_nanos);
            self.walk(maps).stretch_clocks(Stretch { times, over });
        }
        self.table.strides_mut().set_tempo(new);
    }

    /// Gives an agent a speed. A timed one walks the rest of its step at the new speed. Any other
    /// takes its next step within the new time of one.
    pub(super) fn set_speed(&mut self, agent: AgentIndex, speed: Speed) {
        let (now, old) = (self.table.now(), self.table.body(agent).speed());
        if speed == old {
            return;
        }
        let over = self.table.plain_step_time(agent);
        self.table.body_mut(agent).interval = speed.0;
        let times = self.table.plain_step_time(agent);
        let body = self.table.body_mut(agent);
        body.heading |= RESTING;
        let left = body.ready.saturating_sub(now);
        let stretch = match speed.is_timed() {
            true => Stretch { times, over },
            false => Stretch {
                times: times.min(left).max(1),
                over: left.max(1),
            },
        };
        if left > 0 {
            body.ready = stretch.about(now, body.ready);
        }
        let strides = self.table.strides_mut();
        strides.set_timed(agent, speed.is_timed());
        match speed.is_timed() || strides.is_smooth() {
            true if left > 0 => strides.stretch(agent, now, stretch),
            true => {}
            false => strides.forget(agent),
        }
    }
}

#[cfg(feature = "serde")]
mod facts {
    use foldhash::HashMap;

    use super::Engine;
    use crate::agent::facts::MotionFacts;

    impl Engine {
        pub(in crate::agent::engine) fn motion_facts(&self) -> MotionFacts {
            let (table, strides) = (&self.table, self.table.strides());
            let trail = |agent| {
                let glides = strides.gliding().contains(agent);
                Some((table.record(agent).id, *strides.trail(agent)?, glides))
            };
            MotionFacts {
                tempo: strides.tempo(),
                trails: table.live().iter().filter_map(trail).collect(),
            }
        }

        /// Gives the agents, which are all there, the steps that they were taking.
        pub(in crate::agent::engine) fn start_motion(&mut self, saved: &MotionFacts) {
            let trails = saved.trails.iter().map(|it| (it.0, (it.1, it.2)));
            let trails: HashMap<_, _> = trails.collect();
            self.table.strides_mut().set_tempo(saved.tempo);
            for agent in Vec::from_iter(self.table.live().iter()) {
                let (id, tile) = (self.table.record(agent).id, self.table.tile(agent));
                let is_timed = self.table.body(agent).speed().is_timed();
                let strides = self.table.strides_mut();
                strides.set_timed(agent, is_timed);
                let Some(&(trail, glides)) = trails.get(&id) else {
                    continue;
                };
                let (is_smooth, fits) = (strides.is_smooth(), tile == Some(trail.latest.to));
                if fits && (is_timed || is_smooth) {
                    strides.set_trail(agent, trail, glides);
                }
                // The game no longer wants smooth positions, and this one is between two tiles.
                if glides && !is_smooth && tile.is_some() {
                    self.table.outbox_mut().moved_mut().insert(agent);
                }
            }
        }
    }
}
