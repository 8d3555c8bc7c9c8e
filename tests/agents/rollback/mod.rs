//! A run that guesses wrong and goes back must equal one that knew every input.

mod game;
mod refusals;

use std::collections::BTreeMap;

use fastrand::Rng;
use tierra::agent::Destination;
use tierra::conformance::agents::Host;
use tierra::prelude::*;
use tierra::rollback::{Digest, DigestPart, Snapshots};

use self::game::{CAVE, Game, Mud, Wall};
use crate::hosts::{self, Micro};

const FRAMES: u64 = 50;
const WINDOW: u64 = 8;

/// The straight run takes no snapshot, and is on another host than most of the others.
fn replay_equals_a_straight_run<H: Host>(seeds: std::ops::Range<u64>) {
    let extra = std::env::var("TIERRA_MORE_SEEDS").map_or(0, |it| it.parse().unwrap());
    let mut revivals = 0;
    for seed in seeds.start..seeds.end + extra {
        let input = |frame: u64| seed << 32 | frame;
        let mut straight = Game::<Micro>::new(seed);
        let truth = Vec::from_iter((0..=FRAMES).map(|frame| {
            let seen = (straight.digest(), straight.observe(), straight.log.clone());
            straight.advance(input(frame));
            seen
        }));
        let check = |game: &mut Game<H>, frame: u64, when: &str| {
            let (digest, (components, saves), _) = &truth[frame as usize];
            let context = format!("seed {seed}, frame {frame}, {when}");
            assert_eq!(game.digest().differences(digest), [], "{context}");
            assert_eq!(game.checksum(), digest.checksum(), "{context}");
            let seen = game.observe();
            let mut pairs = seen.0.iter().zip(components);
            assert_eq!(pairs.find(|it| it.0 != it.1), None, "{context}");
            let mut pairs = seen.1.iter().zip(saves);
            assert_eq!(pairs.position(|it| it.0 != it.1), None, "a save: {context}");
            game.check_reader();
        };

        let (mut game, mut rng) = (Game::<H>::new(seed), Rng::with_seed(seed));
        let mut ring = Snapshots::new(2 * WINDOW as usize + 1).unwrap();
        let (mut frame, mut own) = (0, BTreeMap::new());
        own.insert(0, game.take(&mut ring, 0).unwrap());
        while frame < FRAMES {
            if rng.u8(..4) == 0 {
                for guessed in frame..frame + rng.u64(..=WINDOW) {
                    game.advance(rng.u64(..));
                    game.take(&mut ring, guessed + 1).unwrap();
                    game.check_reader();
                }
                // Sometimes it goes back further than it had to, and past an earlier rewind.
                let oldest = ring.frames().next().unwrap();
                frame = frame.saturating_sub(rng.u64(..3)).max(oldest);
                let revived = game.put_back(&ring, frame, &own[&frame]);
                game.rewind(&mut ring, frame, &revived).unwrap();
                revivals += revived.len();
                check(&mut game, frame, "after the rewind");
                #[cfg(feature = "diagnostics")]
                game.sim.validate(&mut game.world).unwrap();
            }
            game.advance(input(frame));
            frame += 1;
            own.insert(frame, game.take(&mut ring, frame).unwrap());
            assert_eq!(
                game.log, truth[frame as usize].2,
                "seed {seed}, frame {frame}"
            );
            check(&mut game, frame, "after a tick");
        }
    }
    assert!(revivals > 10, "only {revivals} entities were brought back");
}

#[test]
fn a_replay_equals_a_straight_run_on_micro() {
    replay_equals_a_straight_run::<hosts::Micro>(0..8);
}

#[test]
#[cfg(feature = "hecs")]
fn a_replay_equals_a_straight_run_on_hecs() {
    replay_equals_a_straight_run::<hosts::Hecs>(8..16);
}

#[test]
#[cfg(feature = "bevy")]
fn a_replay_equals_a_straight_run_on_bevy() {
    replay_equals_a_straight_run::<hosts::Bevy>(21..24);
}

#[test]
#[cfg(feature = "flecs")]
fn a_replay_equals_a_straight_run_on_flecs() {
    replay_equals_a_straight_run::<hosts::Flecs>(29..32);
}

fn played(frames: u64) -> Game<Micro> {
    let mut game = Game::new(7);
    (0..frames).for_each(|frame| game.advance(frame));
    game
}

#[test]
fn a_planted_divergence_is_caught_and_named() {
    type Plant = fn(&mut Game<Micro>, tierra::conformance::Entity<Micro>);
    let main = DigestPart::Agents(RealmId::MAIN);
    let plants: [(Plant, DigestPart); 6] = [
        (
            |game, it| {
                let [x, y, z] = Micro::position_of(&game.world, it).unwrap();
                let nudged = Some([x.next_up(), y, z]);
                <Micro as tierra::conformance::Host>::set_position(&mut game.world, it, nudged);
            },
            DigestPart::Positions,
        ),
        (
            |game, it| game.sim.wake_at(it, 99).unwrap(),
            DigestPart::Sim,
        ),
        (
            |game, it| game.sim.set_categories(it, 64).unwrap(),
            DigestPart::Sim,
        ),
        (
            |game, it| game.sim.transfer(it, RealmId::MAIN).unwrap(),
            DigestPart::Sim,
        ),
        (
            |game, it| Micro::set_destination(&mut game.world, it, Some(Destination::new([63, 1]))),
            main,
        ),
        (
            |game, it| {
                game.boards
                    .get_mut(RealmId::MAIN)
                    .unwrap()
                    .0
                    .park(it)
                    .unwrap()
            },
            main,
        ),
    ];
    let ours = played(10).digest();
    for (plant, part) in plants {
        let mut game = played(10);
        assert_eq!(game.checksum(), ours.checksum());
        let agents = game.boards.agents(RealmId::MAIN).unwrap();
        let walks = |it: &(_, _)| agents.status(it.1) == Ok(Status::Following);
        let (id, entity) = agents.iter().filter(walks).nth(5).unwrap();
        plant(&mut game, entity);
        assert_ne!(game.checksum(), ours.checksum());
        // A digest travels between peers.
        let sent = serde_json::to_string(&game.digest()).unwrap();
        let theirs: Digest = serde_json::from_str(&sent).unwrap();
        let first = ours.first_difference(&theirs).unwrap();
        assert_eq!((first.part(), first.entity()), (part, Some(id)), "{first}");
    }
}

#[test]
fn a_planted_tile_is_named_before_what_it_leads_to() {
    let (mut ours, mut theirs) = (played(10), played(10));
    assert_eq!(ours.checksum(), theirs.checksum());
    theirs.weather.set::<Mud>([63, 63], 200).unwrap();
    let cave = theirs.boards.get_mut(CAVE).unwrap().1;
    cave.fill::<Wall>(tierra::tile::Bounds::new([0, 0], [9, 9]), true)
        .unwrap();
    let chunk = cave.shape().chunk_of([0, 0]);
    (10..14).for_each(|frame| _ = [ours.advance(frame), theirs.advance(frame)]);
    let differences = ours.digest().differences(&theirs.digest());
    let parts = Vec::from_iter(differences.iter().map(|it| it.part()));
    assert_eq!(
        parts[..3],
        [
            DigestPart::Tiles(1),
            DigestPart::Tiles(2),
            DigestPart::Agents(CAVE)
        ]
    );
    assert_eq!(differences[0].chunk(), chunk);
}
