//! How agents come, go, and take their orders.

use std::cmp::Reverse;

use super::steer::Leg;
use super::{Body, Engine, Errand, GONE, Maps, Mind, Place, TICK};
use crate::agent::{ClassId, EventKind, Refusal, Status};
use crate::path::{Goal, Path};
use crate::sim::EntityId;
use crate::tier::Tier;
use crate::tile::Coord;

/// What an agent's components ask for.
pub(in crate::agent) struct Orders {
    pub class: ClassId,
    pub interval: u32,
    pub is_new_agent: bool,
    pub goal: Option<Goal>,
    pub is_new_goal: bool,
    /// Whether it is enabled and in the agents' realm.
    pub present: bool,
}

impl Engine {
    /// Makes room for so many more records. The tables are large, so they grow by a quarter.
    pub fn expect(&mut self, newcomers: usize) {
        let (len, more) = (
            self.bodies.len(),
            newcomers.saturating_sub(self.vacant.len()),
        );
        if len + more > self.bodies.capacity() {
            let more = more.max(len / 4);
            self.bodies.reserve_exact(more);
            self.minds.reserve_exact(more);
            self.handles.reserve_exact(more);
        }
    }

    /// Makes a record, which is off the board until its first [`update`](Self::update).
    pub fn add(&mut self, id: EntityId, handle: u64) -> u32 {
        let body = Body {
            tile: Coord::default(),
            cell: 0,
            ready: 0,
            interval: TICK as u32,
            class: 0,
            heading: 0,
            left: 0,
        };
        let route = Path::default();
        let mind = Mind {
            leg: Leg::start(&route),
            extent: route.start().into(),
            route,
            since: 0,
            stalls: 0,
            urgency: 0,
            status: Status::Parked,
            shown: None,
            tier: Tier::Full,
            errand: Errand::Open,
            place: Place::Unplaced,
            present: false,
            searched_in_vain: false,
            id,
            goal: None,
            ticket: 0,
            failure: None,
            arrears: 0,
        };
        let agent = if let Some(Reverse(agent)) = self.vacant.pop() {
            let at = agent as usize;
            (self.bodies[at], self.minds[at], self.handles[at]) = (body, mind, handle);
            agent
        } else {
            self.bodies.push(body);
            self.minds.push(mind);
            self.handles.push(handle);
            for marks in [
                &mut self.moved,
                &mut self.restated,
                &mut self.scratch.decided,
            ] {
                marks.make_room(self.bodies.len());
            }
            self.bodies.len() as u32 - 1
        };
        if handle != GONE {
            self.by_handle.insert(handle, agent);
        }
        self.live.insert(agent);
        self.restated.insert(agent);
        self.totals.statuses[Status::Parked as usize] += 1;
        agent
    }

    pub fn remove(&mut self, agent: u32) {
        self.take_off(agent, Place::Unplaced);
        self.minds[agent as usize].goal = None;
        self.totals.statuses[Status::Parked as usize] -= 1;
        self.by_handle.remove(&self.handles[agent as usize]);
        for set in [&mut self.live, &mut self.urgent, &mut self.marked] {
            set.remove(agent);
        }
        self.moved.remove(agent);
        self.restated.remove(agent);
        self.vacant.push(Reverse(agent));
    }

    /// Brings a record in line with the components. `tile` gives the one under the entity's
    /// position, from the one that the agent had if it is coming back.
    pub fn update(
        &mut self,
        maps: Maps<'_>,
        agent: u32,
        orders: Orders,
        tile: impl FnOnce(Option<Coord>) -> Option<Coord>,
    ) {
        let now = self.now();
        let (body, mind) = (
            &mut self.bodies[agent as usize],
            &mut self.minds[agent as usize],
        );
        let is_new_class = std::mem::replace(&mut body.class, orders.class.0) != orders.class.0;
        if std::mem::replace(&mut body.interval, orders.interval) != orders.interval {
            body.ready = body.ready.min(now + u64::from(orders.interval));
        }
        let returned = !std::mem::replace(&mut mind.present, orders.present) && orders.present;
        // The same goal again changes nothing for one that is on its way, and repeats the outcome
        // for one that is not.
        let is_on_its_way = mind.errand == Errand::Open && mind.failure.is_none();
        let is_new_goal = mind.goal != orders.goal || orders.is_new_goal && !is_on_its_way;
        if is_new_goal {
            (mind.goal, mind.errand, mind.failure) = (orders.goal, Errand::Open, None);
            (mind.since, mind.arrears) = (self.tick, 0);
            self.planner.new_goals += 1;
        }
        let map = maps.get(usize::from(body.class));
        match (mind.place, map) {
            (Place::OnBoard, _) if !orders.present => self.take_off(agent, Place::Suspended),
            (Place::OnBoard, None) => {
                self.take_off(agent, Place::Unplaced);
                let refusal = Refusal::UnknownClass(orders.class);
                self.emit(agent, EventKind::Refused(refusal));
            }
            (Place::OnBoard, Some(map))
                if is_new_class && !map.is_passable(body.tile) && !map.is_absent(body.tile) =>
            {
                self.dig_out(maps, agent);
            }
            (Place::OnBoard, _) if is_new_class || is_new_goal => self.start_over(agent),
            (Place::Unplaced | Place::Suspended, _)
                if returned || orders.present && orders.is_new_agent =>
            {
                let last = (mind.place == Place::Suspended).then_some(body.tile);
                self.scratch.boarding.push((agent, tile(last)));
            }
            _ => {}
        }
    }

    /// Puts down the agents that [`update`](Self::update) found to need a tile.
    pub fn board_waiting(&mut self, maps: Maps<'_>) {
        for (agent, tile) in std::mem::take(&mut self.scratch.boarding) {
            let placed = tile.ok_or(Refusal::NoPosition);
            let Err(refusal) = placed.and_then(|tile| self.place(maps, agent, tile)) else {
                continue;
            };
            let had_one = self.minds[agent as usize].place == Place::Suspended;
            let from = tile.filter(|&tile| had_one && self.board.shape.contains(tile));
            if let Some((from, to)) = from.and_then(|it| Some((it, self.refuge(maps, agent, it)?)))
            {
                self.put_down(agent, to);
                self.emit(agent, EventKind::Displaced { from, to });
            } else {
                self.minds[agent as usize].place = Place::Unplaced;
                self.emit(agent, EventKind::Refused(refusal));
            }
        }
    }

    pub fn set_tier(&mut self, agent: u32, tier: Tier, marked: bool) {
        match marked {
            true => self.marked.insert(agent),
            false => self.marked.remove(agent),
        }
        let (now, mind) = (self.now(), &mut self.minds[agent as usize]);
        let old = std::mem::replace(&mut mind.tier, tier);
        if old == tier {
            return;
        }
        if mind.status.has_route() {
            self.walking[old as usize].remove(agent);
            self.walking[tier as usize].insert(agent);
            let ready = &mut self.bodies[agent as usize].ready;
            if self.settings.period(old).is_none() {
                *ready = now.max(*ready);
            } else if *ready < now {
                self.owed.insert(agent);
            }
            if mind.status == Status::Waiting {
                self.make_urgent(agent);
            }
        }
        self.enqueue(agent);
    }

    /// Whether an agent of `class` could be put on `tile`.
    pub fn vacancy(
        &self,
        maps: Maps<'_>,
        class: ClassId,
        agent: Option<u32>,
        tile: Coord,
    ) -> Result<(), Refusal> {
        let map = maps.get(usize::from(class.0));
        let map = map.ok_or(Refusal::UnknownClass(class))?;
        match self.board.shape.contains(tile) && !map.is_passable(tile) {
            true if map.is_absent(tile) => Err(Refusal::Unloaded(tile)),
            true => Err(Refusal::Blocked(tile)),
            false => self.claimable(agent, tile),
        }
    }

    /// Whether a tile is in the world, and is nobody's but `agent`'s.
    fn claimable(&self, agent: Option<u32>, tile: Coord) -> Result<(), Refusal> {
        if !self.board.shape.contains(tile) {
            return Err(Refusal::OutOfBounds(tile));
        }
        if let Some(other) = self.board.occupant_of(tile).filter(|&it| Some(it) != agent) {
            return Err(Refusal::Taken(tile, self.minds[other as usize].id));
        }
        match self.board.reservations.get(&tile) {
            Some(&holder) if holder.is_none() || holder != agent => Err(Refusal::Reserved(tile)),
            _ => Ok(()),
        }
    }

    pub fn place(&mut self, maps: Maps<'_>, agent: u32, tile: Coord) -> Result<(), Refusal> {
        if !self.minds[agent as usize].present {
            return Err(Refusal::Away);
        }
        self.vacancy(maps, self.class_of(agent), Some(agent), tile)?;
        self.put_down(agent, tile);
        Ok(())
    }

    pub fn park(&mut self, agent: u32) {
        self.take_off(agent, Place::Parked);
    }

    pub fn reserve(&mut self, tile: Coord, holder: Option<u32>) -> Result<(), Refusal> {
        // Reserving a tile again for the same holder, or again for none, changes nothing.
        if self.board.reservations.get(&tile) != Some(&holder) {
            self.claimable(holder, tile)?;
        }
        self.board.reserve(tile, holder);
        Ok(())
    }

    /// Puts an agent on a tile that is known to be vacant.
    pub(super) fn put_down(&mut self, agent: u32, tile: Coord) {
        let (body, mind) = (
            &mut self.bodies[agent as usize],
            &mut self.minds[agent as usize],
        );
        if std::mem::replace(&mut mind.place, Place::OnBoard) == Place::OnBoard {
            self.board.lift(body.cell);
        }
        body.go_to(self.board.spot(tile));
        self.board.put(body.cell, agent);
        self.moved.insert(agent);
        self.start_over(agent);
    }

    pub(super) fn take_off(&mut self, agent: u32, place: Place) {
        let mind = &mut self.minds[agent as usize];
        mind.route = Path::default();
        if std::mem::replace(&mut mind.place, place) == Place::OnBoard {
            self.board.lift(self.bodies[agent as usize].cell);
        }
        self.board.release_all(agent);
        self.cancel_request(agent);
        self.set_status(agent, Status::Parked);
    }

    /// Has an agent on the board plan afresh, if it has a goal.
    fn start_over(&mut self, agent: u32) {
        let mind = &mut self.minds[agent as usize];
        if mind.goal.is_some() {
            return self.replan(agent);
        }
        mind.route = Path::default();
        self.cancel_request(agent);
        self.set_status(agent, Status::Idle);
    }
}
