//! All that a player would miss of the agents, as plain data that any engine can start from.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::bearing::Bearing;
use super::motion::Speed;
pub(crate) use super::motion::{Stride, Tempo, Trail};
pub(crate) use super::table::Arrival;
use super::table::TICK;
use super::{ClassId, EventKind, Failure, Status};
use crate::path::{Goal, PathError};
use crate::sim::{EntityId, HostError};
use crate::tile::{Coord, Shape};
use crate::util::{Invalid, MAX_COUNT, ensure};

/// Names the layout and the meaning of the engine's hints. Raise it whenever either changes: hints
/// of another revision are dropped, and agents plan again.
pub(crate) const HINTS_REVISION: u32 = 5;

/// The most ticks that a save may hold, so that no clock overflows.
pub(super) const MAX_TICKS: u64 = MAX_COUNT / TICK;

pub(crate) struct Facts {
    /// Each goal once. The other facts and the hints name it by its place here.
    pub goals: Vec<Goal>,
    pub board: BoardFacts,
    /// By id. They may have changed since a tick last read them.
    pub components: Vec<Components>,
    /// For each class, the two ends and the cost of each of its portals.
    pub portals: Vec<Vec<(Coord, Coord, u16)>>,
    pub report: Report,
    pub orders: super::orders::facts::OrderFacts,
}

/// The engine's share of the facts.
pub(crate) struct BoardFacts {
    pub shape: Shape,
    pub tick: u64,
    /// In the order of their indices. Some may have been despawned since the latest tick.
    pub agents: Vec<AgentFacts>,
    pub reservations: Vec<(Coord, Option<EntityId>)>,
    pub motion: MotionFacts,
}

pub(crate) struct MotionFacts {
    pub tempo: Tempo,
    /// The steps that are logged, and whether the agent's position follows them.
    pub trails: Vec<(EntityId, Trail, bool)>,
}

impl MotionFacts {
    fn check(&self) -> Result<(), Invalid> {
        let is_in_order = |&(_, Trail { earlier, latest }, _): &(_, Trail, _)| {
            [
                earlier.began,
                earlier.ends,
                latest.began,
                latest.ends,
                MAX_COUNT,
            ]
            .is_sorted()
        };
        let fits = self.tempo.tick_nanos > 0 && self.trails.iter().all(is_in_order);
        ensure(fits, "the agents' steps")
    }
}

/// An agent as of the latest tick. Times are in the units of [`TICK`].
#[derive(Clone, Copy)]
pub(crate) struct AgentFacts {
    pub id: EntityId,
    pub class: ClassId,
    pub interval: u32,
    pub bearing: Bearing,
    /// The time until its next step. Below zero, it is the time that the agent is owed.
    pub due_in: i64,
    pub placement: Placement,
    /// Whether it is enabled and in the agents' realm.
    pub is_present: bool,
    /// Whether its position component has yet to be written.
    pub has_moved: bool,
    /// Without hints, `Following` and `Waiting` become `Planning`.
    pub status: Status,
    pub goal: Option<u32>,
    /// The ticks since it got its goal.
    pub goal_age: u64,
    pub arrival: Arrival,
    /// The tile that it reached, while its status is `Arrived`.
    pub arrived_on: Option<Coord>,
    pub failure: Option<Failure>,
}

#[derive(Clone, Copy)]
pub(crate) enum Placement {
    OnBoard(Coord),
    Unplaced,
    Parked,
    Suspended(Coord),
}

/// An entity's `Agent` and `Destination`, and whether a tick has read each.
#[derive(Clone, Copy)]
pub(crate) struct Components {
    pub id: EntityId,
    pub class: ClassId,
    pub interval: u32,
    pub bearing: Bearing,
    pub goal: Option<u32>,
    pub is_urgent: bool,
    pub is_agent_read: bool,
    pub is_goal_read: bool,
}

#[derive(Default)]
pub(crate) struct Report {
    pub moved: usize,
    pub planned: usize,
    pub work: u64,
    pub events: Vec<(EntityId, EventKind)>,
    pub jumps: Vec<(EntityId, Coord, Coord)>,
}

/// Why agents cannot give their facts, or take these.
pub(crate) enum Unfit {
    Invalid(&'static str),
    Mismatch(&'static str),
    MissingEntity(EntityId),
    Path(PathError),
    Host(HostError),
}

impl From<Invalid> for Unfit {
    fn from(Invalid(part): Invalid) -> Self {
        Self::Invalid(part)
    }
}

impl Facts {
    /// Refuses facts that no engine could have given. Afterwards every goal's number is in range,
    /// every tile of an agent is inside the world, and no two agents share an id.
    pub(super) fn check(&self) -> Result<(), Invalid> {
        let BoardFacts { shape, tick, .. } = self.board;
        let is_goal = |goal: Option<u32>| goal.is_none_or(|it| (it as usize) < self.goals.len());
        let is_order = |interval, goal| Speed(interval).is_valid() && is_goal(goal);
        let are_orders = (self.components.iter()).all(|it| is_order(it.interval, it.goal));
        let is_sorted = self.components.is_sorted_by(|a, b| a.id < b.id);
        ensure(are_orders && is_sorted, "the agents' components")?;
        let counts_fit = tick <= MAX_TICKS && self.board.agents.len() < 1 << 30;
        ensure(counts_fit, "the agents' counters")?;
        self.board.motion.check()?;

        let mut ids = HashSet::default();
        for agent in &self.board.agents {
            ensure(ids.insert(agent.id), "the agents' ids")?;
            ensure(is_order(agent.interval, agent.goal), "the agents' orders")?;
            let due = -((tick * TICK) as i64)..=MAX_COUNT as i64 - (tick * TICK) as i64;
            let clocks_fit = due.contains(&agent.due_in) && agent.goal_age <= tick;
            ensure(clocks_fit, "the agents' clocks")?;
            let has_its_place = match agent.placement {
                Placement::OnBoard(tile) => {
                    let has_a_class = usize::from(agent.class.get()) < self.portals.len();
                    has_a_class && shape.contains(tile)
                }
                Placement::Suspended(tile) => shape.contains(tile),
                Placement::Unplaced | Placement::Parked => true,
            };
            let is_inside = agent.arrived_on.is_none_or(|tile| shape.contains(tile));
            ensure(has_its_place && is_inside, "the board")?;
            ensure(agent.has_a_fitting_status(), "the agents' statuses")?;
        }
        let mut holders = self.board.reservations.iter().filter_map(|it| it.1);
        ensure(holders.all(|id| ids.contains(&id)), "the reservations")
    }
}

impl AgentFacts {
    fn has_a_fitting_status(&self) -> bool {
        let (is_placed, has_goal) = (
            matches!(self.placement, Placement::OnBoard(_)),
            self.goal.is_some(),
        );
        let is_explained = match self.status {
            Status::Parked => return !is_placed,
            Status::Idle => return is_placed && !has_goal,
            Status::Planning | Status::Following | Status::Waiting => true,
            Status::Arrived => self.arrival != Arrival::NotYet && self.arrived_on.is_some(),
            Status::Unreachable => self.failure.is_some(),
        };
        is_placed && has_goal && is_explained
    }
}

/// Numbers goals, so that a large set which many agents share is saved once.
#[derive(Default)]
pub(super) struct GoalNumbers {
    by_value: HashMap<Goal, u32>,
    /// Spares hashing a shared set for each agent. The set is kept, so its address is not reused.
    by_address: HashMap<*const Coord, (u32, Arc<[Coord]>)>,
    goals: Vec<Goal>,
    hash: Option<fn(&Goal) -> u32>,
}

impl GoalNumbers {
    /// One that lists nothing, and in which a goal's number depends on that goal alone.
    pub fn by_hash(hash: fn(&Goal) -> u32) -> Self {
        Self {
            hash: Some(hash),
            ..Self::default()
        }
    }

    pub fn number(&mut self, goal: &Goal) -> u32 {
        let mut by_value = || {
            if let Some(hash) = self.hash {
                return hash(goal);
            }
            *self.by_value.entry(goal.clone()).or_insert_with(|| {
                self.goals.push(goal.clone());
                self.goals.len() as u32 - 1
            })
        };
        match goal {
            Goal::Nearest(tiles) if !tiles.is_empty() => {
                let entry = self.by_address.entry(tiles.as_ptr());
                entry.or_insert_with(|| (by_value(), tiles.clone())).0
            }
            _ => by_value(),
        }
    }

    pub fn finish(self) -> Vec<Goal> {
        self.goals
    }
}

pub(super) fn goal_at(goals: &[Goal], number: u32) -> Result<Goal, Invalid> {
    let goal = goals.get(number as usize).cloned();
    goal.ok_or(Invalid("the agents' goals"))
}
