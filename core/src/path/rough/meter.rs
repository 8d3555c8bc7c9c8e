//! Counts work in parts of a unit, and lists what each kind of work costs.
//!
//! A unit is the time in which A* expands one tile. The prices follow a profile, and are scaled so
//! that a unit of a whole search takes between the times of a four-way and an eight-way expansion.

/// The parts in a unit of work.
pub(super) const UNIT: u64 = 64;

/// Checking a query and handing out its answer.
pub(super) const QUERY: u64 = 6 * UNIT;
/// Reading a cluster's tiles and choosing its exits.
pub(super) const READ: u64 = 60 * UNIT;
/// Setting up one batch of tables and storing them, for each direction of the class.
pub(super) const TABLES: u64 = 14 * UNIT;
/// One pass over a cluster for a batch of tables, for each direction of the class.
pub(super) const SWEEP: u64 = 6 * UNIT;
/// Taking a node or a gate from a queue, and finding its cluster.
pub(super) const VISIT: u64 = 88;
/// Comparing the cost of one exit or gate.
pub(super) const COMPARE: u64 = 4;
/// Estimating the rest of the way to one aim.
pub(super) const ESTIMATE: u64 = 14;
/// Putting a node or a gate in a queue.
pub(super) const PUSH: u64 = 24;
/// One step along a table or a line.
pub(super) const STEP: u64 = 3;
/// A turn on such a walk.
pub(super) const TURN: u64 = 20;

/// The work of one call, in parts.
#[derive(Debug)]
pub(super) struct Meter {
    pub spent: u64,
    limit: u64,
}

impl Meter {
    pub fn new(units: u64) -> Self {
        Self {
            spent: 0,
            limit: units.saturating_mul(UNIT),
        }
    }

    #[inline]
    pub fn charge(&mut self, price: u64, times: usize) {
        self.spent += price * times as u64;
    }

    /// Whether no further piece of work may begin.
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.spent >= self.limit
    }
}
