//! Points in the host's own precision, for the parts that do not know its type.
//!
//! Copying positions is bound by memory, and a 2D `f32` point takes 8 bytes where three `f64`s
//! would take 24.

use super::{Coords, Point};

/// It reads as NaN in either precision.
const BLANK: u32 = u32::MAX;

/// The type of the host's points. It is the same throughout a simulation.
#[derive(Clone, Copy, Debug, Default)]
struct Format {
    planar: bool,
    single: bool,
}

impl Format {
    #[inline(always)]
    fn of<P: Point>() -> Self {
        Self {
            planar: P::PLANAR,
            single: P::SINGLE,
        }
    }

    /// The words of one point.
    #[inline(always)]
    fn stride(self) -> usize {
        (3 - usize::from(self.planar)) * (2 - usize::from(self.single))
    }

    #[inline(always)]
    fn encode(self, values: [f64; 3], words: &mut [u32]) {
        for (axis, &value) in values[..3 - usize::from(self.planar)].iter().enumerate() {
            if self.single {
                words[axis] = (value as f32).to_bits();
            } else {
                words[2 * axis] = value.to_bits() as u32;
                words[2 * axis + 1] = (value.to_bits() >> 32) as u32;
            }
        }
    }

    #[inline(always)]
    fn decode(self, words: &[u32]) -> Coords {
        let Self { planar, single } = self;
        let value = |axis: usize| match single {
            true => f32::from_bits(words[axis]).into(),
            false => {
                f64::from_bits(u64::from(words[2 * axis + 1]) << 32 | u64::from(words[2 * axis]))
            }
        };
        let values = [value(0), value(1), if planar { 0.0 } else { value(2) }];
        Coords { values, planar }
    }
}

/// The types of point, by precision and axes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PointKind {
    SinglePlanar,
    Single,
    DoublePlanar,
    Double,
}

/// A point for each row. It grows as rows are written, and the others hold NaN.
#[derive(Debug, Default)]
pub(crate) struct PointColumn {
    words: Vec<u32>,
    format: Format,
}

impl PointColumn {
    #[inline(always)]
    fn rows_mut(&mut self, format: Format, first: usize, len: usize) -> &mut [u32] {
        let (start, end) = (first * format.stride(), (first + len) * format.stride());
        if self.words.len() < end {
            self.grow(format, end);
        }
        &mut self.words[start..end]
    }

    #[cold]
    fn grow(&mut self, format: Format, words: usize) {
        /// Rows are added this many at a time, so that writing them in order rarely comes here.
        const STEP: usize = 64;
        self.format = format;
        (self.words).resize(words.next_multiple_of(STEP * format.stride()), BLANK);
    }

    /// The type of its points, if it has any.
    pub fn kind(&self) -> Option<PointKind> {
        (!self.words.is_empty()).then_some(match (self.format.single, self.format.planar) {
            (true, true) => PointKind::SinglePlanar,
            (true, false) => PointKind::Single,
            (false, true) => PointKind::DoublePlanar,
            (false, false) => PointKind::Double,
        })
    }

    /// Writes the rows from `first` on.
    #[inline(always)]
    pub fn write<T, P: Point>(&mut self, first: usize, items: &[T], point: impl Fn(&T) -> P) {
        let format = Format::of::<P>();
        let rows = self.rows_mut(format, first, items.len());
        for (words, item) in rows.chunks_exact_mut(format.stride()).zip(items) {
            format.encode(point(item).widen(), words);
        }
    }

    /// As [`write`](Self::write), for up to 64 rows. It returns a bit for each that has changed.
    #[inline(always)]
    pub fn replace<T, P: Point>(
        &mut self,
        first: usize,
        items: &[T],
        point: impl Fn(&T) -> P,
    ) -> u64 {
        let format = Format::of::<P>();
        let rows = self.rows_mut(format, first, items.len());
        let pairs = rows.chunks_exact_mut(format.stride()).zip(items);
        pairs.enumerate().fold(0, |changed, (at, (old, item))| {
            let mut new = [0; 6];
            format.encode(point(item).widen(), &mut new);
            let words = old.iter_mut().zip(new);
            let difference = words.fold(0, |any, (old, new)| {
                any | (std::mem::replace(old, new) ^ new)
            });
            changed | u64::from(difference != 0) << at
        })
    }

    /// Makes it a copy of `other`.
    pub fn copy_all(&mut self, other: &Self) {
        self.words.clone_from(&other.words);
        self.format = other.format;
    }

    /// Gives `row` the point of another column's row, and says whether that changed it.
    #[inline(always)]
    pub fn copy(&mut self, row: usize, from: &Self, from_row: usize) -> bool {
        match from.format.stride() {
            2 => self.copy_words::<2>(row, from, from_row),
            3 => self.copy_words::<3>(row, from, from_row),
            4 => self.copy_words::<4>(row, from, from_row),
            _ => self.copy_words::<6>(row, from, from_row),
        }
    }

    #[inline(always)]
    fn copy_words<const STRIDE: usize>(
        &mut self,
        row: usize,
        from: &Self,
        from_row: usize,
    ) -> bool {
        if self.words.len() < (row + 1) * STRIDE {
            self.grow(from.format, (row + 1) * STRIDE);
        }
        let new = from.words.as_chunks::<STRIDE>().0[from_row];
        std::mem::replace(&mut self.words.as_chunks_mut().0[row], new) != new
    }

    /// Puts NaN in `row`.
    pub fn blank(&mut self, row: usize) {
        let stride = self.format.stride();
        if let Some(words) = self.words.get_mut(row * stride..(row + 1) * stride) {
            words.fill(BLANK);
        }
    }

    /// The point in `row`, unless that is NaN.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<Coords> {
        let stride = self.format.stride();
        let words = self.words.get(row * stride..(row + 1) * stride)?;
        Some(self.format.decode(words)).filter(|it| !it.values[0].is_nan())
    }

    /// A faster [`get`](Self::get), for a row that was written as a `P`.
    #[inline(always)]
    pub fn read<P: Point>(&self, row: usize) -> Coords {
        let format = Format::of::<P>();
        format.decode(&self.words[row * format.stride()..][..format.stride()])
    }

    /// Some bits of `row`, for a loop that loads rows early.
    #[inline(always)]
    pub fn first_word(&self, row: usize) -> u32 {
        let word = self.words.get(row.wrapping_mul(self.format.stride()));
        word.copied().unwrap_or(BLANK)
    }

    /// Where a row that was written as a `P` lies, for a prefetch.
    #[inline(always)]
    pub fn address<P: Point>(&self, row: usize) -> *const u8 {
        let first = row * Format::of::<P>().stride();
        self.words.as_ptr().wrapping_add(first).cast()
    }

    pub fn bytes(&self) -> usize {
        crate::util::bytes(&self.words)
    }
}
