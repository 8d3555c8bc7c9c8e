//! The agents' state and rules, with no host in sight.
//!
//! An agent is an index into the tables here. Indices are handed out in the order of stable ids,
//! lowest free one first, so they are the same on every host and may break ties.
//!
//! What affects results is plain data: `bodies`, `minds`, the sets of indices, reservations, and
//! the planner's queues, jobs and fields, each of which is a query and the work spent on it. The
//! board's cells and exits, `handles` and `scratch` can be rebuilt from those.

#[cfg(any(feature = "diagnostics", feature = "serde"))]
mod audit;
mod batch;
mod board;
mod choices;
mod corridor;
mod detour;
mod edits;
mod exits;
#[cfg(feature = "serde")]
mod facts;
mod fields;
mod life;
mod marks;
mod output;
mod plan;
mod push;
#[cfg(feature = "serde")]
mod restore;
#[cfg(feature = "serde")]
pub(super) mod save;
mod steer;
mod step;
mod stride;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

pub(super) use life::Orders;

use self::board::Board;
use self::marks::Marks;
use self::plan::Planner;
use self::steer::{Gait, Leg};
use super::{AgentSettings, AgentStats, ClassId, EventKind, Failure, Status};
use crate::path::{Goal, NavMap, Path, Revision};
use crate::sim::EntityId;
use crate::tier::Tier;
use crate::tile::{Bounds, Coord, Shape};
use crate::util::IdSet;

/// The length of a tick, in the units of agents' clocks.
pub(super) const TICK: u64 = 1 << 16;
/// The index of no agent.
pub(super) const NOBODY: u32 = u32::MAX;
/// The handle of an agent whose entity a restore did not find. No host has such a handle.
pub(super) const GONE: u64 = u64::MAX;

/// Each class's map, up to date.
pub(super) type Maps<'a> = &'a [&'a NavMap];

/// All that an unhindered step reads and writes.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Body {
    tile: Coord,
    /// The tile's place on the board.
    cell: u32,
    /// When the next step is due.
    ready: u64,
    /// The time that a step takes.
    interval: u32,
    class: u8,
    /// The direction of the next step.
    heading: u8,
    /// The steps that it can take that way before it has to steer.
    left: u8,
}

/// Whether an agent has a tile, or why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Place {
    OnBoard,
    /// It has yet to be put down, or that was refused.
    Unplaced,
    /// The game took it off.
    Parked,
    /// It had a tile when it was disabled or left the realm, and comes back by itself.
    Suspended,
}

/// What an agent does about its goal once it has reached it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Errand {
    /// It has not reached it yet.
    Open,
    /// It goes back there whenever it has stepped aside.
    Holding,
    /// It has left the tile to another agent with the same goal.
    Done,
}

/// The rest of an agent. What steering reads comes first.
#[derive(Clone, Debug)]
#[repr(C)]
pub(super) struct Mind {
    leg: Leg,
    /// For an agent that has arrived, only the tile on which it did.
    route: Path,
    /// The tick in which it set out. Whoever set out first has the right of way.
    since: u64,
    /// The turns in a row in which it could not move.
    stalls: u16,
    /// The ticks for which it still moves before those that have met no trouble.
    urgency: u8,
    pub status: Status,
    /// What the host's component says.
    shown: Option<Status>,
    tier: Tier,
    errand: Errand,
    place: Place,
    /// Whether it is enabled and in the agents' realm.
    present: bool,
    /// Whether it took a search to find that there is no route.
    searched_in_vain: bool,
    pub id: EntityId,
    pub goal: Option<Goal>,
    /// Its place among the planner's requests, or 0.
    ticket: u64,
    /// A box around the route.
    extent: Bounds,
    failure: Option<Failure>,
    /// The time that it was owed when a restore dropped its route. Its next route makes up for it.
    arrears: u64,
}

impl Mind {
    /// Lower goes first.
    #[inline]
    fn rank(&self, agent: u32) -> (u64, u32) {
        (self.since, agent)
    }
}

/// A box around a route.
fn extent(route: &Path) -> Bounds {
    let grow = |extent: Bounds, tile: Coord| extent.union(tile.into());
    route.waypoints().fold(route.start().into(), grow)
}

#[derive(Debug)]
struct Class {
    gait: Gait,
    /// The map as of the last look at its edits.
    seen: Revision,
    /// Edits from before that, which a restore has carried over.
    unseen: Option<Vec<Bounds>>,
}

/// Buffers that mean nothing between two calls.
#[derive(Debug, Default)]
struct Scratch {
    /// The agents whose move in this round is settled.
    decided: Marks,
    ranked: Vec<(u64, u32)>,
    hindered: Vec<u32>,
    turning: Vec<u32>,
    /// Fast agents that have another step due in this tick.
    again: Vec<u32>,
    chain: Vec<push::Link>,
    choices: Vec<choices::Choice>,
    /// Agents to put on the board once all tiles that come free are free.
    boarding: Vec<(u32, Option<Coord>)>,
}

pub(super) struct Engine {
    pub settings: AgentSettings,
    pub board: Board,
    classes: Vec<Class>,
    /// The ticks that have run. During one, that is its number.
    tick: u64,
    bodies: Vec<Body>,
    pub minds: Vec<Mind>,
    pub handles: Vec<u64>,
    pub by_handle: HashMap<u64, u32>,
    pub live: IdSet<u32>,
    vacant: BinaryHeap<Reverse<u32>>,
    /// The agents that have a route, by tier.
    walking: [IdSet<u32>; 4],
    /// Those whose urgency is above zero.
    urgent: IdSet<u32>,
    /// Those that changed tier while they were owed steps.
    owed: IdSet<u32>,
    /// Those that found no route.
    stranded: IdSet<u32>,
    /// Those of them that only a search can clear, and whose map has changed since the last.
    doubtful: IdSet<u32>,
    /// Those whose position the simulation checks without being asked.
    marked: IdSet<u32>,
    planner: Planner,
    moved: Marks,
    restated: Marks,
    pub events: Vec<(EntityId, u64, EventKind)>,
    totals: AgentStats,
    scratch: Scratch,
}

impl Engine {
    pub fn new(shape: Shape, sparse: bool, settings: AgentSettings) -> Self {
        Self {
            settings,
            board: Board::new(shape, sparse),
            classes: Vec::new(),
            tick: 0,
            bodies: Vec::new(),
            minds: Vec::new(),
            handles: Vec::new(),
            by_handle: HashMap::default(),
            live: IdSet::default(),
            vacant: BinaryHeap::new(),
            walking: Default::default(),
            urgent: IdSet::default(),
            owed: IdSet::default(),
            stranded: IdSet::default(),
            doubtful: IdSet::default(),
            marked: IdSet::default(),
            planner: Planner::default(),
            moved: Marks::default(),
            restated: Marks::default(),
            events: Vec::new(),
            totals: AgentStats::default(),
            scratch: Scratch::default(),
        }
    }

    pub fn add_class(&mut self, map: &NavMap) {
        let gait = Gait::of(map);
        self.board.add_class(gait.directions());
        let seen = map.revision();
        self.classes.push(Class {
            gait,
            seen,
            unseen: None,
        });
    }

    /// Plans and moves. Returns the requests that were answered, and the work that took.
    pub fn tick(&mut self, maps: Maps<'_>) -> (usize, u64) {
        self.retry_doubtful();
        let planned = self.plan(maps);
        self.walk(maps);
        self.tick += 1;
        if self.board.is_bloated() {
            self.rebuild_board();
        }
        planned
    }

    /// When the current tick, or the next, begins.
    #[inline]
    fn now(&self) -> u64 {
        self.tick * TICK
    }

    fn class_of(&self, agent: u32) -> ClassId {
        ClassId(self.bodies[agent as usize].class)
    }

    fn emit(&mut self, agent: u32, kind: EventKind) {
        let (id, handle) = (self.minds[agent as usize].id, self.handles[agent as usize]);
        self.events.push((id, handle, kind));
    }

    /// Keeps the sets and counts that go by status.
    #[inline]
    fn set_status(&mut self, agent: u32, status: Status) {
        let mind = &mut self.minds[agent as usize];
        let old = std::mem::replace(&mut mind.status, status);
        if old == status {
            return;
        }
        self.totals.statuses[old as usize] -= 1;
        self.totals.statuses[status as usize] += 1;
        self.restated.insert(agent);
        match (old.has_route(), status.has_route()) {
            (false, true) => self.walking[mind.tier as usize].insert(agent),
            (true, false) => {
                self.walking[mind.tier as usize].remove(agent);
                self.owed.remove(agent);
            }
            _ => {}
        }
        if status == Status::Unreachable {
            self.stranded.insert(agent);
        } else if old == Status::Unreachable {
            self.stranded.remove(agent);
            self.doubtful.remove(agent);
        }
    }

    /// Lets go of the pages that agents have left behind.
    fn rebuild_board(&mut self) {
        self.board.clear();
        for agent in self.live.iter_from(0) {
            if self.minds[agent as usize].place == Place::OnBoard {
                let body = &mut self.bodies[agent as usize];
                body.cell = self.board.cell(body.tile);
                self.board.put(body.cell, agent);
            }
        }
        self.board.settle();
    }
}
