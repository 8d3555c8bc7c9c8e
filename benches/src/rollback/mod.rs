//! What a checksum, a snapshot and a rewind cost beside a tick.

use crate::board::Board;

const ROWS: [&str; 4] = ["net.checksum", "net.snapshot", "net.rewind", "net.replay"];

/// Prints `net.checksum`, `net.snapshot`, `net.rewind` and `net.replay`.
pub fn rows(board: &mut Board) {
    #[cfg(feature = "hecs")]
    {
        let mut figures = None;
        for (at, row) in ROWS.into_iter().enumerate() {
            board.map_row(row, |maps| {
                figures.get_or_insert_with(|| game::measure(&maps))[at].clone()
            });
        }
    }
    #[cfg(not(feature = "hecs"))]
    for row in ROWS {
        board.skip(row, "the feature `hecs` is off");
    }
}

#[cfg(feature = "hecs")]
mod game;
