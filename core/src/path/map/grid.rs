//! One class's tile costs, in pages of at most 1,024 tiles, and the steps between them.
//!
//! Inside this module tree a position counts from the world's lowest corner, on axes that are
//! ordered so that flat moves use the first two. A tile's id is its page's slot and its place in
//! the page. Slots depend on the order of loading, so nothing may break a tie by id.

use foldhash::HashMap;

use crate::path::topology::{DIRECTIONS, Pos, plane_first};
use crate::path::{Moves, NavMap, PathError};
use crate::tile::{Bounds, ChunkKey, Coord, Shape};

/// Two impassable pages stand for what is outside the world and for what is not resident.
pub(in crate::path) const OUTSIDE: u32 = 0;
pub(in crate::path) const ABSENT: u32 = 1;
pub(in crate::path) const FIRST_SLOT: u32 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::path) struct Page {
    pub origin: Pos,
    /// The slot beyond each face.
    pub around: [u32; 6],
    /// The revision at which one of its tiles last changed.
    pub changed: u64,
}

/// What two grids must share for a position, a page and a step to mean the same in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::path) struct Layout {
    origin: [i32; 3],
    size: [u32; 3],
    page_size: Pos,
    directions: u8,
}

#[derive(Debug)]
pub(in crate::path) struct Grid {
    pub shape: Shape,
    pub moves: Moves,
    pub size: Pos,
    /// The world axis of each of ours.
    axes: [usize; 3],
    /// The sides of a page, as powers of two.
    bits: [u32; 3],
    /// Each axis's bits in an id, and where they start.
    masks: [u32; 3],
    shifts: [u32; 3],
    pub page_bits: u32,
    /// Pages along each axis.
    span: Pos,
    /// The cost of entering each tile, or 0.
    pub costs: Vec<u16>,
    pub pages: Vec<Page>,
    /// Only a sparse world needs a directory.
    slots: Option<HashMap<Pos, u32>>,
    free: Vec<u32>,
}

impl Grid {
    /// A grid with no pages.
    pub fn new(shape: Shape, moves: Moves, sparse: bool) -> Self {
        let axes = plane_first(&shape);
        let size = axes.map(|axis| shape.size()[axis]);
        let moves = if moves == Moves::Six && size[2] == 1 {
            Moves::Four
        } else {
            moves
        };
        let largest = if moves == Moves::Six {
            [4, 4, 2]
        } else {
            [5, 5, 0]
        };
        let bits: [u32; 3] = std::array::from_fn(|axis| {
            // A page is resident or absent as a whole, so it must lie within one chunk.
            let limit = if sparse {
                shape.chunk_size()[axes[axis]]
            } else {
                u32::MAX
            };
            size[axis]
                .next_power_of_two()
                .min(limit)
                .ilog2()
                .min(largest[axis])
        });
        let shifts = [0, bits[0], bits[0] + bits[1]];
        let page_bits = shifts[2] + bits[2];
        Self {
            shape,
            moves,
            size,
            axes,
            bits,
            masks: std::array::from_fn(|axis| ((1 << bits[axis]) - 1) << shifts[axis]),
            shifts,
            page_bits,
            span: std::array::from_fn(|axis| size[axis].div_ceil(1 << bits[axis])),
            costs: vec![0; (FIRST_SLOT as usize) << page_bits],
            pages: vec![Page::default(); FIRST_SLOT as usize],
            slots: sparse.then(HashMap::default),
            free: Vec::new(),
        }
    }

    pub fn is_sparse(&self) -> bool {
        self.slots.is_some()
    }

    pub fn layout(&self) -> Layout {
        Layout {
            origin: self.shape.origin().to_array(),
            size: self.shape.size(),
            page_size: self.page_size(),
            directions: self.moves.ways(),
        }
    }

    /// Makes room for so many resident chunks, and returns the number of tiles that takes.
    pub fn reserve(&mut self, chunks: usize) -> Result<usize, PathError> {
        let pages_in = |size: Pos| -> u64 {
            let along = |axis: usize| u64::from(size[axis].div_ceil(1 << self.bits[axis]));
            along(0).saturating_mul(along(1)).saturating_mul(along(2))
        };
        let mut pages = pages_in(self.size);
        if self.is_sparse() {
            let chunk = std::array::from_fn(|axis| {
                self.shape.chunk_size()[self.axes[axis]].min(self.size[axis])
            });
            pages = pages.min(pages_in(chunk).saturating_mul(chunks as u64));
        }
        let tiles = pages.saturating_mul(1 << self.page_bits);
        if tiles > NavMap::MAX_TILES {
            return Err(PathError::TooLarge { tiles });
        }
        let len = tiles as usize + ((FIRST_SLOT as usize) << self.page_bits);
        let more = len.saturating_sub(self.costs.len());
        self.costs
            .try_reserve(more)
            .map_err(|_| PathError::Allocation { tiles })?;
        Ok(len)
    }

    #[inline]
    pub fn pos(&self, at: Coord) -> Option<Pos> {
        let (at, origin) = (at.to_array(), self.shape.origin().to_array());
        let [x, y, z] = std::array::from_fn(|axis| at[axis].wrapping_sub(origin[axis]) as u32);
        let pos = match self.axes {
            [0, 1, _] => [x, y, z],
            [0, ..] => [x, z, y],
            _ => [y, z, x],
        };
        self.contains(pos).then_some(pos)
    }

    #[inline]
    pub fn coord(&self, pos: Pos) -> Coord {
        self.shape
            .origin()
            .offset(self.to_world(std::array::from_fn(|axis| pos[axis] as i32)))
    }

    /// Puts a vector on the world's axes.
    #[inline]
    pub fn to_world(&self, [a, b, c]: [i32; 3]) -> [i32; 3] {
        match self.axes {
            [0, 1, _] => [a, b, c],
            [0, ..] => [a, c, b],
            _ => [c, a, b],
        }
    }

    #[inline]
    pub fn contains(&self, pos: Pos) -> bool {
        pos[0] < self.size[0] && pos[1] < self.size[1] && pos[2] < self.size[2]
    }

    pub fn chunk(&self, pos: Pos) -> Option<ChunkKey> {
        self.shape.chunk_of(self.coord(pos))
    }

    /// The id of any position, in the world or not.
    #[inline]
    pub fn id(&self, pos: Pos) -> u32 {
        if !self.contains(pos) {
            return OUTSIDE;
        }
        let page: Pos = std::array::from_fn(|axis| pos[axis] >> self.bits[axis]);
        let slot = match &self.slots {
            None => FIRST_SLOT + (page[2] * self.span[1] + page[1]) * self.span[0] + page[0],
            Some(slots) => slots.get(&page).copied().unwrap_or(ABSENT),
        };
        slot << self.page_bits | self.place(pos)
    }

    /// A position's place within its page.
    #[inline]
    pub fn place(&self, pos: Pos) -> u32 {
        let part = |axis: usize| (pos[axis] << self.shifts[axis]) & self.masks[axis];
        part(0) | part(1) | part(2)
    }

    /// The lowest position of the page that holds `pos`.
    #[inline]
    pub fn origin_of(&self, pos: Pos) -> Pos {
        std::array::from_fn(|axis| pos[axis] >> self.bits[axis] << self.bits[axis])
    }

    /// The position of a place in the page with this origin.
    #[inline]
    pub fn pos_in(&self, origin: Pos, place: u32) -> Pos {
        std::array::from_fn(|axis| origin[axis] | (place & self.masks[axis]) >> self.shifts[axis])
    }

    #[inline]
    pub fn slot(&self, id: u32) -> u32 {
        id >> self.page_bits
    }

    #[inline]
    pub fn pos_of(&self, id: u32) -> Pos {
        self.pos_in(self.pages[self.slot(id) as usize].origin, id)
    }

    #[inline]
    pub fn cost(&self, id: u32) -> u16 {
        self.costs[id as usize]
    }

    pub fn is_open(&self, pos: Pos) -> bool {
        self.cost(self.id(pos)) != 0
    }

    pub fn is_absent(&self, pos: Pos) -> bool {
        self.slot(self.id(pos)) == ABSENT
    }

    /// The sides of a page.
    pub fn page_size(&self) -> Pos {
        self.bits.map(|bits| 1 << bits)
    }

    /// The ids of a page's tiles.
    pub fn tiles_of(&self, slot: u32) -> std::ops::Range<usize> {
        (slot as usize) << self.page_bits..(slot as usize + 1) << self.page_bits
    }

    /// The tiles of a page that are in the world.
    pub fn bounds_of(&self, slot: u32) -> Bounds {
        let (min, sides) = (self.pages[slot as usize].origin, self.page_size());
        let max = std::array::from_fn(|axis| (min[axis] + sides[axis]).min(self.size[axis]) - 1);
        Bounds::new(self.coord(min), self.coord(max))
    }

    /// A page's slot, and those of the pages that a step from it can enter.
    pub fn pages_around(&self, slot: u32) -> impl Iterator<Item = u32> {
        let origin = self.pages[slot as usize].origin;
        let beyond = move |direction| self.slot_beyond(origin, direction);
        [slot]
            .into_iter()
            .chain(self.moves.directions().map(beyond))
    }

    /// The slots of the pages whose tiles share an edge or a face with those of a page.
    #[inline]
    pub fn pages_beside(&self, slot: u32) -> impl Iterator<Item = u32> + use<> {
        let Page { origin, around, .. } = self.pages[slot as usize];
        let corner = |&slant: &usize| self.slot_beyond(origin, slant);
        let corners = [0, 1].map(|place| self.moves.slants().get(place).map(corner));
        around.into_iter().chain(corners.into_iter().flatten())
    }

    /// Whether a step from the page can enter an absent one.
    pub fn is_exposed(&self, slot: u32) -> bool {
        self.pages_around(slot).any(|other| other == ABSENT)
    }

    /// Boxes around the absent pages beside resident ones, each with a margin of one tile.
    pub fn frontier(&self) -> impl Iterator<Item = [Pos; 2]> {
        let sides = self.page_size();
        self.pages.iter().flat_map(move |page| {
            let absent = (0..self.moves.faces()).filter(|&face| page.around[face] == ABSENT);
            absent.map(move |face| {
                let origin = self.origin_beyond(page.origin, face);
                let min = origin.map(|it| it.saturating_sub(1));
                [min, std::array::from_fn(|axis| origin[axis] + sides[axis])]
            })
        })
    }

    /// Whether one of the tiles around a resident one is absent.
    #[inline]
    pub fn borders_on_absent(&self, id: u32) -> bool {
        let corner = |it: usize| self.beside(self.beside(id, it % 2), 2 + it / 2);
        let faces = (0..self.moves.faces()).map(|face| self.beside(id, face));
        (faces.chain((0..4).map(corner))).any(|id| self.slot(id) == ABSENT)
    }

    /// Whether neither a page nor one beside it has changed after a revision.
    pub fn is_quiet_around(&self, slot: u32, revision: u64) -> bool {
        let is_quiet = |slot: u32| self.pages[slot as usize].changed <= revision;
        is_quiet(slot) && self.pages_beside(slot).all(is_quiet)
    }

    /// Whether a step from the tile can leave its page.
    #[inline]
    pub fn is_on_edge<const WAYS: usize>(&self, id: u32) -> bool {
        let on = |axis: usize| (id & self.masks[axis] == 0) | (!id & self.masks[axis] == 0);
        on(0) | on(1) | (WAYS == 6 && on(2))
    }

    /// What each direction adds to the id of a tile that is not on an edge.
    pub fn offsets(&self) -> [isize; 10] {
        DIRECTIONS.map(|by| {
            (0..3)
                .map(|axis| (by[axis] as isize) << self.shifts[axis])
                .sum()
        })
    }

    /// The tile beyond one face of a resident tile.
    #[inline(always)]
    pub fn beside(&self, id: u32, face: usize) -> u32 {
        let (mask, unit) = (self.masks[face / 2], 1 << self.shifts[face / 2]);
        let (edge, inner) = match face % 2 {
            0 => (mask, id.wrapping_add(unit)),
            _ => (0, id.wrapping_sub(unit)),
        };
        if id & mask != edge {
            return inner;
        }
        let slot = self.pages[self.slot(id) as usize].around[face];
        slot << self.page_bits | (id ^ mask) & ((1 << self.page_bits) - 1)
    }

    /// Cuts an area of the world into the parts that lie in one page each, in the order of slots.
    pub fn split(&self, area: Bounds) -> impl Iterator<Item = Bounds> + use<> {
        let sides = self.to_world(self.page_size().map(|side| side as i32));
        let origin = self.shape.origin().to_array();
        let page = move |at: Coord| -> [i32; 3] {
            std::array::from_fn(|axis| (at.to_array()[axis] - origin[axis]) / sides[axis])
        };
        Bounds::new(page(area.min()), page(area.max()))
            .tiles()
            .filter_map(move |page| {
                let min: [i32; 3] =
                    std::array::from_fn(|axis| origin[axis] + page.to_array()[axis] * sides[axis]);
                area.intersection(Bounds::new(
                    min,
                    Coord::from(min).offset(sides.map(|side| side - 1)),
                ))
            })
    }

    /// Gives a dense world all of its pages, impassable for now.
    pub fn add_all(&mut self) {
        let [x, y, z] = self.span.map(|pages| pages as i32 - 1);
        for page in Bounds::new([0; 3], [x, y, z]).tiles() {
            let origin =
                std::array::from_fn(|axis| (page.to_array()[axis] as u32) << self.bits[axis]);
            self.pages.push(self.page_at(origin));
        }
        self.costs.resize(self.pages.len() << self.page_bits, 0);
    }

    /// Gives a sparse world the page that holds `pos`, impassable for now.
    pub fn add(&mut self, pos: Pos) -> u32 {
        let key: Pos = std::array::from_fn(|axis| pos[axis] >> self.bits[axis]);
        let page = self.page_at(std::array::from_fn(|axis| key[axis] << self.bits[axis]));
        let slot = self.free.pop().unwrap_or_else(|| {
            self.pages.push(page);
            self.costs.resize(self.pages.len() << self.page_bits, 0);
            self.pages.len() as u32 - 1
        });
        self.pages[slot as usize] = page;
        self.slots.get_or_insert_default().insert(key, slot);
        self.announce(slot, slot);
        slot
    }

    pub fn remove(&mut self, slot: u32) {
        let origin = self.pages[slot as usize].origin;
        let key: Pos = std::array::from_fn(|axis| origin[axis] >> self.bits[axis]);
        self.slots.get_or_insert_default().remove(&key);
        self.announce(slot, ABSENT);
        self.pages[slot as usize].around = [OUTSIDE; 6];
        let tiles = self.tiles_of(slot);
        self.costs[tiles].fill(0);
        self.free.push(slot);
    }

    /// The chunks of a sparse world that have pages, with repeats and in no order.
    pub fn chunks(&self) -> impl Iterator<Item = ChunkKey> {
        let slots = self.slots.iter().flat_map(HashMap::values);
        slots.filter_map(|&slot| self.chunk(self.pages[slot as usize].origin))
    }

    /// The slot of the page that lies in a direction from the one with this origin.
    pub fn slot_beyond(&self, origin: Pos, direction: usize) -> u32 {
        self.slot(self.id(self.origin_beyond(origin, direction)))
    }

    fn origin_beyond(&self, origin: Pos, direction: usize) -> Pos {
        let step = |axis: usize| DIRECTIONS[direction][axis] << self.bits[axis];
        std::array::from_fn(|axis| origin[axis].wrapping_add_signed(step(axis)))
    }

    fn page_at(&self, origin: Pos) -> Page {
        Page {
            origin,
            around: std::array::from_fn(|face| self.slot_beyond(origin, face)),
            changed: 0,
        }
    }

    /// Tells a page's neighbours what is in its place.
    fn announce(&mut self, slot: u32, now: u32) {
        for (face, other) in self.pages[slot as usize].around.into_iter().enumerate() {
            if other >= FIRST_SLOT {
                self.pages[other as usize].around[face ^ 1] = now;
            }
        }
    }
}
