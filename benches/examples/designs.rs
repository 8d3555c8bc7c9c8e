//! Compares ECS designs at the user's own counts.
//!
//! `cargo run --release --all-features --example designs -- --entities 50000 --html report.html`

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use tierra_bench::designs::report::{self, Section};
use tierra_bench::designs::{Counts, Host, Study, TOPICS, Topic};

/// Runs the same work in each design that hecs, bevy_ecs and flecs offer, checks that the results
/// are equal, and compares the costs.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Args {
    /// Entities in each world.
    #[arg(long, value_name = "N", default_value_t = Counts::ENTITIES)]
    entities: i64,
    /// Fraction of entities whose state flips per tick, from 0 to 1; several make a chart
    /// [default: 0.0001,0.001,0.01,0.1]
    #[arg(long, value_name = "R", value_delimiter = ',')]
    flip_rate: Vec<f64>,
    /// Number of different targets; several may be given [default: 10,10000]
    #[arg(long, value_name = "K", value_delimiter = ',')]
    targets: Vec<i64>,
    /// Run only the studies whose ids start like this, such as `stun` or `target/who`.
    #[arg(long, value_name = "PREFIX", value_delimiter = ',')]
    only: Vec<String>,
    /// How long to time each design for, in milliseconds.
    #[arg(long, value_name = "MS", default_value_t = 50)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=60_000))]
    time: u64,
    /// Write the results as one self-contained web page.
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the chart of tick time against flip rate as SVG.
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

type Failure = Box<dyn Error>;

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &Args) -> Result<(), Failure> {
    let counts = Counts::new(args.entities, &args.flip_rate, &args.targets)?;
    let plan = plan(&counts, &args.only)?;
    if args.svg.is_some() && !sweeps_flip_rate(&plan) {
        return Err(
            "--svg needs the stun studies, an ECS feature and two different flip rates".into(),
        );
    }
    for path in [&args.html, &args.svg].into_iter().flatten() {
        // Fails now rather than after the run, and leaves an earlier report whole until then.
        let opened = File::options().append(true).create(true).open(path);
        opened.map_err(|error| cannot_write(path, error))?;
    }

    let notes = notes(args.entities);
    writeln!(io::stdout(), "{}\n{}", notes.join("\n"), report::METHOD)?;
    let sections = measure(plan, Duration::from_millis(args.time))?;

    if let Some(path) = &args.html {
        save(path, &report::html(&notes, &sections))?;
    }
    let chart = sections
        .iter()
        .find_map(|section| report::flip_chart(&section.studies));
    if let (Some(path), Some(chart)) = (&args.svg, chart) {
        save(path, &chart)?;
    }
    Ok(())
}

type Plan = Vec<(Topic, Vec<Study>)>;

/// The studies that were asked for and have designs in this build.
fn plan(counts: &Counts, only: &[String]) -> Result<Plan, Failure> {
    let mut plan: Plan = TOPICS
        .iter()
        .map(|&topic| (topic, (topic.studies)(counts)))
        .collect();
    let ids = plan
        .iter()
        .flat_map(|(_, studies)| studies)
        .map(|study| study.id.as_str());
    let ids: Vec<&str> = ids.collect();
    if let Some(unknown) = only
        .iter()
        .find(|prefix| !ids.iter().any(|id| id.starts_with(*prefix)))
    {
        return Err(format!(
            "no study starts with `{unknown}`; there are {}",
            ids.join(", ")
        )
        .into());
    }
    let wanted = |id: &str| only.is_empty() || only.iter().any(|prefix| id.starts_with(prefix));
    plan.retain_mut(|(_, studies)| {
        studies.retain(|study| wanted(&study.id) && !study.designs.is_empty());
        !studies.is_empty()
    });
    if plan.is_empty() {
        return Err("those studies need an ECS: build with the feature hecs, bevy or flecs".into());
    }
    Ok(plan)
}

fn sweeps_flip_rate(plan: &Plan) -> bool {
    let studies = plan.iter().flat_map(|(_, studies)| studies);
    let mut rates = studies.filter_map(|study| study.flip_rate);
    rates
        .next()
        .is_some_and(|first| rates.any(|rate| rate != first))
}

fn notes(entities: i64) -> Vec<String> {
    let (arch, os) = (std::env::consts::ARCH, std::env::consts::OS);
    let mut notes = vec![format!("{entities} entities, on {arch} {os}.")];
    let missing = Host::not_compiled();
    notes
        .extend(missing.map(|host| format!("{host} is left out: build with `--features {host}`.")));
    if cfg!(debug_assertions) {
        notes.push("This is a debug build, so the times mean little: add `--release`.".into());
    }
    notes
}

/// Prints each study as it ends, with progress on stderr.
fn measure(plan: Plan, budget: Duration) -> Result<Vec<Section>, Failure> {
    let total: usize = plan.iter().map(|(_, studies)| studies.len()).sum();
    let (terminal, mut out) = (io::stderr().is_terminal(), io::stdout());
    let (mut sections, mut started) = (Vec::new(), 0);
    for (topic, planned) in plan {
        writeln!(out, "\n== {}\n{}\n", topic.title, topic.setting)?;
        let mut studies = Vec::new();
        for study in planned {
            started += 1;
            let progress = format!("[{started}/{total}] {}", study.id);
            if !terminal {
                eprintln!("{progress}");
            }
            let measured = study.measure(budget, |design| {
                if terminal {
                    eprint!("\r\x1b[K{progress} {design:?}");
                }
            });
            if terminal {
                eprint!("\r\x1b[K");
            }
            let measured = measured?;
            writeln!(out, "{}", report::text(&measured))?;
            studies.push(measured);
        }
        for crossover in report::crossovers(&studies) {
            writeln!(out, "{crossover}")?;
        }
        sections.push(Section { topic, studies });
    }
    Ok(sections)
}

fn save(path: &Path, contents: &str) -> Result<(), Failure> {
    fs::write(path, contents).map_err(|error| cannot_write(path, error))?;
    eprintln!("wrote {}", path.display());
    Ok(())
}

fn cannot_write(path: &Path, error: io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
