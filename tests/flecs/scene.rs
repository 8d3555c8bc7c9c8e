//! A small world that the tests share.

use tierra::flecs::flecs_ecs;
pub use tierra::flecs::flecs_ecs::prelude::*;
pub use tierra::flecs::prelude::*;
use tierra::sim::{HostError, Report};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Pos(pub [f32; 2]);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Vel(pub f32);

#[derive(Component, Clone, Copy, Debug)]
pub struct Frozen;

impl PositionComponent for Pos {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.0 = point;
    }
}

/// The two ways in which a dispatch finds its entities: by marker, and by list.
pub const ROUTES: [Tier; 2] = [Tier::Full, Tier::Reduced];

/// A simulation whose cells are all in `tier`, and a dispatch that runs there in every tick.
pub fn sim_in(tier: Tier) -> (Sim<Pos>, Dispatch) {
    let grid = Grid::flat([0.0; 2], [1000.0; 2], 10.0).unwrap();
    let mut sim = Sim::new(grid, Sweep::Off).unwrap();
    sim.tiers().reset(tier);
    let dispatch = sim.dispatch("all", Rates::new().every(tier, 1)).unwrap();
    (sim, dispatch)
}

pub fn spawn(world: &World, x: f32) -> Entity {
    let entity = world.entity().set(Pos([x, 5.0])).set(Vel(1.0));
    entity.set(Track::default()).id()
}

pub fn x_of(world: &World, entity: Entity) -> f32 {
    world.entity_from_id(entity).cloned::<&Pos>().0[0]
}

/// The message of a refusal.
#[track_caller]
pub fn refusal<T>(result: Result<T, impl Into<SimError>>) -> &'static str {
    match result.map(drop).map_err(Into::into) {
        Err(SimError::Host(HostError::Refused(why))) => why,
        other => panic!("expected a refusal, but got {other:?}"),
    }
}

pub struct Scene {
    pub world: World,
    pub sim: Sim<Pos>,
    pub all: Dispatch,
}

impl Scene {
    pub fn new(tier: Tier) -> Self {
        let (sim, all) = sim_in(tier);
        let world = World::new();
        Self { world, sim, all }
    }

    /// With entities at x = 0, 1, 2 and so on, after their first tick.
    pub fn with<const N: usize>(tier: Tier) -> (Self, [Entity; N]) {
        let mut scene = Self::new(tier);
        let entities = std::array::from_fn(|x| spawn(&scene.world, x as f32));
        assert_eq!(scene.tick().joined, N);
        (scene, entities)
    }

    pub fn view(&self, entity: Entity) -> EntityView<'_> {
        self.world.entity_from_id(entity)
    }

    pub fn tick(&mut self) -> Report<Entity> {
        self.sim.tick(&mut self.world, 1.0).unwrap()
    }

    /// Runs the dispatch, and lists whom it visits by x.
    pub fn visited(&mut self) -> Vec<Entity> {
        let mut seen = Vec::new();
        let run = self.sim.query::<&Pos>(&mut self.world, self.all).unwrap();
        run.for_each(|pos, step| seen.push((pos.0[0] as i32, step.entity())));
        seen.sort();
        seen.into_iter().map(|(_, entity)| entity).collect()
    }
}
