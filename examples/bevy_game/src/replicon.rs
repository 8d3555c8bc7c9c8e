//! Has Tierra's entity readers decide what `bevy_replicon` sends to whom. Copy it into your server.
//!
//! Give each client's entity an [`Interest`], and leave `Replicated` off tracked entities. Replicon
//! shows a replicated entity to every client unless it is hidden from each, so marking a whole world
//! would cost entities × clients. Here only those that some client sees are marked, and a server
//! tick costs what enters and leaves, times the clients for an entity that gains its first viewer or
//! loses its last.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon::server::server_tick::ServerTick;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;
use bevy_replicon::shared::replication::registry::ReplicationRegistry;
use tierra::bevy::prelude::{EntityId, Simulation};
use tierra::delta::EntityReader;

/// Add it to the server, after `RepliconPlugins`.
pub struct InterestPlugin;

impl Plugin for InterestPlugin {
    fn build(&self, app: &mut App) {
        // They run once for each message that replicon sends.
        let systems = (
            update_visibility.before(ServerSystems::Send),
            forget_unseen.after(ServerSystems::Send),
        )
            .after(ServerSystems::IncrementTick)
            .run_if(resource_exists::<Simulation>)
            .run_if(resource_changed::<ServerTick>)
            .run_if(in_state(ServerState::Running));
        app.init_resource::<Audience>()
            .add_systems(PostUpdate, systems)
            .add_observer(lose_interest);
    }
}

/// On a client's entity: it is sent what this reader sees. Without one, it sees no tracked entity.
#[derive(Component)]
pub struct Interest {
    reader: EntityReader,
    /// A frame names those who leave by id, and by then the simulation may have forgotten them.
    seen: HashMap<EntityId, Entity>,
}

impl Interest {
    pub fn new(reader: EntityReader) -> Self {
        let seen = HashMap::default();
        Self { reader, seen }
    }

    /// The reader, to move its area or to replace it with one of another realm. Do not poll it.
    pub fn reader_mut(&mut self) -> &mut EntityReader {
        &mut self.reader
    }
}

#[derive(Resource)]
struct Audience {
    bit: FilterBit,
    /// The entities that this plugin has marked, each with the number of clients that see it.
    viewers: EntityHashMap<usize>,
    /// Clients with an entity that they have stopped seeing since the last update.
    left: Vec<(Entity, Entity)>,
    /// The entities that lost their last viewer in this update.
    unseen: Vec<Entity>,
}

impl FromWorld for Audience {
    fn from_world(world: &mut World) -> Self {
        let bit = world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        Self {
            bit,
            viewers: EntityHashMap::default(),
            left: Vec::new(),
            unseen: Vec::new(),
        }
    }
}

/// A client that disconnects, or whose interest is replaced, stops seeing everything.
fn lose_interest(
    event: On<Discard<Interest>>,
    interests: Query<&Interest, Allow<Disabled>>,
    mut audience: ResMut<Audience>,
) -> Result {
    let client = event.entity;
    let seen = interests.get(client)?.seen.values();
    audience.left.extend(seen.map(|&entity| (client, entity)));
    Ok(())
}

fn update_visibility(
    mut commands: Commands,
    mut interests: Query<(Entity, &mut Interest), With<ClientVisibility>>,
    mut clients: Query<&mut ClientVisibility, Allow<Disabled>>,
    alive: Query<(), Allow<Disabled>>,
    mut audience: ResMut<Audience>,
    sim: Res<Simulation>,
) {
    let Audience {
        bit,
        viewers,
        left,
        unseen,
    } = &mut *audience;
    let (bit, mut entered) = (*bit, Vec::new());
    for (client, mut interest) in &mut interests {
        let Interest { reader, seen } = &mut *interest;
        let Some(frame) = reader.poll() else { continue };
        if frame.is_snapshot() {
            left.extend(seen.drain().map(|(_, entity)| (client, entity)));
        }
        let gone = frame.left().iter().filter_map(|id| seen.remove(id));
        left.extend(gone.map(|entity| (client, entity)));
        for sighting in frame.entered() {
            if let Some(entity) = sim.resolve(sighting).filter(|&it| alive.contains(it)) {
                seen.insert(sighting.id, entity);
                entered.push((client, entity));
            }
        }
    }

    // Replicon forgets an entity when it is despawned, so one that is hidden after that would leak.
    for mut newcomer in clients.iter_mut().filter(|it| it.is_added()) {
        for &entity in viewers.keys().filter(|&&it| alive.contains(it)) {
            newcomer.set(entity, bit, false);
        }
    }
    for &(client, entity) in left.iter() {
        viewers.entry(entity).and_modify(|count| *count -= 1);
        if let (Ok(mut visibility), true) = (clients.get_mut(client), alive.contains(entity)) {
            visibility.set(entity, bit, false);
        }
    }
    for (client, entity) in entered {
        if !viewers.contains_key(&entity) {
            commands.entity(entity).try_insert(Replicated);
            for mut visibility in &mut clients {
                visibility.set(entity, bit, false);
            }
        }
        *viewers.entry(entity).or_insert(0) += 1;
        if let Ok(mut visibility) = clients.get_mut(client) {
            visibility.set(entity, bit, true);
        }
    }
    for (_, entity) in left.drain(..) {
        if viewers.get(&entity) == Some(&0) {
            viewers.remove(&entity);
            commands.entity(entity).try_remove::<Replicated>();
            unseen.push(entity);
        }
    }
}

/// Once the clients have been told, an unmarked entity need not be hidden from them. Replicon would
/// keep that record for each client even after the entity's despawn.
fn forget_unseen(mut clients: Query<&mut ClientVisibility>, mut audience: ResMut<Audience>) {
    let bit = audience.bit;
    for entity in audience.unseen.drain(..) {
        for mut visibility in &mut clients {
            visibility.set(entity, bit, true);
        }
    }
}
