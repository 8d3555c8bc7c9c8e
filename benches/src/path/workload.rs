//! Maps, classes and queries.

use std::path::Path;

use fastrand::Rng;
use tierra::path::{MovementClass, Moves, Passable, Pathfinder};
use tierra::tile::{Bounds, Coord, Shape, World, schema};
use tierra_support::Edit;
use tierra_support::movingai::{Map, read_scenarios};

schema! {
    /// The fields of a benchmark map.
    pub struct Terrain {
        Wall: bool,
        Toll: u8,
    }
}

/// A start and a goal.
pub type Query = ([i32; 2], [i32; 2]);

/// The classes that are measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Eight-way, uniform cost.
    Octile,
    /// Four-way, uniform cost.
    Four,
    /// Four-way, with seeded costs from 1 to 8.
    Weighted,
    /// Four-way, on patches of cost with roads between them.
    Terrain,
    /// Eight-way, on the same.
    TerrainEight,
}

impl Class {
    /// Every class.
    pub const ALL: [Self; 5] = [
        Self::Octile,
        Self::Four,
        Self::Weighted,
        Self::Terrain,
        Self::TerrainEight,
    ];

    /// Whether it reads a cost field.
    pub fn has_costs(self) -> bool {
        !matches!(self, Self::Octile | Self::Four)
    }
}

/// A world, a class and 100 queries.
#[derive(Debug)]
pub struct Workload {
    /// The map.
    pub world: World<Terrain>,
    /// Who walks on it.
    pub class: Class,
    /// Where they go.
    pub queries: Vec<Query>,
}

impl Workload {
    /// A Moving AI map, with the 100 scenarios that are evenly spread through its file.
    pub fn read(folder: &Path, name: &str, class: Class) -> Self {
        let map =
            Map::read(folder.join(format!("{name}.map"))).unwrap_or_else(|error| panic!("{error}"));
        let all = read_scenarios(folder.join(format!("{name}.map.scen")), &map)
            .unwrap_or_else(|error| panic!("{error}"));
        let chosen = (0..100).map(|i| all[(2 * i + 1) * all.len() / 200]);
        Self::new(
            &map,
            1,
            class,
            chosen.map(|row| (row.start, row.goal)).collect(),
        )
    }

    /// A generated town, with queries between seeded tiles.
    pub fn town(class: Class) -> Self {
        let mut workload = Self::new(&tierra_support::town(512, 512, 1), 1, class, Vec::new());
        let tiles = workload.open_tiles(200);
        workload.queries = tiles.chunks(2).map(|pair| (pair[0], pair[1])).collect();
        workload
    }

    /// A Moving AI map repeated `times` along both axes, with queries between seeded tiles that
    /// can reach each other.
    pub fn tiled(folder: &Path, name: &str, times: u32, class: Class) -> Self {
        let map =
            Map::read(folder.join(format!("{name}.map"))).unwrap_or_else(|error| panic!("{error}"));
        let mut workload = Self::new(&map, times, class, Vec::new());
        let (tiles, mut paths) = (workload.open_tiles(1000), workload.prepare());
        let map = paths.sync(&workload.world).expect("the map is small");
        let pairs = tiles.chunks(2).map(|pair| (pair[0], pair[1]));
        workload.queries = pairs
            .filter(|it| map.may_reach(it.0, it.1))
            .take(100)
            .collect();
        workload
    }

    fn new(map: &Map, times: u32, class: Class, queries: Vec<Query>) -> Self {
        let [width, height] = [map.width * times, map.height * times];
        let shape = Shape::flat([width, height], [32, 32]).expect("the map has tiles");
        let mut world = World::dense(shape).expect("the map fits in memory");
        let mut rng = Rng::with_seed(1);
        let walls: Vec<bool> = shape
            .bounds()
            .tiles()
            .map(|at| !map.is_open(at.x % map.width as i32, at.y % map.height as i32))
            .collect();
        let tolls: Vec<u8> = match class {
            Class::Terrain | Class::TerrainEight => tierra_support::terrain(width, height, 1),
            _ => walls.iter().map(|_| rng.u8(1..=8)).collect(),
        };
        world
            .write::<Wall>(shape.bounds(), &walls)
            .expect("one value a tile");
        world
            .write::<Toll>(shape.bounds(), &tolls)
            .expect("one value a tile");
        Self {
            world,
            class,
            queries,
        }
    }

    /// The class's steps.
    pub fn moves(&self) -> Moves {
        if matches!(self.class, Class::Octile | Class::TerrainEight) {
            Moves::Eight
        } else {
            Moves::Four
        }
    }

    /// What entering a tile costs the class, or 0.
    pub fn cost(&self, at: Coord) -> u8 {
        match (self.world.get::<Wall>(at), self.class.has_costs()) {
            (Ok(false), true) => self.world.get::<Toll>(at).unwrap_or(0),
            (Ok(false), _) => 1,
            _ => 0,
        }
    }

    /// The preparation that must come before the first query.
    pub fn prepare(&self) -> Pathfinder<Terrain> {
        let mut class = MovementClass::new(self.moves(), !Passable::is::<Wall>());
        if self.class.has_costs() {
            class = class.cost::<Toll>();
        }
        Pathfinder::new(&self.world, class).expect("the map is small")
    }

    /// All preparation, with the part that queries would otherwise earn.
    pub fn prepare_all(&self) -> Pathfinder<Terrain> {
        let mut paths = self.prepare();
        assert_eq!(paths.prepare(&self.world, u64::MAX), Ok(true));
        paths
    }

    /// Makes a tile a wall, or opens it at a cost.
    pub fn apply(&mut self, Edit { tile, cost }: Edit) {
        self.world
            .set::<Wall>(tile, cost == 0)
            .expect("the tile is on the map");
        if cost != 0 {
            self.world
                .set::<Toll>(tile, cost)
                .expect("the tile is on the map");
        }
    }

    /// Seeded open tiles, spread evenly over the map.
    pub fn open_tiles(&self, count: usize) -> Vec<[i32; 2]> {
        let (mut rng, [width, height, _]) = (Rng::with_seed(2), self.world.shape().size());
        let tiles =
            std::iter::repeat_with(|| [rng.i32(0..width as i32), rng.i32(0..height as i32)]);
        tiles
            .filter(|&at| self.cost(at.into()) != 0)
            .take(count)
            .collect()
    }

    /// Opens a wall, or closes an open tile.
    pub fn flip(&mut self, at: [i32; 2]) {
        let wall = self
            .world
            .get_mut::<Wall>(at)
            .expect("the tile is on the map");
        *wall = !*wall;
    }

    /// Walls in the goal of the middle query, and sends every query there.
    pub fn wall_off_goal(&mut self) {
        let goal = self.queries[self.queries.len() / 2].1;
        let ring = self
            .world
            .shape()
            .bounds()
            .intersection(Bounds::tile(goal).grown(1));
        self.world
            .fill::<Wall>(ring.expect("the goal is on the map"), true)
            .expect("the ring is on the map");
        self.flip(goal);
        self.queries.iter_mut().for_each(|query| query.1 = goal);
    }

    /// Sends 1,000 seeded starts to the goal of the middle query. All of them can reach it.
    pub fn share_goal(&mut self) {
        let (goal, mut paths) = (self.queries[self.queries.len() / 2].1, self.prepare());
        let map = paths.sync(&self.world).expect("the map is small");
        let starts = self
            .open_tiles(2000)
            .into_iter()
            .filter(|&start| map.may_reach(start, goal));
        self.queries = starts.take(1000).map(|start| (start, goal)).collect();
        assert_eq!(self.queries.len(), 1000);
    }
}
