//! What a game puts on an entity, and how a change to it is noticed without a scan.

use std::fmt;
use std::sync::Arc;

use super::AgentError;
use super::bearing::Bearing;
use super::table::TICK;
use super::watch::Watch;
use crate::path::Goal;

/// Names a movement class of one [`Agents`](super::Agents). They count up in the order of adding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ClassId(pub(super) u8);

impl ClassId {
    /// The class that was given to [`Agents::new`](super::Agents::new).
    pub const FIRST: Self = Self(0);

    /// The id with this number.
    pub const fn new(number: u8) -> Self {
        Self(number)
    }

    /// The id's number.
    pub const fn get(self) -> u8 {
        self.0
    }
}

impl fmt::Display for ClassId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "movement class {}", self.0)
    }
}

/// Makes an entity an agent. The next tick tracks it and puts it on the tile under its position.
///
/// Overwrite it to change its class, speed, layer or team, and remove it to free the tile.
#[derive(Clone, Debug)]
#[must_use]
pub struct Agent {
    pub(super) class: ClassId,
    /// The bits of its [`Speed`](super::motion::Speed).
    pub(super) interval: u32,
    pub(super) bearing: Bearing,
    pub(super) watch: Watch,
}

impl Agent {
    /// The lowest speed, in steps per tick.
    pub const MIN_SPEED: f32 = 1.0 / 16384.0;
    /// The highest speed, in steps per tick.
    pub const MAX_SPEED: f32 = 16.0;

    /// An agent of the first class that takes one step per tick.
    pub const fn new() -> Self {
        Self {
            class: ClassId::FIRST,
            interval: TICK as u32,
            bearing: Bearing::PLAIN,
            watch: Watch::NONE,
        }
    }

    /// Sets the movement class.
    pub fn with_class(mut self, class: ClassId) -> Self {
        (self.class, self.watch) = (class, Watch::NONE);
        self
    }

    /// Sets the steps per tick. Every step takes the same time, whatever its length or cost;
    /// [`with_tiles_per_second`](Self::with_tiles_per_second) makes it follow both.
    pub fn with_speed(mut self, speed: f32) -> Result<Self, AgentError> {
        if !(Self::MIN_SPEED..=Self::MAX_SPEED).contains(&speed) {
            return Err(AgentError::Speed(speed));
        }
        self.interval = (TICK as f32 / speed).ceil() as u32;
        self.watch = Watch::NONE;
        Ok(self)
    }

    /// The movement class.
    pub fn class(&self) -> ClassId {
        self.class
    }

    /// Whether the two ask for the same, read or not.
    #[cfg(feature = "serde")]
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let Self {
            class,
            interval,
            bearing,
            watch: _,
        } = self;
        (class, interval, bearing) == (&other.class, &other.interval, &other.bearing)
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self::new()
    }
}

/// Sends an agent somewhere. Insert or assign another to change the goal, and remove it to stop.
///
/// It may be removed, kept and inserted again. One that `mem::replace` or `mem::swap` takes out
/// goes unnoticed for a while, so keep a clone in place of that.
#[derive(Clone, Debug)]
pub struct Destination {
    pub(super) goal: Goal,
    pub(super) is_urgent: bool,
    /// All that it asks for, unless that is only `goal`.
    pub(crate) order: Option<Arc<super::orders::Order>>,
    pub(super) watch: Watch,
}

impl Destination {
    /// Takes a tile, or any other [`Goal`].
    pub fn new(goal: impl Into<Goal>) -> Self {
        Self {
            goal: goal.into(),
            is_urgent: false,
            order: None,
            watch: Watch::NONE,
        }
    }

    /// Has the planner serve this order before all that are not urgent.
    #[must_use]
    pub fn urgent(mut self) -> Self {
        (self.is_urgent, self.watch) = (true, Watch::NONE);
        self
    }

    /// Whether it is [`urgent`](Self::urgent).
    pub fn is_urgent(&self) -> bool {
        self.is_urgent
    }

    /// The goal of its first leg. That is an empty set if the leg is about other entities.
    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// Whether no tick has taken this order in yet. Until one has, the agent's status is still
    /// about the order before.
    fn is_new(&self) -> bool {
        !self.watch.is_armed()
    }

    /// Whether `status` says that the agent has arrived here, and not at an earlier goal.
    pub fn has_arrived(&self, status: super::Status) -> bool {
        status == super::Status::Arrived && !self.is_new()
    }
}
