//! The schema, random inputs and the unreliable store that the tests share.

use fastrand::Rng;
use tierra_core::tile::{
    Bounds, ChunkData, ChunkKey, ChunkStore, Coord, MemoryStore, Shape, StoreError, World, schema,
};

schema! {
    pub struct Ground {
        Wall: bool,
        Height: u32,
        Water: u32,
    }
}

/// A top-down, vertical or 3D shape of an odd size, away from zero.
pub fn random_shape(rng: &mut Rng) -> Shape {
    let mut size = [rng.u32(1..20), rng.u32(1..12), rng.u32(1..7)];
    if let Some(unused) = size.get_mut(rng.usize(1..4)) {
        *unused = 1;
    }
    let chunk = [(); 3].map(|()| 1 << rng.u32(0..4));
    let origin = [(); 3].map(|()| rng.i32(-20..20));
    Shape::new(size, chunk)
        .unwrap()
        .with_origin(origin.into())
        .unwrap()
}

pub fn random_tile(rng: &mut Rng, within: Bounds) -> Coord {
    let (min, max) = (within.min(), within.max());
    Coord::new(
        rng.i32(min.x..=max.x),
        rng.i32(min.y..=max.y),
        rng.i32(min.z..=max.z),
    )
}

/// Mostly small, sometimes most of `within`.
pub fn random_area(rng: &mut Rng, within: Bounds) -> Bounds {
    let corner = random_tile(rng, within);
    let near = Bounds::tile(corner).grown([0, 2, 3, 30][rng.usize(..4)]);
    Bounds::new(corner, random_tile(rng, near.intersection(within).unwrap()))
}

pub fn key(x: u32, y: u32) -> ChunkKey {
    ChunkKey::new([x, y, 0])
}

/// A zeroed world of 4 × 4 chunks, each 8 × 8.
pub fn dense() -> World<Ground> {
    World::dense(Shape::flat([32, 32], [8, 8]).unwrap()).unwrap()
}

/// What the generator of `sparse` puts in `Height`; never zero.
pub fn natural_height(at: Coord) -> u32 {
    (at.x * 31 + at.y * 17 + at.z * 7).unsigned_abs() + 1
}

/// A generated world with room for `chunks` chunks, on a `Flaky` store.
pub fn sparse(shape: Shape, chunks: usize) -> World<Ground> {
    let budget = chunks * World::<Ground>::chunk_bytes(&shape);
    let generate = |chunk: &mut ChunkData<Ground>| {
        for (at, height) in chunk.bounds().tiles().zip(chunk.slice_mut::<Height>()) {
            *height = natural_height(at);
        }
    };
    World::generated(shape, budget, Flaky::default(), generate).unwrap()
}

#[derive(Default)]
pub struct Flaky {
    pub kept: MemoryStore,
    pub refuse_loads: bool,
    pub refuse_saves: bool,
    pub saves: usize,
}

pub fn store(world: &mut World<Ground>) -> &mut Flaky {
    world.store_mut().unwrap()
}

impl ChunkStore<Ground> for Flaky {
    fn load(&mut self, chunk: &mut ChunkData<Ground>) -> Result<bool, StoreError> {
        if self.refuse_loads {
            return Err("unreadable".into());
        }
        self.kept.load(chunk)
    }

    fn save(&mut self, chunk: &ChunkData<Ground>) -> Result<(), StoreError> {
        if self.refuse_saves {
            return Err("disk full".into());
        }
        self.saves += 1;
        self.kept.save(chunk)
    }

    fn keys(&self) -> Result<Vec<ChunkKey>, StoreError> {
        ChunkStore::<Ground>::keys(&self.kept)
    }
}
