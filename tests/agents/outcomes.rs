//! Whole scenes end the same way whether or not anyone watches.

use fastrand::Rng;
use tierra::agent::Destination;
use tierra::path::Goal;
use tierra::prelude::*;

use crate::hosts::Micro;
use crate::land::{Land, Tile, apart};
use crate::setup::{NEAR, PLAIN, Setup, each};
use crate::stage::Stage;

const FAR_TIERS: [Tier; 3] = [Tier::Reduced, Tier::Coarse, Tier::Dormant];

/// The deliveries of 150 haulers to four tiles in a 7² room with a two-tile door. With `camera`,
/// a patch of the full tier sweeps back and forth over the door.
fn deliveries(setup: Setup, camera: bool) -> f64 {
    let ring = |[x, y]: Tile| (x - 30).abs().max((y - 30).abs());
    let is_open = |it| ring(it) != 4 || it == [26, 30] || it == [26, 31];
    let land = Land::new([60, 60], |it| u8::from(is_open(it)));
    let outside: Vec<Tile> = (land.shuffled(1).into_iter().filter(|&it| ring(it) > 4)).collect();
    let (mut stage, mut rng) = (Stage::<Micro>::new(&land, setup), Rng::with_seed(2));
    let store = |rng: &mut Rng| [rng.i32(30..32), rng.i32(30..32)];
    (outside[..150].iter()).for_each(|&start| _ = stage.trip(start, store(&mut rng)));
    let mut delivered = [0; 150];
    for tick in 0..800 {
        if camera {
            stage.set_tier(setup.tier);
            stage.promote([(tick / 2 % 120 - 60_i32).abs(), 30], 8.0, Tier::Full);
        }
        stage.tick();
        for agent in stage.everyone() {
            if stage.has_just_arrived(agent) && ring(stage.at(agent)) < 4 {
                delivered[agent] += 1;
                stage.send(agent, outside[rng.u32(..outside.len() as u32) as usize]);
            } else if stage.has_just_arrived(agent) {
                stage.send(agent, store(&mut rng));
            }
        }
    }
    let idle = delivered.iter().filter(|&&count| count == 0).count();
    assert_eq!(idle, 0, "the haulers that never delivered");
    f64::from(delivered.iter().sum::<u32>())
}

fn assert_delivers_as_in_full(setup: Setup, variants: &[(Tier, bool)]) {
    let full = deliveries(setup, false);
    each(variants, |&(tier, camera)| {
        let share = deliveries(setup.tier(tier), camera) / full;
        assert!((0.8..=1.25).contains(&share), "{share:.2} of {full}");
    });
}

#[test]
fn a_depot_behind_a_door_delivers_as_much_in_every_tier() {
    assert_delivers_as_in_full(PLAIN, &FAR_TIERS.map(|tier| (tier, false)));
}

#[test]
fn a_depot_delivers_as_much_without_swaps_and_under_a_roving_camera() {
    let variants = [(Tier::Dormant, false), (Tier::Coarse, true)];
    assert_delivers_as_in_full(NEAR[3].no_swaps(), &variants);
}

/// Eight raiders hunt 50 slower colonists, who go about their errands. Returns how many died, and
/// the tick in which that ended.
fn raid(tier: Tier, deadline: u32) -> (usize, u32) {
    let land = Land::open([96, 96]);
    let (mut stage, places) = (
        Stage::<Micro>::new(&land, PLAIN.tier(tier)),
        land.shuffled(1),
    );
    let mut errands = places.iter().copied().cycle();
    let mut alive = Vec::new();
    for _ in 0..50 {
        let colonist = stage.spawn(errands.next().unwrap(), 0.25);
        stage.send(colonist, errands.next().unwrap());
        alive.push(colonist);
    }
    let raiders = [(); 8].map(|()| stage.spawn(errands.next().unwrap(), 1.0));
    while !alive.is_empty() && stage.now < deadline {
        let looks_around = stage.now.is_multiple_of(5);
        for raider in raiders.into_iter().filter(|_| looks_around) {
            let prey = alive.iter().map(|&it| stage.at(it));
            let prey = prey.min_by_key(|&it| apart(it, stage.at(raider))).unwrap();
            stage.order(raider, Destination::new(Goal::beside(stage.coord(prey))));
        }
        stage.tick();
        alive.retain(|&colonist| {
            let reaches = |&raider: &usize| apart(stage.at(raider), stage.at(colonist)) <= 2;
            let dies = raiders.iter().any(reaches);
            if dies {
                stage.agents.park(stage.members[colonist].entity).unwrap();
            } else if stage.has_just_arrived(colonist) {
                stage.send(colonist, errands.next().unwrap());
            }
            !dies
        });
    }
    (50 - alive.len(), stage.now)
}

#[test]
fn a_raid_is_as_deadly_when_nobody_watches() {
    let (dead, ticks) = raid(Tier::Full, 1000);
    assert_eq!(dead, 50);
    each(FAR_TIERS, |tier| {
        let deadline = ticks * 5 / 4 + PLAIN.tier(tier).slack();
        let (dead, _) = raid(tier, deadline);
        assert!(dead >= 45, "{dead} died in {deadline} ticks");
    });
}
