//! Finds an agent a tile near one that it cannot have.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::Placer;
use crate::agent::Refusal;
use crate::agent::bearing::Bearing;
use crate::agent::compass::{FIRST_DIAGONAL, opposite};
use crate::agent::rule::{in_the_way, is_guard_against};
use crate::ids::AgentIndex;
use crate::path::{Moves, NavMap};
use crate::tile::{Bounds, Coord};

/// How far an agent that loses its tile is moved at most, along each axis.
const REFUGE_RADIUS: u32 = 8;

/// A walk outwards from some tiles. While tiles are only being taken it can go on for the next
/// agent of the same kind, so a crowd on one point costs no more than the tiles that it fills.
pub(super) struct Flood {
    area: Bounds,
    open: VecDeque<Coord>,
    seen: HashSet<Coord>,
}

/// What two agents must have in common to use one [`Flood`].
pub(super) type Kind = (Coord, u8, Bearing);

impl Flood {
    fn new(area: Bounds, starts: impl IntoIterator<Item = Coord>) -> Self {
        let open = VecDeque::from_iter(starts);
        let seen = open.iter().copied().collect();
        Self { area, open, seen }
    }
}

impl<'a> Placer<'a> {
    fn map(&self, agent: AgentIndex) -> Option<&'a NavMap> {
        let class = self.table.body(agent).class;
        self.maps.get(usize::from(class)).copied()
    }

    fn is_free(&self, agent: AgentIndex, tile: Coord) -> bool {
        self.vacancy_for(agent, tile).is_ok()
    }

    fn around(&self, tile: Coord, radius: u32) -> Option<Bounds> {
        let world = self.board.shape().bounds();
        Bounds::tile(tile).grown(radius).intersection(world)
    }

    /// Whether two tiles lie on one level, if that matters to the map's moves.
    fn are_level(&self, map: &NavMap, a: Coord, b: Coord) -> bool {
        map.moves() == Moves::Six || self.board.compass().between(a, b)[2] == 0
    }

    fn squared_distance(&self, map: &NavMap, a: Coord, b: Coord) -> u64 {
        let way = self.board.compass().between(a, b);
        map.moves().squared_distance(way.map(i64::from))
    }

    /// The next tile of a flood that `agent` could be put on. No flood gets past an enemy who holds
    /// its ground, or raiders would be put down behind the guard.
    fn next_vacancy(&self, agent: AgentIndex, flood: &mut Flood) -> Option<Coord> {
        let (table, map) = (&*self.table, self.map(agent)?);
        let is_guard = |it| is_guard_against(table, agent, it);
        let is_guarded = |tile| in_the_way(table, self.board, agent, tile).any(is_guard);
        while let Some(&tile) = flood.open.front() {
            if self.is_free(agent, tile) {
                return Some(tile);
            }
            flood.open.pop_front();
            let is_new = |&to: &Coord| flood.area.contains(to) && flood.seen.insert(to);
            let onward = map.steps(tile).map(|step| step.to).filter(is_new);
            flood.open.extend(onward.filter(|&to| !is_guarded(to)));
        }
        None
    }

    /// A flood from `tile`, or from the nearest place on which `agent` fits, unless the reason for
    /// which that tile was refused holds for all others.
    fn flood(
        &self,
        agent: AgentIndex,
        (tile, refusal): (Coord, Refusal),
        radius: u8,
    ) -> Option<Flood> {
        use Refusal::{Blocked, Reserved, Taken};
        matches!(refusal, Blocked(_) | Reserved(_) | Taken(..)).then_some(())?;
        let (map, radius) = (self.map(agent)?, u32::from(radius));
        let nearest_within = |reach: u32| {
            let (mut area, reach) = (self.around(tile, reach.min(radius))?, reach as i32);
            if map.moves() != Moves::Six {
                let [min, max] =
                    [-reach, reach].map(|by| self.board.compass().shift(tile, [by; 2]));
                area = area.intersection(Bounds::new(min, max))?;
            }
            let open = area.tiles().filter(|&it| map.is_passable(it));
            open.min_by_key(|&it| self.squared_distance(map, tile, it))
        };
        let mut reaches = (0..=radius.next_power_of_two().ilog2()).map(|power| 1 << power);
        let start = reaches.find_map(nearest_within);
        Some(Flood::new(self.around(tile, radius)?, start))
    }

    /// `tile` if `agent` could be put on it, or else the nearest such tile within `radius`.
    pub fn vacancy_near(
        &self,
        agent: AgentIndex,
        tile: Coord,
        radius: u8,
    ) -> Result<Coord, Refusal> {
        self.vacancy_for(agent, tile)
            .map(|()| tile)
            .or_else(|refusal| {
                let flood = self.flood(agent, (tile, refusal), radius);
                let found = flood.and_then(|mut it| self.next_vacancy(agent, &mut it));
                found.ok_or(refusal)
            })
    }

    /// Puts an agent from another simulation on `tile`, or else on the nearest within `radius` that
    /// `is_allowed`. If there is none, it returns the tiles that it has tried, in no order.
    #[cfg(feature = "serde")]
    pub fn land(
        &mut self,
        agent: AgentIndex,
        (tile, radius): (Coord, u8),
        is_allowed: &dyn Fn(Coord) -> bool,
    ) -> Result<(), Vec<Coord>> {
        let Err(refusal) = self.place(agent, tile) else {
            return Ok(());
        };
        let flood = self.flood(agent, (tile, refusal), radius);
        let mut flood = flood.ok_or_else(Vec::new)?;
        while let Some(to) = self.next_vacancy(agent, &mut flood) {
            if is_allowed(to) {
                self.displace(agent, tile, to);
                return Ok(());
            }
            flood.open.pop_front();
        }
        Err(Vec::from_iter(flood.seen))
    }

    /// A tile for a new agent that was refused the one under it, if the settings allow another.
    pub(super) fn room_to_spawn(
        &mut self,
        agent: AgentIndex,
        tile: Coord,
        refusal: Refusal,
    ) -> Option<Coord> {
        let radius = Some(self.spawn_radius).filter(|&it| it > 0)?;
        let kind = (
            tile,
            self.table.body(agent).class,
            self.table.bearings().of(agent),
        );
        let begun = self.floods.remove(&kind);
        let mut flood = begun.or_else(|| self.flood(agent, (tile, refusal), radius))?;
        let found = self.next_vacancy(agent, &mut flood);
        self.floods.insert(kind, flood);
        found
    }

    /// The nearest tile that `agent` could be put on. Those on the side that it came from are
    /// best, and then those that it could have walked to.
    pub(super) fn refuge(&self, agent: AgentIndex, from: Coord) -> Option<Coord> {
        let (body, compass) = (self.table.body(agent), self.board.compass());
        let (map, area) = (self.map(agent)?, self.around(from, REFUGE_RADIUS)?);
        let on_level = |tile: Coord| self.are_level(map, from, tile);
        let walk_from = |starts: &mut dyn Iterator<Item = Coord>| {
            let starts = starts.filter(|&it| on_level(it) && map.is_passable(it));
            self.next_vacancy(agent, &mut Flood::new(area, starts))
        };
        let heading = body.last_direction().filter(|_| body.tile == from);
        let behind = heading.map(|direction| compass.step(from, opposite(direction)));
        let distance = |&tile: &Coord| (!on_level(tile), self.squared_distance(map, from, tile));
        let free = area.tiles().filter(|&tile| self.is_free(agent, tile));
        let slants = map.moves().slants().iter().map(|&it| it as u8);
        let sides = (0..FIRST_DIAGONAL).chain(slants);
        walk_from(&mut behind.into_iter())
            .or_else(|| walk_from(&mut sides.map(|side| compass.step(from, side))))
            .or_else(|| free.min_by_key(distance))
    }
}
