//! Taking entities out of one simulation, and putting them into another.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::SaveError;
use super::v2::sim::{Entity, Fact, Pin};
use super::v2::travel::Traveller;
use crate::host::AgentStorage;
use crate::ids::{RealmId, Slot};
use crate::sim::state::{Activity, Debts, PinEntry, PinTarget, Request, State, Time};
use crate::sim::{EntityId, Sim, SimError, Tracking};
use crate::util::{MAX_COUNT, ensure};

/// An entity that has left its simulation: its id, realm, categories, owed time, sleep, pins and
/// timers, and its agent if [`Agents::export`](crate::agent::Agents::export) made it.
///
/// It holds none of the game's components, not even the position. Send those beside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Versions", into = "Versions")]
pub struct SavedEntity(pub(super) Traveller);

#[derive(Serialize, Deserialize)]
enum Versions {
    V2(Traveller),
}

impl From<SavedEntity> for Versions {
    fn from(saved: SavedEntity) -> Self {
        Self::V2(saved.0)
    }
}

impl TryFrom<Versions> for SavedEntity {
    type Error = SaveError;

    fn try_from(Versions::V2(traveller): Versions) -> Result<Self, SaveError> {
        let saved = Self(traveller);
        saved.entity()?;
        Ok(saved)
    }
}

impl SavedEntity {
    /// Its stable id.
    pub fn id(&self) -> EntityId {
        self.0.entity.as_ref().map_or(EntityId::NONE, |it| it.id)
    }

    pub(crate) fn check_is_no_agent(&self) -> Result<(), SaveError> {
        let mismatch = SaveError::Mismatch("whether there are path agents");
        self.0.agent.is_none().then_some(()).ok_or(mismatch)
    }

    fn entity(&self) -> Result<&Entity, SaveError> {
        let entity = self.0.entity.as_ref();
        entity.ok_or(SaveError::Invalid("the entity"))
    }

    fn tracking(&self) -> Result<Tracking, SaveError> {
        let entity = self.entity()?;
        let joining = entity.facts.iter().find_map(|fact| match *fact {
            Fact::Joining(realm) => Some(realm),
            _ => None,
        });
        let realm = joining.or(entity.cell.map(|it| it.0));
        let tracking = Tracking::new().categories(entity.categories);
        Ok(tracking.realm(realm.ok_or(SaveError::Invalid("the entity"))?))
    }
}

impl<S: AgentStorage> Sim<S> {
    /// Stops tracking `entities`, and returns for each what [`import`](Self::import) needs. Read
    /// their components and despawn them afterwards. An agent needs
    /// [`Agents::export`](crate::agent::Agents::export) instead.
    ///
    /// A call also costs a pass over the requests that wait for the next tick, so export many
    /// entities in one.
    pub fn export(
        &mut self,
        world: &mut S::World,
        entities: &[S::Entity],
    ) -> Result<Vec<SavedEntity>, SaveError> {
        let saved = self.describe(world, entities)?;
        entities.iter().for_each(|&it| self.dismiss(world, it));
        Ok(saved)
    }

    /// Tracks `entity`, which has its position and is not tracked yet, as the one that `saved`
    /// describes. It joins its realm at the next tick, owed what it was owed. Its timers and pins
    /// have as many ticks left as they had.
    ///
    /// It is refused if its id is tracked here, if this simulation has imported it before, or if
    /// its realm or a dispatch that owes it time is missing. Give the simulations
    /// [disjoint ids](Self::share_ids). Each entity that was ever imported costs about 20 bytes.
    pub fn import(
        &mut self,
        world: &mut S::World,
        entity: S::Entity,
        saved: &SavedEntity,
    ) -> Result<(), SaveError> {
        self.check_journey(saved)?;
        saved.check_is_no_agent()?;
        self.take_in(world, entity, saved)?;
        self.note_journey(saved);
        Ok(())
    }

    pub(super) fn check_journey(&self, saved: &SavedEntity) -> Result<(), SaveError> {
        let latest = State::of(self).roster.travels.journeys.get(&saved.id());
        match latest.is_some_and(|&it| it >= saved.0.journey) {
            true => Err(SaveError::AlreadyImported(saved.id())),
            false => Ok(()),
        }
    }

    pub(super) fn note_journey(&mut self, saved: &SavedEntity) {
        let journeys = &mut self.state_mut().roster.travels.journeys;
        journeys.insert(saved.id(), saved.0.journey);
    }

    /// Keeps the count of a handed-over entity's journeys. The handover is not one itself, so an
    /// entity that was never exported costs nothing.
    pub(crate) fn keep_journeys(&mut self, saved: &SavedEntity) {
        if saved.0.journey > 1 {
            let journeys = &mut self.state_mut().roster.travels.journeys;
            let latest = journeys.entry(saved.id()).or_default();
            *latest = (*latest).max(saved.0.journey - 1);
        }
    }

    /// What an export would return. It changes no result.
    pub(crate) fn describe(
        &mut self,
        world: &mut S::World,
        entities: &[S::Entity],
    ) -> Result<Vec<SavedEntity>, SaveError> {
        self.catch_up(world)?;
        if entities.is_empty() {
            return Ok(Vec::new());
        }
        let state = self.state_mut();
        state.sleep.iter_mut().for_each(|it| it.index_timers());
        let mut waiting = foldhash::HashMap::<Slot, Waiting>::default();
        let mut slots = Vec::with_capacity(entities.len());
        for handle in entities.iter().copied().map(S::to_bits) {
            let slot = state.roster.slot(handle);
            let slot = slot.ok_or(SimError::NotTracked(handle))?;
            if state.roster.travels.mirrors.contains(slot) {
                return Err(SaveError::Mirror(state.roster.id(slot)));
            }
            if waiting.insert(slot, Waiting::default()).is_some() {
                return Err(SaveError::DuplicateEntity(state.roster.id(slot)));
            }
            slots.push(slot);
        }
        for (slot, realm) in state.movement.joining() {
            if let Some(waiting) = waiting.get_mut(slot) {
                waiting.realm = Some(*realm);
            }
        }
        let posted = state.requests.inbox().pending().into_iter();
        for (request, handle) in posted.filter(|it| it.0 != Request::Moved) {
            if let Some(waiting) = (state.roster.slot(handle)).and_then(|it| waiting.get_mut(&it)) {
                waiting.requests.push(request);
            }
        }
        let describe = |slot| traveller(state, slot, waiting.remove(&slot).unwrap_or_default());
        Ok(slots.into_iter().map(describe).map(SavedEntity).collect())
    }

    /// Stops tracking an entity that has been described. Its pins and timers end now, because it
    /// may come back with them.
    pub(crate) fn dismiss(&mut self, world: &mut S::World, entity: S::Entity) {
        let state = self.state_mut();
        if let Some(slot) = state.roster.slot(S::to_bits(entity)) {
            state.pins.remove_all_of(slot);
            let id = state.roster.id(slot);
            (state.sleep.iter_mut()).for_each(|it| it.remove_timers(slot, id));
        }
        _ = self.untrack(world, entity);
    }

    /// Refuses an entity that [`take_in`](Self::take_in) would, other than for its id being here.
    pub(crate) fn check_arrival(&self, saved: &SavedEntity) -> Result<Debts, SaveError> {
        let (state, entity) = (State::of(self), saved.entity()?);
        state.realms.get(saved.tracking()?.realm)?;
        let is_sound = |fact: &Fact| !matches!(fact, Fact::Pin(it) if it.number >= MAX_COUNT / 2);
        let fits = entity.id.can_travel() && entity.facts.iter().all(is_sound);
        ensure(fits && saved.0.journey < u32::MAX, "the entity")?;
        let debt = |&(at, nanos): &(u32, u64)| {
            let name = saved.0.dispatches.get(at as usize);
            let name = name.filter(|_| nanos <= Time::END as u64 / 2);
            let name = name.ok_or(SaveError::Invalid("the time that is owed"))?;
            match state.dispatches.find(name) {
                Some(_) => Ok((name.as_str().into(), nanos as i64)),
                None => Err(SimError::NoSuchDispatch(name.clone()).into()),
            }
        };
        entity.owed.iter().map(debt).collect()
    }

    /// An import that keeps no record of the journey, for a caller that never repeats one.
    pub(crate) fn take_in(
        &mut self,
        world: &mut S::World,
        entity: S::Entity,
        saved: &SavedEntity,
    ) -> Result<(), SaveError> {
        let (debts, facts, id) = (
            self.check_arrival(saved)?,
            &saved.entity()?.facts,
            saved.id(),
        );
        if self.entity(id).is_some() {
            return Err(SaveError::IdInUse(id));
        }
        let slot = self.adopt(world, entity, id)?;
        let state = self.state_mut();
        state.send(slot, saved.tracking()?);
        if let Some(most) = debts.iter().map(|it| it.1).max() {
            let travels = &mut state.roster.travels;
            travels.head_start = travels.head_start.max(most - state.time.now);
            travels.debts.insert(slot, debts);
        }
        let (then, now) = (saved.0.tick, state.time.tick);
        let here = |tick: u64| tick.saturating_sub(then).saturating_add(now);
        let post = |request| state.requests.inbox().post(request, S::to_bits(entity));
        for &fact in facts {
            match fact {
                Fact::Sleep { asleep: true, .. } | Fact::AskedToSleep => post(Request::Sleep),
                Fact::AskedToWake => post(Request::Wake),
                Fact::Timer(due) => post(Request::WakeAt(here(due))),
                Fact::Pin(pin) => {
                    let entry = PinEntry {
                        number: pin.number,
                        target: PinTarget::Entity(slot, id),
                        tier: pin.tier,
                        until: pin.until.map(here),
                    };
                    state.pins.adopt(entry, state.settings.share);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// What the next tick has been asked to do with an entity.
#[derive(Default)]
struct Waiting {
    realm: Option<RealmId>,
    requests: Vec<Request>,
}

fn traveller(state: &State, slot: Slot, mut waiting: Waiting) -> Traveller {
    let (id, mut facts) = (state.roster.id(slot), SmallVec::new());
    facts.extend(waiting.realm.map(Fact::Joining));
    if let Some(sleep) = &state.sleep {
        let asleep = matches!(state.activities.of(slot), Activity::Asleep(_));
        let seen_at = sleep.clusters().last_position(slot).filter(|_| asleep);
        facts.extend(seen_at.map(|seen_at| Fact::Sleep { asleep, seen_at }));
        (waiting.requests).extend(sleep.timers_of(slot, id).map(Request::WakeAt));
    }
    waiting.requests.sort_unstable();
    waiting.requests.dedup();
    facts.extend(waiting.requests.into_iter().map(Fact::from));
    facts.extend(state.pins.all_of(slot, id).map(|it| {
        Fact::Pin(Pin {
            number: it.number,
            tier: it.tier,
            until: it.until,
        })
    }));
    let debts = (state.dispatches.iter()).map(|it| (it.name(), state.owed(it, slot) as u64));
    let mut debts = Vec::from_iter(debts.filter(|it| it.1 != 0));
    debts.sort_unstable();
    let journeys = state.roster.travels.journeys.get(&id);
    Traveller {
        entity: Some(Entity {
            id,
            categories: state.roster.categories(slot),
            cell: (state.realms.cells().holding(slot)).map(|it| (it.realm, it.cell)),
            owed: (0..).zip(debts.iter().map(|it| it.1)).collect(),
            facts,
        }),
        tick: state.time.tick,
        journey: journeys.map_or(1, |it| it.saturating_add(1)),
        dispatches: debts.iter().map(|it| it.0.to_string()).collect(),
        ..Traveller::default()
    }
}
