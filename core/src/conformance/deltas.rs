//! Entity deltas: known cases, and copies that are fed by frames alone.

use std::collections::BTreeMap;

use super::rig::Rig;
use super::{Host, checks};
use crate::delta::EntityFrame;
use crate::sim::{EntityId, RealmId, Settings, SimError, Sweep};
use crate::space::Grid;
use crate::tier::{Tier, Zone};

checks!(
    an_area_reader_gets_enter_change_and_leave_lists,
    a_reader_behind_the_history_gets_a_snapshot,
    a_copy_fed_by_frames_equals_the_world,
    an_id_leads_to_its_entity_for_as_long_as_that_is_tracked,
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

fn a_copy_fed_by_frames_equals_the_world<H: Host>() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).deltas(4));
    let realms = [
        RealmId::MAIN,
        rig.sim
            .add_realm(Grid::new([-40.0; 3], [40.0; 3], 10.0).unwrap()),
    ];
    rig.sim.tiers().reset(Tier::Dormant);
    let point = |rng: &mut fastrand::Rng| [(); 3].map(|()| rng.i32(-50..50) as f32);
    let mut clients: Vec<_> = (0..8)
        .map(|index| {
            (
                rig.sim.reader(realms[index % 2], None).unwrap(),
                None,
                BTreeMap::new(),
            )
        })
        .collect();
    let mut bodies = Vec::new();
    for tick in 0..150 {
        for _ in 0..rng.u32(..12) {
            let (pick, target) = (rng.u32(..) as usize % bodies.len().max(1), point(&mut rng));
            match (rng.u32(..8), bodies.get_mut(pick)) {
                (0 | 1, _) | (_, None) => {
                    let entity = H::spawn(&mut rig.world, target);
                    bodies.push((
                        entity,
                        rig.sim.track(&mut rig.world, entity).unwrap(),
                        target,
                        0,
                    ));
                }
                (2, _) => H::despawn(&mut rig.world, bodies.swap_remove(pick).0),
                (3, Some(body)) => {
                    body.3 = 1 - body.3;
                    rig.sim.transfer(body.0, realms[body.3]).unwrap();
                }
                (action, Some(body)) => {
                    body.2 = if action == 4 {
                        target
                    } else {
                        body.2.map(|at| at + 1.0)
                    };
                    H::set_position(&mut rig.world, body.0, Some(body.2));
                    rig.sim.moved(body.0).unwrap();
                }
            }
        }
        rig.tick();
        for (index, (reader, area, copy)) in clients.iter_mut().enumerate() {
            if index >= 2 && rng.u32(..4) == 0 {
                *area = Some((point(&mut rng), f64::from(rng.u32(..70))));
                reader.set_area(area.map(|(centre, radius)| Zone::sphere(centre, radius).unwrap()));
            }
            if rng.u32(..3) == 0 {
                reader.poll().inspect(|frame| apply(copy, frame));
                let within = |at: [f32; 3], (centre, radius): ([f32; 3], f64)| {
                    f64::from(
                        (0..3)
                            .map(|axis| (at[axis] - centre[axis]).powi(2))
                            .sum::<f32>(),
                    ) <= radius * radius
                };
                let seen = bodies
                    .iter()
                    .filter(|it| it.3 == index % 2 && area.is_none_or(|area| within(it.2, area)));
                let expected: BTreeMap<_, _> = seen.map(|it| (it.1, it.2.map(f64::from))).collect();
                assert_eq!(*copy, expected, "reader {index} at tick {tick}");
            }
        }
    }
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
