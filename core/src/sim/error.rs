//! What a simulation refuses.

use super::{HostError, Pin, RealmId};
use crate::space::{GridError, QueryError, UpkeepError};
use crate::tier::TierError;

/// Why a call on a simulation changed nothing. Entities are named by their adapter's `to_bits`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SimError {
    /// A zone, a rate or another setting is invalid.
    #[error(transparent)]
    Tier(#[from] TierError),
    /// The host cannot take the call.
    #[error(transparent)]
    Host(#[from] HostError),
    /// A tick length is not finite, or is below a nanosecond.
    #[error("dt must be finite and at least a nanosecond, but is {0} s")]
    Dt(f64),
    /// A tick would take the clock past its end.
    #[error("a tick of {0} s would take the clock past its limit of 146 years")]
    ClockOverflow(f64),
    /// The handle is stale, or its entity is not tracked.
    #[error(
        "entity {0:#x} is not tracked; a `Track` takes effect at the next tick, and `track` at once"
    )]
    NotTracked(u64),
    /// The entity is tracked already.
    #[error("entity {0:#x} is tracked already")]
    AlreadyTracked(u64),
    /// The host has no such entity.
    #[error("entity {0:#x} does not exist")]
    NoSuchEntity(u64),
    /// The adapter gave two live entities the same index.
    #[error("the live entities {0:#x} and {1:#x} share their low 32 bits")]
    IndexCollision(u64, u64),
    /// There is no such realm.
    #[error("{0} does not exist")]
    UnknownRealm(RealmId),
    /// The realm is the main one, or still has entities.
    #[error("{0} is the main realm or still has entities")]
    RealmInUse(RealmId),
    /// The dispatch belongs to another simulation, or has been removed, alone or with its realm.
    #[error("the dispatch is not registered with this simulation")]
    UnknownDispatch,
    /// No dispatch has this name.
    #[error("no dispatch is registered under the name {0:?}")]
    NoSuchDispatch(String),
    /// The name is registered with other rates or for another realm.
    #[error("the dispatch {0:?} is registered with other settings")]
    DispatchConflict(String),
    /// The pin has expired or was removed.
    #[error("{0:?} is not in force")]
    UnknownPin(Pin),
    /// The first number of `share_ids` is not below the second.
    #[error("there is no share {0} among {1}; they count from 0")]
    NoSuchShare(u32, u32),
    /// `share_ids` came after ids had been given out.
    #[error("the simulation has given out ids already; share them before any entity is tracked")]
    IdsInUse,
    /// The call needs sleep, which the settings leave off.
    #[error("sleep is off; turn it on with `Settings::sleep`")]
    SleepOff,
    /// The call needs entity deltas, which the settings leave off.
    #[error("entity deltas are off; turn them on with `Settings::deltas`")]
    DeltasOff,
    /// The realm has no neighbour index, or its index is not filled yet.
    #[error("{0} has no neighbour index yet; call `enable_neighbours`, then `tick`")]
    NeighboursOff(RealmId),
    /// The settings of a neighbour index are invalid.
    #[error(transparent)]
    Upkeep(#[from] UpkeepError),
    /// A neighbour query is invalid.
    #[error(transparent)]
    Query(#[from] QueryError),
    /// A layer was made for another grid than the realm's.
    #[error("the layer's grid is not that of {0}")]
    LayerGrid(RealmId),
    /// A layer was given to a dispatch that runs in this many realms.
    #[error("a layer serves one realm, but the dispatch runs in {0}; use `dispatch_in`")]
    LayerRealms(usize),
}

impl From<GridError> for SimError {
    fn from(error: GridError) -> Self {
        Self::Tier(error.into())
    }
}
