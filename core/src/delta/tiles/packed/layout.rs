//! The bytes of a piece. Each begins and ends on a whole byte.

use crate::delta::tiles::piece::{Piece, Runs};
use crate::delta::wire::{BitReader, BitWriter, FrameError, require, unzigzag, zigzag};
use crate::tile::{Bounds, Coord, Schema, Shape};

const TAG_BITS: u32 = 3;
const SNAPSHOT: u64 = 0;
const AREA: u64 = 1;
const EVICT: u64 = 2;
const WRITE: u64 = 3;
const END: u64 = 4;

/// The most bytes of a piece, but for the values of a write of more than one tile, or of a value
/// longer than a byte. A snapshot is the longest: a tag, 8 bytes, and 9 numbers of up to 5.
pub(super) const LONGEST_PIECE: usize = 54;

pub(super) fn encode<S: Schema>(piece: &Piece) -> Vec<u8> {
    let mut out = BitWriter::default();
    match *piece {
        Piece::Snapshot { schema, shape } => {
            out.bits(SNAPSHOT, TAG_BITS);
            out.bits(schema, 64);
            write_bounds(&mut out, shape.bounds());
            (shape.chunk_size().iter()).for_each(|&side| out.number(side.into()));
        }
        Piece::Area(area) => {
            out.bits(AREA, TAG_BITS);
            out.flag(area.is_some());
            area.inspect(|&area| write_bounds(&mut out, area));
        }
        Piece::Evict(bounds) => {
            out.bits(EVICT, TAG_BITS);
            write_bounds(&mut out, bounds);
        }
        Piece::Write {
            field,
            bounds,
            ref runs,
        } => {
            out.bits(WRITE, TAG_BITS);
            out.number(field as u64);
            write_bounds(&mut out, bounds);
            write_runs(&mut out, runs, S::FIELDS[field].encoded_bytes);
        }
        Piece::End(version) => {
            out.bits(END, TAG_BITS);
            out.number(version);
        }
    }
    out.finish()
}

pub(super) fn decode<S: Schema>(body: &mut BitReader<'_>) -> Result<Piece, FrameError> {
    let piece = match body.bits(TAG_BITS)? {
        SNAPSHOT => {
            // The pieces after it cannot even be read with the wrong schema.
            let schema = body.bits(64)?;
            if schema != S::FINGERPRINT {
                return Err(FrameError::OtherSchema(schema));
            }
            let bounds = read_bounds(body)?;
            let chunk = [read_u32(body)?, read_u32(body)?, read_u32(body)?];
            let shape =
                Shape::new(bounds.size(), chunk).and_then(|it| it.with_origin(bounds.min()));
            let shape = shape.or(Err(FrameError::Malformed("no world has its shape")))?;
            Piece::Snapshot { schema, shape }
        }
        AREA => Piece::Area(body.flag()?.then(|| read_bounds(body)).transpose()?),
        EVICT => Piece::Evict(read_bounds(body)?),
        WRITE => {
            let field = read_u32(body)? as usize;
            require(field < S::FIELDS.len(), "the schema has no such field")?;
            let bounds = read_bounds(body)?;
            let runs = read_runs(body, S::FIELDS[field].encoded_bytes)?;
            let tiles = runs.repeats.iter().map(|&it| u128::from(it) + 1);
            let fill_it = tiles.sum::<u128>() == bounds.tile_count().into();
            require(fill_it, "the values do not fill their box")?;
            Piece::Write {
                field,
                bounds,
                runs,
            }
        }
        END => Piece::End(body.number()?),
        _ => return Err(FrameError::Malformed("a piece is of no known kind")),
    };
    body.align()?;
    Ok(piece)
}

const OUT_OF_RANGE: FrameError = FrameError::Malformed("a number has more than 32 bits");

fn read_u32(body: &mut BitReader<'_>) -> Result<u32, FrameError> {
    body.number()?.try_into().or(Err(OUT_OF_RANGE))
}

/// For each axis, the lowest coordinate and the distance to the highest.
fn write_bounds(out: &mut BitWriter, bounds: Bounds) {
    for (low, high) in std::iter::zip(bounds.min().to_array(), bounds.max().to_array()) {
        out.number(zigzag(low.into()));
        out.number(high.abs_diff(low).into());
    }
}

fn read_bounds(body: &mut BitReader<'_>) -> Result<Bounds, FrameError> {
    let (mut min, mut max) = ([0_i32; 3], [0; 3]);
    for (low, high) in min.iter_mut().zip(&mut max) {
        *low = unzigzag(body.number()?).try_into().or(Err(OUT_OF_RANGE))?;
        *high = (low.checked_add_unsigned(read_u32(body)?)).ok_or(OUT_OF_RANGE)?;
    }
    Ok(Bounds::new(Coord::from(min), Coord::from(max)))
}

/// The number of runs, their values, and a column of their repeats. Walls and floors alternate, so
/// a flag stands for a value that is the same as the last but one.
fn write_runs(out: &mut BitWriter, runs: &Runs, width: usize) {
    out.number(runs.repeats.len() as u64);
    for (run, value) in runs.values.chunks_exact(width).enumerate() {
        let alternates = run >= 2 && runs.values[(run - 2) * width..].starts_with(value);
        out.flag(alternates);
        if !alternates {
            out.bytes(value);
        }
    }
    out.column(&runs.repeats);
}

/// The runs stay runs, so a short piece cannot claim the memory of a large box.
fn read_runs(body: &mut BitReader<'_>, width: usize) -> Result<Runs, FrameError> {
    let (count, mut values) = (read_u32(body)? as usize, Vec::new());
    for run in 0..count {
        if body.flag()? {
            require(run >= 2, "a run repeats one before the first")?;
            values.extend_from_within((run - 2) * width..(run - 1) * width);
        } else {
            for _ in 0..width {
                values.push(body.bits(8)? as u8);
            }
        }
    }
    let repeats = body.column(count)?;
    Ok(Runs { values, repeats })
}
