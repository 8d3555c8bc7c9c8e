//! The orders' facts and hints, and a book that starts from them.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::desks::Desks;
use super::pace::Paces;
use super::{Order, OrderBook, Shortfall, Sight, Stage, Standing, Target, Task};
use crate::agent::facts::{GoalNumbers, goal_at};
use crate::agent::table::Table;
use crate::ids::{AgentIndex, EntityId};
use crate::path::Goal;
use crate::tile::Coord;
use crate::util::{Invalid, MAX_COUNT, ensure};

const PART: &str = "the agents' orders";

/// An order with its goals by number, and each entity by its id unless it has none.
pub(crate) type SavedOrder = Order<u32, Option<EntityId>>;

#[derive(Default)]
pub(crate) struct OrderFacts {
    /// Each order once. The other facts name it by its place here.
    pub orders: Vec<SavedOrder>,
    /// The order in each `Destination` that has one, by id.
    pub components: Vec<(EntityId, u32)>,
    pub tasks: Vec<TaskFacts>,
    /// The group and click of each agent whose `Destination` has yet to be written.
    pub drafted: Vec<(EntityId, u64, Coord)>,
    pub groups: u64,
}

/// How far an agent had come with its order at the latest tick.
#[derive(Clone, Copy)]
pub(crate) struct TaskFacts {
    pub id: EntityId,
    pub order: u32,
    pub leg: u32,
    /// Whether it has reported the end of that leg.
    pub is_done: bool,
    pub falls_short: bool,
    pub claim: Option<EntityId>,
    pub slot: Option<Coord>,
}

#[derive(Serialize, Deserialize)]
pub(in crate::agent) struct OrderHints {
    /// In the order of the tasks' facts.
    standings: Vec<(AgentIndex, Standing)>,
    desks: Desks,
    paces: Paces,
}

/// Gathers the facts, and numbers their orders so that one which many agents share is saved once.
#[derive(Default)]
pub(in crate::agent) struct OrderWriter {
    facts: OrderFacts,
    by_value: HashMap<SavedOrder, u32>,
}

impl OrderWriter {
    fn number(&mut self, order: &Order, goals: &mut GoalNumbers, sight: &dyn Sight) -> u32 {
        // A handle loses its id with its entity, so an id does too. Then the facts are the same
        // whichever of the two names an entity, as checksums need after a restore. Only an id
        // that may be another simulation's is kept.
        let id = |it: &Target| {
            sight
                .identify(it)
                .id()
                .filter(|&id| sight.has_neighbours() || sight.find(id).is_some())
        };
        let saved = order.map(|it| goals.number(it), id);
        *self.by_value.entry(saved).or_insert_with_key(|saved| {
            self.facts.orders.push(saved.clone());
            self.facts.orders.len() as u32 - 1
        })
    }

    /// Takes the orders in the components, by id, and the state of the book if there is one.
    pub fn finish(
        mut self,
        components: &[(EntityId, Arc<Order>)],
        (book, table): (Option<&OrderBook>, &Table),
        goals: &mut GoalNumbers,
        sight: &dyn Sight,
    ) -> OrderFacts {
        for (id, order) in components {
            let number = self.number(order, goals, sight);
            self.facts.components.push((*id, number));
        }
        let Some(book) = book else { return self.facts };
        for (agent, task) in book.all() {
            self.add_task(table.record(agent).id, task, goals, sight);
        }
        let draft = |(&agent, &(group, click))| (table.record(agent).id, group, click);
        self.facts.drafted = book.drafted.iter().map(draft).collect();
        self.facts.groups = book.groups;
        self.facts
    }

    /// As [`finish`](Self::finish), for one entity with the order in its component.
    pub fn finish_one(
        mut self,
        (id, order): (EntityId, Option<&Order>),
        row: Option<(&OrderBook, AgentIndex)>,
        goals: &mut GoalNumbers,
        sight: &dyn Sight,
    ) -> OrderFacts {
        let number = order.map(|it| self.number(it, goals, sight));
        self.facts.components.extend(number.map(|it| (id, it)));
        let Some((book, agent)) = row else {
            return self.facts;
        };
        if let Some(task) = book.task(agent) {
            self.add_task(id, task, goals, sight);
        }
        let draft = book.drafted.get(&agent);
        (self.facts.drafted).extend(draft.map(|&(group, click)| (id, group, click)));
        self.facts
    }

    fn add_task(&mut self, id: EntityId, task: &Task, goals: &mut GoalNumbers, sight: &dyn Sight) {
        let (standing, order) = (task.standing, self.number(&task.order, goals, sight));
        self.facts.tasks.push(TaskFacts {
            id,
            order,
            leg: standing.leg,
            is_done: standing.stage == Stage::Done,
            falls_short: standing.shortfall != Shortfall::None,
            claim: standing.claim,
            slot: standing.slot,
        });
    }
}

impl TaskFacts {
    /// The standing of an agent that begins its present leg again, unless it has ended it.
    fn afresh(&self) -> Standing {
        Standing {
            leg: self.leg,
            claim: self.claim,
            slot: self.slot,
            stage: match self.is_done {
                true => Stage::Done,
                false => Stage::Fresh,
            },
            shortfall: match self.falls_short {
                true => Shortfall::ByRegions,
                false => Shortfall::None,
            },
            ..Standing::default()
        }
    }
}

impl OrderFacts {
    /// The orders, by number.
    pub(in crate::agent) fn open(&self, goals: &[Goal]) -> Result<Orders, Invalid> {
        let open = |saved: &SavedOrder| {
            ensure(!saved.legs.is_empty(), PART)?;
            let target = |id: &Option<EntityId>| id.map_or(Target::Gone, Target::Id);
            saved
                .try_map(|&it| goal_at(goals, it), target)
                .map(Arc::new)
        };
        let all: Vec<_> = self.orders.iter().map(open).collect::<Result<_, _>>()?;
        let get = |&(id, number): &(_, u32)| Some((id, all.get(number as usize)?.clone()));
        let components: Option<_> = self.components.iter().map(get).collect();
        Ok(Orders {
            components: components.ok_or(Invalid(PART))?,
            all,
        })
    }
}

/// The orders of a save.
pub(in crate::agent) struct Orders {
    all: Vec<Arc<Order>>,
    pub components: HashMap<EntityId, Arc<Order>>,
}

impl Orders {
    /// Refuses orders that are not those of at most one agent, which `has_goal` or not.
    pub fn check_one(&self, facts: &OrderFacts, has_goal: bool) -> Result<(), Invalid> {
        let has_leg = |task: &TaskFacts| {
            let order = self.all.get(task.order as usize);
            has_goal && order.is_some_and(|it| (task.leg as usize) < it.legs.len())
        };
        let are_few = facts.tasks.len() <= 1 && facts.drafted.len() <= 1;
        ensure(are_few && facts.tasks.iter().all(has_leg), PART)
    }
}

impl OrderBook {
    /// Has an agent from another engine go on with orders that were [checked](Orders::check_one).
    /// It gives up a claim or a slot that another agent has here.
    pub fn take_up(&mut self, agent: AgentIndex, facts: &OrderFacts, orders: &Orders) {
        for task in &facts.tasks {
            let mut standing = task.afresh();
            standing.claim.take_if(|it| self.claims.contains_key(it));
            standing.slot.take_if(|it| self.slots.contains_key(it));
            self.insert(agent, orders.all[task.order as usize].clone(), standing);
        }
        let drafted = facts.drafted.iter();
        (self.drafted).extend(drafted.map(|&(_, group, click)| (agent, (group, click))));
    }

    pub fn hints(&self) -> OrderHints {
        OrderHints {
            standings: self
                .all()
                .map(|(agent, task)| (agent, task.standing))
                .collect(),
            desks: self.desks.clone(),
            paces: self.paces.clone(),
        }
    }

    /// The book for the agents of `table`, if they need one. Hints that do not fit are dropped, and
    /// each agent then begins its present leg again.
    pub fn load(
        table: &Table,
        (facts, orders): (&OrderFacts, &Orders),
        hints: Option<OrderHints>,
    ) -> Result<Option<Self>, Invalid> {
        if facts.tasks.is_empty() && facts.groups == 0 && hints.is_none() {
            return Ok(None);
        }
        ensure(facts.groups <= MAX_COUNT, PART)?;
        let rows: HashMap<_, _> = table
            .live()
            .iter()
            .map(|it| (table.record(it).id, it))
            .collect();
        let draft = |&(id, group, click)| Some((*rows.get(&id)?, (group, click)));
        let mut book = Self {
            groups: facts.groups,
            drafted: facts.drafted.iter().filter_map(draft).collect(),
            ..Self::default()
        };
        let hints = hints.filter(|hints| {
            let agents = hints.standings.iter().map(|it| Some(&it.0));
            agents.eq(facts.tasks.iter().map(|it| rows.get(&it.id)))
                && hints.paces.agents().all(|it| table.live().contains(it))
                && hints.desks.is_sound()
        });
        for (place, task) in facts.tasks.iter().enumerate() {
            let order = orders.all.get(task.order as usize).ok_or(Invalid(PART))?;
            let is_own = task.claim.is_none_or(|it| !book.claims.contains_key(&it));
            ensure(is_own && (task.leg as usize) < order.legs.len(), PART)?;
            let Some(&agent) = rows.get(&task.id) else {
                continue;
            };
            ensure(table.record(agent).goal.is_some(), PART)?;
            let standing = Standing {
                leg: task.leg,
                claim: task.claim,
                slot: task.slot,
                ..hints
                    .as_ref()
                    .map_or(task.afresh(), |it| it.standings[place].1)
            };
            book.insert(agent, order.clone(), standing);
        }
        if let Some(hints) = hints {
            (book.desks, book.paces) = (hints.desks, hints.paces);
        }
        Ok(Some(book))
    }
}
