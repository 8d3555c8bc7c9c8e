//! Adds up what each tier cost, and prints it.

use std::time::Duration;

use tierra::prelude::*;
use tierra::sim::{Costs, Stats};
use tierra_support::Digest;
use tierra_support::cli::Common;

#[derive(Default)]
pub struct Summary {
    /// Of every final position.
    pub digest: Digest,
    pub stats: Stats,
    ticks: u32,
    visits: [usize; 4],
    times: [Duration; 4],
    first_boundary: Duration,
    overhead: Duration,
}

impl Summary {
    /// Adds the costs of the tick numbered `tick`.
    pub fn add(&mut self, tick: u32, costs: &Costs) {
        self.ticks = tick;
        for tier in Tier::ALL {
            self.visits[tier as usize] += costs.visits(tier);
            self.times[tier as usize] += costs.time(tier);
        }
        match tick {
            1 => self.first_boundary = costs.overhead(),
            _ => self.overhead += costs.overhead(),
        }
    }

    pub fn updates(&self) -> usize {
        self.visits.iter().sum()
    }

    pub fn print(&self, args: &Common) {
        let (stats, digest) = (&self.stats, self.digest);
        let (entities, ticks, updates) = (stats.entities, self.ticks, self.updates());
        if args.json {
            return println!(
                r#"{{"entities":{entities},"updates":{updates},"digest":"{digest}"}}"#
            );
        }
        let micros = |total: Duration, ticks: u32| (total / ticks.max(1)).as_secs_f64() * 1e6;
        println!(
            "{entities} walkers on {}, {ticks} ticks, sweep off\n",
            args.ecs
        );
        println!("tier        entities  updates/tick    µs/tick");
        for tier in Tier::ALL {
            let visits = self.visits[tier as usize] / ticks.max(1) as usize;
            let time = micros(self.times[tier as usize], ticks);
            println!("{tier:<8}{:>12}{visits:>14}{time:>11.1}", stats.awake(tier));
        }
        println!(
            "{:<34}{:>11.1}\n",
            "tiers, markers and re-binning",
            micros(self.overhead, ticks.saturating_sub(1))
        );
        println!(
            "The first tick tracked everyone in {:.0?}.",
            self.first_boundary
        );
        println!(
            "{updates} updates in place of {}; digest {digest}",
            entities as u64 * u64::from(ticks)
        );
    }
}
