//! A walk across a million tiles in one megabyte, with modified chunks kept in files.

use std::error::Error;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use tierra::tile::{
    Bounds, ChunkData, ChunkKey, ChunkStore, ReadError, Shape, StoreError, World, schema, shape,
};

schema! {
    struct Land {
        Height: u8,
        Cairn: bool,
    }
}

const SHAPE: Shape = shape!(
    [1_000_000, 1_000_000],
    [32, 32],
    origin = [-500_000, -500_000]
);
const BUDGET: usize = 1 << 20;

/// One file per chunk.
struct Folder(PathBuf);

impl Folder {
    fn path(&self, key: ChunkKey) -> PathBuf {
        let [x, y, _] = key.position();
        self.0.join(format!("{x}_{y}"))
    }
}

impl ChunkStore<Land> for Folder {
    fn load(&mut self, chunk: &mut ChunkData<Land>) -> Result<bool, StoreError> {
        match fs::read(self.path(chunk.key())) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            bytes => chunk.read_bytes(&bytes?)?,
        }
        Ok(true)
    }

    fn save(&mut self, chunk: &ChunkData<Land>) -> Result<(), StoreError> {
        // A crash in the middle of a write must not damage the copy that is there.
        let partial = self.0.join("partial");
        fs::write(&partial, chunk.to_bytes())?;
        Ok(fs::rename(partial, self.path(chunk.key()))?)
    }

    fn keys(&self) -> Result<Vec<ChunkKey>, StoreError> {
        let mut keys = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            if let Some((x, y)) = entry?.file_name().to_string_lossy().split_once('_') {
                keys.push(ChunkKey::new([x.parse()?, y.parse()?, 0]));
            }
        }
        Ok(keys)
    }
}

fn generate(chunk: &mut ChunkData<Land>) {
    for (at, height) in chunk.bounds().tiles().zip(chunk.slice_mut::<Height>()) {
        *height = (at.x ^ at.y) as u8;
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::temp_dir().join(format!("tierra-chunks-{}", std::process::id()));
    fs::create_dir(&folder)?;
    let mut world = World::generated(SHAPE, BUDGET, Folder(folder.clone()), generate)?;
    let home = SHAPE
        .chunk_of([7, 1000])
        .ok_or("home is outside the world")?;
    world.pin(home)?;

    for x in (-499_000..499_000).step_by(40) {
        world.load_area(Bounds::new([x - 20, -20], [x + 20, 20]))?;
        if x % 10_000 == 0 {
            world.set::<Cairn>([x, 0], true)?;
        }
        assert!(world.resident_bytes() <= BUDGET);
    }

    // What was left behind is unknown, not zero, until it is asked for. Home never left.
    assert!(matches!(
        world.get::<Cairn>([0, 0]),
        Err(ReadError::Unknown { .. })
    ));
    assert!(world.fetch::<Cairn>([0, 0])?);
    assert_eq!(world.get::<Height>([7, 1000])?, (7 ^ 1000) as u8);

    world.flush()?;
    let stored = Folder(folder.clone())
        .keys()
        .map_err(|error| error.to_string())?
        .len();
    println!(
        "{} chunks resident in {} bytes; {stored} on disk",
        world.chunks().len(),
        world.resident_bytes()
    );
    assert_eq!(stored, 99, "only the chunks with a cairn were saved");
    Ok(fs::remove_dir_all(folder)?)
}
