//! Large sets of goal tiles, indexed once for every query that shares them.
//!
//! The index is a cache. No answer and no work count depends on how much of it was ready.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::path::map::grid::{ABSENT, Grid};
use crate::path::search::estimate::Area;
use crate::path::topology::Pos;
use crate::path::{NavMap, Outcome, Region};
use crate::tile::Coord;

/// The tiles of a set that lie in one page.
#[derive(Clone, Debug)]
pub(in crate::path) struct GoalPage {
    pub origin: Pos,
    /// A bit for each place in the page.
    bits: [u64; 16],
}

impl GoalPage {
    /// The first place in the page, from `place` on, that is in the set.
    fn next_from(&self, place: u32) -> Option<u32> {
        (place / 64..16).find_map(|word| {
            let skipped = place.saturating_sub(word * 64);
            let bits = self.bits[word as usize] >> skipped << skipped;
            (bits != 0).then(|| word * 64 + bits.trailing_zeros())
        })
    }

    fn places(&self) -> impl Iterator<Item = u32> {
        std::iter::successors(self.next_from(0), |place| self.next_from(place + 1))
    }
}

/// The tiles of a set, page by page. It depends on the world's shape, but not on its tiles.
///
/// A tile's *rank* grows with its page's place in `pages`, and then with its place in the page.
#[derive(Clone, Debug, Default)]
pub(in crate::path) struct GoalSet {
    pub pages: Vec<GoalPage>,
    numbers: HashMap<Pos, u32>,
    /// The box around the tiles.
    pub bounds: Option<Area>,
    /// How many tiles were added, with repeats.
    pub len: usize,
}

impl GoalSet {
    /// The rank of a tile that is in the set.
    #[inline]
    pub fn rank(&self, grid: &Grid, pos: Pos) -> Option<u64> {
        let (number, place) = (*self.numbers.get(&grid.origin_of(pos))?, grid.place(pos));
        let word = self.pages[number as usize].bits[place as usize / 64];
        (word >> (place % 64) & 1 != 0).then_some(u64::from(number) << 10 | u64::from(place))
    }

    /// The first tile whose rank is at least `rank`, with its rank.
    pub fn next_from(&self, grid: &Grid, rank: u64) -> Option<(u64, Pos)> {
        (rank >> 10..self.pages.len() as u64).find_map(|number| {
            let page = &self.pages[number as usize];
            let place = page.next_from(rank.saturating_sub(number << 10) as u32)?;
            let pos = grid.pos_in(page.origin, place);
            Some((number << 10 | u64::from(place), pos))
        })
    }

    /// Every tile, by rank.
    pub fn tiles(&self, grid: &Grid) -> impl Iterator<Item = Pos> {
        (self.pages.iter())
            .flat_map(move |page| page.places().map(move |it| grid.pos_in(page.origin, it)))
    }

    /// Whether all of its pages are resident, and none has changed after a revision.
    pub fn is_quiet_since(&self, grid: &Grid, revision: u64) -> bool {
        let mut slots = self.pages.iter().map(|it| grid.slot(grid.id(it.origin)));
        slots.all(|slot| slot != ABSENT && grid.pages[slot as usize].changed <= revision)
    }

    pub fn has_page(&self, origin: Pos) -> bool {
        self.numbers.contains_key(&origin)
    }

    /// Adds a tile, and returns the number of its page.
    fn insert(&mut self, grid: &Grid, pos: Pos) -> usize {
        let (origin, place) = (grid.origin_of(pos), grid.place(pos));
        let number = *self.numbers.entry(origin).or_insert_with(|| {
            let bits = [0; 16];
            self.pages.push(GoalPage { origin, bits });
            self.pages.len() as u32 - 1
        }) as usize;
        self.pages[number].bits[place as usize / 64] |= 1 << (place % 64);
        self.len += 1;
        let [min, max] = self.bounds.get_or_insert([pos; 2]);
        for axis in 0..3 {
            (min[axis], max[axis]) = (min[axis].min(pos[axis]), max[axis].max(pos[axis]));
        }
        number
    }
}

/// The areas of one page that hold a tile of the set. They stay true until the page changes.
#[derive(Debug, Default)]
struct PageAreas {
    revision: Option<u64>,
    areas: SmallVec<[u16; 4]>,
}

impl PageAreas {
    fn add(&mut self, map: &NavMap, id: u32) {
        if let Some(area) = map.regions.area(id)
            && let Err(at) = self.areas.binary_search(&area)
        {
            self.areas.insert(at, area);
        }
    }

    /// Reads the page's tiles again if it has changed, and returns whether it had.
    fn refresh(&mut self, map: &NavMap, page: &GoalPage, slot: u32) -> bool {
        let changed = map.grid.pages[slot as usize].changed;
        let is_stale = self.revision.is_none_or(|seen| seen < changed);
        if is_stale {
            self.areas.clear();
            for place in page.places() {
                self.add(map, slot << map.grid.page_bits | place);
            }
        }
        self.revision = Some(map.revision.number);
        is_stale
    }
}

/// Where the tiles of a set are, on one revision of the map.
#[derive(Debug, Default)]
pub(in crate::path) struct Whereabouts {
    revision: Option<u64>,
    regions: HashSet<Region>,
    /// Whether one of the regions borders on an absent chunk.
    leaks: bool,
    /// Whether a tile is in an absent chunk.
    absent: bool,
}

impl Whereabouts {
    /// Whether every tile is known to be impassable.
    pub fn is_blocked(&self) -> bool {
        self.regions.is_empty() && !self.absent
    }

    /// Whether [`NavMap::may_join`] holds for a resident tile of the set.
    pub fn may_join_resident(&self, map: &NavMap, from: Option<Region>) -> bool {
        let is_exposed = self.leaks || map.hides_links && !self.regions.is_empty();
        from.is_some_and(|region| self.regions.contains(&region))
            || is_exposed && map.may_join(from, None)
    }

    /// Whether it holds for an absent one.
    pub fn may_join_absent(&self, map: &NavMap, from: Option<Region>) -> bool {
        self.absent && map.may_join(from, None)
    }
}

/// One set's index, whole or not.
#[derive(Debug)]
pub(in crate::path) struct Index {
    /// Keeps the tiles' address from being reused, and tells when nobody can ask for them again.
    owner: Weak<[Coord]>,
    indexed: usize,
    /// The first tile that is outside the world.
    outside: Option<Coord>,
    pub set: Arc<GoalSet>,
    areas: Vec<PageAreas>,
    whereabouts: Whereabouts,
}

impl Index {
    fn extend(&mut self, map: &NavMap, tiles: &[Coord]) {
        let Some(tiles) = tiles.get(self.indexed..).filter(|it| !it.is_empty()) else {
            return;
        };
        // Only a whole set is lent out, so this never copies.
        let (set, grid) = (Arc::make_mut(&mut self.set), &map.grid);
        for &at in tiles {
            let Some(pos) = grid.pos(at) else {
                self.outside.get_or_insert(at);
                continue;
            };
            let (number, id) = (set.insert(grid, pos), grid.id(pos));
            self.areas.resize_with(set.pages.len(), PageAreas::default);
            self.areas[number].refresh(map, &set.pages[number], grid.slot(id));
            self.areas[number].add(map, id);
        }
        self.indexed += tiles.len();
    }

    /// After an edit this looks at each page of the set, but at the tiles of edited pages only.
    pub fn whereabouts(&mut self, map: &NavMap) -> &Whereabouts {
        let (found, now) = (&mut self.whereabouts, Some(map.revision.number));
        if found.revision != now {
            found.regions.clear();
            (found.revision, found.absent) = (now, false);
            for (page, areas) in self.set.pages.iter().zip(&mut self.areas) {
                let slot = map.grid.slot(map.grid.id(page.origin));
                if slot == ABSENT {
                    found.absent = true;
                    continue;
                }
                areas.refresh(map, page, slot);
                let region = |&area: &u16| map.regions.of_area(slot, area);
                found.regions.extend(areas.areas.iter().map(region));
            }
            found.leaks = found.regions.iter().any(|&it| map.regions.leaks(it));
        }
        found
    }

    fn bytes(&self) -> usize {
        self.set.pages.capacity() * size_of::<GoalPage>()
            + self.set.numbers.capacity() * size_of::<(Pos, u32)>()
            + self.areas.capacity() * size_of::<PageAreas>()
            + self.whereabouts.regions.capacity() * size_of::<Region>()
    }
}

/// The indexes of one map, by the address of their tiles.
#[derive(Debug, Default)]
pub(in crate::path) struct GoalIndexes(Mutex<Indexes>);

#[derive(Debug, Default)]
struct Indexes {
    by_address: HashMap<usize, Index>,
    /// The tiles added since unused indexes were last dropped, which pay for the next such pass.
    added: usize,
}

impl GoalIndexes {
    /// Lends the index of a set, with at least its first `count` tiles in it.
    pub fn with_first<T>(
        &self,
        map: &NavMap,
        tiles: &Arc<[Coord]>,
        count: usize,
        read: impl FnOnce(&mut Index) -> T,
    ) -> T {
        let all = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let address = tiles.as_ptr().addr();
        if !all.by_address.contains_key(&address) {
            all.added += tiles.len();
            if all.added >= all.by_address.capacity() {
                all.added = 0;
                all.by_address.retain(|_, it| it.owner.strong_count() > 0);
            }
        }
        let index = all.by_address.entry(address).or_insert_with(|| Index {
            owner: Arc::downgrade(tiles),
            indexed: 0,
            outside: None,
            set: Arc::default(),
            areas: Vec::new(),
            whereabouts: Whereabouts::default(),
        });
        index.extend(map, &tiles[..count.min(tiles.len())]);
        read(index)
    }

    /// Lends the whole index of a set. The error is `OutOfBounds`.
    pub fn with<T>(
        &self,
        map: &NavMap,
        tiles: &Arc<[Coord]>,
        read: impl FnOnce(&mut Index) -> T,
    ) -> Result<T, Outcome> {
        self.with_first(map, tiles, usize::MAX, |index| match index.outside {
            Some(at) => Err(Outcome::OutOfBounds(at)),
            None => Ok(read(index)),
        })
    }

    pub fn bytes(&self) -> usize {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.by_address.capacity() * size_of::<(usize, Index)>()
            + all.by_address.values().map(Index::bytes).sum::<usize>()
    }
}
