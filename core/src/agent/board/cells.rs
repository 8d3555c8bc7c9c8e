//! Numbers the tiles that agents come to.
//!
//! A dense world of moderate size is one page of cells. Any other gets small pages where agents
//! go. Cell numbers then depend on the order of those visits, so nothing may break a tie by them.

use foldhash::HashMap;

use crate::agent::compass::{Compass, Direction};
use crate::tile::{Coord, Shape};

/// The most tiles of a world that is one page: 4096², for which a board takes 100 MB at most.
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
    /// The first cell of each page, unless there is only one.
    pages: Option<HashMap<[u32; 3], u32>>,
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
        }
    }

    pub fn len(&self) -> usize {
        self.page_count().unwrap_or(1) * self.page.iter().product::<u32>() as usize
    }

    /// The number of pages, unless the world is one.
    pub fn page_count(&self) -> Option<usize> {
        self.pages.as_ref().map(HashMap::len)
    }

    /// The cell of a tile in the world, if it has one.
    #[inline]
    pub fn find(&self, tile: Coord) -> Option<u32> {
        let (page, within) = self.split(tile);
        let first = self.pages.as_ref().map_or(Some(&0), |it| it.get(&page))?;
        Some(first + within)
    }

    /// Gives the page of a tile its cells, and returns the tile's.
    pub fn add(&mut self, tile: Coord) -> u32 {
        let ((page, within), first) = (self.split(tile), self.len() as u32);
        self.pages.get_or_insert_default().insert(page, first);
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

    pub fn drop_pages(&mut self) {
        self.pages.iter_mut().for_each(HashMap::clear);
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
