//! A shard's game while an exchange works on it, and the letters that are written from it.

use std::collections::BTreeMap;

use super::doors::Packed;
use super::edits::Edit;
use super::letter::{Letter, Mirror};
use super::partition::Area;
use super::{Handover, Partition, ShardError, ShardId};
use crate::agent::mirrors::{Figure, Gait};
use crate::save::{
    Cargo, Change, GameParts, Ground, Known, SaveError, SaveHost, SavedEntity, Saver,
};
use crate::sim::travel::{Outlook, Whereabouts};
use crate::sim::{EntityId, Sim};
use crate::tier::Tier;
use crate::tile::Coord;

/// What is fixed when a shard joins.
pub(super) struct Charter<S: SaveHost> {
    pub id: ShardId,
    pub partition: Partition,
    pub saver: Saver<S>,
    /// The names of the components that a mirror has, its position included.
    pub mirrored: Vec<String>,
}

pub(super) struct Border<'a, S: SaveHost> {
    pub charter: &'a Charter<S>,
    pub world: &'a mut S::World,
    pub sim: &'a mut Sim<S>,
    pub ground: Option<Box<dyn Ground<S> + 'a>>,
}

/// A shard's letters of one tick, before anything has changed.
pub(super) struct Outgoing<E> {
    /// With one to the shard itself, about the entities that it will have only mirrors of.
    pub letters: BTreeMap<ShardId, Letter>,
    /// By id.
    pub leavers: Vec<(E, Handover)>,
}

/// An entity that some neighbour has to hear of.
struct Near<E> {
    place: Whereabouts<E>,
    figure: Option<Figure>,
    /// Who has it after this exchange.
    owner: ShardId,
}

impl<'a, S: SaveHost> Border<'a, S> {
    pub fn new(
        charter: &'a Charter<S>,
        world: &'a mut S::World,
        parts: &'a mut GameParts<'_, S>,
    ) -> Self {
        let (sim, ground) = parts.split();
        Self {
            charter,
            world,
            sim,
            ground,
        }
    }

    pub fn owner_of_tile(&self, tile: Coord) -> ShardId {
        match &self.ground {
            Some(ground) => self.charter.partition.owner(ground.centre_of(tile)),
            None => self.charter.id,
        }
    }

    /// Despawns an entity that a letter hands over, or a mirror.
    pub fn remove(&mut self, entity: S::Entity) {
        if let Some(ground) = &mut self.ground {
            ground.dismiss(entity);
        }
        self.sim.dismiss(self.world, entity);
        S::despawn(self.world, entity);
    }

    /// The game's edits since the last call.
    pub fn take_edits(&self, known: &mut Option<Known>) -> Vec<Edit> {
        let Some((known, ground)) = known.as_mut().zip(self.ground.as_ref()) else {
            return Vec::new();
        };
        let edit = |change: Change| Edit {
            author: self.charter.id,
            is_decided: self.owner_of_tile(change.tile) == self.charter.id,
            change,
        };
        ground.take_edits(known).into_iter().map(edit).collect()
    }

    /// It only gives newcomers their ids, so a failure loses nothing.
    pub fn write(
        &mut self,
        edits: &[Edit],
        waiting: &[EntityId],
    ) -> Result<Outgoing<S::Entity>, ShardError> {
        let Charter { id, partition, .. } = self.charter;
        // The neighbours are to see a newcomer in the same tick as its own shard does.
        self.sim.admit(self.world)?;
        let near = self.near(waiting);
        let leaver = |it: &Near<_>| {
            let (id, shard) = (it.place.id, it.owner);
            (it.place.entity, Handover { id, shard })
        };
        let leavers = Vec::from_iter(near.iter().filter(|it| it.owner != *id).map(leaver));
        let mut handovers = self.describe(&leavers)?;
        let observers = self.sim.outlooks(self.world);
        let leaves = |id| leavers.binary_search_by_key(&id, |it| it.1.id).is_ok();

        let mut letters = BTreeMap::new();
        for reader in partition.neighbours(*id).into_iter().chain([*id]) {
            let (saved, handed) = handovers.remove(&reader).unwrap_or_default();
            let foreign = (observers.iter()).filter(|it| reader != *id || it.1.is_some_and(leaves));
            let goes = |edit: &&Edit| {
                reader != *id
                    && edit.goes(
                        partition,
                        self.owner_of_tile(edit.change.tile),
                        [*id, reader],
                    )
            };
            let area = partition.area(reader);
            let letter = Letter {
                nanos: self.sim.elapsed().as_nanos() as u64,
                edits: edits.iter().filter(goes).cloned().collect(),
                observers: (foreign.map(|it| it.0))
                    .filter(|it| reaches(partition, it, area))
                    .collect(),
                mirrors: self.mirrors(&near, reader)?,
                handovers: (saved, self.charter.saver.pack(self.world, &handed, None)?),
            };
            letters.insert(reader, letter);
        }
        Ok(Outgoing { letters, leavers })
    }

    /// The shard's own entities that are outside its area or in a neighbour's sight, or are
    /// `waiting` for a tile of another shard, by id.
    fn near(&mut self, waiting: &[EntityId]) -> Vec<Near<S::Entity>> {
        let Charter { id, partition, .. } = self.charter;
        let wishes = self.wishes(waiting);
        let packed = Packed::around(&wishes);
        let leaving = wishes.iter().filter(|it| self.owner_of_tile(it.1) != *id);
        let leaving = Vec::from_iter(leaving.map(|it| it.0));

        let (own, neighbours) = (partition.area(*id), partition.neighbours(*id));
        let others = Vec::from_iter(neighbours.into_iter().map(|it| partition.area(it)));
        let is_seen = |point| (others.iter()).any(|it| it.distance(point) <= partition.sight());
        let is_near = |point| is_seen(point) || own.distance(point) > 0.0;
        let cells = partition.border_cells(*id);
        let places = (self.sim).whereabouts(self.world, cells, is_near, &leaving);
        if let Some(ground) = &self.ground {
            ground.prefetch(&mut places.iter().map(|it| it.entity));
        }

        let near = |place: Whereabouts<_>| {
            let mut figure = self.ground.as_ref().and_then(|it| it.figure(place.entity));
            if let Some(Figure { gait, tile, .. }) = &mut figure
                && *gait == Gait::UnderWay
                && packed.contains(*tile)
            {
                *gait = Gait::Packed;
            }
            let wanted = || self.ground.as_ref()?.wanted_tile(place.entity);
            let owner = match figure.map(|it| it.tile).or_else(wanted) {
                // An agent changes owner with its tile, so one board decides who stands on each.
                Some(tile) => self.owner_of_tile(tile),
                None if own.distance(place.point) > partition.hysteresis() => {
                    partition.owner_of(place.point)
                }
                None => *id,
            };
            Near {
                place,
                figure,
                owner: partition.next_hop(*id, owner),
            }
        };
        places.into_iter().map(near).collect()
    }

    /// The facts and the handles of those who leave, by their new owner.
    fn describe(
        &mut self,
        leavers: &[(S::Entity, Handover)],
    ) -> Result<BTreeMap<ShardId, Leavers<S::Entity>>, SaveError> {
        let entities = Vec::from_iter(leavers.iter().map(|it| it.0));
        let saved = match &self.ground {
            Some(ground) => ground.describe((self.sim, self.world), &entities)?,
            None => self.sim.describe(self.world, &entities)?,
        };
        let mut by_owner = BTreeMap::<_, Leavers<_>>::new();
        for (&(entity, handover), saved) in leavers.iter().zip(saved) {
            (by_owner.entry(handover.shard).or_default()).extend([(saved, entity)]);
        }
        Ok(by_owner)
    }

    fn mirrors(
        &self,
        near: &[Near<S::Entity>],
        reader: ShardId,
    ) -> Result<(Vec<Mirror>, Cargo), SaveError> {
        let (charter, area) = (self.charter, self.charter.partition.area(reader));
        let is_seen = |it: &&Near<_>| {
            it.owner != reader && area.distance(it.place.point) <= charter.partition.sight()
        };
        let mirror = |it: &Near<_>| {
            let mirror = Mirror {
                id: it.place.id,
                categories: it.place.categories,
                figure: it.figure,
            };
            (mirror, it.place.entity)
        };
        let (mirrors, entities): (Vec<_>, Vec<_>) = near.iter().filter(is_seen).map(mirror).unzip();
        let cargo = (charter.saver).pack(self.world, &entities, Some(&charter.mirrored))?;
        Ok((mirrors, cargo))
    }
}

type Leavers<E> = (Vec<SavedEntity>, Vec<E>);

/// Whether an observer may raise a cell of the shard with this area. A ring raises every cell that
/// it touches, and a shard also has cells for its mirrors.
fn reaches(partition: &Partition, (centre, rings): &Outlook, area: Area) -> bool {
    let radii = Tier::ALL.into_iter().filter_map(|tier| rings.get(tier));
    let slack = partition.sight() + partition.grid().cell_size();
    area.distance(*centre) <= radii.map(|it| it.1).fold(0.0, f64::max) + slack
}
