//! Runs the demo on one stage of the ladder.
#![forbid(unsafe_code)]

use std::error::Error;
use std::io::Write;

use clap::{Parser, ValueEnum};
use micro_ecs::{composed, deferred, demo, generational, identity, minimal, plain, tiered};

/// Runs the same small scene on one stage of the path from plain structs to an ECS.
#[derive(Parser)]
struct Args {
    /// How the bodies are stored.
    #[arg(long, value_enum, default_value_t = Stage::Plain)]
    stage: Stage,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    /// 1. Plain structs and a loop
    Plain,
    /// 2. Trait objects, and optional parts
    Composed,
    /// 3. Ids that are never reused
    Identity,
    /// 4. One store per component
    Minimal,
    /// 5. Generational handles
    Generational,
    /// 6. Deferred commands
    Deferred,
    /// 7. That ECS as a host for Tierra
    Tiered,
}

fn main() -> Result<(), Box<dyn Error>> {
    let lines = match Args::parse().stage {
        Stage::Plain => demo::run::<plain::Plain>()?,
        Stage::Composed => {
            let lines = demo::run::<composed::Behaviours>()?;
            assert_eq!(lines, demo::run::<composed::Parts>()?);
            lines
        }
        Stage::Identity => demo::run::<identity::Identity>()?,
        Stage::Minimal => demo::run::<minimal::Minimal>()?,
        Stage::Generational => demo::run::<generational::Generational>()?,
        Stage::Deferred => demo::run::<deferred::Deferred>()?,
        Stage::Tiered => demo::run::<tiered::Tiered>()?,
    };
    Ok(writeln!(std::io::stdout(), "{}", lines.join("\n"))?)
}
