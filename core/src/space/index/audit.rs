//! Checks an index against itself.

use super::Index;
use super::lanes::{self, WIDTH};
use super::parts::{Child, Tree};

impl Index {
    /// Names whatever would make a query miss an entry, or find one that is gone.
    pub fn audit(&self, report: &mut dyn FnMut(String)) {
        let (mut entries, mut clusters) = (0, 0);
        for (place, &number) in self.occupied.iter().enumerate() {
            let tree = &self.trees[number];
            let mut fault = |what: &str| report(format!("{what} in {:?}", tree.cell));
            if tree.place as usize != place
                || self.cells.get(&tree.cell) != Some(&(number, tree.root))
            {
                fault("the map of cells is wrong");
            }
            if tree.nomination.is_some() != self.repairs.queue.contains(&number) {
                fault("the repair queue is wrong");
            }
            if self.audit_node(tree, tree.root, &mut fault) != [tree.entries, tree.clusters] {
                fault("the count of entries or clusters is wrong");
            }
            entries += tree.entries as usize;
            clusters += tree.clusters as usize;
        }
        let seated = self.seats.iter().count();
        let found = [entries, seated, clusters, self.occupied.len()];
        let held = [self.len, self.len, self.clusters.len(), self.cells.len()];
        if found != held {
            report(format!(
                "entries, seats, clusters and cells number {found:?}, not {held:?}"
            ));
        }
    }

    /// Returns the entries and the clusters under the node.
    fn audit_node(&self, tree: &Tree, number: u32, fault: &mut dyn FnMut(&str)) -> [u32; 2] {
        let (node, mut counts) = (&self.nodes[number], [0; 2]);
        if node.len == 0 {
            fault("a node is empty");
        }
        for (lane, &child) in node.children().iter().enumerate() {
            let (actual, link, under): (Child, _, _) = if node.height > 0 {
                let link = (self.nodes[child].parent, self.nodes[child].lane);
                let under = self.audit_node(tree, child, fault);
                (self.node_as_child(child), link, under)
            } else {
                let link = (self.clusters[child].parent, self.clusters[child].lane);
                let under = [self.audit_cluster(tree, child, fault), 1];
                (self.cluster_as_child(child), link, under)
            };
            if link != (number, lane as u8) {
                fault("a link to a parent is wrong");
            }
            if actual != node.get(lane) {
                fault("a box or its categories are out of date");
            }
            counts = [counts[0] + under[0], counts[1] + under[1]];
        }
        counts
    }

    fn audit_cluster(&self, tree: &Tree, number: u32, fault: &mut dyn FnMut(&str)) -> u32 {
        let cluster = &self.clusters[number];
        if cluster.live == 0 || cluster.changed != 0 {
            fault("a cluster is empty or not committed");
        }
        for lane in lanes::each(cluster.live) {
            let entry = cluster.entry(lane);
            if self.seat(entry.slot) != number * WIDTH as u32 + lane as u32 {
                fault(&format!("entity {} has the wrong seat", entry.id));
            }
            if !self.grid.keeps(tree.cell, entry.at) {
                fault(&format!("entity {} stands too far out", entry.id));
            }
        }
        cluster.live.count_ones()
    }
}
