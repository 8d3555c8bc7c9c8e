//! What is particular to Bevy. The conformance suite covers what all hosts share.
#![cfg(feature = "bevy")]

mod agents;
mod app;
mod frames;
mod lifecycle;
mod queries;
mod realms;
#[cfg(feature = "bevy-reflect")]
mod reflect;
#[cfg(feature = "serde")]
mod save;
mod transform;

use tierra::bevy::bevy_ecs::{self, prelude::*};
use tierra::bevy::{Position, prelude::*};
use tierra::sim::{FaultKind, Report};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Pos([f32; 2]);

impl PositionComponent for Pos {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.0 = point;
    }
}

/// Ten by ten cells of side 10, from the origin.
fn grid() -> Grid {
    Grid::flat([0.0; 2], [100.0; 2], 10.0).unwrap()
}

/// A world whose first cell is in the full tier and whose others are coarse. `all` visits both in
/// every tick: the first by its marker, and the others from a list.
struct Scene<P: Position = Pos> {
    world: World,
    sim: Sim<P>,
    all: Dispatch,
}

fn simulation<P: Position>(settings: impl Into<Settings>) -> (Sim<P>, Dispatch) {
    let mut sim = Sim::new(grid(), settings).unwrap();
    let near = Zone::sphere([5.0, 5.0], 1.0).unwrap();
    sim.tiers().reset(Tier::Coarse).promote(near, Tier::Full);
    let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 1);
    let all = sim.dispatch("all", rates).unwrap();
    (sim, all)
}

impl<P: Position> Scene<P> {
    fn new(settings: impl Into<Settings>) -> Self {
        let (world, (sim, all)) = (World::new(), simulation(settings));
        Self { world, sim, all }
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world.spawn((bundle, Track::default())).id()
    }

    fn tick(&mut self) -> Report<Entity> {
        self.sim.tick(&mut self.world, 0.25).unwrap()
    }

    fn faults(&mut self) -> Vec<(Entity, FaultKind)> {
        let faults = self.tick().faults;
        faults.iter().map(|it| (it.entity, it.kind)).collect()
    }

    fn visited(&mut self) -> Vec<Entity> {
        let mut visited = Vec::new();
        let run = self.sim.query::<Entity>(&mut self.world, self.all);
        run.unwrap().for_each(|entity, _| visited.push(entity));
        sorted(visited)
    }

    fn cell(&self, entity: Entity) -> [u32; 2] {
        let cell = self.sim.locate(entity).unwrap().unwrap().cell;
        [cell.x, cell.y]
    }

    fn has<C: Component>(&self, entity: Entity) -> bool {
        self.world.entity(entity).contains::<C>()
    }
}

fn sorted(entities: impl IntoIterator<Item = Entity>) -> Vec<Entity> {
    let mut entities: Vec<_> = entities.into_iter().collect();
    entities.sort();
    entities
}

const NEAR: Pos = Pos([5.0, 5.0]);
const FAR: Pos = Pos([55.0, 75.0]);
