//! A system can reach the world behind a dispatch's back. It must not get far.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use tierra::flecs::Query as Prepared;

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
