//! Small cases with known answers, and bad input.

use tierra_core::space::{Grid, PointError, PointIndex, QueryError};

fn index(cell_size: f64) -> PointIndex {
    PointIndex::new(&Grid::flat([-64.0; 2], [64.0; 2], cell_size).unwrap())
}

fn within(index: &PointIndex, centre: [f64; 2], radius: f64) -> Vec<u64> {
    let mut found = Vec::new();
    let near = index.neighbours();
    near.within(centre, radius, |hit| found.push(hit.value()))
        .unwrap();
    found.sort_unstable();
    found
}

#[test]
fn a_point_that_reuses_a_slot_is_found_in_its_own_place() {
    let mut index = index(16.0);
    let a = index.batch().insert([1.0, 1.0], 1, 1).unwrap();
    let mut batch = index.batch();
    batch.remove(a).unwrap();
    batch.insert([50.0, 50.0], 2, 1).unwrap();
    assert_eq!(batch.set_position(a, [0.0, 0.0]), Err(PointError::Stale(a)));
    drop(batch);
    assert_eq!(
        index.batch().set_position(a, [0.0, 0.0]),
        Err(PointError::Stale(a))
    );
    assert_eq!(
        index.batch().set_categories(a, 0),
        Err(PointError::Stale(a))
    );
    assert_eq!(index.batch().remove(a), Err(PointError::Stale(a)));
    assert_eq!(within(&index, [0.0, 0.0], 5.0), []);
    assert_eq!(within(&index, [50.0, 50.0], 0.0), [2]);
}

#[test]
fn a_thousand_on_one_point_are_all_found() {
    let (mut at_once, mut singly) = (index(16.0), index(16.0));
    let mut batch = at_once.batch();
    for value in 0..1000 {
        batch.insert([3.0, 3.0], value, 1).unwrap();
        singly.batch().insert([3.0, 3.0], value, 1).unwrap();
    }
    drop(batch);
    for index in [at_once, singly] {
        assert_eq!(within(&index, [3.0, 3.0], 0.0), Vec::from_iter(0..1000));
        let mut found = Vec::new();
        index
            .neighbours()
            .k_nearest([0.0, 0.0], 3, None, &mut found)
            .unwrap();
        assert_eq!(
            Vec::from_iter(found.iter().map(|hit| hit.value())),
            [0, 1, 2]
        );
    }
}

#[test]
fn the_radius_is_inclusive() {
    let mut index = index(4.0);
    index.batch().insert([3.0, 4.0], 1, 1).unwrap();
    assert_eq!(within(&index, [0.0, 0.0], 5.0), [1]);
    assert_eq!(within(&index, [0.0, 0.0], 5f64.next_down()), []);
}

#[test]
fn a_point_just_past_its_cell_is_found_where_it_stands() {
    let mut index = index(16.0);
    let mut batch = index.batch();
    let key = batch.insert([15.0, 8.0], 1, 1).unwrap();
    // Enough other cells that queries look cells up rather than list them.
    for x in -4..4 {
        batch.insert([f64::from(x) * 16.0, -40.0], 2, 1).unwrap();
    }
    drop(batch);
    index.batch().set_position(key, [16.7, 8.0]).unwrap();
    assert_eq!(index.stats().migrations, 0);
    assert_eq!(within(&index, [17.0, 8.0], 0.5), [1]);
    assert_eq!(within(&index, [15.0, 8.0], 0.5), []);
    let nearest = index
        .neighbours()
        .nearest_matching([17.0, 8.0], Some(0.5), |_| true);
    assert_eq!(nearest.unwrap().unwrap().key(), key);
}

#[test]
fn height_counts_on_a_flat_grid() {
    let mut index = PointIndex::new(&Grid::flat_xz([-64.0; 2], [64.0; 2], 16.0).unwrap());
    let key = index.batch().insert([3.0, 12.0, 4.0], 1, 1).unwrap();
    assert_eq!(within(&index, [0.0, 0.0], 12.9), []);
    assert_eq!(within(&index, [0.0, 0.0], 13.0), [1]);
    assert_eq!(index.get(key).unwrap().position::<[f32; 2]>(), [3.0, 4.0]);
    assert_eq!(
        index.get(key).unwrap().position::<[f32; 3]>(),
        [3.0, 12.0, 4.0]
    );
}

#[test]
fn a_huge_radius_or_k_finishes_on_a_huge_grid() {
    let mut index = PointIndex::new(&Grid::new([-5e8; 3], [5e8; 3], 1.0).unwrap());
    index.batch().insert([4e8, -4e8, 4e8], 1, 1).unwrap();
    index.batch().insert([-4e8, 4e8, 0.0], 2, 1).unwrap();
    assert_eq!(within(&index, [0.0, 0.0], f64::MAX), [1, 2]);
    assert_eq!(within(&index, [0.0, 0.0], 6e8), [2]);
    let (near, mut found) = (index.neighbours(), Vec::new());
    near.k_nearest([0.0; 3], usize::MAX, None, &mut found)
        .unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|hit| hit.value())), [2, 1]);
    assert!(
        near.nearest_matching([0.0; 3], None, |_| false)
            .unwrap()
            .is_none()
    );
    let mut count = 0;
    near.in_box([f64::MIN; 3], [f64::MAX; 3], |_| count += 1)
        .unwrap();
    assert_eq!(count, 2);
}

#[test]
fn bad_queries_name_the_value_and_leave_the_output_alone() {
    let mut index = index(16.0);
    index.batch().insert([0.0, 0.0], 1, 1).unwrap();
    let (near, mut found) = (index.neighbours(), Vec::new());
    near.k_nearest([0.0; 2], 1, None, &mut found).unwrap();
    for radius in [-1.0, f64::NAN, f64::INFINITY] {
        for error in [
            near.within([0.0; 2], radius, |_| panic!()).unwrap_err(),
            near.k_nearest([0.0; 2], 1, Some(radius), &mut found)
                .unwrap_err(),
            near.nearest_matching([0.0; 2], Some(radius), |_| true)
                .unwrap_err(),
        ] {
            assert!(
                error.to_string().ends_with(&format!("but is {radius}")),
                "{error}"
            );
        }
    }
    let lost = [f64::INFINITY, 0.0];
    let refusal = Err(QueryError::NonFinite([f64::INFINITY, 0.0, 0.0]));
    assert_eq!(near.within(lost, 1.0, |_| panic!()), refusal);
    assert_eq!(near.in_box([0.0; 2], lost, |_| panic!()), refusal);
    assert_eq!(near.k_nearest(lost, 1, None, &mut found), refusal);
    let (min, max) = ([0.0, 1.0, 0.0], [1.0, 0.0, 0.0]);
    assert_eq!(
        near.in_box(min, max, |_| panic!()),
        Err(QueryError::InvertedBox { min, max })
    );
    assert_eq!(found.len(), 1);
}

#[test]
fn a_position_that_is_not_finite_changes_nothing() {
    let mut index = index(16.0);
    let key = index.batch().insert([1.0, 1.0], 1, 1).unwrap();
    let lost = [f64::NAN, 0.0];
    assert!(matches!(
        index.batch().set_position(key, lost),
        Err(PointError::NonFinite(_))
    ));
    assert!(matches!(
        index.batch().insert(lost, 2, 1),
        Err(PointError::NonFinite(_))
    ));
    assert_eq!((index.len(), within(&index, [1.0, 1.0], 0.0)), (1, vec![1]));
}
