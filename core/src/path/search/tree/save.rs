//! The saved form of a tree: its labels, from which the rest follows.

use serde::{Deserialize, Serialize};

use super::labels::HeldPage;
use super::{Label, Tree};
use crate::path::NavMap;
use crate::path::map::grid::Layout;
use crate::path::topology::Pos;
use crate::util::{Invalid, ensure};

/// No path costs as much, so no sum of a label and a step or an estimate overflows.
const DEAREST: u64 = 1 << 60;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::path) struct SavedTree {
    layout: Option<Layout>,
    page_bits: u32,
    origins: Vec<Option<Pos>>,
    /// Each label less the one before it, which varints keep short.
    steps: Vec<i64>,
    highest: u64,
    headway: i64,
}

impl Tree {
    pub fn save(&self) -> SavedTree {
        let mut last = Label::NONE.0;
        let step = |it: &Label| it.0.wrapping_sub(std::mem::replace(&mut last, it.0)) as i64;
        SavedTree {
            layout: self.layout,
            page_bits: self.labels.page_bits,
            origins: self.labels.pages.iter().map(|page| page.origin).collect(),
            steps: self.labels.labels.iter().map(step).collect(),
            highest: self.highest,
            headway: self.headway,
        }
    }

    /// Wrong labels do no harm: the first call checks every one, as after an edit to every tile.
    pub fn load(saved: SavedTree) -> Result<Self, Invalid> {
        const PART: &str = "the labels of a search";
        let tiles = saved.steps.len() as u64;
        ensure(saved.page_bits <= 10 && tiles <= NavMap::MAX_TILES, PART)?;
        ensure(
            tiles == (saved.origins.len() as u64) << saved.page_bits,
            PART,
        )?;
        ensure(saved.headway.unsigned_abs() < DEAREST, PART)?;
        let mut tree = Self {
            layout: saved.layout,
            highest: saved.highest,
            headway: saved.headway,
            absences_are_stale: true,
            ..Self::default()
        };
        let (labels, mut last) = (&mut tree.labels, Label::NONE);
        labels.labels.beyond(0).reserve_exact(saved.steps.len());
        for step in saved.steps {
            last = Label(last.0.wrapping_add_signed(step));
            ensure(last == Label::NONE || last.cost() < DEAREST, PART)?;
            labels.closed += u64::from(last.is_closed());
            labels.labels.push(last);
        }
        let origins = saved.origins.into_iter();
        labels.pages = origins.map(|origin| HeldPage { origin, slot: 0 }).collect();
        labels.page_bits = saved.page_bits;
        Ok(tree)
    }
}
