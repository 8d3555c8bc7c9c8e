//! The map as lines of bits, for scanning many tiles at a time.

/// How many bits of a window are always valid.
pub(super) const WINDOW: usize = 56;

/// Blocked bits before the first line and after the last, so that any window can be read.
const MARGIN: usize = 128;

#[derive(Clone, Debug, Default)]
pub(super) struct Bits(Vec<u8>);

impl Bits {
    #[inline(always)]
    pub fn get(&self, bit: usize) -> bool {
        self.0[bit / 8] >> (bit % 8) & 1 != 0
    }

    #[inline]
    pub fn set(&mut self, bit: usize, value: bool) {
        let byte = &mut self.0[bit / 8];
        *byte = *byte & !(1 << (bit % 8)) | u8::from(value) << (bit % 8);
    }

    /// The 64 bits from the start of the byte that holds `bit`.
    #[inline(always)]
    pub fn word(&self, bit: usize) -> u64 {
        let bytes = &self.0[bit / 8..bit / 8 + 8];
        u64::from_le_bytes(bytes.try_into().unwrap_or_default())
    }

    pub fn set_word(&mut self, bit: usize, word: u64) {
        self.0[bit / 8..bit / 8 + 8].copy_from_slice(&word.to_le_bytes());
    }

    /// At least `WINDOW` bits from `bit` upward.
    #[inline(always)]
    pub fn window(&self, bit: usize) -> u64 {
        self.word(bit) >> (bit % 8)
    }

    /// The distance from `bit` to the next one that is `value`, downward if `back`.
    #[inline(always)]
    pub fn distance(&self, bit: usize, back: bool, value: bool) -> usize {
        let flip = if value { 0 } else { u64::MAX };
        let mut distance = 1;
        loop {
            let found = if back {
                let at = bit - distance;
                ((self.word(at - WINDOW) ^ flip) << (7 - at % 8)).leading_zeros()
            } else {
                let at = bit + distance;
                ((self.word(at) ^ flip) >> (at % 8)).trailing_zeros()
            };
            if found < 64 {
                return distance + found as usize;
            }
            distance += WINDOW;
        }
    }
}

/// The rows of the map, or its columns. Lines are parted by blocked bits.
#[derive(Clone, Debug, Default)]
pub(super) struct Lines {
    /// Bits from one line to the next.
    pub pitch: usize,
    pub open: Bits,
    /// The passable ends of links.
    pub hubs: Bits,
    pub corners: Bits,
    /// Where a scan ends, going up the line and going down: on a wall, on a hub, or on a tile
    /// that has just passed an obstacle beside the line.
    pub stops: [Bits; 2],
    /// How many corners each line has. Among rooms and corridors, most have none.
    corner_counts: Vec<u32>,
}

impl Lines {
    pub fn new(length: usize, count: usize) -> Self {
        let pitch = (length + 1).next_multiple_of(64);
        let bytes = (pitch * (count + 2) + 2 * MARGIN) / 8;
        let filled = |byte| Bits(vec![byte; bytes]);
        Self {
            pitch,
            open: filled(0),
            hubs: filled(0),
            corners: filled(0),
            stops: [filled(!0), filled(!0)],
            corner_counts: vec![0; count],
        }
    }

    #[inline(always)]
    pub fn bit(&self, along: usize, line: usize) -> usize {
        MARGIN + (line + 1) * self.pitch + along
    }

    /// The inverse of `bit`.
    pub fn place(&self, bit: usize) -> (usize, usize) {
        ((bit - MARGIN) % self.pitch, (bit - MARGIN) / self.pitch - 1)
    }

    /// The first bit of each word of the first `count` lines.
    pub fn words(&self, count: usize) -> impl Iterator<Item = usize> + use<> {
        (self.bit(0, 0)..self.bit(0, count)).step_by(64)
    }

    /// Works out the stops and corners of the word that holds `bit`.
    pub fn derive(&mut self, bit: usize) {
        let at = bit / 64 * 64;
        // Each tile, the one before it and the one after it.
        let read = |at: usize| {
            let word = self.open.word(at);
            [
                word,
                word << 1 | u64::from(self.open.get(at - 1)),
                word >> 1 | u64::from(self.open.get(at + 64)) << 63,
            ]
        };
        let (left, own, right) = (read(at - self.pitch), read(at), read(at + self.pitch));
        let hubs = self.hubs.word(at);
        let mut corners = hubs;
        for (stops, behind) in self.stops.iter_mut().zip([1, 2]) {
            let passed =
                own[0] & own[behind] & (left[0] & !left[behind] | right[0] & !right[behind]);
            stops.set_word(at, passed | hubs | !own[0]);
            corners |= passed;
        }
        let before = self.corners.word(at);
        if corners != before {
            let line = self.place(at).1;
            self.corner_counts[line] -= before.count_ones();
            self.corner_counts[line] += corners.count_ones();
            self.corners.set_word(at, corners);
        }
    }

    #[inline(always)]
    pub fn has_corners(&self, line: usize) -> bool {
        self.corner_counts[line] > 0
    }

    /// How far a scan from `bit` goes, and whether it ends on a corner rather than in a wall.
    #[inline(always)]
    pub fn scan(&self, bit: usize, back: bool) -> (usize, bool) {
        let distance = self.stops[usize::from(back)].distance(bit, back, true);
        (
            distance,
            self.open
                .get(if back { bit - distance } else { bit + distance }),
        )
    }

    pub fn bytes(&self) -> usize {
        5 * self.open.0.len() + size_of_val(&self.corner_counts[..])
    }
}
