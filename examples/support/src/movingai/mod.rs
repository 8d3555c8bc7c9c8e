//! Maps and scenarios in the text formats of the Moving AI Lab's benchmarks.
//!
//! Files are taken as editors save them: UTF-8 or UTF-16, with or without a byte-order mark, with
//! any line ending, blank lines and stray spaces, and with header words in any case and order.

mod error;
mod map;
mod scenario;
mod text;

pub use error::{Fault, ParseError, ReadError};
pub use map::Map;
pub use scenario::{Scenario, parse_scenarios, read_scenarios};
