//! The colony, live in a window. What you look at is what runs at full rate.

mod window;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use colony_sim::{Charter, Colony, Host, hosts, town_for};
use eframe::egui::ViewportBuilder;
use tierra_support::cli::{Ecs, Outcome};
use tierra_support::movingai::Map;

use window::{app, panels};

/// Opens the colony in a window
#[derive(Parser)]
#[command(name = "viewer")]
struct Args {
    /// The ECS to run on
    #[arg(long, value_enum, default_value_t = Ecs::Micro)]
    ecs: Ecs,
    /// Colonists
    #[arg(long, value_name = "N", default_value_t = 1500)]
    agents: usize,
    /// Raiders chase colonists, who flee, while guards hold doors
    #[arg(long)]
    raids: bool,
    /// Seeds the generated map and everything on it
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// A Moving AI map [default: a generated town]
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
}

fn main() -> ExitCode {
    let args = Args::parse();
    tierra_support::cli::exit(hosts::run_on(args.ecs, args))
}

impl hosts::Job for Args {
    fn run<H: Host>(self) -> Outcome {
        let [width, height] = town_for(self.agents);
        let map = match &self.map {
            Some(path) => Map::read(path)?,
            None => tierra_support::town(width, height, self.seed),
        };
        let colony = Colony::<H>::new(Charter::haulers(&map, self.agents, self.seed, self.raids)?)?;
        let viewer = app::Viewer::new(colony, self.ecs)?;
        let window = ViewportBuilder::default().with_inner_size([1440.0, 900.0]);
        let options = eframe::NativeOptions {
            viewport: window.with_min_inner_size([1000.0, 500.0]),
            ..Default::default()
        };
        let opened = eframe::run_native(
            "Tierra colony",
            options,
            Box::new(|creation| {
                panels::set_style(&creation.egui_ctx);
                Ok(Box::new(viewer))
            }),
        );
        Ok(opened.map_err(|error| format!("cannot open a window: {error}"))?)
    }
}
