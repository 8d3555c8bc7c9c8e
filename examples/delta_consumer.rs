//! A renderer that draws from delta frames alone, while it pans and even when it stalls.

use std::collections::HashMap;
use std::error::Error;

use tierra::delta::{Collector, Frame};
use tierra::tile::{Bounds, Coord, World, schema, shape};

schema! {
    struct Town {
        Paint: u8,
    }
}

/// The renderer's copy of what is in view. It never sees the world.
#[derive(Default)]
struct Screen {
    tiles: HashMap<Coord, u8>,
    snapshots: u32,
    deltas: u32,
}

impl Screen {
    fn apply(&mut self, frame: &Frame<Town>) {
        if frame.is_snapshot() {
            self.tiles.clear();
            self.snapshots += 1;
        } else {
            self.deltas += 1;
        }
        if let Some(area) = frame.area() {
            self.tiles.retain(|&at, _| area.contains(at));
        }
        for at in frame.evicted().flat_map(|(_chunk, bounds)| bounds.tiles()) {
            self.tiles.remove(&at);
        }
        self.tiles
            .extend(frame.patches::<Paint>().flat_map(|patch| patch.tiles()));
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::<Town>::dense(shape!([256, 64], [16, 16]))?;
    let mut collector = Collector::new().with_history(16, 1 << 20);
    let view = |left: i32| Bounds::new([left, 10], [left + 39, 29]);
    let (mut reader, mut screen) = (collector.reader(view(0)), Screen::default());

    let mut rng = fastrand::Rng::with_seed(7);
    for tick in 0..200 {
        for _ in 0..50 {
            world.set::<Paint>([rng.i32(0..256), rng.i32(0..64)], rng.u8(..))?;
        }
        collector.publish(&world)?;

        // The renderer runs at every third tick, and once stalls for longer than the history.
        if tick % 3 == 0 && !(100..140).contains(&tick) {
            reader.frames().for_each(|frame| screen.apply(&frame));
            reader.set_area(view(tick));
        }
    }
    for frame in collector.catch_up(&world, &mut reader)? {
        screen.apply(&frame);
    }

    println!(
        "{} snapshots and {} deltas; {} gap",
        screen.snapshots,
        screen.deltas,
        reader.gaps()
    );
    let expected = view(198)
        .tiles()
        .zip(world.read::<Paint>(view(198))?)
        .collect();
    assert!(screen.tiles == expected, "the screen equals the world");
    assert_eq!((screen.snapshots, reader.gaps()), (2, 1));
    Ok(())
}
