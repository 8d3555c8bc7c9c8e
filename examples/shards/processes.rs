//! Each shard as a process of its own, with a NATS server between them.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::{env, thread};

use tierra::nats::Nats;
use tierra::shard::ShardId;
use tierra_support::cli::Outcome;

use super::scene::Scene;
use super::{Args, Ending, run_shard};

/// Tells a process that this program started its shard and its world. It then prints the number of
/// each tick, and its [`Ending`].
const ROLE: &str = "TIERRA_EXAMPLE_SHARD";

pub fn run(args: &Args, scene: &Scene, url: &str) -> Outcome<Vec<Ending>> {
    if let Some((shard, world)) = env::var(ROLE).unwrap_or_default().split_once(' ') {
        let tell = |tick| {
            println!("{tick}");
            true
        };
        let own = (ShardId::new(shard.parse()?), Nats::connect(url, world)?);
        println!(
            "{}",
            serde_json::to_string(&run_shard(args, scene, own, tell)?)?
        );
        std::process::exit(0);
    }
    if let Some(shard) = args.shard {
        let sizes = [args.shards, args.size, args.drifters, args.agents].map(|it| it.to_string());
        let name = format!("{}_{}_{}", sizes.join("_"), args.ticks, args.seed);
        let nats = Nats::connect(url, args.world.as_ref().unwrap_or(&name))?;
        let ending = run_shard(args, scene, (ShardId::new(shard), nats), |_| true)?;
        return Ok(Vec::from_iter(ending));
    }
    // A new name, so that no shard resumes what an earlier run has left on the server.
    let world = format!("example_{:016x}", fastrand::u64(..));
    let (mut shards, mut nats) = (scene.partition()?.shards(), Nats::connect(url, &world)?);
    let endings = supervise(args, &world);
    if let Err(error) = shards.try_for_each(|it| nats.delete(it)) {
        eprintln!("the streams of the world {world} are still on the server: {error}");
    }
    endings
}

/// A shard's process. It does not outlive this value.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A process's id with a line of its output, or with `None` at the end of that.
type Line = (u32, Option<String>);

fn start(shard: u32, world: &str, lines: &Sender<Line>) -> Outcome<Process> {
    let mut command = Command::new(env::current_exe()?);
    command
        .args(env::args_os().skip(1))
        .env(ROLE, format!("{shard} {world}"));
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let (id, output, lines) = (child.id(), child.stdout.take(), lines.clone());
    thread::spawn(move || {
        let all = output
            .into_iter()
            .flat_map(|it| BufReader::new(it).lines().map_while(Result::ok));
        all.map(Some)
            .chain([None])
            .try_for_each(|line| lines.send((id, line)))
    });
    Ok(Process(child))
}

fn supervise(args: &Args, world: &str) -> Outcome<Vec<Ending>> {
    let ((sender, lines), mut kill) = (channel(), args.kill);
    let processes = (0..args.shards).map(|shard| start(shard, world, &sender));
    let mut processes = processes.collect::<Outcome<Vec<_>>>()?;
    let mut endings = Vec::from_iter(processes.iter().map(|_| None));
    while endings.iter().any(Option::is_none) {
        let (id, line) = lines.recv()?;
        // What a killed process had still written counts for nothing.
        let Some(at) = processes.iter().position(|it| it.0.id() == id) else {
            continue;
        };
        match line.as_ref().map(|line| (line, line.parse::<u64>())) {
            Some((_, Ok(tick))) if kill.take_if(|it| *it == (at as u32, tick)).is_some() => {
                drop(processes.remove(at));
                eprintln!("shard {at} was killed after tick {tick}");
                processes.insert(at, start(at as u32, world, &sender)?);
            }
            Some((_, Ok(_))) => {}
            Some((line, Err(_))) => endings[at] = serde_json::from_str(line)?,
            None if endings[at].is_none() => return Err(format!("shard {at} has failed").into()),
            None => {}
        }
    }
    Ok(endings.into_iter().flatten().collect())
}
