//! Notices the fields that `skip_serializing_if` leaves out.
//!
//! Postcard goes by position, so a struct with a field missing can never be read, yet its encoder
//! passes over the gap in silence. This wrapper forwards every other call as it is. A separate pass
//! would be simpler, but some values can be serialised only once.

use std::cell::Cell;
use std::fmt::Display;

use serde::ser::{self, Error, Serialize, Serializer};

/// A value, a serializer or one of its compound states, with the place to name a skipped field.
pub(super) struct Strict<'a, T> {
    inner: T,
    skipped: &'a Cell<Option<&'static str>>,
}

impl<'a, T> Strict<'a, T> {
    #[inline]
    pub fn new(inner: T, skipped: &'a Cell<Option<&'static str>>) -> Self {
        Self { inner, skipped }
    }
}

impl<T: Serialize + ?Sized> Serialize for Strict<'_, &T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.inner.serialize(Strict::new(serializer, self.skipped))
    }
}

/// The names of types, variants and fields.
type Name = &'static str;

/// Forwards the calls that hold no further value.
macro_rules! leaves {
    ($($method:ident($($name:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $method(self, $($name: $type),*) -> Result<S::Ok, S::Error> {
            self.inner.$method($($name),*)
        }
    )*};
}

/// Forwards the calls that end with one value.
macro_rules! wrappers {
    ($($method:ident($($name:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $method<T>(self, $($name: $type,)* value: &T) -> Result<S::Ok, S::Error>
        where
            T: Serialize + ?Sized,
        {
            self.inner.$method($($name,)* &Strict::new(value, self.skipped))
        }
    )*};
}

/// Forwards the calls that begin a run of values.
macro_rules! compounds {
    ($($state:ident = $method:ident($($name:ident: $type:ty),*);)*) => {$(
        type $state = Strict<'a, S::$state>;

        #[inline]
        fn $method(self, $($name: $type),*) -> Result<Self::$state, S::Error> {
            Ok(Strict::new(self.inner.$method($($name),*)?, self.skipped))
        }
    )*};
}

impl<'a, S: Serializer> Serializer for Strict<'a, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    leaves! {
        serialize_bool(value: bool);
        serialize_i8(value: i8);
        serialize_i16(value: i16);
        serialize_i32(value: i32);
        serialize_i64(value: i64);
        serialize_i128(value: i128);
        serialize_u8(value: u8);
        serialize_u16(value: u16);
        serialize_u32(value: u32);
        serialize_u64(value: u64);
        serialize_u128(value: u128);
        serialize_f32(value: f32);
        serialize_f64(value: f64);
        serialize_char(value: char);
        serialize_str(value: &str);
        serialize_bytes(value: &[u8]);
        serialize_none();
        serialize_unit();
        serialize_unit_struct(name: Name);
        serialize_unit_variant(name: Name, index: u32, variant: Name);
    }

    wrappers! {
        serialize_some();
        serialize_newtype_struct(name: Name);
        serialize_newtype_variant(name: Name, index: u32, variant: Name);
    }

    compounds! {
        SerializeSeq = serialize_seq(len: Option<usize>);
        SerializeTuple = serialize_tuple(len: usize);
        SerializeTupleStruct = serialize_tuple_struct(name: Name, len: usize);
        SerializeTupleVariant = serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize);
        SerializeMap = serialize_map(len: Option<usize>);
        SerializeStruct = serialize_struct(name: Name, len: usize);
        SerializeStructVariant = serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize);
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.collect_str(value)
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

/// Forwards a run of values. Only those with named fields can skip one.
macro_rules! states {
    ($($state:ident: $($method:ident($($key:ident)?)),+ $(or $skip:ident)?;)*) => {$(
        impl<S: ser::$state> ser::$state for Strict<'_, S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(#[inline]
            fn $method<T>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error>
            where
                T: Serialize + ?Sized,
            {
                self.inner.$method($($key,)? &Strict::new(value, self.skipped))
            })+

            $(fn $skip(&mut self, key: Name) -> Result<(), S::Error> {
                self.skipped.set(Some(key));
                Err(S::Error::custom(key))
            })?

            #[inline]
            fn end(self) -> Result<S::Ok, S::Error> {
                self.inner.end()
            }
        }
    )*};
}

states! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key(), serialize_value();
    SerializeStruct: serialize_field(key) or skip_field;
    SerializeStructVariant: serialize_field(key) or skip_field;
}
