//! Following, fleeing, claims, waypoints and groups, each turned into plain goals.
//!
//! An agent whose `Destination` is more than one goal has a [`Task`] in the [`OrderBook`]. The
//! [`Director`] looks at every task before the planner runs and after the mover has, and acts on
//! how things stand and not on what has happened. So a parked, teleported or restored agent needs
//! no case of its own. Whatever takes a search waits at one of the [`desks`], and is charged to the
//! planning budget.

mod api;
mod chase;
mod claim;
mod closest;
mod convoy;
mod desks;
mod director;
#[cfg(feature = "serde")]
pub(crate) mod facts;
mod flee;
mod geometry;
mod muster;
mod order;
mod pace;
mod sight;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;

use self::chase::Chase;
use self::desks::Desks;
pub(super) use self::director::Director;
#[cfg(feature = "serde")]
pub(crate) use self::order::{Aim, Leg};
pub(crate) use self::order::{Order, Target};
pub(super) use self::order::{is_no_goal, no_goal};
use self::pace::Paces;
pub(super) use self::sight::{HostSight, Sight, pinned};
use crate::ids::{AgentIndex, EntityId};
use crate::path::GoalKey;
use crate::tier::Tier;
use crate::tile::Coord;
use crate::util::{IdSet, IdVec};

/// A group's number and its click. One that has come from another simulation may have the number of
/// one of this.
type Group = (u64, Coord);

/// How far an agent has come with the present leg of its order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Stage {
    /// Its plain goal is not this leg's yet.
    #[default]
    Fresh,
    Going,
    /// It has arrived, is in contact, or is safe, and has said so.
    Done,
    /// It has no goal, and has said why.
    Failed,
    /// Its route is the one that the rest of its group waits for.
    Leading,
    /// It waits for the route of this agent.
    Awaiting(AgentIndex),
}

/// Whether an agent's plain goal only stands in for one that cannot be reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Shortfall {
    #[default]
    None,
    /// The map's regions say so, and will say when that changes.
    ByRegions,
    /// Only a search could tell, as one-way steps part the region.
    BySearch,
}

/// All of a task but its order.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Standing {
    leg: u32,
    stage: Stage,
    shortfall: Shortfall,
    /// The number of its request at a desk, or zero. A request with another number is void.
    ticket: u64,
    claim: Option<EntityId>,
    /// Its own tile in a group.
    slot: Option<Coord>,
    /// Where it belongs in its group, from the middle.
    offset: Option<[i32; 2]>,
    chase: Chase,
}

#[derive(Clone, Debug)]
struct Task {
    order: Arc<Order>,
    /// Whether the order names an entity that had no stable id at the last look.
    has_handles: bool,
    standing: Standing,
}

impl Task {
    fn leg(&self) -> &order::Leg {
        &self.order.legs[self.standing.leg as usize]
    }

    fn group(&self) -> Option<Group> {
        match self.order.legs[0].aim {
            order::Aim::March { group, click } => Some((group, click)),
            _ => None,
        }
    }
}

/// The state of all orders. An engine has none until the first order comes.
#[derive(Clone, Debug, Default)]
pub(super) struct OrderBook {
    tasks: IdVec<AgentIndex, Option<Task>>,
    /// The agents that have a task.
    busy: IdSet<AgentIndex>,
    /// The claims, slots and groups of the tasks, the other way round.
    claims: HashMap<EntityId, AgentIndex>,
    slots: HashMap<Coord, AgentIndex>,
    members: BTreeSet<(Group, AgentIndex)>,
    /// The groups so far.
    groups: u64,
    /// The group and click of each agent whose `Destination` has yet to be written.
    drafted: BTreeMap<AgentIndex, Group>,
    /// The agents that wait for a route which their groups will share. It lasts for one tick.
    leaders: Vec<AgentIndex>,
    desks: Desks,
    paces: Paces,
}

impl OrderBook {
    fn task(&self, agent: AgentIndex) -> Option<&Task> {
        self.tasks.get(agent)?.as_ref()
    }

    fn all(&self) -> impl Iterator<Item = (AgentIndex, &Task)> {
        self.busy
            .iter()
            .filter_map(|agent| Some((agent, self.task(agent)?)))
    }

    pub fn has_task(&self, agent: AgentIndex) -> bool {
        self.busy.contains(agent)
    }

    pub fn claim(&self, agent: AgentIndex) -> Option<EntityId> {
        self.task(agent)?.standing.claim
    }

    /// Whether a group waits for a route that the planner may find in this tick.
    pub fn has_leaders(&self) -> bool {
        !self.leaders.is_empty()
    }

    /// Whether there is anything to look at in a tick.
    pub fn is_in_use(&self) -> bool {
        self.busy.len() > 0 || !self.paces.is_empty()
    }

    /// Takes the order that an agent's component holds now, and returns whether it is a new one.
    /// The same order again changes nothing for an agent that is still at it.
    pub fn receive(&mut self, agent: AgentIndex, order: Arc<Order>, given: Given) -> bool {
        let is_kept = self.task(agent).is_some_and(|task| {
            let is_over = matches!(task.standing.stage, Stage::Done | Stage::Failed);
            let is_repeated = given == Given::AfterFailure || given == Given::Anew && is_over;
            !is_repeated && is_same(&task.order, &order, given != Given::Before)
        });
        if !is_kept {
            self.insert(agent, order, Standing::default());
        }
        !is_kept
    }

    fn insert(&mut self, agent: AgentIndex, order: Arc<Order>, standing: Standing) {
        self.cancel(agent);
        let task = Task {
            has_handles: order.has_handles(),
            order,
            standing,
        };
        self.members.extend(task.group().map(|it| (it, agent)));
        self.claims.extend(standing.claim.map(|it| (it, agent)));
        self.slots.extend(standing.slot.map(|it| (it, agent)));
        *self.tasks.grow_to(agent, None) = Some(task);
        self.busy.insert(agent);
    }

    /// Ends an agent's task, with its claim and its slot, and returns whether it had one.
    pub fn cancel(&mut self, agent: AgentIndex) -> bool {
        let Some(task) = self.tasks.get_mut(agent).and_then(Option::take) else {
            return false;
        };
        self.busy.remove(agent);
        if let Some(item) = task.standing.claim {
            self.claims.remove(&item);
        }
        if let Some(slot) = task.standing.slot {
            self.free_slot(agent, slot);
        }
        if let Some(group) = task.group() {
            self.members.remove(&(group, agent));
        }
        true
    }

    fn free_slot(&mut self, agent: AgentIndex, slot: Coord) {
        if self.slots.get(&slot) == Some(&agent) {
            self.slots.remove(&slot);
        }
    }

    /// Keeps what it knows of an agent from the next one that gets its row.
    pub fn remove(&mut self, agent: AgentIndex) {
        self.cancel(agent);
        self.drafted.remove(&agent);
        self.paces.remove(agent);
    }

    /// The tier at whose rate an agent moves, now that its own is `tier`.
    pub fn pace(&mut self, agent: AgentIndex, tier: Tier) -> Tier {
        self.paces.with_own(agent, tier)
    }

    /// The requests that wait at the desks.
    pub fn backlog(&self) -> usize {
        self.all().filter(|it| it.1.standing.ticket != 0).count()
    }

    pub fn bytes(&self) -> usize {
        self.tasks.bytes()
            + self.claims.capacity() * size_of::<(EntityId, AgentIndex)>()
            + self.slots.capacity() * size_of::<(Coord, AgentIndex)>()
            + self.members.len() * size_of::<(Group, AgentIndex)>()
            + self.desks.bytes()
    }
}

/// When the game gave the order that a component holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Given {
    /// Before the last look.
    Before,
    Anew,
    /// Anew, to an agent that is `Unreachable`.
    AfterFailure,
}

/// An entity that has gone since an order was given has no id any more, so its handle matches any
/// id unless the comparison `is_strict`.
fn is_same(old: &Arc<Order>, new: &Arc<Order>, is_strict: bool) -> bool {
    let outline = |order: &Order| order.map(|goal| GoalKey(goal.clone()), |_| ());
    let matches = |(old, new): (&order::Target, &order::Target)| {
        old.id() == new.id() || !is_strict && old.id().zip(new.id()).is_none()
    };
    Arc::ptr_eq(old, new)
        || outline(old) == outline(new) && old.targets().zip(new.targets()).all(matches)
}
