//! 20,000 entities that move in every tick, and 2,000 agents with 8 shared goals, on Berlin.

use std::path::Path;
use std::time::Duration;

use fastrand::Rng;
use hecs::{Entity, World};
use tierra::hecs::prelude::*;
use tierra::path::{MovementClass, Moves, Passable};
use tierra::rollback::{Checksums, Parts, Snapshots};
use tierra::tile::{self, schema, shape};
use tierra_support::movingai::Map;

use crate::board::{Figure, timed};

schema! { struct City { Wall: bool } }

type Pos = [f32; 2];

#[derive(Clone, Copy)]
struct Velocity([f32; 2]);

const SIDE: f32 = 512.0;
const BEHIND: u64 = 8;
const ROUNDS: usize = 30;

/// What the game keeps of a frame, by id.
type Own = Vec<(EntityId, Pos, Option<Velocity>)>;

struct Game {
    world: World,
    sim: Sim<Pos>,
    agents: Agents<City, Pos>,
    tiles: tile::World<City>,
    drift: Dispatch,
    /// The tiles of the largest region, and the goals among them.
    streets: Vec<[i32; 2]>,
    goals: [[i32; 2]; 8],
}

impl Game {
    fn new(maps: &Path) -> Self {
        let map = Map::read(maps.join("Berlin_0_512.map")).unwrap_or_else(|it| panic!("{it}"));
        let mut tiles = tile::World::<City>::dense(shape!([512, 512], [32, 32])).unwrap();
        for tile in tiles.shape().bounds().tiles() {
            tiles
                .set::<Wall>(tile, !map.is_open(tile.x, tile.y))
                .unwrap();
        }
        let mut sim =
            Sim::new(Grid::flat([0.0; 2], [512.0; 2], 16.0).unwrap(), Sweep::Off).unwrap();
        let class = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
        let mut agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new()).unwrap();
        let (mut rng, mut streets) = (Rng::with_seed(1), Vec::from_iter(map.open_tiles()));
        rng.shuffle(&mut streets);
        let paths = agents
            .pathfinder(ClassId::FIRST)
            .unwrap()
            .sync(&tiles)
            .unwrap();
        let reach = |&from: &[i32; 2]| {
            streets[..99]
                .iter()
                .filter(|&&to| paths.may_reach(from, to))
                .count()
        };
        let hub = streets[..9].iter().copied().max_by_key(reach).unwrap();
        streets.retain(|&it| paths.may_reach(it, hub));
        let mut game = Self {
            world: World::new(),
            drift: sim
                .dispatch("drift", Rates::new().every(Tier::Full, 1))
                .unwrap(),
            sim,
            agents,
            tiles,
            goals: std::array::from_fn(|_| streets.pop().unwrap()),
            streets,
        };
        (0..20_000).for_each(|_| game.spawn_drifter(&mut rng));
        (0..2000).for_each(|at| game.spawn_agent(game.streets[at], &mut rng));
        game
    }

    fn spawn_drifter(&mut self, rng: &mut Rng) {
        let velocity = Velocity([(); 2].map(|()| 12.0 * rng.f32() - 6.0));
        let at: Pos = [(); 2].map(|()| SIDE * rng.f32());
        self.world.spawn((at, velocity, Track::default()));
    }

    fn spawn_agent(&mut self, tile: [i32; 2], rng: &mut Rng) {
        let goal = Destination::new(self.goals[rng.usize(..8)]);
        let at: Pos = self.agents.centre_of(tile);
        self.world
            .spawn((at, Agent::new().with_speed(0.5).unwrap(), goal));
    }

    fn parts(&mut self) -> Parts<'_, tierra::hecs::Storage<Pos>> {
        Parts::new(&mut self.world, &mut self.sim).agents(&mut self.agents, &mut self.tiles)
    }

    /// One frame in two has a spawn and a despawn, and the others a new wall.
    fn act(&mut self, input: u64) {
        let mut rng = Rng::with_seed(input);
        let tile = self.streets[rng.usize(..self.streets.len())];
        if input.is_multiple_of(2) {
            return self.tiles.set::<Wall>(tile, true).unwrap();
        }
        let is_agent = input % 4 == 1;
        let id = EntityId::new(rng.u64(if is_agent { 20_000..22_000 } else { 0..20_000 }));
        _ = self.sim.entity(id).map(|it| self.world.despawn(it));
        match is_agent {
            true => self.spawn_agent(tile, &mut rng),
            false => self.spawn_drifter(&mut rng),
        }
    }

    fn tick(&mut self) {
        self.sim.tick(&mut self.world, 1.0 / 60.0).unwrap();
        let run = self
            .sim
            .query::<(&mut Pos, &mut Velocity)>(&mut self.world, self.drift);
        run.unwrap().for_each(|(at, velocity), step| {
            for (at, speed) in at.iter_mut().zip(&mut velocity.0) {
                *at += *speed * step.dt;
                if !(0.0..SIDE).contains(at) {
                    *speed = -*speed;
                }
            }
        });
        (self
            .agents
            .tick(&mut self.sim, &mut self.world, &self.tiles))
        .unwrap();
    }

    fn own(&mut self) -> Own {
        let rows = self.world.query_mut::<(Entity, &Pos, Option<&Velocity>)>();
        let row = |(entity, &at, velocity): (_, _, Option<&_>)| {
            (self.sim.id(entity).unwrap(), at, velocity.copied())
        };
        rows.into_iter().map(row).collect()
    }

    /// Puts the game's own components back, and returns the entities that it had to spawn.
    fn put_back(&mut self, own: &Own) -> Vec<(EntityId, Entity)> {
        let mut lost = Vec::new();
        let mut view = self.world.view_mut::<(&mut Pos, Option<&mut Velocity>)>();
        for &(id, at, velocity) in own {
            match self.sim.entity(id).and_then(|it| view.get_mut(it)) {
                Some(row) => {
                    *row.0 = at;
                    (row.1.into_iter().zip(velocity)).for_each(|(to, from)| *to = from);
                }
                None => lost.push((id, at, velocity)),
            }
        }
        drop(view);
        let spawn = |(id, at, velocity): (_, Pos, _)| match velocity {
            Some(velocity) => (id, self.world.spawn((at, velocity))),
            None => (id, self.world.spawn((at,))),
        };
        lost.into_iter().map(spawn).collect()
    }
}

/// The times of one kind of call.
#[derive(Default)]
struct Times(Vec<Duration>);

impl Times {
    fn of<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (result, time) = timed(work);
        self.0.push(time);
        result
    }

    /// The mean and the worst, in milliseconds.
    fn millis(&self) -> [f64; 2] {
        let (sum, worst) = (
            self.0.iter().sum::<Duration>(),
            self.0.iter().max().unwrap(),
        );
        [sum / self.0.len() as u32, *worst].map(|it| it.as_secs_f64() * 1e3)
    }
}

/// Each round guesses eight frames wrong, goes back, and plays them again. A second game, which
/// takes no snapshots and knows every input, gives the tick's time and the expected checksums.
pub(super) fn measure(maps: &Path) -> [Figure; 4] {
    let [mut game, mut straight] = [(); 2].map(|()| Game::new(maps));
    while game.sim.current_tick() < 60 || game.agents.stats().count(Status::Planning) > 0 {
        _ = [game.tick(), straight.tick()];
    }
    let mut ring = Snapshots::new(BEHIND as usize + 1).unwrap();
    let [mut checksums, mut expected] = [(); 2].map(|()| Checksums::new());
    let [mut ticks, mut sums, mut takes, mut rewinds, mut totals] = <[Times; 5]>::default();
    ring.take(0, game.parts()).unwrap();
    checksums.checksum(game.parts()).unwrap();
    for first in (0..).step_by(BEHIND as usize).take(ROUNDS) {
        let (own, frames) = (game.own(), first..first + BEHIND);
        for frame in frames.clone() {
            game.act(1_000_000 + frame);
            game.tick();
            ring.take(frame + 1, game.parts()).unwrap();
        }
        let found = totals.of(|| {
            let (turnover, asking) =
                timed(|| ring.turnover(first, Parts::new(&mut game.world, &mut game.sim)));
            for entity in turnover.unwrap().despawn {
                game.world.despawn(entity).unwrap();
            }
            let brought_back = game.put_back(&own);
            let ((), rewinding) = timed(|| {
                ring.rewind(first, game.parts(), brought_back).unwrap();
                // The next tick would repair the map, and that is part of the rewind's cost.
                game.agents
                    .pathfinder(ClassId::FIRST)
                    .unwrap()
                    .sync(&game.tiles)
                    .unwrap();
            });
            rewinds.0.push(asking + rewinding);
            Vec::from_iter(frames.clone().map(|frame| {
                game.act(frame);
                game.tick();
                takes.of(|| ring.take(frame + 1, game.parts()).unwrap());
                std::hint::black_box(game.own());
                sums.of(|| checksums.checksum(game.parts()).unwrap())
            }))
        });
        for frame in frames {
            straight.act(frame);
            ticks.of(|| straight.tick());
        }
        let truth = expected.checksum(straight.parts()).unwrap();
        assert_eq!(found.last(), Some(&truth), "a replay differs");
    }
    let [tick, worst_tick] = ticks.millis();
    let beside_a_tick = |times: &Times| {
        let [mean, worst] = times.millis();
        Figure {
            value: mean / tick,
            detail: format!(
                "{mean:.3} ms, worst {worst:.3}; a tick {tick:.3} ms, worst {worst_tick:.3}"
            ),
        }
    };
    let [total, worst] = totals.millis();
    let replay = Figure {
        value: rewinds.millis()[0] + BEHIND as f64 * (tick + takes.millis()[0]),
        detail: format!(
            "ms for a rewind and {BEHIND} ticks with their snapshots; {total:.2} with a checksum and a \
             copy of the game's own components in each, worst {worst:.2}"
        ),
    };
    [
        beside_a_tick(&sums),
        beside_a_tick(&takes),
        beside_a_tick(&rewinds),
        replay,
    ]
}
