//! Selects, times and prints scoreboard rows.

use std::path::PathBuf;
use std::time::{Duration, Instant};

/// The rows that one run of the scoreboard was asked for.
#[derive(Debug)]
pub struct Board {
    prefixes: Vec<String>,
    printed: usize,
}

/// The result of one row.
#[derive(Clone, Debug)]
pub struct Figure {
    /// The number that is compared with the row's target.
    pub value: f64,
    /// The absolute figures behind it.
    pub detail: String,
}

impl Board {
    /// Takes row prefixes from the command line. With none, every row runs.
    pub fn from_args() -> Self {
        let args = std::env::args().skip(1);
        Self {
            prefixes: args.filter(|arg| !arg.starts_with('-')).collect(),
            printed: 0,
        }
    }

    /// Whether the row was asked for.
    pub fn wants(&self, row: &str) -> bool {
        self.prefixes.is_empty() || self.prefixes.iter().any(|prefix| row.starts_with(prefix))
    }

    /// Measures and prints the row, if it was asked for.
    pub fn row(&mut self, row: &str, measure: impl FnOnce() -> Figure) {
        if self.wants(row) {
            let Figure { value, detail } = measure();
            let decimals = if value < 0.1 && value != 0.0 { 4 } else { 2 };
            println!("{row}\t{value:.decimals$}\t{detail}");
            self.printed += 1;
        }
    }

    /// As [`row`](Self::row), for a row that reads the folder named by `TIERRA_MAPS`.
    pub fn map_row(&mut self, row: &str, measure: impl FnOnce(PathBuf) -> Figure) {
        match maps_folder() {
            Some(folder) => self.row(row, || measure(folder)),
            None => self.skip(row, "TIERRA_MAPS is not set"),
        }
    }

    /// Says why a row that was asked for cannot run.
    pub fn skip(&mut self, row: &str, reason: &str) {
        if self.wants(row) {
            println!("{row}\tskipped\t{reason}");
            self.printed += 1;
        }
    }

    /// Fails when the prefixes matched nothing.
    pub fn finish(self) -> Result<(), String> {
        match self.printed {
            0 => Err(format!("no row starts with any of {:?}", self.prefixes)),
            _ => Ok(()),
        }
    }
}

/// The folder named by `TIERRA_MAPS`. A relative name is taken from the workspace root, because
/// cargo starts benchmarks in their own package's folder.
pub fn maps_folder() -> Option<PathBuf> {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..");
    std::env::var_os("TIERRA_MAPS").map(|folder| root.join(folder))
}

/// Runs `work` once and returns its result with the time it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    let result = std::hint::black_box(work());
    (result, start.elapsed())
}

/// Runs `work` on a rayon pool of `threads` threads.
pub fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.expect("the system can start threads").install(work)
}
