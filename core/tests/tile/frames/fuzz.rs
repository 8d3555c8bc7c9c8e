//! Real datagrams, mutated and given a right checksum, so that they reach every check behind it.
//!
//! `TIERRA_FUZZ_SEEDS` sets the number of seeds, for a longer run.
#![allow(
    unsafe_code,
    reason = "only an allocator can see what a decoder reserves"
)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeSet;

use fastrand::Rng;
use tierra_core::delta::{
    Collector, EntityReceiver, EntitySender, FrameError, Packing, TileReceiver, TileSender,
};
use tierra_core::tile::{Bounds, Shape};

use super::layout::Bits;
use super::link::sealed;
use super::server::Server;
use super::tiles::{AMPLE, edit};
use crate::support::{Ground, dense, random_area};

#[global_allocator]
static ALLOCATOR: Watched = Watched;

thread_local!(static LARGEST_REQUEST: Cell<usize> = const { Cell::new(0) });

struct Watched;

// SAFETY: every method passes its arguments on to `System` unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_REQUEST.set(LARGEST_REQUEST.get().max(layout.size()));
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Runs `receive`, and checks that no allocation is larger than `most` bytes.
fn within<T>(most: usize, receive: impl FnOnce() -> T) -> T {
    LARGEST_REQUEST.set(0);
    let result = receive();
    let largest = LARGEST_REQUEST.get();
    assert!(largest <= most, "{largest} bytes were requested");
    result
}

/// An entity takes a bit at least, and 40 bytes in a list that may have doubled.
const MOST_FOR_A_DATAGRAM: usize = 1200 * 8 * 40 * 2;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("TIERRA_FUZZ_SEEDS").map_or(4, |it| it.parse().unwrap())
}

fn mutated(datagram: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = datagram[..datagram.len() - 4].to_vec();
    for _ in 0..rng.u32(1..4) {
        // Most structure is near the start.
        let at = rng.usize(..bytes.len()) >> rng.u32(..4);
        let end = (at + rng.usize(1..12)).min(bytes.len());
        match rng.u32(..8) {
            0 => bytes.truncate(at + 1),
            1 => bytes[at..end].fill([0, 0xff][rng.usize(..2)]),
            2 => rng.fill(&mut bytes[at..end]),
            3 => _ = bytes.splice(at..at, bytes[at..end].to_vec()),
            4 => _ = bytes.drain((at + 1).min(end)..end),
            _ => bytes[at] ^= 1 << rng.u32(..8),
        }
    }
    sealed(&bytes)
}

/// The outcomes that a run has met, which show how deep it reached.
#[derive(Default)]
struct Outcomes(BTreeSet<String>);

impl Outcomes {
    fn add(&mut self, error: Option<FrameError>) {
        let text = error.map_or("accepted".into(), |it| it.to_string());
        self.0
            .insert(text.replace(|it: char| it.is_ascii_digit(), ""));
    }

    fn assert_include(&self, parts: &[&str]) {
        for part in parts {
            assert!(self.0.iter().any(|it| it.contains(part)), "never: {part}");
        }
    }
}

#[test]
fn no_entity_datagram_panics_and_a_refused_one_changes_nothing() {
    let mut outcomes = Outcomes::default();
    for seed in seeds() {
        let (mut rng, mut server) = (Rng::with_seed(seed), Server::new());
        let mut sender = EntitySender::new(server.reader([0.0; 2], 20.0), Packing::new());
        // Only datagrams that it refuses are tried on the receiver itself.
        let mut receiver = EntityReceiver::new(Packing::new());
        for _ in 0..20 {
            server.stir(&mut rng);
            server.tick();
            let Some(datagram) = sender.pack().map(<[u8]>::to_vec) else {
                continue;
            };
            let before = format!("{receiver:?}");
            for _ in 0..200 {
                let (forged, mut victim) = (mutated(&datagram, &mut rng), receiver.clone());
                let error = within(MOST_FOR_A_DATAGRAM, || victim.receive(&forged)).err();
                if error.is_some() {
                    assert_eq!(receiver.receive(&forged).err(), error);
                }
                // What it accepted must not trip it up later.
                _ = (victim.receive(&datagram), victim.acknowledgement());
                assert!(
                    victim
                        .replica()
                        .iter()
                        .flat_map(|it| it.1)
                        .all(f64::is_finite)
                );
                outcomes.add(error);
            }
            assert_eq!(format!("{receiver:?}"), before);
            receiver.receive(&datagram).unwrap();
            if rng.u32(..3) == 0 {
                sender.acknowledge(&receiver.acknowledgement()).unwrap();
            }
        }
        // A client that lies can spoil only its own replica.
        for _ in 0..500 {
            server.stir(&mut rng);
            server.tick();
            assert!(sender.pack().is_none_or(|it| it.len() <= 1200));
            let lie = Bits::of_kind(1)
                .numbers(&[rng.u64(..600), rng.u64(..)])
                .datagram();
            let lie = if rng.bool() {
                mutated(&lie, &mut rng)
            } else {
                lie
            };
            outcomes.add(sender.acknowledge(&lie).err());
        }
    }
    outcomes.assert_include(&[
        "accepted",
        "ends early",
        "follow its end",
        "rank is past",
        "named by id",
        "twice",
        "not a pair",
        "another step",
        "not here",
        "never sent",
        "more than",
    ]);
}

#[test]
fn no_tile_datagram_panics_and_a_refused_one_changes_nothing() {
    let mut outcomes = Outcomes::default();
    for seed in seeds() {
        let (mut rng, mut world, mut collector) = (Rng::with_seed(seed), dense(), Collector::new());
        let (shape, area) = (*world.shape(), Bounds::new([3, 3], [14, 12]));
        let mut sender = TileSender::new(collector.reader(area), Packing::new()).unwrap();
        let mut history = Vec::<Vec<u8>>::new();
        let caught_up = |history: &[Vec<u8>]| {
            let mut receiver = TileReceiver::<Ground>::new(shape, AMPLE, Packing::new()).unwrap();
            history.iter().for_each(|it| receiver.receive(it).unwrap());
            receiver
        };
        for _ in 0..8 {
            edit(&mut world, &mut rng);
            sender.set_area(random_area(&mut rng, shape.bounds()).grown(1));
            collector.publish(&world).unwrap();
            let datagram = sender.pack().unwrap().to_vec();
            let mut victim = caught_up(&history);
            for _ in 0..400 {
                let forged = mutated(&datagram, &mut rng);
                let state =
                    |it: &TileReceiver<_>| (format!("{:?}", it.replica()), it.acknowledgement());
                let before = state(&victim);
                let error = within(MOST_FOR_A_DATAGRAM, || victim.receive(&forged)).err();
                if error.is_some() {
                    assert_eq!(state(&victim), before);
                } else {
                    _ = victim.receive(&datagram);
                    victim = caught_up(&history);
                }
                outcomes.add(error);
            }
            victim.receive(&datagram).unwrap();
            sender.acknowledge(&victim.acknowledgement()).unwrap();
            history.push(datagram);
        }
        for _ in 0..200 {
            let lie = mutated(
                &Bits::of_kind(3).number(rng.u64(..200)).datagram(),
                &mut rng,
            );
            outcomes.add(sender.acknowledge(&lie).err());
            sender.pack();
        }
    }
    outcomes.assert_include(&[
        "accepted",
        "ends early",
        "no known kind",
        "no such field",
        "do not fill",
        "not in one chunk",
        "outside its area",
        "not one of its field",
        "another tile schema",
        "never sent",
    ]);
}

#[test]
fn a_claim_of_many_values_reserves_nothing() {
    const SMALL: usize = 1 << 10;
    let ends_early = Some(FrameError::Malformed("it ends early"));
    let step = (1.0_f64 / 64.0).to_bits();
    let header = Bits::of_kind(0)
        .numbers(&[1, 1, 1])
        .bits(step, 64)
        .bits(1, 1);
    for list in 0..4 {
        let claim = header.clone().numbers(&[0; 3][..list]).number(1 << 40);
        let [short, zeros] = [claim.clone().column(0, &[0; 9]), claim.zeros()].map(Bits::datagram);
        let mut receiver = EntityReceiver::new(Packing::new());
        assert_eq!(within(SMALL, || receiver.receive(&short)).err(), ends_early);
        let error = within(SMALL, || receiver.receive(&zeros)).err();
        assert_eq!(error, Some(FrameError::Malformed("a list has no order")));
    }

    let shape = Shape::flat([32, 32], [8, 8]).unwrap();
    let mut receiver = TileReceiver::<Ground>::new(shape, AMPLE, Packing::new()).unwrap();
    let vast = [0, (1 << 20) - 1, 0, (1 << 20) - 1, 0, 0];
    let write = Bits::of_kind(2)
        .number(0)
        .bits(3, 3)
        .number(0)
        .numbers(&vast);
    let many_runs = write.clone().number(1 << 31).bits(0, 9).datagram();
    assert_eq!(
        within(SMALL, || receiver.receive(&many_runs)).err(),
        ends_early
    );
    let long_run = write
        .number(1)
        .bits(0, 9)
        .column(40, &[(1 << 40) - 1])
        .datagram();
    let error = within(SMALL, || receiver.receive(&long_run)).err();
    assert_eq!(
        error,
        Some(FrameError::Malformed("a box is not in one chunk"))
    );
}
