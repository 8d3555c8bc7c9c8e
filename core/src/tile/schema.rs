//! Schemas and their typed, named fields.

use std::fmt::Debug;

use super::{FieldMask, Value};

/// The fields that every tile of a world has. Declare one with [`schema!`](super::schema!).
pub trait Schema: Copy + Debug + Send + Sync + 'static {
    /// The fields, in the order of their declaration.
    const FIELDS: &'static [FieldInfo];

    /// A hash of the fields' order, names and encodings that is the same on every platform and run.
    const FINGERPRINT: u64 = fingerprint(Self::FIELDS);

    /// Every field.
    const ALL: FieldMask = FieldMask::first(Self::FIELDS.len());

    /// One boxed slice per field; all are empty by default.
    #[doc(hidden)]
    type Columns: Default + Send + Sync + 'static;

    /// One mutable slice per field, each of which can be taken out on its own.
    #[doc(hidden)]
    type Split<'a>;

    #[doc(hidden)]
    fn split(columns: &mut Self::Columns) -> Self::Split<'_>;

    /// Calls the visitor for each field, in order.
    fn visit(visitor: &mut impl FieldVisitor<Self>);
}

/// One field of a [`Schema`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tile field",
    note = "fields are declared by `tile::schema!`"
)]
pub trait Field: Copy + Debug + Default + Send + Sync + 'static {
    /// The schema that the field belongs to.
    type Schema: Schema;
    /// What each tile holds.
    type Value: Value;
    /// The field's place in [`Schema::FIELDS`].
    const INDEX: usize;
    /// The field's name.
    const NAME: &'static str;
    /// The set of this field alone.
    const MASK: FieldMask = FieldMask::single(Self::INDEX);

    #[doc(hidden)]
    fn column(columns: &<Self::Schema as Schema>::Columns) -> &[Self::Value];

    #[doc(hidden)]
    fn column_mut(columns: &mut <Self::Schema as Schema>::Columns) -> &mut Box<[Self::Value]>;

    #[doc(hidden)]
    fn take<'a>(split: &mut <Self::Schema as Schema>::Split<'a>) -> &'a mut [Self::Value];
}

/// Code that is generic over a schema's fields, such as an inspector; see [`Schema::visit`].
pub trait FieldVisitor<S: Schema> {
    /// Called once for each field.
    fn field<F: Field<Schema = S>>(&mut self);
}

/// Describes a field at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldInfo {
    /// The field's name.
    pub name: &'static str,
    /// The [name](Value::NAME) of its value's encoding.
    pub value_name: &'static str,
    /// The length of one encoded value.
    pub encoded_bytes: usize,
    /// The size of one value in memory.
    pub bytes: usize,
}

impl FieldInfo {
    /// Describes `F`.
    pub const fn of<F: Field>() -> Self {
        assert!(
            F::Value::BYTES > 0,
            "a field's value needs at least one byte"
        );
        Self {
            name: F::NAME,
            value_name: F::Value::NAME,
            encoded_bytes: F::Value::BYTES,
            bytes: size_of::<F::Value>(),
        }
    }
}

/// FNV-1a. Saved data holds the result, so this must never change.
const fn fingerprint(fields: &[FieldInfo]) -> u64 {
    const fn mix(mut hash: u64, mut bytes: &[u8]) -> u64 {
        const PRIME: u64 = 0x100_0000_01b3;
        while let [byte, rest @ ..] = bytes {
            hash = (hash ^ *byte as u64).wrapping_mul(PRIME);
            bytes = rest;
        }
        // No text contains 0xff, so it keeps neighbouring names apart.
        (hash ^ 0xff).wrapping_mul(PRIME)
    }
    let (mut hash, mut fields) = (0xcbf2_9ce4_8422_2325, fields);
    while let [field, rest @ ..] = fields {
        hash = mix(hash, field.name.as_bytes());
        hash = mix(hash, field.value_name.as_bytes());
        hash = mix(hash, &(field.encoded_bytes as u64).to_le_bytes());
        fields = rest;
    }
    hash
}

/// Declares a [`Schema`] and a marker type for each of its [`Field`]s, at most 64.
///
/// ```
/// use tierra_core::tile::{World, schema, shape};
///
/// schema! {
///     /// What the ground is made of.
///     pub struct Terrain {
///         Wall: bool,
///         /// The cost of stepping here.
///         Cost: u8,
///     }
/// }
///
/// let mut world = World::<Terrain>::dense(shape!([100, 60], [16, 16]))?;
/// world.set::<Cost>([3, 4], 7)?;
/// assert_eq!(world.get::<Cost>([3, 4])?, 7);
/// # Ok::<(), tierra_core::tile::TileError>(())
/// ```
///
/// A field of another schema does not compile:
///
/// ```compile_fail,E0271
/// # use tierra_core::tile::{World, schema, shape};
/// schema! { struct Terrain { Wall: bool } }
/// schema! { struct Weather { Rain: f32 } }
///
/// let world = World::<Terrain>::dense(shape!([100, 60], [16, 16])).unwrap();
/// world.get::<Rain>([3, 4]);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __tile_schema {
    ($(#[$meta:meta])* $vis:vis struct $schema:ident {
        $($(#[$field_meta:meta])* $field:ident: $value:ty),+ $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        $vis struct $schema;

        $(
            $(#[$field_meta])*
            #[doc = ""]
            #[doc = concat!("A field of `", stringify!($schema), "` that holds `", stringify!($value), "`.")]
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            $vis struct $field;
        )+

        const _: () = {
            #[allow(non_snake_case, missing_debug_implementations)]
            #[derive(Default)]
            pub struct __Columns {
                $($field: ::std::boxed::Box<[$value]>,)+
            }

            #[allow(non_snake_case, missing_debug_implementations)]
            pub struct __Split<'a> {
                $($field: &'a mut [$value],)+
            }

            #[allow(clippy::enum_variant_names, clippy::upper_case_acronyms)]
            enum __Index {
                $($field,)+
            }

            impl $crate::tile::Schema for $schema {
                const FIELDS: &'static [$crate::tile::FieldInfo] =
                    &[$($crate::tile::FieldInfo::of::<$field>()),+];
                type Columns = __Columns;
                type Split<'a> = __Split<'a>;

                #[inline]
                fn split(columns: &mut __Columns) -> __Split<'_> {
                    __Split { $($field: &mut columns.$field,)+ }
                }

                #[inline]
                fn visit(visitor: &mut impl $crate::tile::FieldVisitor<Self>) {
                    $(visitor.field::<$field>();)+
                }
            }

            $(impl $crate::tile::Field for $field {
                type Schema = $schema;
                type Value = $value;
                const INDEX: usize = __Index::$field as usize;
                const NAME: &'static str = stringify!($field);

                #[inline]
                fn column(columns: &__Columns) -> &[$value] {
                    &columns.$field
                }

                #[inline]
                fn column_mut(columns: &mut __Columns) -> &mut ::std::boxed::Box<[$value]> {
                    &mut columns.$field
                }

                #[inline]
                fn take<'a>(split: &mut <$schema as $crate::tile::Schema>::Split<'a>) -> &'a mut [$value] {
                    ::std::mem::take(&mut split.$field)
                }
            })+

            assert!(
                <$schema as $crate::tile::Schema>::FIELDS.len() <= 64,
                "a schema has at most 64 fields"
            );
        };
    };
}
