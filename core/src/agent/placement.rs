//! Puts agents on the board and takes them off.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::board::Board;
use super::compass::{FIRST_DIAGONAL, NOWHERE, opposite};
use super::table::{Notice, Placement, Table};
use super::{ClassId, EventKind, Maps, Refusal, Status};
use crate::ids::AgentIndex;
use crate::path::Moves;
use crate::tile::{Bounds, Coord};

/// How far an agent that loses its tile is moved at most, along each axis.
const REFUGE_RADIUS: u32 = 8;

/// The parts that placing an agent may touch.
pub(super) struct Placer<'a> {
    pub table: &'a mut Table,
    pub board: &'a mut Board,
    pub maps: Maps<'a>,
}

impl Placer<'_> {
    /// Whether an agent of `class` could be put on `tile`.
    pub fn vacancy(
        &self,
        class: ClassId,
        agent: Option<AgentIndex>,
        tile: Coord,
    ) -> Result<(), Refusal> {
        let map = self.maps.get(usize::from(class.0));
        let map = map.ok_or(Refusal::UnknownClass(class))?;
        match self.board.shape().contains(tile) && !map.is_passable(tile) {
            true if map.is_absent(tile) => Err(Refusal::Unloaded(tile)),
            true => Err(Refusal::Blocked(tile)),
            false => self.claimable(agent, tile),
        }
    }

    /// Whether a tile is in the world, and is nobody's but `agent`'s.
    fn claimable(&self, agent: Option<AgentIndex>, tile: Coord) -> Result<(), Refusal> {
        if !self.board.shape().contains(tile) {
            return Err(Refusal::OutOfBounds(tile));
        }
        if let Some(other) = self.board.occupant_of(tile).filter(|&it| Some(it) != agent) {
            return Err(Refusal::Taken(tile, self.table.record(other).id));
        }
        match self.board.reservations().get(&tile) {
            Some(&holder) if holder.is_none() || holder != agent => Err(Refusal::Reserved(tile)),
            _ => Ok(()),
        }
    }

    pub fn place(&mut self, agent: AgentIndex, tile: Coord) -> Result<(), Refusal> {
        if !self.table.record(agent).is_present {
            return Err(Refusal::Away);
        }
        self.vacancy(ClassId(self.table.body(agent).class), Some(agent), tile)?;
        self.put_down(agent, tile);
        Ok(())
    }

    /// Puts an agent that is off the board on the tile under its position, if it has one. One that
    /// comes back to a tile that it can no longer have gets another near it.
    pub fn admit(&mut self, agent: AgentIndex, tile: Option<Coord>) {
        let placed = tile.ok_or(Refusal::NoPosition);
        let Err(refusal) = placed.and_then(|tile| self.place(agent, tile)) else {
            return;
        };
        let had_one = self.table.record(agent).placement == Placement::Suspended;
        let from = tile.filter(|&tile| had_one && self.board.shape().contains(tile));
        if !from.is_some_and(|from| self.displace(agent, from)) {
            self.table.record_mut(agent).placement = Placement::Unplaced;
            self.table.emit(agent, EventKind::Refused(refusal));
        }
    }

    pub fn reserve(&mut self, tile: Coord, holder: Option<AgentIndex>) -> Result<(), Refusal> {
        // Reserving a tile again for the same holder, or again for none, changes nothing.
        if self.board.reservations().get(&tile) != Some(&holder) {
            self.claimable(holder, tile)?;
        }
        self.board.reserve(tile, holder);
        Ok(())
    }

    /// Ends a reservation, and returns whether there was one.
    pub fn release(&mut self, tile: Coord) -> bool {
        let was_reserved = self.board.release(tile);
        if was_reserved {
            self.table.outbox_mut().note_release(tile);
        }
        was_reserved
    }

    /// Puts an agent on a tile that is known to be vacant.
    fn put_down(&mut self, agent: AgentIndex, tile: Coord) {
        let (body, record) = self.table.rows_mut(agent);
        if std::mem::replace(&mut record.placement, Placement::OnBoard) == Placement::OnBoard {
            self.board.lift(body.cell);
        }
        body.go_to(self.board.spot(tile));
        body.heading = NOWHERE;
        self.board.put(body.cell, agent);
        self.table.strides_mut().forget(agent);
        self.table.outbox_mut().moved_mut().insert(agent);
        self.start_over(agent);
    }

    pub fn take_off(&mut self, agent: AgentIndex, placement: Placement) {
        let (body, record) = self.table.rows_mut(agent);
        if std::mem::replace(&mut record.placement, placement) == Placement::OnBoard {
            self.board.lift(body.cell);
        }
        while let Some(tile) = self.board.reserved_for(agent) {
            self.release(tile);
        }
        self.table.strides_mut().forget(agent);
        self.table.set_status(agent, Status::Parked);
        self.table.outbox_mut().notify(agent, Notice::Stopped);
    }

    /// Takes an agent off the board, and tells the game why.
    pub fn refuse(&mut self, agent: AgentIndex, refusal: Refusal) {
        self.take_off(agent, Placement::Unplaced);
        self.table.emit(agent, EventKind::Refused(refusal));
    }

    /// Has an agent on the board plan afresh, if it has a goal.
    pub fn start_over(&mut self, agent: AgentIndex) {
        self.table.outbox_mut().notify(agent, Notice::Stopped);
        self.table.record_mut(agent).owed = 0;
        match self.table.record(agent).goal {
            Some(_) => self.table.await_route(agent),
            None => self.table.set_status(agent, Status::Idle),
        }
    }

    /// Whether an agent on the board stands where its class cannot.
    pub fn is_buried(&self, agent: AgentIndex) -> bool {
        let map = self.maps.get(usize::from(self.table.body(agent).class));
        let place = self.table.tile(agent).zip(map);
        place.is_some_and(|(tile, map)| !map.is_passable(tile) && !map.is_absent(tile))
    }

    /// Adds the agents that edits within these areas have buried.
    pub fn list_buried(&self, areas: &[Bounds], buried: &mut Vec<AgentIndex>) {
        let rows = areas
            .iter()
            .map(|it| it.tile_count() / u64::from(it.size()[0].min(32)));
        let mut inspect = |agent| buried.extend(self.is_buried(agent).then_some(agent));
        if rows.fold(0, u64::saturating_add) < self.table.live().len() as u64 {
            (areas.iter()).for_each(|&area| self.board.for_each_within(area, &mut inspect));
        } else {
            self.table.live().iter().for_each(inspect);
        }
    }

    /// Moves an agent off a tile on which it can no longer stand, or parks it.
    pub fn dig_out(&mut self, agent: AgentIndex) {
        let from = self.table.body(agent).tile;
        if !self.displace(agent, from) {
            self.refuse(agent, Refusal::Blocked(from));
        }
    }

    /// Puts an agent on a tile near one that it cannot have, and returns whether there was one.
    fn displace(&mut self, agent: AgentIndex, from: Coord) -> bool {
        let Some(to) = self.refuge(agent, from) else {
            return false;
        };
        self.put_down(agent, to);
        self.table.emit(agent, EventKind::Displaced { from, to });
        true
    }

    /// The nearest tile that `agent` could be put on. Those on the side that it came from are
    /// best, and then those that it could have walked to.
    fn refuge(&self, agent: AgentIndex, from: Coord) -> Option<Coord> {
        let (body, compass) = (self.table.body(agent), self.board.compass());
        let map = self.maps.get(usize::from(body.class))?;
        let is_free = |tile: &Coord| {
            self.vacancy(ClassId(body.class), Some(agent), *tile)
                .is_ok()
        };
        let area = Bounds::tile(from).grown(REFUGE_RADIUS);
        let area = area.intersection(self.board.shape().bounds())?;
        let on_level =
            |tile: &Coord| map.moves() == Moves::Six || compass.between(from, *tile)[2] == 0;
        let walk_from = |starts: &mut dyn Iterator<Item = Coord>| {
            let mut open: VecDeque<_> = starts
                .filter(|&it| on_level(&it) && map.is_passable(it))
                .collect();
            let mut seen: HashSet<_> = open.iter().copied().collect();
            while let Some(tile) = open.pop_front() {
                if is_free(&tile) {
                    return Some(tile);
                }
                let onward = map.steps(tile).map(|step| step.to);
                open.extend(onward.filter(|&to| area.contains(to) && seen.insert(to)));
            }
            None
        };
        let heading = body.last_direction().filter(|_| body.tile == from);
        let behind = heading.map(|direction| compass.step(from, opposite(direction)));
        let distance = |tile: &Coord| {
            let way = compass.between(from, *tile).map(i64::from);
            (!on_level(tile), map.moves().squared_distance(way))
        };
        let slants = map.moves().slants().iter().map(|&it| it as u8);
        let sides = (0..FIRST_DIAGONAL).chain(slants);
        walk_from(&mut behind.into_iter())
            .or_else(|| walk_from(&mut sides.map(|side| compass.step(from, side))))
            .or_else(|| area.tiles().filter(is_free).min_by_key(distance))
    }
}
