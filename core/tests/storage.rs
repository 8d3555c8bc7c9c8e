//! The logic of the storage report, on tables that are written out by hand.

use std::collections::BTreeSet;

use tierra_core::storage::{StorageReport, Table};

fn tables() -> Vec<Table> {
    let unit = |entities| Table::new(entities).with("game::Pos");
    vec![
        unit(5).with_pair("(game::Targets, *)", 1),
        unit(100).with("tierra_hecs::marker::Near<game::Zone>"),
        unit(0).with("game::Gone"),
        unit(900),
        unit(3)
            .with_pair("(game::Targets, *)", 2)
            .with_pair("(game::Targets, *)", 3),
    ]
}

#[test]
fn prints_the_largest_tables_and_the_most_spread_components() {
    let report = StorageReport::new(tables());
    let expected = "\
tables: 4 occupied, 1 empty
entities per table: most 900, median 5, least 3

  entities  components
       900  Pos
       100  Pos, tierra::Near<Zone>
         5  (Targets, *), Pos
       ...  and 1 more

    tables  extra  entities  component
         4      0      1008  Pos
         2      2         8  (Targets, *)
         1      1       100  tierra::Near<Zone>";
    assert_eq!(format!("{report:.3}"), expected);
    assert_eq!(report.rows(), 1008);
    assert_eq!(report.component("Pos"), report.components.first());
    assert_eq!(report.component("game::Pos"), report.components.first());
    assert_eq!(report.component("Gone"), None);
}

#[test]
fn the_order_of_the_hosts_tables_does_not_matter() {
    let tables = || tables().into_iter().chain([Table::new(5).with("Tied")]);
    assert_eq!(
        StorageReport::new(tables()),
        StorageReport::new(tables().rev())
    );
}

#[test]
fn an_empty_world_has_a_report() {
    let report = StorageReport::new([Table::new(0)]);
    assert_eq!(report.to_string(), "tables: 0 occupied, 1 empty");
}

#[test]
fn extra_tables_are_those_that_would_merge() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        // A table is a bit mask of six components.
        let masks: BTreeSet<u8> = (0..rng.usize(1..40)).map(|_| rng.u8(..64)).collect();
        let report = StorageReport::new(masks.iter().map(|mask| {
            let bits = (0..6).filter(|bit| mask >> bit & 1 == 1);
            bits.fold(Table::new(1), |table, bit| table.with(bit.to_string()))
        }));
        for bit in 0..6 {
            let merged: BTreeSet<u8> = masks.iter().map(|mask| mask & !(1 << bit)).collect();
            let extra = report
                .component(&bit.to_string())
                .map_or(0, |used| used.extra_tables);
            assert_eq!(extra, masks.len() - merged.len());
        }
    }
}
