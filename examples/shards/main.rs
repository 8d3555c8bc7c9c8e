//! One town on several shards: as threads, or as processes that talk through a NATS server.
//!
//! `run_shard` is the whole loop of a shard, and `Scene::join` is how it starts or resumes.

#[cfg(feature = "nats")]
mod processes;
mod scene;

use std::num::NonZeroU32;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use serde::{Deserialize, Serialize};
use tierra::agent::AgentSettings;
use tierra::shard::{Channels, ShardError, ShardId, ShardStats, Transport, TransportError};
use tierra_hecs as adapter;
use tierra_support::cli::{self, Outcome};
use tierra_support::{Progress, town};

use scene::{Census, Scene};

/// Drifters and agents cross a town that several shards share.
#[derive(Parser)]
struct Args {
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=256))]
    shards: u32,
    #[arg(long, default_value_t = 600)]
    ticks: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The side of the town, in tiles
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u32).range(32..=8192))]
    size: u32,
    #[arg(long, default_value_t = 8000, value_parser = clap::value_parser!(u32).range(..1 << 30))]
    drifters: u32,
    #[arg(long, default_value_t = 1000)]
    agents: u32,
    /// The ticks between two checkpoints
    #[arg(long, default_value = "100")]
    checkpoint: NonZeroU32,
    /// The seconds that a shard waits for a neighbour or the server before it gives up
    #[arg(long, default_value_t = 60)]
    give_up: u64,
    /// Runs each shard as a process, through the server at this address (needs the feature `nats`)
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
    /// The world's name on that server, for `--shard`; by default it follows from the other flags
    #[arg(long, requires = "shard")]
    world: Option<String>,
    /// Runs only this shard, as on a machine of its own
    #[arg(long, value_name = "K", requires = "nats", conflicts_with = "kill")]
    shard: Option<u32>,
    /// Ends this shard without warning when it gets to this tick, and starts it again
    #[arg(long, value_name = "SHARD@TICK", value_parser = parse_kill)]
    kill: Option<(u32, u64)>,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
}

fn parse_kill(text: &str) -> Result<(u32, u64), &'static str> {
    let parse = |(shard, tick): (&str, &str)| shard.parse().ok().zip(tick.parse().ok());
    (text.split_once('@').and_then(parse)).ok_or("expected a shard and a tick, as in 2@300")
}

/// What one shard has at the end.
#[derive(Serialize, Deserialize)]
struct Ending {
    census: Census,
    stats: ShardStats,
}

/// Runs a shard to the last tick, or until `goes_on` says no to a tick.
fn run_shard(
    args: &Args,
    scene: &Scene,
    (id, transport): (ShardId, impl Transport),
    mut goes_on: impl FnMut(u64) -> bool,
) -> Outcome<Option<Ending>> {
    let (mut game, mut shard) = scene.join(id, transport)?;
    if shard.has_resumed() {
        eprintln!("{id} resumes at tick {}", game.sim.current_tick());
    }
    let mut progress = (id.get() == 0).then(|| Progress::new("ticks", args.ticks));
    loop {
        persist(args, id, || game.exchange(&mut shard))?;
        let tick = game.sim.current_tick();
        progress.iter_mut().for_each(|it| it.update(tick));
        if !goes_on(tick) {
            return Ok(None);
        }
        if tick >= args.ticks {
            break;
        }
        game.tick()?;
    }
    persist(args, id, || shard.flush())?;
    let (census, stats) = (game.census()?, shard.stats());
    Ok(Some(Ending { census, stats }))
}

/// Calls again while the trouble is of a kind that passes, and says what it waits for.
fn persist(args: &Args, id: ShardId, mut call: impl FnMut() -> Result<(), ShardError>) -> Outcome {
    let started = Instant::now();
    loop {
        match call() {
            Err(
                error @ (ShardError::Stalled { .. }
                | ShardError::Lost { .. }
                // Such a message stays in the inbox, so every restart would meet it again.
                | ShardError::Damaged(_)
                | ShardError::Mismatch { .. }
                | ShardError::Transport(TransportError::Unreachable(_))),
            ) if started.elapsed().as_secs() < args.give_up => eprintln!("{id}: {error}"),
            outcome => return outcome.map_err(|error| format!("{id}: {error}").into()),
        }
    }
}

fn run_threads(args: &Args, scene: &Scene) -> Outcome<Vec<Ending>> {
    let channels = Channels::new();
    let run = |id: ShardId| {
        let mut kill = args.kill.filter(|it| it.0 == id.get()).map(|it| it.1);
        loop {
            let goes_on = |tick| kill.take_if(|it| *it == tick).is_none();
            let ending = run_shard(args, scene, (id, channels.clone()), goes_on);
            if let Some(ending) = ending.map_err(|it| it.to_string())? {
                return Ok::<_, String>(ending);
            }
        }
    };
    let shards = scene.partition()?.shards();
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(shards.map(|id| scope.spawn(move || run(id))));
        let endings = threads
            .into_iter()
            .map(|it| Ok(it.join().or(Err("a shard panicked"))??));
        endings.collect()
    })
}

fn run(args: &Args) -> Outcome {
    if (args.kill).is_some_and(|(shard, tick)| shard >= args.shards || tick > args.ticks) {
        return Err("--kill names a shard or a tick that this run does not have".into());
    }
    let scene = Scene {
        map: town(args.size, args.size, args.seed),
        seed: args.seed,
        shards: args.shards,
        drifters: args.drifters,
        agents: args.agents,
        has_tiers: true,
        budget: AgentSettings::DEFAULT_BUDGET,
        checkpoint_period: args.checkpoint,
        patience: Duration::from_secs(2),
    };
    let endings = match &args.nats {
        None => run_threads(args, &scene)?,
        #[cfg(feature = "nats")]
        Some(url) => processes::run(args, &scene, url)?,
        #[cfg(not(feature = "nats"))]
        Some(_) => return Err("NATS was not compiled in; build with `--features nats`".into()),
    };
    print(args, endings);
    Ok(())
}

fn print(args: &Args, endings: Vec<Ending>) {
    let sum = |of: fn(&ShardStats) -> u64| endings.iter().map(|it| of(&it.stats)).sum::<u64>();
    let traffic = [
        ("handovers", sum(|it| it.arrived)),
        ("handover_bytes", sum(|it| it.handover_bytes)),
        ("mirrors", sum(|it| it.mirrors)),
        ("mirror_bytes", sum(|it| it.mirror_bytes)),
        ("messages", sum(|it| it.messages)),
        ("bytes", sum(|it| it.bytes)),
    ];
    let census = Census::from_iter(endings.into_iter().map(|it| it.census));
    let counts = [
        ("spawned", census.spawned as u64),
        ("entities", census.ids.len() as u64),
        ("unique_ids", census.unique_ids() as u64),
        ("arrivals", census.arrivals),
        ("lost_ns", census.lost_ns),
    ];
    let (figures, digest) = (counts.into_iter().chain(traffic), census.digest);
    if args.json {
        let fields = String::from_iter(figures.map(|(name, it)| format!("\"{name}\":{it},")));
        println!("{{{fields}\"digest\":\"{digest:016x}\"}}");
    } else {
        figures.for_each(|(name, it)| println!("{name:<15}{it}"));
        println!("{:<15}{digest:016x}", "digest");
    }
}

fn main() -> ExitCode {
    cli::exit(run(&Args::parse()))
}
