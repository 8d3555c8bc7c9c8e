//! What an adapter refuses.

/// Why an adapter cannot work with the world that it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HostError {
    /// The simulation has been used with another world.
    #[error("this simulation belongs to another world")]
    WrongWorld,
    /// Another simulation tracks this world's entities.
    #[error("this world already has a simulation; add a realm to that one")]
    WorldTaken,
    /// A reason of the host's own.
    #[error("{0}")]
    Refused(&'static str),
}
