//! Saves of rough maps and searches, which only this crate can make.

use fastrand::Rng;

use super::{RoughMap, RoughOutcome, RoughSearch};
use crate::path::{Goal, MovementClass, Moves, NavMap, Passable, Pathfinder};
use crate::tile::{Coord, Shape, World, schema};

schema! { struct Ground { Toll: u8 } }

/// A world with walls, costs and portals, and a stream of edits and queries.
struct Game {
    rng: Rng,
    world: World<Ground>,
    paths: Pathfinder<Ground>,
    dearest: u8,
}

impl Game {
    fn new(seed: u64) -> Self {
        let (moves, size) = [
            (Moves::Four, [90, 60, 1]),
            (Moves::Eight, [70, 80, 1]),
            (Moves::Six, [40, 20, 6]),
        ][seed as usize % 3];
        let world = World::dense(Shape::new(size, [16, 16, 2]).unwrap()).unwrap();
        let class = MovementClass::new(moves, Passable::all([])).cost::<Toll>();
        let mut game = Self {
            rng: Rng::with_seed(seed),
            paths: Pathfinder::new(&world, class).unwrap(),
            world,
            dearest: [1, 9][seed as usize % 2],
        };
        for at in game.world.shape().bounds().tiles() {
            game.edit(at);
        }
        for _ in 0..seed % 5 {
            let (from, to) = (game.tile(), game.tile());
            game.paths.add_portal(from, to, 3).unwrap();
        }
        game
    }

    fn tile(&mut self) -> Coord {
        let size = self.world.shape().size();
        size.map(|side| self.rng.u32(..side) as i32).into()
    }

    fn edit(&mut self, at: Coord) {
        let toll = self.rng.u8(1..=self.dearest) * u8::from(self.rng.u8(..8) > 0);
        self.world.set::<Toll>(at, toll).unwrap();
    }

    fn query(&mut self) -> (Coord, Goal) {
        let goal = match self.rng.u8(..4) {
            0 => Goal::beside(self.tile()),
            1 => Goal::nearest([self.tile(), self.tile()]),
            _ => self.tile().into(),
        };
        (self.tile(), goal)
    }

    fn map(&mut self) -> &NavMap {
        self.paths.sync(&self.world).unwrap()
    }
}

fn encode(rough: &RoughMap, search: &RoughSearch) -> Vec<u8> {
    postcard::to_stdvec(&(rough.save(), search.save())).unwrap()
}

fn decode(bytes: &[u8]) -> Option<(RoughMap, RoughSearch)> {
    let (rough, search) = postcard::from_bytes(bytes).ok()?;
    Some((RoughMap::load(rough).ok()?, RoughSearch::load(search).ok()?))
}

#[test]
fn a_run_that_is_saved_and_loaded_at_any_point_goes_on_exactly() {
    for mut game in (0..6).map(Game::new) {
        let mut runs = [0; 2].map(|_| (RoughMap::new(), RoughSearch::new()));
        let mut is_answered = true;
        for _ in 0..400 {
            if is_answered {
                let (start, goal) = game.query();
                runs.iter_mut().for_each(|run| run.1.begin(start, &goal));
            }
            // An edit that neither run has seen at the save, and which may be undone after it.
            let at = game.tile();
            let old = game.world.get::<Toll>(at).unwrap();
            game.edit(at);
            game.map();
            if game.rng.u8(..8) == 0 {
                let bytes = encode(&runs[1].0, &runs[1].1);
                assert_eq!(bytes, encode(&runs[0].0, &runs[0].1));
                runs[1] = decode(&bytes).unwrap();
            }
            if game.rng.u8(..8) > 0 {
                game.world.set::<Toll>(at, old).unwrap();
            }
            let (budget, is_idle) = (1 << game.rng.u8(3..10), game.rng.u8(..6) == 0);
            let map = game.map();
            let [kept, loaded] = runs.each_mut().map(|(rough, search)| {
                let prepared = is_idle.then(|| rough.prepare(map, 8 * budget));
                (prepared, search.resume(rough, map, budget), search.work())
            });
            assert_eq!(kept, loaded);
            is_answered = kept.1 != RoughOutcome::OutOfBudget;
        }
    }
}

#[test]
fn a_damaged_save_is_refused_or_still_gives_paths_that_can_be_walked() {
    let (mut refused, mut walked) = (0, 0);
    for mut game in (0..6).map(Game::new) {
        let (mut rough, mut search) = (RoughMap::new(), RoughSearch::new());
        for _ in 0..80 {
            let (start, goal) = game.query();
            let budget = game.rng.u64(..150);
            rough.prepare(game.map(), 10 * budget);
            search.begin(start, &goal);
            search.resume(&mut rough, game.map(), budget);
            let mut bytes = encode(&rough, &search);
            let of_search = postcard::to_stdvec(&search.save()).unwrap().len();
            let first = [0, bytes.len() - of_search][game.rng.usize(..2)];
            let place = game.rng.usize(first..bytes.len());
            bytes[place] ^= 1 << game.rng.u8(..8);
            let Some((mut rough, mut search)) = decode(&bytes) else {
                refused += 1;
                continue;
            };
            let map = game.map();
            match search.resume(&mut rough, map, 1 << 20) {
                RoughOutcome::Found(path, _) => {
                    assert_eq!(map.cost_of(&path), Some(path.cost()));
                    walked += 1;
                }
                outcome => assert_ne!(outcome, RoughOutcome::OutOfBudget),
            }
            assert!(rough.prepare(map, 1 << 20) < 1 << 20);
        }
    }
    assert!(refused > 20 && walked > 20, "{refused} and {walked}");
}

#[test]
fn a_save_takes_about_a_byte_for_each_tile() {
    let mut game = Game::new(1);
    let mut rough = RoughMap::new();
    rough.prepare(game.map(), u64::MAX);
    let bytes = encode(&rough, &RoughSearch::new()).len();
    assert!(bytes < 70 * 80, "{bytes}");
}
