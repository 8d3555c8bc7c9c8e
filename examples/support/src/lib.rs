//! Scaffolding shared by the examples and benchmarks, so that each example reads as one lesson.

pub mod movingai;
mod town;

pub use town::town;
