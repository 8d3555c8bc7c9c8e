//! Entity deltas: known cases, and copies that are fed by frames alone.

use std::collections::BTreeMap;

use super::rig::Rig;
use super::{Host, checks};
use crate::delta::{EntityFrame, EntityReader};
use crate::sim::{EntityId, RealmId, Settings, SimError, Sweep};
use crate::space::{Grid, Upkeep};
use crate::tier::{Sleep, Tier, TierError, Zone};

checks!(
    an_area_reader_gets_enter_change_and_leave_lists,
    a_reader_behind_the_history_gets_a_snapshot,
    a_copy_fed_by_frames_equals_the_world,
    readers_and_queries_follow_a_crowd_in_and_out_of_scans,
    an_id_leads_to_its_entity_for_as_long_as_that_is_tracked,
    a_leave_margin_keeps_an_entity_on_the_border,
    a_move_that_only_a_restore_has_seen_can_be_undone,
);

fn lists(frame: Option<EntityFrame>) -> [Vec<u64>; 3] {
    let frame = frame.expect("something changed");
    let [entered, changed] =
        [frame.entered(), frame.changed()].map(|list| list.iter().map(|it| it.id.get()).collect());
    [
        entered,
        changed,
        frame.left().iter().map(|id| id.get()).collect(),
    ]
}

fn an_area_reader_gets_enter_change_and_leave_lists<H: Host>() {
    assert_eq!(
        Rig::<H>::new(Sweep::Off)
            .sim
            .reader(RealmId::MAIN, None)
            .err(),
        Some(SimError::DeltasOff)
    );
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).deltas(8));
    let mut reader = rig
        .sim
        .reader(RealmId::MAIN, Zone::aabb([0.0; 2], [40.0; 2]).unwrap())
        .unwrap();
    let [_, walker, leaver, doomed, outsider] = [1.0, 2.0, 3.0, 4.0, 40.0].map(|x| rig.add(x, 1.0));
    rig.tick();
    assert_eq!(lists(reader.poll()), [vec![0, 1, 2, 3], vec![], vec![]]);
    rig.tick();
    assert_eq!(reader.poll(), None);

    rig.write(walker, 30.0, 1.0);
    rig.write(leaver, -0.1, 1.0);
    rig.write(outsider, 39.9, 1.0);
    H::despawn(&mut rig.world, doomed);
    rig.tick();
    let frame = reader.poll().unwrap();
    assert_eq!((frame.base(), frame.version()), (Some(1), 3));
    assert_eq!(
        (
            frame.changed()[0].position,
            rig.sim.resolve(&frame.changed()[0])
        ),
        ([30.0, 1.0, 0.0], Some(walker))
    );
    assert_eq!(lists(Some(frame)), [vec![4], vec![1], vec![2, 3]]);

    reader.set_area(Zone::sphere([0.0, 1.0], 30.0).unwrap());
    assert_eq!(lists(reader.poll()), [vec![2], vec![], vec![4]]);
}

fn a_reader_behind_the_history_gets_a_snapshot<H: Host>() {
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).deltas(2));
    let mut reader = rig.sim.reader(RealmId::MAIN, None).unwrap();
    let [doomed, _] = [1.0, 2.0].map(|x| rig.add(x, 1.0));
    rig.ticks(3);
    assert_eq!(reader.poll().unwrap().version(), 3);
    H::despawn(&mut rig.world, doomed);
    rig.ticks(6);
    let frame = reader.poll().unwrap();
    assert!(frame.is_snapshot());
    assert_eq!(lists(Some(frame)), [vec![1], vec![], vec![]]);
}

fn apply(copy: &mut BTreeMap<EntityId, [f64; 3]>, frame: &EntityFrame) {
    if frame.is_snapshot() {
        copy.clear();
    }
    assert!(
        frame.left().iter().all(|id| copy.remove(id).is_some()),
        "a stranger left"
    );
    assert!(
        frame
            .entered()
            .iter()
            .all(|it| copy.insert(it.id, it.position).is_none()),
        "entered twice"
    );
    for it in frame.changed() {
        assert!(
            copy.insert(it.id, it.position)
                .is_some_and(|old| old != it.position),
            "not a change"
        );
    }
}

/// A reader, what it has been asked for, and the copy that its frames have made.
struct Client {
    reader: EntityReader,
    realm: usize,
    sphere: Option<([f32; 3], f64)>,
    margin: f64,
    mask: Option<u32>,
    copy: BTreeMap<EntityId, [f64; 3]>,
}

struct Body<E> {
    entity: E,
    id: EntityId,
    at: [f32; 3],
    realm: usize,
    categories: u32,
}

impl Client {
    /// Polls, and compares the copy with a look at every body.
    fn check<E>(&mut self, bodies: &[Body<E>]) {
        let frame = self.reader.poll();
        let goes_on = !frame.as_ref().is_some_and(EntityFrame::is_snapshot);
        let is_seen = |body: &&Body<E>| {
            let was_seen = goes_on && self.copy.contains_key(&body.id);
            let is_near = self.sphere.is_none_or(|(centre, radius)| {
                let gaps = (0..3).map(|axis| f64::from(body.at[axis] - centre[axis]));
                let reach = radius + if was_seen { self.margin } else { 0.0 };
                gaps.map(|gap| gap * gap).sum::<f64>() <= reach * reach
            });
            let is_wanted = self.mask.is_none_or(|mask| mask & body.categories != 0);
            body.realm == self.realm && is_near && is_wanted
        };
        let seen = bodies.iter().filter(is_seen);
        let expected: BTreeMap<_, _> = seen.map(|it| (it.id, it.at.map(f64::from))).collect();
        frame.inspect(|frame| apply(&mut self.copy, frame));
        assert_eq!(self.copy, expected);
    }
}

fn a_copy_fed_by_frames_equals_the_world<H: Host>() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).deltas(4));
    let cube = Grid::new([-40.0; 3], [40.0; 3], 10.0).unwrap();
    let cube = rig.sim.add_realm(cube.with_hysteresis(0.4).unwrap());
    let realms = [RealmId::MAIN, cube];
    rig.sim.tiers().reset(Tier::Dormant);
    let point = |rng: &mut fastrand::Rng| [(); 3].map(|()| rng.i32(-30..50) as f32);
    let mut clients = Vec::from_iter((0..10).map(|index| Client {
        reader: rig.sim.reader(realms[index % 2], None).unwrap(),
        realm: index % 2,
        sphere: None,
        margin: 0.0,
        mask: None,
        copy: BTreeMap::new(),
    }));
    let mut bodies = Vec::new();
    for tick in 0..300 {
        for _ in 0..rng.u32(..24) {
            let (pick, target) = (rng.u32(..) as usize % bodies.len().max(1), point(&mut rng));
            match (rng.u32(..16), bodies.get_mut(pick)) {
                (0 | 1, _) | (_, None) => {
                    let entity = H::spawn(&mut rig.world, target);
                    bodies.push(Body {
                        entity,
                        id: rig.sim.track(&mut rig.world, entity).unwrap(),
                        at: target,
                        realm: 0,
                        categories: 1,
                    });
                }
                (2, _) => H::despawn(&mut rig.world, bodies.swap_remove(pick).entity),
                (3, Some(body)) => {
                    body.realm = 1 - body.realm;
                    rig.sim.transfer(body.entity, realms[body.realm]).unwrap();
                }
                (4, Some(body)) => {
                    body.categories = rng.u32(..4);
                    (rig.sim.set_categories(body.entity, body.categories)).unwrap();
                }
                (action, Some(body)) => {
                    let nearby = body.at.map(|at| at + rng.i32(-4..=4) as f32);
                    body.at = if action == 5 { target } else { nearby };
                    H::set_position(&mut rig.world, body.entity, Some(body.at));
                    rig.sim.moved(body.entity).unwrap();
                }
            }
        }
        rig.tick();
        if tick % 37 == 36 {
            rig.sim.republish(&mut rig.world);
        }
        // The first two see everything, and start late so that some cells go unseen for a while.
        for (index, client) in clients.iter_mut().enumerate() {
            match rng.u32(..24) {
                _ if index < 2 => {}
                0..4 => client.sphere = Some((point(&mut rng), rng.u32(..50).into())),
                4 => client.margin = rng.u32(..20).into(),
                5 => client.mask = rng.bool().then(|| rng.u32(..4)),
                _ => {}
            }
            let area = (client.sphere).map(|(centre, radius)| Zone::sphere(centre, radius));
            client.reader.set_area(area.transpose().unwrap());
            client.reader.set_leave_margin(client.margin).unwrap();
            client.reader.set_categories(client.mask);
            if rng.bool() && (index >= 2 || tick > 200) {
                client.check(&bodies);
            }
        }
    }
}

/// Scanned positions are kept by the host's rows, so this moves rows about in tables of many pages.
fn readers_and_queries_follow_a_crowd_in_and_out_of_scans<H: Host>() {
    for (sweep, sleeps) in [(Sweep::Off, false), (Sweep::All, false), (Sweep::Off, true)] {
        let mut rng = fastrand::Rng::with_seed(8);
        let settings = Settings::new(sweep).deltas(4);
        let mut rig = Rig::<H>::new(match sleeps {
            true => settings.sleep(Sleep::after(2)).spread_markers(6),
            false => settings,
        });
        let point = |rng: &mut fastrand::Rng| [rng.i32(0..64) as f32, rng.i32(0..32) as f32, 0.0];
        let spawn = |rig: &mut Rig<H>, at: [f32; 3]| {
            let entity = rig.add(at[0], at[1]);
            Body {
                entity,
                id: rig.sim.id(entity).unwrap(),
                at,
                realm: 0,
                categories: 1,
            }
        };
        let mut bodies = Vec::from_iter((0..700).map(|_| spawn(&mut rig, point(&mut rng))));
        let mut clients = [None, Some(([30.0, 16.0, 0.0], 14.0))].map(|sphere| {
            let area = sphere.map(|(centre, radius)| Zone::sphere(centre, radius).unwrap());
            Client {
                reader: rig.sim.reader(RealmId::MAIN, area).unwrap(),
                realm: 0,
                sphere,
                margin: 0.0,
                mask: None,
                copy: BTreeMap::new(),
            }
        });
        rig.tick();
        for tick in 0..36 {
            if tick % 4 == 3 {
                let near = Zone::aabb([0.0; 2], [rng.i32(0..80) as f32, 32.0]).unwrap();
                (rig.sim.tiers().reset(Tier::Dormant)).promote(near, Tier::Full);
            }
            match tick % 18 {
                2 => (rig.sim.enable_neighbours(RealmId::MAIN, Upkeep::default())).unwrap(),
                17 => rig.sim.disable_neighbours(RealmId::MAIN).unwrap(),
                _ => {}
            }
            // In some ticks few move, or none. Only a move that no scan finds is reported.
            for body in bodies.iter_mut().take([700, 700, 30, 30, 0][tick % 5]) {
                let at = rig.at(body.entity);
                let is_scanned = sweep == Sweep::All || (at.tier == Tier::Full && !at.asleep);
                match rng.u32(..60) {
                    0 => {
                        H::despawn(&mut rig.world, body.entity);
                        *body = spawn(&mut rig, point(&mut rng));
                    }
                    1 => H::set_ballast(&mut rig.world, body.entity, rng.bool()),
                    // It stays where it was last seen.
                    2 if (3..17).contains(&(tick % 18)) => rig.write(body.entity, 1.0, f32::NAN),
                    3..20 => {
                        body.at[rng.usize(..2)] += rng.i32(-2..=2) as f32;
                        rig.write(body.entity, body.at[0], body.at[1]);
                        if !is_scanned {
                            rig.sim.moved(body.entity).unwrap();
                        }
                    }
                    _ => {}
                }
            }
            if tick % 18 == 17 {
                (bodies.iter()).for_each(|it| rig.teleport(it.entity, it.at[0], it.at[1]));
            }
            rig.tick();
            if tick == 22 {
                rig.sim.republish(&mut rig.world);
            }
            clients[0].check(&bodies);
            if rng.bool() {
                clients[1].check(&bodies);
            }
            if (2..17).contains(&(tick % 18)) {
                let (near, mut found) = (rig.sim.neighbours(RealmId::MAIN), BTreeMap::new());
                let all = near.unwrap().within([0.0; 2], 1e3, |hit| {
                    found.insert(hit.id(), hit.position::<[f64; 3]>());
                });
                assert_eq!((all, &found), (Ok(()), &clients[0].copy));
            }
        }
    }
}

fn a_leave_margin_keeps_an_entity_on_the_border<H: Host>() {
    let areas = [
        Zone::sphere([0.0; 2], 32.0),
        Zone::aabb([-32.0; 2], [32.0; 2]),
    ];
    for (area, sign) in areas.into_iter().flat_map(|it| [(it, 1.0), (it, -1.0)]) {
        let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).deltas(8));
        let mut reader = rig.sim.reader(RealmId::MAIN, area.unwrap()).unwrap();
        reader.set_leave_margin(8.0).unwrap();
        for margin in [-1.0, f64::INFINITY] {
            let refusal = reader.set_leave_margin(margin);
            assert_eq!(refusal, Err(TierError::Radius(margin)));
        }
        let pacer = rig.add(0.0, 0.0);
        let mut entries_and_leaves = |stops: &[f32]| {
            stops.iter().fold([0; 2], |[entries, leaves], &at| {
                rig.teleport(pacer, 0.0, sign * at);
                rig.tick();
                let [entered, _, left] = lists(reader.poll().or(Some(Default::default())));
                [entries + entered.len(), leaves + left.len()]
            })
        };
        assert_eq!(entries_and_leaves(&[33.0, 39.0]), [0, 0]);
        assert_eq!(entries_and_leaves(&[31.0, 33.0].repeat(20)), [1, 0]);
        assert_eq!(entries_and_leaves(&[39.9]), [0, 0]);
        assert_eq!(entries_and_leaves(&[40.1, 33.0]), [0, 1]);
    }
}

fn a_move_that_only_a_restore_has_seen_can_be_undone<H: Host>() {
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).deltas(8));
    rig.sim.tiers().reset(Tier::Dormant);
    let walker = rig.add(8.0, 8.0);
    let mut readers = [8.0, 200.0].map(|x| {
        let area = Zone::sphere([x, 8.0], 4.0).unwrap();
        rig.sim.reader(RealmId::MAIN, area).unwrap()
    });
    rig.tick();
    let saved = rig.sim.save(&mut rig.world).unwrap();
    rig.write(walker, 200.0, 8.0);
    let entities = [(EntityId::new(0), walker)];
    rig.sim.restore(&mut rig.world, &saved, entities).unwrap();
    let [home, away] = readers.each_mut().map(|it| lists(it.poll()));
    assert_eq!([&home[0][..], &away[0]], [&[][..], &[0]]);

    rig.teleport(walker, 8.0, 8.0);
    rig.tick();
    let [home, away] = readers.each_mut().map(|it| lists(it.poll()));
    assert_eq!([&home[0], &away[2]], [&[0], &[0]]);
}

fn an_id_leads_to_its_entity_for_as_long_as_that_is_tracked<H: Host>() {
    let (mut rig, mut model) = (Rig::<H>::new(Sweep::Off), Vec::new());
    for round in 0..24 {
        model.extend([1.0, 2.0, 3.0].map(|x| Some(rig.add(x, 1.0))));
        // Far more leave than stay, so slots are reused and the index sheds its dead.
        let doomed = model.iter_mut().enumerate().filter(|it| it.0 % 7 != 0);
        for entity in doomed.rev().skip(2).filter_map(|it| it.1.take()) {
            H::despawn(&mut rig.world, entity);
        }
        let report = rig.tick();
        assert_eq!(rig.sim.report(), &report);
        if round == 12 {
            let saved = rig.sim.save(&mut rig.world).unwrap();
            let entities: Vec<_> = rig.sim.entities().collect();
            rig.sim.restore(&mut rig.world, &saved, entities).unwrap();
            assert_eq!(rig.sim.report(), &Default::default());
        }
        for id in (0..=model.len()).filter(|_| round >= 3) {
            let found = rig.sim.entity(EntityId::new(id as u64));
            assert_eq!(found, model.get(id).copied().flatten(), "id {id}");
        }
    }
}
