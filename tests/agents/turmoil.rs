//! Seeded games in which everything happens at once: crowds at doors, edits, reservations, new
//! orders, mixed speeds and a moving camera. With [`BODIES`], agents also differ in size, layer and
//! team.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use tierra::agent::Destination;
use tierra::conformance::agents::Host;
use tierra::prelude::*;

use crate::build::{ANT, BIRD, Build, CART, GUARD, RAIDER, WAGON, WALKER};
use crate::history::{Seeded, assert_same, history};
use crate::hosts::Micro;
use crate::land::{Land, Tile, WALL};
use crate::setup::{HEXES, NEAR, Setup, each};
use crate::stage::Stage;

on_every_host!(neither_host_nor_threads_nor_a_reload_change_a_game);

/// A seed's thousands say what its game has beside plain walkers on squares: a sum of these.
const BODIES: u64 = 1000;
/// Some agents' steps take as long as they are dear.
const TIMED: u64 = 2000;
const ON_HEXES: u64 = 4000;

fn has(seed: u64, feature: u64) -> bool {
    (seed / 1000) & (feature / 1000) != 0
}

/// `count` seeds from `first` on, for each mix of features.
fn every_mix(first: u64, count: u64) -> impl Iterator<Item = u64> {
    (1..8).flat_map(move |mix| (first..first + count).map(move |it| 1000 * mix + it))
}

/// An agent's latest order, and the first tick that could act on it.
#[derive(Clone, Copy)]
struct Order {
    goal: Tile,
    since: u32,
}

struct Game<H: Host> {
    stage: Stage<H>,
    rng: Rng,
    setup: Setup,
    orders: Vec<Order>,
    /// Several agents go to each of these.
    haunts: [Tile; 3],
    /// Whether nothing but walls can stop an agent for good.
    is_easy: bool,
    /// What its agents can be.
    builds: &'static [Build],
}

impl<H: Host> Seeded for Game<H> {
    const TICKS: u32 = 140;

    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let size = [rng.i32(12..56), rng.i32(8..40)];
        let (room, mut rubble) = (rng.i32(6..20), rng.u8(..20));
        const FRIENDS: &[Build] = &[WALKER, WALKER, BIRD, ANT, ANT.side(2)];
        const ALL: &[Build] = &[
            WALKER,
            WALKER,
            WALKER,
            RAIDER,
            GUARD,
            CART,
            WAGON,
            CART.team(1),
            BIRD,
            ANT,
            ANT.team(1),
            ANT.side(2),
        ];
        let builds = match seed {
            _ if !has(seed, BODIES) => &[WALKER],
            _ if seed.is_multiple_of(2) => FRIENDS,
            _ => ALL,
        };
        let (mut walls, has_bodies) = (75, builds.len() > 1);
        if has_bodies {
            (walls, rubble) = (40, rubble / 4);
        }
        let dearest = [1, 8][rng.u8(..2) as usize];
        let mut land = Land::new(size, |[x, y]| {
            let walls = if x % room == 5 || y % room == 5 {
                walls
            } else {
                rubble
            };
            u8::from(rng.u8(..100) >= walls) * rng.u8(1..=dearest)
        });
        // No edit touches this tile, so a reloaded stage makes the same class.
        land.set([0, 0], dearest);

        let is_easy = seed.is_multiple_of(2);
        let setups = if has(seed, ON_HEXES) {
            &HEXES[..]
        } else {
            &NEAR
        };
        let setup = setups[rng.u8(..4) as usize % setups.len()];
        let mut setup = setup.tier(Tier::ALL[seed as usize / 2 % 4]);
        setup.swaps = is_easy || rng.u8(..4) == 0;
        let of_agents = AgentSettings::new()
            .step_aside(is_easy || rng.u8(..3) > 0)
            .budget([500, 4000, AgentSettings::DEFAULT_BUDGET][rng.u8(..3) as usize])
            .exact_routes(rng.u8(..4) == 0)
            .spawn_radius(4 * u8::from(has_bodies))
            .traffic_guidance(rng.u8(..4) > 0);
        let of_sim = Settings::new(Sweep::Off).sleep(Sleep::after(rng.u32(3..30)));
        let places = land.shuffled(seed);
        let mut game = Self {
            stage: Stage::on(&land, setup, of_sim, of_agents),
            rng,
            setup,
            orders: Vec::new(),
            haunts: [1, 2, 3].map(|n| places[places.len() - n]),
            is_easy,
            builds,
        };
        for &start in &places[..(places.len() / 6).min(60)] {
            let speed = [0.25, 0.6, 1.0, 1.0, 1.0, 2.5][game.rng.u8(..6) as usize];
            let build = game.any_build();
            let agent = game.stage.spawn_as(start, speed, build);
            if has(seed, TIMED) && game.rng.bool() {
                game.stage.pace(agent, 4.0 * speed * f32::from(dearest));
            }
            let order = game.send(agent);
            game.orders.push(order);
        }
        game.stage.tick();
        game
    }

    /// Whatever the game does between two ticks.
    fn meddle(&mut self) {
        for agent in self.stage.everyone() {
            if self.stage.has_just_arrived(agent) || self.rng.u8(..100) == 0 {
                self.orders[agent] = self.send(agent);
            }
        }
        let (tile, stage) = (self.any_tile(), &mut self.stage);
        match self.rng.u8(..16) {
            0..3 => stage.edit(tile, WALL),
            3..9 => stage.edit(tile, self.rng.u8(1..=stage.land.cost([0, 0]))),
            9 => {
                stage.set_tier(self.setup.tier);
                stage.promote(tile, 9.0, Tier::ALL[self.rng.u8(..3) as usize]);
            }
            10 if self.rng.u8(..4) == 0 => stage.set_tier(Tier::ALL[self.rng.u8(..4) as usize]),
            // A tile that is taken or reserved is refused, which is as good a thing to try.
            11 if !self.is_easy => _ = stage.agents.reserve(stage.coord(tile), None),
            12 => {
                let first = stage.agents.reservations().next();
                first.inspect(|it| _ = stage.agents.release(it.0));
            }
            13 if self.builds.len() > 1 => {
                let agent = self.rng.u32(..self.orders.len() as u32) as usize;
                let build = self.any_build();
                self.stage.rebuild(agent, build);
            }
            _ => {}
        }
    }

    /// Runs a tick, and returns a hash of all that it did.
    fn tick(&mut self) -> u64 {
        let (report, mut hash) = (self.stage.tick(), DefaultHasher::new());
        (report.moved, report.planned, report.work).hash(&mut hash);
        for event in &report.events {
            (event.id, format!("{:?}", event.kind)).hash(&mut hash);
        }
        for jump in &report.jumps {
            (jump.id, jump.from, jump.to).hash(&mut hash);
        }
        for agent in self.stage.everyone() {
            (self.stage.at(agent), self.stage.status(agent)).hash(&mut hash);
        }
        hash.finish()
    }

    fn reloaded(mut self) -> Self {
        self.stage = self.stage.reloaded();
        self
    }
}

impl<H: Host> Game<H> {
    fn any_build(&mut self) -> Build {
        match self.builds {
            &[only] => only,
            builds => builds[self.rng.u8(..builds.len() as u8) as usize],
        }
    }

    fn any_tile(&mut self) -> Tile {
        let [width, height] = self.stage.land.size;
        [self.rng.i32(1..width), self.rng.i32(0..height)]
    }

    fn send(&mut self, agent: usize) -> Order {
        let haunt = self.haunts.get(self.rng.u8(..8) as usize).copied();
        let goal = haunt.unwrap_or_else(|| self.any_tile());
        let mut destination = Destination::new(self.stage.coord(goal));
        if self.rng.u8(..10) == 0 {
            destination = destination.urgent();
        }
        self.stage.order(agent, destination);
        let since = self.stage.now + 1;
        Order { goal, since }
    }

    /// What an agent has made of its latest order, unless it is still at it and has said nothing.
    fn verdict(&self, agent: usize) -> Option<Verdict> {
        let (stage, since) = (&self.stage, Some(self.orders[agent].since));
        let said = |is_wanted: fn(EventKind) -> bool| stage.said(agent, is_wanted);
        match stage.status(agent) {
            _ if stage.arrived(agent) >= since => Some(Verdict::Arrived),
            Status::Unreachable => {
                said(|it| matches!(it, EventKind::Unreachable(_))).map(|_| Verdict::Unreachable)
            }
            Status::Parked => {
                said(|it| matches!(it, EventKind::Refused(_))).map(|_| Verdict::Parked)
            }
            _ if !self.is_easy && stage.blocked(agent) >= since => Some(Verdict::Blocked),
            _ => None,
        }
    }

    fn can_reach_its_goal(&self, agent: usize) -> bool {
        let (from, goal) = (self.stage.at(agent), self.orders[agent].goal);
        let (stage, build) = (&self.stage, self.stage.members[agent].build);
        let is_open = |it| stage.land.cost(stage.tile(it)) != WALL;
        let fits = |tile| u8::from(build.under(stage.coord(tile)).tiles().all(is_open));
        let land = Land::new(stage.land.size, fits);
        land.cheapest(self.setup.moves, from, goal).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Arrived,
    Unreachable,
    Blocked,
    Parked,
}

/// Where agents may swap and nothing is reserved, `Blocked` is no excuse: all must arrive.
#[test]
fn every_agent_arrives_or_reports_why_not() {
    each((0..48).chain([122, 283]).chain(every_mix(0, 8)), |seed| {
        let mut game = Game::<Micro>::new(seed);
        for tick in 0..120 {
            game.meddle();
            game.stage.tick();
            if tick % 8 == 0 {
                game.stage.validate();
            }
        }
        let is_false = |game: &Game<_>, agent| match game.verdict(agent) {
            Some(Verdict::Unreachable) => game.can_reach_its_goal(agent),
            _ => false,
        };
        let mut open: Vec<usize> = game.stage.everyone().collect();
        while !open.is_empty() {
            let state = |&it: &usize| (it, game.stage.at(it), game.stage.status(it));
            let states = open.iter().map(state);
            assert!(game.stage.now < 1500, "{:?}", Vec::from_iter(states));
            game.stage.ticks(30);
            open.retain(|&agent| game.verdict(agent).is_none() || is_false(&game, agent));
        }
        game.stage.validate();
        let arrived = |&agent: &usize| game.stage.arrived(agent).is_some();
        assert!(game.stage.everyone().any(|it| arrived(&it)));
    });
}

#[test]
fn a_game_resumes_exactly_wherever_it_is_saved() {
    each((100..116).chain(every_mix(100, 2)), |seed| {
        let reloads = |tick| tick < 4 || tick % 9 == seed as u32 % 9;
        assert_same(
            history::<Game<Micro>>(seed, reloads),
            history::<Game<Micro>>(seed, |_| false),
        );
    });
}

fn neither_host_nor_threads_nor_a_reload_change_a_game<H: Host>() {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let (one, three) = (pool(1).unwrap(), pool(3).unwrap());
    each(
        [201, 202, 205, BODIES + 201, BODIES + TIMED + ON_HEXES + 1],
        |seed| {
            let expected = one.install(|| history::<Game<Micro>>(seed, |_| false));
            assert_same(
                three.install(|| history::<Game<H>>(seed, |tick| tick % 47 == 20)),
                expected,
            );
        },
    );
}
