//! Shows agents between two ticks, and hides that from the simulation.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::InternedScheduleLabel;
use bevy_time::{Fixed, Time};
use bevy_transform::TransformSystems;
use tierra_core::host::PositionComponent;
use tierra_core::tile::Schema;

use super::positions::localise;
use super::walk::is_fixed;
use crate::position::{PointOf, resolve};
use crate::{Navigation, Position, RealmNavigation, TierraSystems};

/// Each agent that is shown elsewhere, with the simulation's position and the one shown.
#[derive(Resource)]
struct Shown<P: Position>(Vec<(Entity, [PointOf<P>; 2])>);

pub(crate) fn install_interpolation<T: Schema, P: Position>(
    app: &mut App,
    schedule: InternedScheduleLabel,
) {
    let is_fixed = is_fixed(schedule);
    let show = move |world: &mut World| {
        let time = world.get_resource::<Time<Fixed>>().filter(|_| is_fixed);
        show::<T, P>(world, time.map_or(1.0, Time::overstep_fraction));
    };
    let set = TierraSystems::Interpolate.before(TransformSystems::Propagate);
    app.insert_resource(Shown::<P>(Vec::new()))
        .configure_sets(PostUpdate, set.after(TierraSystems::Run))
        .add_systems(PostUpdate, show.in_set(TierraSystems::Interpolate))
        .add_systems(First, restore_positions::<P>);
}

fn show<T: Schema, P: Position>(world: &mut World, fraction: f32) {
    restore_positions::<P>(world);
    let one = world.get_resource::<Navigation<T, P>>().map(|it| &**it);
    let boards = world.get_resource::<RealmNavigation<T, P>>().into_iter();
    let mut shown = Vec::new();
    for agents in boards.flat_map(|it| it.iter()).map(|it| it.0).chain(one) {
        shown.extend(agents.moving().filter_map(|entity| {
            let own = world.get::<P::Component>(entity)?.position();
            let at = resolve::<P>(world, world.get_entity(entity).ok()?)?;
            let smooth = agents.smoothed(entity, fraction, at).ok()??;
            let smooth = match P::FROM_PARENT_SPACE {
                Some(_) => localise::<P>(world, entity, smooth)?,
                None => smooth,
            };
            (smooth != own).then_some((entity, [own, smooth]))
        }));
    }
    for &(entity, [own, smooth]) in &shown {
        replace::<P>(world, entity, own, smooth);
    }
    world.insert_resource(Shown::<P>(shown));
}

/// Puts back the simulation's positions, except where the game has written another since.
pub(crate) fn restore_positions<P: Position>(world: &mut World) {
    let shown = world.get_resource_mut::<Shown<P>>();
    for (entity, [own, smooth]) in shown.map_or_else(Vec::new, |mut it| std::mem::take(&mut it.0)) {
        replace::<P>(world, entity, smooth, own);
    }
}

fn replace<P: Position>(world: &mut World, entity: Entity, old: PointOf<P>, new: PointOf<P>) {
    if let Some(mut position) = world.get_mut::<P::Component>(entity)
        && (*position).position() == old
    {
        position.set_position(new);
    }
}
