//! Every way in which Bevy adds, removes, copies or hides an entity.

use bevy_ecs::entity_disabling::Disabled;
use tierra::bevy::Storage;
use tierra::host::AgentStorage;
use tierra::sim::HostError;

use crate::*;

#[test]
fn overwriting_keeps_the_id_and_follows_the_position() {
    let mut scene = <Scene>::new(Sweep::Off);
    let entity = scene.spawn(NEAR);
    scene.tick();
    let id = scene.sim.id(entity);
    let mut row = scene.world.entity_mut(entity);
    row.insert((FAR, Track::default()));
    let report = scene.tick();
    assert_eq!((report.joined, report.left, report.migrated), (0, 0, 1));
    assert_eq!((scene.sim.id(entity), scene.cell(entity)), (id, [5, 7]));
    assert!(!scene.has::<Track>(entity) && !scene.has::<FullTier>(entity));
}

#[test]
fn a_column_that_is_put_on_another_entity_brings_no_stale_anchor() {
    let mut scene = <Scene>::new(Sweep::All);
    let (giver, taker) = (scene.spawn(NEAR), scene.spawn(FAR));
    scene.tick();
    let column = scene.world.entity_mut(giver).take::<Tracked<Pos>>();
    let mut row = scene.world.entity_mut(taker);
    row.insert((column.unwrap(), NEAR));
    assert_eq!(scene.tick().left, 1);
    assert_eq!(scene.cell(taker), [0, 0]);
    assert_eq!(scene.visited(), [taker]);
}

#[test]
fn clear_entities_is_noticed_although_handles_repeat() {
    let mut scene = <Scene>::new(Sweep::Off);
    let old = [NEAR, FAR].map(|at| scene.spawn(at));
    scene.tick();
    scene.world.clear_entities();
    let new: Vec<_> = (0..64).map(|_| scene.world.spawn(FAR).id()).collect();
    assert!(old.iter().all(|entity| new.contains(entity)));
    assert_eq!(scene.visited(), []);

    scene.world.entity_mut(old[0]).insert(Track::default());
    let report = scene.tick();
    assert_eq!((report.left, report.joined), (2, 1));
    assert_eq!(scene.sim.id(old[0]).unwrap().get(), 2);
    assert_eq!(
        (scene.visited(), scene.cell(old[0])),
        (vec![old[0]], [5, 7])
    );

    scene.world.despawn(old[0]);
    assert_eq!(scene.tick().left, 1);
}

#[test]
fn a_clone_is_tracked_separately_and_has_no_stray_marker() {
    let mut scene = <Scene>::new(Sweep::Off);
    let original = scene.spawn(NEAR);
    scene.tick();
    let clone = scene.world.entity_mut(original).clone_and_spawn();
    assert!(!scene.has::<FullTier>(clone) && !scene.has::<Tracked<Pos>>(clone));
    assert_eq!(scene.visited(), [original]);

    scene.world.entity_mut(clone).insert(FAR);
    assert_eq!(scene.tick().joined, 1);
    assert_ne!(scene.sim.id(clone), scene.sim.id(original));
    assert_eq!((scene.cell(original), scene.cell(clone)), ([0, 0], [5, 7]));
    assert!(!scene.has::<FullTier>(clone));

    scene.world.despawn(original);
    scene.tick();
    assert_eq!(scene.visited(), [clone]);
}

#[test]
fn a_clone_joins_the_realm_of_its_original_even_if_that_is_gone() {
    let mut scene = <Scene>::new(Sweep::Off);
    let (cellar, attic) = (scene.sim.add_realm(grid()), scene.sim.add_realm(grid()));
    let request = Track(Tracking::new().realm(cellar));
    let original = scene.world.spawn((NEAR, request)).id();
    scene.tick();
    let first = scene.world.entity_mut(original).clone_and_spawn();
    scene.tick();
    scene.sim.transfer(original, attic).unwrap();
    let second = scene.world.entity_mut(original).clone_and_spawn();
    scene.world.despawn(original);
    scene.tick();
    let realm = |entity| scene.sim.locate(entity).unwrap().unwrap().realm;
    assert_eq!((realm(first), realm(second)), (cellar, attic));
}

#[test]
fn a_disabled_entity_stays_tracked_and_is_not_visited() {
    let mut scene = <Scene>::new(Sweep::All);
    let (near, far) = (scene.spawn(NEAR), scene.spawn(FAR));
    scene.tick();
    scene.world.entity_mut(near).insert(Disabled);
    scene
        .world
        .entity_mut(far)
        .insert((Disabled, Pos([95.0; 2])));
    let report = scene.tick();
    assert_eq!((report.left, report.faults.len()), (0, 0));
    assert_eq!((scene.visited(), scene.cell(far)), (vec![], [9, 9]));

    scene.world.entity_mut(near).remove::<Disabled>();
    scene.world.despawn(far);
    assert_eq!(scene.tick().left, 1);
    assert_eq!(scene.visited(), [near]);
}

#[test]
fn a_disabled_request_or_observer_waits() {
    let mut scene = <Scene>::new(Sweep::Off);
    let rings = Rings::new().ring(Tier::Full, 5.0, 6.0).unwrap();
    let prefab = scene.spawn((FAR, TierObserver::new(rings), Disabled));
    let bystander = scene.spawn(FAR);
    assert_eq!(scene.tick().joined, 1);
    assert!(!scene.has::<FullTier>(bystander));
    scene.world.entity_mut(prefab).remove::<Disabled>();
    assert_eq!(scene.tick().joined, 1);
    assert!(scene.has::<FullTier>(bystander));
}

#[test]
fn handles_are_lossless_and_their_indices_small() {
    let last_generation = Entity::from_bits(u64::MAX);
    let first = Entity::from_raw_u32(0).unwrap();
    let seventh = Entity::from_raw_u32(7).unwrap();
    for entity in [last_generation, first, seventh, Entity::PLACEHOLDER] {
        let bits = Storage::<Pos>::to_bits(entity);
        assert_eq!(Storage::<Pos>::from_bits(bits), entity);
        assert_eq!(bits as u32, entity.index_u32());
    }

    let mut scene = <Scene>::new(Sweep::Off);
    let refusal = scene.sim.track(&mut scene.world, last_generation);
    assert!(matches!(refusal, Err(SimError::NoSuchEntity(_))));
}

#[test]
fn removing_the_column_stops_the_tracking() {
    let mut scene = <Scene>::new(Sweep::Off);
    let (near, far) = (scene.spawn(NEAR), scene.spawn(FAR));
    scene.tick();
    scene.world.entity_mut(near).remove::<Tracked<Pos>>();
    scene.world.entity_mut(far).retain::<Pos>();
    assert_eq!(scene.visited(), []);
    assert_eq!(scene.tick().left, 2);
    assert!(!scene.has::<FullTier>(near));
}

#[test]
fn an_observer_may_despawn_an_entity_in_the_middle_of_a_tick() {
    fn doom<C: Component>(event: On<Add<C>>, mut commands: Commands) {
        commands.entity(event.entity).despawn();
    }
    for on_marker in [false, true] {
        let mut scene = <Scene>::new(Sweep::Off);
        match on_marker {
            true => scene.world.add_observer(doom::<FullTier>),
            false => scene.world.add_observer(doom::<Tracked<Pos>>),
        };
        scene.spawn(NEAR);
        scene.spawn(Pos([6.0, 6.0]));
        scene.tick();
        assert_eq!(scene.visited(), []);
        scene.tick();
        assert_eq!(scene.sim.stats().entities, 0);
    }
}

#[test]
fn another_world_is_refused() {
    let (mut scene, mut other) = (<Scene>::new(Sweep::Off), World::new());
    // Until the first tick, a query may be of any world.
    assert!(scene.sim.query::<Entity>(&mut other, scene.all).is_ok());
    let entity = scene.spawn(NEAR);
    scene.tick();
    let wrong = Some(SimError::Host(HostError::WrongWorld));
    assert_eq!(scene.sim.tick(&mut other, 1.0).err(), wrong);
    assert_eq!(scene.sim.untrack(&mut other, entity).err(), wrong);
    assert_eq!(
        scene.sim.query::<Entity>(&mut other, scene.all).err(),
        wrong
    );
    assert_eq!(
        (scene.sim.current_tick(), scene.visited()),
        (1, vec![entity])
    );
}

#[test]
fn a_second_simulation_waits_for_the_first_and_takes_over_its_entities() {
    let mut scene = <Scene>::new(Sweep::Off);
    let entity = scene.spawn(NEAR);
    scene.tick();
    let mut second = Sim::<Pos>::new(grid(), Sweep::Off).unwrap();
    second.tiers().reset(Tier::Coarse);
    let refusal = second.tick(&mut scene.world, 1.0).err();
    assert_eq!(refusal, Some(SimError::Host(HostError::WorldTaken)));
    assert!(scene.has::<FullTier>(entity));

    scene.sim = second;
    assert_eq!(scene.tick().joined, 1);
    assert!(!scene.has::<FullTier>(entity));
}

#[test]
fn a_lost_position_is_a_fault() {
    let mut scene = <Scene>::new(Sweep::Off);
    let entity = scene.spawn(NEAR);
    scene.tick();
    scene.world.entity_mut(entity).remove::<Pos>();
    assert_eq!(scene.faults(), [(entity, FaultKind::MissingPosition)]);
    assert_eq!(scene.cell(entity), [0, 0]);
}

#[test]
fn the_anchor_column_is_refused_as_a_position() {
    struct Own;
    impl Position for Own {
        type Component = Tracked<Own>;
        type Marker = Self;
    }
    impl PositionComponent<Own> for Tracked<Own> {
        type Point = [f32; 2];
        fn position(&self) -> [f32; 2] {
            [0.0; 2]
        }
        fn set_position(&mut self, _: [f32; 2]) {}
    }
    let mut scene = Scene::<Own>::new(Sweep::All);
    let error = scene.sim.tick(&mut scene.world, 1.0).unwrap_err();
    assert!(error.to_string().contains("cannot be the position"));
}

#[test]
fn a_required_request_keeps_realm_and_categories_and_an_inserted_one_wins() {
    #[derive(Component, Clone)]
    #[require(Track)]
    struct Npc;

    let mut scene = <Scene>::new(Sweep::Off);
    let cellar = scene.sim.add_realm(grid());
    for realm in [RealmId::MAIN, cellar] {
        let upkeep = Upkeep::default();
        scene.sim.enable_neighbours(realm, upkeep).unwrap();
    }
    let standing = |scene: &mut Scene, entity| {
        scene.tick();
        let realm = scene.sim.locate(entity).unwrap().unwrap().realm;
        let near = scene.sim.neighbours(realm).unwrap();
        let found = near.nearest_matching(NEAR.0, None, |it| it.entity() == entity);
        (realm, found.unwrap().unwrap().categories())
    };
    let request = Track(Tracking::new().realm(cellar).categories(4));
    let entity = scene.world.spawn((NEAR, request)).id();
    scene.tick();
    // The second time, it overwrites itself.
    for _ in 0..2 {
        scene.world.entity_mut(entity).insert(Npc);
        assert_eq!(standing(&mut scene, entity), (cellar, 4));
    }
    let clone = scene.world.entity_mut(entity).clone_and_spawn();
    assert_eq!(standing(&mut scene, clone), (cellar, 4));

    let mut row = scene.world.entity_mut(entity);
    row.insert(Npc).insert(Track::default());
    assert_eq!(standing(&mut scene, entity), (RealmId::MAIN, 1));
    scene.world.entity_mut(entity).insert((Npc, request));
    assert_eq!(standing(&mut scene, entity), (cellar, 4));

    let twin = scene.world.entity_mut(entity).clone_and_spawn();
    scene.tick();
    scene.world.entity_mut(twin).insert((Npc, Track::default()));
    assert_eq!(standing(&mut scene, twin), (RealmId::MAIN, 1));

    let second = scene.world.entity_mut(entity).clone_and_spawn();
    for it in [clone, second] {
        scene.world.entity_mut(it).insert(Track::default());
        assert_eq!(standing(&mut scene, it), (RealmId::MAIN, 1));
    }
    let fresh = scene.world.spawn((NEAR, Npc)).id();
    assert_eq!(standing(&mut scene, fresh), (RealmId::MAIN, 1));
}
