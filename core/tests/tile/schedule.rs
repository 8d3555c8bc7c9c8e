use std::time::Duration;

use tierra_core::delta::{Collector, Frame, Reader};
use tierra_core::schedule::{Cadence, Phase, Schedule, ScheduleError, Task};
use tierra_core::tile::{Batch, Dirty, EditError, Execution, Ticket, World};

use crate::support::{Ground, Wall, Water, dense};

const DT: Duration = Duration::from_millis(10);
const WALLS: Cadence = Cadence::on_dirty(Dirty::field::<Wall>());

/// Each run's task, tick and elapsed milliseconds.
type Log = Vec<(&'static str, u64, u128)>;

fn logger(name: &'static str, cadence: Cadence) -> Task<Ground, Log> {
    Task::new(name, cadence, move |_, log: &mut Log, run| {
        log.push((name, run.tick, run.elapsed.as_millis()));
        Ok(())
    })
}

fn run(schedule: &mut Schedule<Ground, Log>, world: &mut World<Ground>, ticks: u32) -> Log {
    let mut log = Log::new();
    (0..ticks).for_each(|_| schedule.tick(world, &mut log, DT).unwrap());
    log
}

#[test]
fn tasks_run_by_phase_and_then_in_order_of_adding() {
    let mut schedule = Schedule::new();
    for (phase, name) in [
        (Phase::Publish, "e"),
        (Phase::Simulate, "b"),
        (Phase::Derive, "d"),
        (Phase::Simulate, "c"),
        (Phase::Input, "a"),
    ] {
        schedule
            .add(phase, logger(name, Cadence::EVERY_TICK))
            .unwrap();
    }
    let twice = schedule.add(Phase::Edit, logger("a", WALLS));
    assert!(matches!(twice, Err(ScheduleError::DuplicateName(name)) if name == "a"));
    assert_eq!(schedule.remove("d").unwrap().name(), "d");
    let names: String = run(&mut schedule, &mut dense(), 2)
        .iter()
        .map(|entry| entry.0)
        .collect();
    assert_eq!(names, "abceabce");
}

#[test]
fn periodic_tasks_are_told_the_time_since_their_last_run() {
    let mut schedule = Schedule::new();
    schedule
        .add(Phase::Simulate, logger("a", Cadence::every(3).unwrap()))
        .unwrap();
    schedule
        .add(
            Phase::Simulate,
            logger("b", Cadence::staggered(4, 1).unwrap()),
        )
        .unwrap();
    let expected = [
        ("a", 0, 10),
        ("b", 1, 20),
        ("a", 3, 30),
        ("b", 5, 40),
        ("a", 6, 30),
    ];
    assert_eq!(run(&mut schedule, &mut dense(), 8), expected);
    assert!(Cadence::every(0).is_err() && Cadence::staggered(4, 4).is_err());
}

#[test]
fn a_mark_wakes_each_matching_task_once() {
    let (mut schedule, mut world) = (Schedule::new(), dense());
    let build = Task::new("build", Cadence::staggered(9, 2).unwrap(), |world, _, _| {
        Ok(world.set::<Wall>([1, 1], true)?)
    });
    schedule.add(Phase::Edit, build).unwrap();
    schedule
        .add(Phase::Input, logger("earlier", WALLS))
        .unwrap();
    schedule.add(Phase::Derive, logger("later", WALLS)).unwrap();
    schedule
        .add(
            Phase::Derive,
            logger("tagged", Cadence::on_dirty(Dirty::tags(2))),
        )
        .unwrap();
    world.set::<Water>([0, 0], 1).unwrap();
    assert_eq!(
        run(&mut schedule, &mut world, 6),
        [("later", 2, 30), ("earlier", 3, 40)]
    );
    world.raise(Dirty::tags(3));
    assert_eq!(run(&mut schedule, &mut world, 2), [("tagged", 6, 70)]);
}

#[test]
fn a_task_that_raises_its_own_mask_runs_until_it_settles() {
    let mut world = dense();
    world.set::<Wall>([28, 0], true).unwrap();
    let mut spread = Task::new("spread", WALLS, |world, (), run| {
        let next: Vec<_> = world
            .changes_since(run.since)?
            .map(|change| change.bounds.min().offset([1, 0, 0]))
            .collect();
        for at in next.into_iter().filter(|at| at.x < 32) {
            world.set::<Wall>(at, true)?;
        }
        Ok(())
    });
    let ran = [(); 6].map(|()| spread.tick(&mut world, &mut (), DT).unwrap());
    assert_eq!(ran, [true, true, true, true, false, false]);
    assert_eq!(world.get::<Wall>([31, 0]), Ok(true));
}

#[test]
fn a_failed_task_stays_due_and_stops_no_other() {
    let (mut schedule, mut world, mut log) = (Schedule::new(), dense(), Log::new());
    let flaky = Task::new(
        "flaky",
        WALLS,
        |world: &mut World<Ground>, log: &mut Log, run| {
            if run.tick == 0 {
                return Err("not yet".into());
            }
            log.push((
                "flaky",
                world.changes_since(run.since)?.count() as u64,
                run.elapsed.as_millis(),
            ));
            Ok(())
        },
    );
    schedule
        .add(Phase::Input, flaky)
        .unwrap()
        .add(Phase::Derive, logger("other", WALLS))
        .unwrap();
    world.set::<Wall>([0, 0], true).unwrap();
    let error = schedule.tick(&mut world, &mut log, DT).unwrap_err();
    assert_eq!(
        error.to_string(),
        "task \"flaky\" failed at tick 0: not yet"
    );
    assert_eq!(log, [("other", 0, 10)]);
    assert_eq!(run(&mut schedule, &mut world, 3), [("flaky", 1, 20)]);
}

#[test]
fn a_restored_schedule_goes_on_as_the_original_does() {
    let build = || {
        let mut schedule = Schedule::new();
        schedule
            .add(Phase::Simulate, logger("slow", Cadence::every(5).unwrap()))
            .unwrap();
        schedule.add(Phase::Derive, logger("walls", WALLS)).unwrap();
        schedule
            .add(
                Phase::Derive,
                logger("water", Cadence::on_dirty(Dirty::field::<Water>())),
            )
            .unwrap();
        schedule
    };
    let (mut original, mut world) = (build(), dense());
    world.set::<Water>([0, 0], 1).unwrap();
    run(&mut original, &mut world, 3);
    world.set::<Wall>([0, 0], true).unwrap();
    let (state, mut resumed, mut copy) =
        (original.state(&world), build(), world.try_clone().unwrap());

    let mut partial = state.clone();
    partial.tasks.pop();
    assert!(
        matches!(resumed.restore(&copy, &partial), Err(ScheduleError::StateMismatch(name)) if name == "water")
    );
    assert_eq!(resumed.state(&copy), build().state(&copy));

    resumed.restore(&copy, &state).unwrap();
    let expected = [("walls", 3, 40), ("slow", 5, 50)];
    assert_eq!(run(&mut original, &mut world, 5), expected);
    assert_eq!(run(&mut resumed, &mut copy, 5), expected);
}

#[test]
fn the_ready_tasks_carry_an_edit_to_a_reader_in_one_tick() {
    #[derive(Default)]
    struct Game {
        edits: Batch<Ground>,
        deltas: Collector<Ground>,
    }
    let (mut world, mut game, mut schedule) = (dense(), Game::default(), Schedule::new());
    schedule
        .add(
            Phase::Publish,
            Task::publish_deltas(|game: &mut Game| &mut game.deltas),
        )
        .unwrap();
    schedule
        .add(
            Phase::Edit,
            Task::apply_edits(Execution::Parallel, |game: &mut Game| &mut game.edits),
        )
        .unwrap();
    let mut reader = game.deltas.reader(None);

    game.edits.set::<Water>([4, 4], 1);
    game.edits.set::<Water>([4, 4], 2);
    let Err(ScheduleError::Failed(failures)) = schedule.tick(&mut world, &mut game, DT) else {
        panic!("the edits conflict");
    };
    assert!(matches!(
        failures[0].source.downcast_ref(),
        Some(EditError::Rejected(_))
    ));
    assert!(reader.poll().unwrap().is_snapshot());

    game.edits.set::<Water>([4, 4], 3);
    schedule.tick(&mut world, &mut game, DT).unwrap();
    assert_eq!(
        reader
            .poll()
            .unwrap()
            .patches::<Water>()
            .next()
            .unwrap()
            .values(),
        [3]
    );
}

// Everything fits a host's shared resource, even if the context does not.
const _: () = {
    const fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(World<Ground>, Batch<Ground>, Ticket<u8>)>();
    shareable::<(Collector<Ground>, Reader<Ground>, Frame<Ground>)>();
    shareable::<Schedule<Ground, std::rc::Rc<u8>>>();
};
