//! The plugin in a headless app.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use bevy_ecs::error::{ErrorContext, Severity};
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::system::RunSystemOnce;
use tierra::bevy::bevy_app::prelude::*;
use tierra::bevy::bevy_time::{TimePlugin, TimeUpdateStrategy, prelude::*};

use crate::*;

type Tier2d<'w, 's, D, F = ()> = Tiered<'w, 's, D, F, Pos>;

#[derive(Component, Default)]
struct Age(Duration);

thread_local! {
    static ERRORS: RefCell<Vec<(Severity, String)>> = const { RefCell::new(Vec::new()) };
}

fn record(error: BevyError, _: ErrorContext) {
    ERRORS.with_borrow_mut(|errors| errors.push((error.severity(), error.to_string())));
}

fn plugin() -> TierraPlugin<Pos> {
    let (mut sim, _) = simulation(Sweep::Off);
    let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 4);
    sim.dispatch("age", rates).unwrap();
    TierraPlugin::new(sim)
}

/// 50 frames and 2 fixed ticks per second.
fn app(plugin: TierraPlugin<Pos>) -> App {
    let mut app = App::new();
    let frame = TimeUpdateStrategy::ManualDuration(Duration::from_millis(20));
    app.add_plugins((TimePlugin, plugin))
        .insert_resource(frame)
        .insert_resource(Time::<Fixed>::from_hz(2.0))
        .edit_schedule(FixedUpdate, |it| {
            _ = it.set_executor(SingleThreadedExecutor::new())
        });
    // The first frame has no delta.
    app.update();
    app
}

fn spawn(app: &mut App, at: Pos) -> Entity {
    let bundle = (at, Age::default(), Track::default());
    app.world_mut().spawn(bundle).id()
}

fn frames(app: &mut App, count: usize) {
    (0..count).for_each(|_| app.update());
}

fn sim(app: &App) -> &Simulation<Pos> {
    app.world().resource()
}

fn age(app: &App, entity: Entity) -> Duration {
    app.world().get::<Age>(entity).unwrap().0
}

fn grow(mut living: Tier2d<&mut Age>) -> Result {
    living
        .run("age")?
        .par_for_each(|mut age, step| age.0 += step.duration());
    Ok(())
}

#[test]
fn fixed_time_is_delivered_in_every_tier() {
    let mut app = app(plugin());
    app.add_systems(FixedUpdate, grow.in_set(TierraSystems::Run));
    let (near, far) = (spawn(&mut app, NEAR), spawn(&mut app, FAR));
    frames(&mut app, 250);
    assert_eq!(sim(&app).current_tick(), 10);
    assert_eq!(age(&app, near), Duration::from_secs(5));
    let owed = sim(&app)
        .owed(sim(&app).find_dispatch("age").unwrap(), far)
        .unwrap();
    assert!(owed < Duration::from_secs(2));
    assert_eq!(age(&app, far) + owed, Duration::from_secs(5));
}

#[test]
fn another_schedule_gets_its_own_delta_and_a_pause_is_no_tick() {
    let mut app = app(plugin().in_schedule(Update));
    app.add_systems(Update, grow.in_set(TierraSystems::Run));
    let near = spawn(&mut app, NEAR);
    frames(&mut app, 3);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    frames(&mut app, 3);
    assert_eq!(sim(&app).current_tick(), 3);
    assert_eq!(age(&app, near), Duration::from_millis(60));
}

#[test]
fn a_despawn_between_slow_ticks_is_not_missed() {
    let mut app = app(plugin());
    let far = spawn(&mut app, FAR);
    frames(&mut app, 26);
    assert_eq!(sim(&app).stats().cells, 1);
    app.world_mut().despawn(far);
    frames(&mut app, 24);
    assert_eq!((sim(&app).current_tick(), sim(&app).report().left), (2, 1));
    assert_eq!(sim(&app).stats().cells, 0);
}

#[test]
fn the_sets_run_in_order_and_commands_work_in_a_visit() {
    fn promote(mut sim: ResMut<Simulation<Pos>>) {
        sim.tiers().reset(Tier::Full);
    }
    fn replace(mut old: Tier2d<Entity, With<Age>>, mut commands: Commands) -> Result {
        let sim = old.sim();
        old.run("age")?.for_each(|entity, _| {
            assert_eq!(sim.locate(entity).unwrap().unwrap().tier, Tier::Full);
            commands.entity(entity).despawn();
            commands.spawn((NEAR, Track::default()));
        });
        Ok(())
    }
    let mut app = app(plugin());
    app.add_systems(FixedUpdate, replace.in_set(TierraSystems::Run))
        .add_systems(FixedUpdate, promote.in_set(TierraSystems::Assign));
    let far = spawn(&mut app, FAR);
    frames(&mut app, 25);
    assert!(app.world().get_entity(far).is_err());
    frames(&mut app, 25);
    assert_eq!((sim(&app).report().left, sim(&app).report().joined), (1, 1));
}

#[test]
fn a_change_filter_counts_from_the_last_run_of_its_system() {
    fn count(mut moved: Tier2d<&mut Age, Changed<Pos>>) -> Result {
        moved
            .run("all")?
            .for_each(|mut age, _| age.0 += Duration::from_secs(1));
        Ok(())
    }
    let mut app = app(plugin());
    app.add_systems(FixedUpdate, count.in_set(TierraSystems::Run));
    let entities = [NEAR, FAR].map(|at| spawn(&mut app, at));
    frames(&mut app, 76);
    app.world_mut().entity_mut(entities[1]).insert(FAR);
    frames(&mut app, 74);
    assert_eq!(entities.map(|it| age(&app, it).as_secs()), [1, 2]);
}

#[test]
fn faults_are_messages_and_one_warning() {
    #[derive(Resource, Default)]
    struct Seen(Vec<(Entity, FaultKind)>);
    fn read(mut faults: MessageReader<TickFault>, mut seen: ResMut<Seen>) {
        seen.0
            .extend(faults.read().map(|TickFault(it)| (it.entity, it.kind)));
    }
    let mut app = app(plugin());
    app.insert_resource(bevy_ecs::error::FallbackErrorHandler(record))
        .init_resource::<Seen>()
        .add_systems(Update, read);
    let near = spawn(&mut app, NEAR);
    frames(&mut app, 25);
    app.world_mut()
        .entity_mut(near)
        .insert(Pos([f32::NAN, 0.0]));
    frames(&mut app, 75);
    let seen = &app.world().resource::<Seen>().0;
    assert_eq!(seen, &[(near, FaultKind::NonFinitePosition); 3]);
    let [(severity, text)] = ERRORS.take().try_into().unwrap();
    assert_eq!(severity, Severity::Warning);
    assert!(text.contains(&format!("{near:?} has a position that is not finite")));
}

#[test]
fn errors_reach_the_error_handler() {
    fn misspelt(mut living: Tier2d<&Age>) -> Result {
        living.run("aeg")?.for_each(|_, _| {});
        Ok(())
    }
    let mut app = app(plugin());
    app.insert_resource(bevy_ecs::error::FallbackErrorHandler(record))
        .add_systems(FixedUpdate, misspelt.in_set(TierraSystems::Run));
    let (mut rival, _) = simulation::<Pos>(Sweep::Off);
    rival.tick(app.world_mut(), 1.0).unwrap();
    frames(&mut app, 25);
    let [tick, run] = ERRORS.take().try_into().unwrap();
    assert!(tick.1.contains("already has a simulation") && run.1.contains("\"aeg\""));
}

#[test]
fn a_panic_in_a_system_leaves_the_simulation_in_the_world() {
    fn buggy(mut living: Tier2d<&mut Age>) {
        living.run("all").unwrap().for_each(|_, _| panic!("a bug"));
    }
    let mut app = app(plugin());
    app.add_systems(FixedUpdate, grow.in_set(TierraSystems::Run));
    let near = spawn(&mut app, NEAR);
    frames(&mut app, 25);
    let world = app.world_mut();
    assert!(catch_unwind(AssertUnwindSafe(|| world.run_system_once(buggy))).is_err());
    frames(&mut app, 25);
    assert_eq!(age(&app, near), Duration::from_secs(1));
}

#[test]
fn the_parameter_declares_the_access_of_its_query() {
    fn access<M>(system: impl IntoSystem<(), (), M>) -> std::thread::Result<()> {
        let mut system = IntoSystem::into_system(system);
        catch_unwind(AssertUnwindSafe(|| {
            _ = system.initialize(&mut World::new())
        }))
    }
    assert!(access(|_: Tier2d<&mut Age>, _: Query<&Age>| {}).is_err());
    assert!(access(|_: Tier2d<&mut Age>, _: Tier2d<&Age>| {}).is_err());
    assert!(access(|_: Tier2d<(&mut Age, &Age)>| {}).is_err());
    assert!(access(|_: Tier2d<&Age>, _: ResMut<Simulation<Pos>>| {}).is_err());
    assert!(access(|_: Tier2d<&mut Age>, _: Query<&Age, Without<Tracked<Pos>>>| {}).is_ok());
}

#[test]
fn systems_on_different_components_can_run_side_by_side() {
    fn conflicts<A, B>(a: impl IntoSystem<(), (), A>, b: impl IntoSystem<(), (), B>) -> usize {
        let mut schedule = Schedule::default();
        schedule.add_systems((IntoSystem::into_system(a), IntoSystem::into_system(b)));
        schedule.initialize(&mut World::new()).unwrap();
        schedule.graph().conflicting_systems().len()
    }
    assert_eq!(
        conflicts(|_: Tier2d<&mut Age>| {}, |_: Tier2d<&mut Pos>| {}),
        0
    );
    assert_eq!(conflicts(|_: Tier2d<&mut Age>| {}, |_: Tier2d<&Age>| {}), 1);
}
