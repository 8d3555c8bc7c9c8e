//! Known cases: cells, re-binning, zones and the life of an entity.

use super::rig::Rig;
use super::{Host, checks};
use crate::host::{AgentStorage, Entities, TierQuery};
use crate::sim::{EntityId, FaultKind, RealmId, SimError, Sweep, Tracking};
use crate::space::{Cell, Grid};
use crate::tier::{Tier, TierSet, Zone};

checks!(
    negative_coordinates_round_down,
    a_cell_changes_only_past_the_margin,
    an_entity_outside_the_bounds_is_in_an_edge_cell,
    cells_exist_only_while_occupied,
    a_reused_slot_is_another_entity,
    a_new_cell_has_its_zones_tier_at_once,
    promotion_never_demotes,
    tiers_change_at_the_next_tick,
    each_sweep_finds_what_it_promises,
    discovered_entities_get_ids_by_key_then_position,
    a_second_request_keeps_the_id,
    untracking_takes_the_marker_off,
    a_query_skips_an_entity_without_its_anchor,
);

fn negative_coordinates_round_down<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let entities = [-0.5, -16.0, -17.0, -1e-30, 0.0].map(|x| rig.add(x, 0.0));
    rig.tick();
    assert_eq!(
        entities.map(|entity| rig.at(entity).cell.x),
        [15, 15, 14, 15, 16]
    );
}

fn a_cell_changes_only_past_the_margin<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let entity = rig.add(15.0, 1.0);
    for (x, cell) in [
        (15.0, 16),
        (16.79, 16),
        (16.81, 17),
        (15.21, 17),
        (15.19, 16),
    ] {
        rig.write(entity, x, 1.0);
        rig.tick();
        assert_eq!(rig.at(entity).cell.x, cell, "at x = {x}");
    }
}

fn an_entity_outside_the_bounds_is_in_an_edge_cell<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let (far, on_the_bound) = (rig.add(-1e30, 1e4), rig.add(256.0, 0.0));
    assert_eq!(rig.tick().faults, []);
    assert_eq!(rig.at(far).cell, Cell::new(0, 31, 0));
    assert_eq!(rig.at(on_the_bound).cell, Cell::new(31, 16, 0));
    rig.write(far, 1.0, 1.0);
    rig.tick();
    assert_eq!(rig.at(far).cell, Cell::new(16, 16, 0));
}

fn cells_exist_only_while_occupied<H: Host>() {
    let mut rig = Rig::<H>::on(Grid::new([-5e8; 3], [5e8; 3], 1.0).unwrap(), Sweep::Off);
    let entity = rig.add(0.5, 0.5);
    rig.sim
        .tiers()
        .reset(Tier::Dormant)
        .promote(Zone::sphere([0.0; 3], 4e8).unwrap(), Tier::Full);
    for x in [0.5, 100.5, 3e7, -3e8] {
        rig.teleport(entity, x, 0.5);
        rig.tick();
        assert_eq!(
            rig.sim.cell_tier(RealmId::MAIN, Cell::new(7, 7, 7)),
            Ok(Tier::Dormant)
        );
        assert_eq!(rig.at(entity).cell.x, (f64::from(x) + 5e8) as u32);
        assert_eq!(
            (rig.sim.stats().cells, rig.at(entity).tier),
            (1, Tier::Full)
        );
    }
    H::despawn(&mut rig.world, entity);
    assert_eq!(rig.tick().left, 1);
    assert_eq!((rig.sim.stats().cells, rig.sim.stats().entities), (0, 0));
}

fn a_reused_slot_is_another_entity<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let (marked, listed) = (rig.every(Tier::Full, 1), rig.every(Tier::Coarse, 1));
    for (tier, dispatch) in [(Tier::Full, marked), (Tier::Coarse, listed)] {
        rig.sim.tiers().reset(tier);
        let first = rig.add(1.0, 1.0);
        rig.tick();
        let first_id = rig.sim.id(first).unwrap();
        H::despawn(&mut rig.world, first);
        let second = H::spawn(&mut rig.world, [50.0, 50.0, 0.0]);
        assert!(
            rig.run(dispatch).is_empty(),
            "a despawned or untracked entity was visited"
        );
        H::request(&mut rig.world, second, Tracking::new());
        rig.tick();
        assert!(matches!(rig.sim.moved(first), Err(SimError::NotTracked(_))));
        assert!(matches!(
            rig.sim.track(&mut rig.world, first),
            Err(SimError::NoSuchEntity(_))
        ));
        assert_eq!(rig.sim.id(second), Ok(EntityId::new(first_id.get() + 1)));
        let cells = rig.sim.cells(RealmId::MAIN).unwrap();
        assert_eq!(
            cells.iter().map(|info| info.cell).collect::<Vec<_>>(),
            [Cell::new(19, 19, 0)]
        );
        H::despawn(&mut rig.world, second);
    }
}

fn a_new_cell_has_its_zones_tier_at_once<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let dispatch = rig.every(Tier::Full, 1);
    let walker = rig.add(1.0, 1.0);
    rig.sim
        .tiers()
        .reset(Tier::Dormant)
        .promote(Zone::aabb([0.0; 2], [64.0; 2]).unwrap(), Tier::Full);
    for expected in [1, 1, 1, 1, 0] {
        rig.tick();
        assert_eq!(
            rig.run_with(dispatch, false, |point, _| point[0] += 16.0)
                .len(),
            expected
        );
    }
    assert_eq!(rig.at(walker).tier, Tier::Dormant);
}

fn promotion_never_demotes<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let entities = [8.0, 24.0, 40.0, 56.0].map(|x| rig.add(x, 8.0));
    let span = |from, to| Zone::aabb([from, 0.0], [to, 16.0]).unwrap();
    let tiers = rig.sim.tiers().reset(Tier::Dormant);
    tiers
        .promote(span(0.0, 32.0), Tier::Full)
        .promote(span(16.0, 48.0), Tier::Coarse);
    tiers.set(Cell::new(16, 16, 0), Tier::Reduced).unwrap();
    rig.tick();
    assert_eq!(
        entities.map(|it| rig.at(it).tier),
        [Tier::Reduced, Tier::Full, Tier::Coarse, Tier::Dormant]
    );
}

fn tiers_change_at_the_next_tick<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let (entity, dispatch) = (rig.add(0.0, 0.0), rig.every(Tier::Full, 1));
    rig.tick();
    rig.sim.tiers().reset(Tier::Dormant);
    assert_eq!(H::markers(&rig.world, entity), Tier::Full.into());
    assert_eq!(rig.run(dispatch).len(), 1);
    assert_eq!(rig.tick().remarked, 1);
    assert_eq!(H::markers(&rig.world, entity), TierSet::EMPTY);
    assert_eq!(rig.run(dispatch).len(), 0);
    rig.sim.tiers().reset(Tier::Dormant);
    assert_eq!(rig.tick().remarked, 0);
}

fn each_sweep_finds_what_it_promises<H: Host>() {
    let sweeps = [
        (Sweep::All, [10, 0, 0, 0]),
        (Sweep::PerTick(4), [4, 4, 2, 0]),
        (Sweep::Off, [0; 4]),
    ];
    for (sweep, expected) in sweeps {
        let mut rig = Rig::<H>::new(sweep);
        rig.sim.tiers().reset(Tier::Dormant);
        let entities: Vec<_> = (0..10).map(|_| rig.add(0.0, 0.0)).collect();
        rig.ticks(2);
        entities
            .iter()
            .for_each(|&entity| rig.write(entity, 100.0, 0.0));
        assert_eq!([(); 4].map(|()| rig.tick().migrated), expected, "{sweep:?}");
        rig.teleport(entities[3], -100.0, 0.0);
        assert_eq!(rig.tick().migrated, 1);
    }
}

fn discovered_entities_get_ids_by_key_then_position<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let entities = [(1, 0.0), (0, 9.0), (0, -9.0), (2, 5.0), (2, 5.0)].map(|(key, x)| {
        let entity = H::spawn(&mut rig.world, [x, 0.0, 0.0]);
        H::set_ballast(&mut rig.world, entity, x > 0.0);
        H::request(&mut rig.world, entity, Tracking::new().key(key));
        entity
    });
    let report = rig.tick();
    assert_eq!(report.joined, 5);
    assert_eq!(
        [0, 1, 2].map(|at| rig.sim.id(entities[at]).unwrap().get()),
        [2, 1, 0]
    );
    assert_eq!(report.faults.len(), 2);
    for fault in report.faults {
        assert!(entities[3..].contains(&fault.entity) && fault.kind == FaultKind::AmbiguousOrder);
    }
}

fn a_second_request_keeps_the_id<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let entity = rig.add(0.0, 0.0);
    rig.tick();
    assert!(matches!(
        rig.sim.track(&mut rig.world, entity),
        Err(SimError::AlreadyTracked(_))
    ));
    H::request(&mut rig.world, entity, Tracking::new());
    rig.ticks(3);
    assert_eq!(
        rig.sim.entities().collect::<Vec<_>>(),
        [(EntityId::new(0), entity)]
    );
    assert_eq!(H::markers(&rig.world, entity), Tier::Full.into());
}

fn untracking_takes_the_marker_off<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::All);
    let (entity, dispatch) = (rig.add(0.0, 0.0), rig.every(Tier::Full, 1));
    rig.tick();
    rig.sim.untrack(&mut rig.world, entity).unwrap();
    assert_eq!(H::markers(&rig.world, entity), TierSet::EMPTY);
    assert_eq!(rig.sim.track(&mut rig.world, entity), Ok(EntityId::new(1)));
    assert!(rig.run(dispatch).is_empty());
    rig.ticks(2);
    assert_eq!((rig.run(dispatch).len(), rig.sim.stats().entities), (1, 1));
}

fn a_query_skips_an_entity_without_its_anchor<H: Host>() {
    for (tier, parallel) in [Tier::Full, Tier::Coarse]
        .into_iter()
        .flat_map(|it| [(it, false), (it, true)])
    {
        let mut rig = Rig::<H>::new(Sweep::Off);
        rig.sim.tiers().reset(tier);
        let (entities, dispatch) = ([1.0, 2.0, 3.0].map(|x| rig.add(x, 0.0)), rig.every(tier, 1));
        rig.tick();
        // As when a game removes the adapter's component: the simulation learns of it a tick later.
        rig.sim.storage.detach(&mut rig.world, entities[1]);
        let handles = entities.map(H::Storage::to_bits);
        let lent = H::query(rig.sim.storage(), &mut rig.world)
            .lend(Entities::new(&handles), |items| {
                Vec::from_iter(items.iter().map(Option::is_some))
            });
        assert_eq!(lent, [true, false, true], "`lend` must ask for the anchor");
        let visits = rig.run_with(dispatch, parallel, |_, _| {});
        assert_eq!(Vec::from_iter(visits.iter().map(|it| it.id)), [0, 2]);
        assert_eq!(rig.tick().left, 1);
    }
}
