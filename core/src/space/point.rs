//! The coordinate types that Tierra reads.

use std::fmt::Debug;

/// A position in two or three dimensions: an array of `f32` or `f64`, or, with the `glam`
/// feature, a glam vector.
///
/// A 2D point lies in the plane of a flat [`Grid`](super::Grid), and at z = 0 in a 3D one.
pub trait Point: Copy + PartialEq + Debug + Send + Sync + 'static + Sealed {}

pub trait Sealed: Sized {
    /// Whether the point has two axes.
    const PLANAR: bool;
    /// Whether its scalar is `f32`.
    const SINGLE: bool;

    fn widen(self) -> [f64; 3];
    fn narrow(values: [f64; 3]) -> Self;
    /// Whether the points of each of `N` pairs are less than `reach` apart on every axis. False for
    /// NaN.
    fn all_near<const N: usize>(pair: impl Fn(usize) -> (Self, Self), reach: f64) -> bool;
}

/// A point of any type, before a grid has said which plane a 2D one lies in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Coords {
    pub values: [f64; 3],
    pub planar: bool,
}

impl Coords {
    #[inline]
    pub fn of<P: Point>(point: P) -> Self {
        Self {
            values: point.widen(),
            planar: P::PLANAR,
        }
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        let [x, y, z] = self.values;
        x.is_finite() & y.is_finite() & z.is_finite()
    }
}

macro_rules! array_point {
    ($scalar:ty, $axes:literal) => {
        impl Point for [$scalar; $axes] {}

        impl Sealed for [$scalar; $axes] {
            const PLANAR: bool = $axes == 2;
            const SINGLE: bool = size_of::<$scalar>() == 4;

            #[inline]
            fn widen(self) -> [f64; 3] {
                std::array::from_fn(|axis| self.get(axis).map_or(0.0, |&value| value.into()))
            }

            #[inline]
            fn narrow(values: [f64; 3]) -> Self {
                std::array::from_fn(|axis| values[axis] as $scalar)
            }

            #[inline]
            fn all_near<const N: usize>(pair: impl Fn(usize) -> (Self, Self), reach: f64) -> bool {
                // As one flat array without a branch, this vectorises with no shuffles.
                let mut gaps = [[0.0; $axes]; N];
                for (row, gap) in gaps.iter_mut().enumerate() {
                    let (a, b) = pair(row);
                    *gap = std::array::from_fn(|axis| a[axis] - b[axis]);
                }
                let near = |gap: &$scalar| u32::from(gap.abs() < reach as $scalar).wrapping_neg();
                gaps.as_flattened()
                    .iter()
                    .fold(u32::MAX, |all, gap| all & near(gap))
                    != 0
            }
        }
    };
}

array_point!(f32, 2);
array_point!(f32, 3);
array_point!(f64, 2);
array_point!(f64, 3);

#[cfg(feature = "glam")]
macro_rules! glam_point {
    ($($vector:ty => $array:ty),*) => {$(
        impl Point for $vector {}

        impl Sealed for $vector {
            const PLANAR: bool = <$array>::PLANAR;
            const SINGLE: bool = <$array>::SINGLE;

            #[inline]
            fn widen(self) -> [f64; 3] {
                self.to_array().widen()
            }

            #[inline]
            fn narrow(values: [f64; 3]) -> Self {
                Self::from_array(<$array>::narrow(values))
            }

            #[inline]
            fn all_near<const N: usize>(pair: impl Fn(usize) -> (Self, Self), reach: f64) -> bool {
                <$array>::all_near::<N>(|row| (pair(row).0.to_array(), pair(row).1.to_array()), reach)
            }
        }
    )*};
}

#[cfg(feature = "glam")]
glam_point!(
    glam::Vec2 => [f32; 2],
    glam::Vec3 => [f32; 3],
    glam::Vec3A => [f32; 3],
    glam::DVec2 => [f64; 2],
    glam::DVec3 => [f64; 3]
);
