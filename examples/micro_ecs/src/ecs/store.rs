//! A sparse set: the values of one component type, packed, and found by entity in two reads.

use std::any::{Any, type_name};

use super::Entity;

/// Anything that can be attached to an entity.
pub trait Component: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Component for T {}

const ABSENT: u32 = u32::MAX;

/// Which entities a store holds, and in which row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Members<'w> {
    rows: &'w [u32],
    entities: &'w [Entity],
}

impl<'w> Members<'w> {
    /// The owner of each row. Removing a row moves the last one into its place.
    #[inline]
    pub fn entities(self) -> &'w [Entity] {
        self.entities
    }

    /// The entity's row, unless it lacks the component or the handle is stale.
    #[inline]
    pub fn row(self, entity: Entity) -> Option<usize> {
        let row = *self.rows.get(entity.slot() as usize)? as usize;
        // `ABSENT` is past every row, and comparing whole handles rejects an old generation.
        (*self.entities.get(row)? == entity).then_some(row)
    }

    /// Whether the entity has a row.
    #[inline]
    pub fn contains(self, entity: Entity) -> bool {
        self.row(entity).is_some()
    }
}

/// Shared access to every `T` in a world.
#[derive(Debug)]
pub struct View<'w, T> {
    /// The owners of the rows.
    pub members: Members<'w>,
    /// The component in each row.
    pub values: &'w [T],
}

impl<'w, T> View<'w, T> {
    /// The entity's component.
    #[inline]
    pub fn get(self, entity: Entity) -> Option<&'w T> {
        self.values.get(self.members.row(entity)?)
    }

    /// Every component with its owner, in row order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = (Entity, &'w T)> {
        self.members.entities.iter().copied().zip(self.values)
    }
}

// Deriving these would demand them of `T` too.
impl<T> Copy for View<'_, T> {}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Default for View<'_, T> {
    fn default() -> Self {
        Self {
            members: Members::default(),
            values: &[],
        }
    }
}

/// Exclusive access to every `T` in a world. Values can change; membership cannot.
#[derive(Debug)]
pub struct ViewMut<'w, T> {
    /// The owners of the rows.
    pub members: Members<'w>,
    /// The component in each row.
    pub values: &'w mut [T],
}

impl<T> ViewMut<'_, T> {
    /// The entity's component.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        self.values.get_mut(self.members.row(entity)?)
    }

    /// Every component with its owner, in row order.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Entity, &mut T)> {
        let owners = self.members.entities.iter().copied();
        owners.zip(self.values.iter_mut())
    }
}

impl<T> Default for ViewMut<'_, T> {
    fn default() -> Self {
        Self {
            members: Members::default(),
            values: &mut [],
        }
    }
}

/// Invariant: `rows[entities[row].slot()] == row`, and `values` is as long as `entities`.
pub(super) struct Store<T> {
    rows: Vec<u32>,
    entities: Vec<Entity>,
    values: Vec<T>,
}

impl<T: Component> Store<T> {
    pub fn new() -> Self {
        Self {
            rows: Vec::new(),
            entities: Vec::new(),
            values: Vec::new(),
        }
    }

    pub fn view(&self) -> View<'_, T> {
        View {
            members: self.members(),
            values: &self.values,
        }
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        let (rows, entities) = (&self.rows, &self.entities);
        ViewMut {
            members: Members { rows, entities },
            values: &mut self.values,
        }
    }

    /// `entity` must be alive, so that no other generation of its slot has a row.
    pub fn insert(&mut self, entity: Entity, value: T) -> Option<T> {
        if let Some(row) = self.members().row(entity) {
            return Some(std::mem::replace(&mut self.values[row], value));
        }
        let slot = entity.slot() as usize;
        if self.rows.len() <= slot {
            self.rows.resize(slot + 1, ABSENT);
        }
        self.rows[slot] = self.entities.len() as u32;
        self.entities.push(entity);
        self.values.push(value);
        None
    }

    pub fn remove(&mut self, entity: Entity) -> Option<T> {
        let row = self.members().row(entity)?;
        self.rows[entity.slot() as usize] = ABSENT;
        self.entities.swap_remove(row);
        if let Some(moved) = self.entities.get(row) {
            self.rows[moved.slot() as usize] = row as u32;
        }
        Some(self.values.swap_remove(row))
    }
}

/// What a world can do to a store without knowing its component type.
pub(super) trait AnyStore: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn members(&self) -> Members<'_>;
    fn discard(&mut self, entity: Entity);
}

impl<T: Component> AnyStore for Store<T> {
    fn name(&self) -> &'static str {
        type_name::<T>()
    }

    fn members(&self) -> Members<'_> {
        let (rows, entities) = (&self.rows, &self.entities);
        Members { rows, entities }
    }

    fn discard(&mut self, entity: Entity) {
        self.remove(entity);
    }
}

impl dyn AnyStore {
    pub fn typed<T: Component>(&self) -> &Store<T> {
        let any: &dyn Any = self;
        any.downcast_ref().expect("filed under its own type")
    }

    pub fn typed_mut<T: Component>(&mut self) -> &mut Store<T> {
        let any: &mut dyn Any = self;
        any.downcast_mut().expect("filed under its own type")
    }
}
