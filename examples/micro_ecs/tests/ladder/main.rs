//! The ladder's contract on every stage and ECS, and what each stage adds to it.

mod ecs;
