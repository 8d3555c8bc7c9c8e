//! Why a checksum, a snapshot or a rewind was refused.

use crate::agent::AgentError;
use crate::sim::{EntityId, HostError, RewindFault};
use crate::tile::TileError;

/// A refused call changes nothing, unless its variant says so.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RollbackError {
    /// A ring needs room for a snapshot.
    #[error("a ring of snapshots needs a capacity of at least 1")]
    ZeroCapacity,
    /// No snapshot was taken of the frame, or it has left the ring.
    #[error("there is no snapshot of frame {0}")]
    UnknownFrame(u64),
    /// The snapshot is not of this game's past.
    #[error(
        "the snapshot is of another simulation, or this one has since been restored from a save \
         or rewound by another ring"
    )]
    OtherTimeline,
    /// The parts do not belong together, or are not those of the snapshot.
    #[error("the parts do not fit: {0}")]
    Mismatch(&'static str),
    /// The entity with this handle has no stable id yet, so it could not be brought back.
    #[error(
        "entity {0:#x} waits to be tracked; end each frame with `Sim::admit`, and with \
         `Agents::sync` if it has spawned agents that lack a `Track`"
    )]
    Waiting(u64),
    /// The snapshot has an entity that is gone, and the game gave none for it.
    #[error("{0} is in the snapshot, and was not brought back")]
    NotBroughtBack(EntityId),
    /// The game brought back an entity that was not asked for, or brought it back twice.
    #[error("{0} was brought back, but is not missing")]
    NotMissing(EntityId),
    /// The entity that was given for this id already stands for another.
    #[error("the entity that was given for {0} stands for another id")]
    EntityTaken(EntityId),
    /// The game has not put this entity's position back as it was.
    #[error("the position of {0} is not the one in the snapshot; put it back before the rewind")]
    Position(EntityId),
    /// The host refused.
    #[error(transparent)]
    Host(#[from] HostError),
    /// Some agents do not belong to the simulation or the tiles that they came with.
    #[error(transparent)]
    Agents(#[from] AgentError),
    /// A sparse world's store or memory failed. The tiles may be partly rewound, and nothing else
    /// is. The same call goes on from there.
    #[error(transparent)]
    Tiles(#[from] TileError),
}

impl From<RewindFault> for RollbackError {
    fn from(fault: RewindFault) -> Self {
        match fault {
            RewindFault::NotBroughtBack(id) => Self::NotBroughtBack(id),
            RewindFault::NotMissing(id) => Self::NotMissing(id),
            RewindFault::EntityTaken(id) => Self::EntityTaken(id),
            RewindFault::Position(id) => Self::Position(id),
        }
    }
}
