//! Files that earlier releases wrote. They must open, whole, for ever: never regenerate one.

use tierra::save;

use crate::game::{Game, LABEL, Saved};

#[test]
fn a_version_1_file_opens_and_resumes() {
    let saved: Saved = save::from_bytes(LABEL, include_bytes!("v1.tierra")).unwrap();
    let (mut resumed, mut played) = (Game::load(&saved).unwrap(), Game::at_the_saved_tick());
    assert_eq!((resumed.sim.current_tick(), resumed.sim.stats().entities), (12, 47));
    for _ in 0..60 {
        assert_eq!(resumed.describe(), played.describe());
        resumed.tick().unwrap();
        played.tick().unwrap();
    }
}
