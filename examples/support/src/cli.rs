//! The flags that the large examples share.

use std::error::Error;
use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::movingai::Map;

/// What an example's `run` returns.
pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Turns an error into one line on stderr, and a failing exit code.
pub fn exit(outcome: Outcome) -> ExitCode {
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Sizes rayon's global pool, by default to one thread per core.
pub fn start_threads(threads: Option<u16>) -> Outcome {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from));
    Ok(pool.build_global()?)
}

/// A host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Ecs {
    /// The home-made ECS in examples/micro_ecs
    Micro,
    /// hecs (needs the feature `hecs`)
    Hecs,
    /// bevy_ecs (needs the feature `bevy`)
    Bevy,
    /// flecs (needs the feature `flecs`)
    Flecs,
}

impl Ecs {
    /// The error for a host whose feature is off.
    pub fn not_compiled(self) -> Box<dyn Error> {
        format!("{self} was not compiled in; build with `--features {self}`").into()
    }
}

impl fmt::Display for Ecs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["micro", "hecs", "bevy", "flecs"][*self as usize])
    }
}

/// Flatten this into an example's own arguments.
#[derive(Clone, Debug, clap::Args)]
pub struct Common {
    /// The ECS to run on
    #[arg(long, value_enum, default_value_t = Ecs::Micro)]
    pub ecs: Ecs,
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub threads: Option<u16>,
    /// Seeds the generated map and everything on it
    #[arg(long, value_name = "S", default_value_t = 1)]
    pub seed: u64,
    /// A Moving AI map [default: a generated town]
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
    /// Draws the last tick to this file
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
    /// Prints one JSON object in place of the summary
    #[arg(long)]
    pub json: bool,
}

impl Common {
    /// Sizes rayon's global pool.
    pub fn start_threads(&self) -> Outcome {
        start_threads(self.threads)
    }

    /// The map that was asked for, or a generated town of this size.
    pub fn map_or_town(&self, width: u32, height: u32) -> Outcome<Map> {
        match &self.map {
            Some(path) => Ok(Map::read(path)?),
            None => Ok(crate::town(width, height, self.seed)),
        }
    }
}
