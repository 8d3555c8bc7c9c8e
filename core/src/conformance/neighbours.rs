//! Neighbour queries: known cases, and random histories against brute force.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;

use super::rig::{Rig, grid};
use super::{Entity, Host, checks};
use crate::diagnostics::{Index, ValidationError};
use crate::host::PositionComponent;
use crate::sim::{EntityId, RealmId, Settings, SimError, Sweep, Tracking};
use crate::space::{Grid, Upkeep};
use crate::tier::{Sleep, Tier, TierSet};

checks!(
    a_view_in_the_plane_equals_a_scan_without_the_height,
    a_reused_handle_is_found_in_its_own_place,
    a_lost_position_stays_where_it_was_last_seen,
    a_heap_an_edge_and_an_overhang_are_found,
    queries_are_opt_in_and_can_start_late,
    queries_run_in_parallel_systems_and_wake_nobody,
    queries_match_brute_force_and_a_restore_keeps_their_order,
    a_restore_finds_nobody_who_was_gone,
    validate_names_a_stale_entry,
);

const MAIN: RealmId = RealmId::MAIN;

fn indexed<H: Host>(settings: impl Into<Settings>) -> Rig<H> {
    let mut rig = Rig::new(settings);
    rig.sim.enable_neighbours(MAIN, Upkeep::default()).unwrap();
    rig
}

fn within<H: Host>(rig: &Rig<H>, centre: [f32; 2], radius: f64) -> Vec<Entity<H>> {
    let (near, mut found) = (rig.sim.neighbours(MAIN).unwrap(), Vec::new());
    near.within(centre, radius, |hit| found.push(hit)).unwrap();
    found.sort_by_key(|hit| hit.id());
    found.iter().map(|hit| hit.entity()).collect()
}

fn a_reused_handle_is_found_in_its_own_place<H: Host>() {
    let mut rig = indexed::<H>(Sweep::All);
    let a = rig.add(1.0, 1.0);
    rig.ticks(2);
    H::despawn(&mut rig.world, a);
    let b = rig.add(50.0, 50.0);
    for _ in 0..2 {
        rig.tick();
        assert_eq!(within(&rig, [0.0, 0.0], 5.0), []);
        assert_eq!(within(&rig, [50.0, 50.0], 0.0), [b]);
    }
    H::despawn(&mut rig.world, b);
    rig.tick();
    let stats = rig.sim.upkeep_stats(MAIN).unwrap();
    assert_eq!((stats.entries, stats.clusters, stats.cells), (0, 0, 0));
}

fn a_lost_position_stays_where_it_was_last_seen<H: Host>() {
    let mut rig = indexed::<H>(Sweep::All);
    let (a, b) = (rig.add(1.0, 1.0), rig.add(2.0, 2.0));
    rig.ticks(2);
    rig.write(a, f32::NAN, 0.0);
    rig.write(b, 3.0, 3.0);
    assert_eq!(rig.tick().faults.len(), 1);
    assert_eq!(within(&rig, [1.0, 1.0], 0.0), [a]);
    assert_eq!(within(&rig, [3.0, 3.0], 0.0), [b]);
}

fn a_heap_an_edge_and_an_overhang_are_found<H: Host>() {
    let mut rig = Rig::<H>::on(Grid::flat([-64.0; 2], [64.0; 2], 4.0).unwrap(), Sweep::Off);
    rig.sim.enable_neighbours(MAIN, Upkeep::default()).unwrap();
    let heap: Vec<_> = (0..1000).map(|_| rig.add(-30.0, 9.0)).collect();
    let (edge, walker) = (rig.add(3.0, 4.0), rig.add(19.0, 1.0));
    rig.tick();
    let cell = rig.at(walker).cell;
    rig.teleport(walker, 20.125, 1.0);
    assert_eq!(within(&rig, [19.0, 1.0], 0.0), [walker]);
    rig.tick();
    assert_eq!(rig.at(walker).cell, cell);
    assert_eq!(within(&rig, [20.25, 1.0], 0.125), [walker]);
    assert_eq!(within(&rig, [-30.0, 9.0], 0.0), heap);
    assert_eq!(within(&rig, [0.0, 0.0], 5.0), [edge]);
}

fn queries_are_opt_in_and_can_start_late<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let (stays, goes, other) = (
        rig.add(1.0, 1.0),
        rig.add(2.0, 2.0),
        rig.sim.add_realm(grid()),
    );
    rig.tick();
    let refusal = |rig: &Rig<H>, realm| rig.sim.neighbours(realm).err();
    let unknown = RealmId::new(9);
    assert_eq!(refusal(&rig, MAIN), Some(SimError::NeighboursOff(MAIN)));
    assert_eq!(
        refusal(&rig, unknown),
        Some(SimError::UnknownRealm(unknown))
    );
    let bad = Upkeep {
        bulk_spawn: 0,
        ..Upkeep::default()
    };
    assert!(matches!(
        rig.sim.enable_neighbours(MAIN, bad),
        Err(SimError::Upkeep(_))
    ));
    rig.sim.transfer(goes, other).unwrap();
    for _ in 0..2 {
        rig.sim.enable_neighbours(MAIN, Upkeep::default()).unwrap();
        assert_eq!(refusal(&rig, MAIN), Some(SimError::NeighboursOff(MAIN)));
        rig.tick();
        assert_eq!(within(&rig, [0.0, 0.0], 9.0), [stays]);
        assert_eq!(rig.at(goes).realm, other);
        rig.sim.disable_neighbours(MAIN).unwrap();
    }
}

fn queries_run_in_parallel_systems_and_wake_nobody<H: Host>() {
    let mut rig = indexed::<H>(Settings::new(Sweep::Off).sleep(Sleep::after(2)));
    let dispatch = rig.every(TierSet::ALL, 1);
    (0..100).for_each(|x| _ = rig.add(x as f32, 0.0));
    let hits = [(); 4].map(|()| {
        rig.tick();
        let (near, hits) = (rig.sim.neighbours(MAIN).unwrap(), AtomicUsize::new(0));
        let run = rig
            .sim
            .run(dispatch, H::query(rig.sim.storage(), &mut rig.world));
        run.unwrap().par_for_each(|position, _| {
            near.within(position.position(), 1.0, |_| _ = hits.fetch_add(1, Relaxed))
                .unwrap();
        });
        assert_eq!(within(&rig, [0.0, 0.0], 500.0).len(), 100);
        hits.into_inner()
    });
    assert_eq!(hits, [298, 298, 0, 0]);
}

fn a_restore_finds_nobody_who_was_gone<H: Host>() {
    let mut old = indexed::<H>(Sweep::Off);
    let [gone, _] = [old.add(1.0, 1.0), old.add(2.0, 2.0)];
    old.tick();
    H::despawn(&mut old.world, gone);
    let saved = old.sim.save(&mut old.world).unwrap();
    let mut new = Rig::<H>::new(Sweep::Off);
    let stays = H::spawn(&mut new.world, [2.0, 2.0, 0.0]);
    let pairs = [(EntityId::new(1), stays)];
    new.sim.restore(&mut new.world, &saved, pairs).unwrap();
    for entries in [2, 1] {
        assert_eq!(within(&new, [0.0, 0.0], 9.0), [stays]);
        let near = new.sim.neighbours(MAIN).unwrap();
        let nearest = near.nearest_matching([1.0f32; 2], None, |_| true).unwrap();
        assert_eq!(nearest.map(|hit| hit.entity()), Some(stays));
        assert_eq!(new.sim.upkeep_stats(MAIN).unwrap().entries, entries);
        new.tick();
    }
}

fn validate_names_a_stale_entry<H: Host>() {
    let mut rig = indexed::<H>(Sweep::Off);
    let [_, nudged] = [rig.add(1.0, 1.0), rig.add(2.0, 2.0)];
    rig.sim.tiers().reset(Tier::Dormant);
    rig.tick();
    rig.write(nudged, 3.0, 2.0);
    let Err(ValidationError::Disagreements(found)) = rig.sim.validate(&mut rig.world) else {
        panic!("the move went unnoticed");
    };
    let found = Vec::from_iter(found.iter().map(|it| (it.index, it.entity)));
    assert_eq!(found, [(Index::Neighbours, Some(EntityId::new(1)))]);
    rig.sim.moved(nudged).unwrap();
    rig.sim.validate(&mut rig.world).unwrap();
    assert!(rig.sim.overview().memory.neighbours > rig.sim.upkeep_stats(MAIN).unwrap().bytes);
}

fn queries_match_brute_force_and_a_restore_keeps_their_order<H: Host>() {
    (0..3).for_each(|seed| assert_eq!(play::<H>(seed, false), play::<H>(seed, true)));
}

struct Body<E> {
    entity: E,
    id: u64,
    realm: RealmId,
    at: [f32; 3],
    categories: u32,
}

/// Plays a random history in two indexed realms and a plain one, and hashes the order of all hits.
/// If it `resumes`, it moves to a new world every few ticks.
pub(super) fn play<H: Host>(seed: u64, resumes: bool) -> u64 {
    let mut rng = Rng::with_seed(seed);
    let sweep = [Sweep::Off, Sweep::All][seed as usize % 2];
    let mut rig = indexed::<H>(sweep);
    let solid = rig
        .sim
        .add_realm(Grid::new([-32.0; 3], [32.0; 3], 24.0).unwrap());
    let realms = [MAIN, rig.sim.add_realm(grid()), solid, MAIN];
    rig.sim.enable_neighbours(solid, Upkeep::default()).unwrap();
    let mut dispatch = rig.every(TierSet::ALL, 1);
    let point = |rng: &mut Rng| [40.0, 40.0, 8.0].map(|side| (rng.f32() - 0.5) * side);
    let (mut bodies, mut hash) = (Vec::<Body<Entity<H>>>::new(), 0u64);
    for tick in 0..30 {
        for _ in 0..if tick == 0 { 500 } else { 40 } {
            let (at, realm, categories) = (point(&mut rng), realms[rng.usize(..4)], rng.u32(..8));
            let (action, place) = (rng.u32(..8), rng.usize(..bodies.len().max(1)));
            match bodies
                .get_mut(place)
                .filter(|_| tick > 0)
                .map(|body| (action, body))
            {
                Some((0, _)) => H::despawn(&mut rig.world, bodies.remove(place).entity),
                Some((1, body)) => H::set_ballast(&mut rig.world, body.entity, rng.bool()),
                Some((2, body)) => {
                    rig.sim.transfer(body.entity, realm).unwrap();
                    body.realm = realm;
                }
                Some((3, body)) => {
                    rig.sim.set_categories(body.entity, categories).unwrap();
                    body.categories = categories;
                }
                Some((4..=6, body)) => {
                    rig.teleport(body.entity, at[0], at[1]);
                    body.at = [at[0], at[1], 0.0];
                }
                _ => {
                    let entity = H::spawn(&mut rig.world, at);
                    let tracking = Tracking::new().realm(realm).categories(categories);
                    let id = rig
                        .sim
                        .track_with(&mut rig.world, entity, tracking)
                        .unwrap()
                        .get();
                    bodies.push(Body {
                        entity,
                        id,
                        realm,
                        at,
                        categories,
                    });
                }
            }
        }
        if resumes && tick % 4 == 0 {
            let mut new = Rig::<H>::new(sweep);
            dispatch = new.every(TierSet::ALL, 1);
            for body in bodies.iter_mut().rev() {
                body.entity = H::spawn(&mut new.world, body.at);
            }
            let pairs = bodies.iter().map(|it| (EntityId::new(it.id), it.entity));
            let saved = rig.sim.save(&mut rig.world).unwrap();
            new.sim.restore(&mut new.world, &saved, pairs).unwrap();
            assert!(new.bytes() == rig.bytes());
            rig = new;
        }
        rig.sim.validate(&mut rig.world).unwrap();
        rig.sim
            .tiers()
            .reset([Tier::Full, Tier::Coarse][tick / 8 % 2]);
        rig.tick();
        for realm in [MAIN, solid, MAIN] {
            let query = (point(&mut rng), rng.f64() * 30.0, rng.u32(1..8));
            hash = hash.rotate_left(9) ^ compare(&rig, &bodies, realm, query);
        }
        let walk = |at: &mut [f32; 3], id: u64| at[id as usize % 3] += (id % 5) as f32 * 0.25 - 0.5;
        rig.run_with(dispatch, true, |at, step| walk(at, step.id().get()));
        bodies
            .iter_mut()
            .for_each(|body| walk(&mut body.at, body.id));
    }
    let fold = |hash: u64, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    rig.bytes().iter().fold(hash, fold)
}

fn compare<H: Host>(
    rig: &Rig<H>,
    bodies: &[Body<Entity<H>>],
    realm: RealmId,
    (centre, radius, mask): ([f32; 3], f64, u32),
) -> u64 {
    let squared = |body: &Body<_>| {
        let gaps = [0, 1, 2].map(|axis| f64::from(body.at[axis]) - f64::from(centre[axis]));
        gaps.iter().map(|gap| gap * gap).sum::<f64>()
    };
    let wanted = |body: &&Body<_>| body.realm == realm && body.categories & mask != 0;
    let mut ranked: Vec<_> = bodies.iter().filter(wanted).collect();
    ranked.sort_by(|a, b| squared(a).total_cmp(&squared(b)));
    let inside = ranked.partition_point(|body| squared(body) <= radius * radius);
    let expected: Vec<_> = ranked
        .iter()
        .map(|body| (body.id, body.entity, body.at))
        .collect();

    let (near, mut found) = (
        rig.sim.neighbours(realm).unwrap().in_categories(mask),
        Vec::new(),
    );
    near.within(centre, radius, |hit| found.push(hit)).unwrap();
    let hash = found.iter().fold(0u64, |hash, hit| {
        hash.wrapping_mul(31).wrapping_add(hit.id().get())
    });
    found.sort_by_key(|hit| (hit.distance_squared().to_bits(), hit.id()));
    let describe = |hit: &crate::space::Neighbour<H::Storage>| {
        (hit.id().get(), hit.entity(), hit.position::<[f32; 3]>())
    };
    assert_eq!(
        Vec::from_iter(found.iter().map(describe)),
        expected[..inside]
    );
    near.k_nearest(centre, 5, None, &mut found).unwrap();
    assert_eq!(
        Vec::from_iter(found.iter().map(describe)),
        expected[..expected.len().min(5)]
    );
    hash
}

fn a_view_in_the_plane_equals_a_scan_without_the_height<H: Host>() {
    let grids = [
        (Grid::flat([0.0; 2], [64.0; 2], 8.0), [0, 1]),
        (Grid::flat_xz([0.0; 2], [64.0; 2], 8.0), [0, 2]),
        (Grid::new([0.0; 3], [64.0; 3], 8.0), [0, 1]),
    ];
    for (grid, plane) in grids {
        let mut rig = Rig::<H>::on(grid.unwrap(), Sweep::Off);
        let upkeep = Upkeep::default();
        rig.sim.enable_neighbours(RealmId::MAIN, upkeep).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let mut point = || [(); 3].map(|()| random.i32(-8..72) as f32);
        let points: Vec<_> = (0..600).map(|_| point()).collect();
        for &at in &points {
            let entity = H::spawn(&mut rig.world, at);
            rig.sim.track(&mut rig.world, entity).unwrap();
        }
        rig.tick();
        let near = rig.sim.neighbours(RealmId::MAIN).unwrap().in_plane();
        for centre in (0..20).map(|_| point()) {
            let gaps = |at: [f32; 3]| plane.map(|axis| f64::from(at[axis] - centre[axis]).abs());
            let squared = |at| gaps(at).map(|gap| gap * gap).iter().sum::<f64>() as u64;
            let mut all: Vec<_> = points.iter().map(|&at| squared(at)).zip(0..).collect();
            all.sort_unstable();
            let rank =
                |hit: &crate::space::Neighbour<_>| (hit.distance_squared() as u64, hit.id().get());

            let mut found = Vec::new();
            near.k_nearest(centre, 9, None, &mut found).unwrap();
            assert_eq!(Vec::from_iter(found.iter().map(rank)), all[..9]);
            let second = near.nearest_matching(centre, None, |hit| rank(hit) != all[0]);
            assert_eq!(second.unwrap().as_ref().map(rank), Some(all[1]));
            let (mut round, mut square) = (Vec::new(), Vec::new());
            near.within(centre, 5.0, |hit| round.push(rank(&hit)))
                .unwrap();
            let [min, max] = [-5.0, 5.0].map(|by| centre.map(|at| at + by));
            near.in_box(min, max, |hit| square.push(rank(&hit)))
                .unwrap();
            round.sort_unstable();
            square.sort_unstable();
            assert_eq!(round, all[..all.partition_point(|it| it.0 <= 25)]);
            all.retain(|it| gaps(points[it.1 as usize]).iter().all(|&gap| gap <= 5.0));
            assert_eq!(square, all);
        }
    }
}
