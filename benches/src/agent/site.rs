//! The maps that agents walk on.

use std::cell::{Ref, RefCell};
use std::collections::HashMap;
use std::path::Path;

use fastrand::Rng;
use tierra::path::{MovementClass, Moves, Passable, Pathfinder};
use tierra::prelude::*;
use tierra::tile::{self, Coord, Shape, schema};
use tierra_support::movingai::Map;
use tierra_support::{Edit, Edits, terrain};

schema! {
    /// The fields of a crowd's map.
    pub struct Streets { Wall: bool, Toll: u8 }
}

/// A map, and who walks on it.
#[derive(Debug)]
pub struct Site {
    /// A workload edits these between the ticks of a crowd that borrows the site.
    tiles: RefCell<tile::World<Streets>>,
    moves: Moves,
    has_costs: bool,
    /// The tiles of its largest region, before any edit.
    open: Vec<[i32; 2]>,
}

impl Site {
    /// `Berlin_0_512`, `copies` times along each axis, for eight-way agents.
    pub fn berlin(folder: &Path, copies: u32) -> Self {
        let map = read(&folder.join("Berlin_0_512.map"));
        let (width, height) = (map.width as i32, map.height as i32);
        let is_open = |x, y| map.is_open(x % width, y % height);
        let tiled = Map::from_fn(map.width * copies, map.height * copies, is_open);
        Self::new(&tiled, Moves::Eight)
    }

    /// `warehouse-20-40-10-2-2`, for four-way agents.
    pub fn warehouse(folder: &Path) -> Self {
        let map = read(&folder.join("mapf/warehouse-20-40-10-2-2.map"));
        Self::new(&map, Moves::Four)
    }

    /// Any map.
    pub fn new(map: &Map, moves: Moves) -> Self {
        let shape = Shape::flat([map.width, map.height], [32, 32]).unwrap();
        let mut tiles = tile::World::dense(shape).unwrap();
        let walls = shape.bounds().tiles().map(|it| !map.is_open(it.x, it.y));
        (tiles.write::<Wall>(shape.bounds(), &walls.collect::<Vec<_>>())).unwrap();
        tiles.fill::<Toll>(shape.bounds(), 1).unwrap();
        let mut paths = Pathfinder::new(&tiles, walker(moves)).unwrap();
        let (nav, mut regions) = (paths.sync(&tiles).unwrap(), HashMap::<_, Vec<_>>::new());
        for tile in map.open_tiles() {
            regions.entry(nav.region(tile)).or_default().push(tile);
        }
        let largest = regions.into_values().max_by_key(|it| (it.len(), it[0]));
        Self {
            tiles: RefCell::new(tiles),
            moves,
            has_costs: false,
            open: largest.expect("the map has an open tile"),
        }
    }

    /// Lays seeded [`terrain`] over the map, whose costs its agents then mind.
    pub fn with_terrain(mut self) -> Self {
        let ([width, height], tiles) = (self.size(), self.tiles.get_mut());
        let bounds = tiles.shape().bounds();
        (tiles.write::<Toll>(bounds, &terrain(width, height, 1))).unwrap();
        self.has_costs = true;
        self
    }

    /// The tiles as they are now.
    pub fn tiles(&self) -> Ref<'_, tile::World<Streets>> {
        self.tiles.borrow()
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        let [width, height, _] = self.tiles().shape().size();
        [width, height]
    }

    /// A grid of 32-unit cells that covers the map.
    pub fn grid(&self) -> Grid {
        Grid::flat([0.0; 2], self.size().map(f64::from), 32.0).unwrap()
    }

    /// The class of its agents.
    pub fn class(&self) -> MovementClass<Streets> {
        match self.has_costs {
            true => walker(self.moves).cost::<Toll>(),
            false => walker(self.moves),
        }
    }

    /// Different random tiles of the largest region.
    pub fn distinct_tiles(&self, count: usize, rng: &mut Rng) -> Vec<[i32; 2]> {
        let mut tiles = self.open.clone();
        rng.shuffle(&mut tiles);
        tiles[..count].to_vec()
    }

    /// A random tile of the largest region.
    pub fn any_tile(&self, rng: &mut Rng) -> [i32; 2] {
        self.open[rng.u32(..self.open.len() as u32) as usize]
    }

    /// A random open tile about so far from another, as the crow flies.
    pub fn tile_around(&self, from: Coord, distance: f32, rng: &mut Rng) -> [i32; 2] {
        loop {
            let (sin, cos) = (rng.f32() * std::f32::consts::TAU).sin_cos();
            let tile = [(from.x, cos), (from.y, sin)].map(|(at, by)| at + (by * distance) as i32);
            if self.tiles().get::<Wall>(tile) == Ok(false) {
                return tile;
            }
        }
    }

    /// Builds a wall, or takes it down.
    pub fn build(&self, tile: [i32; 2], is_wall: bool) {
        self.tiles.borrow_mut().set::<Wall>(tile, is_wall).unwrap();
    }

    /// A stream of edits, all of which matter to the class.
    pub fn edits(&self) -> Edits {
        let [width, height] = self.size();
        match self.has_costs {
            true => Edits::new(width, height, 1),
            false => Edits::new(width, height, 1).walls_only(),
        }
    }

    /// Applies the next edit of a stream.
    pub fn edit(&self, edits: &mut Edits) {
        let mut tiles = self.tiles.borrow_mut();
        let Edit { tile, cost } = edits.draw(|tile| match tiles.get::<Wall>(tile).unwrap() {
            true => 0,
            false => tiles.get::<Toll>(tile).unwrap(),
        });
        tiles.set::<Wall>(tile, cost == 0).unwrap();
        if cost != 0 {
            tiles.set::<Toll>(tile, cost).unwrap();
        }
    }
}

fn read(path: &Path) -> Map {
    Map::read(path).unwrap_or_else(|error| panic!("{error}"))
}

fn walker(moves: Moves) -> MovementClass<Streets> {
    MovementClass::new(moves, !Passable::is::<Wall>())
}
