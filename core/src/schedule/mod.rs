//! A fixed-step clock, and tasks that run every tick, every N ticks or when something is dirty.
//!
//! You own the loop: ask the [`Clock`] how many ticks a frame is worth, and call
//! [`Schedule::tick`] that many times. Under another scheduler, call [`Task::tick`] instead.

mod clock;
mod phases;
mod ready;
mod task;
#[cfg(feature = "serde")]
mod wire;

pub use clock::{Advance, Clock, ClockError};
pub use phases::{Phase, Schedule, ScheduleError, ScheduleState};
pub use task::{Cadence, Run, Task, TaskError, TaskFailure, TaskState};
