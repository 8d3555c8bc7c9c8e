//! Known cases: who a dispatch visits, and the time that it delivers.

use std::time::Duration;

use super::rig::{NANOS, Rig, grid};
use super::{Host, checks};
use crate::rollback::{Parts, Snapshots};
use crate::sim::{RealmId, Settings, Sim, Sweep, Tracking};
use crate::space::{Cell, Grid};
use crate::tier::{Rates, Tier, TierError, TierSet, Zone};

checks!(
    catching_up_delivers_all_elapsed_time,
    an_amortised_crowd_is_spread_evenly,
    a_skipped_tick_accrues_and_a_second_run_is_empty,
    a_capped_step_stays_owed,
    a_removed_dispatch_frees_its_name_and_its_moves_are_found,
    repeating_a_promotion_keeps_one_assignment,
    a_transfer_keeps_the_time_owed,
    a_realms_dispatch_never_crosses,
    reordering_rows_changes_no_visit,
    late_markers_change_no_visit_even_across_a_rewind,
);

fn catching_up_delivers_all_elapsed_time<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 8);
    let catching = rig
        .sim
        .dispatch("catching", rates.clone().catch_up())
        .unwrap();
    let dropping = rig.sim.dispatch("dropping", rates).unwrap();
    let entity = rig.add(-200.0, 0.0);
    let mut delivered = [0, 0];
    for (tier, ticks) in [
        (Tier::Full, 10),
        (Tier::Coarse, 25),
        (Tier::Dormant, 65),
        (Tier::Full, 1),
    ] {
        rig.sim.tiers().reset(tier);
        for _ in 0..ticks {
            rig.teleport(entity, -200.0 + 4.0 * rig.sim.current_tick() as f32, 0.0);
            rig.tick();
            for (sum, dispatch) in delivered.iter_mut().zip([catching, dropping]) {
                *sum += rig
                    .run(dispatch)
                    .iter()
                    .map(|visit| visit.nanos)
                    .sum::<u64>();
            }
        }
    }
    assert_eq!(delivered, [101 * NANOS, 36 * NANOS]);
}

fn an_amortised_crowd_is_spread_evenly<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let dispatch = rig.every(Tier::Full, 10);
    (0..1000).for_each(|_| _ = rig.add(3.0, 3.0));
    let mut last_visit = [None; 1000];
    for tick in 0..25 {
        rig.tick();
        let visits = rig.run_with(dispatch, tick % 2 == 0, |_, _| {});
        assert_eq!(visits.len(), 100);
        for visit in visits {
            let gap = tick - last_visit[visit.id as usize].replace(tick).unwrap_or(-1);
            assert!(gap == 10 || tick < 10, "a gap of {gap} ticks");
            assert_eq!(visit.nanos, gap as u64 * NANOS);
        }
    }
}

fn a_skipped_tick_accrues_and_a_second_run_is_empty<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let (entity, dispatch) = (rig.add(0.0, 0.0), rig.every(Tier::Full, 1));
    assert!(rig.run(dispatch).is_empty());
    rig.ticks(3);
    assert_eq!(
        rig.sim.owed(dispatch, entity),
        Ok(Duration::from_millis(750))
    );
    assert_eq!(rig.run(dispatch)[0].nanos, 3 * NANOS);
    assert!(rig.run(dispatch).is_empty());
    assert_eq!(rig.sim.owed(dispatch, entity), Ok(Duration::ZERO));
}

fn a_capped_step_stays_owed<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let rates = Rates::new()
        .every(Tier::Full, 1)
        .max_step(Duration::from_millis(400));
    let dispatch = rig.sim.dispatch("capped", rates).unwrap();
    rig.add(0.0, 0.0);
    rig.ticks(2);
    let steps = [(); 5].map(|()| {
        rig.tick();
        rig.run(dispatch)[0].nanos / 1_000_000
    });
    assert_eq!(steps, [400, 400, 400, 300, 250]);
}

fn a_transfer_keeps_the_time_owed<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let cave = rig
        .sim
        .add_realm(Grid::flat([0.0; 2], [10.0; 2], 2.0).unwrap());
    let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 1000);
    let dispatch = rig.sim.dispatch("slow", rates).unwrap();
    rig.sim.tiers().reset(Tier::Coarse);
    let entity = rig.add(5.0, 5.0);
    rig.ticks(7);
    rig.sim.transfer(entity, cave).unwrap();
    assert_eq!(rig.at(entity).realm, RealmId::MAIN);
    rig.tick();
    assert_eq!(
        (rig.at(entity).realm, rig.at(entity).cell),
        (cave, Cell::new(2, 2, 0))
    );
    assert_eq!(rig.run(dispatch)[0].nanos, 8 * NANOS);
    assert_eq!(rig.sim.cells(RealmId::MAIN).unwrap(), []);
}

fn a_realms_dispatch_never_crosses<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let other = rig.sim.add_realm(grid());
    let only = rig
        .sim
        .dispatch_in(other, "only", Rates::new().every(Tier::Full, 1))
        .unwrap();
    let both = rig.every(Tier::Full, 1);
    let (here, there) = (rig.add(0.0, 0.0), H::spawn(&mut rig.world, [0.0; 3]));
    H::request(&mut rig.world, there, Tracking::new().realm(other));
    rig.tick();
    let visits = rig.run_with(only, false, |_, step| assert_eq!(step.realm(), other));
    assert_eq!(
        visits.iter().map(|visit| visit.entity).collect::<Vec<_>>(),
        [there]
    );
    assert_eq!(rig.run(both).len(), 2);
    rig.sim.tiers_in(other).unwrap().reset(Tier::Dormant);
    rig.tick();
    assert_eq!(
        [here, there].map(|entity| rig.at(entity).tier),
        [Tier::Full, Tier::Dormant]
    );
}

fn reordering_rows_changes_no_visit<H: Host>() {
    let play = |settings: Settings| {
        let mut rig = Rig::<H>::new(settings);
        let dispatch = rig.every(TierSet::ALL, 3);
        (0..40).for_each(|index| _ = rig.add(index as f32 * 5.0, 0.0));
        let mut log = Vec::new();
        for tick in 0..30 {
            rig.sim.tiers().reset(if tick % 10 < 5 {
                Tier::Full
            } else {
                Tier::Coarse
            });
            rig.tick();
            let visits = rig.run_with(dispatch, false, |point, _| point[1] += 7.0);
            log.extend(
                visits
                    .iter()
                    .map(|visit| (tick, visit.id, visit.nanos, rig.at(visit.entity).cell)),
            );
        }
        (log, rig.sim.stats().reordered_rows)
    };
    let (plain, reordered) = (
        play(Sweep::Off.into()),
        play(Settings::new(Sweep::Off).reorder_rows(7)),
    );
    assert_eq!(plain.0, reordered.0);
    assert!(
        plain.1 == 0 && (80..=30 * 7).contains(&reordered.1),
        "{} rows",
        reordered.1
    );
}

fn late_markers_change_no_visit_even_across_a_rewind<H: Host>() {
    let never = Settings::new(Sweep::Off).spread_markers(0);
    let refusal = Sim::with_storage(H::create().1, grid(), never).err();
    assert_eq!(
        refusal,
        Some(TierError::Zero("the spread of markers").into())
    );

    // 400 entities lose their marker in the second tick, and 400 gain it.
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).spread_markers(4));
    let dispatch = rig.every(Tier::Full, 1);
    let entities = Vec::from_iter((0..800).map(|index| rig.add([8.0, 24.0][index % 2], 8.0)));
    let step = |rig: &mut Rig<H>, side: usize| {
        let zone = Zone::sphere([[8.0, 24.0][side], 8.0], 1.0).unwrap();
        (rig.sim.tiers().reset(Tier::Dormant)).promote(zone, Tier::Full);
        rig.tick();
        let visits = rig.run(dispatch).into_iter().map(|it| (it.id, it.nanos));
        assert!(visits.eq((side as u64..800).step_by(2).map(|id| (id, NANOS))));
        rig.sim.validate(&mut rig.world).unwrap();
        let is_marked = |index| H::markers(&rig.world, entities[index]).contains(Tier::Full);
        (0..800)
            .filter(|&it| is_marked(it) != (it % 2 == side))
            .count()
    };
    assert_eq!([0; 4].map(|side| step(&mut rig, side)), [272, 144, 16, 0]);
    assert_eq!(step(&mut rig, 1), 600);
    let mut ring = Snapshots::new(1).unwrap();
    (ring.take(0, Parts::new(&mut rig.world, &mut rig.sim))).unwrap();
    assert_eq!(step(&mut rig, 1), 400);
    assert!(step(&mut rig, 0) > 0);
    (ring.rewind(0, Parts::new(&mut rig.world, &mut rig.sim), [])).unwrap();
    rig.sim.validate(&mut rig.world).unwrap();
    assert_eq!(step(&mut rig, 1), 0);
}

fn a_removed_dispatch_frees_its_name_and_its_moves_are_found<H: Host>() {
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).without_markers());
    let (entity, every) = (rig.add(1.0, 1.0), |period| {
        Rates::new().every(Tier::Full, period)
    });
    let old = rig.sim.dispatch("walk", every(1)).unwrap();
    rig.tick();
    rig.run_with(old, false, |at, _| at[0] += 32.0);
    rig.sim.remove_dispatch(old).unwrap();
    assert_ne!(rig.sim.dispatch("walk", every(2)).unwrap(), old);
    assert!(rig.sim.owed(old, entity).is_err());
    rig.tick();
    assert_eq!(rig.at(entity).cell, Cell::new(18, 16, 0));
}

fn repeating_a_promotion_keeps_one_assignment<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    for _ in 0..5 {
        rig.sim
            .tiers()
            .promote_cell(Cell::new(1, 1, 0), Tier::Full)
            .unwrap();
        rig.tick();
        assert_eq!(rig.sim.tiers().assigned().1.len(), 1);
    }
}
