//! Copies a simulation's parts, puts a copy back, and tells the host what differs.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::state::{Roster, State};
use super::{EntityId, Report, Sim};
use crate::host::{AgentStorage, Entities, MarkerChange, Presence, Rebin, RowSink, Rows};
use crate::ids::{HostIndex, Slot};
use crate::space::Point;
use crate::util::{IdSet, IdVec, Renames};

/// A number that no other simulation has, and that this one has not had before.
pub(super) fn new_timeline() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

/// A simulation at one moment.
pub(crate) struct SimSnapshot<S: AgentStorage> {
    state: State,
    report: Report<S::Entity>,
    has_ticked: bool,
    /// They are the game's to put back, and are kept to check that it has.
    positions: IdVec<Slot, S::Point>,
}

/// Why the host's entities are not those of a snapshot.
pub(crate) enum RewindFault {
    NotBroughtBack(EntityId),
    NotMissing(EntityId),
    EntityTaken(EntityId),
    Position(EntityId),
}

/// The host's entities, matched with those of a snapshot.
pub(crate) struct Matching {
    /// The slots of those that were brought back, with their handles.
    revived: Vec<(Slot, u64)>,
    /// The handles of those that the snapshot lacks.
    extra: Vec<u64>,
}

/// Hands on each row of a scan, and leaves its anchor alone.
pub(super) struct Positions<F>(pub F);

impl<S: AgentStorage, F: FnMut(HostIndex, S::Point) + Send + Sync> RowSink<S> for Positions<F> {
    fn strayed(&mut self, _: HostIndex, _: S::Point, _: &mut S::Point) {}

    fn copy_row(&mut self, index: HostIndex, position: S::Point) {
        self.0(index, position);
    }

    fn copy_rows(&mut self, indices: &[HostIndex], positions: &[S::Point]) {
        (indices.iter().zip(positions)).for_each(|(&index, &position)| self.0(index, position));
    }
}

/// Clears anchors, so that the next check of each of those entities looks up its cell.
struct ClearAnchors;

impl<S: AgentStorage> RowSink<S> for ClearAnchors {
    fn strayed(&mut self, _: HostIndex, _: S::Point, anchor: &mut S::Point) {
        *anchor = nowhere();
    }
}

fn nowhere<P: Point>() -> P {
    P::narrow([f64::NAN; 3])
}

#[inline]
fn is_same<P: Point>(a: P, b: P) -> bool {
    let same = |(a, b): (f64, f64)| a == b || a.is_nan() && b.is_nan();
    a == b || a.widen().into_iter().zip(b.widen()).all(same)
}

/// The live slots of `roster` that `other` does not hold under the same id, in order of id.
fn only_in(roster: &Roster, other: &Roster) -> Vec<Slot> {
    let (ids, mut slots) = ([roster, other].map(|it| it.ids().as_slice()), Vec::new());
    for (index, ours) in ids[0].chunks(64).enumerate() {
        let [live, theirs] = [roster, other].map(|it| it.live().word(index));
        // Most runs of slots are as they were, which one comparison shows.
        if live & !theirs != 0 || ids[1].get(64 * index..64 * index + ours.len()) != Some(ours) {
            let run = crate::util::set_bits(live).map(|bit| Slot::new(64 * index as u32 + bit));
            slots.extend(run.filter(|&slot| !other.holds(slot, roster.id(slot))));
        }
    }
    slots.sort_unstable_by_key(|&slot| roster.id(slot));
    slots
}

/// The entities of `old` that an earlier rewind has brought back, with the handles that they have now.
fn rehoused(old: &Roster, now: &Roster) -> Vec<(Slot, u64)> {
    let pairs = old.handles().iter().zip(now.handles().as_slice());
    let differing = pairs.filter(|it| it.0.1 != it.1).map(|it| (it.0.0, *it.1));
    let is_same = |slot| old.live().contains(slot) && now.holds(slot, old.id(slot));
    differing.filter(|it| is_same(it.0)).collect()
}

impl<S: AgentStorage> Sim<S> {
    /// Visits the position of each tracked entity that has one, in the host's order.
    pub(crate) fn for_each_position(
        &mut self,
        world: &mut S::World,
        mut visit: impl FnMut(Slot, EntityId, S::Point) + Send + Sync,
    ) {
        let roster = &self.state.roster;
        let mut sink = Positions(|index, position| {
            let slot = roster.at_index(index);
            if let Some(&id) = roster.ids().get(slot) {
                visit(slot, id, position);
            }
        });
        let mut rebin = Rebin::new(&mut sink, f64::INFINITY, true);
        self.storage.scan(world, Rows::All, &mut rebin);
    }

    /// The entities that ask to be tracked.
    pub(crate) fn waiting(&mut self, world: &mut S::World) -> Vec<S::Entity> {
        let mut newcomers = Vec::new();
        self.storage.newcomers(world, &mut newcomers);
        newcomers.into_iter().map(|it| it.entity).collect()
    }

    pub(crate) fn snapshot(&mut self, world: &mut S::World) -> SimSnapshot<S> {
        let mut positions = IdVec::from(vec![nowhere(); self.state.roster.ids().len()]);
        self.for_each_position(world, |slot, _, position| positions[slot] = position);
        SimSnapshot {
            state: copy(&self.state, &Renames::default()),
            report: self.report.clone(),
            has_ticked: self.has_ticked,
            positions,
        }
    }

    pub(crate) fn has_subscribers_of(&self, snapshot: &SimSnapshot<S>) -> bool {
        (self.state.change_log).has_subscribers_of(&snapshot.state.change_log)
    }

    /// The entities that a snapshot lacks, by id.
    pub(crate) fn tracked_since(&self, snapshot: &SimSnapshot<S>) -> Vec<S::Entity> {
        let roster = &self.state.roster;
        let slots = only_in(roster, &snapshot.state.roster).into_iter();
        slots.map(|it| S::from_bits(roster.handle(it))).collect()
    }

    /// The entities that only a snapshot has, by id, with the handles that they had.
    pub(crate) fn lost_since(&self, snapshot: &SimSnapshot<S>) -> Vec<(EntityId, S::Entity)> {
        let old = &snapshot.state.roster;
        let slots = only_in(old, &self.state.roster).into_iter();
        (slots.map(|it| (old.id(it), S::from_bits(old.handle(it))))).collect()
    }

    /// Checks that the host has the entities of a snapshot, each where it was. It changes nothing.
    pub(crate) fn match_entities(
        &mut self,
        world: &mut S::World,
        snapshot: &SimSnapshot<S>,
        brought_back: impl IntoIterator<Item = (EntityId, S::Entity)>,
    ) -> Result<Matching, RewindFault> {
        let (old, roster) = (&snapshot.state.roster, &self.state.roster);
        let (lost, extra) = (only_in(old, roster), only_in(roster, old));
        let mut handles = vec![None; lost.len()];
        let mut indices = foldhash::HashSet::default();
        for (id, entity) in brought_back {
            let place = lost.binary_search_by_key(&id, |&slot| old.id(slot)).ok();
            let place = place.filter(|&it| handles[it].is_none());
            let place = place.ok_or(RewindFault::NotMissing(id))?;
            if self.storage.presence(world, entity) == Presence::Gone {
                return Err(RewindFault::NotBroughtBack(id));
            }
            let index = HostIndex::of(S::to_bits(entity));
            let stays = |slot| old.holds(slot, roster.id(slot));
            if !indices.insert(index) || roster.at_index(index).some().is_some_and(stays) {
                return Err(RewindFault::EntityTaken(id));
            }
            handles[place] = Some(S::to_bits(entity));
        }
        let pair = |(&slot, handle): (&Slot, Option<u64>)| {
            Ok((
                slot,
                handle.ok_or(RewindFault::NotBroughtBack(old.id(slot)))?,
            ))
        };
        let revived = lost.iter().zip(handles).map(pair);
        let matching = Matching {
            revived: revived.collect::<Result<_, _>>()?,
            extra: extra.iter().map(|&slot| roster.handle(slot)).collect(),
        };
        match self.first_misplaced(world, snapshot, &matching.revived) {
            Some(id) => Err(RewindFault::Position(id)),
            None => Ok(matching),
        }
    }

    fn first_misplaced(
        &mut self,
        world: &mut S::World,
        snapshot: &SimSnapshot<S>,
        revived: &[(Slot, u64)],
    ) -> Option<EntityId> {
        let (old, mut first) = (&snapshot.state.roster, EntityId::NONE);
        self.for_each_position(world, |slot, id, position| {
            let then = snapshot.positions.get(slot);
            if then.is_some_and(|&it| !is_same(it, position)) && old.holds(slot, id) {
                first = first.min(id);
            }
        });
        for &(slot, handle) in revived {
            // A host shows only the positions of attached entities.
            let (entity, mut position) = (S::from_bits(handle), nowhere());
            let is_lent = self.storage.presence(world, entity) == Presence::Detached;
            if is_lent {
                self.storage.attach(world, entity);
            }
            let mut sink = Positions(|_, found| position = found);
            let mut rebin = Rebin::new(&mut sink, f64::INFINITY, true);
            (self.storage).probe(world, Entities::new(&[handle]), &mut rebin);
            if is_lent {
                self.storage.detach(world, entity);
            }
            if !is_same(snapshot.positions[slot], position) {
                first = first.min(old.id(slot));
            }
        }
        (first != EntityId::NONE).then_some(first)
    }

    /// Goes on from a snapshot, with the wakers, readers and subscribers that the game has.
    pub(crate) fn rewind(
        &mut self,
        world: &mut S::World,
        snapshot: &SimSnapshot<S>,
        Matching { revived, extra }: Matching,
    ) -> Renames {
        self.release_markers(world, None);
        let old_handle = |slot| snapshot.state.roster.handle(slot);
        let mut rehoused = rehoused(&snapshot.state.roster, &self.state.roster);
        rehoused.extend(&revived);
        let renames = Renames(rehoused.iter().map(|it| (old_handle(it.0), it.1)).collect());
        let mut new = copy(&snapshot.state, &renames);
        rename(&mut new, &snapshot.state.roster, &rehoused);
        let old = std::mem::replace(&mut self.state, new);
        self.state.requests.take_over(&old.requests);
        self.state.change_log.take_over(&old.change_log);

        for handle in extra {
            self.storage.detach(world, S::from_bits(handle));
        }
        for &(_, handle) in &revived {
            // The game may have put it back with the marker that it had.
            self.storage.detach(world, S::from_bits(handle));
            self.storage.attach(world, S::from_bits(handle));
        }
        // A second request to be tracked is younger than the snapshot, which had none.
        for entity in self.waiting(world) {
            if self.slot(entity).is_ok() {
                self.storage.attach(world, entity);
            }
        }
        self.correct_host(world, &old, &revived.iter().map(|it| it.0).collect());

        let state = &mut self.state;
        (state.feed, state.row_order, state.meter) = (old.feed, old.row_order, old.meter);
        (state.meter).restore_ring_scale(snapshot.state.meter.ring_scale());
        self.report.clone_from(&snapshot.report);
        for fault in &mut self.report.faults {
            fault.entity = S::from_bits(renames.of(S::to_bits(fault.entity)));
        }
        (self.has_ticked, self.timeline) = (snapshot.has_ticked, new_timeline());
        self.republish(world);
        renames
    }

    /// Changes the markers and clears the anchors that were right for `old`, and no longer are.
    fn correct_host(&mut self, world: &mut S::World, old: &State, revived: &IdSet<Slot>) {
        let new = &self.state;
        let (mut markers, mut moved) = (Vec::new(), Vec::new());
        let is_resized = old.realms.anchor_box().reach() != new.realms.anchor_box().reach();
        let cell = |of: &State, slot| {
            of.realms
                .cells()
                .holding(slot)
                .map(|it| (it.realm, it.cell))
        };
        for (slot, &handle) in new.roster.handles().iter() {
            let (from, to) = (old.activities.marker(slot), new.activities.marker(slot));
            let from = from.filter(|_| !revived.contains(slot));
            let has_moved = is_resized || cell(old, slot) != cell(new, slot);
            if (from != to || has_moved) && new.roster.live().contains(slot) {
                let entity = S::from_bits(handle);
                markers.extend((from != to).then_some(MarkerChange { entity, from, to }));
                moved.extend(has_moved.then_some(handle));
            }
        }
        self.storage.mark(world, &markers);
        // With no reach, every row counts as having strayed.
        let (moved, sink) = (Entities::new(&moved), &mut ClearAnchors);
        (self.storage).probe(world, moved, &mut Rebin::new(sink, 0.0, false));
    }
}

/// A copy of every part that can change a result. It has no feed, and an inbox of its own.
fn copy(state: &State, renames: &Renames) -> State {
    let mut copy = State {
        settings: state.settings.clone(),
        time: state.time,
        roster: state.roster.clone(),
        realms: state.realms.clone(),
        movement: state.movement.clone(),
        activities: state.activities.clone(),
        late_markers: Default::default(),
        dispatches: state.dispatches.clone(),
        pins: state.pins.clone(),
        sleep: state.sleep.clone(),
        scanned: Default::default(),
        neighbours: state.neighbours.clone(),
        feed: None,
        requests: state.requests.copy(|handle| renames.of(handle)),
        change_log: state.change_log.copy(|handle| renames.of(handle)),
        row_order: Default::default(),
        meter: state.meter.copy(),
        tally: state.tally.clone(),
    };
    copy.tally.rename(renames);
    copy
}

/// Gives the parts that keep handles by slot those of the entities that were brought back.
fn rename(state: &mut State, before: &Roster, revived: &[(Slot, u64)]) {
    if revived.is_empty() {
        return;
    }
    state.roster.rename(revived);
    for &(slot, handle) in revived {
        state.neighbours.rename(slot, &state.roster);
        if let Some(sleep) = &mut state.sleep {
            (sleep.clusters_mut()).set_host_index(slot, HostIndex::of(handle));
        }
    }
    // A stale handle is dropped, as it may share its index with a new one, and no list may do that.
    (state.dispatches).rename(|handle| Some(state.roster.handle(before.slot(handle)?)));
}
