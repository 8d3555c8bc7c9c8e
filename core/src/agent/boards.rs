//! A tile world and its agents in each of many realms, run as one.

use std::collections::BTreeMap;
use std::fmt;

use super::suspects::collect;
use super::sync::{Pace, sort_strays};
use super::{AgentError, AgentHost, AgentReport, AgentSettings, Agents, Refusal};
use crate::path::MovementClass;
use crate::sim::{RealmId, Sim};
use crate::tile::{Schema, World};

/// The tile worlds and [`Agents`] of many realms, such as the floors of a dungeon.
///
/// A tick does what ticking each realm's agents in turn would, but asks the host for changes only
/// once. Every realm has the same movement classes, so [`Sim::transfer`] carries an agent from one
/// to another as it is.
///
/// ```
/// use tierra_core::path::{MovementClass, Moves, Passable};
/// use tierra_core::tile::{self, schema, shape};
/// use tierra_hecs::{Boards, hecs::World, prelude::*};
///
/// schema! { struct Terrain { Wall: bool } }
///
/// let grid = Grid::flat([0.0; 2], [8.0; 2], 4.0)?;
/// let mut sim = Sim::<[f32; 2]>::new(grid.clone(), Sweep::Off)?;
/// let walker = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
/// let mut boards = Boards::new(walker, AgentSettings::new());
/// let cellar = sim.add_realm(grid);
/// for realm in [RealmId::MAIN, cellar] {
///     boards.add(&mut sim, realm, tile::World::<Terrain>::dense(shape!([8, 8], [8, 8]))?)?;
/// }
///
/// let mut world = World::new();
/// let porter = world.spawn(([0.5_f32, 0.5], Agent::new()));
/// boards.sync(&mut sim, &mut world)?;
/// sim.transfer(porter, cellar)?;
/// sim.tick(&mut world, 0.1)?;
/// boards.tick(&mut sim, &mut world)?;
/// assert_eq!(boards.agents(cellar)?.at([0, 0]), Some(porter));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Boards<S: AgentHost, T: Schema> {
    /// What a realm's agents are made from.
    pub(crate) recipe: Recipe<T>,
    pub(crate) boards: BTreeMap<RealmId, (Agents<S, T>, World<T>)>,
    listed: Vec<S::Entity>,
    pub(crate) report: AgentReport<S::Entity>,
}

/// All that agents are made from, but for their realm and its tiles.
pub(crate) struct Recipe<T: Schema> {
    /// There is at least one.
    classes: Vec<MovementClass<T>>,
    settings: AgentSettings,
}

impl<T: Schema> Recipe<T> {
    #[cfg(feature = "serde")]
    pub fn of<S: AgentHost>(agents: &Agents<S, T>) -> Self {
        let classes = agents.pathfinders.iter().map(|it| it.class().clone());
        Self {
            classes: classes.collect(),
            settings: agents.engine.settings().clone(),
        }
    }

    pub fn build<S: AgentHost>(
        &self,
        sim: &mut Sim<S>,
        realm: RealmId,
        tiles: &World<T>,
    ) -> Result<Agents<S, T>, AgentError> {
        let settings = self.settings.clone().realm(realm);
        let mut agents = Agents::new(sim, tiles, self.classes[0].clone(), settings)?;
        for class in &self.classes[1..] {
            agents.add_class(tiles, class.clone())?;
        }
        Ok(agents)
    }
}

impl<S: AgentHost, T: Schema> Boards<S, T> {
    /// No realms yet. Each that is added gets this first movement class and these settings, and so
    /// a planning budget of its own.
    pub fn new(class: MovementClass<T>, settings: AgentSettings) -> Self {
        let classes = vec![class];
        Self {
            recipe: Recipe { classes, settings },
            boards: BTreeMap::new(),
            listed: Vec::new(),
            report: AgentReport::default(),
        }
    }

    /// Has the realms that are added from now on get a further movement class. Ids count up from
    /// [`ClassId::FIRST`](super::ClassId::FIRST).
    #[must_use]
    pub fn with_class(mut self, class: MovementClass<T>) -> Self {
        self.recipe.classes.push(class);
        self
    }

    /// Lays `tiles` in `realm`. Agents that are there already get their tiles at the next tick.
    pub fn add(
        &mut self,
        sim: &mut Sim<S>,
        realm: RealmId,
        tiles: World<T>,
    ) -> Result<&mut Agents<S, T>, AgentError> {
        let agents = self.recipe.build(sim, realm, &tiles)?;
        self.insert(agents, tiles)
    }

    /// As [`add`](Self::add), for agents that were made with settings or classes of their own.
    pub fn insert(
        &mut self,
        agents: Agents<S, T>,
        tiles: World<T>,
    ) -> Result<&mut Agents<S, T>, AgentError> {
        agents.check_shape(&tiles)?;
        if self.boards.contains_key(&agents.realm()) {
            return Err(AgentError::SimTaken);
        }
        let place = self.boards.entry(agents.realm());
        Ok(&mut place.or_insert((agents, tiles)).0)
    }

    /// Takes a realm's agents and tiles out. Do so before the next tick if the realm is removed.
    pub fn remove(&mut self, realm: RealmId) -> Result<(Agents<S, T>, World<T>), AgentError> {
        Ok(self.boards.remove(&realm).ok_or(Refusal::NoBoard(realm))?)
    }

    /// The agents of `realm`.
    pub fn agents(&self, realm: RealmId) -> Result<&Agents<S, T>, AgentError> {
        Ok(&self.boards.get(&realm).ok_or(Refusal::NoBoard(realm))?.0)
    }

    /// The tiles of `realm`.
    pub fn tiles(&self, realm: RealmId) -> Result<&World<T>, AgentError> {
        Ok(&self.boards.get(&realm).ok_or(Refusal::NoBoard(realm))?.1)
    }

    /// The agents and the tiles of `realm`, to change.
    pub fn get_mut(
        &mut self,
        realm: RealmId,
    ) -> Result<(&mut Agents<S, T>, &mut World<T>), AgentError> {
        let (agents, tiles) = self.boards.get_mut(&realm).ok_or(Refusal::NoBoard(realm))?;
        Ok((agents, tiles))
    }

    /// The agents that have `entity` among them. The cost follows the number of realms.
    pub fn of(&self, entity: S::Entity) -> Result<&Agents<S, T>, AgentError> {
        let mut all = self.iter().map(|it| it.0);
        let found = all.find(|agents| agents.index(entity).is_ok());
        found.ok_or(AgentError::NotAnAgent(S::to_bits(entity)))
    }

    /// Each realm's agents and tiles, oldest realm first.
    pub fn iter(&self) -> impl Iterator<Item = (&Agents<S, T>, &World<T>)> {
        self.boards.values().map(|(agents, tiles)| (agents, tiles))
    }

    /// As [`iter`](Self::iter), to change.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&mut Agents<S, T>, &mut World<T>)> {
        (self.boards.values_mut()).map(|(agents, tiles)| (agents, tiles))
    }

    /// [`Agents::tick`] in every realm, with one report for all. After an error, none has ticked.
    pub fn tick(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
    ) -> Result<&AgentReport<S::Entity>, AgentError> {
        self.exchange(sim, world, |_, _| Pace::Tick)
    }

    /// [`Agents::sync`] in every realm.
    pub fn sync(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
    ) -> Result<&AgentReport<S::Entity>, AgentError> {
        self.exchange(sim, world, |_, _| Pace::Sync)
    }

    /// [`Agents::keep_up`] in every realm.
    #[doc(hidden)]
    pub fn keep_up(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        paused: bool,
    ) -> Result<&AgentReport<S::Entity>, AgentError> {
        self.exchange(sim, world, |sim, agents| {
            Pace::keeping_up(sim.take_tick(&agents.lease), paused)
        })
    }

    /// What the latest [`tick`](Self::tick) or [`sync`](Self::sync) returned.
    pub fn report(&self) -> &AgentReport<S::Entity> {
        &self.report
    }

    fn exchange(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        pace: impl Fn(&mut Sim<S>, &Agents<S, T>) -> Pace,
    ) -> Result<&AgentReport<S::Entity>, AgentError> {
        for (agents, tiles) in self.boards.values_mut() {
            agents.prepare(sim, tiles)?;
        }
        // The host tells of a change only once, so there must be somebody to hear it.
        if !self.boards.is_empty() {
            collect(sim, world, &mut self.listed)?;
        }
        for (agents, tiles) in self.boards.values_mut() {
            let pace = pace(sim, agents);
            agents.run(sim, world, tiles, pace);
        }
        self.merge_reports(sim);
        Ok(&self.report)
    }

    pub(crate) fn merge_reports(&mut self, sim: &Sim<S>) {
        let all = &mut self.report;
        (all.moved, all.planned, all.work) = (0, 0, 0);
        all.events.clear();
        all.jumps.clear();
        all.strays.clear();
        for (agents, _) in self.boards.values() {
            let one = agents.report();
            all.moved += one.moved;
            all.planned += one.planned;
            all.work += one.work;
            all.events.extend_from_slice(&one.events);
            all.jumps.extend_from_slice(&one.jumps);
            all.strays.extend_from_slice(&one.strays);
        }
        all.events.sort_by_key(|event| event.id);
        all.jumps.sort_by_key(|jump| jump.id);
        sort_strays(sim, &mut all.strays);
    }
}

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// The realm that their tiles lie in.
    pub fn realm(&self) -> RealmId {
        self.lease.realm()
    }
}

impl<S: AgentHost, T: Schema> fmt::Debug for Boards<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.iter().map(|(agents, _)| (agents.realm(), agents));
        f.debug_map().entries(entries).finish()
    }
}
