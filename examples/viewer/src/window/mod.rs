//! The viewer in a window of its own, with egui.

pub mod app;
mod controls;
mod paint;
pub mod panels;
