//! A private field can take `Send` or `Sync` from a public type unnoticed, and break its users.

use std::error::Error;
use std::fmt::Debug;

use tierra::{agent, delta, path, schedule, sim, space, storage, tier, tile};

type Storage = micro_ecs::tiered::Storage<[f32; 2]>;

tile::schema! { struct Terrain { Wall: bool } }

const fn shared<T: Debug + Send + Sync>() {}
const fn error<T: Error + Send + Sync + 'static>() {}

macro_rules! each {
    ($check:ident: $($name:ty),*) => { $(const _: () = $check::<$name>();)* };
}

each!(shared: sim::Sim<Storage>, sim::Waker<Storage>, sim::Step<'_, Storage>, sim::Settings);
each!(shared: space::Neighbours<'_, Storage>, space::PointIndex, space::Layer<u8>, tier::Budget);
each!(shared: agent::Agents<Storage, Terrain>, agent::Agent, agent::Destination);
each!(shared: tile::World<Terrain>, tile::Batch<Terrain>, tile::Ticket<u8>, tile::MemoryStore);
each!(shared: path::Pathfinder<Terrain>, path::MovementClass<Terrain>, path::NavMap, path::Path);
each!(shared: path::Searcher, path::DistanceField, path::RouteCache, path::FieldCache);
each!(shared: delta::Collector<Terrain>, delta::Reader<Terrain>, delta::Frame<Terrain>);
each!(shared: delta::EntityReader, delta::EntityFrame, storage::StorageReport);
each!(shared: schedule::Schedule<Terrain>, schedule::Task<Terrain>, schedule::Clock);

each!(error: sim::SimError, sim::HostError, sim::Fault<u64>, tier::TierError, path::PathError);
each!(error: space::GridError, space::QueryError, space::PointError, space::UpkeepError);
each!(error: agent::AgentError, agent::Refusal, agent::Failure, delta::DeltaError);
each!(error: tile::TileError, tile::ReadError, tile::ShapeError, tile::DecodeError);
each!(error: tile::PlanError, tile::EditError, tile::TicketError, tile::HistoryError);
each!(error: schedule::ScheduleError, schedule::ClockError, schedule::TaskFailure);
each!(error: tierra::save::SaveError, tierra::diagnostics::ValidationError);
