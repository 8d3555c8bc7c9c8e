//! What a field can hold.

use std::fmt::Debug;

/// A value that a tile can hold in a field: small, plain, and with a portable encoding.
///
/// It is implemented for `bool`, the fixed-width numbers and arrays of values. For an enum:
///
/// ```
/// use tierra_core::tile::Value;
///
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// enum Soil { Sand, Clay }
///
/// impl Value for Soil {
///     const ZERO: Self = Soil::Sand;
///     const NAME: &'static str = "Soil";
///     const BYTES: usize = 1;
///
///     fn encode(self, bytes: &mut [u8]) {
///         bytes[0] = self as u8;
///     }
///
///     fn decode(bytes: &[u8]) -> Option<Self> {
///         [Soil::Sand, Soil::Clay].get(usize::from(*bytes.first()?)).copied()
///     }
/// }
/// assert_eq!(Soil::decode(&[1]), Some(Soil::Clay));
/// ```
pub trait Value: Copy + Debug + Send + Sync + 'static {
    /// What a tile holds until it is written.
    const ZERO: Self;
    /// A name for the encoding, which enters the schema's fingerprint. Change it with the encoding.
    const NAME: &'static str;
    /// The length of the encoding; at least 1.
    const BYTES: usize;

    /// Writes the encoding. The library always passes exactly [`BYTES`](Self::BYTES) bytes.
    fn encode(self, bytes: &mut [u8]);

    /// Reads an encoding, or returns `None` if it is not one.
    fn decode(bytes: &[u8]) -> Option<Self>;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Value for $number {
            const ZERO: Self = 0 as $number;
            const NAME: &'static str = stringify!($number);
            const BYTES: usize = size_of::<$number>();

            #[inline]
            fn encode(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn decode(bytes: &[u8]) -> Option<Self> {
                bytes.try_into().ok().map(Self::from_le_bytes)
            }
        }
    )*};
}
numbers!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128, f32, f64);

impl Value for bool {
    const ZERO: Self = false;
    const NAME: &'static str = "bool";
    const BYTES: usize = 1;

    #[inline]
    fn encode(self, bytes: &mut [u8]) {
        u8::from(self).encode(bytes);
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Option<Self> {
        u8::decode(bytes)?.try_into().ok()
    }
}

impl<T: Value, const N: usize> Value for [T; N] {
    const ZERO: Self = [T::ZERO; N];
    // The fingerprint tells lengths apart by `BYTES`.
    const NAME: &'static str = T::NAME;
    const BYTES: usize = T::BYTES * N;

    fn encode(self, bytes: &mut [u8]) {
        encode_all(&self, bytes);
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut values = Self::ZERO;
        decode_all(bytes, &mut values).map(|()| values)
    }
}

pub(super) fn encode_all<T: Value>(values: &[T], bytes: &mut [u8]) {
    for (value, bytes) in values.iter().zip(bytes.chunks_exact_mut(T::BYTES)) {
        value.encode(bytes);
    }
}

pub(super) fn decode_all<T: Value>(bytes: &[u8], values: &mut [T]) -> Option<()> {
    if bytes.len() != values.len() * T::BYTES {
        return None;
    }
    for (value, bytes) in values.iter_mut().zip(bytes.chunks_exact(T::BYTES)) {
        *value = T::decode(bytes)?;
    }
    Some(())
}
