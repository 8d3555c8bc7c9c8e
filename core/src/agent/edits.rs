//! What has changed in one class's map since the agents last looked.
//!
//! Edits are read from the tile world's journal, and not from the map. A write that is undone
//! before the tick shows on the map only if a query came between, and a query must change no result.

use std::collections::BTreeMap;

use crate::path::{NavMap, Pathfinder, Revision};
use crate::tile::{Bounds, Change, ChangeKind, Coord, Schema, Version, World};

/// With more boxes than this, each chunk gets one box around all of its own.
const MOST_AREAS: usize = 256;

#[derive(Clone, Debug, Default)]
pub(super) struct Edits {
    /// Boxes around every tile that was written, loaded or evicted, or that a changed portal leaves.
    /// For a large body they hold every place on which it would cover such a tile.
    pub areas: Vec<Bounds>,
    pub new_portals: Vec<(Coord, Coord)>,
    /// It can be true though they have not, so no result may depend on it.
    pub have_regions_changed: bool,
}

/// One class's map as of the last look.
#[derive(Clone, Debug)]
pub(super) struct MapWatch {
    version: Version,
    revision: Revision,
    /// It is unknown after a restore.
    regions: Option<Revision>,
    portals: Vec<(Coord, Coord, u16)>,
    portal_calls: u64,
    /// Edits that no tick had seen when the agents were saved.
    carried: Edits,
}

impl MapWatch {
    pub fn new<T: Schema>(tiles: &World<T>, pathfinder: &Pathfinder<T>, map: &NavMap) -> Self {
        Self {
            version: tiles.version(),
            revision: map.revision(),
            regions: None,
            portals: pathfinder.portals().collect(),
            portal_calls: pathfinder.portal_calls(),
            carried: Edits::default(),
        }
    }

    #[cfg(feature = "serde")]
    pub fn carry(&mut self, edits: Edits) {
        self.carried = edits;
    }

    /// The edits since the last look, without taking one.
    pub fn unseen<T: Schema>(
        &self,
        tiles: &World<T>,
        paths: &Pathfinder<T>,
        map: &NavMap,
    ) -> Edits {
        let (mut edits, fields) = (self.carried.clone(), paths.class().fields());
        // A class that reads no field still has to follow what is resident.
        let matters = |it: &Change| it.kind != ChangeKind::Written || it.fields.intersects(fields);
        match tiles.changes_since(self.version) {
            Ok(changes) => {
                let places = changes
                    .filter(matters)
                    .map(|it| map.body().covering(it.bounds));
                let world = tiles.shape().bounds();
                edits
                    .areas
                    .extend(places.filter_map(|it| it.intersection(world)));
            }
            Err(_) => edits.areas.push(tiles.shape().bounds()),
        }
        let may_differ =
            (map.revision(), paths.portal_calls()) != (self.revision, self.portal_calls);
        if may_differ && !paths.portals().eq(self.portals.iter().copied()) {
            let portals: Vec<_> = paths.portals().collect();
            let gone = self
                .portals
                .iter()
                .filter(|it| portals.binary_search(it).is_err());
            let new = portals
                .iter()
                .filter(|it| self.portals.binary_search(it).is_err());
            edits.new_portals.extend(new.clone().map(|it| (it.0, it.1)));
            edits
                .areas
                .extend(gone.chain(new).map(|it| Bounds::tile(it.0)));
        }
        edits.have_regions_changed = self.regions != Some(map.regions_revision());
        edits
    }

    /// Takes a look. It returns the edits, and shows `forget` boxes around all that is different in
    /// the map itself.
    pub fn take<T: Schema>(
        &mut self,
        tiles: &World<T>,
        paths: &Pathfinder<T>,
        map: &NavMap,
        mut forget: impl FnMut(Bounds),
    ) -> Edits {
        let mut edits = self.unseen(tiles, paths, map);
        match map.changes_since(self.revision) {
            Some(areas) => areas.for_each(forget),
            None => forget(tiles.shape().bounds()),
        }
        if !edits.areas.is_empty() {
            self.regions = Some(map.regions_revision());
            self.portals.clear();
            self.portals.extend(paths.portals());
            edits.areas = merged(&edits.areas, tiles);
        }
        (self.version, self.revision) = (tiles.version(), map.revision());
        (self.carried, self.portal_calls) = (Edits::default(), paths.portal_calls());
        edits
    }
}

/// What a snapshot keeps of one class. The map itself follows the tiles back.
#[cfg(feature = "serde")]
pub(super) struct MapCopy {
    portals: Vec<(Coord, Coord, u16)>,
    unseen: Edits,
}

#[cfg(feature = "serde")]
impl MapWatch {
    pub fn copy<T: Schema>(
        &self,
        tiles: &World<T>,
        paths: &Pathfinder<T>,
        map: &NavMap,
    ) -> MapCopy {
        MapCopy {
            portals: paths.portals().collect(),
            unseen: self.unseen(tiles, paths, map),
        }
    }

    /// Puts the portals back, and passes over the edits that have rewound `tiles`. It keeps its
    /// revision, so the next look still forgets what is different in the map.
    pub fn rewind<T: Schema>(&mut self, tiles: &World<T>, paths: &mut Pathfinder<T>, to: &MapCopy) {
        if !paths.portals().eq(to.portals.iter().copied()) {
            for (from, to, _) in Vec::from_iter(paths.portals()) {
                paths.remove_portal(from, to);
            }
            for &(from, to, cost) in &to.portals {
                // It has taken each of them before.
                _ = paths.add_portal(from, to, cost);
            }
        }
        (self.version, self.regions) = (tiles.version(), None);
        self.portals.clone_from(&to.portals);
        self.carried = to.unseen.clone();
    }
}

/// Joins the boxes that touch, so that a door that is opened tile by tile is seen as one.
fn merged<T: Schema>(areas: &[Bounds], tiles: &World<T>) -> Vec<Bounds> {
    if areas.len() > MOST_AREAS {
        let mut by_chunk = BTreeMap::new();
        for &area in areas {
            let known = by_chunk
                .entry(tiles.shape().chunk_of(area.min()))
                .or_insert(area);
            *known = area.union(*known);
        }
        return by_chunk.into_values().collect();
    }
    let mut merged: Vec<Bounds> = Vec::new();
    for &area in areas {
        // Two boxes are joined only if that adds no tile, or a long wall would become a large area.
        let fits = |known: &&mut Bounds| {
            known.union(area).tile_count() <= known.tile_count().saturating_add(area.tile_count())
        };
        match merged.iter_mut().find(fits) {
            Some(known) => *known = known.union(area),
            None => merged.push(area),
        }
    }
    merged
}

/// The agents that stand in a wall which the next tick would not notice. It tells only for the
/// classes whose map is up to date.
#[cfg(any(feature = "diagnostics", feature = "serde"))]
pub(super) fn agents_in_walls<T: Schema>(
    table: &super::table::Table,
    tiles: &World<T>,
    pathfinders: &[Pathfinder<T>],
    watches: &[MapWatch],
) -> Vec<crate::ids::AgentIndex> {
    let classes = pathfinders.iter().zip(watches);
    let classes = classes.map(|(paths, watch)| {
        paths
            .map(tiles)
            .map(|map| (map, watch.unseen(tiles, paths, map)))
    });
    let classes = Vec::from_iter(classes);
    let is_in_a_wall = |&agent: &_| {
        let class = classes
            .get(usize::from(table.body(agent).class))
            .and_then(Option::as_ref);
        table
            .tile(agent)
            .zip(class)
            .is_some_and(|(tile, (map, edits))| {
                let is_edited = || edits.areas.iter().any(|it| it.contains(tile));
                !(map.is_passable(tile) || map.is_absent(tile) || is_edited())
            })
    };
    table.live().iter().filter(is_in_a_wall).collect()
}
