//! One cheap loop over a field, so that any cost of chunking shows.

use tierra::tile::{Shape, World};

use super::{Heat, Land, medians};
use crate::board::{Figure, timed};

const SIDE: u32 = 2048;

/// The same heat field as a world and as a plain vector.
#[derive(Debug)]
pub struct Cooling {
    world: World<Land>,
    plain: Vec<f32>,
}

fn cool(heat: &mut [f32]) {
    for heat in heat {
        *heat = *heat * 0.999 + 0.02;
    }
}

impl Cooling {
    /// A 2048² field of seeded values, in square chunks of this side.
    pub fn new(chunk: u32) -> Self {
        let shape = Shape::flat([SIDE; 2], [chunk; 2]).expect("a valid shape");
        let mut rng = fastrand::Rng::with_seed(1);
        let plain: Vec<f32> = (0..SIDE * SIDE).map(|_| rng.f32() * 100.0).collect();
        let mut world = World::dense(shape).expect("the world fits in memory");
        world
            .write::<Heat>(shape.bounds(), &plain)
            .expect("one value per tile");
        Self { world, plain }
    }

    /// One pass over the world, with its change tracking.
    pub fn step_world(&mut self) {
        self.world
            .slices_mut::<Heat>()
            .for_each(|(_, heat)| cool(heat));
    }

    /// One pass over the vector.
    pub fn step_plain(&mut self) {
        cool(&mut self.plain);
    }
}

fn measure(chunk: u32) -> [f64; 2] {
    let cooling = std::cell::RefCell::new(Cooling::new(chunk));
    let times = medians(
        301,
        || timed(|| cooling.borrow_mut().step_world()).1,
        || timed(|| cooling.borrow_mut().step_plain()).1,
    );
    let Cooling { world, plain } = cooling.into_inner();
    assert!(
        world
            .read::<Heat>(world.shape().bounds())
            .is_ok_and(|heat| heat == plain)
    );
    times
}

pub(super) fn row() -> Figure {
    let ([ours, plain], [small, small_plain]) = (measure(64), measure(32));
    Figure {
        value: ours / plain,
        detail: format!(
            "64² chunks {ours:.0} µs, Vec {plain:.0} µs; with 32² chunks {:.2}",
            small / small_plain
        ),
    }
}
