//! The movement rule as the manual states it, read straight from the world, and Dijkstra over it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use tierra_core::path::{Cost, Goal, Moves, Outcome, Path};
use tierra_core::tile::{Coord, Field, World};

use crate::scene::{Boost, Door, Rules, Stair, Terrain, Toll, Wall};

const STRAIGHT: u64 = Cost::STRAIGHT.units();
const DIAGONAL: u64 = Cost::DIAGONAL.units();

pub struct Oracle<'a> {
    pub world: &'a World<Terrain>,
    pub rules: Rules,
    pub portals: Vec<(Coord, Coord, u16)>,
}

impl Oracle<'_> {
    fn get<F: Field<Schema = Terrain, Value: Default>>(&self, at: Coord) -> F::Value {
        self.world.get::<F>(at).unwrap_or_default()
    }

    /// The cost of entering a tile, if it is passable.
    pub fn toll(&self, at: Coord) -> Option<u64> {
        let open = !self.world.get::<Wall>(at).ok()? || self.get::<Door>(at);
        let toll = if self.rules.weighted {
            self.get::<Toll>(at)
        } else {
            1
        };
        (open && toll > 0).then_some(toll.into())
    }

    /// The passable tiles one ordinary step away, each with the length of the step.
    fn adjacent(&self, at: Coord) -> Vec<(Coord, u64)> {
        let (x, y, z) = ([1, 0, 0], [0, 1, 0], [0, 0, 1]);
        let axes = match (self.rules.moves, self.world.shape().size()) {
            (Moves::Six, _) => vec![x, y, z],
            (_, [1, (2..), (2..)]) => vec![y, z],
            (_, [_, 1, (2..)]) => vec![x, z],
            _ => vec![x, y],
        };
        let both = |axis: [i32; 3]| [axis, axis.map(|v| -v)];
        let open = |at| self.toll(at).is_some();
        let mut steps: Vec<_> = axes
            .iter()
            .flat_map(|&axis| both(axis))
            .map(|by| (at.offset(by), STRAIGHT))
            .collect();
        if self.rules.moves == Moves::Eight {
            for (a, b) in both(axes[0])
                .into_iter()
                .flat_map(|a| both(axes[1]).map(|b| (a, b)))
            {
                if open(at.offset(a)) && open(at.offset(b)) {
                    steps.push((at.offset(a).offset(b), DIAGONAL));
                }
            }
        }
        if self.rules.moves == Moves::Hex {
            for (a, b) in both(axes[0])
                .into_iter()
                .zip(both(axes[1]).into_iter().rev())
            {
                steps.push((at.offset(a).offset(b), STRAIGHT));
            }
        }
        steps.retain(|&(to, _)| open(to));
        steps
    }

    /// The cheapest step to each tile that one step reaches.
    pub fn steps(&self, at: Coord) -> BTreeMap<Coord, u64> {
        let mut steps = BTreeMap::new();
        let mut offer = |to: Coord, cost: u64| {
            if to != at && self.toll(at).is_some() && self.toll(to).is_some() {
                steps
                    .entry(to)
                    .and_modify(|old: &mut u64| *old = cost.min(*old))
                    .or_insert(cost);
            }
        };
        for (to, length) in self.adjacent(at) {
            offer(to, length * self.toll(to).unwrap());
        }
        if let Some(cost) = self.rules.stairs.filter(|_| self.get::<Stair>(at)) {
            for to in [at.offset([0, 0, 1]), at.offset([0, 0, -1])] {
                if self.get::<Stair>(to) {
                    offer(to, u64::from(cost) * STRAIGHT);
                }
            }
        }
        if self.rules.boosts && self.get::<Boost>(at) != 0 {
            offer(
                at.offset([self.get::<Boost>(at).into(), 0, 0]),
                2 * STRAIGHT,
            );
        }
        for &(_, to, cost) in self.portals.iter().filter(|portal| portal.0 == at) {
            offer(to, u64::from(cost) * STRAIGHT);
        }
        steps
    }

    pub fn distances(&self, start: Coord) -> BTreeMap<Coord, u64> {
        let mut done = BTreeMap::new();
        let mut heap = BinaryHeap::from_iter(self.toll(start).map(|_| Reverse((0, start))));
        while let Some(Reverse((cost, at))) = heap.pop() {
            if *done.entry(at).or_insert(cost) == cost && heap.peek() != Some(&Reverse((cost, at)))
            {
                let fresh = self
                    .steps(at)
                    .into_iter()
                    .filter(|(to, _)| !done.contains_key(to));
                heap.extend(fresh.map(|(to, step)| Reverse((cost + step, to))));
            }
        }
        done
    }

    pub fn ends(&self, goal: &Goal) -> Vec<Coord> {
        let tiles = match goal {
            Goal::Tile(at) => vec![*at],
            Goal::Beside(at) => self.adjacent(*at).into_iter().map(|(to, _)| to).collect(),
            Goal::Nearest(tiles) => tiles.to_vec(),
            _ => unreachable!(),
        };
        tiles
            .into_iter()
            .filter(|&at| self.toll(at).is_some())
            .collect()
    }

    pub fn best(&self, distances: &BTreeMap<Coord, u64>, goal: &Goal) -> Option<u64> {
        self.ends(goal)
            .iter()
            .filter_map(|end| distances.get(end).copied())
            .min()
    }

    /// Walks a path, and checks what it says of itself.
    pub fn check_path(&self, path: &Path, start: Coord, goal: &Goal) {
        let tiles: Vec<Coord> = path.tiles().collect();
        let step = |pair: &[Coord]| {
            *self
                .steps(pair[0])
                .get(&pair[1])
                .unwrap_or_else(|| panic!("illegal {pair:?} in {path:?}"))
        };
        assert_eq!(
            tiles.windows(2).map(step).sum::<u64>(),
            path.cost().units(),
            "{path:?}"
        );
        assert_eq!((tiles[0], path.start()), (start, start));
        assert_eq!(
            (tiles.last(), tiles.len()),
            (Some(&path.end()), path.steps() + 1)
        );
        assert!(
            self.ends(goal).contains(&path.end()),
            "{path:?} misses {goal:?}"
        );
    }

    /// Checks an answer for the start that `distances` were measured from.
    pub fn check(
        &self,
        outcome: &Outcome,
        distances: &BTreeMap<Coord, u64>,
        start: Coord,
        goal: &Goal,
    ) {
        let Some(best) = self.best(distances, goal) else {
            let expected = match (self.toll(start), self.ends(goal).len()) {
                (None, _) => Outcome::BlockedStart,
                (_, 0) => Outcome::BlockedGoal,
                _ => Outcome::NoPath,
            };
            return assert_eq!(outcome, &expected, "{start} to {goal:?}");
        };
        let path = outcome
            .path()
            .unwrap_or_else(|| panic!("{start} to {goal:?}: {outcome:?}"));
        self.check_path(path, start, goal);
        assert_eq!(path.cost().units(), best, "{start} to {goal:?}: {path:?}");
    }
}
