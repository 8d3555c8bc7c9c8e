//! What game code calls.

use std::fmt;

use smallvec::SmallVec;

use super::bearing::Bearing;
use super::edits::MapWatch;
use super::engine::Engine;
use super::layout::Layout;
use super::sync::{Batches, Pace};
use super::table::{GONE, Placement};
use super::{
    AgentError, AgentHost, AgentReport, AgentSettings, AgentStats, ClassId, Refusal, Status,
};
use crate::ids::AgentIndex;
use crate::path::{Goal, MovementClass, Moves, NavMap, PathError, Pathfinder};
use crate::sim::{EntityId, Sim, Subscription};
use crate::tile::{Coord, Schema, World};
use crate::trace::span;
use crate::util::IdSet;

/// The path agents of one realm, on one tile world whose schema is `T`. Each realm may have its
/// own, and [`Boards`](super::Boards) runs many as one.
///
/// Each adapter names this type for its host, as in `tierra::hecs::Agents<Terrain, Pos>`.
///
/// ```
/// use tierra_core::path::{MovementClass, Moves, Passable};
/// use tierra_core::tile::{self, schema, shape};
/// use tierra_hecs::{hecs::World, prelude::*};
///
/// schema! { struct Terrain { Wall: bool } }
///
/// let tiles = tile::World::<Terrain>::dense(shape!([8, 8], [8, 8]))?;
/// let mut sim = Sim::<[f32; 2]>::new(Grid::flat([0.0; 2], [8.0; 2], 4.0)?, Sweep::Off)?;
/// let walker = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
/// let mut agents = Agents::new(&mut sim, &tiles, walker, AgentSettings::new())?;
///
/// let mut world = World::new();
/// let porter = world.spawn(([0.5_f32, 0.5], Agent::new(), Destination::new([3, 0])));
/// for _ in 0..3 {
///     sim.tick(&mut world, 0.1)?;
///     agents.tick(&mut sim, &mut world, &tiles)?;
/// }
/// assert_eq!(agents.status(porter)?, Status::Arrived);
/// assert_eq!(*world.get::<&[f32; 2]>(porter)?, [3.5, 0.5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Agents<S: AgentHost, T: Schema> {
    pub(super) engine: Engine,
    pub(super) pathfinders: Vec<Pathfinder<T>>,
    /// By class.
    pub(super) watches: Vec<MapWatch>,
    pub(super) layout: Layout,
    /// The agents whose position the simulation checks without being asked.
    pub(super) marked: IdSet<AgentIndex>,
    /// The simulation logs changes for as long as this lives.
    pub(super) lease: Subscription,
    pub(super) batches: Batches<S>,
    pub(super) report: AgentReport<S::Entity>,
}

/// Brings every class's map up to date.
pub(super) fn maps<'a, T: Schema>(
    pathfinders: &'a mut [Pathfinder<T>],
    tiles: &'a World<T>,
) -> Result<SmallVec<[&'a NavMap; 8]>, PathError> {
    span!("tierra::agents::maps");
    pathfinders.iter_mut().map(|it| it.sync(tiles)).collect()
}

/// The maps of pathfinders that [`maps`] has brought up to date, lent beside the pathfinders.
pub(super) fn current_maps<'a, T: Schema>(
    pathfinders: &'a [Pathfinder<T>],
    tiles: &'a World<T>,
) -> SmallVec<[&'a NavMap; 8]> {
    pathfinders.iter().filter_map(|it| it.map(tiles)).collect()
}

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// Sets up the agents of the realm that `settings` names, with their first movement class.
    pub fn new(
        sim: &mut Sim<S>,
        tiles: &World<T>,
        class: MovementClass<T>,
        settings: AgentSettings,
    ) -> Result<Self, AgentError> {
        settings.check()?;
        let layout = Layout::new::<S::Point>(sim.grid(settings.realm)?, tiles.shape(), &settings);
        let lease = sim.subscribe(settings.realm).ok_or(AgentError::SimTaken)?;
        let mut agents = Self {
            engine: Engine::new(*tiles.shape(), tiles.is_sparse(), settings),
            pathfinders: Vec::new(),
            watches: Vec::new(),
            layout,
            marked: IdSet::default(),
            lease,
            batches: Batches::default(),
            report: AgentReport::default(),
        };
        agents.add_class(tiles, class)?;
        Ok(agents)
    }

    /// Adds a movement class. Agents of all classes share the board.
    pub fn add_class(
        &mut self,
        tiles: &World<T>,
        class: MovementClass<T>,
    ) -> Result<ClassId, AgentError> {
        self.check_shape(tiles)?;
        if (class.moves() == Moves::Hex) != self.engine.settings().hexes.is_some() {
            return Err(AgentError::WrongMoves(class.moves()));
        }
        let id = u8::try_from(self.pathfinders.len()).or(Err(AgentError::TooManyClasses))?;
        let mut pathfinder = Pathfinder::new(tiles, class)?;
        self.engine.add_class(pathfinder.sync(tiles)?);
        self.watches.extend(
            pathfinder
                .map(tiles)
                .map(|map| MapWatch::new(tiles, &pathfinder, map)),
        );
        self.pathfinders.push(pathfinder);
        Ok(ClassId(id))
    }

    /// The pathfinder of a class, for queries of the game's own and for portals.
    pub fn pathfinder(&mut self, class: ClassId) -> Result<&mut Pathfinder<T>, AgentError> {
        let pathfinder = self.pathfinders.get_mut(usize::from(class.0));
        Ok(pathfinder.ok_or(Refusal::UnknownClass(class))?)
    }

    /// Runs one tick: takes in changed components and tiles, plans, moves, and writes positions
    /// and statuses. Call it once after each [`Sim::tick`].
    pub fn tick(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<&AgentReport<S::Entity>, AgentError> {
        self.exchange(sim, world, tiles, Pace::Tick)?;
        Ok(&self.report)
    }

    /// As [`tick`](Self::tick), but no time passes: nobody plans or walks. It puts new agents on
    /// the board at once, and keeps a paused game's components up to date.
    pub fn sync(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<&AgentReport<S::Entity>, AgentError> {
        self.exchange(sim, world, tiles, Pace::Sync)?;
        Ok(&self.report)
    }

    /// As [`sync`](Self::sync), and spends one tick's budget if any agent waits for a route, so that
    /// a paused game has routes to show. A far agent that gets an order, or is promoted, first takes
    /// the steps that it was owed. Later ticks have that much less to plan, so peers in lockstep must call it
    /// equally often.
    pub fn plan(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<&AgentReport<S::Entity>, AgentError> {
        self.exchange(sim, world, tiles, Pace::Plan)?;
        Ok(&self.report)
    }

    /// What the latest [`tick`](Self::tick), [`sync`](Self::sync) or [`plan`](Self::plan) returned.
    pub fn report(&self) -> &AgentReport<S::Entity> {
        &self.report
    }

    /// Teleports an agent, or brings a parked one back. It has the tile at once and keeps its
    /// goal. Its components follow at the next tick.
    pub fn place(
        &mut self,
        tiles: &World<T>,
        entity: S::Entity,
        tile: impl Into<Coord>,
    ) -> Result<(), AgentError> {
        self.check_shape(tiles)?;
        let agent = self.index(entity)?;
        let maps = maps(&mut self.pathfinders, tiles)?;
        let tile = tile.into();
        if tiles.shape().contains(tile) {
            self.layout.check_precision::<S::Point>(tile)?;
        }
        self.engine.placer(&maps).place(agent, tile)?;
        self.engine.settle(&maps);
        Ok(())
    }

    /// Takes an agent off the board, with its reservations, until [`place`](Self::place). It
    /// keeps its goal and its position.
    pub fn park(&mut self, entity: S::Entity) -> Result<(), AgentError> {
        let agent = self.index(entity)?;
        self.engine.placer(&[]).take_off(agent, Placement::Parked);
        self.engine.settle(&[]);
        Ok(())
    }

    /// Whether a new agent of `class` could be put on `tile` of the ground layer now, or why not.
    pub fn check_tile(
        &mut self,
        tiles: &World<T>,
        class: ClassId,
        tile: impl Into<Coord>,
    ) -> Result<(), AgentError> {
        self.check_shape(tiles)?;
        let maps = maps(&mut self.pathfinders, tiles)?;
        Ok(self
            .engine
            .placer(&maps)
            .vacancy(class, Bearing::PLAIN, None, tile.into())?)
    }

    /// Keeps every agent but `holder` off a tile; they walk round it. The reservation lasts until
    /// [`release`](Self::release), or until its holder leaves the board or its layer. It counts on
    /// that layer, or without a holder on all.
    pub fn reserve(
        &mut self,
        tile: impl Into<Coord>,
        holder: Option<S::Entity>,
    ) -> Result<(), AgentError> {
        let holder = holder.map(|entity| self.index(entity)).transpose()?;
        Ok(self.engine.placer(&[]).reserve(tile.into(), holder)?)
    }

    /// Ends a reservation, and returns whether there was one.
    pub fn release(&mut self, tile: impl Into<Coord>) -> bool {
        self.engine.placer(&[]).release(tile.into())
    }

    /// The reserved tiles in order, each with its holder.
    pub fn reservations(&self) -> impl Iterator<Item = (Coord, Option<S::Entity>)> {
        let all = self.engine.board().reservations().iter();
        all.map(|(&tile, holder)| (tile, holder.and_then(|agent| self.entity(agent))))
    }

    /// The agent that stands on a tile, or the first of [all](Self::all_at) that do.
    pub fn at(&self, tile: impl Into<Coord>) -> Option<S::Entity> {
        let all = self.engine.board().everyone_at(tile.into());
        self.entity(all.min_by_key(|&it| self.place_in_pile(it))?)
    }

    /// The tile of an agent, unless it is parked.
    pub fn tile(&self, entity: S::Entity) -> Result<Option<Coord>, AgentError> {
        Ok(self.engine.table().tile(self.index(entity)?))
    }

    /// What an agent is doing.
    pub fn status(&self, entity: S::Entity) -> Result<Status, AgentError> {
        Ok(self.engine.table().body(self.index(entity)?).status())
    }

    /// An agent's goal, as of the latest tick.
    pub fn goal(&self, entity: S::Entity) -> Result<Option<&Goal>, AgentError> {
        let agent = self.index(entity)?;
        Ok(self.engine.table().record(agent).goal.as_ref())
    }

    /// The tiles of an agent's route that are still ahead of it, each one step from the last. A
    /// route that an edit has shut ends there, until it is mended or the way opens again.
    pub fn route(&self, entity: S::Entity) -> Result<impl Iterator<Item = Coord>, AgentError> {
        Ok(self.engine.route(self.index(entity)?))
    }

    /// Every agent with its stable id, in an order that is the same on every host.
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, S::Entity)> {
        let live = self.engine.table().live().iter();
        live.filter_map(|agent| Some((self.engine.table().record(agent).id, self.entity(agent)?)))
    }

    /// The tile under a position, if that is finite. It may be outside the world.
    pub fn tile_under(&self, position: S::Point) -> Option<Coord> {
        self.layout.tile(position)
    }

    /// The position of the centre of a tile. It is 0 on an axis that tiles do not decide.
    pub fn centre_of(&self, tile: impl Into<Coord>) -> S::Point {
        fn zero<P: crate::space::Point>() -> P {
            P::narrow([0.0; 3])
        }
        self.layout.centre(tile.into(), zero())
    }

    /// Counts agents and their work. The cost follows the number of agents.
    pub fn stats(&self) -> AgentStats {
        let mut stats = self.engine.stats();
        stats.bytes += self
            .pathfinders
            .iter()
            .map(Pathfinder::bytes)
            .sum::<usize>();
        stats
    }

    pub(super) fn check_shape(&self, tiles: &World<T>) -> Result<(), AgentError> {
        match *tiles.shape() == *self.engine.board().shape() {
            true => Ok(()),
            false => Err(AgentError::WrongShape),
        }
    }

    pub(super) fn index(&self, entity: S::Entity) -> Result<AgentIndex, AgentError> {
        let handle = S::to_bits(entity);
        let agent = self.engine.table().find(handle);
        agent.ok_or(AgentError::NotAnAgent(handle))
    }

    pub(super) fn entity(&self, agent: AgentIndex) -> Option<S::Entity> {
        let handle = self.engine.table().handle(agent);
        (handle != GONE).then(|| S::from_bits(handle))
    }
}

impl<S: AgentHost, T: Schema> fmt::Debug for Agents<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut agents = f.debug_struct("Agents");
        agents.field("stats", &self.stats()).finish_non_exhaustive()
    }
}
