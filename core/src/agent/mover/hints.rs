//! The mover's share of the hints in a save.

use serde::{Deserialize, Serialize};

use super::Mover;
use crate::agent::compass::Block;
use crate::agent::table::Table;
use crate::util::{Invalid, MAX_COUNT, ensure};

#[derive(Serialize, Deserialize)]
pub(in crate::agent) struct MoverHints {
    jams: Vec<(Block, u16)>,
    yields: u64,
}

impl Mover {
    pub fn hints(&self) -> MoverHints {
        MoverHints {
            jams: self.jams.sorted(),
            yields: self.yields,
        }
    }

    pub fn resume(&mut self, table: &Table, hints: MoverHints) -> Result<(), Invalid> {
        (self.jams, self.yields) = (hints.jams.into_iter().collect(), hints.yields);
        self.alert = table
            .live()
            .iter()
            .filter(|&it| table.body(it).alert > 0)
            .collect();
        ensure(self.yields <= MAX_COUNT, "the mover's hints")
    }
}
