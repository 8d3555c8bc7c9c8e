//! Tasks in fixed phases.

use std::fmt;
use std::time::Duration;

use super::{Task, TaskFailure, TaskState};
use crate::tile::{Schema, World};

/// The parts of a tick, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// Take in commands, and stream chunks.
    Input,
    /// Game logic, which queues edits.
    Simulate,
    /// Apply the queued edits.
    Edit,
    /// Update whatever is derived from the tiles.
    Derive,
    /// Publish deltas.
    Publish,
}

/// What a [`Schedule`] or a [`Cadence`](super::Cadence) can report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScheduleError {
    /// The period is zero, or not above the offset.
    #[error("a period of {period} ticks must be greater than its offset of {offset}")]
    Period {
        /// The period that was given.
        period: u32,
        /// The offset that was given.
        offset: u32,
    },
    /// The schedule has a task of this name already.
    #[error("there is already a task named {0:?}")]
    DuplicateName(String),
    /// This task is in only one of the schedule and the saved state.
    #[error("task {0:?} is not in both the schedule and the saved state")]
    StateMismatch(String),
    /// These tasks failed, in this order. The others ran, and the tick counts.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    Failed(Vec<TaskFailure>),
}

/// What a schedule must remember across a save, as plain data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(
        into = "super::wire::ScheduleState",
        from = "super::wire::ScheduleState"
    )
)]
#[non_exhaustive]
pub struct ScheduleState {
    /// The number of the next tick.
    pub tick: u64,
    /// Each task's name and state.
    pub tasks: Vec<(String, TaskState)>,
}

/// Runs [tasks](Task) by [`Phase`], and within a phase in the order in which they were added.
///
/// A mark that one task raises is seen by later tasks in the same tick, and by earlier ones in the
/// next.
pub struct Schedule<S: Schema, C = ()> {
    tasks: Vec<(Phase, Task<S, C>)>,
    tick: u64,
}

impl<S: Schema, C> Schedule<S, C> {
    /// A schedule with no task, before tick 0.
    pub fn new() -> Self {
        Self {
            tasks: Vec::new(),
            tick: 0,
        }
    }

    /// Adds a task at the end of a phase. It takes on the schedule's tick numbers.
    pub fn add(&mut self, phase: Phase, mut task: Task<S, C>) -> Result<&mut Self, ScheduleError> {
        if self.position(task.name()).is_some() {
            return Err(ScheduleError::DuplicateName(task.name().to_owned()));
        }
        task.state.tick = self.tick;
        let place = self.tasks.partition_point(|(other, _)| *other <= phase);
        self.tasks.insert(place, (phase, task));
        Ok(self)
    }

    /// Takes out the task of this name.
    pub fn remove(&mut self, name: &str) -> Option<Task<S, C>> {
        self.position(name).map(|place| self.tasks.remove(place).1)
    }

    /// The tasks, in the order in which they run.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = (Phase, &Task<S, C>)> {
        self.tasks.iter().map(|(phase, task)| (*phase, task))
    }

    /// How many ticks have run, which is also the number of the next.
    pub fn ticks(&self) -> u64 {
        self.tick
    }

    /// Runs one tick of length `dt`. A task that fails does not stop the others.
    pub fn tick(
        &mut self,
        world: &mut World<S>,
        context: &mut C,
        dt: Duration,
    ) -> Result<(), ScheduleError> {
        let tick = self.tick;
        self.tick = tick.wrapping_add(1);
        let mut failures = Vec::new();
        for tasks in self.tasks.chunk_by_mut(|a, b| a.0 == b.0) {
            crate::trace::span!("tierra::phase", phase = ?tasks[0].0);
            for (_, task) in tasks {
                task.state.tick = tick;
                failures.extend(task.tick(world, context, dt).err());
            }
        }
        if failures.is_empty() {
            Ok(())
        } else {
            Err(ScheduleError::Failed(failures))
        }
    }

    /// Its state, given the world that it runs on.
    pub fn state(&self, world: &World<S>) -> ScheduleState {
        let tasks = self
            .tasks()
            .map(|(_, task)| (task.name().to_owned(), task.state(world)));
        ScheduleState {
            tick: self.tick,
            tasks: tasks.collect(),
        }
    }

    /// [Restores](Task::restore) every task by its name. If the names differ, nothing changes.
    pub fn restore(
        &mut self,
        world: &World<S>,
        state: &ScheduleState,
    ) -> Result<(), ScheduleError> {
        let mut states = vec![None; self.tasks.len()];
        for (name, saved) in &state.tasks {
            let place = self
                .position(name)
                .ok_or_else(|| ScheduleError::StateMismatch(name.clone()))?;
            if states[place].replace(*saved).is_some() {
                return Err(ScheduleError::DuplicateName(name.clone()));
            }
        }
        if let Some(place) = states.iter().position(Option::is_none) {
            return Err(ScheduleError::StateMismatch(
                self.tasks[place].1.name().to_owned(),
            ));
        }
        for ((_, task), saved) in self.tasks.iter_mut().zip(states.into_iter().flatten()) {
            task.restore(world, saved);
        }
        self.tick = state.tick;
        Ok(())
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.tasks.iter().position(|(_, task)| task.name() == name)
    }
}

impl<S: Schema, C> Default for Schedule<S, C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Schema, C> fmt::Debug for Schedule<S, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schedule")
            .field("tick", &self.tick)
            .field("tasks", &self.tasks)
            .finish()
    }
}
