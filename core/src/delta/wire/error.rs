//! Why a frame, a datagram or a packing was refused.

use crate::tile::Shape;

/// Why a [`Packing`](super::Packing) was refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum PackingError {
    /// The step is out of range, or not a number.
    #[error("the step must be between 1e-12 and 1e12, but is {0}")]
    Step(f64),
    /// The limit cannot hold one entity, or one tile of the schema.
    #[error("a limit of {limit} bytes is below the least of {least}")]
    Limit { limit: usize, least: usize },
}

/// Why a frame or an acknowledgement was refused. Nothing has changed.
///
/// [`Stale`](Self::Stale) is normal on a link that reorders or duplicates: drop the datagram.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum FrameError {
    /// It was applied before, or a later one was. Datagrams go by their sequence numbers, and
    /// frames by their versions.
    #[error("frame {found} is a repeat or has been overtaken; the latest is {latest}")]
    Stale { found: u64, latest: u64 },
    /// It builds on a frame that is not here.
    #[error("the frame builds on frame {base}, which is not here")]
    Gap { base: u64 },
    /// The datagram is longer than the packing's limit.
    #[error("a datagram of {len} bytes is over the limit of {limit}")]
    TooLong { len: usize, limit: usize },
    /// The checksum is wrong.
    #[error("the datagram is damaged, or belongs to another session")]
    Damaged,
    /// It was packed in this other version of the layout.
    #[error("the datagram has layout {0}, which this release does not read")]
    Layout(u8),
    /// It is intact, but of this other kind.
    #[error("the datagram is of kind {0}, which is meant for another receiver")]
    Kind(u8),
    /// No sender makes such a frame.
    #[error("the frame is malformed: {0}")]
    Malformed(&'static str),
    /// The sender has other entities in its base than the receiver has.
    #[error("the frame's base differs from the receiver's: the two are not a pair")]
    OtherBase,
    /// The sender's packing has this other step.
    #[error("the frame was packed with another step, of {0}")]
    OtherStep(f64),
    /// The sender's tiles have the schema with this fingerprint.
    #[error("the frame has another tile schema, with fingerprint {0:#018x}")]
    OtherSchema(u64),
    /// The sender's world has this other shape.
    #[error("the frame is of a world with another shape: {0:?}")]
    OtherShape(Shape),
    /// The replica would hold more entities than it may.
    #[error("the frame would bring the replica to {count} entities; it may hold {limit}")]
    TooManyEntities { count: usize, limit: usize },
    /// The replica would hold more chunks than its budget does.
    #[error("the frame needs more than the {capacity} chunks that the replica's budget holds")]
    TooManyChunks { capacity: usize },
    /// The system refused memory within the budget. This alone leaves a frame half applied.
    #[error("could not allocate {bytes} bytes for a chunk")]
    Allocation { bytes: u64 },
    /// An acknowledgement names a frame that was never sent.
    #[error("frame {0} is acknowledged, but was never sent")]
    NeverSent(u64),
}

/// Refuses a frame as malformed, with this `fault`, unless `holds`.
pub(in crate::delta) fn require(holds: bool, fault: &'static str) -> Result<(), FrameError> {
    holds.then_some(()).ok_or(FrameError::Malformed(fault))
}
