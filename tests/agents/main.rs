//! What agents promise, tried through the public API on scenes with known answers.
//!
//! The small scenes run on every host that is compiled in. The large ones try the engine, which
//! all hosts share, and run on the micro ECS alone.

/// Makes a test on each host of every function that is named.
macro_rules! on_every_host {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn on_micro() {
                super::$test::<crate::hosts::Micro>();
            }

            #[cfg(feature = "hecs")]
            #[test]
            fn on_hecs() {
                super::$test::<crate::hosts::Hecs>();
            }

            #[cfg(feature = "bevy")]
            #[test]
            fn on_bevy() {
                super::$test::<crate::hosts::Bevy>();
            }

            #[cfg(feature = "flecs")]
            #[test]
            fn on_flecs() {
                super::$test::<crate::hosts::Flecs>();
            }
        }
    )*};
}

mod bodies;
mod budget;
mod build;
mod crowds;
mod edits;
mod far;
mod hexes;
mod history;
#[path = "../hosts/mod.rs"]
mod hosts;
mod land;
mod levels;
mod motion;
mod orders;
mod outcomes;
mod positions;
#[cfg(feature = "serde")]
mod rollback;
mod scale;
mod setup;
mod spawning;
mod stage;
mod tasks;
mod teams;
mod turmoil;
