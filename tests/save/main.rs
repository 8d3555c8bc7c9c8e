//! Saves of a whole game: the file, damage to it, and the formats of earlier releases.

#[cfg(feature = "hecs")]
mod boards;
mod damage;
mod file;
mod frozen;
mod game;
mod patches;
mod released;
mod revision;
#[cfg(feature = "hecs")]
mod saver;
mod scenes;
mod sim;
mod tracing;
