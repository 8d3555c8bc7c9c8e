//! The same tasks, run by Tierra's schedule and by the hosts' own schedulers.
#![cfg(any(feature = "bevy", feature = "flecs"))]

use std::time::Duration;

use tierra::delta::{Collector, Reader};
use tierra::schedule::{Cadence, Phase, Schedule, Task};
use tierra::tile::{Batch, Dirty, Execution, World, schema, shape};

schema! {
    struct Ground {
        Wall: bool,
    }
}

const DT: Duration = Duration::from_millis(250);
const TICKS: u32 = 7;

#[derive(Default)]
struct Game {
    edits: Batch<Ground>,
    deltas: Collector<Ground>,
    /// The tick and the elapsed milliseconds of each survey, and the walls that it found.
    surveys: Vec<(u64, u128, usize)>,
}

struct Sim {
    world: World<Ground>,
    game: Game,
    reader: Reader<Ground>,
}

impl Sim {
    fn new() -> Self {
        let (world, mut game) = (
            World::dense(shape!([16, 16], [4, 4])).unwrap(),
            Game::default(),
        );
        let mut reader = game.deltas.reader(None);
        game.deltas.catch_up(&world, &mut reader).unwrap();
        Self {
            world,
            game,
            reader,
        }
    }

    fn run(&mut self, task: &mut Task<Ground, Game>, dt: Duration) {
        task.tick(&mut self.world, &mut self.game, dt).unwrap();
    }

    fn check(&mut self) {
        assert_eq!(self.game.surveys, [(0, 250, 1), (3, 750, 2), (6, 750, 3)]);
        let first_wall = |frame: tierra::delta::Frame<Ground>| {
            frame.patches::<Wall>().next().unwrap().bounds().min().x
        };
        assert_eq!(
            self.reader.frames().map(first_wall).collect::<Vec<_>>(),
            [0, 3, 6]
        );
    }
}

fn tasks() -> [Task<Ground, Game>; 4] {
    let build = Task::new(
        "build",
        Cadence::every(3).unwrap(),
        |_, game: &mut Game, run| {
            game.edits.set::<Wall>([run.tick as i32, 0], true);
            Ok(())
        },
    );
    let survey = Task::new(
        "survey",
        Cadence::on_dirty(Dirty::field::<Wall>()),
        |world, game: &mut Game, run| {
            let walls = world
                .read::<Wall>(world.shape().bounds())?
                .into_iter()
                .filter(|&wall| wall);
            game.surveys
                .push((run.tick, run.elapsed.as_millis(), walls.count()));
            Ok(())
        },
    );
    let apply = Task::apply_edits(Execution::Parallel, |game: &mut Game| &mut game.edits);
    [
        build,
        apply,
        survey,
        Task::publish_deltas(|game: &mut Game| &mut game.deltas),
    ]
}

#[test]
fn on_tierra() {
    let (mut sim, mut schedule) = (Sim::new(), Schedule::new());
    for (phase, task) in [Phase::Simulate, Phase::Edit, Phase::Derive, Phase::Publish]
        .into_iter()
        .zip(tasks())
    {
        schedule.add(phase, task).unwrap();
    }
    for _ in 0..TICKS {
        schedule.tick(&mut sim.world, &mut sim.game, DT).unwrap();
    }
    sim.check();
}

#[cfg(feature = "bevy")]
#[test]
fn on_bevy() {
    use tierra::bevy::bevy_ecs::{self, prelude::*};

    #[derive(Resource)]
    struct Tiles(Sim);

    #[derive(Resource)]
    struct Tasks([Task<Ground, Game>; 4]);

    fn system<const TASK: usize>(mut tiles: ResMut<Tiles>, mut tasks: ResMut<Tasks>) {
        tiles.0.run(&mut tasks.0[TASK], DT);
    }

    let mut host = bevy_ecs::world::World::new();
    host.insert_resource(Tiles(Sim::new()));
    host.insert_resource(Tasks(tasks()));
    let mut schedule = bevy_ecs::schedule::Schedule::default();
    schedule.add_systems((system::<0>, system::<1>, system::<2>, system::<3>).chain());
    for _ in 0..TICKS {
        schedule.run(&mut host);
    }
    host.resource_mut::<Tiles>().0.check();
}

#[cfg(feature = "flecs")]
#[test]
fn on_flecs() {
    use std::cell::RefCell;
    use std::rc::Rc;

    use tierra::flecs::flecs_ecs::{self, prelude::*};

    let (host, sim) = (
        flecs_ecs::core::World::new(),
        Rc::new(RefCell::new(Sim::new())),
    );
    let phases = [
        flecs::pipeline::PreUpdate::ID,
        flecs::pipeline::OnUpdate::ID,
        flecs::pipeline::PostUpdate::ID,
        flecs::pipeline::OnStore::ID,
    ];
    // Added backwards, so that the order can only come from the host's phases.
    for (phase, mut task) in phases.into_iter().zip(tasks()).rev() {
        let sim = Rc::clone(&sim);
        host.system::<()>().kind(phase).run(move |mut iter| {
            while iter.next() {
                sim.borrow_mut()
                    .run(&mut task, Duration::from_secs_f32(iter.delta_time()));
            }
        });
    }
    for _ in 0..TICKS {
        host.progress_time(DT.as_secs_f32());
    }
    sim.borrow_mut().check();
}
