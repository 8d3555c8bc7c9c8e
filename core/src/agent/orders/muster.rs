//! Gives each member of a group a tile of its own near the click, in the shape that the group has.
//!
//! A member's *slot* is where it would stand if the whole group were moved. That tile counts only
//! if it can be seen from the click without looking through a doorway, so nobody ends up behind a
//! wall. The others get the nearest such tile that is free, or else the nearest by path.

use std::collections::BTreeSet;

use super::closest::ClosestSearch;
use super::desks::{Desk, Meter, Spreads, Turn};
use super::director::Moment;
use super::geometry::{beeline, squared};
use super::{Director, Shortfall, Stage};
use crate::agent::compass::{Compass, span};
use crate::agent::{EventKind, Failure, Status};
use crate::ids::AgentIndex;
use crate::path::{Measure, NavMap};
use crate::tile::Coord;

/// A group that covers more tiles than this for each member is scattered, and closes ranks.
const LOOSEST: u64 = 16;
/// The work of one step along a line of sight.
const WORK_PER_STEP: u64 = 3;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Member {
    agent: AgentIndex,
    ticket: u64,
    /// Where it belongs, from the middle of the group.
    offset: [i32; 2],
    slot: Option<Coord>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Phase {
    /// The click cannot be reached, so the nearest tile that can be stands in for it.
    Centring(ClosestSearch),
    /// Those whose own slots will do get them first.
    Fitting,
    /// The others look for a free tile in sight. It says whether the present one has begun.
    Shifting(bool),
    /// No tile in sight is free.
    Spilling,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Muster {
    phase: Phase,
    centre: Coord,
    falls_short: bool,
    /// From the middle outwards.
    members: Vec<Member>,
    /// The members that this phase is done with.
    done: usize,
    taken: BTreeSet<Coord>,
}

impl Director<'_> {
    pub(super) fn march(&mut self, agent: AgentIndex, moment: Moment) {
        let (standing, status) = (*self.standing(agent), self.status(agent));
        let is_early = moment == Moment::BeforePlanning;
        match (standing.stage, standing.slot) {
            _ if standing.ticket != 0 => {}
            (Stage::Awaiting(leader), _) if self.is_led_by(agent, leader) => {}
            (Stage::Fresh | Stage::Awaiting(_), Some(slot)) if is_early => {
                self.go_alone(agent, slot)
            }
            (Stage::Fresh | Stage::Awaiting(_), None) if is_early => {
                self.engine.hold(self.maps, agent);
                self.request(agent, Desk::Groups);
            }
            (Stage::Leading, _) if status.has_route() => self.request(agent, Desk::Groups),
            (Stage::Leading, _) if is_early && status == Status::Planning => {
                self.book.leaders.push(agent)
            }
            (Stage::Going | Stage::Leading, _) if !is_early && status == Status::Arrived => {
                let tile = self.body(agent).tile;
                match standing.shortfall {
                    Shortfall::None => self.finish_leg(agent, EventKind::Arrived(tile)),
                    _ => self.finish_leg(agent, EventKind::FellShort(tile)),
                }
            }
            (Stage::Going | Stage::Leading, Some(slot)) if status == Status::Unreachable => {
                self.standing_mut(agent).stage = Stage::Going;
                let failure = self.engine.table().failure(agent);
                // Its slot has been built on or walled off, and another may do.
                if matches!(failure, Some(Failure::BlockedGoal | Failure::NoPath))
                    && self.map(agent).is_passable(self.body(agent).tile)
                    && !self.map(agent).may_reach(self.body(agent).tile, slot)
                {
                    self.set_slot(agent, None);
                    self.standing_mut(agent).stage = Stage::Fresh;
                    self.engine.table_mut().forget_failure(agent);
                    self.engine.hold(self.maps, agent);
                }
            }
            _ => {}
        }
    }

    pub(super) fn go_alone(&mut self, agent: AgentIndex, slot: Coord) {
        self.standing_mut(agent).stage = Stage::Going;
        self.engine.aim(self.maps, agent, slot.into(), false);
    }

    pub(super) fn set_slot(&mut self, agent: AgentIndex, slot: Option<Coord>) {
        if let Some(old) = std::mem::replace(&mut self.standing_mut(agent).slot, slot) {
            self.book.free_slot(agent, old);
        }
        self.book.slots.extend(slot.map(|it| (it, agent)));
    }

    /// The agents of the same group, itself included.
    pub(super) fn comrades(&self, agent: AgentIndex) -> impl Iterator<Item = AgentIndex> {
        let groups = self.task(agent).group().into_iter();
        let all = |group| (group, AgentIndex::new(0))..=(group, AgentIndex::NONE);
        groups.flat_map(move |group| self.book.members.range(all(group)).map(|it| it.1))
    }

    /// The members that wait for a slot, but for those of the same class that `agent` cannot walk to.
    fn unplaced(&self, agent: AgentIndex) -> impl Iterator<Item = AgentIndex> {
        let (map, body) = (self.map(agent), self.body(agent));
        self.comrades(agent).filter(move |&it| {
            let (standing, other) = (self.standing(it), self.body(it));
            standing.ticket != 0
                && standing.slot.is_none()
                && other.status() != Status::Parked
                && (other.class != body.class || map.region(other.tile) == map.region(body.tile))
        })
    }

    /// Notes the group's shape, for all classes at once and before any of them sets out.
    fn form_up(&mut self, agent: AgentIndex) {
        let is_new = |&it: &AgentIndex| self.standing(it).offset.is_none();
        let agents = Vec::from_iter(self.unplaced(agent).filter(is_new));
        let compass = self.engine.board().compass();
        let tiles = Vec::from_iter(agents.iter().map(|&it| compass.local(self.body(it).tile)));
        for (agent, offset) in agents.into_iter().zip(formation(&tiles)) {
            self.standing_mut(agent).offset = Some(offset);
        }
    }

    /// Takes the waiting members that can go where `agent` can. Any others get a job of their own.
    pub(super) fn begin_muster(
        &mut self,
        agent: AgentIndex,
        click: Coord,
        [spread, ..]: &mut Spreads,
        meter: &mut Meter,
    ) -> Muster {
        self.form_up(agent);
        let (map, body, compass) = (
            self.map(agent),
            self.body(agent),
            self.engine.board().compass(),
        );
        let member = |agent| Member {
            agent,
            ticket: self.standing(agent).ticket,
            offset: self.standing(agent).offset.unwrap_or_default(),
            slot: None,
        };
        let alike = self
            .unplaced(agent)
            .filter(|&it| self.body(it).class == body.class);
        let mut members: Vec<_> = alike.map(member).collect();
        members.sort_by_key(|it| squared(map, compass, click, compass.shift(click, it.offset)));
        meter.charge(members.len() as u64);
        let falls_short = !map.may_reach(body.tile, click);
        let closest =
            |spread| ClosestSearch::new(map, spread, [body.tile, click], Shortfall::ByRegions);
        Muster {
            phase: match falls_short {
                true => Phase::Centring(closest(spread)),
                false => Phase::Fitting,
            },
            centre: click,
            falls_short,
            members,
            done: 0,
            taken: BTreeSet::new(),
        }
    }

    pub(super) fn resume_muster(
        &mut self,
        agent: AgentIndex,
        muster: &mut Muster,
        [spread, ..]: &mut Spreads,
        meter: &mut Meter,
    ) -> Turn {
        let (map, board) = (self.map(agent), self.engine.board());
        let compass = board.compass();
        if let Phase::Centring(search) = &mut muster.phase {
            let ground = (map, compass, board.shape().bounds());
            let Some(tiles) = search.resume(ground, spread, meter) else {
                return Turn::Unfinished;
            };
            let here = self.body(agent).tile;
            let nearest = tiles
                .into_iter()
                .min_by_key(|&it| squared(map, compass, here, it));
            (muster.centre, muster.phase) = (nearest.unwrap_or(here), Phase::Fitting);
        }
        let centre = muster.centre;
        while meter.has_room() {
            meter.charge(1);
            let Some(&member) = muster.members.get(muster.done) else {
                if !matches!(muster.phase, Phase::Fitting) {
                    self.dispatch(muster, meter);
                    return Turn::Over;
                }
                (muster.phase, muster.done) = (Phase::Shifting(false), 0);
                continue;
            };
            if member.slot.is_some() || !self.is_waiting(member) {
                muster.done += 1;
                continue;
            }
            let wanted = compass.shift(centre, member.offset);
            let mut look_to = |tile| {
                meter.charge(u64::from(span(centre, tile)) * WORK_PER_STEP);
                last_in_sight(map, compass, centre, tile)
            };
            let is_free = |tile: &Coord| self.is_vacant(member.agent, *tile, &muster.taken);
            let slot = match muster.phase {
                Phase::Centring(_) | Phase::Fitting => {
                    Some(wanted).filter(|it| look_to(*it) == *it && is_free(it))
                }
                Phase::Shifting(false) => {
                    spread.begin(map, Measure::StepsFrom);
                    spread.seed(map, look_to(wanted));
                    muster.phase = Phase::Shifting(true);
                    continue;
                }
                Phase::Shifting(true) | Phase::Spilling => {
                    let is_spilling = matches!(muster.phase, Phase::Spilling);
                    let Some(reached) = spread.next(map) else {
                        muster.done += usize::from(is_spilling);
                        if !is_spilling {
                            spread.begin(map, Measure::StepsFrom);
                            spread.seed(map, centre);
                            muster.phase = Phase::Spilling;
                        }
                        continue;
                    };
                    // Only a free tile has to be in sight: a taken one was, or holds a stranger.
                    let (tile, is_free) = (reached.tile, is_free(&reached.tile));
                    if !is_spilling && !muster.taken.contains(&tile) && look_to(tile) != tile {
                        continue;
                    }
                    spread.pass(map, reached);
                    if !is_free {
                        continue;
                    }
                    if !is_spilling {
                        muster.phase = Phase::Shifting(false);
                    }
                    Some(tile)
                }
            };
            muster.members[muster.done].slot = slot;
            let covered = slot.map(|it| self.engine.footprint(member.agent, it).tiles());
            muster.taken.extend(covered.into_iter().flatten());
            muster.done += 1;
        }
        Turn::Unfinished
    }

    fn is_waiting(&self, member: Member) -> bool {
        let task = self.book.task(member.agent);
        task.is_some_and(|it| it.standing.ticket == member.ticket)
            && self.status(member.agent) != Status::Parked
    }

    /// Whether an agent could stay on a tile, beside those that have been promised theirs.
    fn is_vacant(&self, agent: AgentIndex, tile: Coord, taken: &BTreeSet<Coord>) -> bool {
        let covered = self.engine.footprint(agent, tile);
        let is_promised = |slot| {
            let body = self
                .book
                .slots
                .get(&slot)
                .map(|&it| self.engine.footprint(it, slot));
            body.is_some_and(|it| it.intersection(covered).is_some())
        };
        let mut near = covered.grown(self.engine.board().widest_reach()).tiles();
        !covered.tiles().any(|it| taken.contains(&it))
            && !near.any(is_promised)
            && !self.engine.is_held_against(agent, tile)
    }

    /// Hands out the slots, and has the member in the middle find the way for all.
    fn dispatch(&mut self, muster: &Muster, meter: &mut Meter) {
        let mut leader = None;
        meter.charge(muster.members.len() as u64);
        for &member in &muster.members {
            if !self.is_waiting(member) {
                continue;
            }
            let (agent, slot) = (member.agent, member.slot.unwrap_or(muster.centre));
            self.set_slot(agent, Some(slot));
            let standing = self.standing_mut(agent);
            standing.ticket = 0;
            standing.shortfall = match muster.falls_short {
                true => Shortfall::BySearch,
                false => Shortfall::None,
            };
            match leader {
                Some(leader) if self.can_share_the_way(agent, leader, muster.members.len()) => {
                    self.standing_mut(agent).stage = Stage::Awaiting(leader);
                    self.standing_mut(leader).stage = Stage::Leading;
                }
                _ => self.go_alone(agent, slot),
            }
            leader = leader.or(Some(agent));
        }
        self.book.leaders.extend(leader);
    }
}

/// Each tile's offset from the middle of them all, drawn together if they are scattered.
fn formation(tiles: &[[i32; 3]]) -> impl Iterator<Item = [i32; 2]> {
    let count = tiles.len().max(1) as i64;
    let along = |axis: usize| tiles.iter().map(move |it| i64::from(it[axis]));
    let middle = [0, 1].map(|axis| (along(axis).sum::<i64>() + count / 2).div_euclid(count));
    let sides =
        [0, 1].map(|axis| along(axis).max().unwrap_or(0) - along(axis).min().unwrap_or(0) + 1);
    let radius = |axis: usize| along(axis).map(|it| (it - middle[axis]).abs()).max();
    let radius = radius(0).max(radius(1)).unwrap_or(0).max(1);
    let is_close =
        sides[0].saturating_mul(sides[1]) as u64 <= LOOSEST * count as u64 && radius <= count + 2;
    let new_radius = if is_close {
        radius
    } else {
        count.isqrt().min(radius)
    };
    let scale = move |by: i64| (2 * by * new_radius + radius).div_euclid(2 * radius) as i32;
    (tiles.iter()).map(move |it| [0, 1].map(|axis| scale(i64::from(it[axis]) - middle[axis])))
}

/// How far one can see from `centre` towards `tile`. A doorway ends the view, except in a corridor.
fn last_in_sight(map: &NavMap, compass: &Compass, centre: Coord, tile: Coord) -> Coord {
    let is_doorway = |tile: Coord| {
        let mut ways = map.steps(tile).map(|it| compass.between(tile, it.to));
        matches!((ways.next(), ways.next(), ways.next()), (Some(a), Some(b), None) if a == b.map(i32::wrapping_neg))
    };
    let is_in_a_corridor = is_doorway(centre);
    let line = beeline(map, compass, centre, tile);
    let seen = line.take_while(|&it| is_in_a_corridor || !is_doorway(it));
    seen.last().unwrap_or(centre)
}
