//! Optimal paths over a tile [`World`](crate::tile::World) that keeps changing.
//!
//! A [`MovementClass`] says who can go where, and at what cost. A [`Pathfinder`] compiles one class
//! into a [`NavMap`] and repairs it after edits. The map is lent only together with a borrow of
//! the world, so no query can see an old one. Everything else reads that map, from any thread:
//!
//! | To get | Use |
//! |---|---|
//! | One path | [`Pathfinder::find`] |
//! | One path within a budget, or on another thread | [`Searcher`] |
//! | One path within a budget, while the map changes | [`LiveSearch`] |
//! | A nearly cheapest path for a few hundred units of work | [`RoughSearch`] |
//! | A path to as near as one can get | [`Pathfinder::find_closest`] |
//! | Many paths | [`NavMap::find_all`] |
//! | The way to one goal from everywhere | [`DistanceField`] |
//! | The same answers again | [`RouteCache`], [`FieldCache`] |
//! | Whether a search could succeed | [`NavMap::may_reach`] |
//! | The legal steps from a tile | [`NavMap::steps`], [`NavMap::step_cost`] |
//!
//! Which of several equally short paths an exact search returns, and the work that it counts,
//! depend on the present map and the query alone. Only with a [`LiveSearch`] and a repaired field
//! do the edits matter too.

mod cache;
mod class;
mod cost;
mod error;
mod follow;
mod goal;
mod map;
mod outcome;
mod passable;
mod pathfinder;
mod rough;
mod route;
mod search;
mod spread;
pub(crate) mod topology;

pub use cache::{CacheStats, FieldCache, RouteCache};
pub use class::{MovementClass, Transition};
pub use cost::Cost;
pub use error::PathError;
pub use goal::Goal;
pub use map::regions::Region;
pub use map::{NavMap, Revision, Step};
pub use outcome::{Missing, Outcome};
pub use passable::Passable;
pub use pathfinder::Pathfinder;
pub use rough::{Quality, RoughMap, RoughOutcome, RoughSearch};
pub use route::{Cursor, Path, Tiles};
pub use search::closest::Closest;
pub use search::field::{Distance, DistanceField};
pub use search::live::{LiveSearch, Progress};
pub use search::{Method, Searcher};
pub use topology::{Hexes, Moves};

pub(crate) use goal::GoalKey;
pub(crate) use map::clearance::Footprint;
#[cfg(feature = "serde")]
pub(crate) use rough::save::{SavedRoughMap, SavedRoughSearch};
#[cfg(feature = "serde")]
pub(crate) use search::{field::SavedField, live::SavedSearch};
pub(crate) use spread::{Measure, Spread};
