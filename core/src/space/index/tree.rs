//! Keeps each cell's tree whole while entries, clusters and nodes come and go.

use super::Index;
use super::lanes::{self, WIDTH};
use super::parts::{Child, Cluster, Entry, NONE, Node, Tree, union};
use crate::space::Cell;

impl Index {
    /// The tree of `cell`, which is made if there is none.
    pub(super) fn open(&mut self, cell: Cell) -> u32 {
        if let Some(&(tree, _)) = self.cells.get(&cell) {
            return tree;
        }
        let root = self.nodes.add(Node::new(0));
        let tree = self.trees.add(self.blank_tree(cell, root));
        self.occupied.push(tree);
        self.cells.insert(cell, (tree, root));
        tree
    }

    /// A tree with no entry, for the next place in the list of occupied cells.
    pub(super) fn blank_tree(&self, cell: Cell, root: u32) -> Tree {
        let (frame, margin) = (self.frame(cell), self.grid.margin());
        let spans = [0, 1, 2].map(|axis| self.grid.span(axis, cell.to_array()[axis]));
        Tree {
            cell,
            frame,
            keep: frame.bounds(spans.map(|s| s.0 - margin), spans.map(|s| s.1 + margin)),
            root,
            entries: 0,
            clusters: 0,
            place: self.occupied.len() as u32,
            waste: 0.0,
            nomination: None,
            rests_until: 0,
        }
    }

    /// Forgets a cell that has no cluster left.
    pub(super) fn close(&mut self, tree: u32) {
        let Tree {
            cell, root, place, ..
        } = self.trees[tree];
        if self.trees[tree].nomination.take().is_some() {
            self.repairs.queue.retain(|&queued| queued != tree);
        }
        self.cells.remove(&cell);
        self.occupied.swap_remove(place as usize);
        if let Some(&moved) = self.occupied.get(place as usize) {
            self.trees[moved].place = place;
        }
        self.nodes.release(root);
        self.trees.release(tree);
    }

    #[inline]
    pub(super) fn seat_in(&mut self, cluster: u32, entry: &Entry) {
        let lane = self.clusters[cluster].put(entry);
        let seat = cluster * WIDTH as u32 + lane as u32;
        self.seats.set(entry.slot, seat);
        self.sources.seat(seat);
    }

    /// A cluster of these entries, with no parent yet.
    pub(super) fn new_cluster<'a>(
        &mut self,
        tree: u32,
        entries: impl IntoIterator<Item = &'a Entry>,
    ) -> Child {
        let number = self.clusters.add(Cluster::new(tree));
        self.trees[tree].clusters += 1;
        for entry in entries {
            self.seat_in(number, entry);
        }
        self.cluster_as_child(number)
    }

    pub(super) fn cluster_as_child(&self, number: u32) -> Child {
        let cluster = &self.clusters[number];
        Child {
            number,
            bounds: cluster.bounds(&self.trees[cluster.tree].frame, self.deep),
            categories: union(&cluster.categories),
        }
    }

    pub(super) fn node_as_child(&self, number: u32) -> Child {
        let node = &self.nodes[number];
        Child {
            number,
            bounds: node.bounds(),
            categories: union(&node.categories),
        }
    }

    /// Links a child and a lane of its parent both ways.
    fn set_child(&mut self, parent: u32, lane: u8, child: &Child) {
        let node = &mut self.nodes[parent];
        node.child[usize::from(lane)] = child.number;
        node.categories[usize::from(lane)] = child.categories;
        node.set_bounds(lane.into(), &child.bounds);
        if node.height == 0 {
            let cluster = &mut self.clusters[child.number];
            (cluster.parent, cluster.lane) = (parent, lane);
        } else {
            let node = &mut self.nodes[child.number];
            (node.parent, node.lane) = (parent, lane);
        }
    }

    /// Gives a node that has room more children.
    pub(super) fn adopt(&mut self, parent: u32, children: &[Child]) {
        for child in children {
            let lane = self.nodes[parent].len;
            self.nodes[parent].len += 1;
            self.set_child(parent, lane, child);
        }
    }

    /// Brings a parent's record of its cluster up to date.
    pub(super) fn refit(&mut self, cluster: u32) {
        let Cluster { parent, lane, .. } = self.clusters[cluster];
        self.set_child(parent, lane, &self.cluster_as_child(cluster));
        self.mark_stale(parent);
    }

    #[inline]
    pub(super) fn mark_stale(&mut self, number: u32) {
        let node = &mut self.nodes[number];
        if !node.stale && node.parent != NONE {
            node.stale = true;
            self.stale.push(number);
        }
    }

    /// Carries changed bounds up to the roots. The order does not affect the outcome.
    pub(super) fn refit_nodes(&mut self) {
        let mut next = 0;
        while let Some(&number) = self.stale.get(next) {
            next += 1;
            if std::mem::take(&mut self.nodes[number].stale) {
                let Node { parent, lane, .. } = self.nodes[number];
                self.set_child(parent, lane, &self.node_as_child(number));
                self.mark_stale(parent);
            }
        }
        self.stale.clear();
    }

    /// Seats one entry in the cluster of `tree` that suits it best.
    pub(super) fn place(&mut self, tree: u32, entry: &Entry) {
        self.trees[tree].entries += 1;
        let point = self.trees[tree].frame.point(entry.at);
        let mut number = self.trees[tree].root;
        if self.nodes[number].len == 0 {
            let first = self.new_cluster(tree, [entry]);
            return self.adopt(number, &[first]);
        }
        let (cluster, extent) = loop {
            let node = &mut self.nodes[number];
            let lane = node.best_for(point);
            let after = node.bounds_of(lane).with(point);
            node.set_bounds(lane, &after);
            node.categories[lane] |= entry.categories;
            if node.height == 0 {
                break (node.child[lane], after.extent());
            }
            number = node.child[lane];
        };
        if self.clusters[cluster].live == u16::MAX {
            return self.split(cluster, entry);
        }
        self.seat_in(cluster, entry);
        if extent > self.clusters[cluster].limit {
            self.judge(cluster, extent);
        }
    }

    /// Halves a full cluster across its longest side to make room for `entry`.
    fn split(&mut self, number: u32, entry: &Entry) {
        self.stats.splits += 1;
        let cluster = &mut self.clusters[number];
        let (tree, parent) = (cluster.tree, cluster.parent);
        let bounds = self.nodes[parent].bounds_of(cluster.lane.into());
        let axis = bounds.longest_axis();
        let mut order: [usize; WIDTH] = std::array::from_fn(|lane| lane);
        order.sort_by(|&a, &b| cluster.at[axis][a].total_cmp(&cluster.at[axis][b]));
        let upper: [Entry; WIDTH / 2] = std::array::from_fn(|i| cluster.take(order[WIDTH / 2 + i]));
        cluster.limit = 0.0;
        let stays = entry.at[axis] < upper[0].at[axis];
        if stays {
            self.seat_in(number, entry);
        }
        self.refit(number);
        let other = self.new_cluster(tree, upper.iter().chain((!stays).then_some(entry)));
        self.add_child(tree, parent, other);
    }

    /// Gives a node one more child, halving it and its ancestors as far as they are full.
    fn add_child(&mut self, tree: u32, number: u32, child: Child) {
        if usize::from(self.nodes[number].len) < WIDTH {
            self.adopt(number, &[child]);
            self.retarget(tree, number);
            return self.mark_stale(number);
        }
        let node = &mut self.nodes[number];
        let axis = node.bounds().longest_axis();
        let mut children = [child; WIDTH + 1];
        children[..WIDTH].fill_with(|| node.pop());
        // Adding zero clears the sign of a zero, which depends on how a box came about.
        let middle = |child: &Child| child.bounds.min[axis] + child.bounds.max[axis] + 0.0;
        children.sort_by(|a, b| middle(a).total_cmp(&middle(b)));
        let (lower, upper) = children.split_at(WIDTH / 2);
        let Node {
            height,
            parent,
            lane,
            ..
        } = *node;
        let other = self.new_node(tree, height, upper);
        if parent == NONE {
            let first = self.new_node(tree, height, lower);
            self.nodes[number].height += 1;
            self.adopt(number, &[first, other]);
        } else {
            self.adopt(number, lower);
            self.retarget(tree, number);
            self.set_child(parent, lane, &self.node_as_child(number));
            self.add_child(tree, parent, other);
        }
    }

    /// A node over these children, with no parent yet.
    pub(super) fn new_node(&mut self, tree: u32, height: u8, children: &[Child]) -> Child {
        let number = self.nodes.add(Node::new(height));
        self.adopt(number, children);
        self.retarget(tree, number);
        self.node_as_child(number)
    }

    /// Frees an empty cluster, and the nodes below the root that this leaves empty.
    pub(super) fn drop_cluster(&mut self, number: u32) {
        let Cluster {
            tree,
            mut parent,
            mut lane,
            ..
        } = self.clusters[number];
        self.clusters.release(number);
        self.trees[tree].clusters -= 1;
        loop {
            let last = self.nodes[parent].pop();
            if lane < self.nodes[parent].len {
                self.set_child(parent, lane, &last);
            }
            let node = &mut self.nodes[parent];
            if node.len > 0 {
                return self.mark_stale(parent);
            }
            if node.parent == NONE {
                node.height = 0;
                return;
            }
            node.stale = false;
            let emptied = parent;
            (parent, lane) = (node.parent, node.lane);
            self.nodes.release(emptied);
        }
    }

    /// Moves every entry under a node into `entries`, and frees all that was under it.
    pub(super) fn empty_out(&mut self, number: u32, entries: &mut Vec<Entry>) {
        let Node {
            child, len, height, ..
        } = self.nodes[number];
        // The last number freed is the first used, so a rebuilt cell keeps its order in memory.
        for &child in child[..len.into()].iter().rev() {
            if height > 0 {
                self.empty_out(child, entries);
                self.nodes.release(child);
            } else {
                let cluster = &mut self.clusters[child];
                entries.extend(lanes::each(cluster.live).map(|lane| cluster.entry(lane)));
                // A free cluster may still be listed among the sources, and must have no entry.
                (cluster.live, cluster.at[0]) = (0, [f64::NAN; WIDTH]);
                self.clusters.release(child);
            }
        }
        self.nodes[number] = Node::new(0);
    }

    /// Sets a node's target extent from the density of the entries under it.
    pub(super) fn retarget(&mut self, tree: u32, number: u32) {
        let (tree, node) = (&self.trees[tree], &mut self.nodes[number]);
        if node.height > 0 || node.len == 0 {
            return;
        }
        let full_clusters = match number == tree.root {
            true => tree.entries as f32 / WIDTH as f32,
            false => 0.7 * f32::from(node.len),
        };
        let side = tile_side(node.bounds().sides(), full_clusters.max(1.0));
        // Sixteen full clusters tile a flat cell at a quarter of its side.
        node.target = 4.0 * self.upkeep.target_extent as f32 * side;
    }
}

/// The side of the cubes of which `count` cover a box, be it solid, flat or a line.
fn tile_side([x, y, z]: [f32; 3], count: f32) -> f32 {
    let (long, short) = (x.max(y).max(z), x.min(y).min(z));
    if long <= 0.0 {
        return 0.0;
    }
    let middle = x.min(y).max(x.max(y).min(z));
    let line = count.recip();
    let flat = line * (middle / long);
    let mut share = line.max(flat.sqrt());
    if short > share * long {
        // Within 1% of a cube root, from square roots, which round alike on every platform.
        let mut root = flat * (short / long);
        share = (0..4).fold(1.0, |product, _| {
            root = root.sqrt().sqrt();
            product * root
        });
    }
    share * long
}
