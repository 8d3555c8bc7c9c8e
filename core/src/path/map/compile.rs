//! Builds a [`NavMap`] from a world, and repairs it where the world changed.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::census::Census;
use super::clearance::{Clearance, Footprint};
use super::grid::{ABSENT, FIRST_SLOT, Grid};
use super::links::{Links, Portals};
use super::regions::Regions;
use crate::path::goal::set::GoalIndexes;
use crate::path::search::estimate::Metric;
use crate::path::search::jump::JumpGraph;
use crate::path::search::landmarks::Preparation;
use crate::path::topology::Pos;
use crate::path::{MovementClass, NavMap, PathError, Revision, Transition, route};
use crate::tile::{Bounds, Change, ChangeKind, Chunk, ChunkKey, Coord, Schema, Version, World};

const LOG_LEN: usize = 4096;

/// A class, its portals, and the scratch for bringing its map up to date.
#[derive(Debug)]
pub(in crate::path) struct Compiler<S: Schema> {
    pub class: MovementClass<S>,
    pub portals: Portals,
    /// How often a portal has been added or removed.
    pub portal_calls: u64,
    areas: Vec<(ChunkKey, Bounds)>,
    offered: Vec<(Coord, Transition)>,
    damage: Damage,
}

/// What one update really changed.
#[derive(Debug, Default)]
struct Damage {
    /// The pages whose regions need another look.
    pages: Vec<u32>,
    /// The tiles whose part in the jump graph needs another look.
    tiles: Vec<Pos>,
    areas: Vec<Bounds>,
    residency: bool,
}

impl<S: Schema> Compiler<S> {
    pub fn new(class: MovementClass<S>) -> Self {
        Self {
            class,
            portals: Portals::new(),
            portal_calls: 0,
            areas: Vec::new(),
            offered: Vec::new(),
            damage: Damage::default(),
        }
    }

    pub fn build(&mut self, world: &World<S>) -> Result<NavMap, PathError> {
        static MAPS: AtomicU64 = AtomicU64::new(0);
        let grid = Grid::new(*world.shape(), self.class.moves, world.is_sparse());
        let mut map = NavMap {
            body: Footprint::new(self.class.sides, world.shape())?,
            links: Links::default(),
            regions: Regions::default(),
            jumps: None,
            metric: Metric {
                moves: grid.moves,
                cheapest: 1,
            },
            headings: route::headings(&grid),
            census: Census::new(self.class.cost.is_some()),
            hides_links: world.is_sparse() && self.class.roams,
            revision: Revision {
                map: MAPS.fetch_add(1, Ordering::Relaxed),
                number: 0,
            },
            regions_changed: 0,
            rules_changed: 0,
            log: VecDeque::new(),
            forgotten: 0,
            preparation: Preparation::default(),
            frontier: Vec::new(),
            goal_indexes: GoalIndexes::default(),
            grid,
        };
        map.reserve(world)?;
        if !world.is_sparse() {
            map.grid.add_all();
        }
        map.links.stale = true;
        self.damage = Damage::default();
        self.damage
            .pages
            .extend(FIRST_SLOT..map.grid.pages.len() as u32);
        for chunk in world.chunks() {
            self.read(&mut map, world, chunk, chunk.bounds());
        }
        map.settle(&mut self.damage, &self.portals);
        map.log = VecDeque::new();
        if self.class.cost.is_none() {
            map.jumps = JumpGraph::build(&map.grid, &map.links);
        }
        Ok(map)
    }

    /// Applies what happened to the map's own world after `since`.
    pub fn repair(
        &mut self,
        map: &mut NavMap,
        world: &World<S>,
        since: Version,
    ) -> Result<(), PathError> {
        map.reserve(world)?;
        let mut areas = std::mem::take(&mut self.areas);
        if let Ok(changes) = world.changes_since(since) {
            let fields = self.class.fields();
            // A class that reads no field still has to follow what is resident.
            let matters = |change: &Change| {
                change.kind != ChangeKind::Written || change.fields.intersects(fields)
            };
            areas.extend(
                changes
                    .filter(matters)
                    .map(|change| (change.chunk, change.bounds)),
            );
        } else {
            let keys = map.grid.chunks().chain(world.chunks().map(Chunk::key));
            areas.extend(keys.filter_map(|key| Some((key, world.shape().chunk_bounds(key)?))));
        }
        if map.body.is_large() {
            // An edit also concerns the places in other chunks whose bodies lie over it.
            for (_, area) in areas.clone() {
                let places = map.body.covering(area);
                let parts = (world.chunks_in(places))
                    .filter_map(|it| Some((it.key(), it.bounds().intersection(places)?)));
                areas.extend(parts);
            }
        }
        // Evictions come first, so that loads reuse their pages.
        areas.sort_unstable_by_key(|&(key, _)| (world.is_resident(key), key));
        areas.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 = kept.1.union(next.1);
            }
            same
        });
        for (key, area) in areas.drain(..) {
            match world.chunk(key) {
                Some(chunk) => self.read(map, world, chunk, area),
                None => map.evict(area, &mut self.damage),
            }
        }
        self.areas = areas;
        map.settle(&mut self.damage, &self.portals);
        Ok(())
    }

    /// Applies the class to an area of one chunk.
    fn read(&mut self, map: &mut NavMap, world: &World<S>, chunk: &Chunk<S>, area: Bounds) {
        for part in map.grid.split(area) {
            let Some(corner) = map.grid.pos(part.min()) else {
                continue;
            };
            let mut slot = map.grid.slot(map.grid.id(corner));
            let mut changed = None;
            if slot == ABSENT {
                slot = map.grid.add(corner);
                self.damage.residency_changed(&map.grid, slot);
                changed = Some(part);
            }
            let clearance = (map.body.is_large())
                .then(|| Clearance::survey(&self.class, map.body, world, part));
            let mut costs = [0; 32];
            let costs = &mut costs[..part.size()[0] as usize];
            for (first, row) in part.row_starts().zip(chunk.bounds().rows_of(part)) {
                match &clearance {
                    Some(clearance) => clearance.read_row(first, costs),
                    None => self.class.read_row(chunk, row.clone(), costs),
                }
                if let Some(row) = map.write_row(first, costs, &mut self.damage.tiles) {
                    changed = Some(row.union(changed.unwrap_or(row)));
                }
                if !self.class.providers.is_empty() {
                    self.read_transitions(map, chunk, first, row);
                }
            }
            if let Some(area) = changed {
                map.grid.pages[slot as usize].changed = map.revision.number + 1;
                self.damage.pages.push(slot);
                self.damage.areas.push(area);
            }
        }
    }

    fn read_transitions(
        &mut self,
        map: &mut NavMap,
        chunk: &Chunk<S>,
        first: Coord,
        row: Range<usize>,
    ) {
        self.offered.clear();
        for (provider, _) in &self.class.providers {
            provider(chunk, row.clone(), first, &mut self.offered);
        }
        for at in (0..row.len() as i32).map(|dx| first.offset([dx, 0, 0])) {
            if let Some(pos) = map.grid.pos(at) {
                let offered = self.offered.iter().filter(|(from, _)| *from == at);
                map.links
                    .declare(pos, offered.map(|&(_, transition)| transition));
            }
        }
    }
}

impl Damage {
    fn residency_changed(&mut self, grid: &Grid, slot: u32) {
        self.residency = true;
        let around = grid.pages_beside(slot);
        self.pages
            .extend(around.filter(|&other| other >= FIRST_SLOT).chain([slot]));
    }
}

impl NavMap {
    fn reserve<S: Schema>(&mut self, world: &World<S>) -> Result<(), PathError> {
        let tiles = self.grid.reserve(world.chunks().len())?;
        self.regions.reserve(tiles)
    }

    /// Stores the costs of a row within one page, and returns a box around those that differ.
    fn write_row(&mut self, first: Coord, costs: &[u16], flipped: &mut Vec<Pos>) -> Option<Bounds> {
        let pos = self.grid.pos(first)?;
        // A row is longer than one tile only when the world's x is our first axis.
        let id = self.grid.id(pos) as usize;
        let stored = &mut self.grid.costs[id..id + costs.len()];
        let low = stored.iter().zip(costs).position(|(old, new)| old != new)?;
        let high = stored
            .iter()
            .zip(costs)
            .rposition(|(old, new)| old != new)?;
        let watched = self.jumps.is_some() || self.links.is_watching();
        for (dx, (&old, &new)) in (0..).zip(stored.iter().zip(costs)).filter(|_| watched) {
            if (old == 0) != (new == 0) {
                flipped.push([pos[0] + dx, pos[1], pos[2]]);
            }
        }
        self.census.remove(stored);
        self.census.add(costs);
        stored.copy_from_slice(costs);
        Some(Bounds::new(
            first.offset([low as i32, 0, 0]),
            first.offset([high as i32, 0, 0]),
        ))
    }

    fn evict(&mut self, area: Bounds, damage: &mut Damage) {
        for part in self.grid.split(area) {
            let slot = self
                .grid
                .pos(part.min())
                .map_or(ABSENT, |pos| self.grid.slot(self.grid.id(pos)));
            if slot >= FIRST_SLOT {
                self.census
                    .remove(&self.grid.costs[self.grid.tiles_of(slot)]);
                damage.residency_changed(&self.grid, slot);
                damage.areas.push(part);
                // Its neighbours lose sight of it, so they carry the news.
                let around = self.grid.pages_beside(slot);
                for slot in around.filter(|&other| other >= FIRST_SLOT).chain([slot]) {
                    self.grid.pages[slot as usize].changed = self.revision.number + 1;
                }
                self.grid.remove(slot);
            }
        }
    }

    /// Brings everything that derives from the tiles up to date, and empties `damage`.
    fn settle(&mut self, damage: &mut Damage, portals: &Portals) {
        let number = self.revision.number + 1;
        // An absent chunk may hold tiles of cost 1, and a provider may put a portal to anywhere there.
        let cheapest = match self.grid.is_sparse() {
            true => u64::from(!self.hides_links),
            false => self.census.cheapest(),
        };
        if std::mem::replace(&mut self.metric.cheapest, cheapest) != cheapest {
            self.rules_changed = number;
            self.links.stale = true;
        }
        if std::mem::take(&mut damage.residency) {
            self.links.residency_changed(&self.grid);
            self.frontier.clear();
            self.frontier.extend(self.grid.frontier());
        }
        damage.tiles.iter().for_each(|&pos| self.links.flipped(pos));
        let mut relinked = false;
        if self.links.stale {
            for link in self.links.relink(&self.grid, portals, self.metric) {
                damage.tiles.extend([link.from, link.to]);
                let ends = [link.from, link.to].map(|pos| self.grid.coord(pos));
                damage.areas.extend(ends.map(Bounds::tile));
                (relinked, self.rules_changed) = (true, number);
            }
        }

        damage.pages.sort_unstable();
        damage.pages.dedup();
        if self.regions.update(&self.grid, &damage.pages) || relinked {
            self.regions.merge(&self.grid, &self.links);
            self.regions_changed = number;
            self.revision.number = number;
        }
        if let Some(jumps) = &mut self.jumps {
            jumps.repair(&self.grid, &self.links, &damage.tiles);
        }
        for area in damage.areas.drain(..) {
            if self.log.len() == LOG_LEN {
                self.forgotten = self.log.pop_front().map_or(0, |(number, _)| number);
            }
            self.log.push_back((number, area));
            self.revision.number = number;
        }
        damage.pages.clear();
        damage.tiles.clear();
        // One huge edit should not hold its memory for good.
        damage.tiles.shrink_to(LOG_LEN);
    }
}
