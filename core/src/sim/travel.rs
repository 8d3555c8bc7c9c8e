//! What an export, an import and a shard need of a simulation.

use std::collections::BTreeMap;

use super::rewind::Positions;
use super::state::{Share, State};
use super::{EntityId, RealmId, Sim, SimError};
use crate::host::{AgentStorage, Entities, Rebin};
use crate::ids::Slot;
use crate::space::{Cell, Coords};
use crate::tier::Rings;

/// An entity of the main realm, where its component puts it now.
#[derive(Clone, Copy)]
pub(crate) struct Whereabouts<E> {
    pub id: EntityId,
    pub entity: E,
    pub categories: u32,
    /// On the axes of the grid.
    pub point: [f64; 3],
}

/// An observer's centre on the axes of the grid, and its rings.
pub(crate) type Outlook = ([f64; 3], Rings);

impl<S: AgentStorage> Sim<S> {
    /// Makes this simulation number `index` of `count` that never give out the same id or
    /// [`Pin`](super::Pin), so that entities can [move](Self::export) between them. Its own ids
    /// leave the remainder `index` when divided by `count`.
    ///
    /// Like the settings, this is not saved: call it before any entity is tracked or restored.
    pub fn share_ids(&mut self, index: u32, count: u32) -> Result<(), SimError> {
        let (share, state) = (Share { index, count }, &mut self.state);
        if index >= count {
            return Err(SimError::NoSuchShare(index, count));
        }
        if state.settings.share != share && state.roster.next_id() > 0 {
            return Err(SimError::IdsInUse);
        }
        state.settings.share = share;
        Ok(())
    }

    /// Whether an id that is not tracked here may be another simulation's.
    pub(crate) fn shares_ids(&self) -> bool {
        self.state.settings.share != Share::ALL
    }

    /// The names of the dispatches that can owe time to an entity of the main realm, sorted.
    pub(crate) fn main_dispatches(&self) -> Vec<String> {
        let all = self.state.dispatches.iter();
        let main = all.filter(|it| it.realm().is_none_or(|it| it == RealmId::MAIN));
        let mut names = Vec::from_iter(main.map(|it| it.name().to_string()));
        names.sort_unstable();
        names
    }

    pub(crate) fn state_mut(&mut self) -> &mut State {
        &mut self.state
    }

    /// Tracks an entity under an id that no tracked entity has. It has no realm yet.
    pub(crate) fn adopt(
        &mut self,
        world: &mut S::World,
        entity: S::Entity,
        id: EntityId,
    ) -> Result<Slot, SimError> {
        self.storage.bind(world)?;
        self.enrol(world, entity, Some(id))
    }

    /// Tracks an entity in the main realm, as the mirror of the one with this id.
    pub(crate) fn adopt_mirror(
        &mut self,
        world: &mut S::World,
        entity: S::Entity,
        id: EntityId,
    ) -> Result<(), SimError> {
        let slot = self.adopt(world, entity, id)?;
        self.state.roster.travels.mirrors.insert(slot);
        self.state.movement.send(slot, RealmId::MAIN);
        Ok(())
    }

    /// Has the next tick read a mirror again.
    pub(crate) fn refresh_mirror(&mut self, entity: S::Entity, categories: u32) {
        if let Ok(slot) = self.slot(entity)
            && self.state.roster.categories(slot) != categories
        {
            self.state.set_categories(slot, categories);
        }
        self.moved_all([S::to_bits(entity)].into_iter());
    }

    /// The mirrors, by id.
    pub(crate) fn mirrors(&self) -> Vec<(EntityId, S::Entity)> {
        let roster = &self.state.roster;
        let entry = |slot| (roster.id(slot), S::from_bits(roster.handle(slot)));
        let mut mirrors = Vec::from_iter(roster.travels.mirrors.iter().map(entry));
        mirrors.sort_unstable_by_key(|it| it.0);
        mirrors
    }

    /// The entities whose point `is_near`, of those in the cells of the main realm that `is_wanted`
    /// picks and those that are about to join it, and `others` wherever they are, by id. Mirrors are
    /// left out, and so are those that have no finite position or are about to leave the realm.
    pub(crate) fn whereabouts(
        &mut self,
        world: &mut S::World,
        is_wanted: impl Fn(Cell) -> bool,
        is_near: impl Fn([f64; 3]) -> bool,
        others: &[S::Entity],
    ) -> Vec<Whereabouts<S::Entity>> {
        let (roster, realms) = (&self.state.roster, &self.state.realms);
        let (realm, mirrors) = (realms.inhabited(RealmId::MAIN), &roster.travels.mirrors);
        // Only an entity's last transfer counts.
        let joining = BTreeMap::from_iter(self.state.movement.joining().iter().copied());
        let cells = realm.occupied().iter().filter(|it| is_wanted(*it.0));
        let members = cells.flat_map(|(_, &cell)| realms.cells()[cell].members());
        let joiners = joining.iter().filter(|it| *it.1 == RealmId::MAIN);
        let slots = (members.filter(|it| !joining.contains_key(it))).chain(joiners.map(|it| it.0));
        let is_own = |&&slot: &&Slot| roster.live().contains(slot) && !mirrors.contains(slot);
        let slots = Vec::from_iter(slots.filter(is_own).copied());
        let others = others
            .iter()
            .filter_map(|&it| self.slot(it).ok().filter(|it| is_own(&it)));
        let others = Vec::from_iter(
            others.filter(|it| joining.get(it).is_none_or(|&to| to == RealmId::MAIN)),
        );

        let mut all = self.look_up(world, &slots, is_near);
        all.extend(self.look_up(world, &others, |_| true));
        all.sort_unstable_by_key(|it| it.id);
        all.dedup_by_key(|it| it.id);
        all
    }

    /// Each pass over the entities is a loop of its own, so that their cache misses overlap.
    fn look_up(
        &mut self,
        world: &mut S::World,
        slots: &[Slot],
        is_near: impl Fn([f64; 3]) -> bool,
    ) -> Vec<Whereabouts<S::Entity>> {
        let roster = &self.state.roster;
        let grid = self.state.realms.inhabited(RealmId::MAIN).grid();
        let handles = Vec::from_iter(slots.iter().map(|&slot| roster.handle(slot)));
        let mut found = Vec::with_capacity(handles.len());
        let mut sink = Positions(|index, position| found.push((index, position)));
        let mut rebin = Rebin::new(&mut sink, f64::INFINITY, true);
        (self.storage).probe(world, Entities::new(&handles), &mut rebin);
        let place = |(index, position): (_, S::Point)| {
            let position = Some(Coords::of(position)).filter(Coords::is_finite)?;
            let point = Some(grid.lift(position)).filter(|&it| is_near(it))?;
            Some((roster.at_index(index).some()?, point))
        };
        let near = Vec::from_iter(found.into_iter().filter_map(place));
        Vec::from_iter(near.into_iter().map(|(slot, point)| Whereabouts {
            id: roster.id(slot),
            entity: S::from_bits(roster.handle(slot)),
            categories: roster.categories(slot),
            point,
        }))
    }

    /// The observers of the main realm as they stand now, each with its id if it is tracked, in an
    /// order that is the same on every host. Mirrors are left out.
    pub(crate) fn outlooks(&mut self, world: &mut S::World) -> Vec<(Outlook, Option<EntityId>)> {
        let (mut observers, mut outlooks) = (Vec::new(), Vec::new());
        self.storage.observers(world, &mut observers);
        let realms = &self.state.realms;
        for observer in observers.iter().filter(|it| !self.is_mirror(it.entity)) {
            let slot = self.slot(observer.entity).ok();
            let realm = slot.and_then(|it| realms.realm_of(it));
            if let Some(at) = observer.position.map(Coords::of).filter(Coords::is_finite)
                && realm.unwrap_or(observer.realm) == RealmId::MAIN
            {
                let centre = realms.inhabited(RealmId::MAIN).grid().lift(at);
                outlooks.push(((centre, observer.rings), self.id(observer.entity).ok()));
            }
        }
        outlooks.sort_by_key(|((centre, rings), _)| {
            let ring = |tier| rings.get(tier).map(|it| (it.0.to_bits(), it.1.to_bits()));
            (centre.map(f64::to_bits), crate::tier::Tier::ALL.map(ring))
        });
        outlooks
    }
}
