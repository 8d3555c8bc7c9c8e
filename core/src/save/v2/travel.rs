//! An entity on its way from one simulation to another, in the facts of a save.

use super::{agents, sections, sim};

sections! {
    pub(in crate::save) struct Traveller {
        /// Every traveller has it.
        Entity => entity: Option<sim::Entity>,
        /// The tick in which it left, which its timers and the ends of its pins count from.
        Tick => tick: u64,
        /// Which of its journeys this is, from 1.
        Journey => journey: u32,
        /// The names of the dispatches that owe it time.
        Dispatches => dispatches: Vec<String>,
        /// If it is an agent, a save of agents that holds no other.
        Agent => agent: Option<Box<agents::Agents>>,
        /// The rest of its route: each offset, and the number of steps that take it.
        Way => way: Vec<([i32; 3], u8)>,
    }
}
