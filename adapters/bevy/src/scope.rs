//! Takes a resource out of the world for a while, without making it look new.

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;

/// As `World::try_resource_scope`, which on its own marks the resource as added and changed. Here
/// it counts as changed only if `body` writes to it.
pub(crate) fn scope<R: Resource<Mutability = Mutable>, T>(
    world: &mut World,
    body: impl FnOnce(&mut World, &mut Mut<'_, R>) -> T,
) -> Option<T> {
    let (result, added, changed) = world.try_resource_scope(|world, mut resource: Mut<R>| {
        let result = body(world, &mut resource);
        (result, resource.added(), resource.last_changed())
    })?;
    if let Some(mut resource) = world.get_resource_mut::<R>() {
        resource.set_last_added(added);
        resource.set_last_changed(changed);
    }
    Some(result)
}
