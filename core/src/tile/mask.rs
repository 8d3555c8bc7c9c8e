//! Sets of fields, and the marks that writes raise.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use super::Field;

/// A set of one schema's fields. Each field has its own as [`Field::MASK`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FieldMask(u64);

impl FieldMask {
    /// No field.
    pub const NONE: Self = Self(0);

    pub(crate) const fn single(index: usize) -> Self {
        Self(1 << index)
    }

    #[cfg(feature = "serde")]
    pub(crate) const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    pub(super) const fn first(count: usize) -> Self {
        Self(((1u128 << count) - 1) as u64)
    }

    /// The fields in either set.
    #[inline]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether any field is in both sets.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether `F` is in the set.
    #[inline]
    pub const fn contains<F: Field>(self) -> bool {
        self.intersects(F::MASK)
    }

    /// The number of fields in the set.
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether there is no field in the set.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Each field's place in [`Schema::FIELDS`](super::Schema::FIELDS), ascending.
    #[inline]
    pub fn indices(self) -> impl Iterator<Item = usize> + use<> {
        ones(self.0)
    }
}

impl BitOr for FieldMask {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl BitOrAssign for FieldMask {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for FieldMask {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// A dirty mask: fields, and up to 64 tags whose meaning is yours.
///
/// Every write raises the fields that it wrote, and loading or evicting a chunk raises all of
/// them. Tags are raised by operations that declare them, and by
/// [`World::raise`](super::World::raise). Nothing is ever cleared: each consumer asks what was
/// raised since the version that it last saw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Dirty {
    fields: FieldMask,
    tags: u64,
}

impl Dirty {
    /// Nothing.
    pub const NONE: Self = Self::fields(FieldMask::NONE);

    /// The mark of one field.
    pub const fn field<F: Field>() -> Self {
        Self::fields(F::MASK)
    }

    /// The marks of several fields.
    pub const fn fields(fields: FieldMask) -> Self {
        Self { fields, tags: 0 }
    }

    /// Your own tags, one per bit.
    pub const fn tags(tags: u64) -> Self {
        Self {
            fields: FieldMask::NONE,
            tags,
        }
    }

    /// The marks in either mask.
    #[inline]
    pub const fn union(self, other: Self) -> Self {
        Self {
            fields: self.fields.union(other.fields),
            tags: self.tags | other.tags,
        }
    }

    /// Whether any mark is in both masks.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.fields.intersects(other.fields) || self.tags & other.tags != 0
    }

    /// The fields in the mask.
    pub const fn field_mask(self) -> FieldMask {
        self.fields
    }

    /// The tags in the mask.
    pub const fn tag_bits(self) -> u64 {
        self.tags
    }

    pub(super) const MARKS: usize = 128;

    /// A number below `MARKS` for each mark.
    #[inline]
    pub(super) fn marks(self) -> impl Iterator<Item = usize> {
        self.fields
            .indices()
            .chain(ones(self.tags).map(|tag| tag + 64))
    }
}

impl BitOr for Dirty {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl BitOrAssign for Dirty {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

#[inline]
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
