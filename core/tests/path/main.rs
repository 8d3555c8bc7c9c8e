//! Pathfinding, checked against a naive Dijkstra that shares no code with it.

mod budgets;
mod caches;
mod cases;
mod closest;
mod footprints;
mod oracle;
mod prepared;
mod random;
mod repair;
mod rough;
mod scene;
mod sparse;
