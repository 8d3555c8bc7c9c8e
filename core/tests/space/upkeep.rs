//! What upkeep does, seen through its counters.

use fastrand::Rng;
use tierra_core::space::{Grid, PointIndex, PointKey, Upkeep, UpkeepStats};

/// A row of cells of side 1, with points that stay in theirs.
struct Crowd {
    index: PointIndex,
    points: Vec<(PointKey, [f64; 2])>,
    rng: Rng,
}

impl Crowd {
    fn new(cells: u32, each: u32, tune: impl FnOnce(&mut Upkeep)) -> Self {
        let mut upkeep = Upkeep::default();
        tune(&mut upkeep);
        let grid = Grid::flat([-8.0; 2], [80.0; 2], 1.0).unwrap();
        let mut index = PointIndex::with_upkeep(&grid, upkeep).unwrap();
        let (mut batch, mut rng) = (index.batch(), Rng::with_seed(5));
        let points = Vec::from_iter((0..cells * each).map(|point| {
            let at = [f64::from(point / each) + rng.f64(), rng.f64()];
            (batch.insert(at, point.into(), 1).unwrap(), at)
        }));
        drop(batch);
        Self { index, points, rng }
    }

    fn jostle(&mut self, ticks: u32, step: f64) -> UpkeepStats {
        for _ in 0..ticks {
            let mut batch = self.index.batch();
            for (key, at) in &mut self.points {
                for value in at.iter_mut() {
                    let next = *value + (self.rng.f64() - 0.5) * step;
                    *value = if next.floor() == value.floor() {
                        next
                    } else {
                        *value
                    };
                }
                batch.set_position(*key, *at).unwrap();
            }
        }
        self.index.stats()
    }

    /// Lifts a point from the foot of each cell to the given height, which stretches its cluster.
    fn stretch(&mut self, cells: &[(u32, f64)]) -> UpkeepStats {
        let near = self.index.neighbours();
        let moves = Vec::from_iter(cells.iter().map(|&(cell, gap)| {
            let x = f64::from(cell) + 0.5;
            let inside = |hit: &tierra_core::space::Neighbour| hit.position::<[f64; 2]>()[1] < 0.1;
            let lowest = near
                .nearest_matching([x, 0.0], None, inside)
                .unwrap()
                .unwrap();
            (lowest.key(), [x, gap])
        }));
        let mut batch = self.index.batch();
        for (key, to) in moves {
            batch.set_position(key, to).unwrap();
        }
        drop(batch);
        self.index.stats()
    }

    fn idle(&mut self, ticks: u32) -> UpkeepStats {
        (0..ticks).for_each(|_| drop(self.index.batch()));
        self.index.stats()
    }

    fn hits(&self) -> Vec<u64> {
        let mut hits = Vec::new();
        let near = self.index.neighbours();
        near.within([1.0, 0.5], 9.0, |hit| hits.push(hit.value()))
            .unwrap();
        hits
    }
}

fn no_drift(upkeep: &mut Upkeep) {
    upkeep.drift_margin = 1e6;
}

#[test]
fn relocation_and_repair_each_keep_a_crowd_tight() {
    let run = |tune: fn(&mut Upkeep)| Crowd::new(1, 6000, tune).jostle(200, 0.02);
    let neglected = run(|upkeep| (upkeep.drift_margin, upkeep.repair_budget) = (1e6, 0));
    let (relocated, repaired) = (
        run(|it| (it.drift_margin, it.repair_budget) = (0.5, 0)),
        run(no_drift),
    );
    assert!(neglected.candidates_per_hit > 15.0, "{neglected:?}");
    assert_eq!((neglected.relocations, neglected.resorts), (0, 0));
    assert!(neglected.starved_commits > 0);
    assert!(
        relocated.candidates_per_hit < 12.0 && relocated.relocations > 0,
        "{relocated:?}"
    );
    assert!(
        repaired.candidates_per_hit < 9.0 && repaired.resorts > 0,
        "{repaired:?}"
    );
}

#[test]
fn large_spawns_are_seated_in_morton_order() {
    let stats = |each| Crowd::new(1, each, |_| ()).index.stats();
    assert_eq!(stats(127).bulk_placements, 0);
    assert!(stats(127).splits > 0);
    assert_eq!((stats(128).bulk_placements, stats(128).splits), (128, 0));
}

#[test]
fn a_cell_is_sorted_again_past_three_quarters_and_then_rests() {
    let tune = |it: &mut Upkeep| (it.drift_margin, it.repair_budget) = (1e6, 5000);
    let [mut short, mut crowd] = [(); 2].map(|()| Crowd::new(1, 2000, tune));
    let stats = short.stretch(&[(0, 0.7)]);
    assert_eq!((stats.repairs, stats.resorts), (1, 0));
    let stats = crowd.stretch(&[(0, 0.85)]);
    assert_eq!((stats.resorts, stats.critical), (1, 0));
    assert_eq!(crowd.stretch(&[(0, 0.85)]).queued, 1);
    assert_eq!(crowd.idle(14).resorts, 1);
    let stats = crowd.idle(1);
    assert_eq!(
        (stats.resorts, stats.cooling_commits, stats.longest_wait),
        (2, 15, 15)
    );
}

/// The wait of the cell served after a debt, which tells an old nomination from a new one.
fn wait_of_next_served(head_start: u32, newcomer: f64) -> u64 {
    let mut crowd = Crowd::new(3, 2000, |upkeep| {
        (upkeep.drift_margin, upkeep.repair_budget) = (1e6, 200);
    });
    crowd.stretch(&[(0, 0.85)]);
    crowd.idle(8 - head_start);
    crowd.stretch(&[(1, 0.8)]);
    crowd.idle(head_start - 1);
    assert_eq!(crowd.stretch(&[(2, newcomer)]).resorts, 1);
    let stats = crowd.idle(1);
    assert_eq!((stats.resorts, stats.queued), (2, 1));
    stats.longest_wait
}

#[test]
fn waiting_outweighs_severity_but_not_a_critical_cell() {
    assert_eq!(wait_of_next_served(1, 0.9), 1);
    assert_eq!(wait_of_next_served(8, 0.9), 9);
    assert_eq!(wait_of_next_served(8, 0.999), 1);
}

#[test]
fn the_queue_is_capped() {
    let mut crowd = Crowd::new(66, 500, |upkeep| {
        (upkeep.drift_margin, upkeep.repair_budget) = (1e6, 0);
    });
    let stats = crowd.stretch(&Vec::from_iter((0..66).map(|cell| (cell, 0.99))));
    assert_eq!(
        (stats.nominations, stats.queued, stats.dropped_nominations),
        (66, 64, 2)
    );
}

#[test]
fn the_budget_holds_and_grows_only_while_probes_get_worse() {
    let tune = |upkeep: &mut Upkeep| (upkeep.drift_margin, upkeep.repair_budget) = (1e6, 20);
    let mut calm = Crowd::new(8, 1000, tune);
    calm.stretch(&Vec::from_iter((0..8).map(|cell| (cell, 0.85))));
    let stats = calm.jostle(100, 1e-6);
    assert!(stats.probes > 0 && stats.starved_commits > 90, "{stats:?}");
    assert_eq!((stats.boosted_commits, stats.repaired_entries), (0, 3000));

    let stats = Crowd::new(8, 1000, tune).jostle(100, 0.1);
    assert!(
        stats.boosted_commits > 0 && stats.repaired_entries > 3000,
        "{stats:?}"
    );
    assert!(stats.repaired_entries <= 101 * 20 * 8 + 1000);
}

#[test]
fn the_worst_clusters_of_a_large_cell_are_repaired_without_sorting_it() {
    let mut crowd = Crowd::new(1, 5000, |upkeep| upkeep.drift_margin = 4.0);
    let stats = crowd.stretch(&[(0, 0.5)]);
    assert_eq!((stats.relocations, stats.nominations), (1, 0));
    // This one is within the drift margin, but more than twice the target.
    let stats = crowd.stretch(&[(0, 0.2)]);
    assert_eq!((stats.relocations, stats.repairs, stats.resorts), (1, 1, 0));
    assert!(stats.repaired_entries < 200, "{stats:?}");
}

#[test]
fn a_cell_that_thins_out_gives_its_clusters_back() {
    let mut crowd = Crowd::new(1, 4000, |_| ());
    let mut batch = crowd.index.batch();
    for (key, _) in crowd.points.drain(400..) {
        batch.remove(key).unwrap();
    }
    drop(batch);
    assert!(crowd.index.stats().clusters < 400 / 8);
}

#[test]
fn neither_the_order_of_writes_nor_queries_change_anything() {
    let [mut a, mut b] = [(); 2].map(|()| Crowd::new(3, 1500, |_| ()));
    let mut rng = Rng::with_seed(9);
    for _ in 0..60 {
        for (_, at) in &mut a.points {
            *at = at.map(|value| value + (rng.f64() - 0.5) * 0.06);
        }
        let mut moves = a.points.clone();
        for crowd in [&mut a, &mut b] {
            rng.shuffle(&mut moves);
            let mut batch = crowd.index.batch();
            moves
                .iter()
                .for_each(|&(key, at)| batch.set_position(key, at).unwrap());
        }
        assert_eq!(a.hits().len(), 4500);
    }
    let stats = a.index.stats();
    assert!(stats.migrations > 0 && stats.relocations > 0 && stats.probes > 0);
    assert_eq!((a.hits(), stats), (b.hits(), b.index.stats()));
}

#[test]
fn bad_settings_are_refused_by_name() {
    let grid = Grid::flat([0.0; 2], [1.0; 2], 1.0).unwrap();
    let refusal = |tune: fn(&mut Upkeep)| {
        let mut upkeep = Upkeep::default();
        tune(&mut upkeep);
        PointIndex::with_upkeep(&grid, upkeep)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        refusal(|upkeep| upkeep.target_extent = f64::NAN),
        "target_extent must be from 0.01 to 1, but is NaN"
    );
    assert_eq!(
        refusal(|upkeep| upkeep.resort_extent = 0.2),
        "target_extent (0.25) must not exceed resort_extent (0.2)"
    );
    assert!(refusal(|upkeep| upkeep.drift_margin = -1.0).contains("is -1"));
    assert!(refusal(|upkeep| upkeep.bulk_spawn = 0).starts_with("bulk_spawn"));
}
