//! Hexagons in axial coordinates: their neighbours, their distances, and where they lie.
//!
//! A hex grid is kept as a square one that is sheared. Four of a hex's neighbours are those of a
//! square, and the other two lie along one of its diagonals. Those steps are the *slants*.

/// The two of [`DIRECTIONS`](super::DIRECTIONS) that a hex has beside those of a square.
pub(crate) const SLANTS: [usize; 2] = [7, 8];

/// A hex's directions, in order round it.
pub(crate) const RING: [u8; 6] = [0, 2, 7, 1, 3, 8];

const SQRT_3: f64 = 1.732_050_807_568_877_2;

/// The fewest steps that lead so far along the two axes.
#[inline(always)]
pub(crate) fn distance(q: i64, r: i64) -> u64 {
    (q.unsigned_abs().max(r.unsigned_abs())).max((q + r).unsigned_abs())
}

/// Which way up hexes lie. Their axes and positions are those of the `hexx` crate's `HexLayout`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hexes {
    /// A corner is on top, and the hexes of one `y` form a row.
    Pointy,
    /// An edge is on top, and the hexes of one `x` form a column.
    Flat,
}

impl Hexes {
    /// The centre of a hex, where hex (0, 0) is centred on zero and a corner is 1 from its centre.
    #[inline]
    pub fn centre(self, [q, r]: [i32; 2]) -> [f64; 2] {
        let [along, across] = self.row_first([q, r]).map(f64::from);
        self.row_first([SQRT_3 * (along + across / 2.0), 1.5 * across])
    }

    /// The hex under a point, on the scale of [`centre`](Self::centre). One that is beyond the range
    /// of `i32` is clamped to it.
    #[inline]
    pub fn hex_at(self, point: [f64; 2]) -> [i32; 2] {
        let [x, y] = self.row_first(point);
        let (along, across) = (x / SQRT_3 - y / 3.0, y / 1.5);
        // Rounding both axes finds the rhombus around a centre. Two of its tips belong to others.
        let (mut q, mut r) = (along.round(), across.round());
        let (off_q, off_r) = (along - q, across - r);
        match off_q.abs() >= off_r.abs() {
            true => q += (off_q + off_r / 2.0).round(),
            false => r += (off_r + off_q / 2.0).round(),
        }
        self.row_first([q as i32, r as i32])
    }

    /// Flat hexes are pointy ones with their axes swapped.
    #[inline]
    fn row_first<T>(self, [a, b]: [T; 2]) -> [T; 2] {
        match self {
            Self::Pointy => [a, b],
            Self::Flat => [b, a],
        }
    }
}
