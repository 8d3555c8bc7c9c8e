//! One piece of work and the rule for when it runs.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use super::ScheduleError;
use crate::tile::{Dirty, Schema, Version, World};

/// Whatever a task's code reports.
pub type TaskError = Box<dyn std::error::Error + Send + Sync>;

/// A task returned an error. It is still due, and runs again at the next tick.
#[derive(Debug, thiserror::Error)]
#[error("task {task:?} failed at tick {tick}: {source}")]
#[non_exhaustive]
pub struct TaskFailure {
    /// The task's name.
    pub task: String,
    /// The tick's number.
    pub tick: u64,
    /// What its code returned.
    pub source: TaskError,
}

/// When a task runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cadence(Rule);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rule {
    Periodic { period: u32, offset: u32 },
    Dirty(Dirty),
}

impl Cadence {
    /// At every tick.
    pub const EVERY_TICK: Self = Self(Rule::Periodic {
        period: 1,
        offset: 0,
    });

    /// At ticks 0, `period`, 2 × `period` and so on.
    pub const fn every(period: u32) -> Result<Self, ScheduleError> {
        Self::staggered(period, 0)
    }

    /// As [`every`](Self::every), but `offset` ticks later, to keep slow tasks off the same tick.
    pub const fn staggered(period: u32, offset: u32) -> Result<Self, ScheduleError> {
        if offset < period {
            Ok(Self(Rule::Periodic { period, offset }))
        } else {
            Err(ScheduleError::Period { period, offset })
        }
    }

    /// When any mark of `mask` was raised since the task last started, or ever if it has not run.
    /// A task that raises its own mask therefore runs again at the next tick.
    pub const fn on_dirty(mask: Dirty) -> Self {
        Self(Rule::Dirty(mask))
    }
}

/// What a task is told when it runs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The tick's number, from 0.
    pub tick: u64,
    /// The length of all the ticks since its last successful run, this one included.
    pub elapsed: Duration,
    /// The world's version as that run started, for [`World::changes_since`]; before any run, the
    /// version of the new world.
    pub since: Version,
}

/// What a task must remember across a save, as plain data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(into = "super::wire::TaskState", from = "super::wire::TaskState")
)]
#[non_exhaustive]
pub struct TaskState {
    /// The number of its next tick.
    pub tick: u64,
    /// The time since its last successful run.
    pub elapsed: Duration,
    /// Whether it runs at the next tick in any case: it failed, or its mask has been raised.
    pub due: bool,
}

type Code<S, C> = Box<dyn FnMut(&mut World<S>, &mut C, Run) -> Result<(), TaskError> + Send + Sync>;

/// Named code with a [`Cadence`], which works on a world and on a context `C` of yours.
///
/// A task keeps its own count of ticks and its own view of what is dirty, so it runs the same in a
/// [`Schedule`](super::Schedule) or alone. It is `Send + Sync` whatever `C` is; state that is not
/// belongs in the context.
pub struct Task<S: Schema, C = ()> {
    name: Cow<'static, str>,
    cadence: Cadence,
    pub(super) state: TaskState,
    seen: Option<Version>,
    code: Code<S, C>,
}

impl<S: Schema, C> Task<S, C> {
    /// A task whose first tick is number 0.
    pub fn new(
        name: impl Into<Cow<'static, str>>,
        cadence: Cadence,
        code: impl FnMut(&mut World<S>, &mut C, Run) -> Result<(), TaskError> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            cadence,
            state: TaskState::default(),
            seen: None,
            code: Box::new(code),
        }
    }

    /// The same task under another name.
    #[must_use]
    pub fn with_name(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// The same task with another cadence.
    #[must_use]
    pub fn with_cadence(self, cadence: Cadence) -> Self {
        Self { cadence, ..self }
    }

    /// The name that errors and saved state use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Passes one tick of length `dt`, runs the code if it is due, and returns whether it ran.
    /// Call it once per tick from your own scheduler.
    pub fn tick(
        &mut self,
        world: &mut World<S>,
        context: &mut C,
        dt: Duration,
    ) -> Result<bool, TaskFailure> {
        let tick = self.state.tick;
        self.state.due |= match self.cadence.0 {
            Rule::Periodic { period, offset } => tick % u64::from(period) == u64::from(offset),
            Rule::Dirty(_) => self.is_dirty(world),
        };
        self.state.tick = tick.wrapping_add(1);
        self.state.elapsed = self.state.elapsed.saturating_add(dt);
        let since = *self.seen.get_or_insert(world.version().first());
        if !self.state.due {
            return Ok(false);
        }
        crate::trace::span!("tierra::task", name = &*self.name);
        let (started, run) = (
            world.version(),
            Run {
                tick,
                elapsed: self.state.elapsed,
                since,
            },
        );
        (self.code)(world, context, run).map_err(|source| TaskFailure {
            task: self.name().to_owned(),
            tick,
            source,
        })?;
        self.seen = Some(started);
        self.state.elapsed = Duration::ZERO;
        self.state.due = false;
        Ok(true)
    }

    /// Its state, given the world that it runs on.
    pub fn state(&self, world: &World<S>) -> TaskState {
        TaskState {
            due: self.state.due || self.is_dirty(world),
            ..self.state
        }
    }

    /// Goes on from a saved state, on a world whose tiles have been restored already.
    ///
    /// The changes from before the save are not on that world's record. Unless the task waits for a mask that
    /// was not raised, its next [`Run::since`] is a version that [`World::changes_since`] refuses.
    pub fn restore(&mut self, world: &World<S>, state: TaskState) {
        let up_to_date = !state.due && matches!(self.cadence.0, Rule::Dirty(_));
        self.seen = Some(if up_to_date {
            world.version()
        } else {
            Version::UNKNOWN
        });
        self.state = state;
    }

    fn is_dirty(&self, world: &World<S>) -> bool {
        let since = self.seen.unwrap_or(world.version().first());
        matches!(self.cadence.0, Rule::Dirty(mask) if world.raised_since(mask, since))
    }
}

impl<S: Schema, C> fmt::Debug for Task<S, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut task = f.debug_struct("Task");
        task.field("name", &self.name)
            .field("cadence", &self.cadence)
            .field("state", &self.state)
            .finish_non_exhaustive()
    }
}
