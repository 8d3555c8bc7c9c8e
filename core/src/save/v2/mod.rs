//! Format 2: each part's facts, and beside them its [hints](super::hints).
//!
//! Files hold these types, so none may change once it is released. There are two ways to grow
//! without a new format: add a variant at the end of an enum, or a section at the end of a
//! [`sections!`] struct.
//!
//! The only other types that may appear here are public ones with serde's traits, such as `Coord`.
//! Games put those in their own structs, so their encodings are frozen too.

pub(super) mod agents;
pub(super) mod orders;
pub(super) mod sim;
pub(super) mod tiles;
pub(super) mod travel;

/// Declares a struct that is saved as a list of tagged sections, one for each field.
///
/// A section that a save lacks has its default. A later feature can thus add one at the end, keyed
/// by entity id if it is about entities, and older saves still open. Postcard has no field names,
/// so a plain struct could not grow in this way.
macro_rules! sections {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $tag:ident => $field:ident: $type:ty,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default)]
        $vis struct $name {
            $($(#[$field_meta])* pub $field: $type,)+
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                #[derive(serde::Serialize)]
                enum Section<'a> {
                    $($tag(&'a $type),)+
                }
                serializer.collect_seq([$(Section::$tag(&self.$field)),+])
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[allow(clippy::large_enum_variant, reason = "there is one of each")]
                enum Section {
                    $($tag($type),)+
                }
                $(let mut $field = None;)+
                for section in Vec::<Section>::deserialize(input)? {
                    match section {
                        $(Section::$tag(value) => if $field.replace(value).is_some() {
                            return Err(serde::de::Error::duplicate_field(stringify!($tag)));
                        })+
                    }
                }
                Ok(Self { $($field: $field.unwrap_or_default(),)+ })
            }
        }
    };
}

use sections;
