//! How an entity asks to be tracked.

use crate::ids::RealmId;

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
