//! Checks the letters of a tick, and then acts on them.

use std::fmt::Display;

use super::border::Border;
use super::doors::LANDING_RADIUS;
use super::edits::{Edit, Requests};
use super::letter::{Letter, Mirror};
use super::{Handover, ShardError, ShardId};
use crate::agent::travel::Room;
use crate::save::{Known, SaveError, SaveHost, SavedEntity, Unpacked};
use crate::sim::EntityId;
use crate::sim::travel::Outlook;

/// A letter that has been checked and decoded.
pub(super) struct Opened<S: SaveHost> {
    from: ShardId,
    edits: Vec<Edit>,
    observers: Vec<Outlook>,
    mirrors: (Vec<Mirror>, Unpacked<S>),
    handovers: (Vec<SavedEntity>, Unpacked<S>),
}

/// A shard's mirrors, by id.
type Mirrors<E> = [(EntityId, E)];

fn find<E: Copy>(mirrors: &Mirrors<E>, id: EntityId) -> Option<E> {
    let at = mirrors.binary_search_by_key(&id, |it| it.0).ok()?;
    Some(mirrors[at].1)
}

impl<S: SaveHost> Border<'_, S> {
    /// Refuses letters that name an entity twice, or one of this shard's own.
    pub fn check_ids(
        &self,
        opened: &[Opened<S>],
        mirrors: &Mirrors<S::Entity>,
    ) -> Result<(), ShardError> {
        let mut ids = Vec::new();
        for letter in opened {
            ids.extend(letter.mirrors.0.iter().map(|it| it.id));
            ids.extend(letter.handovers.0.iter().map(SavedEntity::id));
        }
        // The ids are a few sorted runs, which this sort merges.
        ids.sort();
        let is_own = |id| find(mirrors, id).is_none() && self.sim.entity(id).is_some();
        let mut same = ids.chunk_by(|a, b| a == b);
        match same.find(|it| it.len() > 1 || is_own(it[0])) {
            Some(same) => Err(SaveError::IdInUse(same[0]).into()),
            None => Ok(()),
        }
    }

    /// Refuses a letter that could not be acted on in full. It changes nothing.
    pub fn open(
        &self,
        from: ShardId,
        bytes: &[u8],
        known: Option<&Known>,
    ) -> Result<Opened<S>, ShardError> {
        let damaged = |cause: &dyn Display| {
            ShardError::Damaged(format!("the letter of {from} cannot be read: {cause}"))
        };
        let letter: Letter = postcard::from_bytes(bytes).map_err(|it| damaged(&it))?;
        if letter.nanos != self.sim.elapsed().as_nanos() as u64 {
            let (shard, what) = (from, "time: its ticks have had other lengths");
            return Err(ShardError::Mismatch { shard, what });
        }
        let tiles = self.ground.as_ref().zip(known);
        let is_an_edit =
            |edit: &Edit| tiles.is_some_and(|(ground, known)| ground.accepts(known, &edit.change));
        let is_a_place = |(centre, _): &Outlook| centre.iter().all(|it| it.is_finite());
        let (mirrors, handovers) = (letter.mirrors, letter.handovers);
        if !(letter.edits.iter().all(is_an_edit)
            && letter.observers.iter().all(is_a_place)
            && mirrors.0.iter().all(|it| it.id.can_travel()))
        {
            return Err(damaged(&"it holds what no shard could"));
        }
        for saved in &handovers.0 {
            let checked = (self.sim.check_arrival(saved)).and_then(|_| match &self.ground {
                Some(ground) => ground.check_arrival(saved),
                None => saved.check_is_no_agent(),
            });
            checked.map_err(|cause| match cause {
                SaveError::Invalid(_) => damaged(&cause),
                _ => ShardError::Unfit { shard: from, cause },
            })?;
        }
        let saver = &self.charter.saver;
        let unpack = |cargo, count| saver.unpack(cargo, count).map_err(|it| damaged(&it));
        let of_mirrors = unpack(&mirrors.1, mirrors.0.len())?;
        let of_handovers = unpack(&handovers.1, handovers.0.len())?;
        Ok(Opened {
            from,
            edits: letter.edits,
            observers: letter.observers,
            mirrors: (mirrors.0, of_mirrors),
            handovers: (handovers.0, of_handovers),
        })
    }

    /// Writes the letters' edits, and returns those that the next letters have to pass on.
    pub fn apply_edits(
        &mut self,
        letters: &mut [Opened<S>],
        known: &mut Option<Known>,
        requests: &mut Requests,
    ) -> Vec<Edit> {
        let mut edits = Vec::from_iter(letters.iter_mut().flat_map(|it| it.edits.drain(..)));
        for edit in &mut edits {
            edit.is_decided |= self.owner_of_tile(edit.change.tile) == self.charter.id;
            if let Some((known, ground)) = known.as_mut().zip(self.ground.as_mut())
                && edit.is_decided
                && requests.admit(edit, self.charter.id)
            {
                ground.apply(known, &edit.change);
            }
        }
        edits
    }

    /// Takes in the letters' observers, handovers and mirrors, and returns who has arrived.
    /// `held` are the shard's mirrors, and `waiting` its agents that have found no tile yet.
    pub fn apply_entities(
        &mut self,
        letters: Vec<Opened<S>>,
        mut held: Vec<(EntityId, S::Entity)>,
        waiting: &mut Vec<EntityId>,
    ) -> Vec<Handover> {
        let observers = letters.iter().flat_map(|it| &it.observers);
        self.sim.guests = observers.copied().collect();
        // Mirrors give up their ids and tiles first, and take what is left last.
        self.retire_mirrors(&letters, &mut held);
        let partition = &self.charter.partition;
        let owner = |centre| partition.owner(centre).get();
        let room = Room::new(LANDING_RADIUS, &owner);
        let (mut mirrors, mut arrived) = (Vec::new(), Vec::new());
        for letter in letters {
            mirrors.push(letter.mirrors);
            let (saved, components) = letter.handovers;
            let entities = Vec::from_iter(saved.iter().map(|_| S::spawn(self.world)));
            components.insert(self.world, &entities);
            for (saved, entity) in saved.iter().zip(entities) {
                // It has been checked, so it fails only if a hook of the game's has despawned it.
                if let Ok(has_its_place) = self.take_in(entity, saved, &room) {
                    let (id, shard) = (saved.id(), letter.from);
                    waiting.extend((!has_its_place).then_some(id));
                    arrived.push(Handover { id, shard });
                }
            }
        }
        self.end_standoffs(mirrors.iter_mut().flat_map(|it| &mut it.0), waiting);
        for (mirrors, components) in mirrors {
            self.show_mirrors(&mirrors, components, &held);
        }
        arrived
    }

    fn take_in(
        &mut self,
        entity: S::Entity,
        saved: &SavedEntity,
        room: &Room<'_, S::Point>,
    ) -> Result<bool, SaveError> {
        self.sim.take_in(self.world, entity, saved)?;
        self.sim.keep_journeys(saved);
        match &mut self.ground {
            Some(ground) => ground.take_in((self.sim, self.world), (entity, saved), room),
            None => Ok(true),
        }
    }

    /// Despawns the mirrors that no letter lists or that have lost a component, and lifts those
    /// that have moved off the board.
    fn retire_mirrors(&mut self, letters: &[Opened<S>], held: &mut Vec<(EntityId, S::Entity)>) {
        let (charter, mut listed) = (self.charter, Vec::new());
        for (mirrors, components) in letters.iter().map(|it| &it.mirrors) {
            listed.extend((0..).zip(mirrors).map(|(at, it)| (it, components, at)));
        }
        listed.sort_by_key(|it| it.0.id);
        if let Some(ground) = &self.ground {
            ground.prefetch(&mut held.iter().map(|it| it.1));
        }
        held.retain(|&(id, entity)| {
            let found = listed.binary_search_by_key(&id, |it| it.0.id).ok();
            let is_kept = found.is_some_and(|found| {
                let ((mirror, cargo, at), ground) = (listed[found], self.ground.as_mut());
                !(charter.saver).has_more(self.world, entity, cargo, at, &charter.mirrored)
                    && ground.is_none_or(|it| it.lift_mirror(entity, mirror.figure))
            });
            if !is_kept {
                self.remove(entity);
            }
            is_kept
        });
    }

    fn show_mirrors(
        &mut self,
        mirrors: &[Mirror],
        components: Unpacked<S>,
        held: &Mirrors<S::Entity>,
    ) {
        let known = Vec::from_iter(mirrors.iter().map(|it| find(held, it.id)));
        let entities = known
            .iter()
            .map(|it| it.unwrap_or_else(|| S::spawn(self.world)));
        let entities = Vec::from_iter(entities);
        components.insert(self.world, &entities);
        for ((mirror, entity), known) in mirrors.iter().zip(entities).zip(known) {
            // A hook of the game's may have despawned it.
            if known.is_none()
                && self
                    .sim
                    .adopt_mirror(self.world, entity, mirror.id)
                    .is_err()
            {
                continue;
            }
            self.sim.refresh_mirror(entity, mirror.categories);
            if let Some((ground, figure)) = self.ground.as_mut().zip(mirror.figure) {
                ground.stand_mirror((self.sim, self.world), (mirror.id, entity), figure);
            }
        }
    }
}
