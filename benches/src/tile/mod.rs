//! The tile world's workloads and scoreboard rows.

mod growth;
mod kernel;
mod streaming;
mod threads;

use std::time::Duration;

pub use growth::Editing;
pub use kernel::Cooling;
pub use threads::Churning;

use crate::board::Board;

tierra::tile::schema! {
    /// Five bytes a tile.
    struct Land {
        Kind: u8,
        Heat: f32,
    }
}

/// Measures the `tile.*` rows.
pub fn rows(board: &mut Board) {
    board.row("tile.kernel", kernel::row);
    board.row("tile.threads", threads::row);
    board.row("tile.break_even", threads::break_even);
    board.row("tile.growth", growth::row);
    board.row("tile.sparse_bytes", streaming::row);
}

/// The median microseconds of two pieces of work that time themselves. They take turns, so that a
/// noisy spell falls on both.
fn medians(
    rounds: usize,
    mut a: impl FnMut() -> Duration,
    mut b: impl FnMut() -> Duration,
) -> [f64; 2] {
    let times: (Vec<_>, Vec<_>) = (0..rounds).map(|_| (a(), b())).unzip();
    [times.0, times.1].map(|mut times| {
        times.sort_unstable();
        times[rounds / 2].as_secs_f64() * 1e6
    })
}
