//! A game that uses every feature at random, and that can go back as a real one would.

use std::collections::BTreeMap;

use fastrand::Rng;
use tierra::agent::{Agent, Boards, Destination};
use tierra::conformance::agents::Host;
use tierra::conformance::{Entity, World};
use tierra::delta::EntityReader;
use tierra::path::{Goal, MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::rollback::{Checksums, Digest, Parts, RollbackError, Snapshots};
use tierra::save;
use tierra::sim::Sim;
use tierra::tile::{self, Bounds, Coord, MemoryStore, schema, shape};

use crate::build::{ANT, BIRD, GUARD, RAIDER, WALKER};

schema! { pub struct Ground { Wall: bool, Mud: u8 } }

pub const SIDE: i32 = 64;
pub const CAVE: RealmId = RealmId::new(1);

/// What the game itself keeps of a frame: each position, and whether that entity observes.
#[derive(Clone)]
pub struct Own {
    pub positions: BTreeMap<EntityId, [f32; 3]>,
    observers: Vec<EntityId>,
}

pub struct Game<H: Host> {
    pub world: World<H>,
    pub sim: Sim<H::Storage>,
    pub boards: Boards<H::Storage, Ground>,
    /// Tiles that nobody walks on.
    pub weather: tile::World<Ground>,
    pub checksums: Checksums,
    observers: Vec<EntityId>,
    /// A reader of the main realm, and what it has shown.
    reader: Option<(EntityReader, BTreeMap<EntityId, [f64; 3]>)>,
    /// The visits and the neighbours of the latest frame.
    pub log: Vec<String>,
}

fn walker(moves: Moves) -> MovementClass<Ground> {
    MovementClass::new(moves, !Passable::is::<Wall>())
}

fn grid(cell: f64) -> Grid {
    Grid::flat([0.0; 2], [f64::from(SIDE); 2], cell).unwrap()
}

fn rings() -> Rings {
    Rings::new().ring(Tier::Full, 10.0, 14.0).unwrap()
}

/// Half of all tiles lie in one corner, so that crowds form there.
fn any_tile(rng: &mut Rng) -> [i32; 2] {
    let side = if rng.bool() { SIDE } else { 14 };
    [rng.i32(0..side), rng.i32(0..side)]
}

fn centre([x, y]: [i32; 2]) -> [f32; 3] {
    [x as f32 + 0.5, y as f32 + 0.5, 0.0]
}

impl<H: Host> Game<H> {
    /// The bits of `seed` choose the features.
    pub fn new(seed: u64) -> Self {
        let (mut rng, has) = (Rng::with_seed(seed), |bit: u32| seed >> bit & 1 == 1);
        let mut settings =
            Settings::new([Sweep::Off, Sweep::PerTick(7), Sweep::All][seed as usize % 3]);
        if has(0) {
            settings = settings
                .sleep(Sleep::after(3).heartbeat(11))
                .reorder_rows(9);
        }
        if has(1) {
            settings = settings
                .markers(TierSet::from(Tier::Full) | Tier::Reduced)
                .deltas(4);
        }
        let (world, storage) = H::create();
        let mut sim = Sim::with_storage(storage, grid(8.0), settings).unwrap();
        sim.add_realm(grid(8.0));
        sim.tiers().reset(Tier::Coarse);
        if has(2) {
            sim.enable_neighbours(RealmId::MAIN, Upkeep::default())
                .unwrap();
        }
        let rates = Rates::new().every(Tier::Full, 1).every(Tier::Reduced, 2);
        sim.dispatch("drift", rates.every(Tier::Coarse, 5)).unwrap();

        let shape = shape!([64, 64], [16, 16]);
        let mut town = tile::World::<Ground>::dense(shape).unwrap();
        for _ in 0..500 {
            let tile = [rng.i32(0..SIDE), rng.i32(0..SIDE)];
            town.set::<Wall>(tile, true).unwrap();
            town.set::<Mud>([tile[1], tile[0]], rng.u8(1..5)).unwrap();
        }
        let budget = 10 * tile::World::<Ground>::chunk_bytes(&shape);
        let mut cave = tile::World::sparse(shape, budget, MemoryStore::new()).unwrap();
        cave.load_area(Bounds::new([0, 0], [40, 40])).unwrap();
        // A small budget leaves searches and fields unfinished at most snapshots.
        let settings = AgentSettings::new().budget(if has(3) { 300 } else { 6000 });
        let settings = settings
            .smooth_positions(has(2))
            .exact_routes(seed.is_multiple_of(5));
        let mut boards = Boards::new(walker(Moves::Eight), settings.patience(6))
            .with_class(walker(Moves::Four).cost::<Mud>())
            .with_class(walker(Moves::Four).footprint([2, 2]));
        boards.add(&mut sim, RealmId::MAIN, town).unwrap();
        boards.add(&mut sim, CAVE, cave).unwrap();

        let reader = sim.reader(RealmId::MAIN, None).ok();
        let mut game = Self {
            world,
            sim,
            boards,
            weather: tile::World::dense(shape).unwrap(),
            checksums: Checksums::new(),
            observers: Vec::new(),
            reader: reader.map(|it| (it, BTreeMap::new())),
            log: Vec::new(),
        };
        (0..130).for_each(|_| game.spawn(&mut rng));
        game.sim.admit(&mut game.world).unwrap();
        game
    }

    fn parts(&mut self) -> (Parts<'_, H::Storage>, &mut Checksums) {
        let parts = Parts::new(&mut self.world, &mut self.sim).boards(&mut self.boards);
        (parts.tiles(&mut self.weather), &mut self.checksums)
    }

    fn any_agent(rng: &mut Rng) -> Agent {
        let builds = [WALKER, WALKER, WALKER, RAIDER, GUARD, BIRD, ANT];
        let class = ClassId::new([0, 0, 1, 1, 2][rng.usize(..5)]);
        let agent = builds[rng.usize(..builds.len())].apply(Agent::new().with_class(class));
        match rng.u8(..3) {
            0 => agent.with_tiles_per_second(6.0).unwrap(),
            _ => agent.with_speed([0.5, 1.0, 2.0][rng.usize(..3)]).unwrap(),
        }
    }

    fn any_order(&self, rng: &mut Rng) -> Destination {
        let shared = [[5, 5], [58, 57]][rng.usize(..2)];
        // The first few are named often, so that some are followed while they are brought back.
        let target = self.entities().into_values().nth(rng.usize(..6));
        match (rng.u8(..13), target) {
            (8..10, Some(it)) => Destination::follow(it).or_closest(),
            (10, Some(it)) => Destination::flee([it], 6),
            (11, _) => Destination::claim_nearest(2).then(shared).repeat(),
            (12, _) => Destination::patrol([shared, any_tile(rng)]),
            (0, _) => Destination::new(any_tile(rng)).urgent(),
            (1, _) => Destination::new(Goal::Nearest([shared, [30, 9]].map(Coord::from).into())),
            (2..5, _) => Destination::new(Goal::Beside(shared.into())),
            _ => Destination::new(any_tile(rng)),
        }
    }

    fn spawn(&mut self, rng: &mut Rng) {
        let entity = H::spawn(&mut self.world, centre(any_tile(rng)));
        let realm = if rng.u8(..5) == 0 {
            CAVE
        } else {
            RealmId::MAIN
        };
        let tracking = Tracking::new().key(rng.u64(..)).realm(realm);
        H::request(&mut self.world, entity, tracking);
        if rng.u8(..3) > 0 {
            H::set_agent(&mut self.world, entity, Some(Self::any_agent(rng)));
            let order = self.any_order(rng);
            H::set_destination(&mut self.world, entity, Some(order));
        }
    }

    /// The entities that exist, by id. The simulation may still list some that were despawned.
    pub fn entities(&self) -> BTreeMap<EntityId, Entity<H>> {
        use tierra::host::{AgentStorage, Presence};
        let exists =
            |it: &(_, _)| self.sim.storage().presence(&self.world, it.1) == Presence::Attached;
        self.sim.entities().filter(exists).collect()
    }

    /// Does one thing that a player or a system might. Many calls are refused, in every run alike.
    fn act(&mut self, rng: &mut Rng) {
        let entities = self.entities();
        let among = if rng.u8(..4) == 0 { 6 } else { entities.len() };
        let (&id, &entity) = entities.iter().nth(rng.usize(..among)).unwrap();
        let (tile, other, order) = (any_tile(rng), any_tile(rng), self.any_order(rng));
        let realm = if rng.u8(..4) == 0 {
            CAVE
        } else {
            RealmId::MAIN
        };
        let is_agent = H::status_of(&self.world, entity).is_some();
        let (world, sim, tick) = (&mut self.world, &mut self.sim, self.boards.get_mut(realm));
        let ((agents, tiles), soon) = (tick.unwrap(), sim.current_tick() + rng.u64(1..9));
        match rng.u8(..37) {
            0..3 => self.spawn(rng),
            3..6 => H::despawn(world, entity),
            6..12 if is_agent => H::set_destination(world, entity, Some(order)),
            12 if is_agent => H::set_destination(world, entity, None),
            13 => H::set_agent(world, entity, Some(Self::any_agent(rng))),
            14 => {
                H::set_destination(world, entity, None);
                H::set_agent(world, entity, None);
            }
            15..19 => tiles.set::<Wall>(tile, rng.bool()).unwrap(),
            19 => {
                let area = Bounds::new(tile, tile.map(|it| (it + 5).min(SIDE - 1)));
                tiles.fill::<Mud>(area, rng.u8(1..6)).unwrap();
            }
            20 => self.weather.set::<Mud>(tile, rng.u8(..)).unwrap(),
            21 => _ = agents.place(tiles, entity, tile),
            22 => _ = agents.park(entity),
            23 => _ = agents.reserve(tile, rng.bool().then_some(entity)),
            24 => {
                let first = agents.reservations().next();
                _ = first.map(|it| agents.release(it.0));
            }
            25 => {
                let paths = agents.pathfinder(ClassId::FIRST).unwrap();
                let first = paths.portals().next();
                match first.filter(|_| rng.bool()) {
                    Some((from, to, _)) => _ = paths.remove_portal(from, to),
                    None => _ = paths.add_portal(tile, other, 3),
                }
            }
            26 => sim.transfer(entity, realm).unwrap(),
            27 => _ = sim.pin(entity, Tier::Reduced, Some(soon)).unwrap(),
            28 => _ = [sim.sleep(entity), sim.wake_at(entity, soon)],
            29 => sim.set_categories(entity, rng.u32(1..4)).unwrap(),
            30 => {
                let zone = Zone::sphere(centre(tile), 12.0).unwrap();
                let tiers = sim.tiers_in(realm).unwrap();
                tiers
                    .reset(Tier::ALL[rng.usize(1..4)])
                    .promote(zone, Tier::Full);
            }
            31 if !self.observers.contains(&id) => {
                H::set_observer(world, entity, Some((RealmId::MAIN, rings())));
                self.observers.push(id);
            }
            32 => match sim.find_dispatch("late") {
                Some(late) => sim.remove_dispatch(late).unwrap(),
                None => _ = sim.dispatch_in(realm, "late", Rates::new().every(Tier::Coarse, 3)),
            },
            33 if rng.u8(..8) == 0 => _ = sim.add_realm(grid(2.0)),
            34 if !is_agent => {
                H::set_position(world, entity, Some(centre(tile)));
                sim.moved(entity).unwrap();
            }
            35 => {
                let walks = |it: &Entity<H>| agents.tile(*it).is_ok_and(|it| it.is_some());
                let squad = entities.into_values().filter(walks).skip(rng.usize(..9));
                _ = agents.order_group(&Vec::from_iter(squad.take(6)), tile);
            }
            _ => H::set_ballast(world, entity, rng.bool()),
        }
    }

    /// Plays one frame. Equal inputs on equal states give equal frames.
    pub fn advance(&mut self, input: u64) {
        let mut rng = Rng::with_seed(input);
        self.log.clear();
        // A system may read the last frame's events, so a rewind has to bring those back too.
        for event in self.boards.report().events.clone() {
            let is_alive = self.entities().get(&event.id) == Some(&event.entity);
            self.log
                .extend(is_alive.then(|| format!("{} {:?}", event.id, event.kind)));
        }
        if let Ok(neighbours) = self.sim.neighbours(RealmId::MAIN) {
            let entities = self.entities();
            let see = |it: tierra::space::Neighbour<_>| {
                if let Some(&entity) = entities.get(&it.id()) {
                    assert_eq!(it.entity(), entity, "a neighbour has a stale handle");
                    self.log.push(format!("{} {}", it.id(), it.distance()));
                }
            };
            neighbours.within([7.0, 7.0, 0.0], 30.0, see).unwrap();
        }
        (0..rng.u8(..4)).for_each(|_| self.act(&mut rng));
        self.sim.tick(&mut self.world, 0.1).unwrap();
        self.drift();
        self.boards.tick(&mut self.sim, &mut self.world).unwrap();
        // These are still pending at the snapshot.
        (0..rng.u8(..4)).for_each(|_| self.act(&mut rng));
        self.sim.admit(&mut self.world).unwrap();
    }

    /// Moves a third of the entities that are no agents, by the time that each is given.
    fn drift(&mut self) {
        let mut visits = Vec::new();
        for dispatch in ["drift", "late"]
            .map(|it| self.sim.find_dispatch(it))
            .into_iter()
            .flatten()
        {
            let query = H::query(self.sim.storage(), &mut self.world);
            let Ok(run) = self.sim.run(dispatch, query) else {
                continue;
            };
            run.for_each(|mut position, step| {
                visits.push(format!(
                    "{} {:?} {:?}",
                    step.id(),
                    step.duration(),
                    step.tier()
                ));
                if step.id().get() % 3 == 0 && self.boards.of(step.entity()).is_err() {
                    let [x, y, z] = position.position();
                    position.set_position([(x + 9.0 * step.dt) % SIDE as f32, y, z]);
                }
            });
        }
        visits.sort();
        self.log.append(&mut visits);
    }

    pub fn checksum(&mut self) -> u64 {
        let (parts, checksums) = self.parts();
        checksums.checksum(parts).unwrap()
    }

    pub fn digest(&mut self) -> Digest {
        let (parts, checksums) = self.parts();
        checksums.digest(parts).unwrap()
    }

    /// All that can be seen without a checksum: the components, and a save with its hints.
    pub fn observe(&mut self) -> (Vec<String>, Vec<Vec<u8>>) {
        let (world, sim) = (&mut self.world, &mut self.sim);
        let mut saves = vec![save::to_bytes("game", &sim.save(world).unwrap()).unwrap()];
        for (agents, tiles) in self.boards.iter_mut() {
            saves.push(save::to_bytes("game", &agents.save(sim, world, tiles).unwrap()).unwrap());
            saves.push(save::to_bytes("game", &tiles.save().unwrap()).unwrap());
        }
        saves.push(save::to_bytes("game", &self.weather.save().unwrap()).unwrap());
        let describe = |(id, entity)| {
            let (at, markers) = (
                H::position_of(&self.world, entity),
                H::markers(&self.world, entity),
            );
            format!(
                "{id} {at:?} {markers:?} {:?}",
                H::status_of(&self.world, entity)
            )
        };
        (self.entities().into_iter().map(describe).collect(), saves)
    }

    /// Checks that the reader goes on with a delta, and that it then shows what a new one does.
    pub fn check_reader(&mut self) {
        let Some((reader, shown)) = &mut self.reader else {
            return;
        };
        if let Some(frame) = reader.poll() {
            assert!(
                !frame.is_snapshot() || shown.is_empty(),
                "a reader started again"
            );
            frame
                .left()
                .iter()
                .for_each(|id| _ = shown.remove(id).unwrap());
            let sightings = frame.entered().iter().chain(frame.changed());
            shown.extend(sightings.map(|it| (it.id, it.position)));
        }
        let fresh = self
            .sim
            .reader(RealmId::MAIN, None)
            .unwrap()
            .poll()
            .unwrap_or_default();
        assert_eq!(
            *shown,
            fresh
                .entered()
                .iter()
                .map(|it| (it.id, it.position))
                .collect()
        );
    }

    pub fn take(
        &mut self,
        ring: &mut Snapshots<H::Storage>,
        frame: u64,
    ) -> Result<Own, RollbackError> {
        ring.take(frame, self.parts().0)?;
        let position = |(id, entity)| (id, H::position_of(&self.world, entity).unwrap());
        Ok(Own {
            positions: self.entities().into_iter().map(position).collect(),
            observers: self.observers.clone(),
        })
    }

    /// Does the game's share of a rewind, and returns those that it has brought back.
    pub fn put_back(
        &mut self,
        ring: &Snapshots<H::Storage>,
        frame: u64,
        own: &Own,
    ) -> Vec<(EntityId, Entity<H>)> {
        let turnover = ring
            .turnover(frame, Parts::new(&mut self.world, &mut self.sim))
            .unwrap();
        let world = &mut self.world;
        turnover
            .despawn
            .iter()
            .for_each(|&it| H::despawn(world, it));
        let revive = |&(id, _): &(_, _)| (id, H::spawn(world, own.positions[&id]));
        let revived = Vec::from_iter(turnover.bring_back.iter().map(revive));
        for (id, entity) in self.entities().into_iter().chain(revived.clone()) {
            H::set_position(&mut self.world, entity, Some(own.positions[&id]));
            let observer = own
                .observers
                .contains(&id)
                .then(|| (RealmId::MAIN, rings()));
            H::set_observer(&mut self.world, entity, observer);
        }
        self.observers.clone_from(&own.observers);
        revived
    }

    pub fn rewind(
        &mut self,
        ring: &mut Snapshots<H::Storage>,
        frame: u64,
        revived: &[(EntityId, Entity<H>)],
    ) -> Result<(), RollbackError> {
        ring.rewind(frame, self.parts().0, revived.iter().copied())
    }
}
