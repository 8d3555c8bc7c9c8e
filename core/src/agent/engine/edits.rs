//! What agents do when the map changes.
//!
//! The boxes of the edits only say whom to look at. What happens to an agent depends on the map as
//! it is now, so looking at every agent would give the same result.

use std::collections::VecDeque;

use super::board::DIRECTIONS;
use super::{Engine, Maps, Place};
use crate::agent::{EventKind, Failure, Refusal};
use crate::path::NavMap;
use crate::tile::{Bounds, Coord};
use crate::trace::span;

/// With more boxes than this, one box around them all is cheaper to test against.
const MOST_BOXES: usize = 256;
/// How far an agent that loses its tile is moved at most, along each axis.
const REFUGE_RADIUS: u32 = 8;
/// The ticks between two searches for a goal that the region graph cannot refuse.
const RETRY_PERIOD: u64 = 32;

impl Engine {
    pub fn absorb_edits(&mut self, maps: Maps<'_>) {
        span!("tierra::agents::edits");
        let mut buried = Vec::new();
        for (class, map) in (0..=u8::MAX).zip(maps) {
            let Some(mut areas) = self.unseen_edits(class.into(), map) else {
                continue;
            };
            let entry = &mut self.classes[usize::from(class)];
            (entry.seen, entry.unseen) = (map.revision(), None);
            for &area in &areas {
                self.board.forget_exits(class.into(), area);
            }
            if areas.len() > MOST_BOXES {
                areas = Vec::from_iter(areas.into_iter().reduce(|a, b| a.union(b)));
            }
            self.planner.fields.forget(class);
            self.list_buried(map, class, &areas, &mut buried);
            self.check_routes(map, class, &areas);
            self.check_stranded(map, class);
        }
        buried.sort_unstable();
        buried.dedup();
        for agent in buried {
            self.dig_out(maps, agent);
        }
    }

    /// Has the next look count a class's map as edited, even if no tile of it differs.
    pub fn note_edit(&mut self, class: usize) {
        self.classes[class].unseen.get_or_insert_default();
    }

    /// Boxes around the edits since the last look, if the class's map has changed.
    pub(super) fn unseen_edits(&self, class: usize, map: &NavMap) -> Option<Vec<Bounds>> {
        let (class, world) = (&self.classes[class], self.board.shape.bounds());
        let mut areas = class.unseen.clone();
        if class.seen != map.revision() {
            let areas = areas.get_or_insert_default();
            match map.changes_since(class.seen) {
                Some(changes) => areas.extend(changes.filter_map(|it| it.intersection(world))),
                None => areas.push(world),
            }
        }
        areas
    }

    fn list_buried(&self, map: &NavMap, class: u8, areas: &[Bounds], buried: &mut Vec<u32>) {
        let is_buried = |&agent: &u32| {
            let body = &self.bodies[agent as usize];
            self.minds[agent as usize].place == Place::OnBoard
                && body.class == class
                && !map.is_passable(body.tile)
                && !map.is_absent(body.tile)
        };
        let tiles = areas.iter().map(Bounds::tile_count);
        if tiles.fold(0, u64::saturating_add) < self.live.len() as u64 {
            let tiles = areas.iter().flat_map(Bounds::tiles);
            let occupants = tiles.filter_map(|tile| self.board.occupant_of(tile));
            buried.extend(occupants.filter(is_buried));
        } else {
            buried.extend(self.live.iter_from(0).filter(is_buried));
        }
    }

    /// Replans the agents whose route can no longer be walked, or has changed its cost.
    fn check_routes(&mut self, map: &NavMap, class: u8, areas: &[Bounds]) {
        let weighted = self.classes[usize::from(class)].gait.weighted;
        let is_stale = |&agent: &u32| {
            let (body, mind) = (&self.bodies[agent as usize], &self.minds[agent as usize]);
            let near = |area: &&Bounds| area.intersection(mind.extent).is_some();
            let mut near = areas.iter().filter(near).peekable();
            if body.class != class || near.peek().is_none() {
                return false;
            }
            // Only the cost of the whole route is known, so a weighted one is checked whole.
            let (route, level) = (&mind.route, mind.leg.level(&mind.route, body.tile));
            let from = if weighted { route.cursor() } else { level };
            near.any(|&area| route.touches(from, area))
                && match weighted {
                    true => map.cost_of(route) != Some(route.cost()),
                    false => !map.can_follow(route, from),
                }
        };
        let walking = self.walking.iter().flat_map(|tier| tier.iter_from(0));
        for agent in walking.filter(is_stale).collect::<Vec<_>>() {
            self.replan(agent);
        }
    }

    fn check_stranded(&mut self, map: &NavMap, class: u8) {
        for agent in self.stranded.iter_from(0).collect::<Vec<_>>() {
            let (body, mind) = (&self.bodies[agent as usize], &self.minds[agent as usize]);
            // One that waits for a chunk has to hear if that turned out to hold no way.
            let is_waiting = matches!(mind.failure, Some(Failure::Unloaded(_)));
            let has_news = |goal| is_waiting || map.may_reach(body.tile, goal);
            if body.class != class || !mind.goal.as_ref().is_some_and(has_news) {
                continue;
            }
            // One-way links can make the graph say yes for good, and a failing search is dear.
            match mind.failure == Some(Failure::NoPath) && mind.searched_in_vain {
                true => self.doubtful.insert(agent),
                false => self.replan(agent),
            }
        }
    }

    pub(super) fn retry_doubtful(&mut self) {
        while self.tick.is_multiple_of(RETRY_PERIOD)
            && let Some(agent) = self.doubtful.next(0)
        {
            self.replan(agent);
        }
    }

    /// Moves an agent off a tile on which it can no longer stand, or parks it.
    pub(super) fn dig_out(&mut self, maps: Maps<'_>, agent: u32) {
        let from = self.bodies[agent as usize].tile;
        match self.refuge(maps, agent, from) {
            Some(to) => {
                self.put_down(agent, to);
                self.emit(agent, EventKind::Displaced { from, to });
            }
            None => {
                self.take_off(agent, Place::Unplaced);
                self.emit(agent, EventKind::Refused(Refusal::Blocked(from)));
            }
        }
    }

    /// The nearest tile that `agent` could be put on. One that it could have walked to from
    /// `from` comes before one behind a wall.
    pub(super) fn refuge(&self, maps: Maps<'_>, agent: u32, from: Coord) -> Option<Coord> {
        let class = self.class_of(agent);
        let map = maps.get(usize::from(class.0))?;
        let is_free = |tile: &Coord| self.vacancy(maps, class, Some(agent), *tile).is_ok();
        let area = Bounds::tile(from).grown(REFUGE_RADIUS);
        let area = area.intersection(self.board.shape.bounds())?;
        let directions = self.classes[usize::from(class.0)].gait.directions();
        let on_level =
            |tile: &Coord| directions >> 4 & 1 == 1 || self.board.between(from, *tile)[2] == 0;

        let faces = DIRECTIONS[..6].iter().map(|&step| from.offset(step));
        let mut open: VecDeque<_> = faces
            .filter(|it| on_level(it) && map.is_passable(*it))
            .collect();
        let mut seen: foldhash::HashSet<_> = open.iter().copied().collect();
        while let Some(tile) = open.pop_front() {
            if is_free(&tile) {
                return Some(tile);
            }
            let onward = map.steps(tile).map(|step| step.to);
            open.extend(onward.filter(|&to| area.contains(to) && seen.insert(to)));
        }
        let distance = |tile: &Coord| {
            let way = self.board.between(from, *tile);
            (!on_level(tile), way.map(|it| it * it).iter().sum::<i32>())
        };
        area.tiles().filter(is_free).min_by_key(distance)
    }
}
