//! A wrong edge shows in few searches, so this compares every edge after every repair.

use fastrand::Rng;

use super::JumpGraph;
use super::graph::Point;
use crate::path::{MovementClass, Moves, NavMap, Passable, Pathfinder};
use crate::tile::{Bounds, Shape, World, schema};

schema! { struct Terrain { Wall: bool, Stair: bool } }

/// The list that an edge is in, where it ends, and its direction there.
type Listed = (usize, Point, u32);

fn describe(graph: &JumpGraph, at: Point) -> Option<([u16; 4], Vec<Listed>)> {
    let corner = &graph.corners[graph.number(at) as usize];
    assert_eq!(graph.unpack(corner.at), at);
    let list = |arrival: usize| {
        let edges =
            &graph.edges[corner.starts[arrival] as usize..corner.starts[arrival + 1] as usize];
        edges.iter().map(move |edge| {
            assert_eq!(edge.node / 4, graph.number(graph.unpack(edge.to)));
            (arrival, graph.unpack(edge.to), edge.node % 4)
        })
    };
    corner
        .is_stored()
        .then(|| (corner.reach, (0..4).flat_map(list).collect()))
}

#[test]
fn a_repaired_graph_equals_a_new_one() {
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let size = [[130, 20, 1], [12, 128, 1], [64, 63, 1], [23, 17, 3]][seed as usize % 4];
        let mut world = World::<Terrain>::dense(Shape::new(size, [16; 3]).unwrap()).unwrap();
        let class = MovementClass::new(Moves::Eight, !Passable::is::<Wall>()).stairs::<Stair>(2);
        let mut paths = Pathfinder::new(&world, class).unwrap();
        let mut walls = Vec::new();
        for _ in 0..150 {
            for _ in 0..rng.u8(1..6) {
                let at = size.map(|side| rng.i32(0..side as i32));
                if walls.len() > [6, 40, 200][seed as usize % 3] {
                    world
                        .set::<Wall>(walls.swap_remove(rng.usize(..walls.len())), false)
                        .unwrap();
                } else if rng.u8(..4) == 0 {
                    world.set::<Stair>(at, rng.u8(..4) > 0).unwrap();
                    world.set::<Stair>([at[0], at[1], 0], true).unwrap();
                } else {
                    world.set::<Wall>(at, true).unwrap();
                    walls.push(at);
                }
            }
            assert_equals_new(paths.sync(&world).unwrap(), seed);
        }
    }
}

/// Tracing each of its tiles back would take longer than connecting every corner.
#[test]
fn a_long_wall_across_open_ground_is_repaired_too() {
    let mut world = World::<Terrain>::dense(Shape::flat([600; 2], [32; 2]).unwrap()).unwrap();
    let class = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
    let mut paths = Pathfinder::new(&world, class).unwrap();
    for (x, end, is_wall) in [
        (100, 200, true),
        (500, 200, true),
        (300, 450, true),
        (500, 200, false),
    ] {
        world
            .fill::<Wall>(Bounds::new([x, 150], [x, end]), is_wall)
            .unwrap();
        assert_equals_new(paths.sync(&world).unwrap(), 0);
    }
}

fn assert_equals_new(map: &NavMap, seed: u64) {
    let repaired = map.jumps.as_ref().unwrap();
    let new = JumpGraph::build(&map.grid, &map.links).unwrap();
    assert_eq!(
        repaired.corners.len() - repaired.free.len(),
        new.corners.len()
    );
    for at in new.corners.iter().map(|corner| new.unpack(corner.at)) {
        assert_eq!(
            describe(repaired, at),
            describe(&new, at),
            "seed {seed}, {at:?}"
        );
    }
    let used: usize = repaired.corners.iter().map(|it| it.edge_count()).sum();
    assert_eq!(used + repaired.garbage, repaired.edges.len());
}
