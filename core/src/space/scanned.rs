//! A copy of the rows that a tick scans, in the host's own order.
//!
//! A scan shows much the same entities in the same rows in every tick. So their positions are
//! copied in blocks, and only a row whose entity has changed costs a lookup. The parts that need
//! those positions remember each entity's row, and read it when they have a use for it.
//!
//! It is a cache: rows differ between hosts, and no result may depend on them.

use super::{Point, PointColumn};
use crate::ids::{HostIndex, Id, Slot, index_type};
use crate::util::{IdVec, set_bits, trim};

/// A table gets its rows this many at a time, so that one which grows shifts no other.
const PAGE: usize = 256;
/// Tables with fewer rows share their pages, which would otherwise be mostly empty.
const SMALL_TABLE: usize = PAGE / 4;

index_type! {
    /// A row of [`ScannedRows`].
    pub(crate) struct ScanRow;
}

#[derive(Debug, Default)]
struct Table {
    /// The first row of each of its pages.
    pages: Vec<usize>,
    /// Its rows in the latest scan, and the most since a scan was finished.
    len: usize,
    old_len: usize,
}

/// A scan lies between [`begin`](Self::begin) and [`finish`](Self::finish).
#[derive(Debug, Default)]
pub(crate) struct ScannedRows {
    /// The first holds the rows that came singly or in small tables.
    tables: Vec<Table>,
    /// The large tables that the scan has shown so far.
    shown: usize,
    vacant_pages: Vec<usize>,
    points: PointColumn,
    /// Who was in each row. [`HostIndex::NONE`] has the next scan look it up.
    indices: IdVec<ScanRow, HostIndex>,
    /// These two are each other's inverse.
    slots: IdVec<ScanRow, Slot>,
    rows: IdVec<Slot, ScanRow>,
    /// The rows in which the scan has found another entity.
    replaced: Vec<ScanRow>,
    rejected: Vec<HostIndex>,
    changed: Vec<Slot>,
    /// The rows with another entity or position, if they are asked for.
    moved: Option<Vec<ScanRow>>,
}

impl ScannedRows {
    /// Starts a scan, even if a panic has cut the last one short. Once `lists_moves` is set, every
    /// scan also compares positions, for [`moved`](Self::moved).
    pub fn begin(&mut self, lists_moves: bool) {
        if lists_moves {
            self.moved.get_or_insert_default();
        }
        self.shown = 0;
        for table in &mut self.tables {
            table.old_len = table.old_len.max(std::mem::take(&mut table.len));
        }
    }

    /// Copies one of the host's tables.
    #[inline]
    pub fn table<T, P: Point>(
        &mut self,
        items: &[T],
        point: impl Fn(&T) -> P,
        index_of_row: impl Fn(usize) -> u32,
    ) {
        if items.len() < SMALL_TABLE {
            for (row, item) in items.iter().enumerate() {
                self.row(HostIndex::new(index_of_row(row)), point(item));
            }
            return;
        }
        self.shown += 1;
        for (done, items) in (0..).step_by(PAGE).zip(items.chunks(PAGE)) {
            let first = self.extend(self.shown, items.len());
            self.write(first, items, &point);
            let known = &mut self.indices.as_mut_slice()[first..][..items.len()];
            let pairs = (done..done + known.len()).zip(&*known);
            if pairs.fold(0, |any, (row, it)| any | (index_of_row(row) ^ it.get())) == 0 {
                continue;
            }
            for (at, known) in known.iter_mut().enumerate() {
                let index = HostIndex::new(index_of_row(done + at));
                if std::mem::replace(known, index) != index {
                    self.replaced.push(ScanRow::from_index(first + at));
                }
            }
        }
    }

    /// Copies a row that came alone.
    #[inline]
    pub fn row(&mut self, index: HostIndex, position: impl Point) {
        let row = ScanRow::from_index(self.extend(0, 1));
        self.write(row.index(), &[position], |&it| it);
        if std::mem::replace(&mut self.indices[row], index) != index {
            self.replaced.push(row);
        }
    }

    #[inline(always)]
    fn write<T, P: Point>(&mut self, first: usize, items: &[T], point: impl Fn(&T) -> P) {
        let Some(moved) = &mut self.moved else {
            return self.points.write(first, items, point);
        };
        for (first, items) in (first as u32..).step_by(64).zip(items.chunks(64)) {
            match self.points.replace(first as usize, items, &point) {
                u64::MAX => moved.extend((first..first + 64).map(ScanRow::new)),
                bits => moved.extend(set_bits(bits).map(|bit| ScanRow::new(first + bit))),
            }
        }
    }

    /// Adds rows that fit in one page to a table, and returns the first.
    #[inline]
    fn extend(&mut self, table: usize, rows: usize) -> usize {
        if (self.tables.get(table)).is_none_or(|it| it.len == it.pages.len() * PAGE) {
            self.add_page(table);
        }
        let Table { pages, len, .. } = &mut self.tables[table];
        let first = pages[*len / PAGE] + *len % PAGE;
        *len += rows;
        first
    }

    #[cold]
    fn add_page(&mut self, table: usize) {
        if self.tables.len() <= table {
            self.tables.resize_with(table + 1, Table::default);
        }
        let first = self.vacant_pages.pop().unwrap_or(self.slots.len());
        let last = ScanRow::from_index(first + PAGE - 1);
        self.indices.grow_to(last, HostIndex::NONE);
        self.slots.grow_to(last, Slot::NONE);
        self.tables[table].pages.push(first);
    }

    /// Leaves an entity out of this scan, because its position is not finite.
    pub fn reject(&mut self, index: HostIndex) {
        self.rejected.push(index);
    }

    /// Ends a scan, and lists those whose row it has [`changed`](Self::changed).
    pub fn finish(&mut self, slot_of: impl Fn(HostIndex) -> Slot) {
        for at in 0..self.tables.len() {
            let Table { len, old_len, .. } = self.tables[at];
            for gone in len..old_len {
                self.clear(ScanRow::from_index(
                    self.tables[at].pages[gone / PAGE] + gone % PAGE,
                ));
            }
            let table = &mut self.tables[at];
            (self.vacant_pages).extend(table.pages.drain(len.div_ceil(PAGE)..));
            table.old_len = len;
        }
        let mut replaced = std::mem::take(&mut self.replaced);
        replaced.iter().for_each(|&row| self.vacate(row));
        for row in replaced.drain(..) {
            let Some(slot) = slot_of(self.indices[row]).some() else {
                self.clear(row);
                continue;
            };
            // One that the game has given a second marker is shown twice.
            self.forget(slot);
            (self.slots[row], *self.rows.grow_to(slot, ScanRow::NONE)) = (slot, row);
            self.changed.push(slot);
            self.moved.iter_mut().for_each(|moved| moved.push(row));
        }
        trim(&mut replaced);
        self.replaced = replaced;
        while let Some(index) = self.rejected.pop() {
            self.forget(slot_of(index));
        }
    }

    #[inline]
    fn vacate(&mut self, row: ScanRow) {
        if let Some(slot) = std::mem::replace(&mut self.slots[row], Slot::NONE).some() {
            self.rows[slot] = ScanRow::NONE;
            self.changed.push(slot);
        }
    }

    #[inline]
    fn clear(&mut self, row: ScanRow) {
        self.vacate(row);
        self.indices[row] = HostIndex::NONE;
    }

    /// Takes an entity out of its row. Call it for one that leaves, as its host index may come back.
    #[inline]
    pub fn forget(&mut self, slot: Slot) {
        if let Some(row) = self.row_of(slot) {
            self.clear(row);
        }
    }

    /// Has the next scan list everyone in it as changed.
    #[allow(dead_code, reason = "only some features replace a simulation's state")]
    pub fn forget_all(&mut self) {
        (0..self.slots.len()).for_each(|row| self.clear(ScanRow::from_index(row)));
    }

    /// The row of an entity that the last scan showed with a finite position.
    #[inline]
    pub fn row_of(&self, slot: Slot) -> Option<ScanRow> {
        self.rows.get(slot)?.some()
    }

    /// Those who have got, lost or changed a row since the list was cleared, with repeats.
    pub fn changed(&self) -> &[Slot] {
        &self.changed
    }

    /// The rows with another entity or position than at the last scan, with repeats. It is empty
    /// unless the scans list moves.
    #[inline]
    pub fn moved(&self) -> impl Iterator<Item = (ScanRow, HostIndex, Slot)> {
        let rows = self.moved.as_deref().unwrap_or_default().iter();
        rows.filter_map(|&row| Some((row, self.indices[row], self.slots[row].some()?)))
    }

    /// Whether going through [`moved`](Self::moved) is a faster way than reading every row.
    pub fn has_few_moves(&self) -> bool {
        /// A lookup for one moved row costs about as much as reading so many rows in bulk.
        const ROWS_PER_LOOKUP: usize = 8;
        let rows: usize = self.tables.iter().map(|it| it.len).sum();
        (self.moved.as_ref()).is_some_and(|moved| moved.len() * ROWS_PER_LOOKUP < rows)
    }

    /// Empties the lists of changes and moves, once every part has read them.
    pub fn clear_changed(&mut self) {
        if let Some(moved) = &mut self.moved {
            let needed = moved.len().max(PAGE);
            moved.clear();
            if moved.capacity() > 8 * needed {
                moved.shrink_to(2 * needed);
            }
        }
        self.changed.clear();
        trim(&mut self.changed);
    }

    /// The positions by row.
    #[inline]
    pub fn points(&self) -> &PointColumn {
        &self.points
    }

    /// Gives the positions to their last user in this tick, in place of those that it had.
    pub fn hand_over(&mut self, column: &mut PointColumn) {
        match self.moved {
            // The next scan compares with them.
            Some(_) => column.copy_all(&self.points),
            None => std::mem::swap(&mut self.points, column),
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        self.points.bytes() + self.indices.bytes() + self.slots.bytes() + self.rows.bytes()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// A part that hears only of changes, or only of moves, knows each finite position that the
    /// last scan showed.
    #[test]
    fn the_changes_lead_to_every_scanned_position() {
        const ENTITIES: u32 = 1500;
        let mut rng = fastrand::Rng::with_seed(4);
        let (mut scanned, mut known) = (ScannedRows::default(), BTreeMap::new());
        let mut followed = BTreeMap::new();
        let mut tables = vec![Vec::<u32>::new(); 5];
        // The slot of each host index. A new entity may take both the index and the row of an old one.
        let mut slots = Vec::from_iter((0..ENTITIES).map(Slot::new));
        for tick in 0..300 {
            for _ in 0..rng.u32(..4) {
                let table = &mut tables[rng.usize(..5)];
                match rng.u32(..8) {
                    0 => table.truncate(rng.usize(..300)),
                    1..3 => table.extend((0..rng.u32(..300)).map(|_| rng.u32(..ENTITIES))),
                    _ if table.is_empty() => {}
                    _ => _ = table.swap_remove(rng.usize(..table.len())),
                }
            }
            let reborn = &mut slots[rng.usize(..ENTITIES as usize)];
            scanned.forget(std::mem::replace(reborn, Slot::new(ENTITIES + tick)));
            let is_lost = |index: u32| (index + tick).is_multiple_of(97);
            let point = |&index: &u32| [index as f32, ((tick + index) / 3) as f32];
            let mut expected = BTreeMap::new();
            scanned.begin(true);
            for table in &tables {
                scanned.table(table, point, |row| table[row]);
                for &index in table {
                    match is_lost(index) {
                        true => scanned.reject(HostIndex::new(index)),
                        false => _ = expected.insert(slots[index as usize], point(&index)),
                    }
                }
            }
            scanned.finish(|index| slots[index.index()]);
            for &slot in scanned.changed() {
                known.insert(slot, scanned.row_of(slot));
            }
            let read = |row: ScanRow| {
                let [x, y, _] = scanned.points().read::<[f32; 2]>(row.index()).values;
                [x as f32, y as f32]
            };
            let found = known
                .iter()
                .filter_map(|(&slot, &row)| Some((slot, read(row?))));
            assert_eq!(BTreeMap::from_iter(found), expected);
            followed.extend(scanned.moved().map(|(row, _, slot)| (slot, read(row))));
            assert!(expected.iter().all(|(slot, at)| followed[slot] == *at));
            scanned.clear_changed();
        }
    }
}
