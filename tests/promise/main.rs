//! Programs that were written against the first release. They must build and run for ever, so
//! never edit one: if one breaks, mend the library.

mod adapter;
#[cfg(feature = "bevy")]
mod on_bevy;
#[cfg(feature = "flecs")]
mod on_flecs;
#[cfg(feature = "hecs")]
mod on_hecs;
mod on_own_adapter;
#[cfg(feature = "hecs")]
mod saving;

use micro_ecs::ecs;
