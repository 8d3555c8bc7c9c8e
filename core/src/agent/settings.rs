//! The choices that are fixed when agents are set up.

use super::AgentError;
use crate::path::Hexes;
use crate::sim::RealmId;
use crate::tier::TierSet;

/// Settings of an [`Agents`](super::Agents). Mistakes are reported when that is built.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct AgentSettings {
    pub(super) realm: RealmId,
    pub(super) tile_size: f64,
    pub(super) origin: [f64; 3],
    pub(super) y_up: bool,
    pub(super) hexes: Option<Hexes>,
    pub(super) smooth_positions: bool,
    /// By tier. Agents stand still where there is none.
    pub(super) periods: [Option<u32>; 4],
    pub(super) budget: u64,
    pub(super) max_fields: usize,
    pub(super) swaps: bool,
    pub(super) step_aside: bool,
    pub(super) patience: u16,
    pub(super) spawn_radius: u8,
    pub(super) exact_routes: bool,
    traffic_guidance: bool,
}

impl AgentSettings {
    /// The default planning budget: about a millisecond of work.
    pub const DEFAULT_BUDGET: u64 = 32_000;

    /// The defaults, which each setter names.
    pub fn new() -> Self {
        Self {
            realm: RealmId::MAIN,
            tile_size: 1.0,
            origin: [0.0; 3],
            y_up: false,
            hexes: None,
            smooth_positions: false,
            periods: [64, 16, 4, 1].map(Some),
            budget: Self::DEFAULT_BUDGET,
            max_fields: 8,
            swaps: true,
            step_aside: true,
            patience: 16,
            spawn_radius: 0,
            exact_routes: false,
            traffic_guidance: true,
        }
    }

    /// The realm that the tile world lies in; the main one by default.
    pub fn realm(mut self, realm: RealmId) -> Self {
        self.realm = realm;
        self
    }

    /// The side of a tile in the units of positions; 1 by default.
    pub fn tile_size(mut self, size: f64) -> Self {
        self.tile_size = size;
        self
    }

    /// The position of the lowest corner of tile (0, 0, 0); zero by default. For 2D positions,
    /// the last number is unused.
    pub fn origin(mut self, origin: [f64; 3]) -> Self {
        self.origin = origin;
        self
    }

    /// In a 3D grid, lays the tiles' x and y on the positions' x and z, and their z on y. A flat
    /// grid needs no such call: tiles lie in its plane.
    pub fn y_up(mut self) -> Self {
        self.y_up = true;
        self
    }

    /// Makes the tiles hexes, which every class must then walk with [`Moves::Hex`](crate::path::Moves).
    /// As in the `hexx` crate, [`tile_size`](Self::tile_size) is the distance from the centre of a hex
    /// to a corner, and [`origin`](Self::origin) is the centre of hex (0, 0).
    pub fn hexes(mut self, hexes: Hexes) -> Self {
        self.hexes = Some(hexes);
        self
    }

    /// Whether the position of an agent that moves in every tick is written in every tick, as far
    /// along its step as it has got. By default it is the centre of its tile, as it is in far tiers.
    pub fn smooth_positions(mut self, smooth: bool) -> Self {
        self.smooth_positions = smooth;
        self
    }

    /// Moves the agents in `tiers` once every `period` ticks, by all the steps that are due. The
    /// defaults are 1, 4, 16 and 64, from the full tier down.
    pub fn every(self, tiers: impl Into<TierSet>, period: u32) -> Self {
        self.with_period(tiers.into(), Some(period))
    }

    /// Stops the agents in `tiers`. Their time there is dropped. They still make way for others.
    pub fn freeze(self, tiers: impl Into<TierSet>) -> Self {
        self.with_period(tiers.into(), None)
    }

    /// The work that planning may do in a tick. A unit is about one tile of an A* search.
    pub fn budget(mut self, units: u64) -> Self {
        self.budget = units;
        self
    }

    /// The most distance fields to keep for shared goals; 8 by default. Each takes up to 8 bytes
    /// per tile.
    pub fn max_fields(mut self, fields: usize) -> Self {
        self.max_fields = fields;
        self
    }

    /// Whether two agents may trade tiles in one step, as they may by default.
    pub fn swaps(mut self, allowed: bool) -> Self {
        self.swaps = allowed;
        self
    }

    /// Whether agents that are arrived, idle or without a route make way, as they do by default.
    /// If not, others walk round them.
    pub fn step_aside(mut self, allowed: bool) -> Self {
        self.step_aside = allowed;
        self
    }

    /// The turns in a row that an agent waits before it reports a blockage and looks for another
    /// way; 16 by default.
    pub fn patience(mut self, turns: u16) -> Self {
        self.patience = turns;
        self
    }

    /// How far along each axis a new agent may be put from a tile that is taken, reserved or
    /// blocked. It reports [`Displaced`](super::EventKind::Displaced). By default it is parked.
    pub fn spawn_radius(mut self, tiles: u8) -> Self {
        self.spawn_radius = tiles;
        self
    }

    /// Whether every route is a cheapest one, however long agents have to wait for it. By default
    /// they set out on a near-optimal one when the planner is busy. This turns guidance off too.
    pub fn exact_routes(mut self, exact: bool) -> Self {
        self.exact_routes = exact;
        self
    }

    /// Whether agents that a crowd hinders get routes that avoid its traffic, as they do by default.
    pub fn traffic_guidance(mut self, guided: bool) -> Self {
        self.traffic_guidance = guided;
        self
    }

    pub(super) fn guides_traffic(&self) -> bool {
        self.traffic_guidance && !self.exact_routes
    }

    fn with_period(mut self, tiers: TierSet, period: Option<u32>) -> Self {
        for tier in tiers.iter() {
            self.periods[tier as usize] = period;
        }
        self
    }

    pub(super) fn check(&self) -> Result<(), AgentError> {
        if !(self.tile_size.is_finite() && self.tile_size > 0.0) {
            return Err(AgentError::TileSize(self.tile_size));
        }
        if !self.origin.iter().all(|value| value.is_finite()) {
            return Err(AgentError::Origin(self.origin));
        }
        let zeroes = [
            (self.periods.contains(&Some(0)), "a period"),
            (self.budget == 0, "the planning budget"),
            (self.patience == 0, "patience"),
        ];
        match zeroes.into_iter().find(|&(is_zero, _)| is_zero) {
            Some((_, name)) => Err(AgentError::Zero(name)),
            None => Ok(()),
        }
    }
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self::new()
    }
}
