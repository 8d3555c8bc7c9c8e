//! Puts agents on the board and takes them off.

mod nearby;

use std::collections::BTreeMap;

use self::nearby::{Flood, Kind};
use super::bearing::Bearing;
use super::board::Board;
use super::compass::NOWHERE;
use super::rule::met_by;
use super::table::{Notice, Placement, Table};
use super::{AgentSettings, ClassId, EventKind, Maps, Refusal, Status};
use crate::ids::AgentIndex;
use crate::tile::{Bounds, Coord};

/// The parts that placing an agent may touch.
pub(super) struct Placer<'a> {
    table: &'a mut Table,
    board: &'a mut Board,
    maps: Maps<'a>,
    spawn_radius: u8,
    /// The searches for room of those that it has [admitted](Self::admit).
    floods: BTreeMap<Kind, Flood>,
}

impl<'a> Placer<'a> {
    pub fn new(
        table: &'a mut Table,
        board: &'a mut Board,
        maps: Maps<'a>,
        settings: &AgentSettings,
    ) -> Self {
        Self {
            table,
            board,
            maps,
            spawn_radius: settings.spawn_radius,
            floods: BTreeMap::new(),
        }
    }

    /// Whether an agent of this class and bearing could be put on `tile`.
    pub fn vacancy(
        &self,
        class: ClassId,
        bearing: Bearing,
        agent: Option<AgentIndex>,
        tile: Coord,
    ) -> Result<(), Refusal> {
        let map = self.maps.get(usize::from(class.0));
        let map = map.ok_or(Refusal::UnknownClass(class))?;
        match self.board.shape().contains(tile) && !map.is_passable(tile) {
            true if map.is_absent(tile) => Err(Refusal::Unloaded(tile)),
            true => Err(Refusal::Blocked(tile)),
            false => self.claimable(class, bearing, agent, tile),
        }
    }

    /// Whether `agent`, as it is now, could be put on `tile`.
    fn vacancy_for(&self, agent: AgentIndex, tile: Coord) -> Result<(), Refusal> {
        let class = ClassId(self.table.body(agent).class);
        match self.table.record(agent).is_present {
            true => self.vacancy(class, self.table.bearings().of(agent), Some(agent), tile),
            false => Err(Refusal::Away),
        }
    }

    /// Whether a body on `tile` would be in the world, and in the way of nobody but `agent`.
    fn claimable(
        &self,
        class: ClassId,
        bearing: Bearing,
        agent: Option<AgentIndex>,
        tile: Coord,
    ) -> Result<(), Refusal> {
        let (shape, area) = (self.board.shape(), self.board.area(class.0, tile));
        if !bearing.layer.exists() {
            return Err(Refusal::UnknownLayer(bearing.layer));
        }
        if !(shape.contains(area.min()) && shape.contains(area.max())) {
            return Err(Refusal::OutOfBounds(tile));
        }
        let mut others = met_by(self.table, self.board, (bearing, class.0), tile);
        if let Some(other) = others.find(|&it| Some(it) != agent) {
            return Err(Refusal::Taken(tile, self.table.record(other).id));
        }
        let reserved = (area.tiles()).find(|&it| self.board.keeps_out(bearing.layer, it, agent));
        reserved.map_or(Ok(()), |it| Err(Refusal::Reserved(it)))
    }

    pub fn place(&mut self, agent: AgentIndex, tile: Coord) -> Result<(), Refusal> {
        self.vacancy_for(agent, tile)?;
        self.put_down(agent, tile);
        Ok(())
    }

    /// Puts an agent that is off the board on the tile under its position, if it has one. One that
    /// comes back to a tile that it can no longer have gets another near it, as does a new one if
    /// the settings say so.
    pub fn admit(&mut self, agent: AgentIndex, tile: Option<Coord>) {
        let placed = tile.ok_or(Refusal::NoPosition);
        let Err(refusal) = placed.and_then(|tile| self.place(agent, tile)) else {
            return;
        };
        let had_one = self.table.record(agent).placement == Placement::Suspended;
        let from = tile.filter(|&tile| self.board.shape().contains(tile));
        let refuge = from
            .filter(|_| had_one)
            .and_then(|it| self.refuge(agent, it));
        match from.zip(refuge.or_else(|| self.room_to_spawn(agent, from?, refusal))) {
            Some((from, to)) => self.displace(agent, from, to),
            None => {
                self.table.record_mut(agent).placement = Placement::Unplaced;
                self.table.emit(agent, EventKind::Refused(refusal));
            }
        }
    }

    pub fn reserve(&mut self, tile: Coord, holder: Option<AgentIndex>) -> Result<(), Refusal> {
        let (table, board) = (&*self.table, &*self.board);
        let layer = holder.map(|it| table.layer(it));
        if let Some(layer) = layer.filter(|it| !it.exists()) {
            return Err(Refusal::UnknownLayer(layer));
        }
        if !board.shape().contains(tile) {
            return Err(Refusal::OutOfBounds(tile));
        }
        let is_in_the_way =
            |&it: &AgentIndex| Some(it) != holder && layer.is_none_or(|own| own == table.layer(it));
        if let Some(other) = board.everyone_at(tile).filter(is_in_the_way).min() {
            return Err(Refusal::Taken(tile, table.record(other).id));
        }
        // Reserving a tile again for the same holder, or again for none, changes nothing.
        if board
            .reservations()
            .get(&tile)
            .is_some_and(|&it| it != holder)
        {
            return Err(Refusal::Reserved(tile));
        }
        self.board.reserve(tile, holder.zip(layer));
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

    fn release_all(&mut self, holder: AgentIndex) {
        while let Some(tile) = self.board.reserved_for(holder) {
            self.release(tile);
        }
    }

    /// Frees an agent's cells, if it has any.
    fn lift(&mut self, agent: AgentIndex, placement: Placement) {
        let (form, (body, record)) = (self.table.form(agent), self.table.rows_mut(agent));
        if std::mem::replace(&mut record.placement, placement) == Placement::OnBoard {
            self.board.vacate(agent, form, body.spot());
        }
    }

    /// Gives an agent that has no cells those of a tile that is known to be claimable.
    fn claim(&mut self, agent: AgentIndex, tile: Coord) {
        // Its class may have been added since it was last looked at.
        self.set_bearing(agent, self.table.bearings().of(agent));
        let (form, (body, record)) = (self.table.form(agent), self.table.rows_mut(agent));
        record.placement = Placement::OnBoard;
        body.go_to(self.board.spot(form.0, tile));
        self.board.claim(agent, form, body.spot());
    }

    /// Changes the bearing of an agent that has no cells, or that needs the same ones afterwards.
    pub fn set_bearing(&mut self, agent: AgentIndex, bearing: Bearing) {
        let is_large = self
            .board
            .footprint(self.table.body(agent).class)
            .is_large();
        self.table.bearings_mut().set(agent, bearing, is_large);
    }

    /// Gives an agent that has no cells those of the tile that it last had, whatever the map says.
    pub fn reclaim(&mut self, agent: AgentIndex) -> Result<(), Refusal> {
        let body = self.table.body(agent);
        let (class, tile) = (ClassId(body.class), body.tile);
        (self.maps.get(usize::from(class.0))).ok_or(Refusal::UnknownClass(class))?;
        self.claimable(class, self.table.bearings().of(agent), Some(agent), tile)?;
        self.claim(agent, tile);
        Ok(())
    }

    /// Gives an agent another class or bearing. Returns whether that has cost it its tile, in which
    /// case it has got another, or is off the board.
    pub fn reshape(&mut self, agent: AgentIndex, class: ClassId, bearing: Bearing) -> bool {
        if bearing.layer != self.table.layer(agent) {
            self.release_all(agent);
        }
        let placement = self.table.record(agent).placement;
        let is_on_board = placement == Placement::OnBoard;
        if is_on_board {
            self.lift(agent, Placement::Unplaced);
        }
        self.table.body_mut(agent).class = class.0;
        self.set_bearing(agent, bearing);
        let Some(Err(refusal)) = is_on_board.then(|| self.reclaim(agent)) else {
            return false;
        };
        match self.table.record(agent).is_present {
            true => self.evict(agent, refusal),
            false => self.take_off(agent, Placement::Suspended),
        }
        true
    }

    /// Puts an agent on a tile that is known to be vacant.
    pub fn put_down(&mut self, agent: AgentIndex, tile: Coord) {
        self.lift(agent, Placement::Unplaced);
        self.claim(agent, tile);
        self.table.body_mut(agent).heading = NOWHERE;
        self.table.strides_mut().forget(agent);
        self.table.outbox_mut().moved_mut().insert(agent);
        self.start_over(agent);
    }

    pub fn take_off(&mut self, agent: AgentIndex, placement: Placement) {
        self.lift(agent, placement);
        self.release_all(agent);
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
        *self.table.owed_mut(agent) = 0;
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

    /// Moves an agent off a tile on which its class can no longer stand, or parks it.
    pub fn dig_out(&mut self, agent: AgentIndex) {
        self.evict(agent, Refusal::Blocked(self.table.body(agent).tile));
    }

    /// Puts an agent on a tile near the one that it cannot keep, or parks it.
    pub fn evict(&mut self, agent: AgentIndex, refusal: Refusal) {
        let from = self.table.body(agent).tile;
        match self.refuge(agent, from) {
            Some(to) => self.displace(agent, from, to),
            None => self.refuse(agent, refusal),
        }
    }

    /// Frees an agent's cells for others, before it is [displaced](Self::displace).
    pub fn lift_for_a_trade(&mut self, agent: AgentIndex) {
        self.lift(agent, Placement::Unplaced);
    }

    /// Puts an agent on a tile that is known to be vacant, and tells the game.
    pub fn displace(&mut self, agent: AgentIndex, from: Coord, to: Coord) {
        self.put_down(agent, to);
        self.table.emit(agent, EventKind::Displaced { from, to });
    }
}
