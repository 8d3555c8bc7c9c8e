//! Run a huge living world on the ECS you already use: near entities at full rate, far ones
//! coarsely or asleep, and agents that find their way over a changing tile map.
//!
//! Turn on the feature of your host (`hecs`, `bevy` or `flecs`), and import its prelude, as in
//! `tierra::hecs::prelude::*`. The [`manual`] has a page for each topic.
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
#[cfg(feature = "nats")]
pub use tierra_nats as nats;

/// Shows each page in rustdoc, and runs its code as doctests when its features are on.
macro_rules! manual {
    ($($page:ident: $path:literal $(if $($feature:literal),+)?;)*) => {
        /// The manual, a module for each page. Start at [`getting_started`](manual::getting_started).
        #[cfg(doc)]
        pub mod manual {$(
            #[cfg(any(not(doctest), all($($(feature = $feature),+)?)))]
            #[doc = include_str!(concat!("../", $path))]
            #[doc = concat!("\n<script>", include_str!("links.js"), "</script>")]
            pub mod $page {}
        )*}
    };
}

manual! {
    readme: "README.md" if "hecs";
    adapters: "docs/adapters.md" if "conformance";
    agents: "docs/agents.md" if "hecs";
    architecture: "docs/architecture.md";
    bevy: "docs/bevy.md" if "bevy", "serde";
    bodies: "docs/bodies.md" if "hecs";
    checkerboard: "docs/checkerboard.md";
    choosing_a_design: "docs/choosing-a-design.md" if "hecs";
    colony: "docs/colony.md" if "hecs", "serde";
    comparison: "docs/comparison.md";
    diagnostics: "docs/diagnostics.md" if "hecs", "diagnostics";
    entity_deltas: "docs/entity-deltas.md" if "hecs";
    examples: "docs/examples.md" if "egui", "hecs";
    flecs: "docs/flecs.md" if "flecs";
    getting_started: "docs/getting-started.md" if "hecs";
    hecs: "docs/hecs.md" if "hecs";
    hexes: "docs/hexes.md";
    ladder: "docs/ladder.md";
    limits: "docs/limits.md";
    motion: "docs/motion.md" if "hecs";
    multiplayer: "docs/multiplayer.md" if "hecs", "serde";
    neighbours: "docs/neighbours.md";
    orders: "docs/orders.md" if "hecs";
    packed_frames: "docs/packed-frames.md";
    paths: "docs/paths.md";
    performance: "docs/performance.md";
    platforms: "docs/platforms.md" if "hecs", "serde";
    realms: "docs/realms.md" if "hecs";
    saving: "docs/saving.md" if "hecs", "serde";
    shards: "docs/shards.md" if "hecs", "serde";
    tiers: "docs/tiers.md" if "hecs";
    tiles: "docs/tiles.md";
}

#[cfg(all(doctest, any(feature = "bevy", feature = "flecs", feature = "hecs")))]
mod aliasing;
