//! Builds a simulation's parts from facts, and from hints where there are any. It checks all that
//! it reads, because the parts rely on their invariants.

use super::SimHints;
use super::slots::{Slots, roster};
use crate::ids::{EntityId, HostIndex, RealmId, Slot};
use crate::save::SaveError;
use crate::save::v2::sim::{Area, Entity, Fact, Pin, Sim, Zones};
use crate::sim::state::{Activity, Move, PinEntry, PinTarget, Request, State, Time};
use crate::sim::{Settings, Sweep};
use crate::space::{CellRange, Coords, Grid};
use crate::tier::{self, Observer, Occupant, Rates, Tier};
use crate::util::{Invalid, MAX_COUNT, ensure};

/// Fills a blank `state`. `handles` pairs ids with live entities, in order of id.
pub(super) fn rebuild(
    state: &mut State,
    saved: &Sim,
    hints: Option<&SimHints>,
    handles: &[(EntityId, u64)],
    is_planar: bool,
) -> Result<(), SaveError> {
    let header = saved.header;
    let clock_fits = header.tick <= MAX_COUNT && header.nanos <= Time::END as u64;
    ensure(clock_fits && header.ring_scale > 0.0, "the clock")?;
    state.time = Time {
        tick: header.tick,
        now: header.nanos as i64,
    };
    state.meter.restore_ring_scale(header.ring_scale);

    let slots = Slots::new(&saved.entities, hints.map_or(&[], |it| &it.gaps))?;
    state.roster = roster(&slots, handles, header.next_entity)?;
    travels(state, saved, &slots)?;
    if header.has_sleep != state.sleep.is_some() {
        return Err(SaveError::Mismatch("whether sleep is on"));
    }
    realms(state, saved, &slots)?;
    sleep(state, &slots, hints, is_planar)?;
    for (slot, _) in slots.live() {
        if let Some(cell) = state.realms.cells().holding(slot) {
            let clusters = state.sleep.as_ref().map(|it| it.clusters());
            let due = Activity::due(slot, cell.tier, &state.roster, clusters);
            state.activities.set(slot, due);
        }
    }
    neighbours(state, saved, &slots, hints)?;
    dispatches(state, saved, &slots, hints)?;
    pins_and_requests(state, saved, &slots)?;
    state
        .requests
        .restore_sweep_cursor(hints.map_or(0, |it| it.sweep_cursor));
    Ok(())
}

fn travels(state: &mut State, saved: &Sim, slots: &Slots<'_>) -> Result<(), Invalid> {
    let travels = &mut state.roster.travels;
    let fits = saved.head_start <= Time::END as u64 / 2;
    ensure(fits, "the time that is owed")?;
    travels.head_start = saved.head_start as i64;
    travels.journeys = saved.journeys.iter().copied().collect();
    for (slot, entity) in slots.live() {
        if entity.facts.iter().any(|it| matches!(it, Fact::Mirror)) {
            travels.mirrors.insert(slot);
        }
    }
    Ok(())
}

/// The tier of each entity that has a cell. It needs only the realms and cells of `saved`.
pub(in crate::save) fn tiers(saved: &Sim) -> Result<Vec<Option<Tier>>, Invalid> {
    let (mut state, slots) = (
        State::new(Settings::new(Sweep::Off), false),
        Slots::new(&saved.entities, &[])?,
    );
    realms(&mut state, saved, &slots)?;
    let tier = |(slot, _)| state.realms.cells().holding(slot).map(|it| it.tier);
    Ok(slots.iter().map(tier).collect())
}

/// Adds the realms, puts the entities in their cells, and works out the cells' tiers.
fn realms(state: &mut State, saved: &Sim, slots: &Slots<'_>) -> Result<(), Invalid> {
    let next = RealmId::new(saved.header.next_realm);
    let ids = saved.realms.iter().map(|it| it.id).chain([next]);
    let has_main = saved
        .realms
        .first()
        .is_some_and(|it| it.id == RealmId::MAIN);
    let is_sound = has_main && ids.is_sorted_by(|a, b| a < b) && next.get() <= u32::MAX / 2;
    ensure(is_sound, "the realms")?;
    for saved in &saved.realms {
        state.realms.skip_to(saved.id);
        state.add_realm(saved.grid.clone());
        let realm = state
            .realms
            .get_mut(saved.id)
            .or(Err(Invalid("the realms")))?;
        realm.restore_in_force(
            saved.in_force.base,
            assignments(&saved.in_force, &saved.grid)?,
        );
        for &(pinned, tier) in &saved.pinned {
            (state.pins).restore_hold(realm, area(pinned, &saved.grid)?, tier);
        }
        for (centre, rings) in &saved.observers {
            ensure(Coords::of(*centre).is_finite(), "the observers")?;
            realm.observe(Observer::new(*centre, rings, 1.0));
        }
    }
    state.realms.skip_to(next);

    for (slot, entry) in slots.iter() {
        if let Some((realm, cell)) = entry.entity.cell {
            let exists = state
                .realms
                .get(realm)
                .is_ok_and(|it| it.grid().check(cell).is_ok());
            // Only a tick gives an entity a cell.
            ensure(exists && saved.header.tick > 0, "the cells")?;
            let id = state.realms.occupy(realm, cell);
            state.realms.enter(slot, id);
        }
    }
    for saved in &saved.realms {
        for &(cell, tier) in &saved.ring_tiers {
            state.realms.restore_ring_tier(saved.id, cell, tier);
        }
    }
    state.realms.resolve_tiers();
    for saved in &saved.realms {
        let realm = state
            .realms
            .get_mut(saved.id)
            .or(Err(Invalid("the realms")))?;
        realm.tiers_mut().restore(
            saved.assigned.base,
            assignments(&saved.assigned, &saved.grid)?,
        );
    }
    Ok(())
}

fn area(saved: Area, grid: &Grid) -> Result<tier::Area, Invalid> {
    let area = match saved {
        Area::Cells { min, max } => tier::Area::Cells(CellRange { min, max }),
        Area::Sphere { centre, radius } => tier::Area::Sphere(centre, radius),
    };
    ensure(area.fits(grid), "the zones").map(|()| area)
}

fn assignments(saved: &Zones, grid: &Grid) -> Result<Vec<tier::Assignment>, Invalid> {
    let assignments = saved.assignments.iter().map(|it| {
        let (area, tier, replaces) = (area(it.area, grid)?, it.tier, it.replaces);
        Ok(tier::Assignment {
            area,
            tier,
            replaces,
        })
    });
    assignments.collect()
}

fn sleep(
    state: &mut State,
    slots: &Slots<'_>,
    hints: Option<&SimHints>,
    planar: bool,
) -> Result<(), Invalid> {
    let State {
        sleep: Some(sleep),
        roster,
        realms,
        time,
        ..
    } = state
    else {
        return Ok(());
    };
    let fact = |slot| {
        slots.find(slot, |fact| match *fact {
            Fact::Sleep { asleep, seen_at } if Coords::of(seen_at).is_finite() => {
                Some((asleep, seen_at))
            }
            _ => None,
        })
    };
    let placed = slots
        .iter()
        .filter_map(|(slot, it)| Some((slot, it.entity.cell?)));
    if let Some(hints) = hints {
        let occupant = |slot| {
            realms.cells().holding(slot)?;
            let (asleep, position) = fact(slot)?;
            let host_index = match roster.live().contains(slot) {
                true => HostIndex::of(roster.handle(slot)),
                false => HostIndex::NONE,
            };
            Some((
                Occupant {
                    slot,
                    host_index,
                    position,
                },
                asleep,
            ))
        };
        let clusters = sleep.clusters_mut();
        return clusters.restore(
            &hints.clusters,
            placed.count(),
            occupant,
            realms.cells(),
            time.tick,
        );
    }
    // Everyone arrives anew, and the sleepers are sent to sleep in the order of their seats.
    let arrivals = placed.map(|(slot, (realm, cell))| {
        let (_, values) = fact(slot).ok_or(Invalid("who is asleep"))?;
        Ok(Move {
            slot,
            realm,
            cell,
            position: Coords { values, planar },
        })
    });
    let mut arrivals = arrivals.collect::<Result<Vec<_>, _>>()?;
    sleep.seat(&mut arrivals, roster, realms, time.tick);
    for step in arrivals
        .iter()
        .filter(|it| fact(it.slot).is_some_and(|it| it.0))
    {
        sleep.clusters_mut().put_to_sleep(step.slot, time.tick);
    }
    sleep.take_changed(|_| {});
    Ok(())
}

fn neighbours(
    state: &mut State,
    saved: &Sim,
    slots: &Slots<'_>,
    hints: Option<&SimHints>,
) -> Result<(), Invalid> {
    let settings = saved.realms.iter().filter_map(|realm| {
        realm
            .neighbours
            .map(|(upkeep, is_filled)| (realm.id, upkeep, is_filled))
    });
    let entry = |slot| {
        slots.find(slot, |fact| match *fact {
            Fact::Indexed {
                position,
                categories,
            } => Some((position, categories)),
            _ => None,
        })
    };
    let (settings, hints) = (Vec::from_iter(settings), hints.map(|it| &it.neighbours));
    state
        .neighbours
        .restore(&settings, entry, hints, &state.roster, &state.realms)
}

fn dispatches(
    state: &mut State,
    saved: &Sim,
    slots: &Slots<'_>,
    hints: Option<&SimHints>,
) -> Result<(), Invalid> {
    const PART: &str = "the dispatches";
    let (all, time) = (&saved.dispatches, state.time);
    let has_clocks = hints.is_none_or(|it| it.clocks.len() == all.len());
    ensure(has_clocks && all.is_sorted_by(|a, b| a.name < b.name), PART)?;
    let is_owed_properly = |it: &Entity| {
        let most = saved.header.nanos + saved.head_start;
        let fits = |&(at, owed): &(u32, u64)| (at as usize) < all.len() && owed <= most;
        it.owed.is_sorted_by(|a, b| a.0 < b.0) && it.owed.iter().all(fits)
    };
    ensure(
        saved.entities.iter().all(is_owed_properly),
        "the time that is owed",
    )?;
    for (at, saved) in all.iter().enumerate() {
        let periods = Tier::ALL_ASCENDING
            .into_iter()
            .zip(saved.periods)
            .filter(|it| it.1 != 0);
        let mut rates = periods.fold(Rates::new(), |rates, (tier, period)| {
            rates.every(tier, period)
        });
        (rates.catch_up, rates.max_step) = (saved.catch_up, saved.max_step);
        let has_realm = saved.realm.is_none_or(|it| state.realms.get(it).is_ok());
        ensure(has_realm && rates.check().is_ok(), PART)?;
        let known = (&state.realms, &state.activities);
        let dispatch =
            state
                .dispatches
                .restore(&saved.name, rates, saved.realm, saved.has_run, known, time);
        if let Some(hints) = hints {
            dispatch.ledger().restore_clocks(&hints.clocks[at])?;
        }
    }
    for (slot, entity) in slots.live() {
        if let Some((realm, _)) = entity.cell {
            let standing = (state.activities.of(slot), realm);
            (state.dispatches).restore_owed(slot, standing, &entity.owed, time.now);
        } else if !entity.owed.is_empty() {
            let debt = |&(at, owed): &(u32, u64)| (all[at as usize].name[..].into(), owed as i64);
            (state.roster.travels.debts).insert(slot, entity.owed.iter().map(debt).collect());
        }
    }
    Ok(())
}

fn pins_and_requests(state: &mut State, saved: &Sim, slots: &Slots<'_>) -> Result<(), Invalid> {
    const PART: &str = "the waiting requests";
    let entry = |Pin {
                     number,
                     tier,
                     until,
                 },
                 target| PinEntry {
        number,
        target,
        tier,
        until,
    };
    let mut pins = Vec::new();
    for &(pin, target) in &saved.pins {
        let target = match target.map(|(id, pinned)| (id, state.realms.get(id), pinned)) {
            Some((id, Ok(realm), pinned)) => PinTarget::Area(id, area(pinned, realm.grid())?),
            // Its realm or its entity has gone, so the next tick drops it.
            _ => PinTarget::Entity(Slot::NONE, EntityId::NONE),
        };
        pins.push(entry(pin, target));
    }
    for (slot, entity) in slots.live() {
        let post = |request| {
            state
                .requests
                .inbox()
                .post(request, state.roster.handle(slot))
        };
        let mut has_a_home = entity.cell.is_some();
        for &fact in &entity.facts {
            match fact {
                Fact::Sleep { .. } | Fact::Indexed { .. } | Fact::Mirror => {}
                Fact::Joining(realm) => {
                    ensure(state.realms.get(realm).is_ok(), PART)?;
                    state.movement.send(slot, realm);
                    has_a_home = true;
                }
                Fact::Pin(pin) => pins.push(entry(pin, PinTarget::Entity(slot, entity.id))),
                Fact::Moved => post(Request::Moved),
                Fact::AskedToSleep => post(Request::Sleep),
                Fact::AskedToWake => post(Request::Wake),
                Fact::Timer(due) => post(Request::WakeAt(due)),
            }
        }
        ensure(has_a_home, PART)?;
    }
    state.pins.restore(pins, saved.header.next_pin)
}
