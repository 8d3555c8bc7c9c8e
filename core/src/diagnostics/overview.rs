//! Every counter in one value.

use crate::agent::{AgentHost, AgentStats, Agents};
use crate::host::AgentStorage;
use crate::path::CacheStats;
use crate::sim::state::State;
use crate::sim::{Costs, RealmId, Sim, Stats};
use crate::space::UpkeepStats;
use crate::tile::{Schema, World};

/// A snapshot of a simulation's counters, and of the parts that are added to it.
///
/// ```
/// # use tierra_core::{diagnostics::Overview, tile::{World, schema, shape}};
/// # schema! { struct Terrain { Wall: bool } }
/// let tiles = World::<Terrain>::dense(shape!([64, 64], [16, 16]))?;
/// // With a simulation: `sim.overview().with_agents(&agents).with_tiles(&tiles)`.
/// let overview = Overview::default().with_tiles(&tiles);
/// assert_eq!(overview.chunks, 16);
/// assert!(overview.memory.total() > 64 * 64);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overview {
    /// The current tick.
    pub tick: u64,
    /// Tiers, sleepers and migrations.
    pub sim: Stats,
    /// What the previous tick cost.
    pub costs: Costs,
    /// The cluster upkeep of each realm that has a neighbour index.
    pub neighbours: Vec<(RealmId, UpkeepStats)>,
    /// Searches, the planning backlog and blocked agents.
    pub agents: Option<AgentStats>,
    /// The sum over the game's own route and field caches.
    pub caches: CacheStats,
    /// Resident tile chunks.
    pub chunks: usize,
    /// Heap bytes.
    pub memory: Memory,
}

/// Estimated heap bytes by part, without the host's columns or short-lived buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Ids, cells, tiers, sleep, owed time and entity deltas.
    pub sim: usize,
    /// Neighbour indexes.
    pub neighbours: usize,
    /// Resident tile chunks.
    pub tiles: usize,
    /// Agents, with their routes, fields and pathfinders.
    pub agents: usize,
    /// The game's own route and field caches.
    pub caches: usize,
}

impl Memory {
    /// All parts together.
    pub fn total(&self) -> usize {
        self.sim + self.neighbours + self.tiles + self.agents + self.caches
    }
}

impl Overview {
    /// Adds the counters of the simulation's agents.
    #[must_use]
    pub fn with_agents<S: AgentHost, T: Schema>(mut self, agents: &Agents<S, T>) -> Self {
        let stats = agents.stats();
        (self.agents, self.memory.agents) = (Some(stats), stats.bytes);
        self
    }

    /// Adds a tile world.
    #[must_use]
    pub fn with_tiles<T: Schema>(mut self, tiles: &World<T>) -> Self {
        self.chunks += tiles.chunks().len();
        self.memory.tiles += tiles.resident_bytes();
        self
    }

    /// Adds the counters of a route or field cache.
    #[must_use]
    pub fn with_cache(mut self, cache: CacheStats) -> Self {
        self.caches.hits += cache.hits;
        self.caches.misses += cache.misses;
        self.caches.entries += cache.entries;
        self.caches.bytes += cache.bytes;
        self.memory.caches += cache.bytes;
        self
    }
}

impl<S: AgentStorage> Sim<S> {
    /// All of the simulation's counters. The cost follows the number of occupied cells.
    pub fn overview(&self) -> Overview {
        let upkeep = |realm| Some((realm, self.upkeep_stats(realm).ok()?));
        let neighbours: Vec<_> = self.realms().filter_map(upkeep).collect();
        Overview {
            tick: self.current_tick(),
            sim: self.stats(),
            costs: self.costs().clone(),
            memory: Memory {
                sim: heap_bytes(State::of(self)),
                neighbours: State::of(self).neighbours.bytes(),
                ..Memory::default()
            },
            neighbours,
            ..Overview::default()
        }
    }
}

fn heap_bytes(state: &State) -> usize {
    let parts = [
        state.roster.bytes(),
        state.realms.bytes(),
        state.activities.bytes(),
        state.late_markers.bytes(),
        state.scanned.bytes(),
        state.dispatches.iter().map(|it| it.bytes()).sum(),
        state.sleep.as_ref().map_or(0, |it| it.bytes()),
        state.feed.as_ref().map_or(0, |it| it.bytes()),
    ];
    parts.iter().sum()
}
