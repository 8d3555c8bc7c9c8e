//! Names for entities and realms that mean the same on every host.

use std::fmt;

/// An entity's stable id. Ids count up from 0 in the order of tracking, and are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EntityId(u64);

impl EntityId {
    /// The id with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// The id's number.
    pub const fn get(self) -> u64 {
        self.0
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

/// How to track an entity. By default it joins the main realm, with key 0 and category bit 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
#[non_exhaustive]
pub struct Tracking {
    /// Its place among the entities that one tick discovers.
    pub key: u64,
    /// The realm that it joins.
    pub realm: RealmId,
    /// Its bits for neighbour queries.
    pub categories: u32,
}

impl Tracking {
    /// The defaults.
    pub const fn new() -> Self {
        Self {
            key: 0,
            realm: RealmId::MAIN,
            categories: 1,
        }
    }

    /// Orders the entities that one tick discovers. They get their ids by key, and then by
    /// position, so entities that spawn on the same point need different keys.
    pub const fn key(mut self, key: u64) -> Self {
        self.key = key;
        self
    }

    /// The realm to join.
    pub const fn realm(mut self, realm: RealmId) -> Self {
        self.realm = realm;
        self
    }

    /// The bits that neighbour queries can filter by.
    pub const fn categories(mut self, categories: u32) -> Self {
        self.categories = categories;
        self
    }
}

impl Default for Tracking {
    fn default() -> Self {
        Self::new()
    }
}
