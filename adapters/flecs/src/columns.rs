//! Reads positions and anchors straight from flecs's tables.
#![allow(
    unsafe_code,
    reason = "the safe API lends no whole columns of an untyped id"
)]

use std::ops::Range;
use std::slice;

use flecs_ecs::prelude::Entity;
use tierra_core::host::{AgentStorage, Anchor, PositionComponent, Rebin};

use crate::binding::Binding;
use crate::raw::{Host, Table};

/// One table's values of a component, be they its own, inherited or sparse.
pub(crate) struct Values<'w, T> {
    host: Host<'w>,
    id: u64,
    column: *const T,
}

impl<'w, T> Values<'w, T> {
    #[inline]
    pub fn new(host: Host<'w>, table: Table, id: u64) -> Self {
        let column = host.column::<T>(table, id);
        Self { host, id, column }
    }

    /// # Safety
    /// `entity` is at `row` of the table, `id` is that of `T`, and nothing is borrowed.
    #[inline]
    pub unsafe fn get(&self, entity: u64, row: usize) -> Option<&T> {
        // SAFETY: either pointer is null or the entity's component.
        unsafe {
            match self.column.is_null() {
                true => self.host.get::<T>(entity, self.id).as_ref(),
                false => Some(&*self.column.add(row)),
            }
        }
    }
}

/// A table of attached entities.
pub(crate) struct Attached<'w, P, Point> {
    pub table: Table,
    pub entities: &'w [u64],
    positions: Values<'w, P>,
    anchors: *mut Anchor<Point>,
}

impl<'w, P, Point> Attached<'w, P, Point> {
    /// # Safety
    /// `table` has a row, and sees no structural change while the result is used.
    pub unsafe fn new(host: Host<'w>, binding: &Binding, table: Table) -> Option<Self> {
        let anchors = host.column::<Anchor<Point>>(table, binding.anchor);
        let attached = !anchors.is_null() && host.table_has(table, binding.link.ids.tracked);
        attached.then(|| Self {
            table,
            // SAFETY: as the caller promises.
            entities: unsafe { table.entities() },
            positions: Values::new(host, table, binding.position),
            anchors,
        })
    }

    /// Shows `rebin` these rows.
    ///
    /// # Safety
    /// None of the table's positions and anchors is borrowed.
    #[inline]
    pub unsafe fn show<M, S>(&self, rows: Range<usize>, rebin: &mut Rebin<'_, S>)
    where
        P: PositionComponent<M, Point = Point>,
        S: AgentStorage<Entity = Entity, Point = Point>,
    {
        let (first, entities) = (rows.start, &self.entities[rows]);
        // SAFETY: the rows exist, and each column has a value per row.
        unsafe {
            let anchors = slice::from_raw_parts_mut(self.anchors.add(first), entities.len());
            if entities.len() > 1 && !self.positions.column.is_null() {
                let positions = self.positions.column.add(first);
                let positions = slice::from_raw_parts(positions, entities.len());
                return rebin.table(positions, anchors, |row| entities[row] as u32);
            }
            for (row, (&entity, anchor)) in (first..).zip(entities.iter().zip(anchors)) {
                match self.positions.get(entity, row) {
                    Some(position) => rebin.row(Entity(entity), position.position(), anchor),
                    None => rebin.missing(Entity(entity)),
                }
            }
        }
    }
}
