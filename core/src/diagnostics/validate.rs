//! Checks a simulation's indexes against the host, and against each other.

use super::{Findings, Index, ValidationError};
use crate::host::{AgentStorage, Presence, Row, Rows};
use crate::realm::{EntityId, Lane, Request, State};
use crate::sim::{Sim, Sweep};
use crate::tier::{NONE, SlotSet, Tier};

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
        let seen = self.state.check_rows(&rows, &mut found);
        for tier in Tier::ALL {
            let rows = self.list_rows(world, Rows::Marked(tier));
            self.state.check_markers(tier, &rows, &seen, &mut found);
        }
        self.state.check_cells(&mut found);
        self.state.check_lanes(&mut found);
        self.state.check_neighbours(&mut found);
        found.finish()
    }
}

impl State {
    /// Names the entity in `slot` for a finding about `index`.
    pub(crate) fn subject(&self, index: Index, slot: u32) -> (Index, Option<EntityId>) {
        (
            index,
            self.roster
                .ids
                .get(slot as usize)
                .copied()
                .map(EntityId::new),
        )
    }

    /// Checks positions and anchors against cells, and returns the slots that have a position.
    fn check_rows(&self, rows: &[Row], found: &mut Findings) -> SlotSet {
        let (mut seen, mut suspects) = (SlotSet::default(), SlotSet::default());
        let moved = self
            .pending_requests()
            .into_iter()
            .filter(|it| it.0 == Request::Moved);
        let joining = self.joining.iter().map(|it| it.0);
        moved
            .map(|it| it.1)
            .chain(joining)
            .for_each(|slot| suspects.insert(slot));
        for &(index, position, anchor) in rows {
            let slot = self.roster.at_index(index);
            found.check(slot != NONE, (Index::Tracking, None), || {
                format!("the host's entity {index} has an anchor, but is not tracked")
            });
            let Some(cell) = self.cells.holding(slot) else {
                continue;
            };
            seen.insert(slot);
            let Ok(grid) = self
                .realms
                .get(crate::sim::RealmId::new(cell.realm))
                .map(|it| it.grid())
            else {
                continue;
            };
            let (subject, realm, cell) = (self.subject(Index::Cells, slot), cell.realm, cell.cell);
            let (point, anchored) = (grid.lift(position), grid.lift(anchor));
            found.check(
                !anchor.is_finite() || grid.keeps(cell, anchored),
                subject,
                || format!("is stored in {cell:?}, but is anchored at {anchored:?}"),
            );
            let marker = self.roster.lanes[slot as usize].marker(self.settings.marked());
            let checked = self.settings.sweep != Sweep::Off || marker.is_some();
            let stays = !position.is_finite() || grid.keeps(cell, point);
            found.check(stays || checked || suspects.contains(slot), subject, || {
                format!("stands at {point:?}, outside {cell:?}; call `moved` after such a write")
            });
            let awaited = checked || suspects.contains(slot) || !position.is_finite();
            found.check(
                awaited || self.nearby.shows(realm, slot, position),
                self.subject(Index::Neighbours, slot),
                || format!("is not found at {point:?}; call `moved` after such a write"),
            );
        }
        seen
    }

    fn check_markers(&self, tier: Tier, rows: &[Row], seen: &SlotSet, found: &mut Findings) {
        let mut marked = SlotSet::default();
        let slots = rows.iter().map(|row| self.roster.at_index(row.0));
        slots
            .filter(|&slot| slot != NONE)
            .for_each(|slot| marked.insert(slot));
        for slot in seen.iter_from(0) {
            let due = self.roster.lanes[slot as usize].marker(self.settings.marked()) == Some(tier);
            found.check(
                marked.contains(slot) == due,
                self.subject(Index::Markers, slot),
                || {
                    let verb = if due { "lacks" } else { "should not have" };
                    format!("{verb} the marker of the {tier} tier")
                },
            );
        }
    }

    fn check_cells(&self, found: &mut Findings) {
        let mut members = 0;
        for realm in &self.realms.all {
            for (&cell, &number) in &realm.map {
                let stored = &self.cells[number];
                let listed = |(at, &slot): (usize, &u32)| {
                    self.cells.of(slot) == number && self.cells.member(slot) == at
                };
                let sound = (stored.cell, stored.realm) == (cell, realm.id.get())
                    && !stored.members.is_empty()
                    && stored.members.iter().enumerate().all(listed);
                found.check(sound, (Index::Cells, None), || {
                    format!("{cell:?} of {} has a wrong list of members", realm.id)
                });
                let due = realm
                    .painter
                    .tier_of_empty(realm.grid(), cell)
                    .max(stored.held);
                found.check(stored.tier == due, (Index::Tiers, None), || {
                    format!("{cell:?} of {} is {}, not {due}", realm.id, stored.tier)
                });
                members += stored.members.len();
            }
        }
        let slots = self
            .roster
            .live
            .iter_from(0)
            .chain(self.leaving.iter().copied());
        let placed = slots.filter(|&slot| self.cells.of(slot) != NONE).count();
        found.check(members == placed, (Index::Cells, None), || {
            format!("the cells list {members} members, but {placed} entities have a cell")
        });
    }

    fn check_lanes(&self, found: &mut Findings) {
        let (mut awake, mut asleep) = ([0; 4], [0; 4]);
        for slot in self.roster.live.iter_from(0) {
            let (lane, sleepers) = (self.roster.lanes[slot as usize], self.sleepers.as_ref());
            let cell = self.cells.holding(slot);
            let due = cell.map_or(Lane::Waiting, |cell| Lane::of(slot, cell.tier, sleepers));
            let listed = lane
                .awake()
                .is_none_or(|it| self.lanes.awake[it as usize].contains(slot));
            found.check(
                lane == due && listed,
                self.subject(Index::Tiers, slot),
                || format!("is dispatched as {lane:?}, but its cell and cluster say {due:?}"),
            );
            match lane {
                Lane::Awake(tier) => awake[tier as usize] += 1,
                Lane::Asleep(tier) => asleep[tier as usize] += 1,
                Lane::Gone | Lane::Waiting => {}
            }
            let seated = sleepers.is_none_or(|it| it.cell_of(slot) == self.cells.of(slot));
            found.check(seated, self.subject(Index::Sleep, slot), || {
                "is not in a cluster of its cell".to_owned()
            });
            for system in &self.systems {
                let owed = self.owed(system, slot);
                found.check(
                    (0..=self.now).contains(&owed),
                    self.subject(Index::Time, slot),
                    || format!("is owed {owed} ns, after {} ns in all", self.now),
                );
            }
        }
        let (counted, stats) = ((awake, asleep), self.stats());
        let kept = (stats.awake, stats.asleep);
        found.check(counted == kept, (Index::Tiers, None), || {
            format!("the awake and asleep by tier are {counted:?}, but are counted as {kept:?}")
        });
    }
}
