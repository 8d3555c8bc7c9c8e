//! The rules that the engine's tables keep between two calls.

use super::board::TRANSITION;
use super::{Engine, Place};
use crate::agent::{Agent, Status};
use crate::path::NavMap;
use crate::tier::Tier;

impl Engine {
    /// Reports each broken rule, with the agent that it is about. A class has a map only if that
    /// is up to date.
    pub fn audit(
        &self,
        maps: &[Option<&NavMap>],
        mut report: impl FnMut(Option<u32>, &'static str),
    ) {
        let (mut statuses, mut placed, mut backlog) = ([0; Status::ALL.len()], 0, 0);
        for agent in self.live.iter_from(0) {
            let mind = &self.minds[agent as usize];
            statuses[mind.status as usize] += 1;
            placed += usize::from(mind.place == Place::OnBoard);
            backlog += usize::from(mind.ticket != 0);
            let rules = self.rules(agent).into_iter();
            let wall = (!self.is_in_a_wall(maps, agent), "stands on a blocked tile");
            for (_, problem) in rules.chain([wall]).filter(|rule| !rule.0) {
                report(Some(agent), problem);
            }
        }
        let is_kept = |(&tile, &holder): (_, &Option<u32>)| {
            let occupant = self.board.occupant_of(tile);
            holder.is_none_or(|it| self.live.contains(it))
                && occupant.is_none_or(|it| Some(it) == holder)
        };
        let rules = [
            (statuses == self.totals.statuses, "the counts are wrong"),
            (placed == self.board.occupants(), "a tile has leaked"),
            (backlog == self.planner.backlog, "the backlog is wrong"),
            (
                self.board.reservations.iter().all(is_kept),
                "a reservation is broken",
            ),
        ];
        for (_, problem) in rules.into_iter().filter(|rule| !rule.0) {
            report(None, problem);
        }
    }

    fn rules(&self, agent: u32) -> [(bool, &'static str); 6] {
        let (body, mind) = (&self.bodies[agent as usize], &self.minds[agent as usize]);
        let (status, is_placed) = (mind.status, mind.place == Place::OnBoard);
        let has_its_tile = usize::from(body.class) < self.classes.len()
            && self.board.find(body.tile) == Some(body.cell)
            && self.board.occupant(body.cell) == Some(agent);
        let status_fits = is_placed == (status != Status::Parked)
            && (!is_placed || mind.goal.is_some() == (status != Status::Idle));
        let walks_in = |tier| status.has_route() && mind.tier == tier;
        let is_listed = |tier: Tier| self.walking[tier as usize].contains(agent) == walks_in(tier);
        let is_stranded = status == Status::Unreachable;
        let lists_fit = Tier::ALL.into_iter().all(is_listed)
            && self.stranded.contains(agent) == is_stranded
            && (is_stranded || !self.doubtful.contains(agent))
            && self.urgent.contains(agent) == (mind.urgency > 0);
        let request_fits = match mind.ticket {
            0 => status != Status::Planning,
            _ => (status == Status::Planning || status.has_route()) && self.will_be_served(agent),
        };
        let can_step = body.heading <= TRANSITION && (body.left > 0 || !status.has_route());
        [
            (!is_placed || has_its_tile, "is not on the board's tile"),
            (status_fits, "has a status that its tile or goal rule out"),
            (lists_fit, "is in the wrong lists for its status and tier"),
            (request_fits, "is not where the planner expects it"),
            (can_step, "has no next step"),
            (Agent::INTERVALS.contains(&body.interval), "has no speed"),
        ]
    }

    /// Whether it stands in a wall that the next tick would not notice.
    pub(super) fn is_in_a_wall(&self, maps: &[Option<&NavMap>], agent: u32) -> bool {
        let (tile, class) = (self.tile(agent), usize::from(self.class_of(agent).0));
        let map = maps.get(class).copied().flatten();
        tile.zip(map).is_some_and(|(tile, map)| {
            let class = &self.classes[class];
            let mut edits = class.unseen.iter().flatten();
            class.seen == map.revision()
                && !(map.is_passable(tile) || map.is_absent(tile))
                && !edits.any(|area| area.contains(tile))
        })
    }

    /// The tile that an agent's position component should be over.
    #[cfg(feature = "diagnostics")]
    pub fn shown_tile(&self, agent: u32) -> Option<crate::tile::Coord> {
        self.tile(agent).filter(|_| !self.moved.contains(agent))
    }
}
