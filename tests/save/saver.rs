//! Saving and loading in one call, on hecs: what is the same on every host.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tierra::hecs::hecs::{Entity, World};
use tierra::hecs::{Saver, prelude::*};
use tierra::path::{Goal, MovementClass, Moves, Passable};
use tierra::save::SaveError;
use tierra::tile::{self, schema, shape};

schema! { struct Terrain { Wall: bool } }

type Pos = [f32; 2];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Health(u8);

struct Target(Entity);

struct Game {
    world: World,
    sim: Sim<Pos>,
    agents: Agents<Terrain, Pos>,
    tiles: tile::World<Terrain>,
}

fn class() -> MovementClass<Terrain> {
    MovementClass::new(Moves::Four, !Passable::is::<Wall>())
}

fn bare() -> Saver<Pos> {
    Saver::new("test/1").component::<Pos>("position")
}

fn saver() -> Saver<Pos> {
    bare().component::<Health>("health").link(
        "target",
        |world, entity| world.get::<&Target>(entity).ok().map(|it| it.0),
        |world, entity, target| world.insert_one(entity, Target(target)).unwrap(),
    )
}

fn file(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("saver-{name}.tierra"))
}

impl Game {
    fn new() -> Self {
        let tiles = tile::World::dense(shape!([16, 16], [8, 8])).unwrap();
        let grid = Grid::flat([0.0; 2], [16.0; 2], 4.0).unwrap();
        let mut sim = Sim::new(grid, Sweep::Off).unwrap();
        let agents = Agents::new(&mut sim, &tiles, class(), AgentSettings::new()).unwrap();
        let world = World::new();
        Self {
            world,
            sim,
            agents,
            tiles,
        }
    }

    /// Two agents on their way, and an agent and a bystander that no tick has seen.
    fn running() -> Self {
        let mut game = Self::new();
        game.tiles.set::<Wall>([5, 0], true).unwrap();
        let first = game.spawn(0, Destination::new([12, 0]));
        let second = game.spawn(1, Destination::new(Goal::beside([12, 9])));
        game.world.insert_one(first, Target(second)).unwrap();
        game.play(2);
        let cellar = game
            .sim
            .add_realm(Grid::flat([0.0; 2], [16.0; 2], 4.0).unwrap());
        let request = Track(Tracking::new().realm(cellar));
        game.world.insert_one(second, request).unwrap();
        game.spawn(
            2,
            Destination::new(Goal::nearest([[3, 9], [15, 15]])).urgent(),
        );
        game.world
            .spawn(([9.0_f32; 2], Health(3), Track::default()));
        game
    }

    fn spawn(&mut self, row: u8, goal: Destination) -> Entity {
        let agent = Agent::new().with_speed(0.7).unwrap();
        self.world
            .spawn(([0.5, f32::from(row) + 0.5], Health(row), agent, goal))
    }

    /// What can be seen after each tick.
    fn play(&mut self, ticks: u32) -> Vec<String> {
        let mut log = Vec::new();
        for _ in 0..ticks {
            self.sim.tick(&mut self.world, 0.1).unwrap();
            self.agents
                .tick(&mut self.sim, &mut self.world, &self.tiles)
                .unwrap();
            let mut query = self
                .world
                .query::<(Entity, &Pos, &Health, Option<&Target>)>();
            let lines = query.iter().map(|(entity, at, health, target)| {
                let (id, target) = (self.sim.id(entity), target.map(|it| self.sim.id(it.0)));
                let location = self.sim.locate(entity).ok();
                format!("{id:?} {location:?} {at:?} {health:?} {target:?}")
            });
            let first = log.len();
            log.extend(lines);
            log[first..].sort();
        }
        log
    }

    fn save(&mut self, saver: &Saver<Pos>, name: &str) -> Result<(), SaveError> {
        let Self {
            world,
            sim,
            agents,
            tiles,
        } = self;
        saver.save(file(name), world, (sim, agents, tiles))
    }

    fn load(&mut self, saver: &Saver<Pos>, name: &str) -> Result<(), SaveError> {
        let Self {
            world,
            sim,
            agents,
            tiles,
        } = self;
        saver.load(file(name), world, (sim, agents, tiles))
    }
}

#[test]
fn a_loaded_game_goes_on_as_one_that_was_never_saved() {
    let (expected, mut game) = (Game::running().play(25), Game::running());
    game.save(&saver(), "same").unwrap();
    assert_eq!(game.play(25), expected);
    for mut game in [game, Game::new()] {
        game.load(&saver(), "same").unwrap();
        let orders = game.world.query_mut::<&Destination>().into_iter();
        assert_eq!(orders.filter(|it| it.is_urgent()).count(), 1);
        assert_eq!(game.play(25), expected);
    }
}

#[test]
fn orders_that_no_tick_has_seen_are_saved_whole() {
    let start = || {
        let mut game = Game::new();
        let old = game.spawn(0, Destination::new([2, 0]));
        game.play(3);
        let new = game.spawn(9, Destination::new([4, 9]).then([14, 14]));
        game.spawn(5, Destination::follow(old).within(3));
        game.world
            .insert_one(old, Destination::follow(new))
            .unwrap();
        game
    };
    let (mut game, mut loaded) = (start(), Game::new());
    game.save(&saver(), "unseen").unwrap();
    loaded.load(&saver(), "unseen").unwrap();
    assert_eq!(loaded.play(60), start().play(60));
    let mut places = loaded.world.query_mut::<&Pos>().into_iter();
    assert!(places.all(|at| at[0] + at[1] >= 25.0));
}

#[test]
fn a_failed_load_leaves_the_running_game() {
    let mut other = Game::new();
    other.spawn(7, Destination::new([1, 1]));
    other.play(9);
    other.save(&saver(), "fine").unwrap();
    saver()
        .save(file("no-agents"), &mut other.world, &mut other.sim)
        .unwrap();
    // This is noticed last, when tiles and simulation have been replaced.
    other.agents.add_class(&other.tiles, class()).unwrap();
    other.save(&saver(), "classes").unwrap();

    let expected = Game::running().play(25);
    for (saver, name, cause) in [
        (saver(), "absent", "absent"),
        (Saver::new("test/2"), "fine", "test/1"),
        (saver().component::<[f32; 4]>("health"), "fine", "health"),
        (saver().component::<u8>("position"), "fine", "position"),
        (
            Saver::new("test/1").component::<Pos>("place"),
            "fine",
            "position",
        ),
        (saver(), "no-agents", "path agents"),
        (saver(), "classes", "movement classes"),
    ] {
        let mut game = Game::running();
        let error = game.load(&saver, name).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(
            (game.world.len(), game.play(25)),
            (4, expected.clone()),
            "{name}"
        );
    }
}

#[test]
fn a_patch_can_add_and_drop_components() {
    let mut game = Game::running();
    game.save(&saver(), "patch").unwrap();
    game.load(&bare().component::<u64>("mana"), "patch")
        .unwrap();
    let healthy = game.world.query_mut::<&Health>().into_iter().count();
    assert_eq!((game.world.len(), healthy), (4, 0));
}

#[test]
fn a_save_that_could_not_be_loaded_is_refused() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Loose {
        Number(u8),
    }

    let mut game = Game::running();
    let error = game.save(&Saver::new("test/1"), "refused").unwrap_err();
    assert!(error.to_string().contains("position"), "{error}");
    game.world
        .spawn(([1.0_f32; 2], Loose::Number(1), Track::default()));
    let error = game
        .save(&bare().component::<Loose>("loose"), "refused")
        .unwrap_err();
    assert!(error.to_string().contains("loose"), "{error}");
    assert!(!file("refused").exists());
}

#[test]
fn a_migration_opens_the_tiles_of_an_older_schema() {
    schema! { struct Patched { Rock: bool } }

    Game::running().save(&saver(), "old-schema").unwrap();
    let mut tiles = tile::World::<Patched>::dense(shape!([16, 16], [8, 8])).unwrap();
    let Game {
        mut world,
        mut sim,
        agents,
        ..
    } = Game::new();
    drop(agents);
    let class = MovementClass::new(Moves::Four, !Passable::is::<Rock>());
    let mut agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new()).unwrap();
    let migration = tierra::save::Migration::new().rename::<Rock>("Wall");
    for (saver, opens) in [(saver(), false), (saver().migration(migration), true)] {
        let path = file("old-schema");
        let loaded = saver.load(path, &mut world, (&mut sim, &mut agents, &mut tiles));
        assert_eq!(
            (loaded.is_ok(), tiles.get::<Rock>([5, 0])),
            (opens, Ok(opens))
        );
    }
}
