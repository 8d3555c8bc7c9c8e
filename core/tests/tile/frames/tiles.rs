//! Tile senders, receivers and replicas.

use fastrand::Rng;
use tierra_core::delta::{
    Collector, FrameError, Packing, PackingError, TileReceiver, TileReplica, TileSender,
};
use tierra_core::path::{MovementClass, Moves, Passable, Pathfinder};
use tierra_core::tile::{Bounds, MemoryStore, Shape, World, schema};

use super::layout::Bits;
use super::link::Link;
use crate::support::{Ground, Height, Wall, Water, dense, random_area, random_shape, random_tile};

pub const AMPLE: usize = 1 << 24;

/// A few edits of every kind, which in a sparse world also load and evict.
pub fn edit(world: &mut World<Ground>, rng: &mut Rng) {
    let all = world.shape().bounds();
    for _ in 0..rng.u32(..4) {
        let (at, area) = (random_tile(rng, all), random_area(rng, all));
        let noise = Vec::from_iter(area.tiles().map(|_| rng.u32(..) >> rng.u32(..32)));
        // A sparse world refuses an area that is over its budget.
        _ = match rng.u32(..5) {
            0 => world.fill::<Water>(area, rng.u32(..3)),
            1 => world.write::<Height>(area, &noise),
            2 => world.evict(world.shape().chunk_of(at).unwrap()).map(drop),
            _ => world.set::<Wall>(at, rng.bool()),
        };
    }
}

fn tile(world: &World<Ground>, at: tierra_core::tile::Coord) -> Option<(bool, u32, u32)> {
    let (wall, height) = (world.get::<Wall>(at).ok()?, world.get::<Height>(at).ok()?);
    Some((wall, height, world.get::<Water>(at).ok()?))
}

fn assert_shows(replica: &TileReplica<Ground>, world: &World<Ground>, area: Option<Bounds>) {
    assert!(replica.is_complete());
    assert_eq!(replica.area(), area);
    for at in world.shape().bounds().tiles() {
        let expected = tile(world, at).filter(|_| area.is_none_or(|area| area.contains(at)));
        assert_eq!(replica.knows(at), expected.is_some(), "{at}");
        let found = tile(replica.world(), at);
        assert_eq!(
            found.unwrap_or_default(),
            expected.unwrap_or_default(),
            "{at}"
        );
    }
}

fn random_world(rng: &mut Rng) -> World<Ground> {
    let shape = random_shape(rng);
    let budget = rng.usize(1..12) * World::<Ground>::chunk_bytes(&shape);
    match rng.bool() {
        true => World::dense(shape).unwrap(),
        false => World::sparse(shape, budget, MemoryStore::new()).unwrap(),
    }
}

fn random_view(rng: &mut Rng, world: &World<Ground>) -> Option<Bounds> {
    (rng.u32(..4) > 0).then(|| random_area(rng, world.shape().bounds()).grown(2))
}

#[test]
fn a_replica_follows_plain_frames_within_the_servers_own_budget() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let (mut world, mut collector) = (random_world(&mut rng), Collector::new());
        let mut replica = TileReplica::new(
            *world.shape(),
            world.chunk_capacity() * World::<Ground>::chunk_bytes(world.shape()),
        )
        .unwrap();
        let mut reader = collector.reader(None);
        for _ in 0..40 {
            edit(&mut world, &mut rng);
            if rng.u32(..4) == 0 {
                reader.set_area(random_view(&mut rng, &world));
            }
            for frame in collector.catch_up(&world, &mut reader).unwrap() {
                replica.apply(&frame).unwrap();
                let (found, latest) = (frame.version(), frame.version());
                assert_eq!(
                    replica.apply(&frame),
                    Err(FrameError::Stale { found, latest })
                );
            }
            assert_shows(&replica, &world, reader.area());
        }
    }
}

#[test]
fn replicas_end_equal_to_the_view_whatever_the_link_does() {
    const BUSY: u32 = 80;
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut world = random_world(&mut rng);
        // A short history sends a client that falls behind to a snapshot.
        let mut collector = Collector::new().with_history(8, AMPLE);
        let limit = [80, 300, 1200][seed as usize % 3];
        let packing = Packing::new().limit(limit).unwrap().session(seed);
        let mut sender = TileSender::new(collector.reader(None), packing).unwrap();
        let mut receiver = TileReceiver::new(*world.shape(), AMPLE, packing).unwrap();
        let [mut down, mut up] = [0, 1].map(|it| Link::new(2 * seed + it, 0.3, 0..=6));
        let (mut area, mut quiet) = (None, 0);
        for tick in 0.. {
            if tick < BUSY {
                edit(&mut world, &mut rng);
                if rng.u32(..10) == 0 {
                    area = random_view(&mut rng, &world);
                    sender.set_area(area);
                }
            }
            collector.publish(&world).unwrap();
            let datagram = sender.pack();
            assert!(datagram.is_none_or(|it| it.len() <= limit));
            // A snapshot or a move comes with the publish after the one that it is asked in.
            quiet = if datagram.is_none() { quiet + 1 } else { 0 };
            if tick > BUSY && quiet > 2 {
                break;
            }
            for datagram in down.carry(datagram) {
                match receiver.receive(&datagram) {
                    Ok(()) | Err(FrameError::Stale { .. } | FrameError::Gap { .. }) => {}
                    Err(error) => panic!("seed {seed}: {error}"),
                }
            }
            for datagram in up.carry(Some(&receiver.acknowledgement())) {
                sender.acknowledge(&datagram).unwrap();
            }
            assert!(tick < 5000, "seed {seed} never settles");
        }
        assert_shows(receiver.replica(), &world, area);
        assert_eq!(sender.backlog(), 0);
    }
}

#[test]
fn the_datagram_after_a_lost_edit_makes_up_for_it() {
    let (mut world, mut collector, packing) = (dense(), Collector::new(), Packing::new());
    let mut sender = TileSender::new(collector.reader(None), packing).unwrap();
    let mut receiver = TileReceiver::new(*world.shape(), AMPLE, packing).unwrap();
    for (x, arrives) in [(1, true), (12, false), (23, true)] {
        world.set::<Wall>([x, 5], true).unwrap();
        collector.publish(&world).unwrap();
        let datagram = sender.pack().unwrap();
        assert!(x == 1 || datagram.len() < 40);
        if arrives {
            receiver.receive(datagram).unwrap();
            sender.acknowledge(&receiver.acknowledgement()).unwrap();
            assert_shows(receiver.replica(), &world, None);
        }
    }
    assert_eq!(sender.pack(), None);
}

#[test]
fn a_frame_that_does_not_fit_is_refused_by_name() {
    schema! { struct Wide { Name: [u8; 40] } }
    let (mut world, mut collector, packing) = (dense(), Collector::new(), Packing::new());
    let shape = *world.shape();
    let mut reader = collector.reader(None);
    let mut sender = TileSender::new(collector.reader(None), packing).unwrap();
    let snapshot = collector.catch_up(&world, &mut reader).unwrap().remove(0);
    let datagram = sender.pack().unwrap().to_vec();
    let [_, second] = [1, 2].map(|x| {
        world.set::<Wall>([x, 0], true).unwrap();
        collector.catch_up(&world, &mut reader).unwrap().remove(0)
    });

    let tight = 15 * World::<Ground>::chunk_bytes(&shape);
    let cases = [
        (
            Shape::flat([32, 32], [16, 8]).unwrap(),
            AMPLE,
            FrameError::OtherShape(shape),
        ),
        (shape, tight, FrameError::TooManyChunks { capacity: 15 }),
    ];
    for (shape, budget, error) in cases {
        let mut replica = TileReplica::new(shape, budget).unwrap();
        let mut receiver = TileReceiver::<Ground>::new(shape, budget, packing).unwrap();
        assert_eq!(
            (replica.apply(&snapshot), receiver.receive(&datagram)),
            (Err(error), Err(error))
        );
        for replica in [&replica, receiver.replica()] {
            assert_eq!(
                (replica.version(), replica.world().chunks().len()),
                (None, 0)
            );
        }
    }
    let mut replica = TileReplica::new(shape, AMPLE).unwrap();
    replica.apply(&snapshot).unwrap();
    assert_eq!(replica.apply(&second), Err(FrameError::Gap { base: 2 }));

    let mut receiver = TileReceiver::<Wide>::new(shape, AMPLE, packing).unwrap();
    assert!(matches!(
        receiver.receive(&datagram),
        Err(FrameError::OtherSchema(_))
    ));
    let (limit, least) = (100, 109);
    let wide =
        TileSender::<Wide>::new(Collector::new().reader(None), packing.limit(limit).unwrap());
    assert_eq!(wide.err(), Some(PackingError::Limit { limit, least }));
}

#[test]
fn a_snapshot_that_outlasts_the_history_is_sent_once() {
    let (mut rng, mut world) = (Rng::with_seed(1), dense());
    let (shape, packing) = (*world.shape(), Packing::new().limit(80).unwrap());
    let noise = Vec::from_iter(shape.bounds().tiles().map(|_| rng.u32(..)));
    world.write::<Height>(shape.bounds(), &noise).unwrap();
    let mut collector = Collector::new().with_history(8, AMPLE);
    let mut sender = TileSender::new(collector.reader(None), packing).unwrap();
    let mut receiver = TileReceiver::new(shape, AMPLE, packing).unwrap();
    let mut first_whole = None;
    for tick in 1..400 {
        let at = random_tile(&mut rng, shape.bounds());
        world.set::<Water>(at, tick).unwrap();
        collector.publish(&world).unwrap();
        receiver.receive(sender.pack().unwrap()).unwrap();
        sender.acknowledge(&receiver.acknowledgement()).unwrap();
        first_whole = first_whole.or(receiver.replica().version().map(|_| tick));
        if tick > 300 {
            assert_shows(receiver.replica(), &world, None);
        }
    }
    assert!(first_whole > Some(50), "{first_whole:?}");
}

#[test]
fn a_silent_client_costs_bounded_memory_and_then_catches_up() {
    let (mut rng, mut world) = (Rng::with_seed(2), dense());
    let (shape, packing) = (*world.shape(), Packing::new().limit(200).unwrap());
    let mut collector = Collector::new().with_history(8, AMPLE);
    let mut sender = TileSender::new(collector.reader(None), packing).unwrap();
    let mut receiver = TileReceiver::new(shape, AMPLE, packing).unwrap();
    let mut backlogs = Vec::new();
    for _ in 0..600 {
        edit(&mut world, &mut rng);
        collector.publish(&world).unwrap();
        sender.pack();
        backlogs.push(sender.backlog());
    }
    assert_eq!(backlogs[300], backlogs[599]);
    for _ in 0..600 {
        collector.publish(&world).unwrap();
        if let Some(datagram) = sender.pack() {
            _ = receiver.receive(datagram);
        }
        sender.acknowledge(&receiver.acknowledgement()).unwrap();
    }
    assert_shows(receiver.replica(), &world, None);
}

#[test]
fn a_faulty_datagram_is_refused_even_if_it_comes_early() {
    let (world, mut collector, packing) = (dense(), Collector::new(), Packing::new());
    let mut sender = TileSender::new(collector.reader(None), packing).unwrap();
    let mut receiver = TileReceiver::new(*world.shape(), AMPLE, packing).unwrap();
    let eviction = Bits::of_kind(2).number(1).bits(2, 3);
    let across_chunks = eviction.numbers(&[0, 20, 0, 0, 0, 0]).datagram();
    let refusal = FrameError::Malformed("a box is not in one chunk");
    assert_eq!(receiver.receive(&across_chunks), Err(refusal));
    collector.publish(&world).unwrap();
    receiver.receive(sender.pack().unwrap()).unwrap();
    assert_shows(receiver.replica(), &world, None);
}

#[test]
fn a_client_finds_paths_on_its_replica() {
    let (mut world, mut collector, packing) = (dense(), Collector::new(), Packing::new());
    let mut sender = TileSender::new(collector.reader(None), packing).unwrap();
    let mut receiver = TileReceiver::<Ground>::new(*world.shape(), AMPLE, packing).unwrap();
    let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    let mut pathfinder = Pathfinder::new(receiver.replica().world(), class).unwrap();
    // The wall grows downwards, so the way round it gets two steps longer with each tile.
    for length in 1..20 {
        world.set::<Wall>([12, length - 1], true).unwrap();
        collector.publish(&world).unwrap();
        receiver.receive(sender.pack().unwrap()).unwrap();
        sender.acknowledge(&receiver.acknowledgement()).unwrap();
        let path = pathfinder.find(receiver.replica().world(), [0, 0], [20, 0]);
        assert_eq!(
            path.unwrap().path().unwrap().tiles().count(),
            21 + 2 * length as usize
        );
    }
}
