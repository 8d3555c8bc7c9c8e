//! Turns declarations into jobs, one per operation and chunk.

use std::ops::Range;

use super::hazards::{self, Access};
use super::{
    Batch, Conflict, Declaration, Domain, Execution, OpName, PlanError, WritePolicy, execute,
};
use crate::tile::{Bounds, ChunkKey, FieldMask, Schema, TileError, World};

/// A [`Batch`] that passed its checks. It borrows the world, so it cannot go stale.
#[derive(Debug)]
#[must_use = "a plan does nothing until it is executed"]
pub struct Plan<'a, S: Schema> {
    batch: &'a mut Batch<S>,
    world: &'a mut World<S>,
    layout: Layout,
    /// The chunks that a sparse world must hold together, in key order.
    needed: Vec<ChunkKey>,
}

/// The jobs of a batch.
#[derive(Debug, Default)]
pub(super) struct Layout {
    /// Each job's chunk and area; those of one operation are adjacent, and in key order.
    pub(super) parts: Vec<(ChunkKey, Bounds)>,
    /// The operations, by stage and then by their place in the queue.
    pub(super) steps: Vec<Step>,
}

#[derive(Debug)]
pub(super) struct Step {
    /// No operation of a stage writes a slice that another of the same stage uses.
    pub(super) stage: usize,
    pub(super) operation: usize,
    pub(super) parts: Range<usize>,
}

impl<'a, S: Schema> Plan<'a, S> {
    pub(super) fn new(batch: &'a mut Batch<S>, world: &'a mut World<S>) -> Result<Self, PlanError> {
        let mut planner = Planner {
            world,
            layout: Layout {
                parts: Vec::with_capacity(batch.len()),
                steps: Vec::with_capacity(batch.len()),
            },
            accesses: Vec::with_capacity(batch.len()),
            unloaded_margins: Vec::new(),
            needed: Vec::new(),
        };
        for (index, declaration) in batch.declarations().enumerate() {
            planner.add(index, declaration)?;
        }
        planner.needed.sort_unstable();
        planner.needed.dedup();
        planner.add_unloaded_margins();
        let Planner {
            mut layout,
            accesses,
            needed,
            ..
        } = planner;

        // The jobs of one operation write different chunks, and never read what they write.
        if batch.len() > 1 {
            let stages =
                hazards::stages(&accesses, batch.len(), S::FIELDS.len()).map_err(|overlap| {
                    let name = |index: usize| name(index, &batch.operations[index].declaration);
                    PlanError::Conflict(Conflict {
                        first: name(overlap.first),
                        second: name(overlap.second),
                        field: S::FIELDS[overlap.field].name,
                        tiles: overlap.tiles,
                    })
                })?;
            layout
                .steps
                .iter_mut()
                .zip(stages)
                .for_each(|(step, stage)| step.stage = stage);
            layout.steps.sort_by_key(|step| step.stage);
        }

        check_capacity(world, world.room_for(needed.iter().copied()))?;
        Ok(Self {
            batch,
            world,
            layout,
            needed,
        })
    }

    /// The number of calls to operations' code: one per operation and chunk.
    pub fn job_count(&self) -> usize {
        self.layout.parts.len()
    }

    /// The number of rounds. Jobs of one round can run side by side; operations that share a
    /// chunk's field, which one of them writes, are in different rounds.
    pub fn stage_count(&self) -> usize {
        self.layout.steps.last().map_or(0, |step| step.stage + 1)
    }

    /// Loads the chunks that are absent, runs every operation and empties the batch.
    ///
    /// If a chunk cannot be loaded, no tile is written and the batch is kept. If an operation
    /// panics, what was written until then stays and is recorded, and the rest is discarded.
    pub fn execute(self, execution: Execution) -> Result<(), TileError> {
        self.world.load_together(self.needed.iter().copied())?;
        let mut operations = std::mem::take(&mut self.batch.operations);
        execute::run(self.world, &mut operations, &self.layout, execution);
        operations.clear();
        self.batch.operations = operations;
        Ok(())
    }
}

struct Planner<'a, S: Schema> {
    world: &'a World<S>,
    layout: Layout,
    /// In the order of the queue.
    accesses: Vec<Access>,
    /// Reads around `Domain::Resident`, not yet cut into chunks.
    unloaded_margins: Vec<Access>,
    needed: Vec<ChunkKey>,
}

impl<S: Schema> Planner<'_, S> {
    fn add(&mut self, operation: usize, declaration: &Declaration) -> Result<(), PlanError> {
        let first = self.layout.parts.len();
        let area = self.add_parts(operation, declaration)?;
        let parts = first..self.layout.parts.len();
        let Declaration {
            reads,
            writes,
            margin,
            ..
        } = *declaration;
        let ordered = declaration.policy == WritePolicy::Ordered;

        for part in parts.clone() {
            let (chunk, tiles) = self.layout.parts[part];
            self.add_access(Access {
                chunk,
                tiles,
                operation,
                reads,
                writes,
                ordered,
            });
        }
        if margin > 0 && !reads.is_empty() {
            for reach in self.reaches(area, parts.clone(), margin) {
                let writes = FieldMask::NONE;
                let access = Access {
                    chunk: self.layout.parts[first].0,
                    tiles: reach,
                    operation,
                    reads,
                    writes,
                    ordered,
                };
                if declaration.domain == Domain::Resident {
                    self.unloaded_margins.push(access);
                } else {
                    check_capacity(self.world, self.world.shape().chunk_count_in(reach))?;
                    for chunk in self.world.shape().chunks_in(reach) {
                        self.add_access(Access {
                            chunk,
                            tiles: self.world.part_of(chunk, reach),
                            ..access
                        });
                    }
                }
            }
        }
        self.layout.steps.push(Step {
            stage: 0,
            operation,
            parts,
        });
        Ok(())
    }

    fn add_access(&mut self, access: Access) {
        if self.world.is_sparse() {
            self.needed.push(access.chunk);
        }
        self.accesses.push(access);
    }

    /// Adds the margins that load nothing. They matter only in chunks that the batch holds.
    fn add_unloaded_margins(&mut self) {
        let (world, shape) = (self.world, self.world.shape());
        for margin in &self.unloaded_margins {
            let within = |chunk| {
                let tiles = shape.chunk_bounds(chunk)?.intersection(margin.tiles)?;
                Some(Access {
                    chunk,
                    tiles,
                    ..*margin
                })
            };
            if world.is_sparse() && shape.chunk_count_in(margin.tiles) > self.needed.len() as u64 {
                self.accesses
                    .extend(self.needed.iter().copied().filter_map(within));
            } else {
                self.accesses
                    .extend(shape.chunks_in(margin.tiles).filter_map(within));
            }
        }
        if !self.unloaded_margins.is_empty() {
            self.accesses.sort_by_key(|access| access.operation);
        }
    }

    /// Adds the domain's part of each chunk, and returns the domain if it is one box.
    fn add_parts(
        &mut self,
        operation: usize,
        declaration: &Declaration,
    ) -> Result<Option<Bounds>, PlanError> {
        let (world, shape) = (self.world, self.world.shape());
        let parts = &mut self.layout.parts;
        let mut keys = match &declaration.domain {
            &Domain::Area(area) => {
                let chunk_of = |at| {
                    let outside = || PlanError::OutOfBounds {
                        operation: name(operation, declaration),
                        at,
                    };
                    shape.chunk_of(at).ok_or_else(outside)
                };
                let first = chunk_of(area.min())?;
                if first == chunk_of(area.max())? {
                    parts.push((first, area));
                } else {
                    check_capacity(world, shape.chunk_count_in(area))?;
                    parts.extend(
                        shape
                            .chunks_in(area)
                            .map(|key| (key, world.part_of(key, area))),
                    );
                }
                return Ok(Some(area));
            }
            Domain::Chunks(keys) => keys.clone(),
            Domain::Resident => world.chunks().map(|chunk| chunk.key()).collect(),
        };
        keys.sort_unstable();
        keys.dedup();
        for &chunk in &keys {
            let outside = || PlanError::NoSuchChunk {
                operation: name(operation, declaration),
                chunk,
            };
            parts.push((chunk, shape.chunk_bounds(chunk).ok_or_else(outside)?));
        }
        Ok((keys.len() as u64 == shape.chunk_count()).then(|| shape.bounds()))
    }

    /// Boxes that cover everything within `margin` of the parts.
    fn reaches(&self, area: Option<Bounds>, parts: Range<usize>, margin: u32) -> Vec<Bounds> {
        match area {
            Some(area) => vec![area.grown(margin)],
            None => {
                let grown = self.layout.parts[parts]
                    .iter()
                    .map(|(_, tiles)| tiles.grown(margin));
                let mut reaches: Vec<Bounds> = Vec::new();
                // Neighbours in a row join exactly, which keeps a wide margin from costing its
                // whole square for every chunk.
                for reach in grown {
                    match reaches.last_mut() {
                        Some(last) if in_one_run(*last, reach) => *last = last.union(reach),
                        _ => reaches.push(reach),
                    }
                }
                reaches
            }
        }
    }
}

/// Whether two boxes overlap along x and are equal along y and z.
fn in_one_run(a: Bounds, b: Bounds) -> bool {
    let section = |tiles: Bounds| [tiles.min().y, tiles.max().y, tiles.min().z, tiles.max().z];
    section(a) == section(b) && a.intersection(b).is_some()
}

fn name(index: usize, declaration: &Declaration) -> OpName {
    OpName {
        index,
        name: declaration.name().to_owned(),
    }
}

fn check_capacity<S: Schema>(world: &World<S>, needed: u64) -> Result<(), PlanError> {
    let capacity = world.chunk_capacity();
    if needed > capacity as u64 {
        Err(PlanError::OverBudget { needed, capacity })
    } else {
        Ok(())
    }
}
