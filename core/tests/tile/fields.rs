use std::collections::HashMap;

use fastrand::Rng;
use tierra_core::tile::{
    Bounds, Coord, DecodeError, Field, ReadError, Schema, TileError, World, schema, shape,
};

use crate::support::{
    Ground, Height, Wall, Water, dense, key, random_area, random_shape, random_tile,
};

#[test]
fn every_way_of_writing_matches_a_map() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let shape = random_shape(rng);
        let mut world = World::<Ground>::dense(shape).unwrap();
        let mut model: HashMap<Coord, u32> = shape.bounds().tiles().map(|at| (at, 0)).collect();
        for _ in 0..40 {
            let (at, area) = (
                random_tile(rng, shape.bounds()),
                random_area(rng, shape.bounds()),
            );
            let (value, chunk) = (rng.u32(..), shape.chunk_of(at).unwrap());
            let (before, mut old) = (world.version(), model.clone());
            match rng.u8(..6) {
                0 => {
                    world.set::<Height>(at, value).unwrap();
                    model.insert(at, value);
                }
                1 => {
                    world.fill::<Height>(area, value).unwrap();
                    model.extend(area.tiles().map(|at| (at, value)));
                }
                2 => {
                    let values: Vec<_> = area.tiles().map(|_| rng.u32(..)).collect();
                    world.write::<Height>(area, &values).unwrap();
                    model.extend(area.tiles().zip(values));
                }
                3 => {
                    let index = shape.chunk_bounds(chunk).unwrap().index_of(at).unwrap();
                    world.slice_mut::<Height>(chunk).unwrap()[index] = value;
                    model.insert(at, value);
                }
                4 => {
                    world
                        .slices_mut::<Height>()
                        .flat_map(|(_, heights)| heights)
                        .for_each(|height| *height ^= value);
                    model.values_mut().for_each(|height| *height ^= value);
                }
                _ => {
                    for (bounds, water, heights) in world.kernel::<Water, Height>() {
                        for ((at, water), height) in bounds.tiles().zip(water).zip(heights) {
                            *height = water + (at.x as u32 ^ value);
                        }
                    }
                    model
                        .iter_mut()
                        .for_each(|(at, height)| *height = at.x as u32 ^ value);
                }
            }
            assert!(
                model
                    .iter()
                    .all(|(&at, &value)| world.get::<Height>(at) == Ok(value))
            );
            assert!(
                area.tiles()
                    .map(|at| model[&at])
                    .eq(world.read::<Height>(area).unwrap())
            );

            old.retain(|at, value| model[at] != *value);
            for &at in old.keys() {
                let chunk = world.chunk(shape.chunk_of(at).unwrap()).unwrap();
                assert!(
                    chunk.version() > before.number()
                        && chunk.version_of(Height::MASK) == chunk.version()
                );
                assert_eq!(chunk.version_of(Wall::MASK | Water::MASK), 0);
                assert!(
                    world
                        .dirty_bounds(chunk.key(), before)
                        .unwrap()
                        .contains(at)
                );
            }
        }
        assert!(
            world
                .chunks()
                .all(|chunk| chunk.slice::<Water>().iter().all(|&water| water == 0))
        );
    }
}

#[test]
fn an_unused_axis_and_a_cut_edge_hold_no_tiles() {
    let world = World::<Ground>::dense(shape!([10, 1, 6], [4, 4, 4])).unwrap();
    let lengths: Vec<_> = world
        .chunks()
        .map(|chunk| chunk.slice::<Wall>().len())
        .collect();
    assert_eq!(lengths, [16, 16, 8, 8, 8, 4]);
}

#[test]
fn bad_writes_change_nothing() {
    let mut world = dense();
    let before = world.version();
    for at in [[32, 0, 0], [-1, 0, 0], [0, 0, 1], [i32::MIN; 3]].map(Coord::from) {
        assert_eq!(world.get::<Wall>(at), Err(ReadError::OutOfBounds(at)));
        assert!(
            matches!(world.set::<Wall>(at, true), Err(TileError::OutOfBounds(named)) if named == at)
        );
        assert!(matches!(
            world.fill::<Wall>(Bounds::new([0, 0], at), true),
            Err(TileError::OutOfBounds(_))
        ));
        assert!(matches!(
            world.read::<Wall>(Bounds::new([0, 0], at)),
            Err(TileError::OutOfBounds(_))
        ));
    }
    let short = world.write::<Wall>(Bounds::new([0, 0], [1, 1]), &[true; 3]);
    assert!(matches!(short, Err(TileError::Length { found: 3, .. })));
    assert!(matches!(
        world.slice_mut::<Wall>(key(4, 0)),
        Err(TileError::NoSuchChunk(_))
    ));
    assert_eq!(world.version(), before);
    assert_eq!(
        world.read::<Wall>(world.shape().bounds()).unwrap(),
        [false; 1024]
    );
}

#[test]
fn a_world_larger_than_any_memory_is_an_error() {
    for shape in [
        shape!([1 << 30, 1 << 28], [4096, 4096]),
        shape!([1 << 30, 1 << 30, 4], [1, 1, 1]),
    ] {
        assert!(
            matches!(World::<Ground>::dense(shape), Err(TileError::Allocation { bytes }) if bytes > 1 << 60)
        );
    }
}

#[test]
fn a_reading_kernel_dirties_nothing() {
    let mut world = dense();
    let before = world.version();
    let tiles: usize = world
        .kernel::<(Wall, Water), ()>()
        .map(|(_, (walls, _), ())| walls.len())
        .sum();
    assert_eq!((tiles, world.version()), (1024, before));
}

mod other {
    tierra_core::tile::schema! { pub struct Renamed { Wall: bool, Height: u32, Wet: u32 } }
}

#[test]
fn the_fingerprint_follows_names_order_and_types() {
    fn fingerprints() -> [u64; 3] {
        let same = {
            schema! { struct Same { Wall: bool, Height: u32, Water: u32 } }
            Same::FINGERPRINT
        };
        let reordered = {
            schema! { struct Reordered { Wall: bool, Water: u32, Height: u32 } }
            Reordered::FINGERPRINT
        };
        schema! { struct Retyped { Wall: bool, Height: f32, Water: u32 } }
        [same, reordered, Retyped::FINGERPRINT]
    }
    assert_eq!(
        fingerprints().map(|other| other == Ground::FINGERPRINT),
        [true, false, false]
    );
    assert_ne!(other::Renamed::FINGERPRINT, Ground::FINGERPRINT);
    let names: Vec<_> = Ground::FIELDS.iter().map(|field| field.name).collect();
    assert_eq!(names, ["Wall", "Height", "Water"]);
}

#[test]
fn damaged_chunk_bytes_are_refused_whole() {
    let mut source = dense();
    source.fill::<Wall>(source.shape().bounds(), true).unwrap();
    let bytes = |x| source.chunk(key(x, 0)).unwrap().data().to_bytes();
    let (good, elsewhere) = (bytes(0), bytes(1));
    let foreign = World::<other::Renamed>::dense(*source.shape()).unwrap();
    let foreign = foreign.chunk(key(0, 0)).unwrap().data().to_bytes();

    let store = tierra_core::tile::MemoryStore::new();
    let mut world = World::<Ground>::generated(*source.shape(), 1 << 20, store, move |chunk| {
        for len in 0..good.len() {
            assert_eq!(
                chunk.read_bytes(&good[..len]),
                Err(DecodeError::Length {
                    expected: good.len(),
                    found: len
                })
            );
        }
        assert_eq!(
            chunk.read_bytes(&foreign),
            Err(DecodeError::Schema(other::Renamed::FINGERPRINT))
        );
        assert_eq!(
            chunk.read_bytes(&elsewhere),
            Err(DecodeError::Bounds(Bounds::new([8, 0], [15, 7])))
        );
        let mut invalid = good.clone();
        // The last of the 64 walls, which the two fields of four bytes follow.
        invalid[good.len() - 2 * 4 * 64 - 1] = 2;
        assert_eq!(chunk.read_bytes(&invalid), Err(DecodeError::Value("Wall")));
        assert_eq!(chunk.slice::<Wall>(), [false; 64]);
        chunk.read_bytes(&good).unwrap();
    })
    .unwrap();
    assert_eq!(world.load(key(0, 0)).unwrap().slice::<Wall>(), [true; 64]);
}
