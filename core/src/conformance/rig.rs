//! A world with its simulation, and shorthand for the checks.

use std::sync::Mutex;

use super::{Entity, Host, World};
use crate::host::PositionComponent;
use crate::sim::{Dispatch, Location, Report, Settings, Sim, Step};
use crate::space::Grid;
use crate::tier::{Rates, Tier, TierSet};

/// The length of a tick in seconds, and in nanoseconds.
pub const DT: f64 = 0.25;
pub const NANOS: u64 = 250_000_000;

/// A flat grid of 16-unit cells, with a corner at 0 in cell (16, 16).
pub fn grid() -> Grid {
    Grid::flat([-256.0; 2], [256.0; 2], 16.0).unwrap()
}

pub struct Visit<E> {
    pub entity: E,
    pub id: u64,
    pub tier: Tier,
    pub nanos: u64,
}

pub struct Rig<H: Host> {
    pub sim: Sim<H::Storage>,
    pub world: World<H>,
}

impl<H: Host> Rig<H> {
    pub fn new(settings: impl Into<Settings>) -> Self {
        Self::on(grid(), settings)
    }

    pub fn on(grid: Grid, settings: impl Into<Settings>) -> Self {
        let (world, storage) = H::create();
        Self {
            sim: Sim::with_storage(storage, grid, settings).unwrap(),
            world,
        }
    }

    /// Spawns an entity and tracks it.
    pub fn add(&mut self, x: f32, y: f32) -> Entity<H> {
        let entity = H::spawn(&mut self.world, [x, y, 0.0]);
        self.sim.track(&mut self.world, entity).unwrap();
        entity
    }

    /// Writes a position without telling the simulation.
    pub fn write(&mut self, entity: Entity<H>, x: f32, y: f32) {
        H::set_position(&mut self.world, entity, Some([x, y, 0.0]));
    }

    pub fn teleport(&mut self, entity: Entity<H>, x: f32, y: f32) {
        self.write(entity, x, y);
        self.sim.moved(entity).unwrap();
    }

    pub fn tick(&mut self) -> Report<Entity<H>> {
        self.sim.tick(&mut self.world, DT).unwrap()
    }

    pub fn ticks(&mut self, count: u32) {
        (0..count).for_each(|_| _ = self.tick());
    }

    pub fn every(&mut self, tiers: impl Into<TierSet>, period: u32) -> Dispatch {
        let tiers = tiers.into();
        self.sim
            .dispatch(
                &format!("{tiers:?}/{period}"),
                Rates::new().every(tiers, period),
            )
            .unwrap()
    }

    pub fn at(&self, entity: Entity<H>) -> Location {
        self.sim
            .locate(entity)
            .unwrap()
            .expect("the entity has a cell")
    }

    /// The simulation's state, as the contents of a file.
    pub fn bytes(&mut self) -> Vec<u8> {
        crate::save::to_bytes("rig", &self.sim.save(&mut self.world).unwrap()).unwrap()
    }

    /// Runs a system that does nothing.
    pub fn run(&mut self, dispatch: Dispatch) -> Vec<Visit<Entity<H>>> {
        self.run_with(dispatch, false, |_, _| {})
    }

    /// Runs `system` on positions, and lists the visits by id.
    pub fn run_with(
        &mut self,
        dispatch: Dispatch,
        parallel: bool,
        system: impl Fn(&mut [f32; 3], Step<'_, H::Storage>) + Sync,
    ) -> Vec<Visit<Entity<H>>> {
        let visits = Mutex::new(Vec::new());
        let visit = |position: &mut H::Position, step: Step<'_, H::Storage>| {
            let mut point = position.position();
            system(&mut point, step);
            position.set_position(point);
            let nanos = step.duration().as_nanos() as u64;
            assert!((f64::from(step.dt) - step.dt_f64()).abs() <= step.dt_f64() * 1e-7);
            let visit = Visit {
                entity: step.entity(),
                id: step.id().get(),
                tier: step.tier(),
                nanos,
            };
            visits.lock().unwrap().push(visit);
        };
        let run = self
            .sim
            .run(dispatch, H::query(self.sim.storage(), &mut self.world))
            .unwrap();
        match parallel {
            true => run.par_for_each(|mut position, step| visit(&mut position, step)),
            false => run.for_each(|mut position, step| visit(&mut position, step)),
        }
        let mut visits = visits.into_inner().unwrap();
        visits.sort_by_key(|visit| visit.id);
        visits
    }
}
