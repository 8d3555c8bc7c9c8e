//! Files that releases wrote. They must open, whole, for ever: never regenerate one.

use tierra::save;

use crate::game::{Game, LABEL};

#[test]
fn a_file_of_this_release_resumes_tick_for_tick() {
    let mut played = Game::at_the_saved_tick();
    let bytes = save::to_bytes(LABEL, &Game::at_the_saved_tick().save()).unwrap();
    let mut resumed = Game::load(&save::from_bytes(LABEL, &bytes).unwrap()).unwrap();
    assert!(played.agents.stats().backlog > 0 && played.sim.stats().sleeping_clusters > 0);
    for _ in 0..60 {
        assert_eq!(resumed.describe().unwrap(), played.describe().unwrap());
        resumed.validate().unwrap();
        resumed.tick().unwrap();
        played.tick().unwrap();
    }
}
