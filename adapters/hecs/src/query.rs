//! Runs a hecs query over a dispatch's entities.
#![allow(
    unsafe_code,
    reason = "hecs lends many rows at once only through `get_unchecked`"
)]

use std::fmt;
use std::marker::PhantomData;

use hecs::{Component, Entity, With, World};
#[cfg(feature = "threads")]
use rayon::prelude::*;
use tierra_core::host::{
    Entities, IterQuery, Marked, PositionComponent, QuerySource, TierQuery, with_marker,
};
use tierra_core::sim::HostError;

use crate::prepared::{walk, with_view};
use crate::{Storage, Tracked};

/// The hecs query `Q`, borrowing a world. `Sim::query` makes one.
pub struct Query<'w, Q> {
    world: &'w mut World,
    query: PhantomData<fn(Q)>,
}

impl<Q> fmt::Debug for Query<'_, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}

impl<P, M, Q> QuerySource<Q> for Storage<P, M>
where
    P: PositionComponent<M> + Component,
    M: 'static,
    Q: hecs::Query + 'static,
{
    type Query<'w> = Query<'w, Q>;

    fn query<'w>(&'w self, world: &'w mut World) -> Result<Query<'w, Q>, HostError> {
        self.check(world)?;
        if self.census(world).is_none() {
            self.adopt_strangers(world);
        }
        Ok(Query {
            world,
            query: PhantomData,
        })
    }
}

// Every query asks for `Tracked`, because after `World::clear` a listed handle can be another's.
impl<P, M, Q> TierQuery<Storage<P, M>> for Query<'_, Q>
where
    P: PositionComponent<M> + Component,
    M: 'static,
    Q: hecs::Query + 'static,
{
    type Item<'a> = Q::Item<'a>;

    fn lend<R>(
        &mut self,
        entities: Entities<'_, Storage<P, M>>,
        borrower: impl FnOnce(Vec<Option<Q::Item<'_>>>) -> R,
    ) -> R {
        with_view::<With<Q, &Tracked>, _>(self.world, |view| {
            // SAFETY: the view holds the world exclusively, and `Entities` has no repeats.
            borrower(
                entities
                    .iter()
                    .map(|entity| unsafe { view.get_unchecked(entity) })
                    .collect(),
            )
        })
    }

    #[inline]
    fn visit_listed(
        &mut self,
        entities: Entities<'_, Storage<P, M>>,
        mut visit: impl FnMut(usize, Q::Item<'_>),
    ) {
        with_view::<With<Q, &Tracked>, _>(self.world, |mut view| {
            walk(&mut view, entities, |at, _, item| {
                if let Some(item) = item {
                    visit(at, item);
                }
            });
        });
    }

    #[inline]
    fn visit_marked(
        &mut self,
        marked: Marked<'_, Storage<P, M>>,
        mut visit: impl FnMut(Entity, Q::Item<'_>),
    ) {
        with_marker!(marked.tier(), T in crate => {
            let query = self.world.query_mut::<With<(Entity, Q), (&Tracked, &T)>>();
            // A batch is a counted loop over one archetype, which the compiler can vectorise.
            for batch in query.into_iter_batched(1 << 30) {
                batch.for_each(|(entity, item)| visit(entity, item));
            }
        });
    }

    #[cfg(feature = "threads")]
    fn par_visit_listed(
        &mut self,
        entities: Entities<'_, Storage<P, M>>,
        visit: impl Fn(usize, Q::Item<'_>) + Sync,
    ) where
        for<'a> Q::Item<'a>: Send,
    {
        with_view::<With<Q, &Tracked>, _>(self.world, |view| {
            (0..entities.len()).into_par_iter().for_each(|at| {
                // SAFETY: the view holds the world exclusively, `Entities` has no repeats, and
                // each place in it goes to one thread.
                let fetch = |entity| unsafe { view.get_unchecked(entity) };
                if let Some(item) = entities.get(at).and_then(fetch) {
                    visit(at, item);
                }
            });
        });
    }

    #[cfg(feature = "threads")]
    fn par_visit_marked(
        &mut self,
        marked: Marked<'_, Storage<P, M>>,
        visit: impl Fn(Entity, Q::Item<'_>) + Sync,
    ) where
        for<'a> Q::Item<'a>: Send,
    {
        let size = tierra_core::host::job_size(marked.count());
        with_marker!(marked.tier(), T in crate => {
            let query = self.world.query_mut::<With<(Entity, Q), (&Tracked, &T)>>();
            let batches: Vec<_> = query.into_iter_batched(size as u32).collect();
            batches.into_par_iter().for_each(|batch| batch.for_each(|(entity, item)| visit(entity, item)));
        });
    }
}

impl<P, M, Q> IterQuery<Storage<P, M>> for Query<'_, Q>
where
    P: PositionComponent<M> + Component,
    M: 'static,
    Q: hecs::Query + 'static,
{
    fn items<'a>(
        &'a mut self,
        entities: Entities<'a, Storage<P, M>>,
    ) -> impl Iterator<Item = Option<Q::Item<'a>>> {
        let view = self.world.view_mut::<With<Q, &Tracked>>();
        entities.iter().map(move |entity| {
            // SAFETY: `Entities` has no repeats. An item points into the world and not into the
            // view, and the world is held exclusively for `'a`.
            unsafe {
                let item = view.get_unchecked(entity)?;
                Some(std::mem::transmute::<Q::Item<'_>, Q::Item<'a>>(item))
            }
        })
    }
}
