//! How agents walk, and get past each other.

use super::stage::{Ground, Stage, Stair, Wall, draw, field};
use super::{Host, checks};
use crate::agent::EventKind::{Arrived, Blocked, Displaced, Refused};
use crate::agent::{AgentSettings, ClassId, Refusal, Status};
use crate::conformance::rig::Rig;
use crate::path::{Goal, Moves};
use crate::sim::Sweep;
use crate::space::Grid;
use crate::tile::{Bounds, Coord, World};

checks!(
    a_queue_advances_as_one,
    a_cycle_rotates,
    two_pass_in_a_corridor_with_an_alcove,
    without_an_alcove_they_swap_or_report_as_the_policy_says,
    a_dead_end_is_emptied_and_refilled,
    an_arrived_agent_steps_aside_as_the_policy_says,
    a_reservation_keeps_others_off,
    agents_with_one_goal_all_get_there,
    a_wall_built_on_an_agent_displaces_or_parks_it,
    agents_take_stairs_and_portals,
    a_dense_crowd_arrives_without_swapping,
    opposing_streams_pass_through_one_door,
);

fn no_swaps<H: Host>(rows: &[&str]) -> Stage<H> {
    Stage::with(draw(rows), AgentSettings::new().swaps(false))
}

fn a_queue_advances_as_one<H: Host>() {
    for (starts, step) in [([0, 1, 2, 3], 1), ([9, 8, 7, 6], -1)] {
        let mut stage = no_swaps::<H>(&[".........."]);
        let queue = starts.map(|x| stage.trip([x, 0], [x + 5 * step, 0]));
        for tick in 1..=5 {
            stage.tick();
            let expected = starts.map(|x| x + tick * step);
            assert_eq!(queue.map(|it| stage.at(it)[0]), expected);
        }
    }
}

fn a_cycle_rotates<H: Host>() {
    let mut stage = no_swaps::<H>(&["..", ".."]);
    let ring = [[0, 0], [1, 0], [1, 1], [0, 1]];
    let agents = [0, 1, 2, 3].map(|at| stage.trip(ring[at], ring[(at + 1) % 4]));
    assert_eq!(stage.settle(&agents, 9), 1);
}

/// As `settle`, and nobody swaps or takes more than one step in a tick. All arrive at some time.
fn all_arrive_without_swapping<H: Host>(
    stage: &mut Stage<H>,
    trips: &[([i32; 2], [i32; 2])],
    most: u32,
) {
    let agents: Vec<_> = trips.iter().map(|it| stage.trip(it.0, it.1)).collect();
    let mut before: Vec<_> = trips.iter().map(|it| it.0).collect();
    let mut late = trips.to_vec();
    for _ in 0..most {
        stage.tick();
        let after: Vec<_> = agents.iter().map(|&it| stage.at(it)).collect();
        for ((trip, from), to) in trips.iter().zip(&before).zip(&after) {
            assert!(from[0].abs_diff(to[0]) + from[1].abs_diff(to[1]) <= 1);
            let oncoming = |it: (&[i32; 2], &[i32; 2])| it == (to, from);
            assert!(from == to || !before.iter().zip(&after).any(oncoming));
            if trip.1 == *to {
                late.retain(|it| it != trip);
            }
        }
        if late.is_empty() {
            return;
        }
        before = after;
    }
    panic!("after {most} ticks, these trips are not over: {late:?}");
}

fn two_pass_in_a_corridor_with_an_alcove<H: Host>() {
    for alcove in ["#.###", "##.##", "###.#"] {
        let mut stage = no_swaps::<H>(&[".....", alcove]);
        all_arrive_without_swapping(&mut stage, &[([0, 0], [4, 0]), ([4, 0], [0, 0])], 30);
    }
}

fn without_an_alcove_they_swap_or_report_as_the_policy_says<H: Host>() {
    let mut stage = Stage::<H>::new(&["....."]);
    let pair = [stage.trip([0, 0], [4, 0]), stage.trip([4, 0], [0, 0])];
    stage.settle(&pair, 6);

    let mut stage = no_swaps::<H>(&["....."]);
    let pair = [stage.trip([0, 0], [4, 0]), stage.trip([4, 0], [0, 0])];
    for _ in 0..60 {
        stage.tick();
        assert!(stage.at(pair[0]) < stage.at(pair[1]));
    }
    for agent in pair {
        assert_eq!(stage.status(agent), Status::Waiting);
        assert_eq!(stage.news(agent), [Blocked]);
    }
    H::despawn(&mut stage.rig.world, pair[1]);
    stage.settle(&pair[..1], 5);
}

fn a_dead_end_is_emptied_and_refilled<H: Host>() {
    let mut stage = no_swaps::<H>(&["...####", ".......", "...####"]);
    let trips = [([6, 1], [4, 1]), ([5, 1], [5, 1]), ([4, 1], [6, 1])];
    let agents = trips.map(|(from, to)| stage.trip(from, to));
    stage.settle(&agents, 120);
}

fn an_arrived_agent_steps_aside_as_the_policy_says<H: Host>() {
    let rows = [".....", ".#.#.", ".###.", "....."];
    for step_aside in [true, false] {
        let settings = AgentSettings::new().swaps(false).step_aside(step_aside);
        let mut stage = Stage::<H>::with(draw(&rows), settings);
        let (resting, passing) = (stage.trip([2, 0], [2, 0]), stage.trip([0, 0], [4, 0]));
        let mut left_its_goal = false;
        for _ in 0..20 {
            stage.tick();
            left_its_goal |= stage.at(resting) != [2, 0];
        }
        assert_eq!(left_its_goal, step_aside);
        assert_eq!([resting, passing].map(|it| stage.at(it)), [[2, 0], [4, 0]]);
        assert_eq!(stage.news(resting), [Arrived([2, 0].into())]);
    }
}

fn a_reservation_keeps_others_off<H: Host>() {
    let mut stage = Stage::<H>::new(&[".....", "....."]);
    let (owner, stranger) = (stage.spawn([4, 1]), stage.spawn([0, 0]));
    stage.tick();
    stage.agents.reserve([2, 0], Some(owner)).unwrap();
    let again = stage.agents.reserve([2, 0], Some(stranger));
    assert_eq!(again, Err(Refusal::Reserved([2, 0].into()).into()));
    stage.send(stranger, [4, 0]);
    stage.settle(&[stranger], 12);
    stage.send(owner, [2, 0]);
    stage.settle(&[owner], 6);

    stage.agents.reserve([0, 0], None).unwrap();
    stage.send(stranger, [0, 0]);
    stage.ticks(40);
    assert_eq!(stage.news(stranger).last(), Some(&Blocked));
    assert!(stage.agents.release([0, 0]) && !stage.agents.release([0, 0]));
    stage.settle(&[stranger], 3);
}

fn agents_with_one_goal_all_get_there<H: Host>() {
    for goal in [Goal::from([8, 4]), Goal::beside([8, 4])] {
        let mut stage = Stage::<H>::with(field([12, 9, 1]), AgentSettings::new());
        let agents = [0, 1, 2, 3, 4, 5, 6, 7, 8].map(|y| stage.trip([0, y], &goal));
        stage.ticks(80);
        for agent in agents {
            let news = stage.news(agent);
            let arrivals = news.iter().filter(|it| matches!(it, Arrived(_)));
            assert_eq!(arrivals.count(), 1, "{news:?}");
        }
        assert_eq!(stage.tick().moved, 0, "they come to rest");
    }
}

fn a_wall_built_on_an_agent_displaces_or_parks_it<H: Host>() {
    let mut stage = Stage::<H>::new(&[".#..."]);
    let [buried, neighbour] = [2, 3].map(|x| stage.spawn([x, 0]));
    stage.tick();
    // A tile that it could have walked to comes before one as near behind a wall.
    stage.build([2, 0], true);
    stage.tick();
    let (from, to) = (Coord::flat(2, 0), Coord::flat(4, 0));
    assert_eq!(stage.news(buried), [Displaced { from, to }]);

    let everything = stage.tiles.shape().bounds();
    stage.tiles.fill::<Wall>(everything, true).unwrap();
    stage.tick();
    assert_eq!(stage.news(buried), [Refused(Refusal::Blocked(to))]);
    assert_eq!(stage.status(neighbour), Status::Parked);
}

fn agents_take_stairs_and_portals<H: Host>() {
    let mut tiles: World<Ground> = field([6, 2, 2]);
    let flight = Bounds::new([5, 0, 0], [5, 0, 1]);
    tiles.fill::<Stair>(flight, true).unwrap();
    let rig = Rig::on(Grid::new([0.0; 3], [8.0; 3], 4.0).unwrap(), Sweep::Off);
    let mut stage = Stage::<H>::on(rig, tiles, Moves::Four, AgentSettings::new().swaps(false));
    let climber = stage.trip([0, 0, 0], [0, 0, 1]);
    assert_eq!(stage.settle(&[climber], 20), 11);

    let oncoming = stage.trip([0, 0, 0], [0, 1, 1]);
    stage.send(climber, [0, 1, 0]);
    stage.settle(&[climber, oncoming], 30);

    let paths = stage.agents.pathfinder(ClassId::FIRST).unwrap();
    paths.add_portal([0, 1, 0], [3, 1, 1], 1).unwrap();
    stage.send(climber, [4, 1, 1]);
    assert_eq!(stage.settle(&[climber], 20), 2);
}

fn a_dense_crowd_arrives_without_swapping<H: Host>() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut tiles = field([21, 15, 1]);
    let is_shelf = |it: &Coord| it.y % 2 == 1 && it.x % 5 != 0;
    let (shelves, aisles): (Vec<_>, Vec<_>) = tiles.shape().bounds().tiles().partition(is_shelf);
    for shelf in shelves {
        tiles.set::<Wall>(shelf, true).unwrap();
    }
    let [starts, goals] = [(); 2].map(|()| {
        let mut places: Vec<_> = aisles.iter().map(|it| [it.x, it.y]).collect();
        rng.shuffle(&mut places);
        places
    });
    let trips: Vec<_> = starts.into_iter().zip(goals).take(60).collect();
    let mut stage = Stage::<H>::with(tiles, AgentSettings::new().swaps(false));
    all_arrive_without_swapping(&mut stage, &trips, 200);
}

fn opposing_streams_pass_through_one_door<H: Host>() {
    for (moves, swaps) in [
        (Moves::Eight, true),
        (Moves::Eight, false),
        (Moves::Four, true),
    ] {
        let mut tiles = field([31, 12, 1]);
        for wall in [[0, 4], [7, 11]].map(|[a, b]| Bounds::new([15, a], [15, b])) {
            tiles.fill::<Wall>(wall, true).unwrap();
        }
        let settings = AgentSettings::new().swaps(swaps);
        let mut stage = Stage::<H>::on(Rig::new(Sweep::Off), tiles, moves, settings);
        let starts = [0, 3, 27, 30]
            .into_iter()
            .flat_map(|x| (0..12).map(move |y| [x, y]));
        let agents: Vec<_> = starts
            .map(|[x, y]| stage.trip([x, y], [30 - x, 11 - y]))
            .collect();
        stage.settle(&agents, 200);
    }
}
