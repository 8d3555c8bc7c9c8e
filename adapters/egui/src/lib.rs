//! Panels for [egui](https://docs.rs/egui) that show what a simulation is doing.
//!
//! Each fills the `Ui` that it is given and keeps no state, so it fits in any window or side panel
//! of a game's own, on any egui back end.

mod overview;
mod parts;
mod storage;
mod tile;

pub use egui;
pub use overview::overview_panel;
pub use parts::tier_colour;
pub use storage::storage_panel;
pub use tile::tile_panel;
