//! Who the agents are: their rows, their statuses, and when each is due.
//!
//! An agent is an index into the rows. Indices are handed out in the order of stable ids, lowest
//! free one first, so they are the same on every host and may break ties.

mod agenda;
mod bearings;
mod handles;
mod outbox;
mod rows;
mod status;
#[cfg(feature = "serde")]
mod stow;
mod tick_set;

use foldhash::HashMap;

use self::agenda::Agenda;
use self::bearings::Bearings;
pub(super) use self::handles::GONE;
use self::handles::Handles;
pub(super) use self::outbox::{Need, Notice, Outbox};
pub(crate) use self::rows::Arrival;
pub(super) use self::rows::{Body, Placement, Progress, RESTING, Record, TICK};
pub(super) use self::tick_set::{TickSet, members};
use super::bearing::Bearing;
use super::motion::{Between, Strides};
use super::{AgentSettings, Failure, LayerId, Status};
use crate::ids::{AgentIndex, EntityId};
use crate::path::Cost;
use crate::tier::Tier;
use crate::tile::Coord;
use crate::util::{FreeList, IdSet, IdVec};

/// How many groups of 64 agents ahead a walk through a set asks for their rows.
const PREFETCHED_WORDS: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Table {
    /// The ticks that have run. During one, that is its number.
    tick: u64,
    /// The ticks between two moves, by tier. Agents stand still where there is none.
    periods: [Option<u32>; 4],
    bodies: IdVec<AgentIndex, Body>,
    records: IdVec<AgentIndex, Record>,
    /// The time that a far agent could not use because it met others, and makes up for later.
    /// Every batch reads it, and none reads the record.
    owed: IdVec<AgentIndex, u64>,
    handles: Handles,
    live: IdSet<AgentIndex>,
    vacant: FreeList<AgentIndex>,
    /// The agents that have a route.
    walking: IdSet<AgentIndex>,
    /// The agents whose period is more than one tick.
    far: IdSet<AgentIndex>,
    /// Agents that only wait for a search of their order's, so that it need not look at them. One
    /// is taken out when anything happens to it. It only saves work, and is not saved.
    queuing: IdSet<AgentIndex>,
    /// It lists exactly the agents that have a route and are not frozen.
    agenda: Agenda,
    statuses: [usize; Status::ALL.len()],
    outbox: Outbox,
    strides: Strides,
    /// Why an agent has found no route, as it was last told to the game.
    failures: HashMap<AgentIndex, Failure>,
    /// The tile on which each agent's latest step by stair or portal began, if it has taken one.
    departures: HashMap<AgentIndex, Coord>,
    bearings: Bearings,
    /// It is empty except in a snapshot.
    #[cfg(feature = "serde")]
    packed_routes: Vec<u8>,
}

impl Table {
    pub fn new(settings: &AgentSettings, tick: u64) -> Self {
        Self {
            tick,
            periods: settings.periods,
            bodies: IdVec::default(),
            records: IdVec::default(),
            owed: IdVec::default(),
            handles: Handles::default(),
            live: IdSet::default(),
            vacant: FreeList::default(),
            walking: IdSet::default(),
            far: IdSet::default(),
            queuing: IdSet::default(),
            agenda: Agenda::default(),
            statuses: [0; Status::ALL.len()],
            outbox: Outbox::default(),
            strides: Strides::new(settings.smooth_positions),
            failures: HashMap::default(),
            departures: HashMap::default(),
            bearings: Bearings::default(),
            #[cfg(feature = "serde")]
            packed_routes: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// When the current tick, or the next, begins.
    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.tick * TICK
    }

    pub fn end_tick(&mut self) {
        self.tick += 1;
    }

    /// The ticks between two moves of an agent, unless it is frozen.
    #[inline(always)]
    pub fn period(&self, agent: AgentIndex) -> Option<u32> {
        self.periods[self.bodies[agent].tier as usize]
    }

    #[inline(always)]
    pub fn body(&self, agent: AgentIndex) -> &Body {
        &self.bodies[agent]
    }

    #[inline(always)]
    pub fn body_mut(&mut self, agent: AgentIndex) -> &mut Body {
        &mut self.bodies[agent]
    }

    #[inline(always)]
    pub fn record(&self, agent: AgentIndex) -> &Record {
        &self.records[agent]
    }

    #[inline(always)]
    pub fn record_mut(&mut self, agent: AgentIndex) -> &mut Record {
        &mut self.records[agent]
    }

    #[inline]
    pub fn rows_mut(&mut self, agent: AgentIndex) -> (&mut Body, &mut Record) {
        (&mut self.bodies[agent], &mut self.records[agent])
    }

    #[inline(always)]
    pub fn owed(&self, agent: AgentIndex) -> u64 {
        self.owed[agent]
    }

    #[inline(always)]
    pub fn owed_mut(&mut self, agent: AgentIndex) -> &mut u64 {
        &mut self.owed[agent]
    }

    #[inline(always)]
    pub fn prefetch_body(&self, agent: AgentIndex) {
        self.bodies.prefetch(agent);
    }

    /// Starts to load an agent's body and clocks.
    #[inline(always)]
    pub fn prefetch_turn(&self, agent: AgentIndex) {
        self.bodies.prefetch(agent);
        if self.far.contains(agent) {
            self.owed.prefetch(agent);
            self.agenda.prefetch(agent);
        }
    }

    /// Starts to load an agent's body and record.
    #[inline(always)]
    pub fn prefetch_rows(&self, agent: AgentIndex) {
        self.bodies.prefetch(agent);
        self.records.prefetch(agent);
    }

    /// Starts to load the next steps of these agents. Here their misses overlap.
    #[inline]
    pub fn prefetch_routes(&self, agents: impl Iterator<Item = AgentIndex>) {
        agents.for_each(|agent| self.bodies[agent].route.prefetch());
    }

    /// The ticks since an agent got its order.
    #[inline]
    pub fn age(&self, agent: AgentIndex) -> u32 {
        (self.tick as u32).wrapping_sub(self.bodies[agent].since)
    }

    /// Whether `agent` has the right of way over `other`.
    #[inline]
    pub fn outranks(&self, agent: AgentIndex, other: AgentIndex) -> bool {
        (self.age(agent), other) > (self.age(other), agent)
    }

    /// Whether an agent rests on its goal, and would go back there.
    #[inline]
    pub fn holds_its_goal(&self, agent: AgentIndex) -> bool {
        self.bodies[agent].status == Status::Arrived
            && self.records[agent].arrival == Arrival::Holding
    }

    /// The tile of an agent that is on the board.
    pub fn tile(&self, agent: AgentIndex) -> Option<Coord> {
        let body = &self.bodies[agent];
        (body.status != Status::Parked).then_some(body.tile)
    }

    #[inline(always)]
    pub fn handle(&self, agent: AgentIndex) -> u64 {
        self.handles.of(agent)
    }

    #[inline]
    pub fn find(&self, handle: u64) -> Option<AgentIndex> {
        self.handles.find(handle)
    }

    /// Every agent's handle, in no order.
    pub fn handles(&self) -> impl Iterator<Item = u64> {
        self.handles.all()
    }

    /// The number of rows, vacant ones included.
    pub fn rows(&self) -> usize {
        self.bodies.len()
    }

    pub fn live(&self) -> &IdSet<AgentIndex> {
        &self.live
    }

    pub fn walking(&self) -> &IdSet<AgentIndex> {
        &self.walking
    }

    #[inline]
    pub fn far(&self) -> &IdSet<AgentIndex> {
        &self.far
    }

    #[inline]
    pub fn queuing(&self) -> &IdSet<AgentIndex> {
        &self.queuing
    }

    #[inline]
    pub fn queuing_mut(&mut self) -> &mut IdSet<AgentIndex> {
        &mut self.queuing
    }

    #[inline]
    pub fn agenda(&self) -> &Agenda {
        &self.agenda
    }

    #[inline]
    pub fn agenda_mut(&mut self) -> &mut Agenda {
        &mut self.agenda
    }

    #[inline]
    pub fn outbox(&self) -> &Outbox {
        &self.outbox
    }

    #[inline]
    pub fn outbox_mut(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    #[inline(always)]
    pub fn strides(&self) -> &Strides {
        &self.strides
    }

    #[inline]
    pub fn strides_mut(&mut self) -> &mut Strides {
        &mut self.strides
    }

    pub fn departure(&self, agent: AgentIndex) -> Option<Coord> {
        self.departures.get(&agent).copied()
    }

    pub fn set_departure(&mut self, agent: AgentIndex, tile: Coord) {
        self.departures.insert(agent, tile);
    }

    #[inline(always)]
    pub fn bearings(&self) -> &Bearings {
        &self.bearings
    }

    #[inline]
    pub fn bearings_mut(&mut self) -> &mut Bearings {
        &mut self.bearings
    }

    #[inline]
    pub fn layer(&self, agent: AgentIndex) -> LayerId {
        self.bearings.of(agent).layer
    }

    /// An agent's layer and class, which decide the cells that it needs on a tile.
    #[inline]
    pub fn form(&self, agent: AgentIndex) -> (LayerId, u8) {
        (self.layer(agent), self.bodies[agent].class)
    }

    /// The time of an agent's straight step onto a tile of cost 1.
    #[inline]
    pub fn plain_step_time(&self, agent: AgentIndex) -> u64 {
        (self.bodies[agent].speed()).time_for(Cost::STRAIGHT, self.strides.tempo().tick_nanos)
    }

    /// Counts the agents that are between two tiles as moved, so that their positions are written.
    pub fn glide_on(&mut self) {
        let (now, moved) = (self.now(), self.outbox.moved_mut());
        self.strides.glide_on(now, |agent| moved.insert(agent));
    }

    /// How many agents have each status.
    pub fn statuses(&self) -> [usize; Status::ALL.len()] {
        self.statuses
    }

    /// Makes room for so many more agents. The rows are large, so they grow by a quarter.
    pub fn expect(&mut self, newcomers: usize) {
        let rows = self.rows().max(self.live.len() + newcomers);
        self.bodies.reserve_rows(rows);
        self.records.reserve_rows(rows);
        self.owed.reserve_rows(rows);
        self.handles.reserve_rows(rows);
    }

    /// Adds an agent that is off the board and has no goal.
    pub fn add(&mut self, id: EntityId, handle: u64) -> AgentIndex {
        let agent = self.vacant.take().unwrap_or(self.bodies.next_id());
        self.bodies.put(agent, Body::new());
        self.records.put(agent, Record::new(id));
        self.owed.put(agent, 0);
        self.handles.insert(agent, handle);
        self.live.insert(agent);
        self.statuses[Status::Parked as usize] += 1;
        self.outbox.make_room(self.bodies.len());
        self.outbox.note_status(agent);
        self.file_by_period(agent);
        agent
    }

    /// Removes an agent that is off the board.
    pub fn remove(&mut self, agent: AgentIndex) {
        self.records[agent].goal = None;
        self.statuses[Status::Parked as usize] -= 1;
        self.handles.remove(agent);
        self.live.remove(agent);
        self.outbox.forget(agent);
        self.forget_failure(agent);
        self.departures.remove(&agent);
        self.strides.set_timed(agent, false);
        self.bearings.set(agent, Bearing::PLAIN, false);
        self.bearings.passing.remove(agent);
        self.bearings.packed.remove(agent);
        self.vacant.release(agent);
    }

    /// Has the mover look at an agent in the next tick, if it can walk.
    #[inline]
    pub fn wake(&mut self, agent: AgentIndex) {
        if self.bodies[agent].status.has_route() && self.period(agent).is_some() {
            self.agenda.wake(agent);
        }
    }

    pub fn set_tier(&mut self, agent: AgentIndex, tier: Tier) {
        let old_period = self.period(agent);
        self.bodies[agent].tier = tier;
        self.file_by_period(agent);
        match (old_period, self.period(agent)) {
            (_, None) => self.agenda.cancel(agent),
            (None, _) => {
                // Time in a frozen tier is dropped.
                self.bodies[agent].rest_until(self.tick * TICK);
                self.wake(agent);
            }
            (old, new) if new < old => self.wake(agent),
            _ => {}
        }
    }

    fn file_by_period(&mut self, agent: AgentIndex) {
        self.far.set(agent, self.period(agent) > Some(1));
    }

    #[cfg(feature = "serde")]
    pub fn rename(&mut self, renames: &crate::util::Renames) {
        let found = |(&old, &new)| Some((self.handles.find(old)?, new));
        let found = Vec::from_iter(renames.0.iter().filter_map(found));
        found.iter().for_each(|it| self.handles.remove(it.0));
        found.iter().for_each(|it| self.handles.insert(it.0, it.1));
        self.outbox.rename(renames);
    }

    /// Visits the handle and the tile of each agent that has moved, and where it is short of that.
    #[inline]
    pub fn for_each_move(&self, mut visit: impl FnMut(u64, Coord, Option<&Between>)) {
        let (bodies, handles) = (&self.bodies, &self.handles);
        let mut later = self.outbox.moved().words().skip(PREFETCHED_WORDS);
        for (index, word) in self.outbox.moved().words() {
            for agent in later.next().into_iter().flat_map(|it| members(it.0, it.1)) {
                bodies.prefetch(agent);
                handles.prefetch(agent);
            }
            let gliding = word & self.strides.gliding().word(index);
            for agent in members(index, word) {
                let glide = (gliding != 0).then(|| self.strides.glide(agent, self.now()));
                visit(
                    handles.of(agent),
                    bodies[agent].tile,
                    glide.flatten().as_ref(),
                );
            }
        }
    }

    pub fn bytes(&self) -> usize {
        let routes = self.live.iter().map(|it| self.bodies[it].route.bytes());
        self.bodies.bytes()
            + self.records.bytes()
            + self.owed.bytes()
            + self.handles.bytes()
            + self.failures.capacity() * size_of::<(AgentIndex, Failure)>()
            + self.departures.capacity() * size_of::<(AgentIndex, Coord)>()
            + self.agenda.bytes()
            + self.strides.bytes()
            + self.bearings.bytes()
            + routes.sum::<usize>()
    }
}
