//! The viewer as a WebAssembly module, for the page in `site`. The page sends requests as JSON.

mod address;
mod bridge;
mod shapes;
mod status;

use colony_sim::hosts::Hecs;
use colony_sim::{Charter, Colony, town_for};
use emath::{Pos2, Rect};
use serde::Deserialize;
use serde_json::{Value, json};
use tierra_support::cli::Outcome;

use crate::play::{Overlays, Play};
use address::Address;

/// A point of the canvas, in CSS pixels.
type Point = [f32; 2];

/// The pixels to a tile at which a canvas of this width starts: a phone shows about 50 tiles.
fn first_zoom(width: f32) -> f32 {
    (width / 150.0).clamp(7.5, 12.0)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    /// Founds the colony that the address asks for, or resumes the save that comes with it.
    Open {
        parameters: Vec<(String, String)>,
        resume: bool,
        width: f32,
    },
    /// Runs one more tick of a colony that is not drawn, or gives its digest.
    Step,
    Save,
    Act(Action),
    /// Lets time pass, and draws.
    Frame {
        seconds: f32,
        speed: f64,
        size: Point,
        overlays: Overlays,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Action {
    Pan(Point),
    Zoom(f32, Point),
    Lasso(Point, Point),
    Send(Point),
    Wall(Point),
    Erase(Point),
    Release,
    Deselect,
    Raid,
}

/// An answer, and the bytes that go with it.
type Reply = (Value, Vec<u8>);

#[derive(Default)]
enum Page {
    #[default]
    Blank,
    /// With the ticks that are still to run.
    Undrawn(Box<Colony<Hecs>>, u32),
    Live(Box<Play<Hecs>>),
}

impl Page {
    fn answer(&mut self, request: Request, attachment: &[u8]) -> Outcome<Reply> {
        let plain = |value| Ok((value, Vec::new()));
        match (request, &mut *self) {
            (
                Request::Open {
                    parameters,
                    resume,
                    width,
                },
                _,
            ) => {
                let address = Address::parse(&parameters)?;
                *self = Self::open(&address, resume.then_some(attachment), width)?;
                let (ticks, legend) = (address.ticks, status::legend());
                plain(json!({ "ticks": ticks, "unknown": address.unknown, "legend": legend }))
            }
            (Request::Step, Self::Undrawn(colony, 0)) => plain(json!({
                "digest": colony.digest()?.to_string(),
                "agents": colony.colonists(),
                "arrivals": colony.arrivals(),
                "tick": colony.sim().current_tick(),
            })),
            (Request::Step, Self::Undrawn(colony, left)) => {
                colony.tick(colony.roaming_camera())?;
                *left -= 1;
                plain(json!({ "left": left }))
            }
            (Request::Save, Self::Undrawn(colony, _)) => Ok((Value::Null, colony.to_bytes()?)),
            (Request::Save, Self::Live(play)) => Ok((Value::Null, play.colony.to_bytes()?)),
            (Request::Act(action), Self::Live(play)) => plain(act(play, action)?),
            (
                Request::Frame {
                    seconds,
                    speed,
                    size,
                    overlays,
                },
                Self::Live(play),
            ) => {
                play.view.frame = Rect::from_min_size(Pos2::ZERO, size.into());
                play.overlays = overlays;
                play.clock.set_paused(speed == 0.0);
                if speed != 0.0 {
                    play.clock.set_speed(speed)?;
                }
                play.advance(seconds)?;
                Ok((status::of(play), shapes::encode(&play.picture()?)))
            }
            _ => Err("no colony is open for that".into()),
        }
    }

    fn open(address: &Address, save: Option<&[u8]>, width: f32) -> Outcome<Self> {
        // A visitor can always start a raid. A digest has raiders only if it asks, as `colony` does.
        let has_raiders = address.raids || address.ticks.is_none();
        let mut colony = match save {
            Some(bytes) => Colony::from_bytes(bytes)?,
            None => {
                let (agents, seed) = (address.agents, address.seed);
                let [width, height] = town_for(agents);
                let map = tierra_support::town(width, height, seed);
                Colony::new(Charter::haulers(&map, agents, seed, has_raiders)?)?
            }
        };
        if let Some(ticks) = address.ticks {
            return Ok(Self::Undrawn(colony.into(), ticks));
        }
        if !address.raids {
            colony.keep_peace();
        }
        let mut play = Play::new(colony)?;
        play.view.zoom = first_zoom(width);
        Ok(Self::Live(play.into()))
    }
}

fn act(play: &mut Play<Hecs>, action: Action) -> Outcome<Value> {
    match action {
        Action::Pan(by) => play.view.pan(by.into()),
        Action::Zoom(factor, anchor) => play.view.zoom_by(factor, anchor.into()),
        Action::Lasso(from, to) => play.drag_lasso(from.into(), to.into()),
        Action::Send(to) => return Ok(json!({ "sent": play.send(to.into())? })),
        Action::Wall(at) => play.drag_wall(at.into(), true)?,
        Action::Erase(at) => play.drag_wall(at.into(), false)?,
        Action::Release => play.release(),
        Action::Deselect => play.selected.clear(),
        Action::Raid => play.start_raid()?,
    }
    Ok(Value::Null)
}
