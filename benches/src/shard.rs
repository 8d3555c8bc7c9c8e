//! One simulation against two shard processes, on the game of the `shards` example.

#[path = "../../examples/shards/scene.rs"]
#[allow(dead_code, reason = "the example uses the rest")]
mod scene;

use std::env;
use std::io::{BufRead, BufReader, Write, stdin};
use std::num::NonZeroU32;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde::de::DeserializeOwned;
use tierra::agent::AgentSettings;
use tierra::hecs as adapter;
use tierra::nats::Nats;
use tierra::shard::{ShardId, ShardStats};
use tierra_support::NatsServer;
use tierra_support::cli::Outcome;
use tierra_support::movingai::Map;

use self::scene::{Census, Scene};
use crate::board::{Board, Figure, maps_folder, timed, with_threads};

const ROW: &str = "shard.speedup";
/// Holds a shard's number and the server's address, in a process that is to be that shard.
const ROLE: &str = "TIERRA_BENCH_SHARD";
const SHARDS: u32 = 2;
const DRIFTERS: u32 = 100_000;
const AGENTS: u32 = 40_000;
/// The ticks before the timed ones, in which every agent gets its first route.
const WARM_UP: u32 = 600;
const ROUNDS: u32 = 9;
const TICKS: u32 = 50;

/// All simulations of a world have the same planning budget between them.
fn scene(maps: &Path, shards: u32) -> Outcome<Scene> {
    let map = Map::read(maps.join("Berlin_0_512.map"))?;
    let is_open = |x, y| map.is_open(x % map.width as i32, y % map.height as i32);
    Ok(Scene {
        map: Map::from_fn(2 * map.width, 2 * map.height, is_open),
        seed: 1,
        shards,
        drifters: DRIFTERS,
        agents: AGENTS,
        has_tiers: false,
        budget: AgentSettings::DEFAULT_BUDGET * u64::from(SHARDS / shards),
        // The one simulation does not save either.
        checkpoint_period: NonZeroU32::MAX,
        patience: Duration::from_secs(120),
    })
}

/// Prints the row. A process that the row has started runs its shard here instead, and ends.
pub fn rows(board: &mut Board) {
    if let Ok(role) = env::var(ROLE) {
        with_threads(1, || serve(&role).expect("the shard runs"));
        std::process::exit(0);
    }
    if !board.wants(ROW) {
        return;
    }
    match NatsServer::start("").expect("nats-server starts") {
        None => board.skip(ROW, "nats-server is not installed"),
        Some(server) => board.map_row(ROW, |maps| {
            with_threads(1, || race(&maps, &server.url()).expect("both sides run"))
        }),
    }
}

/// Runs as many ticks as each line of input says, and answers with the steps that agents took.
/// After a zero, it answers with its census.
fn serve(role: &str) -> Outcome {
    let (id, url) = role.split_once(' ').ok_or("no address")?;
    let scene = scene(&maps_folder().ok_or("no maps")?, SHARDS)?;
    let (mut game, mut shard) =
        scene.join(ShardId::new(id.parse()?), Nats::connect(url, "bench")?)?;
    game.exchange(&mut shard)?;
    for line in stdin().lines() {
        let (ticks, mut steps) = (line?.parse::<u32>()?, 0);
        for _ in 0..ticks {
            steps += game.tick()?;
            game.exchange(&mut shard)?;
        }
        match ticks {
            0 => println!(
                "{}",
                serde_json::to_string(&(game.census()?, shard.stats()))?
            ),
            _ => println!("{steps}"),
        }
    }
    Ok(())
}

/// A shard's process. It does not outlive this value.
struct Process(Child, BufReader<ChildStdout>);

impl Process {
    fn start(id: u32, url: &str) -> Outcome<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.arg(ROW).env(ROLE, format!("{id} {url}"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or("no output")?);
        Ok(Self(child, output))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn ask<T: DeserializeOwned>(processes: &mut [Process], ticks: u32) -> Outcome<Vec<T>> {
    for Process(child, _) in processes.iter_mut() {
        writeln!(child.stdin.as_mut().ok_or("no input")?, "{ticks}")?;
    }
    let answer = |Process(_, output): &mut Process| {
        let line = output.lines().next().ok_or("a shard has failed")??;
        Ok(serde_json::from_str(&line)?)
    };
    processes.iter_mut().map(answer).collect()
}

fn race(maps: &Path, url: &str) -> Outcome<Figure> {
    let processes = (0..SHARDS).map(|id| Process::start(id, url));
    let mut processes = processes.collect::<Outcome<Vec<_>>>()?;
    let scene = scene(maps, 1)?;
    let mut game = scene.game()?;
    scene.populate(&mut game, |_| true)?;
    let mut alone = |ticks| (0..ticks).map(|_| game.tick()).sum::<Outcome<usize>>();
    alone(WARM_UP)?;
    ask::<usize>(&mut processes, WARM_UP)?;
    let before = ask::<(Census, ShardStats)>(&mut processes, 0)?;

    let (mut times, mut steps) = ([Vec::new(), Vec::new()], [0, 0]);
    for _ in 0..ROUNDS {
        let one = timed(|| alone(TICKS));
        let two = timed(|| Ok(ask::<usize>(&mut processes, TICKS)?.into_iter().sum()));
        for (side, (taken, time)) in [one, two].into_iter().enumerate() {
            steps[side] += taken?;
            times[side].push(time.as_secs_f64() * 1e3 / f64::from(TICKS));
        }
    }
    let after = ask::<(Census, ShardStats)>(&mut processes, 0)?;
    let total = |of: fn(&ShardStats) -> u64| {
        let grown = after.iter().zip(&before).map(|(a, b)| of(&a.1) - of(&b.1));
        grown.sum::<u64>() as f64
    };
    let ticks = f64::from(ROUNDS * TICKS);
    let traffic = format!(
        "a tick has {:.0} messages, {:.0} mirrors of {:.1} bytes and {:.1} handovers of {:.0} bytes",
        total(|it| it.messages) / ticks,
        total(|it| it.mirrors) / ticks,
        total(|it| it.mirror_bytes) / total(|it| it.mirrors),
        total(|it| it.left) / ticks,
        total(|it| it.handover_bytes) / total(|it| it.left),
    );

    let (expected, found) = (
        game.census()?,
        Census::from_iter(after.into_iter().map(|it| it.0)),
    );
    let everyone = (DRIFTERS + AGENTS) as usize;
    assert_eq!((found.ids.len(), found.unique_ids()), (everyone, everyone));
    assert_eq!(
        (found.lost_ns, found.drifters_digest),
        (0, expected.drifters_digest)
    );
    // Who gives way to whom differs, so the agents agree only roughly in how much they get done.
    // The figure is charged for the steps that the shards fall short by.
    let is_as_much = |ours: f64, theirs: f64| ours >= 0.97 * theirs;
    assert!(
        is_as_much(steps[1] as f64, steps[0] as f64),
        "steps: {steps:?}"
    );
    let arrivals = [expected.arrivals, found.arrivals];
    assert!(
        is_as_much(arrivals[1] as f64, arrivals[0] as f64),
        "arrivals: {arrivals:?}"
    );

    let [one, two] = times.map(|mut all| {
        all.sort_by(f64::total_cmp);
        all[all.len() / 2]
    });
    let [steps_of_one, steps_of_two] = steps.map(|it| it as f64 / ticks);
    Ok(Figure {
        value: one / two * (steps_of_two / steps_of_one).min(1.0),
        detail: format!(
            "one simulation {one:.2} ms, two shards {two:.2} ms; {steps_of_one:.0} and \
             {steps_of_two:.0} steps in a tick, {} and {} arrivals; {traffic}",
            arrivals[0], arrivals[1]
        ),
    })
}
