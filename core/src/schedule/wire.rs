//! The serialised forms of a schedule's state and of a task's.
//!
//! They carry no version, and games keep them inside structs of their own, so they can never
//! change. Anything more that a schedule has to remember needs a new saved type.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct ScheduleState {
    tick: u64,
    tasks: Vec<(String, super::TaskState)>,
}

impl From<super::ScheduleState> for ScheduleState {
    fn from(super::ScheduleState { tick, tasks }: super::ScheduleState) -> Self {
        Self { tick, tasks }
    }
}

impl From<ScheduleState> for super::ScheduleState {
    fn from(ScheduleState { tick, tasks }: ScheduleState) -> Self {
        Self { tick, tasks }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct TaskState {
    tick: u64,
    elapsed: Duration,
    due: bool,
}

impl From<super::TaskState> for TaskState {
    fn from(super::TaskState { tick, elapsed, due }: super::TaskState) -> Self {
        Self { tick, elapsed, due }
    }
}

impl From<TaskState> for super::TaskState {
    fn from(TaskState { tick, elapsed, due }: TaskState) -> Self {
        Self { tick, elapsed, due }
    }
}
