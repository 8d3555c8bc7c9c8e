//! Files that releases wrote. They must open, whole, for ever: never regenerate one.
//!
//! Beside each lies the list of facts that the game gave just before it was saved. Routes and the
//! outcome of ties are not among them, because a later release may plan and move differently.

use std::fs;
use std::path::{Path, PathBuf};

use tierra::prelude::*;
use tierra::save;

use crate::game::{Game, LABEL};
use crate::scenes::{Outcome, Scene, agents, realms, slots, tiles};

pub fn file(format: u32, name: &str, extension: &str) -> PathBuf {
    let file = format!("tests/save/format{format}/{name}.{extension}");
    Path::new(env!("CARGO_MANIFEST_DIR")).join(file)
}

fn opens_whole<S: Scene>(format: u32, saved: &S::Saved) -> Outcome {
    let mut game = S::load(saved)?;
    let listed = fs::read_to_string(file(format, S::NAME, "txt"))?;
    let listed: Vec<_> = listed.lines().filter(|it| !it.starts_with('#')).collect();
    assert_eq!(game.facts()?, listed);
    // A player who loads an old file soon saves over it.
    let mut again = S::load(&save::from_bytes("", &save::to_bytes("", &game.save()?)?)?)?;
    assert_eq!(again.facts()?, listed);
    game.play_on()?;
    again.play_on()
}

fn as_a_file<S: Scene>(format: u32) -> Outcome {
    let saved = save::read(file(format, S::NAME, "tierra"), S::NAME)?;
    opens_whole::<S>(format, &saved)
}

fn as_a_file_and_as_json<S: Scene>(format: u32) -> Outcome {
    as_a_file::<S>(format)?;
    let json = fs::read(file(format, S::NAME, "json"))?;
    opens_whole::<S>(format, &serde_json::from_slice(&json)?)
}

#[test]
fn format_1_realms_sleepers_pins_and_timers() -> Outcome {
    as_a_file_and_as_json::<realms::Realms>(1)
}

/// Format 1 lists every vacant slot, which as JSON would take most of a megabyte.
#[test]
fn format_1_high_slots() -> Outcome {
    as_a_file::<slots::Slots>(1)
}

#[test]
fn format_1_tiles_edits_and_schedule() -> Outcome {
    as_a_file_and_as_json::<tiles::Tiles>(1)
}

#[test]
fn format_1_agents() -> Outcome {
    as_a_file_and_as_json::<agents::Walkers>(1)
}

#[test]
fn format_1_whole_game() {
    // A description ends each agent's line with its status and its route.
    fn without_routes(text: &str) -> Vec<&str> {
        let statuses = [" Planning [", " Following [", " Waiting ["];
        let end = |line: &str| statuses.iter().find_map(|it| line.find(it));
        let lines = text.lines();
        Vec::from_iter(lines.map(|line| &line[..end(line).unwrap_or(line.len())]))
    }
    let saved = save::read(file(1, "game", "tierra"), LABEL).unwrap();
    let mut game = Game::load(&saved).unwrap();
    let listed = fs::read_to_string(file(1, "game", "txt")).unwrap();
    assert_eq!(
        without_routes(&game.describe().unwrap()),
        without_routes(&listed)
    );
    for _ in 0..150 {
        game.validate().unwrap();
        game.tick().unwrap();
    }
    assert_eq!(game.agents.stats().count(Status::Arrived), 4);
}

#[test]
fn format_2_simulation_tiles_and_agents() -> Outcome {
    as_a_file_and_as_json::<realms::Realms>(2)?;
    as_a_file::<slots::Slots>(2)?;
    as_a_file_and_as_json::<tiles::Tiles>(2)?;
    as_a_file_and_as_json::<agents::Walkers>(2)
}

#[cfg(feature = "hecs")]
#[test]
fn format_2_whole_game_with_orders_bodies_and_realms() -> Outcome {
    as_a_file::<crate::scenes::raid::Raid>(2)
}

#[test]
fn a_file_of_this_release_resumes_tick_for_tick() {
    let mut played = Game::at_the_saved_tick();
    let bytes = save::to_bytes(LABEL, &Game::at_the_saved_tick().save()).unwrap();
    let mut resumed = Game::load(&save::from_bytes(LABEL, &bytes).unwrap()).unwrap();
    assert!(played.agents.stats().backlog > 0 && played.sim.stats().sleeping_clusters > 0);
    for _ in 0..60 {
        assert_eq!(resumed.describe().unwrap(), played.describe().unwrap());
        resumed.tick().unwrap();
        played.tick().unwrap();
    }
}

/// It leaves the files in `target/tmp/formatN`, to be copied when format N is released.
#[test]
fn this_release_opens_its_own_scenes() -> Outcome {
    fn write_and_open<S: Scene>() -> Outcome {
        let folder = format!("format{}", save::FORMAT_VERSION);
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder);
        let path = |extension| folder.join(S::NAME).with_extension(extension);
        let mut game = S::play()?;
        let (saved, facts) = (game.save()?, game.facts()?);
        fs::create_dir_all(&folder)?;
        fs::write(path("txt"), facts.join("\n") + "\n")?;
        fs::write(path("json"), serde_json::to_string(&saved)? + "\n")?;
        save::write(path("tierra"), S::NAME, &saved)?;
        for saved in [
            save::read(path("tierra"), S::NAME)?,
            serde_json::from_slice(&fs::read(path("json"))?)?,
        ] {
            let mut loaded = S::load(&saved)?;
            assert_eq!(loaded.facts()?, facts);
            loaded.play_on()?;
        }
        game.play_on()
    }
    #[cfg(feature = "hecs")]
    write_and_open::<crate::scenes::raid::Raid>()?;
    write_and_open::<realms::Realms>()?;
    write_and_open::<slots::Slots>()?;
    write_and_open::<tiles::Tiles>()?;
    write_and_open::<agents::Walkers>()
}
