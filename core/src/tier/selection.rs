//! The entities of one tier that a dispatch visits in one tick, and the time that each is due.

use foldhash::HashMap;

use crate::ids::{HostIndex, Id};

/// The words of the filter in front of the exceptions. At 2 KB it stays in the first cache.
const FILTER_WORDS: usize = 256;

/// How a [`TierSelection`] names its entities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pick {
    #[default]
    Nobody,
    /// Everyone with the tier's marker.
    Marked,
    /// Those in a list of handles.
    Listed,
}

#[derive(Debug, Default)]
pub(crate) struct TierSelection {
    pub(super) pick: Pick,
    pub(super) len: usize,
    /// It outlives its tick, in case the next can use it again.
    pub(super) handles: Vec<u64>,
    /// If `handles` lists all of a realm's set, the version of that set.
    pub(super) listed_version: Option<u64>,
    /// The nanoseconds due to everyone without an entry in `steps` or `exceptions`.
    pub(super) nanos: i64,
    /// For a list: empty, or the nanoseconds due to each entity.
    pub(super) steps: Vec<i64>,
    /// For markers: the nanoseconds due to some entities.
    exceptions: HashMap<HostIndex, i64>,
    /// A bit per low host index, which spares most entities the lookup in `exceptions`.
    filter: Option<Box<[u64; FILTER_WORDS]>>,
}

/// A copy leaves out a list that is only kept for later.
impl Clone for TierSelection {
    fn clone(&self) -> Self {
        Self {
            handles: self.handles().to_vec(),
            listed_version: None,
            steps: self.steps.clone(),
            exceptions: self.exceptions.clone(),
            filter: self.filter.clone(),
            ..*self
        }
    }
}

#[inline]
fn filter_bit(index: HostIndex) -> (usize, u64) {
    (index.index() / 64 % FILTER_WORDS, 1 << (index.index() % 64))
}

impl TierSelection {
    #[inline]
    pub fn pick(&self) -> Pick {
        self.pick
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The list. It is empty unless the pick is [`Pick::Listed`].
    #[inline]
    pub fn handles(&self) -> &[u64] {
        match self.pick {
            Pick::Listed => &self.handles,
            _ => &[],
        }
    }

    /// The nanoseconds due to each entity, if all are due the same.
    #[inline]
    pub fn uniform_nanos(&self) -> Option<i64> {
        (self.steps.is_empty() && self.exceptions.is_empty()).then_some(self.nanos)
    }

    /// The nanoseconds due to the entity at this position in the list.
    #[inline]
    pub fn listed_nanos(&self, at: usize) -> i64 {
        self.steps.get(at).copied().unwrap_or(self.nanos)
    }

    /// Looks up the nanoseconds due to a marked entity. A loop can keep the result in registers.
    #[inline]
    pub fn marked_nanos(&self) -> impl Fn(HostIndex) -> i64 + Copy {
        let filter = self.filter.as_deref().unwrap_or(&[0; FILTER_WORDS]);
        let (nanos, exceptions) = (self.nanos, &self.exceptions);
        move |index| match filter_bit(index) {
            (word, bit) if filter[word] & bit == 0 => nanos,
            _ => exceptions.get(&index).copied().unwrap_or(nanos),
        }
    }

    /// Some of the entities that it picks by marker, as a list.
    pub fn listing(&self, handles: Vec<u64>) -> Self {
        let nanos = self.marked_nanos();
        let steps = handles.iter().map(|&it| nanos(HostIndex::of(it)));
        Self {
            pick: Pick::Listed,
            len: handles.len(),
            nanos: self.nanos,
            steps: match self.uniform_nanos() {
                Some(_) => Vec::new(),
                None => steps.collect(),
            },
            handles,
            ..Self::default()
        }
    }

    pub(super) fn add_exception(&mut self, index: HostIndex, nanos: i64) {
        let (word, bit) = filter_bit(index);
        (self.filter).get_or_insert_with(|| Box::new([0; FILTER_WORDS]))[word] |= bit;
        self.exceptions.insert(index, nanos);
    }

    /// Replaces each handle in a copy's list of a run that is over, or drops it.
    #[cfg(feature = "serde")]
    pub fn rename(&mut self, new: impl Fn(u64) -> Option<u64>) {
        (self.handles).retain_mut(|handle| new(*handle).map(|it| *handle = it).is_some());
    }

    #[inline]
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.pick) == Pick::Nobody {
            return;
        }
        self.len = 0;
        self.steps.clear();
        if let Some(filter) = self.filter.as_mut().filter(|_| !self.exceptions.is_empty()) {
            filter.fill(0);
            self.exceptions.clear();
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        crate::util::bytes(&self.handles) + crate::util::bytes(&self.steps)
    }
}
