//! Numbers the tiles that agents come to.
//!
//! A dense world of moderate size has one page of cells for each layer in use. Any other gets small
//! pages where agents go. Cell numbers then depend on the order of those visits, so nothing may break a tie by them.

use foldhash::HashMap;

use crate::agent::LayerId;
use crate::agent::compass::{Compass, Direction};
use crate::tile::{Coord, Shape};

/// The most tiles of a world that is one page: 4096², for which a layer takes 100 MB at most.
const LARGEST_PAGE: u64 = 1 << 24;
/// The side of a page in any other world.
const PAGE_SIDE: u32 = 32;

/// A tile and its cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::agent) struct Spot {
    pub tile: Coord,
    pub cell: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Cells {
    origin: Coord,
    page: [u32; 3],
    /// What each direction adds to a cell, for a step within its page.
    strides: [i32; 16],
    /// The first cell of each page, by its place and its layer, unless each layer is one page.
    pages: Option<HashMap<[u32; 4], u32>>,
    /// The first cell of each layer that is one page.
    firsts: [Option<u32>; 2 * LayerId::COUNT as usize],
    /// The layer of each page.
    layers: Vec<LayerId>,
}

impl Cells {
    pub fn new(shape: &Shape, compass: &Compass, sparse: bool) -> Self {
        let size = shape.size();
        let is_paged = sparse || shape.bounds().tile_count() > LARGEST_PAGE;
        let mut page = size.map(|side| if is_paged { side.min(PAGE_SIDE) } else { side });
        if is_paged && size.iter().all(|&side| side > 1) {
            page[2] = 1;
        }
        let stride = |direction| {
            let [x, y, z] = compass.offset(direction as Direction);
            x + page[0] as i32 * (y + page[1] as i32 * z)
        };
        Self {
            origin: shape.origin(),
            page,
            strides: std::array::from_fn(stride),
            pages: is_paged.then(HashMap::default),
            firsts: Default::default(),
            layers: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.layers.len() * self.per_page() as usize
    }

    #[inline]
    fn per_page(&self) -> u32 {
        self.page.iter().product()
    }

    #[inline]
    pub fn layer_of(&self, cell: u32) -> LayerId {
        self.layers[(cell / self.per_page()) as usize]
    }

    /// The number of pages, unless each layer is one.
    pub fn page_count(&self) -> Option<usize> {
        self.pages.as_ref().map(HashMap::len)
    }

    /// The cell of a tile in the world, if it has one.
    #[inline]
    pub fn find(&self, layer: LayerId, tile: Coord) -> Option<u32> {
        let ([x, y, z], within) = self.split(tile);
        let first = match &self.pages {
            None => self.firsts[layer.index()]?,
            Some(pages) => *pages.get(&[x, y, z, layer.index() as u32])?,
        };
        Some(first + within)
    }

    /// Gives the page of a tile its cells on a layer, and returns the tile's.
    pub fn add(&mut self, layer: LayerId, tile: Coord) -> u32 {
        let (([x, y, z], within), first) = (self.split(tile), self.len() as u32);
        match &mut self.pages {
            None => self.firsts[layer.index()] = Some(first),
            Some(pages) => _ = pages.insert([x, y, z, layer.index() as u32], first),
        }
        self.layers.push(layer);
        first + within
    }

    /// The cell after a step that stays within its page.
    #[inline(always)]
    pub fn step(&self, cell: u32, direction: Direction) -> u32 {
        cell.wrapping_add_signed(self.strides[usize::from(direction % 16)])
    }

    pub fn share_a_page(&self, a: Coord, b: Coord) -> bool {
        self.split(a).0 == self.split(b).0
    }

    /// How many cells from a tile's own follow each other along x.
    pub fn row_from(&self, tile: Coord) -> u32 {
        self.page[0] - tile.x.abs_diff(self.origin.x) % self.page[0]
    }

    /// Whether `other` gives each of these cells the same tile.
    #[cfg(feature = "serde")]
    pub fn are_among(&self, other: &Self) -> bool {
        let pages = self.pages.as_ref().zip(other.pages.as_ref());
        other.layers.starts_with(&self.layers)
            && pages
                .is_none_or(|(ours, theirs)| ours.iter().all(|it| theirs.get(it.0) == Some(it.1)))
    }

    pub fn drop_pages(&mut self) {
        if let Some(pages) = &mut self.pages {
            pages.clear();
            self.layers.clear();
        }
    }

    /// The page of a tile in the world, and its place there.
    #[inline]
    fn split(&self, tile: Coord) -> ([u32; 3], u32) {
        let (tile, origin) = (tile.to_array(), self.origin.to_array());
        let at: [u32; 3] = std::array::from_fn(|axis| tile[axis].abs_diff(origin[axis]));
        let (page, [x, y, z]) = match self.pages {
            None => ([0; 3], at),
            Some(_) => (
                std::array::from_fn(|axis| at[axis] / self.page[axis]),
                std::array::from_fn(|axis| at[axis] % self.page[axis]),
            ),
        };
        (page, x + self.page[0] * (y + self.page[1] * z))
    }
}
