//! Runs a plan, stage by stage.
//!
//! Each job takes the slices that it writes out of the world, by pointer, and the world is then
//! shared among all jobs for reading. No thread can reach another's slices, and no `unsafe` is
//! needed to say so.

use smallvec::{SmallVec, smallvec};

use super::operation::{Output, Queued};
use super::plan::Layout;
use crate::tile::view::{Reading, Writing, Written};
use crate::tile::{Bounds, ChunkKey, FieldMask, Schema, World, columns};

/// Where a batch's jobs run. The results, versions and change record are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Execution {
    /// On the calling thread.
    #[default]
    Serial,
    /// On the current rayon pool, or on the calling thread without the `threads` feature.
    Parallel,
}

struct Job<S: Schema> {
    operation: usize,
    key: ChunkKey,
    slot: usize,
    area: Bounds,
    first_tile: usize,
    writes: FieldMask,
    lent: S::Columns,
    written: SmallVec<[Written; 1]>,
    output: Option<Output>,
}

impl<S: Schema> Job<S> {
    fn new(
        world: &World<S>,
        operation: usize,
        writes: FieldMask,
        (key, area): (ChunkKey, Bounds),
    ) -> Self {
        Self {
            operation,
            key,
            slot: world.slot(key).expect("the plan's chunks were loaded"),
            area,
            first_tile: 0,
            writes,
            lent: S::Columns::default(),
            written: smallvec![None; writes.len()],
            output: None,
        }
    }

    fn run(&mut self, world: &World<S>, operations: &[Queued<S>]) {
        let (operation, chunk, area) = (
            &operations[self.operation],
            &world.chunks[self.slot],
            self.area,
        );
        let reading = Reading {
            world,
            chunk,
            area,
            reach: area.grown(operation.declaration.margin),
        };
        let writing = Writing {
            split: S::split(&mut self.lent),
            written: self.written.iter_mut(),
            chunk: chunk.bounds(),
            area,
        };
        self.output = Some(operation.work.run(reading, writing));
    }
}

/// Gives the slices back and records the writes when it is dropped, so also after a panic.
struct Loan<'a, S: Schema> {
    world: &'a mut World<S>,
    jobs: &'a mut Vec<Job<S>>,
}

impl<'a, S: Schema> Loan<'a, S> {
    /// Scattered edits in a large world miss the cache twice each: on the chunk and on the tile.
    /// Two short loops let those misses overlap, instead of each job waiting for its own.
    fn new(world: &'a mut World<S>, jobs: &'a mut Vec<Job<S>>) -> Self {
        for job in jobs.iter_mut() {
            let chunk = &mut world.chunks[job.slot];
            columns::swap::<S>(&mut chunk.data.columns, &mut job.lent, job.writes);
            job.first_tile = chunk.bounds().index(job.area.min());
            std::hint::black_box(chunk.version);
        }
        for job in jobs.iter() {
            columns::touch::<S>(&job.lent, job.first_tile);
        }
        Self { world, jobs }
    }

    fn run(&mut self, operations: &[Queued<S>], execution: Execution) {
        let world = &*self.world;
        match execution {
            #[cfg(feature = "threads")]
            Execution::Parallel if self.jobs.len() > 1 => {
                use rayon::prelude::*;
                self.jobs
                    .par_iter_mut()
                    .for_each(|job| job.run(world, operations));
            }
            _ => self
                .jobs
                .iter_mut()
                .for_each(|job| job.run(world, operations)),
        }
    }
}

impl<S: Schema> Drop for Loan<'_, S> {
    fn drop(&mut self) {
        for job in self.jobs.iter_mut() {
            columns::swap::<S>(
                &mut self.world.chunks[job.slot].data.columns,
                &mut job.lent,
                job.writes,
            );
            for &(field, tiles) in job.written.iter().flatten() {
                self.world.record_write(job.slot, tiles, field);
            }
        }
    }
}

pub(super) fn run<S: Schema>(
    world: &mut World<S>,
    operations: &mut [Queued<S>],
    layout: &Layout,
    execution: Execution,
) {
    let mut jobs = Vec::new();
    for stage in layout.steps.chunk_by(|a, b| a.stage == b.stage) {
        jobs.clear();
        jobs.reserve(stage.iter().map(|step| step.parts.len()).sum());
        for step in stage {
            let declaration = &operations[step.operation].declaration;
            // Nothing can look between here and the writes, and a panic cannot lose the mark.
            if !step.parts.is_empty() {
                world.raise(declaration.dirty);
            }
            let parts = layout.parts[step.parts.clone()].iter();
            jobs.extend(
                parts.map(|&part| Job::new(world, step.operation, declaration.writes, part)),
            );
        }
        Loan::new(world, &mut jobs).run(operations, execution);

        let mut rest = jobs.as_mut_slice();
        for step in stage {
            let (own, later) = rest.split_at_mut(step.parts.len());
            rest = later;
            let mut outputs = own
                .iter_mut()
                .filter_map(|job| Some((job.key, job.output.take()?)));
            operations[step.operation].work.deliver(&mut outputs);
        }
    }
}
