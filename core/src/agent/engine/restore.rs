//! Fills a new engine from its hints, and refuses those that do not fit.

use super::plan::SERVED;
use super::save::{SavedAgent, SavedEngine, SavedRoute};
use super::steer::Leg;
use super::{Engine, GONE, Maps, Place, extent};
use crate::agent::Status;
use crate::agent::facts::{MAX_TICKS, goal_at};
use crate::path::{Goal, Path};
use crate::sim::EntityId;
use crate::tile::{Bounds, Coord};
use crate::util::{Invalid, MAX_COUNT, ensure};

impl Engine {
    /// The engine has its classes and nothing else. After an error it is of no use.
    pub(in crate::agent) fn restore(
        &mut self,
        maps: Maps<'_>,
        (saved, goals): (&SavedEngine, &[Goal]),
        handle: impl Fn(EntityId) -> u64,
    ) -> Result<(), Invalid> {
        self.restore_classes(saved)?;
        let counts = saved.totals.into_iter().chain([saved.last_ticket]);
        let counts_fit =
            counts.max() <= Some(MAX_COUNT) && saved.tick.max(saved.new_goals) <= MAX_TICKS;
        ensure(
            counts_fit && saved.agents.len() < 1 << 30,
            "the agents' counters",
        )?;
        let totals = &mut self.totals;
        [
            totals.searches,
            totals.shared_routes,
            totals.detours,
            totals.yields,
        ] = saved.totals;
        self.tick = saved.tick;
        (self.planner.last_ticket, self.planner.new_goals) = (saved.last_ticket, saved.new_goals);

        self.expect(saved.agents.len());
        let mut vacant = Vec::new();
        for saved in &saved.agents {
            let Some(saved) = saved else {
                vacant.push(self.add(EntityId::new(0), GONE));
                continue;
            };
            let handle = handle(saved.id);
            ensure(!self.by_handle.contains_key(&handle), "the agents' ids")?;
            let agent = self.add(saved.id, handle);
            self.restore_agent(agent, saved, goals)?;
        }
        vacant.into_iter().for_each(|agent| self.remove(agent));
        for &(tile, holder) in &saved.reservations {
            let is_new = !self.board.reservations.contains_key(&tile);
            let is_free = is_new && self.reserve(tile, holder).is_ok();
            ensure(is_free, "the reservations")?;
        }
        self.restore_planner(saved)?;
        let limits = (self.tick, self.settings.max_fields);
        (self.planner.fields).restore(maps, (&saved.fields, goals), limits)?;

        let maps: Vec<_> = maps.iter().copied().map(Some).collect();
        if (self.live.iter_from(0)).any(|agent| self.is_in_a_wall(&maps, agent)) {
            return Err(Invalid("the tiles that the agents stand on"));
        }
        let mut is_sound = true;
        self.audit(&maps, |_, _| is_sound = false);
        ensure(is_sound, "the agents' records")
    }

    fn restore_classes(&mut self, saved: &SavedEngine) -> Result<(), Invalid> {
        if saved.shape != self.board.shape {
            return Err(Invalid("the shape of the agents' tiles"));
        }
        let gaits = self.classes.iter().map(|it| it.gait.signature());
        if !gaits
            .take(saved.classes.len())
            .eq(saved.classes.iter().map(|it| it.gait))
        {
            return Err(Invalid("the movement classes"));
        }
        for (class, saved) in self.classes.iter_mut().zip(&saved.classes) {
            let mut corners = saved.unseen.iter().flatten().flatten();
            ensure(
                corners.all(|&it| self.board.shape.contains(it)),
                "the edits",
            )?;
            let areas =
                |areas: &Vec<[Coord; 2]>| areas.iter().map(|&[a, b]| Bounds::new(a, b)).collect();
            class.unseen = saved.unseen.as_ref().map(areas);
        }
        Ok(())
    }

    fn restore_agent(
        &mut self,
        agent: u32,
        saved: &SavedAgent,
        goals: &[Goal],
    ) -> Result<(), Invalid> {
        let needs_route = saved.status.has_route() || saved.status == Status::Arrived;
        let route = saved.route.as_ref().and_then(|it| self.route_from(it));
        ensure(route.is_some() == needs_route, "the agents' routes")?;
        let clocks_fit =
            saved.ready <= MAX_COUNT && saved.since <= self.tick && saved.arrears <= self.now();
        ensure(clocks_fit, "the agents' clocks")?;

        let (body, mind) = (
            &mut self.bodies[agent as usize],
            &mut self.minds[agent as usize],
        );
        (body.tile, body.class) = (saved.tile, saved.class);
        (body.ready, body.interval) = (saved.ready, saved.interval);
        (body.heading, body.left) = (saved.heading, saved.left);
        (mind.since, mind.stalls, mind.urgency) = (saved.since, saved.stalls, saved.urgency);
        (mind.tier, mind.errand, mind.place) = (saved.tier, saved.errand, saved.place);
        (mind.present, mind.searched_in_vain) = (saved.present, saved.searched_in_vain);
        (mind.ticket, mind.failure, mind.arrears) = (saved.ticket, saved.failure, saved.arrears);
        mind.goal = saved.goal.map(|it| goal_at(goals, it)).transpose()?;
        if let Some((route, leg)) = route {
            (mind.extent, mind.route, mind.leg) = (extent(&route), route, leg);
        }
        if saved.place == Place::OnBoard {
            let is_free = self.board.occupant_of(body.tile).is_none();
            ensure(is_free && self.board.shape.contains(body.tile), "the board")?;
            body.cell = self.board.cell(body.tile);
            self.board.put(body.cell, agent);
        }
        self.set_status(agent, saved.status);
        for (set, is_member) in [
            (&mut self.urgent, saved.urgency > 0),
            (&mut self.owed, saved.is_owed),
            (&mut self.doubtful, saved.is_doubtful),
        ] {
            if is_member {
                set.insert(agent);
            }
        }
        if saved.has_moved {
            self.moved.insert(agent);
        }
        Ok(())
    }

    fn route_from(&self, saved: &SavedRoute) -> Option<(Path, Leg)> {
        let mut tiles = saved.waypoints.iter().map(|it| it.0).chain([saved.start]);
        let is_inside = tiles.all(|tile| self.board.shape.contains(tile));
        let route = Path::from_waypoints(saved.start, &saved.waypoints, saved.cost);
        let route = route.filter(|_| is_inside && saved.leg.is_sorted())?;
        let [from, to] = saved.leg.map(|steps| route.cursor_after(steps));
        let (from, to) = (from?, to?);
        Some((route, Leg { from, to }))
    }

    /// Each queue holds its tier's requests in the order of their tickets, so none is saved.
    fn restore_planner(&mut self, saved: &SavedEngine) -> Result<(), Invalid> {
        const PART: &str = "the planning backlog";
        let ticket = |agent: u32| (self.minds[agent as usize].ticket, agent);
        let requests = self.live.iter_from(0).map(ticket).filter(|it| it.0 != 0);
        let mut requests: Vec<_> = requests.collect();
        requests.sort_unstable();
        self.planner.backlog = requests.len();
        for (ticket, agent) in requests {
            ensure(ticket <= saved.last_ticket || ticket == SERVED, PART)?;
            self.enqueue(agent);
        }
        for (desk, job) in self.planner.desks.iter_mut().zip(saved.jobs) {
            let Some(job) = job else { continue };
            let mind = self.minds.get(job.agent as usize);
            let is_served = mind.is_some_and(|it| it.ticket == SERVED);
            ensure(is_served && job.work <= MAX_TICKS, PART)?;
            desk.job = Some(job);
        }
        let [first, second] = saved.jobs.map(|job| job.map(|it| it.agent));
        ensure(first.is_none() || first != second, PART)
    }
}
