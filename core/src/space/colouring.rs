//! Ways to colour the cells so that all those of one colour can be worked on at once.

use super::{Cell, Grid};

/// The direction of a cell that shares a face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each name is a sign and an axis")]
pub enum Face {
    NegX,
    PosX,
    NegY,
    PosY,
    NegZ,
    PosZ,
}

/// The direction of a cell that shares a face, an edge or a corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Offset([i8; 3]);

impl Offset {
    /// `None` unless each step is -1, 0 or 1 and at least one is not 0.
    pub const fn new(x: i32, y: i32, z: i32) -> Option<Self> {
        match (x, y, z) {
            (0, 0, 0) => None,
            (-1..=1, -1..=1, -1..=1) => Some(Self([x as i8, y as i8, z as i8])),
            _ => None,
        }
    }

    /// The steps along x, y and z.
    #[inline]
    pub const fn steps(self) -> [i32; 3] {
        [self.0[0] as i32, self.0[1] as i32, self.0[2] as i32]
    }

    /// The cell in this direction from `cell`, if a grid of this size has one.
    #[inline]
    pub(crate) fn beside(self, cell: Cell, size: [u32; 3]) -> Option<Cell> {
        let (cell, steps) = (cell.to_array(), self.steps());
        let [x, y, z] = std::array::from_fn(|axis| cell[axis].wrapping_add_signed(steps[axis]));
        ((x < size[0]) & (y < size[1]) & (z < size[2])).then_some(Cell::new(x, y, z))
    }

    /// Its place in a cube of 27, whose middle is 13.
    #[inline]
    pub(crate) fn place(self) -> usize {
        let [x, y, z] = self.steps();
        (13 + x + 3 * y + 9 * z) as usize
    }

    pub(crate) const ALL: [Self; 26] = {
        let (mut all, mut at) = ([Self([0; 3]); 26], 0);
        while at < 26 {
            let place = at as i8 + (at >= 13) as i8;
            all[at] = Self([place % 3 - 1, place / 3 % 3 - 1, place / 9 - 1]);
            at += 1;
        }
        all
    };
}

impl From<Face> for Offset {
    #[inline]
    fn from(face: Face) -> Self {
        const STEPS: [[i8; 3]; 6] = [
            [-1, 0, 0],
            [1, 0, 0],
            [0, -1, 0],
            [0, 1, 0],
            [0, 0, -1],
            [0, 0, 1],
        ];
        Self(STEPS[face as usize])
    }
}

/// Says how far the work on one cell may reach. Cells of one colour run in parallel, and the
/// colours run one after another, so a cell sees what earlier colours wrote in the same pass.
pub trait Colouring: Copy + Send + Sync + 'static + Scheme {
    /// The directions in which it can reach.
    type Direction: Copy + Into<Offset> + Send + Sync + std::fmt::Debug + 'static + Compass;
}

pub trait Scheme {
    /// The distance at which colours repeat along an axis.
    const PERIOD: u32;
    /// Whether only the parity of the sum of a cell's indices counts.
    const PARITY: bool;
    const WRITES_AROUND: bool;
}

pub trait Compass: Sized + 'static {
    const EVERY: &'static [Self];
}

impl Compass for Face {
    const EVERY: &'static [Self] = &[
        Self::NegX,
        Self::PosX,
        Self::NegY,
        Self::PosY,
        Self::NegZ,
        Self::PosZ,
    ];
}

impl Compass for Offset {
    const EVERY: &'static [Self] = &Self::ALL;
}

/// Two phases. Work on a cell writes that cell, and reads those that share a face with it.
///
/// ```
/// # use tierra_core::space::*;
/// # let mut layer = Layer::<f32>::new(&Grid::flat([0.0; 2], [8.0; 2], 1.0).unwrap());
/// layer.pass(RedBlack, |site| _ = site.neighbour(Face::PosX));
/// ```
///
/// A diagonal cell has the same colour, so it cannot be named:
///
/// ```compile_fail,E0277
/// # use tierra_core::space::*;
/// # let mut layer = Layer::<f32>::new(&Grid::flat([0.0; 2], [8.0; 2], 1.0).unwrap());
/// layer.pass(RedBlack, |site| _ = site.neighbour(Offset::new(1, 1, 0).unwrap()));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RedBlack;

/// Four phases on a flat grid, eight in 3D. Work on a cell writes that cell, and reads all those
/// that touch it.
///
/// ```
/// # use tierra_core::space::*;
/// # let mut layer = Layer::<f32>::new(&Grid::flat([0.0; 2], [8.0; 2], 1.0).unwrap());
/// layer.pass(ReadAround, |site| _ = site.neighbour(Offset::new(1, 1, 0).unwrap()));
/// ```
///
/// Two cells of one colour share neighbours, so it cannot write them:
///
/// ```compile_fail,E0599
/// # use tierra_core::space::*;
/// # let mut layer = Layer::<f32>::new(&Grid::flat([0.0; 2], [8.0; 2], 1.0).unwrap());
/// layer.pass(ReadAround, |site| _ = site.neighbour_mut(Face::PosX));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReadAround;

/// Nine phases on a flat grid, 27 in 3D. Work on a cell reads and writes that cell and all those
/// that touch it.
///
/// ```
/// # use tierra_core::space::*;
/// # let mut layer = Layer::<f32>::new(&Grid::flat([0.0; 2], [8.0; 2], 1.0).unwrap());
/// layer.pass(WriteAround, |site| _ = site.neighbour_mut(Face::PosX));
/// ```
///
/// Nothing that it lends outlives the visit:
///
/// ```compile_fail,E0521
/// # use tierra_core::space::*;
/// # let mut layer = Layer::<f32>::new(&Grid::flat([0.0; 2], [8.0; 2], 1.0).unwrap());
/// let kept = std::sync::Mutex::new(Vec::new());
/// layer.pass(WriteAround, |site| kept.lock().unwrap().push(site.neighbour_mut(Face::PosX)));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WriteAround;

macro_rules! colouring {
    ($name:ty: $direction:ty, period $period:literal, parity $parity:literal) => {
        impl Colouring for $name {
            type Direction = $direction;
        }

        impl Scheme for $name {
            const PERIOD: u32 = $period;
            const PARITY: bool = $parity;
            const WRITES_AROUND: bool = $period == 3;
        }
    };
}

colouring!(RedBlack: Face, period 2, parity true);
colouring!(ReadAround: Offset, period 2, parity false);
colouring!(WriteAround: Offset, period 3, parity false);

/// The phase in which `cell` is worked on, below 27.
#[inline]
pub(crate) fn colour<C: Colouring>(cell: Cell) -> usize {
    let [x, y, z] = cell.to_array().map(|index| index % C::PERIOD);
    (if C::PARITY {
        x ^ y ^ z
    } else {
        x + C::PERIOD * (y + C::PERIOD * z)
    }) as usize
}

impl Grid {
    /// The directions of a colouring, without those along an axis that is one cell long.
    pub(crate) fn directions<C: Colouring>(&self) -> Vec<C::Direction> {
        let possible = |direction: &C::Direction| {
            let steps = Into::<Offset>::into(*direction).steps();
            (0..3).all(|axis| steps[axis] == 0 || self.size()[axis] > 1)
        };
        C::Direction::EVERY
            .iter()
            .copied()
            .filter(possible)
            .collect()
    }
}

/// Works through `items` on the current rayon pool, or on this thread without `threads`.
#[inline]
pub(crate) fn spread_over<T: Send>(items: &mut [T], work: impl Fn(&mut T) + Sync) {
    #[cfg(feature = "threads")]
    {
        use rayon::prelude::*;
        items.par_iter_mut().for_each(&work);
    }
    #[cfg(not(feature = "threads"))]
    items.iter_mut().for_each(work);
}
