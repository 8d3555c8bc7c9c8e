//! A new colony, from a map and perhaps a scenario.

use std::collections::HashMap;

use tierra::path::{Moves, Pathfinder};
use tierra::tile::World;
use tierra_support::cli::Outcome;
use tierra_support::movingai::{Map, Scenario};

use crate::cast::{self, Extra};
use crate::hauling::{Colonist, Hauling};
use crate::land::{self, Land, Place, Site};

/// All that a colony starts from.
#[derive(Debug)]
pub struct Charter {
    pub(crate) tiles: World<Land>,
    pub(crate) hauling: Hauling,
    pub(crate) extras: Vec<Extra>,
    pub(crate) raids: bool,
}

impl Charter {
    /// Sites, and this many colonists at home. Islands are settled only once the mainland is full.
    pub fn haulers(map: &Map, agents: usize, seed: u64, raids: bool) -> Outcome<Self> {
        check_room(map, agents)?;
        let mut tiles = land::tiles_of(map)?;
        let mut paths = Pathfinder::new(&tiles, land::on_foot(Moves::Eight))?;
        let (mut homes, islands) = land::mainland(map, paths.sync(&tiles)?);

        let mut rng = fastrand::Rng::with_seed(seed);
        let places = Place::lay_out(map, &homes, (agents / 200).max(2), &mut rng);
        for place in &places {
            for &tile in &place.tiles {
                tiles.set::<Site>(tile, place.kind)?;
            }
        }
        cast::shuffle(&mut homes, &mut rng);
        homes.extend(islands);
        let colonist = |&home| Colonist::new(home, None, rng.u64(..7));
        let colonists = homes[..agents].iter().map(colonist).collect();
        let mut hauling = Hauling::new(seed, places, colonists);
        for who in 0..agents {
            hauling.set_due(who, Some(rng.u64(1..=20)));
        }
        Self::furnished(tiles, hauling, raids)
    }

    /// Adds roads, mud and the extras, unless it is a scenario.
    pub(crate) fn furnished(
        mut tiles: World<Land>,
        hauling: Hauling,
        raids: bool,
    ) -> Outcome<Self> {
        let (mut rng, mut extras) = (crate::dice(hauling.seed, u64::MAX - 1, 0), Vec::new());
        if !hauling.is_scenario() {
            land::pave(&mut tiles, &mut rng)?;
            extras = cast::hire(
                &tiles,
                &hauling.places,
                hauling.colonists.len(),
                raids,
                &mut rng,
            );
        }
        Ok(Self {
            tiles,
            hauling,
            extras,
            raids,
        })
    }

    /// Agents with the starts and goals of the first rows of a scenario. They move four-way, one
    /// tile a tick, and never swap. Nothing is built.
    pub fn scenario(map: &Map, rows: &[Scenario], agents: usize) -> Outcome<Self> {
        check_room(map, agents)?;
        let too_few = || {
            format!(
                "{agents} agents need as many rows, but the scenario has {}",
                rows.len()
            )
        };
        let rows = rows.get(..agents).ok_or_else(too_few)?;
        let mut starts = HashMap::new();
        for (number, row) in (1..).zip(rows) {
            for (name, [x, y]) in [("start", row.start), ("goal", row.goal)] {
                if !map.is_open(x, y) {
                    return Err(format!(
                        "scenario row {number} has its {name} on a wall, at ({x}, {y})"
                    )
                    .into());
                }
            }
            if let Some(earlier) = starts.insert(row.start, number) {
                let [x, y] = row.start;
                return Err(format!(
                    "scenario rows {earlier} and {number} have the same start, ({x}, {y})"
                )
                .into());
            }
        }
        let colonist = |row: &Scenario| Colonist::new(row.start, Some(row.goal), 0);
        let hauling = Hauling::new(0, Vec::new(), rows.iter().map(colonist).collect());
        Self::furnished(land::tiles_of(map)?, hauling, false)
    }
}

fn check_room(map: &Map, agents: usize) -> Outcome {
    match map.open_tiles().count() {
        open if open < agents => {
            Err(format!("{agents} agents need as many open tiles, but the map has {open}").into())
        }
        _ => Ok(()),
    }
}
