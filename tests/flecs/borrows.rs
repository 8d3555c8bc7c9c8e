//! A system can reach the world behind a dispatch's back. It must not get far.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use tierra::flecs::{Query as Prepared, flecs_ecs};

use crate::scene::*;

fn panics(body: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(body)).is_err()
}

/// No column is left borrowed, the world is not left deferred, and the simulation goes on.
fn assert_usable(scene: &mut Scene, entities: &[Entity]) {
    assert!(!scene.world.is_deferred());
    scene.view(entities[0]).get::<(&mut Pos, &mut Vel)>(|_| {});
    scene.tick();
    assert_eq!(scene.visited(), entities);
}

#[test]
fn a_panic_reaches_the_caller_and_leaves_nothing_held() {
    for (tier, parallel) in ROUTES
        .into_iter()
        .flat_map(|tier| [(tier, false), (tier, true)])
    {
        let (mut scene, entities) = Scene::with::<50>(tier);
        let run = scene
            .sim
            .query::<(&mut Pos, &Vel)>(&mut scene.world, scene.all)
            .unwrap();
        assert!(panics(|| match parallel {
            true => run.par_for_each(|_, _| panic!("in a system")),
            false => run.for_each(|_, _| panic!("in a system")),
        }));
        assert_usable(&mut scene, &entities);
    }
}

#[test]
fn a_clone_of_the_world_cannot_alias_what_is_lent() {
    type Reach = fn(EntityView<'_>);
    let attempts: [(Reach, bool); 4] = [
        (|it| it.get::<&Pos>(|_| {}), true),
        (|it| it.get::<&mut Pos>(|_| {}), true),
        (|it| it.get::<&mut Vel>(|_| {}), true),
        (|it| it.get::<&Vel>(|_| {}), false),
    ];
    for (tier, (reach, clashes)) in ROUTES
        .into_iter()
        .flat_map(|tier| attempts.map(|it| (tier, it)))
    {
        let (mut scene, entities) = Scene::with::<2>(tier);
        let clone = scene.world.clone();
        let run = scene
            .sim
            .query::<(&mut Pos, &Vel)>(&mut scene.world, scene.all)
            .unwrap();
        let system = || run.for_each(|_, step| reach(clone.entity_from_id(step.entity())));
        assert_eq!(panics(system), clashes);
        assert_usable(&mut scene, &entities);
    }
}

#[test]
fn a_view_on_another_thread_cannot_alias_what_is_lent() {
    for tier in ROUTES {
        let (mut scene, entities) = Scene::with::<200>(tier);
        let forever: &'static World = Box::leak(Box::new(scene.world.clone()));
        // The mutex only keeps the threads from racing on flecs's counter.
        let view = Mutex::new(forever.entity_from_id(entities[0]));
        let got_through = Mutex::new(false);
        let run = scene
            .sim
            .query::<&mut Pos>(&mut scene.world, scene.all)
            .unwrap();
        assert!(panics(|| run.par_for_each(|_, _| {
            let view = view.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            view.get::<&Pos>(|_| *got_through.lock().unwrap() = true);
        })));
        assert!(!got_through.into_inner().unwrap());
        assert_usable(&mut scene, &entities);
    }
}

#[test]
fn a_captured_query_cannot_alias_what_is_lent() {
    let (mut scene, _) = Scene::with::<1>(Tier::Full);
    let rival = scene.world.new_query::<&Pos>();
    let run = scene
        .sim
        .query::<&mut Pos>(&mut scene.world, scene.all)
        .unwrap();
    assert!(panics(|| run.par_for_each(|_, _| rival.each(|_| {}))));
    // The panic has left the rival's iterator open, which flecs would object to on its drop.
    std::mem::forget((rival, scene));
}

#[test]
fn borrows_last_as_long_as_the_query() {
    let (mut scene, entities) = Scene::with::<1>(Tier::Full);
    let (sim, world) = (&scene.sim, &scene.world);
    let (reading, writing) = (world.new_query::<&Pos>(), world.new_query::<&mut Pos>());
    let first = Prepared::new(sim, world, &reading).unwrap();
    let second = Prepared::new(sim, world, &reading).unwrap();
    drop(first);
    assert!(refusal(Prepared::new(sim, world, &writing)).contains("borrowed"));
    drop(second);
    world.entity_from_id(entities[0]).get::<&mut Pos>(|_| {
        assert!(refusal(Prepared::new(sim, world, &reading)).contains("borrowed"));
    });
    assert_usable(&mut scene, &entities);
}

#[test]
fn structural_changes_in_a_system_wait_for_its_end() {
    for tier in ROUTES {
        let (mut scene, entities) = Scene::with::<100>(tier);
        let (clone, mut visits) = (scene.world.clone(), 0);
        let run = scene
            .sim
            .query::<&mut Pos>(&mut scene.world, scene.all)
            .unwrap();
        run.for_each(|pos, _| {
            entities
                .iter()
                .for_each(|&it| clone.entity_from_id(it).destruct());
            spawn(&clone, pos.0[0] + 500.0);
            visits += 1;
        });
        let report = scene.tick();
        assert_eq!((visits, report.left, report.joined), (100, 100, 100));
    }
}

#[test]
fn a_tick_is_refused_while_deferred_or_iterating() {
    let (mut scene, [gone, kept]) = Scene::with(Tier::Full);
    let mut clone = scene.world.clone();
    scene.world.defer_begin();
    scene.view(gone).destruct();
    let new = spawn(&scene.world, 9.0);
    assert!(refusal(scene.sim.tick(&mut clone, 1.0)).contains("deferred"));
    assert!(refusal(scene.sim.track(&mut clone, new)).contains("deferred"));
    // As for any flecs query, what is queued has not happened yet.
    assert_eq!(scene.visited(), [gone, kept]);
    scene.world.defer_end();

    let mut refusals = Vec::new();
    let query = scene.world.new_query::<&Vel>();
    query.each(|_| refusals.push(refusal(scene.sim.tick(&mut clone, 1.0))));
    assert_eq!(refusals, ["a query is borrowing the world's components"; 2]);
    assert_eq!(scene.sim.current_tick(), 1);
    assert_usable(&mut scene, &[kept, new]);
}

#[test]
fn a_position_method_cannot_move_rows_under_a_tick() {
    thread_local!(static WORLD: RefCell<Option<World>> = const { RefCell::new(None) });

    struct Prying;
    impl PositionComponent<Prying> for Pos {
        type Point = [f32; 2];
        fn position(&self) -> [f32; 2] {
            WORLD.with_borrow(|world| assert!(world.as_ref().unwrap().is_deferred()));
            self.0
        }
        fn set_position(&mut self, _: [f32; 2]) {}
    }

    let mut world = World::new();
    WORLD.set(Some(world.clone()));
    let grid = Grid::flat([0.0; 2], [100.0; 2], 10.0).unwrap();
    let mut sim = Sim::<Pos, Prying>::new(grid, Sweep::All).unwrap();
    spawn(&world, 1.0);
    assert_eq!(sim.tick(&mut world, 1.0).unwrap().joined, 1);
    assert!(!world.is_deferred());
    WORLD.take();
}

/// The message of the panic that `body` ends in.
fn panic_of(body: impl FnOnce()) -> &'static str {
    let panic = catch_unwind(AssertUnwindSafe(body)).expect_err("a refusal");
    panic.downcast_ref::<&str>().expect("a fixed message")
}

/// Its holders are counted, which shows when it is dropped.
#[derive(Component)]
struct Cargo(#[expect(dead_code, reason = "only its drop matters")] Arc<()>);

fn loaded(tier: Tier) -> (Scene, [Entity; 3], Arc<()>) {
    let ((scene, entities), cargo) = (Scene::with(tier), Arc::new(()));
    for entity in entities {
        scene.view(entity).set(Cargo(cargo.clone()));
    }
    (scene, entities, cargo)
}

#[test]
fn a_dispatch_defers_a_world_whose_deferral_is_suspended() {
    for tier in ROUTES {
        let (mut scene, entities, cargo) = loaded(tier);
        let (world, mut visits) = (scene.world.clone(), 0);
        world.defer_begin();
        world.defer_suspend();
        let run = scene.sim.query::<&mut Cargo>(&mut scene.world, scene.all);
        run.unwrap().for_each(|_, step| {
            world.entity_from_id(step.entity()).remove(Cargo::id());
            assert_eq!(Arc::strong_count(&cargo), 4);
            visits += 1;
        });
        assert!(!world.is_deferred(), "it is left suspended");
        world.defer_resume();
        world.defer_end();
        assert_eq!(visits, 3);
        assert!(entities.iter().all(|&it| !scene.view(it).has(Cargo::id())));
        assert_usable(&mut scene, &entities);
    }
}

#[test]
fn a_change_is_refused_while_a_visit_suspends_the_deferral() {
    let changes: [fn(EntityView<'_>); 5] = [
        |it| _ = it.remove(Cargo::id()),
        |it| _ = it.add(Frozen),
        |it| _ = it.set(Track::default()),
        |it| it.clear(),
        |it| it.destruct(),
    ];
    for (tier, change) in ROUTES
        .into_iter()
        .flat_map(|tier| changes.map(|it| (tier, it)))
    {
        let (mut scene, entities, cargo) = loaded(tier);
        let world = scene.world.clone();
        world.component::<Frozen>();
        let run = scene.sim.query::<&mut Cargo>(&mut scene.world, scene.all);
        let message = panic_of(|| {
            run.unwrap().for_each(|_, step| {
                world.defer_suspend();
                change(world.entity_from_id(step.entity()));
            });
        });
        assert!(message.contains("suspended"), "{message}");
        assert_eq!(Arc::strong_count(&cargo), 4);
        assert_usable(&mut scene, &entities);
    }
}

#[test]
fn a_visit_can_register_components_and_build_observers_and_queries() {
    #[derive(Component)]
    struct Unheard;

    let (mut scene, entities) = Scene::with::<2>(Tier::Full);
    let (world, mut counts) = (scene.world.clone(), Vec::new());
    let run = scene.sim.query::<&mut Pos>(&mut scene.world, scene.all);
    run.unwrap().for_each(|_, step| {
        world.observer::<flecs::OnSet, &Vel>().each(|_| {});
        counts.push(world.query::<&Vel>().set_cached().build().count());
        world.entity_from_id(step.entity()).add(Unheard);
    });
    assert_eq!(counts, [2, 2]);
    assert!(entities.iter().all(|&it| scene.view(it).has(Unheard)));
    assert_usable(&mut scene, &entities);
}

#[test]
fn a_tick_is_refused_while_a_suspended_deferral_hides_a_borrow() {
    let (mut scene, entities) = Scene::with::<1>(Tier::Full);
    let world = scene.world.clone();
    world.entity_from_id(entities[0]).get::<&mut Pos>(|_| {
        world.defer_suspend();
        assert!(refusal(scene.sim.tick(&mut scene.world, 1.0)).contains("borrowing"));
        world.defer_resume();
    });
    assert_usable(&mut scene, &entities);
}

fn by_speed(world: &World) -> Query<&'static Vel> {
    let compare = |_, a: &Vel, _, b: &Vel| a.0.total_cmp(&b.0) as i32;
    world.query::<&Vel>().order_by::<Vel>(compare).build()
}

#[test]
fn a_visit_cannot_sort_the_rows_that_are_lent() {
    #[derive(Component, Clone, Copy)]
    struct Late(u64);

    for (tier, built_inside) in ROUTES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let (mut scene, entities) = Scene::with::<3>(tier);
        let world = scene.world.clone();
        let mut sorted = (!built_inside).then(|| by_speed(&world));
        // This column comes after Tierra's own, and the others before.
        for (entity, speed) in entities.into_iter().zip([3.0, 2.0, 1.0]) {
            scene.view(entity).set(Vel(speed)).set(Late(*entity));
        }
        let run = scene.sim.query::<&mut Pos>(&mut scene.world, scene.all);
        let message = panic_of(|| {
            run.unwrap()
                .for_each(|_, _| sorted.get_or_insert_with(|| by_speed(&world)).each(|_| {}));
        });
        assert!(message.contains("order_by"), "{message}");
        for (x, entity) in entities.into_iter().enumerate() {
            let (pos, vel, late) = scene.view(entity).cloned::<(&Pos, &Vel, &Late)>();
            assert_eq!(
                (pos.0[0], vel.0, late.0),
                (x as f32, 3.0 - x as f32, *entity)
            );
        }

        // Between dispatches it sorts, and a visit can then run it.
        let (sorted, mut speeds) = (by_speed(&world), Vec::new());
        sorted.each(|_| {});
        assert_usable(&mut scene, &entities);
        scene.tick();
        let run = scene.sim.query::<&mut Pos>(&mut scene.world, scene.all);
        run.unwrap()
            .for_each(|_, _| sorted.each(|it| speeds.push(it.0)));
        assert_eq!(speeds, [1.0, 2.0, 3.0].repeat(3));
    }
}

#[test]
fn a_visit_can_build_a_sorted_query_for_later() {
    let (mut scene, entities) = Scene::with::<3>(Tier::Full);
    let (world, mut built, mut speeds) = (scene.world.clone(), Vec::new(), Vec::new());
    for (entity, speed) in entities.into_iter().zip([3.0, 1.0, 2.0]) {
        scene.view(entity).set(Vel(speed));
    }
    let run = scene.sim.query::<&mut Pos>(&mut scene.world, scene.all);
    run.unwrap().for_each(|pos, _| {
        built.push(by_speed(&world));
        pos.0[0] = 10.0 * pos.0[0] + 1.0;
    });
    assert_eq!(entities.map(|it| x_of(&world, it)), [1.0, 11.0, 21.0]);
    built[0].each(|it| speeds.push(it.0));
    assert_eq!(speeds, [1.0, 2.0, 3.0]);
}

#[test]
fn a_visit_can_sort_tables_that_are_not_lent() {
    let (mut scene, [lent, slow, fast]) = Scene::with(Tier::Full);
    let (world, mut speeds) = (scene.world.clone(), Vec::new());
    let sorted = by_speed(&world);
    scene.view(lent).set(Cargo(Arc::default()));
    scene.view(fast).add(Frozen).set(Vel(9.0));
    scene.view(slow).add(Frozen).set(Vel(5.0));
    let run = scene.sim.query::<&mut Cargo>(&mut scene.world, scene.all);
    run.unwrap()
        .for_each(|_, _| sorted.each(|it| speeds.push(it.0)));
    assert_eq!(speeds, [1.0, 5.0, 9.0]);
}

#[test]
fn a_field_that_reads_what_another_writes_is_named_as_the_cause() {
    let (scene, [parent, child]) = Scene::with(Tier::Full);
    scene.view(child).child_of(parent);
    let mut builder = scene.world.query::<(&mut Vel, Option<&Vel>)>();
    let query = builder.term_at(1).parent().cascade().build();
    assert!(refusal(Prepared::new(&scene.sim, &scene.world, &query)).contains("parent"));
}
