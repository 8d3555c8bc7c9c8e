//! Diffusion between neighbouring cells under red/black, on entities and on a layer.

use std::time::Duration;

use micro_ecs::ecs::World;
use micro_ecs::tiered::Sim;
use tierra::prelude::*;
use tierra::space::{Cell, Layer, RedBlack};

use crate::board::{Figure, timed, with_threads};

#[derive(Debug)]
struct Particle {
    at: [f32; 2],
    heat: f32,
}

impl PositionComponent for Particle {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.at
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.at = point;
    }
}

/// 100,000 entities of the micro ECS, 16 per cell. Each draws heat from those in the four cells
/// beside its own, weighted by distance.
#[derive(Debug)]
pub struct Particles {
    world: World,
    sim: Sim<Particle>,
    dispatch: Dispatch,
}

impl Default for Particles {
    fn default() -> Self {
        const SIDE: f32 = 79.0;
        let grid = Grid::flat([0.0; 2], [SIDE.into(); 2], 1.0).expect("a valid grid");
        let mut sim = Sim::new(grid, Sweep::Off).expect("valid settings");
        let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(7));
        for _ in 0..100_000 {
            let (at, heat) = ([(); 2].map(|()| rng.f32() * SIDE), rng.f32());
            let entity = world.spawn((Particle { at, heat },));
            sim.track(&mut world, entity).expect("a live entity");
        }
        sim.tiers().reset(Tier::Full);
        let dispatch = sim.dispatch("diffuse", Rates::new().every(Tier::Full, 1));
        let dispatch = dispatch.expect("valid rates");
        Self {
            world,
            sim,
            dispatch,
        }
    }
}

impl Particles {
    /// Runs some ticks, and returns the time of their dispatches, set-up included.
    pub fn run(&mut self, ticks: u64) -> Duration {
        (0..ticks).map(|_| self.tick()).sum()
    }

    fn tick(&mut self) -> Duration {
        self.sim.tick(&mut self.world, 0.05).expect("a valid tick");
        let ((), time) = timed(|| {
            let run = self
                .sim
                .query::<&mut Particle>(&mut self.world, self.dispatch);
            let run = run.expect("a known dispatch").checkerboard(RedBlack);
            run.par_for_each(|own, around| {
                for (particle, step) in own.selected() {
                    let flows = around.iter().map(|(other, _)| {
                        let [x, y] = [0, 1].map(|axis| other.at[axis] - particle.at[axis]);
                        (other.heat - particle.heat) / (8.0 + x * x + y * y)
                    });
                    particle.heat += step.dt * flows.sum::<f32>();
                }
            });
        });
        time
    }

    fn values(&self) -> Vec<f32> {
        let heat = |(_, entity)| Some(self.world.get::<Particle>(entity)?.heat);
        self.sim.entities().filter_map(heat).collect()
    }
}

/// A full layer of 512 × 512 cells, each of which moves towards the mean of the four beside it.
#[derive(Debug)]
pub struct Field(Layer<f32>);

impl Default for Field {
    fn default() -> Self {
        let grid = Grid::flat([0.0; 2], [512.0; 2], 1.0).expect("a valid grid");
        let (mut layer, mut rng) = (Layer::new(&grid), fastrand::Rng::with_seed(7));
        for at in 0..512 * 512 {
            layer
                .insert(Cell::new(at % 512, at / 512, 0), rng.f32())
                .expect("a cell of the grid");
        }
        Self(layer)
    }
}

impl Field {
    /// Runs some passes, and returns their time.
    pub fn run(&mut self, passes: u64) -> Duration {
        let mut pass = || {
            self.0.pass_with_fringe(RedBlack, |site| {
                let own = site.value().copied().unwrap_or(0.0);
                let flows = site
                    .directions()
                    .map(|way| site.neighbour(way).unwrap_or(&0.0) - own);
                *site.value_mut() = Some(own + 0.2 * flows.sum::<f32>());
            });
        };
        timed(|| (0..passes).for_each(|_| pass())).1
    }

    fn values(&self) -> Vec<f32> {
        self.0.iter().map(|(_, &value)| value).collect()
    }
}

/// Twin worlds take turns, one on one thread and one on two, and must end up equal.
fn speed_up<T: Default + Send>(
    run: fn(&mut T, u64) -> Duration,
    values: fn(&T) -> Vec<f32>,
) -> Figure {
    const TICKS: u64 = 8;
    let (mut twins, mut times) = ([T::default(), T::default()], [Vec::new(), Vec::new()]);
    for _ in 0..7 {
        for (extra, (twin, times)) in twins.iter_mut().zip(&mut times).enumerate() {
            times.push(with_threads(1 + extra, || run(twin, TICKS)));
        }
    }
    assert!(values(&twins[0]) == values(&twins[1]));
    let [one, two] = times.map(|mut times| {
        times.sort_unstable();
        times[times.len() / 2].as_secs_f64() * 1e3 / TICKS as f64
    });
    Figure {
        value: one / two,
        detail: format!("one thread {one:.2} ms, two {two:.2} ms"),
    }
}

pub(super) fn on_entities() -> Figure {
    speed_up(Particles::run, Particles::values)
}

pub(super) fn on_a_layer() -> Figure {
    speed_up(Field::run, Field::values)
}
