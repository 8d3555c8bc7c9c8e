//! The tuples that a dispatch can lend.
#![allow(unsafe_code, reason = "it turns flecs's columns into references")]

use flecs_ecs::prelude::{ComponentId, ComponentOrPairId, QueryTuple, World};

/// What a field asks of its term.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// The id of the type that it reads.
    pub component: u64,
    pub size: usize,
    pub writes: bool,
    pub optional: bool,
}

/// The most fields that a query can have.
pub(crate) const MAX_FIELDS: usize = 12;

/// Where the values of each field start, with null for an optional one that is absent.
pub(crate) type Starts = [*mut u8; MAX_FIELDS];

/// Seals [`Fields`], and keeps its workings out of the documentation.
pub trait Fetch {
    const LEN: usize;

    fn demands(world: &World, out: &mut Vec<Demand>);
}

/// The data of a flecs query that Tierra can run: `&T`, `&mut T`, an `Option` of either, or a
/// tuple of up to 12 of these. `T` is a component or a pair. Tags belong in a query's filters.
pub trait Fields: QueryTuple + Fetch {
    /// The references for one entity.
    type Item<'a>;

    /// # Safety
    /// Each start is that of a borrowed array of the field's type, which is longer than `row`, or
    /// null if the field is optional. No other item for this row may exist during `'a`.
    #[doc(hidden)]
    unsafe fn item<'a>(starts: &[*mut u8], row: usize) -> Self::Item<'a>;
}

/// The `Fields` that are not tuples.
pub trait Field: Fields + flecs_ecs::core::IterableTypeOperation {}

macro_rules! field {
    ($field:ty => $item:ty, $writes:literal, $optional:literal, |$start:ident, $row:ident| $get:expr) => {
        impl<T: ComponentOrPairId> Field for $field {}

        impl<T: ComponentOrPairId> Fetch for $field {
            const LEN: usize = 1;

            #[inline]
            fn demands(world: &World, out: &mut Vec<Demand>) {
                const { assert!(size_of::<T::CastType>() > 0, "a tag cannot be a field") };
                out.push(Demand {
                    component: T::CastType::entity_id(world),
                    size: size_of::<T::CastType>(),
                    writes: $writes,
                    optional: $optional,
                });
            }
        }

        impl<T: ComponentOrPairId> Fields for $field {
            type Item<'a> = $item;

            #[inline(always)]
            unsafe fn item<'a>(starts: &[*mut u8], $row: usize) -> Self::Item<'a> {
                let $start = starts[0].cast::<T::CastType>();
                // SAFETY: as the caller promises.
                unsafe { $get }
            }
        }
    };
}

field!(&T => &'a T::CastType, false, false, |start, row| &*start.add(row));
field!(&mut T => &'a mut T::CastType, true, false, |start, row| &mut *start.add(row));
field!(Option<&T> => Option<&'a T::CastType>, false, true,
    |start, row| (!start.is_null()).then(|| &*start.add(row)));
field!(Option<&mut T> => Option<&'a mut T::CastType>, true, true,
    |start, row| (!start.is_null()).then(|| &mut *start.add(row)));

macro_rules! tuple {
    ($($field:ident $at:literal)*) => {
        #[allow(unused_variables, reason = "the empty tuple has no fields")]
        impl<$($field: Field),*> Fetch for ($($field,)*) {
            const LEN: usize = <[usize]>::len(&[$($at),*]);

            #[inline]
            fn demands(world: &World, out: &mut Vec<Demand>) {
                $($field::demands(world, out);)*
            }
        }

        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple has no fields")]
        impl<$($field: Field),*> Fields for ($($field,)*) {
            type Item<'a> = ($($field::Item<'a>,)*);

            #[inline(always)]
            unsafe fn item<'a>(starts: &[*mut u8], row: usize) -> Self::Item<'a> {
                // SAFETY: as the caller promises.
                ($(unsafe { $field::item(&starts[$at..], row) },)*)
            }
        }
    };
}

tuple!();
tuple!(A 0);
tuple!(A 0 B 1);
tuple!(A 0 B 1 C 2);
tuple!(A 0 B 1 C 2 D 3);
tuple!(A 0 B 1 C 2 D 3 E 4);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
