//! A 20 Hz zone server: players ride into one town through a land of warring NPCs, and each is sent
//! what changed around it.
//!
//! `server` is the game and `npc` its one system, both the same for every ECS. `audit` plays some
//! of the clients, and checks the server against scans of the whole world.

mod audit;
mod hosts;
mod npc;
mod server;

use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use tierra::tier::TierSet;
use tierra_support::Progress;
use tierra_support::cli::{self, Ecs, Outcome};

use audit::Audit;
use hosts::Host;
use server::{DT, Server};

/// Runs a zone server as fast as it goes, checks it, and times its ticks
#[derive(Parser)]
#[command(name = "zone_server")]
struct Args {
    /// The ECS to run on
    #[arg(long, value_enum, default_value_t = Ecs::Micro)]
    ecs: Ecs,
    /// NPCs; the land grows with them
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = value_parser!(u32).range(..=10_000_000))]
    npcs: u32,
    /// Players, each an observer with a client
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = value_parser!(u32).range(1..=5_000))]
    players: u32,
    /// Ticks to run, at 20 a simulated second
    #[arg(long, value_name = "T", default_value_t = 600, value_parser = value_parser!(u32).range(100..))]
    ticks: u32,
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "K", value_parser = value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
    /// Seeds the land and everyone in it
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Prints one JSON object, which is the same on every host, in place of the times
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let args = Args::parse();
    cli::exit(match args.ecs {
        Ecs::Micro => run::<hosts::micro::Micro>(&args),
        #[cfg(feature = "hecs")]
        Ecs::Hecs => run::<hosts::hecs::Hecs>(&args),
        #[cfg(feature = "bevy")]
        Ecs::Bevy => run::<hosts::bevy::Bevy>(&args),
        #[cfg(feature = "flecs")]
        Ecs::Flecs => run::<hosts::flecs::Flecs>(&args),
        #[allow(unreachable_patterns, reason = "every host may be compiled in")]
        missing => Err(missing.not_compiled()),
    })
}

fn run<H: Host>(args: &Args) -> Outcome {
    cli::start_threads(args.threads)?;
    let mut server = Server::<H>::new(args)?;
    let mut audit = Audit::new(&server)?;
    let mut progress = Progress::new("ticks", args.ticks.into());
    let (mut total, mut worst, mut late) = (0.0, 0.0_f64, 0);

    for tick in 1..=args.ticks {
        let shot = tick == args.ticks / 2;
        if shot {
            audit.before_the_shot(&server)?;
        }
        let started = Instant::now();
        // What the clients ask for: all are in town after two thirds of the run.
        server.ride(1.5 * tick as f32 / args.ticks as f32)?;
        if shot {
            server.shoot(server.sim.id(server.hermit)?)?;
        }
        if tick == args.ticks / 6 * 5 {
            (0..server.players.len())
                .step_by(10)
                .try_for_each(|player| server.descend(player))?;
        }
        let frames = server.tick()?;
        let seconds = started.elapsed().as_secs_f64();
        (total, worst) = (total + seconds, worst.max(seconds));
        late += u32::from(seconds > DT);

        audit.after_a_tick(&mut server, &frames, shot)?;
        progress.update(tick.into());
    }

    let (sent, deaths, digest) = (audit.sent, server.deaths, audit.finish(&mut server)?);
    let [mean, worst, budget] = [total / f64::from(args.ticks), worst, DT].map(|it| it * 1e3);
    if args.json {
        println!(r#"{{"sent":{sent},"deaths":{deaths},"digest":"{digest}"}}"#);
        return Ok(());
    }
    let asleep = server.sim.stats().asleep(TierSet::ALL);
    println!(
        "{} NPCs and {} players on {}",
        args.npcs, args.players, args.ecs
    );
    println!(
        "tick: mean {mean:.2} ms, worst {worst:.2} ms; {late} of {} over {budget} ms",
        args.ticks
    );
    println!("{sent} changes sent, {deaths} deaths, {asleep} asleep at the end");
    println!("every check held; digest {digest}");
    Ok(())
}
