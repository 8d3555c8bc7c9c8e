//! On Bevy: a guard walks a round of posts, and a system shuts a door in its way.

use tierra::bevy::bevy_app::prelude::*;
use tierra::bevy::bevy_ecs::{self, prelude::*};
use tierra::bevy::bevy_time::{TimePlugin, TimeUpdateStrategy};
use tierra::bevy::{bevy_transform::prelude::*, prelude::*};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::tile::{self, schema, shape};

schema! { struct Yard { Wall: bool } }

/// The posts that are left, the next one last.
#[derive(Component)]
struct Round(Vec<[i32; 2]>);

fn next_post(event: On<AgentEvent>, mut guards: Query<(&mut Round, &mut Destination)>) -> Result {
    println!("{}: {:?}", event.entity, event.kind);
    let (mut round, mut destination) = guards.get_mut(event.entity)?;
    if let EventKind::Arrived(_) = event.kind
        && let Some(post) = round.0.pop()
    {
        *destination = Destination::new(post);
    }
    Ok(())
}

fn shut_door(agents: Res<Navigation<Yard>>, mut tiles: ResMut<Tiles<Yard>>) -> Result {
    if agents.at([6, 1]).is_some() {
        tiles.set::<Wall>([8, 1], true)?;
    }
    Ok(())
}

fn main() -> Result {
    let tiles = tile::World::<Yard>::dense(shape!([16, 8], [8, 8]))?;
    let mut sim: Sim = Sim::new(Grid::flat_xz([0.0; 2], [16.0, 8.0], 8.0)?, Sweep::Off)?;
    let on_foot = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    let agents = Agents::new(&mut sim, &tiles, on_foot, AgentSettings::new())?;

    let mut app = App::new();
    app.add_plugins((
        TimePlugin,
        TierraPlugin::new(sim).with_agents(agents, tiles),
    ))
    .add_systems(FixedUpdate, shut_door.in_set(TierraSystems::Run))
    .add_observer(next_post);
    let guard = (
        Transform::from_xyz(1.5, 0.9, 1.5),
        Agent::new().with_speed(0.5)?,
        Destination::new([14, 1]),
        Round(vec![[1, 6], [14, 6]]),
    );
    let guard = app.world_mut().spawn(guard).id();

    // In place of `app.run()`: a hundred frames of one fixed step each.
    app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    (0..100).for_each(|_| app.update());
    let world = app.world();
    assert!(world.resource::<Tiles<Yard>>().get::<Wall>([8, 1])?);
    assert_eq!(world.get(guard), Some(&Transform::from_xyz(1.5, 0.9, 6.5)));
    Ok(())
}

#[test]
fn still_runs() {
    main().unwrap();
}
