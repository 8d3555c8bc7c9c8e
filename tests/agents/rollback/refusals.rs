//! What a ring refuses, and that a refusal changes nothing.

use tierra::agent::Agent;
use tierra::conformance::Host as _;
use tierra::conformance::agents::Host as _;
use tierra::prelude::*;
use tierra::rollback::{Parts, RollbackError, Snapshots};

use super::played;
use crate::hosts::Micro;

#[test]
fn a_refused_rewind_changes_nothing_and_can_be_put_right() {
    let (mut game, mut ring) = (played(6), Snapshots::new(2).unwrap());
    let (own, before) = (game.take(&mut ring, 6).unwrap(), game.observe());
    let entities = Vec::from_iter(game.entities());
    Micro::despawn(&mut game.world, entities[0].1);
    (6..10).for_each(|frame| game.advance(frame));
    let revived = game.put_back(&ring, 6, &own);
    let (lost, twin) = revived[0];
    let (kept, other) = game.entities().pop_first().unwrap();
    let with_first = |first| [&[first], &revived[1..]].concat();
    let elsewhere = Micro::spawn(&mut game.world, [-1.0; 3]);
    let seen = game.observe();

    use RollbackError::*;
    let cases = [
        (5, revived.clone(), UnknownFrame(5)),
        (6, revived[1..].to_vec(), NotBroughtBack(lost)),
        (6, with_first((kept, twin)), NotMissing(kept)),
        (6, [&revived[..], &revived].concat(), NotMissing(lost)),
        (6, with_first((lost, other)), EntityTaken(lost)),
        (6, with_first((lost, entities[0].1)), NotBroughtBack(lost)),
        (6, with_first((lost, elsewhere)), Position(lost)),
    ];
    for (frame, revived, expected) in cases {
        let error = game.rewind(&mut ring, frame, &revived).unwrap_err();
        assert_eq!(error.to_string(), expected.to_string());
        assert!(game.observe() == seen, "after: {error}");
    }
    let without_agents = Parts::new(&mut game.world, &mut game.sim);
    assert!(matches!(
        ring.rewind(6, without_agents, []),
        Err(Mismatch(_))
    ));
    let without_weather = Parts::new(&mut game.world, &mut game.sim).boards(&mut game.boards);
    assert!(matches!(
        ring.rewind(6, without_weather, []),
        Err(Mismatch(_))
    ));
    Micro::set_position(&mut game.world, other, Some([-1.0; 3]));
    assert!(matches!(game.rewind(&mut ring, 6, &revived), Err(Position(id)) if id == kept));

    Micro::set_position(&mut game.world, other, Some(own.positions[&kept]));
    game.rewind(&mut ring, 6, &revived).unwrap();
    assert!(game.observe() == before);
}

#[test]
fn an_entity_without_an_id_is_refused() {
    let (mut game, mut ring) = (played(2), Snapshots::new(2).unwrap());
    let asking = Micro::spawn(&mut game.world, [1.0; 3]);
    Micro::request(&mut game.world, asking, Tracking::new());
    assert!(matches!(
        game.take(&mut ring, 0),
        Err(RollbackError::Waiting(_))
    ));
    game.sim.admit(&mut game.world).unwrap();
    game.take(&mut ring, 0).unwrap();

    let agent = Micro::spawn(&mut game.world, [2.0; 3]);
    Micro::set_agent(&mut game.world, agent, Some(Agent::new()));
    assert!(matches!(
        game.take(&mut ring, 1),
        Err(RollbackError::Waiting(_))
    ));
    game.boards.sync(&mut game.sim, &mut game.world).unwrap();
    game.take(&mut ring, 1).unwrap();
    assert_eq!(
        ring.turnover(0, Parts::new(&mut game.world, &mut game.sim))
            .unwrap()
            .despawn,
        [agent]
    );
}

#[test]
fn a_ring_keeps_the_latest_frames_of_one_timeline() {
    type Ring = Snapshots<<Micro as tierra::conformance::Host>::Storage>;
    assert!(matches!(Ring::new(0), Err(RollbackError::ZeroCapacity)));
    let (mut game, mut ring) = (played(2), Ring::new(3).unwrap());
    for (frame, kept) in [
        (1, &[1][..]),
        (2, &[1, 2]),
        (4, &[1, 2, 4]),
        (7, &[2, 4, 7]),
        (4, &[2, 4]),
    ] {
        game.take(&mut ring, frame).unwrap();
        assert_eq!(Vec::from_iter(ring.frames()), kept);
    }
    game.rewind(&mut ring, 2, &[]).unwrap();
    assert_eq!(Vec::from_iter(ring.frames()), [2]);

    let stranger = played(2).rewind(&mut ring, 2, &[]);
    assert!(matches!(stranger, Err(RollbackError::OtherTimeline)));
    let (saved, entities) = (game.sim.save(&mut game.world).unwrap(), game.entities());
    game.sim.restore(&mut game.world, &saved, entities).unwrap();
    assert!(matches!(
        game.rewind(&mut ring, 2, &[]),
        Err(RollbackError::OtherTimeline)
    ));
    game.take(&mut ring, 3).unwrap();
    assert_eq!(Vec::from_iter(ring.frames()), [3]);
}

#[test]
fn a_rewind_writes_only_the_tiles_that_differ() {
    use super::game::Mud;
    let (mut game, mut ring) = (played(2), Snapshots::new(1).unwrap());
    game.take(&mut ring, 0).unwrap();
    let old = game.weather.get::<Mud>([40, 3]).unwrap();
    game.weather.set::<Mud>([40, 3], !old).unwrap();
    let same = game.weather.get::<Mud>([1, 60]).unwrap();
    game.weather.set::<Mud>([1, 60], same).unwrap();
    let (weather, town) = (
        game.weather.version(),
        game.boards.tiles(RealmId::MAIN).unwrap().version(),
    );
    game.rewind(&mut ring, 0, &[]).unwrap();
    let changes = game.weather.changes_since(weather).unwrap();
    assert_eq!(
        Vec::from_iter(changes.map(|it| it.bounds)),
        [tierra::tile::Bounds::new([40, 3], [40, 3])]
    );
    assert_eq!(game.weather.get::<Mud>([40, 3]), Ok(old));
    assert_eq!(game.boards.tiles(RealmId::MAIN).unwrap().version(), town);
}
