//! Agents in every status, with reservations, portals, a shared field, a search in progress, and
//! changes that no tick has seen.

use std::collections::BTreeMap;

use micro_ecs::ecs::Entity;
use micro_ecs::tiered::Storage;
use serde::{Deserialize, Serialize};
use tierra::agent::{Agent, Agents, Destination};
use tierra::path::{Goal, MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::save::{SavedAgents, SavedTiles};
use tierra::tile::{Bounds, Coord, World, schema, shape};

use super::{Outcome, Pos, SavedStage, Scene, Stage};

schema! { pub struct Town { Wall: bool, Mud: u8, Pit: bool } }

const CART: ClassId = ClassId::new(1);
const ABROAD: RealmId = RealmId::new(1);
/// The one way into a dead end, which is reserved.
const GATE: [i32; 2] = [12, 16];
/// Reserved for the agent that is despawned, and so free by the next tick.
const FORFEIT: [i32; 2] = [19, 17];
/// The wall that shuts a cell.
const DOOR: [i32; 2] = [2, 18];

/// The agents, in the order of their ids. [`CROWD`] more follow: carts that share a set of goals.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    Idle,
    /// It arrived long ago.
    Settled,
    /// It arrives in the last tick before the save.
    Runner,
    /// It arrived, and was then put elsewhere. It walks back, and must not report again.
    Returning,
    /// It is part of the way through a step, and holds a reservation.
    Slow,
    /// It is in the dormant tier, and is owed steps.
    Far,
    /// It waits at the [`GATE`].
    Held,
    /// Its goal is behind the [`DOOR`].
    ShutOut,
    /// Its goal is outside the world.
    Dreamer,
    /// Its goal lies beyond a portal.
    Jumper,
    Parked,
    /// It was spawned in a wall.
    Refused,
    /// It is in another realm.
    Abroad,
    /// This and the next are carts, whose searches outlast a tick's budget.
    Searching,
    Queued,
    // What happens to the rest happens after the last tick.
    Redirected,
    /// It has arrived, and is given the same goal again, so it reports again.
    Resent,
    Stopped,
    Hurried,
    Teleported,
    Buried,
    Dismissed,
    Despawned,
}

const CROWD: u64 = 10;
const ROLES: u64 = Role::Despawned as u64 + 1;

pub struct Walkers {
    pub stage: Stage,
    pub tiles: World<Town>,
    pub agents: Agents<Storage<Pos>, Town>,
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    tiles: SavedTiles,
    stage: SavedStage,
    agents: SavedAgents,
}

pub fn classes() -> [MovementClass<Town>; 2] {
    // Carts cross pits, so a new pit leaves their shared field as it is.
    let open = || !Passable::is::<Wall>();
    [
        MovementClass::new(
            Moves::Eight,
            Passable::all([open(), !Passable::is::<Pit>()]),
        ),
        MovementClass::new(Moves::Four, open()).cost::<Mud>(),
    ]
}

fn describe(goal: Option<&Goal>) -> String {
    match goal {
        None => "none".to_owned(),
        Some(Goal::Tile(tile)) => format!("{:?}", tile.to_array()),
        Some(Goal::Beside(tile)) => format!("beside {:?}", tile.to_array()),
        Some(Goal::Nearest(tiles)) => {
            let tiles: Vec<_> = tiles.iter().map(|it| [it.x, it.y]).collect();
            format!("nearest of {tiles:?}")
        }
        Some(other) => panic!("no scene has the goal {other:?}"),
    }
}

impl Walkers {
    pub const BUDGET: u64 = 120;

    pub fn with_classes(classes: &[MovementClass<Town>]) -> Outcome<Self> {
        let mut stage = Stage::new(Grid::flat([0.0; 2], [40.0, 24.0], 4.0)?, Sweep::Off)?;
        let tiles = World::dense(shape!([40, 24], [16, 16]))?;
        let settings = AgentSettings::new().budget(Self::BUDGET);
        let mut agents = Agents::new(&mut stage.sim, &tiles, classes[0].clone(), settings)?;
        for class in &classes[1..] {
            agents.add_class(&tiles, class.clone())?;
        }
        Ok(Self {
            stage,
            tiles,
            agents,
        })
    }

    pub fn restore(&mut self, saved: &Saved) -> Outcome {
        self.tiles.restore(&saved.tiles)?;
        self.stage.restore(&saved.stage)?;
        let Stage { sim, world } = &mut self.stage;
        Ok(self
            .agents
            .restore(sim, world, &self.tiles, &saved.agents)?)
    }

    pub fn the(&self, role: Role) -> Entity {
        self.stage.entity(role as u64)
    }

    pub fn tick(&mut self) -> Outcome<Vec<(u64, EventKind)>> {
        let Stage { sim, world } = &mut self.stage;
        sim.tick(world, 0.1)?;
        self.agents.tick(sim, world, &self.tiles)?;
        self.agents.validate(sim, world, &self.tiles)?;
        let events = self.agents.report().events.iter();
        Ok(events.map(|it| (it.id.get(), it.kind)).collect())
    }

    fn send(&mut self, role: Role, goal: impl Into<Goal>) -> Outcome {
        let entity = self.the(role);
        self.stage.world.insert(entity, Destination::new(goal))?;
        Ok(())
    }

    fn build(&mut self) -> Outcome {
        let tiles = &mut self.tiles;
        tiles.fill::<Mud>(tiles.shape().bounds(), 1)?;
        tiles.fill::<Mud>(Bounds::new([16, 0], [24, 19]), 6)?;
        tiles.fill::<Wall>(Bounds::new([36, 0], [36, 23]), true)?;
        tiles.fill::<Wall>(Bounds::new([10, 15], [15, 17]), true)?;
        tiles.fill::<Wall>(Bounds::new([10, 16], [14, 16]), false)?;
        tiles.fill::<Wall>(Bounds::new([0, 17], [2, 19]), true)?;
        tiles.set::<Wall>([1, 18], false)?;
        let walkers = self.agents.pathfinder(ClassId::FIRST)?;
        walkers.add_portal([35, 0], [37, 0], 3)?;
        let carts = self.agents.pathfinder(CART)?;
        carts.add_portal([39, 23], [35, 23], 900)?;
        self.agents.reserve(GATE, None)?;
        let sim = &mut self.stage.sim;
        sim.add_realm(Grid::flat([0.0; 2], [40.0, 24.0], 40.0)?);
        let north = Zone::aabb([0.0, 0.0], [39.0, 19.0])?;
        sim.tiers().reset(Tier::Dormant).promote(north, Tier::Full);
        Ok(())
    }

    fn cast(&mut self) -> Outcome {
        let (walker, cart) = (Agent::new(), Agent::new().with_class(CART));
        let at_speed = |speed| Agent::new().with_speed(speed);
        let to = |tile: [i32; 2]| Some(Goal::from(tile));
        let mut cast = vec![
            ([33, 18], walker.clone(), None),
            ([1, 1], walker.clone(), to([2, 1])),
            ([0, 2], walker.clone(), to([30, 2])),
            ([4, 0], walker.clone(), Some(Goal::beside([7, 0]))),
            ([0, 3], at_speed(0.3)?, to([30, 3])),
            ([0, 22], at_speed(0.25)?, to([34, 22])),
            ([9, 16], walker.clone(), to([14, 16])),
            ([5, 18], walker.clone(), to([1, 18])),
            ([7, 19], walker.clone(), to([99, 5])),
            ([20, 0], at_speed(0.125)?, to([39, 5])),
            ([28, 18], walker.clone(), to([28, 16])),
            ([36, 5], walker.clone(), to([30, 14])),
            ([26, 18], walker.clone(), to([26, 16])),
            ([0, 4], cart.clone(), None),
            ([0, 5], cart.with_speed(2.0)?, None),
            ([0, 6], at_speed(0.5)?, to([30, 6])),
            ([22, 18], walker.clone(), to([22, 17])),
            ([0, 7], at_speed(0.5)?, to([30, 7])),
            ([0, 8], at_speed(0.125)?, to([30, 8])),
            ([20, 18], walker.clone(), None),
            ([18, 18], walker.clone(), None),
            ([17, 19], walker.clone(), None),
            ([19, 19], walker, None),
        ];
        let stalls = Goal::nearest((0..CROWD as i32).map(|n| [25 + n, 11]));
        for n in 0..CROWD as i32 {
            let cart = at_speed(0.25)?.with_class(CART);
            cast.push(([n, 13 - n % 3], cart, Some(stalls.clone())));
        }
        for (tile, agent, goal) in cast {
            let at = tile.map(|it| it as f32 + 0.5);
            let entity = self.stage.track(at, Tracking::new())?;
            self.stage.world.insert(entity, agent)?;
            if let Some(goal) = goal {
                self.stage.world.insert(entity, Destination::new(goal))?;
            }
        }
        let Stage { sim, world } = &mut self.stage;
        self.agents.sync(sim, world, &self.tiles)?;
        self.agents.park(self.the(Role::Parked))?;
        self.stage.sim.transfer(self.the(Role::Abroad), ABROAD)?;
        self.agents.reserve([30, 3], Some(self.the(Role::Slow)))?;
        Ok((self.agents).reserve(FORFEIT, Some(self.the(Role::Despawned)))?)
    }

    fn meddle(&mut self) -> Outcome {
        self.send(Role::Redirected, [3, 9])?;
        self.send(Role::Resent, [22, 17])?;
        let [stopped, hurried, teleported] =
            [Role::Stopped, Role::Hurried, Role::Teleported].map(|it| self.the(it));
        let [dismissed, despawned] = [Role::Dismissed, Role::Despawned].map(|it| self.the(it));
        let world = &mut self.stage.world;
        world.remove::<Destination>(stopped)?;
        world.insert(hurried, Agent::new().with_class(CART).with_speed(3.0)?)?;
        world.remove::<Agent>(dismissed)?;
        world.despawn(despawned)?;
        self.agents.place(&self.tiles, teleported, [31, 19])?;
        Ok(self.tiles.set::<Pit>([18, 18], true)?)
    }
}

impl Scene for Walkers {
    const NAME: &'static str = "agents";
    type Saved = Saved;

    fn play() -> Outcome<Self> {
        let mut game = Self::with_classes(&classes())?;
        game.build()?;
        game.cast()?;
        let runner = game.the(Role::Runner);
        let mut is_last_lap = false;
        while game.agents.status(runner)? != Status::Arrived {
            assert!(game.stage.sim.current_tick() < 200);
            if game.agents.tile(runner)?.unwrap().x >= 28 && !is_last_lap {
                is_last_lap = true;
                let returning = game.the(Role::Returning);
                game.agents.place(&game.tiles, returning, [14, 0])?;
                game.send(Role::Searching, [34, 4])?;
                game.send(Role::Queued, [34, 5])?;
            }
            game.tick()?;
        }
        game.meddle()?;
        Ok(game)
    }

    fn save(&mut self) -> Outcome<Saved> {
        let (tiles, stage) = (self.tiles.save()?, self.stage.save()?);
        let Stage { sim, world } = &mut self.stage;
        let agents = self.agents.save(sim, world, &self.tiles)?;
        Ok(Saved {
            tiles,
            stage,
            agents,
        })
    }

    fn load(saved: &Saved) -> Outcome<Self> {
        let mut game = Self::with_classes(&classes())?;
        game.restore(saved)?;
        Ok(game)
    }

    fn facts(&mut self) -> Outcome<Vec<String>> {
        let mut facts = Vec::new();
        let (agents, Stage { sim, world }) = (&self.agents, &self.stage);
        let entities = self.stage.entities().into_iter();
        for (id, entity) in entities.filter(|it| agents.status(it.1).is_ok()) {
            // Whether it has its route yet is no fact.
            let status = match agents.status(entity)? {
                Status::Planning | Status::Following | Status::Waiting => "under way".to_owned(),
                other => other.to_string(),
            };
            let tile = agents.tile(entity)?.map(Coord::to_array);
            let goal = describe(agents.goal(entity)?);
            facts.push(format!("agent {id}: {status} at {tile:?}, goal {goal}"));
            let agent = world.get::<Agent>(entity);
            let agent = agent.map(|it| (it.class().get(), it.speed()));
            let goal = describe(world.get::<Destination>(entity).map(Destination::goal));
            facts.push(format!("  class and speed {agent:?}, destination {goal}"));
        }
        for (tile, holder) in agents.reservations().filter(|it| it.0 != FORFEIT.into()) {
            let holder = holder.map(|it| sim.id(it).unwrap().get());
            facts.push(format!("reserved {:?} for {holder:?}", tile.to_array()));
        }
        for event in &agents.report().events {
            facts.push(format!("event of {}: {:?}", event.id.get(), event.kind));
        }
        for class in [ClassId::FIRST, CART] {
            for (from, to, cost) in self.agents.pathfinder(class)?.portals() {
                let (class, from, to) = (class.get(), from.to_array(), to.to_array());
                facts.push(format!("portal of {class}: {from:?} to {to:?} for {cost}"));
            }
        }
        Ok(facts)
    }

    /// Everybody gets where they were sent, and nothing that was reported is reported again.
    fn play_on(mut self) -> Outcome {
        let mut events = self.tick()?;
        let [teleported, buried] = [Role::Teleported, Role::Buried].map(|it| self.the(it));
        assert_eq!(self.stage.world.get(teleported), Some(&[31.5_f32, 19.5]));
        assert_ne!(self.agents.tile(buried)?, Some([18, 18].into()));
        assert!(self.agents.status(self.the(Role::Dismissed)).is_err());
        assert_eq!(self.agents.at([19, 19]), None);
        assert!(!self.agents.release(FORFEIT));
        for _ in 0..40 {
            events.extend(self.tick()?);
        }
        assert_eq!(
            self.agents.status(self.the(Role::ShutOut))?,
            Status::Unreachable
        );
        assert!(self.agents.release(GATE));
        self.tiles.set::<Wall>(DOOR, false)?;
        for (role, tile) in [(Role::Parked, [28, 18]), (Role::Refused, [33, 14])] {
            assert_eq!(self.agents.tile(self.the(role))?, None);
            self.agents.place(&self.tiles, self.the(role), tile)?;
        }
        let abroad = self.the(Role::Abroad);
        self.stage.sim.transfer(abroad, RealmId::MAIN)?;
        for _ in 0..400 {
            events.extend(self.tick()?);
        }

        let mut arrivals = BTreeMap::new();
        for (id, kind) in events {
            match kind {
                EventKind::Arrived(tile) => assert_eq!(arrivals.insert(id, tile), None, "{id}"),
                EventKind::Unreachable(_) => assert_eq!(id, Role::Held as u64),
                EventKind::Refused(why) => panic!("{id} was refused: {why}"),
                _ => {}
            }
        }
        for id in ROLES..ROLES + CROWD {
            let stall = arrivals.remove(&id).unwrap();
            assert!(Bounds::new([25, 11], [34, 11]).contains(stall));
        }
        let expected = [
            (Role::Slow, [30, 3]),
            (Role::Far, [34, 22]),
            (Role::Held, [14, 16]),
            (Role::ShutOut, [1, 18]),
            (Role::Jumper, [39, 5]),
            (Role::Parked, [28, 16]),
            (Role::Refused, [30, 14]),
            (Role::Abroad, [26, 16]),
            (Role::Searching, [34, 4]),
            (Role::Queued, [34, 5]),
            (Role::Redirected, [3, 9]),
            (Role::Resent, [22, 17]),
            (Role::Hurried, [30, 8]),
        ];
        let expected = expected.map(|(role, tile)| (role as u64, tile.into()));
        assert_eq!(arrivals, BTreeMap::from(expected));
        for role in [Role::Settled, Role::Runner, Role::Returning] {
            assert_eq!(self.agents.status(self.the(role))?, Status::Arrived);
        }
        let back = self.agents.tile(self.the(Role::Returning))?.unwrap();
        assert!(Bounds::tile([7, 0]).grown(1).contains(back));
        for (role, status) in [
            (Role::Idle, Status::Idle),
            (Role::Stopped, Status::Idle),
            (Role::Dreamer, Status::Unreachable),
        ] {
            assert_eq!(self.agents.status(self.the(role))?, status);
        }
        Ok(())
    }
}
