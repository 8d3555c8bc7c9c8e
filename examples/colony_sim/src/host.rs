//! What the colony asks of an ECS.

use tierra::agent::{Agent, AgentHost, Destination};
use tierra::host::AgentStorage;
use tierra::storage::StorageReport;
use tierra::tier::Rings;

/// The world of a [`Host`].
pub type World<H> = <<H as Host>::Storage as AgentStorage>::World;
/// The entity handle of a [`Host`].
pub type Entity<H> = <<H as Host>::Storage as AgentStorage>::Entity;

/// The few calls that differ between one ECS and another. The colony despawns nothing.
pub trait Host: 'static {
    /// Its adapter.
    type Storage: AgentHost<Point = [f32; 2], World: Default> + Default;

    /// Spawns an entity with a position.
    fn spawn(world: &mut World<Self>, at: [f32; 2]) -> Entity<Self>;
    /// Reads an entity's position.
    fn position(world: &World<Self>, entity: Entity<Self>) -> [f32; 2];
    /// Makes an entity an agent.
    fn enlist(world: &mut World<Self>, entity: Entity<Self>, agent: Agent);
    /// Inserts or overwrites an agent's destination.
    fn send(world: &mut World<Self>, entity: Entity<Self>, to: Destination);
    /// Overwrites an entity's position.
    fn put(world: &mut World<Self>, entity: Entity<Self>, at: [f32; 2]);
    /// Inserts or overwrites an entity's rings as an observer.
    fn observe(world: &mut World<Self>, entity: Entity<Self>, rings: Rings);
    /// Describes the world's tables.
    fn storage_report(world: &World<Self>) -> StorageReport;
}
