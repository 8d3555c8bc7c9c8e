//! A small query language: `&T`, `&mut T`, `Option<Q>`, `Without<T>`, and tuples of them.

use std::marker::PhantomData;

use crate::ecs::{AlreadyBorrowed, Component, Entity, Members, Stores, View, ViewMut};

/// What a system reads and writes of each entity.
pub trait Fetch {
    /// The borrowed stores.
    type Views<'w>;
    /// One entity's part of them.
    type Item<'a>;

    /// Borrows the stores.
    fn borrow<'w>(stores: &mut Stores<'w>) -> Result<Self::Views<'w>, AlreadyBorrowed>;

    /// One entity's item, if it matches.
    fn get<'a>(views: &'a mut Self::Views<'_>, entity: Entity) -> Option<Self::Item<'a>>;

    /// The items of several distinct entities, all at once.
    fn split<'a>(
        views: &'a mut Self::Views<'_>,
        entities: &[Entity],
    ) -> Vec<Option<Self::Item<'a>>>;
}

impl<T: Component> Fetch for &T {
    type Views<'w> = View<'w, T>;
    type Item<'a> = &'a T;

    fn borrow<'w>(stores: &mut Stores<'w>) -> Result<View<'w, T>, AlreadyBorrowed> {
        stores.read()
    }

    fn get<'a>(view: &'a mut View<'_, T>, entity: Entity) -> Option<&'a T> {
        view.get(entity)
    }

    fn split<'a>(view: &'a mut View<'_, T>, entities: &[Entity]) -> Vec<Option<&'a T>> {
        entities.iter().map(|&entity| view.get(entity)).collect()
    }
}

impl<T: Component> Fetch for &mut T {
    type Views<'w> = ViewMut<'w, T>;
    type Item<'a> = &'a mut T;

    fn borrow<'w>(stores: &mut Stores<'w>) -> Result<ViewMut<'w, T>, AlreadyBorrowed> {
        stores.write()
    }

    fn get<'a>(view: &'a mut ViewMut<'_, T>, entity: Entity) -> Option<&'a mut T> {
        view.get_mut(entity)
    }

    // Safe Rust lends many rows of a slice only in ascending order. So this borrows them all if
    // many are wanted, and otherwise sorts those that are.
    fn split<'a>(view: &'a mut ViewMut<'_, T>, entities: &[Entity]) -> Vec<Option<&'a mut T>> {
        if entities.len() >= view.values.len() / 8 {
            let mut all: Vec<_> = view.values.iter_mut().map(Some).collect();
            let take = |&entity| all[view.members.row(entity)?].take();
            return entities.iter().map(take).collect();
        }
        let rows = entities
            .iter()
            .enumerate()
            .filter_map(|(at, &it)| Some((view.members.row(it)?, at)));
        let mut rows: Vec<_> = rows.collect();
        rows.sort_unstable();
        let mut items: Vec<_> = entities.iter().map(|_| None).collect();
        let (mut values, mut next) = (view.values.iter_mut(), 0);
        for (row, at) in rows {
            items[at] = row
                .checked_sub(next)
                .and_then(|skipped| values.nth(skipped));
            next = row + 1;
        }
        items
    }
}

impl<Q: Fetch> Fetch for Option<Q> {
    type Views<'w> = Q::Views<'w>;
    type Item<'a> = Option<Q::Item<'a>>;

    fn borrow<'w>(stores: &mut Stores<'w>) -> Result<Q::Views<'w>, AlreadyBorrowed> {
        Q::borrow(stores)
    }

    fn get<'a>(views: &'a mut Q::Views<'_>, entity: Entity) -> Option<Self::Item<'a>> {
        Some(Q::get(views, entity))
    }

    fn split<'a>(views: &'a mut Q::Views<'_>, entities: &[Entity]) -> Vec<Option<Self::Item<'a>>> {
        Q::split(views, entities).into_iter().map(Some).collect()
    }
}

/// Matches the entities that have no `T`.
#[derive(Debug)]
pub struct Without<T>(PhantomData<T>);

impl<T: Component> Fetch for Without<T> {
    type Views<'w> = Members<'w>;
    type Item<'a> = ();

    fn borrow<'w>(stores: &mut Stores<'w>) -> Result<Members<'w>, AlreadyBorrowed> {
        Ok(stores.read::<T>()?.members)
    }

    fn get(members: &mut Members<'_>, entity: Entity) -> Option<()> {
        (!members.contains(entity)).then_some(())
    }

    fn split(members: &mut Members<'_>, entities: &[Entity]) -> Vec<Option<()>> {
        entities
            .iter()
            .map(|&entity| Self::get(members, entity))
            .collect()
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt),*) => {
        impl<$($part: Fetch),*> Fetch for ($($part,)*) {
            type Views<'w> = ($($part::Views<'w>,)*);
            type Item<'a> = ($($part::Item<'a>,)*);

            fn borrow<'w>(stores: &mut Stores<'w>) -> Result<Self::Views<'w>, AlreadyBorrowed> {
                Ok(($($part::borrow(stores)?,)*))
            }

            fn get<'a>(views: &'a mut Self::Views<'_>, entity: Entity) -> Option<Self::Item<'a>> {
                Some(($($part::get(&mut views.$index, entity)?,)*))
            }

            fn split<'a>(views: &'a mut Self::Views<'_>, entities: &[Entity]) -> Vec<Option<Self::Item<'a>>> {
                let mut parts = ($($part::split(&mut views.$index, entities),)*);
                (0..entities.len()).map(|at| Some(($(parts.$index[at].take()?,)*))).collect()
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
