//! Who stands on the cells of shared layers: a doubly linked list for each cell, so that a step
//! takes the same time however many share its tiles.
//!
//! The order of a list follows the order of arrival, which is not saved, so no result may.

use crate::ids::AgentIndex;
use crate::util::{IdVec, bytes};

const NONE: u32 = u32::MAX;

/// One agent's place on one cell.
#[derive(Clone, Copy, Debug)]
struct Seat {
    agent: AgentIndex,
    cell: u32,
    before: u32,
    after: u32,
    /// The next seat of the same agent, which has several if it is large.
    sibling: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Throngs {
    seats: Vec<Seat>,
    vacant: Vec<u32>,
    /// One seat of each agent that has any.
    by_agent: IdVec<AgentIndex, u32>,
}

impl Throngs {
    /// Seats an agent before the first seat of a cell, and returns the new first one.
    #[inline]
    pub fn join(&mut self, agent: AgentIndex, cell: u32, first: Option<u32>) -> u32 {
        let number = self.vacant.pop().unwrap_or(self.seats.len() as u32);
        let seat = Seat {
            agent,
            cell,
            before: NONE,
            after: first.unwrap_or(NONE),
            sibling: std::mem::replace(self.by_agent.grow_to(agent, NONE), number),
        };
        match self.seats.get_mut(number as usize) {
            Some(vacant) => *vacant = seat,
            None => self.seats.push(seat),
        }
        if let Some(first) = first {
            self.seats[first as usize].before = number;
        }
        number
    }

    /// Frees an agent's seats, and reports each cell that has another first seat now, or none.
    #[inline]
    pub fn leave(&mut self, agent: AgentIndex, mut set_first: impl FnMut(u32, Option<u32>)) {
        let mut number = std::mem::replace(self.by_agent.grow_to(agent, NONE), NONE);
        while let Some(&seat) = self.seats.get(number as usize) {
            if let Some(after) = self.seats.get_mut(seat.after as usize) {
                after.before = seat.before;
            }
            match self.seats.get_mut(seat.before as usize) {
                Some(before) => before.after = seat.after,
                None => set_first(seat.cell, Some(seat.after).filter(|&it| it != NONE)),
            }
            self.vacant.push(number);
            number = seat.sibling;
        }
    }

    /// The agents of the list that begins with a seat.
    #[inline]
    pub fn from(&self, first: Option<u32>) -> impl Iterator<Item = AgentIndex> {
        let seat = |number: u32| self.seats.get(number as usize);
        std::iter::successors(first.and_then(seat), move |it| seat(it.after)).map(|it| it.agent)
    }

    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub fn cells_of(&self, agent: AgentIndex) -> impl Iterator<Item = u32> {
        let seat = |number: u32| self.seats.get(number as usize);
        let first = self.by_agent.get(agent).and_then(|&it| seat(it));
        std::iter::successors(first, move |it| seat(it.sibling)).map(|it| it.cell)
    }

    /// How many seats are taken beyond the first of each cell.
    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub fn surplus(&self) -> usize {
        let mut is_extra = Vec::from_iter(self.seats.iter().map(|it| it.before != NONE));
        (self.vacant.iter()).for_each(|&it| is_extra[it as usize] = false);
        is_extra.into_iter().filter(|&it| it).count()
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.seats) + bytes(&self.vacant) + self.by_agent.bytes()
    }
}
