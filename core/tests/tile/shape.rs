use std::collections::HashSet;

use fastrand::Rng;
use tierra_core::tile::{Bounds, ChunkKey, Coord, Shape, ShapeError, shape};

use crate::support::{random_area, random_shape};

#[test]
fn chunks_partition_the_world() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let shape = random_shape(rng);
        let mut seen = HashSet::new();
        for (index, key) in shape.chunk_keys().enumerate() {
            assert_eq!(shape.chunk_index(key), Some(index as u64));
            let bounds = shape.chunk_bounds(key).unwrap();
            for (index, at) in bounds.tiles().enumerate() {
                assert_eq!(
                    (shape.chunk_of(at), bounds.index_of(at)),
                    (Some(key), Some(index))
                );
                assert!(seen.insert(at));
            }
        }
        assert!(shape.chunk_keys().is_sorted());
        assert_eq!(seen.len() as u32, shape.size().iter().product::<u32>());
        let around = shape.bounds().grown(2);
        assert!(
            around
                .tiles()
                .all(|at| shape.contains(at) == seen.contains(&at))
        );

        let area = random_area(rng, around);
        let touched: HashSet<_> = area.tiles().filter_map(|at| shape.chunk_of(at)).collect();
        assert_eq!(shape.chunks_in(area).collect::<HashSet<_>>(), touched);
    }
}

#[test]
fn negative_coordinates_round_down() {
    let shape = shape!([64, 16], [16, 16], origin = [-32, 0]);
    let columns = [0, -1, -16, -17].map(|x| shape.chunk_of([x, 0]).unwrap().position()[0]);
    assert_eq!(columns, [2, 1, 1, 0]);
    assert_eq!(Coord::from((-3, 4)), Coord::new(-3, 4, 0));
}

#[test]
fn constant_and_run_time_shapes_are_the_same() {
    const SECTION: Shape = shape!([100, 1, 50], [16, 16, 8]);
    assert_eq!(Shape::vertical([100, 50], [16, 8]), Ok(SECTION));
    assert_eq!(
        (SECTION.chunk_size(), SECTION.chunk_grid()),
        ([16, 1, 8], [7, 1, 7])
    );
    assert_eq!(
        SECTION.chunk_bounds(ChunkKey::new([6, 0, 6])),
        Some(Bounds::new([96, 0, 48], [99, 0, 49]))
    );
}

#[test]
fn bad_shapes_are_refused() {
    assert_eq!(
        Shape::flat([0, 4], [4, 4]),
        Err(ShapeError::Empty([0, 4, 1]))
    );
    for side in [0, 3, u32::MAX] {
        assert_eq!(
            Shape::flat([8, 8], [4, side]),
            Err(ShapeError::ChunkNotPowerOfTwo([4, side, 1]))
        );
    }
    assert_eq!(
        Shape::new([8; 3], [1 << 31; 3]),
        Err(ShapeError::ChunkTooLarge([1 << 31; 3]))
    );
    let small = shape!([8, 8], [4, 4]);
    for oversized in [
        Shape::flat([u32::MAX, 1], [1, 1]),
        Shape::new([1 << 30; 3], [16; 3]),
        small.with_origin(Coord::flat(Shape::REACH - 7, 0)),
        small.with_origin(Coord::flat(0, i32::MIN)),
    ] {
        assert!(matches!(oversized, Err(ShapeError::TooLarge { .. })));
    }
}

#[test]
fn the_ends_of_the_integers_do_not_wrap() {
    let widest = shape!([1 << 30, 1 << 30], [64, 64], origin = [-Shape::REACH, 0]);
    assert_eq!(widest.bounds().max(), Coord::flat(-1, Shape::REACH - 1));
    let last = widest.chunk_of(widest.bounds().max()).unwrap();
    assert_eq!(
        widest.chunk_bounds(last).unwrap().max(),
        widest.bounds().max()
    );
    for x in [i32::MIN, -Shape::REACH - 1, Shape::REACH, i32::MAX] {
        assert!(!widest.contains([x, 0]));
    }
    assert_eq!(widest.chunk_bounds(ChunkKey::new([u32::MAX; 3])), None);

    let everything = Bounds::tile([0, 0]).grown(u32::MAX);
    assert_eq!(everything, Bounds::new([i32::MAX; 3], [i32::MIN; 3]));
    assert_eq!(
        (everything.tile_count(), everything.index_of([0, 0])),
        (u64::MAX, None)
    );
}
