//! What the engine has to tell the host and the game.

use super::marks::members;
use super::{Body, Engine, GONE, Mind, Place};
use crate::agent::{AgentStats, Status};
use crate::tile::Coord;

impl Engine {
    pub fn tile(&self, agent: u32) -> Option<Coord> {
        let on_board = self.minds[agent as usize].place == Place::OnBoard;
        on_board.then(|| self.bodies[agent as usize].tile)
    }

    pub fn route(&self, agent: u32) -> impl Iterator<Item = Coord> {
        let (tile, mind) = (
            self.bodies[agent as usize].tile,
            &self.minds[agent as usize],
        );
        let ahead = || mind.route.tiles_from(mind.leg.level(&mind.route, tile));
        let tiles = mind.status.has_route().then(ahead).into_iter().flatten();
        tiles.skip_while(move |&first| first == tile)
    }

    pub fn stats(&self) -> AgentStats {
        let minds = || self.live.iter_from(0).map(|it| &self.minds[it as usize]);
        let is_blocked =
            |it: &&Mind| it.status == Status::Waiting && it.stalls >= self.settings.patience;
        let bytes = [
            self.bodies.capacity() * size_of::<Body>(),
            self.minds.capacity() * size_of::<Mind>(),
            self.handles.capacity() * size_of::<u64>(),
            self.by_handle.capacity() * size_of::<(u64, u32)>(),
            minds().map(|it| it.route.bytes()).sum(),
            self.board.bytes(),
            self.planner.bytes(),
        ];
        AgentStats {
            blocked: minds().filter(is_blocked).count(),
            bytes: bytes.into_iter().sum(),
            agents: self.live.len(),
            backlog: self.planner.backlog,
            fields: self.planner.fields.len(),
            reservations: self.board.reservations.len(),
            ..self.totals
        }
    }

    /// The agent whose turn it is to have its components read.
    pub fn next_spot_check(&self) -> Option<u32> {
        let agent = self.tick.checked_rem(self.bodies.len() as u64)? as u32;
        self.live.contains(agent).then_some(agent)
    }

    /// Puts the agents that moved in order, and counts them.
    pub fn sort_moves(&mut self) -> usize {
        self.moved.sort();
        let words = self.moved.words();
        words.map(|(_, word)| word.count_ones() as usize).sum()
    }

    #[inline]
    pub fn for_each_move(&self, mut visit: impl FnMut(u64, Coord)) {
        let (bodies, handles) = (&self.bodies[..], &self.handles[..]);
        for (index, word) in self.moved.words() {
            for agent in members(index, word) {
                visit(handles[agent as usize], bodies[agent as usize].tile);
            }
        }
    }

    /// The handles of the agents that moved, and that the simulation would not check by itself.
    pub fn unmarked_moves(&self) -> impl Iterator<Item = u64> {
        let unmarked =
            |(index, word): (usize, u64)| members(index, word & !self.marked.word(index));
        let agents = self.moved.words().flat_map(unmarked);
        agents.map(|agent| self.handles[agent as usize])
    }

    pub fn forget_moves(&mut self) {
        self.moved.clear();
    }

    /// Has an agent's status written even if it is unchanged.
    pub fn show_again(&mut self, agent: u32) {
        self.minds[agent as usize].shown = None;
        self.restated.insert(agent);
    }

    /// Visits the agents whose status is not the one that their component holds.
    pub fn take_statuses(&mut self, mut visit: impl FnMut(u64, Status)) {
        self.restated.sort();
        for (index, word) in self.restated.words() {
            for agent in members(index, word) {
                let mind = &mut self.minds[agent as usize];
                let handle = self.handles[agent as usize];
                if mind.shown.replace(mind.status) != Some(mind.status) && handle != GONE {
                    visit(handle, mind.status);
                }
            }
        }
        self.restated.clear();
    }
}
