use std::path::{Path, PathBuf};

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The system refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The contents are wrong.
    #[error("{}: {cause}", path.display())]
    Parse {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        cause: ParseError,
    },
}

/// A fault and the line it is on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {fault}")]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong.
    pub fault: Fault,
}

/// What can be wrong with a map or scenario file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Fault {
    #[error("expected `type`, `height`, `width` or `map`, found `{0}`")]
    UnknownHeader(String),
    #[error("the header has no `{0}` line")]
    MissingHeader(&'static str),
    #[error("the header gives `{0}` twice")]
    RepeatedHeader(&'static str),
    #[error("`{text}` is not a valid {what}")]
    BadNumber { what: &'static str, text: String },
    #[error(
        "a map of {width} x {height} tiles is refused: it must have 1 to {} tiles",
        super::Map::MAX_TILES
    )]
    BadSize { width: u64, height: u64 },
    #[error("the row has {found} tiles, but the width is {expected}")]
    RowLength { expected: u32, found: usize },
    #[error("the file ends after {found} rows, but the height is {expected}")]
    MissingRows { expected: u32, found: u32 },
    #[error("there are more rows than the height, {0}")]
    ExtraRow(u32),
    #[error("unknown tile {letter:?} in column {column}; the tiles are . G S E @ O T W")]
    UnknownTile { letter: char, column: usize },
    #[error("expected `version 1`, found `{0}`")]
    BadVersion(String),
    #[error(
        "expected 9 fields separated by tabs or spaces (bucket, map, width, height, start x, \
         start y, goal x, goal y, length), found {0}"
    )]
    FieldCount(usize),
    #[error(
        "the scenario is for a map of {} x {} tiles, but the map has {} x {}",
        scenario[0], scenario[1], map[0], map[1]
    )]
    OtherMap { scenario: [u32; 2], map: [u32; 2] },
    #[error("tile {},{} is outside the map", .0[0], .0[1])]
    OutsideMap([i32; 2]),
}

impl Fault {
    pub(super) fn at(self, line: usize) -> ParseError {
        ParseError { line, fault: self }
    }
}

/// Reads a file and parses it, naming the file in either error.
pub(super) fn read<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, ParseError>,
) -> Result<T, ReadError> {
    let path = path.to_owned();
    match std::fs::read(&path) {
        Ok(bytes) => parse(&bytes).map_err(|cause| ReadError::Parse { path, cause }),
        Err(cause) => Err(ReadError::Io { path, cause }),
    }
}
