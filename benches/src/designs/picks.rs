//! Chooses the entities that each round touches, identically for every design.

use std::rc::Rc;

/// An endless walk through `0..len` in a seeded random order, a fixed number per round.
///
/// The order is made in advance, so that no round is timed drawing random numbers.
#[derive(Clone, Debug)]
pub struct Picker {
    order: Rc<[u32]>,
    per_round: usize,
}

/// One chosen entity.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    pub index: usize,
    /// How many times this index was picked before.
    pub lap: usize,
}

/// The picks of one round.
#[derive(Clone, Debug)]
pub struct Picks<'a> {
    order: &'a [u32],
    next: usize,
    lap: usize,
    shift: usize,
    left: usize,
}

impl Picker {
    /// Picks `per_round` of `len` each round. Needs `per_round <= len` and `len > 0`.
    pub fn new(len: usize, per_round: usize) -> Self {
        let mut order: Vec<u32> = (0..len as u32).collect();
        fastrand::Rng::with_seed(len as u64).shuffle(&mut order);
        let order = order.into();
        Self { order, per_round }
    }

    /// Picks `percent` of `len` each round, rounded up.
    pub fn percent(len: usize, percent: usize) -> Self {
        Self::new(len, (len * percent).div_ceil(100))
    }

    pub fn per_round(&self) -> usize {
        self.per_round
    }

    pub fn round(&self, round: usize) -> Picks<'_> {
        let start = round * self.per_round;
        let lap = start / self.order.len();
        Picks {
            order: &self.order,
            next: start % self.order.len(),
            lap,
            shift: shift(lap, self.order.len()),
            left: self.per_round,
        }
    }
}

impl Iterator for Picks<'_> {
    type Item = Pick;

    #[inline]
    fn next(&mut self) -> Option<Pick> {
        self.left = self.left.checked_sub(1)?;
        if self.next == self.order.len() {
            (self.next, self.lap) = (0, self.lap + 1);
            self.shift = shift(self.lap, self.order.len());
        }
        let index = self.order[self.next] as usize + self.shift;
        self.next += 1;
        Some(Pick {
            index: index.checked_sub(self.order.len()).unwrap_or(index),
            lap: self.lap,
        })
    }
}

/// Gives each lap another order. A design that moves the rows it is asked for would otherwise find
/// them lined up on the next lap.
fn shift(lap: usize, len: usize) -> usize {
    noise(lap) as usize % len
}

/// Scrambles a number (SplitMix64), so that an entity's data follows from its index alone.
#[inline]
pub fn noise(seed: usize) -> u64 {
    let mut bits = (seed as u64).wrapping_add(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}

/// Hashes a sequence of values, in order.
pub fn hash(values: impl IntoIterator<Item = u64>) -> u64 {
    let mix = |state: u64, value: u64| noise((state.rotate_left(32) ^ value) as usize);
    values.into_iter().fold(0, mix)
}

/// Combines the hashes of entities, in whatever order a host visits them.
pub fn unordered(hashes: impl IntoIterator<Item = u64>) -> u64 {
    hashes.into_iter().fold(0, u64::wrapping_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lap_picks_every_index_once() {
        let picker = Picker::new(5, 3);
        let picks = (0..5).flat_map(|round| picker.round(round));
        let mut seen: Vec<_> = picks.map(|pick| (pick.lap, pick.index)).collect();
        seen.sort_unstable();
        let expected = (0..3).flat_map(|lap| (0..5).map(move |index| (lap, index)));
        assert_eq!(seen, expected.collect::<Vec<_>>());
    }
}
