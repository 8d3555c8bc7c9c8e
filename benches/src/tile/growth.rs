//! A hundred edits and their delta frame, on worlds of different sizes.

use std::time::Duration;

use fastrand::Rng;
use tierra::delta::{Collector, Frame, Reader};
use tierra::tile::{Batch, Coord, Execution, Shape, World};

use super::{Kind, Land, medians};
use crate::board::{Figure, timed};

const EDITS: usize = 100;

/// A world, its collector and one reader.
#[derive(Debug)]
pub struct Editing {
    world: World<Land>,
    batch: Batch<Land>,
    collector: Collector<Land>,
    reader: Reader<Land>,
    rng: Rng,
}

impl Editing {
    /// A square world in 64² chunks, whose reader has had its snapshot.
    pub fn new(side: u32) -> Self {
        let shape = Shape::flat([side; 2], [64; 2]).expect("a valid shape");
        let world = World::dense(shape).expect("the world fits in memory");
        let mut collector = Collector::new();
        let mut reader = collector.reader(None);
        collector
            .catch_up(&world, &mut reader)
            .expect("the snapshot fits in memory");
        Self {
            world,
            batch: Batch::new(),
            collector,
            reader,
            rng: Rng::with_seed(2),
        }
    }

    /// Draws new tiles from all over the world, and returns the time that it takes to edit them,
    /// through a batch or directly, and to publish and poll the frame.
    pub fn round(&mut self, queued: bool) -> Duration {
        let side = self.world.shape().size()[0] as i32;
        let mut edits: Vec<(Coord, u8)> = Vec::with_capacity(EDITS);
        while edits.len() < EDITS {
            let at = Coord::flat(self.rng.i32(0..side), self.rng.i32(0..side));
            if edits.iter().all(|&(other, _)| other != at) {
                edits.push((at, self.rng.u8(..)));
            }
        }
        let (frame, time) = timed(|| self.edit(&edits, queued));
        for (at, kind) in edits {
            let shown = frame
                .patches::<Kind>()
                .find_map(|patch| Some(patch.values()[patch.bounds().index_of(at)?]));
            assert_eq!(shown, Some(kind));
        }
        time
    }

    fn edit(&mut self, edits: &[(Coord, u8)], queued: bool) -> Frame<Land> {
        for &(at, kind) in edits {
            if queued {
                self.batch.set::<Kind>(at, kind);
            } else {
                self.world
                    .set::<Kind>(at, kind)
                    .expect("a tile of the world");
            }
        }
        self.batch
            .apply(&mut self.world, Execution::Serial)
            .expect("distinct tiles");
        self.collector.publish(&self.world).expect("a small frame");
        self.reader.poll().expect("the edits made a frame")
    }
}

pub(super) fn row() -> Figure {
    let (mut large, mut small) = (Editing::new(4096), Editing::new(512));
    // Rounds come in runs, so that the large world does not push the small one out of the cache.
    let run = |editing: &mut Editing, queued| {
        (0..100).map(|_| editing.round(queued)).sum::<Duration>() / 100
    };
    let [[large, small], [large_direct, small_direct]] = [true, false]
        .map(|queued| medians(41, || run(&mut large, queued), || run(&mut small, queued)));
    Figure {
        value: large / small,
        detail: format!(
            "queued: 4096² {large:.1} µs, 512² {small:.1} µs; direct: {large_direct:.1} µs, {small_direct:.1} µs"
        ),
    }
}
