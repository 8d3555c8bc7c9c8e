//! Pathfinding, checked against a naive Dijkstra that shares no code with it.

mod budgets;
mod caches;
mod cases;
mod oracle;
mod random;
mod repair;
mod rough;
mod scene;
mod sparse;
