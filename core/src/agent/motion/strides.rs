//! The steps that agents are in the middle of, and the length of a tick.
//!
//! Steps are logged only for timed agents, and for all when positions are smooth. In any other game
//! this holds nothing.

use super::speed::LONGEST;
use crate::agent::compass::span;
use crate::ids::AgentIndex;
use crate::tile::Coord;
use crate::util::{IdSet, IdVec};

/// The length of a tick until the first one has told. No step is taken by it.
const FIRST_GUESS_NANOS: u64 = 1_000_000_000 / 60;

/// One step, on the agents' clock.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stride {
    pub from: Coord,
    pub to: Coord,
    pub began: u64,
    pub ends: u64,
}

/// What it takes to say where an agent was at any time in the latest tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trail {
    /// The step that it had last taken when the tick of `latest` began.
    pub earlier: Stride,
    pub latest: Stride,
}

/// A point on the line between the centres of two tiles.
#[derive(Clone, Copy, Debug)]
pub(in crate::agent) struct Between {
    pub from: Coord,
    pub to: Coord,
    /// How far along it is, from 0 to 1.
    pub done: f64,
}

impl Stride {
    /// Nobody is seen on the way through a portal: it is at the far end from the start.
    pub(super) fn at(self, time: f64) -> Between {
        let done = (time - self.began as f64) / (self.ends - self.began) as f64;
        let (from, to) = (self.from, self.to);
        let is_walking = done < 1.0 && (done <= 0.0 || span(from, to) <= 1);
        let done = if is_walking { done.max(0.0) } else { 1.0 };
        Between { from, to, done }
    }
}

impl Trail {
    /// The trail of an agent that stood still before this step.
    pub(in crate::agent) fn of(latest: Stride) -> Self {
        let (to, ends) = (latest.from, latest.began);
        let earlier = Stride { to, ends, ..latest };
        Self { earlier, latest }
    }

    /// The last step that has begun by a time. One that is no longer logged lies between the two.
    fn under_way(&self, time: u64) -> Stride {
        let Self { earlier, latest } = *self;
        match (latest.began <= time, earlier.ends <= time) {
            (true, _) => latest,
            (false, false) => earlier,
            (false, true) => Stride {
                from: earlier.to,
                to: latest.from,
                began: earlier.ends,
                ends: latest.began,
            },
        }
    }

    /// The step under way at a time. An agent that was pushed may have two ahead of it. Several
    /// that a fast agent took between `earlier` and `latest` count as one straight stretch.
    pub(in crate::agent) fn at(&self, time: f64) -> Between {
        let Self { earlier, latest } = *self;
        if time >= latest.began as f64 {
            return latest.at(time);
        }
        if time < earlier.ends as f64 {
            return earlier.at(time);
        }
        let done = (time - earlier.ends as f64) / (latest.began - earlier.ends) as f64;
        let (from, to) = (earlier.to, latest.from);
        Between { from, to, done }
    }
}

/// How the simulation's time passes, as of the agents' latest tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tempo {
    /// The simulation's count of ticks, and its time.
    pub sim_tick: u64,
    pub sim_nanos: u64,
    /// The length of a tick, by which all times on the clocks of timed agents are to be read.
    pub tick_nanos: u64,
}

impl Tempo {
    /// The tempo once the simulation has got so far. It has usually run one tick more.
    pub(in crate::agent) fn at(self, sim_tick: u64, sim_nanos: u64) -> Self {
        let mean = (sim_nanos.saturating_sub(self.sim_nanos))
            .checked_div(sim_tick.saturating_sub(self.sim_tick));
        Self {
            sim_tick,
            sim_nanos,
            tick_nanos: mean.filter(|&it| it > 0).unwrap_or(self.tick_nanos),
        }
    }
}

impl Default for Tempo {
    fn default() -> Self {
        Self {
            sim_tick: 0,
            sim_nanos: 0,
            tick_nanos: FIRST_GUESS_NANOS,
        }
    }
}

/// Lengthens or shortens times by a ratio.
#[derive(Clone, Copy, Debug)]
pub(in crate::agent) struct Stretch {
    pub times: u64,
    pub over: u64,
}

impl Stretch {
    pub fn of(self, time: u64) -> u64 {
        let product = u128::from(time) * u128::from(self.times) + u128::from(self.over / 2);
        (product / u128::from(self.over)).min(LONGEST.into()) as u64
    }

    /// A moment, moved away from `now` or towards it.
    pub fn about(self, now: u64, moment: u64) -> u64 {
        match moment.checked_sub(now) {
            Some(ahead) => now + self.of(ahead),
            None => now.saturating_sub(self.of(now - moment)),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(in crate::agent) struct Strides {
    tempo: Tempo,
    is_smooth: bool,
    timed: IdSet<AgentIndex>,
    trails: IdVec<AgentIndex, Option<Trail>>,
    /// The agents whose position is written in every tick, as it may lie between two tiles.
    gliding: IdSet<AgentIndex>,
}

impl Strides {
    pub fn new(is_smooth: bool) -> Self {
        Self {
            is_smooth,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn is_smooth(&self) -> bool {
        self.is_smooth
    }

    #[inline(always)]
    pub fn tempo(&self) -> Tempo {
        self.tempo
    }

    pub fn set_tempo(&mut self, tempo: Tempo) {
        self.tempo = tempo;
    }

    pub fn timed(&self) -> &IdSet<AgentIndex> {
        &self.timed
    }

    pub fn set_timed(&mut self, agent: AgentIndex, is_timed: bool) {
        self.timed.set(agent, is_timed);
    }

    pub fn gliding(&self) -> &IdSet<AgentIndex> {
        &self.gliding
    }

    #[inline]
    pub fn trail(&self, agent: AgentIndex) -> Option<&Trail> {
        self.trails.get(agent)?.as_ref()
    }

    pub fn set_trail(&mut self, agent: AgentIndex, trail: Trail, glides: bool) {
        *self.trails.grow_to(agent, None) = Some(trail);
        self.gliding.set(agent, glides && self.is_smooth);
    }

    /// Logs a step that was taken in the tick which began at `now`.
    #[inline]
    pub fn log(&mut self, agent: AgentIndex, latest: Stride, now: u64, glides: bool) {
        let trail = match self.trail(agent).copied() {
            // A far agent's batch leaves out the steps before its last.
            Some(old) if old.latest.to == latest.from && old.latest.ends <= latest.began => {
                let earlier = old.under_way(now);
                Trail { earlier, latest }
            }
            _ => Trail::of(latest),
        };
        self.set_trail(agent, trail, glides);
    }

    /// Changes the times of an agent's steps, and keeps it where it is at `now`.
    pub fn stretch(&mut self, agent: AgentIndex, now: u64, stretch: Stretch) {
        if let Some(Some(Trail { earlier, latest })) = self.trails.get_mut(agent) {
            for stride in [earlier, latest] {
                stride.began = stretch.about(now, stride.began);
                stride.ends = stretch.about(now, stride.ends);
            }
        }
    }

    /// Forgets the steps of an agent that is put on a tile or taken off the board.
    pub fn forget(&mut self, agent: AgentIndex) {
        if let Some(trail) = self.trails.get_mut(agent) {
            *trail = None;
            self.gliding.remove(agent);
        }
    }

    /// Where an agent's position is to be written at a time, unless that is its tile's centre.
    #[inline]
    pub fn glide(&self, agent: AgentIndex, now: u64) -> Option<Between> {
        let trail = self.trail(agent).filter(|_| self.gliding.contains(agent));
        trail.map(|it| it.at(now as f64))
    }

    /// Visits the agents whose position has to be written, and lets go of those whose step is over.
    pub fn glide_on(&mut self, now: u64, mut visit: impl FnMut(AgentIndex)) {
        let mut next = self.gliding.next(0);
        while let Some(agent) = next {
            next = self.gliding.next(agent.get() as usize + 1);
            if self.trail(agent).is_none_or(|it| it.latest.ends <= now) {
                self.gliding.remove(agent);
            }
            visit(agent);
        }
    }

    pub fn bytes(&self) -> usize {
        self.timed.bytes() + self.trails.bytes() + self.gliding.bytes()
    }
}
