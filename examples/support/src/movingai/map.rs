use std::path::Path;

use super::{Fault, ParseError, ReadError, error, text};

/// Which tiles of a rectangle a land walker may stand on. (0,0) is top left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    /// Tiles per row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    open: Vec<bool>,
}

impl Map {
    /// The most tiles that a header may claim.
    pub const MAX_TILES: u64 = 1 << 28;

    /// Builds a map by asking `is_open` about every tile, row by row.
    pub fn from_fn(width: u32, height: u32, mut is_open: impl FnMut(i32, i32) -> bool) -> Self {
        let open = tiles(width, height).map(|[x, y]| is_open(x, y)).collect();
        Self {
            width,
            height,
            open,
        }
    }

    /// Reads a `.map` file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        error::read(path.as_ref(), Self::parse)
    }

    /// Parses the contents of a `.map` file.
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        let text = text::decode(bytes);
        let mut lines = text::lines(&text).peekable();
        let mut header = Header::default();
        let mut last = 0;
        while let Some((number, line)) = lines.next_if(|(_, line)| !header.ends_before(line)) {
            header.take(line).map_err(|fault| fault.at(number))?;
            last = number;
        }
        let [width, height] = header.size().map_err(|fault| fault.at(last + 1))?;

        // Grown by what the file holds, never by what its header claims.
        let mut open = Vec::new();
        for found in 0..height {
            let missing = Fault::MissingRows {
                expected: height,
                found,
            };
            let (number, line) = lines.next().ok_or(missing.at(last + 1))?;
            push_row(&mut open, line, width).map_err(|fault| fault.at(number))?;
            last = number;
        }
        match lines.next() {
            Some((number, _)) => Err(Fault::ExtraRow(height).at(number)),
            None => Ok(Self {
                width,
                height,
                open,
            }),
        }
    }

    /// Whether the tile is on the map.
    pub fn contains(&self, x: i32, y: i32) -> bool {
        x >= 0 && y >= 0 && (x as u32) < self.width && (y as u32) < self.height
    }

    /// Whether the tile is on the map and open.
    pub fn is_open(&self, x: i32, y: i32) -> bool {
        self.contains(x, y) && self.open[y as usize * self.width as usize + x as usize]
    }

    /// Every open tile, row by row.
    pub fn open_tiles(&self) -> impl Iterator<Item = [i32; 2]> + '_ {
        tiles(self.width, self.height).filter(|&[x, y]| self.is_open(x, y))
    }
}

fn tiles(width: u32, height: u32) -> impl Iterator<Item = [i32; 2]> {
    (0..height as i32).flat_map(move |y| (0..width as i32).map(move |x| [x, y]))
}

#[derive(Default)]
struct Header {
    width: Option<u64>,
    height: Option<u64>,
    has_map: bool,
}

impl Header {
    const WORDS: [&str; 4] = ["type", "height", "width", "map"];

    fn split(line: &str) -> (Option<&'static str>, &str) {
        let (word, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let known = Self::WORDS
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(word));
        (known, value.trim())
    }

    /// No header word is spelt in tile letters alone, so the first other line after `map` is a row.
    fn ends_before(&self, line: &str) -> bool {
        self.has_map && Self::split(line).0.is_none()
    }

    fn take(&mut self, line: &str) -> Result<(), Fault> {
        let (word, value) = Self::split(line);
        let (word, side) = match word {
            Some(word @ "width") => (word, &mut self.width),
            Some(word @ "height") => (word, &mut self.height),
            Some(word) => {
                self.has_map |= word == "map";
                return Ok(());
            }
            None if self.width.and(self.height).is_some()
                && line.chars().all(|c| tile(c).is_some()) =>
            {
                return Err(Fault::MissingHeader("map"));
            }
            None => return Err(Fault::UnknownHeader(text::excerpt(line))),
        };
        if side.replace(text::number(word, value)?).is_some() {
            return Err(Fault::RepeatedHeader(word));
        }
        match (self.width, self.height) {
            (Some(width), Some(height))
                if !(1..=Map::MAX_TILES).contains(&width.saturating_mul(height)) =>
            {
                Err(Fault::BadSize { width, height })
            }
            _ => Ok(()),
        }
    }

    fn size(&self) -> Result<[u32; 2], Fault> {
        let width = self.width.ok_or(Fault::MissingHeader("width"))?;
        let height = self.height.ok_or(Fault::MissingHeader("height"))?;
        match self.has_map {
            true => Ok([width as u32, height as u32]),
            false => Err(Fault::MissingHeader("map")),
        }
    }
}

/// Whether the letter is an open tile, if it is a tile.
fn tile(letter: char) -> Option<bool> {
    match letter {
        '.' | 'G' | 'S' | 'E' => Some(true),
        '@' | 'O' | 'T' | 'W' => Some(false),
        _ => None,
    }
}

fn push_row(open: &mut Vec<bool>, line: &str, width: u32) -> Result<(), Fault> {
    let before = open.len();
    for (column, letter) in (1..).zip(line.chars()) {
        open.push(tile(letter).ok_or(Fault::UnknownTile { letter, column })?);
    }
    match open.len() - before {
        found if found == width as usize => Ok(()),
        found => Err(Fault::RowLength {
            expected: width,
            found,
        }),
    }
}
