//! Every way in which flecs makes, copies and removes entities, and worlds.

use tierra::flecs::flecs_ecs;
use tierra::sim::{FaultKind, HostError};

use crate::scene::*;

#[test]
fn a_stale_id_is_never_its_successor() {
    for tier in ROUTES {
        let (mut scene, [old, other]) = Scene::with(tier);
        scene.view(old).destruct();
        let new = spawn(&scene.world, 7.0);
        assert_eq!(new.0 as u32, old.0 as u32);
        assert_eq!(scene.visited(), [other]);
        for stale in [old, Entity(0), Entity(u64::MAX), Entity(1 << 30)] {
            let tracked = scene.sim.track(&mut scene.world, stale);
            assert_eq!(tracked, Err(SimError::NoSuchEntity(stale.0)));
        }
        let report = scene.tick();
        assert_eq!((report.joined, report.left), (1, 1));
        assert_eq!(scene.sim.id(old), Err(SimError::NotTracked(old.0)));
        assert_eq!(scene.visited(), [other, new]);
    }
}

#[test]
fn an_id_whose_generation_wraps_is_a_new_entity() {
    for tier in ROUTES {
        let (mut scene, [old]) = Scene::with(tier);
        let first_id = scene.sim.id(old).unwrap();
        scene.view(old).destruct();
        (1..1 << 16).for_each(|_| scene.world.entity().destruct());
        assert_eq!(spawn(&scene.world, 500.0), old);
        assert!(scene.visited().is_empty());
        let report = scene.tick();
        assert_eq!((report.joined, report.left), (1, 1));
        assert_ne!(scene.sim.id(old).unwrap(), first_id);
        assert_eq!(scene.visited(), [old]);
    }
}

#[test]
fn every_kind_of_removal_is_noticed_for_a_whole_batch() {
    type Removal = fn(&World, Entity, &[Entity]);
    fn each(world: &World, doomed: &[Entity], remove: fn(EntityView<'_>)) {
        doomed
            .iter()
            .for_each(|&it| remove(world.entity_from_id(it)));
    }
    let removals: [Removal; 6] = [
        |world, _, doomed| each(world, doomed, |it| it.destruct()),
        |world, _, doomed| each(world, doomed, |it| it.clear()),
        |world, _, doomed| each(world, doomed, |it| _ = it.remove(Tracked::id())),
        |world, _, doomed| each(world, doomed, |it| it.disable_self().destruct()),
        |world, _, _| world.delete_entities_with(Frozen),
        |world, root, _| world.entity_from_id(root).destruct(),
    ];
    // No dispatch and no scan comes by dormant entities, so only the hook can tell.
    for (tier, remove) in [Tier::Dormant, Tier::Full]
        .into_iter()
        .flat_map(|tier| removals.map(|it| (tier, it)))
    {
        let (mut scene, [kept, doomed @ ..]) = Scene::with::<6>(tier);
        let root = scene.world.entity().id();
        let parent = scene.world.entity().child_of(root).id();
        for entity in doomed {
            scene.view(entity).add(Frozen).child_of(parent);
        }
        remove(&scene.world, root, &doomed);
        assert_eq!(scene.tick().left, 5);
        assert_eq!(scene.sim.stats().entities, 1);
        assert_eq!(scene.visited(), [kept]);
        assert_eq!(scene.world.count(FullTier), i32::from(tier == Tier::Full));
    }
}

#[test]
fn a_clone_is_a_newcomer() {
    for (copy_values, deferred) in [(true, false), (true, true), (false, false)] {
        let (mut scene, [original]) = Scene::with(Tier::Full);
        if deferred {
            scene.world.defer_begin();
        }
        let clone = scene.view(original).duplicate(copy_values).id();
        if deferred {
            scene.world.defer_end();
        }
        scene.view(clone).set(Pos([55.0, 5.0]));
        assert!(!scene.view(clone).has(FullTier));
        assert_eq!(scene.visited(), [original]);
        let report = scene.tick();
        assert_eq!((report.joined, report.left), (1, 0));
        assert_eq!(scene.visited(), [original, clone]);
        assert_eq!(scene.sim.stats().cells, 2);
        scene.view(clone).destruct();
        assert_eq!(scene.tick().left, 1);
        assert_eq!(scene.visited(), [original]);
    }
}

#[test]
fn a_clone_joins_the_realm_of_its_original() {
    let mut scene = Scene::new(Tier::Full);
    let cave = scene
        .sim
        .add_realm(Grid::flat([0.0; 2], [9.0; 2], 1.0).unwrap());
    let original = spawn(&scene.world, 1.0);
    scene.view(original).set(Track(Tracking::new().realm(cave)));
    scene.tick();
    let [heir, rebel, explicit] = [(); 3].map(|()| scene.view(original).duplicate(true).id());
    let grandchild = scene.view(heir).duplicate(true).id();
    scene.view(rebel).set(Track::default());
    scene.sim.track(&mut scene.world, explicit).unwrap();
    scene.view(original).destruct();
    scene.tick();
    let realms =
        [heir, grandchild, rebel, explicit].map(|it| scene.sim.locate(it).unwrap().unwrap().realm);
    assert_eq!(realms, [cave, cave, RealmId::MAIN, RealmId::MAIN]);
}

#[test]
fn instances_are_tracked_and_their_prefab_is_not() {
    let (mut scene, [tracked]) = Scene::with(Tier::Full);
    let prefab = scene
        .world
        .prefab()
        .set(Pos([1.0; 2]))
        .set(Track::default())
        .id();
    let instances = [20.0, 30.0].map(|x| scene.world.entity().is_a(prefab).set(Pos([x; 2])).id());
    let heir = scene.world.entity().is_a(tracked).id();
    assert_eq!(scene.tick().joined, 2);
    assert_eq!(scene.visited(), [tracked, instances[0], instances[1]]);
    assert!(scene.view(prefab).has(Track::id()));
    assert!(!scene.view(heir).has(Tracked::id()) && !scene.view(heir).has(FullTier));
}

#[test]
fn a_disabled_entity_stays_tracked_and_is_not_visited() {
    for tier in ROUTES {
        let (mut scene, [resting, busy]) = Scene::with(tier);
        let late = spawn(&scene.world, 9.0);
        scene.view(resting).disable_self();
        scene.view(late).disable_self();
        let report = scene.tick();
        assert_eq!((report.joined, report.left, report.faults.len()), (0, 0, 0));
        assert_eq!(scene.visited(), [busy]);
        scene.view(resting).enable_self();
        scene.view(late).enable_self();
        assert_eq!(scene.tick().joined, 1);
        assert_eq!(scene.visited(), [resting, busy, late]);
    }
}

#[test]
fn inherited_and_sparse_positions_are_followed() {
    for (tier, sparse) in ROUTES
        .into_iter()
        .flat_map(|tier| [(tier, false), (tier, true)])
    {
        let mut scene = Scene::new(tier);
        let position = scene.world.component::<Pos>();
        match sparse {
            true => position.add_trait::<flecs::Sparse>(),
            false => position.add_trait::<(flecs::OnInstantiate, flecs::Inherit)>(),
        };
        let prefab = scene.world.prefab().set(Pos([5.0; 2])).id();
        let entity = scene.world.entity().is_a(prefab).set(Track::default()).id();
        assert_eq!(scene.tick().faults, []);
        assert_eq!(scene.visited(), [entity]);
        scene
            .view(if sparse { entity } else { prefab })
            .set(Pos([55.0, 5.0]));
        assert_eq!(scene.tick().migrated, 1);
    }
}

#[test]
fn an_entity_without_a_position_is_reported() {
    let mut scene = Scene::new(Tier::Full);
    let entity = scene.world.entity().set(Track::default()).id();
    let faults = scene.tick().faults;
    assert_eq!((faults.len(), faults[0].entity), (1, entity));
    assert_eq!(faults[0].kind, FaultKind::MissingPosition);
}

#[test]
fn an_observer_of_the_game_may_despawn_during_a_tick() {
    #[derive(Component)]
    struct Shy;

    let mut scene = Scene::new(Tier::Full);
    let mut observer = scene.world.observer::<flecs::OnAdd, ()>();
    observer
        .with(Shy)
        .with(Tracked::id())
        .each_entity(|entity, ()| entity.destruct());
    let [shy, bold] = [1.0, 2.0].map(|x| spawn(&scene.world, x));
    scene.view(shy).add(Shy);
    scene.tick();
    assert_eq!(scene.visited(), [bold]);
    scene.tick();
    assert_eq!(scene.sim.stats().entities, 1);
}

#[test]
fn another_world_is_refused_and_a_clone_of_the_world_is_not() {
    let (mut scene, [entity]) = Scene::with(Tier::Full);
    let wrong = Some(SimError::Host(HostError::WrongWorld));
    let mut other = World::new();
    assert_eq!(scene.sim.tick(&mut other, 1.0).err(), wrong);
    assert_eq!(scene.sim.untrack(&mut other, entity).err(), wrong);
    assert_eq!(scene.sim.query::<&Pos>(&mut other, scene.all).err(), wrong);
    let foreign = other.new_query::<&Pos>();
    let run = tierra::flecs::Query::new(&scene.sim, &scene.world, &foreign);
    assert!(refusal(run).contains("another world"));
    assert!(scene.sim.tick(&mut scene.world.clone(), 1.0).is_ok());
}

#[test]
fn a_second_simulation_waits_for_the_first_and_adopts_its_entities() {
    let (Scene { mut world, sim, .. }, entities) = Scene::with::<3>(Tier::Full);
    let (mut second, all) = sim_in(Tier::Reduced);
    assert_eq!(
        second.tick(&mut world, 1.0),
        Err(HostError::WorldTaken.into())
    );
    drop(sim);
    world.entity_from_id(entities[0]).destruct();
    let mut scene = Scene {
        world,
        sim: second,
        all,
    };
    assert_eq!(scene.tick().joined, 2);
    assert_eq!(scene.visited(), entities[1..]);
    assert_eq!(scene.world.count(FullTier), 0);
}

#[test]
fn the_world_may_be_dropped_before_its_simulation() {
    let (mut scene, [entity]) = Scene::with(Tier::Full);
    assert_eq!(scene.visited(), [entity]);
    let Scene { world, mut sim, .. } = scene;
    drop(world);
    // The allocator tends to hand out the same address again.
    assert_eq!(
        sim.tick(&mut World::new(), 1.0),
        Err(HostError::WrongWorld.into())
    );
}

#[test]
fn a_deleted_component_is_refused() {
    let (mut scene, [_]) = Scene::with(Tier::Full);
    scene.world.component::<FullTier>().destruct();
    assert!(refusal(scene.sim.tick(&mut scene.world, 1.0)).contains("deleted"));
}

#[test]
fn a_request_that_another_component_brings_keeps_the_realm() {
    let mut scene = Scene::new(Tier::Full);
    let grid = Grid::flat([0.0; 2], [10.0; 2], 10.0).unwrap();
    let cellar = scene.sim.add_realm(grid);
    let with_track = (flecs::With::ID, Track::id());
    scene.world.component::<Frozen>().add(with_track);
    let [kept, moved] = [1.0, 2.0].map(|x| spawn(&scene.world, x));
    for entity in [kept, moved] {
        scene.view(entity).set(Track(Tracking::new().realm(cellar)));
    }
    scene.tick();
    scene.view(kept).add(Frozen);
    scene.view(moved).add(Frozen).set(Track::default());
    let fresh = scene.world.entity().set(Pos([3.0; 2])).add(Frozen).id();
    scene.tick();
    let realms = [kept, moved, fresh].map(|it| scene.sim.locate(it).unwrap().unwrap().realm);
    assert_eq!(realms, [cellar, RealmId::MAIN, RealmId::MAIN]);
    assert!(!scene.view(kept).has(Track::id()));
}
