//! The clusters that are known, and how to find one by its place.

use foldhash::HashMap;

use super::cluster::Cluster;
use super::layout::Layout;
use crate::path::map::grid::Grid;
use crate::path::topology::Pos;
use crate::util::{Bulk, prefetch_all};

/// Each cell's place in the list plus one, or 0.
#[derive(Clone, Debug)]
enum Places {
    Dense { span: Pos, places: Vec<u32> },
    Sparse(HashMap<Pos, u32>),
}

/// The known clusters. Their order depends only on the owner's calls, and is saved.
#[derive(Clone, Debug)]
pub(super) struct Directory {
    pub list: Bulk<Cluster, 4>,
    places: Places,
}

impl Directory {
    /// A directory that finds none of its clusters before [`index`](Self::index) is called.
    pub fn new(list: Vec<Cluster>) -> Self {
        let places = Places::Dense {
            span: [0; 3],
            places: Vec::new(),
        };
        let list = list.into();
        Self { list, places }
    }

    pub fn index(&mut self, grid: &Grid) {
        let span = Layout::of(grid.moves).span(grid.size);
        self.places = match grid.is_sparse() {
            true => Places::Sparse(HashMap::default()),
            false => Places::Dense {
                span,
                places: vec![0; span.iter().map(|&side| side as usize).product()],
            },
        };
        for place in 0..self.list.len() {
            self.file(self.list[place].cell, Some(place));
        }
    }

    #[inline(always)]
    pub fn find(&self, cell: Pos) -> Option<usize> {
        let entry = match &self.places {
            Places::Dense { span, places } => places[number(*span, cell)?],
            Places::Sparse(places) => *places.get(&cell)?,
        };
        (entry as usize).checked_sub(1)
    }

    /// Starts to load the cluster in a cell, but none of its tables.
    #[inline(always)]
    pub fn prefetch(&self, cell: Pos) {
        if let Some(place) = self.find(cell) {
            prefetch_all(&self.list[place..=place]);
        }
    }

    /// The cluster that holds a position, and the gate there.
    #[inline(always)]
    pub fn find_gate(&self, layout: Layout, pos: Pos) -> Option<(usize, usize)> {
        let place = self.find(layout.cell(pos))?;
        Some((place, self.list[place].gate(layout.tile(pos))?))
    }

    /// Adds a cluster that has yet to be read.
    pub fn add(&mut self, cell: Pos) -> usize {
        self.file(cell, Some(self.list.len()));
        self.list.push(Cluster::default());
        let place = self.list.len() - 1;
        self.list[place].cell = cell;
        place
    }

    pub fn remove(&mut self, cell: Pos) {
        if let Some(place) = self.find(cell) {
            self.list.swap_remove(place);
            self.file(cell, None);
            if let Some(moved) = self.list.get(place) {
                self.file(moved.cell, Some(place));
            }
        }
    }

    fn file(&mut self, cell: Pos, place: Option<usize>) {
        let entry = place.map_or(0, |place| place as u32 + 1);
        match &mut self.places {
            Places::Dense { span, places } => {
                if let Some(number) = number(*span, cell) {
                    places[number] = entry;
                }
            }
            Places::Sparse(places) if entry == 0 => drop(places.remove(&cell)),
            Places::Sparse(places) => drop(places.insert(cell, entry)),
        }
    }

    pub fn bytes(&self) -> usize {
        let places = match &self.places {
            Places::Dense { places, .. } => places.capacity() * size_of::<u32>(),
            Places::Sparse(places) => places.capacity() * size_of::<(Pos, u32)>(),
        };
        let contents: usize = self.list.iter().map(Cluster::bytes).sum();
        places + contents + self.list.capacity() * size_of::<Cluster>()
    }
}

#[inline]
fn number(span: Pos, cell: Pos) -> Option<usize> {
    let is_inside = cell[0] < span[0] && cell[1] < span[1] && cell[2] < span[2];
    is_inside.then(|| ((cell[2] * span[1] + cell[1]) * span[0] + cell[0]) as usize)
}
