//! Seeded games with every kind of order at once, under edits, despawns and a moving camera.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use fastrand::Rng;
use tierra::agent::{Destination, Failure};
use tierra::conformance::agents::Host;
use tierra::prelude::*;

use super::{ITEM, THREAT, rubble, steps_from};
use crate::build::{ANT, BIRD, CART, GUARD, RAIDER, WALKER};
use crate::history::{Seeded, assert_same, history};
use crate::hosts::Micro;
use crate::land::{Land, Tile, WALL};
use crate::setup::{HEXES, NEAR, PLAIN, Setup, each};
use crate::stage::Stage;

on_every_host!(neither_host_nor_a_reload_changes_what_orders_do);

const AGENTS: Range<usize> = 0..24;
/// The thousand seeds from here on are played on hexes.
const ON_HEXES: u64 = 1000;
/// From here on, agents differ in size, layer and team.
const WITH_BODIES: u64 = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Trip(Tile),
    Closest,
    Tour,
    Follow(usize),
    Flee,
    Claim,
    March,
}

struct Game<H: Host> {
    stage: Stage<H>,
    rng: Rng,
    setup: Setup,
    /// Each agent's latest order, and the first tick that could act on it.
    orders: Vec<(Kind, u32)>,
}

impl<H: Host> Seeded for Game<H> {
    const TICKS: u32 = 100;

    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut land = rubble([rng.i32(20..60), rng.i32(16..40)], rng.u8(..30), seed);
        // No edit touches this tile, so a reloaded stage makes the same class.
        land.set([0, 0], 6);
        let setups = match seed {
            ON_HEXES..WITH_BODIES => &HEXES[..],
            _ => &NEAR,
        };
        let setup = setups[rng.u8(..4) as usize % setups.len()].tier(Tier::ALL[seed as usize % 4]);
        let budget = [300, 4000, AgentSettings::DEFAULT_BUDGET][rng.u8(..3) as usize];
        let of_sim = Settings::new(Sweep::Off).sleep(Sleep::after(rng.u32(3..30)));
        let of_agents = AgentSettings::new().budget(budget).spawn_radius(4);
        let mut stage = Stage::on(&land, setup, of_sim, of_agents);
        let places = land.shuffled(seed);
        for &place in &places[AGENTS] {
            let agent = stage.spawn(place, [0.3, 0.6, 1.0, 1.0, 2.5][rng.u8(..5) as usize]);
            if seed >= WITH_BODIES {
                let builds = [WALKER, WALKER, RAIDER, GUARD, CART, BIRD, ANT];
                stage.rebuild(agent, builds[agent % builds.len()]);
            }
            stage.track(agent, if agent < 3 { THREAT } else { 0 });
        }
        (places[AGENTS.end..][..8].iter()).for_each(|&it| _ = stage.prop(it, ITEM));
        stage.tick();
        let mut game = Self {
            stage,
            rng,
            setup,
            orders: vec![(Kind::March, 0); AGENTS.len()],
        };
        AGENTS.for_each(|agent| game.send(agent));
        game
    }

    /// Whatever the game does between two ticks.
    fn meddle(&mut self) {
        for agent in self.agents() {
            if self.rng.u8(..40) == 0 {
                self.send(agent);
            }
        }
        let (tile, member, mut squad) = (self.any_tile(), self.any_member(), self.agents());
        let (entity, stage) = (self.stage.entity(member), &mut self.stage);
        match self.rng.u8(..20) {
            0..3 => stage.edit(tile, WALL),
            3..7 => stage.edit(tile, self.rng.u8(1..=6)),
            7 => {
                stage.set_tier(self.setup.tier);
                stage.promote(tile, 9.0, Tier::ALL[self.rng.u8(..3) as usize]);
            }
            8 => stage.despawn(member),
            9 => _ = stage.prop(tile, ITEM),
            10..13 if !AGENTS.contains(&member) => stage.move_prop(member, tile),
            13 if AGENTS.contains(&member) => {
                // Each step can no longer be checked, once agents may be put down anywhere.
                stage.set_tier(Tier::Reduced);
                match self.rng.bool() {
                    true => stage.agents.park(entity).unwrap(),
                    false => _ = stage.agents.place(&stage.tiles, entity, stage.coord(tile)),
                }
            }
            14 => {
                squad.retain(|&it| self.rng.u8(..5) == 0 && stage.status(it) != Status::Parked);
                (squad.iter()).for_each(|&it| self.orders[it] = (Kind::March, stage.now + 1));
                if !squad.is_empty() {
                    stage.march(squad, tile);
                }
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
        let (stage, mut claimed) = (&self.stage, BTreeSet::new());
        for agent in self.agents() {
            (stage.at(agent), stage.status(agent), stage.claim(agent)).hash(&mut hash);
            if let Some(item) = stage.claim(agent) {
                assert!(claimed.insert(item), "{item} has two claimants");
                assert_eq!(self.orders[agent].0, Kind::Claim);
                assert_eq!(stage.agents.claimant(item), Some(stage.entity(agent)));
            }
        }
        hash.finish()
    }

    fn reloaded(mut self) -> Self {
        self.stage = self.stage.reloaded();
        self
    }
}

impl<H: Host> Game<H> {
    fn any_tile(&mut self) -> Tile {
        let [width, height] = self.stage.land.size;
        [self.rng.i32(1..width), self.rng.i32(0..height)]
    }

    fn any_member(&mut self) -> usize {
        let mut living = Vec::from_iter(self.stage.everyone());
        living.retain(|&it| !self.stage.members[it].is_gone);
        self.rng.choice(living).unwrap()
    }

    fn agents(&self) -> Vec<usize> {
        (AGENTS.filter(|&it| !self.stage.members[it].is_gone)).collect()
    }

    fn send(&mut self, agent: usize) {
        let (tiles, other) = ([self.any_tile(), self.any_tile()], self.any_member());
        let ([a, b], entity) = (
            tiles.map(|it| self.stage.coord(it)),
            self.stage.entity(other),
        );
        let within = self.rng.u32(..4);
        let (kind, mut order) = match self.rng.u8(..9) {
            0 => (Kind::Trip(tiles[0]), Destination::new(a).within(0)),
            1 => (Kind::Closest, Destination::new(a).or_closest()),
            2 => (
                Kind::Tour,
                Destination::new(a).or_closest().then(b).repeat(),
            ),
            3 => (
                Kind::Follow(other),
                Destination::follow(entity).within(within),
            ),
            4 => (
                Kind::Follow(other),
                Destination::follow(entity).or_closest(),
            ),
            5 => (Kind::Flee, Destination::flee([entity], 3 + 3 * within)),
            6 => (Kind::Flee, Destination::flee_category(THREAT, 6)),
            _ => (
                Kind::Claim,
                Destination::claim_nearest(ITEM).within(within / 2),
            ),
        };
        if self.rng.u8(..10) == 0 {
            order = order.urgent();
        }
        self.stage.order(agent, order);
        self.orders[agent] = (kind, self.stage.now + 1);
    }

    /// Whether an agent has reported the end of its latest order, or a true reason why not.
    fn has_answered(&self, agent: usize) -> bool {
        use EventKind::{Arrived, Contact, Escaped, FellShort, Unreachable, Waypoint};
        let (stage, (kind, since)) = (&self.stage, self.orders[agent]);
        let news = stage.members[agent].news.iter().rev();
        let is_done = |it| {
            matches!(
                it,
                Arrived(_) | Contact(_) | Escaped | FellShort(_) | Waypoint(_)
            )
        };
        if stage.status(agent) == Status::Parked || stage.said(agent, is_done) >= Some(since) {
            return true;
        }
        let failure = news
            .take_while(|it| it.0 >= since)
            .find_map(|it| match it.1 {
                Unreachable(failure) => Some(failure),
                _ => None,
            });
        let reachable = steps_from(&stage.land, self.setup.moves, stage.at(agent));
        let is_free = |&item: &usize| {
            !stage.members[item].is_gone && stage.agents.claimant(stage.id(item)).is_none()
        };
        let mut items = (AGENTS.end..stage.members.len()).filter(is_free);
        match (kind, failure) {
            // The same order again goes on where it was, and repeats nothing while it has no news.
            (Kind::Flee, _) if stage.status(agent) == Status::Arrived => true,
            _ if stage.status(agent) != Status::Unreachable => false,
            (Kind::Trip(goal), Some(_)) => !reachable.contains_key(&goal),
            (Kind::Follow(it), Some(Failure::TargetGone)) => stage.members[it].is_gone,
            (Kind::Follow(it), Some(Failure::FollowsItself)) => it == agent,
            (Kind::Follow(it), Some(Failure::TargetAway)) => stage.status(it) == Status::Parked,
            (Kind::Follow(it), Some(_)) => !reachable.contains_key(&stage.at(it)),
            (Kind::Claim, Some(Failure::NothingToClaim)) => {
                !items.any(|it| reachable.contains_key(&stage.at(it)))
            }
            (Kind::Flee, Some(Failure::Cornered)) => true,
            _ => false,
        }
    }
}

#[test]
fn every_order_is_carried_out_or_answered_with_a_true_reason() {
    each((0..32).chain(ON_HEXES..ON_HEXES + 8), |seed| {
        let mut game = Game::<Micro>::new(seed);
        for tick in 0..100 {
            game.meddle();
            game.tick();
            if tick % 8 == 0 {
                game.stage.validate();
            }
        }
        let mut open = game.agents();
        while !open.is_empty() {
            let stage = &game.stage;
            let state = |&it: &usize| {
                let last = stage.members[it].news.last();
                (it, game.orders[it], stage.at(it), stage.status(it), last)
            };
            assert!(
                stage.now < 1200,
                "{:?}",
                Vec::from_iter(open.iter().map(state))
            );
            (0..30).for_each(|_| _ = game.tick());
            open.retain(|&agent| !game.has_answered(agent));
            // A target that keeps moving may be too fast for its follower, so it is stopped.
            for agent in game.agents() {
                if !open.contains(&agent) && matches!(game.orders[agent].0, Kind::Tour | Kind::Flee)
                {
                    let entity = game.stage.entity(agent);
                    Micro::set_destination(&mut game.stage.world, entity, None);
                }
            }
        }
        game.stage.validate();
    });
}

#[track_caller]
fn assert_same_as_unsaved(seed: u64, actual: Vec<u64>) {
    assert_same(actual, history::<Game<Micro>>(seed, |_| false));
}

#[test]
fn orders_resume_exactly_wherever_they_are_saved() {
    let mixed = (ON_HEXES..ON_HEXES + 2).chain(WITH_BODIES..WITH_BODIES + 6);
    each((100..112).chain(mixed), |seed| {
        let reloads = |tick| tick < 4 || tick % 7 == seed as u32 % 7;
        assert_same_as_unsaved(seed, history::<Game<Micro>>(seed, reloads));
    });
}

fn neither_host_nor_a_reload_changes_what_orders_do<H: Host>() {
    each([201, 202, 204, WITH_BODIES + 9], |seed| {
        assert_same_as_unsaved(seed, history::<Game<H>>(seed, |tick| tick % 47 == 20));
    });
}

#[test]
fn the_searches_of_orders_keep_to_the_budget_and_hold_up_no_short_trip() {
    const BUDGET: u64 = 3000;
    let (land, settings) = (Land::noise(128), AgentSettings::new().budget(BUDGET));
    let mut stage = Stage::<Micro>::with(&land, PLAIN, settings);
    let (item, fox) = (stage.prop([127, 127], ITEM), stage.prop([3, 60], 0));
    let agents = Vec::from_iter((0..60).map(|y| stage.spawn([0, y], 1.0)));
    stage.tick();
    stage.order(agents[0], Destination::claim_nearest(ITEM));
    stage.order(agents[1], Destination::new([4000, 64]).or_closest());
    stage.order(agents[2], Destination::flee([stage.entity(fox)], 90));
    stage.order(agents[3], Destination::follow(stage.entity(item)));
    stage.march(agents[4..].to_vec(), [120, 20]);
    let near = stage.trip([64, 64], [66, 64]);
    for _ in 0..100 {
        let work = stage.tick().work;
        assert!(work <= BUDGET + 2000, "{work} in tick {}", stage.now);
    }
    assert!(stage.arrived(near).is_some_and(|tick| tick <= 6));
    let idle = Vec::from_iter(agents.into_iter().filter(|&it| stage.moves(it) == 0));
    assert_eq!(idle, [0; 0]);
}
