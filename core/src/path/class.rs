//! Movement classes: the one rule that search, regions, fields and movement share.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Moves, Passable, PathError};
use crate::tile::{Chunk, Coord, Field, FieldMask, Schema};

/// A one-way step to any tile, offered by a [provider](MovementClass::transitions). It can be
/// taken while both of its ends are passable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition {
    pub(super) to: Coord,
    pub(super) cost: u16,
    pub(super) mutual: bool,
}

impl Transition {
    /// A step that costs `cost` straight steps in all, whatever the tile that it enters costs.
    /// It is closed if the cost is zero, or if it leads out of the world.
    pub fn to(tile: impl Into<Coord>, cost: u16) -> Self {
        Self {
            to: tile.into(),
            cost,
            mutual: false,
        }
    }

    /// Keeps the transition closed unless the other end offers one back.
    #[must_use]
    pub fn mutual(self) -> Self {
        Self {
            mutual: true,
            ..self
        }
    }
}

type CostRow<S> = fn(&Chunk<S>, Range<usize>, &mut [u16]);

/// Lists the transitions of a row of tiles that starts at the coordinate, each with its source.
type Provider<S> =
    dyn Fn(&Chunk<S>, Range<usize>, Coord, &mut Vec<(Coord, Transition)>) + Send + Sync;

/// How one kind of mover gets about: its steps, the tiles it may enter, what they cost, and its
/// stairs and portals.
///
/// ```
/// use tierra_core::path::{MovementClass, Moves, Passable, Pathfinder};
/// use tierra_core::tile::{World, schema, shape};
///
/// schema! { struct Terrain { Wall: bool, Water: bool } }
///
/// let mut world = World::<Terrain>::dense(shape!([3, 3], [4, 4]))?;
/// world.set::<Water>([1, 1], true)?;
/// let swimmer = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
/// let obstacle = Passable::any([Passable::is::<Wall>(), Passable::is::<Water>()]);
/// let walker = MovementClass::new(Moves::Four, !obstacle);
/// for (class, steps) in [(swimmer, 2), (walker, 4)] {
///     let mut paths = Pathfinder::new(&world, class)?;
///     assert_eq!(paths.find(&world, [0, 1], [2, 1])?.path().unwrap().steps(), steps);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct MovementClass<S: Schema> {
    pub(super) moves: Moves,
    pub(super) passable: Passable<S>,
    pub(super) sides: [u32; 2],
    pub(super) cost: Option<(CostRow<S>, FieldMask)>,
    pub(super) providers: Vec<(Arc<Provider<S>>, FieldMask)>,
    /// Whether a provider of the user's own may lead anywhere.
    pub(super) roams: bool,
    pub(super) fault: Option<PathError>,
}

impl<S: Schema> MovementClass<S> {
    /// A class for which every passable tile costs 1.
    pub fn new(moves: Moves, passable: Passable<S>) -> Self {
        Self {
            moves,
            passable,
            sides: [1, 1],
            cost: None,
            providers: Vec::new(),
            roams: false,
            fault: None,
        }
    }

    /// Takes the cost of entering each tile from a field of `u8` or `u16`. A tile of cost 0 is
    /// impassable, and fields start zeroed, so fill this one first.
    #[must_use]
    pub fn cost<F: Field<Schema = S, Value: Into<u16>>>(mut self) -> Self {
        let read: CostRow<S> = |chunk, row, costs| {
            for (cost, &value) in costs.iter_mut().zip(&chunk.slice::<F>()[row]) {
                *cost = value.into();
            }
        };
        self.cost = Some((read, F::MASK));
        self
    }

    /// Gives the class a body of so many tiles along the two axes of the world's plane, up to 16
    /// each. It stands only where all of them are passable, and pays for the dearest.
    ///
    /// Paths and goals name the body's middle tile, or the lower of two middle ones; see
    /// [`NavMap::footprint`](super::NavMap::footprint). The body does not turn.
    #[must_use]
    pub fn footprint(mut self, sides: [u32; 2]) -> Self {
        self.sides = sides;
        self
    }

    /// Joins two tiles, both ways, when one is right above the other and both have the flag set.
    /// A flight costs `cost` straight steps, which must be at least 1.
    #[must_use]
    pub fn stairs<F: Field<Schema = S, Value = bool>>(mut self, cost: u16) -> Self {
        if cost == 0 {
            self.fault = Some(PathError::ZeroCost);
        }
        self.provide::<F, _>(move |at, is_stair| {
            let flight = move |dz| Transition::to(at.offset([0, 0, dz]), cost).mutual();
            [-1, 1].into_iter().filter(move |_| is_stair).map(flight)
        })
    }

    /// Adds a provider, which lists the transitions that leave a tile. It must depend on its
    /// arguments alone: it is asked again only when the tile is written.
    #[must_use]
    pub fn transitions<F: Field<Schema = S>, I: IntoIterator<Item = Transition>>(
        mut self,
        provider: impl Fn(Coord, F::Value) -> I + Send + Sync + 'static,
    ) -> Self {
        self.roams = true;
        self.provide::<F, I>(provider)
    }

    /// The steps that it takes.
    pub fn moves(&self) -> Moves {
        self.moves
    }

    /// The fields that the class reads. Writing any other costs a pathfinder nothing.
    pub fn fields(&self) -> FieldMask {
        let cost = self.cost.iter().map(|(_, fields)| *fields);
        let providers = self.providers.iter().map(|(_, fields)| *fields);
        cost.chain(providers)
            .fold(self.passable.fields, FieldMask::union)
    }

    fn provide<F: Field<Schema = S>, I: IntoIterator<Item = Transition>>(
        mut self,
        provider: impl Fn(Coord, F::Value) -> I + Send + Sync + 'static,
    ) -> Self {
        let provider: Arc<Provider<S>> = Arc::new(move |chunk, row, first, found| {
            for (dx, &value) in (0..).zip(&chunk.slice::<F>()[row]) {
                let at = first.offset([dx, 0, 0]);
                found.extend(
                    provider(at, value)
                        .into_iter()
                        .map(|transition| (at, transition)),
                );
            }
        });
        self.providers.push((provider, F::MASK));
        self
    }

    /// Writes the cost of each tile of a row of at most 32, with 0 for an impassable one.
    pub(super) fn read_row(&self, chunk: &Chunk<S>, row: Range<usize>, costs: &mut [u16]) {
        match self.cost {
            Some((read, _)) => read(chunk, row.clone(), costs),
            None => costs.fill(1),
        }
        let open = self.passable.row(chunk, row);
        for (bit, cost) in costs.iter_mut().enumerate() {
            *cost *= (open >> bit & 1) as u16;
        }
    }
}

impl<S: Schema> fmt::Debug for MovementClass<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MovementClass")
            .field("moves", &self.moves)
            .field("footprint", &self.sides)
            .field("fields", &self.fields())
            .finish_non_exhaustive()
    }
}
