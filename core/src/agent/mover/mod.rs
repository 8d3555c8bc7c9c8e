//! Takes the agents' steps, in an order that is the same on every host.
//!
//! Far agents go first, in batches, unless they have come to a jam. Then come the agents that have
//! lately been hindered and do not get by on their own, by rank, each free to push others. Then
//! everyone whose next tile is clear takes it, in one tight loop. Of the rest, those that have room
//! slip past, and the last push too. [Irregular](irregular) agents have their turns around all these.

mod batch;
mod choices;
mod corridor;
mod goals;
#[cfg(feature = "serde")]
mod hints;
mod irregular;
mod jams;
mod obstacles;
mod push;
mod shove;
mod sidestep;
mod squeeze;
mod step;
mod step_time;
mod stride;
mod way;

use foldhash::HashSet;

use self::choices::Choice;
#[cfg(feature = "serde")]
pub(super) use self::hints::MoverHints;
use self::jams::Jams;
use self::obstacles::Obstacles;
use self::push::Link;
use self::shove::RoomSearch;
use self::step::TOLERANCE;
use super::board::{Board, Exits, Spot};
use super::motion::MOST_STEPS_PER_TICK;
use super::rule::can_be_nimble;
use super::table::{TICK, Table, TickSet};
use super::{AgentSettings, LayerId, Maps};
use crate::ids::AgentIndex;
use crate::path::NavMap;
use crate::tile::Coord;
use crate::trace::span;
use crate::util::IdSet;

/// An agent that got on in its last turn ranks as if it had set out so many ticks earlier, which
/// keeps a stream flowing. A larger bonus would starve those that wait beside it.
const MOMENTUM: u32 = 20;
/// The turns in a row that a [nimble](Walk::is_nimble) agent loses before it is ranked. Tuned on a city.
const NIMBLE_PATIENCE: u16 = 8;
/// The turns that it takes for memory to come that was asked for.
const PREFETCH_LEAD: usize = 4;

/// What the mover keeps from tick to tick.
#[derive(Clone, Debug, Default)]
pub(super) struct Mover {
    jams: Jams,
    /// It holds every agent whose `alert` is above zero, and may hold others.
    alert: IdSet<AgentIndex>,
    /// Steps so far that took an agent no nearer to its goal.
    yields: u64,
    obstacles: Obstacles,
    scratch: Scratch,
}

/// Buffers that mean nothing between two ticks.
#[derive(Clone, Debug, Default)]
struct Scratch {
    /// The agents whose move in this round is settled.
    decided: TickSet,
    /// Each agent after its rank. Lower goes first.
    ranked: Vec<(u64, AgentIndex)>,
    hindered: Vec<AgentIndex>,
    /// Those whose turn it is in the present round.
    listed: Vec<AgentIndex>,
    /// Agents of the tight loop that have run out of steps, or have none due in the next tick.
    resting: Vec<AgentIndex>,
    /// Fast agents that have another step due in this tick.
    again: Vec<AgentIndex>,
    chain: Vec<Link>,
    choices: Vec<Choice>,
    /// The squares of four tiles, by their lowest corner, that a diagonal step has crossed.
    crossed: HashSet<(Coord, LayerId)>,
    /// The irregular agents that get a second try.
    irregulars: Vec<AgentIndex>,
    /// The cells that large bodies keep free for their next step.
    booked: Vec<(AgentIndex, Spot)>,
    room: RoomSearch,
}

/// The mover at work, with the parts that it may touch.
pub(super) struct Walk<'a> {
    mover: &'a mut Mover,
    table: &'a mut Table,
    board: &'a mut Board,
    maps: Maps<'a>,
    settings: &'a AgentSettings,
    /// When this tick ends. A step is due if its agent is ready before then.
    end: u64,
}

impl Mover {
    pub fn on<'a>(
        &'a mut self,
        table: &'a mut Table,
        board: &'a mut Board,
        maps: Maps<'a>,
        settings: &'a AgentSettings,
    ) -> Walk<'a> {
        self.scratch.decided.make_room(table.rows());
        Walk {
            end: table.now() + TICK,
            mover: self,
            table,
            board,
            maps,
            settings,
        }
    }

    /// Has far agents take single steps at a tile.
    #[cfg(feature = "serde")]
    pub fn declare_jam(&mut self, board: &Board, tile: Coord) {
        self.jams.note_standstill(board.compass(), tile, u32::MAX);
    }

    pub fn yields(&self) -> u64 {
        self.yields
    }

    pub fn bytes(&self) -> usize {
        self.jams.bytes() + self.alert.bytes() + self.obstacles.len() * size_of::<[u64; 2]>()
    }
}

impl<'a> Walk<'a> {
    /// Takes every step that is due in this tick, and ends it.
    pub fn run(mut self) {
        span!("tierra::agents::walk");
        let tick = self.table.tick();
        self.table.agenda_mut().open(tick);
        self.mover.jams.cool(tick);
        self.walk_far();
        self.lead_irregulars();

        self.rank_the_alert();
        self.take_ranked_turns();

        self.step_unhindered();
        self.slip_past();
        let mut hindered = std::mem::take(&mut self.mover.scratch.hindered);
        self.in_turn::<true>(&hindered, Self::take_turn);
        hindered.clear();
        self.mover.scratch.hindered = hindered;
        self.retry_irregulars();

        for _ in 1..MOST_STEPS_PER_TICK {
            if self.mover.scratch.again.is_empty() {
                break;
            }
            self.mover.scratch.decided.clear();
            while let Some(agent) = self.mover.scratch.again.pop() {
                self.rank(agent);
            }
            self.take_ranked_turns();
        }
        self.end_bookings();
        let scratch = &mut self.mover.scratch;
        scratch.decided.clear();
        scratch.again.clear();
        scratch.crossed.clear();
        self.table.end_tick();
    }

    /// Gives each agent its turn, while the memory that the next few will need is on its way. Each
    /// stage reads what the one before it has asked for.
    #[inline(always)]
    fn in_turn<const ARE_HINDERED: bool>(
        &mut self,
        agents: &[AgentIndex],
        mut turn: impl FnMut(&mut Self, AgentIndex),
    ) {
        for (place, &agent) in agents.iter().enumerate() {
            let ahead = |stage: usize| agents.get(place + stage * PREFETCH_LEAD).copied();
            let (table, board) = (&*self.table, &*self.board);
            ahead(3).into_iter().for_each(|it| table.prefetch_turn(it));
            if let Some(body) = ahead(2).map(|it| table.body(it)) {
                body.route.prefetch();
                board.prefetch_cell(body.class, body.cell);
                board.prefetch_beside(body.class, body.cell, body.route.next());
            }
            if let Some(body) = ahead(1).filter(|_| ARE_HINDERED).map(|it| table.body(it)) {
                let blocker = board.guess_beside(body.cell, body.route.next());
                blocker.into_iter().for_each(|it| table.prefetch_body(it));
            }
            turn(self, agent);
        }
    }

    /// Lists the alert agents that are due for ranked turns, unless they get by on their own.
    fn rank_the_alert(&mut self) {
        let mut agents = std::mem::take(&mut self.mover.scratch.listed);
        agents.extend(self.table.agenda().due().common(&self.mover.alert));
        for agent in agents.drain(..) {
            if self.table.body(agent).alert == 0 {
                self.mover.alert.remove(agent);
            } else if !self.gets_by(agent) && !self.is_irregular(agent) {
                self.rank(agent);
            }
        }
        self.mover.scratch.listed = agents;
    }

    /// Lists an agent for a ranked turn. Whoever set out first goes first, but before them whoever
    /// stands in a door, so that it is not pushed back and forth in there.
    fn rank(&mut self, agent: AgentIndex) {
        let (at, is_moving) = (
            self.table.body(agent).spot(),
            self.table.body(agent).stuck == 0,
        );
        let (exits, moves) = (self.exits(agent, at), self.map(agent).moves());
        // In a longer passage, that would let the two ends take the right of way from each other.
        // One that was pushed in has no such right, or it could keep an older agent back for good.
        let is_in_a_door = is_moving
            && exits.is_passage(moves)
            && exits.directions().all(|direction| {
                let next = self.board.beside(at, exits, direction);
                !self.exits(agent, next).is_passage(moves)
            });
        let age = self
            .table
            .age(agent)
            .saturating_add(u32::from(is_moving) * MOMENTUM);
        let rank = u64::from(!is_in_a_door) << 32 | u64::from(!age);
        self.mover.scratch.ranked.push((rank, agent));
    }

    fn take_ranked_turns(&mut self) {
        let mut ranked = std::mem::take(&mut self.mover.scratch.ranked);
        ranked.sort_unstable();
        let mut agents = std::mem::take(&mut self.mover.scratch.listed);
        agents.extend(ranked.drain(..).map(|it| it.1));
        self.in_turn::<true>(&agents, Self::take_turn);
        agents.clear();
        (self.mover.scratch.ranked, self.mover.scratch.listed) = (ranked, agents);
    }

    #[inline(always)]
    fn map(&self, agent: AgentIndex) -> &'a NavMap {
        self.maps[usize::from(self.table.body(agent).class)]
    }

    #[inline(always)]
    fn is_irregular(&self, agent: AgentIndex) -> bool {
        self.table.bearings().irregular().contains(agent)
    }

    /// A tile of the world, with its cell on an agent's layer.
    #[inline]
    fn spot(&mut self, agent: AgentIndex, tile: Coord) -> Spot {
        self.board.spot(self.table.layer(agent), tile)
    }

    #[inline]
    fn can_be_nimble(&self, agent: AgentIndex) -> bool {
        can_be_nimble(self.settings, self.map(agent), self.table.body(agent))
    }

    /// Whether an agent swaps, and dodges without a thought for the cost.
    #[inline]
    fn is_nimble(&self, agent: AgentIndex) -> bool {
        self.can_be_nimble(agent)
            && (!self.map(agent).is_weighted() || self.table.body(agent).frustration >= TOLERANCE)
    }

    /// Whether an agent is nimble, and is neither held up for long nor in a jam. It then needs no
    /// rank: pushing would only gain it a step now and then, for many times the work of a dodge.
    #[inline]
    fn gets_by(&self, agent: AgentIndex) -> bool {
        let body = self.table.body(agent);
        self.is_nimble(agent)
            && body.stuck < NIMBLE_PATIENCE
            && !self
                .mover
                .jams
                .is_contested(self.board.compass(), body.tile)
    }

    /// The steps that an agent's class can take from a tile.
    #[inline(always)]
    fn exits(&mut self, agent: AgentIndex, at: Spot) -> Exits {
        let class = self.table.body(agent).class;
        self.board.exits(self.maps[usize::from(class)], class, at)
    }
}
