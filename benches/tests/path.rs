//! What pathfinding asks of the heap. One test, because the count is for the whole process.

use tierra::path::{Goal, Method, Searcher};
use tierra_bench::heap::measure;
use tierra_bench::path::{Class, Workload};

#[test]
fn a_warm_search_allocates_nothing_and_a_map_knows_its_size() {
    for class in [Class::Octile, Class::Four, Class::Weighted] {
        let workload = Workload::town(class);
        let (mut paths, heap) = measure(|| workload.prepare());
        let map = paths.sync(&workload.world).unwrap();
        let ratio = map.bytes() as f64 / heap.net_bytes as f64;
        assert!((0.95..=1.0).contains(&ratio), "{class:?}: {ratio}");

        for method in [Method::Fastest, Method::AStar] {
            let mut searcher = Searcher::with_method(method);
            let mut search = || {
                let goals =
                    |&(start, goal)| [(start, Goal::from(goal)), (start, Goal::beside(goal))];
                let queries = workload.queries[..8].iter().flat_map(goals);
                queries
                    .filter(|(start, goal)| searcher.find(map, *start, goal).path().is_some())
                    .count()
            };
            search();
            let (found, heap) = measure(search);
            assert_eq!((found, heap.allocations), (16, 0), "{class:?}, {method:?}");
        }
    }
}
