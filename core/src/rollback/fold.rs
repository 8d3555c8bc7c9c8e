//! A hash of any value with serde's traits that is the same on every processor.
//!
//! It also splits the sections of a save into rows, and knows which entity each row is about. So a
//! section that a later feature adds is covered, and attributed, without a line here.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};

use crate::sim::EntityId;

/// The fractional bits of the golden ratio. Any odd number whose bits are well mixed would do.
const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Takes one more word. It is one to one in each argument, so a change to one word always shows.
#[inline(always)]
pub(super) fn mix(hash: u64, word: u64) -> u64 {
    let product = (hash ^ word).wrapping_mul(MULTIPLIER);
    product ^ product >> 32
}

/// Processors differ in the NaNs that they produce, so all count as one.
#[inline(always)]
pub(super) fn float_bits(value: f64) -> u64 {
    if value.is_nan() { !0 } else { value.to_bits() }
}

pub(super) fn of_bytes(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    let words = words.iter().map(|&it| u64::from_le_bytes(it));
    let rest = rest.iter().map(|&it| u64::from(it));
    words.chain(rest).fold(mix(1, bytes.len() as u64), mix)
}

#[inline(always)]
pub(super) fn of_value(value: &impl Serialize) -> u64 {
    let mut fold = Fold::<_, false>::new(|_, _, _| {});
    _ = value.serialize(&mut fold);
    fold.hash
}

/// Calls `row(section, entity, hash)` for each element of a section's lists that names an entity,
/// and then without an entity for the rest of the section and the order of those elements.
pub(super) fn of_sections(
    sections: &impl Serialize,
    row: impl FnMut(&'static str, Option<EntityId>, u64),
) {
    _ = sections.serialize(&mut Fold::<_, true>::new(row));
}

struct Fold<F, const SPLITS: bool> {
    hash: u64,
    /// The lists that are open. The first is that of the sections.
    depth: u32,
    section: &'static str,
    /// The first entity that the present row has named.
    entity: Option<EntityId>,
    /// Whether the next word is that entity's id.
    awaits_id: bool,
    row: F,
}

impl<F: FnMut(&'static str, Option<EntityId>, u64), const SPLITS: bool> Fold<F, SPLITS> {
    #[inline(always)]
    fn new(row: F) -> Self {
        Self {
            hash: 1,
            depth: 0,
            section: "",
            entity: None,
            awaits_id: false,
            row,
        }
    }

    #[inline(always)]
    fn word(&mut self, word: u64) -> Result {
        self.hash = mix(self.hash, word);
        Ok(())
    }
}

/// Hashing cannot fail, and the types of a save raise no error of their own.
type Result<T = ()> = std::result::Result<T, fmt::Error>;

/// Methods that take one word, made from their argument.
macro_rules! words {
    ($($method:ident($value:ident: $type:ty) => $word:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, $value: $type) -> Result {
            self.word($word)
        }
    )*};
}

/// Methods that open a value whose fields follow. Those in the second list take a variant first.
macro_rules! openers {
    ([$($method:ident($($type:ty),*)),*], [$($variant:ident),*]) => {
        $(#[inline(always)]
        fn $method(self, $(_: $type),*) -> Result<Self> {
            Ok(self)
        })*
        $(#[inline(always)]
        fn $variant(self, _: &str, variant: u32, _: &str, _: usize) -> Result<Self> {
            self.word(variant.into()).map(|()| self)
        })*
    };
}

impl<F, const SPLITS: bool> Serializer for &mut Fold<F, SPLITS>
where
    F: FnMut(&'static str, Option<EntityId>, u64),
{
    type Ok = ();
    type Error = fmt::Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    words! {
        serialize_bool(it: bool) => it.into();
        serialize_char(it: char) => it.into();
        serialize_u8(it: u8) => it.into();
        serialize_u16(it: u16) => it.into();
        serialize_u32(it: u32) => it.into();
        serialize_i8(it: i8) => it as u64;
        serialize_i16(it: i16) => it as u64;
        serialize_i32(it: i32) => it as u64;
        serialize_i64(it: i64) => it as u64;
        serialize_u128(it: u128) => of_bytes(&it.to_le_bytes());
        serialize_i128(it: i128) => of_bytes(&it.to_le_bytes());
        serialize_f32(it: f32) => float_bits(it.into());
        serialize_f64(it: f64) => float_bits(it);
        serialize_str(it: &str) => of_bytes(it.as_bytes());
        serialize_bytes(it: &[u8]) => of_bytes(it);
        serialize_unit_struct(_name: &'static str) => 0;
    }

    openers! {
        [
            serialize_tuple(usize),
            serialize_tuple_struct(&'static str, usize),
            serialize_struct(&'static str, usize)
        ],
        [serialize_tuple_variant, serialize_struct_variant]
    }

    #[inline(always)]
    fn serialize_u64(self, value: u64) -> Result {
        if SPLITS && std::mem::take(&mut self.awaits_id) {
            self.entity = Some(EntityId::new(value));
        }
        self.word(value)
    }

    #[inline(always)]
    fn serialize_unit(self) -> Result {
        Ok(())
    }

    #[inline(always)]
    fn serialize_none(self) -> Result {
        self.word(0)
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        self.word(1)?;
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: &str, variant: u32, _: &str) -> Result {
        self.word(variant.into())
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Result {
        self.awaits_id = SPLITS && name == "EntityId" && self.entity.is_none();
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        kind: &str,
        variant: u32,
        name: &'static str,
        value: &T,
    ) -> Result {
        if SPLITS && kind == "Section" {
            self.section = name;
        }
        self.word(variant.into())?;
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_seq(self, len: Option<usize>) -> Result<Self> {
        self.depth += 1;
        self.word(len.unwrap_or(0) as u64).map(|()| self)
    }

    #[inline(always)]
    fn serialize_map(self, len: Option<usize>) -> Result<Self> {
        self.word(len.unwrap_or(0) as u64).map(|()| self)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<F, const SPLITS: bool> ser::SerializeSeq for &mut Fold<F, SPLITS>
where
    F: FnMut(&'static str, Option<EntityId>, u64),
{
    type Ok = ();
    type Error = fmt::Error;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        let (splits, outer) = (SPLITS && self.depth <= 2, self.hash);
        if splits {
            (self.hash, self.entity) = (1, None);
        }
        value.serialize(&mut **self)?;
        if splits && self.depth == 1 {
            (self.row)(self.section, None, self.hash);
        } else if splits {
            if let Some(entity) = self.entity {
                (self.row)(self.section, Some(entity), self.hash);
            }
            self.hash = mix(outer, self.entity.map_or(self.hash, EntityId::get));
        }
        Ok(())
    }

    #[inline(always)]
    fn end(self) -> Result {
        self.depth -= 1;
        Ok(())
    }
}

/// The traits through which fields come, each with the methods that take one.
macro_rules! fields {
    ($($trait:ident: $($method:ident($($name:ty)?)),+;)*) => {$(
        impl<F, const SPLITS: bool> ser::$trait for &mut Fold<F, SPLITS>
        where
            F: FnMut(&'static str, Option<EntityId>, u64),
        {
            type Ok = ();
            type Error = fmt::Error;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Result {
                value.serialize(&mut **self)
            })+

            #[inline(always)]
            fn end(self) -> Result {
                Ok(())
            }
        }
    )*};
}

fields! {
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key(), serialize_value();
    SerializeStruct: serialize_field(&'static str);
    SerializeStructVariant: serialize_field(&'static str);
}
