//! What all packed datagrams share: their settings, their envelope, and the codes for numbers.
//!
//! `docs/packed-frames.md` describes the layout. Any change to it needs a new [`LAYOUT`].

mod bits;
mod error;

pub use error::{FrameError, PackingError};

pub(super) use bits::{BitReader, BitWriter, unzigzag, zigzag};
pub(super) use error::require;

/// The version of the layout, in the high four bits of a datagram's first byte.
const LAYOUT: u8 = 1;
const CHECKSUM_BYTES: usize = 4;

/// What a datagram holds, in the low four bits of its first byte.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Entities = 0,
    EntityAcknowledgement = 1,
    Tiles = 2,
    TileAcknowledgement = 3,
}

/// How frames are packed. A sender and its receiver must be given the same.
///
/// ```
/// use tierra_core::delta::Packing;
///
/// let packing = Packing::new().step(1.0 / 16.0)?.limit(500)?.session(7);
/// assert!(packing.limit(10).is_err());
/// # Ok::<(), tierra_core::delta::PackingError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Packing {
    pub(super) step: f64,
    pub(super) limit: usize,
    session: u64,
}

impl Packing {
    /// The lowest limit. It holds one entity, whatever its id and position.
    pub const MIN_LIMIT: usize = 80;

    /// A step of 1/64, a limit of 1,200 bytes, which crosses the internet in one piece, and
    /// session 0.
    pub const fn new() -> Self {
        Self {
            step: 1.0 / 64.0,
            limit: 1200,
            session: 0,
        }
    }

    /// Rounds entities' coordinates to the nearest multiple of `step`. A coordinate more than 2⁶³
    /// steps from zero stays at that bound.
    pub fn step(self, step: f64) -> Result<Self, PackingError> {
        match (1e-12..=1e12).contains(&step) {
            true => Ok(Self { step, ..self }),
            false => Err(PackingError::Step(step)),
        }
    }

    /// The most bytes in a datagram. A sender leaves the rest for later, and a receiver refuses more.
    pub fn limit(self, limit: usize) -> Result<Self, PackingError> {
        Self { limit, ..self }.with_room_for(Self::MIN_LIMIT)
    }

    /// Seeds the checksum, so that a datagram of another connection is refused. Give each
    /// connection a number of its own. It is no secret, and no defence against a forger.
    pub const fn session(self, session: u64) -> Self {
        Self { session, ..self }
    }

    pub(super) fn with_room_for(self, least: usize) -> Result<Self, PackingError> {
        let limit = self.limit;
        match limit >= least {
            true => Ok(self),
            false => Err(PackingError::Limit { limit, least }),
        }
    }

    fn checksum(&self, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.session.to_le_bytes());
        hasher.update(bytes);
        hasher.finalize().to_le_bytes()
    }

    /// A datagram with the body that `write` gives it.
    pub(super) fn seal(&self, kind: Kind, write: impl FnOnce(&mut BitWriter)) -> Vec<u8> {
        let mut body = BitWriter::default();
        body.bits((LAYOUT << 4 | kind as u8).into(), 8);
        write(&mut body);
        let mut bytes = body.finish();
        bytes.extend(self.checksum(&bytes));
        bytes
    }

    /// Checks a datagram's envelope, and that `read` takes all of its body.
    pub(super) fn open<T>(
        &self,
        kind: Kind,
        datagram: &[u8],
        read: impl FnOnce(&mut BitReader<'_>) -> Result<T, FrameError>,
    ) -> Result<T, FrameError> {
        let (len, limit) = (datagram.len(), self.limit);
        if len > limit {
            return Err(FrameError::TooLong { len, limit });
        }
        let Some((sealed @ [first, body @ ..], checksum)) = datagram.split_last_chunk() else {
            return Err(FrameError::Damaged);
        };
        if self.checksum(sealed) != *checksum {
            return Err(FrameError::Damaged);
        }
        if first >> 4 != LAYOUT {
            return Err(FrameError::Layout(first >> 4));
        }
        if first & 0xf != kind as u8 {
            return Err(FrameError::Kind(first & 0xf));
        }
        let mut body = BitReader::new(body);
        let contents = read(&mut body)?;
        body.align()?;
        require(body.is_empty(), "bytes follow its end")?;
        Ok(contents)
    }
}

impl Default for Packing {
    fn default() -> Self {
        Self::new()
    }
}
