//! Distance fields for the goals that many agents share.
//!
//! A goal gets its field once the searches for it have cost as much as the field would. So the
//! total is at most about twice that of the better choice, whatever comes next.

use foldhash::HashMap;

use crate::path::{Distance, DistanceField, Goal, NavMap, Path};
use crate::tile::Coord;

/// The goals whose searches are counted at one time.
const LEDGER: usize = 512;
/// A field that was used within this many ticks is not dropped for another.
const GRACE: u64 = 64;
/// How far a field grows before it looks whether the start is settled.
const STRIDE: u64 = 256;

/// Its state follows from the class, the goal and the field's work.
#[derive(Debug)]
pub(super) struct Shared {
    class: u8,
    used: u64,
    field: DistanceField,
}

#[derive(Debug, Default)]
pub(super) struct Fields {
    kept: Vec<Shared>,
    /// The work that searches have spent on each goal.
    spent: HashMap<(u8, Goal), u64>,
}

impl Fields {
    pub fn len(&self) -> usize {
        self.kept.len()
    }

    pub fn bytes(&self) -> usize {
        let fields = self.kept.iter().map(|it| it.field.bytes());
        fields.sum::<usize>() + self.spent.capacity() * size_of::<((u8, Goal), u64)>()
    }

    /// The field for a goal, if it has one and the region graph does not refuse the start.
    pub fn get(
        &mut self,
        map: &NavMap,
        class: u8,
        goal: &Goal,
        start: Coord,
        tick: u64,
    ) -> Option<&mut Shared> {
        let mut kept = self.kept.iter_mut();
        let shared = kept.find(|it| it.class == class && it.field.goal() == goal)?;
        shared.used = tick;
        map.may_reach(start, goal).then_some(shared)
    }

    pub fn note_search(
        &mut self,
        map: &NavMap,
        (class, goal): (u8, &Goal),
        work: u64,
        (tick, most): (u64, usize),
    ) {
        if self.spent.len() >= LEDGER {
            self.spent.clear();
        }
        let spent = self.spent.entry((class, goal.clone())).or_default();
        let is_shared = *spent > 0;
        *spent += work;
        let has_one = |it: &Shared| it.class == class && it.field.goal() == goal;
        if !is_shared || *spent < map.passable_tiles() || self.kept.iter().any(has_one) {
            return;
        }
        if self.kept.len() >= most {
            let stalest = (0..self.kept.len()).min_by_key(|&at| self.kept[at].used);
            match stalest.filter(|&at| self.kept[at].used + GRACE < tick) {
                Some(at) => _ = self.kept.remove(at),
                None => return,
            }
        }
        *spent = 0;
        self.kept.push(Shared {
            class,
            used: tick,
            field: DistanceField::new(goal),
        });
    }

    /// Drops the fields of a class whose map has changed.
    pub fn forget(&mut self, class: u8) {
        self.kept.retain(|it| it.class != class);
    }
}

impl Shared {
    /// Grows the field as far as `start`. Returns the work, and then the route if it got there.
    pub fn route(
        &mut self,
        map: &NavMap,
        start: Coord,
        budget: u64,
    ) -> (u64, Option<Option<Path>>) {
        let before = self.field.work();
        loop {
            let work = self.field.work() - before;
            if self.field.distance(map, start) != Distance::Pending {
                return (work, Some(self.field.path_from(map, start)));
            }
            if work >= budget {
                return (work, None);
            }
            if self.field.advance(map, STRIDE.min(budget - work)).is_err() {
                return (work, Some(None));
            }
        }
    }
}

#[cfg(feature = "serde")]
mod saving {
    use super::{DistanceField, Fields, Goal, Shared};
    use crate::agent::engine::Maps;
    use crate::agent::engine::save::SavedFields;
    use crate::agent::facts::{GoalNumbers, goal_at};
    use crate::util::{Invalid, MAX_COUNT, ensure};

    impl Fields {
        /// Leaves out the fields that the next tick will drop.
        pub fn save(&self, goals: &mut GoalNumbers, is_edited: impl Fn(u8) -> bool) -> SavedFields {
            let mut spent: Vec<_> = self.spent.iter().collect();
            spent.sort_unstable_by(|(a, _), (b, _)| {
                (a.0, a.1.sort_key()).cmp(&(b.0, b.1.sort_key()))
            });
            let kept = |it: &Shared| {
                (
                    it.class,
                    goals.number(it.field.goal()),
                    it.used,
                    it.field.work(),
                )
            };
            SavedFields {
                kept: self
                    .kept
                    .iter()
                    .filter(|it| !is_edited(it.class))
                    .map(kept)
                    .collect(),
                spent: (spent.into_iter())
                    .map(|((class, goal), &work)| (*class, goals.number(goal), work))
                    .collect(),
            }
        }

        pub fn restore(
            &mut self,
            maps: Maps<'_>,
            (saved, goals): (&SavedFields, &[Goal]),
            (tick, most): (u64, usize),
        ) -> Result<(), Invalid> {
            const PART: &str = "the shared fields";
            for &(class, goal, used, work) in saved.kept.iter().take(most) {
                let mut field = DistanceField::new(goal_at(goals, goal)?);
                let map = maps.get(usize::from(class));
                let is_grown = map.is_some_and(|map| field.advance(map, work).is_ok());
                ensure(is_grown && used <= tick, PART)?;
                self.kept.push(Shared { class, used, field });
            }
            for &(class, goal, work) in &saved.spent {
                ensure(work <= MAX_COUNT, PART)?;
                self.spent.insert((class, goal_at(goals, goal)?), work);
            }
            Ok(())
        }
    }
}
