use std::panic::{AssertUnwindSafe, catch_unwind};

use tierra_core::tile::{
    Batch, Bounds, Coord, Dirty, Domain, EditError, Execution, Op, PlanError, ReadError,
    TicketError, TileError, WritePolicy, shape,
};

use crate::support::{Height, Wall, Water, dense, key, sparse, store};

#[test]
fn a_conflict_names_both_operations_and_writes_nothing() {
    let mut world = dense();
    let before = world.version();
    let mut batch = Batch::new();
    let innocent = batch.set::<Water>([5, 5], 1);
    batch.push(Op::new("build", Bounds::new([0, 5], [20, 5])).fill::<Wall>(true));
    let dig = batch.push(Op::new("dig", Bounds::new([12, 0], [12, 9])).fill::<Wall>(false));

    let error = batch.plan(&mut world).unwrap_err();
    assert_eq!(
        error.to_string(),
        "operation 1 (\"build\") and operation 2 (\"dig\") conflict over field Wall in (12, 5, 0)..=(12, 5, 0)"
    );
    assert!(world.version() == before && innocent.is_pending());

    assert_eq!(batch.remove(2).unwrap().name(), "dig");
    assert_eq!(batch.remove(2), None);
    batch
        .plan(&mut world)
        .unwrap()
        .execute(Execution::Serial)
        .unwrap();
    assert_eq!(
        (world.get::<Wall>([12, 5]), dig.take()),
        (Ok(true), Err(TicketError::Discarded))
    );
    assert_eq!(
        (innocent.take(), innocent.take()),
        (Ok(vec![(key(0, 0), ())]), Err(TicketError::Taken))
    );
    assert!(batch.is_empty());
}

#[test]
fn a_bad_domain_rejects_the_whole_batch() {
    let huge = Bounds::new([0, 0], [999_999, 999_999]);
    let cases: [(Domain, &str); 4] = [
        (
            Coord::flat(-1, 0).into(),
            "operation 1 (\"bad\") covers tile (-1, 0, 0), which is outside the world",
        ),
        (
            Domain::Chunks(vec![key(0, 1 << 20)]),
            "covers chunk [0, 1048576, 0]",
        ),
        (huge.into(), "needs 15625000000 chunks"),
        (Bounds::new([8, 0], [23, 0]).into(), "needs 3 chunks"),
    ];
    for (domain, message) in cases {
        let mut world = sparse(shape!([1_000_000, 1_000_000], [8, 8]), 2);
        let (before, mut batch) = (world.version(), Batch::new());
        let ticket = batch.set::<Wall>([0, 0], true);
        batch.push(Op::new("bad", domain).fill::<Water>(1));
        let Err(EditError::Rejected(error)) = batch.apply(&mut world, Execution::Serial) else {
            panic!("{message}");
        };
        assert!(error.to_string().contains(message), "{error}");
        assert_eq!(ticket.take(), Err(TicketError::Rejected(error.into())));
        assert!(batch.is_empty() && world.version() == before);
    }
}

#[test]
fn a_batch_waits_for_a_failing_store() {
    let mut world = sparse(*dense().shape(), 2);
    world.load(key(0, 0)).unwrap();
    store(&mut world).refuse_loads = true;
    let mut batch = Batch::new();
    let ticket = batch.push(Op::new("road", Bounds::new([0, 0], [9, 0])).fill::<Wall>(true));
    let outcome = batch.apply(&mut world, Execution::Serial);
    assert!(matches!(
        outcome,
        Err(EditError::Unavailable(TileError::Load { .. }))
    ));
    assert!(ticket.is_pending() && world.get::<Wall>([0, 0]) == Ok(false));

    store(&mut world).refuse_loads = false;
    batch.apply(&mut world, Execution::Serial).unwrap();
    assert_eq!(
        (ticket.take().unwrap().len(), world.get::<Wall>([9, 0])),
        (2, Ok(true))
    );
}

#[test]
fn views_stop_at_what_was_declared() {
    let mut world = dense();
    world.set::<Height>([8, 1], 7).unwrap();
    let (before, mut batch) = (world.version(), Batch::new());
    let op = Op::new("probe", Bounds::new([5, 0], [7, 2]))
        .margin(1)
        .dirty(Dirty::tags(4));
    let ticket = batch.push(op.reads::<Height>().writes::<(Wall, Water)>().run(
        |_, height, (mut wall, mut water)| {
            assert!(height.as_slice().is_none() && water.as_mut_slice().is_none());
            assert!(matches!(
                wall.set([4, 0], true),
                Err(TileError::Undeclared(_))
            ));
            assert_eq!(
                wall.get([8, 0]),
                Err(ReadError::Undeclared(Coord::flat(8, 0)))
            );
            wall.set([6, 1], true).unwrap();
            assert_eq!(
                (wall.iter().position(|wall| wall), height.rows().count()),
                (Some(4), 3)
            );
            [[8, 1], [9, 1], [5, -1]].map(|at| height.get(at))
        },
    ));
    batch.apply(&mut world, Execution::Serial).unwrap();

    let refused = [
        ReadError::Undeclared(Coord::flat(9, 1)),
        ReadError::OutOfBounds(Coord::flat(5, -1)),
    ];
    assert_eq!(
        ticket.take().unwrap()[0].1,
        [Ok(7), Err(refused[0]), Err(refused[1])]
    );
    assert_eq!(
        world.dirty_bounds(key(0, 0), before),
        Some(Bounds::tile([6, 1]))
    );
    let masks = [
        Dirty::field::<Wall>(),
        Dirty::tags(4),
        Dirty::field::<Water>(),
        Dirty::tags(1),
    ];
    assert_eq!(
        masks.map(|mask| world.raised_since(mask, before)),
        [true, true, false, false]
    );
}

#[test]
fn only_operations_that_share_a_slice_wait_for_each_other() {
    let mut world = dense();
    let mut batch = Batch::new();
    batch.set::<Wall>([0, 0], true);
    batch.set::<Water>([0, 0], 1);
    batch.push(Op::new("flood", Bounds::new([8, 0], [31, 31])).fill::<Water>(2));
    let plan = batch.plan(&mut world).unwrap();
    assert_eq!((plan.job_count(), plan.stage_count()), (14, 1));

    let mut other = Batch::new();
    other.set::<Wall>([1, 0], true);
    batch.append(&mut other);
    assert_eq!(batch.plan(&mut world).unwrap().stage_count(), 2);
    assert_eq!(
        batch.declarations().nth(2).unwrap().fill_value(),
        Some(&[2, 0, 0, 0][..])
    );
}

#[test]
fn many_ordered_operations_pile_up_on_one_tile() {
    let mut world = dense();
    let mut batch = Batch::new();
    for value in 1..=50_000 {
        batch.push(
            Op::new("raise", Coord::flat(3, 3))
                .policy(WritePolicy::Ordered)
                .fill::<Height>(value),
        );
    }
    batch.apply(&mut world, Execution::Parallel).unwrap();
    assert_eq!(world.get::<Height>([3, 3]), Ok(50_000));
}

#[test]
fn the_widest_margin_is_planned_at_once() {
    let mut world = sparse(shape!([1_000_000, 1_000_000], [8, 8]), 4);
    world.load(key(0, 0)).unwrap();
    let survey = |domain| {
        Op::new("survey", domain)
            .margin(u32::MAX)
            .reads::<Wall>()
            .run(|_, _, ()| ())
    };
    let mut batch = Batch::new();
    batch.push(survey(Domain::Resident));
    batch.set::<Wall>([900_000, 5], true);
    assert!(matches!(
        batch.plan(&mut world),
        Err(PlanError::Conflict(_))
    ));
    batch.clear();
    batch.push(survey(Coord::flat(0, 0).into()));
    assert!(matches!(
        batch.plan(&mut world),
        Err(PlanError::OverBudget { .. })
    ));
}

#[test]
fn a_panic_leaves_the_world_whole_and_its_writes_on_record() {
    for execution in [Execution::Serial, Execution::Parallel] {
        let mut world = dense();
        let (before, mut batch) = (world.version(), Batch::new());
        let ticket = batch.push(Op::new("faulty", Domain::Resident).writes::<Height>().run(
            |area, (), mut height| {
                height.set(area.min(), 1).unwrap();
                assert!(!area.contains([9, 9]), "a fault in the user's code");
            },
        ));
        assert!(catch_unwind(AssertUnwindSafe(|| batch.apply(&mut world, execution))).is_err());
        assert_eq!(ticket.take(), Err(TicketError::Discarded));
        let written: u32 = world
            .read::<Height>(world.shape().bounds())
            .unwrap()
            .iter()
            .sum();
        assert_eq!(
            world.changes_since(before).unwrap().count(),
            written as usize
        );
        assert_eq!(world.get::<Height>([8, 8]), Ok(1));
    }
}

#[cfg(feature = "threads")]
#[test]
fn parallel_jobs_run_on_the_pool() {
    let mut world = dense();
    for (execution, on_pool) in [(Execution::Serial, false), (Execution::Parallel, true)] {
        let mut batch = Batch::new();
        let ticket = batch.push(
            Op::new("where", Domain::Resident).run(|_, (), ()| rayon::current_thread_index()),
        );
        batch.apply(&mut world, execution).unwrap();
        let results = ticket.take().unwrap();
        assert_eq!(
            results
                .iter()
                .filter(|(_, thread)| thread.is_some() == on_pool)
                .count(),
            16
        );
    }
}
