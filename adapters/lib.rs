//! Run a huge living world on the ECS you already use.

#[cfg(feature = "bevy")]
pub use tierra_bevy as bevy;
pub use tierra_core::*;
#[cfg(feature = "flecs")]
pub use tierra_flecs as flecs;
#[cfg(feature = "hecs")]
pub use tierra_hecs as hecs;

#[cfg(doctest)]
#[doc = include_str!("../docs/tiles.md")]
struct Tiles;

#[cfg(doctest)]
#[doc = include_str!("../docs/paths.md")]
struct Paths;

#[cfg(all(doctest, feature = "flecs"))]
#[doc = include_str!("../docs/flecs.md")]
struct Flecs;

#[cfg(all(doctest, feature = "bevy"))]
#[doc = include_str!("../docs/bevy.md")]
struct Bevy;

#[cfg(doctest)]
#[doc = include_str!("../docs/neighbours.md")]
struct NeighbourQueries;

#[cfg(doctest)]
#[doc = include_str!("../docs/checkerboard.md")]
struct Checkerboards;
