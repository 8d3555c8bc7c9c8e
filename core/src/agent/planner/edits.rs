//! Finds the routes that edits of the map have touched.

use foldhash::HashMap;

use super::index::BLOCK_BITS;
use super::openings::{Opening, may_be_a_shortcut};
use super::{Flaw, Planning};
use crate::agent::Status;
use crate::agent::compass::{Block, span};
use crate::agent::edits::Edits;
use crate::agent::route::{MOST_BENT, trace};
use crate::agent::table::Need;
use crate::ids::AgentIndex;
use crate::tile::{Bounds, Coord};

/// Where edits lie, for quick tests of many steps.
enum Touched {
    /// For each block near an edit, a box around the edits that are.
    Blocks(HashMap<Block, Bounds>),
    /// They cover more blocks than there are agents, so every agent is looked at.
    Widely(Bounds),
}

impl Touched {
    fn in_block(&self, block: Block) -> Option<Bounds> {
        match self {
            Self::Blocks(blocks) => blocks.get(&block).copied(),
            Self::Widely(area) => Some(*area),
        }
    }
}

impl Planning<'_> {
    /// Asks for repairs of the routes that a class's edits have touched, and for new searches where
    /// they may have opened a way.
    pub fn absorb(&mut self, class: u8, edits: &Edits) {
        let (map, compass) = (self.maps[usize::from(class)], *self.board.compass());
        for &area in &edits.areas {
            self.planner
                .doors
                .note_edit(map, class, area, self.table.tick());
            if may_be_a_shortcut(map, &compass, area) {
                self.planner
                    .openings
                    .add(Opening::of(Some(class), area, area));
            }
        }
        for &(from, to) in &edits.new_portals {
            self.planner
                .openings
                .add(Opening::of(Some(class), from.into(), to.into()));
        }

        let (touched, mut agents) = self.list_candidates(&edits.areas);
        self.list_stranded(class, &edits.areas, edits.have_regions_changed, &mut agents);
        agents.sort_unstable();
        agents.dedup();
        for agent in agents {
            let body = self.table.body(agent);
            match body.status() {
                _ if body.class != class => {}
                Status::Unreachable => self.check_stranded(agent, &edits.areas),
                status if status.has_route() => self.check_edited(agent, &touched),
                _ => {}
            }
        }
    }

    /// Notes that a reservation has ended, which agents that went round it may now make use of.
    pub(super) fn note_release(&mut self, tile: Coord) {
        let (area, compass) = (Bounds::tile(tile), self.board.compass());
        let is_a_door = |map: &&_| may_be_a_shortcut(map, compass, area);
        if self.planner.totals.detours > 0 && self.maps.iter().any(is_a_door) {
            self.planner.openings.add(Opening::of(None, area, area));
        }
    }

    /// Where the edits lie, and at least all the agents whose route or goal is next to one.
    fn list_candidates(&self, areas: &[Bounds]) -> (Touched, Vec<AgentIndex>) {
        let (compass, world) = (self.board.compass(), self.board.shape().bounds());
        let near = |area: &Bounds, margin| area.grown(margin).intersection(world).unwrap_or(*area);
        let blocks_of = |area: &Bounds| {
            let area = near(area, 1);
            let [min, max] = [area.min(), area.max()].map(|it| compass.block(it, BLOCK_BITS).0);
            Bounds::new(min, max)
        };
        let live = self.table.live();
        let block_count = areas.iter().map(|it| blocks_of(it).tile_count());
        if block_count.fold(0, u64::saturating_add) > (4 * areas.len() + live.len()).max(64) as u64
        {
            let whole = areas.iter().copied().reduce(|a, b| a.union(b));
            return (
                Touched::Widely(whole.unwrap_or(world)),
                live.iter().collect(),
            );
        }
        let mut blocks = HashMap::default();
        for area in areas {
            for block in blocks_of(area).tiles() {
                let known = blocks.entry(Block(block.to_array())).or_insert(*area);
                *known = area.union(*known);
            }
        }
        let mut agents: Vec<_> = blocks
            .keys()
            .flat_map(|&it| self.planner.index.agents_in(it))
            .collect();
        // The bent first steps of a route can be in a block that it is not filed under.
        let reach = u32::from(MOST_BENT) + 1;
        let rows = |area: &Bounds| {
            near(area, reach).tile_count() / u64::from(near(area, reach).size()[0].min(64))
        };
        if areas.iter().map(rows).fold(0, u64::saturating_add) > live.len() as u64 {
            agents.extend(
                live.iter()
                    .filter(|&it| self.table.body(it).route.bent() > 0),
            );
        } else {
            for area in areas {
                self.board.for_each_within(near(area, reach), |agent| {
                    let body = self.table.body(agent);
                    if area
                        .grown(u32::from(body.route.bent()) + 1)
                        .contains(body.tile)
                    {
                        agents.push(agent);
                    }
                });
            }
        }
        (Touched::Blocks(blocks), agents)
    }

    /// Asks for a repair if an edit has shut an agent's route, or may have changed its cost.
    fn check_edited(&mut self, agent: AgentIndex, touched: &Touched) {
        let (body, map, compass) = (
            self.table.body(agent),
            self.map(agent),
            self.board.compass(),
        );
        let (len, mut block) = (body.route.len(), compass.block(body.tile, BLOCK_BITS));
        let (mut area, mut is_touched, mut repriced) = (touched.in_block(block), false, None);
        let mut near = area.map(|it| it.grown(1));
        for step in trace(compass, body.tile, body.route.ahead()) {
            let was_near = near.is_some_and(|it| it.contains(step.from));
            let last = std::mem::replace(&mut block, compass.block(step.to, BLOCK_BITS));
            if block != last {
                area = touched.in_block(block);
                near = area.map(|it| it.grown(1));
            }
            if !was_near && near.is_none_or(|it| !it.contains(step.to)) {
                continue;
            }
            is_touched = true;
            if map.is_weighted() && area.is_some_and(|it| it.contains(step.to)) {
                repriced.get_or_insert(len - step.start);
            }
            if map.step_cost(step.from, step.to).is_none() {
                let swept = Bounds::new(step.from, step.to)
                    .tiles()
                    .take(4 * usize::from(span(step.from, step.to) == 1));
                if let Some(tile) = swept.chain([step.to]).find(|&it| !map.is_passable(it)) {
                    self.planner
                        .doors
                        .watch(body.class, tile, self.table.tick());
                }
                break;
            }
        }
        if !is_touched {
            return;
        }
        self.check_route(agent);
        let client = &mut self.planner.clients[agent];
        if client.flaw.is_none_or(|it| !it.is_break) {
            self.planner.doors.stop_waiting(agent);
        }
        client.flaw = client.flaw.or(repriced.map(|rest| Flaw {
            rest: rest as u32,
            is_break: false,
        }));
        if client.flaw.is_some() {
            self.request(agent, Need::Mend);
        }
    }
}
