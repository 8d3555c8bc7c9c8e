//! What each kind of call should mean to Tierra, and the loop that checks it.

use tierra::agent::Agents;
use tierra::conformance::agents::Host;
use tierra::conformance::{Entity, World};
use tierra::path::{Goal, MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra::tile::{self, schema, shape};

schema! { struct Terrain { Wall: bool } }

/// The side of the map. Its western half is in the full tier, and the rest is coarse.
const SIDE: i32 = 32;

/// What a call does to each entity that it is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Nothing that Tierra should care about, or nothing that it cannot put right.
    Nothing,
    Despawn,
    /// It lives on without components.
    Empty,
    Untrack,
    /// It gets `Track` with the orders' tracking.
    Request,
    MakeAgent,
    UnmakeAgent,
    /// It gets the orders' goal.
    Send,
    Stop,
    /// The other effect, without flecs's `set`. A tick must see it before a deferred `remove` and
    /// `set` can follow, as the manual says.
    #[cfg(feature = "flecs")]
    InPlace(&'static Effect),
    /// It is cloned, and the call returns the clone.
    #[cfg(any(feature = "bevy", feature = "flecs"))]
    Copy,
    #[cfg(any(feature = "bevy", feature = "flecs"))]
    Enable(bool),
    /// Its components move to a new entity, which the call returns, and it is despawned.
    #[cfg(feature = "hecs")]
    Rehouse,
}

#[derive(Clone, Copy)]
pub struct Orders {
    pub tracking: Tracking,
    pub goal: [i32; 2],
}

type Body<H> = dyn Fn(&mut World<H>, &[Entity<H>], Orders) -> Vec<Entity<H>>;

/// One of a host's calls, on a few entities.
pub struct Call<H: Host> {
    pub name: &'static str,
    pub effect: Effect,
    pub body: Box<Body<H>>,
}

impl<H: Host> Call<H> {
    /// A call that takes all of the entities at once.
    pub fn bulk(
        name: &'static str,
        effect: Effect,
        body: impl Fn(&mut World<H>, &[Entity<H>], Orders) + 'static,
    ) -> Self {
        let body = Box::new(move |world: &mut _, entities: &[_], orders| {
            body(world, entities, orders);
            Vec::new()
        });
        Self { name, effect, body }
    }

    pub fn each(
        name: &'static str,
        effect: Effect,
        body: impl Fn(&mut World<H>, Entity<H>, Orders) + 'static,
    ) -> Self {
        Self::bulk(name, effect, move |world, entities, orders| {
            entities.iter().for_each(|&it| body(world, it, orders));
        })
    }

    /// A call that makes a new entity from each.
    pub fn making(
        name: &'static str,
        effect: Effect,
        body: impl Fn(&mut World<H>, Entity<H>) -> Entity<H> + 'static,
    ) -> Self {
        let body = Box::new(move |world: &mut _, entities: &[_], _| {
            entities.iter().map(|&it| body(world, it)).collect()
        });
        Self { name, effect, body }
    }
}

#[derive(Clone, Copy, Debug)]
struct Record<E> {
    entity: E,
    /// Its realm, while it is tracked.
    realm: Option<RealmId>,
    /// The id that it had at the last check, if it has been tracked ever since.
    id: Option<EntityId>,
    request: Option<RealmId>,
    is_agent: bool,
    goal: Option<[i32; 2]>,
    enabled: bool,
    has_position: bool,
    /// Whether a tick has run since it was made or lost its tracking. Hosts differ on what a clone
    /// of such an entity is, so it gets no call meanwhile.
    settled: bool,
}

impl<E> Record<E> {
    fn new(entity: E) -> Self {
        Self {
            entity,
            realm: None,
            id: None,
            request: None,
            is_agent: false,
            goal: None,
            enabled: true,
            has_position: true,
            settled: false,
        }
    }
}

struct Run<H: Host> {
    sim: Sim<H::Storage>,
    agents: Agents<H::Storage, Terrain>,
    tiles: tile::World<Terrain>,
    world: World<H>,
    all: Dispatch,
    records: Vec<Record<Entity<H>>>,
}

impl<H: Host> Run<H> {
    fn new(sweep: Sweep) -> Self {
        let (world, storage) = H::create();
        let grid = Grid::flat([0.0; 2], [SIDE.into(); 2], 4.0).unwrap();
        let mut sim = Sim::with_storage(storage, grid.clone(), sweep).unwrap();
        sim.add_realm(grid);
        let west = Zone::sphere([0.0, 16.0], 16.0).unwrap();
        sim.tiers().reset(Tier::Coarse).promote(west, Tier::Full);
        let rates = Rates::new().every(Tier::ALL.into_iter().collect::<TierSet>(), 1);
        let tiles = tile::World::dense(shape!([32, 32], [16, 16])).unwrap();
        let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
        Self {
            all: sim.dispatch("all", rates).unwrap(),
            agents: Agents::new(&mut sim, &tiles, class, AgentSettings::new()).unwrap(),
            records: Vec::new(),
            sim,
            tiles,
            world,
        }
    }

    fn apply(&mut self, call: &Call<H>, entities: &[Entity<H>], orders: Orders) {
        let made = (call.body)(&mut self.world, entities, orders);
        for (place, &entity) in entities.iter().enumerate() {
            let at = self
                .records
                .iter()
                .position(|it| it.entity == entity)
                .unwrap();
            let record = &mut self.records[at];
            let offspring = made.get(place).map(|&entity| Record {
                entity,
                realm: None,
                id: None,
                settled: false,
                ..*record
            });
            let effect = match call.effect {
                #[cfg(feature = "flecs")]
                Effect::InPlace(&effect) => {
                    record.settled = false;
                    effect
                }
                effect => effect,
            };
            match effect {
                #[cfg(feature = "flecs")]
                Effect::InPlace(_) => unreachable!("it is never nested"),
                Effect::Nothing => {}
                Effect::Despawn => _ = self.records.remove(at),
                Effect::Empty => {
                    *record = Record::new(entity);
                    record.has_position = false;
                }
                Effect::Untrack => (record.realm, record.id, record.settled) = (None, None, false),
                Effect::Request => record.request = Some(orders.tracking.realm),
                Effect::MakeAgent => record.is_agent = true,
                Effect::UnmakeAgent => record.is_agent = false,
                Effect::Send => record.goal = Some(orders.goal),
                Effect::Stop => record.goal = None,
                #[cfg(any(feature = "bevy", feature = "flecs"))]
                Effect::Copy => {
                    let request = record.request.or(record.realm);
                    self.records
                        .extend(offspring.map(|it| Record { request, ..it }));
                }
                #[cfg(any(feature = "bevy", feature = "flecs"))]
                Effect::Enable(enabled) => record.enabled = enabled,
                #[cfg(feature = "hecs")]
                Effect::Rehouse => {
                    let request = record.request.or(record.realm.map(|_| RealmId::MAIN));
                    *record = Record {
                        request,
                        ..offspring.unwrap()
                    };
                }
            }
        }
    }

    /// Ticks twice, since an agent that nobody asked to track gets its cell in the second.
    fn tick_and_check(&mut self) -> Result<(), String> {
        let Self {
            sim,
            agents,
            tiles,
            world,
            ..
        } = self;
        let mut visited = Vec::new();
        for _ in 0..2 {
            sim.tick(world, 0.25).unwrap();
            visited.clear();
            let run = sim.run(self.all, H::query(sim.storage(), world)).unwrap();
            run.for_each(|_, step| visited.push(step.entity()));
            agents.tick(sim, world, tiles).unwrap();
        }
        for record in &mut self.records {
            let entity = record.entity;
            if record.enabled {
                let as_agent = record.is_agent.then_some(RealmId::MAIN);
                record.realm = record.request.take().or(record.realm).or(as_agent);
            }
            record.settled = record.has_position;
            let (id, location) = (sim.id(entity).ok(), sim.locate(entity).ok().flatten());
            let is_active = record.enabled && record.realm.is_some();
            let is_near = location.is_some_and(|it| it.tier == Tier::Full);
            let goal = agents.goal(entity).ok().map(|it| it.cloned());
            let expected_goal = record.goal.map(Goal::from);
            let checks = [
                ("realm", location.map(|it| it.realm) == record.realm),
                ("id", record.id.is_none_or(|old| id == Some(old))),
                (
                    "marker",
                    H::markers(world, entity).contains(Tier::Full) == is_near,
                ),
                (
                    "visits",
                    visited.iter().filter(|&&it| it == entity).count() == usize::from(is_active),
                ),
                (
                    "status",
                    H::status_of(world, entity).is_some() == record.is_agent,
                ),
                (
                    "goal",
                    !record.enabled || goal == record.is_agent.then_some(expected_goal),
                ),
            ];
            if let Some((what, _)) = checks.iter().find(|it| !it.1) {
                return Err(format!("wrong {what} for {record:?} at {location:?}"));
            }
            record.id = id;
        }
        let expected = self.records.iter().filter(|it| it.realm.is_some()).count();
        if sim.stats().entities != expected {
            return Err(format!(
                "{} are tracked, not {expected}",
                sim.stats().entities
            ));
        }
        agents
            .validate(sim, world, tiles)
            .map_err(|it| it.to_string())
    }
}

/// Plays seeded histories of `calls`, and panics at the first difference from the model.
pub fn play<H: Host>(calls: &[Call<H>]) {
    let mut used = vec![false; calls.len()];
    for (seed, sweep) in (0..6).zip([Sweep::Off, Sweep::PerTick(3), Sweep::All].repeat(2)) {
        let (mut random, mut run) = (fastrand::Rng::with_seed(seed), Run::<H>::new(sweep));
        for round in 0..80 {
            let mut log = Vec::new();
            for _ in 0..random.usize(1..5) {
                let [x, y, to_x, to_y] = [(); 4].map(|()| random.i32(0..SIDE));
                let realm = RealmId::new(u32::from(random.u8(0..4) == 0));
                let (tracking, goal) = (Tracking::new().realm(realm), [to_x, to_y]);
                let settled = run
                    .records
                    .iter()
                    .filter(|it| it.settled)
                    .map(|it| it.entity);
                let mut chosen: Vec<_> = settled.collect();
                if chosen.len() < 12 {
                    let entity = H::spawn(&mut run.world, [x as f32 + 0.5, y as f32 + 0.5, 0.0]);
                    H::request(&mut run.world, entity, tracking);
                    let is_agent = random.bool();
                    H::set_agent(&mut run.world, entity, is_agent.then(Default::default));
                    let (request, new) = (Some(realm), Record::new(entity));
                    run.records.push(Record {
                        request,
                        is_agent,
                        ..new
                    });
                    continue;
                }
                random.shuffle(&mut chosen);
                chosen.truncate(random.usize(1..4));
                let at = random.usize(0..calls.len());
                run.apply(&calls[at], &chosen, Orders { tracking, goal });
                used[at] = true;
                log.push((calls[at].name, chosen));
            }
            if let Err(error) = run.tick_and_check() {
                panic!("seed {seed}, round {round}, after {log:?}: {error}");
            }
        }
    }
    assert!(used.iter().all(|&it| it), "a call never came up: {used:?}");
}
