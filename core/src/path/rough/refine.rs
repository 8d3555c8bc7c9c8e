//! Turns the nodes of a finished search into steps.

use smallvec::SmallVec;

use super::access::Access;
use super::cluster::{Cluster, weight};
use super::graph::Node;
use super::layout::Layout;
use super::line::Line;
use super::map::Spent;
use super::meter::{self, Meter};
use crate::path::route::PathWriter;
use crate::path::topology::{Pos, moved, opposite};
use crate::path::{Moves, NavMap, Path, Revision};

/// The most nodes that one line may pass over. They span about [`Line::LONGEST`] tiles.
const MOST_SKIPPED: usize = 128;

#[derive(Clone, Debug, Default)]
pub(super) struct Refiner {
    /// The nodes that are left to pass, last first. The one on top is where the path ends so far.
    pub ahead: Vec<u32>,
    /// The steps so far, once `ahead` was traced back to the start.
    pub path: Option<Path>,
    /// Whether they end in a straight run, which the next leg may lengthen.
    pub ends_in_run: bool,
    /// The map on which all of those steps were written, if it was one.
    pub written_on: Option<Revision>,
}

/// A path that is being written.
struct Pen<'a> {
    writer: PathWriter<'a, false>,
    cost: u64,
}

impl Refiner {
    pub fn reset(&mut self, last: u32) {
        self.ahead.clear();
        self.ahead.push(last);
        (self.path, self.ends_in_run) = (None, false);
    }

    /// Goes on to the last node. The path is `None` if an edit has cut it.
    pub fn run(
        &mut self,
        (rough, map): (&mut Access<'_>, &NavMap),
        nodes: &[Node],
        meter: &mut Meter,
    ) -> Result<Option<Path>, Spent> {
        let start = map.grid.coord(nodes[0].at);
        while self.path.is_none() {
            match self.ahead.last() {
                _ if meter.is_spent() => return Err(Spent),
                // Only a damaged save can hold a loop.
                _ if self.ahead.len() > nodes.len() => return Ok(None),
                Some(&node @ 1..) => {
                    let Node { parent, via, .. } = nodes[node as usize];
                    let cell = Layout::of(map.grid.moves).cell(nodes[parent as usize].at);
                    if let Some(place) = rough.clusters.find(cell) {
                        rough.clusters.list[place].prefetch_way_to(via);
                    }
                    self.ahead.push(parent);
                }
                _ => (self.path, self.written_on) = (Some(Path::on(start)), Some(map.revision)),
            }
            meter.charge(meter::COMPARE, 1);
        }
        self.written_on.take_if(|it| *it != map.revision);
        let path = self.path.take().unwrap_or_default();
        let mut pen = Pen {
            cost: path.cost().units(),
            writer: PathWriter::after(path, self.ends_in_run, &map.headings),
        };
        let is_whole = self.write((rough, map), nodes, &mut pen, meter);
        let end = self.ahead.last().map_or(0, |&node| node as usize);
        let end = map.grid.coord(nodes[end].at);
        self.ends_in_run = pen.writer.is_in_run();
        let path = pen.writer.finish(start, end, pen.cost);
        match is_whole {
            Err(Spent) => {
                self.path = Some(path);
                Err(Spent)
            }
            Ok(false) => Ok(None),
            Ok(true) if self.written_on.is_some() && !rough.has_parallel_links => Ok(Some(path)),
            // Whether the revision moved depends on how often the map was synced, so this check
            // is free. It changes nothing unless a tile of the path is different now.
            Ok(true) => Ok(map.cost_of(&path).map(|cost| path.costing(cost))),
        }
    }

    /// Writes the legs that are left, and returns whether all of them can be walked.
    fn write(
        &mut self,
        (rough, map): (&mut Access<'_>, &NavMap),
        nodes: &[Node],
        pen: &mut Pen<'_>,
        meter: &mut Meter,
    ) -> Result<bool, Spent> {
        let layout = Layout::of(map.grid.moves);
        while let [.., next, here] = self.ahead[..] {
            if meter.is_spent() {
                return Err(Spent);
            }
            let (here, next) = (nodes[here as usize].at, nodes[next as usize]);
            let Some(place) = rough.ready(map, layout.cell(here), meter)? else {
                return Ok(false);
            };
            let cluster = &rough.clusters.list[place];
            let ends = [layout.tile(here), next.via];
            if ends.iter().any(|&it| cluster.costs()[usize::from(it)] == 0) {
                return Ok(false);
            }
            meter.charge(meter::VISIT, 1);
            if let Some((line, skipped)) = self.longest_line(map, nodes, meter) {
                for (direction, steps) in line.runs {
                    pen.writer.run(direction, steps);
                }
                pen.cost += line.cost;
                self.ahead.truncate(self.ahead.len() - skipped);
            } else if pen.cross(cluster, map.grid.moves, ends, meter)
                && pen.step(map, layout.pos(cluster.cell, next.via), next.at)
            {
                self.ahead.pop();
            } else {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A line to a node far ahead over ground of one cost, with the number of legs that it stands
    /// for. It is straighter than they are, and keeps routes from all meeting on the same gates.
    fn longest_line(
        &self,
        map: &NavMap,
        nodes: &[Node],
        meter: &mut Meter,
    ) -> Option<(Line, usize)> {
        let node = |legs: usize| nodes[self.ahead[self.ahead.len() - 1 - legs] as usize];
        let (here, plain) = (node(0), node(1).plain);
        let most = MOST_SKIPPED.min(self.ahead.len() - 1);
        let (mut longest, mut legs) = (None, 1);
        loop {
            let is_plain = |&legs: &usize| plain != 0 && node(legs).plain == plain;
            let Some(further) = (legs + 1..=most.min(2 * legs)).take_while(is_plain).last() else {
                return longest;
            };
            legs = further;
            let there = node(legs);
            // A link on the way may make the legs cheaper. Each of their weights was rounded.
            let limit = there.so_far() - here.so_far() + legs as f32;
            match Line::between(&map.grid, [here.at, there.at], plain, meter) {
                Some(line) if weight(line.cost) <= limit => longest = Some((line, legs)),
                _ => return longest,
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.ahead.capacity() * size_of::<u32>() + self.path.as_ref().map_or(0, Path::bytes)
    }
}

impl Pen<'_> {
    /// Writes the way between two passable tiles of a cluster, and returns whether there is one.
    fn cross(
        &mut self,
        cluster: &Cluster,
        moves: Moves,
        [from, to]: [u8; 2],
        meter: &mut Meter,
    ) -> bool {
        let (layout, costs) = (Layout::of(moves), cluster.costs());
        if let Some(gate) = cluster.gate(to) {
            let run = |direction, steps, sum| {
                self.writer.run(direction, steps);
                self.cost += sum * moves.length(direction);
            };
            return cluster.tables[gate].walk((moves, costs), from, meter, run) == to;
        }
        // Every step can be taken back, so the way from `to` serves in reverse.
        let mut runs = SmallVec::<[(usize, u32); 32]>::new();
        let table = cluster.table_of(moves, from, meter);
        let note = |direction, steps, _| runs.push((opposite(direction), steps));
        if table.walk((moves, costs), to, meter, note) != from {
            return false;
        }
        let mut tile = from;
        for &(direction, steps) in runs.iter().rev() {
            self.writer.run(direction, steps);
            for _ in 0..steps {
                tile = tile.wrapping_add(layout.offset(direction) as u8);
                self.cost += u64::from(costs[usize::from(tile)]) * moves.length(direction);
            }
        }
        true
    }

    /// Writes the step out of a cluster, if the leg has one, and returns whether it is legal.
    fn step(&mut self, map: &NavMap, from: Pos, to: Pos) -> bool {
        let grid = &map.grid;
        let mut faces = (0..grid.moves.faces()).chain(grid.moves.slants().iter().copied());
        let face = faces.find(|&face| moved(from, face) == to);
        let cost = match face {
            _ if from == to => return true,
            Some(face) => {
                self.writer.run(face, 1);
                u64::from(grid.cost(grid.id(to))) * grid.moves.length(face)
            }
            None => {
                self.writer.transition(grid.coord(to));
                let cost = map.step_cost(grid.coord(from), grid.coord(to));
                cost.map_or(0, |cost| cost.units())
            }
        };
        self.cost += cost;
        cost != 0
    }
}
