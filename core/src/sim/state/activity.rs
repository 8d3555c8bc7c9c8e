//! What dispatches know of each entity: its tier, and whether it is awake.

use super::Roster;
use crate::ids::{Id, RealmId, Slot};
use crate::tier::{Cells, SleepClusters, Tier, TierSet};
use crate::util::{IdSet, IdVec, set_bits, trim};

/// Entities are updated this many at a time: enough to keep a processor's loads in flight, and few
/// enough for it to remember all the pages that they are in.
const BATCH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    /// The entity waits for its first cell, or the slot is not live.
    Unplaced,
    Awake(Tier),
    Asleep(Tier),
}

impl Activity {
    /// The activity that `slot` should have, given the tier of its cell.
    #[inline]
    pub fn due(slot: Slot, tier: Tier, roster: &Roster, clusters: Option<&SleepClusters>) -> Self {
        let is_mirror = roster.travels.mirrors.contains(slot);
        match is_mirror || clusters.is_some_and(|clusters| clusters.is_asleep(slot)) {
            true => Self::Asleep(tier),
            false => Self::Awake(tier),
        }
    }

    #[inline]
    pub fn awake(self) -> Option<Tier> {
        match self {
            Self::Awake(tier) => Some(tier),
            _ => None,
        }
    }

    /// The tier marker that goes with it.
    #[inline]
    pub fn marker(self, marked: TierSet) -> Option<Tier> {
        self.awake().filter(|&tier| marked.contains(tier))
    }
}

/// An [`Activity`] in one byte, where it would take two: its place in [`Packed::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Packed(u8);

impl Packed {
    const UNPLACED: Self = Self(8);
    const ALL: [Activity; 9] = {
        let (mut all, mut at) = ([Activity::Unplaced; 9], 0);
        while at < 4 {
            all[at] = Activity::Awake(Tier::ALL_ASCENDING[at]);
            all[4 + at] = Activity::Asleep(Tier::ALL_ASCENDING[at]);
            at += 1;
        }
        all
    };

    #[inline]
    fn new(activity: Activity) -> Self {
        match activity {
            Activity::Awake(tier) => Self(tier as u8),
            Activity::Asleep(tier) => Self(4 + tier as u8),
            Activity::Unplaced => Self::UNPLACED,
        }
    }

    #[inline]
    fn get(self) -> Activity {
        Self::ALL[usize::from(self.0).min(8)]
    }
}

/// Sorts some of a table's `slots`, and may drop repeats.
fn sort(some: &mut Vec<Slot>, slots: usize) {
    // A bit for each slot is faster once there are more to sort than words to go through.
    if some.len() < slots / 64 + 64 {
        return some.sort_unstable();
    }
    let mut words = vec![0_u64; slots.div_ceil(64)];
    for slot in some.drain(..).map(Id::index) {
        words.resize(words.len().max(slot / 64 + 1), 0);
        words[slot / 64] |= 1 << (slot % 64);
    }
    for (at, &word) in words.iter().enumerate() {
        some.extend(set_bits(word).map(|bit| Slot::new(64 * at as u32 + bit)));
    }
}

/// Between two tick boundaries, every live entity that has a cell has the activity that is
/// [due](Activity::due).
#[derive(Clone, Debug, Default)]
pub(crate) struct Activities {
    marked: TierSet,
    by_slot: IdVec<Slot, Packed>,
    awake: [IdSet<Slot>; 4],
    asleep: [usize; 4],
    /// Slots whose activity may be out of date, with repeats.
    touched: Vec<Slot>,
}

impl Activities {
    pub fn new(marked: TierSet) -> Self {
        Self {
            marked,
            ..Self::default()
        }
    }

    /// The tiers whose awake entities carry a marker.
    pub fn marked(&self) -> TierSet {
        self.marked
    }

    #[inline]
    pub fn of(&self, slot: Slot) -> Activity {
        self.by_slot.get(slot).unwrap_or(&Packed::UNPLACED).get()
    }

    /// The tier marker that the entity has.
    #[inline]
    pub fn marker(&self, slot: Slot) -> Option<Tier> {
        self.of(slot).marker(self.marked)
    }

    #[inline]
    pub fn awake(&self, tier: Tier) -> &IdSet<Slot> {
        &self.awake[tier as usize]
    }

    pub fn asleep_counts(&self) -> [usize; 4] {
        self.asleep
    }

    /// Every live entity that has a cell.
    pub fn placed(&self) -> impl Iterator<Item = (Slot, Activity)> {
        let all = self.by_slot.iter().map(|(slot, &it)| (slot, it.get()));
        all.filter(|it| it.1 != Activity::Unplaced)
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, to: Activity) {
        let row = self.by_slot.grow_to(slot, Packed::UNPLACED);
        match std::mem::replace(row, Packed::new(to)).get() {
            Activity::Awake(tier) => self.awake[tier as usize].remove(slot),
            Activity::Asleep(tier) => self.asleep[tier as usize] -= 1,
            Activity::Unplaced => {}
        }
        match to {
            Activity::Awake(tier) => self.awake[tier as usize].insert(slot),
            Activity::Asleep(tier) => self.asleep[tier as usize] += 1,
            Activity::Unplaced => {}
        }
    }

    /// Has the next [`update`](Self::update) look at `slot`.
    #[inline]
    pub fn touch(&mut self, slot: Slot) {
        self.touched.push(slot);
    }

    pub fn touch_all(&mut self, slots: impl Iterator<Item = Slot>) {
        slots.for_each(|slot| self.touch(slot));
    }

    /// Brings the touched entities up to date, and calls `on_change(slot, realm, from, to)`.
    pub fn update(
        &mut self,
        roster: &Roster,
        cells: &Cells,
        clusters: Option<&SleepClusters>,
        mut on_change: impl FnMut(Slot, RealmId, Activity, Activity),
    ) {
        let mut touched = std::mem::take(&mut self.touched);
        // In slot order, the rows that markers move stay in the order in which lists visit them.
        sort(&mut touched, self.by_slot.len());
        for batch in touched.chunks(BATCH) {
            // These loads are independent, so their cache misses overlap here as they cannot below.
            std::hint::black_box(batch.iter().fold(0, |sum, &slot| {
                let is_placed = self.of(slot) != Activity::Unplaced;
                sum ^ roster.handle(slot) ^ u64::from(cells.of(slot).get()) ^ u64::from(is_placed)
            }));
            for &slot in batch {
                let Some(cell) = cells.holding(slot) else {
                    continue;
                };
                let (from, to) = (
                    self.of(slot),
                    Activity::due(slot, cell.tier, roster, clusters),
                );
                if from != to {
                    self.set(slot, to);
                    on_change(slot, cell.realm, from, to);
                }
            }
        }
        touched.clear();
        trim(&mut touched);
        self.touched = touched;
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        self.by_slot.bytes() + self.awake.iter().map(IdSet::bytes).sum::<usize>()
    }
}
