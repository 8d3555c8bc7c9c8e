//! The saved forms of a rough map and a rough search. They are hints: another revision of the
//! engine may drop them.
//!
//! Loading refuses what could make a search panic or hang. Other damage only misleads it.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::cluster::Cluster;
use super::directory::Directory;
use super::graph::{Graph, visit_of};
use super::landmarks::{LANES, Landmarks, News, Placing, UNKNOWN};
use super::layout::Layout;
use super::map::Form;
use super::refine::Refiner;
use super::search::{Stage, Standing};
use super::{RoughMap, RoughSearch};
use crate::path::topology::Pos;
use crate::path::{Goal, Moves, Path};
use crate::tile::Coord;
use crate::util::{Invalid, MAX_COUNT, ensure};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedRoughMap {
    form: Option<Form>,
    clusters: Vec<SavedCluster>,
    placing: Placing,
    news: Vec<News>,
    is_correcting: bool,
    candidates: Vec<(u32, Pos)>,
    outdated: u8,
    explored: u32,
    /// Placings begun, wear, readings, edits and credit.
    counts: [u64; 5],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedCluster {
    cell: Pos,
    fingerprint: Option<u64>,
    stamp: u64,
    solved: u16,
    /// Each gate's tile, and how its distances differ from those of the gate before it, which
    /// takes fewer bytes than they do. An unknown distance is -1.
    gates: Vec<(u8, [i64; LANES])>,
}

impl RoughMap {
    pub(crate) fn save(&self) -> SavedRoughMap {
        let landmarks = &self.landmarks;
        let mut news: Vec<_> = landmarks.news.iter().map(|news| news.0).collect();
        news.sort_unstable();
        SavedRoughMap {
            form: self.form,
            clusters: self.clusters.list.iter().map(SavedCluster::of).collect(),
            placing: landmarks.placing,
            news,
            is_correcting: landmarks.is_correcting,
            candidates: landmarks.candidates.clone().into_sorted_vec(),
            outdated: landmarks.outdated,
            explored: self.explored,
            counts: [
                landmarks.begun,
                landmarks.wear,
                self.readings,
                self.edits,
                self.credit,
            ],
        }
    }

    /// The first call on the result makes the tables again, and charges nothing for it.
    pub(crate) fn load(saved: SavedRoughMap) -> Result<Self, Invalid> {
        const PART: &str = "the rough map";
        let (size, ways) = saved.form.unwrap_or_default();
        ensure(size.iter().all(|&side| side <= 1 << 31), PART)?;
        let span = Layout::of(Moves::of_ways(ways.into())).span(size);
        let mut cells: Vec<_> = saved.clusters.iter().map(|it| it.cell).collect();
        cells.sort_unstable();
        let is_inside = |cell: &Pos| (0..3).all(|axis| cell[axis] < span[axis]);
        ensure(cells.is_sorted_by(|a, b| a < b), PART)?;
        ensure(cells.iter().all(is_inside), PART)?;
        ensure(saved.counts.iter().all(|&it| it <= MAX_COUNT), PART)?;
        let is_in_a_lane = |news: &News| usize::from(news.lane) < LANES;
        ensure(saved.news.iter().all(is_in_a_lane), PART)?;

        let clusters = saved.clusters.into_iter().map(SavedCluster::load);
        let clusters = clusters.collect::<Option<Vec<_>>>().ok_or(Invalid(PART))?;
        let unready = clusters.iter().filter(|cluster| !cluster.is_ready());
        let [begun, wear, readings, edits, credit] = saved.counts;
        let mut rough = Self::new();
        rough.unready = unready.map(|cluster| cluster.cell).collect();
        rough.clusters = Directory::new(clusters);
        rough.landmarks = Landmarks {
            begun,
            placing: saved.placing,
            is_correcting: saved.is_correcting && !saved.news.is_empty(),
            news: saved.news.into_iter().map(Reverse).collect(),
            candidates: saved.candidates.into(),
            outdated: saved.outdated,
            wear,
        };
        (rough.form, rough.explored) = (saved.form, saved.explored);
        (rough.readings, rough.edits, rough.credit) = (readings, edits, credit);
        Ok(rough)
    }
}

impl SavedCluster {
    fn of(cluster: &Cluster) -> Self {
        let mut last = [0; LANES];
        let gates = cluster.gates.iter().zip(&cluster.rows).map(|(&tile, row)| {
            let row = row.map(|it| if it.is_finite() { it as i64 } else { -1 });
            let before = std::mem::replace(&mut last, row);
            (tile, std::array::from_fn(|lane| row[lane] - before[lane]))
        });
        Self {
            cell: cluster.cell,
            fingerprint: cluster.fingerprint,
            stamp: cluster.stamp,
            solved: cluster.solved as u16,
            gates: gates.collect(),
        }
    }

    fn load(self) -> Option<Cluster> {
        let mut cluster = Cluster::default();
        (cluster.cell, cluster.fingerprint) = (self.cell, self.fingerprint);
        (cluster.stamp, cluster.solved) = (self.stamp, self.solved.into());
        cluster.gates = self.gates.iter().map(|it| it.0).collect::<SmallVec<_>>();
        let mut last = [0_i64; LANES];
        for (_, differences) in self.gates {
            let mut row = UNKNOWN;
            for lane in 0..LANES {
                last[lane] = last[lane].checked_add(differences[lane])?;
                match last[lane] {
                    -1 => {}
                    distance @ 0..=0x00FF_FFFF_FFFF_FFFF => row[lane] = distance as f32,
                    _ => return None,
                }
            }
            cluster.rows.push(row);
        }
        cluster.gates.is_sorted_by(|a, b| a < b).then_some(cluster)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum SavedGoal {
    Tile(Coord),
    Beside(Coord),
    Nearest(Vec<Coord>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedRoughSearch {
    query: Option<(Coord, SavedGoal)>,
    progress: Standing,
    graph: Graph,
    ahead: Vec<u32>,
    path: Option<SavedSteps>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedSteps {
    start: Coord,
    /// The end of each straight run or transition, and whether it is a transition.
    waypoints: Vec<(Coord, bool)>,
}

impl RoughSearch {
    pub(crate) fn save(&self) -> SavedRoughSearch {
        let goal = |goal: &Goal| match goal {
            Goal::Tile(tile) => SavedGoal::Tile(*tile),
            Goal::Beside(tile) => SavedGoal::Beside(*tile),
            Goal::Nearest(tiles) => SavedGoal::Nearest(tiles.to_vec()),
        };
        let mut saved = SavedRoughSearch {
            query: self.query.as_ref().map(|(start, it)| (*start, goal(it))),
            progress: self.progress,
            graph: Graph::default(),
            ahead: Vec::new(),
            path: None,
        };
        // The rest may be left from an earlier search.
        if self.query.is_some() && self.progress.stage.has_nodes() {
            saved.graph = self.graph.clone();
            let open = std::mem::take(&mut saved.graph.open);
            saved.graph.open = open.into_sorted_vec().into_iter().rev().collect();
        }
        if self.query.is_some() && matches!(self.progress.stage, Stage::Refining(_)) {
            saved.ahead.clone_from(&self.refiner.ahead);
            saved.path = self.refiner.path.as_ref().map(SavedSteps::of);
        }
        saved
    }

    pub(crate) fn load(saved: SavedRoughSearch) -> Result<Self, Invalid> {
        const PART: &str = "a rough search";
        let Graph { nodes, visits, .. } = &saved.graph;
        let is_node = |number: u32| (number as usize) < nodes.len();
        for node in nodes {
            ensure(is_node(node.parent), PART)?;
            ensure(node.at.iter().all(|&it| it <= i32::MAX as u32), PART)?;
        }
        for visit in visits {
            let range = visit.nodes.start as usize..visit.nodes.end as usize;
            ensure(is_node(visit.best) && nodes.get(range).is_some(), PART)?;
        }
        let mut queued = saved.graph.open.iter().map(|entry| visit_of(entry.0));
        ensure(queued.all(|visit| (visit as usize) < visits.len()), PART)?;
        ensure(saved.ahead.iter().copied().all(is_node), PART)?;
        let needs_nodes = saved.query.is_some() && saved.progress.stage.has_nodes();
        ensure(!needs_nodes || nodes.len().min(visits.len()) >= 2, PART)?;
        ensure(saved.progress.work <= MAX_COUNT, PART)?;

        let last = saved.path.as_ref().and_then(|it| it.waypoints.last());
        let ends_in_run = last.is_some_and(|&(_, is_transition)| !is_transition);
        // The cost of the steps is worked out again when the last of them is written.
        let path = |it: SavedSteps| Path::from_waypoints(it.start, &it.waypoints, 0);
        let path = saved.path.map(|it| path(it).ok_or(Invalid(PART)));
        let goal = |goal| match goal {
            SavedGoal::Tile(tile) => Goal::Tile(tile),
            SavedGoal::Beside(tile) => Goal::Beside(tile),
            SavedGoal::Nearest(tiles) => Goal::Nearest(tiles.into()),
        };
        Ok(Self {
            query: saved.query.map(|(start, it)| (start, goal(it))),
            progress: saved.progress,
            graph: saved.graph,
            refiner: Refiner {
                ahead: saved.ahead,
                path: path.transpose()?,
                ends_in_run,
                written_on: None,
            },
        })
    }
}

impl Stage {
    fn has_nodes(self) -> bool {
        !matches!(self, Self::Direct | Self::Paying(_))
    }
}

impl SavedSteps {
    fn of(path: &Path) -> Self {
        let first = path.stride(path.cursor(), u16::MAX);
        let strides = std::iter::successors(first, |&(at, _)| path.stride(at, u16::MAX));
        Self {
            start: path.start(),
            waypoints: strides.map(|(at, is_link)| (at.tile(), is_link)).collect(),
        }
    }
}
