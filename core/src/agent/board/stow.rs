//! What a snapshot keeps of a board, whose tables are as large as its world.
//!
//! It keeps only the occupants of taken cells, in order. It keeps no exits: those of the live board
//! stay true, as they forget whatever changes in a map.

use super::{Board, Cells, Claims, ExitTable};
use crate::util::{Luggage, Stow, set_bits};

struct Tables {
    cells: Cells,
    occupants: Vec<u32>,
    exits: Vec<ExitTable>,
}

fn for_each_taken(claims: &[Claims], mut visit: impl FnMut(usize)) {
    for (word, claims) in claims.iter().enumerate() {
        set_bits(claims.taken).for_each(|bit| visit(64 * word + bit as usize));
    }
}

impl Stow for Board {
    fn stow(&mut self) -> Luggage {
        let mut packed = Vec::new();
        for_each_taken(&self.claims, |cell| packed.push(self.occupants[cell]));
        let luggage = self.surrender();
        self.occupants = packed;
        luggage
    }

    fn surrender(&mut self) -> Luggage {
        let hollow = |it: &mut ExitTable| std::mem::replace(it, ExitTable::new(it.directions(), 0));
        Box::new(Tables {
            cells: self.cells.clone(),
            occupants: std::mem::take(&mut self.occupants),
            exits: self.exits.iter_mut().map(hollow).collect(),
        })
    }

    fn fill(&mut self, luggage: Option<Luggage>) {
        let mut packed = std::mem::take(&mut self.occupants).into_iter();
        if let Some(Ok(old)) = luggage.map(Luggage::downcast::<Tables>) {
            self.occupants = old.occupants;
            if self.cells.are_among(&old.cells) {
                (self.exits.iter_mut().zip(old.exits)).for_each(|(table, old)| *table = old);
            }
        }
        self.fit_tables();
        for_each_taken(&self.claims, |cell| {
            self.occupants[cell] = packed.next().unwrap_or(0)
        });
    }
}
