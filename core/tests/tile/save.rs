//! Saved tiles, queued edits, clocks and frames.

use std::time::Duration;

use fastrand::Rng;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tierra_core::delta::{Collector, Frame};
use tierra_core::save::{self, SaveError};
use tierra_core::schedule::{Cadence, Clock, Phase, Schedule, Task};
use tierra_core::tile::{
    Batch, Bounds, Dirty, Execution, Op, Shape, TileError, World, WritePolicy, schema,
};

use crate::support::*;

fn copy<T: Serialize + DeserializeOwned>(value: &T) -> T {
    save::from_bytes("test", &save::to_bytes("test", value).unwrap()).unwrap()
}

/// Writes, reads, pins or unpins, and describes all that can be seen afterwards.
fn act(world: &mut World<Ground>, rng: &mut Rng) -> String {
    let at = random_tile(rng, world.shape().bounds());
    let key = world.shape().chunk_of(at).unwrap();
    let outcome = match rng.u32(..8) {
        0 => format!("{:?}", world.pin(key)),
        1 | 2 => format!("{:?}", world.unpin(key)),
        3 | 4 => format!("{:?}", world.fetch::<Height>(at)),
        _ => format!("{:?}", world.set::<Height>(at, rng.u32(..))),
    };
    let chunks = world.chunks();
    let chunks = chunks.map(|it| (it.key(), it.is_modified(), it.slice::<Height>()));
    format!("{outcome} {:?}", chunks.collect::<Vec<_>>())
}

#[test]
fn a_restored_world_goes_on_as_the_saved_one_does() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let shape = random_shape(&mut rng);
        let new = || match seed % 4 {
            0 => World::dense(shape).unwrap(),
            _ => sparse(shape, 4),
        };
        let (mut old, mut resumed) = (new(), new());
        (0..60).for_each(|_| _ = act(&mut old, &mut rng));
        let stale = resumed.version();
        resumed.restore(&copy(&old.save().unwrap())).unwrap();
        assert!(resumed.changes_since(stale).is_err());
        for _ in 0..100 {
            let expected = act(&mut old, &mut rng.clone());
            assert_eq!(act(&mut resumed, &mut rng), expected, "seed {seed}");
        }
    }
}

#[test]
fn a_refused_restore_leaves_the_tiles() {
    schema! { struct Other { Wall: bool } }
    let shape = *dense().shape();
    let mut source = sparse(shape, 3);
    (0..4).for_each(|x| source.set::<Height>([8 * x, 0], 7).unwrap());
    let saved = source.save().unwrap();

    let other = World::<Other>::dense(shape).unwrap().restore(&saved);
    assert!(matches!(other, Err(SaveError::DroppedField(_))));
    assert!(matches!(
        dense().restore(&saved),
        Err(SaveError::Mismatch(_))
    ));
    let wider = sparse(Shape::flat([40, 32], [8, 8]).unwrap(), 3).restore(&saved);
    assert!(matches!(wider, Err(SaveError::Mismatch(_))));
    let tight = sparse(shape, 2).restore(&saved);
    assert!(matches!(
        tight,
        Err(SaveError::Tile(TileError::OverBudget { .. }))
    ));
    assert!(matches!(
        source.restore(&saved),
        Err(SaveError::StoreInUse(1))
    ));

    let mut world = sparse(shape, 3);
    world.set::<Height>([0, 0], 9).unwrap();
    store(&mut world).refuse_saves = true;
    let version = world.version();
    assert!(matches!(
        world.restore(&saved),
        Err(SaveError::Tile(TileError::Save { .. }))
    ));
    assert_eq!(
        (world.version(), world.get::<Height>([0, 0])),
        (version, Ok(9))
    );
    store(&mut source).refuse_loads = true;
    assert!(matches!(
        source.save(),
        Err(SaveError::Tile(TileError::Load { .. }))
    ));
}

#[test]
fn queued_fills_are_saved_and_code_is_refused() {
    let (mut batch, mut resumed, mut world) = (Batch::new(), Batch::new(), dense());
    let flood = Op::new("flood", Bounds::new([1, 1], [9, 2])).dirty(Dirty::tags(4));
    batch.push(flood.policy(WritePolicy::Ordered).fill::<Water>(3));
    batch.set::<Wall>([5, 5], true);
    resumed.restore(&copy(&batch.save().unwrap())).unwrap();
    assert!(resumed.declarations().eq(batch.declarations()));
    resumed.apply(&mut world, Execution::Serial).unwrap();
    assert_eq!(
        (world.get::<Water>([9, 2]), world.get::<Wall>([5, 5])),
        (Ok(3), Ok(true))
    );

    batch.push(
        Op::new("erode", Bounds::tile([0, 0]))
            .writes::<Height>()
            .run(|_, (), _| ()),
    );
    assert!(matches!(batch.save(), Err(SaveError::Code(name)) if name == "erode"));
}

#[test]
fn a_clock_and_a_schedule_resume() {
    let mut clock = Clock::new(20.0).unwrap();
    _ = clock.advance(0.125).unwrap();
    assert_eq!(copy(&clock), clock);

    let new = || {
        let mut schedule = Schedule::<Ground, Vec<u64>>::new();
        let task = Task::new(
            "third",
            Cadence::every(3).unwrap(),
            |_, ran: &mut Vec<_>, run| {
                ran.push(run.tick);
                Ok(())
            },
        );
        schedule.add(Phase::Simulate, task).unwrap();
        schedule
    };
    let (mut old, mut resumed, mut world, mut ran) = (new(), new(), dense(), Vec::new());
    (0..2).for_each(|_| old.tick(&mut world, &mut ran, Duration::ZERO).unwrap());
    resumed.restore(&world, &copy(&old.state(&world))).unwrap();
    (0..5).for_each(|_| resumed.tick(&mut world, &mut ran, Duration::ZERO).unwrap());
    assert_eq!(ran, [0, 3, 6]);
}

fn contents(frame: &Frame<Ground>) -> String {
    let tiles = frame
        .patches::<Height>()
        .map(|it| (it.chunk(), it.bounds(), it.values()));
    let walls = frame.patches::<Wall>().flat_map(|it| it.tiles());
    let lists = (
        Vec::from_iter(tiles),
        Vec::from_iter(walls),
        Vec::from_iter(frame.evicted()),
    );
    format!(
        "{:?}",
        (
            frame.base(),
            frame.version(),
            frame.shape(),
            frame.area(),
            lists
        )
    )
}

#[test]
fn frames_serialise_and_damaged_ones_are_refused_or_usable() {
    let (mut rng, mut refused) = (Rng::with_seed(3), 0);
    for _ in 0..10 {
        let mut world = sparse(random_shape(&mut rng), 4);
        let mut collector = Collector::new();
        let mut reader = collector.reader(random_area(&mut rng, world.shape().bounds()));
        for _ in 0..30 {
            act(&mut world, &mut rng);
            for frame in collector.catch_up(&world, &mut reader).unwrap() {
                assert_eq!(contents(&copy(&frame)), contents(&frame));
                let mut bytes = postcard::to_stdvec(&frame).unwrap();
                let at = rng.usize(..bytes.len());
                bytes[at] = rng.u8(..);
                match postcard::from_bytes::<Frame<Ground>>(&bytes) {
                    Ok(frame) => assert!(
                        frame
                            .patches::<Height>()
                            .all(|it| { it.values().len() as u64 == it.bounds().tile_count() })
                    ),
                    Err(_) => refused += 1,
                }
            }
        }
    }
    assert!(refused > 10, "{refused}");
}
