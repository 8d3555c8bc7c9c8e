//! Builds a cell's tree afresh from its entries in Morton order.

use std::ops::RangeInclusive;

use super::Index;
use super::lanes::WIDTH;
use super::parts::{Child, Entry};

/// A Morton code above the number of the item that has it.
type Key = u64;

/// The most entries that a new cluster gets when there are several. The other seats save splits.
const FILL: usize = WIDTH - 2;

#[derive(Clone, Debug, Default)]
pub(super) struct Scratch {
    pub entries: Vec<Entry>,
    keys: Vec<Key>,
    above: Vec<Key>,
    children: Vec<Child>,
}

impl Scratch {
    pub fn bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>()
            + (self.keys.capacity() + self.above.capacity()) * size_of::<Key>()
            + self.children.capacity() * size_of::<Child>()
    }
}

impl Index {
    /// Sorts the entries of `tree`, and those in `self.scratch.sort.entries`, into new clusters.
    pub(super) fn rebuild(&mut self, tree: u32) {
        let mut scratch = std::mem::take(&mut self.scratch.sort);
        let Scratch {
            entries,
            keys,
            above,
            children,
        } = &mut scratch;
        let root = self.trees[tree].root;
        self.empty_out(root, entries);
        let record = &mut self.trees[tree];
        (record.entries, record.clusters, record.waste) = (entries.len() as u32, 0, 0.0);

        keys.clear();
        keys.extend(0..entries.len() as Key);
        if keys.len() > WIDTH * FILL / 2 {
            sort(keys, entries);
        }
        children.clear();
        above.clear();
        cut(keys, 1..=WIDTH * FILL / 2, &mut |stretch| {
            let code = stretch[0];
            divide(stretch, entries, &mut |run| {
                above.push(with_item(code, children.len()));
                children.push(self.new_cluster(tree, run.iter().map(|&key| &entries[item(key)])));
            });
        });
        let mut height = 0;
        while above.len() > WIDTH {
            std::mem::swap(keys, above);
            above.clear();
            cut(keys, 2..=WIDTH, &mut |run| {
                above.push(with_item(run[0], children.len()));
                let node = self.new_node(tree, height, &children[item(run[0])..][..run.len()]);
                children.push(node);
            });
            height += 1;
        }
        self.nodes[root].height = height;
        self.adopt(root, &children[children.len() - above.len()..]);
        self.retarget(tree, root);

        for child in &children[..self.trees[tree].clusters as usize] {
            self.set_limit(child.number, child.bounds.extent());
        }
        entries.clear();
        self.scratch.sort = scratch;
    }

    /// Seats the entries in `self.scratch.sort.entries` one by one, in Morton order.
    pub(super) fn place_in_order(&mut self, tree: u32) {
        let mut scratch = std::mem::take(&mut self.scratch.sort);
        scratch.keys.clear();
        scratch.keys.extend(0..scratch.entries.len() as Key);
        sort(&mut scratch.keys, &scratch.entries);
        for &key in &scratch.keys {
            self.place(tree, &scratch.entries[item(key)]);
        }
        scratch.entries.clear();
        self.scratch.sort = scratch;
    }
}

fn item(key: Key) -> usize {
    key as u32 as usize
}

fn with_item(key: Key, item: usize) -> Key {
    key >> 32 << 32 | item as Key
}

/// Gives the keys their codes within the cube around their entries, and sorts them.
fn sort(keys: &mut [Key], entries: &[Entry]) {
    let (min, sides) = half_box(keys, entries);
    let scale = 1023.99 / sides.into_iter().fold(0.0, f64::max);
    if !scale.is_finite() {
        return;
    }
    for key in keys.iter_mut() {
        let at = entries[item(*key)].at.map(|value| 0.5 * value);
        let bits = |axis: usize| spread(((at[axis] - min[axis]) * scale) as u32) << axis;
        *key = Key::from(bits(0) | bits(1) | bits(2)) << 32 | item(*key) as Key;
    }
    keys.sort_unstable();
    // A far outlier leaves the rest with one code. They get an order of their own under it.
    for run in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
        if run.len() > WIDTH {
            let shared = run[0];
            sort(run, entries);
            run.iter_mut()
                .for_each(|key| *key = with_item(shared, item(*key)));
        }
    }
}

/// Puts two zeros after each of ten bits.
fn spread(mut bits: u32) -> u32 {
    bits = (bits | bits << 16) & 0x0300_00ff;
    bits = (bits | bits << 8) & 0x0300_f00f;
    bits = (bits | bits << 4) & 0x030c_30c3;
    (bits | bits << 2) & 0x0924_9249
}

/// Cuts sorted keys into runs of these lengths. It cuts where the curve jumps furthest, so that
/// no run straddles a jump.
fn cut(keys: &mut [Key], lengths: RangeInclusive<usize>, emit: &mut impl FnMut(&mut [Key])) {
    let (len, least) = (keys.len(), *lengths.start());
    if len <= *lengths.end() {
        return emit(keys);
    }
    let at = match ((keys[0] ^ keys[len - 1]) >> 32).checked_ilog2() {
        Some(bit) => keys.partition_point(|key| key >> (32 + bit) & 1 == 0),
        None => len / 2,
    };
    let (lower, upper) = keys.split_at_mut(at.clamp(least, len - least));
    cut(lower, lengths.clone(), emit);
    cut(upper, lengths, emit);
}

/// Divides a short stretch of the curve into clusters of even size, always across its longest
/// side. Cutting the curve all the way down would leave a third of the seats empty.
fn divide(keys: &mut [Key], entries: &[Entry], emit: &mut impl FnMut(&[Key])) {
    if keys.len() <= WIDTH {
        return emit(keys);
    }
    let (min, sides) = half_box(keys, entries);
    let axis = (1..3).fold(0, |best, axis| {
        if sides[axis] > sides[best] {
            axis
        } else {
            best
        }
    });
    let scale = f64::from(u32::MAX) / sides[axis];
    for key in keys.iter_mut() {
        let along = (0.5 * entries[item(*key)].at[axis] - min[axis]) * scale;
        *key = Key::from(along as u32) << 32 | item(*key) as Key;
    }
    // A full sort, because its outcome is the same in every version of the standard library.
    keys.sort_unstable();
    let clusters = keys.len().div_ceil(FILL);
    let (lower, upper) = keys.split_at_mut(keys.len() * (clusters / 2) / clusters);
    divide(lower, entries, emit);
    divide(upper, entries, emit);
}

/// The corner and the sides of the box around the entries, halved so that no side overflows.
fn half_box(keys: &[Key], entries: &[Entry]) -> ([f64; 3], [f64; 3]) {
    let (mut min, mut max) = ([f64::INFINITY; 3], [-f64::INFINITY; 3]);
    for &key in keys {
        for (axis, value) in entries[item(key)].at.into_iter().enumerate() {
            min[axis] = if value < min[axis] { value } else { min[axis] };
            max[axis] = if value > max[axis] { value } else { max[axis] };
        }
    }
    (
        min.map(|at| 0.5 * at),
        std::array::from_fn(|axis| 0.5 * max[axis] - 0.5 * min[axis]),
    )
}
