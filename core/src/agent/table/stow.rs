//! What a snapshot keeps of the routes: their steps in one list, so that it needs no allocation for each.

use super::Table;
use crate::util::{Luggage, Stow};

/// Each route's memory, and whether those are known to hold the packed steps.
struct Memories(Vec<Box<[u8]>>, bool);

impl Stow for Table {
    fn stow(&mut self) -> Luggage {
        let bodies = self.bodies.as_mut_slice();
        self.packed_routes = Vec::with_capacity(bodies.iter().map(|it| it.route.len()).sum());
        let memories = bodies
            .iter_mut()
            .map(|it| it.route.stow(&mut self.packed_routes));
        Box::new(Memories(memories.collect(), true))
    }

    fn surrender(&mut self) -> Luggage {
        let memories = self
            .bodies
            .as_mut_slice()
            .iter_mut()
            .map(|it| it.route.surrender());
        Box::new(Memories(memories.collect(), false))
    }

    fn fill(&mut self, luggage: Option<Luggage>) {
        let memories = luggage.and_then(|it| it.downcast::<Memories>().ok());
        let Memories(memories, are_own) = memories.map_or(Memories(Vec::new(), false), |it| *it);
        let mut memories = memories.into_iter();
        let packed = std::mem::take(&mut self.packed_routes);
        let mut rest = &packed[..];
        for body in self.bodies.as_mut_slice() {
            body.route
                .fill(&mut rest, memories.next().unwrap_or_default(), are_own);
        }
    }
}
