//! What a system is told about each visit.

use std::fmt;
use std::time::Duration;

use super::state::{Request, State};
use super::{EntityId, RealmId};
use crate::host::AgentStorage;
use crate::ids::{HostIndex, Slot};
use crate::space::Cell;
use crate::tier::Tier;

/// One visit of one entity. What a system does not ask for costs nothing.
pub struct Step<'a, S: AgentStorage> {
    /// The seconds that the dispatch owed this entity, and delivers now.
    pub dt: f32,
    nanos: i64,
    tier: Tier,
    entity: S::Entity,
    state: &'a State,
}

impl<'a, S: AgentStorage> Step<'a, S> {
    #[inline]
    pub(super) fn new(state: &'a State, entity: S::Entity, tier: Tier, nanos: i64) -> Self {
        Self {
            dt: (nanos as f64 * 1e-9) as f32,
            nanos,
            tier,
            entity,
            state,
        }
    }

    /// [`dt`](Self::dt) in double precision.
    #[inline]
    pub fn dt_f64(&self) -> f64 {
        self.nanos as f64 / 1e9
    }

    /// [`dt`](Self::dt) exactly.
    #[inline]
    pub fn duration(&self) -> Duration {
        Duration::from_nanos(self.nanos as u64)
    }

    /// The entity's tier.
    #[inline]
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// The host's handle for the entity.
    #[inline]
    pub fn entity(&self) -> S::Entity {
        self.entity
    }

    #[inline]
    fn slot(&self) -> Slot {
        self.state
            .roster
            .at_index(HostIndex::of(S::to_bits(self.entity)))
    }

    /// The entity's stable id.
    #[inline]
    pub fn id(&self) -> EntityId {
        *self
            .state
            .roster
            .ids()
            .get(self.slot())
            .unwrap_or(&EntityId::NONE)
    }

    /// The entity's realm.
    #[inline]
    pub fn realm(&self) -> RealmId {
        self.state.realms.realm_of(self.slot()).unwrap_or_default()
    }

    /// The cell that stores the entity.
    #[inline]
    pub fn cell(&self) -> Cell {
        self.state
            .realms
            .cells()
            .holding(self.slot())
            .map(|stored| stored.cell)
            .unwrap_or_default()
    }

    /// Says that the entity is active, although it may not have moved, so that it stays awake.
    /// It takes no lock.
    #[inline]
    pub fn keep_awake(&self) {
        if let Some(sleep) = &self.state.sleep {
            sleep
                .clusters()
                .keep_awake(self.slot(), self.state.time.tick);
        }
    }

    /// Wakes another entity at the next tick, as [`Waker::wake`](super::Waker::wake) does.
    pub fn wake(&self, other: S::Entity) {
        self.state
            .requests
            .inbox()
            .post(Request::Wake, S::to_bits(other));
    }
}

impl<S: AgentStorage> Clone for Step<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: AgentStorage> Copy for Step<'_, S> {}

impl<S: AgentStorage> fmt::Debug for Step<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut step = f.debug_struct("Step");
        step.field("entity", &self.entity)
            .field("tier", &self.tier)
            .field("dt", &self.dt);
        step.finish_non_exhaustive()
    }
}
