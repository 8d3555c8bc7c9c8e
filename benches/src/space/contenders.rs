//! Each index behind one interface, by the fastest calls that it offers.

use std::ops::ControlFlow;

use flat_spatial::grid::GridHandle;
use kiddo::{MutableKdTree, SquaredEuclidean};
use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree};
use slotmapd::Key;
use tierra::space::{Grid, PointIndex, PointKey, Upkeep};

use super::swarm::{CELL, Move, SIDE};

/// An index of moving points.
pub trait Contender {
    /// Its name in reports.
    fn name(&self) -> String;
    /// Moves points, and gets ready for queries.
    fn apply(&mut self, moves: &[Move]);
    /// Runs radius queries, and returns the number of hits and a checksum of them.
    fn query(&self, queries: &[([f32; 2], f32)]) -> (u64, u64);
}

#[derive(Default)]
struct Hits {
    count: u64,
    sum: u64,
}

impl Hits {
    #[inline]
    fn add(&mut self, point: u64) {
        self.count += 1;
        self.sum += point;
    }
}

#[inline]
fn tally(queries: &[([f32; 2], f32)], query: impl Fn([f32; 2], f32, &mut Hits)) -> (u64, u64) {
    queries
        .iter()
        .fold((0, 0), |(count, sum), &(centre, radius)| {
            let mut hits = Hits::default();
            query(centre, radius, &mut hits);
            (count + hits.count, sum.rotate_left(5) ^ hits.sum)
        })
}

#[inline]
fn is_within([x, y]: [f32; 2], centre: [f32; 2], radius: f32) -> bool {
    (x - centre[0]).powi(2) + (y - centre[1]).powi(2) <= radius * radius
}

/// Tierra.
#[derive(Debug)]
pub struct Ours {
    /// The index.
    pub index: PointIndex,
    keys: Vec<PointKey>,
}

impl Ours {
    /// An index of these points with the default upkeep.
    pub fn new(points: &[[f32; 2]]) -> Self {
        Self::with_upkeep(points, Upkeep::default())
    }

    /// An index of these points.
    pub fn with_upkeep(points: &[[f32; 2]], upkeep: Upkeep) -> Self {
        let grid = Grid::flat([0.0; 2], [SIDE.into(); 2], CELL.into()).expect("a valid grid");
        let mut index = PointIndex::with_upkeep(&grid, upkeep).expect("valid settings");
        let mut batch = index.batch();
        let keys = (0..)
            .zip(points)
            .map(|(point, &at)| batch.insert(at, point, 1));
        let keys = keys.collect::<Result<_, _>>().expect("finite points");
        drop(batch);
        Self { index, keys }
    }
}

impl Contender for Ours {
    fn name(&self) -> String {
        "tierra".into()
    }

    fn apply(&mut self, moves: &[Move]) {
        let mut batch = self.index.batch();
        for step in moves {
            let key = self.keys[step.point as usize];
            batch.set_position(key, step.to).expect("a live key");
        }
    }

    fn query(&self, queries: &[([f32; 2], f32)]) -> (u64, u64) {
        let near = self.index.neighbours();
        tally(queries, |centre, radius, hits| {
            let asked = near.within(centre, radius.into(), |hit| hits.add(hit.value()));
            asked.expect("a valid query");
        })
    }
}

/// rstar's R*-tree, bulk-loaded.
#[derive(Debug)]
pub struct Rstar(RTree<GeomWithData<[f32; 2], u32>>);

impl Rstar {
    /// A tree of these points.
    pub fn new(points: &[[f32; 2]]) -> Self {
        let items = (0..)
            .zip(points)
            .map(|(point, &at)| GeomWithData::new(at, point));
        Self(RTree::bulk_load(items.collect()))
    }
}

impl Contender for Rstar {
    fn name(&self) -> String {
        "rstar".into()
    }

    fn apply(&mut self, moves: &[Move]) {
        for step in moves {
            self.0.remove(&GeomWithData::new(step.from, step.point));
            self.0.insert(GeomWithData::new(step.to, step.point));
        }
    }

    fn query(&self, queries: &[([f32; 2], f32)]) -> (u64, u64) {
        tally(queries, |centre, radius, hits| {
            let around =
                AABB::from_corners(centre.map(|at| at - radius), centre.map(|at| at + radius));
            let _ = self.0.locate_in_envelope_int(around, |item| {
                if is_within(*item.geom(), centre, radius) {
                    hits.add(item.data.into());
                }
                ControlFlow::<()>::Continue(())
            });
        })
    }
}

/// kiddo's mutable k-d tree.
#[derive(Debug)]
pub struct Kiddo(MutableKdTree<f32, 2>);

impl Kiddo {
    /// A balanced tree of these points.
    pub fn new(points: &[[f32; 2]]) -> Self {
        Self(MutableKdTree::new_from_slice(points).expect("few points coincide"))
    }
}

impl Contender for Kiddo {
    fn name(&self) -> String {
        "kiddo".into()
    }

    fn apply(&mut self, moves: &[Move]) {
        for step in moves {
            self.0.remove(&step.from, step.point);
            self.0
                .add(&step.to, step.point)
                .expect("few points coincide");
        }
    }

    fn query(&self, queries: &[([f32; 2], f32)]) -> (u64, u64) {
        tally(queries, |centre, radius, hits| {
            let query = self
                .0
                .query(&centre)
                .within::<SquaredEuclidean<f32>>(radius * radius);
            query
                .unsorted()
                .without_distances()
                .visit(|hit| hits.add(hit.item.into()));
        })
    }
}

/// flat_spatial's hashed grid.
pub struct Flat {
    grid: flat_spatial::Grid<(), [f32; 2]>,
    handles: Vec<GridHandle>,
    cell_size: i32,
}

impl Flat {
    /// A grid of these points.
    pub fn new(points: &[[f32; 2]], cell_size: i32) -> Self {
        let mut grid = flat_spatial::Grid::new(cell_size);
        let handles = points.iter().map(|&at| grid.insert(at, ())).collect();
        Self {
            grid,
            handles,
            cell_size,
        }
    }
}

impl std::fmt::Debug for Flat {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name())
    }
}

impl Contender for Flat {
    fn name(&self) -> String {
        format!("flat_spatial({})", self.cell_size)
    }

    fn apply(&mut self, moves: &[Move]) {
        for step in moves {
            self.grid
                .set_position(self.handles[step.point as usize], step.to);
        }
        self.grid.maintain();
    }

    fn query(&self, queries: &[([f32; 2], f32)]) -> (u64, u64) {
        tally(queries, |centre, radius, hits| {
            let (low, high) = (centre.map(|at| at - radius), centre.map(|at| at + radius));
            self.grid.query_visitor(low, high, |(handle, at)| {
                if is_within(at, centre, radius) {
                    // Handles count from 1 in order of insertion, which saves it a lookup.
                    hits.add(u64::from(handle.data().as_ffi() as u32 - 1));
                }
            });
        })
    }
}
