//! Orders that are more than one goal: following, fleeing, claims, waypoints and groups.

mod claims;
mod fleeing;
mod following;
mod groups;
mod legs;
mod medley;
mod mixed;

use std::collections::{BTreeMap, VecDeque};

use fastrand::Rng;
use tierra::conformance::Entity;
use tierra::conformance::agents::Host;
use tierra::path::Moves;
use tierra::prelude::*;
use tierra::sim::EntityId;

use crate::land::{Land, Tile, tiles};
use crate::stage::Stage;

const ITEM: u32 = 2;
const THREAT: u32 = 4;

impl<H: Host> Stage<H> {
    /// Spawns a tracked entity that is no agent.
    fn prop(&mut self, tile: Tile, categories: u32) -> usize {
        let prop = self.spawn(tile, 1.0);
        H::set_agent(&mut self.world, self.members[prop].entity, None);
        self.track(prop, categories)
    }

    /// Gives a member that was just spawned its stable id at once.
    fn track(&mut self, member: usize, categories: u32) -> usize {
        let (entity, tracking) = (self.entity(member), Tracking::new().categories(categories));
        (self.sim.track_with(&mut self.world, entity, tracking)).unwrap();
        member
    }

    fn move_prop(&mut self, prop: usize, tile: Tile) {
        let (entity, position) = (self.entity(prop), self.agents.centre_of(self.coord(tile)));
        H::set_position(&mut self.world, entity, Some(position));
        self.sim.moved(entity).unwrap();
        self.members[prop].trail.push(tile);
    }

    fn despawn(&mut self, member: usize) {
        H::despawn(&mut self.world, self.members[member].entity);
        self.members[member].is_gone = true;
    }

    fn entity(&self, member: usize) -> Entity<H> {
        self.members[member].entity
    }

    fn id(&self, member: usize) -> EntityId {
        self.sim.id(self.entity(member)).unwrap()
    }

    fn claim(&self, agent: usize) -> Option<EntityId> {
        self.agents.claim(self.entity(agent)).unwrap()
    }

    /// All that an agent has reported.
    fn news(&self, agent: usize) -> Vec<EventKind> {
        self.members[agent].news.iter().map(|it| it.1).collect()
    }

    /// What it reported in the latest tick.
    fn latest(&self, agent: usize) -> impl Iterator<Item = EventKind> {
        let news = self.members[agent].news.iter().rev();
        news.take_while(|it| it.0 == self.now).map(|it| it.1)
    }

    /// Ticks until an agent reports such an event, which must be within so many `ticks`.
    #[track_caller]
    fn until(&mut self, agent: usize, ticks: u32, is_wanted: impl Fn(EventKind) -> bool) {
        for _ in 0..ticks {
            self.tick();
            if self.latest(agent).any(&is_wanted) {
                return self.validate();
            }
        }
        let (at, status, news) = (self.at(agent), self.status(agent), self.news(agent));
        panic!("after {ticks} ticks, agent {agent} is {status} on {at:?}, and has said {news:?}");
    }
}

/// `#` is a wall, and a digit is a cost.
fn draw(rows: &[&str]) -> Land {
    let size = [rows[0].len() as i32, rows.len() as i32];
    Land::new(size, |[x, y]| {
        match rows[y as usize].as_bytes()[x as usize] {
            b'#' => 0,
            digit @ b'1'..=b'9' => digit - b'0',
            _ => 1,
        }
    })
}

/// Seeded costs, and walls on so many tiles in a hundred.
fn rubble(size: [i32; 2], walls: u8, seed: u64) -> Land {
    let mut rng = Rng::with_seed(seed);
    Land::new(size, |_| u8::from(rng.u8(..100) >= walls) * rng.u8(1..=6))
}

/// The fewest steps from `start` to each tile that can be reached.
fn steps_from(land: &Land, moves: Moves, start: Tile) -> BTreeMap<Tile, u32> {
    let (mut steps, mut open) = (BTreeMap::from([(start, 0)]), VecDeque::from([start]));
    while let Some(from) = open.pop_front() {
        for to in tiles([from[0] - 1, from[1] - 1], [3, 3]) {
            if land.step(moves, from, to).is_some() && !steps.contains_key(&to) {
                steps.insert(to, steps[&from] + 1);
                open.push_back(to);
            }
        }
    }
    steps
}

fn is_contact(kind: EventKind) -> bool {
    matches!(kind, EventKind::Contact(_))
}

fn is_arrival(kind: EventKind) -> bool {
    matches!(kind, EventKind::Arrived(_))
}

fn is_shortfall(kind: EventKind) -> bool {
    matches!(kind, EventKind::FellShort(_))
}
