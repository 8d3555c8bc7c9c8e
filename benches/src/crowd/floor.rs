//! A map as a four-way graph with exact distances, written without Tierra.

use std::cell::OnceCell;
use std::collections::VecDeque;

use tierra_support::movingai::Map;

/// The number of an open tile of a [`Floor`].
pub type Spot = usize;

const UNREACHED: u16 = u16::MAX;

/// The largest four-way region of a map.
#[derive(Debug)]
pub struct Floor {
    map: Map,
    tiles: Vec<[i32; 2]>,
    spots: Vec<Option<Spot>>,
    neighbours: Vec<Vec<Spot>>,
    /// By goal, made when first asked for.
    tables: Vec<OnceCell<Vec<u16>>>,
}

impl Floor {
    /// Walls in every tile outside the largest region.
    pub fn new(map: &Map) -> Self {
        let whole = Self::whole(map.clone());
        let (mut seen, mut largest) = (vec![false; whole.tiles.len()], (0, 0));
        for first in whole.spots() {
            if !seen[first] {
                let reached = |&spot: &Spot| whole.steps(spot, first) != UNREACHED;
                let region: Vec<Spot> = whole.spots().filter(reached).collect();
                region.iter().for_each(|&spot| seen[spot] = true);
                largest = largest.max((region.len(), first));
            }
        }
        Self::whole(Map::from_fn(map.width, map.height, |x, y| {
            let spot = whole.spot([x, y]);
            spot.is_some_and(|spot| whole.steps(spot, largest.1) != UNREACHED)
        }))
    }

    fn whole(map: Map) -> Self {
        let tiles: Vec<[i32; 2]> = map.open_tiles().collect();
        let mut floor = Self {
            spots: vec![None; (map.width * map.height) as usize],
            neighbours: Vec::new(),
            tables: vec![OnceCell::new(); tiles.len()],
            tiles,
            map,
        };
        for (spot, &[x, y]) in floor.tiles.iter().enumerate() {
            floor.spots[(y * floor.map.width as i32 + x) as usize] = Some(spot);
        }
        let around = |&[x, y]: &[i32; 2]| {
            let sides = [[x + 1, y], [x - 1, y], [x, y + 1], [x, y - 1]].into_iter();
            sides.filter_map(|tile| floor.spot(tile)).collect()
        };
        floor.neighbours = floor.tiles.iter().map(around).collect();
        floor
    }

    /// The region as a map.
    pub fn map(&self) -> &Map {
        &self.map
    }

    /// Every open tile's number.
    pub fn spots(&self) -> std::ops::Range<Spot> {
        0..self.tiles.len()
    }

    /// The number of a tile, if it is open.
    pub fn spot(&self, [x, y]: [i32; 2]) -> Option<Spot> {
        let index = y * self.map.width as i32 + x;
        (self.map.contains(x, y)).then(|| self.spots[index as usize])?
    }

    /// The tile with this number.
    pub fn tile(&self, spot: Spot) -> [i32; 2] {
        self.tiles[spot]
    }

    /// The open tiles that are one step away.
    pub fn neighbours(&self, spot: Spot) -> &[Spot] {
        &self.neighbours[spot]
    }

    /// The fewest steps from one tile to another.
    pub fn steps(&self, from: Spot, goal: Spot) -> u16 {
        self.tables[goal].get_or_init(|| self.flood(goal))[from]
    }

    fn flood(&self, goal: Spot) -> Vec<u16> {
        let (mut steps, mut open) = (vec![UNREACHED; self.tiles.len()], VecDeque::from([goal]));
        steps[goal] = 0;
        while let Some(from) = open.pop_front() {
            for &to in self.neighbours(from) {
                if steps[to] == UNREACHED {
                    steps[to] = steps[from] + 1;
                    open.push_back(to);
                }
            }
        }
        steps
    }
}
