//! Shows what splits a flecs world into tables, Tierra's markers included, and can serve that world
//! to the Flecs Explorer.
//!
//! `cargo run --features flecs --example flecs_storage`
//! `cargo run --features flecs-explorer --example flecs_storage -- --explorer`

use std::error::Error;
use std::process::ExitCode;

use clap::Parser;
use tierra::flecs::flecs_ecs::{self, prelude::*};
use tierra::flecs::{Sim, storage_report};
use tierra::prelude::*;

/// Prints the storage report of a small flecs world that runs on Tierra.
#[derive(Parser)]
struct Args {
    /// Then keep running, and serve flecs's REST and statistics modules on 127.0.0.1.
    #[arg(long)]
    explorer: bool,
    /// The port to serve on.
    #[arg(long, default_value_t = 27750, requires = "explorer")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    port: u16,
    /// Stop serving after this many ticks, at 60 a second.
    #[arg(long, requires = "explorer")]
    ticks: Option<u64>,
}

#[derive(Component)]
#[flecs(meta)]
struct Position {
    x: f32,
    y: f32,
}

impl PositionComponent for Position {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        [self.x, self.y]
    }

    fn set_position(&mut self, [x, y]: [f32; 2]) {
        *self = Self { x, y };
    }
}

#[derive(Component)]
struct Wounded;

#[derive(Component)]
struct Follows;

const DT: f32 = 1.0 / 60.0;

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &Args) -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    if args.explorer {
        serve(&world, args.port)?;
    }
    let mut sim = Sim::<Position>::new(Grid::flat([-512.0; 2], [512.0; 2], 32.0)?, Sweep::All)?;
    let circle = sim.dispatch(
        "circle",
        Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 30),
    )?;
    let in_view = Zone::sphere([200.0, 0.0], 120.0)?;
    sim.tiers().reset(Tier::Coarse).promote(in_view, Tier::Full);

    // Each leader, the tag and Tierra's marker multiply: 6 x 2 x 2 tables of followers.
    let leaders = [(); 6].map(|()| world.entity().id());
    let mut rng = fastrand::Rng::with_seed(1);
    for index in 0..6000 {
        let [x, y] = [(); 2].map(|()| rng.f32() * 700.0 - 350.0);
        let follower = world.entity().set(Position { x, y });
        let follower = follower.add((Follows::id(), leaders[index % leaders.len()]));
        let follower = follower.add_if(Wounded::id(), index % 5 == 0).id();
        sim.track(&mut world, follower)?;
    }

    let mut tick = |world: &mut World| -> Result<(), SimError> {
        sim.tick(world, DT)?;
        sim.query::<&mut Position>(world, circle)?
            .for_each(|at, step| {
                let (sin, cos) = (0.1 * step.dt).sin_cos();
                at.set_position([at.x * cos - at.y * sin, at.x * sin + at.y * cos]);
            });
        Ok(())
    };
    tick(&mut world)?;
    println!("{}", storage_report(&world));

    if args.explorer {
        let address = format!("127.0.0.1:{}", args.port);
        println!("\nServing on {address}. Open https://www.flecs.dev/explorer/?host={address}");
        world.set_target_fps(1.0 / DT);
        for _ in 0..args.ticks.unwrap_or(u64::MAX) {
            tick(&mut world)?;
            // This answers the requests, and keeps the pace.
            if !world.progress() {
                break;
            }
        }
    }
    Ok(())
}

#[cfg(feature = "flecs-explorer")]
#[allow(
    unsafe_code,
    reason = "flecs_ecs has no safe way to give the server an address"
)]
fn serve(world: &World, port: u16) -> Result<(), String> {
    // flecs would move on to another port, and say so only in its log.
    let free = std::net::TcpListener::bind(("127.0.0.1", port)).map(drop);
    free.map_err(|error| format!("cannot serve on 127.0.0.1:{port}: {error}"))?;

    world.import::<flecs_ecs::addons::stats::Stats>();
    // Without an address it listens on every interface, and any client may change the world.
    let ipaddr = c"127.0.0.1".as_ptr().cast_mut();
    let rest = flecs::rest::Rest {
        port,
        ipaddr,
        ..Default::default()
    };
    let id = world.component_id::<flecs::rest::Rest>();
    // SAFETY: `rest` has the component's type, and this call copies the string. `World::set`
    // would move the pointer in instead, and flecs would later free the literal.
    unsafe {
        world
            .entity_from_id(id)
            .set_ptr(id, (&raw const rest).cast())
    };
    Ok(())
}

#[cfg(not(feature = "flecs-explorer"))]
fn serve(_: &World, _: u16) -> Result<(), String> {
    Err("--explorer needs a build with `--features flecs-explorer`".into())
}
