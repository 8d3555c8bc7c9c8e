//! Follows a route loosely.
//!
//! An agent heads for the end of one straight leg of its route at a time. Unhindered, it walks
//! the route tile for tile. Pushed off it, it heads for the same tile from where it stands, so a
//! crowd spreads into lanes and hardly anyone needs a new route.

use super::Body;
use super::board::{Board, DIRECTIONS, FIRST_DIAGONAL, Spot, TRANSITION};
use super::exits::Exits;
use crate::path::{Cursor, Moves, NavMap, Path};
use crate::tile::Coord;

/// How a class walks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gait {
    moves: Moves,
    pub weighted: bool,
}

impl Gait {
    pub fn of(map: &NavMap) -> Self {
        Self {
            moves: map.moves(),
            weighted: map.is_weighted(),
        }
    }

    #[inline]
    pub fn is_diagonal(self) -> bool {
        self.moves == Moves::Eight
    }

    /// A bit for each direction.
    pub fn directions(self) -> u16 {
        match self.moves {
            Moves::Four => 0b1111,
            Moves::Six => 0b11_1111,
            Moves::Eight => 0b11_1100_1111,
        }
    }

    /// What must be the same for saved routes to go on.
    #[cfg(feature = "serde")]
    pub fn signature(self) -> (u16, bool) {
        (self.directions(), self.weighted)
    }

    /// The longest leg. Steering is blind to costs, so where they differ it keeps near the route.
    #[inline]
    fn stride(self) -> u16 {
        if self.weighted { 3 } else { 32 }
    }

    /// How near the end of its leg a hindered agent may turn to the next.
    #[inline]
    fn reach(self) -> u32 {
        if self.weighted { 1 } else { 6 }
    }

    /// The length of a way over open ground, in tenths of a straight step.
    #[inline(always)]
    pub fn length(self, way: [i32; 3]) -> i32 {
        let [x, y, z] = way.map(|it| it.unsigned_abs().min(1 << 20) as i32);
        let saved = if self.moves == Moves::Eight { 6 } else { 0 };
        10 * (x + y + z) - saved * x.min(y)
    }

    /// How much longer `way` is after a step in each direction.
    #[inline(always)]
    pub fn losses(self, way: [i32; 3]) -> [i32; DIRECTIONS.len()] {
        let (whole, mut losses) = (self.length(way), [0; DIRECTIONS.len()]);
        for (loss, step) in losses.iter_mut().zip(DIRECTIONS) {
            let rest = std::array::from_fn(|axis| way[axis].wrapping_sub(step[axis]));
            *loss = self.length(rest) - whole;
        }
        losses
    }

    /// A direction among `exits` that shortens `way`, and for how many steps it is a best one.
    /// Of two that are as good, it keeps `heading`.
    #[inline(always)]
    fn course(self, exits: Exits, way: [i32; 3], heading: u8) -> Option<(u8, u8)> {
        let [x, y, z] = way.map(i32::unsigned_abs);
        let [west, north, down] = way.map(|it| u8::from(it < 0));
        let (across, along) = ((west, x), (2 + north, y));
        let (major, minor) = if x >= y {
            (across, along)
        } else {
            (along, across)
        };
        let courses = match self.moves {
            Moves::Six => [major, minor, (4 + down, z)],
            _ if z != 0 => return None,
            Moves::Four => [major, minor, (0, 0)],
            Moves::Eight => {
                let diagonal = (FIRST_DIAGONAL + west + 2 * north, minor.1);
                let straight = (major.0, major.1 - minor.1);
                let is_open = |(direction, steps)| steps > 0 && exits.allows(direction);
                match is_open(diagonal) || is_open(straight) {
                    true => [diagonal, straight, (0, 0)],
                    // It slides along the wall.
                    false => [(major.0, major.1.min(1)), (minor.0, minor.1.min(1)), (0, 0)],
                }
            }
        };
        let mut best = None;
        for (direction, steps) in courses {
            if steps > 0 && exits.allows(direction) && (best.is_none() || direction == heading) {
                best = Some((direction, steps.min(u8::MAX.into()) as u8));
            }
        }
        best
    }
}

/// The stretch of its route that an agent is on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leg {
    pub to: Cursor,
    pub from: Cursor,
}

impl Leg {
    /// The leg before the first, which ends where the route starts.
    pub fn start(route: &Path) -> Self {
        let (from, to) = (route.cursor(), route.cursor());
        Self { from, to }
    }

    #[inline]
    pub fn aim(&self) -> Coord {
        self.to.tile()
    }

    /// The place on this leg that is level with an agent on `tile`.
    pub fn level(&self, route: &Path, tile: Coord) -> Cursor {
        let [whole, rest] = [self.from.tile(), tile].map(|from| steps(from, self.aim()));
        let done = u16::try_from(whole.saturating_sub(rest)).unwrap_or(0);
        match route.stride(self.from, done).filter(|_| done > 0) {
            Some((cursor, false)) => cursor,
            _ if tile == self.aim() => self.to,
            _ => self.from,
        }
    }
}

/// The steps of a straight or diagonal line between two tiles.
#[inline]
fn steps(a: Coord, b: Coord) -> u32 {
    let [x, y, z] = [a.x.abs_diff(b.x), a.y.abs_diff(b.y), a.z.abs_diff(b.z)];
    x.max(y).max(z)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bearing {
    Onward,
    Arrived,
    /// No step leads nearer to the end of the leg.
    Lost,
}

impl Body {
    #[inline(always)]
    pub(super) fn spot(&self) -> Spot {
        let (tile, cell) = (self.tile, self.cell);
        Spot { tile, cell }
    }

    #[inline(always)]
    pub(super) fn go_to(&mut self, spot: Spot) {
        (self.tile, self.cell) = (spot.tile, spot.cell);
    }
}

/// One class's view of the ground.
pub(super) struct Pilot<'a> {
    pub board: &'a mut Board,
    pub map: &'a NavMap,
    pub gait: Gait,
    pub class: u8,
}

impl Pilot<'_> {
    /// Gives `body` its next heading, on the next leg if it is at the end of one.
    #[inline]
    pub fn steer(&mut self, body: &mut Body, leg: &mut Leg, route: &Path) -> Bearing {
        if body.tile == leg.aim() {
            let Some((to, is_transition)) = route.stride(leg.to, self.gait.stride()) else {
                return Bearing::Arrived;
            };
            *leg = Leg { from: leg.to, to };
            if is_transition {
                (body.heading, body.left) = (TRANSITION, 1);
                return Bearing::Onward;
            }
        }
        let exits = self.board.exits(self.map, self.class, body.spot());
        let way = self.board.between(body.tile, leg.aim());
        match self.gait.course(exits, way, body.heading) {
            Some(course) => {
                (body.heading, body.left) = course;
                Bearing::Onward
            }
            None => Bearing::Lost,
        }
    }

    /// The tile that `body` heads for, if the map allows that step.
    #[inline(always)]
    pub fn ahead(&mut self, body: &Body, leg: &Leg) -> Option<Spot> {
        let exits = self.board.exits(self.map, self.class, body.spot());
        if exits.allows(body.heading) {
            return Some(self.board.beside(body.spot(), exits, body.heading));
        }
        let legal =
            body.heading == TRANSITION && self.map.step_cost(body.tile, leg.aim()).is_some();
        legal.then(|| self.board.spot(leg.aim()))
    }

    /// Whether steering would bring an agent on `at` to `aim`, if no other were in the way.
    pub fn reaches(&mut self, mut at: Spot, mut heading: u8, aim: Coord) -> bool {
        let mut exits = self.board.exits(self.map, self.class, at);
        while at.tile != aim {
            let way = self.board.between(at.tile, aim);
            let Some((direction, steps)) = self.gait.course(exits, way, heading) else {
                return false;
            };
            heading = direction;
            for _ in 0..steps {
                at = self.board.beside(at, exits, heading);
                exits = self.board.exits(self.map, self.class, at);
                if !exits.allows(heading) {
                    break;
                }
            }
        }
        true
    }

    /// Heads a lost agent back to its leg, which saves a search, and returns whether it could.
    /// Without diagonals there are many equal routes, and a new one spreads a crowd better.
    pub fn rejoin(&mut self, body: &mut Body, leg: &mut Leg, route: &Path) -> bool {
        let places = [leg.level(route, body.tile), leg.from];
        for place in places.into_iter().filter(|it| it.tile() != body.tile) {
            let there = self.board.spot(place.tile());
            if self.gait.is_diagonal()
                && self.reaches(body.spot(), body.heading, there.tile)
                && self.reaches(there, body.heading, leg.aim())
            {
                (leg.from, leg.to) = (place, place);
                return self.steer(body, leg, route) == Bearing::Onward;
            }
        }
        false
    }

    /// Lets a hindered agent turn early, so that a crowd need not file through one corner tile.
    /// Returns whether it has a new leg, which it then has to steer for.
    #[inline]
    pub fn cut_corner(&mut self, body: &Body, leg: &mut Leg, route: &Path) -> bool {
        let mut turned = false;
        while body.heading != TRANSITION && steps(body.tile, leg.aim()) <= self.gait.reach() {
            match route.stride(leg.to, self.gait.stride()) {
                Some((to, false)) if self.reaches(body.spot(), body.heading, to.tile()) => {
                    (*leg, turned) = (Leg { from: leg.to, to }, true);
                }
                _ => break,
            }
        }
        turned
    }

    /// The tile that an agent will head for once it stands on `tile`.
    pub fn aim_from(gait: Gait, leg: &Leg, route: &Path, tile: Coord) -> Coord {
        let next = || route.stride(leg.to, gait.stride()).map(|it| it.0.tile());
        match tile == leg.aim() {
            true => next().unwrap_or(tile),
            false => leg.aim(),
        }
    }
}
