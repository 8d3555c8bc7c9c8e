//! Answers every scenario of a Moving AI benchmark with an optimal eight-way path.
//!
//! ```sh
//! cargo run --release --example scen -- MAP SCEN [--paths]
//! ```

use std::error::Error;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use tierra::path::{MovementClass, Moves, Passable, Path, Pathfinder};
use tierra::tile::{Shape, World, schema};
use tierra_support::movingai::{Map, read_scenarios};

schema! { struct Terrain { Open: bool } }

/// Prints one line for each scenario: its eight-way cost, or `unreachable`.
#[derive(Parser)]
struct Args {
    /// A Moving AI `.map` file.
    map: PathBuf,
    /// A `.scen` file for that map.
    scen: PathBuf,
    /// After each cost, print every tile of the path as `x,y`.
    #[arg(long)]
    paths: bool,
}

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has seen enough.
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &Args) -> Result<(), Box<dyn Error>> {
    let map = Map::read(&args.map)?;
    let scenarios = read_scenarios(&args.scen, &map)?;
    let mut world = World::<Terrain>::dense(Shape::flat([map.width, map.height], [32, 32])?)?;
    for tile in map.open_tiles() {
        world.set::<Open>(tile, true)?;
    }

    let began = Instant::now();
    let mut paths = Pathfinder::new(
        &world,
        MovementClass::new(Moves::Eight, Passable::is::<Open>()),
    )?;
    eprintln!(
        "prepared {} x {} tiles in {:.2?}",
        map.width,
        map.height,
        began.elapsed()
    );

    let mut out = BufWriter::new(io::stdout().lock());
    let (mut searching, mut reported, mut found) = (Duration::ZERO, Instant::now(), 0);
    for (done, scenario) in scenarios.iter().enumerate() {
        if reported.elapsed() >= Duration::from_secs(1) {
            eprintln!("{done} of {} scenarios", scenarios.len());
            reported = Instant::now();
        }
        let began = Instant::now();
        let path = paths.find(&world, scenario.start, scenario.goal)?.path();
        searching += began.elapsed();
        found += usize::from(path.is_some());
        print(&mut out, path, args.paths)?;
    }
    out.flush()?;

    let (count, each) = (
        scenarios.len(),
        searching.div_f64(scenarios.len().max(1) as f64),
    );
    eprintln!(
        "{count} scenarios, {} unreachable, {each:.2?} a query",
        count - found
    );
    Ok(())
}

fn print(out: &mut impl Write, path: Option<&Path>, with_tiles: bool) -> io::Result<()> {
    let Some(path) = path else {
        return writeln!(out, "unreachable");
    };
    write!(out, "{:.4}", path.cost())?;
    if with_tiles {
        for tile in path {
            write!(out, " {},{}", tile.x, tile.y)?;
        }
    }
    writeln!(out)
}
