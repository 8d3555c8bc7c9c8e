//! Jump point search for uniform costs, over a graph that is repaired in place.
//!
//! Among equally short paths, only those that take their diagonal steps first are followed. Such a
//! path needs a decision only where it has just passed the corner of an obstacle, or stands on the
//! end of a link. Those tiles are the graph's *corners*. An edge is a *sweep* along a diagonal and
//! then a straight *scan* to the next corner. Four-way search is the same, with sweeps along y.
//!
//! Levels of z are stacked along y with a blocked line between them, so the graph is flat.

mod graph;
mod lines;
mod repair;
mod scan;
mod search;
#[cfg(test)]
mod tests;

pub(in crate::path) use graph::JumpGraph;
pub(super) use search::JumpSearch;
