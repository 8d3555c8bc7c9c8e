//! Finds the routes that edits of the map have touched.

use super::index::BLOCK_BITS;
use super::openings::{Opening, may_be_a_shortcut};
use super::{Flaw, Planning};
use crate::agent::Status;
use crate::agent::compass::{Block, span};
use crate::agent::edits::Edits;
use crate::agent::route::{MOST_BENT, RouteStep, steps_near};
use crate::agent::table::Need;
use crate::ids::AgentIndex;
use crate::tile::{Bounds, Coord};

impl Planning<'_> {
    /// Asks for repairs of the routes that a class's edits have touched, and for new searches where
    /// they may have opened a way.
    pub fn absorb(&mut self, class: u8, edits: &Edits) {
        let (map, compass) = (self.maps[usize::from(class)], *self.board.compass());
        // Each agent to look at, with the place of an edit that may concern it.
        let mut suspects = Vec::new();
        for (place, &area) in edits.areas.iter().enumerate() {
            self.planner
                .doors
                .note_edit(map, class, area, self.table.tick());
            if may_be_a_shortcut(map, &compass, area) {
                self.planner
                    .openings
                    .add(Opening::of(Some(class), area, area));
            }
            // A large body's goal can lie that far from the tile that it is to be beside.
            let around = area.grown(map.body().reach());
            self.for_each_near(around, |agent| suspects.push((agent, place)));
        }
        for &(from, to) in &edits.new_portals {
            self.planner
                .openings
                .add(Opening::of(Some(class), from.into(), to.into()));
        }
        let mut stranded = Vec::new();
        self.list_stranded(
            class,
            &edits.areas,
            edits.have_regions_changed,
            &mut stranded,
        );
        suspects.extend(stranded.into_iter().map(|agent| (agent, 0)));
        suspects.sort_unstable();
        suspects.dedup();
        self.table.prefetch_routes(suspects.iter().map(|it| it.0));

        for own in suspects.chunk_by(|a, b| a.0 == b.0) {
            let (agent, body) = (own[0].0, self.table.body(own[0].0));
            match body.status() {
                _ if body.class != class => {}
                Status::Unreachable => self.check_stranded(agent, &edits.areas),
                _ => self.check_edited(agent, own.iter().map(|it| edits.areas[it.1])),
            }
        }
    }

    /// Notes that a reservation has ended, which agents that went round it may now make use of.
    pub(super) fn note_release(&mut self, tile: Coord) {
        let (area, compass) = (Bounds::tile(tile), self.board.compass());
        let is_a_door = |map: &&_| may_be_a_shortcut(map, compass, area);
        if self.planner.totals.detours > 0 && self.maps.iter().any(is_a_door) {
            self.planner.openings.add(Opening::of(None, area, area));
        }
    }

    /// Visits at least the agents whose route or goal is in or next to an area, some repeatedly.
    fn for_each_near(&self, area: Bounds, mut visit: impl FnMut(AgentIndex)) {
        let (compass, world) = (self.board.compass(), self.board.shape().bounds());
        let grown = |margin| area.grown(margin).intersection(world).unwrap_or(area);
        // The bent first steps of a route can be in a block that it is not filed under.
        let (beside, within_reach) = (grown(1), grown(u32::from(MOST_BENT) + 1));
        let words = within_reach.tile_count() / u64::from(within_reach.size()[0].min(64));
        if words > self.table.live().len() as u64 {
            return self.table.live().iter().for_each(visit);
        }
        let [min, max] = [beside.min(), beside.max()].map(|it| compass.block(it, BLOCK_BITS).0);
        for block in Bounds::new(min, max).tiles() {
            (self.planner.index.agents_in(Block(block.to_array()))).for_each(&mut visit);
        }
        self.board.for_each_within(within_reach, |agent| {
            let body = self.table.body(agent);
            if area
                .grown(u32::from(body.route.bent()) + 1)
                .contains(body.tile)
            {
                visit(agent);
            }
        });
    }

    /// Asks for a repair if an edit has shut an agent's route, or may have changed its cost.
    fn check_edited(&mut self, agent: AgentIndex, areas: impl Iterator<Item = Bounds>) {
        let (body, map, compass) = (
            self.table.body(agent),
            self.map(agent),
            self.board.compass(),
        );
        let (mut is_touched, mut is_broken, mut repriced) = (false, false, None);
        for area in areas {
            for step in steps_near(
                compass,
                body.tile,
                body.route.ahead(),
                area,
                map.has_transitions(),
            ) {
                is_touched = true;
                if map.is_weighted() && area.contains(step.to) {
                    repriced = repriced.max(Some(body.route.len() - step.start));
                }
                if map.step_cost(step.from, step.to).is_none() {
                    is_broken = true;
                    if let Some(tile) = swept(step).find(|&it| !map.is_passable(it)) {
                        self.planner
                            .doors
                            .watch(body.class, tile, self.table.tick());
                    }
                    break;
                }
            }
        }
        if !is_touched {
            return;
        }
        if is_broken || self.planner.clients[agent].flaw.is_some() {
            self.check_route(agent);
        }
        let client = &mut self.planner.clients[agent];
        if client.flaw.is_none_or(|it| !it.is_break) {
            self.planner.doors.stop_waiting(agent);
        }
        client.flaw = client.flaw.or(repriced.map(|rest| Flaw {
            rest: rest as u32,
            is_break: false,
        }));
        if client.flaw.is_some() {
            self.request(agent, Need::Mend);
        }
    }
}

/// The tiles that have to be open for a step: the one that it enters, and those beside a diagonal.
pub(super) fn swept(step: RouteStep) -> impl Iterator<Item = Coord> {
    let square = (span(step.from, step.to) == 1).then(|| Bounds::new(step.from, step.to).tiles());
    std::iter::once(step.to).chain(square.into_iter().flatten())
}
