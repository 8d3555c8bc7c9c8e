//! A small world on hecs, and a record of where everything is that needs no reader.

use std::collections::BTreeMap;

use fastrand::Rng;
use tierra_core::delta::EntityReader;
use tierra_hecs::hecs::{Entity, World};
use tierra_hecs::prelude::*;

pub type View = BTreeMap<EntityId, [f64; 3]>;

pub struct Server {
    pub sim: Sim<[f64; 3]>,
    pub world: World,
    pub bodies: BTreeMap<EntityId, (Entity, [f64; 3])>,
}

impl Server {
    pub fn new() -> Self {
        let grid = Grid::flat([-64.0; 2], [64.0; 2], 16.0).unwrap();
        Self {
            sim: Sim::new(grid, Settings::new(Sweep::All).deltas(4)).unwrap(),
            world: World::new(),
            bodies: BTreeMap::new(),
        }
    }

    pub fn spawn(&mut self, at: [f64; 3]) -> EntityId {
        let entity = self.world.spawn((at,));
        let id = self.sim.track(&mut self.world, entity).unwrap();
        self.bodies.insert(id, (entity, at));
        id
    }

    pub fn despawn(&mut self, id: EntityId) {
        let (entity, _) = self.bodies.remove(&id).unwrap();
        self.world.despawn(entity).unwrap();
    }

    pub fn put(&mut self, id: EntityId, at: [f64; 3]) {
        let body = self.bodies.get_mut(&id).unwrap();
        body.1 = at;
        *self.world.get::<&mut [f64; 3]>(body.0).unwrap() = at;
    }

    pub fn tick(&mut self) {
        self.sim.tick(&mut self.world, 0.05).unwrap();
    }

    /// Spawns, despawns and moves. Whole steps often bring an entity back to where it was.
    pub fn stir(&mut self, rng: &mut Rng) {
        let anywhere = |rng: &mut Rng| [rng.f64() * 100.0 - 50.0, rng.f64() * 100.0 - 50.0, 0.0];
        for (id, (_, [x, y, z])) in self.bodies.clone() {
            match rng.u32(..100) {
                0 => self.despawn(id),
                1 => self.put(id, anywhere(rng)),
                2 => self.put(id, [x, y, z + rng.f64()]),
                3..15 => self.put(id, [x + rng.f64() - 0.5, y + rng.f64() - 0.5, z]),
                15..30 => self.put(id, [x + if rng.bool() { 1.0 } else { -1.0 }, y, z]),
                _ => {}
            }
        }
        while self.bodies.len() < 150 {
            self.spawn(anywhere(rng));
        }
    }

    pub fn reader(&self, centre: [f64; 2], radius: f64) -> EntityReader {
        let area = Zone::sphere(centre, radius).unwrap();
        self.sim.reader(RealmId::MAIN, area).unwrap()
    }

    /// Those within a disc, each at the nearest multiple of `step`.
    pub fn view(&self, centre: [f64; 2], radius: f64, step: f64) -> View {
        let all = self.bodies.iter().map(|(&id, body)| (id, body.1));
        let near = all.filter(|(_, at)| (at[0] - centre[0]).hypot(at[1] - centre[1]) <= radius);
        near.map(|(id, at)| (id, at.map(|it| (it / step).round() * step)))
            .collect()
    }
}
