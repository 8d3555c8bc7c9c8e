use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use tierra_core::delta::{Collector, DeltaError, Frame, Reader};
use tierra_core::tile::{Batch, Bounds, Coord, Execution, Field, Op, World, shape};

use crate::support::{
    Ground, Height, Wall, Water, dense, key, random_area, random_shape, random_tile, sparse,
};

/// A copy of the world that is fed by frames alone.
#[derive(Default)]
struct Shadow {
    tiles: HashMap<Coord, (Option<u32>, Option<bool>)>,
    version: Option<u64>,
    area: Option<Bounds>,
}

impl Shadow {
    fn apply(&mut self, frame: &Frame<Ground>) {
        if frame.is_snapshot() {
            self.tiles.clear();
        } else {
            assert_eq!(frame.base(), self.version);
            assert!(frame.base() < Some(frame.version()));
        }
        (self.version, self.area) = (Some(frame.version()), frame.area());
        self.tiles
            .retain(|&at, _| frame.area().is_none_or(|area| area.contains(at)));
        for at in frame.evicted().flat_map(|(_, bounds)| bounds.tiles()) {
            self.tiles.remove(&at);
        }
        for (at, height) in frame.patches::<Height>().flat_map(|patch| patch.tiles()) {
            self.tiles.entry(at).or_default().0 = Some(height);
        }
        for (at, wall) in frame.patches::<Wall>().flat_map(|patch| patch.tiles()) {
            self.tiles.entry(at).or_default().1 = Some(wall);
        }
    }

    fn equals(&self, world: &World<Ground>) -> bool {
        let tiles = world.chunks().flat_map(|chunk| chunk.bounds().tiles());
        let tiles = tiles.filter(|&at| self.area.is_none_or(|area| area.contains(at)));
        self.tiles
            == tiles
                .map(|at| {
                    (
                        at,
                        (world.get::<Height>(at).ok(), world.get::<Wall>(at).ok()),
                    )
                })
                .collect()
    }
}

/// One random change. A sparse world may refuse it for want of room, which is part of the test.
fn disturb(world: &mut World<Ground>, rng: &mut Rng) {
    let all = world.shape().bounds();
    let (at, area, value) = (random_tile(rng, all), random_area(rng, all), rng.u32(..));
    let chunk = world.shape().chunk_of(at).unwrap();
    match rng.u8(..100) {
        0 => (0..1500).for_each(|step| world.set::<Height>(at, value ^ step).unwrap()),
        1..4 => world
            .slices_mut::<Wall>()
            .for_each(|(_, walls)| walls[0] ^= true),
        4..10 => world.slice_mut::<Height>(chunk).unwrap().reverse(),
        10..20 => drop(world.evict(chunk)),
        20..30 => drop(world.load_area(area)),
        30..45 => drop(world.fill::<Wall>(area, rng.bool())),
        45..60 => {
            let mut batch = Batch::new();
            batch.push(Op::new("level", area).fill::<Height>(value));
            batch.set::<Wall>(at, rng.bool());
            drop(batch.apply(world, Execution::Serial));
        }
        _ => world.set::<Height>(at, value).unwrap(),
    }
}

fn random_view(rng: &mut Rng, world: Bounds) -> Option<Bounds> {
    (rng.u8(..4) > 0).then(|| random_area(rng, world.grown(1)).grown(2))
}

#[test]
fn a_shadow_fed_only_by_frames_equals_the_world() {
    let (mut gaps, mut checks) = (0, 0);
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let new_world = |rng: &mut Rng| match random_shape(rng) {
            shape if rng.bool() => sparse(shape, rng.usize(1..12)),
            shape => World::dense(shape).unwrap(),
        };
        let mut world = new_world(rng);
        let mut collector = Collector::new().with_history(rng.usize(..8), rng.usize(..20_000));
        let consumer = |_| {
            (
                collector.reader(random_view(rng, world.shape().bounds())),
                Shadow::default(),
            )
        };
        let mut consumers: Vec<(Reader<Ground>, Shadow)> = (0..4).map(consumer).collect();
        for _ in 0..80 {
            if rng.u8(..60) == 0 {
                world = new_world(rng);
            }
            (0..rng.usize(..6)).for_each(|_| disturb(&mut world, rng));
            let version = collector.publish(&world).unwrap();
            for (laziness, (reader, shadow)) in consumers.iter_mut().enumerate() {
                match rng.u8(..40) {
                    0 => reader.request_snapshot(),
                    1..8 => reader.set_area(random_view(rng, world.shape().bounds())),
                    _ => {}
                }
                if rng.usize(..=laziness) == 0 {
                    reader
                        .frames()
                        .take(rng.usize(1..8))
                        .for_each(|frame| shadow.apply(&frame));
                    if reader.version() == Some(version) {
                        assert!(shadow.equals(&world), "seed {seed}");
                        checks += 1;
                    }
                }
            }
        }
        for (reader, shadow) in &mut consumers {
            collector
                .catch_up(&world, reader)
                .unwrap()
                .iter()
                .for_each(|frame| shadow.apply(frame));
            assert!(
                shadow.area == reader.area() && shadow.equals(&world),
                "seed {seed}"
            );
            gaps += reader.gaps();
        }
    }
    assert!(gaps > 500 && checks > 5000, "{gaps} gaps, {checks} checks");
}

#[test]
fn a_moving_reader_on_another_thread_ends_up_equal() {
    for seed in 0..10 {
        let mut world = sparse(*dense().shape(), 9);
        let mut collector = Collector::new().with_history(40, usize::MAX);
        let (mut reader, mut shadow) = (collector.reader(None), Shadow::default());
        let (done, all) = (AtomicBool::new(false), world.shape().bounds());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let rng = &mut Rng::with_seed(seed);
                while !done.load(Ordering::Relaxed) {
                    reader.set_area(random_view(rng, all));
                    reader.frames().for_each(|frame| shadow.apply(&frame));
                }
            });
            let rng = &mut Rng::with_seed(!seed);
            for _ in 0..3000 {
                disturb(&mut world, rng);
                collector.publish(&world).unwrap();
            }
            done.store(true, Ordering::Relaxed);
        });
        collector
            .catch_up(&world, &mut reader)
            .unwrap()
            .iter()
            .for_each(|frame| shadow.apply(frame));
        assert!(shadow.area == reader.area() && shadow.equals(&world));
    }
}

#[test]
fn a_reader_behind_the_history_gets_a_snapshot_that_replaces_its_state() {
    let mut world = sparse(*dense().shape(), 4);
    let mut collector = Collector::new().with_history(3, usize::MAX);
    let (mut reader, mut shadow) = (collector.reader(None), Shadow::default());
    world.load(key(3, 3)).unwrap();
    for version in 1..=10 {
        world.set::<Height>([0, 0], version).unwrap();
        if version == 4 {
            world.evict(key(3, 3)).unwrap();
        }
        assert_eq!(collector.publish(&world), Ok(version.into()));
        if version <= 3 {
            shadow.apply(&reader.poll().unwrap());
        }
    }
    assert_eq!((reader.version(), collector.history_len()), (Some(3), 3));
    assert!(reader.poll().is_none() && reader.gaps() == 1);

    assert_eq!(collector.publish(&world), Ok(10));
    let snapshot = reader.poll().unwrap();
    assert!(snapshot.is_snapshot() && snapshot.version() == 10);
    shadow.apply(&snapshot);
    assert!(shadow.equals(&world) && !shadow.tiles.contains_key(&Coord::flat(31, 31)));
}

fn tiles_in<F: Field<Schema = Ground>>(frame: &Frame<Ground>) -> usize {
    frame.patches::<F>().map(|patch| patch.values().len()).sum()
}

#[test]
fn frames_carry_only_what_is_needed_and_never_change() {
    let mut world = World::<Ground>::dense(shape!([256, 256], [64, 64])).unwrap();
    let mut collector = Collector::new().with_fields(Height::MASK);
    let mut reader = collector.reader(Bounds::new([0, 0], [99, 99]));
    let mut step = |world: &World<Ground>, reader: &mut Reader<Ground>| {
        collector.catch_up(world, reader).unwrap()
    };
    let first = step(&world, &mut reader);
    assert_eq!(
        (tiles_in::<Height>(&first[0]), tiles_in::<Water>(&first[0])),
        (10_000, 0)
    );

    world.set::<Water>([1, 1], 1).unwrap();
    world.set::<Height>([100, 1], 1).unwrap();
    assert!(step(&world, &mut reader).is_empty());

    world.set::<Height>([0, 0], 2).unwrap();
    world.set::<Height>([63, 63], 2).unwrap();
    assert_eq!(tiles_in::<Height>(&step(&world, &mut reader)[0]), 2);

    reader.set_area(Bounds::new([1, 0], [100, 99]));
    let moved = step(&world, &mut reader);
    assert!(!moved[0].is_snapshot() && tiles_in::<Height>(&moved[0]) == 100);
    assert!(
        first[0]
            .patches::<Height>()
            .all(|patch| patch.values().iter().all(|&height| height == 0))
    );
}

#[test]
fn the_history_keeps_to_its_bytes() {
    let mut world = dense();
    let mut collector = Collector::new().with_history(usize::MAX, 20_000);
    let mut stalled = collector.reader(None);
    for value in 0..100 {
        world.fill::<Height>(world.shape().bounds(), value).unwrap();
        collector.publish(&world).unwrap();
        assert!(collector.history_bytes() <= 20_000);
    }
    // Each frame holds 4,096 bytes of values.
    assert!((2..=4).contains(&collector.history_len()));
    assert_eq!(
        Collector::new().catch_up(&world, &mut stalled).err(),
        Some(DeltaError::ForeignReader)
    );
}
