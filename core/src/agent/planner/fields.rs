//! Distance fields for the goals that many agents share.
//!
//! A goal gets its field once the searches for it have cost as much as the field would. So the
//! total is at most about twice that of the better choice, whatever comes next. An edit does not
//! drop a field: the next request that needs it pays for the repair.

use foldhash::HashMap;

use crate::path::{Distance, DistanceField, Goal, GoalKey, NavMap, Path};
use crate::tile::Coord;

/// The goals whose searches are counted at one time.
const LEDGER_LEN: usize = 512;
/// A field that was used within this many ticks is not dropped for another.
const GRACE: u64 = 64;
/// How far a field grows before it looks whether the start is settled.
const GROWTH: u64 = 256;

#[derive(Clone, Debug)]
pub(super) struct SharedField {
    pub class: u8,
    pub goal: GoalKey,
    /// The tick of its last use.
    pub used: u64,
    pub field: DistanceField,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Fields {
    pub(super) kept: Vec<SharedField>,
    /// The work that searches have spent on each class and goal. A goal that is here is indexed.
    pub(super) ledger: HashMap<(u8, GoalKey), u64>,
}

/// What a field says of one start.
pub(super) enum Reading {
    /// It has to grow further.
    Pending,
    Route(Path),
    /// It knows no route. A search can say why.
    Nothing,
}

impl Fields {
    pub fn len(&self) -> usize {
        self.kept.len()
    }

    pub fn bytes(&self) -> usize {
        let fields = self.kept.iter().map(|it| it.field.bytes());
        fields.sum::<usize>() + self.ledger.capacity() * size_of::<((u8, Goal), u64)>()
    }

    pub fn get(&mut self, class: u8, goal: &Goal) -> Option<&mut SharedField> {
        let goal = GoalKey(goal.clone());
        (self.kept.iter_mut()).find(|it| it.class == class && it.goal == goal)
    }

    /// An equal goal whose index has been paid for.
    pub fn known(&mut self, class: u8, goal: &Goal) -> Option<Goal> {
        let entry = self.ledger.get_key_value(&(class, GoalKey(goal.clone())));
        let listed = entry.map(|((_, known), _)| known.0.clone());
        listed.or_else(|| Some(self.get(class, goal)?.goal.0.clone()))
    }

    /// The work that has been spent on a goal so far.
    pub fn account(&mut self, class: u8, goal: &Goal) -> &mut u64 {
        if self.ledger.len() >= LEDGER_LEN {
            self.ledger.clear();
        }
        self.ledger
            .entry((class, GoalKey(goal.clone())))
            .or_default()
    }

    /// Counts a search, and returns whether its goal has now earned a field.
    pub fn note_search(&mut self, map: &NavMap, class: u8, goal: &Goal, work: u64) -> bool {
        let spent = self.account(class, goal);
        let is_shared = *spent > 0;
        *spent += work;
        is_shared && *spent >= map.passable_tiles() && self.get(class, goal).is_none()
    }

    /// Starts a field, if there is room for it among `most`.
    pub fn add(&mut self, class: u8, goal: &Goal, tick: u64, most: usize) {
        if self.kept.len() >= most {
            let stalest = (0..self.kept.len()).min_by_key(|&at| self.kept[at].used);
            match stalest.filter(|&at| self.kept[at].used + GRACE < tick) {
                Some(at) => _ = self.kept.remove(at),
                None => return,
            }
        }
        *self.account(class, goal) = 0;
        self.kept.push(SharedField {
            class,
            goal: GoalKey(goal.clone()),
            used: tick,
            field: DistanceField::new(goal),
        });
    }
}

impl SharedField {
    /// Repairs and grows the field as far as `start`, and returns the work too. In a hurry, a route
    /// that the distances from before an edit suggest is good enough.
    pub fn read(
        &mut self,
        map: &NavMap,
        start: Coord,
        budget: u64,
        hurries: bool,
    ) -> (u64, Reading) {
        let (mut work, mut slice) = (0, 0);
        loop {
            match self.field.repair(map, slice) {
                Ok(spent) => work += spent,
                Err(_) => return (work, Reading::Nothing),
            }
            if self.field.distance(map, start) != Distance::Pending {
                let route = self.field.path_from(map, start);
                work += route.as_ref().map_or(0, |it| it.steps() as u64);
                return (work, route.map_or(Reading::Nothing, Reading::Route));
            }
            if hurries && slice == 0 {
                let (route, spent) = self.field.walkable_from(map, start, budget);
                work += spent;
                if let Some(route) = route {
                    return (work, Reading::Route(route));
                }
            }
            if work >= budget && slice > 0 {
                return (work, Reading::Pending);
            }
            slice = budget.saturating_sub(work).clamp(1, GROWTH);
        }
    }
}
