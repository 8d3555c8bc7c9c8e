//! What orders cost, against plain goals that give the same agents as much to do.

#[cfg(feature = "hecs")]
mod field;
#[cfg(feature = "hecs")]
mod rows;

use crate::board::Board;

/// Prints the `order` rows that were asked for.
pub fn rows(board: &mut Board) {
    #[cfg(feature = "hecs")]
    {
        let site =
            |folder: std::path::PathBuf| crate::agent::Site::berlin(&folder, 1).with_terrain();
        board.map_row("order.group", |folder| rows::group(&site(folder)));
        board.map_row("order.follow", |folder| rows::follow(&site(folder)));
        board.map_row("order.claim", |folder| rows::claim(&site(folder)));
    }
    #[cfg(not(feature = "hecs"))]
    for row in ["order.group", "order.follow", "order.claim"] {
        board.skip(row, "it needs the feature `hecs`");
    }
}
