//! The module, inside `world.progress()`.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use tierra::flecs::SimFailed;
use tierra::sim::{FaultKind, HostError};

use crate::scene::*;

fn game(tier: Tier) -> (World, Simulation<Pos>, Dispatch) {
    let (world, (sim, all)) = (World::new(), sim_in(tier));
    let sim = Simulation::install(&world, sim).unwrap();
    (world, sim, all)
}

/// A list, and a closure that appends to it.
fn recorder<T>() -> (Rc<RefCell<Vec<T>>>, impl Fn(T) + Clone) {
    let list = Rc::new(RefCell::new(Vec::new()));
    (list.clone(), move |item| list.borrow_mut().push(item))
}

fn errors(world: &World) -> Rc<RefCell<Vec<SimError>>> {
    let (list, record) = recorder();
    let mut observer = world.observer::<SimFailed, ()>();
    observer
        .with(flecs::Any::ID)
        .each_iter(move |it, _, ()| record(it.param().0.clone()));
    list
}

#[test]
fn progress_runs_tiered_systems_with_their_filters() {
    for (tier, threads) in ROUTES.into_iter().flat_map(|tier| [(tier, 1), (tier, 2)]) {
        let (world, sim, all) = game(tier);
        world.set_threads(threads);
        let mut system = world.system::<(&mut Pos, &Vel)>();
        let system = system.without(Frozen).tiered(&sim, all);
        system.par_each(|(pos, vel), step| pos.0[0] += vel.0 * step.dt);
        let [moving, frozen] = [0.0, 1.0].map(|x| spawn(&world, x));
        world.entity_from_id(frozen).add(Frozen);
        (0..4).for_each(|_| _ = world.progress_time(0.5));
        assert_eq!([x_of(&world, moving), x_of(&world, frozen)], [2.0, 1.0]);
    }
}

#[test]
fn tiers_assigned_in_their_phase_mark_entities_before_the_update() {
    let world = World::new();
    let (seen, record) = recorder();
    // It is older than the module, so only the phases can put it last.
    let mut native = world.system::<&Pos>();
    native.with(FullTier).each(move |pos| record(pos.0[0]));
    Simulation::install(&world, sim_in(Tier::Dormant).0).unwrap();
    world.system::<()>().kind(AssignTiers).run(|it| {
        let sim = Simulation::<Pos>::of(&it.world()).unwrap();
        sim.write().unwrap().tiers().reset(Tier::Full);
        spawn(&it.world(), 3.0);
    });
    world.progress_time(1.0);
    assert_eq!(*seen.borrow(), [3.0]);
}

#[test]
fn systems_spawn_and_despawn_through_deferred_commands() {
    for tier in ROUTES {
        let (world, sim, all) = game(tier);
        world
            .system::<&Pos>()
            .tiered(&sim, all)
            .each_entity(|entity, pos, _| {
                spawn(&entity.world(), 2.0 * pos.0[0]);
                spawn(&entity.world(), 2.0 * pos.0[0] + 1.0);
                entity.destruct();
            });
        spawn(&world, 1.0);
        (0..4).for_each(|_| _ = world.progress_time(1.0));
        let report = sim.read().unwrap().report().clone();
        assert_eq!((report.joined, report.left), (8, 4));
        assert_eq!(sim.read().unwrap().stats().entities, 8);
    }
}

#[test]
fn time_is_consumed_while_a_system_matches_nothing() {
    let (world, sim, all) = game(Tier::Full);
    let (steps, record) = recorder();
    let mut system = world.system::<()>();
    system
        .with(Frozen)
        .tiered(&sim, all)
        .each(move |(), step| record(step.dt));
    let entity = spawn(&world, 0.0);
    (0..3).for_each(|_| _ = world.progress_time(1.0));
    world.entity_from_id(entity).add(Frozen);
    world.progress_time(1.0);
    assert_eq!(*steps.borrow(), [1.0]);
}

#[test]
fn a_plain_query_works_in_a_system() {
    let (world, sim, all) = game(Tier::Full);
    world.system::<()>().run(move |it| {
        let (sim, mut world) = (sim.read().unwrap(), World::clone(&it.world()));
        let run = sim.query::<&mut Pos>(&mut world, all).unwrap();
        run.for_each(|pos, step| pos.0[0] += step.dt);
    });
    let entity = spawn(&world, 0.0);
    world.progress_time(2.0);
    assert_eq!(x_of(&world, entity), 2.0);
}

#[test]
fn faults_and_errors_are_events() {
    let (world, sim, _) = game(Tier::Full);
    let (faults, record) = recorder();
    let mut observer = world.observer::<TickFault, ()>();
    observer
        .with(flecs::Any::ID)
        .each_iter(move |it, _, ()| record(it.param().0));
    let errors = errors(&world);
    let lost = spawn(&world, f32::NAN);
    let foreign = sim_in(Tier::Full).1;
    world.system::<&Pos>().tiered(&sim, foreign).each(|_, _| {});
    world.progress_time(1.0);
    let fault = faults.borrow()[0];
    assert_eq!(
        (fault.entity, fault.kind),
        (lost, FaultKind::NonFinitePosition)
    );
    assert_eq!(errors.take(), [SimError::UnknownDispatch]);

    let held = sim.read().unwrap();
    world.progress_time(1.0);
    assert!(refusal(Err::<(), _>(errors.take().remove(0))).contains("borrowed"));
    assert_eq!(held.current_tick(), 1);
}

#[test]
fn a_time_scale_of_zero_pauses() {
    let (world, sim, _) = game(Tier::Full);
    let errors = errors(&world);
    world.progress_time(1.0);
    world.set_time_scale(0.0);
    world.progress_time(1.0);
    assert_eq!(
        (sim.read().unwrap().current_tick(), errors.take()),
        (1, vec![])
    );
}

#[test]
fn a_panic_leaves_progress_and_the_next_frame_runs() {
    let modes: [fn(&World); 3] = [|_| {}, |it| it.set_threads(2), |it| it.set_task_threads(2)];
    for (by_hand, mode) in [(true, modes[0])]
        .into_iter()
        .chain(modes.map(|it| (false, it)))
    {
        let (world, sim, all) = game(Tier::Full);
        mode(&world);
        let entity = spawn(&world, 0.0);
        let mut system = world.system::<&mut Pos>();
        let system = system.tiered(&sim, all).each(|pos, _| {
            pos.0[0] += 1.0;
            assert!(pos.0[0] != 1.0, "the first visit");
        });
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            if by_hand {
                sim.write().unwrap().tick(&mut world.clone(), 1.0).unwrap();
                system.run();
            } else {
                world.progress_time(1.0);
            }
        }));
        assert_eq!(
            outcome.unwrap_err().downcast_ref(),
            Some(&"the first visit")
        );
        assert!(!world.is_deferred() && !world.is_readonly());
        world.progress_time(1.0);
        assert_eq!(x_of(&world, entity), 2.0);
    }
}

#[test]
fn a_world_takes_one_simulation_and_may_go_before_it() {
    let (world, sim, _) = game(Tier::Full);
    let second = Simulation::install(&world, sim_in(Tier::Full).0);
    assert_eq!(second.err(), Some(HostError::WorldTaken.into()));
    spawn(&world, 0.0);
    world.progress_time(1.0);
    drop(world);
    assert_eq!(sim.read().unwrap().stats().entities, 1);
}
