//! Checkerboard passes over a layer: which cells take part, and in which phase.
#![allow(unsafe_code)]

use super::{BLOCK, Ground, Layer, Layout, NONE, Site};
use crate::space::{Cell, Colouring, Offset, colour, spread_over};

impl<T: Send + Sync> Layer<T> {
    /// Calls `work` once for each cell that has a value when the pass begins, on the current rayon
    /// pool. The outcome is the same on any number of threads.
    ///
    /// With [`WriteAround`](crate::space::WriteAround), `work` can give values to empty cells.
    pub fn pass<C: Colouring>(&mut self, colouring: C, work: impl Fn(&mut Site<'_, T, C>) + Sync) {
        self.run(colouring, false, work);
    }

    /// As [`pass`](Self::pass), and also for the empty cells that the colouring reaches from
    /// those, so that values spread by one cell per pass.
    pub fn pass_with_fringe<C: Colouring>(
        &mut self,
        colouring: C,
        work: impl Fn(&mut Site<'_, T, C>) + Sync,
    ) {
        self.run(colouring, true, work);
    }

    fn run<C: Colouring>(&mut self, _: C, fringe: bool, work: impl Fn(&mut Site<'_, T, C>) + Sync) {
        let mut held: Vec<_> = self
            .values
            .chunks(BLOCK)
            .map(|values| (values, 0))
            .collect();
        spread_over(&mut held, |(values, bits)| {
            *bits = (values.iter().rev()).fold(0, |bits, it| bits << 1 | u64::from(it.is_some()));
        });
        let mut visited: Vec<u64> = held.into_iter().map(|(_, bits)| bits).collect();
        if fringe {
            visited = self.widen(visited, !C::PARITY);
        }
        let mut needed = visited.clone();
        if C::WRITES_AROUND {
            needed = self.widen(needed, true);
        }

        let (layout, ground) = (self.layout, Ground::<T, C>::new(self));
        let colours = colour_masks::<C>(&layout);
        let mut blocks: Vec<_> = (0..).zip(visited).filter(|&(_, bits)| bits != 0).collect();
        for phase in (0..27).filter(|&phase| colours.iter().any(|masks| masks[phase] != 0)) {
            spread_over(&mut blocks, |&mut (block, bits)| {
                let key = ground.key(block);
                let mut left = bits & colours[colour::<C>(layout.cell_at(key, 0))][phase];
                while left != 0 {
                    let cell = layout.cell_at(key, left.trailing_zeros() as usize);
                    left &= left - 1;
                    // SAFETY: each cell is in one block's bits, those of this phase share a
                    // colour, and a phase ends before the next begins.
                    unsafe { ground.visit_in(block, cell, &work) };
                }
            });
        }
        // A block on the fringe stays while it is needed, so that no pass has to make it again.
        for number in (0..needed.len())
            .rev()
            .filter(|&number| needed[number] == 0)
        {
            self.close_if_empty(number);
        }
    }

    /// Adds to each block's bits the cells that share a face with them, or that touch them at all,
    /// and makes the blocks that those cells lie in.
    fn widen(&mut self, mut bits: Vec<u64>, diagonals: bool) -> Vec<u64> {
        let (layout, size) = (self.layout, self.size_in_blocks());
        let mut from = bits.clone();
        for axis in (0..3).filter(|&axis| layout.bits[axis] > 0) {
            let (stride, last) = (1 << layout.shifts[axis], (1 << layout.bits[axis]) - 1);
            let low = layout.mask(|cell| cell.to_array()[axis] == 0);
            let high = low << (stride * last);
            for (number, &cells) in from.iter().enumerate() {
                bits[number] |= (cells & !high) << stride | (cells & !low) >> stride;
                let down = (cells & low) << (stride * last);
                for (step, crossing) in [(-1, down), (1, (cells & high) >> (stride * last))] {
                    let [x, y, z] = std::array::from_fn(|it| if it == axis { step } else { 0 });
                    let Some(offset) = Offset::new(x, y, z).filter(|_| crossing != 0) else {
                        continue;
                    };
                    let mut other = self.blocks[number].links[offset.place()];
                    if other == NONE {
                        let Some(key) = offset.beside(self.blocks[number].key, size) else {
                            continue;
                        };
                        other = self.open(key);
                        bits.push(0);
                    }
                    bits[other as usize] |= crossing;
                }
            }
            if diagonals {
                from.clone_from(&bits);
            }
        }
        bits
    }

    /// Lends the layer to `run`, with room for values in `cells` and wherever the colouring can
    /// write from them.
    pub(crate) fn lend<C: Colouring>(
        &mut self,
        cells: impl Iterator<Item = Cell>,
        run: impl FnOnce(&Ground<'_, T, C>),
    ) {
        let size = self.grid.size();
        let reach = if C::WRITES_AROUND {
            self.grid.directions::<C>()
        } else {
            Vec::new()
        };
        let mut used = Vec::new();
        for cell in cells {
            let home = self.layout.block_of(cell);
            used.push(self.open(home));
            for other in reach
                .iter()
                .filter_map(|&way| way.into().beside(cell, size))
            {
                if self.layout.block_of(other) != home {
                    used.push(self.open(self.layout.block_of(other)));
                }
            }
        }
        run(&Ground::new(self));
        used.sort_unstable();
        used.dedup();
        for &number in used.iter().rev() {
            self.close_if_empty(number as usize);
        }
    }
}

impl Layout {
    /// The cells of the block at the origin that pass `test`.
    fn mask(&self, test: impl Fn(Cell) -> bool) -> u64 {
        let passing = (0..BLOCK).filter(|&place| test(self.cell_at(Cell::default(), place)));
        passing.fold(0, |bits, place| bits | 1 << place)
    }
}

/// By the colour of a block's first cell, the block's cells of each colour.
fn colour_masks<C: Colouring>(layout: &Layout) -> [[u64; 27]; 27] {
    let mut masks = [[0; 27]; 27];
    // A block's side is a power of two, so three blocks along an axis start at every residue.
    let reach = layout
        .bits
        .map(|bits| if bits > 0 && C::PERIOD == 3 { 3 } else { 1 });
    for at in 0..reach.iter().product() {
        let key = Cell::new(
            at % reach[0],
            at / reach[0] % reach[1],
            at / reach[0] / reach[1],
        );
        let of_block = &mut masks[colour::<C>(layout.cell_at(key, 0))];
        for place in 0..BLOCK {
            of_block[colour::<C>(layout.cell_at(key, place))] |= 1 << place;
        }
    }
    masks
}
