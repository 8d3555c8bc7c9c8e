//! Which clusters have changed since the last commit.
//!
//! A mark is two stores whose addresses follow from the cluster's number alone. Pushing to a list
//! would make each write wait for the cache miss of the one before it.

use crate::util::prefetch_start;

const GROUP: usize = 64;

/// A byte per cluster, and a byte per group of them.
#[derive(Clone, Debug, Default)]
pub(super) struct DirtyClusters {
    clusters: Vec<[u8; GROUP]>,
    groups: Vec<u8>,
}

/// Sets marks, from registers.
pub(super) struct DirtyWriter<'a> {
    clusters: &'a mut [[u8; GROUP]],
    groups: &'a mut [u8],
}

impl DirtyClusters {
    /// Makes room for so many clusters.
    pub fn fit(&mut self, clusters: usize) {
        let groups = clusters.div_ceil(GROUP);
        self.clusters.resize(groups, [0; GROUP]);
        self.groups.resize(groups.next_multiple_of(GROUP), 0);
    }

    #[inline]
    pub fn writer(&mut self) -> DirtyWriter<'_> {
        DirtyWriter {
            groups: &mut self.groups[..self.clusters.len()],
            clusters: &mut self.clusters,
        }
    }

    /// Clears the marks, and lists the clusters that had one in ascending order.
    pub fn drain_into(&mut self, list: &mut Vec<u32>) {
        for (block, groups) in self.groups.as_chunks_mut().0.iter_mut().enumerate() {
            drain(groups, |place| {
                let group = block * GROUP + place;
                let found = |place| list.push((group * GROUP + place) as u32);
                drain(&mut self.clusters[group], found);
            });
        }
    }

    /// Starts to load the first marks.
    #[inline]
    pub fn prefetch(&self) {
        self.clusters.first().inspect(|it| prefetch_start(*it));
        self.groups.first().inspect(|it| prefetch_start(*it));
    }

    pub fn bytes(&self) -> usize {
        self.clusters.capacity() * GROUP + self.groups.capacity()
    }
}

impl DirtyWriter<'_> {
    #[inline(always)]
    pub fn mark(&mut self, cluster: u32) {
        let (group, place) = (cluster as usize / GROUP, cluster as usize % GROUP);
        self.clusters[group][place] = 1;
        self.groups[group] = 1;
    }
}

#[inline]
fn drain(marks: &mut [u8; GROUP], mut found: impl FnMut(usize)) {
    if marks.iter().fold(0, |any, mark| any | mark) == 0 {
        return;
    }
    // The product gathers the low bits of eight bytes in its top byte.
    let gather = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080);
    let words = marks.as_chunks().0.iter();
    let mut bits = words.fold(0, |bits, bytes| bits >> 8 | gather(bytes) & 0xff << 56);
    *marks = [0; GROUP];
    while bits != 0 {
        found(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}
