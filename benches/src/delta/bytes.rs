//! The bytes that each client of a busy zone is sent in a tick.

use std::collections::VecDeque;
use std::time::Duration;

use tierra::delta::{EntityReceiver, EntitySender, Packing};
use tierra::hecs::hecs::World;
use tierra::hecs::prelude::*;

use crate::board::{Figure, timed};

const CLIENTS: usize = 200;
const ENTITIES: usize = 100_000;
/// At this density, a view of radius 32 holds 265.
const SIDE: f32 = 1100.0;
const RADIUS: f64 = 32.0;
/// A mover goes up to a whole tile, in any direction. A client's view goes a quarter of one.
const LONGEST_MOVE: f32 = 1.0;
const VIEW_SPEED: f32 = 0.25;
const WARM_UP: usize = 20;
const TICKS: usize = 100;

/// Means for one client and tick.
#[derive(Default)]
struct Traffic {
    bytes: f64,
    acknowledgement: f64,
    in_view: f64,
    changes: f64,
    packing: Duration,
    receiving: Duration,
}

pub(super) fn measure() -> Figure {
    let [prompt, late] = [0, 6].map(play);
    let detail = format!(
        "{:.0} in view, {:.0} changes; {:.0} B with a lag of 6 ticks; {:.0} B back; {:.1?} to poll and pack, {:.1?} to receive",
        prompt.in_view,
        prompt.changes,
        late.bytes,
        prompt.acknowledgement,
        prompt.packing,
        prompt.receiving
    );
    Figure {
        value: prompt.bytes,
        detail,
    }
}

/// Each acknowledgement takes `lag` ticks. A different quarter moves in each, which is the worst
/// case for a lag.
fn play(lag: usize) -> Traffic {
    let (mut rng, mut world) = (fastrand::Rng::with_seed(5), World::new());
    let grid = Grid::flat([0.0; 2], [SIDE.into(); 2], 32.0).expect("a valid grid");
    let mut sim =
        Sim::<[f32; 2]>::new(grid, Settings::new(Sweep::All).deltas(8)).expect("valid settings");
    for _ in 0..ENTITIES {
        let entity = world.spawn(([SIDE * rng.f32(), SIDE * rng.f32()],));
        sim.track(&mut world, entity).expect("it is new");
    }
    let packing = Packing::new().step(1.0 / 64.0).expect("a valid step");
    let mut clients = Vec::from_iter((0..CLIENTS).map(|_| {
        let reader = sim.reader(RealmId::MAIN, None).expect("deltas are on");
        let start = [(); 2].map(|()| 70.0 + (SIDE - 140.0) * rng.f32());
        let ends = (
            EntitySender::new(reader, packing),
            EntityReceiver::new(packing),
        );
        (start, ends, VecDeque::new())
    }));

    let (mut traffic, share) = (Traffic::default(), 1.0 / (CLIENTS * TICKS) as f64);
    for tick in 0..WARM_UP + TICKS {
        if tick == WARM_UP {
            traffic = Traffic::default();
        }
        for at in world.query_mut::<&mut [f32; 2]>() {
            if rng.u8(..4) == 0 {
                let (sin, cos) = (std::f32::consts::TAU * rng.f32()).sin_cos();
                let length = LONGEST_MOVE * rng.f32().sqrt();
                *at = [at[0] + length * cos, at[1] + length * sin];
            }
        }
        sim.tick(&mut world, 0.05).expect("a valid tick");
        for (eye, (sender, receiver), on_the_way) in &mut clients {
            eye[0] += VIEW_SPEED;
            (sender.reader_mut()).set_area(Zone::sphere(*eye, RADIUS).expect("a valid sphere"));
            let (datagram, packing) = timed(|| sender.pack().expect("something has moved"));
            let (frame, receiving) = timed(|| receiver.receive(datagram).expect("it is the next"));
            traffic.bytes += share * datagram.len() as f64;
            traffic.packing += packing;
            traffic.receiving += receiving;
            let changes = frame.entered().len() + frame.changed().len() + frame.left().len();
            traffic.changes += share * changes as f64;
            traffic.in_view += share * receiver.replica().len() as f64;
            assert!(tick < WARM_UP || receiver.is_complete());

            on_the_way.push_back(receiver.acknowledgement());
            traffic.acknowledgement += share * on_the_way[0].len() as f64;
            for acknowledgement in on_the_way.drain(..on_the_way.len().saturating_sub(lag)) {
                sender
                    .acknowledge(&acknowledgement)
                    .expect("it is the client's own");
            }
        }
    }

    let everyone = Vec::from_iter(sim.entities().map(|(id, entity)| {
        (
            id,
            world
                .get::<&[f32; 2]>(entity)
                .expect("it has a position")
                .map(f64::from),
        )
    }));
    for (eye, (_, receiver), _) in &clients {
        let [x, y] = eye.map(f64::from);
        let seen = everyone
            .iter()
            .filter(|(_, at)| (at[0] - x).hypot(at[1] - y) <= RADIUS);
        let rounded =
            seen.map(|&(id, [x, y])| (id, [x, y, 0.0].map(|it| (it * 64.0).round() / 64.0)));
        assert!(receiver.replica().iter().eq(rounded));
    }
    Traffic {
        packing: traffic.packing.mul_f64(share),
        receiving: traffic.receiving.mul_f64(share),
        ..traffic
    }
}
