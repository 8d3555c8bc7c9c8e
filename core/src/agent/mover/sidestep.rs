//! What a step off its route would cost an agent, and how the route would go on from there.
//!
//! After such a step the agent can walk in a lane beside its route. If the route later turns into
//! that lane, the two steps have only changed places, and nothing is lost.

use super::Walk;
use crate::agent::board::{Exits, STEEP_RATIO, Spot};
use crate::agent::compass::{
    Direction, FIRST_DIAGONAL, NOWHERE, STILL, TRANSITION, difference, opposite,
};
use crate::agent::lanes::is_wrong_way;
use crate::agent::route::Bend;
use crate::ids::AgentIndex;
use crate::path::{Cost, Moves};
use crate::tile::Coord;

/// The frustration for which an agent overlooks one more unit of a tile's cost.
const FRUSTRATION_PER_COST: u8 = 8;
/// Where costs differ, the frustration for which an agent stays one more step in a lane. So it
/// leaves a road for long only in a crowd.
const FRUSTRATION_PER_STEP: u8 = 6;
/// How far ahead a route is searched for a turn into the lane. Looking further gained no flow.
const LOOKAHEAD: usize = 24;
/// The most steps of a lane on uniform ground.
const LANE: usize = 32;
/// The steps in a lane that the route does not turn into: enough to overtake a slow agent.
const SHORT_LANE: usize = 3;
/// A guided step against its lane is dearer by one of so many parts. Tuned on the crowd scenes.
const WRONG_WAY_PARTS: i64 = 4;

#[inline(always)]
fn length(moves: Moves, direction: Direction) -> i64 {
    match direction {
        STILL => 0,
        _ => moves.length(direction.into()) as i64,
    }
}

/// For a step off a route: how many of the route's steps it stands for, and the direction from the
/// route to the lane that it enters. One of its [dodges](super::stride::dodges) stands for the first.
#[inline(always)]
fn lane_of(moves: Moves, direction: Direction, first: Direction) -> (usize, Direction) {
    match difference(direction, first) {
        face @ ..FIRST_DIAGONAL => (1, face),
        slant if moves.slants().contains(&slant.into()) => (1, slant),
        _ => (0, direction),
    }
}

impl Walk<'_> {
    /// The cost of a straight step onto the agent's own tile. Losses are measured against it.
    #[inline(always)]
    pub(super) fn step_price(&self, agent: AgentIndex) -> i64 {
        self.tile_cost(agent, self.table.body(agent).tile).max(1) * Cost::STRAIGHT.units() as i64
    }

    /// The costs up to which all tiles are alike to an agent. It grows with the turns that it has
    /// lately lost, so a crowd that is too large for a road spreads onto the ground beside it.
    #[inline(always)]
    fn indifference(&self, agent: AgentIndex) -> u16 {
        let is_guided = self.settings.guides_traffic() && self.map(agent).is_weighted();
        let overlooked = self.table.body(agent).frustration / FRUSTRATION_PER_COST;
        let alike = 1 + u16::from(is_guided) * u16::from(overlooked);
        // Mere meetings frustrate one that can be nimble, and they must not lead it into a hazard.
        match self.can_be_nimble(agent) {
            true => alike.min(STEEP_RATIO),
            false => alike,
        }
    }

    #[inline(always)]
    pub(super) fn tile_cost(&self, agent: AgentIndex, tile: Coord) -> i64 {
        let map = self.map(agent);
        match map.is_weighted() {
            true => map
                .tile_cost(tile)
                .div_ceil(self.indifference(agent))
                .into(),
            false => 1,
        }
    }

    /// What a step onto a tile costs an agent. One that follows guidance keeps to its lanes.
    #[inline(always)]
    fn price(&self, agent: AgentIndex, direction: Direction, to: Coord) -> i64 {
        let is_guided = self.table.body(agent).route.is_guided();
        let is_wrong = is_guided && is_wrong_way(self.board.compass(), to, direction);
        let price = self.tile_cost(agent, to) * length(self.map(agent).moves(), direction);
        price + i64::from(is_wrong) * price / WRONG_WAY_PARTS
    }

    /// Whether an agent can step off its route nearly for free, wherever a tile with these exits has
    /// room. Then [`find_lane`](Self::find_lane) stands in for the dearer [`find_bend`](Self::find_bend).
    #[inline]
    pub(super) fn dodges_freely(&self, agent: AgentIndex, exits: Exits) -> bool {
        let map = self.map(agent);
        match map.is_weighted() {
            false => map.moves().has_diagonals(),
            true => self.is_nimble(agent) && !exits.is_steep(),
        }
    }

    /// The way back to its route that keeps an agent in its lane for longest, which spreads a crowd
    /// whose routes all hug the same corners. The agent leaves the route `after` some steps, and
    /// the trip takes at most `most_delay` more.
    #[inline]
    pub(super) fn find_lane(
        &mut self,
        agent: AgentIndex,
        direction: Direction,
        to: Spot,
        (after, most_delay): (usize, u8),
    ) -> Option<Bend> {
        let (body, map) = (self.table.body(agent), self.map(agent));
        let ahead = &body.route.ahead()[after..];
        let (skipped, offset) = lane_of(
            map.moves(),
            direction,
            ahead.first().copied().unwrap_or(NOWHERE),
        );
        let longest = match map.is_weighted() {
            true => usize::from(body.frustration / FRUSTRATION_PER_STEP).clamp(SHORT_LANE, LANE),
            false => LANE,
        };
        let mut steps = ahead.get(skipped..ahead.len().min(longest))?;
        let may_add_a_step = 2 - skipped as u8 <= most_delay;
        if !may_add_a_step {
            let last = (steps.iter()).rposition(|&it| difference(it, offset) != NOWHERE)?;
            steps = &steps[..=last];
        }
        let mut seen = [Exits::default(); LANE];
        let reach = self.board.scout((map, body.class), to, steps, &mut seen);
        let bend = |at: usize, join, replaces| Bend {
            skipped: skipped as u8,
            joins_at: (skipped + at) as u8,
            join,
            replaces,
        };
        let merge = (0..reach)
            .rev()
            .find_map(|at| match difference(steps[at], offset) {
                STILL => Some(bend(at, NOWHERE, true)),
                join => seen[at].allows(join).then(|| bend(at, join, true)),
            });
        let step_back = || {
            // A dodge on the last step of a route has no lane to walk in.
            seen[0] = self.board.exits(map, body.class, to);
            let back = opposite(offset);
            let at = seen[..reach.max(1)]
                .iter()
                .rposition(|it| it.allows(back))?;
            Some(bend(at, back, false))
        };
        merge
            .or_else(step_back)
            .filter(|it| it.delay() <= most_delay)
    }

    /// The cheapest way back to its route after a step to `to`, and how much dearer the trip gets.
    #[inline]
    pub(super) fn find_bend(
        &mut self,
        agent: AgentIndex,
        direction: Direction,
        to: Spot,
    ) -> Option<(Bend, i64)> {
        let (body, compass) = (self.table.body(agent), *self.board.compass());
        let (ahead, first) = (body.route.ahead(), body.route.next());
        let (class, map) = (body.class, self.map(agent));
        let (skipped, offset) = lane_of(map.moves(), direction, first);
        let length = |direction| length(map.moves(), direction);
        // `on_route` is the tile of the route that `lane` lies beside.
        let (mut lane, mut on_route) = (to, body.tile);
        let (mut loss, mut extra_length) =
            (self.price(agent, direction, to.tile), length(direction));
        if skipped == 1 {
            on_route = compass.step(on_route, first);
            loss -= self.price(agent, first, on_route);
            extra_length -= length(first);
        }
        let absorbs = |&step: &Direction| match difference(step, offset) {
            NOWHERE => false,
            join => extra_length + length(join) <= length(step),
        };
        let plain = ahead
            .iter()
            .take(LOOKAHEAD)
            .take_while(|&&it| it < TRANSITION);
        let last = match plain.skip(skipped).position(absorbs) {
            Some(turn) => skipped + turn,
            None if self.indifference(agent) > 2 => LOOKAHEAD,
            None => skipped + SHORT_LANE,
        };

        let mut best: Option<(Bend, i64)> = None;
        for at in skipped..=last {
            // Of two equal joins the later is kept, as it keeps the agent out of the way for longer.
            let mut offer = |join, replaces, loss| {
                if best.is_none_or(|best| loss <= best.1) {
                    let (skipped, joins_at) = (skipped as u8, at as u8);
                    let bend = Bend {
                        skipped,
                        joins_at,
                        join,
                        replaces,
                    };
                    best = Some((bend, loss));
                }
            };
            let (exits, back) = (self.board.exits(map, class, lane), opposite(offset));
            if exits.allows(back) {
                offer(back, false, loss + self.price(agent, back, on_route));
            }
            let Some(&step) = ahead.get(at).filter(|&&it| it < TRANSITION) else {
                break;
            };
            on_route = compass.step(on_route, step);
            loss -= self.price(agent, step, on_route);
            match difference(step, offset) {
                STILL => {
                    offer(NOWHERE, true, loss);
                    break;
                }
                join if exits.allows(join) => {
                    offer(join, true, loss + self.price(agent, join, on_route));
                }
                _ => {}
            }
            if !exits.allows(step) || step == back {
                break;
            }
            lane = self.board.beside(lane, exits, step);
            loss += self.price(agent, step, lane.tile);
        }
        best
    }
}
