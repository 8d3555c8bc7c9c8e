//! Claims: each item has at most one claimant, which took it as the cheapest to walk to.

use std::collections::VecDeque;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::chase::{Chase, Quarry};
use super::desks::{Desk, Meter, Request, Spreads, Turn};
use super::director::Moment;
use super::order::Aim;
use super::sight::Sighted;
use super::{Director, Stage};
use crate::agent::compass::Block;
use crate::agent::{EventKind, Failure, Status};
use crate::ids::{AgentIndex, EntityId};
use crate::path::{Goal, Measure, Region};
use crate::tile::{Bounds, Coord};

/// The ticks between two searches of an agent that has found nothing to claim.
const RETRY_PERIOD: u64 = 8;
/// The ticks between two looks at where an item lies, until its claimant gets there.
const ITEM_PERIOD: u64 = 8;
/// A search that has passed so many tiles asks whether there is anything to find at all.
const PATIENT_TILES: u32 = 256;
/// A search serves another claimant if that is nearer to its start than one of so many parts of the
/// way to the item. The item is then a quarter dearer than its nearest at most.
const COMPANY_PARTS: u64 = 9;
/// Items are fetched from the simulation for blocks of 16 × 16 tiles.
const SHELF_BITS: u32 = 4;
/// The work of fetching a block, beyond one unit for each item.
const WORK_PER_SHELF: u64 = 8;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct ClaimSearch {
    /// The tiles until it asks whether there is anything to find. It asks again in every so many.
    patience: u32,
    passed: u32,
    /// If it is shared, those with the same wish that it has passed at first, each with its distance.
    company: Option<VecDeque<(Request, u64)>>,
}

/// What one search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Wish {
    categories: u32,
    class: u8,
    /// Whether an item on an impassable tile will do.
    reaches_over: bool,
}

/// The items that this tick's searches have come near.
#[derive(Default)]
pub(super) struct Shelves {
    blocks: HashMap<(Wish, Block), Range<usize>>,
    /// Each item after a tile from which it can be had. Those of a block are in order.
    items: Vec<(Coord, Sighted)>,
    /// Where nothing is left to claim.
    bare: HashSet<(Wish, Option<Region>)>,
}

impl Director<'_> {
    pub(super) fn fetch(&mut self, agent: AgentIndex, categories: u32, moment: Moment) {
        let (stage, is_early) = (self.standing(agent).stage, moment == Moment::BeforePlanning);
        if let Some(item) = self.standing(agent).claim {
            match self.check_item(agent, item, categories, moment) {
                Some(_) if stage == Stage::Done => return,
                Some(quarry) => {
                    if is_early && (quarry.agent.is_some() || self.leg(agent).within > 1) {
                        self.keep_pace_with(agent, quarry);
                    }
                    return self.chase(agent, item, quarry, moment);
                }
                // The game has taken an item that was reached, which is no loss.
                None if stage == Stage::Done => _ = self.release(agent),
                None => self.lose_claim(agent),
            }
        }
        match stage {
            Stage::Done => {}
            Stage::Failed if is_early && self.is_due(agent, RETRY_PERIOD) => {
                self.request(agent, Desk::Watch)
            }
            Stage::Failed => {}
            _ if self.standing(agent).ticket != 0 => {
                if self.status(agent) == Status::Planning && !self.task(agent).has_handles {
                    self.engine.table_mut().queuing_mut().insert(agent);
                }
            }
            _ => {
                self.standing_mut(agent).stage = Stage::Fresh;
                self.engine.hold(self.maps, agent);
                if is_early && self.sight.can_survey(self.engine.table().handle(agent)) {
                    self.request(agent, Desk::Short);
                }
            }
        }
    }

    /// Where a claimed item is, if it is still one. Reading a position from the host is dear, and
    /// most items lie still, so that is done only now and then, and before a claimant stops.
    fn check_item(
        &mut self,
        agent: AgentIndex,
        item: EntityId,
        categories: u32,
        moment: Moment,
    ) -> Option<Quarry> {
        let (standing, is_early) = (*self.standing(agent), moment == Moment::BeforePlanning);
        if is_early {
            let handle = self.sight.find(item)?;
            self.sight.is_in(handle, categories).then_some(())?;
        }
        let is_near = self.body(agent).route.len() as u64 <= u64::from(self.leg(agent).within);
        let must_look = standing.stage == Stage::Fresh
            || standing.chase.is_solid
            || is_near
            || is_early && self.is_due(agent, ITEM_PERIOD);
        match must_look && standing.stage != Stage::Done {
            true => self.locate_for(agent, item).ok(),
            false => Some(Quarry {
                tile: standing.chase.aim,
                agent: None,
            }),
        }
    }

    /// On a later leg, ends the claim to an item that the game has despawned or put in other categories.
    #[inline]
    pub(super) fn release_if_taken(&mut self, agent: AgentIndex) {
        if let Some(item) = self.standing(agent).claim
            && let Aim::Claim(categories) = self.task(agent).order.legs[0].aim
            && !(self.sight.find(item)).is_some_and(|it| self.sight.is_in(it, categories))
        {
            self.release(agent);
        }
    }

    pub(super) fn release(&mut self, agent: AgentIndex) -> Option<EntityId> {
        let item = self.standing_mut(agent).claim.take()?;
        self.book.claims.remove(&item);
        Some(item)
    }

    /// Releases an agent's claim, if it has one, and tells the game.
    pub(super) fn lose_claim(&mut self, agent: AgentIndex) {
        if let Some(item) = self.release(agent) {
            (self.engine.table_mut()).emit(agent, EventKind::ClaimLost(item));
        }
    }

    pub(super) fn begin_claim(
        &mut self,
        agent: AgentIndex,
        [spread, ..]: &mut Spreads,
        is_shared: bool,
    ) -> ClaimSearch {
        spread.begin(self.map(agent), Measure::CostFrom);
        spread.seed(self.map(agent), self.body(agent).tile);
        let has_failed = self.standing(agent).stage == Stage::Failed;
        ClaimSearch {
            patience: if has_failed { 0 } else { PATIENT_TILES },
            passed: 0,
            company: is_shared.then(VecDeque::new),
        }
    }

    fn wish(&self, agent: AgentIndex) -> Option<Wish> {
        let leg = self.book.task(agent)?.leg();
        let Aim::Claim(categories) = leg.aim else {
            return None;
        };
        Some(Wish {
            categories,
            class: self.body(agent).class,
            reaches_over: leg.within > 0,
        })
    }

    /// Having answered `request`, a shared search goes on for the next of its company in that place.
    pub(super) fn resume_claim(
        &mut self,
        request: &mut Request,
        search: &mut ClaimSearch,
        [spread, ..]: &mut Spreads,
        meter: &mut Meter,
    ) -> Turn {
        let (map, compass) = (self.map(request.agent), *self.engine.board().compass());
        let Some(wish) = self.wish(request.agent) else {
            return Turn::Over;
        };
        // The rim of a search goes to and fro between the four blocks around a corner.
        let mut recent = [const { (None, 0..0) }; 4];
        while meter.has_room() {
            let is_hopeless = search.passed == search.patience && {
                // Others may take the last items meanwhile.
                search.patience = search.passed.saturating_mul(8).max(8 * PATIENT_TILES);
                !self.is_any_left(request.agent, wish, meter)
            };
            let Some(reached) = spread.next(map).filter(|_| !is_hopeless) else {
                self.fail(request.agent, Failure::NothingToClaim);
                return Turn::Over;
            };
            meter.charge(1);
            search.passed = search.passed.saturating_add(1);
            if let Some(company) = search
                .company
                .as_mut()
                .filter(|_| search.passed <= PATIENT_TILES)
            {
                company.extend(
                    self.claimants_on(reached.tile, wish)
                        .map(|it| (it, reached.distance)),
                );
            }
            let block = compass.block(reached.tile, SHELF_BITS);
            let shelf = &mut recent[(block.0[0] & 1 | (block.0[1] & 1) << 1) as usize];
            if shelf.0 != Some(block) {
                *shelf = (Some(block), self.shelf(wish, reached.tile, meter));
            }
            while let Some(item) =
                self.free_item(request.agent, wish, shelf.1.clone(), reached.tile)
            {
                let way = spread.way_between(map, self.body(request.agent).tile, reached.tile);
                meter.charge(self.take(request.agent, item, way));
                self.standing_mut(request.agent).ticket = 0;
                let is_served = |&(it, distance): &(Request, u64)| {
                    distance <= reached.distance / COMPANY_PARTS
                        && self.is_valid(it)
                        && self.wish(it.agent) == Some(wish)
                };
                match std::iter::from_fn(|| search.company.as_mut()?.pop_front()).find(is_served) {
                    Some((next, _)) => *request = next,
                    None => return Turn::Over,
                }
            }
            spread.pass(map, reached);
        }
        Turn::Unfinished
    }

    /// The requests of those on a tile who wait for a search with this wish, in order.
    fn claimants_on(&self, tile: Coord, wish: Wish) -> impl Iterator<Item = Request> {
        let waits = |&it: &AgentIndex| self.wish(it) == Some(wish) && self.standing(it).ticket != 0;
        let mut agents = Vec::from_iter(self.engine.board().everyone_at(tile).filter(waits));
        agents.sort_unstable();
        agents.into_iter().map(|agent| {
            let ticket = self.standing(agent).ticket;
            Request { agent, ticket }
        })
    }

    /// An item of a shelf that an agent could have from a tile.
    #[inline]
    fn free_item(
        &self,
        agent: AgentIndex,
        wish: Wish,
        shelf: Range<usize>,
        tile: Coord,
    ) -> Option<Sighted> {
        let items = &self.shelves.items[shelf];
        let here = items[items.partition_point(|it| it.0 < tile)..].iter();
        let mut here = here.take_while(|it| it.0 == tile).map(|it| it.1);
        here.find(|&it| self.is_free(agent, wish.categories, it))
    }

    /// Claims an item, and sets out on the way to it. Returns the work.
    fn take(&mut self, agent: AgentIndex, item: Sighted, mut way: Vec<Coord>) -> u64 {
        self.book.claims.insert(item.id, agent);
        (self.engine.table_mut()).emit(agent, EventKind::Claimed(item.id));
        let quarry = self.engine.table().find(item.handle);
        if let Some(quarry) = quarry {
            self.engine.bring_up_to_date(self.maps, quarry);
        }
        let is_solid = quarry.is_some();
        if let Aim::Claim(categories) = self.leg(agent).aim
            && is_solid
        {
            self.book.desks.roaming |= categories;
        }
        let standing = self.standing_mut(agent);
        (standing.claim, standing.chase) = (Some(item.id), Chase::to(item.tile));
        standing.chase.is_solid = is_solid;
        let goal = self.wanted_goal(agent);
        if way.len() > 1 && matches!(goal, Goal::Beside(_)) {
            way.pop_if(|last| *last == item.tile);
        }
        self.lead(agent, goal, &way)
    }

    fn is_free(&self, agent: AgentIndex, categories: u32, item: Sighted) -> bool {
        let table = self.engine.table();
        let is_elsewhere = |it| it == agent || table.body(it).status() == Status::Parked;
        !self.book.claims.contains_key(&item.id)
            && !table.find(item.handle).is_some_and(is_elsewhere)
            && self.sight.is_in(item.handle, categories)
    }

    /// Whether the regions let an agent reach any free item. Without this, each search for what is
    /// not there would cover the whole map.
    fn is_any_left(&mut self, agent: AgentIndex, wish: Wish, meter: &mut Meter) -> bool {
        let (map, here) = (self.map(agent), self.body(agent).tile);
        let place = (wish, map.region(here));
        if self.shelves.bare.contains(&place) {
            return false;
        }
        let mut asked = 0;
        let is_left = self.sight.any(wish.categories, here, &mut |item| {
            asked += 1;
            let goal = match wish.reaches_over && !map.is_passable(item.tile) {
                true => Goal::Beside(item.tile),
                false => Goal::Tile(item.tile),
            };
            self.is_free(agent, wish.categories, item) && map.may_reach(here, goal)
        });
        // How many are asked before one is found depends on the index, which a restore may rebuild.
        meter.charge(WORK_PER_SHELF + if is_left { 0 } else { asked });
        if !is_left && !(self.sight).is_in(self.engine.table().handle(agent), wish.categories) {
            self.shelves.bare.insert(place);
        }
        is_left
    }

    /// The place among the shelves' items of those that can be had in the block of `tile`.
    fn shelf(&mut self, wish: Wish, tile: Coord, meter: &mut Meter) -> Range<usize> {
        let (map, compass) = (
            self.maps[usize::from(wish.class)],
            self.engine.board().compass(),
        );
        let (block, Shelves { blocks, items, .. }) =
            (compass.block(tile, SHELF_BITS), &mut self.shelves);
        let range = blocks.entry((wish, block)).or_insert_with(|| {
            let (first, last) = (items.len(), (1 << SHELF_BITS) - 1);
            let [x, y, _] = compass.local(tile);
            let corner = compass.shift(tile, [-(x & last), -(y & last)]);
            let area = Bounds::new(corner, compass.shift(corner, [last; 2]));
            let around = area.grown(u32::from(wish.reaches_over) * (1 + map.body().reach()));
            let roams = self.book.desks.roaming & wish.categories != 0;
            let (lag, mut looks) = (if roams { self.engine.longest_lag() } else { 0 }, 0);
            self.sight
                .survey(wish.categories, around.grown(lag), &mut |mut item| {
                    looks += 1;
                    // A far agent is not where its position says, and the tier must not decide who is nearest.
                    if let Some(agent) = roams
                        .then(|| self.engine.table().find(item.handle))
                        .flatten()
                    {
                        item.tile = self
                            .engine
                            .whereabouts(self.maps, agent)
                            .unwrap_or(item.tile);
                    }
                    if !around.contains(item.tile) {
                        return;
                    }
                    if !wish.reaches_over || map.is_passable(item.tile) {
                        return items.push((item.tile, item));
                    }
                    let sides = map.body().covering(item.tile).grown(1).tiles();
                    let sides = sides.filter(|&it| Goal::Beside(item.tile).is_met(map, it));
                    items.extend(sides.map(|it| (it, item)));
                });
            items[first..].sort_unstable_by_key(|it| (it.0, it.1.id));
            meter.charge(WORK_PER_SHELF + looks);
            first..items.len()
        });
        range.clone()
    }
}
