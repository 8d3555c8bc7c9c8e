//! Where an agent is between two tiles, for a game that draws it moving smoothly.

use super::compass::{TRANSITION, opposite};
use super::table::TICK;
use super::{AgentError, AgentHost, Agents};
use crate::space::Point;
use crate::tile::{Coord, Schema};

/// An agent's latest step. It has the tile `to` from the moment that the step begins.
///
/// Times count the calls of [`Agents::tick`]: the first one covers the time from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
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
    /// The step that an agent was taking during the latest tick, if any. One that was placed, or
    /// moved by a far tier's batch, was taking none.
    pub fn step(&self, entity: S::Entity) -> Result<Option<Step>, AgentError> {
        let (agent, table) = (self.index(entity)?, self.engine.table());
        let body = table.body(agent);
        let is_recent = table.tile(agent).is_some() && body.ready + TICK > table.now();
        let step = |direction| Step {
            from: match direction {
                TRANSITION => table.record(agent).left,
                _ => self
                    .engine
                    .board()
                    .compass()
                    .step(body.tile, opposite(direction)),
            },
            to: body.tile,
            began: body.ready.saturating_sub(body.interval.into()) as f64 / TICK as f64,
            ends: body.ready as f64 / TICK as f64,
        };
        Ok(body.present_step().filter(|_| is_recent).map(step))
    }

    /// Where to draw an agent at a `fraction` of the latest tick, from 0 to 1, unless it is parked.
    /// It is 0 on an axis that tiles do not decide, as in [`centre_of`](Self::centre_of).
    pub fn smooth_position(
        &self,
        entity: S::Entity,
        fraction: f32,
    ) -> Result<Option<S::Point>, AgentError> {
        let Some(step) = self.step(entity)? else {
            return Ok(self.tile(entity)?.map(|tile| self.centre_of(tile)));
        };
        let fraction = if fraction > 0.0 {
            fraction.min(1.0)
        } else {
            0.0
        };
        let time = self.engine.table().tick() as f64 - 1.0 + f64::from(fraction);
        let done = ((time - step.began) / (step.ends - step.began)).clamp(0.0, 1.0);
        Ok(Some(between(
            self.centre_of(step.from),
            self.centre_of(step.to),
            done,
        )))
    }
}

fn between<P: Point>(from: P, to: P, done: f64) -> P {
    let [from, to] = [from, to].map(P::widen);
    P::narrow(std::array::from_fn(|axis| {
        from[axis] + (to[axis] - from[axis]) * done
    }))
}
