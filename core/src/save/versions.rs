//! How a saved part says which format it is in.

/// Implements serde's traits for `struct Saved(v2::Body)`. It is written as the variant `V2` of an
/// enum, and is read from any variant: an older body is converted at once, with `TryFrom`.
macro_rules! versions {
    ($saved:ident: $v1:ty => $v2:ty) => {
        $crate::save::versions::versions!($saved: V1($v1) as V1(old) => old, $v2);
    };
    // The long form is for a part whose first variant has fields of its own.
    ($saved:ident: V1 $fields:tt as V1 $pattern:tt => $old:expr, $v2:ty) => {
        impl serde::Serialize for $saved {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_newtype_variant("Versions", 1, "V2", &self.0)
            }
        }

        impl<'de> serde::Deserialize<'de> for $saved {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[allow(clippy::large_enum_variant, reason = "it is taken apart at once")]
                enum Versions {
                    V1 $fields,
                    V2($v2),
                }
                match Versions::deserialize(input)? {
                    Versions::V1 $pattern => {
                        let body = <$v2>::try_from($old);
                        body.map(Self).map_err(serde::de::Error::custom)
                    }
                    Versions::V2(body) => Ok(Self(body)),
                }
            }
        }
    };
}

pub(super) use versions;
