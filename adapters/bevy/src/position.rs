//! Where an entity keeps its position.

use bevy_ecs::component::{Component, Mutable};
use bevy_ecs::hierarchy::ChildOf;
use bevy_ecs::world::{EntityRef, World};
use bevy_transform::components::Transform;
use tierra_core::host::PositionComponent;

/// Names the component that holds positions.
///
/// Every component that is a [`PositionComponent`] names itself, and [`WorldTransform`] names
/// Bevy's `Transform`. To use another crate's component, do as `WorldTransform` does: implement
/// this for a type of your own, and `PositionComponent<YourType>` for the component.
#[diagnostic::on_unimplemented(
    note = "implement `PositionComponent` for your component, or write `WorldTransform` for Bevy's `Transform`"
)]
pub trait Position: 'static {
    /// The component.
    type Component: Component<Mutability = Mutable> + PositionComponent<Self::Marker>;
    /// The marker under which it is a [`PositionComponent`].
    type Marker;

    /// For a position that is relative to the entity's `ChildOf`: takes a point from the space of
    /// a parent's children to the space that the parent itself is in.
    const TO_PARENT_SPACE: Option<ToParentSpace<Self>> = None;
    /// The reverse, if there is one, with which a path agent that has a parent is put on its tile.
    const FROM_PARENT_SPACE: Option<FromParentSpace<Self>> = None;
}

pub(crate) type PointOf<P> =
    <<P as Position>::Component as PositionComponent<<P as Position>::Marker>>::Point;

type ToParentSpace<P> = fn(&<P as Position>::Component, PointOf<P>) -> PointOf<P>;
type FromParentSpace<P> = fn(&<P as Position>::Component, PointOf<P>) -> Option<PointOf<P>>;

impl<P: Component<Mutability = Mutable> + PositionComponent> Position for P {
    type Component = P;
    type Marker = ();
}

/// The translation of an entity's `Transform`, in world space.
///
/// A child's is worked out from its ancestors' transforms as they are at the tick, so it never
/// lags as `GlobalTransform` does. A child with an ancestor that has no `Transform` has no
/// position, which is a fault.
#[derive(Clone, Copy, Debug)]
pub struct WorldTransform;

impl Position for WorldTransform {
    type Component = Transform;
    type Marker = Self;

    const TO_PARENT_SPACE: Option<ToParentSpace<Self>> =
        Some(|parent, point| parent.transform_point(point.into()).to_array());
    const FROM_PARENT_SPACE: Option<FromParentSpace<Self>> = Some(|parent, point| {
        let outer = Transform::from_translation(point.into()).translation;
        let inner = parent.rotation.inverse() * (outer - parent.translation) / parent.scale;
        inner.is_finite().then(|| inner.to_array())
    });
}

impl PositionComponent<WorldTransform> for Transform {
    type Point = [f32; 3];

    #[inline]
    fn position(&self) -> [f32; 3] {
        self.translation.to_array()
    }

    #[inline]
    fn set_position(&mut self, point: [f32; 3]) {
        self.translation = point.into();
    }
}

/// The position of `entity` in world space. It reads only positions and `ChildOf`.
pub(crate) fn resolve<'w, P: Position>(
    world: &'w World,
    mut entity: EntityRef<'w>,
) -> Option<PointOf<P>> {
    let mut point = entity.get::<P::Component>()?.position();
    let Some(to_parent_space) = P::TO_PARENT_SPACE else {
        return Some(point);
    };
    // Bevy allows a loop of parents. A landmark that moves at each power of two finds one.
    let (mut landmark, mut depth) = (entity.id(), 0_u64);
    while let Some(parent) = entity.get::<ChildOf>().map(ChildOf::parent) {
        if parent == landmark {
            return None;
        }
        entity = world.get_entity(parent).ok()?;
        point = to_parent_space(entity.get()?, point);
        depth += 1;
        if depth.is_power_of_two() {
            landmark = parent;
        }
    }
    Some(point)
}
