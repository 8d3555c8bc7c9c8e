//! A stream of bits, lowest first, and its two codes: *numbers* and *columns*.
//!
//! A column is a list of values with an *order*. A value of at most that many bits is a one and
//! then that many bits. A value that is `n` bits longer is `n` zeros, a one, and all its bits but
//! the highest. So a column costs little more than its typical value needs, and no value is too large.

use super::{FrameError, require};

const ORDER_BITS: u32 = 6;
/// In place of an order: every value is zero, and none is written. A flat world's third axis is so.
const ALL_ZERO: u32 = (1 << ORDER_BITS) - 1;

/// Maps 0, -1, 1, -2… to 0, 1, 2, 3…, so that a small difference has few bits.
pub(in crate::delta) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

pub(in crate::delta) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

fn length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// The order that makes a column shortest.
fn best_order(values: &[u64]) -> u32 {
    let mut counts = [0_u64; 65];
    values
        .iter()
        .for_each(|&it| counts[length(it) as usize] += 1);
    let shortest = counts.iter().position(|&it| it > 0).unwrap_or(0) as u32;
    let longest = counts.iter().rposition(|&it| it > 0).unwrap_or(0) as u32;
    let cost = |order: u32| -> u64 {
        let bits = |length: u32| {
            if length <= order {
                order + 1
            } else {
                2 * length - order
            }
        };
        (shortest..=longest)
            .map(|it| counts[it as usize] * u64::from(bits(it)))
            .sum()
    };
    let orders = shortest.saturating_sub(1)..=longest;
    (orders
        .map(|it| it.min(ALL_ZERO - 1))
        .min_by_key(|&it| cost(it)))
    .unwrap_or(0)
}

#[derive(Debug, Default)]
pub(in crate::delta) struct BitWriter {
    bytes: Vec<u8>,
    /// The bits that do not fill a word yet, and their number.
    waiting: u128,
    count: u32,
}

impl BitWriter {
    /// Writes the lowest `count` bits of `value`, at most 64.
    #[inline]
    pub fn bits(&mut self, value: u64, count: u32) {
        self.waiting |= (u128::from(value) & ((1 << count) - 1)) << self.count;
        self.count += count;
        if self.count >= 64 {
            self.bytes.extend((self.waiting as u64).to_le_bytes());
            (self.waiting, self.count) = (self.waiting >> 64, self.count - 64);
        }
    }

    pub fn flag(&mut self, value: bool) {
        self.bits(value.into(), 1);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.bits(byte.into(), 8));
    }

    /// Writes groups of seven bits, lowest first, each with a flag that says whether more follow.
    pub fn number(&mut self, mut value: u64) {
        loop {
            self.bits(value, 7);
            value >>= 7;
            self.flag(value != 0);
            if value == 0 {
                return;
            }
        }
    }

    /// Writes a column whose length the reader will know.
    pub fn column(&mut self, values: &[u64]) {
        match values.iter().any(|&it| it != 0) {
            false if values.is_empty() => {}
            false => self.bits(ALL_ZERO.into(), ORDER_BITS),
            true => self.values(values),
        }
    }

    /// Writes a rising list: its length, and a column of the gaps before its members. The gaps are
    /// written even if all are zero, so that a list cannot be longer than its datagram has bits.
    pub fn rising(&mut self, members: &[u64]) {
        self.number(members.len() as u64);
        let starts = std::iter::once(0).chain(members.iter().map(|it| it.wrapping_add(1)));
        let gaps = Vec::from_iter(members.iter().zip(starts).map(|(it, start)| it - start));
        if !gaps.is_empty() {
            self.values(&gaps);
        }
    }

    fn values(&mut self, values: &[u64]) {
        let order = best_order(values);
        self.bits(order.into(), ORDER_BITS);
        for &value in values {
            let extra = length(value).saturating_sub(order);
            self.bits(0, extra);
            self.flag(true);
            self.bits(value, order + extra.saturating_sub(1));
        }
    }

    /// The bytes, the last of them filled up with zeros.
    pub fn finish(mut self) -> Vec<u8> {
        let rest = self.count.div_ceil(8) as usize;
        self.bytes.extend(&self.waiting.to_le_bytes()[..rest]);
        self.bytes
    }
}

/// Reads what a [`BitWriter`] wrote, or anything else without a panic.
#[derive(Debug)]
pub(in crate::delta) struct BitReader<'a> {
    bytes: &'a [u8],
    /// The bits that were taken from `bytes` but not read yet, and their number, which is below 8.
    waiting: u128,
    count: u32,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            waiting: 0,
            count: 0,
        }
    }

    /// Whether every byte has been begun.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Passes over the zeros that fill up a byte.
    pub fn align(&mut self) -> Result<(), FrameError> {
        require(self.bits(self.count)? == 0, "its padding is not zero")
    }

    /// Reads at most 64 bits.
    #[inline]
    pub fn bits(&mut self, count: u32) -> Result<u64, FrameError> {
        while self.count < count {
            let byte =
                (self.bytes.split_off_first()).ok_or(FrameError::Malformed("it ends early"))?;
            self.waiting |= u128::from(*byte) << self.count;
            self.count += 8;
        }
        let value = self.waiting & ((1 << count) - 1);
        (self.waiting, self.count) = (self.waiting >> count, self.count - count);
        Ok(value as u64)
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool, FrameError> {
        Ok(self.bits(1)? == 1)
    }

    pub fn number(&mut self) -> Result<u64, FrameError> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let group = self.bits(7)?;
            require(length(group) + shift <= u64::BITS, TOO_LARGE)?;
            value |= group << shift;
            if !self.flag()? {
                return Ok(value);
            }
        }
        Err(FrameError::Malformed(TOO_LARGE))
    }

    /// Reads a column. `len` must count things that have been read already, and not be a mere claim.
    pub fn column(&mut self, len: usize) -> Result<Vec<u64>, FrameError> {
        match len {
            0 => Ok(Vec::new()),
            _ => match self.bits(ORDER_BITS)? as u32 {
                ALL_ZERO => Ok(vec![0; len]),
                order => (0..len).map(|_| self.value(order)).collect(),
            },
        }
    }

    /// Reads a rising list. It grows as it is read, since its stated length may be a lie.
    pub fn rising(&mut self) -> Result<Vec<u64>, FrameError> {
        let (len, mut members) = (self.number()?, Vec::new());
        if len > 0 {
            let order = self.bits(ORDER_BITS)? as u32;
            require(order != ALL_ZERO, "a list has no order")?;
            let mut start = Some(0_u64);
            for _ in 0..len {
                let gap = self.value(order)?;
                let member = start.and_then(|start| start.checked_add(gap));
                let member = member.ok_or(FrameError::Malformed(TOO_LARGE))?;
                members.push(member);
                start = member.checked_add(1);
            }
        }
        Ok(members)
    }

    #[inline]
    fn value(&mut self, order: u32) -> Result<u64, FrameError> {
        let mut length = order;
        while !self.flag()? {
            length += 1;
            require(length <= u64::BITS, TOO_LARGE)?;
        }
        match length > order {
            true => Ok(1 << (length - 1) | self.bits(length - 1)?),
            false => self.bits(order),
        }
    }
}

const TOO_LARGE: &str = "a number has more than 64 bits";
