//! The agents' components that only a whole game's save can hold, because they are on, or name,
//! an entity that no tick has given an id.

use std::sync::Arc;

use foldhash::HashMap;

use super::wire::{self, Name, Orders};
use crate::agent::orders::{Order, Target};
use crate::agent::{Agent, AgentHost, ClassId, Destination};
use crate::path::Goal;
use crate::save::SaveError;
use crate::save::orders::{freeze, thaw};
use crate::sim::Sim;

const INVALID: SaveError = SaveError::Invalid("the agents' components");

/// The `waiting` and `hasty` of a [`wire::Body`], whose first so many `entities` are `tracked`.
pub(super) fn encode<S: AgentHost>(
    sim: &mut Sim<S>,
    world: &mut S::World,
    entities: &[S::Entity],
    tracked: usize,
) -> (Vec<Option<Orders>>, Vec<(u32, Orders)>) {
    if entities.len() == tracked {
        return Default::default();
    }
    let places: HashMap<_, _> = entities.iter().map(|&it| S::to_bits(it)).zip(0..).collect();
    let place = |target: &Target| places.get(&S::to_bits(target.handle()?)).copied();
    let name = |it: &Target| (it.id().map(Name::Id)).or_else(|| place(it).map(Name::Place));
    let is_hasty = |destination: &Destination| {
        let mut targets = destination.order.iter().flat_map(|it| it.targets());
        targets.any(|it| place(it).is_some_and(|it| it as usize >= tracked))
    };
    let encode = |(agent, destination): (Agent, Option<Destination>)| {
        let ((class, interval, bearing), destination) = (agent.to_parts(), destination.as_ref());
        let order = destination.and_then(|it| it.order.as_ref());
        Orders {
            class: class.get(),
            interval,
            bearing: bearing.into(),
            goal: destination.map(|it| encode_goal(it.goal())),
            order: order.map(|it| freeze(it.map(encode_goal, name))),
            is_urgent: destination.is_some_and(Destination::is_urgent),
        }
    };
    let mut components = sim.orders_of(world, entities);
    let waiting = components.split_off(tracked).into_iter();
    let hasty = (0..).zip(components).filter_map(|(place, it)| {
        let components = it.filter(|it| it.1.as_ref().is_some_and(is_hasty))?;
        Some((place, encode(components)))
    });
    (waiting.map(|it| it.map(encode)).collect(), hasty.collect())
}

fn encode_goal(goal: &Goal) -> wire::Goal {
    match goal {
        Goal::Tile(at) => wire::Goal::Tile(at.to_array()),
        Goal::Beside(at) => wire::Goal::Beside(at.to_array()),
        Goal::Nearest(set) => wire::Goal::Nearest(set.iter().map(|at| at.to_array()).collect()),
    }
}

fn decode_goal(goal: &wire::Goal) -> Goal {
    match goal {
        wire::Goal::Tile(at) => Goal::Tile((*at).into()),
        wire::Goal::Beside(at) => Goal::beside(*at),
        wire::Goal::Nearest(set) => Goal::nearest(set.iter().copied()),
    }
}

/// Components that have been checked, and wait for their entities to be spawned.
pub(super) struct Unseen {
    place: usize,
    agent: Agent,
    goal: Option<Goal>,
    order: Option<Order<wire::Goal, Option<Name>>>,
    is_urgent: bool,
}

/// Checks the `waiting` and `hasty` of a [`wire::Body`] with so many `tracked` entities.
pub(super) fn decode(
    waiting: Vec<Option<Orders>>,
    hasty: Vec<(u32, Orders)>,
    tracked: usize,
) -> Result<Vec<Unseen>, SaveError> {
    let count = tracked + waiting.len();
    let waiting = (tracked..)
        .zip(waiting)
        .filter_map(|it| Some((it.0, it.1?)));
    let decode = |(place, it): (usize, Orders)| {
        let agent = Agent::from_interval(ClassId::new(it.class), it.interval, it.bearing.into());
        let is_sound = place < count && it.order.as_ref().is_none_or(|it| !it.legs.is_empty());
        Ok(Unseen {
            place,
            agent: agent.filter(|_| is_sound).ok_or(INVALID)?,
            goal: it.goal.as_ref().map(decode_goal),
            order: it.order.map(thaw),
            is_urgent: it.is_urgent,
        })
    };
    let hasty = hasty.into_iter().map(|it| (it.0 as usize, it.1));
    hasty.chain(waiting).map(decode).collect()
}

impl Unseen {
    /// Puts the components on their entity, which is one of `entities`.
    pub fn write<S: AgentHost>(
        self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        entities: &[S::Entity],
    ) {
        let target = |name: &Option<Name>| match *name {
            Some(Name::Id(id)) => Target::Id(id),
            Some(Name::Place(it)) => {
                (entities.get(it as usize).copied()).map_or(Target::Gone, Target::new)
            }
            None => Target::Gone,
        };
        let order = self.order.map(|it| Arc::new(it.map(decode_goal, target)));
        let mut destination = order
            .map(Destination::of_order)
            .or(self.goal.map(Destination::new));
        if self.is_urgent {
            destination = destination.map(Destination::urgent);
        }
        (sim.storage).write_agent(world, entities[self.place], Some((self.agent, destination)));
    }
}
