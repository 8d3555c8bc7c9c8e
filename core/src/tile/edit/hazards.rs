//! Finds conflicts, tile by tile, and the stages in which operations can run, slice by slice.

use crate::tile::{Bounds, ChunkKey, FieldMask};

/// What one operation touches of one chunk.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub(super) chunk: ChunkKey,
    pub(super) tiles: Bounds,
    pub(super) operation: usize,
    pub(super) reads: FieldMask,
    pub(super) writes: FieldMask,
    pub(super) ordered: bool,
}

/// A conflict between two operations, by their places in the queue.
#[derive(Clone, Copy, Debug)]
pub(super) struct Overlap {
    pub(super) first: usize,
    pub(super) second: usize,
    pub(super) field: usize,
    pub(super) tiles: Bounds,
}

impl Access {
    fn overlap(&self, other: &Self) -> Option<Overlap> {
        let shared = (self.writes & (other.reads | other.writes)) | (other.writes & self.reads);
        let field = shared.indices().next()?;
        let tiles = self.tiles.intersection(other.tiles)?;
        let (first, second) = (
            self.operation.min(other.operation),
            self.operation.max(other.operation),
        );
        (first != second).then_some(Overlap {
            first,
            second,
            field,
            tiles,
        })
    }
}

/// The first stage in which a slice is free to be read, and to be written.
#[derive(Clone, Copy, Default)]
struct Free {
    read: usize,
    write: usize,
}

/// The earliest stage of each operation, given their accesses in the order of the queue.
pub(super) fn stages(
    accesses: &[Access],
    operations: usize,
    fields: usize,
) -> Result<Vec<usize>, Overlap> {
    let mut by_chunk: Vec<usize> = (0..accesses.len()).collect();
    by_chunk.sort_unstable_by_key(|&index| {
        (accesses[index].chunk, accesses[index].tiles.min().x, index)
    });

    // Only chunks with several accesses can hold an operation back. Each gets `fields` entries.
    let mut first_slice = vec![None; accesses.len()];
    let mut slices = 0;
    let mut sweep = Sweep::default();
    for group in by_chunk.chunk_by(|&a, &b| accesses[a].chunk == accesses[b].chunk) {
        if group.len() > 1 {
            sweep.check(group.iter().map(|&index| &accesses[index]))?;
            group
                .iter()
                .for_each(|&index| first_slice[index] = Some(slices));
            slices += fields;
        }
    }

    let mut free = vec![Free::default(); slices];
    let mut stages = vec![0; operations];
    let mut first_slice = first_slice.as_slice();
    for own in accesses.chunk_by(|a, b| a.operation == b.operation) {
        let (firsts, rest) = first_slice.split_at(own.len());
        first_slice = rest;
        let shared = || {
            own.iter()
                .zip(firsts)
                .filter_map(|(access, first)| Some((access, (*first)?)))
        };
        let mut stage = 0;
        for (access, first) in shared() {
            access
                .reads
                .indices()
                .for_each(|field| stage = stage.max(free[first + field].read));
            access
                .writes
                .indices()
                .for_each(|field| stage = stage.max(free[first + field].write));
        }
        for (access, first) in shared() {
            for field in (access.reads | access.writes).indices() {
                free[first + field].write = free[first + field].write.max(stage + 1);
            }
            access
                .writes
                .indices()
                .for_each(|field| free[first + field].read = stage + 1);
        }
        stages[own[0].operation] = stage;
    }
    Ok(stages)
}

/// Sweeps one chunk along x, so that only accesses that share a column are compared.
#[derive(Default)]
struct Sweep<'a> {
    exclusive: Vec<&'a Access>,
    /// Kept apart because any number of them may pile up on one tile without being compared.
    ordered: Vec<&'a Access>,
}

impl<'a> Sweep<'a> {
    fn check(&mut self, by_x: impl Iterator<Item = &'a Access>) -> Result<(), Overlap> {
        self.exclusive.clear();
        self.ordered.clear();
        for access in by_x {
            Self::compare(&mut self.exclusive, access)?;
            if access.ordered {
                self.ordered.push(access);
            } else {
                Self::compare(&mut self.ordered, access)?;
                self.exclusive.push(access);
            }
        }
        Ok(())
    }

    fn compare(open: &mut Vec<&'a Access>, access: &Access) -> Result<(), Overlap> {
        open.retain(|earlier| earlier.tiles.max().x >= access.tiles.min().x);
        open.iter()
            .find_map(|earlier| earlier.overlap(access))
            .map_or(Ok(()), Err)
    }
}
