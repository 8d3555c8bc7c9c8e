//! A consumer's side: turns two states of its area into a frame.

use std::sync::Arc;

use foldhash::HashMap;

use super::feed::{Bin, Shared};
use super::{EntityFrame, Sighting};
use crate::space::{Cell, Grid};
use crate::tier::Zone;

/// Follows the entities of one realm, or of an area in it, at its own pace and on any thread.
/// [`Sim::reader`](crate::sim::Sim::reader) makes one.
#[derive(Debug)]
pub struct EntityReader {
    shared: Shared,
    grid: Grid,
    /// The restores that it knows of.
    restores: u64,
    wanted: Option<Zone>,
    /// The area and bins that the consumer's copy reflects.
    area: Option<Zone>,
    bins: HashMap<Cell, Bin>,
    /// The last version that it looked at, and the last that it delivered.
    cursor: Option<(u64, u64)>,
}

impl EntityReader {
    pub(super) fn new(shared: Shared, grid: Grid, area: Option<Zone>) -> Self {
        Self {
            shared,
            grid,
            restores: 0,
            wanted: area,
            area,
            bins: HashMap::default(),
            cursor: None,
        }
    }

    /// Moves the area, or lifts the limit. On a flat grid, a 2D zone includes every height.
    pub fn set_area(&mut self, area: impl Into<Option<Zone>>) {
        self.wanted = area.into();
    }

    /// Makes the next frame a snapshot, for a consumer that has lost its copy.
    pub fn request_snapshot(&mut self) {
        self.cursor = None;
    }

    /// One frame with all that has changed since the last, or `None` if nothing has. The first is
    /// a snapshot, and so is the next after falling further behind than the history reaches, or
    /// after a restore.
    pub fn poll(&mut self) -> Option<EntityFrame> {
        let (version, pairs) = self.exchange_bins();
        let base = self.cursor.map(|(_, delivered)| delivered);
        let mut frame = EntityFrame {
            base,
            version,
            ..EntityFrame::default()
        };
        let mut gone = Vec::new();
        for [before, after] in &pairs {
            let (mut before, after) = (
                self.visible(before, self.area).peekable(),
                self.visible(after, self.wanted),
            );
            for &now in after {
                gone.extend(std::iter::from_fn(|| before.next_if(|it| it.id < now.id)));
                match before.next_if(|it| it.id == now.id) {
                    Some(then) if then.position == now.position => {}
                    Some(_) => frame.changed.push(now),
                    None => frame.entered.push(now),
                }
            }
            gone.extend(before);
        }
        // One that left a bin and entered another has only moved.
        gone.sort_unstable_by_key(|it: &&Sighting| it.id);
        frame.entered.sort_unstable_by_key(|it| it.id);
        let entered = |id| frame.entered.binary_search_by_key(&id, |it| it.id).is_ok();
        frame.left = gone
            .iter()
            .map(|it| it.id)
            .filter(|&id| !entered(id))
            .collect();
        let stayed = |now: &mut Sighting| gone.binary_search_by_key(&now.id, |it| it.id).is_ok();
        frame.changed.extend(frame.entered.extract_if(.., stayed));
        frame.changed.sort_unstable_by_key(|it| it.id);

        self.area = self.wanted;
        let quiet = base.filter(|_| {
            frame.entered.is_empty() && frame.changed.is_empty() && frame.left.is_empty()
        });
        self.cursor = Some((version, quiet.unwrap_or(version)));
        quiet.is_none().then_some(frame)
    }

    fn visible<'a>(
        &self,
        bin: &'a Option<Bin>,
        area: Option<Zone>,
    ) -> impl Iterator<Item = &'a Sighting> {
        let entities = bin.as_ref().map_or(&[][..], |bin| bin);
        entities
            .iter()
            .filter(move |it| area.is_none_or(|zone| zone.contains(&self.grid, it.position)))
    }

    /// Takes the published bins of the wanted area, and pairs those that may differ with the old.
    fn exchange_bins(&mut self) -> (u64, Vec<[Option<Bin>; 2]>) {
        let published = self.shared.read();
        if let Some((restores, grid)) = &published.restored
            && *restores != self.restores
        {
            (self.restores, self.grid, self.cursor) = (*restores, grid.clone(), None);
        }
        let behind = self.cursor.map(|(seen, _)| published.version - seen);
        let behind = behind.filter(|&versions| versions <= published.history.len() as u64);
        if behind.is_none() {
            self.cursor = None;
            self.bins.clear();
        }
        let range = self
            .wanted
            .map(|zone| zone.on(&self.grid).bounds(&self.grid));
        let in_range = |cell: &Cell| range.is_none_or(|range| range.contains(*cell));
        let whole = range.map_or(u64::MAX, |range| range.volume());

        let same_area = self.area == self.wanted;
        let news = behind
            .filter(|_| same_area)
            .map(|count| published.history.iter().rev().take(count as usize));
        let mut cells: Vec<Cell> = Vec::new();
        match news.filter(|news| (news.clone().map(Vec::len).sum::<usize>() as u64) < whole) {
            Some(news) => cells.extend(news.flatten().copied().filter(in_range)),
            None => {
                cells.extend(self.bins.keys());
                match range.filter(|_| whole < published.bins.len() as u64) {
                    Some(range) => range.for_each(|cell| cells.push(cell)),
                    None => cells.extend(published.bins.keys().copied().filter(in_range)),
                }
            }
        }
        cells.sort_unstable();
        cells.dedup();

        let pairs = cells.into_iter().filter_map(|cell| {
            let after = published
                .bins
                .get(&cell)
                .filter(|_| in_range(&cell))
                .cloned();
            let before = match after.clone() {
                Some(bin) => self.bins.insert(cell, bin),
                None => self.bins.remove(&cell),
            };
            let untouched = before.as_ref().map(Arc::as_ptr) == after.as_ref().map(Arc::as_ptr);
            (!(same_area && untouched)).then_some([before, after])
        });
        (published.version, pairs.collect())
    }
}
