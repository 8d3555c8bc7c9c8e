use std::collections::HashMap;

use fastrand::Rng;
use tierra_core::tile::{
    Bounds, ChunkKey, ChunkStore, Coord, MemoryStore, ReadError, TileError, World, shape,
};

use crate::support::{
    Ground, Height, Wall, dense, key, natural_height, random_shape, random_tile, sparse, store,
};

#[test]
fn no_write_is_lost_and_the_least_recently_used_chunk_goes() {
    let mut refusals = 0;
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let (shape, room) = (random_shape(rng), rng.usize(1..6));
        let mut world = sparse(shape, room);
        let mut written = HashMap::new();
        let (mut by_use, mut pins): (Vec<ChunkKey>, Vec<ChunkKey>) = Default::default();
        for _ in 0..300 {
            store(&mut world).refuse_saves = rng.u8(..8) == 0;
            store(&mut world).refuse_loads = rng.u8(..8) == 0;
            let (at, value) = (random_tile(rng, shape.bounds()), rng.u32(..));
            let (chunk, before) = (shape.chunk_of(at).unwrap(), world.version());
            let expected = written.get(&at).copied().unwrap_or(natural_height(at));
            let used = match rng.u8(..10) {
                0 => world.pin(chunk).map(|()| pins.push(chunk)),
                1 | 2 => {
                    pins.pop()
                        .into_iter()
                        .for_each(|pinned| world.unpin(pinned).unwrap());
                    continue;
                }
                3 => {
                    if world.evict(chunk).is_ok() {
                        assert!(!pins.contains(&chunk));
                        by_use.retain(|&other| other != chunk);
                    }
                    continue;
                }
                4..7 => world
                    .set::<Height>(at, value)
                    .map(|()| written.extend([(at, value)])),
                _ => world
                    .fetch::<Height>(at)
                    .map(|found| assert_eq!(found, expected)),
            };
            if used.is_ok() {
                by_use.retain(|&other| other != chunk);
                by_use.push(chunk);
                if by_use.len() > room {
                    by_use.remove(
                        by_use
                            .iter()
                            .position(|other| !pins.contains(other))
                            .unwrap(),
                    );
                }
            } else {
                refusals += 1;
                assert_eq!(world.version(), before);
            }
            assert_eq!(world.chunks().len(), by_use.len());
            assert!(by_use.iter().all(|&chunk| world.is_resident(chunk)));
            assert!(world.resident_bytes() <= room * World::<Ground>::chunk_bytes(&shape));
        }
        pins.into_iter()
            .for_each(|pinned| world.unpin(pinned).unwrap());
        (
            store(&mut world).refuse_saves,
            store(&mut world).refuse_loads,
        ) = (false, false);
        assert!(
            written
                .into_iter()
                .all(|(at, value)| world.fetch::<Height>(at).unwrap() == value)
        );
    }
    assert!(refusals > 1000);
}

#[test]
fn an_absent_chunk_is_unknown() {
    let shape = shape!([1 << 20, 1 << 20], [32, 32]);
    let mut world = World::<Ground>::sparse(shape, 1 << 20, MemoryStore::new()).unwrap();
    let (at, chunk) = (Coord::flat(1_000_000, 33), key(31_250, 1));
    assert_eq!(
        world.get::<Height>(at),
        Err(ReadError::Unknown { at, chunk })
    );
    assert!(world.slice::<Height>(chunk).is_none());
    assert!(matches!(
        world.read::<Height>(shape.bounds()),
        Err(TileError::Unknown { .. })
    ));
    assert_eq!(world.fetch::<Height>(at).unwrap(), 0);
    assert_eq!(world.chunks_in(shape.bounds()).count(), 1);
    assert!(world.evict(chunk).unwrap());
    assert_eq!(
        world.get::<Height>(at),
        Err(ReadError::Unknown { at, chunk })
    );
}

#[test]
fn a_chunk_stays_when_its_store_fails() {
    let mut world = sparse(*dense().shape(), 1);
    world.set::<Wall>([1, 1], true).unwrap();
    store(&mut world).refuse_saves = true;
    let error = world.load(key(1, 0)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the store could not save chunk [0, 0, 0]: disk full"
    );
    assert!(matches!(
        world.evict(key(0, 0)),
        Err(TileError::Save { .. })
    ));
    assert!(matches!(world.flush(), Err(TileError::Save { .. })));
    assert_eq!(world.get::<Wall>([1, 1]), Ok(true));

    store(&mut world).refuse_saves = false;
    world.load(key(1, 0)).unwrap();
    assert!(world.fetch::<Wall>([1, 1]).unwrap());
}

#[test]
fn only_modified_chunks_reach_the_store() {
    let mut world = sparse(*dense().shape(), 2);
    world.set::<Wall>([1, 1], true).unwrap();
    world.load(key(1, 0)).unwrap();
    assert_eq!((world.flush().unwrap(), world.flush().unwrap()), (1, 0));
    for chunk in world.shape().chunk_keys() {
        world.load(chunk).unwrap();
    }
    assert_eq!(store(&mut world).saves, 1);
    assert_eq!(store(&mut world).keys().unwrap(), [key(0, 0)]);
}

#[test]
fn budgets_and_pins_are_checked() {
    let shape = *dense().shape();
    let one = World::<Ground>::chunk_bytes(&shape);
    let starved = World::<Ground>::sparse(shape, one - 1, MemoryStore::new());
    assert!(
        matches!(starved, Err(TileError::BudgetTooSmall { chunk_bytes, .. }) if chunk_bytes == one)
    );

    let mut world = sparse(shape, 2);
    world.pin(key(3, 3)).unwrap();
    let before = world.version();
    let two_chunks = Bounds::new([0, 0], [8, 0]);
    assert!(matches!(
        world.fill::<Wall>(two_chunks, true),
        Err(TileError::OverBudget {
            needed: 3,
            capacity: 2
        })
    ));
    assert!(matches!(world.evict(key(3, 3)), Err(TileError::Pinned(_))));
    assert!(matches!(
        world.unpin(key(0, 0)),
        Err(TileError::NotPinned(_))
    ));
    assert_eq!(world.version(), before);
    assert!(matches!(dense().evict(key(0, 0)), Err(TileError::Dense)));
}

#[test]
fn loading_an_area_never_evicts_part_of_it() {
    let mut world = sparse(*dense().shape(), 2);
    world.load(key(1, 0)).unwrap();
    world.load(key(3, 3)).unwrap();
    let before = world.version();
    world.load_area(Bounds::new([0, 0], [8, 0])).unwrap();
    let touched: Vec<_> = world
        .changes_since(before)
        .unwrap()
        .map(|change| change.chunk)
        .collect();
    assert_eq!(touched, [key(3, 3), key(0, 0)]);
}
