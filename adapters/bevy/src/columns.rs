//! Shows positions and anchors to the simulation, straight from Bevy's tables.
//!
//! A query would skip disabled entities, which stay tracked. Anchors are written without change
//! ticks, and positions are only read.
#![allow(
    unsafe_code,
    reason = "Bevy lends a table's columns only through `unsafe`"
)]

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::storage::Table;
use bevy_ecs::world::WorldId;
use tierra_core::host::{AgentStorage, Anchor, Entities, PositionComponent, Rebin, Rows};
use tierra_core::tier::Tier;

use crate::components::MarkerIds;
use crate::position::{PointOf, Position, resolve};
use crate::rows::{RowFinder, fills};
use crate::{Storage, Tracked};

/// Where one world keeps its tracked entities.
pub(crate) struct Columns<P> {
    world: WorldId,
    position: ComponentId,
    anchor: ComponentId,
    parent: ComponentId,
    markers: MarkerIds,
    /// The archetypes that have an anchor, among the world's first `seen`.
    archetypes: Vec<ArchetypeId>,
    seen: usize,
    kind: PhantomData<fn() -> P>,
}

type Slices<'w, P> = (
    &'w [<P as Position>::Component],
    &'w mut [Anchor<PointOf<P>>],
);

impl<P: Position> Columns<P> {
    pub fn new(world: &mut World) -> Self {
        Self {
            world: world.id(),
            position: world.register_component::<P::Component>(),
            anchor: world.register_component::<Tracked<P>>(),
            parent: world.register_component::<ChildOf>(),
            markers: MarkerIds::new(world),
            archetypes: Vec::new(),
            seen: 0,
            kind: PhantomData,
        }
    }

    fn refresh(&mut self, world: &World) {
        assert!(world.id() == self.world, "`bind` refuses other worlds");
        let fresh = world.archetypes().iter().skip(self.seen);
        let tracked = fresh.filter(|archetype| archetype.contains(self.anchor));
        self.archetypes.extend(tracked.map(Archetype::id));
        self.seen = world.archetypes().len();
    }

    fn archetypes<'w>(&self, world: &'w World, rows: Rows) -> impl Iterator<Item = &'w Archetype> {
        let all = self.archetypes.iter().map(|&id| &world.archetypes()[id]);
        all.filter(move |archetype| match rows {
            _ if archetype.is_empty() => false,
            Rows::All => true,
            Rows::Marked(tier) => archetype.contains(self.markers.of(tier)),
        })
    }

    /// The number of entities among `rows`.
    pub fn count(&mut self, world: &World, rows: Rows) -> usize {
        self.refresh(world);
        let archetypes = self.archetypes(world, rows);
        archetypes.map(|archetype| archetype.len() as usize).sum()
    }

    /// The tracked entities that got the marker of `tier` from the game.
    pub fn unsealed(&mut self, world: &World, tier: Tier) -> Vec<Entity> {
        self.refresh(world);
        let marked = self.archetypes(world, Rows::Marked(tier));
        let unsealed = marked.filter(|it| !it.contains(self.markers.seal_of(tier)));
        unsealed
            .flat_map(Archetype::entities)
            .map(|it| it.id())
            .collect()
    }

    /// The columns of the table of `archetype`, if it has both and its positions are absolute.
    ///
    /// # Safety
    /// The table is from this world, and nothing else uses its anchors while the result lives.
    #[inline]
    unsafe fn slices<'w>(&self, archetype: &Archetype, table: &'w Table) -> Option<Slices<'w, P>> {
        if P::TO_PARENT_SPACE.is_some() && archetype.contains(self.parent) {
            return None;
        }
        // SAFETY: the ids were registered for these types, `Tracked` and `UnsafeCell` are
        // transparent, `bind` has made sure that the columns differ, and the caller has the anchors
        // to itself.
        unsafe {
            let positions = table.get_data_slice_for::<P::Component>(self.position)?;
            let anchors = table.get_data_slice_for::<Tracked<P>>(self.anchor)?;
            let first_anchor = UnsafeCell::raw_get(anchors.as_ptr());
            Some((
                slice::from_raw_parts(positions.as_ptr().cast(), positions.len()),
                slice::from_raw_parts_mut(first_anchor.cast(), anchors.len()),
            ))
        }
    }

    /// The slow way, for a child, a position in a sparse set, or an entity that lacks a part.
    ///
    /// # Safety
    /// The caller holds this world exclusively, and is using none of its anchors.
    unsafe fn show(&self, world: &World, entity: Entity, rebin: &mut Rebin<'_, Storage<P>>) {
        let found = world.get_entity(entity).ok().and_then(|entity| {
            let at = entity.location();
            let table = &world.storages().tables[at.table_id];
            // SAFETY: the id was registered for this type.
            let anchors = unsafe { table.get_data_slice_for::<Tracked<P>>(self.anchor)? };
            Some((resolve::<P>(world, entity)?, &anchors[at.table_row.index()]))
        });
        match found {
            // SAFETY: the caller has the anchors to itself.
            Some((point, anchor)) => rebin.row(entity, point, unsafe { &mut (*anchor.get()).0 }),
            None => rebin.missing(entity),
        }
    }

    pub fn scan(&mut self, world: &mut World, rows: Rows, rebin: &mut Rebin<'_, Storage<P>>) {
        self.refresh(world);
        for archetype in self.archetypes(world, rows) {
            let table = &world.storages().tables[archetype.table_id()];
            // SAFETY: `refresh` checked the world, which is held exclusively, and the slices of
            // one archetype are gone before the next are made.
            match unsafe { self.slices(archetype, table) } {
                Some((positions, anchors)) if fills(archetype, table) => {
                    let entities = table.entities();
                    let index = |row: usize| Storage::<P>::to_bits(entities[row]) as u32;
                    rebin.table::<_, P::Marker, _>(positions, anchors, index);
                }
                Some((positions, anchors)) => {
                    for entity in archetype.entities() {
                        let row = entity.table_row().index();
                        rebin.row(entity.id(), positions[row].position(), &mut anchors[row]);
                    }
                }
                None => {
                    for entity in archetype.entities() {
                        // SAFETY: as above, and there are no slices.
                        unsafe { self.show(world, entity.id(), rebin) };
                    }
                }
            }
        }
    }

    pub fn probe(
        &mut self,
        world: &mut World,
        entities: Entities<'_, Storage<P>>,
        rebin: &mut Rebin<'_, Storage<P>>,
    ) {
        self.refresh(world);
        let mut finder = RowFinder::new(world.entities(), world.archetypes());
        let (mut slices, mut at) = (None, 0);
        while let Some(entity) = entities.get(at) {
            let run = finder.find_run(entities, at..entities.len(), |archetype| {
                let table = &world.storages().tables[archetype.table_id()];
                // SAFETY: `refresh` checked the world, which is held exclusively, and these
                // replace the only other slices.
                slices = unsafe { self.slices(archetype, table) };
                table
            });
            at += run.as_ref().map_or(1, |(rows, _)| rows.len());
            match (run, &mut slices) {
                (Some((Range { start, .. }, [_])), Some((positions, anchors))) => {
                    rebin.row(entity, positions[start].position(), &mut anchors[start]);
                }
                (Some((rows, handles)), Some((positions, anchors))) => {
                    let index = |row: usize| Storage::<P>::to_bits(handles[row]) as u32;
                    let (positions, anchors) = (&positions[rows.clone()], &mut anchors[rows]);
                    rebin.table::<_, P::Marker, _>(positions, anchors, index);
                }
                (Some((_, handles)), None) => {
                    for &entity in handles {
                        // SAFETY: as above, and there are no slices.
                        unsafe { self.show(world, entity, rebin) };
                    }
                }
                (None, _) => rebin.missing(entity),
            }
        }
    }
}
