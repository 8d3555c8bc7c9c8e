//! Times Tierra and its baselines in turn, and prints `row<TAB>figure<TAB>detail`.

use tierra_bench::board::Board;

fn main() -> Result<(), String> {
    let mut board = Board::from_args();
    tierra_bench::tier::rows(&mut board);
    tierra_bench::space::rows(&mut board);
    tierra_bench::delta::rows(&mut board);
    tierra_bench::tile::rows(&mut board);
    tierra_bench::path::rows(&mut board);
    tierra_bench::save::rows(&mut board);
    tierra_bench::rollback::rows(&mut board);
    tierra_bench::agent::rows(&mut board);
    tierra_bench::plan::rows(&mut board);
    tierra_bench::crowd::rows(&mut board);
    tierra_bench::order::rows(&mut board);
    #[cfg(feature = "nats")]
    tierra_bench::shard::rows(&mut board);
    #[cfg(not(feature = "nats"))]
    board.skip("shard.speedup", "the feature `nats` is off");
    board.finish()
}
