//! The figures and the legend that the page shows beside the map.

use colony_sim::hosts::Hecs;
use colony_sim::{Role, Trade};
use serde_json::{Value, json};
use tierra::prelude::*;

use crate::overlays::tier_colour;
use crate::play::Play;

pub fn legend() -> Value {
    let haulers = Trade::ALL.map(|it| (format!("{it:?}"), it.colour()));
    let others = [Role::Cart, Role::Bird, Role::Guard, Role::Raider];
    let others = others.map(|it| (format!("{it:?}"), it.colour()));
    json!({
        "roles": ([haulers, others].concat()),
        "tiers": Tier::ALL.map(|it| (it.to_string(), tier_colour(it))),
    })
}

pub fn of(play: &Play<Hecs>) -> Value {
    let (colony, stats) = (&play.colony, play.colony.sim().stats());
    json!({
        "colonists": colony.colonists(),
        "arrivals": colony.arrivals(),
        "caught": colony.caught(),
        "raided": colony.is_raided(),
        "selected": play.selected.len(),
        "awake": Tier::ALL.map(|it| stats.awake(it)),
        "zoom": play.view.zoom,
    })
}
