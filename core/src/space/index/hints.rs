//! The shape of an index between two commits, as plain data.
//!
//! The order of hits follows the shape of the trees, and that follows their whole history. So the
//! shape is saved, with all that steers upkeep, the numbers of clusters and trees included. Boxes,
//! links and the numbers of nodes are worked out again. The entries themselves are not part of it.

#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::lanes::{self, WIDTH};
use super::parts::{Arena, Child, Cluster, Entry, NONE, Node, Tree};
use super::repair::Nomination;
use super::{Index, Upkeep, UpkeepStats, cluster_of, lane_of};
use crate::ids::Slot;
use crate::space::Cell;
use crate::util::{Invalid, MAX_COUNT, ensure};

/// Far above any real tree, and low enough for recursion.
const TALLEST: u8 = 32;
const SHAPE: &str = "the shape of a neighbour index";
const UPKEEP: &str = "the upkeep of a neighbour index";
const ENTRIES: &str = "the entries of a neighbour index";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct IndexHints {
    deep: bool,
    /// In the order of the list of occupied cells.
    trees: Vec<TreeHints>,
    free_trees: Vec<u32>,
    free_clusters: Vec<u32>,
    /// Each cell that waits for repair, by the number of its tree.
    queue: Vec<(u32, Nomination)>,
    debt: u64,
    /// Candidates per hit, recently and usually.
    waste: [f32; 2],
    counters: [u64; 16],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct TreeHints {
    number: u32,
    cell: Cell,
    waste: f32,
    rests_until: u64,
    height: u8,
    /// Each node's number of children and its target, parents first.
    nodes: Vec<(u8, f32)>,
    /// Each cluster's number, live lanes and limit, in the order of those nodes.
    clusters: Vec<(u32, u16, f32)>,
    /// Each entry's slot, in the order of those lanes.
    entries: Vec<Slot>,
}

fn measure(value: f32) -> Result<f32, Invalid> {
    ensure(value.is_finite() && value >= 0.0, UPKEEP).map(|()| value)
}

impl UpkeepStats {
    /// The totals, in the order in which they are saved.
    fn counters(&mut self) -> [&mut u64; 16] {
        [
            &mut self.commits,
            &mut self.probes,
            &mut self.migrations,
            &mut self.relocations,
            &mut self.bulk_placements,
            &mut self.splits,
            &mut self.nominations,
            &mut self.critical,
            &mut self.dropped_nominations,
            &mut self.repairs,
            &mut self.resorts,
            &mut self.repaired_entries,
            &mut self.starved_commits,
            &mut self.boosted_commits,
            &mut self.cooling_commits,
            &mut self.longest_wait,
        ]
    }
}

/// An arena of blanks whose numbers are exactly those that are used and those that are free.
fn arena<T: Clone>(
    used: impl Iterator<Item = u32> + Clone,
    free: &[u32],
    blank: T,
) -> Result<Arena<T>, Invalid> {
    let mut seen = vec![false; used.clone().count() + free.len()];
    let fits = seen.len() <= Index::CAPACITY;
    let mut claim = |number: u32| {
        let place = seen.get_mut(number as usize);
        place.is_some_and(|seen| !std::mem::replace(seen, true))
    };
    let sound = fits && used.chain(free.iter().copied()).all(&mut claim);
    ensure(sound, SHAPE)?;
    let mut items = Vec::new();
    let reserved = items.try_reserve_exact(seen.len());
    ensure(reserved.is_ok(), SHAPE)?;
    items.resize(seen.len(), blank);
    let free = free.to_vec();
    Ok(Arena { items, free })
}

impl Index {
    pub fn upkeep(&self) -> Upkeep {
        self.upkeep
    }

    /// Every entry, in no particular order.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.slots().filter_map(|slot| self.get(slot))
    }

    pub fn hints(&self) -> IndexHints {
        let tree = |&number: &u32| {
            let tree = &self.trees[number];
            let mut saved = TreeHints {
                number,
                cell: tree.cell,
                waste: tree.waste,
                rests_until: tree.rests_until,
                height: self.nodes[tree.root].height,
                nodes: Vec::new(),
                clusters: Vec::with_capacity(tree.clusters as usize),
                entries: Vec::with_capacity(tree.entries as usize),
            };
            self.save_node(tree.root, &mut saved);
            saved
        };
        let nomination = |&tree: &u32| Some((tree, self.trees[tree].nomination?));
        IndexHints {
            deep: self.deep,
            trees: self.occupied.iter().map(tree).collect(),
            free_trees: self.trees.free.clone(),
            free_clusters: self.clusters.free.clone(),
            queue: self.repairs.queue.iter().filter_map(nomination).collect(),
            debt: self.repairs.debt as u64,
            waste: [self.repairs.recent, self.repairs.usual],
            counters: { self.stats }.counters().map(|counter| *counter),
        }
    }

    fn save_node(&self, number: u32, saved: &mut TreeHints) {
        let node = &self.nodes[number];
        saved.nodes.push((node.len, node.target));
        for &child in node.children() {
            if node.height > 0 {
                self.save_node(child, saved);
                continue;
            }
            let cluster = &self.clusters[child];
            saved.clusters.push((child, cluster.live, cluster.limit));
            let entries = lanes::each(cluster.live).map(|lane| cluster.slot[lane]);
            saved.entries.extend(entries);
        }
    }

    /// Gives a new index the saved shape. `entry` gives the entry of a slot that belongs in it.
    pub fn restore(
        &mut self,
        saved: &IndexHints,
        entry: impl Fn(&Self, Slot) -> Option<Entry>,
    ) -> Result<(), Invalid> {
        self.deep = saved.deep;
        let clusters = saved.trees.iter().flat_map(|tree| &tree.clusters);
        let clusters = clusters.map(|&(number, ..)| number);
        self.clusters = arena(clusters, &saved.free_clusters, Cluster::new(NONE))?;
        let trees = saved.trees.iter().map(|tree| tree.number);
        let blank = self.blank_tree(Cell::default(), NONE);
        self.trees = arena(trees, &saved.free_trees, blank)?;
        for tree in &saved.trees {
            self.restore_tree(tree, &entry)?;
        }

        for (counter, value) in self.stats.counters().into_iter().zip(saved.counters) {
            ensure(value <= MAX_COUNT, UPKEEP)?;
            *counter = value;
        }
        self.repairs.debt = (saved.debt.try_into().ok())
            .filter(|&debt| debt <= 2 * Self::CAPACITY)
            .ok_or(Invalid(UPKEEP))?;
        self.repairs.recent = measure(saved.waste[0])?;
        self.repairs.usual = measure(saved.waste[1])?;
        for &(number, nomination) in &saved.queue {
            measure(nomination.severity)?;
            let tree = self.trees.items.get_mut(number as usize);
            let sound = tree.is_some_and(|tree| {
                tree.root != NONE && tree.nomination.replace(nomination).is_none()
            });
            let sound = sound && nomination.since <= self.stats.commits;
            ensure(sound, UPKEEP)?;
            self.repairs.queue.push(number);
        }
        self.dirty.fit(self.clusters.items.len());
        Ok(())
    }

    /// Keeps the entry in `slot`, if there is one, from queries. The next commit must remove it.
    pub fn hide(&mut self, slot: Slot) {
        let seat = self.seat(slot);
        if seat != NONE {
            let x = &mut self.clusters[cluster_of(seat)].at[0][lane_of(seat)];
            self.hidden.push((seat, std::mem::replace(x, f64::NAN)));
        }
    }

    fn restore_tree(
        &mut self,
        saved: &TreeHints,
        entry: &dyn Fn(&Self, Slot) -> Option<Entry>,
    ) -> Result<(), Invalid> {
        let cell = saved.cell;
        let sound = self.grid.check(cell).is_ok() && !self.cells.contains_key(&cell);
        ensure(sound, SHAPE)?;
        ensure(saved.height <= TALLEST, SHAPE)?;
        self.trees[saved.number] = Tree {
            waste: measure(saved.waste)?,
            rests_until: saved.rests_until,
            ..self.blank_tree(cell, NONE)
        };
        let mut reader = Reader {
            tree: saved.number,
            nodes: saved.nodes.iter(),
            clusters: saved.clusters.iter(),
            entries: saved.entries.iter(),
            entry,
        };
        let root = reader.node(self, saved.height)?.number;
        let left = reader.nodes.len() + reader.clusters.len() + reader.entries.len();
        ensure(left == 0, SHAPE)?;
        self.trees[saved.number].root = root;
        self.occupied.push(saved.number);
        self.cells.insert(cell, (saved.number, root));
        Ok(())
    }
}

/// What is left to read of one tree.
struct Reader<'a> {
    tree: u32,
    nodes: std::slice::Iter<'a, (u8, f32)>,
    clusters: std::slice::Iter<'a, (u32, u16, f32)>,
    entries: std::slice::Iter<'a, Slot>,
    entry: &'a dyn Fn(&Index, Slot) -> Option<Entry>,
}

impl Reader<'_> {
    fn node(&mut self, index: &mut Index, height: u8) -> Result<Child, Invalid> {
        let &(len, target) = self.nodes.next().ok_or(Invalid(SHAPE))?;
        ensure((1..=WIDTH).contains(&len.into()), SHAPE)?;
        let number = index.nodes.add(Node {
            target: measure(target)?,
            ..Node::new(height)
        });
        for _ in 0..len {
            let child = match height {
                0 => self.cluster(index)?,
                _ => self.node(index, height - 1)?,
            };
            index.adopt(number, &[child]);
        }
        Ok(index.node_as_child(number))
    }

    fn cluster(&mut self, index: &mut Index) -> Result<Child, Invalid> {
        let &(number, live, limit) = self.clusters.next().ok_or(Invalid(SHAPE))?;
        ensure(live != 0, SHAPE)?;
        for lane in lanes::each(live) {
            let &slot = self.entries.next().ok_or(Invalid(SHAPE))?;
            let entry = (self.entry)(index, slot).ok_or(Invalid(ENTRIES))?;
            let fits = (index.deep || entry.at[2] == 0.0)
                && index.grid.keeps(index.trees[self.tree].cell, entry.at);
            ensure(fits && index.seat(slot) == NONE, ENTRIES)?;
            index.clusters[number].put_in(lane, &entry);
            index.seats.set(slot, number * WIDTH as u32 + lane as u32);
        }
        let (cluster, tree) = (&mut index.clusters[number], &mut index.trees[self.tree]);
        (cluster.tree, cluster.limit) = (self.tree, measure(limit)?);
        tree.clusters += 1;
        tree.entries += live.count_ones();
        index.len += live.count_ones() as usize;
        Ok(index.cluster_as_child(number))
    }
}
