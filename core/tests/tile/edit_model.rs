//! Random batches against a tile-by-tile model of both the conflict rule and the outcome.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use tierra_core::tile::{
    Batch, Bounds, ChunkKey, Coord, Domain, EditError, Execution, Field, Op, PlanError, Shape,
    Ticket, World, WritePolicy,
};

use crate::support::{Ground, Height, Water, natural_height, random_area, random_shape, sparse};

/// Mixes a neighbourhood of one field into the other, so that any change of order shows.
#[derive(Clone, Debug)]
struct Stir {
    domain: Domain,
    tiles: Vec<Coord>,
    margin: u32,
    /// 0 writes `Height` from `Water`; 1 is the reverse.
    target: usize,
    policy: WritePolicy,
    salt: u32,
}

fn mix(old: u32, salt: u32, around: impl Iterator<Item = u32>) -> u32 {
    around.fold(old.wrapping_mul(31) ^ salt, |sum, value| {
        sum.rotate_left(3).wrapping_add(value)
    })
}

impl Stir {
    fn random(rng: &mut Rng, shape: Shape, resident: &[ChunkKey], all_ordered: bool) -> Self {
        let of_chunks = |keys: &[ChunkKey]| -> Vec<Coord> {
            let inside = |at: &Coord| keys.contains(&shape.chunk_of(*at).unwrap());
            shape.bounds().tiles().filter(inside).collect()
        };
        let area = random_area(rng, shape.bounds());
        let (domain, tiles) = match rng.u8(..10) {
            0 => (Domain::Resident, of_chunks(resident)),
            1 | 2 => {
                let mut keys: Vec<_> = shape.chunks_in(area).filter(|_| rng.bool()).collect();
                keys.extend(keys.first().copied());
                rng.shuffle(&mut keys);
                (Domain::Chunks(keys.clone()), of_chunks(&keys))
            }
            _ => (Domain::Area(area), area.tiles().collect()),
        };
        let policy = if all_ordered || rng.bool() {
            WritePolicy::Ordered
        } else {
            WritePolicy::Exclusive
        };
        Self {
            domain,
            tiles,
            margin: rng.u32(..3),
            target: rng.usize(..2),
            policy,
            salt: rng.u32(..),
        }
    }

    fn reads(&self, shape: Shape) -> HashSet<Coord> {
        let around = self
            .tiles
            .iter()
            .flat_map(|&at| Bounds::tile(at).grown(self.margin).tiles());
        around.filter(|&at| shape.contains(at)).collect()
    }

    fn conflicts(&self, other: &Self, shape: Shape) -> bool {
        let hits = |a: &Self, b: &Self| {
            let used = if a.target == b.target {
                b.tiles.iter().copied().collect()
            } else {
                b.reads(shape)
            };
            a.tiles.iter().any(|at| used.contains(at))
        };
        [self.policy, other.policy].contains(&WritePolicy::Exclusive)
            && (hits(self, other) || hits(other, self))
    }

    fn push<R, W>(&self, batch: &mut Batch<Ground>) -> Ticket<u64>
    where
        R: Field<Schema = Ground, Value = u32>,
        W: Field<Schema = Ground, Value = u32>,
    {
        let (margin, salt) = (self.margin, self.salt);
        let op = Op::new("stir", self.domain.clone())
            .margin(margin)
            .policy(self.policy);
        batch.push(
            op.reads::<R>()
                .writes::<W>()
                .run(move |area, source, mut target| {
                    for (at, value) in area.tiles().zip(target.iter_mut()) {
                        let around = Bounds::tile(at).grown(margin).tiles();
                        *value = mix(
                            *value,
                            salt,
                            around.filter_map(|near| source.get(near).ok()),
                        );
                    }
                    area.tile_count()
                }),
        )
    }
}

#[test]
fn batches_equal_the_model_on_any_number_of_threads() {
    let (mut accepted, mut rejected) = (0, 0);
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let (shape, is_sparse, all_ordered) = (random_shape(rng), rng.bool(), rng.bool());
        let resident: Vec<_> = shape
            .chunk_keys()
            .filter(|_| !is_sparse || rng.bool())
            .collect();
        let stirs: Vec<_> = (0..rng.usize(1..7))
            .map(|_| Stir::random(rng, shape, &resident, all_ordered))
            .collect();

        // Only what the batch loads, and what was resident before, can be read.
        let loading = stirs.iter().filter(|stir| stir.domain != Domain::Resident);
        let loaded = loading
            .flat_map(|stir| stir.reads(shape))
            .filter_map(|at| shape.chunk_of(at));
        let known: HashSet<_> = loaded.chain(resident.iter().copied()).collect();
        let tiles = shape
            .bounds()
            .tiles()
            .filter(|&at| known.contains(&shape.chunk_of(at).unwrap()));
        let mut model: HashMap<_, _> = tiles
            .map(|at| (at, [if is_sparse { natural_height(at) } else { 0 }, 0]))
            .collect();
        for stir in &stirs {
            for &at in &stir.tiles {
                let around = Bounds::tile(at).grown(stir.margin).tiles();
                let around = around.filter_map(|near| Some(model.get(&near)?[1 - stir.target]));
                model.get_mut(&at).unwrap()[stir.target] =
                    mix(model[&at][stir.target], stir.salt, around);
            }
        }
        let conflict =
            (0..stirs.len()).any(|a| (0..a).any(|b| stirs[a].conflicts(&stirs[b], shape)));

        let [serial, parallel] = [Execution::Serial, Execution::Parallel].map(|execution| {
            let mut world = if is_sparse {
                sparse(shape, 2000)
            } else {
                World::dense(shape).unwrap()
            };
            for &key in &resident {
                world.load(key).unwrap();
            }
            let (before, mut batch) = (world.version(), Batch::new());
            let push = |stir: &Stir| match stir.target {
                0 => stir.push::<Water, Height>(&mut batch),
                _ => stir.push::<Height, Water>(&mut batch),
            };
            let tickets: Vec<_> = stirs.iter().map(push).collect();
            match batch.apply(&mut world, execution) {
                Err(EditError::Rejected(PlanError::Conflict(found))) => {
                    assert!(
                        stirs[found.first.index].conflicts(&stirs[found.second.index], shape),
                        "seed {seed}"
                    );
                    assert_eq!(world.version(), before);
                    rejected += 1;
                }
                outcome => {
                    outcome.unwrap();
                    assert!(!conflict, "seed {seed}");
                    for at in shape.bounds().tiles() {
                        let found = world
                            .get::<Height>(at)
                            .ok()
                            .zip(world.get::<Water>(at).ok());
                        assert_eq!(
                            found.map(Into::into),
                            model.get(&at).copied(),
                            "seed {seed}"
                        );
                    }
                    for (stir, ticket) in stirs.iter().zip(tickets) {
                        let results = ticket.take().unwrap();
                        assert!(results.is_sorted_by(|a, b| a.0 < b.0));
                        assert_eq!(
                            results.iter().map(|result| result.1).sum::<u64>(),
                            stir.tiles.len() as u64
                        );
                    }
                    accepted += 1;
                }
            }
            world.changes_since(before).unwrap().collect::<Vec<_>>()
        });
        assert_eq!(serial, parallel);
    }
    assert!(
        accepted > 200 && rejected > 200,
        "{accepted} and {rejected}"
    );
}
