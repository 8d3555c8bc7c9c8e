//! Saving, restoring and validating agents.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::history::{self, Game};
use super::stage::{Ground, Stage, centre, draw, field, swimmer};
use super::{Entity, Host, checks};
use crate::agent::{AgentSettings, ClassId, EventKind, Status};
use crate::conformance::rig::Rig;
use crate::diagnostics::{Index, ValidationError};
use crate::save::{SaveError, SavedAgents, SavedSim, SavedTiles, from_bytes, to_bytes};
use crate::sim::EntityId;
use crate::tile::World;

checks!(
    a_contest_goes_on_after_a_reload_in_reverse_order,
    a_resumed_history_equals_an_uninterrupted_one,
    a_restore_rewinds_a_running_game,
    a_refused_restore_changes_nothing,
    damaged_data_is_refused_or_harmless,
    validate_names_a_position_that_left_its_tile,
);

/// What a game would put in its file.
type File = (SavedTiles, SavedSim, SavedAgents, Vec<(EntityId, [f32; 3])>);

pub fn save<H: Host>(stage: &mut Stage<H>) -> Vec<u8> {
    let Rig { sim, world } = &mut stage.rig;
    let saved = sim.save(world).unwrap();
    let position = |(id, entity)| (id, H::position_of(world, entity).unwrap());
    let positions = sim.entities().map(position).collect();
    let agents = stage.agents.save(sim, world, &stage.tiles).unwrap();
    let file: File = (stage.tiles.save().unwrap(), saved, agents, positions);
    to_bytes("agents", &file).unwrap()
}

/// Restores all but the agents on an empty stage, spawning in reverse order.
fn load_the_rest<H: Host>(
    stage: &mut Stage<H>,
    bytes: &[u8],
) -> (SavedAgents, BTreeMap<EntityId, Entity<H>>) {
    let (tiles, saved, agents, positions): File = from_bytes("agents", bytes).unwrap();
    let Rig { sim, world } = &mut stage.rig;
    let spawn = |&(id, position)| (id, H::spawn(world, position));
    let entities: BTreeMap<_, _> = positions.iter().rev().map(spawn).collect();
    stage.tiles.restore(&tiles).unwrap();
    sim.restore(world, &saved, entities.clone()).unwrap();
    (agents, entities)
}

fn restore<H: Host>(stage: &mut Stage<H>, saved: &SavedAgents) -> Result<(), SaveError> {
    let Rig { sim, world } = &mut stage.rig;
    stage.agents.restore(sim, world, &stage.tiles, saved)
}

pub fn load<H: Host>(stage: &mut Stage<H>, bytes: &[u8]) -> BTreeMap<EntityId, Entity<H>> {
    let (saved, entities) = load_the_rest(stage, bytes);
    restore(stage, &saved).unwrap();
    entities
}

fn a_contest_goes_on_after_a_reload_in_reverse_order<H: Host>() {
    let new = || Stage::<H>::with(field([99, 3, 1]), AgentSettings::new().swaps(false));
    let mut old = new();
    let rivals = [old.trip([0, 1], [98, 1]), old.trip([98, 1], [0, 1])];
    let paths = old.agents.pathfinder(ClassId::FIRST).unwrap();
    paths.add_portal([0, 0], [0, 2], 9).unwrap();
    old.ticks(50);
    let (bytes, mut new) = (save(&mut old), new());
    let entities = load(&mut new, &bytes);
    for _ in 50..110 {
        old.tick();
        new.tick();
        let tiles = entities.values().map(|&it| new.at(it));
        assert!(tiles.eq(rivals.map(|it| old.at(it))));
    }
    assert_eq!(new.agents.stats().count(Status::Arrived), 2);
    assert_eq!(save(&mut new), save(&mut old));
    let paths = new.agents.pathfinder(ClassId::FIRST).unwrap();
    assert_eq!(paths.portals().len(), 1);
}

fn a_resumed_history_equals_an_uninterrupted_one<H: Host>() {
    let (mut backlogs, mut fields, mut sleepers) = (0, 0, 0);
    for seed in 200..212 {
        let [(mut plain, mut expected), (mut stage, mut game)] =
            [(); 2].map(|()| history::begin::<H>(seed));
        let mut rng = Rng::with_seed(seed);
        for tick in 0..80 {
            expected.act(&mut plain);
            game.act(&mut stage);
            // The game has just given orders and edited tiles, and no tick has seen that.
            if rng.u32(..5) == 0 {
                let stats = stage.agents.stats();
                (backlogs, fields) = (backlogs + stats.backlog, fields + stats.fields);
                let is_asleep = |it| {
                    stage
                        .rig
                        .sim
                        .locate(it)
                        .unwrap()
                        .is_some_and(|it| it.asleep)
                };
                sleepers += (stage.rig.sim.entities())
                    .filter(|it| is_asleep(it.1))
                    .count();
                stage = move_house(stage, &mut game, seed);
            }
            let digests = [expected.tick(&mut plain), game.tick(&mut stage)];
            assert_eq!(digests[0], digests[1], "seed {seed}, tick {tick}");
        }
    }
    assert!(backlogs > 0 && fields > 0 && sleepers > 0);
}

fn move_house<H: Host>(mut old: Stage<H>, game: &mut Game<H>, seed: u64) -> Stage<H> {
    let bytes = save(&mut old);
    let mut new = history::stage::<H>(seed, field(old.tiles.shape().size()));
    let entities = load(&mut new, &bytes);
    let [first, second] = [&bytes, &save(&mut new)].map(|bytes| {
        let file: File = from_bytes("agents", bytes).unwrap();
        format!("{:?}", file.2)
    });
    assert_eq!(first, second, "a second save equals the first");
    for member in &mut game.members {
        member.entity = match old.rig.sim.id(member.entity) {
            Ok(id) => entities[&id],
            Err(_) => member.respawn(&old, &mut new),
        };
    }
    new
}

fn a_restore_rewinds_a_running_game<H: Host>() {
    let mut stage = Stage::<H>::new(&["........", "........", "........"]);
    let (walker, resting) = (stage.trip([0, 0], [7, 0]), stage.trip([0, 1], [1, 1]));
    let (idle, prop) = (stage.spawn([0, 2]), stage.rig.add(5.5, 2.5));
    stage.ticks(2);
    let (tiles, saved, agents, positions): File = from_bytes("agents", &save(&mut stage)).unwrap();
    let entities: Vec<_> = stage.rig.sim.entities().collect();

    stage.send(walker, [0, 0]);
    stage.send(idle, [4, 2]);
    H::set_agent(&mut stage.rig.world, resting, None);
    H::set_agent(&mut stage.rig.world, prop, Some(crate::agent::Agent::new()));
    let late = stage.spawn([7, 2]);
    stage.build([4, 0], true);
    stage.ticks(3);

    for (&(_, entity), (_, position)) in entities.iter().zip(positions) {
        H::set_position(&mut stage.rig.world, entity, Some(position));
    }
    stage.tiles.restore(&tiles).unwrap();
    (stage
        .rig
        .sim
        .restore(&mut stage.rig.world, &saved, entities))
    .unwrap();
    restore(&mut stage, &agents).unwrap();
    stage.events.clear();
    assert_eq!(stage.settle(&[walker, resting], 9), 5);
    assert_eq!(stage.events, [(walker, EventKind::Arrived([7, 0].into()))]);
    assert_eq!([idle, late].map(|it| stage.at(it)), [[0, 2], [7, 2]]);
    assert_eq!(H::status_of(&stage.rig.world, prop), None);
}

fn a_refused_restore_changes_nothing<H: Host>() {
    let mut old = Stage::<H>::new(&["....."]);
    old.trip([0, 0], [4, 0]);
    old.agents.add_class(&old.tiles, swimmer()).unwrap();
    old.tick();
    let (_, _, saved, _): File = from_bytes("agents", &save(&mut old)).unwrap();
    let refusal = |tiles: World<Ground>, prepare: fn(&mut Stage<H>)| {
        let mut stage = Stage::<H>::with(tiles, AgentSettings::new());
        prepare(&mut stage);
        stage.tick();
        let before = save(&mut stage);
        let error = restore(&mut stage, &saved).unwrap_err();
        assert_eq!(save(&mut stage), before);
        error.to_string()
    };
    let one: fn(&mut Stage<H>) = |stage| _ = stage.trip([3, 0], [2, 0]);
    for (message, cause) in [
        (
            refusal(draw(&["....."]), |_| {}),
            "entity #0 is in the save",
        ),
        (refusal(draw(&["......"]), one), "shape"),
        (refusal(draw(&["....."]), one), "movement classes"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}

fn damaged_data_is_refused_or_harmless<H: Host>() {
    let (mut rng, mut outcomes) = (Rng::with_seed(9), [0; 2]);
    for seed in [0, 1, 4] {
        let (mut old, mut game) = history::begin::<H>(seed);
        for _ in 0..25 {
            game.tick(&mut old);
            game.act(&mut old);
        }
        let bytes = save(&mut old);
        for _ in 0..150 {
            let mut stage = history::stage::<H>(seed, field(old.tiles.shape().size()));
            // The file's checksum would catch the damage, so it is done below that.
            let mut raw = postcard::to_stdvec(&load_the_rest(&mut stage, &bytes).0).unwrap();
            for _ in 0..rng.u32(1..3) {
                // The facts come first, and are a small part beside the hints.
                let at = rng.usize(..raw.len()) / rng.choice([1, 4]).unwrap();
                raw[at] = raw[at] & 0x80 | [rng.u8(..3), rng.u8(..12), rng.u8(..128)][at % 3];
            }
            let Ok(damaged) = postcard::from_bytes(&raw) else {
                continue;
            };
            outcomes[usize::from(restore(&mut stage, &damaged).is_ok())] += 1;
            for _ in 0..6 {
                stage.rig.tick();
                let Rig { sim, world } = &mut stage.rig;
                stage.agents.tick(sim, world, &stage.tiles).unwrap();
            }
        }
    }
    assert!(outcomes[0] > 20 && outcomes[1] > 20, "{outcomes:?}");
}

fn validate_names_a_position_that_left_its_tile<H: Host>() {
    let mut stage = Stage::<H>::new(&["....."]);
    let [placed, strayed] = [0, 1].map(|x| stage.spawn([x, 0]));
    stage.tick();
    stage.agents.place(&stage.tiles, placed, [4, 0]).unwrap();
    H::set_position(&mut stage.rig.world, strayed, Some(centre([2, 0])));
    let Rig { sim, world } = &mut stage.rig;
    let result = stage.agents.validate(sim, world, &stage.tiles);
    let Err(ValidationError::Disagreements(found)) = result else {
        panic!("{result:?}");
    };
    let found: Vec<_> = found.iter().map(|it| (it.index, it.entity)).collect();
    assert_eq!(found, [(Index::Agents, Some(EntityId::new(1)))]);

    let overview = sim.overview().with_agents(&stage.agents);
    assert_eq!(overview.agents, Some(stage.agents.stats()));
    assert!(overview.memory.agents > 0);
}
