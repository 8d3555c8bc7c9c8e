//! Who gets a route, and when.

use super::stage::{Ground, Stage, Toll, Wall, draw, field, swimmer};
use super::{Host, checks};
use crate::agent::EventKind::{Arrived, Unreachable};
use crate::agent::{Agent, AgentSettings, ClassId, Failure, Status};
use crate::path::Goal;
use crate::tier::{Tier, Zone};
use crate::tile::{ChunkKey, Coord, MemoryStore, Shape, World};

checks!(
    an_agent_detours_round_a_new_wall,
    a_new_goal_or_an_edit_replans_only_whom_it_concerns,
    a_weighted_class_takes_the_cheap_way,
    an_unreachable_goal_is_refused_and_retried,
    a_goal_in_an_absent_chunk_waits_for_it,
    a_loaded_chunk_can_end_the_wait,
    shared_goals_share_a_field,
    previewing_a_wall_changes_nothing,
    a_burst_is_spread_by_the_budget,
    near_tiers_plan_first_and_far_ones_do_not_starve,
);

fn an_agent_detours_round_a_new_wall<H: Host>() {
    let mut stage = Stage::<H>::new(&["....."; 3]);
    let agent = stage.trip([0, 1], [4, 1]);
    stage.tick();
    assert_eq!(stage.at(agent), [1, 1]);
    stage.build([2, 1], true);
    assert_eq!(stage.settle(&[agent], 9), 5);
}

fn a_new_goal_or_an_edit_replans_only_whom_it_concerns<H: Host>() {
    let mut stage = Stage::<H>::with(field([40, 16, 1]), AgentSettings::new());
    let agents = [0, 4, 8, 12].map(|y| stage.trip([0, y], [39, y]));
    assert_eq!(stage.tick().planned, 4);
    stage.ticks(3);
    stage.send(agents[0], [38, 0]);
    assert_eq!(stage.tick().planned, 1);
    // The same goal again, a wall beside a route, and one on the part that is behind.
    stage.send(agents[1], [39, 4]);
    stage.build([20, 5], true);
    stage.build([1, 8], true);
    assert_eq!(stage.tick().planned, 0);
    stage.build([20, 12], true);
    assert_eq!(stage.tick().planned, 1);
    stage.settle(&agents, 40);
    assert_eq!(stage.agents.stats().searches, 6);
}

fn a_weighted_class_takes_the_cheap_way<H: Host>() {
    let mut stage = Stage::<H>::new(&[".......", ".#####.", "......."]);
    let class = stage.agents.add_class(&stage.tiles, swimmer()).unwrap();
    let agent = stage.spawn_as([0, 0], Agent::new().with_class(class));
    stage.send(agent, [6, 0]);
    stage.tick();
    stage.tiles.set::<Toll>([4, 0], 50).unwrap();
    assert_eq!(stage.settle(&[agent], 20), 11);
}

fn an_unreachable_goal_is_refused_and_retried<H: Host>() {
    let mut stage = Stage::<H>::new(&["....#.", "....#.", "....#.", "....#."]);
    let outside = Coord::flat(6, 0);
    let goals = [
        (Goal::from([5, 0]), Failure::NoPath),
        (Goal::from([4, 3]), Failure::BlockedGoal),
        (Goal::from(outside), Failure::OutOfBounds(outside)),
        (Goal::nearest([outside; 0]), Failure::EmptyGoal),
    ];
    let agents = [0, 1, 2, 3].map(|y| stage.trip([0, y as i32], &goals[y].0));
    stage.tick();
    stage.build([2, 2], true);
    assert_eq!(stage.tick().planned, 0);
    for (agent, (_, failure)) in agents.into_iter().zip(goals) {
        assert_eq!(stage.status(agent), Status::Unreachable);
        assert_eq!(stage.news(agent), [Unreachable(failure)]);
    }
    assert_eq!(stage.agents.stats().searches, 0);
    stage.build([4, 3], false);
    assert_eq!(stage.tick().planned, 2);
    stage.settle(&agents[..2], 20);
}

fn a_goal_in_an_absent_chunk_waits_for_it<H: Host>() {
    let shape = Shape::flat([80, 4], [16, 4]).unwrap();
    let tiles = World::<Ground>::sparse(shape, 1 << 20, MemoryStore::new()).unwrap();
    let mut stage = Stage::<H>::with(tiles, AgentSettings::new());
    stage.tiles.load(ChunkKey::new([0; 3])).unwrap();
    let (agent, mut loads) = (stage.trip([0, 0], [79, 3]), 0);
    for _ in 0..100 {
        stage.tick();
        match stage.news(agent)[..] {
            [Unreachable(Failure::Unloaded(chunk))] => _ = stage.tiles.load(chunk).unwrap(),
            [Arrived(_)] => return assert_eq!(loads, 4),
            _ => continue,
        }
        loads += 1;
    }
    panic!("the agent is still {}", stage.status(agent));
}

fn shared_goals_share_a_field<H: Host>() {
    let mut stage = Stage::<H>::with(field([24, 24, 1]), AgentSettings::new());
    for tile in stage.tiles.shape().bounds().tiles().take(200) {
        stage.trip(tile, [20, 20]);
    }
    assert_eq!(stage.tick().planned, 200);
    let stats = stage.agents.stats();
    assert_eq!(
        (stats.fields, stats.searches + stats.shared_routes),
        (1, 200)
    );
    assert!(stats.searches < 20, "{stats:?}");
}

fn a_burst_is_spread_by_the_budget<H: Host>() {
    let mut stage = Stage::<H>::with(field([64, 64, 1]), AgentSettings::new().budget(2000));
    let starts = stage.tiles.shape().bounds().tiles().step_by(2).take(800);
    let agents: Vec<_> = starts
        .map(|it| stage.trip(it, [63 - it.x, 63 - it.y]))
        .collect();
    let (mut waiting, mut ticks) = (agents, 0);
    while !waiting.is_empty() {
        let report = stage.tick();
        assert!(report.work <= 2400 && report.planned > 0, "{report:?}");
        waiting.retain(|&it| stage.status(it) == Status::Planning);
        ticks += 1;
    }
    assert!((10..60).contains(&ticks), "{ticks} ticks");
}

fn near_tiers_plan_first_and_far_ones_do_not_starve<H: Host>() {
    let row = ".".repeat(64);
    let tiles = draw(&[row.as_str(); 30]);
    let mut stage = Stage::<H>::with(tiles, AgentSettings::new().budget(400));
    let near_zone = Zone::aabb([48.0, 0.0], [63.0, 31.0]).unwrap();
    let tiers = stage.rig.sim.tiers().reset(Tier::Coarse);
    tiers.promote(near_zone, Tier::Full);
    let [far, near] = [0, 50].map(|x| Vec::from_iter((0..30).map(|y| stage.spawn([x, y]))));
    stage.ticks(2);
    for (y, &agent) in (0..).zip(&far) {
        stage.send(agent, [14, y]);
    }
    let planning = |stage: &Stage<H>, group: &[_]| {
        let waits = |it: &&_| stage.status(**it) == Status::Planning;
        group.iter().filter(waits).count()
    };
    // The near ones ask for more than the whole budget in every tick.
    for tick in 0..40 {
        for (y, &agent) in (0..).zip(&near) {
            stage.send(agent, [if tick % 2 == 0 { 49 } else { 62 }, y]);
        }
        stage.tick();
        if tick == 0 {
            assert!(planning(&stage, &near) < planning(&stage, &far));
        }
    }
    assert_eq!(planning(&stage, &far), 0);
}

fn a_loaded_chunk_can_end_the_wait<H: Host>() {
    let shape = Shape::flat([32, 4], [16, 4]).unwrap();
    let tiles = World::<Ground>::sparse(shape, 1 << 20, MemoryStore::new()).unwrap();
    let mut stage = Stage::<H>::with(tiles, AgentSettings::new());
    stage.tiles.load(ChunkKey::new([0; 3])).unwrap();
    let agent = stage.trip([0, 0], [20, 0]);
    stage.tick();
    stage.tiles.set::<Wall>([20, 0], true).unwrap();
    stage.tick();
    let failures = [
        Failure::Unloaded(ChunkKey::new([1, 0, 0])),
        Failure::BlockedGoal,
    ];
    assert_eq!(stage.news(agent), failures.map(Unreachable));
}

fn previewing_a_wall_changes_nothing<H: Host>() {
    let [asked, unasked] = [true, false].map(|asks| {
        let mut stage = Stage::<H>::with(field([16, 16, 1]), AgentSettings::new());
        (0..60).for_each(|n| _ = stage.trip([n % 16, n / 16], [14, 14]));
        stage.tick();
        assert_eq!(stage.agents.stats().fields, 1);
        stage.build([0, 15], true);
        if asks {
            assert!(
                stage
                    .agents
                    .check_tile(&stage.tiles, ClassId::FIRST, [0, 15])
                    .is_err()
            );
        }
        stage.build([0, 15], false);
        stage.trip([0, 8], [14, 14]);
        (stage.tick().work, stage.agents.stats().fields)
    });
    assert_eq!(asked, unasked);
}
