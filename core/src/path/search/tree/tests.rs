//! A saved field or search goes on exactly as its original does.

use fastrand::Rng;

use crate::path::{
    DistanceField, Goal, LiveSearch, MovementClass, Moves, Passable, Pathfinder, Progress,
};
use crate::tile::{Coord, MemoryStore, Shape, World, schema};

schema! { struct Terrain { Wall: bool, Toll: u8 } }

fn through_bytes<T: serde::Serialize + serde::de::DeserializeOwned>(saved: T) -> T {
    postcard::from_bytes(&postcard::to_stdvec(&saved).unwrap()).unwrap()
}

/// One side is never saved, and its map is synced after every edit. The other is saved at every
/// tick, and meets a map that was compiled afresh.
#[test]
fn saving_and_extra_syncs_change_no_result_and_no_work() {
    let mut outrun = 0;
    for seed in 0..36 {
        let mut rng = Rng::with_seed(seed);
        let shape = Shape::flat([70, 40], [16, 8]).unwrap();
        let mut world = match seed % 3 {
            0 => World::<Terrain>::sparse(shape, 1 << 24, MemoryStore::new()).unwrap(),
            _ => World::dense(shape).unwrap(),
        };
        for at in shape.bounds().tiles() {
            world.set::<Toll>(at, rng.u8(1..5)).unwrap();
            world.set::<Wall>(at, rng.u8(..8) == 0).unwrap();
        }
        let moves = [Moves::Four, Moves::Eight][seed as usize % 2];
        let mut class = MovementClass::new(moves, !Passable::is::<Wall>());
        if seed % 5 > 0 {
            class = class.cost::<Toll>();
        }
        let tile = |rng: &mut Rng| Coord::flat(rng.i32(0..70), rng.i32(0..40));
        let (start, end) = (Coord::flat(1, 1), Coord::flat(66, 37));
        let goal = match seed % 4 {
            0 => Goal::nearest((0..150).map(|_| tile(&mut rng))),
            1 => Goal::beside(end),
            _ => end.into(),
        };
        let mut paths = Pathfinder::new(&world, class.clone()).unwrap();
        let mut fields = [0; 2].map(|_| DistanceField::new(&goal));
        let mut searches = [0; 2].map(|_| LiveSearch::new());
        searches.iter_mut().for_each(|it| it.begin(start, &goal));
        for _ in 0..70 {
            for _ in 0..rng.u8(..6) {
                let near = [start, end][rng.usize(..2)].offset([rng.i32(1..3), rng.i32(0..2), 0]);
                let (at, other) = (tile(&mut rng), tile(&mut rng));
                match rng.u8(..12) {
                    0 if world.is_sparse() => _ = world.evict(shape.chunk_of(at).unwrap()),
                    1 if seed % 7 == 0 => _ = paths.add_portal(at, other, 9),
                    2 => {
                        let first = paths.portals().next();
                        first.map(|(from, to, _)| paths.remove_portal(from, to));
                    }
                    3..7 => world.set::<Toll>(near, rng.u8(1..9)).unwrap(),
                    _ => world.set::<Wall>(at, rng.u8(..3) == 0).unwrap(),
                }
                paths.sync(&world).unwrap();
            }
            let mut fresh = Pathfinder::new(&world, class.clone()).unwrap();
            for (from, to, cost) in paths.portals() {
                fresh.add_portal(from, to, cost).unwrap();
            }
            fields[1] = DistanceField::load(goal.clone(), through_bytes(fields[1].save())).unwrap();
            searches[1] =
                LiveSearch::load(start, goal.clone(), through_bytes(searches[1].save())).unwrap();
            let (budget, probes) = (rng.u64(..400), [0; 30].map(|_| tile(&mut rng)));
            let maps = [paths.sync(&world).unwrap(), fresh.sync(&world).unwrap()];
            let [kept, loaded] = [0, 1].map(|side| {
                let (map, field, search) = (maps[side], &mut fields[side], &mut searches[side]);
                (
                    (search.resume(map, budget), search.work()),
                    (field.repair(map, budget), field.is_whole(), field.missing()),
                    probes.map(|at| (field.distance(map, at), field.next_step(map, at))),
                    field.walkable_from(map, probes[0], 500),
                )
            });
            assert_eq!(kept, loaded, "seed {seed}");
            outrun += u32::from(matches!(kept.0.0, Progress::Outrun(_)));
        }
    }
    assert!(outrun > 0, "no edit was ever postponed");
}
