//! The bodies of an entity frame and of its acknowledgement.

use super::{Base, Record, Steps, WINDOW};
use crate::delta::wire::{BitReader, BitWriter, FrameError, require, unzigzag, zigzag};
use crate::ids::EntityId;

/// What a frame says before its records.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub sequence: u64,
    pub base: u64,
    pub tick: u64,
    /// The digest of the base, or for base 0, which is empty, the bits of the step.
    pub witness: u64,
    /// Whether the limit kept nothing out.
    pub is_complete: bool,
}

impl Header {
    fn witness_bits(base: u64) -> u32 {
        if base == 0 { 64 } else { 32 }
    }

    pub fn write(&self, out: &mut BitWriter) {
        out.number(self.sequence);
        out.number(self.sequence - self.base);
        out.number(self.tick);
        out.bits(self.witness, Self::witness_bits(self.base));
        out.flag(self.is_complete);
    }

    pub fn read(body: &mut BitReader<'_>) -> Result<Self, FrameError> {
        let (sequence, lead) = (body.number()?, body.number()?);
        let is_near = (1..=WINDOW.min(sequence)).contains(&lead);
        require(is_near, "its base is not one of the 64 frames before it")?;
        let base = sequence - lead;
        Ok(Self {
            sequence,
            base,
            tick: body.number()?,
            witness: body.bits(Self::witness_bits(base))?,
            is_complete: body.flag()?,
        })
    }
}

/// What the first entity that is not in the base has its position counted from.
fn origin(base: &Base) -> Steps {
    base.entities.first().map_or([0; 3], |it| it.1)
}

/// Writes records that are sorted by id. One about an entity of the base names it by its rank
/// there, and gives its move. Any other names it by id, and counts from the one before it.
pub(super) fn write_records(out: &mut BitWriter, base: &Base, records: &[Record]) {
    let [mut moved, mut placed, mut left, mut withdrawn] = [const { Vec::new() }; 4];
    let [mut moves, mut places] = [const { Vec::new() }; 2];
    let between =
        |from: Steps, to: Steps| [0, 1, 2].map(|it| zigzag(to[it].wrapping_sub(from[it])));
    let mut previous = origin(base);
    for record in records {
        match (base.rank(record.id), record.to) {
            (Some(rank), Some(to)) => {
                moved.push(rank as u64);
                moves.push(between(base.entities[rank].1, to));
            }
            (None, Some(to)) => {
                placed.push(record.id.get());
                places.push(between(std::mem::replace(&mut previous, to), to));
            }
            (Some(rank), None) => left.push(rank as u64),
            (None, None) => withdrawn.push(record.id.get()),
        }
    }
    for (names, offsets) in [(moved, moves), (placed, places)] {
        out.rising(&names);
        for axis in 0..3 {
            out.column(&Vec::from_iter(offsets.iter().map(|it| it[axis])));
        }
    }
    out.rising(&left);
    out.rising(&withdrawn);
}

/// Reads records, and sorts them by id.
pub(super) fn read_records(
    body: &mut BitReader<'_>,
    base: &Base,
) -> Result<Vec<Record>, FrameError> {
    let known = |rank: u64| {
        let entity = usize::try_from(rank)
            .ok()
            .and_then(|it| base.entities.get(it));
        entity.ok_or(FrameError::Malformed("a rank is past the end of its base"))
    };
    let unknown = |id: u64| {
        let id = EntityId::new(id);
        require(
            base.rank(id).is_none(),
            "an entity of its base is named by id",
        )
        .map(|()| id)
    };
    let shifted = |from: Steps, by: Steps| [0, 1, 2].map(|it| from[it].wrapping_add(by[it]));
    let mut records = Vec::new();
    for (rank, offset) in read_offsets(body)? {
        let &(id, from) = known(rank)?;
        let to = Some(shifted(from, offset));
        records.push(Record { id, to });
    }
    let mut previous = origin(base);
    for (id, offset) in read_offsets(body)? {
        previous = shifted(previous, offset);
        let (id, to) = (unknown(id)?, Some(previous));
        records.push(Record { id, to });
    }
    for rank in body.rising()? {
        let id = known(rank)?.0;
        records.push(Record { id, to: None });
    }
    for id in body.rising()? {
        let id = unknown(id)?;
        records.push(Record { id, to: None });
    }
    records.sort_by_key(|it| it.id);
    let are_distinct = records.is_sorted_by(|a, b| a.id < b.id);
    require(are_distinct, "it names an entity twice")?;
    Ok(records)
}

/// Reads a list of names, and a column for each axis.
fn read_offsets(
    body: &mut BitReader<'_>,
) -> Result<impl Iterator<Item = (u64, Steps)> + use<>, FrameError> {
    let names = body.rising()?;
    let len = names.len();
    let axes = [body.column(len)?, body.column(len)?, body.column(len)?];
    let offsets = (0..len).map(move |row| axes.each_ref().map(|axis| unzigzag(axis[row])));
    Ok(names.into_iter().zip(offsets))
}

/// Which frames a receiver has applied.
#[derive(Clone, Copy, Debug)]
pub(super) struct Acknowledgement {
    /// The last that it applied, or 0.
    pub latest: u64,
    /// Bit `n` is set if it passed over frame `latest - 1 - n`, and that comes after its base.
    pub missed: u64,
}

impl Acknowledgement {
    /// Whether it applied a frame that comes after its base.
    pub fn covers(&self, sequence: u64) -> bool {
        match self.latest.checked_sub(sequence) {
            None => false,
            Some(age) => age == 0 || self.missed >> (age - 1) & 1 == 0,
        }
    }

    pub fn write(&self, out: &mut BitWriter) {
        out.number(self.latest);
        out.number(self.missed);
    }

    pub fn read(body: &mut BitReader<'_>) -> Result<Self, FrameError> {
        let (latest, missed) = (body.number()?, body.number()?);
        Ok(Self { latest, missed })
    }
}
