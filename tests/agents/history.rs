//! Plays a seeded game with reloads, and compares its ticks with those of another run.

/// A game that its seed decides.
pub trait Seeded: Sized {
    /// The length of a [`history`].
    const TICKS: u32;

    fn new(seed: u64) -> Self;
    /// Gives the orders and makes the edits that come before a tick.
    fn meddle(&mut self);
    /// Runs a tick, and returns its hash.
    fn tick(&mut self) -> u64;
    fn reloaded(self) -> Self;
}

/// The hash of each tick of a game, which is saved and loaded before those that `reloads` picks.
pub fn history<G: Seeded>(seed: u64, reloads: impl Fn(u32) -> bool) -> Vec<u64> {
    let (mut game, mut hashes) = (G::new(seed), Vec::new());
    for tick in 0..G::TICKS {
        // The save then holds orders and edits that no tick has seen.
        game.meddle();
        if reloads(tick) {
            game = game.reloaded();
        }
        hashes.push(game.tick());
    }
    hashes
}

#[track_caller]
pub fn assert_same(history: Vec<u64>, expected: Vec<u64>) {
    let differs = history.iter().zip(&expected).position(|(a, b)| a != b);
    assert_eq!(differs, None, "the first tick that differs");
}
