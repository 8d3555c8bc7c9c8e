//! A whole game in one `Saver`: two realms, orders of every kind, bodies, teams and speeds.

use serde::{Deserialize, Serialize};
use tierra::hecs::hecs::{Entity, World};
use tierra::hecs::{Boards, Saver, prelude::*};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::tile::{self, Bounds, Coord, schema, shape};

use super::{Outcome, Pos, Scene};

schema! { struct Land { Wall: bool, Effort: u8 } }

const LOG: u32 = 2;
const CELLAR: RealmId = RealmId::new(1);

#[derive(Serialize, Deserialize)]
struct Name(String);

struct Owner(Entity);

pub struct Raid {
    world: World,
    sim: Sim<Pos>,
    boards: Boards<Land, Pos>,
}

fn saver() -> Saver<Pos> {
    let saver = Saver::new("raid/1").component::<Pos>("position");
    saver.component::<Name>("name").link(
        "owner",
        |world, entity| world.get::<&Owner>(entity).ok().map(|it| it.0),
        |world, entity, owner| _ = world.insert_one(entity, Owner(owner)),
    )
}

fn grid() -> Outcome<Grid> {
    Ok(Grid::flat([0.0; 2], [48.0; 2], 8.0)?)
}

impl Raid {
    fn empty() -> Outcome<Self> {
        let walker = MovementClass::new(Moves::Eight, !Passable::is::<Wall>()).cost::<Effort>();
        let boards = Boards::new(walker.clone(), AgentSettings::new());
        Ok(Self {
            world: World::new(),
            sim: Sim::new(grid()?, Sweep::Off)?,
            boards: boards.with_class(walker.footprint([2, 2])),
        })
    }

    fn spawn(&mut self, name: &str, [x, y]: [i32; 2], tracking: Tracking) -> Outcome<Entity> {
        let at: Pos = [x as f32 + 0.5, y as f32 + 0.5];
        let entity = self.world.spawn((at, Name(name.into())));
        self.sim.track_with(&mut self.world, entity, tracking)?;
        Ok(entity)
    }

    fn enlist(&mut self, name: &str, at: [i32; 2], agent: Agent) -> Outcome<Entity> {
        let entity = self.spawn(name, at, Tracking::new())?;
        self.world.insert_one(entity, agent)?;
        Ok(entity)
    }

    fn named(&self, name: &str) -> Entity {
        let mut all = self.world.query::<(Entity, &Name)>();
        all.iter().find(|it| it.1.0 == name).unwrap().0
    }

    fn tile(&self, name: &str) -> [i32; 2] {
        let at = *self.world.get::<&Pos>(self.named(name)).unwrap();
        at.map(|it| it as i32)
    }

    /// Returns each event with the name of its agent.
    fn run(&mut self, ticks: u32) -> Outcome<Vec<(String, EventKind)>> {
        let mut news = Vec::new();
        for _ in 0..ticks {
            self.sim.tick(&mut self.world, 0.1)?;
            for event in &self.boards.tick(&mut self.sim, &mut self.world)?.events {
                news.push((self.world.get::<&Name>(event.entity)?.0.clone(), event.kind));
            }
        }
        Ok(news)
    }
}

impl Scene for Raid {
    const NAME: &'static str = "raid";
    type Saved = Vec<u8>;

    fn play() -> Outcome<Self> {
        let mut game = Self::empty()?;
        game.sim.add_realm(grid()?);
        for realm in [RealmId::MAIN, CELLAR] {
            let mut tiles = tile::World::dense(shape!([48, 48], [16, 16]))?;
            tiles.fill::<Effort>(tiles.shape().bounds(), 1)?;
            // The only way into the corner is at (44, 40).
            tiles.fill::<Wall>(Bounds::new([40, 40], [47, 47]), true)?;
            tiles.fill::<Wall>(Bounds::new([44, 40], [44, 46]), false)?;
            game.boards.add(&mut game.sim, realm, tiles)?;
        }
        let (plain, slow) = (Agent::new, Agent::new().with_tiles_per_second(5.0)?);
        let wide = plain().with_class(ClassId::new(1));
        game.spawn("log", [20, 2], Tracking::new().categories(LOG))?;
        let hauler = game.enlist("hauler", [2, 2], slow)?;
        let dog = game.enlist("dog", [2, 5], plain())?;
        let cart = game.enlist("cart", [2, 12], wide)?;
        let bird = game.enlist("bird", [30, 30], plain().with_layer(LayerId::AIR))?;
        game.enlist("guard", [44, 40], plain().holding_ground())?;
        let raider = game.enlist("raider", [44, 30], plain().with_team(1))?;
        let fox = game.spawn("fox", [20, 22], Tracking::new())?;
        let hen = game.enlist("hen", [21, 22], plain())?;
        let left = game.enlist("left", [2, 36], plain())?;
        let right = game.enlist("right", [2, 38], plain())?;
        let rat = game.spawn("rat", [1, 1], Tracking::new().realm(CELLAR))?;
        game.world.insert_one(rat, plain())?;
        game.world.insert_one(dog, Owner(hauler))?;
        for (entity, order) in [
            (hauler, Destination::claim_nearest(LOG).then([20, 8])),
            (dog, Destination::follow(hauler).within(3)),
            (cart, Destination::patrol([[2, 12], [14, 12]])),
            (bird, Destination::new([43, 41]).or_closest()),
            (raider, Destination::new([44, 46]).urgent()),
            (hen, Destination::flee([fox], 12)),
            (rat, Destination::new([30, 1])),
        ] {
            game.world.insert_one(entity, order)?;
        }
        game.run(2)?;
        let (agents, _) = game.boards.get_mut(RealmId::MAIN)?;
        agents.order_group(&[left, right], [30, 37])?;
        game.run(3)?;
        Ok(game)
    }

    fn save(&mut self) -> Outcome<Vec<u8>> {
        Ok(saver().save_bytes(&mut self.world, (&mut self.sim, &mut self.boards))?)
    }

    fn load(saved: &Vec<u8>) -> Outcome<Self> {
        let mut game = Self::empty()?;
        saver().load_bytes(saved, &mut game.world, (&mut game.sim, &mut game.boards))?;
        Ok(game)
    }

    fn facts(&mut self) -> Outcome<Vec<String>> {
        let mut entities = Vec::from_iter(self.sim.entities());
        entities.sort_unstable_by_key(|it| it.0);
        let fact = |(id, entity): (EntityId, Entity)| {
            let name = |entity| self.world.get::<&Name>(entity).map(|it| it.0.clone());
            let at = *self.world.get::<&Pos>(entity)?;
            let mut fact = format!("{} {} at {at:?}", id.get(), name(entity)?);
            if let Ok(owner) = self.world.get::<&Owner>(entity) {
                fact += &format!(", of {}", name(owner.0)?);
            }
            if let Ok(agent) = self.world.get::<&Agent>(entity) {
                let agents = self.boards.of(entity)?;
                fact += &format!(
                    ", realm {}, class {}, layer {}, team {}, holds {}, speed {:?}, claim {:?}",
                    agents.realm().get(),
                    agent.class().get(),
                    agent.layer().number(),
                    agent.team(),
                    agent.holds_ground(),
                    agent.tiles_per_second(),
                    agents.claim(entity)?.map(EntityId::get),
                );
            }
            Ok(fact)
        };
        entities.into_iter().map(fact).collect()
    }

    fn play_on(mut self) -> Outcome {
        let news = self.run(120)?;
        let id = |name| self.sim.id(self.named(name));
        let said = |name: &str, kind| {
            news.iter()
                .filter(|it| it.0 == name && it.1 == kind)
                .count()
        };
        assert_eq!(said("hauler", EventKind::Contact(id("log")?)), 1);
        assert_eq!(said("hauler", EventKind::Arrived(Coord::from([20, 8]))), 1);
        assert!(said("cart", EventKind::Waypoint(1)) >= 3);
        assert!(said("raider", EventKind::Obstructed(id("guard")?)) >= 1);
        assert_eq!(said("hen", EventKind::Escaped), 1);
        let apart = |a: &str, b: &str| {
            let ([x, y], [u, v]) = (self.tile(a), self.tile(b));
            x.abs_diff(u).max(y.abs_diff(v))
        };
        assert!(apart("dog", "hauler") <= 3 && apart("hen", "fox") >= 12);
        let ends = ["bird", "guard", "left", "right", "rat"].map(|it| self.tile(it));
        assert_eq!(ends, [[44, 41], [44, 40], [30, 36], [30, 38], [30, 1]]);
        Ok(())
    }
}
