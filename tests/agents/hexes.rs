//! Agents on hexes: where they stand, and how they get past walls and each other.

use fastrand::Rng;
use tierra::agent::{AgentError, Agents};
use tierra::conformance::Host as _;
use tierra::conformance::agents::Host;
use tierra::path::{Hexes, MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra::tile::{self, Coord, Shape};

use crate::hosts::Micro;
use crate::land::{Land, Tile, WALL, tiles};
use crate::setup::{HEXES, PLAIN, Setup, each, pairs};
use crate::stage::{Ground, Stage, Wall};

on_every_host!(an_agent_walks_a_cheapest_route_over_hexes_in_every_tier);

fn in_every_tier() -> impl Iterator<Item = Setup> + Clone {
    (0..4).map(|n| HEXES[n % 2].tier(Tier::ALL[n]))
}

fn agents(
    moves: Moves,
    settings: AgentSettings,
) -> Result<Agents<<Micro as tierra::conformance::Host>::Storage, Ground>, AgentError> {
    let tiles = tile::World::dense(Shape::flat([8, 8], [8, 8]).unwrap()).unwrap();
    let grid = Grid::flat([-500.0; 2], [500.0; 2], 100.0).unwrap();
    let mut sim = Sim::with_storage(Micro::create().1, grid, Sweep::Off).unwrap();
    let class = MovementClass::new(moves, !Passable::is::<Wall>());
    Agents::new(&mut sim, &tiles, class, settings)
}

#[test]
fn hexes_lie_where_hexx_has_them() {
    // What `HexLayout::hex_to_world_pos` works out for a size of 10 and an origin of (3, -4).
    let known = [
        (Hexes::Pointy, [0, 0], [3.0, -4.0]),
        (Hexes::Pointy, [1, 0], [20.3205, -4.0]),
        (Hexes::Pointy, [-2, 3], [-5.6603, 41.0]),
        (Hexes::Flat, [1, 0], [18.0, 4.6603]),
        (Hexes::Flat, [-2, 3], [-27.0, 30.641]),
    ];
    let settings = AgentSettings::new()
        .tile_size(10.0)
        .origin([3.0, -4.0, 0.0]);
    each(known, |(hexes, tile, [x, y])| {
        let agents = agents(Moves::Hex, settings.clone().hexes(hexes)).unwrap();
        let centre = agents.centre_of(tile);
        assert!((centre[0] - x).hypot(centre[1] - y) < 1e-3, "{centre:?}");
        assert_eq!(agents.tile_under(centre), Some(tile.into()));
    });
}

#[test]
fn a_point_is_over_the_hex_whose_centre_is_nearest() {
    let mut rng = Rng::with_seed(1);
    for hexes in [Hexes::Pointy, Hexes::Flat].repeat(500) {
        let point = [0; 2].map(|_| rng.f64() * 12.0 - 6.0);
        let distance = |tile: &Tile| {
            let [x, y] = hexes.centre(*tile);
            (x - point[0]).hypot(y - point[1])
        };
        let all = tiles([-9, -9], [19, 19]);
        let nearest = all.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        assert_eq!(Some(hexes.hex_at(point)), nearest, "{hexes:?} {point:?}");
    }
}

#[test]
fn a_class_has_to_fit_the_kind_of_tiles() {
    let on_hexes = AgentSettings::new().hexes(Hexes::Flat);
    for (moves, settings) in [(Moves::Hex, AgentSettings::new()), (Moves::Eight, on_hexes)] {
        let refusal = agents(moves, settings).err();
        assert_eq!(refusal, Some(AgentError::WrongMoves(moves)));
    }
}

fn an_agent_walks_a_cheapest_route_over_hexes_in_every_tier<H: Host>() {
    each(pairs(in_every_tier(), 0..3), |(setup, seed)| {
        let mut rng = Rng::with_seed(seed);
        let land = Land::new([40, 36], |_| u8::from(rng.u8(..4) > 0) * rng.u8(1..=4));
        let places = land.shuffled(seed);
        let cost = |it: &[Tile]| Some((it[0], it[1], land.cheapest(Moves::Hex, it[0], it[1])?));
        let (from, goal, cheapest) = places.chunks(2).find_map(cost).unwrap();
        let mut stage = Stage::<H>::new(&land, setup);
        let agent = stage.trip(from, goal);
        stage.tick();
        let mut route = stage.members[agent].trail.clone();
        route.extend(stage.route(agent));
        assert_eq!(land.walk(Moves::Hex, &route), Some(cheapest));
        stage.arrives_by(agent, route.len() as u32 - 1);
    });
}

#[test]
fn an_agent_slips_between_two_walls_that_would_stop_it_on_squares() {
    // The wall runs along the diagonal that hexes do not have, so it is full of gaps.
    let land = Land::new([9, 9], |[x, y]| u8::from(x != y));
    each(in_every_tier(), |setup| {
        let mut stage = Stage::<Micro>::new(&land, setup);
        let agent = stage.trip([8, 1], [1, 8]);
        stage.arrives_by(agent, 7);
    });
    // Along the other one it is tight.
    let mut stage =
        Stage::<Micro>::new(&Land::new([9, 9], |[x, y]| u8::from(x + y != 8)), HEXES[0]);
    let agent = stage.trip([1, 1], [7, 7]);
    stage.tick();
    assert_eq!(stage.status(agent), Status::Unreachable);
}

/// A hex's three axes, each as the tile so far along a straight road and so far to its side.
const AXES: [fn(i32, i32) -> Tile; 3] = [
    |along, aside| [along, 4 + aside],
    |along, aside| [4 + aside, along],
    |along, aside| [along, 63 - along + aside],
];

fn road(axis: usize, width: i32) -> Land {
    let mut land = Land::new([64, 68], |_| WALL);
    for [along, aside] in tiles([0, 0], [64, width]) {
        land.set(AXES[axis](along, aside), 1);
    }
    land
}

#[test]
fn agents_pass_and_overtake_along_each_axis_without_swaps() {
    each(pairs(in_every_tier(), 0..3), |(setup, axis)| {
        let (mut stage, at) = (
            Stage::<Micro>::new(&road(axis, 2), setup.no_swaps()),
            AXES[axis],
        );
        let pair = [
            stage.trip(at(0, 0), at(62, 0)),
            stage.trip(at(63, 0), at(1, 0)),
        ];
        let slow = stage.spawn(at(8, 0), 0.1);
        stage.send(slow, at(30, 0));
        for agent in pair {
            stage.arrives_by(agent, 72 + setup.slack());
        }
    });
}

#[test]
fn nobody_passes_in_a_corridor_of_hexes_without_swaps() {
    each(pairs(in_every_tier(), 0..3), |(setup, axis)| {
        let (mut stage, at) = (
            Stage::<Micro>::new(&road(axis, 1), setup.no_swaps()),
            AXES[axis],
        );
        let pair = [
            stage.trip(at(0, 0), at(63, 0)),
            stage.trip(at(63, 0), at(0, 0)),
        ];
        for _ in 0..260 {
            stage.tick();
            assert!(
                stage.at(pair[0]) < stage.at(pair[1]),
                "in tick {}",
                stage.now
            );
        }
        assert!(pair.iter().all(|&it| stage.blocked(it).is_some()));
    });
}

/// The trips that a crowd makes to and fro through one door.
fn trips_through_a_door(setup: Setup) -> u32 {
    let mut stage = Stage::<Micro>::new(&Land::divided([25, 12], 12, &[6]), setup);
    let mut rng = Rng::with_seed(1);
    let mut beyond = |[x, _]: Tile| [rng.i32(0..5) + if x < 12 { 20 } else { 0 }, rng.i32(0..12)];
    for start in tiles([0, 0], [1, 12]).chain(tiles([24, 0], [1, 12])) {
        stage.trip(start, beyond(start));
    }
    let mut trips = 0;
    for _ in 0..600 {
        stage.tick();
        for agent in stage.everyone() {
            if stage.has_just_arrived(agent) {
                trips += 1;
                stage.send(agent, beyond(stage.at(agent)));
            }
        }
    }
    assert!(stage.everyone().all(|it| stage.arrived(it).is_some()));
    trips
}

#[test]
fn a_door_of_hexes_passes_as_many_as_one_of_squares_in_every_tier() {
    for swaps in [true, false] {
        let trips = |setup| trips_through_a_door(Setup { swaps, ..setup });
        let (on_squares, watched) = (trips(PLAIN), trips(HEXES[0]));
        println!(
            "DOOR {swaps} {on_squares} {watched} {:?}",
            Vec::from_iter(in_every_tier().map(trips))
        );
        assert!(watched * 10 >= on_squares * 9, "{watched} and {on_squares}");
        each(in_every_tier(), |setup| {
            let trips = trips(setup);
            assert!(
                trips.abs_diff(watched) <= watched / 5,
                "{trips} and {watched}"
            );
        });
    }
}

#[test]
fn a_wall_moves_an_agent_to_a_neighbour_and_not_to_a_tile_that_only_squares_touch() {
    each(HEXES, |setup| {
        let open = [[1, 1], [2, 2], [3, 1]];
        let land = Land::new([5, 5], |tile| u8::from(open.contains(&tile)));
        let mut stage = Stage::<Micro>::new(&land, setup);
        let agent = stage.spawn([2, 2], 1.0);
        stage.tick();
        stage.edit([2, 2], WALL);
        stage.tick();
        let (from, to): (Coord, Coord) = (stage.coord([2, 2]), stage.coord([3, 1]));
        assert_eq!(
            stage.members[agent].news,
            [(2, EventKind::Displaced { from, to })]
        );
    });
}
