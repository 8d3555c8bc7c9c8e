//! What the viewer's window and its web page share: the game that the visitor plays, and a picture
//! of it as plain shapes. Each of the two adds only its widgets, its input and a way to paint.

mod overlays;
pub mod picture;
pub mod play;
mod scene;
pub mod view;
// Clippy reads it on any target, which spares a second run for WebAssembly.
#[cfg(all(feature = "hecs", any(target_family = "wasm", clippy)))]
mod web;
