//! Entities on their way to another cell or realm.

use super::realms::CellChange;
use super::{Realms, Roster};
use crate::ids::{CellId, HostIndex, RealmId, Slot};
use crate::space::{Cell, Coords};
use crate::util::trim;

/// Moves are carried out this many at a time: enough to keep a processor's loads in flight, and few
/// enough for what they fetch to stay in its first cache.
const BATCH: usize = 32;

/// An entity's new cell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub slot: Slot,
    pub realm: RealmId,
    pub cell: Cell,
    pub position: Coords,
}

/// Between two tick boundaries, only `joining` holds anything.
#[derive(Clone, Debug, Default)]
pub(crate) struct Movement {
    /// Entities that join a realm at the next tick. The last entry for a slot counts.
    joining: Vec<(Slot, RealmId)>,
    /// Moves that a check has found. Their slots are not filled in yet.
    found: Vec<(HostIndex, Move)>,
    /// Moves that are done, kept for the parts that have a copy of positions.
    arrivals: Vec<Move>,
    /// Entities that a probe could not read.
    missing: Vec<Slot>,
}

impl Movement {
    pub fn send(&mut self, slot: Slot, realm: RealmId) {
        self.joining.push((slot, realm));
    }

    /// Has the next tick read the entities of `realm` as if they were joining it, unless they have
    /// been sent elsewhere.
    pub fn rejoin(&mut self, realm: RealmId, realms: &Realms) {
        let cells = realms.inhabited(realm).occupied().values();
        let members = cells.flat_map(|&cell| realms.cells()[cell].members());
        self.joining.splice(..0, members.map(|&slot| (slot, realm)));
    }

    pub fn joining(&self) -> &[(Slot, RealmId)] {
        &self.joining
    }

    /// Whether any entity will join `realm`.
    pub fn is_awaited_in(&mut self, realm: RealmId) -> bool {
        self.drop_superseded();
        self.joining.iter().any(|it| it.1 == realm)
    }

    fn drop_superseded(&mut self) {
        self.joining.reverse();
        self.joining.sort_by_key(|it| it.0);
        self.joining.dedup_by_key(|it| it.0);
    }

    /// Leaves one entry per live entity in [`joining`](Self::joining), by realm and slot.
    pub fn sort_joining(&mut self, roster: &Roster) {
        self.joining.retain(|it| roster.live().contains(it.0));
        self.drop_superseded();
        (self.joining).sort_unstable_by_key(|&(slot, realm)| (realm, slot));
    }

    /// Keeps only those that had no usable position. They try again at the next tick.
    pub fn forget_joined(&mut self, roster: &Roster, realms: &Realms) {
        self.joining.retain(|&(slot, realm)| {
            roster.live().contains(slot) && realms.realm_of(slot) != Some(realm)
        });
    }

    /// Notes a move for [`apply`](Self::apply).
    #[inline]
    pub fn add(&mut self, index: HostIndex, realm: RealmId, cell: Cell, position: Coords) {
        let step = Move {
            slot: Slot::NONE,
            realm,
            cell,
            position,
        };
        self.found.push((index, step));
    }

    pub fn add_missing(&mut self, slot: Slot) {
        self.missing.push(slot);
    }

    pub fn pop_missing(&mut self) -> Option<Slot> {
        self.missing.pop()
    }

    /// Carries out the moves that were found. `on_move` says whether to keep a move among the
    /// [`arrivals`](Self::arrivals).
    #[inline]
    pub fn apply(
        &mut self,
        roster: &Roster,
        realms: &mut Realms,
        mut on_move: impl FnMut(&Move, CellChange) -> bool,
    ) {
        for batch in self.found.chunks_mut(BATCH) {
            // A move is a chain of cache misses. Taking a batch one link at a time overlaps them.
            for (index, step) in batch.iter_mut() {
                step.slot = roster.at_index(*index);
            }
            (realms.cells()).prefetch_leaving(batch.iter().map(|(_, step)| step.slot));
            let mut targets = [CellId::NONE; BATCH];
            for (to, (_, step)) in targets.iter_mut().zip(&*batch) {
                if step.slot != Slot::NONE {
                    *to = realms.occupy(step.realm, step.cell);
                }
            }
            realms.cells().prefetch_joining(&targets[..batch.len()]);
            for ((_, step), to) in batch.iter().zip(targets) {
                let change = to.some().and_then(|to| realms.enter(step.slot, to));
                if change.is_some_and(|change| on_move(step, change)) {
                    self.arrivals.push(*step);
                }
            }
        }
        self.found.clear();
    }

    /// This boundary's moves. A reader may reorder them.
    pub fn arrivals(&mut self) -> &mut [Move] {
        &mut self.arrivals
    }

    pub fn finish_boundary(&mut self) {
        self.arrivals.clear();
        trim(&mut self.found);
        trim(&mut self.arrivals);
        trim(&mut self.joining);
    }
}
