//! Scaffolding shared by the examples and benchmarks, so that each example reads as one lesson.

mod canvas;
pub mod cli;
mod digest;
pub mod movingai;
mod nats;
mod progress;
mod terrain;
mod town;

pub use canvas::{Canvas, Colour};
pub use digest::Digest;
pub use nats::NatsServer;
pub use progress::Progress;
pub use terrain::{Edit, Edits, terrain};
pub use town::town;
