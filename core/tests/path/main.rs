//! Pathfinding, checked against a naive Dijkstra that shares no code with it.

mod budgets;
mod caches;
mod cases;
mod oracle;
mod random;
mod repair;
mod scene;
mod sparse;
