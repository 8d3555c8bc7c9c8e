//! Works out the facts of a simulation from format 1, which mixes them with the engine's state.

use super::*;
use crate::save::SaveError;
use crate::save::sim::rebuild;
use crate::save::v2::sim::{self as v2, Fact};
use crate::util::{Invalid, ensure};
use crate::{sim, space, tier};

const SLOTS: &str = "the slots";
const OWED: &str = "the time that is owed";

impl TryFrom<Body> for v2::Sim {
    type Error = SaveError;

    fn try_from(old: Body) -> Result<Self, SaveError> {
        let mut entities = Entities::new(&old)?;
        let mut realms = old
            .realms
            .iter()
            .map(realm)
            .collect::<Result<Vec<_>, _>>()?;
        for &(realm, cell, tier) in &old.cells {
            if !matches!(tier, Tier::Dormant) {
                find(&mut realms, realm)?
                    .ring_tiers
                    .push((cell.into(), tier.into()));
            }
        }
        for cluster in old.clusters.iter().flatten() {
            for &(slot, seen_at) in &cluster.members {
                entities.add(
                    slot,
                    Fact::Sleep {
                        asleep: cluster.asleep,
                        seen_at,
                    },
                )?;
            }
        }
        for (realm, is_filled, index) in &old.neighbours.indexes {
            let realm = find(&mut realms, *realm)?;
            realm.neighbours = Some((index.upkeep.into(), *is_filled));
            let is_swapped = realm.grid.flat_axis() == Some(1);
            for &(slot, categories, [a, b, c]) in index.trees.iter().flat_map(|it| &it.entries) {
                let position = if is_swapped { [a, c, b] } else { [a, b, c] };
                entities.add(
                    slot,
                    Fact::Indexed {
                        position,
                        categories,
                    },
                )?;
            }
        }
        let pins = sort_pins(&old.pins, &mut entities);
        add_requests(&old, &mut entities)?;
        let (slots, entities): (Vec<_>, _) = entities.into_live().unzip();
        let mut new = Self {
            header: v2::Header {
                tick: old.tick,
                nanos: old.now.try_into().or(Err(Invalid("the clock")))?,
                next_entity: old.next_id,
                next_realm: old.next_realm,
                next_pin: old.pins.next,
                ring_scale: old.ring_scale,
                has_sleep: old.clusters.is_some(),
            },
            realms,
            dispatches: old.systems.iter().map(dispatch).collect(),
            entities,
            pins,
            ..Self::default()
        };
        add_owed(&old, &slots, &mut new)?;
        Ok(new)
    }
}

/// The live entities by slot.
struct Entities(Vec<Option<v2::Entity>>);

impl Entities {
    fn new(old: &Body) -> Result<Self, Invalid> {
        let cell = |at: u32| match old.cells.get(at as usize) {
            Some(&(realm, cell, _)) => Ok((realm.into(), cell.into())),
            None => Err(Invalid("the cells")),
        };
        let entity = |slot: Slot| {
            Ok(v2::Entity {
                id: sim::EntityId::new(slot.id),
                categories: slot.categories,
                cell: slot.cell.map(cell).transpose()?,
                owed: Default::default(),
                facts: Default::default(),
            })
        };
        let slots = old
            .slots
            .iter()
            .map(|slot| slot.filter(|it| it.live).map(entity).transpose());
        slots.collect::<Result<_, _>>().map(Self)
    }

    /// A fact about an entity that has left is dropped with it.
    fn add(&mut self, slot: u32, fact: Fact) -> Result<(), Invalid> {
        let entity = self.0.get_mut(slot as usize).ok_or(Invalid(SLOTS))?;
        entity.iter_mut().for_each(|it| it.facts.push(fact));
        Ok(())
    }

    fn into_live(self) -> impl Iterator<Item = (u32, v2::Entity)> {
        (0..)
            .zip(self.0)
            .filter_map(|(slot, entity)| Some((slot, entity?)))
    }
}

fn find(realms: &mut [v2::Realm], id: RealmId) -> Result<&mut v2::Realm, Invalid> {
    let found = realms.binary_search_by_key(&id.0, |it| it.id.get());
    Ok(&mut realms[found.or(Err(Invalid("the realms")))?])
}

fn realm((id, grid, paint): &(RealmId, Grid, SavedPaint)) -> Result<v2::Realm, Invalid> {
    let Grid {
        min,
        size,
        cell_size,
        margin,
        flat_axis,
    } = *grid;
    let grid = space::GridWire {
        min,
        size,
        cell_size,
        margin,
        flat_axis,
    };
    let zones = |(base, strokes): &(Tier, Vec<Stroke>)| {
        let assignments = strokes.iter().map(|it| v2::Assignment {
            area: it.shape.into(),
            tier: it.tier.into(),
            replaces: it.replaces,
        });
        v2::Zones {
            base: (*base).into(),
            assignments: assignments.collect(),
        }
    };
    let observer = |it: &Watcher| (it.centre, rings(it.squares));
    Ok(v2::Realm {
        id: (*id).into(),
        grid: grid.try_into().or(Err(Invalid("the grids")))?,
        assigned: zones(&paint.assigned),
        in_force: zones(&paint.in_force),
        pinned: paint
            .pins
            .iter()
            .map(|it| (it.shape.into(), it.tier.into()))
            .collect(),
        observers: paint.watchers.iter().map(observer).collect(),
        ring_tiers: Vec::new(),
        neighbours: None,
    })
}

/// Gives the entities their pins, and returns the others.
fn sort_pins(
    old: &Pins,
    entities: &mut Entities,
) -> Vec<(v2::Pin, Option<(sim::RealmId, v2::Area)>)> {
    let mut others = Vec::new();
    for hold in &old.holds {
        let pin = v2::Pin {
            number: hold.pin.0,
            tier: hold.tier.into(),
            until: Some(hold.until).filter(|&until| until != u64::MAX),
        };
        match hold.held {
            Held::Region(realm, shape) => others.push((pin, Some((realm.into(), shape.into())))),
            Held::Entity { slot, id } => match entities.0.get_mut(slot as usize) {
                Some(Some(entity)) if entity.id.get() == id => entity.facts.push(Fact::Pin(pin)),
                _ => others.push((pin, None)),
            },
        }
    }
    others
}

fn add_requests(old: &Body, entities: &mut Entities) -> Result<(), Invalid> {
    let joining = old
        .joining
        .iter()
        .map(|&(slot, realm)| (slot, Fact::Joining(realm.into())));
    let timers = old
        .timers
        .iter()
        .map(|&(due, slot)| (slot, Fact::Timer(due)));
    let requests = old.requests.iter().map(|&(request, slot)| match request {
        Request::Moved => (slot, Fact::Moved),
        Request::Sleep => (slot, Fact::AskedToSleep),
        Request::Wake => (slot, Fact::AskedToWake),
        Request::WakeAt(due) => (slot, Fact::Timer(due)),
    });
    joining
        .chain(requests)
        .chain(timers)
        .try_for_each(|(slot, fact)| entities.add(slot, fact))
}

fn dispatch(old: &SavedSystem) -> v2::Dispatch {
    let periods = old
        .ledger
        .clocks
        .each_ref()
        .map(|it| it.len().try_into().unwrap_or(u32::MAX));
    v2::Dispatch {
        name: old.name.clone(),
        realm: old.realm.map(Into::into),
        periods,
        catch_up: old.ledger.catch_up,
        max_step: old.ledger.max_step,
        has_run: old.ran,
    }
}

/// Adds each entity's balance to the time on the clock that it shared. `slots` holds the slots of
/// the entities of `new`.
fn add_owed(old: &Body, slots: &[u32], new: &mut v2::Sim) -> Result<(), Invalid> {
    // A small file can name many entities and many dispatches, so their product is tried first.
    let accounts = slots.len().saturating_mul(old.systems.len());
    let mut trial = Vec::<(u32, u64)>::new();
    ensure(trial.try_reserve_exact(accounts).is_ok(), OWED)?;
    drop(std::hint::black_box(trial));
    let tiers = rebuild::tiers(new)?;
    for ((entity, &slot), tier) in new.entities.iter_mut().zip(slots).zip(tiers) {
        let is_asleep = entity
            .facts
            .iter()
            .any(|it| matches!(it, Fact::Sleep { asleep: true, .. }));
        let owed = |SavedSystem {
                        realm: only,
                        ledger,
                        ..
                    }: &SavedSystem| {
            let Some(((realm, _), tier)) = entity.cell.zip(tier) else {
                return Some(0);
            };
            let clocks = &ledger.clocks[tier as usize];
            let is_visited =
                !is_asleep && !clocks.is_empty() && only.is_none_or(|it| it.0 == realm.get());
            let since = match (is_visited, ledger.catch_up) {
                (true, _) => clocks[bucket_of(slot.into(), clocks.len() as u64) as usize],
                (false, true) => ledger.opened,
                (false, false) => old.now,
            };
            let balance = ledger.balances.get(slot as usize).unwrap_or(&0);
            old.now
                .checked_sub(since)?
                .checked_add(*balance)?
                .try_into()
                .ok()
        };
        let debts = (0..).zip(&old.systems);
        let debts = debts.map(|(at, system)| Some((at, owed(system)?)));
        let debts = debts.filter(|it| !matches!(it, Some((_, 0))));
        entity.owed = debts.collect::<Option<_>>().ok_or(Invalid(OWED))?;
    }
    Ok(())
}

/// The rings with these squared distances by tier, which are negative where there is no ring.
/// Nothing is lost, because the root of a rounded square is exact.
fn rings(squares: [(f64, f64); 4]) -> tier::Rings {
    (tier::Tier::ALL.into_iter()).fold(tier::Rings::new(), |rings, tier| {
        let squares = <[f64; 2]>::from(squares[tier as usize]);
        let [enter, leave] = squares.map(|square| square.min(f64::MAX).sqrt());
        rings.ring(tier, enter, leave).unwrap_or(rings)
    })
}

/// The bucket that the first release gave a slot. The engine's own function is free to change.
fn bucket_of(slot: u64, period: u64) -> u64 {
    let run = match slot {
        0..0x400 => slot,
        0x400..0x4000 => (slot - 0x400) >> 3,
        0x4000..0x2_0000 => (slot - 0x4000) >> 6,
        _ => (slot - 0x2_0000) >> 9,
    };
    let mixed = (run / period).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (run + ((mixed >> 32).wrapping_mul(period) >> 32)) % period
}

impl From<RealmId> for sim::RealmId {
    fn from(id: RealmId) -> Self {
        Self::new(id.0)
    }
}

impl From<Cell> for space::Cell {
    fn from(Cell { x, y, z }: Cell) -> Self {
        Self::new(x, y, z)
    }
}

impl From<Tier> for tier::Tier {
    fn from(tier: Tier) -> Self {
        [Self::Dormant, Self::Coarse, Self::Reduced, Self::Full][tier as usize]
    }
}

impl From<Shape> for v2::Area {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::Cells(CellRange { min, max }) => Self::Cells {
                min: min.into(),
                max: max.into(),
            },
            Shape::Sphere(centre, radius) => Self::Sphere { centre, radius },
        }
    }
}

impl From<Upkeep> for space::Upkeep {
    fn from(old: Upkeep) -> Self {
        Self {
            target_extent: old.target_extent,
            drift_margin: old.drift_margin,
            bulk_spawn: old.bulk_spawn,
            resort_extent: old.resort_extent,
            resort_candidates: old.resort_candidates,
            repair_budget: old.repair_budget,
            cooldown: old.cooldown,
        }
    }
}
