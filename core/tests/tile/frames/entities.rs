//! Entity senders, receivers and replicas.

use std::collections::BTreeMap;

use fastrand::Rng;
use tierra_core::delta::{
    EntityReceiver, EntityReplica, EntitySender, FrameError, Packing, PackingError,
};
use tierra_core::prelude::*;

use super::link::Link;
use super::server::{Server, View};

const STEP: f64 = 1.0 / 64.0;

fn pair(server: &Server, packing: Packing) -> (EntitySender, EntityReceiver) {
    let sender = EntitySender::new(server.reader([0.0; 2], 60.0), packing);
    (sender, EntityReceiver::new(packing))
}

/// Sends a datagram and its acknowledgement over a perfect link, and returns the datagram.
fn exchange(sender: &mut EntitySender, receiver: &mut EntityReceiver) -> Option<Vec<u8>> {
    let datagram = sender.pack()?.to_vec();
    receiver.receive(&datagram).unwrap();
    sender.acknowledge(&receiver.acknowledgement()).unwrap();
    Some(datagram)
}

fn held(receiver: &EntityReceiver) -> View {
    receiver.replica().iter().collect()
}

#[test]
fn replicas_end_equal_to_the_view_whatever_the_link_does() {
    const BUSY: u64 = 160;
    let (mut stale, mut partial, mut stalled) = (0, 0, 0);
    for seed in 0..24 {
        let (mut rng, mut server) = (Rng::with_seed(seed), Server::new());
        let limit = [80, 150, 1200][seed as usize % 3];
        let step = [STEP, 0.1, 4.0, 1e-9][seed as usize % 4];
        let packing = Packing::new().step(step).unwrap().limit(limit).unwrap();
        let (mut sender, mut receiver) = pair(&server, packing.session(seed));
        let loss = [0.1, 0.4][seed as usize / 12];
        let [mut down, mut up] = [0, 1].map(|it| Link::new(2 * seed + it, loss, 0..=6));
        // The view in each tick, and a copy that follows only what the receiver says has changed.
        let (mut views, mut drawn) = (vec![View::new()], View::new());
        let mut centre = [0.0; 2];
        for tick in 1.. {
            if tick < BUSY {
                server.stir(&mut rng);
                centre = centre.map(|it| it + rng.f64() - 0.5);
            }
            // Now and then nothing comes back for longer than the sender can go on.
            up.loss = if seed % 5 == 0 && (20..100).contains(&tick) {
                1.0
            } else {
                loss
            };
            server.tick();
            views.push(server.view(centre, 35.0, step));
            let reader = sender.reader_mut();
            reader.set_area(Zone::sphere(centre, 35.0).unwrap());
            match rng.u32(..40) {
                0 => *reader = server.reader(centre, 35.0),
                1 => _ = reader.poll(),
                _ => {}
            }
            let datagram = sender.pack();
            assert!(datagram.is_none_or(|it| it.len() <= limit));
            if datagram.is_none() && tick > BUSY {
                break;
            }
            for datagram in down.carry(datagram) {
                let frame = match receiver.receive(&datagram) {
                    Err(FrameError::Stale { .. }) => {
                        stale += 1;
                        continue;
                    }
                    other => other.unwrap(),
                };
                assert!(frame.left().iter().all(|id| drawn.remove(id).is_some()));
                for (seen, is_new) in [(frame.entered(), true), (frame.changed(), false)] {
                    assert!(
                        seen.iter()
                            .all(|it| drawn.insert(it.id, it.position).is_none() == is_new)
                    );
                }
                assert_eq!(drawn, held(&receiver));
                // Whatever a frame says was true in its tick, so nothing ever jumps back.
                let view = &views[frame.version() as usize];
                let mut seen = frame.entered().iter().chain(frame.changed());
                assert!(seen.all(|it| view.get(&it.id) == Some(&it.position)));
                match receiver.is_complete() {
                    true => assert_eq!(&drawn, view, "seed {seed}, tick {tick}"),
                    false => partial += 1,
                }
                assert!(receiver.is_complete() || limit < 1200 || step < STEP);
            }
            for datagram in up.carry(Some(&receiver.acknowledgement())) {
                sender.acknowledge(&datagram).unwrap();
            }
            stalled += usize::from(sender.unacknowledged() == 64);
            assert!(tick < 1000, "seed {seed} never settles");
        }
        assert_eq!(Some(&held(&receiver)), views.last(), "seed {seed}");
        assert!(receiver.is_complete() && !receiver.replica().is_empty());
    }
    assert!(stale > 0 && partial > 0 && stalled > 0);
}

#[test]
fn a_lost_datagram_costs_only_what_it_held() {
    let mut server = Server::new();
    let ids = Vec::from_iter((0..200).map(|it| server.spawn([f64::from(it) * 0.17, 3.0, 0.0])));
    server.tick();
    let (mut sender, mut receiver) = pair(&server, Packing::new());
    let snapshot = exchange(&mut sender, &mut receiver).unwrap();
    assert_eq!(sender.pack(), None);

    server.put(ids[7], [1.0, 4.0, 0.0]);
    server.tick();
    sender.pack().unwrap();
    // Less than half a step is no move.
    server.put(ids[0], [0.4 * STEP, 3.0, 0.0]);
    server.put(ids[9], [2.0, 4.0, 0.0]);
    server.tick();
    let frame = sender
        .pack()
        .map(|it| (it.len(), receiver.receive(it).unwrap()));
    let (len, frame) = frame.unwrap();
    assert_eq!(
        Vec::from_iter(frame.changed().iter().map(|it| it.id)),
        [ids[7], ids[9]]
    );
    assert!(len < 30 && snapshot.len() > 150, "{len} bytes");
    assert_eq!(held(&receiver), server.view([0.0; 2], 60.0, STEP));
}

#[test]
fn under_the_limit_near_entities_go_first_and_none_starves() {
    for lag in [0, 3] {
        let (mut rng, mut server) = (Rng::with_seed(1), Server::new());
        let mut distances = Vec::from_iter((0..300).map(|it| f64::from(it) / 6.0));
        rng.shuffle(&mut distances);
        let ids = Vec::from_iter(distances.iter().map(|&x| server.spawn([x, 0.0, 0.0])));
        let (mut sender, mut receiver) = pair(&server, Packing::new().limit(120).unwrap());
        let [mut down, mut up] = [0, 1].map(|seed| Link::new(seed, 0.0, lag..=lag));
        let mut heard = BTreeMap::<EntityId, Vec<u32>>::new();
        for tick in 0..300 {
            for (&id, &x) in ids.iter().zip(&distances) {
                server.put(id, [x, f64::from(tick) * STEP, 0.0]);
            }
            server.tick();
            for datagram in down.carry(sender.pack()) {
                assert!((105..=120).contains(&datagram.len()));
                let frame = receiver.receive(&datagram).unwrap();
                if frame.is_snapshot() {
                    let reach = frame.entered().len() as f64 / 6.0;
                    assert!(frame.entered().iter().all(|it| it.position[0] < reach));
                }
                for seen in frame.entered().iter().chain(frame.changed()) {
                    heard.entry(seen.id).or_default().push(tick);
                }
            }
            for datagram in up.carry(Some(&receiver.acknowledgement())) {
                sender.acknowledge(&datagram).unwrap();
            }
        }
        // If all took turns, each would wait so long. The farthest has an eighth of the best rate.
        let turn = 300.0 * 300.0 / heard.values().map(Vec::len).sum::<usize>() as f64;
        for (id, &x) in ids.iter().zip(&distances) {
            let ticks = [&[lag][..], &heard[id], &[300]].concat();
            let longest = f64::from(ticks.windows(2).map(|it| it[1] - it[0]).max().unwrap());
            let allowed = if x < 2.0 { turn } else { 8.0 * turn };
            assert!(longest <= allowed, "at {x}, {longest} ticks against {turn}");
        }
    }
}

#[test]
fn the_least_limit_holds_any_position() {
    let mut server = Server::new();
    let far = 2.0_f64.powi(62) * STEP;
    let id = server.spawn([0.0; 3]);
    let packing = Packing::new().limit(Packing::MIN_LIMIT).unwrap();
    let mut sender = EntitySender::new(server.sim.reader(RealmId::MAIN, None).unwrap(), packing);
    let mut receiver = EntityReceiver::new(packing);
    for (at, shown) in [
        (far, far),
        (-far, -far),
        (f64::MAX, 2.0 * far),
        (f64::MIN, -2.0 * far),
    ] {
        server.put(id, [at; 3]);
        server.tick();
        exchange(&mut sender, &mut receiver).unwrap();
        assert_eq!(receiver.replica().get(id), Some([shown; 3]));
    }
    let (limit, least) = (79, 80);
    assert_eq!(
        packing.limit(limit),
        Err(PackingError::Limit { limit, least })
    );
    assert_eq!(packing.step(0.0), Err(PackingError::Step(0.0)));
    assert!(packing.step(f64::NAN).is_err());
}

#[test]
fn a_receiver_names_what_is_wrong_and_stays_as_it_was() {
    let (mut rng, mut server, packing) = (Rng::with_seed(2), Server::new(), Packing::new());
    let (mut sender, mut receiver) = pair(&server, packing);
    let (mut other_sender, mut other_receiver) = pair(&server, packing);
    (other_sender.reader_mut()).set_area(Zone::sphere([0.0; 2], 20.0).unwrap());
    let mut play = |sender: &mut _, receiver: &mut _| {
        server.stir(&mut rng);
        server.tick();
        exchange(sender, receiver).unwrap()
    };
    let first = play(&mut sender, &mut receiver);
    let (before, count) = (receiver.clone(), receiver.replica().len());
    let [second, third] = [(); 2].map(|()| play(&mut sender, &mut receiver));
    let [_, foreign] = [(); 2].map(|()| play(&mut other_sender, &mut other_receiver));

    let refusal = |receiver: &EntityReceiver, datagram: &[u8]| {
        let mut tried = receiver.clone();
        let error = tried.receive(datagram).unwrap_err();
        assert_eq!(format!("{tried:?}"), format!("{receiver:?}"));
        error
    };
    let (found, latest, len, limit) = (1, 1, 1201, 1200);
    assert_eq!(
        refusal(&before, &first),
        FrameError::Stale { found, latest }
    );
    assert_eq!(refusal(&before, &third), FrameError::Gap { base: 2 });
    assert_eq!(refusal(&before, &foreign), FrameError::OtherBase);
    assert_eq!(
        refusal(&before, &[0; 1201]),
        FrameError::TooLong { len, limit }
    );
    assert_eq!(
        refusal(&before, &before.acknowledgement()),
        FrameError::Kind(1)
    );
    let fresh = |packing| EntityReceiver::new(packing);
    assert_eq!(
        refusal(&fresh(packing.session(1)), &first),
        FrameError::Damaged
    );
    assert_eq!(
        refusal(&fresh(packing.step(0.5).unwrap()), &first),
        FrameError::OtherStep(STEP)
    );
    let (small, limit) = (fresh(packing).with_max_entities(count - 1), count - 1);
    assert_eq!(
        refusal(&small, &first),
        FrameError::TooManyEntities { count, limit }
    );
    for bit in 0..8 * second.len() {
        let mut damaged = second.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(before.clone().receive(&damaged), Err(FrameError::Damaged));
        assert_eq!(
            before.clone().receive(&second[..bit / 8]),
            Err(FrameError::Damaged)
        );
    }
    let ahead = other_sender.acknowledge(&receiver.acknowledgement());
    assert_eq!(ahead, Err(FrameError::NeverSent(3)));
}

#[test]
fn a_replica_takes_plain_frames_only_in_order() {
    let (mut rng, mut server) = (Rng::with_seed(3), Server::new());
    let (mut reader, mut wider) = (server.reader([0.0; 2], 30.0), server.reader([0.0; 2], 50.0));
    let (mut replica, mut frames) = (EntityReplica::new(), Vec::new());
    for tick in 1..=20 {
        server.stir(&mut rng);
        server.tick();
        let (frame, foreign) = (reader.poll().unwrap(), wider.poll().unwrap());
        let before = replica.clone();
        if tick > 1 {
            assert!(matches!(
                replica.apply(&foreign),
                Err(FrameError::Malformed(_))
            ));
            assert_eq!(
                EntityReplica::new().apply(&frame),
                Err(FrameError::Gap { base: tick - 1 })
            );
        }
        for (old, found) in frames.iter().zip(1..) {
            let latest = tick - 1;
            assert_eq!(replica.apply(old), Err(FrameError::Stale { found, latest }));
        }
        assert_eq!(replica, before);
        replica.apply(&frame).unwrap();
        assert_eq!(
            View::from_iter(replica.iter()),
            server.view([0.0; 2], 30.0, 2.0_f64.powi(-80))
        );
        frames.push(frame);
    }
    // A frame is lost, and a snapshot mends that.
    let [_, after_the_gap] = [(); 2].map(|()| {
        server.stir(&mut rng);
        server.tick();
        reader.poll().unwrap()
    });
    assert_eq!(
        replica.apply(&after_the_gap),
        Err(FrameError::Gap { base: 21 })
    );
    reader.request_snapshot();
    replica.apply(&reader.poll().unwrap()).unwrap();
    reader.set_area(Zone::sphere([9.0, 0.0], 30.0).unwrap());
    replica.apply(&reader.poll().unwrap()).unwrap();
    assert_eq!(
        View::from_iter(replica.iter()),
        server.view([9.0, 0.0], 30.0, 2.0_f64.powi(-80))
    );
}

#[test]
fn a_client_follows_its_filters_into_another_realm() {
    const WOLF: u32 = 2;
    let mut server = Server::new();
    let [_sheep, wolf, pacer] = [1.0, 2.0, 31.0].map(|x| server.spawn([x, 0.0, 0.0]));
    for id in [wolf, pacer] {
        (server.sim.set_categories(server.bodies[&id].0, WOLF)).unwrap();
    }
    let mut reader = server.reader([0.0; 2], 32.0);
    reader.set_categories(WOLF);
    reader.set_leave_margin(8.0).unwrap();
    let mut sender = EntitySender::new(reader, Packing::new());
    let mut receiver = EntityReceiver::new(Packing::new());
    for x in [31.0, 33.0].repeat(20) {
        server.put(pacer, [x, 0.0, 0.0]);
        server.tick();
        exchange(&mut sender, &mut receiver).unwrap();
        let expected = [(wolf, [2.0, 0.0, 0.0]), (pacer, [x, 0.0, 0.0])];
        assert_eq!(held(&receiver), View::from(expected));
    }

    let den = (server.sim).add_realm(Grid::flat([0.0; 2], [8.0; 2], 4.0).unwrap());
    server.sim.transfer(server.bodies[&wolf].0, den).unwrap();
    server.tick();
    *sender.reader_mut() = server.sim.reader(den, None).unwrap();
    let frame = receiver.receive(sender.pack().unwrap()).unwrap();
    assert_eq!((frame.entered(), frame.left()), (&[][..], &[pacer][..]));
    assert_eq!(held(&receiver), View::from([(wolf, [2.0, 0.0, 0.0])]));
}

#[cfg(feature = "serde")]
#[test]
fn a_client_is_sent_the_difference_when_its_server_restores_a_save() {
    let mut server = Server::new();
    let ids = [1.0, 2.0, 3.0].map(|x| server.spawn([x, 0.0, 0.0]));
    let (mut sender, mut receiver) = pair(&server, Packing::new());
    server.tick();
    let saved = server.sim.save(&mut server.world).unwrap();
    for y in 1..10 {
        server.put(ids[1], [2.0, y.into(), 0.0]);
        server.tick();
        exchange(&mut sender, &mut receiver).unwrap();
    }
    server.put(ids[1], [2.0, 0.0, 0.0]);
    let entities = ids.map(|id| (id, server.bodies[&id].0));
    (server.sim.restore(&mut server.world, &saved, entities)).unwrap();
    let frame = receiver.receive(sender.pack().unwrap()).unwrap();
    assert_eq!((frame.version(), frame.is_snapshot()), (1, false));
    assert_eq!((frame.entered().len(), frame.changed().len()), (0, 1));
    assert_eq!(held(&receiver), server.view([0.0; 2], 60.0, STEP));
}
