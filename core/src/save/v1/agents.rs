//! Agents in format 1, which held the whole of the first engine. Only its facts are kept.
#![allow(
    dead_code,
    reason = "postcard has to read every field to find the next"
)]

use serde::Deserialize;

use super::{ChunkKey, Coord, EntityId, Shape, Tier};
use crate::agent;
use crate::save::SaveError;
use crate::save::v2::agents as v2;

/// The length of a tick on agents' clocks. Format 2 has the same.
const TICK: i128 = 1 << 16;

#[derive(Deserialize)]
pub(in crate::save) struct Body {
    goals: Vec<SavedGoal>,
    portals: Vec<Vec<(Coord, Coord, u16)>>,
    engine: SavedEngine,
    components: Vec<Components>,
    report: (usize, usize, u64),
    events: Vec<(EntityId, EventKind)>,
}

#[derive(Deserialize)]
enum SavedGoal {
    Tile(Coord),
    Beside(Coord),
    Nearest(Vec<Coord>),
}

#[derive(Deserialize)]
struct Components {
    id: EntityId,
    class: ClassId,
    interval: u32,
    goal: Option<u32>,
    read: [bool; 2],
}

#[derive(Deserialize)]
struct ClassId(u8);

#[derive(Deserialize)]
struct SavedEngine {
    shape: Shape,
    tick: u64,
    classes: Vec<SavedClass>,
    agents: Vec<Option<Box<SavedAgent>>>,
    /// A holder is a place in `agents`.
    reservations: Vec<(Coord, Option<u32>)>,
    last_ticket: u64,
    new_goals: u64,
    jobs: [Option<Job>; 2],
    fields: SavedFields,
    totals: [u64; 4],
}

#[derive(Deserialize)]
struct SavedClass {
    gait: (u16, bool),
    unseen: Option<Vec<[Coord; 2]>>,
}

#[derive(Deserialize)]
struct Job {
    agent: u32,
    start: Coord,
    work: u64,
}

#[derive(Deserialize)]
struct SavedFields {
    kept: Vec<(u8, u32, u64, u64)>,
    spent: Vec<(u8, u32, u64)>,
}

#[derive(Deserialize)]
struct SavedAgent {
    id: EntityId,
    class: u8,
    tile: Coord,
    /// When its next step is due. A time in the past means nothing unless it has a route.
    ready: u64,
    interval: u32,
    heading: u8,
    left: u8,
    since: u64,
    stalls: u16,
    urgency: u8,
    status: Status,
    tier: Tier,
    errand: Errand,
    place: Place,
    present: bool,
    searched_in_vain: bool,
    is_owed: bool,
    is_doubtful: bool,
    has_moved: bool,
    goal: Option<u32>,
    ticket: u64,
    failure: Option<Failure>,
    /// For an agent that has arrived, only the tile on which it did.
    route: Option<SavedRoute>,
}

#[derive(Deserialize)]
struct SavedRoute {
    start: Coord,
    cost: u64,
    waypoints: Vec<(Coord, bool)>,
    leg: [u32; 2],
}

#[derive(Clone, Copy, Deserialize)]
enum Status {
    Idle,
    Planning,
    Following,
    Waiting,
    Arrived,
    Unreachable,
    Parked,
}

#[derive(Clone, Copy, Deserialize)]
enum Errand {
    Open,
    Holding,
    Done,
}

#[derive(Clone, Copy, Deserialize)]
enum Place {
    OnBoard,
    Unplaced,
    Parked,
    Suspended,
}

#[derive(Clone, Copy, Deserialize)]
enum Failure {
    NoPath,
    BlockedGoal,
    OutOfBounds(Coord),
    EmptyGoal,
    Unloaded(ChunkKey),
}

#[derive(Deserialize)]
enum Refusal {
    Taken(Coord, EntityId),
    Reserved(Coord),
    Blocked(Coord),
    OutOfBounds(Coord),
    Unloaded(Coord),
    NoPosition,
    UnknownClass(ClassId),
    Away,
}

#[derive(Deserialize)]
enum EventKind {
    Arrived(Coord),
    Unreachable(Failure),
    Blocked,
    Refused(Refusal),
    Displaced { from: Coord, to: Coord },
}

impl TryFrom<Body> for v2::Agents {
    type Error = SaveError;

    fn try_from(old: Body) -> Result<Self, SaveError> {
        let engine = &old.engine;
        let holder = |index: u32| match engine.agents.get(index as usize) {
            Some(Some(agent)) => Ok(agent.id.into()),
            _ => Err(SaveError::Invalid("the reservations")),
        };
        let reservation = |&(tile, index): &(Coord, Option<u32>)| {
            Ok::<_, SaveError>((tile.into(), index.map(holder).transpose()?))
        };
        let reservations = engine.reservations.iter().map(reservation);
        let portal = |(from, to, cost): (Coord, Coord, u16)| (from.into(), to.into(), cost);
        let portals = |class: Vec<_>| class.into_iter().map(portal).collect();
        let agents = engine.agents.iter().flatten();
        let events = old.events.into_iter();
        Ok(Self {
            shape: Some(engine.shape.try_into()?),
            tick: engine.tick,
            goals: old.goals.into_iter().map(Into::into).collect(),
            agents: agents.map(|it| it.facts(engine.tick)).collect(),
            components: old.components.into_iter().map(Into::into).collect(),
            reservations: reservations.collect::<Result<_, _>>()?,
            portals: old.portals.into_iter().map(portals).collect(),
            report: v2::Report {
                moved: old.report.0,
                planned: old.report.1,
                work: old.report.2,
                events: events.map(|(id, kind)| (id.into(), kind.into())).collect(),
            },
            ..Self::default()
        })
    }
}

impl SavedAgent {
    fn facts(&self, tick: u64) -> v2::Agent {
        let status = agent::Status::from(self.status);
        let due_in = i128::from(self.ready) - i128::from(tick) * TICK;
        let earliest = if status.has_route() { i64::MIN } else { 0 };
        let route = self.route.as_ref();
        let held = route.filter(|_| status == agent::Status::Arrived);
        v2::Agent {
            id: self.id.into(),
            class: agent::ClassId::new(self.class),
            interval: self.interval,
            due_in: due_in.clamp(earliest.into(), i64::MAX.into()) as i64,
            placement: match self.place {
                Place::OnBoard => v2::Placement::OnBoard(self.tile.into()),
                Place::Unplaced => v2::Placement::Unplaced,
                Place::Parked => v2::Placement::Parked,
                Place::Suspended => v2::Placement::Suspended(self.tile.into()),
            },
            is_present: self.present,
            has_moved: self.has_moved,
            status,
            goal: self.goal,
            goal_age: tick.saturating_sub(self.since),
            arrival: match self.errand {
                Errand::Open => v2::Arrival::NotYet,
                Errand::Holding => v2::Arrival::Holding,
                Errand::Done => v2::Arrival::Yielded,
            },
            arrived_on: held.map(|route| route.start.into()),
            failure: self.failure.map(Into::into),
        }
    }
}

impl From<SavedGoal> for v2::Goal {
    fn from(old: SavedGoal) -> Self {
        match old {
            SavedGoal::Tile(tile) => Self::Tile(tile.into()),
            SavedGoal::Beside(tile) => Self::Beside(tile.into()),
            SavedGoal::Nearest(tiles) => Self::Nearest(tiles.into_iter().map(Into::into).collect()),
        }
    }
}

impl From<Components> for v2::Components {
    fn from(old: Components) -> Self {
        Self {
            id: old.id.into(),
            class: agent::ClassId::new(old.class.0),
            interval: old.interval,
            goal: old.goal,
            is_agent_read: old.read[0],
            is_goal_read: old.read[1],
        }
    }
}

impl From<Status> for agent::Status {
    fn from(old: Status) -> Self {
        match old {
            Status::Idle => Self::Idle,
            Status::Planning => Self::Planning,
            Status::Following => Self::Following,
            Status::Waiting => Self::Waiting,
            Status::Arrived => Self::Arrived,
            Status::Unreachable => Self::Unreachable,
            Status::Parked => Self::Parked,
        }
    }
}

impl From<Failure> for agent::Failure {
    fn from(old: Failure) -> Self {
        match old {
            Failure::NoPath => Self::NoPath,
            Failure::BlockedGoal => Self::BlockedGoal,
            Failure::OutOfBounds(tile) => Self::OutOfBounds(tile.into()),
            Failure::EmptyGoal => Self::EmptyGoal,
            Failure::Unloaded(chunk) => Self::Unloaded(chunk.into()),
        }
    }
}

impl From<Refusal> for agent::Refusal {
    fn from(old: Refusal) -> Self {
        match old {
            Refusal::Taken(tile, id) => Self::Taken(tile.into(), id.into()),
            Refusal::Reserved(tile) => Self::Reserved(tile.into()),
            Refusal::Blocked(tile) => Self::Blocked(tile.into()),
            Refusal::OutOfBounds(tile) => Self::OutOfBounds(tile.into()),
            Refusal::Unloaded(tile) => Self::Unloaded(tile.into()),
            Refusal::NoPosition => Self::NoPosition,
            Refusal::UnknownClass(class) => Self::UnknownClass(agent::ClassId::new(class.0)),
            Refusal::Away => Self::Away,
        }
    }
}

impl From<EventKind> for agent::EventKind {
    fn from(old: EventKind) -> Self {
        match old {
            EventKind::Arrived(tile) => Self::Arrived(tile.into()),
            EventKind::Unreachable(failure) => Self::Unreachable(failure.into()),
            EventKind::Blocked => Self::Blocked,
            EventKind::Refused(refusal) => Self::Refused(refusal.into()),
            EventKind::Displaced { from, to } => Self::Displaced {
                from: from.into(),
                to: to.into(),
            },
        }
    }
}
