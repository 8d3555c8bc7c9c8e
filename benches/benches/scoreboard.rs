//! Times Tierra and its baselines in turn, and prints `row<TAB>figure<TAB>detail`.

use tierra_bench::board::Board;

fn main() -> Result<(), String> {
    let board = Board::from_args();
    board.finish()
}
