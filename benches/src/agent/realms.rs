//! The row `agent.realms`: the same rooms and walkers as fifty realms, and side by side in one.

use fastrand::Rng;
use tierra::agent::Boards;
use tierra::path::{MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra::tile::{self, Bounds, Shape, schema};

use super::Host;
use super::window::{Ticks, ratio};
use crate::board::Figure;
use crate::tier::{Entity, Pos, World};

schema! { struct Dungeon { Wall: bool } }

const ROOMS: i32 = 50;
const WALKERS: usize = 40;
/// The side of a room. Its last row and column are walls.
const SIDE: i32 = 64;
/// The rooms in a row, where they share a realm.
const COLUMNS: i32 = 10;
const WINDOWS: usize = 30;
const WINDOW: usize = 50;

struct Game<H: Host> {
    world: World<H>,
    sim: Sim<H::Storage>,
    boards: Boards<H::Storage, Dungeon>,
    /// By stable id: each walker, the corner of its room, and what picks its goals.
    walkers: Vec<(Entity<H>, [i32; 2], Rng)>,
    arrivals: usize,
}

fn floor(corner: [i32; 2], rng: &mut Rng) -> [i32; 2] {
    corner.map(|it| it + rng.i32(0..SIDE - 1))
}

impl<H: Host> Game<H> {
    fn new(is_split: bool) -> Self {
        let rooms = if is_split {
            [1, 1]
        } else {
            [COLUMNS, ROOMS / COLUMNS]
        };
        let [width, height] = rooms.map(|it| it * SIDE);
        let grid = || Grid::flat([0.0; 2], [width, height].map(f64::from), 16.0).unwrap();
        let (_, mut world) = H::create();
        let mut sim = Sim::new(grid(), Sweep::Off).unwrap();
        let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
        let (mut boards, mut walkers) = (Boards::new(class, AgentSettings::new()), Vec::new());
        for room in 0..ROOMS {
            let realm = if is_split && room > 0 {
                sim.add_realm(grid())
            } else {
                RealmId::MAIN
            };
            if boards.tiles(realm).is_err() {
                let shape = Shape::new([width as u32, height as u32, 1], [32, 32, 1]).unwrap();
                boards
                    .add(&mut sim, realm, tile::World::dense(shape).unwrap())
                    .unwrap();
            }
            let corner = [room % COLUMNS % rooms[0], room / COLUMNS % rooms[1]].map(|it| it * SIDE);
            let ([x, y], (_, tiles)) = (corner, boards.get_mut(realm).unwrap());
            let far = [x + SIDE - 1, y + SIDE - 1];
            for from in [[x, far[1]], [far[0], y]] {
                tiles.fill::<Wall>(Bounds::new(from, far), true).unwrap();
            }
            for place in 0..WALKERS {
                let mut rng = Rng::with_seed(walkers.len() as u64);
                let start = [x + place as i32, floor(corner, &mut rng)[1]];
                let entity = H::spawn_agent(&mut world, Pos(start.map(|it| it as f32 + 0.5)));
                (sim.track_with(&mut world, entity, Tracking::new().realm(realm))).unwrap();
                H::send(&mut world, entity, floor(corner, &mut rng));
                walkers.push((entity, corner, rng));
            }
        }
        Self {
            world,
            sim,
            boards,
            walkers,
            arrivals: 0,
        }
    }

    /// Those that arrive get a new goal in their room. Returns the number that moved.
    fn tick(&mut self) -> usize {
        self.sim.tick(&mut self.world, 1.0 / 60.0).unwrap();
        let report = self.boards.tick(&mut self.sim, &mut self.world).unwrap();
        for event in &report.events {
            if let EventKind::Arrived(_) = event.kind {
                let (entity, corner, rng) = &mut self.walkers[event.id.get() as usize];
                H::send(&mut self.world, *entity, floor(*corner, rng));
                self.arrivals += 1;
            }
        }
        report.moved
    }
}

pub(super) fn split<H: Host>() -> Figure {
    let mut games = [true, false].map(|it| (Game::<H>::new(it), Ticks::default()));
    for (game, _) in &mut games {
        (0..2 * WINDOW).for_each(|_| _ = game.tick());
    }
    for _ in 0..WINDOWS {
        for (game, ticks) in &mut games {
            (0..WINDOW).for_each(|_| ticks.run(|| game.tick()));
        }
    }
    // Who gives way to whom may differ, but not how much gets done.
    let [(many, in_many), (one, in_one)] = &games;
    assert!(one.arrivals > WALKERS && many.arrivals.abs_diff(one.arrivals) < one.arrivals / 50);
    ratio(("50 realms", in_many), ("one realm", in_one))
}
