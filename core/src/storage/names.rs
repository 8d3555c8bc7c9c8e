//! Names for component types.

use std::any::{TypeId, type_name};

use foldhash::HashMap;

/// The names of component types, for hosts that know a component only by its [`TypeId`].
///
/// ```
/// # use tierra_core::storage::TypeNames;
/// # use std::any::TypeId;
/// let names = TypeNames::new().with::<u8>().with::<f32>();
/// assert_eq!(names.get(TypeId::of::<f32>()), Some("f32"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct TypeNames {
    names: HashMap<TypeId, &'static str>,
}

impl TypeNames {
    /// No names. Adapters name Tierra's own components unasked.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the name of `T`.
    #[must_use]
    pub fn with<T: 'static>(mut self) -> Self {
        self.names.insert(TypeId::of::<T>(), type_name::<T>());
        self
    }

    /// The type's full path, if it was added.
    pub fn get(&self, id: TypeId) -> Option<&'static str> {
        self.names.get(&id).copied()
    }
}

/// Drops module paths, also inside generics and pairs, but marks what belongs to Tierra.
pub fn short_name(name: &str) -> String {
    let in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let mut short = String::new();
    // Each piece is a path, and the character that ends it.
    for piece in name.split_inclusive(|c| !in_path(c)) {
        let last = piece.rsplit("::").next().unwrap_or(piece);
        let root = piece.split("::").next().unwrap_or(piece);
        if last != piece && OWN_CRATES.contains(&root) {
            short.push_str("tierra::");
        }
        short.push_str(last);
    }
    short
}

const OWN_CRATES: [&str; 5] = [
    "tierra",
    "tierra_bevy",
    "tierra_core",
    "tierra_flecs",
    "tierra_hecs",
];
