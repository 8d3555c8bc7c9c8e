//! Ants lay a trail in a layer. It spreads into cells that no ant has entered, outlives the ants,
//! and comes out the same, bit for bit, on any number of threads.

use std::error::Error;

use micro_ecs::ecs::World;
use micro_ecs::tiered::Sim;
use tierra::prelude::*;
use tierra::space::{Cell, Layer, RedBlack};

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

const WIDTH: u32 = 64;
const HEIGHT: u32 = 21;

struct Ant {
    at: [f32; 2],
    speed: f32,
}

impl PositionComponent for Ant {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.at
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.at = point;
    }
}

fn simulate() -> Outcome<Layer<f32>> {
    let grid = Grid::flat([0.0; 2], [WIDTH.into(), HEIGHT.into()], 1.0)?;
    let mut trail = Layer::<f32>::new(&grid);
    let (mut world, mut sim) = (World::new(), Sim::<Ant>::new(grid, Sweep::Off)?);
    let walk = sim.dispatch("walk", Rates::new().every(Tier::Full, 1))?;
    sim.tiers().reset(Tier::Full);
    for number in 0..40 {
        let speed = 5.0 + 0.1 * number as f32;
        let ant = world.spawn((Ant {
            at: [4.0, 10.5],
            speed,
        },));
        sim.track(&mut world, ant)?;
    }

    for tick in 0..80 {
        if tick == 70 {
            world.clear();
        }
        sim.tick(&mut world, 0.1)?;

        // Ants mark their own cell, and walk faster where the cells beside it are marked.
        let ants = sim
            .query::<&mut Ant>(&mut world, walk)?
            .checkerboard(RedBlack);
        ants.par_for_each_with(&mut trail, |ants, _, site| {
            let scent: f32 = site
                .directions()
                .filter_map(|way| site.neighbour(way))
                .sum();
            for (ant, step) in ants.selected() {
                *site.value_mut().get_or_insert(0.0) += step.dt;
                ant.at[0] += (ant.speed + scent.min(1.0)) * 0.8 * step.dt;
                ant.at[1] = 10.5 + 3.0 * (ant.at[0] / 7.0).sin();
            }
        })?;

        // The fringe is the empty cells beside the trail. A faint cell gives up its value.
        trail.pass_with_fringe(RedBlack, |site| {
            let own = site.value().copied().unwrap_or(0.0);
            let inflow = |way| site.neighbour(way).unwrap_or(&0.0) - own;
            let level = 0.99 * own + 0.03 * site.directions().map(inflow).sum::<f32>();
            *site.value_mut() = (level > 0.0005).then_some(level);
        });
    }
    assert_eq!(sim.stats().entities, 0);
    Ok(trail)
}

fn main() -> Outcome<()> {
    let on_threads = |count| rayon::ThreadPoolBuilder::new().num_threads(count).build();
    let trail = on_threads(1)?.install(simulate)?;
    for count in [2, 5] {
        assert!(
            on_threads(count)?
                .install(simulate)?
                .iter()
                .eq(trail.iter())
        );
    }
    // Ants keep to the rows from 7 to 13.
    let untrodden = trail
        .iter()
        .filter(|(cell, _)| !(7..=13).contains(&cell.y))
        .count();
    assert!(untrodden > 0);

    for y in 0..HEIGHT {
        let shade = |x| match trail.get(Cell::new(x, y, 0)) {
            None => ' ',
            Some(..0.01) => '.',
            Some(..0.04) => ':',
            Some(..0.08) => 'o',
            Some(_) => '#',
        };
        println!("{}", (0..WIDTH).map(shade).collect::<String>().trim_end());
    }
    let marked = trail.iter().count();
    println!("{marked} cells are marked, {untrodden} of them in rows that no ant entered.");
    println!("The ants are gone, and the trail is the same on 1, 2 and 5 threads.");
    Ok(())
}
