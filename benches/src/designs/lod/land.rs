//! The ground that the walkers share, and the hand-made index of the entity-list design.

use tierra::host::AgentStorage;
use tierra::prelude::*;
use tierra::sim::Sim;

use super::{DT, Pace, Place};
use crate::designs::picks::noise;

const CELL: f32 = 32.0;

/// A square of cells, with an empty border for the walkers that step off it.
#[derive(Clone, Copy)]
pub struct Land {
    walkers: usize,
    side: usize,
}

/// The square of cells whose walkers move.
#[derive(Clone, Copy)]
pub struct Window {
    min: [f32; 2],
    max: [f32; 2],
}

impl Land {
    pub fn new(walkers: usize) -> Self {
        let side = (walkers as f64 / 100.0).sqrt().round().max(1.0) as usize;
        Self { walkers, side }
    }

    pub fn walkers(self) -> impl Iterator<Item = (Place, Pace)> {
        (0..self.walkers).map(move |index| {
            let unit = |part| (noise(index * 4 + part) >> 44) as f32 / (1 << 20) as f32;
            let place = [0, 1].map(|axis| (1.0 + unit(axis) * self.side as f32) * CELL);
            (
                Place(place),
                Pace([2, 3].map(|axis| unit(axis) * 4.0 - 2.0)),
            )
        })
    }

    pub fn near_walkers(self) -> usize {
        (self.walkers as f64 * (self.near_side() as f64 / self.side as f64).powi(2)) as usize
    }

    /// The window sweeps from side to side, a cell per round.
    pub fn window(self, round: usize) -> Window {
        let travel = self.side - self.near_side();
        let x = (round % (2 * travel).max(1)).abs_diff(travel);
        let min = [x, travel / 2].map(|cell| (1 + cell) as f32 * CELL);
        let max = min.map(|edge| edge + self.near_side() as f32 * CELL);
        Window { min, max }
    }

    /// Tracks the walkers, and registers a dispatch for the near ones.
    pub fn simulate<S: AgentStorage + Default>(
        self,
        world: &mut S::World,
        walkers: impl Iterator<Item = S::Entity>,
    ) -> (Sim<S>, Dispatch) {
        let simulate = || -> Result<_, Box<dyn std::error::Error>> {
            let (cell, cells) = (f64::from(CELL), (self.side + 2) as f64);
            // Without hysteresis, so that Tierra selects the same walkers as a range check.
            let grid = Grid::flat([0.0; 2], [cells * cell; 2], cell)?.with_hysteresis(0.0)?;
            let mut sim = Sim::new(grid, Sweep::Off)?;
            for walker in walkers {
                sim.track(world, walker)?;
            }
            // The first tick builds the index.
            sim.tiers().reset(Tier::Dormant);
            sim.tick(world, DT)?;
            let walk = sim.dispatch("walk", Rates::new().every(Tier::Full, 1))?;
            Ok((sim, walk))
        };
        simulate().expect("the workload is valid")
    }

    fn near_side(self) -> usize {
        self.side.min(10)
    }
}

impl Window {
    #[inline]
    pub fn holds(self, [x, y]: [f32; 2]) -> bool {
        (x >= self.min[0]) & (x < self.max[0]) & (y >= self.min[1]) & (y < self.max[1])
    }

    pub fn zone(self) -> Zone {
        Zone::aabb(self.min, self.max).expect("the window is finite")
    }
}

/// A list of entities for each cell.
pub struct CellLists<E> {
    stride: usize,
    cells: Vec<Vec<E>>,
    migrants: Vec<(usize, E)>,
}

impl<E: Copy> CellLists<E> {
    pub fn new(land: Land, walkers: impl Iterator<Item = (E, Place)>) -> Self {
        let stride = land.side + 2;
        let mut cells = vec![Vec::new(); stride * stride];
        for (entity, place) in walkers {
            cells[cell_at(place.0, stride)].push(entity);
        }
        let migrants = Vec::new();
        Self {
            stride,
            cells,
            migrants,
        }
    }

    /// Has `advance` move each entity in the window, then files those that changed cell.
    #[inline]
    pub fn tick(&mut self, window: Window, mut advance: impl FnMut(E) -> [f32; 2]) {
        let span =
            |axis: usize| (window.min[axis] / CELL) as usize..(window.max[axis] / CELL) as usize;
        let stride = self.stride;
        for (x, y) in span(1).flat_map(|y| span(0).map(move |x| (x, y))) {
            let min = [x as f32 * CELL, y as f32 * CELL];
            let home = Window {
                min,
                max: min.map(|edge| edge + CELL),
            };
            self.cells[y * stride + x].retain(|&entity| {
                let place = advance(entity);
                let stays = home.holds(place);
                if !stays {
                    self.migrants.push((cell_at(place, stride), entity));
                }
                stays
            });
        }
        for (cell, entity) in self.migrants.drain(..) {
            self.cells[cell].push(entity);
        }
    }
}

fn cell_at([x, y]: [f32; 2], stride: usize) -> usize {
    (y / CELL) as usize * stride + (x / CELL) as usize
}
