//! What is known of one agent. Both halves are plain data.

use crate::agent::Status;
use crate::agent::board::Spot;
use crate::agent::compass::{Direction, NOWHERE, TRANSITION};
use crate::agent::motion::Speed;
use crate::agent::route::Route;
use crate::ids::EntityId;
use crate::path::Goal;
use crate::tier::Tier;
use crate::tile::Coord;

/// The length of a tick, in the units of agents' clocks.
pub(in crate::agent) const TICK: u64 = 1 << 16;

/// A flag beside the direction in a body's heading.
pub(in crate::agent) const RESTING: u8 = 16;

/// All that a step reads and writes, in one cache line.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(in crate::agent) struct Body {
    pub tile: Coord,
    /// The tile's place on the board.
    pub cell: u32,
    /// When the next step is due.
    pub ready: u64,
    /// It is empty unless the status says that the agent has one.
    pub route: Route,
    /// The bits of its [`Speed`].
    pub interval: u32,
    /// The low bits of the tick of its order. Whoever set out first has the right of way.
    pub since: u32,
    /// The turns since it last came nearer to its goal than it had been on this route.
    pub stuck: u16,
    pub class: u8,
    /// The direction of its latest step, and [`RESTING`] if `ready` is no longer when that ends.
    pub heading: u8,
    /// The steps of progress that it still has to make before it counts as unhindered again.
    pub alert: u8,
    /// It rises with each turn that is lost to others, and falls with each step.
    pub frustration: u8,
    pub(super) status: Status,
    pub(super) tier: Tier,
}

impl Body {
    pub(super) fn new() -> Self {
        Self {
            tile: Coord::default(),
            cell: 0,
            ready: 0,
            route: Route::default(),
            interval: TICK as u32,
            since: 0,
            stuck: 0,
            class: 0,
            heading: NOWHERE,
            alert: 0,
            frustration: 0,
            status: Status::Parked,
            tier: Tier::Full,
        }
    }

    #[inline(always)]
    pub fn status(&self) -> Status {
        self.status
    }

    #[inline(always)]
    pub fn speed(&self) -> Speed {
        Speed(self.interval)
    }

    #[inline(always)]
    pub fn tier(&self) -> Tier {
        self.tier
    }

    #[inline(always)]
    pub fn spot(&self) -> Spot {
        let (tile, cell) = (self.tile, self.cell);
        Spot { tile, cell }
    }

    /// The direction in which it walked onto its tile, if it did.
    pub fn last_direction(&self) -> Option<Direction> {
        Some(self.heading & !RESTING).filter(|&it| it < TRANSITION)
    }

    /// The direction of the step that ends when it is ready, if there is one.
    pub fn present_step(&self) -> Option<Direction> {
        Some(self.heading).filter(|&it| it <= TRANSITION)
    }

    /// Has it stand until a time, if it would be ready before.
    #[inline]
    pub fn rest_until(&mut self, time: u64) {
        if self.ready < time {
            (self.ready, self.heading) = (time, self.heading | RESTING);
        }
    }

    #[inline(always)]
    pub fn go_to(&mut self, spot: Spot) {
        (self.tile, self.cell) = (spot.tile, spot.cell);
    }
}

/// Whether an agent has a tile, or why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::agent) enum Placement {
    OnBoard,
    /// It has yet to be put down, or that was refused.
    Unplaced,
    /// The game took it off.
    Parked,
    /// It had a tile when it was disabled or left the realm, and comes back by itself.
    Suspended,
}

/// Whether an agent has reached its goal, and what it does about it afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    NotYet,
    /// It goes back there whenever it has stepped aside.
    Holding,
    /// It has left the goal to others, as there is no room for all.
    Yielded,
}

/// How near its goal an agent has come on any route. It tells one that keeps changing between
/// routes, and seems to advance on each, from one that gets somewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::agent) struct Progress {
    /// The fewest steps that it had left when it changed its route.
    pub fewest: u32,
    /// The most steps that the planner has given it since.
    pub most: u32,
    /// The steps that it has walked since, on routes that it then gave up.
    pub walked: u32,
    /// The length of its present route when it got it.
    pub given: u32,
    /// Whether it has reported `Blocked` since it last got on.
    pub is_blocked: bool,
}

impl Progress {
    pub const NONE: Self = Self {
        fewest: u32::MAX,
        most: 0,
        walked: 0,
        given: 0,
        is_blocked: false,
    };

    /// That of an agent which sets out on a route of `len` steps.
    pub fn on_route(len: u32) -> Self {
        Self {
            fewest: len,
            most: len,
            given: len,
            ..Self::NONE
        }
    }

    /// Whether it has reported `Blocked`, and with `left` steps left has still not got on.
    pub fn is_still_blocked(&self, left: usize) -> bool {
        self.is_blocked && left >= self.fewest as usize
    }

    /// Notes that a route with `left` steps left is given up for one of `len` steps.
    pub fn change_route(&mut self, left: u32, len: u32, patience: u16) {
        if left < self.fewest {
            (*self, self.fewest) = (Self::on_route(len), left);
            return;
        }
        self.walked = self.walked.saturating_add(self.given.saturating_sub(left));
        (self.most, self.given) = (self.most.max(len), len);
        // It may have to walk the whole of a longer way, and back, before it gains anything.
        let allowance = 2 * u64::from(self.most.saturating_sub(self.fewest));
        self.is_blocked |= u64::from(self.walked) > u64::from(patience) + allowance;
    }
}

/// The rest of an agent.
#[derive(Clone, Debug)]
pub(in crate::agent) struct Record {
    pub id: EntityId,
    pub goal: Option<Goal>,
    /// The tile on which its route ends, or on which it has arrived.
    pub end: Coord,
    pub progress: Progress,
    pub arrival: Arrival,
    pub placement: Placement,
    /// Whether it is enabled and in the agents' realm.
    pub is_present: bool,
    /// Whether its order goes to the planner before others.
    pub is_urgent: bool,
    /// Whether the planner has been asked for a free tile of its goal since it got its route.
    pub has_sought_room: bool,
    /// Whether the simulation has been told to keep it awake, as it has while it has a route.
    pub is_kept_awake: bool,
    /// What the host's component says.
    pub(super) shown: Option<Status>,
}

impl Record {
    pub(super) fn new(id: EntityId) -> Self {
        Self {
            id,
            goal: None,
            end: Coord::default(),
            progress: Progress::NONE,
            arrival: Arrival::NotYet,
            placement: Placement::Unplaced,
            is_present: false,
            is_urgent: false,
            has_sought_room: false,
            is_kept_awake: false,
            shown: None,
        }
    }
}
