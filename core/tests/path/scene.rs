//! Seeded worlds, classes, edits and goals.

use fastrand::Rng;
use tierra_core::path::{Goal, MovementClass, Moves, Passable, Pathfinder, Transition};
use tierra_core::tile::{Bounds, Coord, Shape, World, schema};

use crate::oracle::Oracle;

schema! {
    pub struct Terrain {
        Wall: bool,
        Door: bool,
        Toll: u16,
        Stair: bool,
        /// Throws a walker so many tiles along x.
        Boost: i8,
        Paint: u8,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub moves: Moves,
    pub weighted: bool,
    pub stairs: Option<u16>,
    pub boosts: bool,
}

impl Rules {
    pub fn plain(moves: Moves) -> Self {
        Self {
            moves,
            weighted: false,
            stairs: None,
            boosts: false,
        }
    }

    pub fn class(self) -> MovementClass<Terrain> {
        let passable = Passable::any([!Passable::is::<Wall>(), Passable::is::<Door>()]);
        let mut class = MovementClass::new(self.moves, passable);
        if self.weighted {
            class = class.cost::<Toll>();
        }
        if let Some(cost) = self.stairs {
            class = class.stairs::<Stair>(cost);
        }
        if self.boosts {
            let throw = |at: Coord, by: i8| Transition::to(at.offset([by.into(), 0, 0]), 2);
            class = class.transitions::<Boost, _>(move |at, by| (by != 0).then(|| throw(at, by)));
        }
        class
    }
}

pub struct Scene {
    pub rng: Rng,
    pub world: World<Terrain>,
    pub rules: Rules,
    pub paths: Pathfinder<Terrain>,
    seed: u64,
    has_portals: bool,
    tolls: std::ops::RangeInclusive<u16>,
}

impl Scene {
    /// A world of any shape with any class.
    pub fn any(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let size = match rng.u8(..8) {
            0 => [rng.u32(1..40), 1, rng.u32(2..40)],
            1 => [1, rng.u32(1..70), rng.u32(1..20)],
            2..=4 => [rng.u32(2..36), rng.u32(2..20), rng.u32(2..7)],
            _ => [rng.u32(1..70), rng.u32(1..40), 1],
        };
        let rules = Rules {
            moves: [
                Moves::Four,
                Moves::Eight,
                Moves::Eight,
                Moves::Six,
                Moves::Hex,
            ][rng.usize(..5)],
            weighted: rng.u8(..3) == 0,
            stairs: rng.bool().then(|| rng.u16(1..5)),
            boosts: rng.u8(..4) == 0,
        };
        Self::new(seed, size, rules, rng.u8(..3) == 0)
    }

    pub fn new(seed: u64, size: [u32; 3], rules: Rules, has_portals: bool) -> Self {
        let mut rng = Rng::with_seed(!seed);
        let origin = Coord::new(rng.i32(-70_000..9), rng.i32(-9..9), rng.i32(-3..3));
        let chunk = [0; 3].map(|_| 1 << rng.u32(1..7));
        let shape = Shape::new(size, chunk)
            .unwrap()
            .with_origin(origin)
            .unwrap();
        let world = World::dense(shape).unwrap();
        let paths = Pathfinder::new(&world, rules.class()).unwrap();
        let tolls = [1..=8, 3..=4, 60_000..=u16::MAX, 1..=u16::MAX][rng.usize(..4)].clone();
        let mut scene = Self {
            rng,
            world,
            rules,
            paths,
            seed,
            has_portals,
            tolls,
        };

        // Hexes stay joined until half of them are walls.
        let densest = if rules.moves == Moves::Hex { 50 } else { 38 };
        let density = [0, 1, 4, 10, 25, densest][scene.rng.usize(..6)];
        for at in shape.bounds().tiles() {
            scene
                .world
                .set::<Wall>(at, scene.rng.u8(..100) < density)
                .unwrap();
            scene
                .world
                .set::<Toll>(at, scene.rng.u16(scene.tolls.clone()))
                .unwrap();
        }
        (0..25).for_each(|_| scene.edit());
        scene
    }

    pub fn tile(&mut self) -> Coord {
        let shape = self.world.shape();
        shape
            .origin()
            .offset(shape.size().map(|side| self.rng.u32(..side) as i32))
    }

    pub fn goal(&mut self) -> Goal {
        match self.rng.u8(..9) {
            8 => {
                // Large enough to be indexed, and in one part of the world.
                let (part, size) = (
                    Bounds::new(self.tile(), self.tile()),
                    self.rng.usize(65..99),
                );
                let mut inside = || {
                    part.min()
                        .offset(part.size().map(|it| self.rng.u32(..it) as i32))
                };
                Goal::Nearest((0..size).map(|_| inside()).collect())
            }
            0 | 1 => Goal::beside(self.tile()),
            2 => Goal::nearest((0..self.rng.u8(1..5)).map(|_| self.tile())),
            3 => Goal::nearest((0..self.rng.u8(12..24)).map(|_| self.tile())),
            _ => self.tile().into(),
        }
    }

    pub fn edit(&mut self) {
        let (at, other, rng) = (self.tile(), self.tile(), &mut self.rng);
        let world = &mut self.world;
        let clipped = |far| {
            Bounds::new(at, far)
                .intersection(world.shape().bounds())
                .unwrap()
        };
        let block = clipped(at.offset([rng.i32(0..5), rng.i32(0..5), 0]));
        let line = clipped(if rng.bool() {
            Coord { x: other.x, ..at }
        } else {
            Coord { y: other.y, ..at }
        });
        let shaft = clipped(at.offset([0, 0, rng.i32(0..4)]));
        match rng.u8(..16) {
            0 => world.fill::<Wall>(block, rng.bool()),
            1 => world.fill::<Wall>(line, rng.u8(..3) > 0),
            2 => world.set::<Door>(at, rng.bool()),
            3 => world.set::<Toll>(at, rng.u16(..3)),
            4 => world.fill::<Toll>(block, rng.u16(self.tolls.clone())),
            5..=7 => world.fill::<Stair>(shaft, rng.u8(..5) > 0),
            8 => world.set::<Boost>(at, rng.i8(-12..12)),
            9 if self.has_portals && at != other => {
                return self.paths.add_portal(at, other, rng.u16(1..30)).unwrap();
            }
            10 => {
                let portal = self.paths.portals().next();
                return portal
                    .into_iter()
                    .for_each(|(from, to, _)| assert!(self.paths.remove_portal(from, to)));
            }
            _ => world.get_mut::<Wall>(at).map(|wall| *wall = !*wall),
        }
        .unwrap();
    }

    /// A pathfinder with no history, for another world of the same shape or for this one.
    pub fn fresh(&self, world: &World<Terrain>) -> Pathfinder<Terrain> {
        let mut paths = Pathfinder::new(world, self.rules.class()).unwrap();
        for (from, to, cost) in self.paths.portals() {
            paths.add_portal(from, to, cost).unwrap();
        }
        paths.sync(world).unwrap();
        paths
    }

    pub fn sync(&mut self) {
        self.paths.sync(&self.world).unwrap();
    }

    pub fn map(&self) -> &tierra_core::path::NavMap {
        self.paths.map(&self.world).expect("the scene was synced")
    }

    pub fn oracle(&self) -> Oracle<'_> {
        Oracle {
            world: &self.world,
            rules: self.rules,
            portals: self.paths.portals().collect(),
        }
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "seed {}: {:?} on {:?}",
                self.seed,
                self.rules,
                self.world.shape()
            );
        }
    }
}

/// The seeds of a property test. `TIERRA_SEEDS=20` runs twenty times as many.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("TIERRA_SEEDS").map_or(1, |factor| factor.parse().unwrap())
}
