//! The tiles, and the sites on them.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use tierra::path::{MovementClass, Moves, NavMap, Passable};
use tierra::tile::{Bounds, Shape, World, schema};
use tierra_support::cli::Outcome;
use tierra_support::movingai::Map;

use crate::Trade;

schema! {
    /// The colony's tiles.
    pub struct Land {
        /// A wall of the map, or one that was drawn.
        Wall: bool,
        /// A wall that the builders have raised.
        Fence: bool,
        /// 0 off a site, 1 to 4 in the yard of a trade, and 5 in a depot.
        Site: u8,
        /// What it costs to walk on: a road, open ground or mud.
        Effort: u8,
    }
}

pub(crate) type Tile = [i32; 2];

/// The value of [`Site`] in a depot.
pub(crate) const DEPOT: u8 = Trade::ALL.len() as u8 + 1;

/// The values of [`Effort`].
pub(crate) const ROAD: u8 = 2;
const GROUND: u8 = 3;
pub(crate) const MUD: u8 = 9;
/// The shortest open stretch that gets a road.
const STREET: usize = 48;

pub(crate) fn blank(size: [u32; 2]) -> Outcome<World<Land>> {
    Ok(World::dense(Shape::flat(size, [32, 32])?)?)
}

pub(crate) fn tiles_of(map: &Map) -> Outcome<World<Land>> {
    let mut tiles = blank([map.width, map.height])?;
    let all = tiles.shape().bounds();
    let walls: Vec<_> = all.tiles().map(|at| !map.is_open(at.x, at.y)).collect();
    tiles.write::<Wall>(all, &walls)?;
    Ok(tiles)
}

pub(crate) fn on_foot(moves: Moves) -> MovementClass<Land> {
    let passable = Passable::all([!Passable::is::<Wall>(), !Passable::is::<Fence>()]);
    MovementClass::new(moves, passable)
}

pub(crate) fn by_road() -> MovementClass<Land> {
    on_foot(Moves::Eight).cost::<Effort>()
}

pub(crate) fn by_air() -> MovementClass<Land> {
    MovementClass::new(Moves::Eight, Passable::always())
}

/// Strews puddles of mud, and lays a road along each long and straight stretch of open tiles.
pub(crate) fn pave(tiles: &mut World<Land>, rng: &mut fastrand::Rng) -> Outcome {
    let (all, [width, height, _]) = (tiles.shape().bounds(), tiles.shape().size());
    let (walls, row) = (tiles.read::<Wall>(all)?, width as usize);
    let mut efforts = vec![GROUND; walls.len()];
    for _ in 0..walls.len() / 700 {
        let (x, y, reach) = (
            rng.i32(0..width as i32),
            rng.i32(0..height as i32),
            rng.i32(2..7),
        );
        let around = Bounds::new([x - reach, y - reach], [x + reach, y + reach]).intersection(all);
        for at in around.into_iter().flat_map(|it| it.tiles()) {
            if (at.x - x).pow(2) + (at.y - y).pow(2) < reach * reach {
                efforts[at.y as usize * row + at.x as usize] = MUD;
            }
        }
    }
    let rows = (0..height as usize).map(|y| (y * row..(y + 1) * row).step_by(1));
    for line in rows.chain((0..row).map(|x| (x..walls.len()).step_by(row))) {
        let line = Vec::from_iter(line);
        let stretches = line.split(|&it| walls[it]).filter(|it| it.len() >= STREET);
        stretches.flatten().for_each(|&it| efforts[it] = ROAD);
    }
    Ok(tiles.write::<Effort>(all, &efforts)?)
}

/// The gaps of two tiles in a wall that is one tile thick.
pub(crate) fn doors(tiles: &World<Land>) -> Vec<[Tile; 2]> {
    let plan = [[false; 4], [true, false, false, true], [false; 4]];
    let gaps = tiles.shape().bounds().tiles().flat_map(|at| {
        [[1, 0], [0, 1]].into_iter().filter_map(move |[dx, dy]| {
            let tile = |along, across| {
                [
                    at.x + along * dx + across * dy,
                    at.y + along * dy + across * dx,
                ]
            };
            let fits = |(across, row): (i32, [bool; 4])| {
                (-1..)
                    .zip(row)
                    .all(|(along, wall)| tiles.get::<Wall>(tile(along, across)) == Ok(wall))
            };
            (-1..).zip(plan).all(fits).then(|| [tile(0, 0), tile(1, 0)])
        })
    });
    gaps.collect()
}

/// Splits the open tiles into those of the largest region, and the rest.
pub(crate) fn mainland(map: &Map, nav: &NavMap) -> (Vec<Tile>, Vec<Tile>) {
    let mut sizes = HashMap::new();
    for tile in map.open_tiles() {
        *sizes.entry(nav.region(tile)).or_insert(0_usize) += 1;
    }
    let regions = map.open_tiles().map(|tile| nav.region(tile));
    let largest = regions.max_by_key(|region| sizes[region]).flatten();
    let tiles = map.open_tiles();
    tiles.partition(|&tile| nav.region(tile) == largest)
}

/// A yard or a depot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Place {
    /// Its value of [`Site`].
    pub kind: u8,
    /// The middle one first.
    pub tiles: Vec<Tile>,
}

impl Place {
    const RADIUS: i32 = 3;

    /// The tiles of a square round `middle` that can be reached without leaving it.
    fn around(map: &Map, middle: Tile, kind: u8) -> Self {
        let (mut tiles, mut seen, mut next) = (vec![middle], BTreeSet::from([middle]), 0);
        while let Some(&[x, y]) = tiles.get(next) {
            next += 1;
            let near = [[x + 1, y], [x - 1, y], [x, y + 1], [x, y - 1]].into_iter();
            let inside = near.filter(|&it| distance(it, middle) <= Self::RADIUS);
            tiles.extend(inside.filter(|&it| map.is_open(it[0], it[1]) && seen.insert(it)));
        }
        Self { kind, tiles }
    }

    /// Lays out as many of each kind, each the roomiest and loneliest of a few tries.
    pub fn lay_out(map: &Map, land: &[Tile], each: usize, rng: &mut fastrand::Rng) -> Vec<Self> {
        let mut places: Vec<Self> = Vec::new();
        for kind in (0..each).flat_map(|_| 1..=DEPOT) {
            let tries =
                (0..24).filter_map(|_| land.get(rng.u32(..land.len().max(1) as u32) as usize));
            let tries = tries.map(|&middle| Self::around(map, middle, kind));
            let merit = |it: &Self| {
                // In a huge town, chance alone keeps it clear enough of the rest.
                let gaps = places
                    .iter()
                    .rev()
                    .take(1000)
                    .map(|other| distance(other.tiles[0], it.tiles[0]));
                (it.tiles.len() as u64).pow(3) * gaps.min().unwrap_or(1) as u64
            };
            places.extend(tries.max_by_key(merit));
        }
        places
    }
}

/// In eight-way steps, on open ground.
pub(crate) fn distance(a: Tile, b: Tile) -> i32 {
    (a[0] - b[0]).abs().max((a[1] - b[1]).abs())
}
