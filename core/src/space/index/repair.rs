//! Finds the cells whose clusters have decayed, and mends them under a budget.

use super::lanes::{self, WIDTH};
use super::nearest::Seeker;
use super::parts::{Bounds, Cluster};
use super::{Index, Upkeep};

/// One changed cluster in this many is the centre of a probe.
const PROBE_PERIOD: u32 = 1024;
const MOST_PROBES: usize = 8;
/// A probe counts no further than this many clusters, so that a heap on one point stays cheap.
const MOST_PROBED_CLUSTERS: u32 = 256;
/// Below this many entries, the clusters of a cell are wide however they are sorted.
const WORTH_SORTING: u32 = 4 * WIDTH as u32;
/// The most clusters that one repair takes apart.
const WORST: usize = 8;
/// A cluster of this many target extents nominates its cell for repair.
const WORN: f32 = 2.25;
/// The extent past which a cell that needs a re-sort goes to the front of the queue.
const CRITICAL_EXTENT: f64 = 0.95;
/// What the budget is multiplied by while candidates per hit are getting worse.
const BOOST: usize = 8;
/// The urgency that a waiting cell gains per commit. A cell starts with 1 to 4.
const AGEING: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Need {
    Repair,
    Resort,
    Critical,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Nomination {
    need: Need,
    /// How far past its threshold the cell is, from 1 up.
    pub severity: f32,
    pub since: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Repairs {
    /// The trees that have a nomination.
    pub queue: Vec<u32>,
    /// Entries handled beyond the budgets so far.
    pub debt: usize,
    /// The entries that a query tests for each one that it finds, over the last few probes. Zero
    /// before the first.
    pub recent: f32,
    /// The same over a long time. It falls readily and rises slowly.
    pub usual: f32,
}

impl Index {
    /// Sets the extent at which a cluster that now has `extent` is next looked at.
    pub(super) fn set_limit(&mut self, number: u32, extent: f32) {
        let cluster = &mut self.clusters[number];
        let Upkeep {
            drift_margin,
            resort_extent,
            ..
        } = self.upkeep;
        let allowed = self.nodes[cluster.parent].target * WORN.min(1.0 + drift_margin as f32);
        // A cluster that cannot be made small is not looked at again until it has grown some more.
        cluster.limit = allowed.min(resort_extent as f32).max(1.125 * extent);
    }

    /// Nominates the cell of a cluster that is still too wide after its strays have gone.
    pub(super) fn judge(&mut self, number: u32, extent: f32) {
        self.set_limit(number, extent);
        let Cluster { tree, parent, .. } = self.clusters[number];
        if self.trees[tree].entries < WORTH_SORTING {
            return;
        }
        let resort = self.upkeep.resort_extent;
        if f64::from(extent) > resort {
            // Edge cells, and the columns of a flat grid, can hold more than a cell's side.
            let side = self.nodes[self.trees[tree].root].bounds().extent();
            let share = f64::from(extent / side.max(1.0));
            if share > resort {
                let need = if share > CRITICAL_EXTENT {
                    Need::Critical
                } else {
                    Need::Resort
                };
                return self.nominate(tree, need, (share / resort) as f32);
            }
        }
        let worn = WORN * self.nodes[parent].target;
        if extent > worn && worn > 0.0 {
            self.nominate(tree, Need::Repair, extent / worn);
        }
    }

    /// Nominates a cell whose clusters are mostly empty seats.
    pub(super) fn judge_fill(&mut self, tree: u32) {
        let record = &self.trees[tree];
        if record.clusters > 2 + record.entries / 9 {
            self.nominate(tree, Need::Resort, 1.0);
        }
    }

    fn nominate(&mut self, tree: u32, need: Need, severity: f32) {
        // Capped, so that waiting can outweigh it.
        let severity = severity.min(4.0);
        if let Some(held) = &mut self.trees[tree].nomination {
            self.stats.critical += u64::from(need == Need::Critical && held.need != need);
            (held.need, held.severity) = (held.need.max(need), held.severity.max(severity));
            return;
        }
        self.stats.nominations += 1;
        self.stats.critical += u64::from(need == Need::Critical);
        let since = self.stats.commits;
        self.trees[tree].nomination = Some(Nomination {
            need,
            severity,
            since,
        });
        self.repairs.queue.push(tree);
        // The queue holds about one commit's budget of work. Past that, the least urgent goes.
        if self.repairs.queue.len() > (self.upkeep.repair_budget / WIDTH).clamp(64, 1024) {
            let places = 0..self.repairs.queue.len();
            let last = places.rev().min_by_key(|&place| self.urgency(place));
            let dropped = self.repairs.queue.remove(last.unwrap_or(0));
            self.trees[dropped].nomination = None;
            self.stats.dropped_nominations += 1;
        }
    }

    /// Critical cells first, then by severity and time waited.
    fn urgency(&self, place: usize) -> Option<(bool, u64)> {
        let held = self.trees[self.repairs.queue[place]].nomination?;
        let waited = (self.stats.commits - held.since) as f64;
        let score = f64::from(held.severity) + waited * AGEING;
        Some((held.need == Need::Critical, score.to_bits()))
    }

    /// Serves the queue until this commit's budget is spent.
    pub(super) fn repair(&mut self) {
        let worse = self.repairs.recent > 1.25 * self.repairs.usual;
        let boost = if worse { BOOST } else { 1 };
        let budget = self.upkeep.repair_budget.saturating_mul(boost);
        let mut spent = self.repairs.debt;
        loop {
            let rested = |&place: &usize| {
                self.trees[self.repairs.queue[place]].rests_until <= self.stats.commits
            };
            let ready = (0..self.repairs.queue.len()).rev().filter(rested);
            let Some(place) = ready.max_by_key(|&place| self.urgency(place)) else {
                self.stats.cooling_commits += u64::from(!self.repairs.queue.is_empty());
                break;
            };
            if spent >= budget {
                self.stats.starved_commits += 1;
                break;
            }
            spent += self.serve(place);
        }
        self.stats.boosted_commits += u64::from(spent.min(budget) > self.upkeep.repair_budget);
        // A cell is sorted whole, so a large one is paid for over the commits that follow.
        self.repairs.debt = spent.saturating_sub(budget);
    }

    /// Mends the cell at this place in the queue, and returns the entries handled.
    fn serve(&mut self, place: usize) -> usize {
        let (tree, now) = (self.repairs.queue[place], self.stats.commits);
        let Some(held) = self.trees[tree].nomination else {
            unreachable!("a queued cell has a nomination");
        };
        self.stats.longest_wait = self.stats.longest_wait.max(now - held.since);
        // The cell stays in the queue meanwhile, so the work cannot nominate it again.
        let entries = self.trees[tree].entries as usize;
        let work = if held.need == Need::Repair && entries > 2 * WORST * WIDTH {
            self.stats.repairs += 1;
            self.reseat_worst(tree)
        } else {
            self.stats.resorts += 1;
            self.rebuild(tree);
            entries
        };
        self.repairs.queue.remove(place);
        self.trees[tree].nomination = None;
        self.trees[tree].rests_until = now + u64::from(self.upkeep.cooldown);
        self.stats.repaired_entries += work as u64;
        work.max(1)
    }

    /// Takes apart the clusters that are widest for their density, and seats their entries anew.
    fn reseat_worst(&mut self, tree: u32) -> usize {
        let mut worst = std::mem::take(&mut self.scratch.worst);
        let looked_at = self.trees[tree].clusters as usize;
        self.list_wide(self.trees[tree].root, &mut worst);
        worst.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (_, number) in worst.drain(..).take(WORST) {
            let cluster = &mut self.clusters[number];
            let entries = lanes::each(cluster.live).map(|lane| cluster.take(lane));
            self.scratch.sort.entries.extend(entries);
            self.drop_cluster(number);
        }
        self.scratch.worst = worst;
        let taken = self.scratch.sort.entries.len();
        self.trees[tree].entries -= taken as u32;
        self.refit_nodes();
        self.place_in_order(tree);
        self.refit_nodes();
        taken + looked_at / WIDTH
    }

    fn list_wide(&self, number: u32, wide: &mut Vec<(f32, u32)>) {
        let node = &self.nodes[number];
        for (lane, &child) in node.children().iter().enumerate() {
            let extent = node.bounds_of(lane).extent();
            if node.height > 0 {
                self.list_wide(child, wide);
            } else if extent > 1.5 * node.target {
                wide.push((extent / node.target, child));
            }
        }
    }

    #[inline]
    pub(super) fn is_probed(cluster: u32, commit: u64) -> bool {
        let turn = cluster.wrapping_add((commit as u32).wrapping_mul(633));
        turn.is_multiple_of(PROBE_PERIOD)
    }

    /// Measures candidates per hit around a few entries, chosen by the count of commits alone.
    pub(super) fn probe(&mut self) {
        let mut probed = std::mem::take(&mut self.scratch.probed);
        let stride = probed.len().div_ceil(MOST_PROBES).max(1);
        let first = (self.stats.commits % stride as u64) as usize;
        for number in probed.drain(..).skip(first).step_by(stride) {
            let cluster = &self.clusters[number];
            let (tree, lane) = (cluster.tree, cluster.live.trailing_zeros() as usize);
            // The commit may have freed the cluster.
            if lane == WIDTH {
                continue;
            }
            let waste = self.waste_at(tree, cluster.position(lane));
            self.stats.probes += 1;
            let Repairs { recent, usual, .. } = &mut self.repairs;
            if *recent == 0.0 {
                (*recent, *usual) = (waste, waste.max(4.0));
            }
            *recent += (waste - *recent) / 16.0;
            *usual += (*recent - *usual) / if *recent < *usual { 64.0 } else { 4096.0 };

            let local = &mut self.trees[tree].waste;
            *local += (waste - *local) / 4.0;
            let severity = *local / self.upkeep.resort_candidates as f32;
            if severity > 1.0 {
                let need = if severity > 4.0 {
                    Need::Critical
                } else {
                    Need::Resort
                };
                self.nominate(tree, need, severity);
            }
        }
        self.scratch.probed = probed;
    }

    /// Candidates per hit, within one cell, for the box around the 16 entries nearest `centre`.
    fn waste_at(&self, tree: u32, centre: [f64; 3]) -> f32 {
        let mut nearest = Sixteen([f64::MAX; WIDTH]);
        let record = &self.trees[tree];
        self.seek_in(record.root, &record.frame, centre, None, &mut nearest);
        let reach = nearest.0[WIDTH - 1].sqrt();
        let corners = [centre.map(|at| at - reach), centre.map(|at| at + reach)];
        let mut tally = Tally::default();
        let local = record.frame.bounds(corners[0], corners[1]);
        self.count(record.root, &local, &corners, &mut tally);
        tally.candidates as f32 / tally.hits.max(1) as f32
    }

    fn count(&self, number: u32, local: &Bounds, corners: &[[f64; 3]; 2], tally: &mut Tally) {
        let node = &self.nodes[number];
        for child in lanes::each(node.meeting(local, true)).map(|lane| node.child[lane]) {
            if tally.clusters == MOST_PROBED_CLUSTERS {
                return;
            } else if node.height > 0 {
                self.count(child, local, corners, tally);
            } else {
                tally.clusters += 1;
                tally.candidates += self.clusters[child].live.count_ones();
                tally.hits += self.clusters[child].in_box(corners, true).count_ones();
            }
        }
    }
}

#[derive(Default)]
struct Tally {
    clusters: u32,
    candidates: u32,
    hits: u32,
}

/// The least squared distances seen, in order.
struct Sixteen([f64; WIDTH]);

impl Seeker for Sixteen {
    fn limit(&self) -> f64 {
        // Only distances are kept, so an entry that ties with the worst would change nothing.
        self.0[WIDTH - 1].next_down()
    }

    fn offer(&mut self, _: &Cluster, _: usize, mut squared: f64) {
        for held in &mut self.0 {
            (*held, squared) = if squared < *held {
                (squared, *held)
            } else {
                (*held, squared)
            };
        }
    }
}
