//! Values to postcard and back, with errors that a game's author can act on.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::SaveError;
use super::strict::Strict;

/// Appends `value` to `bytes`.
pub(super) fn encode<T: Serialize, B: Extend<u8>>(value: &T, bytes: B) -> Result<B, SaveError> {
    let skipped = Cell::new(None);
    let encoded = postcard::to_extend(&Strict::new(value, &skipped), bytes);
    match skipped.get() {
        Some(field) => Err(SaveError::SkippedField(field)),
        None => encoded.map_err(error),
    }
}

/// Reads a value that takes up all of `bytes`.
pub(super) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, SaveError> {
    match postcard::take_from_bytes(bytes).map_err(error)? {
        (value, []) => Ok(value),
        (_, rest) => Err(SaveError::Codec(format!("{} bytes are left", rest.len()))),
    }
}

pub(super) fn error(error: postcard::Error) -> SaveError {
    use postcard::Error;
    let cause = match error {
        Error::DeserializeUnexpectedEnd => "a length or a value runs past the end of the data",
        Error::SerdeDeCustom => "a value is out of its range",
        Error::WontImplement => {
            "the type needs names in the data, as an enum with `#[serde(tag)]` or \
             `#[serde(untagged)]` does, and a save has none"
        }
        Error::SerializeSeqLengthUnknown => {
            "a list or a map does not give its length first, as with `#[serde(flatten)]`"
        }
        other => return SaveError::Codec(other.to_string()),
    };
    SaveError::Codec(cause.to_owned())
}
