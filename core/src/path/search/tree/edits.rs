//! Finds the tiles on which edits have broken a tree's rules, and queues them.
//!
//! Repairs come before growth, since they lie nearer to the roots. If every edit were taken in at
//! once, a door beside a root that swings each tick would undo the tree for ever. So edits are
//! postponed while repairs have cost more than growth, and the tree grows on from old labels.

use std::cmp::Reverse;

use super::{Aim, Entry, Label, Role, Tree};
use crate::path::map::grid::FIRST_SLOT;
use crate::path::topology::Pos;
use crate::path::{NavMap, Revision};
use crate::tile::Bounds;

/// The units by which repairs may outrun growth, besides one call's budget. It is the tiles of
/// one page, which covers most single edits.
const SLACK: u64 = 1024;
/// Postponed tiles are checked again at each call, so more than this many are never left waiting.
const MOST_POSTPONED: usize = 1 << 14;

impl Tree {
    /// Takes in what has changed since the last call, or postpones it. It is free of charge, and
    /// takes time for each edited tile that lies in or beside a page of the tree.
    pub fn follow_edits<A: Aim>(&mut self, map: &NavMap, aim: &A, budget: u64) {
        let grid = &map.grid;
        let since = self.revision.replace(map.revision);
        if since == self.revision && self.postponed.is_empty() {
            return;
        }
        let mut areas = Vec::new();
        if since != self.revision {
            let known = since.filter(|it| it.map == map.revision.map);
            if known.is_none() || grid.is_sparse() {
                self.labels.rebind(grid);
            }
            if known.is_none() {
                self.queue_all_waiting(map, aim);
            }
            self.absences_are_stale = true;
            areas = self.edited_areas(map, aim, known);
        }

        let postponed = std::mem::take(&mut self.postponed);
        let edited = areas.iter().flat_map(Bounds::tiles);
        let tiles = postponed
            .into_iter()
            .chain(edited.filter_map(|at| grid.pos(at)));
        let mut faults: Vec<(Pos, Label)> = tiles
            .filter_map(|pos| Some((pos, self.check(map, aim, grid.id(pos))?)))
            .collect();
        faults.sort_unstable_by_key(|&(pos, _)| pos);
        faults.dedup();

        let allowed = i128::from(self.headway) + i128::from(SLACK) + i128::from(budget);
        let takes_in = allowed >= 0 || faults.len() > MOST_POSTPONED;
        self.postponed_key = None;
        for (pos, label) in faults {
            if takes_in || label == Label::NONE {
                self.relabel(grid, aim, grid.id(pos), label);
            } else {
                let key = label.cost() + aim.estimate(pos);
                self.postponed_key = Some(self.postponed_key.map_or(key, |it| it.min(key)));
                self.postponed.push(pos);
            }
        }
    }

    /// Whether nothing that the tree has read changed after it last followed the edits.
    pub fn is_untouched(&self, map: &NavMap) -> bool {
        self.revision.is_some_and(|since| {
            map.same_rules_since(since)
                && (self.labels.slots()).all(|slot| map.grid.is_quiet_around(slot, since.number))
        })
    }

    /// The label that a tile needs, if its own breaks a rule.
    fn check<A: Aim>(&self, map: &NavMap, aim: &A, id: u32) -> Option<Label> {
        let label = self.labels.get(id);
        if map.grid.cost(id) == 0 {
            return (label != Label::NONE).then_some(Label::NONE);
        }
        let (is_justified, offer) = match aim.role(&map.grid, id) {
            Role::Ordinary => self.support(map, aim, id, label),
            Role::Root => (true, Label::open(0)),
            Role::FutureRoot => return None,
        };
        if offer.cost() < label.cost() {
            return Some(offer);
        }
        let is_suspect = label.is_suspect() || !is_justified && label != Label::NONE;
        // A tile that has just become a target must wait in the queue, where growth will meet it.
        let needed = match label.is_closed() && aim.is_target(&map.grid, id) {
            true => Label::open(label.cost()),
            false => label,
        };
        Some(needed.suspect(is_suspect)).filter(|&it| it != label)
    }

    /// Boxes around every tile on which a rule may have been broken after `since`.
    fn edited_areas(&self, map: &NavMap, aim: &impl Aim, since: Option<Revision>) -> Vec<Bounds> {
        let grid = &map.grid;
        let changed: Vec<Bounds> = match since.and_then(|it| map.changes_since(it)) {
            Some(changes) => changes.collect(),
            None => {
                let quiet_until = since.filter(|&it| map.same_rules_since(it));
                let pages = (FIRST_SLOT..).zip(&grid.pages[FIRST_SLOT as usize..]);
                pages
                    .filter(|(_, page)| quiet_until.is_none_or(|it| page.changed > it.number))
                    .map(|(slot, _)| grid.bounds_of(slot))
                    .collect()
            }
        };
        // A step depends on the tiles that it passes, which are all beside the tile that it enters.
        let world = grid.shape.bounds();
        let grown = changed
            .iter()
            .filter_map(|it| it.grown(1).intersection(world));
        let is_near = |part: &Bounds| {
            grid.pos(part.min()).is_some_and(|pos| {
                let slot = grid.slot(grid.id(pos));
                slot >= FIRST_SLOT
                    && (grid.pages_around(slot).any(|it| self.labels.holds(it))
                        || aim.has_root_in(grid.origin_of(pos)))
            })
        };
        let mut areas: Vec<_> = grown
            .flat_map(|it| grid.split(it))
            .filter(is_near)
            .collect();
        let tile = |&pos: &Pos| Bounds::tile(grid.coord(pos));
        areas.extend(aim.listed().iter().map(tile));
        // A link reaches further than the pages around its ends.
        if since.is_none_or(|it| !map.same_rules_since(it)) {
            let ends = map.links.by_source.iter().flat_map(|it| [&it.from, &it.to]);
            areas.extend(ends.map(tile));
        }
        areas
    }

    /// Makes the queue from the labels.
    fn queue_all_waiting(&mut self, map: &NavMap, aim: &impl Aim) {
        let labels = (0..).zip(&*self.labels.labels);
        let entry = |(place, &label): (u32, &Label)| {
            let pos = map.grid.pos_of(self.labels.id(place));
            Reverse(Entry::new(label, aim.estimate(pos), place))
        };
        self.queue = labels.filter(|it| it.1.is_waiting()).map(entry).collect();
    }
}
