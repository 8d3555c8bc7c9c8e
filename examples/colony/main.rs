//! A colony: path agents, construction, regions, tiers and delta frames together, on any ECS.
//!
//! This file is the command line. The game is in `examples/colony_sim`.

mod picture;
mod trace;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use colony_sim::{Charter, Colony, Host, hosts, town_for};
use tierra::prelude::*;
use tierra_support::Progress;
use tierra_support::cli::{Common, Outcome};
use tierra_support::movingai::read_scenarios;

use trace::Trace;

/// Colonists haul goods through a town while fences go up and come down in their way
#[derive(Parser)]
#[command(name = "colony")]
struct Args {
    /// Colonists [default: 1500, or every row of a scenario]
    #[arg(long, value_name = "N")]
    agents: Option<usize>,
    /// Ticks to run, at 20 a simulated second
    #[arg(long, value_name = "T", default_value_t = 900)]
    ticks: u32,
    /// Raiders chase colonists, who flee, while guards hold doors
    #[arg(long, conflicts_with = "scen")]
    raids: bool,
    #[command(flatten)]
    common: Common,
    /// Takes starts and goals from a Moving AI scenario. Agents move four-way, and nothing is built
    #[arg(long, value_name = "FILE", requires = "map")]
    scen: Option<PathBuf>,
    /// Writes every agent's tile at every tick to this file, as CSV
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Saves the colony to this file at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Resumes a colony that any ECS has saved, for `--ticks` more
    #[arg(long, value_name = "FILE", conflicts_with_all = ["agents", "map", "raids", "scen", "seed"])]
    load: Option<PathBuf>,
}

fn main() -> ExitCode {
    let args = Args::parse();
    tierra_support::cli::exit(hosts::run_on(args.common.ecs, &args))
}

impl hosts::Job for &Args {
    fn run<H: Host>(self) -> Outcome {
        self.common.start_threads()?;
        let mut colony = match &self.load {
            Some(path) => Colony::<H>::load(path)?,
            None => Colony::new(self.charter()?)?,
        };
        let mut trace = self.trace.as_deref().map(Trace::create).transpose()?;
        let png = self.common.png.as_deref();
        let mut screen = png.map(|_| colony.screen()).transpose()?;

        let (mut progress, mut spent) = (Progress::new("ticks", self.ticks.into()), Duration::ZERO);
        for done in 0..=self.ticks {
            if done > 0 {
                let began = Instant::now();
                colony.tick(colony.roaming_camera())?;
                spent += began.elapsed();
            }
            if let Some(trace) = &mut trace {
                trace.add(
                    colony.sim().current_tick(),
                    colony.positions().take(colony.colonists()),
                )?;
            }
            if let Some(screen) = &mut screen {
                screen.update();
            }
            progress.update(done.into());
        }
        trace.map(Trace::finish).transpose()?;
        if let Some(path) = &self.save {
            colony.save(path)?;
        }

        let summary = self.summary(&colony, spent)?;
        if let Some((path, screen)) = png.zip(screen.as_mut()) {
            let has_tiers = !colony.is_scenario();
            colony.finish(screen)?;
            picture::draw(screen, has_tiers).save(path)?;
        }
        println!("{summary}");
        Ok(())
    }
}

impl Args {
    fn charter(&self) -> Outcome<Charter> {
        let colonists = self.agents.unwrap_or(1500);
        let [width, height] = town_for(colonists);
        let map = self.common.map_or_town(width, height)?;
        let Some(path) = &self.scen else {
            return Charter::haulers(&map, colonists, self.common.seed, self.raids);
        };
        let rows = read_scenarios(path, &map)?;
        Charter::scenario(&map, &rows, self.agents.unwrap_or(rows.len()))
    }

    fn summary<H: Host>(&self, colony: &Colony<H>, spent: Duration) -> Outcome<String> {
        let (stats, tiers) = (colony.agents().stats(), colony.sim().stats());
        let (agents, arrivals, digest) = (colony.colonists(), colony.arrivals(), colony.digest()?);
        if self.common.json {
            let caught = colony
                .caught()
                .map(|it| format!(r#""caught":{it},"#))
                .unwrap_or_default();
            return Ok(format!(
                r#"{{"agents":{agents},"arrivals":{arrivals},{caught}"digest":"{digest}"}}"#
            ));
        }
        let statuses = [
            Status::Following,
            Status::Waiting,
            Status::Planning,
            Status::Arrived,
            Status::Unreachable,
        ];
        let statuses = statuses.map(|status| format!("{} {status}", stats.count(status)));
        // The camera is tracked too, in the full tier.
        let awake = |tier| {
            tiers
                .awake(tier)
                .saturating_sub(usize::from(tier == Tier::Full))
        };
        let awake = Tier::ALL.map(|tier| format!("{} {tier}", awake(tier)));
        let lines = [
            format!(
                "{agents} colonists on {}, at tick {}\n",
                self.common.ecs,
                colony.sim().current_tick()
            ),
            match colony.caught() {
                Some(caught) => format!("arrivals  {arrivals}; raiders have caught {caught}"),
                None => format!("arrivals  {arrivals}"),
            },
            format!("now       {}", statuses.join(", ")),
            format!(
                "tiers     {}; {} asleep",
                awake.join(", "),
                tiers.asleep(TierSet::ALL)
            ),
            format!(
                "planning  {} searches, {} region repairs",
                stats.searches,
                colony.rebuilds()
            ),
            format!("time      {:.0?} a tick", spent / self.ticks.max(1)),
            format!("digest    {digest}"),
        ];
        Ok(lines.join("\n"))
    }
}
