//! Run a huge living world on the ECS you already use.

pub use tierra_core::*;
