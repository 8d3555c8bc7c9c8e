//! Structural changes recorded now and applied later.

use std::fmt;

use super::{Bundle, Component, Entity, Stale, World};

type Edit = Box<dyn FnOnce(&mut World) -> Result<(), Stale> + Send>;

enum Command {
    // The commonest command carries no component, so it needs no box.
    Despawn(Entity),
    Edit(Edit),
}

/// A queue of changes. It borrows no world, so it can be filled while stores are borrowed.
#[derive(Default)]
pub struct Commands {
    queue: Vec<Command>,
}

/// What became of the commands in one [`Commands::apply`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Applied {
    /// Commands that were carried out.
    pub done: usize,
    /// Commands that were skipped, because their entity was dead when their turn came.
    pub stale: usize,
}

impl Commands {
    /// An empty queue.
    pub fn new() -> Self {
        Self::default()
    }

    /// Queues [`World::spawn`].
    pub fn spawn(&mut self, components: impl Bundle) {
        self.edit(move |world| {
            world.spawn(components);
            Ok(())
        });
    }

    /// Queues [`World::despawn`].
    pub fn despawn(&mut self, entity: Entity) {
        self.queue.push(Command::Despawn(entity));
    }

    /// Queues [`World::insert`].
    pub fn insert<T: Component>(&mut self, entity: Entity, value: T) {
        self.edit(move |world| world.insert(entity, value).map(drop));
    }

    /// Queues [`World::remove`].
    pub fn remove<T: Component>(&mut self, entity: Entity) {
        self.edit(move |world| world.remove::<T>(entity).map(drop));
    }

    /// The number of commands that wait.
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    /// Whether no command waits.
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Carries out the commands in the order they were queued, and empties the queue.
    pub fn apply(&mut self, world: &mut World) -> Applied {
        let mut applied = Applied::default();
        for command in self.queue.drain(..) {
            let outcome = match command {
                Command::Despawn(entity) => world.despawn(entity),
                Command::Edit(edit) => edit(world),
            };
            match outcome {
                Ok(()) => applied.done += 1,
                Err(Stale(_)) => applied.stale += 1,
            }
        }
        applied
    }

    fn edit(&mut self, edit: impl FnOnce(&mut World) -> Result<(), Stale> + Send + 'static) {
        self.queue.push(Command::Edit(Box::new(edit)));
    }
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Commands({} queued)", self.len())
    }
}
