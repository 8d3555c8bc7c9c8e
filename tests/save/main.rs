//! Saves of a whole game: the file, damage to it, and the formats of earlier releases.

mod damage;
mod file;
mod game;
mod released;
mod scenes;
mod tracing;
