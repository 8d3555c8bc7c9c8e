//! The engine's hints: all of its state. A change to these types needs a new `HINTS_REVISION`.

use serde::{Deserialize, Serialize};

use super::plan::Job;
use super::{Engine, Errand, Maps, Place};
use crate::agent::facts::GoalNumbers;
use crate::agent::{Failure, Status};
use crate::path::Cursor;
use crate::sim::EntityId;
use crate::tier::Tier;
use crate::tile::{Coord, Shape};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedEngine {
    pub(super) shape: Shape,
    pub(super) tick: u64,
    pub(super) classes: Vec<SavedClass>,
    /// By index.
    pub(super) agents: Vec<Option<Box<SavedAgent>>>,
    pub(super) reservations: Vec<(Coord, Option<u32>)>,
    pub(super) last_ticket: u64,
    pub(super) new_goals: u64,
    pub(super) jobs: [Option<Job>; 2],
    pub(super) fields: SavedFields,
    /// Searches, shared routes, detours and yields.
    pub(super) totals: [u64; 4],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedClass {
    /// Its directions, and whether it has costs.
    pub gait: (u16, bool),
    /// The corners of the edits that no tick has seen, if its map has changed.
    pub unseen: Option<Vec<[Coord; 2]>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedFields {
    /// Each field's class and goal, the tick of its last use, and its work.
    pub kept: Vec<(u8, u32, u64, u64)>,
    /// The work that searches have spent on a class and a goal.
    pub spent: Vec<(u8, u32, u64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedAgent {
    pub id: EntityId,
    pub class: u8,
    pub tile: Coord,
    pub ready: u64,
    pub arrears: u64,
    pub interval: u32,
    pub heading: u8,
    pub left: u8,
    pub since: u64,
    pub stalls: u16,
    pub urgency: u8,
    pub status: Status,
    pub tier: Tier,
    pub errand: Errand,
    pub place: Place,
    pub present: bool,
    pub searched_in_vain: bool,
    pub is_owed: bool,
    pub is_doubtful: bool,
    /// Whether its position has yet to be written.
    pub has_moved: bool,
    pub goal: Option<u32>,
    pub ticket: u64,
    pub failure: Option<Failure>,
    pub route: Option<SavedRoute>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedRoute {
    pub start: Coord,
    pub cost: u64,
    /// The end of each straight run or transition, and whether it is a transition.
    pub waypoints: Vec<(Coord, bool)>,
    /// The steps from the start to each end of the agent's leg.
    pub leg: [u32; 2],
}

impl Engine {
    pub(in crate::agent) fn save(&self, maps: Maps<'_>, goals: &mut GoalNumbers) -> SavedEngine {
        let class = |(class, map): (usize, _)| {
            let corners = |areas: Vec<crate::tile::Bounds>| {
                areas.iter().map(|it| [it.min(), it.max()]).collect()
            };
            SavedClass {
                gait: self.classes[class].gait.signature(),
                unseen: self.unseen_edits(class, map).map(corners),
            }
        };
        let agent = |agent| (self.live.contains(agent)).then(|| self.save_agent(agent, goals));
        let (reservations, totals) = (self.board.reservations.iter(), &self.totals);
        let classes: Vec<_> = maps.iter().copied().enumerate().map(class).collect();
        let is_edited = |class| classes[usize::from(class)].unseen.is_some();
        SavedEngine {
            shape: self.board.shape,
            tick: self.tick,
            agents: (0..self.bodies.len() as u32).map(agent).collect(),
            reservations: reservations.map(|(&tile, &it)| (tile, it)).collect(),
            last_ticket: self.planner.last_ticket,
            new_goals: self.planner.new_goals,
            jobs: self.planner.desks.each_ref().map(|desk| desk.job),
            fields: self.planner.fields.save(goals, is_edited),
            classes,
            totals: [
                totals.searches,
                totals.shared_routes,
                totals.detours,
                totals.yields,
            ],
        }
    }

    fn save_agent(&self, agent: u32, goals: &mut GoalNumbers) -> Box<SavedAgent> {
        let (body, mind) = (&self.bodies[agent as usize], &self.minds[agent as usize]);
        let (route, leg) = (&mind.route, mind.leg);
        let route = || {
            let next = |&(cursor, _): &(Cursor, bool)| route.stride(cursor, u16::MAX);
            let waypoints = std::iter::successors(next(&(route.cursor(), false)), next);
            SavedRoute {
                start: route.start(),
                cost: route.cost().units(),
                waypoints: waypoints.map(|it| (it.0.tile(), it.1)).collect(),
                leg: [leg.from, leg.to].map(|cursor| route.steps_to(cursor)),
            }
        };
        Box::new(SavedAgent {
            id: mind.id,
            class: body.class,
            tile: body.tile,
            ready: body.ready,
            arrears: mind.arrears,
            interval: body.interval,
            heading: body.heading,
            left: body.left,
            since: mind.since,
            stalls: mind.stalls,
            urgency: mind.urgency,
            status: mind.status,
            tier: mind.tier,
            errand: mind.errand,
            place: mind.place,
            present: mind.present,
            searched_in_vain: mind.searched_in_vain,
            is_owed: self.owed.contains(agent),
            is_doubtful: self.doubtful.contains(agent),
            has_moved: self.moved.contains(agent),
            goal: mind.goal.as_ref().map(|goal| goals.number(goal)),
            ticket: mind.ticket,
            failure: mind.failure,
            route: (mind.status.has_route() || mind.status == Status::Arrived).then(route),
        })
    }
}
