//! Lists of fields at the type level, and the slices and views that they stand for.

use super::view::{Reading, Writing};
use super::{Field, FieldMask, Schema, Tiles, TilesMut};

mod sealed {
    pub trait Sealed {}
}

/// The fields that a kernel or an operation declares: `()`, one [`Field`], or a tuple of up to
/// eight sets. What it receives has the same form.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a field of `{S}`, or a tuple of them")]
pub trait FieldSet<S: Schema>: sealed::Sealed + 'static {
    /// The fields.
    const FIELDS: FieldMask;
    /// A `&[T]` for each field.
    type Slices<'a>;
    /// A `&mut [T]` for each field.
    type SlicesMut<'a>;
    /// A [`Tiles`] for each field.
    type Views<'a>;
    /// A [`TilesMut`] for each field.
    type ViewsMut<'a>;

    /// The number of fields, counting repeats.
    #[doc(hidden)]
    const LEN: usize;
    #[doc(hidden)]
    fn slices<'a>(split: &mut S::Split<'a>) -> Self::Slices<'a>;
    #[doc(hidden)]
    fn slices_mut<'a>(split: &mut S::Split<'a>) -> Self::SlicesMut<'a>;
    #[doc(hidden)]
    fn views(reading: Reading<'_, S>) -> Self::Views<'_>;
    #[doc(hidden)]
    fn views_mut<'a>(writing: &mut Writing<'a, S>) -> Self::ViewsMut<'a>;
}

/// Evaluated at compile time, so that no slice is ever handed out twice.
pub(super) const fn assert_distinct<S: Schema, R: FieldSet<S>, W: FieldSet<S>>() {
    assert!(
        R::FIELDS.union(W::FIELDS).len() == R::LEN + W::LEN,
        "a field is declared twice; a written field can be read without declaring it again"
    );
}

impl<F: Field> sealed::Sealed for F {}

impl<S: Schema, F: Field<Schema = S>> FieldSet<S> for F {
    const FIELDS: FieldMask = F::MASK;
    const LEN: usize = 1;
    type Slices<'a> = &'a [F::Value];
    type SlicesMut<'a> = &'a mut [F::Value];
    type Views<'a> = Tiles<'a, F>;
    type ViewsMut<'a> = TilesMut<'a, F>;

    #[inline]
    fn slices<'a>(split: &mut S::Split<'a>) -> Self::Slices<'a> {
        F::take(split)
    }

    #[inline]
    fn slices_mut<'a>(split: &mut S::Split<'a>) -> Self::SlicesMut<'a> {
        F::take(split)
    }

    #[inline]
    fn views(reading: Reading<'_, S>) -> Self::Views<'_> {
        Tiles::new(reading)
    }

    #[inline]
    fn views_mut<'a>(writing: &mut Writing<'a, S>) -> Self::ViewsMut<'a> {
        TilesMut::new(writing)
    }
}

macro_rules! tuple {
    ($($set:ident)*) => {
        impl<$($set),*> sealed::Sealed for ($($set,)*) {}

        // The empty tuple uses none of its arguments.
        #[allow(unused_variables, clippy::unused_unit)]
        impl<S: Schema, $($set: FieldSet<S>),*> FieldSet<S> for ($($set,)*) {
            const FIELDS: FieldMask = FieldMask::NONE $(.union($set::FIELDS))*;
            const LEN: usize = 0 $(+ $set::LEN)*;
            type Slices<'a> = ($($set::Slices<'a>,)*);
            type SlicesMut<'a> = ($($set::SlicesMut<'a>,)*);
            type Views<'a> = ($($set::Views<'a>,)*);
            type ViewsMut<'a> = ($($set::ViewsMut<'a>,)*);

            #[inline]
            fn slices<'a>(split: &mut S::Split<'a>) -> Self::Slices<'a> {
                ($($set::slices(split),)*)
            }

            #[inline]
            fn slices_mut<'a>(split: &mut S::Split<'a>) -> Self::SlicesMut<'a> {
                ($($set::slices_mut(split),)*)
            }

            #[inline]
            fn views(reading: Reading<'_, S>) -> Self::Views<'_> {
                ($($set::views(reading),)*)
            }

            #[inline]
            fn views_mut<'a>(writing: &mut Writing<'a, S>) -> Self::ViewsMut<'a> {
                ($($set::views_mut(writing),)*)
            }
        }
    };
}
tuple!();
tuple!(A);
tuple!(A B);
tuple!(A B C);
tuple!(A B C D);
tuple!(A B C D E);
tuple!(A B C D E F);
tuple!(A B C D E F G);
tuple!(A B C D E F G H);
