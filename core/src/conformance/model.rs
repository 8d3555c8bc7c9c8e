//! The naive model: it recomputes every entity's cell and tier from first principles, each tick.

use std::collections::BTreeMap;

use crate::tier::Tier;

pub type Point = [f32; 3];
/// A realm's number, and a cell in it.
pub type Place = (usize, [u32; 3]);

/// A grid from `-HALF` to `HALF` on its `used` axes.
#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    pub used: [bool; 3],
    pub cell_size: f64,
}

pub const HALF: f64 = 32.0;

impl Lattice {
    pub fn cells(&self, axis: usize) -> u32 {
        if self.used[axis] {
            (2.0 * HALF / self.cell_size) as u32
        } else {
            1
        }
    }

    fn interval(&self, axis: usize, index: u32) -> (f64, f64) {
        let low = f64::from(index) * self.cell_size - HALF;
        let high = if index + 1 == self.cells(axis) {
            f64::INFINITY
        } else {
            low + self.cell_size
        };
        (if index == 0 { f64::NEG_INFINITY } else { low }, high)
    }

    fn holds(&self, axis: usize, index: u32, value: f32, margin: f64) -> bool {
        let (low, high) = self.interval(axis, index);
        (low - margin..high + margin).contains(&value.into())
    }

    pub fn cell(&self, point: Point) -> [u32; 3] {
        [0, 1, 2].map(|axis| {
            (0..)
                .find(|&index| self.holds(axis, index, point[axis], 0.0))
                .unwrap()
        })
    }

    pub fn keeps(&self, cell: [u32; 3], point: Point) -> bool {
        (0..3).all(|axis| self.holds(axis, cell[axis], point[axis], 0.05 * self.cell_size))
    }

    fn within(&self, cell: [u32; 3], point: Point, distance: f64) -> bool {
        let gaps = (0..3).map(|axis| {
            let (low, high) = self.interval(axis, cell[axis]);
            f64::from(point[axis]).clamp(low, high) - f64::from(point[axis])
        });
        gaps.map(|gap| gap * gap).sum::<f64>() <= distance * distance
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Assignment {
    Reset(Tier),
    Set([u32; 3], Tier),
    Box(Point, Point, Tier),
    Sphere(Point, f64, Tier),
}

/// A realm, a position, and one ring's tier, enter distance and leave distance.
pub type Ring = (usize, Point, Tier, f64, f64);

#[derive(Debug)]
pub struct Atlas {
    pub lattices: [Lattice; 2],
    pub assignments: [Vec<Assignment>; 2],
    /// What observers hold each occupied cell at.
    held: BTreeMap<Place, Tier>,
}

impl Atlas {
    pub fn new(lattices: [Lattice; 2]) -> Self {
        Self {
            lattices,
            assignments: Default::default(),
            held: BTreeMap::new(),
        }
    }

    /// Applies the rings, given each entity's place before and after the tick boundary.
    pub fn observe(&mut self, rings: &[Ring], moves: &[(Option<Place>, Place)]) {
        let before = std::mem::take(&mut self.held);
        for &(from, to) in moves {
            let source = from
                .filter(|from| from.0 == to.0)
                .and_then(|from| before.get(&from));
            let remembered = before.get(&to).or(source).copied().unwrap_or(Tier::Dormant);
            let held = self.held.entry(to).or_insert(Tier::Dormant);
            for &(_, centre, tier, enter, leave) in rings.iter().filter(|ring| ring.0 == to.0) {
                if self.lattices[to.0].within(to.1, centre, enter) {
                    *held = tier.max(*held);
                } else if self.lattices[to.0].within(to.1, centre, leave) {
                    *held = tier.min(remembered).max(*held);
                }
            }
        }
    }

    pub fn tier(&self, (realm, cell): Place) -> Tier {
        let lattice = &self.lattices[realm];
        let overlaps = |min: Point, max: Point| {
            (0..3).all(|axis| {
                let (low, high) = lattice.interval(axis, cell[axis]);
                f64::from(min[axis]) < high && low < f64::from(max[axis])
            })
        };
        let assigned = self.assignments[realm]
            .iter()
            .fold(Tier::Full, |now, &next| match next {
                Assignment::Reset(tier) => tier,
                Assignment::Set(other, tier) if other == cell => tier,
                Assignment::Box(min, max, tier) if overlaps(min, max) => now.max(tier),
                Assignment::Sphere(centre, radius, tier)
                    if lattice.within(cell, centre, radius) =>
                {
                    now.max(tier)
                }
                _ => now,
            });
        assigned.max(self.held[&(realm, cell)])
    }

    pub fn occupied(&self) -> usize {
        self.held.len()
    }
}

/// What one dispatch is, in the model's terms.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// By tier; 0 where it is not covered.
    pub periods: [u32; 4],
    pub catch_up: bool,
    pub max_step: u64,
    pub realm: Option<usize>,
}

/// One entity's standing with one dispatch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Account {
    pub owed: u64,
    /// The tier in which the dispatch covers the entity.
    lane: Option<Tier>,
    /// Runs in this lane since the last visit, or since it entered the lane.
    waited: u32,
    visited: bool,
}

impl Account {
    pub fn accrue(&mut self, terms: &Terms, realm: usize, awake_in: Option<Tier>, nanos: u64) {
        let lane = awake_in.filter(|&tier| terms.periods[tier as usize] > 0);
        let lane = lane.filter(|_| terms.realm.is_none_or(|only| only == realm));
        if lane != self.lane {
            *self = Self {
                owed: self.owed,
                lane,
                ..Self::default()
            };
        }
        if lane.is_some() || terms.catch_up {
            self.owed += nanos;
        }
    }

    /// Checks one run of the dispatch, given the tier and nanoseconds of its visit, if any.
    pub fn settle(&mut self, terms: &Terms, visit: Option<(Tier, u64)>) {
        let Some(lane) = self.lane else {
            return assert_eq!(visit, None, "a visit outside the dispatch's reach");
        };
        let period = terms.periods[lane as usize];
        self.waited += 1;
        let Some(visit) = visit else {
            return assert!(
                self.waited < period,
                "no visit in {period} runs in the {lane} tier"
            );
        };
        assert!(
            !self.visited || self.waited == period,
            "two visits within {period} runs"
        );
        assert_eq!(
            visit,
            (lane, self.owed.min(terms.max_step)),
            "the visit's tier and time"
        );
        (self.owed, self.waited, self.visited) = (self.owed - visit.1, 0, true);
    }
}
