//! Turns a batch of writes into a structure that queries can trust.

use super::lanes::{self, WIDTH};
use super::neighbour::Change;
use super::parts::{Cluster, Entry, union};
use super::{Index, morton};
use crate::ids::Slot;
use crate::util::prefetch_start;

/// Lists that are empty between commits.
#[derive(Clone, Debug, Default)]
pub(super) struct Scratch {
    pub sort: morton::Scratch,
    /// Clusters that may have to give up entries.
    suspects: Vec<u32>,
    /// Trees that lost their last cluster.
    emptied: Vec<u32>,
    /// Sort keys: an arrival's tree in the high half, and its position in the list in the low.
    bound_for: Vec<u64>,
    pub probed: Vec<u32>,
    pub worst: Vec<(f32, u32)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ChangeRecord {
    /// The entries removed since the last commit.
    pub removed: Vec<Entry>,
    /// What the last commit changed, by id.
    pub changes: Vec<(Change, Entry)>,
}

impl Index {
    /// Starts or stops listing what each commit changes.
    pub fn record_changes(&mut self, on: bool) {
        self.record = on.then(|| self.record.take().unwrap_or_default());
    }

    /// Makes every insert, write and removal since the last commit visible to queries.
    pub fn commit(&mut self) {
        self.stats.commits += 1;
        self.hidden.clear();
        self.dirty.drain_into(&mut self.changed);
        self.write_journal();
        self.refit_changed();

        let mut bound_for = std::mem::take(&mut self.scratch.bound_for);
        self.deep |= self.arrivals.iter().any(|entry| entry.at[2] != 0.0);
        self.route_arrivals(0, None, &mut bound_for);
        let mut suspects = std::mem::take(&mut self.scratch.suspects);
        for cluster in suspects.drain(..) {
            self.shed(cluster, &mut bound_for);
        }
        self.scratch.suspects = suspects;
        self.refit_nodes();
        self.seat_arrivals(&mut bound_for);
        self.scratch.bound_for = bound_for;

        while let Some(tree) = self.scratch.emptied.pop() {
            if self.trees[tree].entries == 0 {
                self.close(tree);
            }
        }
        self.probe();
        self.repair();
        self.dirty.fit(self.clusters.items.len());
    }

    fn write_journal(&mut self) {
        let Some(ChangeRecord { removed, changes }) = &mut self.record else {
            return;
        };
        changes.clear();
        changes.extend(removed.drain(..).map(|entry| (Change::Removed, entry)));
        let arrivals = self
            .arrivals
            .iter()
            .filter(|entry| entry.slot != Slot::NONE);
        changes.extend(arrivals.map(|&entry| (Change::Inserted, entry)));
        for &number in &self.changed {
            let cluster = &self.clusters[number];
            let moved = lanes::each(cluster.changed as u16 & cluster.live);
            changes.extend(moved.map(|lane| (Change::Moved, cluster.entry(lane))));
        }
        changes.sort_unstable_by_key(|(change, entry)| (entry.id, *change, entry.slot));
    }

    /// Fits the bounds of every changed cluster. The order of the clusters changes nothing.
    fn refit_changed(&mut self) {
        let mut changed = std::mem::take(&mut self.changed);
        for (place, &number) in changed.iter().enumerate() {
            if let Some(&later) = changed.get(place + 12) {
                self.clusters[later].prefetch();
                prefetch_start(&self.clusters[later].parent);
                let Cluster { parent, .. } = self.clusters[changed[place + 6]];
                self.nodes[parent]
                    .spans
                    .as_flattened()
                    .iter()
                    .for_each(prefetch_start);
            }
            let cluster = &mut self.clusters[number];
            let touched = std::mem::take(&mut cluster.changed) >= Cluster::TOUCHED;
            let (tree, parent) = (&self.trees[cluster.tree], cluster.parent);
            let bounds = cluster.bounds(&tree.frame, self.deep);
            let (node, lane) = (&mut self.nodes[parent], usize::from(cluster.lane) % WIDTH);
            node.set_bounds(lane, &bounds);
            if touched {
                node.categories[lane] = union(&cluster.categories);
            }
            if touched | (bounds.extent() > cluster.limit) | !tree.keep.strictly_holds(&bounds) {
                self.scratch.suspects.push(number);
            }
            if Self::is_probed(number, self.stats.commits) {
                self.scratch.probed.push(number);
            }
            if parent != tree.root {
                self.mark_stale(parent);
            }
        }
        changed.clear();
        self.changed = changed;
    }

    /// Notes the tree of each arrival from `first` on: `tree`, or that of the cell it is in.
    fn route_arrivals(&mut self, first: usize, tree: Option<u32>, bound_for: &mut Vec<u64>) {
        for place in first..self.arrivals.len() {
            let Entry { at, slot, .. } = self.arrivals[place];
            if slot != Slot::NONE {
                let tree = tree.unwrap_or_else(|| self.open(self.grid.locate(at)));
                bound_for.push(u64::from(tree) << 32 | place as u64);
            }
        }
    }

    /// Takes from a cluster the entries that left its cell, then those that strayed within it.
    fn shed(&mut self, number: u32, bound_for: &mut Vec<u64>) {
        let cluster = &mut self.clusters[number];
        let (tree, parent, start) = (cluster.tree, cluster.parent, self.arrivals.len());
        let record = &self.trees[tree];
        let mut bounds = self.nodes[parent].bounds_of(cluster.lane.into());
        if !record.keep.strictly_holds(&bounds) {
            for lane in lanes::each(cluster.live) {
                if !self.grid.keeps(record.cell, cluster.position(lane)) {
                    self.arrivals.push(cluster.take(lane));
                }
            }
            bounds = cluster.bounds(&record.frame, self.deep);
            self.stats.migrations += (self.arrivals.len() - start) as u64;
            self.route_arrivals(start, None, bound_for);
        }

        let (cluster, record) = (&mut self.clusters[number], &mut self.trees[tree]);
        let (target, strays) = (self.nodes[parent].target, self.arrivals.len());
        let stretched = bounds.extent() > cluster.limit;
        if stretched
            && record.clusters > 1
            && bounds.extent() > target * (1.0 + self.upkeep.drift_margin as f32)
        {
            while bounds.extent() > target {
                let lane = outermost(cluster, bounds.longest_axis());
                self.arrivals.push(cluster.take(lane));
                bounds = cluster.bounds(&record.frame, self.deep);
            }
        }
        record.entries -= (self.arrivals.len() - start) as u32;
        self.stats.relocations += (self.arrivals.len() - strays) as u64;
        self.route_arrivals(strays, Some(tree), bound_for);

        if self.clusters[number].live == 0 {
            self.drop_cluster(number);
        } else if self.arrivals.len() > start {
            self.refit(number);
        }
        if self.trees[tree].clusters == 0 {
            self.scratch.emptied.push(tree);
        } else if stretched && self.clusters[number].live != 0 {
            self.retarget(tree, parent);
            self.judge(number, bounds.extent());
        }
        self.judge_fill(tree);
    }

    fn seat_arrivals(&mut self, bound_for: &mut Vec<u64>) {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        let large = bound_for.len() >= self.upkeep.bulk_spawn;
        bound_for.sort_unstable();
        for group in bound_for.chunk_by(|a, b| a >> 32 == b >> 32) {
            let tree = (group[0] >> 32) as u32;
            let entries = group.iter().map(|&key| &arrivals[key as u32 as usize]);
            // Placing one entry costs about as much as sorting three.
            if large && group.len() * 2 >= self.trees[tree].entries as usize {
                self.scratch.sort.entries.extend(entries);
                self.rebuild(tree);
            } else if group.len() >= self.upkeep.bulk_spawn {
                self.scratch.sort.entries.extend(entries);
                self.place_in_order(tree);
            } else {
                entries.for_each(|entry| self.place(tree, entry));
                continue;
            }
            self.stats.bulk_placements += group.len() as u64;
        }
        self.refit_nodes();
        // The first filling of a world grows these lists far past what later commits need.
        let usual = self.len.min(4096) / 4 + self.len / 8;
        arrivals.clear();
        arrivals.shrink_to(2 * usual);
        bound_for.clear();
        bound_for.shrink_to(2 * usual);
        self.arrivals = arrivals;
    }
}

/// The lane at the end of `axis` that is further from the mean.
fn outermost(cluster: &Cluster, axis: usize) -> usize {
    let values = &cluster.at[axis];
    let [min, max] = lanes::range(values);
    let middle = 0.5 * min + 0.5 * max;
    let lean: f64 = lanes::each(cluster.live)
        .map(|lane| values[lane] - middle)
        .sum();
    let end = if lean > 0.0 { min } else { max };
    lanes::between(values, end, end).trailing_zeros() as usize
}
