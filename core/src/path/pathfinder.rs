//! Keeps one class's map in step with a world.

use super::map::compile::Compiler;
use super::search::closest::find_closest;
use super::{Closest, Goal, Method, MovementClass, NavMap, Outcome, PathError, Searcher};
use crate::tile::{Coord, Schema, Version, World};

/// Finds optimal paths for one movement class, on a world that may change between calls.
///
/// Every call takes the world and first repairs whatever was written since the last one, at a cost
/// that follows the edits. Given another world, it starts afresh.
///
/// ```
/// use tierra_core::path::{MovementClass, Moves, Passable, Pathfinder};
/// use tierra_core::tile::{World, schema, shape};
///
/// schema! { struct Terrain { Wall: bool } }
///
/// let mut world = World::<Terrain>::dense(shape!([5, 3], [4, 4]))?;
/// let walker = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
/// let mut paths = Pathfinder::new(&world, walker)?;
/// assert_eq!(paths.find(&world, [0, 1], [4, 1])?.path().unwrap().steps(), 4);
///
/// world.set::<Wall>([2, 1], true)?;
/// assert_eq!(paths.find(&world, [0, 1], [4, 1])?.path().unwrap().steps(), 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Pathfinder<S: Schema> {
    compiler: Compiler<S>,
    map: NavMap,
    /// `None` during a repair, so that a panic in one of the class's rules leads to a rebuild.
    version: Option<Version>,
    searcher: Searcher,
}

impl<S: Schema> Pathfinder<S> {
    /// Compiles a class for a world. A class without jump points gets faster still as it is
    /// used: see [`prepare`](Self::prepare).
    pub fn new(world: &World<S>, class: MovementClass<S>) -> Result<Self, PathError> {
        if let Some(fault) = class.fault {
            return Err(fault);
        }
        let mut compiler = Compiler::new(class);
        let map = compiler.build(world)?;
        Ok(Self {
            compiler,
            map,
            version: Some(world.version()),
            searcher: Searcher::with_method(Method::Prepared),
        })
    }

    /// The class that it was made for.
    pub fn class(&self) -> &MovementClass<S> {
        &self.compiler.class
    }

    /// A cheapest path, by the fastest exact method for the class. The answer lives in memory that
    /// the next call reuses, so clone what you keep.
    ///
    /// It fails only as [`sync`](Self::sync) does.
    #[inline]
    pub fn find(
        &mut self,
        world: &World<S>,
        start: impl Into<Coord>,
        goal: impl Into<Goal>,
    ) -> Result<&Outcome, PathError> {
        self.sync(world)?;
        Ok(self.searcher.find(&self.map, start, goal))
    }

    /// As [`find`](Self::find), but if `goal` is blocked or cannot be reached, the path leads to the
    /// reachable tile that is nearest to it in a straight line. Of several, it takes the cheapest
    /// to reach. On a sparse world it chooses among the tiles that resident ones lead to.
    pub fn find_closest(
        &mut self,
        world: &World<S>,
        start: impl Into<Coord>,
        goal: impl Into<Coord>,
    ) -> Result<Closest, PathError> {
        self.sync(world)?;
        let (map, start) = (&self.map, start.into());
        let find = |goal: Goal| self.searcher.find(map, start, goal).clone();
        Ok(find_closest(map, start, goal.into(), find))
    }

    /// Does up to `budget` units of the preparation that [`find`](Self::find) and
    /// [`NavMap::find_all`] would otherwise earn bit by bit, and returns whether none is left.
    /// It changes no answer, and is for a loading screen or for idle time.
    ///
    /// All of it is about 20 units and 32 bytes a tile. A class with jump points needs none.
    /// After edits it renews every table, so give it a modest budget in a running game.
    pub fn prepare(&mut self, world: &World<S>, budget: u64) -> Result<bool, PathError> {
        let map = self.sync(world)?;
        Ok(map.jump_graph().is_some() || map.preparation.prepare(map, budget))
    }

    /// Brings the map up to date, and lends it for as long as the world stays borrowed. It fails
    /// only if the world has become too large.
    ///
    /// The world cannot be edited while the map is in use:
    ///
    /// ```compile_fail,E0502
    /// # use tierra_core::path::{MovementClass, Moves, Passable, Pathfinder};
    /// # use tierra_core::tile::{World, schema, shape};
    /// # schema! { struct Terrain { Wall: bool } }
    /// # let mut world = World::<Terrain>::dense(shape!([5, 3], [4, 4])).unwrap();
    /// # let walker = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    /// # let mut paths = Pathfinder::new(&world, walker).unwrap();
    /// let map = paths.sync(&world).unwrap();
    /// world.set::<Wall>([2, 1], true).unwrap();
    /// map.is_passable([2, 1]);
    /// ```
    #[inline]
    pub fn sync<'a>(&'a mut self, world: &'a World<S>) -> Result<&'a NavMap, PathError> {
        if self.map(world).is_none() {
            self.catch_up(world)?;
        }
        Ok(&self.map)
    }

    /// The map, if nothing has changed since the last [`sync`](Self::sync). It needs only `&self`.
    #[inline]
    pub fn map<'a>(&'a self, world: &'a World<S>) -> Option<&'a NavMap> {
        (self.version == Some(world.version()) && !self.map.links.stale).then_some(&self.map)
    }

    /// The map as of the last [`sync`](Self::sync).
    pub(crate) fn last_map(&self) -> &NavMap {
        &self.map
    }

    /// Adds a one-way portal that costs `cost` straight steps, or changes its cost. It can be
    /// taken while both ends are passable.
    pub fn add_portal(
        &mut self,
        from: impl Into<Coord>,
        to: impl Into<Coord>,
        cost: u16,
    ) -> Result<(), PathError> {
        let (from, to) = (from.into(), to.into());
        for at in [from, to] {
            self.map.grid.pos(at).ok_or(PathError::OutOfBounds(at))?;
        }
        if cost == 0 {
            return Err(PathError::ZeroCost);
        }
        if from == to {
            return Err(PathError::Loop(from));
        }
        self.map.links.stale |= self.compiler.portals.insert((from, to), cost) != Some(cost);
        self.compiler.portal_calls += 1;
        Ok(())
    }

    /// Removes a portal, and returns whether it was there.
    pub fn remove_portal(&mut self, from: impl Into<Coord>, to: impl Into<Coord>) -> bool {
        let removed = self
            .compiler
            .portals
            .remove(&(from.into(), to.into()))
            .is_some();
        self.map.links.stale |= removed;
        self.compiler.portal_calls += 1;
        removed
    }

    /// The added portals as `(from, to, cost)`, in order. With the class and the world, they are
    /// all that an equal pathfinder is made from.
    pub fn portals(&self) -> impl ExactSizeIterator<Item = (Coord, Coord, u16)> {
        self.compiler
            .portals
            .iter()
            .map(|(&(from, to), &cost)| (from, to, cost))
    }

    /// It grows whenever the portals change, even by one that cannot be taken and so alters no map.
    pub(crate) fn portal_calls(&self) -> u64 {
        self.compiler.portal_calls
    }

    pub(crate) fn bytes(&self) -> usize {
        self.map.bytes() + self.searcher.bytes()
    }

    #[inline(never)]
    fn catch_up(&mut self, world: &World<S>) -> Result<(), PathError> {
        match self.version.take() {
            Some(since) if since.world() == world.id() => {
                self.compiler.repair(&mut self.map, world, since)?
            }
            _ => self.map = self.compiler.build(world)?,
        }
        self.version = Some(world.version());
        Ok(())
    }
}
