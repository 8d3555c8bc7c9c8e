//! The design lab's results, limits and reports. Nothing here depends on a measured time.

use std::collections::BTreeSet;
use std::time::Duration;

use tierra_bench::designs::report::{self, Section};
use tierra_bench::designs::{Counts, CountsError, Figures, Host, Measured, Missing, Row};
use tierra_bench::designs::{Study, TOPICS};

fn studies(entities: i64, flip_rates: &[f64], targets: &[i64]) -> Vec<Study> {
    let counts = Counts::new(entities, flip_rates, targets).unwrap();
    TOPICS
        .iter()
        .flat_map(|topic| (topic.studies)(&counts))
        .collect()
}

fn study(id: &str, entities: i64, targets: i64) -> Study {
    let mut studies = studies(entities, &[0.1], &[targets]).into_iter();
    studies.find(|study| study.id == id).unwrap()
}

#[test]
fn all_designs_agree() {
    // 700 attackers on 2 and on 50 targets reach both of Bevy's source collections.
    for study in studies(700, &[0.0, 0.3, 1.0], &[2, 50]) {
        assert_eq!(study.check(), Ok(()));
    }
}

#[test]
fn all_designs_agree_in_the_smallest_world() {
    for study in studies(1, &[1.0], &[1, 20]) {
        assert_eq!(study.check(), Ok(()));
    }
}

/// The different digests that the study's designs reach.
fn digests_after(study: &Study, rounds: usize) -> BTreeSet<u64> {
    let trials = study
        .designs
        .iter()
        .filter_map(|design| design.start().ok());
    let digests = trials.map(|(mut trial, _)| {
        (0..rounds).for_each(|_| trial.round());
        trial.digest()
    });
    digests.collect()
}

#[test]
fn designs_still_agree_after_every_entity_was_picked_twice() {
    for study in studies(150, &[0.01], &[7]) {
        assert!(digests_after(&study, 210).len() <= 1, "{}", study.id);
    }
}

#[test]
fn levels_of_detail_agree_while_the_observer_turns_round() {
    // Twelve cells across, so the window of ten leaves walkers out and turns every two rounds.
    let study = study("lod/ticks", 14_400, 1);
    assert!(digests_after(&study, 6).len() <= 1);
}

#[test]
fn counts_out_of_range_are_named() {
    let error = |entities, rate, targets| Counts::new(entities, &[rate], &[targets]).unwrap_err();
    assert_eq!(error(0, 0.1, 1), CountsError::Entities(0));
    assert_eq!(error(-5, 0.1, 1), CountsError::Entities(-5));
    assert_eq!(error(1, 1.5, 1), CountsError::FlipRate(1.5));
    assert_eq!(error(1, -0.1, 1), CountsError::FlipRate(-0.1));
    assert_eq!(error(1, 0.1, 0), CountsError::Targets(0));
    assert_eq!(error(1, 0.1, 500_001), CountsError::Targets(500_001));
    assert!(
        error(1, f64::NAN, 1)
            .to_string()
            .ends_with("from 0 to 1, not NaN")
    );
    assert_eq!(
        error(i64::MAX, 0.1, 1).to_string(),
        "entities must be from 1 to 5000000, but 9223372036854775807 were asked for"
    );
}

#[test]
fn stages_without_ids_are_absent_from_lookup() {
    let lookup = study("ladder/lookup", 10, 1)
        .measure(Duration::ZERO, |_| ())
        .unwrap();
    let absent = lookup.rows.iter().filter(|row| row.outcome.is_err());
    let names: Vec<&str> = absent.map(|row| row.name).collect();
    assert_eq!(names, ["1 plain", "2 trait objects", "2 optional parts"]);
}

#[cfg(all(feature = "bevy", feature = "flecs", feature = "hecs"))]
#[test]
fn only_a_fragmenting_relationship_makes_a_table_per_target() {
    let follow = study("target/follow/50", 2000, 50);
    let tables = follow
        .designs
        .iter()
        .map(|design| design.start().ok()?.0.tables());
    // One table of targets and one of attackers, or one of attackers for each target.
    let (hecs, bevy) = ([Some(2), None, None], [Some(2), None, Some(2)]);
    assert_eq!(
        tables.collect::<Vec<_>>(),
        [hecs, bevy, [Some(2), Some(51), Some(2)]].concat()
    );
}

#[cfg(feature = "flecs")]
#[test]
fn a_design_that_would_exhaust_memory_is_not_started() {
    let follow = study("target/follow/100000", 400_000, 100_000);
    let refused = follow.designs.last().unwrap().start().err();
    assert_eq!(refused, Some(Missing::TooLarge(13_107_200_000)));
}

fn sweep(points: &[(f64, [f64; 3])]) -> Vec<Measured> {
    let studies = points.iter().map(|&(rate, times)| {
        let designs = ["tag", "value", "sparse tag"].into_iter().zip(times);
        let row = |name, outcome| Row {
            host: Host::Bevy,
            name,
            outcome,
        };
        let (bytes, tables) = (100.0, Some(2));
        let rows = designs.map(|(name, seconds)| {
            row(
                name,
                Ok(Figures {
                    seconds,
                    bytes,
                    tables,
                }),
            )
        });
        Measured {
            id: format!("stun/tick/{rate}"),
            round: "Flip <some>.".into(),
            flip_rate: Some(rate),
            rows: rows
                .chain([row("toggle", Err(Missing::Absent("none here")))])
                .collect(),
        }
    });
    studies.collect()
}

#[test]
fn a_crossover_is_where_the_lines_meet() {
    let sentences = |points: &[(f64, [f64; 3])]| -> Vec<String> {
        report::crossovers(&sweep(points))
            .iter()
            .map(ToString::to_string)
            .collect()
    };
    // The tag costs 1 + 100 r, and the value 3.
    assert_eq!(
        sentences(&[
            (0.0, [1.0, 3.0, 4.0]),
            (0.01, [2.0, 3.0, 5.0]),
            (0.1, [11.0, 3.0, 9.0])
        ]),
        [
            "On bevy, a tag beats a value until about 2% flip per tick.",
            "On bevy, a sparse tag loses to a value at every rate measured."
        ]
    );
    assert_eq!(
        sentences(&[(0.0, [1.0, 3.0, 4.0]), (0.01, [2.0, 3.0, 5.0])])[0],
        "On bevy, a tag still beats a value at 1%, the highest rate measured."
    );
    assert!(sentences(&[(0.5, [1.0, 3.0, 4.0]), (0.5, [4.0, 3.0, 4.0])]).is_empty());
}

#[test]
fn the_table_gives_ratios_tables_and_absences() {
    let table = report::text(&sweep(&[(0.5, [2e-3, 5e-4, 1e-2])])[0]);
    let lines = table
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    assert_eq!(
        lines.skip(2).collect::<Vec<_>>(),
        [
            "bevy tag 2.00 ms 4.00× 4.00× 100 2",
            "bevy value 500 µs 1.00× 1.00× 100 2",
            "bevy sparse tag 10.0 ms 20.0× 20.0× 100 2",
            "bevy toggle absent: none here"
        ]
    );
}

#[test]
fn the_page_has_charts_and_fetches_nothing() {
    let studies = sweep(&[(0.0, [1e-3, 1e-2, 1e-1]), (0.1, [1.0, 1.0, 1.0])]);
    let page = report::html(
        &["a & b".into()],
        &[Section {
            topic: TOPICS[2],
            studies,
        }],
    );
    assert_eq!(page.matches("<polyline").count(), 3);
    assert!(page.contains("style='width:50.0%'") && page.contains("absent: none here"));
    assert!(page.contains("a &amp; b") && page.contains("Flip &lt;some&gt;."));
    for outside in ["src=", "href='http", "url(", "@import", "<script", "NaN"] {
        assert!(!page.contains(outside), "{outside}");
    }
}
