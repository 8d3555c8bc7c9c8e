//! Tile frames as datagrams, for a link that loses, reorders and duplicates.
//!
//! Unlike a position, a tile is not soon outdated, so every edit has to arrive. Frames are cut into
//! numbered pieces, none longer than a datagram. The sender repeats them until they are
//! acknowledged, and the receiver applies them in order.

mod layout;
mod receiver;
mod sender;

pub use receiver::TileReceiver;
pub use sender::TileSender;

/// The datagrams' worth of pieces that a sender sends before it returns to the oldest. It covers a
/// round trip of a quarter of a second at 60 ticks a second.
const WINDOW: usize = 16;
