//! What agents refuse, and why a goal can fail.

use super::{ClassId, LayerId};
use crate::path::PathError;
use crate::sim::{EntityId, HostError, RealmId, SimError};
use crate::tile::{ChunkKey, Coord};

/// Why a call changed nothing. Entities are named by their adapter's `to_bits`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AgentError {
    /// A tile cannot be had.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The simulation or its host cannot take the call.
    #[error(transparent)]
    Sim(#[from] SimError),
    /// A movement class is invalid, or the tile world is too large for it.
    #[error(transparent)]
    Path(#[from] PathError),
    /// The entity is no agent, or no tick has seen it yet.
    #[error("entity {0:#x} is not an agent; one becomes so at the tick after it gets `Agent`")]
    NotAnAgent(u64),
    /// A speed is out of range.
    #[error("a speed must be between 1/16384 and 16 steps per tick, but is {0}")]
    Speed(f32),
    /// A speed in tiles per second is out of range.
    #[error("a speed must be between 1/1024 and 1024 tiles per second, but is {0}")]
    TilesPerSecond(f32),
    /// The tile size is not finite and positive.
    #[error("the tile size must be finite and positive, but is {0}")]
    TileSize(f64),
    /// The origin is not finite.
    #[error("the origin must be finite, but is {0:?}")]
    Origin([f64; 3]),
    /// A setting that counts something is zero.
    #[error("{0} must be at least 1")]
    Zero(&'static str),
    /// A class walks on hexes where the tiles are squares, or the reverse.
    #[error(
        "a class with `Moves::{0:?}` does not fit these tiles: `Moves::Hex` and `AgentSettings::hexes` go together"
    )]
    WrongMoves(crate::path::Moves),
    /// There are 256 movement classes already.
    #[error("there can be at most 256 movement classes")]
    TooManyClasses,
    /// The tile world is not of the shape that the agents were made for.
    #[error("the tile world has another shape than the one that the agents were made for")]
    WrongShape,
    /// The agents were made for another simulation.
    #[error("these agents belong to another simulation")]
    WrongSim,
    /// The realm has its agents already.
    #[error(
        "this realm of the simulation already has an `Agents`; add a movement class to that one"
    )]
    SimTaken,
    /// A group has no members.
    #[error("a group needs at least one member")]
    EmptyGroup,
    /// A member of a group has no tile in this realm.
    #[error("entity {0:#x} is parked or in another realm, and so cannot go with a group")]
    OffBoard(u64),
}

impl From<HostError> for AgentError {
    fn from(error: HostError) -> Self {
        Self::Sim(error.into())
    }
}

/// Why an agent cannot be put on a tile, or a tile cannot be reserved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Refusal {
    /// Another agent stands there.
    #[error("tile {0} is taken by {1}")]
    Taken(Coord, EntityId),
    /// It is reserved for another agent, or for none.
    #[error("tile {0} is reserved")]
    Reserved(Coord),
    /// The agent's class cannot stand there.
    #[error("tile {0} is blocked")]
    Blocked(Coord),
    /// It is outside the tile world.
    #[error("tile {0} is outside the world")]
    OutOfBounds(Coord),
    /// Its chunk is not resident.
    #[error("tile {0} is in a chunk that is not loaded")]
    Unloaded(Coord),
    /// The entity has no position, or one that is not finite.
    #[error("the entity has no finite position")]
    NoPosition,
    /// The agent names a class that was never added.
    #[error("{0} does not exist")]
    UnknownClass(ClassId),
    /// The entity is disabled, or is in another realm than the agents'.
    #[error("the entity is disabled or in another realm")]
    Away,
    /// The type of positions is too coarse to tell the tile from its neighbours.
    #[error("tile {0} is too far from the origin for the position type to name; use `f64`")]
    Imprecise(Coord),
    /// The entity is in a realm that has no tile world and no agents.
    #[error("{0} has no board for agents")]
    NoBoard(RealmId),
    /// The number of the agent's layer is not below [`LayerId::COUNT`].
    #[error("{0} does not exist; the highest number is {most}", most = LayerId::COUNT - 1)]
    UnknownLayer(LayerId),
}

/// Why there is no route. The agent tries again by itself when the map or the cause changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Failure {
    /// Nothing joins the agent's tile to the goal.
    #[error("no path leads to the goal")]
    NoPath,
    /// The agent's class cannot stand on any tile that would meet the goal.
    #[error("the goal is blocked")]
    BlockedGoal,
    /// A tile of the goal is outside the world.
    #[error("tile {0} is outside the world")]
    OutOfBounds(Coord),
    /// The goal is an empty set.
    #[error("the set of goals is empty")]
    EmptyGoal,
    /// The search cannot go on until this chunk is loaded.
    #[error("the route needs chunk {0:?}, which is not loaded")]
    Unloaded(ChunkKey),
    /// The entity to follow has been despawned, or is no longer tracked.
    #[error("the target is gone")]
    TargetGone,
    /// The entity to follow is parked, is in another realm, or has no position.
    #[error("the target is parked, in another realm or without a position")]
    TargetAway,
    /// An order names an entity that is not tracked, or a value that is no entity of this host.
    #[error("the order names something that is not a tracked entity")]
    UntrackedTarget,
    /// The agent is told to follow itself.
    #[error("an agent cannot follow itself")]
    FollowsItself,
    /// Every entity of the wanted categories is claimed or out of reach, or there is none.
    #[error("there is nothing to claim")]
    NothingToClaim,
    /// A threat is too near, and the agent can get no farther from it.
    #[error("there is no way to flee")]
    Cornered,
}
