//! Realms, their tiers and their pins.

use super::state::PinTarget;
use super::{Pin, RealmId, Sim, SimError};
use crate::host::AgentStorage;
use crate::space::{Cell, Grid};
use crate::tier::{Tier, Tiers, Zone};

/// An occupied cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CellInfo {
    /// The cell.
    pub cell: Cell,
    /// Its tier.
    pub tier: Tier,
    /// The number of entities that it stores.
    pub entities: usize,
}

impl<S: AgentStorage> Sim<S> {
    /// Assigns the main realm's tiers.
    pub fn tiers(&mut self) -> &mut Tiers {
        self.state.realms.main_mut().tiers_mut()
    }

    /// Assigns the tiers of `realm`.
    pub fn tiers_in(&mut self, realm: RealmId) -> Result<&mut Tiers, SimError> {
        Ok(self.state.realms.get_mut(realm)?.tiers_mut())
    }

    /// Adds a realm: a separate space in the same world, with its own grid and tiers.
    pub fn add_realm(&mut self, grid: Grid) -> RealmId {
        self.state.add_realm(grid)
    }

    /// Removes a realm that had no entities at the last tick, with its pins and its own dispatches.
    pub fn remove_realm(&mut self, realm: RealmId) -> Result<(), SimError> {
        self.state.remove_realm(realm)
    }

    /// The realms, oldest first.
    pub fn realms(&self) -> impl Iterator<Item = RealmId> {
        self.state.realms.iter().map(|realm| realm.id())
    }

    /// The grid of `realm`.
    pub fn grid(&self, realm: RealmId) -> Result<&Grid, SimError> {
        Ok(self.state.realms.get(realm)?.grid())
    }

    /// The occupied cells of `realm`, sorted by cell.
    pub fn cells(&self, realm: RealmId) -> Result<Vec<CellInfo>, SimError> {
        let occupied = self
            .state
            .realms
            .get(realm)?
            .occupied()
            .values()
            .map(|&id| &self.state.realms.cells()[id]);
        let mut cells: Vec<_> = occupied
            .map(|it| CellInfo {
                cell: it.cell,
                tier: it.tier,
                entities: it.members().len(),
            })
            .collect();
        cells.sort_unstable_by_key(|info| info.cell);
        Ok(cells)
    }

    /// The tier of `cell` in the current tick, whether or not it is occupied.
    pub fn cell_tier(&self, realm: RealmId, cell: Cell) -> Result<Tier, SimError> {
        let realm = self.state.realms.get(realm)?;
        Ok(match realm.occupied().get(&realm.grid().check(cell)?) {
            Some(&id) => self.state.realms.cells()[id].tier,
            None => realm.resolver().tier_of_empty(realm.grid(), cell),
        })
    }

    /// Holds the cell of `entity` at `tier` or above, wherever the entity goes. The pin ends with
    /// the entity, or when the tick numbered `until` begins.
    pub fn pin(
        &mut self,
        entity: S::Entity,
        tier: Tier,
        until: Option<u64>,
    ) -> Result<Pin, SimError> {
        let slot = self.slot(entity)?;
        let target = PinTarget::Entity(slot, self.state.roster.id(slot));
        Ok(self
            .state
            .pins
            .add(target, tier, until, self.state.settings.share))
    }

    /// Holds `zone` at `tier` or above, whatever [`tiers`](Self::tiers) assigns, until the tick
    /// numbered `until` begins.
    pub fn pin_zone(
        &mut self,
        realm: RealmId,
        zone: Zone,
        tier: Tier,
        until: Option<u64>,
    ) -> Result<Pin, SimError> {
        let target = PinTarget::Area(realm, zone.on(self.grid(realm)?));
        Ok(self
            .state
            .pins
            .add(target, tier, until, self.state.settings.share))
    }

    /// Ends a pin early.
    pub fn unpin(&mut self, pin: Pin) -> Result<(), SimError> {
        self.state.pins.remove(pin)
    }
}
