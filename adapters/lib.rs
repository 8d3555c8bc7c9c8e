//! Run a huge living world on the ECS you already use: near entities at full rate, far ones
//! coarsely or asleep, and agents that find their way over a changing tile map.
//!
//! Turn on the feature of your host (`hecs`, `bevy` or `flecs`), and import its prelude, as in
//! `tierra::hecs::prelude::*`. The manual is the `docs` folder of the repository.
//!
//! | To | Start at |
//! |---|---|
//! | Run systems by tier | [`sim::Sim`], [`tier::Rates`] |
//! | Ask what is near | [`space::Neighbours`] |
//! | Keep a tile map | [`tile::World`], [`schedule::Schedule`], [`delta::Collector`] |
//! | Find paths, and walk them | [`path::Pathfinder`], [`agent::Agents`] |
//! | Adapt another ECS | [`host`] |
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "bevy")]
pub use tierra_bevy as bevy;
pub use tierra_core::*;
#[cfg(feature = "egui")]
pub use tierra_egui as egui;
#[cfg(feature = "flecs")]
pub use tierra_flecs as flecs;
#[cfg(feature = "hecs")]
pub use tierra_hecs as hecs;

/// Runs the code of each page as doctests, when its features are on.
macro_rules! manual {
    ($($page:ident: $path:literal $(if $($feature:literal),+)?;)*) => {$(
        #[cfg(all(doctest $($(, feature = $feature)+)?))]
        #[doc = include_str!(concat!("../", $path))]
        struct $page;
    )*};
}

manual! {
    Readme: "README.md" if "hecs";
    Adapters: "docs/adapters.md" if "conformance";
    Agents: "docs/agents.md" if "hecs";
    Bevy: "docs/bevy.md" if "bevy";
    Checkerboard: "docs/checkerboard.md";
    ChoosingADesign: "docs/choosing-a-design.md" if "hecs";
    Diagnostics: "docs/diagnostics.md" if "hecs", "diagnostics";
    EntityDeltas: "docs/entity-deltas.md" if "hecs";
    Examples: "docs/examples.md" if "egui", "hecs";
    Flecs: "docs/flecs.md" if "flecs";
    GettingStarted: "docs/getting-started.md" if "hecs";
    Hecs: "docs/hecs.md" if "hecs";
    Ladder: "docs/ladder.md";
    Neighbours: "docs/neighbours.md";
    Paths: "docs/paths.md";
    Saving: "docs/saving.md" if "hecs", "serde";
    Tiers: "docs/tiers.md" if "hecs";
    Tiles: "docs/tiles.md";
}

#[cfg(all(doctest, any(feature = "bevy", feature = "flecs", feature = "hecs")))]
mod aliasing;
