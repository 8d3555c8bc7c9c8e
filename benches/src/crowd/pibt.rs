//! The baseline: priority inheritance with backtracking (PIBT; Okumura et al., 2022) over exact
//! distances, with the swap operation of its later versions.

use std::cmp::Reverse;

use fastrand::Rng;
use smallvec::SmallVec;

use super::{Floor, Movers, Spot};

#[derive(Debug)]
struct Walker {
    at: Spot,
    goal: Spot,
    /// The ticks since it was last given a goal. The oldest decides first.
    age: u32,
    /// Where it will stand after this tick, once that is decided.
    next: Option<Spot>,
}

/// Agents that are moved by plain PIBT.
#[derive(Debug)]
pub struct Pibt<'a> {
    floor: &'a Floor,
    walkers: Vec<Walker>,
    /// By tile, who stands there.
    standing: Vec<Option<usize>>,
    /// By tile, whether someone will stand there after this tick.
    claimed: Vec<bool>,
    rng: Rng,
}

/// What lies beyond a tile, for one who enters it from a given side.
enum Beyond {
    DeadEnd,
    Corridor(Spot),
    Junction,
}

impl<'a> Pibt<'a> {
    /// Agents that stand on `starts`. The seed breaks ties between equally good steps.
    pub fn new(floor: &'a Floor, starts: &[Spot], seed: u64) -> Self {
        let mut standing = vec![None; floor.spots().len()];
        (starts.iter().enumerate()).for_each(|(agent, &at)| standing[at] = Some(agent));
        let walker = |&at: &Spot| Walker {
            at,
            goal: at,
            age: 0,
            next: None,
        };
        Self {
            floor,
            walkers: starts.iter().map(walker).collect(),
            claimed: vec![false; standing.len()],
            standing,
            rng: Rng::with_seed(seed),
        }
    }

    fn steps_left(&self, agent: usize, from: Spot) -> u16 {
        self.floor.steps(from, self.walkers[agent].goal)
    }

    fn undecided_on(&self, spot: Spot) -> Option<usize> {
        self.standing[spot].filter(|&agent| self.walkers[agent].next.is_none())
    }

    fn claim(&mut self, agent: usize, spot: Spot) {
        self.walkers[agent].next = Some(spot);
        self.claimed[spot] = true;
    }

    /// Finds an agent its next tile, and returns whether there was one. If not, it stays.
    fn decide(&mut self, agent: usize) -> bool {
        let at = self.walkers[agent].at;
        let mut choices = SmallVec::<[Spot; 5]>::from_slice(self.floor.neighbours(at));
        choices.push(at);
        self.rng.shuffle(&mut choices);
        choices.sort_by_key(|&to| self.steps_left(agent, to));
        // To trade places with a partner, it backs away and draws the partner after it.
        let partner = self.partner(agent, choices[0]);
        if partner.is_some() {
            choices.reverse();
        }
        for (rank, to) in choices.into_iter().enumerate() {
            let comes_here = |other: usize| self.walkers[other].next == Some(at);
            if self.claimed[to] || self.standing[to].is_some_and(comes_here) {
                continue;
            }
            self.claim(agent, to);
            if (self.undecided_on(to)).is_some_and(|other| !self.decide(other)) {
                continue;
            }
            if let Some(partner) = partner
                && rank == 0
                && self.walkers[partner].next.is_none()
                && !self.claimed[at]
            {
                self.claim(partner, at);
            }
            return true;
        }
        self.claim(agent, at);
        false
    }

    /// The neighbour with which an agent must trade places before its best step is of any use:
    /// the one ahead, or one that would follow it into a corridor and then need to get past.
    fn partner(&self, agent: usize, best: Spot) -> Option<usize> {
        let at = self.walkers[agent].at;
        if best == at {
            return None;
        }
        let ahead = self.undecided_on(best);
        let sides = self.floor.neighbours(at).iter().filter(|&&it| it != best);
        let mut followers = sides.filter_map(|&side| self.standing[side]);
        (ahead.filter(|&other| self.pushing_fails(agent, other, [at, best])))
            .or_else(|| followers.find(|&other| self.pushing_fails(other, agent, [at, best])))
            .filter(|_| self.leads_to_junction([best, at]))
    }

    /// Whether `pusher`, driving `pushed` ahead of it from these two tiles, would meet no junction
    /// before it stops, and leave the other wanting to get back past it.
    fn pushing_fails(
        &self,
        pusher: usize,
        pushed: usize,
        [mut rear, mut front]: [Spot; 2],
    ) -> bool {
        let gains = |agent, from, to| self.steps_left(agent, to) < self.steps_left(agent, from);
        while gains(pusher, rear, front) {
            match self.beyond(rear, front) {
                Beyond::Junction => return false,
                Beyond::DeadEnd => break,
                Beyond::Corridor(next) => (rear, front) = (front, next),
            }
        }
        let needs_the_room = rear == self.walkers[pusher].goal || gains(pusher, rear, front);
        needs_the_room && gains(pushed, front, rear)
    }

    /// Whether two agents that walk on in file from these tiles come to a place to pass.
    fn leads_to_junction(&self, [first, mut front]: [Spot; 2]) -> bool {
        let mut rear = first;
        while front != first {
            match self.beyond(rear, front) {
                Beyond::Junction => return true,
                Beyond::DeadEnd => return false,
                Beyond::Corridor(next) => (rear, front) = (front, next),
            }
        }
        false
    }

    fn beyond(&self, rear: Spot, front: Spot) -> Beyond {
        // A niche in which someone stands on their goal is no way out.
        let is_full_niche = |spot: Spot| {
            let is_home = |agent: usize| self.walkers[agent].goal == spot;
            self.floor.neighbours(spot).len() == 1 && self.standing[spot].is_some_and(is_home)
        };
        let around = self.floor.neighbours(front).iter().copied();
        let mut exits = around.filter(|&spot| spot != rear && !is_full_niche(spot));
        match (exits.next(), exits.next()) {
            (None, _) => Beyond::DeadEnd,
            (Some(next), None) => Beyond::Corridor(next),
            _ => Beyond::Junction,
        }
    }
}

impl Movers for Pibt<'_> {
    fn send(&mut self, agent: usize, goal: [i32; 2]) {
        let walker = &mut self.walkers[agent];
        walker.goal = self.floor.spot(goal).expect("goals are open tiles");
        walker.age = 0;
    }

    fn tick(&mut self) {
        let mut order: Vec<usize> = (0..self.walkers.len()).collect();
        order.sort_by_key(|&agent| Reverse(self.walkers[agent].age));
        for agent in order {
            if self.walkers[agent].next.is_none() {
                self.decide(agent);
            }
        }
        self.standing.fill(None);
        self.claimed.fill(false);
        for (agent, walker) in self.walkers.iter_mut().enumerate() {
            walker.at = walker.next.take().expect("everyone has decided");
            walker.age += 1;
            self.standing[walker.at] = Some(agent);
        }
    }

    fn tile(&self, agent: usize) -> [i32; 2] {
        self.floor.tile(self.walkers[agent].at)
    }
}
