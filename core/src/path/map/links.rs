//! The stairs and portals of one class.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::grid::Grid;
use crate::path::Transition;
use crate::path::cost::STRAIGHT;
use crate::path::search::estimate::Metric;
use crate::path::topology::Pos;
use crate::tile::Coord;

/// A transition with no end known to be impassable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::path) struct Link {
    pub from: Pos,
    pub to: Pos,
    pub cost: u64,
    /// Whether an end is in an absent chunk, so that it may or may not be usable.
    pub uncertain: bool,
}

/// The portals that the user added one by one, and their costs.
pub(in crate::path) type Portals = BTreeMap<(Coord, Coord), u16>;

#[derive(Debug, Default)]
pub(in crate::path) struct Links {
    /// What the providers say of each resident tile.
    declared: HashMap<Pos, SmallVec<[Transition; 2]>>,
    /// Both ends of everything declared, usable or not.
    ends: HashSet<Pos>,
    /// Whether something happened that `relink` must look at.
    pub stale: bool,
    pub by_source: Vec<Link>,
    by_target: Vec<Link>,
    /// The links that beat a straight walk, which an estimate has to allow for.
    pub shortcuts: Vec<Link>,
    /// A bit for each tile id at the end of a link.
    marked: Vec<u64>,
}

impl Links {
    /// Replaces what one tile offers.
    pub fn declare(&mut self, pos: Pos, offered: impl Iterator<Item = Transition>) {
        let offered: SmallVec<_> = offered.filter(|transition| transition.cost != 0).collect();
        if offered.is_empty() {
            self.stale |= !self.declared.is_empty() && self.declared.remove(&pos).is_some();
        } else if self.declared.get(&pos) != Some(&offered) {
            self.declared.insert(pos, offered);
            self.stale = true;
        }
    }

    /// Whether there is any tile whose passability matters here.
    pub fn is_watching(&self) -> bool {
        !self.ends.is_empty()
    }

    /// Notes that a tile became passable or impassable.
    #[inline]
    pub fn flipped(&mut self, pos: Pos) {
        self.stale |= self.is_watching() && self.ends.contains(&pos);
    }

    /// Notes that chunks came or went.
    pub fn residency_changed(&mut self, grid: &Grid) {
        self.declared.retain(|&pos, _| !grid.is_absent(pos));
        self.stale |= self.is_watching();
    }

    /// Works out which links exist, and returns those that came or went.
    pub fn relink(&mut self, grid: &Grid, portals: &Portals, metric: Metric) -> Vec<Link> {
        self.stale = false;
        self.ends.clear();
        let mut links = Vec::new();
        let mut offer = |from: Pos, to: Pos, cost: u16, agreed: bool| {
            self.ends.extend([from, to]);
            let possible = |pos| grid.is_open(pos) || grid.is_absent(pos);
            let uncertain = grid.is_absent(from) || grid.is_absent(to);
            if from != to && possible(from) && possible(to) && (agreed || uncertain) {
                links.push(Link {
                    from,
                    to,
                    cost: u64::from(cost) * STRAIGHT,
                    uncertain,
                });
            }
        };
        for (&from, offered) in &self.declared {
            for transition in offered {
                let Some(to) = grid.pos(transition.to) else {
                    continue;
                };
                let mut back = self.declared.get(&to).into_iter().flatten();
                let agreed = !transition.mutual || back.any(|back| back.to == grid.coord(from));
                offer(from, to, transition.cost, agreed);
            }
        }
        for (&(from, to), &cost) in portals {
            if let (Some(from), Some(to)) = (grid.pos(from), grid.pos(to)) {
                offer(from, to, cost, true);
            }
        }
        links.sort_unstable();
        links.dedup_by_key(|link| (link.from, link.to));

        let old = std::mem::replace(&mut self.by_source, links);
        self.index(grid, metric);
        let gone = old
            .iter()
            .filter(|link| self.by_source.binary_search(link).is_err());
        let new = self
            .by_source
            .iter()
            .filter(|link| old.binary_search(link).is_err());
        gone.chain(new).copied().collect()
    }

    fn index(&mut self, grid: &Grid, metric: Metric) {
        let links = &self.by_source;
        self.by_target.clone_from(links);
        self.by_target.sort_by_key(|link| link.to);
        let is_short = |link: &&Link| link.cost < metric.between(link.from, link.to);
        self.shortcuts = links.iter().filter(is_short).copied().collect();
        self.marked.clear();
        for pos in links.iter().flat_map(|link| [link.from, link.to]) {
            let id = grid.id(pos) as usize;
            if self.marked.len() <= id / 64 {
                self.marked.resize(id / 64 + 1, 0);
            }
            self.marked[id / 64] |= 1 << (id % 64);
        }
    }

    /// Whether a link starts or ends on a resident tile.
    #[inline]
    pub fn touch(&self, id: u32) -> bool {
        self.marked
            .get(id as usize / 64)
            .is_some_and(|word| word >> (id % 64) & 1 != 0)
    }

    pub fn leaving(&self, pos: Pos) -> &[Link] {
        run(&self.by_source, pos, |link| link.from)
    }

    pub fn entering(&self, pos: Pos) -> &[Link] {
        run(&self.by_target, pos, |link| link.to)
    }

    pub fn bytes(&self) -> usize {
        let links =
            self.by_source.capacity() + self.by_target.capacity() + self.shortcuts.capacity();
        links * size_of::<Link>()
            + self.marked.capacity() * size_of::<u64>()
            + self.ends.capacity() * size_of::<Pos>()
            + self.declared.capacity() * size_of::<(Pos, SmallVec<[Transition; 2]>)>()
    }
}

fn run(sorted: &[Link], pos: Pos, end: impl Fn(&Link) -> Pos) -> &[Link] {
    let rest = &sorted[sorted.partition_point(|link| end(link) < pos)..];
    &rest[..rest.iter().take_while(|link| end(link) == pos).count()]
}
