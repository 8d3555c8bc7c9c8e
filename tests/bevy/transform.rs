//! `Transform` as the position.

use std::f32::consts::FRAC_PI_2;

use tierra::bevy::bevy_transform::prelude::*;

use crate::*;

fn at(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}

#[test]
fn a_child_is_placed_through_all_its_ancestors() {
    let mut scene = Scene::<WorldTransform>::new(Sweep::All);
    let mut turned = at(55.0, 15.0);
    turned.rotate_z(FRAC_PI_2);
    let mut doubled = at(10.0, 0.0);
    doubled.scale *= 2.0;
    let ship = scene.world.spawn(turned).id();
    let deck = scene.world.spawn((doubled, ChildOf(ship))).id();
    let sailor = scene.spawn((at(10.0, 5.0), ChildOf(deck)));
    assert_eq!(scene.faults(), []);
    // (30, 10) on the ship, which the turn makes (-10, 30).
    assert_eq!(scene.cell(sailor), [4, 4]);

    scene
        .world
        .get_mut::<Transform>(ship)
        .unwrap()
        .translation
        .x += 30.0;
    scene.tick();
    assert_eq!(scene.cell(sailor), [7, 4]);

    scene.world.entity_mut(sailor).remove::<ChildOf>();
    scene.tick();
    assert_eq!(scene.cell(sailor), [1, 0]);
}

#[test]
fn marked_and_visited_children_follow_their_parent_without_a_sweep() {
    let mut scene = Scene::<WorldTransform>::new(Sweep::Off);
    let cart = scene.world.spawn(at(5.0, 5.0)).id();
    let riders = [0.0, 50.0].map(|x| scene.spawn((at(x, 0.0), ChildOf(cart))));
    scene.tick();
    assert_eq!(scene.visited(), sorted(riders));
    scene.world.entity_mut(cart).insert(at(5.0, 35.0));
    scene.tick();
    assert_eq!(riders.map(|it| scene.cell(it)), [[0, 3], [5, 3]]);
}

#[test]
fn an_observer_may_be_a_child() {
    let mut scene = Scene::<WorldTransform>::new(Sweep::Off);
    let rings = Rings::new().ring(Tier::Full, 2.0, 3.0).unwrap();
    let player = scene.world.spawn(at(75.0, 75.0)).id();
    let camera = (at(10.0, 0.0), TierObserver::new(rings), ChildOf(player));
    scene.world.spawn(camera);
    let (seen, unseen) = (scene.spawn(at(85.0, 75.0)), scene.spawn(at(15.0, 1.0)));
    scene.tick();
    assert!(scene.has::<FullTier>(seen) && !scene.has::<FullTier>(unseen));
}

#[test]
fn a_broken_chain_of_parents_is_a_fault() {
    let mut scene = Scene::<WorldTransform>::new(Sweep::All);
    let child = scene.spawn(at(25.0, 25.0));
    scene.tick();
    let folder = scene.world.spawn_empty().id();
    scene.world.entity_mut(child).insert(ChildOf(folder));
    assert_eq!(scene.faults(), [(child, FaultKind::MissingPosition)]);

    let other = scene.world.spawn((at(1.0, 0.0), ChildOf(folder))).id();
    scene
        .world
        .entity_mut(folder)
        .insert((at(9.0, 0.0), ChildOf(other)));
    assert_eq!(scene.faults(), [(child, FaultKind::MissingPosition)]);
    assert_eq!(scene.cell(child), [2, 2]);
}

#[test]
fn only_a_write_marks_a_transform_as_changed() {
    let mut scene = Scene::<WorldTransform>::new(Sweep::All);
    let [mover, _, _] = [5.0, 6.0, 55.0].map(|x| scene.spawn(at(x, 5.0)));
    scene.spawn((at(2.0, 2.0), ChildOf(mover)));
    scene.world.clear_trackers();
    scene.tick();
    let run = scene
        .sim
        .query::<&mut Transform>(&mut scene.world, scene.all);
    run.unwrap().for_each(|mut transform, step| {
        if step.entity() == mover {
            transform.translation.y += 20.0;
        }
    });
    scene.sim.tiers().reset(Tier::Full);
    assert_eq!(scene.tick().migrated, 2);
    let mut changed = scene.world.query_filtered::<Entity, Changed<Transform>>();
    assert_eq!(sorted(changed.iter(&scene.world)), [mover]);
}
