//! Ours and other crates behind one interface: four-way, on one thread, giving every tile of a path.

use hierarchical_pathfinding::prelude::{ManhattanNeighborhood, PathCache, PathCacheConfig};
use tierra::path::Cost;
use tierra_bench::board::timed;
use tierra_bench::path::{Baseline, Query, Workload};

/// Gives the tiles of a path after its start.
pub type Router<'a> = Box<dyn FnMut(Query) -> Vec<[i32; 2]> + 'a>;
pub type Prepare = fn(&Workload) -> Router<'_>;

pub const ALL: [(&str, Prepare); 5] = [
    ("tierra", ours),
    ("fast_paths", contraction_hierarchy),
    ("hierarchical_pathfinding, chunks of 8", hpa::<8>),
    ("hierarchical_pathfinding, chunks of 16", hpa::<16>),
    ("hierarchical_pathfinding, chunks of 32", hpa::<32>),
];

/// Prepares a router, and prints what that took and how its paths compare with the cheapest.
pub fn check(workload: &Workload, prepare: Prepare) -> Router<'_> {
    let (mut route, time) = timed(|| prepare(workload));
    let (baseline, mut least, mut walked) = (Baseline::new(workload), 0, 0);
    for &(start, goal) in &workload.queries {
        let tiles = route((start, goal));
        assert_eq!(tiles.last().unwrap_or(&start), &goal);
        walked += tiles
            .iter()
            .map(|&at| u64::from(workload.cost(at.into())))
            .sum::<u64>();
        least += baseline.find(start, goal).map_or(0, Cost::units) / Cost::STRAIGHT.units();
    }
    assert!(walked >= least);
    let stretch = walked as f64 / least as f64;
    eprintln!("\nprepared in {time:.2?}; paths cost {stretch:.3} of the least");
    route
}

fn ours(workload: &Workload) -> Router<'_> {
    let mut paths = workload.prepare_all();
    Box::new(move |(start, goal)| {
        let outcome = paths
            .find(&workload.world, start, goal)
            .expect("the map is small");
        let tiles = outcome.path().into_iter().flatten();
        tiles.skip(1).map(|at| [at.x, at.y]).collect()
    })
}

fn contraction_hierarchy(workload: &Workload) -> Router<'_> {
    let width = workload.world.shape().size()[0] as usize;
    let node = move |[x, y]: [i32; 2]| y as usize * width + x as usize;
    let mut input = fast_paths::InputGraph::new();
    for from in workload.world.shape().bounds().tiles() {
        for to in [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]].map(|by| from.offset(by)) {
            if workload.cost(from) != 0 && workload.cost(to) != 0 {
                input.add_edge(
                    node([from.x, from.y]),
                    node([to.x, to.y]),
                    workload.cost(to).into(),
                );
            }
        }
    }
    input.freeze();
    let graph = fast_paths::prepare(&input);
    let mut calculator = fast_paths::create_calculator(&graph);
    Box::new(move |(start, goal)| {
        let path = calculator.calc_path(&graph, node(start), node(goal));
        let nodes = path.iter().flat_map(|it| it.get_nodes()).skip(1);
        nodes
            .map(|it| [(it % width) as i32, (it / width) as i32])
            .collect()
    })
}

fn hpa<const CHUNK: usize>(workload: &Workload) -> Router<'_> {
    let [width, height, _] = workload.world.shape().size().map(|side| side as usize);
    let tiles = workload.world.shape().bounds().tiles();
    let costs: Vec<u8> = tiles.map(|at| workload.cost(at)).collect();
    let cost = move |(x, y): (usize, usize)| match costs[y * width + x] {
        0 => -1,
        cost => isize::from(cost),
    };
    let (moves, config) = (
        ManhattanNeighborhood::new(width, height),
        PathCacheConfig::with_chunk_size(CHUNK),
    );
    let cache = PathCache::new((width, height), &cost, moves, config);
    Box::new(move |(start, goal)| {
        let point = |[x, y]: [i32; 2]| (x as usize, y as usize);
        let path = cache.find_path(point(start), point(goal), &cost);
        path.into_iter()
            .flatten()
            .map(|(x, y)| [x as i32, y as i32])
            .collect()
    })
}
