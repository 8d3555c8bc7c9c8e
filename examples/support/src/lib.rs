//! Scaffolding shared by the examples and benchmarks, so that each example reads as one lesson.
