//! Reads a simulation's parts out as facts and hints.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{Gap, REVISION, SimHints};
use crate::ids::{EntityId, RealmId, Slot};
use crate::save::SaveError;
use crate::save::hints::Hints;
use crate::save::v2::sim::{
    Area, Assignment, Dispatch, Entity, Fact, Header, Pin, Realm, Sim, Zones,
};
use crate::sim::state::{self, DispatchState, PinTarget, Request, Roster, State};
use crate::space::Cell;
use crate::tier::{self, Tier};
use crate::util::{IdSet, IdVec};

/// Asking so many what they owe an entity is quicker than finding those that may owe it anything.
const FEW_DISPATCHES: usize = 4;
/// The slots that it takes for memory to come that was asked for.
const PREFETCH_LEAD: u32 = 16;

/// Takes what is known of each entity.
pub(in crate::save) trait Records {
    /// It is called for each slot in order, before anything else is said of that slot.
    fn entity(&mut self, slot: Slot, id: EntityId, categories: u32, cell: Option<(RealmId, Cell)>);

    /// The dispatch at `place`, in order of name, owes the entity so many nanoseconds.
    fn owed(&mut self, slot: Slot, place: u32, nanos: u64);

    fn fact(&mut self, slot: Slot, fact: Fact);
}

impl Records for IdVec<Slot, Entity> {
    #[inline]
    fn entity(&mut self, _: Slot, id: EntityId, categories: u32, cell: Option<(RealmId, Cell)>) {
        self.push(Entity {
            id,
            categories,
            cell,
            owed: SmallVec::new(),
            facts: SmallVec::new(),
        });
    }

    #[inline]
    fn owed(&mut self, slot: Slot, place: u32, nanos: u64) {
        let owed = &mut self[slot].owed;
        owed.insert(owed.partition_point(|it| it.0 < place), (place, nanos));
    }

    #[inline]
    fn fact(&mut self, slot: Slot, fact: Fact) {
        self[slot].facts.push(fact);
    }
}

fn by_name(state: &State) -> Vec<&DispatchState> {
    let mut dispatches = Vec::from_iter(state.dispatches.iter());
    dispatches.sort_unstable_by_key(|it| it.name());
    dispatches
}

pub(super) fn capture(state: &State) -> Result<Sim, SaveError> {
    let mut by_slot = IdVec::from(Vec::with_capacity(state.roster.ids().len()));
    let facts = facts(state, &mut by_slot);
    let (entities, gaps) = split_off_gaps(&state.roster, by_slot);
    let clocks = |it: &DispatchState| it.ledger().clocks().clone();
    let hints = SimHints {
        gaps,
        sweep_cursor: state.requests.sweep_cursor(),
        clocks: by_name(state).into_iter().map(clocks).collect(),
        clusters: state
            .sleep
            .as_ref()
            .map_or(Vec::new(), |it| it.clusters().hints()),
        neighbours: state.neighbours.hints(),
    };
    Ok(Sim {
        entities,
        hints: Hints::new(REVISION, &hints)?,
        ..facts
    })
}

/// Gives `records` the facts of every slot, live or not, and returns the other facts.
pub(in crate::save) fn facts(state: &State, records: &mut impl Records) -> Sim {
    let dispatches = by_name(state);
    entities(state, &dispatches, records);
    let pins = sort_pins(state, records);
    add_requests(state, records);
    Sim {
        header: Header {
            tick: state.time.tick,
            nanos: state.time.now as u64,
            next_entity: state.roster.next_id(),
            next_realm: state.realms.next_id().get(),
            next_pin: state.pins.next_number(),
            ring_scale: state.meter.ring_scale(),
            has_sleep: state.sleep.is_some(),
        },
        realms: state.realms.iter().map(|it| realm(state, it)).collect(),
        dispatches: dispatches
            .iter()
            .map(|it| dispatch(it, state.time.tick))
            .collect(),
        pins,
        journeys: Vec::from_iter(state.roster.travels.journeys.clone()),
        head_start: state.roster.travels.head_start as u64,
        ..Sim::default()
    }
}

/// Keeps the records of the live slots, and lists the other slots as hints.
fn split_off_gaps(roster: &Roster, by_slot: IdVec<Slot, Entity>) -> (Vec<Entity>, Vec<Gap>) {
    let departed = IdSet::from_iter(roster.departed().iter().copied());
    let (mut entities, mut gaps) = (Vec::from(by_slot), Vec::new());
    let (mut next_slot, mut live_before) = (0, 0);
    entities.retain(|entity| {
        let slot = Slot::new(next_slot);
        next_slot += 1;
        let is_live = roster.live().contains(slot);
        match is_live {
            true => live_before += 1,
            false => gaps.push(Gap {
                live_before: std::mem::take(&mut live_before),
                departed: departed.contains(slot).then(|| Box::new(entity.clone())),
            }),
        }
        is_live
    });
    (entities, gaps)
}

fn entities(state: &State, dispatches: &[&DispatchState], records: &mut impl Records) {
    let clusters = state.sleep.as_ref().map(|it| it.clusters());
    let place = |of: &DispatchState| dispatches.partition_point(|it| it.name() < of.name()) as u32;
    let ledgers = Vec::from_iter(
        state
            .dispatches
            .iter()
            .map(|it| (place(it), it, it.ledger())),
    );
    for (slot, &id) in state.roster.ids().iter() {
        let later = Slot::new(slot.get().saturating_add(PREFETCH_LEAD));
        clusters.inspect(|it| it.prefetch_position(later));
        let cell = state.realms.cells().holding(slot);
        let cell = cell.map(|it| (it.realm, it.cell));
        records.entity(slot, id, state.roster.categories(slot), cell);
        if let Some((realm, _)) = cell.filter(|_| state.roster.live().contains(slot)) {
            let standing = (state.activities.of(slot), realm);
            let mut ask = |at: usize| {
                let (place, dispatch, ledger) = &ledgers[at];
                let nanos = ledger.owed(slot, dispatch.tier_for(standing), state.time.now);
                if nanos != 0 {
                    records.owed(slot, *place, nanos as u64);
                }
            };
            match ledgers.len() {
                count @ ..=FEW_DISPATCHES => (0..count).for_each(ask),
                _ => state.dispatches.debtors(slot, realm).for_each(&mut ask),
            }
        } else if state.roster.travels.debts.contains_key(&slot) {
            for (place, dispatch, _) in &ledgers {
                match state.roster.travels.debt(slot, dispatch.name()) {
                    0 => {}
                    nanos => records.owed(slot, *place, nanos as u64),
                }
            }
        }
        if let Some(clusters) = clusters
            && let Some(seen_at) = clusters.last_position(slot)
        {
            let asleep = clusters.is_asleep(slot);
            records.fact(slot, Fact::Sleep { asleep, seen_at });
        }
    }
    (state.neighbours).for_each_entry(|slot, position, categories| {
        let fact = Fact::Indexed {
            position,
            categories,
        };
        records.fact(slot, fact);
    });
}

/// Gives the entities their pins, and returns the others.
fn sort_pins(state: &State, records: &mut impl Records) -> Vec<(Pin, Option<(RealmId, Area)>)> {
    let mut others = Vec::new();
    for entry in state.pins.entries() {
        let pin = Pin {
            number: entry.number,
            tier: entry.tier,
            until: entry.until,
        };
        match entry.target {
            PinTarget::Area(realm, area) if state.realms.get(realm).is_ok() => {
                others.push((pin, Some((realm, area.into()))))
            }
            PinTarget::Entity(slot, id) if state.roster.holds(slot, id) => {
                records.fact(slot, Fact::Pin(pin));
            }
            _ => others.push((pin, None)),
        }
    }
    others
}

fn add_requests(state: &State, records: &mut impl Records) {
    // Only an entity's last transfer counts.
    for (slot, realm) in BTreeMap::from_iter(state.movement.joining().iter().copied()) {
        if state.roster.live().contains(slot) {
            records.fact(slot, Fact::Joining(realm));
        }
    }
    let mut requests = state.pending_requests();
    let timers = state.sleep.iter().flat_map(|it| it.timers());
    let timers = timers.filter(|&(_, slot, id)| state.roster.holds(slot, id));
    requests.extend(timers.map(|(due, slot, _)| (Request::WakeAt(due), slot)));
    requests.sort();
    requests.dedup();
    for (request, slot) in requests {
        records.fact(slot, request.into());
    }
    for slot in state.roster.travels.mirrors.iter() {
        records.fact(slot, Fact::Mirror);
    }
}

impl From<Request> for Fact {
    fn from(request: Request) -> Self {
        match request {
            Request::Moved => Fact::Moved,
            Request::Sleep => Fact::AskedToSleep,
            Request::Wake => Fact::AskedToWake,
            Request::WakeAt(due) => Fact::Timer(due),
        }
    }
}

fn realm(state: &State, realm: &state::Realm) -> Realm {
    let (resolver, cells) = (realm.resolver(), state.realms.cells());
    // Hosts differ in the order in which they list observers and number cells.
    let mut observers = Vec::from_iter(resolver.observers().iter().map(|it| it.rings()));
    observers.sort_by_key(|(centre, rings)| {
        let ring = |tier| rings.get(tier).map(|it| (it.0.to_bits(), it.1.to_bits()));
        (centre.map(f64::to_bits), Tier::ALL.map(ring))
    });
    let ring_tiers = realm
        .occupied()
        .iter()
        .map(|(&cell, &id)| (cell, cells[id].ring_tier));
    let mut ring_tiers = Vec::from_iter(ring_tiers.filter(|it| it.1 != Tier::Dormant));
    ring_tiers.sort_unstable();
    Realm {
        id: realm.id(),
        grid: realm.grid().clone(),
        assigned: zones(realm.tiers().assigned()),
        in_force: zones(resolver.assigned()),
        pinned: resolver
            .pins()
            .map(|it| (it.area.into(), it.tier))
            .collect(),
        observers,
        ring_tiers,
        neighbours: state.neighbours.settings(realm.id()),
    }
}

fn zones((base, assignments): (Tier, &[tier::Assignment])) -> Zones {
    let assignments = assignments.iter().map(|it| Assignment {
        area: it.area.into(),
        tier: it.tier,
        replaces: it.replaces,
    });
    Zones {
        base,
        assignments: assignments.collect(),
    }
}

impl From<tier::Area> for Area {
    fn from(area: tier::Area) -> Self {
        match area {
            tier::Area::Cells(crate::space::CellRange { min, max }) => Self::Cells { min, max },
            tier::Area::Sphere(centre, radius) => Self::Sphere { centre, radius },
        }
    }
}

fn dispatch(dispatch: &DispatchState, tick: u64) -> Dispatch {
    let rates = dispatch.rates();
    Dispatch {
        name: dispatch.name().to_string(),
        realm: dispatch.realm(),
        periods: Tier::ALL_ASCENDING.map(|tier| rates.period(tier).unwrap_or(0)),
        catch_up: rates.catch_up,
        max_step: rates.max_step,
        has_run: dispatch.has_run(tick),
    }
}
