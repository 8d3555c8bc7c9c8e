//! The names of entities and realms, and the index types of the core's tables.
//!
//! Each table has an index type of its own, so that a row of one cannot be looked up in another.

use std::fmt;

/// An index into a table. [`IdVec`](crate::util::IdVec) and [`IdSet`](crate::util::IdSet) take any.
pub(crate) trait Id: Copy + Ord {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

impl Id for u32 {
    #[inline]
    fn from_index(index: usize) -> Self {
        index as u32
    }

    #[inline]
    fn index(self) -> usize {
        self as usize
    }
}

/// Declares a 32-bit index type.
macro_rules! index_type {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "serde", serde(transparent))]
        #[repr(transparent)]
        $visibility struct $name(u32);

        #[allow(dead_code, reason = "not every index type needs every method")]
        impl $name {
            /// Stands for no row, in columns where an `Option` would double the size. It lies past
            /// the end of every table, so a checked lookup needs no separate test for it.
            pub const NONE: Self = Self(u32::MAX);

            #[inline]
            pub const fn new(number: u32) -> Self {
                Self(number)
            }

            #[inline]
            pub const fn get(self) -> u32 {
                self.0
            }

            /// Turns [`NONE`](Self::NONE) into `None`.
            #[inline]
            pub fn some(self) -> Option<Self> {
                (self != Self::NONE).then_some(self)
            }
        }

        impl $crate::ids::Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

pub(crate) use index_type;

index_type! {
    /// The low 32 bits of an entity's handle, which no two live entities of a host share.
    pub(crate) struct HostIndex;
}

impl HostIndex {
    #[inline]
    pub const fn of(handle: u64) -> Self {
        Self(handle as u32)
    }
}

index_type! {
    /// A tracked entity's row in the simulation's tables. Slots are the same on every host, so
    /// whatever can affect a result is done in slot order. A slot is reused after its entity
    /// leaves.
    pub(crate) struct Slot;
}

index_type! {
    /// An occupied cell's row in the table of cells. It differs between hosts, so no result may
    /// depend on it.
    pub(crate) struct CellId;
}

index_type! {
    /// An agent's row in the agents' tables. It is the same on every host.
    pub(crate) struct AgentIndex;
}

/// An entity's stable id. Ids count up from 0 in the order of tracking, and are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EntityId(u64);

impl EntityId {
    /// An id that no entity has. It sorts last.
    pub(crate) const NONE: Self = Self(u64::MAX);

    /// The id with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// The id's number.
    pub const fn get(self) -> u64 {
        self.0
    }

    /// Whether a simulation that imports it has room left for ids above it.
    #[cfg(feature = "serde")]
    pub(crate) const fn can_travel(self) -> bool {
        self.0 < 1 << 61
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entity #{}", self.0)
    }
}

/// Names a realm: a space with its own grid and tiers. Realm numbers count up and are never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RealmId(u32);

impl RealmId {
    /// The realm that a simulation starts with.
    pub const MAIN: Self = Self(0);
    /// An id that no realm has.
    pub(crate) const NONE: Self = Self(u32::MAX);

    /// The id with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// The id's number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for RealmId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "realm {}", self.0)
    }
}
