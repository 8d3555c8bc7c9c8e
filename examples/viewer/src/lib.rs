//! What the viewer's window and its web page share: the game that the visitor plays, and a picture
//! of it as plain shapes. Each of the two adds only its widgets, its input and a way to paint.

mod overlays;
pub mod picture;
pub mod play;
mod scene;
pub mod view;
#[cfg(target_family = "wasm")]
mod web;
