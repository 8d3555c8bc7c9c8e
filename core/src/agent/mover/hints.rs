//! The mover's share of the hints in a save.

use serde::{Deserialize, Serialize};

use super::Mover;
use crate::agent::compass::Block;
use crate::agent::table::Table;
use crate::ids::{AgentIndex, EntityId};
use crate::util::{Invalid, MAX_COUNT, ensure};

#[derive(Serialize, Deserialize)]
pub(in crate::agent) struct MoverHints {
    jams: Vec<(Block, super::jams::Heat)>,
    yields: u64,
    /// Each stuck agent's row, with the row and the id of the one that it has reported.
    obstacles: Vec<(u32, u32, EntityId)>,
}

impl Mover {
    pub fn hints(&self, table: &Table) -> MoverHints {
        let stuck = (self.obstacles.iter()).filter(|(agent, _)| table.body(**agent).stuck > 0);
        MoverHints {
            jams: self.jams.sorted(),
            yields: self.yields,
            obstacles: stuck
                .map(|(agent, it)| (agent.get(), it.0.get(), it.1))
                .collect(),
        }
    }

    pub fn resume(&mut self, table: &Table, hints: MoverHints) -> Result<(), Invalid> {
        (self.jams, self.yields) = (hints.jams.into_iter().collect(), hints.yields);
        self.alert = table
            .live()
            .iter()
            .filter(|&it| table.body(it).alert > 0)
            .collect();
        let is_a_row = |it: u32| (it as usize) < table.rows();
        let are_rows = (hints.obstacles.iter()).all(|it| is_a_row(it.0) && is_a_row(it.1));
        let entry = |(agent, other, id)| (AgentIndex::new(agent), (AgentIndex::new(other), id));
        self.obstacles = hints.obstacles.into_iter().map(entry).collect();
        ensure(are_rows && self.yields <= MAX_COUNT, "the mover's hints")
    }
}
