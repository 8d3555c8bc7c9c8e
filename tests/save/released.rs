//! Files that releases wrote. They must open, whole, for ever: never regenerate one.

use tierra::prelude::*;
use tierra::save;

use crate::game::{Game, LABEL};

#[test]
fn a_version_1_file_opens_whole_and_plays_on() {
    let saved = save::from_bytes(LABEL, include_bytes!("v1.tierra")).unwrap();
    let mut game = Game::load(&saved).unwrap();
    // The game described itself so just before it was saved.
    assert_eq!(game.describe().unwrap(), include_str!("v1.txt"));
    for _ in 0..150 {
        game.validate().unwrap();
        game.tick().unwrap();
    }
    assert_eq!(game.agents.stats().count(Status::Arrived), 4);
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
