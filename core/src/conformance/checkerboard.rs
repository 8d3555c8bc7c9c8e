//! Checkerboard runs, against plain runs and against a serial model.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use fastrand::Rng;

use super::rig::{Rig, grid};
use super::{Host, checks};
use crate::host::PositionComponent;
use crate::sim::{RealmId, Settings, SimError, Sweep};
use crate::space::{Cell, Colouring, Face, Grid, Layer, Offset, ReadAround, RedBlack, WriteAround};
use crate::tier::{Rates, Sleep, Tier, TierSet, Zone};

checks!(
    a_checkerboard_selects_what_a_plain_run_does,
    neighbours_are_read_as_a_serial_model_reads_them,
    writes_reach_idle_neighbours_and_empty_cells,
    a_layer_must_fit_and_a_panic_leaves_all_usable,
);

fn a_checkerboard_selects_what_a_plain_run_does<H: Host>() {
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).sleep(Sleep::after(4)));
    let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 3);
    let [plain, checked] =
        ["plain", "checked"].map(|name| rig.sim.dispatch(name, rates.clone()).unwrap());
    let (mut rng, other) = (Rng::with_seed(4), rig.sim.add_realm(grid()));
    let mut entities = Vec::new();
    let mut slept = false;
    for tick in 0..24 {
        for _ in 0..if tick == 0 { 300 } else { 2 } {
            entities.push(rig.add(rng.f32() * 200.0, rng.f32() * 100.0));
        }
        rig.sim
            .transfer(entities[rng.usize(..entities.len())], other)
            .unwrap();
        let zone = Zone::sphere([8.0 * tick as f32, 50.0], 30.0).unwrap();
        rig.sim
            .tiers()
            .reset(Tier::Coarse)
            .promote(zone, Tier::Full);
        rig.tick();
        slept |= rig.sim.stats().sleeping_clusters > 0;
        // The newcomer may take the host index of the one that goes.
        H::despawn(&mut rig.world, entities.remove(rng.usize(..entities.len())));
        entities.push(rig.add(1.0, 1.0));

        let expected = rig.run_with(plain, false, |at, _| at[2] += f32::from(at[0] < 60.0));
        let visits = Mutex::new(Vec::new());
        for _ in 0..2 {
            let run = rig
                .sim
                .run(checked, H::query(rig.sim.storage(), &mut rig.world));
            run.unwrap().checkerboard(RedBlack).par_for_each(|own, _| {
                assert!(own.iter().is_sorted_by_key(|(_, resident)| resident.id));
                let place = (own.realm(), own.cell());
                for (_, step) in own.selected() {
                    assert_eq!((step.realm(), step.cell()), place);
                    let visit = (
                        step.id().get(),
                        step.tier(),
                        step.duration().as_nanos() as u64,
                    );
                    visits.lock().unwrap().push(visit);
                }
            });
        }
        let mut visits = visits.into_inner().unwrap();
        visits.sort_unstable();
        assert_eq!(
            visits,
            Vec::from_iter(expected.iter().map(|it| (it.id, it.tier, it.nanos)))
        );
    }
    assert!(slept);
}

fn neighbours_are_read_as_a_serial_model_reads_them<H: Host>() {
    mix::<H, _>(RedBlack, 1, |cell| (cell.x + cell.y) % 2);
    mix::<H, _>(ReadAround, 2, |cell| cell.x % 2 + cell.y % 2 * 2);
    mix::<H, _>(WriteAround, 2, |cell| cell.x % 3 + cell.y % 3 * 3);
}

/// Each entity's height becomes a hash of those within `steps` face steps, so any change in who
/// is read, or when, shows.
fn mix<H: Host, C: Colouring>(colouring: C, steps: u32, phase: fn(Cell) -> u32) {
    let (mut rig, mut rng) = (Rig::<H>::new(Sweep::Off), Rng::with_seed(6));
    let dispatch = rig.every(TierSet::ALL, 1);
    let entities = [(); 200].map(|()| rig.add(rng.f32() * 150.0 - 270.0, rng.f32() * 150.0));
    entities
        .iter()
        .step_by(3)
        .for_each(|&entity| H::set_ballast(&mut rig.world, entity, true));
    rig.tick();
    let blend = |sum: u32, height: f32| (sum * 3 + height as u32 + 1) % 9973;
    let run = rig
        .sim
        .run(dispatch, H::query(rig.sim.storage(), &mut rig.world));
    run.unwrap()
        .checkerboard(colouring)
        .par_for_each(|own, around| {
            let mut ways: Vec<_> = around.directions().collect();
            ways.sort_by_key(|&way| way.into().steps());
            let heights = ways
                .iter()
                .flat_map(|&way| around.get(way))
                .map(|(at, _)| at.position()[2]);
            let mut sum = heights.fold(0, blend);
            for (position, _) in own.selected() {
                let [x, y, _] = position.position();
                sum = blend(sum, 0.0);
                position.set_position([x, y, sum as f32]);
            }
        });

    let mut model = BTreeMap::<Cell, Vec<(usize, f32)>>::new();
    for (id, &entity) in entities.iter().enumerate() {
        model
            .entry(rig.at(entity).cell)
            .or_default()
            .push((id, 0.0));
    }
    let mut cells: Vec<_> = model.keys().copied().collect();
    cells.sort_by_key(|&cell| phase(cell));
    for cell in cells {
        let reached = model.iter().filter(|(other, _)| {
            let (x, y) = (other.x.abs_diff(cell.x), other.y.abs_diff(cell.y));
            x.max(y) == 1 && x + y <= steps
        });
        let mut sum = reached
            .flat_map(|(_, all)| all)
            .map(|it| it.1)
            .fold(0, blend);
        for (_, height) in model.get_mut(&cell).unwrap() {
            sum = blend(sum, 0.0);
            *height = sum as f32;
        }
    }
    let expected: BTreeMap<_, _> = model.into_values().flatten().collect();
    rig.tick();
    let visits = rig.run_with(dispatch, false, |at, step| {
        assert_eq!(at[2], expected[&(step.id().get() as usize)]);
    });
    assert_eq!(visits.len(), 200);
}

fn writes_reach_idle_neighbours_and_empty_cells<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let (active, all) = (rig.every(Tier::Full, 1), rig.every(TierSet::ALL, 1));
    let (source, _idle, _far) = (rig.add(-1.0, -1.0), rig.add(1.0, 1.0), rig.add(17.0, 17.0));
    let zone = Zone::sphere([-8.0, -8.0], 1.0).unwrap();
    rig.sim
        .tiers()
        .reset(Tier::Dormant)
        .promote(zone, Tier::Full);
    rig.tick();
    let mut layer = Layer::new(&grid());
    let run = rig
        .sim
        .run(active, H::query(rig.sim.storage(), &mut rig.world));
    let run = run.unwrap().checkerboard(WriteAround);
    let ran = run.par_for_each_with(&mut layer, |_, around, site| {
        for (position, _) in around.get_mut(Offset::new(1, 1, 0).unwrap()) {
            position.set_position([1.0, 1.0, 7.0]);
        }
        *site.value_mut() = Some('a');
        *site.neighbour_mut(Face::PosX).unwrap() = Some('b');
        assert!(site.neighbour_mut(Face::PosZ).is_none());
    });
    ran.unwrap();
    let height = |at: &mut [f32; 3]| assert_eq!(at[2], if at[0] == 1.0 { 7.0 } else { 0.0 });
    assert_eq!(rig.run_with(all, false, |at, _| height(at)).len(), 3);
    H::despawn(&mut rig.world, source);
    rig.tick();
    let left = [(Cell::new(15, 15, 0), &'a'), (Cell::new(16, 15, 0), &'b')];
    assert_eq!(Vec::from_iter(layer.iter()), left);
}

fn a_layer_must_fit_and_a_panic_leaves_all_usable<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let everywhere = rig.every(TierSet::ALL, 1);
    let rates = Rates::new().every(TierSet::ALL, 1);
    let at_home = rig
        .sim
        .dispatch_in(RealmId::MAIN, "at home", rates)
        .unwrap();
    rig.sim.add_realm(grid());
    rig.add(1.0, 1.0);
    rig.tick();
    let count = |rig: &mut Rig<H>, dispatch, layer: &mut Layer<u32>| {
        let run = rig
            .sim
            .run(dispatch, H::query(rig.sim.storage(), &mut rig.world));
        run.unwrap()
            .checkerboard(RedBlack)
            .par_for_each_with(layer, |_, _, site| {
                *site.value_mut().get_or_insert(0) += 1;
                if site.value() == Some(&1) {
                    std::panic::resume_unwind(Box::new("the system failed"));
                }
            })
    };
    let mut layer = Layer::new(&grid());
    let mut other = Layer::new(&Grid::flat([0.0; 2], [512.0; 2], 16.0).unwrap());
    assert_eq!(
        count(&mut rig, everywhere, &mut layer),
        Err(SimError::LayerRealms(2))
    );
    assert_eq!(
        count(&mut rig, at_home, &mut other),
        Err(SimError::LayerGrid(RealmId::MAIN))
    );
    assert!(catch_unwind(AssertUnwindSafe(|| count(&mut rig, at_home, &mut layer))).is_err());
    rig.tick();
    count(&mut rig, at_home, &mut layer).unwrap();
    assert_eq!(layer.get(Cell::new(16, 16, 0)), Some(&2));
}
