//! Whole bodies on the board: of any size, and on any layer.

use super::{Board, Spot};
use crate::agent::LayerId;
use crate::ids::AgentIndex;
use crate::path::Footprint;
use crate::tile::{Bounds, Coord};
use crate::util::set_bits;

impl Board {
    /// The shape of a class's bodies. That of a class which does not exist is one tile.
    #[inline]
    pub fn footprint(&self, class: u8) -> Footprint {
        let footprint = self.footprints.get(usize::from(class));
        footprint.copied().unwrap_or_default()
    }

    /// How far the largest body extends from its own tile.
    pub fn widest_reach(&self) -> u32 {
        self.footprints
            .iter()
            .map(|it| it.reach())
            .max()
            .unwrap_or(0)
    }

    /// The tiles under a body of `class` that stands on `tile`.
    #[inline]
    pub fn area(&self, class: u8, tile: Coord) -> Bounds {
        self.footprint(class).under(tile)
    }

    /// Gives an agent the cells under its body, which lies within the world. On a layer that is not
    /// shared they must be free.
    #[inline]
    pub fn claim(&mut self, agent: AgentIndex, (layer, class): (LayerId, u8), at: Spot) {
        if !self.footprint(class).is_large() {
            return self.claim_cell(agent, layer, at.cell);
        }
        for tile in self.area(class, at.tile).tiles() {
            let cell = self.spot(layer, tile).cell;
            self.claim_cell(agent, layer, cell);
        }
    }

    #[inline]
    fn claim_cell(&mut self, agent: AgentIndex, layer: LayerId, cell: u32) {
        let entry = match layer.is_shared() {
            true => self.throngs.join(agent, cell, self.entry(cell)),
            false => agent.get(),
        };
        self.occupants[cell as usize] = entry;
        self.claims[cell as usize / 64].taken |= 1 << (cell % 64);
    }

    /// Undoes [`claim`](Self::claim).
    #[inline]
    pub fn vacate(&mut self, agent: AgentIndex, (layer, class): (LayerId, u8), at: Spot) {
        if layer.is_shared() {
            self.throngs.leave(agent, |cell, first| match first {
                Some(seat) => self.occupants[cell as usize] = seat,
                None => self.claims[cell as usize / 64].taken &= !(1 << (cell % 64)),
            });
        } else if self.footprint(class).is_large() {
            for tile in self.area(class, at.tile).tiles() {
                let cell = self.spot(layer, tile).cell;
                self.lift(cell);
            }
        } else {
            self.lift(at.cell);
        }
    }

    /// The cells of a layer under a body of `class` on `tile`, as far as they exist.
    #[inline]
    pub fn spots_under(
        &self,
        (layer, class): (LayerId, u8),
        tile: Coord,
    ) -> impl Iterator<Item = Spot> {
        let tiles = self.area(class, tile).tiles();
        tiles.filter_map(move |tile| self.find(layer, tile))
    }

    /// Everyone on a cell of a layer, in an order that nothing may depend on.
    #[inline]
    pub fn everyone_on(&self, layer: LayerId, cell: u32) -> impl Iterator<Item = AgentIndex> {
        let entry = self.entry(cell);
        let alone = entry.filter(|_| !layer.is_shared()).map(AgentIndex::new);
        let throng = self.throngs.from(entry.filter(|_| layer.is_shared()));
        alone.into_iter().chain(throng)
    }

    /// Everyone on a tile, by layer, and within a shared one in no order.
    pub fn everyone_at(&self, tile: Coord) -> impl Iterator<Item = AgentIndex> {
        let cell = move |&layer: &LayerId| Some((layer, self.find(layer, tile)?.cell));
        let cells = self.layers.iter().filter_map(cell);
        cells.flat_map(|(layer, cell)| self.everyone_on(layer, cell))
    }

    /// Visits the agents within an area of the world, reading 64 tiles at a time. They come in no
    /// order, and a large one comes once for each of its tiles.
    pub fn for_each_within(&self, area: Bounds, mut visit: impl FnMut(AgentIndex)) {
        for &layer in &self.layers {
            for mut tile in area.row_starts() {
                let mut left = area.size()[0];
                while left > 0 {
                    let mut count = left.min(self.cells.row_from(tile));
                    if let Some(cell) = self.cells.find(layer, tile) {
                        count = count.min(64 - cell % 64);
                        let taken = self.claims[cell as usize / 64].taken >> (cell % 64);
                        for bit in set_bits(taken & u64::MAX >> (64 - count)) {
                            self.everyone_on(layer, cell + bit).for_each(&mut visit);
                        }
                    }
                    (tile, left) = (tile.offset([count as i32, 0, 0]), left - count);
                }
            }
        }
    }

    /// Whether an agent has every cell under its body.
    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub fn has_claimed(&self, agent: AgentIndex, (layer, class): (LayerId, u8), at: Spot) -> bool {
        let is_its = |it: &Spot| match layer.is_shared() {
            true => self.throngs.cells_of(agent).any(|cell| cell == it.cell),
            false => self.occupant(it.cell) == Some(agent),
        };
        let own = self.spots_under((layer, class), at.tile).filter(is_its);
        self.find(layer, at.tile) == Some(at)
            && own.count() == self.footprint(class).tile_count() as usize
    }

    /// The sum of the tiles that each agent covers.
    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub fn claimed_cells(&self) -> usize {
        let counts = self.claims.iter().map(|it| it.taken.count_ones() as usize);
        counts.sum::<usize>() + self.throngs.surplus()
    }
}
