//! The agents of one tile world, with no host in sight: the parts, and the order in which they run.

#[cfg(any(feature = "diagnostics", feature = "serde"))]
mod audit;
#[cfg(feature = "serde")]
mod facts;
#[cfg(feature = "serde")]
mod hints;
mod motion;
mod orders;
#[cfg(feature = "serde")]
mod travel;

#[cfg(feature = "serde")]
pub(super) use self::hints::EngineHints;
use super::bearing::Bearing;
use super::board::Board;
use super::edits::Edits;
use super::motion::Speed;
use super::mover::{Mover, Walk};
use super::orders::OrderBook;
use super::placement::Placer;
use super::planner::{Planner, Planning};
use super::route::trace;
use super::table::{Arrival, Notice, Placement, Progress, Table};
use super::{AgentSettings, AgentStats, ClassId, Maps, Status};
use crate::ids::AgentIndex;
use crate::path::{Goal, GoalKey, NavMap};
use crate::tier::Tier;
use crate::tile::{Bounds, Coord, Shape};
use crate::trace::span;
use crate::util::IdSet;

/// What an agent's components ask for.
pub(super) struct Orders {
    pub class: ClassId,
    pub interval: u32,
    pub bearing: Bearing,
    pub is_new_agent: bool,
    pub goal: Option<Goal>,
    pub is_urgent: bool,
    pub is_new_goal: bool,
    /// Whether it is enabled and in the agents' realm.
    pub is_present: bool,
}

/// What an update leaves to be done.
pub(super) enum Boarding {
    Settled,
    /// The agent needs the tile under its position. It had this one if it is coming back.
    Wanted(Option<Coord>),
}

#[derive(Clone)]
pub(super) struct Engine {
    settings: AgentSettings,
    table: Table,
    board: Board,
    planner: Planner,
    mover: Mover,
    /// The agents that have left a far tier for the nearest or a frozen one, and may be owed steps.
    overdue: IdSet<AgentIndex>,
    book: Option<Box<OrderBook>>,
}

impl Engine {
    pub fn new(shape: Shape, sparse: bool, settings: AgentSettings) -> Self {
        Self {
            table: Table::new(&settings, 0),
            settings,
            board: Board::new(shape, sparse),
            planner: Planner::default(),
            mover: Mover::default(),
            overdue: IdSet::default(),
            book: None,
        }
    }

    pub fn add_class(&mut self, map: &NavMap) {
        self.board.add_class(map);
        self.planner.add_class();
    }

    pub fn settings(&self) -> &AgentSettings {
        &self.settings
    }

    #[inline]
    pub fn table(&self) -> &Table {
        &self.table
    }

    #[inline]
    pub fn table_mut(&mut self) -> &mut Table {
        &mut self.table
    }

    pub fn board(&self) -> &Board {
        &self.board
    }

    pub fn placer<'a>(&'a mut self, maps: Maps<'a>) -> Placer<'a> {
        Placer::new(&mut self.table, &mut self.board, maps, &self.settings)
    }

    fn planning<'a>(&'a mut self, maps: Maps<'a>) -> Planning<'a> {
        (self.planner).on(&mut self.table, &mut self.board, maps, &self.settings)
    }

    fn walk<'a>(&'a mut self, maps: Maps<'a>) -> Walk<'a> {
        (self.mover).on(&mut self.table, &mut self.board, maps, &self.settings)
    }

    /// Brings a record in line with the components. If time may pass, a far agent that gets a new
    /// order first takes the steps that it was owed under the old one. If not, it stays owed them.
    pub fn update(
        &mut self,
        maps: Maps<'_>,
        agent: AgentIndex,
        orders: Orders,
        may_walk: bool,
    ) -> Boarding {
        let tick = self.table.tick();
        let (body, record) = (self.table.body(agent), self.table.record(agent));
        // The same goal again changes nothing for one that is on its way, and repeats the outcome
        // for one that is not.
        let is_on_its_way =
            record.arrival == Arrival::NotYet && self.table.failure(agent).is_none();
        let goal = orders.goal.map(GoalKey);
        let is_new_goal =
            record.goal.clone().map(GoalKey) != goal || orders.is_new_goal && !is_on_its_way;
        let is_new_class = body.class != orders.class.0;
        let is_reshaped = is_new_class || self.table.bearings().of(agent) != orders.bearing;
        let is_behind = body.status().has_route()
            && (self.table.far().contains(agent) || self.overdue.contains(agent));
        if is_behind && (is_new_goal || is_reshaped || body.interval != orders.interval) {
            self.overdue.remove(agent);
            match may_walk {
                true => self.walk(maps).catch_up(agent),
                false => self.walk(maps).bring_clock_to_now(agent),
            }
        }

        self.set_speed(agent, Speed(orders.interval));
        if is_new_goal {
            self.table.forget_failure(agent);
        }
        let (body, record) = self.table.rows_mut(agent);
        let has_returned =
            !std::mem::replace(&mut record.is_present, orders.is_present) && orders.is_present;
        let is_now_urgent =
            !std::mem::replace(&mut record.is_urgent, orders.is_urgent) && orders.is_urgent;
        if is_new_goal {
            (record.goal, record.arrival) = (goal.map(|it| it.0), Arrival::NotYet);
            record.progress = Progress::NONE;
            body.since = tick as u32;
        }
        // Each order hears of a blockage.
        if orders.is_new_goal
            && (body.stuck >= self.settings.patience || record.progress.is_blocked)
        {
            (body.stuck, record.progress) = (0, Progress::on_route(body.route.len() as u32));
        }
        let (tile, placement, has_goal) = (body.tile, record.placement, record.goal.is_some());
        if orders.is_new_agent {
            self.table.wake(agent);
        }
        let mut placer = self.placer(maps);
        if is_reshaped && placer.reshape(agent, orders.class, orders.bearing) {
            return Boarding::Settled;
        }
        match placement {
            Placement::OnBoard if !orders.is_present => {
                placer.take_off(agent, Placement::Suspended)
            }
            Placement::OnBoard if is_new_class && placer.is_buried(agent) => placer.dig_out(agent),
            Placement::OnBoard if is_new_class || is_new_goal && !has_goal => {
                placer.start_over(agent)
            }
            Placement::OnBoard if is_new_goal => {
                self.table.outbox_mut().notify(agent, Notice::Ordered)
            }
            Placement::OnBoard if is_now_urgent => {
                self.table.outbox_mut().notify(agent, Notice::Reranked)
            }
            Placement::Unplaced | Placement::Suspended
                if has_returned || orders.is_present && orders.is_new_agent =>
            {
                return Boarding::Wanted((placement == Placement::Suspended).then_some(tile));
            }
            _ => {}
        }
        Boarding::Settled
    }

    pub fn remove(&mut self, agent: AgentIndex) {
        self.placer(&[]).take_off(agent, Placement::Unplaced);
        self.overdue.remove(agent);
        self.planner.remove(agent);
        self.book.iter_mut().for_each(|book| book.remove(agent));
        self.table.remove(agent);
    }

    pub fn set_tier(&mut self, agent: AgentIndex, tier: Tier) {
        let pace = self.book.as_mut().map_or(tier, |it| it.pace(agent, tier));
        self.set_pace(agent, pace);
    }

    /// Has an agent move at the rate of a tier, which is its own unless an order has raised it.
    pub fn set_pace(&mut self, agent: AgentIndex, tier: Tier) {
        if self.table.body(agent).tier() != tier {
            let was_far = self.table.far().contains(agent);
            self.table.set_tier(agent, tier);
            if was_far && !self.table.far().contains(agent) {
                match self.table.body(agent).status().has_route() {
                    true => self.overdue.insert(agent),
                    // It would jump in view once it has a route.
                    false => *self.table.owed_mut(agent) = 0,
                }
            }
            if self.planner.is_serving(agent) {
                self.table.outbox_mut().notify(agent, Notice::Reranked);
            }
        }
    }

    /// Forgets the steps that a class could take within an area.
    pub fn forget_exits(&mut self, class: usize, area: Bounds) {
        self.board.forget_exits(class, area);
    }

    /// Moves the agents that each class's edits have buried, and has touched routes repaired.
    pub fn absorb_edits(&mut self, maps: Maps<'_>, edits: &[Edits]) {
        span!("tierra::agents::edits");
        let (mut placer, mut buried) = (self.placer(maps), Vec::new());
        for edits in edits.iter().filter(|it| !it.areas.is_empty()) {
            placer.list_buried(&edits.areas, &mut buried);
        }
        buried.sort_unstable();
        buried.dedup();
        buried.into_iter().for_each(|agent| placer.dig_out(agent));
        let mut planning = self.planning(maps);
        planning.read_notices();
        for (class, edits) in (0..=u8::MAX).zip(edits).filter(|it| !it.1.areas.is_empty()) {
            planning.absorb(class, edits);
        }
    }

    /// Has the planner take in what has happened to agents, so that no notice is left over.
    pub fn settle(&mut self, maps: Maps<'_>) {
        self.planning(maps).read_notices();
    }

    /// Has the overdue agents take the steps that they are owed, as soon as they have a route.
    fn catch_up(&mut self, maps: Maps<'_>) {
        for agent in std::mem::take(&mut self.overdue).iter() {
            match self.table.body(agent).status() {
                Status::Planning if self.table.owed(agent) > 0 => self.overdue.insert(agent),
                _ => self.walk(maps).catch_up(agent),
            }
        }
    }

    /// Lets the parts forget what a tick has made old.
    fn tidy_up(&mut self) {
        self.planner.age(self.table.tick());
        self.board.shed_pages(|board| {
            let mut next = self.table.live().next(0);
            while let Some(agent) = next {
                next = self.table.live().next(agent.get() as usize + 1);
                if let Some(tile) = self.table.tile(agent) {
                    let spot = board.spot(self.table.layer(agent), tile);
                    board.claim(agent, self.table.form(agent), spot);
                    self.table.body_mut(agent).go_to(spot);
                }
            }
        });
    }

    /// The tiles of an agent's route, as far as it can be walked.
    pub fn route(&self, agent: AgentIndex) -> impl Iterator<Item = Coord> {
        let body = self.table.body(agent);
        let steps = &body.route.ahead()[..self.planner.walkable_len(agent, body.route.len())];
        trace(self.board.compass(), body.tile, steps).map(|step| step.to)
    }

    /// Who holds up an agent whose class has this map.
    pub fn blocker(&self, map: &NavMap, agent: AgentIndex) -> Option<AgentIndex> {
        self.mover.blocker(&self.table, &self.board, (map, agent))
    }

    pub fn stats(&self) -> AgentStats {
        let table = &self.table;
        let is_blocked = |&agent: &AgentIndex| {
            let body = table.body(agent);
            let is_stuck = body.stuck >= self.settings.patience;
            body.status().has_route()
                && (is_stuck
                    || table
                        .record(agent)
                        .progress
                        .is_still_blocked(body.route.len()))
        };
        let mut stats = AgentStats {
            agents: table.live().len(),
            blocked: table.live().iter().filter(is_blocked).count(),
            bytes: table.bytes() + self.board.bytes() + self.mover.bytes(),
            reservations: self.board.reservations().len(),
            yields: self.mover.yields(),
            statuses: table.statuses(),
            ..AgentStats::default()
        };
        self.planner.count(&mut stats);
        stats.backlog += self.book().map_or(0, OrderBook::backlog);
        stats.bytes += self.book().map_or(0, OrderBook::bytes);
        stats
    }
}

#[cfg(feature = "serde")]
impl crate::util::Freight for Engine {
    fn bulky(&mut self, visit: &mut dyn FnMut(&mut dyn crate::util::Stow)) {
        visit(&mut self.table);
        visit(&mut self.board);
        self.planner.bulky(visit);
    }
}
