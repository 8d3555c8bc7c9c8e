//! Path agents in an app.

use tierra::agent::{Failure, Refusal};
use tierra::bevy::bevy_app::prelude::*;
use tierra::bevy::bevy_ecs::{
    self, entity_disabling::Disabled, prelude::*, schedule::ScheduleLabel,
};
use tierra::bevy::bevy_time::{Time, TimePlugin, TimeUpdateStrategy, Virtual};
use tierra::bevy::{Paths, bevy_transform::prelude::*, prelude::*};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::tile::{self, Coord, schema, shape};

schema! { struct Terrain { Wall: bool } }

#[derive(Resource, Default)]
struct Log {
    messages: Vec<(Entity, EventKind)>,
    moved: Vec<Entity>,
    statuses: Vec<Status>,
    orders: usize,
}

type Reordered = Or<(Changed<Agent>, Changed<Destination>)>;

fn record(
    mut log: ResMut<Log>,
    mut events: MessageReader<AgentEvent>,
    moved: Query<Entity, Changed<Transform>>,
    statuses: Query<&AgentStatus, Changed<AgentStatus>>,
    orders: Query<(), Reordered>,
) {
    log.messages
        .extend(events.read().map(|it| (it.entity, it.kind)));
    log.moved.extend(moved);
    log.statuses.extend(statuses.iter().map(AgentStatus::get));
    log.orders += orders.iter().count();
}

struct Game(App);

impl Game {
    fn new() -> Self {
        Self::in_schedule(Update)
    }

    fn in_schedule(schedule: impl ScheduleLabel + Clone) -> Self {
        let tiles = tile::World::<Terrain>::dense(shape!([16, 16], [8, 8])).unwrap();
        let grid = Grid::flat_xz([0.0; 2], [16.0; 2], 4.0).unwrap();
        let mut sim: Sim = Sim::new(grid, Sweep::Off).unwrap();
        let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
        let agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new()).unwrap();
        let plugin = TierraPlugin::new(sim).with_agents(agents, tiles);
        let mut app = App::new();
        app.add_plugins((TimePlugin, plugin.in_schedule(schedule.clone())))
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .init_resource::<Log>()
            .add_systems(schedule, record.in_set(TierraSystems::Run));
        app.update();
        Self(app)
    }

    fn spawn(&mut self, [x, z]: [i32; 2], rest: impl Bundle) -> Entity {
        let at = Transform::from_xyz(x as f32 + 0.5, 7.0, z as f32 + 0.5);
        self.0.world_mut().spawn((at, Agent::new(), rest)).id()
    }

    fn run(&mut self, frames: u32) -> Log {
        (0..frames).for_each(|_| self.0.update());
        std::mem::take(&mut self.0.world_mut().resource_mut::<Log>())
    }

    fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.0.world_mut().entity_mut(entity)
    }

    fn agents(&self) -> &Agents<Terrain> {
        self.0.world().resource::<Navigation<Terrain>>()
    }

    fn status(&self, entity: Entity) -> Option<Status> {
        self.0.world().get(entity).map(AgentStatus::get)
    }

    fn transform(&self, entity: Entity) -> Transform {
        *self.0.world().get(entity).unwrap()
    }
}

fn arrival(x: i32, y: i32) -> EventKind {
    EventKind::Arrived(Coord::from([x, y]))
}

#[test]
fn only_real_changes_are_marked() {
    let mut game = Game::new();
    let walker = game.spawn([0, 0], Destination::new([5, 0]));
    game.spawn([0, 9], ());
    assert_eq!(game.run(1).orders, 2);
    let log = game.run(20);
    assert_eq!(log.moved, [walker; 4]);
    assert_eq!((log.statuses, log.orders), (vec![Status::Arrived], 0));
    assert_eq!(log.messages, [(walker, arrival(5, 0))]);
    assert_eq!(game.transform(walker), Transform::from_xyz(5.5, 7.0, 0.5));
}

#[test]
fn observers_find_the_resources_and_may_despawn() {
    let mut game = Game::new();
    let [first, second] = [0, 1].map(|y| game.spawn([0, y], Destination::new([3, y])));
    let leave = move |on: On<AgentEvent>, agents: Res<Navigation<Terrain>>, mut then: Commands| {
        assert_eq!(agents.at([3, 0]), Some(on.entity));
        then.entity(second).despawn();
    };
    game.edit(first).observe(leave);
    assert_eq!(game.run(6).messages.len(), 2);
    assert_eq!(
        [0, 1].map(|y| game.agents().at([3, y])),
        [Some(first), None]
    );
}

#[test]
fn a_wall_in_the_resource_fails_a_goal() {
    let mut game = Game::new();
    let walker = game.spawn([0, 0], Destination::new([9, 9]));
    game.run(2);
    let mut tiles = game.0.world_mut().resource_mut::<Tiles<Terrain>>();
    tiles.set::<Wall>([9, 9], true).unwrap();
    let failure = EventKind::Unreachable(Failure::BlockedGoal);
    assert_eq!(game.run(3).messages, [(walker, failure)]);
}

#[test]
fn orders_can_be_assigned_and_taken() {
    let mut game = Game::new();
    let walker = game.spawn([0, 0], Destination::new([15, 0]));
    game.run(2);
    *game.edit(walker).get_mut().unwrap() = Destination::new([2, 2]);
    assert_eq!(game.run(5).messages, [(walker, arrival(2, 2))]);

    // Nothing is dropped here.
    let goal = game.edit(walker).take::<Destination>();
    game.run(1);
    assert_eq!(game.status(walker), Some(Status::Idle));
    let agent = game.edit(walker).take::<Agent>();
    game.run(1);
    assert_eq!(
        (game.status(walker), game.agents().at([2, 2])),
        (None, None)
    );
    drop((goal, agent));
}

#[test]
fn a_disabled_agent_frees_its_tile_and_goes_on_later() {
    #[derive(Component, Default)]
    struct Shelved;

    fn check<C: Component + Default>(mut game: Game) {
        let walker = game.spawn([0, 0], Destination::new([9, 0]));
        // With these, the one check per tick on no suspicion does not find it.
        (0..16).for_each(|x| _ = game.spawn([x, 9], ()));
        game.run(3);
        game.edit(walker).insert(C::default());
        game.run(1);
        assert_eq!(game.agents().at([3, 0]), None);
        assert_eq!(game.status(walker), Some(Status::Parked));
        game.edit(walker).remove::<C>();
        assert_eq!(game.run(7).messages, [(walker, arrival(9, 0))]);
    }

    check::<Disabled>(Game::new());
    let mut game = Game::new();
    game.0.world_mut().register_disabling_component::<Shelved>();
    check::<Shelved>(game);
}

#[test]
fn a_clone_is_an_agent_of_its_own() {
    let mut game = Game::new();
    let original = game.spawn([0, 0], Destination::new([1, 0]));
    game.run(3);
    let [twin, moved] = [(); 2].map(|()| game.edit(original).clone_and_spawn());
    game.edit(moved).insert(Transform::from_xyz(9.5, 0.0, 0.5));
    let log = game.run(1);
    let is_refused =
        |it: &_| matches!(*it, (who, EventKind::Refused(Refusal::Taken(..))) if who == twin);
    assert!(log.messages.iter().any(is_refused));
    assert_eq!(game.status(moved), Some(Status::Following));
    game.edit(twin).despawn();
    game.run(1);
    assert_eq!(game.agents().at([1, 0]), Some(original));
    assert_eq!(game.agents().stats().agents, 2);
}

#[test]
fn a_paused_game_places_agents_and_moves_none() {
    let mut game = Game::new();
    game.0.world_mut().resource_mut::<Time<Virtual>>().pause();
    let walker = game.spawn([4, 4], Destination::new([4, 6]));
    game.run(5);
    assert_eq!(game.agents().at([4, 4]), Some(walker));
    game.0.world_mut().resource_mut::<Time<Virtual>>().unpause();
    assert_eq!(game.run(3).messages, [(walker, arrival(4, 6))]);
}

#[test]
fn a_child_walks_in_world_space_even_under_another_agent() {
    let mut game = Game::new();
    let parent = game.spawn([8, 8], Destination::new([8, 12]));
    let mut transform = game.edit(parent).into_mut::<Transform>().unwrap();
    transform.rotate_y(std::f32::consts::PI);
    transform.scale *= 2.0;
    let local = Transform::from_xyz(2.0, 0.0, 0.0);
    let child = game.spawn([0, 0], (ChildOf(parent), Destination::new([0, 8])));
    game.edit(child).insert(local);
    assert_eq!(game.run(6).messages.len(), 2);
    let point = game.transform(parent) * game.transform(child).translation;
    assert!(point.abs_diff_eq([0.5, 7.0, 8.5].into(), 1e-4), "{point}");
}

#[test]
fn clearing_a_bare_world_frees_every_tile() {
    let tiles = tile::World::<Terrain>::dense(shape!([16, 16], [8, 8])).unwrap();
    let (mut world, (mut sim, _)) = (World::new(), crate::simulation::<crate::Pos>(Sweep::Off));
    let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    let mut agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new()).unwrap();
    for x in [1, 2] {
        let walker = world
            .spawn((crate::Pos([x as f32, 0.0]), Agent::new()))
            .id();
        sim.tick(&mut world, 1.0).unwrap();
        agents.tick(&mut sim, &mut world, &tiles).unwrap();
        assert_eq!([x - 1, x].map(|x| agents.at([x, 0])), [None, Some(walker)]);
        world.clear_entities();
    }
}

#[test]
fn a_goal_that_is_taken_and_kept_gives_way_at_once() {
    let mut game = Game::new();
    (0..16).for_each(|x| _ = game.spawn([x, 9], ()));
    let walker = game.spawn([15, 15], Destination::new([0, 15]));
    game.run(1);
    let kept = game.edit(walker).take::<Destination>().unwrap();
    game.edit(walker).insert(Destination::new([15, 15]));
    assert_eq!(game.run(1).messages, [(walker, arrival(15, 15))]);
    game.edit(walker).insert(kept);
    assert_eq!(game.run(15).messages, [(walker, arrival(0, 15))]);
}

#[test]
fn a_pause_under_the_fixed_schedule_still_takes_orders() {
    let mut game = Game::in_schedule(FixedUpdate);
    // The manual strategy would go on stepping through a pause.
    let frame = TimeUpdateStrategy::ManualDuration(std::time::Duration::from_secs(1) / 64);
    game.0.insert_resource(frame);
    game.0.world_mut().resource_mut::<Time<Virtual>>().pause();
    let walker = game.spawn([4, 4], Destination::new([4, 6]));
    game.run(5);
    assert_eq!(game.agents().tile(walker), Ok(Some(Coord::flat(4, 4))));
    let route: Vec<_> = game.agents().route(walker).unwrap().collect();
    assert_eq!(route, [Coord::flat(4, 5), Coord::flat(4, 6)]);
    assert_eq!(game.0.world().resource::<Simulation>().current_tick(), 0);
    game.0.world_mut().resource_mut::<Time<Virtual>>().unpause();
    game.run(1);
    assert_eq!(game.agents().at([4, 5]), Some(walker));
}

#[test]
fn idle_ticks_neither_add_resources_nor_change_tiles() {
    fn look(
        sim: Res<Simulation>,
        agents: Res<Navigation<Terrain>>,
        tiles: Res<Tiles<Terrain>>,
    ) -> [bool; 4] {
        [
            sim.is_added(),
            agents.is_added(),
            tiles.is_added(),
            tiles.is_changed(),
        ]
    }
    let mut game = Game::new();
    let look = game.0.register_system(look);
    assert_eq!(game.0.world_mut().run_system(look).unwrap(), [true; 4]);
    game.run(10);
    assert_eq!(game.0.world_mut().run_system(look).unwrap(), [false; 4]);
    let mut tiles = game.0.world_mut().resource_mut::<Tiles<Terrain>>();
    tiles.set::<Wall>([1, 1], true).unwrap();
    game.run(1);
    let seen = game.0.world_mut().run_system(look).unwrap();
    assert_eq!(seen, [false, false, false, true]);
}

#[test]
fn a_job_system_can_tell_that_an_arrival_is_stale() {
    let mut game = Game::new();
    let walker = game.spawn([0, 0], Destination::new([1, 0]));
    let is_done = |game: &Game| {
        let goal = game.0.world().get::<Destination>(walker).unwrap();
        goal.has_arrived(game.status(walker).unwrap())
    };
    game.run(2);
    assert!(is_done(&game));
    game.edit(walker).insert(Destination::new([3, 0]));
    assert_eq!(game.status(walker), Some(Status::Arrived));
    for expected in [false, false, true] {
        assert_eq!(is_done(&game), expected);
        game.run(1);
    }
}

#[test]
fn paths_tiles_and_agents_are_read_together_without_write_access() {
    use glam::{IVec2, IVec3, Vec3};

    fn is_read_only<P: bevy_ecs::system::ReadOnlySystemParam>() {}
    is_read_only::<Paths<Terrain>>();

    let mut game = Game::new();
    let walker = game.spawn([2, 3], ());
    let mut tiles = game.0.world_mut().resource_mut::<Tiles<Terrain>>();
    (0..16).for_each(|y| tiles.set::<Wall>([8, y], true).unwrap());
    game.run(1);
    let ask = game.0.register_system(move |mut paths: Paths<Terrain>| {
        let (class, map) = (ClassId::FIRST, paths.agents().map(ClassId::FIRST).unwrap());
        let here = paths.tile(walker).unwrap().unwrap();
        assert_eq!(
            paths.tile_under(Vec3::new(2.9, 7.0, 3.1).into()),
            Some(here)
        );
        assert_eq!(
            Vec3::from(paths.centre_of(IVec2::new(2, 3))),
            Vec3::new(2.5, 0.0, 3.5)
        );
        assert_eq!(IVec2::from(here - [1, 1]), IVec2::new(1, 2));
        assert_eq!(IVec3::from(here + IVec3::Z), IVec3::new(2, 3, 1));
        assert_eq!(paths.may_reach(class, here, [9, 3]), Ok(false));
        assert!(paths.may_reach(ClassId::new(1), here, here).is_err());
        let found = paths.find(class, here, IVec2::new(7, 0)).unwrap();
        assert_eq!(found.path().unwrap().steps(), 8);
        assert!(!map.is_passable([8, 0]) && paths.tiles().get::<Wall>([8, 0]) == Ok(true));
    });
    game.0.world_mut().run_system(ask).unwrap();
}
