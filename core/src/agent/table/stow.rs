//! What a snapshot keeps of the routes: their steps in one list, so that it needs no allocation for each.

use super::Table;
use crate::util::{Luggage, Stow};

type Memories = Vec<Box<[u8]>>;

impl Stow for Table {
    fn stow(&mut self) -> Luggage {
        let bodies = self.bodies.as_mut_slice();
        self.packed_routes = Vec::with_capacity(bodies.iter().map(|it| it.route.len()).sum());
        let memories = bodies
            .iter_mut()
            .map(|it| it.route.stow(&mut self.packed_routes));
        Box::new(Memories::from_iter(memories))
    }

    fn surrender(&mut self) -> Luggage {
        let memories = self
            .bodies
            .as_mut_slice()
            .iter_mut()
            .map(|it| it.route.surrender());
        Box::new(Memories::from_iter(memories))
    }

    fn fill(&mut self, luggage: Option<Luggage>) {
        let memories = luggage.and_then(|it| it.downcast::<Memories>().ok());
        let mut memories = memories.map_or_else(Vec::new, |it| *it).into_iter();
        let packed = std::mem::take(&mut self.packed_routes);
        let mut rest = &packed[..];
        for body in self.bodies.as_mut_slice() {
            body.route
                .fill(&mut rest, memories.next().unwrap_or_default());
        }
    }
}
