//! Saving agents, and restoring them on any host.

use super::hints::Hints;
use super::v2::agents as v2;
use super::versions::versions;
use super::{SaveError, v1};
use crate::agent::facts::{
    AgentFacts, Arrival, BoardFacts, Components, Facts, HINTS_REVISION, MotionFacts, Placement,
    Report, Stride, Tempo, Trail, Unfit,
};
use crate::agent::{AgentHost, Agents, Bearing};
use crate::path::Goal;
use crate::sim::{EntityId, Sim};
use crate::tile::{Schema, World};
use crate::trace::span;

/// The state of an [`Agents`]: tiles, goals, reservations, portals and the agents' own components,
/// with routes and the planner's backlog for the release that wrote it. It names entities by stable
/// id, and is the same on every host.
#[derive(Clone, Debug)]
pub struct SavedAgents(v2::Agents);

versions!(SavedAgents: v1::agents::Body => v2::Agents);

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// The agents' state, at any point between two calls. Save the simulation and the tiles at the
    /// same point. Saving changes no result.
    ///
    /// It holds the `Agent` and `Destination` of every tracked agent of its realm. One that no tick
    /// has seen has no id yet, so the game spawns it again as it did the first time.
    pub fn save(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<SavedAgents, SaveError> {
        span!("tierra::agents::save");
        let (facts, hints) = self.facts_and_hints(sim, world, tiles)?;
        let hints = Hints::new(HINTS_REVISION, &hints)?;
        Ok(SavedAgents(encode(facts, hints)))
    }

    /// Replaces the state with a saved one. Restore the tiles and the simulation first, and add the
    /// saved movement classes in their order; more may follow them. The
    /// [`AgentSettings`](crate::agent::AgentSettings) stay as they are.
    ///
    /// The game's entities need only their positions: each agent gets its `Agent`, `Destination`
    /// and status back, and the realm's other tracked entities lose theirs.
    ///
    /// If the save comes from another release, or a class has other moves now, those that were
    /// on their way plan again. One that can no longer stand on its tile is displaced at the next
    /// tick, as if a wall had been built on it.
    pub fn restore(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
        saved: &SavedAgents,
    ) -> Result<(), SaveError> {
        span!("tierra::agents::restore");
        let (facts, hints) = (decode(&saved.0)?, saved.0.hints.open(HINTS_REVISION));
        Ok(self.start_from(sim, world, tiles, facts, hints)?)
    }
}

impl From<Unfit> for SaveError {
    fn from(cause: Unfit) -> Self {
        match cause {
            Unfit::Invalid(part) => Self::Invalid(part),
            Unfit::Mismatch(part) => Self::Mismatch(part),
            Unfit::MissingEntity(id) => Self::MissingEntity(id),
            Unfit::Path(error) => Self::Path(error),
            Unfit::Host(error) => Self::Host(error),
        }
    }
}

/// Builds a `$to` from the fields of the same names in `$from`, and then from `$rest`.
macro_rules! copy {
    ($from:ident => $($to:ident)::+ { $($field:ident),+ $(; $($rest:tt)+)? }) => {
        $($to)::+ { $($field: $from.$field,)+ $($($rest)+)? }
    };
}
pub(super) use copy;

impl From<Bearing> for v2::Bearing {
    fn from(it: Bearing) -> Self {
        copy!(it => Self { layer, team, holds_ground })
    }
}

impl From<v2::Bearing> for Bearing {
    fn from(it: v2::Bearing) -> Self {
        copy!(it => Self { layer, team, holds_ground })
    }
}

fn encode_bearings(all: impl Iterator<Item = (EntityId, Bearing)>) -> Vec<(EntityId, v2::Bearing)> {
    let special = all.filter(|it| it.1 != Bearing::PLAIN);
    let mut saved = Vec::from_iter(special.map(|(id, it)| (id, it.into())));
    saved.sort_unstable_by_key(|it| it.0);
    saved
}

fn decode_bearing(saved: &[(EntityId, v2::Bearing)], id: EntityId) -> Bearing {
    let place = saved.binary_search_by_key(&id, |it| it.0);
    place.map_or(Bearing::PLAIN, |at| saved[at].1.into())
}

pub(super) fn encode(facts: Facts, hints: Hints) -> v2::Agents {
    let goal = |goal: &Goal| match goal {
        Goal::Tile(tile) => v2::Goal::Tile(*tile),
        Goal::Beside(tile) => v2::Goal::Beside(*tile),
        Goal::Nearest(tiles) => v2::Goal::Nearest(tiles.to_vec()),
    };
    let agent = |it: AgentFacts| {
        let placement = match it.placement {
            Placement::OnBoard(tile) => v2::Placement::OnBoard(tile),
            Placement::Unplaced => v2::Placement::Unplaced,
            Placement::Parked => v2::Placement::Parked,
            Placement::Suspended(tile) => v2::Placement::Suspended(tile),
        };
        let arrival = match it.arrival {
            Arrival::NotYet => v2::Arrival::NotYet,
            Arrival::Holding => v2::Arrival::Holding,
            Arrival::Yielded => v2::Arrival::Yielded,
        };
        copy!(it => v2::Agent {
            id, class, interval, due_in, is_present, has_moved, status, goal, goal_age, arrived_on,
            failure; placement, arrival
        })
    };
    let components = |it: Components| copy!(it => v2::Components { id, class, interval, goal, is_agent_read, is_goal_read });
    let urgent = facts.components.iter().filter(|it| it.is_urgent);
    let Facts { board, report, .. } = facts;
    let stride = |it: Stride| copy!(it => v2::Stride { from, to, began, ends });
    let trail = |(id, it, glides): (_, Trail, _)| (id, [it.earlier, it.latest].map(stride), glides);
    let tempo = board.motion.tempo;
    v2::Agents {
        bearings: encode_bearings(board.agents.iter().map(|it| (it.id, it.bearing))),
        component_bearings: encode_bearings(facts.components.iter().map(|it| (it.id, it.bearing))),
        tempo: Some([tempo.sim_tick, tempo.sim_nanos, tempo.tick_nanos]),
        trails: board.motion.trails.into_iter().map(trail).collect(),
        urgent: urgent.map(|it| it.id).collect(),
        jumps: report.jumps,
        shape: Some(board.shape),
        tick: board.tick,
        goals: facts.goals.iter().map(goal).collect(),
        agents: board.agents.into_iter().map(agent).collect(),
        components: facts.components.into_iter().map(components).collect(),
        reservations: board.reservations,
        portals: facts.portals,
        report: copy!(report => v2::Report { moved, planned, work, events }),
        orders: super::orders::encode(facts.orders),
        hints,
    }
}

pub(super) fn decode(saved: &v2::Agents) -> Result<Facts, SaveError> {
    let goal = |goal: &v2::Goal| match goal {
        v2::Goal::Tile(tile) => Goal::Tile(*tile),
        v2::Goal::Beside(tile) => Goal::Beside(*tile),
        v2::Goal::Nearest(tiles) => Goal::Nearest(tiles[..].into()),
    };
    let agent = |it: &v2::Agent| {
        let placement = match it.placement {
            v2::Placement::OnBoard(tile) => Placement::OnBoard(tile),
            v2::Placement::Unplaced => Placement::Unplaced,
            v2::Placement::Parked => Placement::Parked,
            v2::Placement::Suspended(tile) => Placement::Suspended(tile),
        };
        let arrival = match it.arrival {
            v2::Arrival::NotYet => Arrival::NotYet,
            v2::Arrival::Holding => Arrival::Holding,
            v2::Arrival::Yielded => Arrival::Yielded,
        };
        let bearing = decode_bearing(&saved.bearings, it.id);
        copy!(it => AgentFacts {
            id, class, interval, due_in, is_present, has_moved, status, goal, goal_age, arrived_on,
            failure; placement, arrival, bearing
        })
    };
    let components = |it: &v2::Components| {
        let is_urgent = saved.urgent.binary_search(&it.id).is_ok();
        let bearing = decode_bearing(&saved.component_bearings, it.id);
        copy!(it => Components {
            id, class, interval, goal, is_agent_read, is_goal_read; is_urgent, bearing
        })
    };
    let (shape, report) = (saved.shape, saved.report.clone());
    Ok(Facts {
        goals: saved.goals.iter().map(goal).collect(),
        board: BoardFacts {
            shape: shape.ok_or(SaveError::Invalid("the shape of the agents' tiles"))?,
            tick: saved.tick,
            agents: saved.agents.iter().map(agent).collect(),
            reservations: saved.reservations.clone(),
            motion: decode_motion(saved),
        },
        components: saved.components.iter().map(components).collect(),
        portals: saved.portals.clone(),
        orders: super::orders::decode(saved.orders.clone()),
        report: copy!(report => Report { moved, planned, work, events; jumps: saved.jumps.clone() }),
    })
}

fn decode_motion(saved: &v2::Agents) -> MotionFacts {
    let tempo = |[sim_tick, sim_nanos, tick_nanos]: [u64; 3]| Tempo {
        sim_tick,
        sim_nanos,
        tick_nanos,
    };
    let trail = |&(id, strides, glides): &(_, [v2::Stride; 2], _)| {
        let [earlier, latest] = strides.map(|it| copy!(it => Stride { from, to, began, ends }));
        (id, Trail { earlier, latest }, glides)
    };
    MotionFacts {
        tempo: saved.tempo.map(tempo).unwrap_or_default(),
        trails: saved.trails.iter().map(trail).collect(),
    }
}
