//! Priority inheritance with backtracking.
//!
//! An agent claims its best tile. Whoever stands there has to move on first, with the claimant's
//! right of way, and so on down a chain. If the last one finds a free tile, they all move: so a
//! queue advances as one, and a ring rotates. If it finds none it stays, and the one before it
//! tries its next choice. No agent is asked twice in a round, which bounds the work.

use super::board::{DIRECTIONS, Spot, TRANSITION};
use super::choices::{Choice, Motive, RETREAT};
use super::step::URGENCY;
use super::{Engine, Errand, Maps, TICK};
use crate::agent::Status;

/// One agent of a chain.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    agent: u32,
    from: Spot,
    /// Where its choices start in the shared list. Those that are left end where the next link's
    /// start.
    first: usize,
    claim: Option<Choice>,
}

impl Engine {
    /// Moves an agent one step if that is due, along with any that have to make way.
    pub(super) fn take_turn(&mut self, maps: Maps<'_>, agent: u32) {
        let due = self.bodies[agent as usize].ready < self.now() + TICK;
        if !due
            || self.scratch.decided.contains(agent)
            || !self.minds[agent as usize].status.has_route()
        {
            return;
        }
        if self.minds[agent as usize].urgency <= URGENCY
            && let Some((to, oncoming)) = self.opening(maps, agent)
        {
            return self.pass(maps, agent, to, oncoming);
        }
        let mut may_turn = true;
        let ahead = loop {
            let (mut pilot, body, mind) = self.pilot(maps, agent);
            let Some(ahead) = pilot.ahead(body, &mind.leg) else {
                if body.heading == TRANSITION {
                    return self.replan(agent);
                }
                match self.steer(maps, agent) {
                    true => continue,
                    false => return,
                }
            };
            if pilot.board.is_clear(ahead.cell) {
                return self.pass(maps, agent, ahead, None);
            }
            if !(std::mem::take(&mut may_turn)
                && pilot.cut_corner(body, &mut mind.leg, &mind.route))
            {
                break ahead;
            }
            if !self.steer(maps, agent) {
                return;
            }
        };
        if !self.stop_short(maps, agent) {
            self.contend(maps, agent, ahead);
        }
    }

    /// Takes a step that counts as the next on its heading, and so does any agent that was there.
    #[inline]
    fn pass(&mut self, maps: Maps<'_>, agent: u32, to: Spot, oncoming: Option<u32>) {
        let from = self.bodies[agent as usize].spot();
        self.board.lift(from.cell);
        for (agent, to) in [(agent, to)]
            .into_iter()
            .chain(oncoming.map(|it| (it, from)))
        {
            self.board.put(to.cell, agent);
            self.scratch.decided.insert(agent);
            self.commit(
                maps,
                agent,
                to,
                (self.bodies[agent as usize].heading, false),
            );
        }
    }

    fn contend(&mut self, maps: Maps<'_>, root: u32, ahead: Spot) {
        let from = self.bodies[root as usize].spot();
        let blocker = self.board.occupant(ahead.cell);
        let behind_fixture = self.is_fixture(ahead, root);
        self.scratch.decided.insert(root);
        let trapped = blocker.filter(|&other| {
            !self.settings.swaps
                && !behind_fixture
                && self.would_trap(maps, root, other, from, ahead)
        });
        let motive = match trapped {
            None => Motive::Advance,
            Some(_) if self.has_room_behind(maps, root, ahead, from) => {
                Motive::Withdraw(ahead.cell)
            }
            Some(_) => return self.stall(root, false),
        };
        self.board.lift(from.cell);
        self.add_link(maps, root, motive);
        if !self.find_room(maps, root) {
            return self.stall(root, behind_fixture);
        }

        let mut chain = std::mem::take(&mut self.scratch.chain);
        // The one that it backs away from follows, or the two would only dither.
        if let Some(other) = trapped.filter(|&other| self.may_push(root, other))
            && self.board.is_clear(from.cell)
            && let Some(claim) = self.step_between(maps, other, from)
        {
            self.scratch.decided.insert(other);
            self.board.lift(ahead.cell);
            self.board.put(from.cell, other);
            chain.push(Link {
                agent: other,
                from: ahead,
                first: 0,
                claim: Some(claim),
            });
        }
        let (mut contested, mut claimed_goal) = (false, false);
        for Link { agent, claim, .. } in chain.drain(..) {
            let Some(claim) = claim else { continue };
            let mind = &mut self.minds[agent as usize];
            if claimed_goal && mind.status == Status::Arrived {
                mind.errand = Errand::Done;
            }
            claimed_goal = mind.status.has_route() && mind.route.end() == claim.to.tile;
            contested |= claim.retreat;
            self.commit(maps, agent, claim.to, (claim.direction, claim.retreat));
        }
        if contested {
            self.make_urgent(root);
        }
        self.scratch.chain = chain;
        self.scratch.choices.clear();
    }

    /// Extends the chain until its last agent claims a free tile, or none of it is left.
    fn find_room(&mut self, maps: Maps<'_>, root: u32) -> bool {
        while let Some(&link) = self.scratch.chain.last() {
            let depth = self.scratch.chain.len() - 1;
            let left = &self.scratch.choices[link.first..];
            let Some(best) = (0..left.len()).min_by_key(|&at| left[at].score) else {
                self.board.put(link.from.cell, link.agent);
                self.scratch.chain.pop();
                if depth > 0 {
                    self.stall(link.agent, false);
                }
                continue;
            };
            let choice = self.scratch.choices.swap_remove(link.first + best);
            let occupant = self.board.occupant(choice.to.cell);
            let is_swap = depth == 1 && choice.to.cell == self.scratch.chain[0].from.cell;
            if is_swap && !self.settings.swaps
                || occupant.is_some_and(|other| !self.may_push(root, other))
            {
                continue;
            }
            if choice.is_sidestep && !self.leads_on(maps, link.agent, choice.to) {
                // One that is pushed may still need it.
                self.scratch.choices.extend((depth > 0).then_some(Choice {
                    retreat: true,
                    is_sidestep: false,
                    score: choice.score + (RETREAT << 5),
                    ..choice
                }));
                continue;
            }
            self.board.put(choice.to.cell, link.agent);
            self.scratch.chain[depth].claim = Some(choice);
            let Some(other) = occupant else {
                return true;
            };
            self.scratch.decided.insert(other);
            self.add_link(maps, other, Motive::Yield(link.agent));
        }
        false
    }

    /// Whether steering would bring an agent from `at` to the end of its leg.
    #[inline]
    fn leads_on(&mut self, maps: Maps<'_>, agent: u32, at: Spot) -> bool {
        let (mut pilot, body, mind) = self.pilot(maps, agent);
        pilot.reaches(at, body.heading, mind.leg.aim())
    }

    /// Whether a tile is shut to `agent` for as long as the game leaves it so.
    #[inline]
    pub(super) fn is_fixture(&self, at: Spot, agent: u32) -> bool {
        let stays = |other| other != agent && self.stands_firm(other);
        self.board.bars(at, agent) || self.board.occupant(at.cell).is_some_and(stays)
    }

    #[inline]
    fn stands_firm(&self, agent: u32) -> bool {
        use Status::{Arrived, Idle, Unreachable};
        !self.settings.step_aside
            && matches!(
                self.minds[agent as usize].status,
                Arrived | Idle | Unreachable
            )
    }

    #[inline]
    fn may_push(&self, root: u32, agent: u32) -> bool {
        if self.scratch.decided.contains(agent) || self.stands_firm(agent) {
            return false;
        }
        let (body, end) = (&self.bodies[agent as usize], self.now() + TICK);
        // A slow agent takes one step early for one that outranks it, and rests longer after.
        let may_hurry = || {
            let (mind, interval) = (&self.minds[agent as usize], u64::from(body.interval));
            let outranked = self.minds[root as usize].rank(root) < mind.rank(agent);
            interval > TICK
                && !self.moved.contains(agent)
                && body.ready < end + interval
                && (outranked || !mind.status.has_route())
        };
        body.ready < end || may_hurry()
    }

    /// The step that takes `agent` to a tile, if there is one.
    fn step_between(&mut self, maps: Maps<'_>, agent: u32, to: Spot) -> Option<Choice> {
        let (pilot, body, mind) = self.pilot(maps, agent);
        pilot.map.step_cost(body.tile, to.tile)?;
        let way = pilot.board.between(body.tile, to.tile);
        let direction = DIRECTIONS.iter().position(|&it| it == way);
        let on_course = match body.heading {
            TRANSITION => to.tile == mind.leg.aim(),
            heading => direction == Some(heading.into()),
        };
        let on_course = on_course && mind.status.has_route();
        Some(Choice {
            to,
            direction: if on_course { body.heading } else { TRANSITION },
            retreat: !on_course,
            is_sidestep: false,
            score: 0,
        })
    }

    fn add_link(&mut self, maps: Maps<'_>, agent: u32, motive: Motive) {
        let (from, first) = (
            self.bodies[agent as usize].spot(),
            self.scratch.choices.len(),
        );
        self.scratch.chain.push(Link {
            agent,
            from,
            first,
            claim: None,
        });
        self.list_choices(maps, agent, motive);
        if let Motive::Yield(pusher) = motive {
            self.mind_the_pusher(maps, agent, pusher, first);
        }
    }
}
