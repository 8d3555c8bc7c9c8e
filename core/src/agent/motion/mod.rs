//! How fast agents go, and where one is between two tiles.

mod speed;
mod strides;

pub(super) use self::speed::{MOST_STEPS_PER_TICK, Speed};
#[cfg(feature = "serde")]
pub(crate) use self::strides::Tempo;
pub(super) use self::strides::{Between, Stretch, Strides};
pub(crate) use self::strides::{Stride, Trail};
use super::compass::{TRANSITION, opposite};
use super::table::{TICK, members};
use super::{AgentError, AgentHost, Agents};
use crate::ids::{AgentIndex, Id};
use crate::tile::{Coord, Schema};

/// An agent's latest step. It has the tile `to` from the moment that it takes the step.
///
/// Times count the calls of [`Agents::tick`]: the first one covers the time from 0 to 1, and
/// [`Agents::ticks`] is the present. One that was pushed in the middle of a step first finishes that,
/// so its latest may begin in the future.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AgentStep {
    /// The tile that it left.
    pub from: Coord,
    /// The tile that it has.
    pub to: Coord,
    /// When the step began.
    pub began: f64,
    /// When the step ends, and the next can begin.
    pub ends: f64,
}

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// The ticks that the agents have run, which is the present time of an [`AgentStep`].
    pub fn ticks(&self) -> u64 {
        self.engine.table().tick()
    }

    /// The step that an agent was taking during the latest tick, if any. In a far tier, that is the
    /// last step of its latest batch.
    pub fn step(&self, entity: S::Entity) -> Result<Option<AgentStep>, AgentError> {
        let step = |Trail { latest, .. }| AgentStep {
            from: latest.from,
            to: latest.to,
            began: latest.began as f64 / TICK as f64,
            ends: latest.ends as f64 / TICK as f64,
        };
        Ok(self.trail(self.index(entity)?).map(step))
    }

    /// The agents that move in every tick and were taking a [`step`](Self::step) during the latest.
    /// Any other is drawn on its tile. The cost follows the number of agents in such tiers.
    pub fn moving(&self) -> impl Iterator<Item = S::Entity> {
        let table = self.engine.table();
        let word_from = |from| Some(table.live().next(from)?.index() / 64);
        let words = std::iter::successors(word_from(0), move |word| word_from((word + 1) * 64));
        let near = |word| members(word, table.live().word(word) & !table.far().word(word));
        let moving = words.flat_map(near).filter(|&it| self.trail(it).is_some());
        moving.filter_map(|agent| self.entity(agent))
    }

    /// Where to draw an agent at a `fraction` of the latest tick, from 0 to 1, unless it is parked.
    /// It is 0 on an axis that tiles do not decide, as in [`centre_of`](Self::centre_of).
    pub fn smooth_position(
        &self,
        entity: S::Entity,
        fraction: f32,
    ) -> Result<Option<S::Point>, AgentError> {
        self.smoothed(entity, fraction, self.centre_of([0, 0]))
    }

    /// As [`smooth_position`](Self::smooth_position), but an axis that tiles do not decide, such as a
    /// sprite's depth, is that of `position`.
    #[doc(hidden)]
    pub fn smoothed(
        &self,
        entity: S::Entity,
        fraction: f32,
        position: S::Point,
    ) -> Result<Option<S::Point>, AgentError> {
        let (agent, table) = (self.index(entity)?, self.engine.table());
        let Some(trail) = self.trail(agent) else {
            return Ok((table.tile(agent)).map(|tile| self.layout.centre(tile, position)));
        };
        let fraction = match fraction > 0.0 {
            true => f64::from(fraction.min(1.0)),
            false => 0.0,
        };
        let time = table.now() as f64 - (1.0 - fraction) * TICK as f64;
        Ok(Some(self.layout.between(trail.at(time), position)))
    }

    /// An agent's steps, if it was taking any during the latest tick.
    fn trail(&self, agent: AgentIndex) -> Option<Trail> {
        let table = self.engine.table();
        let (body, tile) = (table.body(agent), table.tile(agent)?);
        // Where no steps are logged they all take the same time, so the body tells of the latest.
        let unlogged = || {
            let direction = body.present_step().filter(|_| !body.speed().is_timed())?;
            Some(Trail::of(Stride {
                from: match direction {
                    TRANSITION => table.departure(agent)?,
                    _ => (self.engine.board().compass()).step(tile, opposite(direction)),
                },
                to: tile,
                began: body.ready.saturating_sub(body.interval.into()),
                ends: body.ready,
            }))
        };
        let trail = table.strides().trail(agent).copied().or_else(unlogged);
        trail.filter(|it| it.latest.ends + TICK > table.now())
    }
}
