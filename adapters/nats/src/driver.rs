//! Runs the asynchronous client inside the game's blocking calls.

use std::{panic, thread};

use tierra_core::shard::TransportError;
use tokio::runtime::{Builder, Handle, Runtime};

/// A runtime without threads. It is `None` only while it is dropped.
pub struct Driver(Option<Runtime>);

impl Driver {
    pub fn new() -> Result<Self, TransportError> {
        let runtime = Builder::new_current_thread().enable_all().build();
        Ok(Self(Some(
            runtime.map_err(|it| TransportError::Other(it.into()))?,
        )))
    }

    /// Runs the client until `work` is done.
    pub fn run<T: Send>(&self, work: impl AsyncFnOnce() -> T + Send) -> T {
        let runtime = self.0.as_ref().expect("it has not been dropped");
        let run = || runtime.block_on(work());
        if Handle::try_current().is_err() {
            return run();
        }
        // Tokio panics if a thread of the game's own runtime enters another.
        thread::scope(|scope| scope.spawn(run).join()).unwrap_or_else(|it| panic::resume_unwind(it))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // A plain drop would panic on a thread of the game's own runtime.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_runs_and_ends_inside_another_runtime() {
        let outer = Builder::new_current_thread().build().unwrap();
        let answer = outer.block_on(async { Driver::new().unwrap().run(async || 6 * 7) });
        assert_eq!(answer, 42);
    }
}
