//! What is particular to flecs. The behaviour that all hosts share is in the conformance suite.
#![cfg(feature = "flecs")]

mod agents;
mod borrows;
mod lifecycle;
mod module;
mod queries;
mod realms;
#[cfg(feature = "serde")]
mod save;
mod scene;
