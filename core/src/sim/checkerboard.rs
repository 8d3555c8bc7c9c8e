//! Runs a dispatch cell by cell, one colour at a time.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use foldhash::HashMap;

use super::residents::{Board, Patch, Row};
use super::{Around, RealmId, Residents, Run, SimError};
use crate::host::{AgentStorage, Entities, TierQuery};
use crate::realm::State;
use crate::space::{Colouring, Layer, Site, colour, spread_over};
use crate::tier::{NONE, Part, Pick, SlotSet};

impl<'a, S: AgentStorage, Q: TierQuery<S>> Run<'a, S, Q> {
    /// Groups the selected entities by stored cell, so that a system can also reach the entities
    /// of the cells around, as far as `colouring` allows.
    pub fn checkerboard<C: Colouring>(self, colouring: C) -> Checkerboard<'a, S, Q, C> {
        let _ = colouring;
        Checkerboard {
            run: self,
            colouring: PhantomData,
        }
    }
}

/// A [`Run`] that goes cell by cell, in one parallel phase per colour.
///
/// Each selected entity that the query matches is visited exactly once, and the outcome is the
/// same on every host and thread count. It costs a lookup per entity within reach, selected or not.
#[must_use = "a run does nothing until it is given a system"]
pub struct Checkerboard<'a, S, Q, C> {
    run: Run<'a, S, Q>,
    colouring: PhantomData<C>,
}

impl<S: AgentStorage, Q: TierQuery<S>, C: Colouring> Checkerboard<'_, S, Q, C> {
    /// Calls `system` for each cell that has a selected entity, on the current rayon pool. Without
    /// the `threads` feature it runs on this thread.
    ///
    /// ```
    /// # use tierra_core::{host::*, sim::Checkerboard, space::RedBlack};
    /// fn run<S: AgentStorage, Q>(board: Checkerboard<'_, S, Q, RedBlack>)
    /// where Q: for<'a> TierQuery<S, Item<'a> = &'a mut f32> {
    ///     let kept = std::sync::Mutex::new(Vec::new());
    ///     board.par_for_each(|own, _| kept.lock().unwrap().extend(own.iter().map(|it| **it.0)));
    /// }
    /// ```
    ///
    /// No reference outlives its visit, after which another thread may write there:
    ///
    /// ```compile_fail,E0521
    /// # use tierra_core::{host::*, sim::Checkerboard, space::RedBlack};
    /// fn run<S: AgentStorage, Q>(board: Checkerboard<'_, S, Q, RedBlack>)
    /// where Q: for<'a> TierQuery<S, Item<'a> = &'a mut f32> {
    ///     let kept = std::sync::Mutex::new(Vec::new());
    ///     board.par_for_each(|own, _| kept.lock().unwrap().extend(own.iter().map(|it| &**it.0)));
    /// }
    /// ```
    ///
    /// Two threads can read one neighbour, so items must be `Sync`:
    ///
    /// ```compile_fail,E0277
    /// # use tierra_core::{host::*, sim::Checkerboard, space::RedBlack};
    /// fn run<S: AgentStorage, Q>(board: Checkerboard<'_, S, Q, RedBlack>)
    /// where Q: for<'a> TierQuery<S, Item<'a> = &'a mut std::cell::Cell<f32>> {
    ///     board.par_for_each(|_, _| {});
    /// }
    /// ```
    pub fn par_for_each(
        self,
        system: impl Fn(&mut Residents<'_, S, Q::Item<'_>>, &mut Around<'_, S, Q::Item<'_>, C>) + Sync,
    ) where
        for<'i> Q::Item<'i>: Send + Sync,
    {
        self.with_plan(|plan, query| plan.play(query, |own, around| system(own, around)));
    }

    /// As [`par_for_each`](Self::par_for_each), with each cell's site in `layer`. The dispatch must
    /// run in one realm, and the layer must lie over its grid. An error consumes no time.
    pub fn par_for_each_with<T: Send + Sync>(
        self,
        layer: &mut Layer<T>,
        system: impl Fn(
            &mut Residents<'_, S, Q::Item<'_>>,
            &mut Around<'_, S, Q::Item<'_>, C>,
            &mut Site<'_, T, C>,
        ) + Sync,
    ) -> Result<(), SimError>
    where
        for<'i> Q::Item<'i>: Send + Sync,
    {
        let state = self.run.state;
        let realm = match (self.run.system.realm, state.realms.all.len()) {
            (Some(realm), _) => realm,
            (None, 1) => RealmId::MAIN,
            (None, realms) => return Err(SimError::LayerRealms(realms)),
        };
        if !state
            .realms
            .get(realm)?
            .grid()
            .has_the_cells_of(layer.grid())
        {
            return Err(SimError::LayerGrid(realm));
        }
        self.with_plan(|plan, query| {
            let visited = plan.patches[..plan.visited].iter().map(|patch| patch.cell);
            layer.lend::<C>(visited, |ground| {
                plan.play(query, |own, around| {
                    // SAFETY: `play` overlaps only distinct cells of one colour in a realm, and
                    // this dispatch has one realm.
                    unsafe { ground.visit(own.cell(), |site| system(own, around, site)) }
                });
            });
        });
        Ok(())
    }

    fn with_plan(mut self, play: impl FnOnce(&Plan<'_, S, C>, &mut Q)) {
        let state = self.run.state;
        crate::trace::span!("tierra::system", name = &*self.run.system.name);
        let Some(mut selection) = state.select(self.run.system) else {
            return;
        };
        let started = state.clock();
        play(&Plan::new(state, &selection.parts), &mut self.run.query);
        // Tiers run mixed together, so they share the time by head count.
        let (time, counts) = (
            state.clock().saturating_sub(started),
            selection.parts.each_ref(),
        );
        let counts = counts.map(|part| part.len as f64);
        let total = counts.iter().sum::<f64>().max(1.0);
        selection.times = counts.map(|count| time.mul_f64(count / total));
    }
}

/// The cells that a run visits or can reach, and their entities in id order.
struct Plan<'a, S, C: Colouring> {
    state: &'a State,
    /// Those that are visited come first.
    patches: Vec<Patch>,
    visited: usize,
    rows: Vec<Row>,
    handles: Vec<u64>,
    /// For each visited patch, the patch in each direction of its realm, or [`NONE`].
    links: Vec<u32>,
    directions: HashMap<u32, Vec<C::Direction>>,
    storage: PhantomData<fn() -> S>,
}

impl<'a, S: AgentStorage, C: Colouring> Plan<'a, S, C> {
    fn new(state: &'a State, parts: &[Part; 4]) -> Self {
        let mut plan = Self {
            state,
            patches: Vec::new(),
            visited: 0,
            rows: Vec::new(),
            handles: Vec::new(),
            links: Vec::new(),
            directions: HashMap::default(),
            storage: PhantomData,
        };
        let mut known = HashMap::default();
        // Most entities share their cell, and a bit is quicker to ask than the map.
        let mut seen = SlotSet::default();
        let mut visit = |slot: u32| {
            let number = state.cells.of(slot);
            if !seen.contains(number) {
                seen.insert(number);
                plan.include(number, &mut known);
            }
        };
        let slot_of = |&handle: &u64| state.roster.at_index(handle as u32);
        for (part, awake) in parts.iter().zip(&state.lanes.awake) {
            match part.pick {
                Pick::Nobody => {}
                Pick::Marked => awake.iter_from(0).for_each(&mut visit),
                Pick::Listed => part.handles.iter().map(slot_of).for_each(&mut visit),
            }
        }
        plan.visited = plan.patches.len();
        plan.link(&mut known);
        plan.rows = vec![Row::IDLE; plan.row_count()];
        for part in parts.iter().filter(|part| part.pick == Pick::Listed) {
            for (at, slot) in part.handles.iter().map(slot_of).enumerate() {
                let patch = &plan.patches[known[&state.cells.of(slot)] as usize];
                plan.rows[patch.rows + state.cells.member(slot)].nanos = part.listed_nanos(at);
            }
        }
        plan.fill_rows(parts);
        plan
    }

    fn row_count(&self) -> usize {
        self.patches.last().map_or(0, |last| last.rows + last.len)
    }

    /// The patch of the cell with this number, which is made if there is none.
    #[inline]
    fn include(&mut self, number: u32, known: &mut HashMap<u32, u32>) -> u32 {
        *known.entry(number).or_insert_with(|| {
            let (stored, rows) = (&self.state.cells[number], self.row_count());
            let (cell, len) = (stored.cell, stored.members.len());
            self.patches.push(Patch {
                number,
                cell,
                rows,
                len,
                items: 0,
                links: 0,
            });
            self.patches.len() as u32 - 1
        })
    }

    fn link(&mut self, known: &mut HashMap<u32, u32>) {
        let (state, mut directions) = (self.state, HashMap::default());
        for at in 0..self.visited {
            let Patch { number, cell, .. } = self.patches[at];
            let realm = state.realms.get(RealmId::new(state.cells[number].realm));
            let realm = realm.expect("a realm outlives its cells");
            let ways = directions.entry(realm.id.get());
            self.patches[at].links = self.links.len();
            for &way in ways
                .or_insert_with(|| realm.grid().directions::<C>())
                .iter()
            {
                let other = way.into().beside(cell, realm.grid().size());
                let other = other.and_then(|cell| realm.map.get(&cell));
                let patch = other.map_or(NONE, |&number| self.include(number, known));
                self.links.push(patch);
            }
        }
        self.directions = directions;
    }

    /// Names each row, gives the marked entities their time, and sorts each patch by id.
    fn fill_rows(&mut self, parts: &[Part; 4]) {
        let (state, mut rest) = (self.state, &mut self.rows[..]);
        let shares = self.patches.iter_mut().map(|patch| {
            let (share, later) = std::mem::take(&mut rest).split_at_mut(patch.len);
            rest = later;
            (share, patch)
        });
        spread_over(&mut shares.collect::<Vec<_>>(), |(rows, patch)| {
            let stored = &state.cells[patch.number];
            let tier = stored.tier as usize;
            let (part, awake) = (&parts[tier], &state.lanes.awake[tier]);
            let exceptions = part.marked_nanos();
            for (row, &slot) in rows.iter_mut().zip(&stored.members) {
                // One that has left keeps its cell until the next tick, but not its host index.
                match state.roster.live.contains(slot) {
                    true => row.id = state.roster.ids[slot as usize],
                    false => patch.len -= 1,
                }
                row.handle = state.roster.handles[slot as usize];
                if part.pick == Pick::Marked && awake.contains(slot) {
                    row.nanos = exceptions.map_or(part.nanos, |nanos| nanos(row.handle as u32));
                }
            }
            rows.sort_unstable_by_key(|row| row.id);
        });
        self.handles.reserve(self.rows.len());
        for patch in &mut self.patches {
            patch.items = self.handles.len();
            self.handles.extend(
                self.rows[patch.rows..][..patch.len]
                    .iter()
                    .map(|row| row.handle),
            );
        }
    }

    /// Borrows everyone's items, and visits the cells one colour at a time.
    fn play<Q: TierQuery<S>>(
        &self,
        query: &mut Q,
        system: impl Fn(&mut Residents<'_, S, Q::Item<'_>>, &mut Around<'_, S, Q::Item<'_>, C>) + Sync,
    ) where
        for<'i> Q::Item<'i>: Send + Sync,
    {
        let mut phases: [Vec<&Patch>; 27] = Default::default();
        for patch in &self.patches[..self.visited] {
            phases[colour::<C>(patch.cell)].push(patch);
        }
        query.lend(Entities::new(&self.handles), |mut items| {
            assert_eq!(
                items.len(),
                self.handles.len(),
                "`lend` must give one item per entity"
            );
            let board = Board::new(self.state, &self.patches, &self.rows, &mut items);
            for phase in phases.iter_mut().filter(|phase| !phase.is_empty()) {
                spread_over(phase, |&mut patch| {
                    let ways = &self.directions[&self.state.cells[patch.number].realm];
                    let links = &self.links[patch.links..][..ways.len()];
                    // SAFETY: the patches of a phase are distinct cells of one colour, the links
                    // lead to their neighbours, and a phase ends before the next begins.
                    unsafe { board.visit(patch, (ways, links), &system) };
                });
            }
        });
    }
}

impl<S, Q, C> fmt::Debug for Checkerboard<'_, S, Q, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkerboard").finish_non_exhaustive()
    }
}
