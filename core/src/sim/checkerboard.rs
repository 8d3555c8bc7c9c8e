//! Runs a dispatch cell by cell, one colour at a time.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use foldhash::HashMap;

use super::residents::{Member, NO_LINK, RunCell, SharedItems};
use super::state::State;
use super::{Around, RealmId, Residents, Run, SimError};
use crate::host::{AgentStorage, Entities, TierQuery};
use crate::ids::{CellId, HostIndex, Slot};
use crate::space::{Colouring, Layer, Site, colour, spread_over};
use crate::tier::{Pick, Tier, TierSelection};
use crate::util::IdSet;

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
        self.with_plan(|plan, query| plan.run(query, |own, around| system(own, around)));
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
        let realm = match (self.run.dispatch.realm(), state.realms.iter().len()) {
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
            let visited = plan.cells[..plan.visited].iter().map(|it| it.cell);
            layer.lend::<C>(visited, |ground| {
                plan.run(query, |own, around| {
                    // SAFETY: `run` overlaps only distinct cells of one colour in a realm, and
                    // this dispatch has one realm.
                    unsafe { ground.visit(own.cell(), |site| system(own, around, site)) }
                });
            });
        });
        Ok(())
    }

    fn with_plan(mut self, run: impl FnOnce(&RunPlan<'_, S, C>, &mut Q)) {
        let state = self.run.state;
        crate::trace::span!("tierra::system", name = &**self.run.dispatch.name());
        let Some(mut selection) = state.select(self.run.dispatch) else {
            return;
        };
        let started = state.meter.now();
        run(&RunPlan::new(state, &selection.tiers), &mut self.run.query);
        // Tiers run mixed together, so they share the time by head count.
        let (time, counts) = (state.meter.since(started), selection.tiers.each_ref());
        let counts = counts.map(|it| it.len() as f64);
        let total = counts.iter().sum::<f64>().max(1.0);
        selection.times = counts.map(|count| time.mul_f64(count / total));
    }
}

/// The cells that a run visits or can reach, and their entities in id order.
struct RunPlan<'a, S, C: Colouring> {
    state: &'a State,
    /// Those that are visited come first.
    cells: Vec<RunCell>,
    visited: usize,
    rows: Vec<Member>,
    handles: Vec<u64>,
    /// For each visited cell, the cell in each direction of its realm, or [`NO_LINK`].
    links: Vec<u32>,
    directions: HashMap<RealmId, Vec<C::Direction>>,
    storage: PhantomData<fn() -> S>,
}

impl<'a, S: AgentStorage, C: Colouring> RunPlan<'a, S, C> {
    fn new(state: &'a State, tiers: &[TierSelection; 4]) -> Self {
        let mut plan = Self {
            state,
            cells: Vec::new(),
            visited: 0,
            rows: Vec::new(),
            handles: Vec::new(),
            links: Vec::new(),
            directions: HashMap::default(),
            storage: PhantomData,
        };
        let mut known = HashMap::default();
        // Most entities share their cell, and a bit is quicker to ask than the map.
        let mut seen = IdSet::default();
        let mut visit = |slot: Slot| {
            let id = state.realms.cells().of(slot);
            if !seen.contains(id) {
                seen.insert(id);
                plan.include(id, &mut known);
            }
        };
        let slot_of = |&handle: &u64| state.roster.at_index(HostIndex::of(handle));
        for (selected, tier) in tiers.iter().zip(Tier::ALL_ASCENDING) {
            match selected.pick() {
                Pick::Nobody => {}
                Pick::Marked => state.activities.awake(tier).iter().for_each(&mut visit),
                Pick::Listed => selected.handles().iter().map(slot_of).for_each(&mut visit),
            }
        }
        plan.visited = plan.cells.len();
        plan.link(&mut known);
        plan.rows = vec![Member::IDLE; plan.row_count()];
        for selected in tiers
            .iter()
            .filter(|selected| selected.pick() == Pick::Listed)
        {
            for (at, slot) in selected.handles().iter().map(slot_of).enumerate() {
                let run_cell = &plan.cells[known[&state.realms.cells().of(slot)] as usize];
                plan.rows[run_cell.rows + state.realms.cells().position(slot)].nanos =
                    selected.listed_nanos(at);
            }
        }
        plan.fill_rows(tiers);
        plan
    }

    fn row_count(&self) -> usize {
        self.cells.last().map_or(0, |last| last.rows + last.len)
    }

    /// The position of a cell among the run's, to which it is added if it is new.
    #[inline]
    fn include(&mut self, id: CellId, known: &mut HashMap<CellId, u32>) -> u32 {
        *known.entry(id).or_insert_with(|| {
            let (stored, rows) = (&self.state.realms.cells()[id], self.row_count());
            let (cell, len) = (stored.cell, stored.members().len());
            self.cells.push(RunCell {
                id,
                cell,
                rows,
                len,
                items: 0,
                links: 0,
            });
            self.cells.len() as u32 - 1
        })
    }

    fn link(&mut self, known: &mut HashMap<CellId, u32>) {
        let (state, mut directions) = (self.state, HashMap::default());
        for at in 0..self.visited {
            let RunCell { id, cell, .. } = self.cells[at];
            let realm = state.realms.inhabited(state.realms.cells()[id].realm);
            let ways = directions.entry(realm.id());
            self.cells[at].links = self.links.len();
            for &way in ways
                .or_insert_with(|| realm.grid().directions::<C>())
                .iter()
            {
                let other = way.into().beside(cell, realm.grid().size());
                let other = other.and_then(|cell| realm.occupied().get(&cell));
                let run_cell = other.map_or(NO_LINK, |&id| self.include(id, known));
                self.links.push(run_cell);
            }
        }
        self.directions = directions;
    }

    /// Names each row, gives the marked entities their time, and sorts each cell by id.
    fn fill_rows(&mut self, tiers: &[TierSelection; 4]) {
        let (state, mut rest) = (self.state, &mut self.rows[..]);
        let shares = self.cells.iter_mut().map(|run_cell| {
            let (share, later) = std::mem::take(&mut rest).split_at_mut(run_cell.len);
            rest = later;
            (share, run_cell)
        });
        spread_over(&mut shares.collect::<Vec<_>>(), |(rows, run_cell)| {
            let stored = &state.realms.cells()[run_cell.id];
            let (selected, awake) = (
                &tiers[stored.tier as usize],
                state.activities.awake(stored.tier),
            );
            let marked_nanos = selected.marked_nanos();
            for (row, &slot) in rows.iter_mut().zip(stored.members()) {
                // One that has left keeps its cell until the next tick, but not its host index.
                match state.roster.live().contains(slot) {
                    true => row.id = state.roster.id(slot),
                    false => run_cell.len -= 1,
                }
                row.handle = state.roster.handle(slot);
                if selected.pick() == Pick::Marked && awake.contains(slot) {
                    row.nanos = marked_nanos(HostIndex::of(row.handle));
                }
            }
            rows.sort_unstable_by_key(|row| row.id);
        });
        self.handles.reserve(self.rows.len());
        for run_cell in &mut self.cells {
            run_cell.items = self.handles.len();
            self.handles.extend(
                self.rows[run_cell.rows..][..run_cell.len]
                    .iter()
                    .map(|row| row.handle),
            );
        }
    }

    /// Borrows everyone's items, and visits the cells one colour at a time.
    fn run<Q: TierQuery<S>>(
        &self,
        query: &mut Q,
        system: impl Fn(&mut Residents<'_, S, Q::Item<'_>>, &mut Around<'_, S, Q::Item<'_>, C>) + Sync,
    ) where
        for<'i> Q::Item<'i>: Send + Sync,
    {
        let mut phases: [Vec<&RunCell>; 27] = Default::default();
        for run_cell in &self.cells[..self.visited] {
            phases[colour::<C>(run_cell.cell)].push(run_cell);
        }
        query.lend(Entities::new(&self.handles), |mut items| {
            assert_eq!(
                items.len(),
                self.handles.len(),
                "`lend` must give one item per entity"
            );
            let items = SharedItems::new(self.state, &self.cells, &self.rows, &mut items);
            for phase in phases.iter_mut().filter(|phase| !phase.is_empty()) {
                spread_over(phase, |&mut run_cell| {
                    let ways = &self.directions[&self.state.realms.cells()[run_cell.id].realm];
                    let links = &self.links[run_cell.links..][..ways.len()];
                    // SAFETY: the cells of a phase are distinct and of one colour, the links
                    // lead to their neighbours, and a phase ends before the next begins.
                    unsafe { items.visit(run_cell, (ways, links), &system) };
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
