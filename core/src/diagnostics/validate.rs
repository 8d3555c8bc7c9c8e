//! Checks a simulation's indexes against the host, and against each other.

use crate::host::{AgentStorage, Presence, Rows};
use crate::ids::{CellId, EntityId, Slot};
use crate::sim::findings::{Findings, Index, ValidationError};
use crate::sim::state::{Activity, Request, State};
use crate::sim::{HostRow, Sim, Sweep};
use crate::tier::Tier;
use crate::util::IdSet;

impl<S: AgentStorage> Sim<S> {
    /// Checks every index against the host, at any point between two calls. It reads the whole
    /// world, and changes no result.
    ///
    /// With a correct adapter it can find two mistakes of a game's: a tier marker that was added or
    /// removed by hand, and, under [`Sweep::Off`], an entity that left its cell, or moved at all in
    /// a realm with a neighbour index, without a call of [`moved`](Self::moved).
    pub fn validate(&mut self, world: &mut S::World) -> Result<(), ValidationError> {
        self.catch_up(world)?;
        let mut found = Findings::default();
        for (id, entity) in self.entities() {
            let presence = self.storage().presence(world, entity);
            found.check(
                presence == Presence::Attached,
                (Index::Tracking, Some(id)),
                || format!("is tracked, but the host says that {entity:?} is {presence:?}"),
            );
        }
        let rows = self.list_rows(world, Rows::All);
        let seen = check_rows(State::of(self), &rows, &mut found);
        for tier in Tier::ALL {
            let rows = self.list_rows(world, Rows::Marked(tier));
            check_markers(State::of(self), tier, &rows, &seen, &mut found);
        }
        let state = State::of(self);
        check_cells(state, &mut found);
        check_activities(state, &mut found);
        state
            .neighbours
            .audit(&state.roster, &state.realms, |slot, detail| {
                let entity = slot.map(|slot| state.roster.id(slot));
                found.check(false, (Index::Neighbours, entity), || detail);
            });
        found.finish()
    }
}

/// Names the entity in `slot` for a finding about `index`.
fn subject(state: &State, index: Index, slot: Slot) -> (Index, Option<EntityId>) {
    (index, Some(state.roster.id(slot)))
}

/// Checks positions and anchors against cells, and returns the slots that have a position.
fn check_rows(state: &State, rows: &[HostRow], found: &mut Findings) -> IdSet<Slot> {
    let requests = state.pending_requests().into_iter();
    let moved = requests.filter_map(|(request, slot)| (request == Request::Moved).then_some(slot));
    let joining = state.movement.joining().iter().map(|it| it.0);
    let (listed, mut seen) = (IdSet::from_iter(moved.chain(joining)), IdSet::default());
    for &HostRow {
        index,
        position,
        anchor,
    } in rows
    {
        let slot = state.roster.at_index(index);
        found.check(slot != Slot::NONE, (Index::Tracking, None), || {
            format!(
                "the host's entity {} has an anchor, but is not tracked",
                index.get()
            )
        });
        let Some(cell) = state.realms.cells().holding(slot) else {
            continue;
        };
        seen.insert(slot);
        let (realm, cell) = (cell.realm, cell.cell);
        let (grid, about) = (
            state.realms.inhabited(realm).grid(),
            subject(state, Index::Cells, slot),
        );
        let (point, anchored) = (grid.lift(position), grid.lift(anchor));
        found.check(
            !anchor.is_finite() || grid.keeps(cell, anchored),
            about,
            || format!("is stored in {cell:?}, but is anchored at {anchored:?}"),
        );
        let will_be_checked = state.settings.sweep != Sweep::Off
            || state.activities.marker(slot).is_some()
            || listed.contains(slot);
        if will_be_checked || !position.is_finite() {
            continue;
        }
        found.check(grid.keeps(cell, point), about, || {
            format!("stands at {point:?}, outside {cell:?}; call `moved` after such a write")
        });
        let is_found = state.neighbours.shows(realm, slot, position);
        found.check(is_found, subject(state, Index::Neighbours, slot), || {
            format!("is not found at {point:?}; call `moved` after such a write")
        });
    }
    seen
}

fn check_markers(
    state: &State,
    tier: Tier,
    rows: &[HostRow],
    seen: &IdSet<Slot>,
    found: &mut Findings,
) {
    let marked = rows.iter().map(|row| state.roster.at_index(row.index));
    let marked: IdSet<_> = marked.filter_map(Slot::some).collect();
    for slot in seen.iter() {
        let due = (state.late_markers).worn(slot, &state.roster, &state.activities) == Some(tier);
        found.check(
            marked.contains(slot) == due,
            subject(state, Index::Markers, slot),
            || {
                let verb = if due { "lacks" } else { "should not have" };
                format!("{verb} the marker of the {tier} tier")
            },
        );
    }
}

fn check_cells(state: &State, found: &mut Findings) {
    let (cells, mut members) = (state.realms.cells(), 0);
    for realm in state.realms.iter() {
        for (&cell, &id) in realm.occupied() {
            let stored = &cells[id];
            let listed = |(at, &slot)| cells.of(slot) == id && cells.position(slot) == at;
            let sound = (stored.cell, stored.realm) == (cell, realm.id())
                && !stored.members().is_empty()
                && stored.members().iter().enumerate().all(listed);
            found.check(sound, (Index::Cells, None), || {
                format!("{cell:?} of {} has a wrong list of members", realm.id())
            });
            let due = realm
                .resolver()
                .tier_of_empty(realm.grid(), cell)
                .max(stored.ring_tier);
            found.check(stored.tier == due, (Index::Tiers, None), || {
                format!("{cell:?} of {} is {}, not {due}", realm.id(), stored.tier)
            });
            members += stored.members().len();
        }
    }
    let slots = state
        .roster
        .live()
        .iter()
        .chain(state.roster.departed().iter().copied());
    let placed = slots.filter(|&slot| cells.of(slot) != CellId::NONE).count();
    found.check(members == placed, (Index::Cells, None), || {
        format!("the cells list {members} members, but {placed} entities have a cell")
    });
}

fn check_activities(state: &State, found: &mut Findings) {
    let (cells, now) = (state.realms.cells(), state.time.now);
    let clusters = state.sleep.as_ref().map(|sleep| sleep.clusters());
    let (mut awake, mut asleep) = ([0; 4], [0; 4]);
    for slot in state.roster.live().iter() {
        let (activity, cell) = (state.activities.of(slot), cells.holding(slot));
        let due = cell.map_or(Activity::Unplaced, |it| {
            Activity::due(slot, it.tier, &state.roster, clusters)
        });
        let listed = activity
            .awake()
            .is_none_or(|it| state.activities.awake(it).contains(slot));
        found.check(
            activity == due && listed,
            subject(state, Index::Tiers, slot),
            || format!("is dispatched as {activity:?}, but its cell and cluster say {due:?}"),
        );
        match activity {
            Activity::Awake(tier) => awake[tier as usize] += 1,
            Activity::Asleep(tier) => asleep[tier as usize] += 1,
            Activity::Unplaced => {}
        }
        let seated = clusters.is_none_or(|it| it.cell_of(slot) == cells.of(slot));
        found.check(seated, subject(state, Index::Sleep, slot), || {
            "is not in a cluster of its cell".to_owned()
        });
        for owed in state.dispatches.iter().map(|it| state.owed(it, slot)) {
            found.check(
                (0..=now + state.roster.travels.head_start).contains(&owed),
                subject(state, Index::Time, slot),
                || format!("is owed {owed} ns, after {now} ns in all"),
            );
        }
    }
    let (counted, stats) = ((awake, asleep), state.stats());
    let kept = (stats.awake, stats.asleep);
    found.check(counted == kept, (Index::Tiers, None), || {
        format!("the awake and asleep by tier are {counted:?}, but are counted as {kept:?}")
    });
}
