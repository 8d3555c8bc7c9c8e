//! Which dispatches concern which realm, so that a dispatch of one realm costs the others nothing.

use foldhash::HashMap;

use super::{Activities, Activity, Realms};
use crate::ids::{RealmId, Slot};
use crate::util::{IdSet, SparseSet};

/// A realm that has dispatches of its own.
#[derive(Clone, Debug, Default)]
struct Local {
    dispatches: Vec<usize>,
    /// Its awake entities, by tier.
    awake: [SparseSet<Slot>; 4],
}

/// Dispatches are named by their positions in the list of all.
#[derive(Clone, Debug, Default)]
pub(super) struct Audiences {
    count: usize,
    everywhere: Vec<usize>,
    local: HashMap<RealmId, Local>,
    /// The dispatches of one realm that catch up, and so owe time to those in other realms too.
    catching_up: Vec<(RealmId, usize)>,
    /// The entities that may have a balance with a dispatch of another realm.
    travelled: IdSet<Slot>,
}

impl Audiences {
    /// Notes one more dispatch, which goes at the end of the list.
    pub fn push(&mut self, realm: Option<RealmId>, catch_up: bool, known: (&Realms, &Activities)) {
        let position = self.count;
        self.count += 1;
        let Some(realm) = realm else {
            return self.everywhere.push(position);
        };
        let local = self.local.entry(realm);
        (local.or_insert_with(|| Local::new(realm, known)).dispatches).push(position);
        (self.catching_up).extend(catch_up.then_some((realm, position)));
    }

    /// Starts again from a list that has lost dispatches, or is in another order.
    pub fn regroup(
        &mut self,
        dispatches: impl Iterator<Item = (Option<RealmId>, bool)>,
        known: (&Realms, &Activities),
    ) {
        self.count = 0;
        self.everywhere.clear();
        self.catching_up.clear();
        (self.local.values_mut()).for_each(|it| it.dispatches.clear());
        dispatches.for_each(|(realm, catch_up)| self.push(realm, catch_up, known));
        self.local.retain(|_, it| !it.dispatches.is_empty());
    }

    /// The dispatches that run in all realms.
    #[inline]
    pub fn everywhere(&self) -> &[usize] {
        &self.everywhere
    }

    /// The dispatches that run only in `realm`.
    #[inline]
    pub fn only_in(&self, realm: RealmId) -> &[usize] {
        self.local.get(&realm).map_or(&[], |it| &it.dispatches)
    }

    /// Every dispatch that may owe time to `slot`, which is in `realm`, or keep a balance for it.
    #[inline(always)]
    pub fn debtors(&self, slot: Slot, realm: RealmId) -> impl Iterator<Item = usize> {
        let (all, everywhere, local, catching_up): (_, &[_], &[_], &[_]) =
            match self.travelled.contains(slot) {
                true => (0..self.count, &[], &[], &[]),
                false => (
                    0..0,
                    &self.everywhere,
                    self.only_in(realm),
                    &self.catching_up,
                ),
            };
        let elsewhere = catching_up.iter().filter(move |it| it.0 != realm);
        (all.chain(everywhere.iter().chain(local).copied())).chain(elsewhere.map(|it| it.1))
    }

    /// The awake entities, by tier, of a realm that has a dispatch of its own.
    pub fn awake_in(&self, realm: RealmId) -> Option<[&SparseSet<Slot>; 4]> {
        self.local.get(&realm).map(|it| it.awake.each_ref())
    }

    pub fn realms(&self) -> impl ExactSizeIterator<Item = RealmId> {
        self.local.keys().copied()
    }

    /// Follows an entity to another activity or realm.
    #[inline]
    pub fn follow(&mut self, slot: Slot, from: (Activity, RealmId), to: (Activity, RealmId)) {
        if self.local.is_empty() {
            return;
        }
        if let Some((tier, local)) = from.0.awake().zip(self.local.get_mut(&from.1)) {
            local.awake[tier as usize].remove(slot);
        }
        if let Some((tier, local)) = to.0.awake().zip(self.local.get_mut(&to.1)) {
            local.awake[tier as usize].insert(slot);
        }
        if from.1 != to.1 {
            self.set_travelled(slot, true);
        }
    }

    pub fn set_travelled(&mut self, slot: Slot, has_travelled: bool) {
        self.travelled.set(slot, has_travelled);
    }
}

impl Local {
    fn new(realm: RealmId, (realms, activities): (&Realms, &Activities)) -> Self {
        let mut local = Self::default();
        let cells = realms.inhabited(realm).occupied().values();
        for &slot in cells.flat_map(|&cell| realms.cells()[cell].members()) {
            if let Some(tier) = activities.of(slot).awake() {
                local.awake[tier as usize].insert(slot);
            }
        }
        local
    }
}
