//! The steps that an agent has yet to take.
//!
//! A route always starts on its agent's tile. An agent that leaves it [bends](Bend) it at once, so
//! no agent is ever lost, and a crowd needs no new searches.

use super::compass::{Compass, Direction, NOWHERE, TRANSITION};
use crate::path::Path;
use crate::tile::{Bounds, Coord};
use crate::util::prefetch;

/// The most steps of a route that may be bent before the planner has to file it again.
pub(super) const MOST_BENT: u8 = 32;
/// The bytes of a transition: its marker, and the tile that it leads to.
const TRANSITION_BYTES: usize = 13;
/// Bytes that are left free in front of a route, for the steps back from being pushed.
const HEADROOM: usize = 4;
/// A route gives back the memory of the steps behind it once they are more than these, and more than
/// those ahead.
const MOST_WALKED: usize = 32;
/// How far along its route an agent reads in a usual turn.
const PREFETCHED: usize = 24;

/// A byte for each step, which is its direction.
#[derive(Clone, Debug)]
pub(super) struct Route {
    bytes: Box<[u8]>,
    /// Where the steps that are still ahead begin.
    at: u32,
    /// The first of them, so that most steps need not wait for `bytes` to be loaded.
    run: Run,
    /// How many of the steps ahead may differ from those that the planner gave.
    bent: u8,
    /// How much longer the route is now than it has been at its shortest.
    setback: u8,
    /// Whether the planner has weighed the traffic.
    is_guided: bool,
}

/// A direction in the low four bits, and in the high four how often it is known to repeat.
#[derive(Clone, Copy, Debug)]
struct Run(u8);

impl Run {
    const REPEAT: u8 = 16;

    /// The run that these steps begin with.
    #[inline(always)]
    fn of(steps: &[u8]) -> Self {
        let first = steps.first().copied().unwrap_or(NOWHERE);
        let repeats = match steps.first_chunk() {
            Some(&chunk) => {
                let changes = u128::from_le_bytes(chunk) ^ u128::from_le_bytes([first; 16]);
                (changes >> 8 | 1 << 120).trailing_zeros() as u8 / 8
            }
            None => steps.iter().skip(1).take_while(|&&it| it == first).count() as u8,
        };
        Self(first | (repeats * Self::REPEAT))
    }
}

/// How a route goes on after a step off it: it runs beside the old one, and then joins it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bend {
    /// The step off the route stands for so many of its first steps.
    pub skipped: u8,
    /// The steps before this one are walked in the lane beside the route.
    pub joins_at: u8,
    /// The step that joins it, or [`NOWHERE`] if the route itself turns into the lane.
    pub join: Direction,
    /// Whether that step stands for the route's own.
    pub replaces: bool,
}

impl Bend {
    /// How many more steps the trip takes than it would have on the route.
    #[inline]
    pub fn delay(self) -> u8 {
        let gained = self.skipped + u8::from(self.replaces);
        (1 + u8::from(self.join != NOWHERE)).saturating_sub(gained)
    }
}

impl Route {
    pub fn new(steps: &[u8]) -> Self {
        let headroom = if steps.is_empty() { 0 } else { HEADROOM };
        Self {
            bytes: [&[NOWHERE; HEADROOM][..headroom], steps].concat().into(),
            at: headroom as u32,
            run: Run::of(steps),
            bent: 0,
            setback: 0,
            is_guided: false,
        }
    }

    /// The direction of the next step, or [`NOWHERE`] at the end.
    #[inline(always)]
    pub fn next(&self) -> Direction {
        self.run.0 % Run::REPEAT
    }

    #[inline(always)]
    pub fn ahead(&self) -> &[u8] {
        &self.bytes[self.at as usize..]
    }

    /// Whether the next [`step`](Self::step) has to read the bytes.
    #[inline(always)]
    pub fn may_turn(&self) -> bool {
        self.run.0 < Run::REPEAT
    }

    /// Starts to load the next steps.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.bytes, self.at as usize);
        prefetch(&self.bytes, self.at as usize + PREFETCHED);
    }

    /// The number of steps ahead, in which a transition counts as several.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.bytes.len() - self.at as usize
    }

    /// Takes the next step, which is not a transition, of a route without a setback.
    #[inline(always)]
    pub fn step(&mut self) {
        self.bent = self.bent.saturating_sub(1);
        match self.run.0.checked_sub(Run::REPEAT) {
            Some(rest) => (self.at, self.run) = (self.at + 1, Run(rest)),
            None => self.go_to(self.at as usize + 1),
        }
    }

    /// Takes the steps in so many bytes, and returns whether the route has never been shorter.
    #[inline]
    pub fn skip(&mut self, bytes: usize) -> bool {
        let taken = u8::try_from(bytes).unwrap_or(u8::MAX);
        let is_progress = taken > self.setback;
        self.bent = self.bent.saturating_sub(taken);
        self.setback = self.setback.saturating_sub(taken);
        self.go_to(self.at as usize + bytes);
        is_progress
    }

    /// Takes the next step of any kind, and returns as [`skip`](Self::skip) does.
    #[inline]
    pub fn advance(&mut self) -> bool {
        if self.next() == TRANSITION {
            return self.skip(TRANSITION_BYTES);
        }
        let is_progress = self.setback == 0;
        self.setback = self.setback.saturating_sub(1);
        self.step();
        is_progress
    }

    /// Takes a step off the route, and returns as [`skip`](Self::skip) does.
    #[inline]
    pub fn bend(&mut self, bend: Bend) -> bool {
        let (old_len, has_join) = (self.len(), bend.join != NOWHERE);
        self.make_room(1);
        let at = self.at as usize;
        let lane = at + usize::from(bend.skipped)..at + usize::from(bend.joins_at);
        let rest = lane.end + usize::from(bend.replaces);
        let first = rest - usize::from(has_join) - lane.len();
        if first != lane.start {
            self.bytes.copy_within(lane, first);
        }
        if has_join {
            self.bytes[rest - 1] = bend.join;
        }
        self.go_to(first);
        self.note_change(old_len, rest - first)
    }

    /// Puts these steps in front, as the way back to the tile that the agent is leaving.
    pub fn lead_back(&mut self, steps: &[u8]) {
        let old_len = self.len();
        self.make_room(steps.len());
        let first = self.at as usize - steps.len();
        self.bytes[first..][..steps.len()].copy_from_slice(steps);
        self.go_to(first);
        self.note_change(old_len, steps.len());
    }

    pub fn bent(&self) -> u8 {
        self.bent
    }

    /// Declares the steps ahead to be the planner's own.
    pub fn forget_bends(&mut self) {
        self.bent = 0;
    }

    #[inline]
    pub fn setback(&self) -> u8 {
        self.setback
    }

    pub fn set_setback(&mut self, setback: u8) {
        self.setback = setback;
    }

    #[inline]
    pub fn is_guided(&self) -> bool {
        self.is_guided
    }

    pub fn set_guided(&mut self, is_guided: bool) {
        self.is_guided = is_guided;
    }

    /// Adds the steps ahead to `packed`, and hands over its memory. It keeps only their number.
    #[cfg(feature = "serde")]
    pub fn stow(&mut self, packed: &mut Vec<u8>) -> Box<[u8]> {
        packed.extend_from_slice(self.ahead());
        self.at = self.len() as u32;
        self.surrender()
    }

    #[cfg(feature = "serde")]
    pub fn surrender(&mut self) -> Box<[u8]> {
        std::mem::take(&mut self.bytes)
    }

    /// Takes its steps back off the front of `packed`. It keeps `memory` if that ends with them, as it
    /// does unless the route has been bent or replaced.
    #[cfg(feature = "serde")]
    pub fn fill(&mut self, packed: &mut &[u8], memory: Box<[u8]>, is_own: bool) {
        let steps;
        (steps, *packed) = packed.split_at(self.at as usize);
        self.bytes = match is_own || memory.ends_with(steps) {
            true => memory,
            false => Self::new(steps).bytes,
        };
        self.at = (self.bytes.len() - steps.len()) as u32;
    }

    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    #[inline(always)]
    fn go_to(&mut self, at: usize) {
        self.at = at as u32;
        self.run = Run::of(&self.bytes[at..]);
        if at > MOST_WALKED && at > self.len() {
            self.reallocate(HEADROOM);
        }
    }

    /// Moves the steps ahead to memory of their own size, with so much room in front.
    #[cold]
    fn reallocate(&mut self, headroom: usize) {
        let mut bytes = Vec::with_capacity(headroom + self.len());
        bytes.resize(headroom, NOWHERE);
        bytes.extend_from_slice(self.ahead());
        (self.bytes, self.at) = (bytes.into(), headroom as u32);
    }

    #[inline]
    fn make_room(&mut self, bytes: usize) {
        if (self.at as usize) < bytes {
            self.reallocate(bytes + HEADROOM);
        }
    }

    #[inline]
    fn note_change(&mut self, old_len: usize, changed: usize) -> bool {
        let growth = self.len() as isize - old_len as isize;
        let bent = (isize::from(self.bent) + growth).max(changed as isize);
        let setback = isize::from(self.setback) + growth;
        self.bent = bent.min(u8::MAX.into()) as u8;
        self.setback = setback.clamp(0, u8::MAX.into()) as u8;
        setback < 0
    }
}

impl Default for Route {
    fn default() -> Self {
        Self::new(&[])
    }
}

/// One step of a route.
#[derive(Clone, Copy, Debug)]
pub(super) struct RouteStep {
    pub from: Coord,
    pub to: Coord,
    pub direction: Direction,
    /// Where its bytes begin and end among those that were [traced](trace).
    pub start: usize,
    pub end: usize,
}

/// The steps in the bytes of a route that starts on `from`.
#[inline]
pub(super) fn trace<'a>(
    compass: &'a Compass,
    mut from: Coord,
    bytes: &'a [u8],
) -> impl Iterator<Item = RouteStep> + Clone + use<'a> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let direction = *bytes.get(start)?;
        let (to, end) = match direction {
            TRANSITION => {
                let end = start + TRANSITION_BYTES;
                let (axes, _) = bytes.get(start + 1..end)?.as_chunks();
                let to: [i32; 3] = std::array::from_fn(|axis| i32::from_le_bytes(axes[axis]));
                (to.into(), end)
            }
            _ => (compass.step(from, direction), start + 1),
        };
        let step = RouteStep {
            from,
            to,
            direction,
            start,
            end,
        };
        (from, start) = (to, end);
        Some(step)
    })
}

/// A route that starts on `from`, in straight stretches whose tiles lie in one block of this size.
/// Each comes as the place of its first byte, and its last tile. This is much faster than [`trace`].
#[inline]
pub(super) fn outline<'a>(
    compass: &'a Compass,
    mut from: Coord,
    bytes: &'a [u8],
    block_bits: u32,
) -> impl Iterator<Item = (usize, Coord)> + use<'a> {
    let mut start = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let rest = &bytes[start..];
            let step = trace(compass, from, rest).next()?;
            let room = compass.steps_within_block(step.to, step.direction, block_bits);
            let repeats = room.min((Run::of(rest).0 / Run::REPEAT).into());
            from = (step.to).offset(compass.offset(step.direction).map(|it| it * repeats));
            let next = start + step.end + repeats as usize;
            Some((std::mem::replace(&mut start, next), from))
        },
    )
}

/// As [`trace`], but only the steps that begin or end in or next to an area. It is quick, because
/// a walk that is so many tiles from there cannot get there in fewer steps, unless the map has
/// transitions. If it has none, steps after one that it used to have may be left out.
pub(super) fn steps_near<'a>(
    compass: &'a Compass,
    mut from: Coord,
    bytes: &'a [u8],
    area: Bounds,
    has_transitions: bool,
) -> impl Iterator<Item = RouteStep> + use<'a> {
    let mut start = 0;
    let gap = move |tile: Coord| {
        let [tile, min, max] = [tile, area.min(), area.max()].map(Coord::to_array);
        let nearest: [i32; 3] = std::array::from_fn(|axis| tile[axis].clamp(min[axis], max[axis]));
        super::compass::span(tile.into(), nearest.into()) as usize
    };
    std::iter::from_fn(move || {
        loop {
            let (rest, far) = (&bytes[start..], gap(from).saturating_sub(2));
            if far >= rest.len() && !has_transitions {
                return None;
            }
            for &direction in rest.iter().take(far).take_while(|&&it| it != TRANSITION) {
                (from, start) = (compass.step(from, direction), start + 1);
            }
            let step = trace(compass, from, &bytes[start..]).next()?;
            let step = RouteStep {
                start,
                end: start + step.end,
                ..step
            };
            (from, start) = (step.to, step.end);
            if gap(step.from).min(gap(step.to)) <= 1 {
                return Some(step);
            }
        }
    })
}

/// Appends the bytes of one step.
#[inline]
pub(super) fn push_step(bytes: &mut Vec<u8>, direction: Direction, to: Coord) {
    bytes.push(direction);
    if direction == TRANSITION {
        bytes.extend(to.to_array().into_iter().flat_map(i32::to_le_bytes));
    }
}

/// Appends the bytes of a path's steps.
pub(super) fn push_path(bytes: &mut Vec<u8>, compass: &Compass, path: &Path) {
    let mut from = path.cursor();
    while let Some((to, is_transition)) = path.stride(from, u16::MAX) {
        if is_transition {
            push_step(bytes, TRANSITION, to.tile());
        } else {
            let second = path.advance(from).unwrap_or(to).tile();
            let steps = super::compass::span(from.tile(), to.tile()) as usize;
            bytes.resize(bytes.len() + steps, compass.direction(from.tile(), second));
        }
        from = to;
    }
}

/// Whether these bytes are whole steps.
#[cfg(feature = "serde")]
pub(super) fn is_well_formed(mut bytes: &[u8]) -> bool {
    while let Some(&direction) = bytes.first() {
        let len = if direction == TRANSITION {
            TRANSITION_BYTES
        } else {
            1
        };
        match bytes.get(len..).filter(|_| direction <= TRANSITION) {
            Some(rest) => bytes = rest,
            None => return false,
        }
    }
    true
}
