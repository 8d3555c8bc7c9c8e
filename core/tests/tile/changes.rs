use tierra_core::tile::{Bounds, ChangeKind, Dirty, Field, HistoryError, Schema, TileError};

use crate::support::{Ground, Height, Wall, Water, dense, key, sparse};

#[test]
fn each_consumer_sees_its_own_changes() {
    let mut world = dense();
    let early = world.version();
    world.set::<Wall>([1, 2], true).unwrap();
    world.raise(Dirty::tags(1));
    let late = world.version();
    world.raise(Dirty::tags(2));
    world.fill::<Water>(Bounds::new([6, 5], [9, 5]), 3).unwrap();

    let list = |since| -> Vec<_> {
        world
            .changes_since(since)
            .unwrap()
            .map(|c| (c.chunk, c.bounds, c.fields))
            .collect()
    };
    let expected = [
        (key(0, 0), Bounds::tile([1, 2]), Wall::MASK),
        (key(0, 0), Bounds::new([6, 5], [7, 5]), Water::MASK),
        (key(1, 0), Bounds::new([8, 5], [9, 5]), Water::MASK),
    ];
    assert_eq!(list(early), expected);
    assert_eq!(list(late), expected[1..]);
    assert_eq!(list(world.version()), []);
    assert_eq!(
        world.dirty_bounds(key(0, 0), early),
        Some(Bounds::new([1, 2], [7, 5]))
    );
    assert_eq!(world.dirty_bounds(key(2, 0), early), None);

    let masks = [
        Dirty::field::<Wall>(),
        Dirty::field::<Water>(),
        Dirty::field::<Height>(),
        Dirty::tags(1),
        Dirty::tags(2),
    ];
    assert_eq!(
        masks.map(|mask| world.raised_since(mask, early)),
        [true, true, false, true, true]
    );
    assert_eq!(
        masks.map(|mask| world.raised_since(mask, late)),
        [false, true, false, false, true]
    );
}

#[test]
fn a_consumer_far_behind_still_misses_nothing() {
    for (kept, first_write) in [
        (0, Bounds::new([24, 24], [31, 31])),
        (6000, Bounds::tile([30, 30])),
    ] {
        let mut world = dense();
        world.keep_changes(kept);
        world.set::<Height>([30, 30], 1).unwrap();
        let since = world.version();
        world.set::<Wall>([30, 30], true).unwrap();
        (0..5000).for_each(|step| world.set::<Water>([0, 0], step).unwrap());

        let changes: Vec<_> = world.changes_since(since).unwrap().collect();
        let elsewhere = changes.iter().filter(|change| change.chunk != key(0, 0));
        assert_eq!(
            elsewhere.map(|c| (c.bounds, c.fields)).collect::<Vec<_>>(),
            [(first_write, Wall::MASK)]
        );
        assert!(changes.len() <= kept.max(1024 + 2));
    }
}

#[test]
fn a_copy_is_another_world() {
    let mut world = dense();
    world.set::<Height>([9, 9], 5).unwrap();
    let mut copy = world.try_clone().unwrap();
    copy.set::<Wall>([0, 0], true).unwrap();
    assert_eq!(
        (copy.get::<Height>([9, 9]), world.get::<Wall>([0, 0])),
        (Ok(5), Ok(false))
    );
    assert_ne!(copy.id(), world.id());
    assert_eq!(
        copy.changes_since(world.version()).err(),
        Some(HistoryError::OtherWorld(world.version()))
    );
    assert!(copy.raised_since(Dirty::tags(1), world.version()));
    assert!(matches!(
        sparse(*world.shape(), 1).try_clone(),
        Err(TileError::Sparse)
    ));
}

#[test]
fn loads_and_evictions_are_changes_until_they_are_forgotten() {
    let mut world = sparse(*dense().shape(), 1);
    let first = world.load(key(0, 0)).unwrap().version();
    let since = world.version();
    world.load(key(1, 0)).unwrap();
    let changes: Vec<_> = world
        .changes_since(since)
        .unwrap()
        .map(|c| (c.chunk, c.kind, c.fields))
        .collect();
    assert_eq!(
        changes,
        [
            (key(0, 0), ChangeKind::Evicted, Ground::ALL),
            (key(1, 0), ChangeKind::Loaded, Ground::ALL)
        ]
    );
    assert!(world.load(key(0, 0)).unwrap().version() > first);

    let settled = world.version();
    (0..2000).for_each(|step| world.set::<Water>([0, 0], step).unwrap());
    assert_eq!(
        world.changes_since(since).err(),
        Some(HistoryError::Forgotten(since))
    );
    assert!(
        world
            .changes_since(settled)
            .unwrap()
            .all(|change| change.kind == ChangeKind::Written)
    );
}
