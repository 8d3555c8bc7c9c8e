//! A camera that crosses a world far larger than its budget, leaving marks.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use tierra::tile::{Bounds, ChunkData, ChunkKey, ChunkStore, Shape, StoreError, TileError, World};

use super::{Kind, Land};
use crate::board::{Figure, timed};
use crate::heap;

const BUDGET: usize = 64 << 20;
const SIDE: i32 = 1_000_000;
const CHUNK: usize = 32;
/// A value that the generator never makes.
const MARK: u8 = 255;

/// Appends chunks to one file. Its index is on the heap, and counts against us.
struct Log {
    file: File,
    index: BTreeMap<ChunkKey, (u64, usize)>,
}

impl ChunkStore<Land> for Log {
    fn load(&mut self, chunk: &mut ChunkData<Land>) -> Result<bool, StoreError> {
        let Some(&(offset, len)) = self.index.get(&chunk.key()) else {
            return Ok(false);
        };
        let mut bytes = vec![0; len];
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(&mut bytes)?;
        chunk.read_bytes(&bytes)?;
        Ok(true)
    }

    fn save(&mut self, chunk: &ChunkData<Land>) -> Result<(), StoreError> {
        let (bytes, offset) = (chunk.to_bytes(), self.file.seek(SeekFrom::End(0))?);
        self.file.write_all(&bytes)?;
        self.index.insert(chunk.key(), (offset, bytes.len()));
        Ok(())
    }

    fn keys(&self) -> Result<Vec<ChunkKey>, StoreError> {
        Ok(self.index.keys().copied().collect())
    }
}

/// Walks the diagonal, and then checks every mark. Returns the number of chunks that were stored.
fn stream(file: File) -> Result<usize, TileError> {
    let shape = Shape::flat([SIDE as u32; 2], [CHUNK as u32; 2]).expect("a valid shape");
    let store = Log {
        file,
        index: BTreeMap::new(),
    };
    let mut world = World::generated(shape, BUDGET, store, |chunk| {
        let kind = chunk.key().position()[0] % 200;
        chunk.slice_mut::<Kind>().fill(kind as u8);
    })?;
    let marks = (0..SIDE).step_by(8 * CHUNK);
    for step in (0..SIDE).step_by(CHUNK) {
        let view = Bounds::tile([step, step])
            .grown(64)
            .intersection(shape.bounds());
        world.load_area(view.expect("the camera is in the world"))?;
        if step % (8 * CHUNK as i32) == 0 {
            world.set::<Kind>([step, step], MARK)?;
        }
    }
    for step in marks {
        assert_eq!(world.fetch::<Kind>([step, step])?, MARK);
    }
    assert_eq!(world.chunks().len(), world.chunk_capacity());
    Ok(world.store::<Log>().map_or(0, |log| log.index.len()))
}

pub(super) fn row() -> Figure {
    let path = std::env::temp_dir().join(format!("tierra-streaming-{}", std::process::id()));
    let file = File::options()
        .read(true)
        .write(true)
        .create_new(true)
        .open(&path);
    let file = file.expect("a temporary file");
    let ((stored, time), used) = heap::measure(|| timed(|| stream(file)));
    std::fs::remove_file(path).expect("the file is ours");
    let stored = stored.expect("the store works");
    Figure {
        value: used.peak_bytes as f64 / BUDGET as f64,
        detail: format!(
            "peak {:.1} MiB of 64; {stored} chunks stored; {time:.1?}",
            used.peak_bytes as f64 / f64::from(1 << 20)
        ),
    }
}
