//! The design lab under criterion: a group for each study, at the default counts.

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode};
use tierra_bench::designs::{Counts, Study, TOPICS};

fn group(criterion: &mut Criterion, study: &Study) {
    // Criterion calls only the closures that pass its filter, so the rest cost nothing.
    let checked = LazyCell::new(|| study.check());
    let mut group = criterion.benchmark_group(&study.id);
    group.sampling_mode(SamplingMode::Flat);
    for design in study
        .designs
        .iter()
        .filter(|design| design.missing().is_none())
    {
        let mut trial = None;
        group.bench_function(
            BenchmarkId::new(design.host.to_string(), design.name),
            |bencher| {
                let trial = trial.get_or_insert_with(|| {
                    assert_eq!(*checked, Ok(()));
                    let (trial, bytes) = design.start().expect("it is not missing");
                    let bytes = bytes / study.entities;
                    println!("\n{}/{design:?}: {bytes} heap bytes per entity", study.id);
                    trial
                });
                bencher.iter(|| trial.round());
            },
        );
    }
    group.finish();
    if LazyCell::get(&checked).is_some() {
        for design in &study.designs {
            if let Some(missing) = design.missing() {
                println!("{}/{design:?}: {missing}\n", study.id);
            }
        }
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let counts = Counts::default();
    for study in TOPICS.iter().flat_map(|topic| (topic.studies)(&counts)) {
        group(&mut criterion, &study);
    }
    criterion.final_summary();
}
