//! What colonists do next. It is all plain data, and so is saved as it is.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tierra::agent::EventKind;
use tierra::sim::EntityId;
use tierra_support::Colour;

use crate::land::{Place, Tile};

/// What a colonist hauls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Trade {
    Timber,
    Grain,
    Water,
    Ore,
}

impl Trade {
    /// Every trade.
    pub const ALL: [Self; 4] = [Self::Timber, Self::Grain, Self::Water, Self::Ore];

    /// A colonist's trade follows from its id.
    pub(crate) fn of(id: EntityId) -> Self {
        Self::ALL[(id.get() % 4) as usize]
    }

    /// The colour of its colonists, yards and trails.
    pub fn colour(self) -> Colour {
        [
            [96, 226, 140],
            [255, 204, 84],
            [88, 184, 255],
            [255, 116, 150],
        ][self as usize]
    }
}

/// The errands of a shift: from a yard to a depot three times, and then home.
const SHIFT: u64 = 7;

pub(crate) enum Errand {
    Fetch,
    Deliver,
    Rest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Colonist {
    pub home: Tile,
    /// The tile that it has been sent to, if it is only one.
    pub goal: Option<Tile>,
    /// The errands that it has begun.
    errands: u64,
    /// When it begins the next.
    due: Option<u64>,
}

impl Colonist {
    pub fn new(home: Tile, goal: Option<Tile>, errands: u64) -> Self {
        let due = None;
        Self {
            home,
            goal,
            errands,
            due,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Hauling {
    pub seed: u64,
    /// There are none in a scenario, whose agents keep their one goal.
    pub places: Vec<Place>,
    pub colonists: Vec<Colonist>,
    pub arrivals: u64,
    /// Each `due`, with its colonist.
    agenda: BTreeSet<(u64, usize)>,
}

impl Hauling {
    pub fn new(seed: u64, places: Vec<Place>, colonists: Vec<Colonist>) -> Self {
        Self {
            seed,
            places,
            colonists,
            arrivals: 0,
            agenda: BTreeSet::new(),
        }
    }

    /// Whether each place has a tile, and the agenda names only colonists. A file may not.
    pub fn is_sound(&self) -> bool {
        self.places.iter().all(|it| !it.tiles.is_empty())
            && self.agenda.iter().all(|it| it.1 < self.colonists.len())
    }

    pub fn is_scenario(&self) -> bool {
        self.places.is_empty()
    }

    pub fn set_due(&mut self, who: usize, due: Option<u64>) {
        if let Some(old) = std::mem::replace(&mut self.colonists[who].due, due) {
            self.agenda.remove(&(old, who));
        }
        self.agenda.extend(due.map(|due| (due, who)));
    }

    /// A colonist whose wait is over.
    pub fn pop_due(&mut self, now: u64) -> Option<usize> {
        let (_, who) = *self.agenda.first().filter(|it| it.0 <= now)?;
        self.agenda.pop_first();
        self.colonists[who].due = None;
        Some(who)
    }

    /// Begins a colonist's next errand.
    pub fn next_errand(&mut self, who: usize) -> Errand {
        let colonist = &mut self.colonists[who];
        colonist.errands += 1;
        let errand = colonist.errands % SHIFT;
        colonist.goal = (errand == 0).then_some(colonist.home);
        match errand {
            0 => Errand::Rest,
            1 | 3 | 5 => Errand::Fetch,
            _ => Errand::Deliver,
        }
    }

    /// Takes a colonist off its errand. It begins the next when its new order is done.
    pub fn interrupt(&mut self, who: usize) {
        self.colonists[who].goal = None;
        self.set_due(who, None);
    }

    /// Takes in an agent's event, and returns whether the colonist now goes to sleep.
    pub fn hear(&mut self, who: usize, event: EventKind, now: u64) -> bool {
        let colonist = &self.colonists[who];
        let is_home = colonist.goal == Some(colonist.home);
        let mut rng = crate::dice(!self.seed, who as u64, now);
        let (wait, sleeps) = match event {
            EventKind::Arrived(_) if is_home => (rng.u64(120..300), true),
            EventKind::Arrived(_) | EventKind::Contact(_) => (rng.u64(2..8), false),
            EventKind::FellShort(_) | EventKind::Escaped => (20, false),
            // The agent tries again by itself whenever a fence opens, but there is other work.
            EventKind::Unreachable(_) | EventKind::Refused(_) => (60, false),
            _ => return false,
        };
        self.arrivals += u64::from(matches!(
            event,
            EventKind::Arrived(_) | EventKind::Contact(_)
        ));
        if !self.is_scenario() {
            self.set_due(who, Some(now + wait));
        }
        sleeps && !self.is_scenario()
    }
}
