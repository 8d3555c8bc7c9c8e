//! Orders that name other entities, and so have the adapter read positions and write components.

use super::stage::{Stage, centre};
use super::{Entity, Host, checks};
use crate::agent::EventKind::{Claimed, Contact, Escaped, Unreachable};
use crate::agent::{Agent, Destination, Failure};
use crate::sim::{EntityId, Tracking};

checks!(
    a_follower_goes_wherever_the_game_puts_its_target,
    a_despawn_frees_a_claimed_item_for_another,
    a_fugitive_keeps_its_distance,
    a_group_gets_destinations_and_keeps_its_agents,
);

const ITEM: u32 = 2;

/// Spawns a tracked entity that is no agent.
fn item<H: Host>(stage: &mut Stage<H>, tile: [i32; 2]) -> (Entity<H>, EntityId) {
    let (entity, tracking) = (
        H::spawn(&mut stage.rig.world, centre(tile)),
        Tracking::new(),
    );
    let id = (stage.rig.sim).track_with(&mut stage.rig.world, entity, tracking.categories(ITEM));
    (entity, id.unwrap())
}

fn ordered<H: Host>(stage: &mut Stage<H>, tile: [i32; 2], order: Destination) -> Entity<H> {
    let entity = stage.spawn(tile);
    H::set_destination(&mut stage.rig.world, entity, Some(order));
    entity
}

fn a_follower_goes_wherever_the_game_puts_its_target<H: Host>() {
    let mut stage = Stage::<H>::new(&["............"]);
    let (target, id) = item(&mut stage, [5, 0]);
    let follower = ordered(&mut stage, [0, 0], Destination::follow(id));
    stage.ticks(8);
    assert_eq!(stage.at(follower), [4, 0]);
    H::set_position(&mut stage.rig.world, target, Some(centre([11, 0])));
    stage.ticks(8);
    assert_eq!(stage.at(follower), [10, 0]);
    H::despawn(&mut stage.rig.world, target);
    stage.ticks(3);
    let gone = Unreachable(Failure::TargetGone);
    assert_eq!(stage.news(follower), [Contact(id), Contact(id), gone]);
}

fn a_despawn_frees_a_claimed_item_for_another<H: Host>() {
    let mut stage = Stage::<H>::new(&["............"]);
    let (_, id) = item(&mut stage, [7, 0]);
    let first = ordered(&mut stage, [0, 0], Destination::claim_nearest(ITEM));
    stage.ticks(2);
    let second = ordered(&mut stage, [11, 0], Destination::claim_nearest(ITEM));
    stage.ticks(3);
    assert_eq!(stage.agents.claimant(id), Some(first));
    H::despawn(&mut stage.rig.world, first);
    stage.ticks(16);
    let taken = Unreachable(Failure::NothingToClaim);
    assert_eq!(stage.news(second), [taken, Claimed(id), Contact(id)]);
}

fn a_fugitive_keeps_its_distance<H: Host>() {
    let mut stage = Stage::<H>::new(&["...................."]);
    item(&mut stage, [0, 0]);
    let fugitive = ordered(&mut stage, [2, 0], Destination::flee_category(ITEM, 6));
    stage.ticks(16);
    assert!(stage.at(fugitive)[0] >= 6);
    assert_eq!(stage.news(fugitive), [Escaped]);
}

fn a_group_gets_destinations_and_keeps_its_agents<H: Host>() {
    let mut stage = Stage::<H>::new(&["............"; 3]);
    let slow = || Agent::new().with_speed(0.5).unwrap();
    let squad = [0, 1, 2].map(|y| stage.spawn_as([0, y], slow()));
    stage.tick();
    stage.agents.order_group(&squad, [10, 1]).unwrap();
    assert!(stage.settle(&squad, 30) >= 19);
    assert_eq!(squad.map(|it| stage.at(it)), [[10, 0], [10, 1], [10, 2]]);
}
