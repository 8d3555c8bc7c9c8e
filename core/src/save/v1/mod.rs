//! Format 1, which the first release wrote. It is only read, and converted to format 2.
//!
//! These are copies of the types that the release encoded. Never change one: not the order of its
//! fields or variants, which postcard goes by, nor a name or the kind of struct, which other serde
//! formats go by. Fields that held an engine's private state are read and then dropped.

pub(super) mod sim;

use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
pub(super) enum Tier {
    Dormant,
    Coarse,
    Reduced,
    Full,
}
