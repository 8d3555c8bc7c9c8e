//! Tile coordinates and boxes of them.

use std::fmt;

/// The position of a tile. Pairs convert to a coordinate with `z = 0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Coord {
    /// The axis along which a chunk's tiles are adjacent in memory.
    pub x: i32,
    /// The second horizontal axis; unused in a vertical cross-section.
    pub y: i32,
    /// The vertical axis; unused in a top-down world.
    pub z: i32,
}

impl Coord {
    /// A coordinate in three dimensions.
    #[inline]
    pub const fn new(x: i32, y: i32, z: i32) -> Self {
        Self { x, y, z }
    }

    /// A coordinate on the plane `z = 0`.
    pub const fn flat(x: i32, y: i32) -> Self {
        Self { x, y, z: 0 }
    }

    /// The coordinate `by` away. It saturates at the ends of `i32`, which no world reaches.
    #[inline]
    pub const fn offset(self, by: [i32; 3]) -> Self {
        Self {
            x: self.x.saturating_add(by[0]),
            y: self.y.saturating_add(by[1]),
            z: self.z.saturating_add(by[2]),
        }
    }

    /// `[x, y, z]`.
    #[inline]
    pub const fn to_array(self) -> [i32; 3] {
        [self.x, self.y, self.z]
    }

    #[inline]
    fn zip(self, other: Self, pick: impl Fn(i32, i32) -> i32) -> Self {
        Self::new(
            pick(self.x, other.x),
            pick(self.y, other.y),
            pick(self.z, other.z),
        )
    }
}

impl From<[i32; 2]> for Coord {
    #[inline]
    fn from([x, y]: [i32; 2]) -> Self {
        Self::flat(x, y)
    }
}

impl From<[i32; 3]> for Coord {
    #[inline]
    fn from([x, y, z]: [i32; 3]) -> Self {
        Self::new(x, y, z)
    }
}

impl From<(i32, i32)> for Coord {
    #[inline]
    fn from((x, y): (i32, i32)) -> Self {
        Self::flat(x, y)
    }
}

impl From<(i32, i32, i32)> for Coord {
    #[inline]
    fn from((x, y, z): (i32, i32, i32)) -> Self {
        Self::new(x, y, z)
    }
}

#[cfg(feature = "glam")]
impl From<glam::IVec2> for Coord {
    #[inline]
    fn from(at: glam::IVec2) -> Self {
        at.to_array().into()
    }
}

#[cfg(feature = "glam")]
impl From<glam::IVec3> for Coord {
    #[inline]
    fn from(at: glam::IVec3) -> Self {
        at.to_array().into()
    }
}

/// Leaves `z` out.
#[cfg(feature = "glam")]
impl From<Coord> for glam::IVec2 {
    #[inline]
    fn from(at: Coord) -> Self {
        Self::new(at.x, at.y)
    }
}

#[cfg(feature = "glam")]
impl From<Coord> for glam::IVec3 {
    #[inline]
    fn from(at: Coord) -> Self {
        at.to_array().into()
    }
}

/// Saturates, as [`Coord::offset`] does.
impl<T: Into<Coord>> std::ops::Add<T> for Coord {
    type Output = Self;

    #[inline]
    fn add(self, other: T) -> Self {
        self.zip(other.into(), i32::saturating_add)
    }
}

/// Saturates, as [`Coord::offset`] does.
impl<T: Into<Coord>> std::ops::Sub<T> for Coord {
    type Output = Self;

    #[inline]
    fn sub(self, other: T) -> Self {
        self.zip(other.into(), i32::saturating_sub)
    }
}

impl fmt::Display for Coord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// A box of tiles that includes both of its corners, and so is never empty.
///
/// Wherever a slice goes with a `Bounds`, it holds exactly these tiles in the order of
/// [`tiles`](Self::tiles): along x, then y, then z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(into = "super::wire::Corners", from = "super::wire::Corners")
)]
pub struct Bounds {
    pub(super) min: Coord,
    pub(super) max: Coord,
}

impl Bounds {
    /// The box between two opposite corners, given in any order.
    #[inline]
    pub fn new(a: impl Into<Coord>, b: impl Into<Coord>) -> Self {
        let (a, b) = (a.into(), b.into());
        Self {
            min: a.zip(b, i32::min),
            max: a.zip(b, i32::max),
        }
    }

    /// The box of one tile.
    #[inline]
    pub fn tile(at: impl Into<Coord>) -> Self {
        let at = at.into();
        Self { min: at, max: at }
    }

    /// The lowest corner.
    #[inline]
    pub const fn min(&self) -> Coord {
        self.min
    }

    /// The highest corner, which is inside the box.
    #[inline]
    pub const fn max(&self) -> Coord {
        self.max
    }

    /// Tiles along each axis, saturating.
    #[inline]
    pub const fn size(&self) -> [u32; 3] {
        [
            self.max.x.abs_diff(self.min.x).saturating_add(1),
            self.max.y.abs_diff(self.min.y).saturating_add(1),
            self.max.z.abs_diff(self.min.z).saturating_add(1),
        ]
    }

    /// The number of tiles, saturating.
    #[inline]
    pub const fn tile_count(&self) -> u64 {
        let [x, y, z] = self.size();
        (x as u64 * y as u64).saturating_mul(z as u64)
    }

    /// Whether the tile is inside.
    #[inline]
    pub fn contains(&self, at: impl Into<Coord>) -> bool {
        let (at, min, max) = (at.into(), self.min, self.max);
        (min.x..=max.x).contains(&at.x)
            && (min.y..=max.y).contains(&at.y)
            && (min.z..=max.z).contains(&at.z)
    }

    /// Whether all of `other` is inside.
    #[inline]
    pub fn encloses(&self, other: Self) -> bool {
        self.contains(other.min) && self.contains(other.max)
    }

    /// The tiles in both boxes, if there are any.
    #[inline]
    pub fn intersection(&self, other: Self) -> Option<Self> {
        let min = self.min.zip(other.min, i32::max);
        let max = self.max.zip(other.max, i32::min);
        (min.x <= max.x && min.y <= max.y && min.z <= max.z).then_some(Self { min, max })
    }

    /// The smallest box around both.
    #[inline]
    pub fn union(&self, other: Self) -> Self {
        Self {
            min: self.min.zip(other.min, i32::min),
            max: self.max.zip(other.max, i32::max),
        }
    }

    /// The box with `margin` more tiles on every side, saturating.
    #[inline]
    pub fn grown(&self, margin: u32) -> Self {
        Self {
            min: self
                .min
                .zip(self.min, |v, _| v.saturating_sub_unsigned(margin)),
            max: self
                .max
                .zip(self.max, |v, _| v.saturating_add_unsigned(margin)),
        }
    }

    /// Where the tile lies in a slice that covers this box.
    #[inline]
    pub fn index_of(&self, at: impl Into<Coord>) -> Option<usize> {
        let at = at.into();
        let addressable = self.tile_count() < usize::MAX as u64;
        (addressable && self.contains(at)).then(|| self.index(at))
    }

    /// Every tile, along x, then y, then z.
    pub fn tiles(&self) -> impl Iterator<Item = Coord> + Clone + use<> {
        let (first, last) = (self.min.x, self.max.x);
        self.row_starts()
            .flat_map(move |row| (first..=last).map(move |x| Coord { x, ..row }))
    }

    /// The first tile of every run along x.
    pub(crate) fn row_starts(&self) -> impl Iterator<Item = Coord> + Clone + use<> {
        let Self { min, max } = *self;
        (min.z..=max.z).flat_map(move |z| (min.y..=max.y).map(move |y| Coord::new(min.x, y, z)))
    }

    /// As `index_of`, for a tile known to be inside a box that has a slice.
    #[inline]
    pub(crate) fn index(&self, at: Coord) -> usize {
        let span = |low: i32, high: i32| high.wrapping_sub(low) as u32 as usize;
        let width = span(self.min.x, self.max.x) + 1;
        let depth = span(self.min.y, self.max.y) + 1;
        (span(self.min.z, at.z) * depth + span(self.min.y, at.y)) * width + span(self.min.x, at.x)
    }

    /// Where the rows of `part`, which is inside this box, lie in this box's slice.
    pub(crate) fn rows_of(
        &self,
        part: Self,
    ) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let (whole, width) = (*self, part.size()[0] as usize);
        part.row_starts().map(move |start| {
            let first = whole.index(start);
            first..first + width
        })
    }
}

impl From<Coord> for Bounds {
    fn from(at: Coord) -> Self {
        Self::tile(at)
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..={}", self.min, self.max)
    }
}
