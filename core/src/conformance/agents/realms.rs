//! A board in each of several realms, and agents that go from one to another.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::stage::{Ground, Stage, centre, draw, field, walker};
use super::{Entity, Host, checks};
use crate::agent::EventKind::{self, Arrived, Displaced, Refused};
use crate::agent::{
    Agent, AgentError, AgentReport, AgentSettings, Boards, Destination, Refusal, Status,
};
use crate::conformance::rig::{Rig, grid};
use crate::path::Moves;
use crate::save::SavedAgents;
use crate::sim::{EntityId, RealmId, Settings, Sweep, Tracking};
use crate::tier::{Sleep, Tier};
use crate::tile::{Coord, World};

checks!(
    each_realm_has_its_own_walls_and_occupants,
    a_transfer_carries_an_agent_across,
    those_who_cross_to_one_tile_stand_round_it,
    a_realm_without_a_board_is_reported_once,
    boards_come_and_go,
    neither_the_order_of_realms_nor_a_reload_changes_a_history,
);

const HALL: RealmId = RealmId::MAIN;
const CELLAR: RealmId = RealmId::new(1);
/// The first realm that a [`House`] has no board in.
const VOID: RealmId = RealmId::new(3);

struct House<H: Host> {
    rig: Rig<H>,
    boards: Boards<H::Storage, Ground>,
}

impl<H: Host> House<H> {
    fn new(floors: impl IntoIterator<Item = World<Ground>>) -> Self {
        let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).sleep(Sleep::after(3)));
        let realms = [HALL]
            .into_iter()
            .chain([(); 3].map(|()| rig.sim.add_realm(grid())));
        let mut boards = Boards::new(walker(Moves::Four), AgentSettings::new());
        for (realm, tiles) in realms.zip(floors) {
            boards.add(&mut rig.sim, realm, tiles).unwrap();
        }
        Self { rig, boards }
    }

    fn spawn(&mut self, realm: RealmId, tile: [i32; 2]) -> Entity<H> {
        let entity = H::spawn(&mut self.rig.world, centre(tile));
        let tracking = Tracking::new().realm(realm);
        let Rig { sim, world } = &mut self.rig;
        sim.track_with(world, entity, tracking).unwrap();
        H::set_agent(world, entity, Some(Agent::new()));
        entity
    }

    fn send(&mut self, entity: Entity<H>, goal: [i32; 2]) {
        H::set_destination(&mut self.rig.world, entity, Some(Destination::new(goal)));
    }

    fn carry(&mut self, entity: Entity<H>, realm: RealmId, tile: [i32; 2]) {
        H::set_position(&mut self.rig.world, entity, Some(centre(tile)));
        self.rig.sim.transfer(entity, realm).unwrap();
    }

    fn walk(&mut self) -> AgentReport<Entity<H>> {
        let Rig { sim, world } = &mut self.rig;
        let report = self.boards.tick(sim, world).unwrap().clone();
        for (agents, tiles) in self.boards.iter_mut() {
            agents.validate(sim, world, tiles).unwrap();
            for (id, entity) in agents.iter() {
                let status = agents.status(entity).ok();
                assert_eq!(H::status_of(world, entity), status, "{id}");
            }
        }
        report
    }

    /// Runs some ticks, and lists their events.
    fn ticks(&mut self, count: u32) -> Vec<(Entity<H>, EventKind)> {
        let tick = |_| {
            self.rig.tick();
            self.walk().events
        };
        let events = (0..count).flat_map(tick);
        events.map(|it| (it.entity, it.kind)).collect()
    }

    /// The one realm in which an entity has a tile, and that tile.
    fn find(&self, entity: Entity<H>) -> Option<(RealmId, [i32; 2])> {
        let known = self.boards.iter().filter(|it| it.0.status(entity).is_ok());
        assert_eq!(known.count(), 1, "the realms that know the agent");
        let agents = self.boards.of(entity).unwrap();
        let tile = agents.tile(entity).unwrap()?;
        Some((agents.realm(), [tile.x, tile.y]))
    }
}

fn each_realm_has_its_own_walls_and_occupants<H: Host>() {
    let mut house = House::<H>::new([draw(&["..#.."]), draw(&[".....", "....."])]);
    // An agent that names no realm joins the first, and one that asks for another gets there.
    let [upstairs, downstairs] = [(); 2].map(|()| H::spawn(&mut house.rig.world, centre([0, 0])));
    H::request(
        &mut house.rig.world,
        downstairs,
        Tracking::new().realm(CELLAR),
    );
    for entity in [upstairs, downstairs] {
        H::set_agent(&mut house.rig.world, entity, Some(Agent::new()));
        house.send(entity, [4, 0]);
    }
    let Rig { sim, world } = &mut house.rig;
    house.boards.sync(sim, world).unwrap();
    assert_eq!(house.find(upstairs), Some((HALL, [0, 0])));
    assert_eq!(house.find(downstairs), Some((CELLAR, [0, 0])));
    house.ticks(4);
    assert_eq!(
        H::status_of(&house.rig.world, upstairs),
        Some(Status::Unreachable)
    );
    assert_eq!(house.find(downstairs), Some((CELLAR, [4, 0])));

    H::despawn(&mut house.rig.world, downstairs);
    house.ticks(1);
    assert_eq!(house.boards.agents(CELLAR).unwrap().stats().agents, 0);
}

fn a_transfer_carries_an_agent_across<H: Host>() {
    for (from, to) in [(HALL, CELLAR), (CELLAR, HALL)] {
        for is_after_the_boundary in [false, true] {
            let mut house = House::<H>::new([field([9, 3, 1]), field([9, 3, 1])]);
            let agent = house.spawn(from, [0, 0]);
            house.send(agent, [8, 0]);
            house.ticks(2);
            let (agents, _) = house.boards.get_mut(from).unwrap();
            agents.reserve([7, 0], Some(agent)).unwrap();
            if is_after_the_boundary {
                house.rig.tick();
            }
            house.carry(agent, to, [8, 2]);
            house.send(agent, [2, 2]);
            if !is_after_the_boundary {
                house.rig.tick();
            }
            assert_eq!(house.walk().events, []);
            assert_eq!(house.find(agent), Some((to, [7, 2])));
            let left = house.boards.agents(from).unwrap().stats();
            assert_eq!((left.agents, left.reservations), (0, 0));
            for _ in 0..4 {
                house.ticks(1);
                assert!(!house.rig.at(agent).asleep, "it has a route");
            }
            assert_eq!(house.ticks(3), [(agent, Arrived([2, 2].into()))]);
            assert_eq!(house.rig.at(agent).realm, to);
        }
    }
}

fn those_who_cross_to_one_tile_stand_round_it<H: Host>() {
    let mut house = House::<H>::new([field([5, 5, 1]), field([5, 5, 1])]);
    let party = [0, 1, 2, 3, 4].map(|x| house.spawn(HALL, [x, 0]));
    house.ticks(1);
    party.iter().for_each(|&it| house.carry(it, CELLAR, [2, 2]));
    let events = house.ticks(1);
    assert!(events.iter().all(|it| matches!(it.1, Displaced { .. })));
    assert_eq!(events.len(), 4);
    let mut tiles = party.map(|it| house.find(it).unwrap().1);
    tiles.sort_unstable();
    assert_eq!(tiles, [[1, 2], [2, 1], [2, 2], [2, 3], [3, 2]]);
}

fn a_realm_without_a_board_is_reported_once<H: Host>() {
    let lost = Refused(Refusal::NoBoard(VOID));
    for floors in 1..=2 {
        let mut house = House::<H>::new((0..floors).map(|_| field([5, 1, 1])));
        let home = RealmId::new(floors - 1);
        let (born, sent) = (house.spawn(VOID, [0, 0]), house.spawn(home, [1, 0]));
        assert_eq!(house.ticks(3), [(born, lost)]);
        house.carry(sent, VOID, [1, 0]);
        assert_eq!(house.ticks(3), [(sent, lost)]);
        for entity in [born, sent] {
            assert_eq!(H::status_of(&house.rig.world, entity), Some(Status::Parked));
            house.rig.sim.transfer(entity, home).unwrap();
        }
        assert_eq!(house.ticks(1), []);
        assert_eq!(
            [born, sent].map(|it| house.find(it)),
            [0, 1].map(|x| Some((home, [x, 0])))
        );
    }

    // A lone `Agents` says so too.
    let mut stage = Stage::<H>::new(&["..."]);
    let (agent, abroad) = (stage.spawn([0, 0]), stage.rig.sim.add_realm(grid()));
    stage.tick();
    stage.rig.sim.transfer(agent, abroad).unwrap();
    stage.ticks(3);
    assert_eq!(stage.news(agent), [Refused(Refusal::NoBoard(abroad))]);
}

fn boards_come_and_go<H: Host>() {
    let mut house = House::<H>::new([field([5, 1, 1])]);
    let agent = house.spawn(CELLAR, [0, 0]);
    house.send(agent, [4, 0]);
    house.ticks(2);
    let mut add = |realm| {
        house
            .boards
            .add(&mut house.rig.sim, realm, field([5, 1, 1]))
            .err()
    };
    assert_eq!(add(CELLAR), None);
    assert_eq!(add(CELLAR), Some(AgentError::SimTaken));
    assert!(matches!(add(RealmId::new(9)), Some(AgentError::Sim(_))));
    house.ticks(2);
    assert_eq!(house.find(agent), Some((CELLAR, [2, 0])));

    drop(house.boards.remove(CELLAR).unwrap());
    assert_eq!(house.ticks(2), [(agent, Refused(Refusal::NoBoard(CELLAR)))]);
    assert_eq!(house.find(agent), None);
    assert_eq!(
        house.boards.tiles(CELLAR).err(),
        Some(Refusal::NoBoard(CELLAR).into())
    );
}

const SIDE: i32 = 6;

/// A house in which agents come, go and cross at random, and the realm that each should be in.
struct History<H: Host> {
    house: House<H>,
    rng: Rng,
    model: BTreeMap<EntityId, RealmId>,
}

impl<H: Host> History<H> {
    fn empty_house() -> House<H> {
        House::new([(); 3].map(|()| field([SIDE as u32, SIDE as u32, 1])))
    }

    fn new(seed: u64) -> Self {
        let mut house = Self::empty_house();
        house.rig.sim.tiers_in(CELLAR).unwrap().reset(Tier::Reduced);
        let (rng, model) = (Rng::with_seed(seed), BTreeMap::new());
        Self { house, rng, model }
    }

    fn act(&mut self) {
        let Self { house, rng, model } = self;
        for _ in 0..rng.u32(..4) {
            let (realm, tile) = (
                RealmId::new(rng.u32(..4)),
                [(); 2].map(|()| rng.i32(0..SIDE)),
            );
            let id = model.keys().nth(rng.usize(..12)).copied();
            let Some((id, entity)) = id.map(|id| (id, house.rig.sim.entity(id).unwrap())) else {
                let entity = house.spawn(realm, tile);
                model.insert(house.rig.sim.id(entity).unwrap(), realm);
                continue;
            };
            match rng.u32(..8) {
                0 => {
                    H::despawn(&mut house.rig.world, entity);
                    model.remove(&id);
                }
                1 => H::set_destination(&mut house.rig.world, entity, None),
                2..5 => house.send(entity, tile),
                _ => {
                    house.rig.sim.transfer(entity, realm).unwrap();
                    model.insert(id, realm);
                }
            }
        }
    }

    /// Goes on in a new world, from a save.
    fn reload(&mut self) {
        let (Rig { sim, world }, mut new) = (&mut self.house.rig, Self::empty_house());
        let saved = sim.save(world).unwrap();
        let boards = self.house.boards.iter_mut();
        let boards = boards.map(|(agents, tiles)| agents.save(sim, world, tiles).unwrap());
        let boards: Vec<SavedAgents> = boards.collect();
        let spawn = |&id: &EntityId| {
            let position = H::position_of(world, sim.entity(id).unwrap()).unwrap();
            (id, H::spawn(&mut new.rig.world, position))
        };
        let entities: Vec<_> = self.model.keys().rev().map(spawn).collect();
        let Rig { sim, world } = &mut new.rig;
        sim.restore(world, &saved, entities).unwrap();
        for ((agents, tiles), saved) in new.boards.iter_mut().zip(&boards) {
            agents.restore(sim, world, tiles, saved).unwrap();
        }
        self.house = new;
    }

    fn state(&self) -> Vec<(Option<Coord>, Option<Status>)> {
        let House { rig, boards } = &self.house;
        let entry = |(&id, &realm): (&EntityId, &RealmId)| {
            let entity = rig.sim.entity(id).unwrap();
            let place = self.house.find(entity);
            assert!(
                place.is_none_or(|it| it.0 == realm),
                "{id} is in another realm"
            );
            (
                place.map(|it| it.1.into()),
                H::status_of(&rig.world, entity),
            )
        };
        let agents: usize = boards.iter().map(|it| it.0.stats().agents).sum();
        assert_eq!(agents, self.model.len());
        self.model.iter().map(entry).collect()
    }
}

fn neither_the_order_of_realms_nor_a_reload_changes_a_history<H: Host>() {
    let mut arrivals = 0;
    for seed in 0..6 {
        let [mut together, mut apart] = [seed; 2].map(History::<H>::new);
        for tick in 0..60 {
            for history in [&mut together, &mut apart] {
                history.act();
                history.house.rig.tick();
                history.act();
            }
            if tick % 7 == 6 {
                apart.reload();
            }
            let expected = together.house.walk().events;
            let (Rig { sim, world }, mut events) = (&mut apart.house.rig, Vec::new());
            for (agents, tiles) in Vec::from_iter(apart.house.boards.iter_mut())
                .into_iter()
                .rev()
            {
                events.extend_from_slice(&agents.tick(sim, world, tiles).unwrap().events);
            }
            events.sort_by_key(|it| it.id);
            let [events, expected] =
                [events, expected].map(|all| Vec::from_iter(all.iter().map(|it| (it.id, it.kind))));
            assert_eq!(events, expected, "seed {seed}, tick {tick}");
            assert_eq!(apart.state(), together.state(), "seed {seed}, tick {tick}");
            arrivals += events
                .iter()
                .filter(|it| matches!(it.1, Arrived(_)))
                .count();
        }
    }
    assert!(arrivals > 50, "only {arrivals} trips were made");
}
