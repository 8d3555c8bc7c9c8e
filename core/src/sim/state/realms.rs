//! The realms, their occupied cells, and the tiers of those cells.

use super::anchor::AnchorBox;
use crate::ids::{CellId, RealmId, Slot};
use crate::sim::SimError;
use crate::space::{Cell, Grid};
use crate::tier::{Area, CellMap, Cells, Observer, Tier, TierResolver, Tiers};

const OUTLIVES: &str = "a realm outlives its cells";

#[derive(Clone, Debug)]
pub(crate) struct Realm {
    id: RealmId,
    tiers: Tiers,
    occupied: CellMap,
    resolver: TierResolver,
}

impl Realm {
    #[inline]
    pub fn id(&self) -> RealmId {
        self.id
    }

    #[inline]
    pub fn grid(&self) -> &Grid {
        self.tiers.grid()
    }

    #[inline]
    pub fn occupied(&self) -> &CellMap {
        &self.occupied
    }

    /// What the game has assigned for the next tick.
    #[cfg(feature = "serde")]
    pub fn tiers(&self) -> &Tiers {
        &self.tiers
    }

    pub fn tiers_mut(&mut self) -> &mut Tiers {
        &mut self.tiers
    }

    /// Puts assignments in force, before the realm has any cell.
    #[cfg(feature = "serde")]
    pub fn restore_in_force(&mut self, base: Tier, assignments: Vec<crate::tier::Assignment>) {
        self.tiers.restore(base, assignments);
        self.resolver.restore(&mut self.tiers);
    }

    /// What is in force in the current tick.
    pub fn resolver(&self) -> &TierResolver {
        &self.resolver
    }

    /// Holds `area` at `tier` or above from the next [`Realms::resolve_tiers`] on.
    pub fn pin(&mut self, area: Area, tier: Tier) {
        self.resolver.pin(self.tiers.grid(), area, tier);
    }

    /// Undoes one [`pin`](Self::pin).
    pub fn unpin(&mut self, area: Area, tier: Tier) {
        self.resolver.unpin(self.tiers.grid(), area, tier);
    }

    /// Counts `observer` at the next [`Realms::resolve_tiers`].
    #[inline(always)]
    pub fn observe(&mut self, observer: Observer) {
        self.resolver.observe(observer);
    }
}

/// What moving an entity to another cell did.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CellChange {
    /// The realm of the cell that it left, if it had one.
    pub from: Option<RealmId>,
    pub changes_tier: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Realms {
    /// In order of id. The main realm is the first, and is never removed.
    all: Vec<Realm>,
    next_id: u32,
    cells: Cells,
    anchor_box: AnchorBox,
    /// The cells whose tier changed at the latest boundary, each with its old tier.
    retiered: Vec<(CellId, Tier)>,
}

impl Realms {
    pub fn new(single_precision: bool) -> Self {
        Self {
            all: Vec::new(),
            next_id: 0,
            cells: Cells::default(),
            anchor_box: AnchorBox::new(single_precision),
            retiered: Vec::new(),
        }
    }

    pub fn add(&mut self, grid: Grid) -> &Realm {
        self.anchor_box.fit(&grid);
        self.all.push(Realm {
            id: RealmId::new(self.next_id),
            tiers: Tiers::new(grid),
            occupied: CellMap::default(),
            resolver: TierResolver::new(),
        });
        self.next_id += 1;
        &self.all[self.all.len() - 1]
    }

    pub fn remove(&mut self, id: RealmId) -> Result<(), SimError> {
        let position = self.position(id)?;
        if id == RealmId::MAIN || !self.all[position].occupied.is_empty() {
            return Err(SimError::RealmInUse(id));
        }
        self.all.remove(position);
        Ok(())
    }

    #[inline]
    fn position(&self, id: RealmId) -> Result<usize, SimError> {
        // Until a realm is removed, each one's id is its position.
        match self.all.get(id.get() as usize) {
            Some(realm) if realm.id == id => Ok(id.get() as usize),
            _ => (self.all.binary_search_by_key(&id, |realm| realm.id))
                .or(Err(SimError::UnknownRealm(id))),
        }
    }

    #[inline]
    pub fn get(&self, id: RealmId) -> Result<&Realm, SimError> {
        Ok(&self.all[self.position(id)?])
    }

    #[inline]
    pub fn get_mut(&mut self, id: RealmId) -> Result<&mut Realm, SimError> {
        let position = self.position(id)?;
        Ok(&mut self.all[position])
    }

    /// A realm that is known to exist, because an entity is in it or on its way there.
    #[inline]
    pub fn inhabited(&self, id: RealmId) -> &Realm {
        self.get(id).expect(OUTLIVES)
    }

    pub fn main_mut(&mut self) -> &mut Realm {
        &mut self.all[0]
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Realm> {
        self.all.iter()
    }

    /// The main realm's grid, if there has never been another.
    #[inline]
    pub fn only_grid(&self) -> Option<&Grid> {
        (self.next_id == 1).then(|| self.all[0].grid())
    }

    #[inline]
    pub fn cells(&self) -> &Cells {
        &self.cells
    }

    #[inline]
    pub fn anchor_box(&self) -> &AnchorBox {
        &self.anchor_box
    }

    /// The realm in which `slot` has a cell.
    #[inline]
    pub fn realm_of(&self, slot: Slot) -> Option<RealmId> {
        self.cells.holding(slot).map(|cell| cell.realm)
    }

    /// The id of `cell`, which is created if it is new. An entity must then [`enter`](Self::enter).
    #[inline]
    pub fn occupy(&mut self, realm: RealmId, cell: Cell) -> CellId {
        let position = self.position(realm).expect(OUTLIVES);
        let home = &mut self.all[position];
        *home.occupied.entry(cell).or_insert_with(|| {
            let id = self.cells.create(realm, cell);
            home.resolver.add_cell(&mut self.cells, id);
            id
        })
    }

    /// Moves an entity into the cell `to`, unless it is there already.
    #[inline]
    pub fn enter(&mut self, slot: Slot, to: CellId) -> Option<CellChange> {
        let from = self.cells.of(slot);
        if from == to {
            return None;
        }
        self.cells.leave(slot);
        self.cells.join(slot, to);
        let (old, new) = (from.some().map(|it| &self.cells[it]), &self.cells[to]);
        let change = CellChange {
            from: old.map(|it| it.realm),
            changes_tier: old.is_none_or(|it| it.tier != new.tier),
        };
        // A new cell continues the hysteresis of the cell that its entity came from.
        if let Some(old) = old.filter(|old| old.realm == new.realm)
            && self.inhabited(new.realm).resolver.is_new(new)
        {
            self.cells[to].ring_tier = new.ring_tier.max(old.ring_tier);
        }
        Some(change)
    }

    pub fn leave(&mut self, slot: Slot) {
        self.cells.leave(slot);
    }

    /// Puts the assignments, pins and observers for this tick in force.
    pub fn resolve_tiers(&mut self) {
        self.retiered.clear();
        for realm in &mut self.all {
            let (tiers, occupied) = (&mut realm.tiers, &realm.occupied);
            (realm.resolver).resolve(tiers, occupied, &mut self.cells, &mut self.retiered);
        }
    }

    /// The members of the cells whose tier just changed, each with whether it rose.
    pub fn retiered(&self) -> impl Iterator<Item = (Slot, bool)> {
        self.retiered.iter().flat_map(|&(cell, old)| {
            let cell = &self.cells[cell];
            cell.members().iter().map(move |&it| (it, cell.tier > old))
        })
    }

    /// Call it only after [`resolve_tiers`](Self::resolve_tiers).
    pub fn drop_empty_cells(&mut self) {
        while let Some(id) = self.cells.pop_emptied() {
            let cell = &self.cells[id];
            let position = self.position(cell.realm).expect(OUTLIVES);
            let realm = &mut self.all[position];
            if cell.members().is_empty() && realm.occupied.remove(&cell.cell).is_some() {
                realm.resolver.remove_cell(&mut self.cells, id);
                self.cells.release(id);
                // Going through a map costs its capacity, so one that a crowd has left is shrunk.
                if realm.occupied.capacity() > 8 * realm.occupied.len() + 64 {
                    realm.occupied.shrink_to(2 * realm.occupied.len());
                }
            }
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        let entries: usize = self.all.iter().map(|it| it.occupied.capacity()).sum();
        entries * size_of::<(Cell, CellId)>() + self.cells.bytes()
    }
}

#[cfg(feature = "serde")]
impl Realms {
    pub fn next_id(&self) -> RealmId {
        RealmId::new(self.next_id)
    }

    /// Passes over the ids of removed realms. `id` must not be below [`next_id`](Self::next_id).
    pub fn skip_to(&mut self, id: RealmId) {
        self.next_id = id.get();
    }

    /// Gives a cell, if it is occupied, the tier at which observers held it.
    pub fn restore_ring_tier(&mut self, realm: RealmId, cell: Cell, tier: Tier) {
        if let Some(&id) = self.inhabited(realm).occupied.get(&cell) {
            self.cells[id].ring_tier = tier;
        }
    }
}
