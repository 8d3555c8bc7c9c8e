//! What entity deltas cost a tick, and what they cost on the wire.

#[cfg(feature = "hecs")]
mod bytes;
#[cfg(feature = "hecs")]
mod cost;

use crate::board::Board;

/// Prints `delta.cost` and `net.frame_bytes`.
pub fn rows(board: &mut Board) {
    #[cfg(feature = "hecs")]
    {
        board.row("delta.cost", cost::measure::<crate::tier::Hecs>);
        board.row("net.frame_bytes", bytes::measure);
    }
    #[cfg(not(feature = "hecs"))]
    for row in ["delta.cost", "net.frame_bytes"] {
        board.skip(row, "the feature `hecs` is off");
    }
}
