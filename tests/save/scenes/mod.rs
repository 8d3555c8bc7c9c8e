//! Small games whose saves are kept as files. Each can list its facts: all that a player would
//! miss, and nothing that another release may decide differently.
//!
//! Released files hold each scene's `Saved` struct, so those structs must not change.

pub mod agents;
#[cfg(feature = "hecs")]
pub mod raid;
pub mod realms;
pub mod slots;
pub mod tiles;

use std::error::Error;

use micro_ecs::ecs::{Entity, World};
use micro_ecs::tiered::{Sim, TierObserver};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tierra::prelude::*;
use tierra::save::SavedSim;

pub type Pos = [f32; 2];
pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub trait Scene: Sized {
    /// The label of its saves, and the stem of their files.
    const NAME: &'static str;
    type Saved: Serialize + DeserializeOwned;

    /// The game at the moment of its save.
    fn play() -> Outcome<Self>;
    fn save(&mut self) -> Outcome<Self::Saved>;
    fn load(saved: &Self::Saved) -> Outcome<Self>;
    /// The facts that can be read at once, one to a line.
    fn facts(&mut self) -> Outcome<Vec<String>>;
    /// Plays on, and asserts the facts that only show with time.
    fn play_on(self) -> Outcome;
}

/// A simulation and its host.
pub struct Stage {
    pub sim: Sim<Pos>,
    pub world: World,
}

#[derive(Serialize, Deserialize)]
pub struct SavedStage {
    sim: SavedSim,
    bodies: Vec<(EntityId, Pos, Option<Rings>)>,
}

impl Stage {
    pub fn new(grid: Grid, settings: impl Into<Settings>) -> Outcome<Self> {
        let (sim, world) = (Sim::new(grid, settings)?, World::new());
        Ok(Self { sim, world })
    }

    pub fn track(&mut self, at: Pos, tracking: Tracking) -> Outcome<Entity> {
        let entity = self.world.spawn((at,));
        self.sim.track_with(&mut self.world, entity, tracking)?;
        Ok(entity)
    }

    pub fn entity(&self, id: u64) -> Entity {
        self.sim.entity(EntityId::new(id)).unwrap()
    }

    pub fn save(&mut self) -> Outcome<SavedStage> {
        let sim = self.sim.save(&mut self.world)?;
        let body = |(id, entity)| {
            let rings = self.world.get::<TierObserver>(entity).map(|it| it.rings);
            (id, *self.world.get::<Pos>(entity).unwrap(), rings)
        };
        let bodies = self.sim.entities().map(body).collect();
        Ok(SavedStage { sim, bodies })
    }

    /// Spawns in reverse, so that no entity has the handle that it had.
    pub fn restore(&mut self, saved: &SavedStage) -> Outcome {
        let mut entities = Vec::new();
        for &(id, at, rings) in saved.bodies.iter().rev() {
            let entity = self.world.spawn((at,));
            if let Some(rings) = rings {
                self.world.insert(entity, TierObserver::new(rings))?;
            }
            entities.push((id, entity));
        }
        Ok(self.sim.restore(&mut self.world, &saved.sim, entities)?)
    }

    /// The entities that the host still has, by id.
    pub fn entities(&self) -> Vec<(u64, Entity)> {
        let live = self.sim.entities().filter(|it| self.world.contains(it.1));
        let mut entities: Vec<_> = live.map(|(id, entity)| (id.get(), entity)).collect();
        entities.sort_unstable_by_key(|it| it.0);
        entities
    }

    /// The clock, the realms, and each entity's place and the time that `dispatches` owe it.
    pub fn facts(&self, dispatches: &[Dispatch]) -> Outcome<Vec<String>> {
        let sim = &self.sim;
        let (tick, nanos) = (sim.current_tick(), sim.elapsed().as_nanos());
        let mut facts = vec![format!("tick {tick}, after {nanos} ns")];
        for realm in sim.realms() {
            let (size, is_indexed) = (sim.grid(realm)?.size(), sim.neighbours(realm).is_ok());
            let realm = realm.get();
            facts.push(format!(
                "realm {realm}: {size:?} cells, indexed {is_indexed}"
            ));
        }
        for (id, entity) in self.entities() {
            let place = sim.locate(entity)?.map_or("no cell yet".to_owned(), |at| {
                let (realm, cell) = (at.realm.get(), [at.cell.x, at.cell.y, at.cell.z]);
                let state = if at.asleep { "asleep" } else { "awake" };
                format!("realm {realm}, cell {cell:?}, {:?}, {state}", at.tier)
            });
            let owed = |&dispatch| sim.owed(dispatch, entity).map(|it| it.as_nanos());
            let owed = dispatches.iter().map(owed).collect::<Result<Vec<_>, _>>()?;
            facts.push(format!("entity {id}: {place}, owed {owed:?} ns"));
        }
        Ok(facts)
    }

    /// The ids in a realm's neighbour index that have one of `categories`, nearest first.
    pub fn near(&self, realm: RealmId, centre: Pos, categories: u32) -> Outcome<Vec<u64>> {
        let mut hits = Vec::new();
        let view = self.sim.neighbours(realm)?.in_categories(categories);
        view.k_nearest(centre, 100, None, &mut hits)?;
        let live = hits.iter().filter(|it| self.world.contains(it.entity()));
        Ok(live.map(|it| it.id().get()).collect())
    }
}
