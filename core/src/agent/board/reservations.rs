//! Tiles that the game keeps free: for one agent on its layer, or of everyone on all layers.

use std::collections::BTreeMap;

use super::{Board, Spot};
use crate::agent::LayerId;
use crate::ids::AgentIndex;
use crate::tile::Coord;

impl Board {
    #[inline]
    pub fn is_reserved(&self, cell: u32) -> bool {
        self.claims[cell as usize / 64].reserved >> (cell % 64) & 1 == 1
    }

    /// Whether a reservation keeps `agent` out.
    #[inline]
    pub fn bars(&self, at: Spot, agent: AgentIndex) -> bool {
        self.is_reserved(at.cell) && self.reservations.get(&at.tile) != Some(&Some(agent))
    }

    /// As [`bars`](Self::bars), for a tile that may have no cell and an agent that may not exist.
    pub fn keeps_out(&self, layer: LayerId, tile: Coord, agent: Option<AgentIndex>) -> bool {
        match self.reservations.get(&tile) {
            None => false,
            Some(None) => true,
            Some(&Some(holder)) => {
                Some(holder) != agent && self.held.get(&(holder, tile.to_array())) == Some(&layer)
            }
        }
    }

    /// Each reserved tile, with its holder if it has one.
    pub fn reservations(&self) -> &BTreeMap<Coord, Option<AgentIndex>> {
        &self.reservations
    }

    pub fn reserve(&mut self, tile: Coord, holder: Option<(AgentIndex, LayerId)>) {
        self.reservations.insert(tile, holder.map(|it| it.0));
        match holder {
            Some((holder, layer)) => {
                self.held.insert((holder, tile.to_array()), layer);
                self.mark(layer, tile);
            }
            None => (0..self.layers.len()).for_each(|at| self.mark(self.layers[at], tile)),
        }
    }

    fn mark(&mut self, layer: LayerId, tile: Coord) {
        let cell = self.spot(layer, tile).cell;
        self.claims[cell as usize / 64].reserved |= 1 << (cell % 64);
    }

    /// Marks every reservation on the cells that it concerns, as some of those are new.
    pub(super) fn mark_reservations(&mut self) {
        for (tile, holder) in self.reservations.clone() {
            let holder = holder.map(|it| (it, self.held[&(it, tile.to_array())]));
            self.reserve(tile, holder);
        }
    }

    /// Ends a reservation, and returns whether there was one.
    pub fn release(&mut self, tile: Coord) -> bool {
        for &layer in &self.layers {
            if let Some(Spot { cell, .. }) = self.find(layer, tile) {
                self.claims[cell as usize / 64].reserved &= !(1 << (cell % 64));
            }
        }
        let holder = self.reservations.remove(&tile);
        if let Some(Some(holder)) = holder {
            self.held.remove(&(holder, tile.to_array()));
        }
        holder.is_some()
    }

    /// One of the tiles that are reserved for an agent.
    pub fn reserved_for(&self, holder: AgentIndex) -> Option<Coord> {
        let own = (holder, [i32::MIN; 3])..=(holder, [i32::MAX; 3]);
        let (&(_, tile), _) = self.held.range(own).next()?;
        Some(tile.into())
    }
}
