//! A simulation in format 1. It names entities by slot.
#![allow(dead_code, reason = "postcard must read a field to get past it")]

mod convert;

use std::time::Duration;

use serde::Deserialize;

use super::Tier;

#[derive(Deserialize)]
pub(in crate::save) struct Body {
    tick: u64,
    now: i64,
    next_id: u64,
    next_realm: u32,
    sweep_cursor: u32,
    ring_scale: f64,
    realms: Vec<(RealmId, Grid, SavedPaint)>,
    /// The occupied cells, each with the tier that observers hold it at.
    cells: Vec<(RealmId, Cell, Tier)>,
    slots: Vec<Option<Slot>>,
    joining: Vec<(u32, RealmId)>,
    requests: Vec<(Request, u32)>,
    timers: Vec<(u64, u32)>,
    pins: Pins,
    clusters: Option<Vec<SavedCluster>>,
    systems: Vec<SavedSystem>,
    neighbours: SavedNearby,
}

#[derive(Clone, Copy, Deserialize)]
struct RealmId(u32);

#[derive(Clone, Copy, Deserialize)]
struct Cell {
    x: u32,
    y: u32,
    z: u32,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename = "Wire")]
struct Grid {
    min: [f64; 3],
    size: [u32; 3],
    cell_size: f64,
    margin: f64,
    flat_axis: Option<u8>,
}

#[derive(Clone, Copy, Deserialize)]
struct Slot {
    id: u64,
    /// False for an entity that is gone, but holds its place until the next tick.
    live: bool,
    /// A position in [`Body::cells`].
    cell: Option<u32>,
    categories: u32,
}

#[derive(Clone, Copy, Deserialize)]
enum Request {
    Moved,
    Sleep,
    Wake,
    WakeAt(u64),
}

#[derive(Deserialize)]
struct SavedPaint {
    in_force: (Tier, Vec<Stroke>),
    pins: Vec<Stroke>,
    watchers: Vec<Watcher>,
    assigned: (Tier, Vec<Stroke>),
}

#[derive(Clone, Copy, Deserialize)]
struct Stroke {
    shape: Shape,
    tier: Tier,
    replaces: bool,
}

#[derive(Clone, Copy, Deserialize)]
enum Shape {
    Cells(CellRange),
    Sphere([f64; 3], f64),
}

#[derive(Clone, Copy, Deserialize)]
struct CellRange {
    min: Cell,
    max: Cell,
}

#[derive(Deserialize)]
struct Watcher {
    centre: [f64; 3],
    /// Squared enter and leave distances from the dormant tier up; negative where there is no ring.
    squares: [(f64, f64); 4],
    reach: f64,
}

#[derive(Deserialize)]
struct Pins {
    holds: Vec<Hold>,
    next: u64,
}

#[derive(Deserialize)]
struct Hold {
    pin: Pin,
    held: Held,
    tier: Tier,
    /// `u64::MAX` stands for never.
    until: u64,
}

#[derive(Deserialize)]
struct Pin(u64);

#[derive(Clone, Copy, Deserialize)]
enum Held {
    Region(RealmId, Shape),
    Entity { slot: u32, id: u64 },
}

#[derive(Deserialize)]
struct SavedCluster {
    taken: u16,
    /// Each member's slot and last position.
    members: Vec<(u32, [f64; 3])>,
    asleep: bool,
    active: u64,
    woke: u64,
    due: Option<u64>,
    rank: u32,
}

#[derive(Deserialize)]
struct SavedSystem {
    name: String,
    realm: Option<RealmId>,
    ran: bool,
    ledger: SavedLedger,
}

#[derive(Deserialize)]
struct SavedLedger {
    catch_up: bool,
    max_step: Option<Duration>,
    opened: i64,
    runs: u64,
    /// The time of each bucket's last visit, by tier. A tier's period is its number of clocks.
    clocks: [Vec<i64>; 4],
    /// By slot, what is owed beyond the time on the entity's clock.
    balances: Vec<i64>,
}

#[derive(Deserialize)]
struct SavedNearby {
    /// Each index with its realm, and whether a tick has filled it.
    indexes: Vec<(RealmId, bool, SavedIndex)>,
    recategorised: Vec<u32>,
}

#[derive(Deserialize)]
struct SavedIndex {
    upkeep: Upkeep,
    deep: bool,
    trees: Vec<SavedTree>,
    free_trees: Vec<u32>,
    free_clusters: Vec<u32>,
    queue: Vec<(u32, Nomination)>,
    debt: u64,
    waste: [f32; 2],
    counters: [u64; 16],
}

#[derive(Clone, Copy, Deserialize)]
struct Upkeep {
    target_extent: f64,
    drift_margin: f64,
    bulk_spawn: usize,
    resort_extent: f64,
    resort_candidates: f64,
    repair_budget: usize,
    cooldown: u32,
}

#[derive(Deserialize)]
struct SavedTree {
    number: u32,
    cell: Cell,
    waste: f32,
    rests_until: u64,
    height: u8,
    nodes: Vec<(u8, f32)>,
    clusters: Vec<(u32, u16, f32)>,
    /// Each entry's slot, categories and position. On a grid that is flat in y, the axes are x, z,
    /// y.
    entries: Vec<(u32, u32, [f64; 3])>,
}

#[derive(Deserialize)]
struct Nomination {
    need: Need,
    severity: f32,
    since: u64,
}

#[derive(Deserialize)]
enum Need {
    Repair,
    Resort,
    Critical,
}
