//! A neighbour index for programs that keep their points outside any realm.

use super::{Change, Entry, Index, Neighbour, Neighbours, Upkeep, UpkeepError, UpkeepStats};
use crate::ids::{Id, Slot};
use crate::space::{Coords, Grid, Point};

/// Names a point of the [`PointIndex`] that returned it. Once that point is removed, the key
/// never names another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PointKey {
    slot: Slot,
    /// From 1 up.
    generation: u32,
}

impl PointKey {
    #[inline]
    fn bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.slot.get())
    }
}

/// Why a change to a [`PointIndex`] was refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PointError {
    /// The position is not finite.
    #[error("the point {0:?} is not finite")]
    NonFinite([f64; 3]),
    /// The key's point has been removed.
    #[error("{0:?} names no point of this index")]
    Stale(PointKey),
    /// The index holds as many points as it can.
    #[error("the index is full, with {0} points")]
    Full(usize),
}

/// Moving points with exact neighbour queries, and no ECS. It holds up to 2²⁷.
///
/// ```
/// use tierra_core::space::{Grid, PointIndex};
///
/// let mut index = PointIndex::new(&Grid::flat([-100.0; 2], [100.0; 2], 16.0)?);
/// let wolf = index.batch().insert([30.0, 40.0], 7, 0b01)?;
/// index.batch().set_position(wolf, [3.0, 4.0])?;
///
/// let mut found = Vec::new();
/// index.neighbours().within([0.0, 0.0], 5.0, |hit| found.push(hit.value()))?;
/// assert_eq!(found, [7]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct PointIndex {
    index: Index,
    /// The next key of each slot that is free.
    free: Vec<PointKey>,
    /// By slot. Zero in a free one.
    generations: Vec<u32>,
}

impl PointIndex {
    /// An empty index with the default upkeep.
    pub fn new(grid: &Grid) -> Self {
        Self::with_upkeep(grid, Upkeep::default()).expect("the default settings are valid")
    }

    /// An empty index with these settings.
    pub fn with_upkeep(grid: &Grid, upkeep: Upkeep) -> Result<Self, UpkeepError> {
        Ok(Self {
            index: Index::new(grid, upkeep)?,
            free: Vec::new(),
            generations: Vec::new(),
        })
    }

    /// Starts a batch of changes, which is committed when it is dropped. Upkeep is budgeted per
    /// commit, so make one batch per tick.
    pub fn batch(&mut self) -> Batch<'_> {
        Batch(self)
    }

    /// The view that answers queries.
    #[inline]
    pub fn neighbours(&self) -> Neighbours<'_> {
        Neighbours::new(&self.index)
    }

    /// The point with this key, at a distance of zero.
    pub fn get(&self, key: PointKey) -> Result<Neighbour, PointError> {
        let entry = self.index.get(key.slot);
        let entry = entry.filter(|entry| entry.handle == key.bits());
        Ok(self
            .index
            .neighbour(entry.ok_or(PointError::Stale(key))?, 0.0))
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.index.len
    }

    /// Whether there is no point.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The counters of upkeep.
    pub fn stats(&self) -> UpkeepStats {
        self.index.stats()
    }

    /// Starts or stops recording what each batch changes. It is off at first.
    pub fn record_changes(&mut self, on: bool) {
        self.index.record_changes(on);
    }

    /// The points that the last batch removed, inserted or moved, in order of value. One that it
    /// both inserted and removed is left out.
    pub fn changes(&self) -> impl Iterator<Item = (Change, Neighbour)> {
        self.index.changes()
    }
}

/// Changes to a [`PointIndex`]. Dropping it commits them.
#[derive(Debug)]
pub struct Batch<'a>(&'a mut PointIndex);

impl Batch<'_> {
    /// Adds a point. Queries return `value` with it, and use it as the id that orders ties.
    pub fn insert(
        &mut self,
        position: impl Point,
        value: u64,
        categories: u32,
    ) -> Result<PointKey, PointError> {
        let at = self.finite(position)?;
        let PointIndex {
            index,
            free,
            generations,
        } = self.0;
        if index.len >= Index::CAPACITY {
            return Err(PointError::Full(index.len));
        }
        let key = free.pop().unwrap_or(PointKey {
            slot: Slot::from_index(generations.len()),
            generation: 1,
        });
        generations.resize(generations.len().max(key.slot.index() + 1), 0);
        generations[key.slot.index()] = key.generation;
        index.insert(Entry {
            at,
            handle: key.bits(),
            id: value,
            slot: key.slot,
            categories,
        });
        Ok(key)
    }

    /// Moves a point, however far.
    #[inline]
    pub fn set_position(&mut self, key: PointKey, position: impl Point) -> Result<(), PointError> {
        let at = self.finite(position)?;
        if self.0.generations.get(key.slot.index()) != Some(&key.generation) {
            return Err(PointError::Stale(key));
        }
        self.0.index.write(key.slot, at);
        Ok(())
    }

    /// Replaces a point's category mask.
    pub fn set_categories(&mut self, key: PointKey, categories: u32) -> Result<(), PointError> {
        self.0.get(key)?;
        self.0.index.set_categories(key.slot, categories);
        Ok(())
    }

    /// Removes a point and returns its value.
    pub fn remove(&mut self, key: PointKey) -> Result<u64, PointError> {
        let value = self.0.get(key)?.value();
        self.0.index.remove(key.slot);
        self.0.generations[key.slot.index()] = 0;
        // A slot whose generations have run out is not used again.
        let next = key.generation.checked_add(1);
        (self.0.free).extend(next.map(|generation| PointKey { generation, ..key }));
        Ok(value)
    }

    #[inline]
    fn finite(&self, point: impl Point) -> Result<[f64; 3], PointError> {
        let coords = Coords::of(point);
        match coords.is_finite() {
            true => Ok(self.0.index.inward(coords)),
            false => Err(PointError::NonFinite(coords.values)),
        }
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.0.index.commit();
    }
}

impl Neighbour<PointIndex> {
    /// The point's key.
    #[inline]
    pub fn key(&self) -> PointKey {
        PointKey {
            slot: Slot::new(self.entry.handle as u32),
            generation: (self.entry.handle >> 32) as u32,
        }
    }

    /// The value that the point was inserted with.
    #[inline]
    pub fn value(&self) -> u64 {
        self.entry.id
    }
}
