//! Entities, and a store for each component type that they have used.

use std::any::TypeId;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use super::entity::Entities;
use super::store::{AnyStore, Store};
use super::{AlreadyBorrowed, Component, Entity, Members, Stale, Stores, View, ViewMut};

/// A set of entities and their components.
#[derive(Default)]
pub struct World {
    id: WorldId,
    entities: Entities,
    // Searched in order: with a few dozen types that is no slower than hashing.
    stores: Vec<(TypeId, Box<dyn AnyStore>)>,
}

impl World {
    /// An empty world.
    pub fn new() -> Self {
        Self::default()
    }

    /// A number that no other world in this process has.
    pub fn id(&self) -> u64 {
        self.id.0
    }

    /// Creates an entity with a tuple of components.
    pub fn spawn(&mut self, components: impl Bundle) -> Entity {
        let entity = self.entities.allocate();
        let attached = components.attach(self, entity);
        attached.expect("the entity was just created");
        entity
    }

    /// Destroys an entity and drops its components. Costs one probe per component type.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Stale> {
        self.entities.check(entity)?;
        // The slot is freed last, so that a panicking `Drop` cannot leave rows to its next owner.
        for (_, store) in &mut self.stores {
            store.discard(entity);
        }
        self.entities.release(entity)
    }

    /// Despawns every entity. Their handles stay stale.
    pub fn clear(&mut self) {
        for entity in self.entities().collect::<Vec<_>>() {
            self.despawn(entity).expect("listed as alive");
        }
    }

    /// Whether the handle names a living entity.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.entities.check(entity).is_ok()
    }

    /// The number of living entities.
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The living entities, in slot order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.entities.iter()
    }

    /// Attaches a component, and returns the one it replaces.
    pub fn insert<T: Component>(&mut self, entity: Entity, value: T) -> Result<Option<T>, Stale> {
        self.entities.check(entity)?;
        let index = self.find::<T>().unwrap_or_else(|| {
            let store = Box::new(Store::<T>::new());
            self.stores.push((TypeId::of::<T>(), store));
            self.stores.len() - 1
        });
        Ok(self.stores[index].1.typed_mut().insert(entity, value))
    }

    /// Detaches a component, and returns it if the entity had one.
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Result<Option<T>, Stale> {
        self.entities.check(entity)?;
        let index = self.find::<T>();
        Ok(index.and_then(|index| self.stores[index].1.typed_mut().remove(entity)))
    }

    /// One entity's component. In a loop, take a [`view`](Self::view) once instead.
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.view().get(entity)
    }

    /// One entity's component, for writing.
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        let ViewMut { members, values } = self.view_mut();
        values.get_mut(members.row(entity)?)
    }

    /// Every `T`. The view is empty if no entity has one.
    pub fn view<T: Component>(&self) -> View<'_, T> {
        match self.find::<T>() {
            Some(index) => self.stores[index].1.typed().view(),
            None => View::default(),
        }
    }

    /// Every `T`, for writing.
    pub fn view_mut<T: Component>(&mut self) -> ViewMut<'_, T> {
        match self.find::<T>() {
            Some(index) => self.stores[index].1.typed_mut().view_mut(),
            None => ViewMut::default(),
        }
    }

    /// Borrows any number of stores at once. Allocates only beyond 16 component types.
    pub fn stores(&mut self) -> Stores<'_> {
        Stores::new(&mut self.stores)
    }

    /// The commonest use of [`stores`](Self::stores): write one type while reading another.
    pub fn join<W: Component, R: Component>(
        &mut self,
    ) -> Result<(ViewMut<'_, W>, View<'_, R>), AlreadyBorrowed> {
        let mut stores = self.stores();
        Ok((stores.write()?, stores.read()?))
    }

    /// The name and members of every store, in order of first use.
    pub fn memberships(&self) -> impl Iterator<Item = (&'static str, Members<'_>)> {
        let stores = self.stores.iter();
        stores.map(|(_, store)| (store.name(), store.members()))
    }

    fn find<T: Component>(&self) -> Option<usize> {
        let wanted = TypeId::of::<T>();
        self.stores.iter().position(|(id, _)| *id == wanted)
    }
}

struct WorldId(u64);

impl Default for WorldId {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stores = self.memberships();
        let sizes = stores.map(|(name, members)| (name, members.entities().len()));
        f.debug_map().entries(sizes).finish()
    }
}

/// A tuple of up to eight components.
pub trait Bundle: Send + 'static {
    /// Inserts each component in turn.
    fn attach(self, world: &mut World, entity: Entity) -> Result<(), Stale>;
}

macro_rules! bundle {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Component),*> Bundle for ($($name,)*) {
            fn attach(self, world: &mut World, entity: Entity) -> Result<(), Stale> {
                world.entities.check(entity)?;
                $(world.insert(entity, self.$index)?;)*
                Ok(())
            }
        }
    };
}

bundle!();
bundle!(A 0);
bundle!(A 0, B 1);
bundle!(A 0, B 1, C 2);
bundle!(A 0, B 1, C 2, D 3);
bundle!(A 0, B 1, C 2, D 3, E 4);
bundle!(A 0, B 1, C 2, D 3, E 4, F 5);
bundle!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
bundle!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
