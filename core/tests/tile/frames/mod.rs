//! Replicas and packed frames, of entities and of tiles, over a bad link and from a hostile peer.

mod entities;
mod fuzz;
mod layout;
mod link;
mod server;
mod tiles;
