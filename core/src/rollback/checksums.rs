//! Feeds the facts of a save, the positions and the tiles into a checksum.

use std::fmt;

use serde::Serialize;

use super::digest::{Digest, DigestPart, Pieces, Subject, Sum};
use super::{Parts, RollbackError, fold};
use crate::host::AgentStorage;
use crate::path::Goal;
use crate::save::FactReader;
use crate::sim::EntityId;
use crate::space::Sealed;
use crate::tile::{self, ChunkKey, Schema, WorldId};
use crate::trace::span;

/// Takes checksums of a game. They are equal on every host, thread count and processor for peers
/// that have made the same calls to the same release.
///
/// A checksum covers the facts that a save holds of the simulation and the agents, the positions of
/// tracked entities, and the resident tiles. Keep this value between calls: it remembers the hash of
/// each chunk, so that only those that were written are read again.
///
/// ```
/// use tierra_core::rollback::{Checksums, DigestPart, Parts};
/// use tierra_hecs::{hecs::World, prelude::*};
///
/// let digest_of_peer = |x: f32| {
///     let mut world = World::new();
///     let mut sim = Sim::<[f32; 2]>::new(Grid::flat([0.0; 2], [64.0; 2], 8.0)?, Sweep::Off)?;
///     world.spawn_batch([[1.0, 1.0], [x, 1.0]].map(|at| (at, Track::default())));
///     sim.tick(&mut world, 0.1)?;
///     let digest = Checksums::new().digest(Parts::new(&mut world, &mut sim))?;
///     Ok::<_, Box<dyn std::error::Error>>(digest)
/// };
/// let (ours, theirs) = (digest_of_peer(2.0)?, digest_of_peer(2.5)?);
/// assert_ne!(ours.checksum(), theirs.checksum());
/// let first = ours.first_difference(&theirs).unwrap();
/// assert_eq!((first.part(), first.entity()), (DigestPart::Positions, Some(EntityId::new(1))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Checksums {
    /// By tile world.
    chunks: Vec<ChunkHashes>,
}

impl Checksums {
    /// One that has seen no tiles.
    pub fn new() -> Self {
        Self::default()
    }

    /// The checksum, at any point between two calls. Taking it changes no result.
    pub fn checksum<S: AgentStorage>(&mut self, parts: Parts<'_, S>) -> Result<u64, RollbackError> {
        self.collect(parts, Sum::default()).map(|sum| sum.total)
    }

    /// The checksum in pieces, which take some tens of bytes for each entity.
    pub fn digest<S: AgentStorage>(
        &mut self,
        parts: Parts<'_, S>,
    ) -> Result<Digest, RollbackError> {
        self.collect(parts, Digest::default()).map(Digest::tidied)
    }

    fn collect<S: AgentStorage, P: Pieces>(
        &mut self,
        mut parts: Parts<'_, S>,
        mut pieces: P,
    ) -> Result<P, RollbackError> {
        span!("tierra::checksum");
        parts.catch_up()?;
        let Parts { game, lands, .. } = &mut parts;
        self.chunks.resize_with(lands.len(), ChunkHashes::default);
        for ((number, land), known) in (0..).zip(lands).zip(&mut self.chunks) {
            land.hash(game, (DigestPart::Tiles(number), known), &mut pieces);
        }
        pieces.open(DigestPart::Positions, "Positions");
        game.sim.for_each_position(game.world, |_, id, position| {
            let axes = if <S::Point as Sealed>::PLANAR { 2 } else { 3 };
            let words = position.widen().map(fold::float_bits);
            let hash = words[..axes].iter().copied().fold(1, fold::mix);
            pieces.add(Subject::Entity(id), hash);
        });
        game.sim.show_facts(&mut Facts {
            part: DigestPart::Sim,
            pieces: &mut pieces,
        });
        Ok(pieces)
    }
}

impl fmt::Debug for Checksums {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checksums").finish_non_exhaustive()
    }
}

/// Hashes the facts of one part.
pub(super) struct Facts<'a, P: ?Sized> {
    pub part: DigestPart,
    pub pieces: &'a mut P,
}

impl<P: Pieces + ?Sized> FactReader for Facts<'_, P> {
    fn sections(&mut self, sections: &impl Serialize) {
        let mut open = None;
        fold::of_sections(sections, |section, entity, hash| {
            if open.replace(section) != Some(section) {
                self.pieces.open(self.part, section);
            }
            (self.pieces).add(entity.map_or(Subject::Rest, Subject::Entity), hash);
        });
    }

    fn open(&mut self, section: &str) {
        self.pieces.open(self.part, section);
    }

    #[inline(always)]
    fn entity(&mut self, id: EntityId, fact: &impl Serialize) {
        self.pieces.add(Subject::Entity(id), fold::of_value(fact));
    }

    fn hash(goal: &Goal) -> u32 {
        fold::of_value(&goal.sort_key()) as u32
    }
}

/// The hashes of one world's resident chunks.
#[derive(Default)]
pub(super) struct ChunkHashes {
    world: Option<WorldId>,
    /// In the world's order, each with the key and the version that it was taken of.
    hashes: Vec<Option<(ChunkKey, u64, u64)>>,
}

impl ChunkHashes {
    pub fn show<T: Schema>(&mut self, tiles: &tile::World<T>, pieces: &mut dyn Pieces) {
        if self.world.replace(tiles.id()) != Some(tiles.id()) {
            self.hashes.clear();
        }
        self.hashes.resize(tiles.chunks().len(), None);
        for (known, chunk) in self.hashes.iter_mut().zip(tiles.chunks()) {
            let (key, version) = (chunk.key(), chunk.version());
            known.take_if(|it| (it.0, it.1) != (key, version));
            let fresh = || (key, version, fold::of_bytes(&chunk.data().to_bytes()));
            pieces.add(Subject::Chunk(key), known.get_or_insert_with(fresh).2);
        }
    }
}
