//! A market town on Bevy: sprites that walk smoothly, a camera as the observer, and gizmos for
//! tiers and routes. With `--features window` it is drawn. Without, it runs twenty seconds of game
//! time as fast as it can, and fails unless people have arrived both near the camera and far away.

use bevy::color::palettes::css::{GOLD, GRAY, LIME, WHITE};
use bevy::prelude::*;
use tierra::bevy::{Paths, prelude::*};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::tile::{self, schema, shape};

schema! { struct Terrain { Wall: bool } }

const TILE: f32 = 16.0;
const CELL: f32 = 8.0 * TILE;
const TOWN: IVec2 = IVec2::new(96, 48);

/// The number of errands that this person has been given.
#[derive(Component, Default)]
#[require(Agent)]
struct Person(i32);

/// Errands that were finished near the camera, and far from it.
#[derive(Resource, Default, Debug)]
struct Finished {
    near: u32,
    far: u32,
}

fn main() -> Result {
    let mut tiles = tile::World::<Terrain>::dense(shape!([96, 48], [16, 16]))?;
    for house in houses() {
        tiles.fill::<Wall>(tile::Bounds::new(house, house + 3), true)?;
    }
    let size = (TOWN.as_vec2() * TILE).as_dvec2().to_array();
    let mut sim: Sim = Sim::new(Grid::flat([0.0; 2], size, CELL.into())?, Sweep::Off)?;
    sim.tiers().reset(Tier::Coarse);
    let class = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
    let settings = AgentSettings::new()
        .tile_size(TILE.into())
        .every(Tier::Coarse, 8);
    let agents = Agents::new(&mut sim, &tiles, class, settings)?;

    let mut app = App::new();
    app.add_plugins((
        DefaultPlugins,
        TierraPlugin::new(sim)
            .with_agents(agents, tiles)
            .with_interpolation(),
    ))
    .init_resource::<Finished>()
    .add_systems(Startup, build_town)
    .add_systems(FixedUpdate, give_errands.in_set(TierraSystems::Run))
    .add_systems(Update, (pan_camera, draw_tiers, draw_routes));
    if cfg!(feature = "window") {
        app.run();
        return Ok(());
    }
    app.insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1));
    app.finish();
    (0..20 * 64).for_each(|_| app.update());
    let finished = app.world().resource::<Finished>();
    println!("{finished:?}");
    assert!(finished.near > 0 && finished.far > 0, "a tier stands still");
    Ok(())
}

/// The lowest corner of each house, which is four tiles wide.
fn houses() -> impl Iterator<Item = IVec2> {
    (0..TOWN.y / 8).flat_map(|y| (0..TOWN.x / 8).map(move |x| IVec2::new(x, y) * 8 + 2))
}

fn build_town(mut commands: Commands, paths: Paths<Terrain>) -> Result {
    let rings = Rings::new().ring(Tier::Full, 200.0, 240.0)?;
    commands.spawn((Camera2d, TierObserver::new(rings)));
    for house in houses() {
        let middle = Vec3::from(paths.centre_of(house)) + Vec3::new(1.5, 1.5, 0.0) * TILE;
        let walls = Sprite::from_color(GRAY, Vec2::splat(4.0 * TILE));
        commands.spawn((walls, Transform::from_translation(middle)));
        commands.spawn((
            Person::default(),
            Agent::new().with_speed(0.1)?,
            Transform::from_translation(Vec3::from(paths.centre_of(house - 1)).with_z(1.0)),
            Sprite::from_color(WHITE, Vec2::splat(0.7 * TILE)),
        ));
    }
    Ok(())
}

type Errand<'a> = (&'a mut Person, &'a AgentStatus, Option<&'a Destination>);

fn give_errands(
    mut commands: Commands,
    people: Query<(Entity, Errand, Has<FullTier>)>,
    mut finished: ResMut<Finished>,
    sim: Res<Simulation>,
) -> Result {
    for (entity, (mut person, status, errand), is_near) in people {
        match errand.map(|it| it.has_arrived(status.get())) {
            Some(false) => continue,
            Some(true) if is_near => finished.near += 1,
            Some(true) => finished.far += 1,
            None => {}
        }
        person.0 += 1;
        // Any street corner will do, as long as every run picks the same one.
        let number = sim.id(entity)?.get() as i32 * 31 + person.0 * 17;
        let corner = IVec2::new(number, number / 12) * 8 % TOWN;
        commands.entity(entity).insert(Destination::new(corner));
    }
    Ok(())
}

fn pan_camera(mut camera: Single<&mut Transform, With<Camera2d>>, time: Res<Time>) {
    let sway = Vec2::X * 200.0 * ops::sin(0.2 * time.elapsed_secs());
    camera.translation = (TOWN.as_vec2() * TILE / 2.0 + sway).extend(0.0);
}

fn draw_tiers(mut gizmos: Gizmos, sim: Res<Simulation>) -> Result {
    for at in houses().map(|house| (house + 2).as_vec2() * TILE) {
        let cell = sim.grid(RealmId::MAIN)?.cell_at(at)?;
        if sim.cell_tier(RealmId::MAIN, cell)? == Tier::Full {
            gizmos.rect_2d(at, Vec2::splat(CELL - 2.0), LIME);
        }
    }
    Ok(())
}

fn draw_routes(mut gizmos: Gizmos, near: Query<Entity, With<FullTier>>, paths: Paths<Terrain>) {
    for route in near.iter().filter_map(|person| paths.route(person).ok()) {
        gizmos.linestrip_2d(
            route.map(|tile| Vec3::from(paths.centre_of(tile)).xy()),
            GOLD,
        );
    }
}
