//! Gives saved entities their slots and their handles.

use super::Gap;
use crate::ids::{EntityId, Slot};
use crate::save::SaveError;
use crate::save::v2::sim::{Entity, Fact};
use crate::sim::state::Roster;
use crate::util::{IdVec, Invalid, MAX_COUNT, ensure};

/// The entity in each slot that is not vacant.
pub(super) struct Slots<'a>(IdVec<Slot, Option<SlotEntry<'a>>>);

#[derive(Clone, Copy)]
pub(super) struct SlotEntry<'a> {
    pub entity: &'a Entity,
    is_live: bool,
}

impl<'a> Slots<'a> {
    /// Deals out slots in the order of the entities, around the `gaps`.
    pub fn new(entities: &'a [Entity], gaps: &'a [Gap]) -> Result<Self, Invalid> {
        let entry = |is_live| move |entity| SlotEntry { entity, is_live };
        let mut live = entities.iter().map(entry(true)).map(Some);
        let mut slots = Vec::with_capacity(entities.len() + gaps.len());
        for Gap {
            live_before,
            departed,
        } in gaps
        {
            ensure(*live_before as usize <= live.len(), "the slots")?;
            slots.extend(live.by_ref().take(*live_before as usize));
            slots.push(departed.as_deref().map(entry(false)));
        }
        slots.extend(live);
        ensure(slots.len() < Slot::NONE.get() as usize, "the slots")?;
        Ok(Self(slots.into()))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, SlotEntry<'a>)> {
        self.0
            .iter()
            .filter_map(|(slot, entry)| Some((slot, (*entry)?)))
    }

    pub fn live(&self) -> impl Iterator<Item = (Slot, &'a Entity)> {
        self.iter()
            .filter_map(|(slot, it)| it.is_live.then_some((slot, it.entity)))
    }

    /// The first fact about `slot` that `pick` takes.
    pub fn find<T>(&self, slot: Slot, pick: impl Fn(&Fact) -> Option<T>) -> Option<T> {
        self.0
            .get(slot)?
            .as_ref()?
            .entity
            .facts
            .iter()
            .find_map(pick)
    }
}

/// The roster of `slots`. `given` must pair exactly their live ids with handles, in order of id.
pub(super) fn roster(
    slots: &Slots<'_>,
    given: &[(EntityId, u64)],
    next_id: u64,
) -> Result<Roster, SaveError> {
    let mut ids = Vec::from_iter(
        slots
            .iter()
            .map(|(slot, it)| (it.entity.id, slot, it.is_live)),
    );
    ids.sort_unstable_by_key(|it| it.0);
    // An entity may be exported and imported in one tick, so a departed id can be a live one too.
    let live = ids.iter().filter(|it| it.2).map(|it| it.0);
    let are_given = ids.last().is_none_or(|it| it.0.get() < next_id);
    ensure(
        live.is_sorted_by(|a, b| a < b) && are_given && next_id <= MAX_COUNT,
        "the entity ids",
    )?;

    if let Some(twice) = given.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(SaveError::DuplicateEntity(twice[0].0));
    }
    let (mut given, mut handles) = (given.iter().copied(), IdVec::from(vec![0; slots.0.len()]));
    for (id, slot, _) in ids.into_iter().filter(|it| it.2) {
        handles[slot] = match given.next() {
            Some((other, handle)) if other == id => handle,
            Some((other, _)) if other < id => return Err(SaveError::UnknownEntity(other)),
            _ => return Err(SaveError::MissingEntity(id)),
        };
    }
    let entries = slots
        .0
        .iter()
        .map(|(slot, entry)| entry.map(|it| (it.entity.id, it.is_live.then_some(handles[slot]))));
    let mut roster = Roster::restore(entries, next_id).map_err(SaveError::DuplicateEntity)?;
    for (slot, entry) in slots.iter() {
        roster.set_categories(slot, entry.entity.categories);
    }
    given
        .next()
        .map_or(Ok(roster), |it| Err(SaveError::UnknownEntity(it.0)))
}
