//! An order as plain data, and the methods of [`Destination`] that build one.

use std::any::Any;
use std::convert::Infallible;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use crate::agent::Destination;
use crate::agent::watch::Watch;
use crate::ids::EntityId;
use crate::path::Goal;
use crate::tile::Coord;

/// An entity that an order names.
#[derive(Clone)]
pub(crate) enum Target {
    Id(EntityId),
    /// A host's handle. A `Destination` is the same type on every host, so it cannot name theirs.
    Handle(Arc<dyn Any + Send + Sync>),
    /// It was gone before it had an id.
    Gone,
}

// A handle is `Copy`, so it holds nothing that a panic could leave half changed.
impl UnwindSafe for Target {}
impl RefUnwindSafe for Target {}

/// All that a [`Destination`] asks for beyond one plain goal. A save has numbers for its goals
/// `G`, and ids for its entities `T`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Order<G = Goal, T = Target> {
    /// There is at least one.
    pub legs: Vec<Leg<G, T>>,
    pub repeats: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Leg<G = Goal, T = Target> {
    pub aim: Aim<G, T>,
    /// The steps from its aim at which the leg is done.
    pub within: u32,
    pub or_closest: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Aim<G = Goal, T = Target> {
    Goal(G),
    Follow(T),
    /// Keep so many steps from these entities, and from those in any of these categories.
    Flee {
        entities: Vec<T>,
        categories: u32,
        steps: u32,
    },
    /// The nearest entity in any of these categories.
    Claim(u32),
    /// A tile near the click, beside the other agents that have this very aim.
    March {
        click: Coord,
        group: u64,
    },
}

/// The goal of an agent whose order has yet to give it one. It allocates nothing.
pub(in crate::agent) fn no_goal() -> Goal {
    Goal::Nearest(Arc::default())
}

pub(in crate::agent) fn is_no_goal(goal: &Goal) -> bool {
    matches!(goal, Goal::Nearest(tiles) if tiles.is_empty())
}

impl Target {
    pub fn new<E: Copy + Send + Sync + 'static>(entity: E) -> Self {
        match (&entity as &dyn Any).downcast_ref::<EntityId>() {
            Some(&id) => Self::Id(id),
            None => Self::Handle(Arc::new(entity)),
        }
    }

    /// The host's handle, if it is one of this type.
    pub fn handle<E: Copy + 'static>(&self) -> Option<E> {
        match self {
            Self::Handle(handle) => handle.downcast_ref().copied(),
            Self::Id(_) | Self::Gone => None,
        }
    }

    pub fn id(&self) -> Option<EntityId> {
        match self {
            Self::Id(id) => Some(*id),
            Self::Handle(_) | Self::Gone => None,
        }
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Handle(_) => f.write_str("Handle"),
            Self::Gone => f.write_str("Gone"),
        }
    }
}

impl<G, T> Aim<G, T> {
    pub fn targets(&self) -> &[T] {
        match self {
            Self::Follow(target) => std::slice::from_ref(target),
            Self::Flee { entities, .. } => entities,
            Self::Goal(_) | Self::Claim(_) | Self::March { .. } => &[],
        }
    }
}

impl<G, T> Order<G, T> {
    pub fn targets(&self) -> impl Iterator<Item = &T> {
        self.legs.iter().flat_map(|leg| leg.aim.targets())
    }

    /// The same order with its goals and entities named in another way.
    pub fn try_map<H, U, E>(
        &self,
        mut goal: impl FnMut(&G) -> Result<H, E>,
        mut target: impl FnMut(&T) -> U,
    ) -> Result<Order<H, U>, E> {
        let leg = |leg: &Leg<G, T>| {
            let aim = match leg.aim {
                Aim::Goal(ref it) => Aim::Goal(goal(it)?),
                Aim::Follow(ref it) => Aim::Follow(target(it)),
                Aim::Flee {
                    ref entities,
                    categories,
                    steps,
                } => Aim::Flee {
                    entities: entities.iter().map(&mut target).collect(),
                    categories,
                    steps,
                },
                Aim::Claim(categories) => Aim::Claim(categories),
                Aim::March { click, group } => Aim::March { click, group },
            };
            Ok(Leg {
                aim,
                within: leg.within,
                or_closest: leg.or_closest,
            })
        };
        Ok(Order {
            legs: self.legs.iter().map(leg).collect::<Result<_, _>>()?,
            repeats: self.repeats,
        })
    }

    /// As [`try_map`](Self::try_map), where nothing can fail.
    pub fn map<H, U>(
        &self,
        mut goal: impl FnMut(&G) -> H,
        target: impl FnMut(&T) -> U,
    ) -> Order<H, U> {
        let Ok(order) = self.try_map(|it| Ok::<_, Infallible>(goal(it)), target);
        order
    }
}

impl Order {
    pub fn has_handles(&self) -> bool {
        self.targets().any(|it| matches!(it, Target::Handle(_)))
    }
}

impl Leg {
    fn new(aim: Aim) -> Self {
        Self {
            within: u32::from(matches!(aim, Aim::Follow(_))),
            aim,
            or_closest: false,
        }
    }
}

impl Destination {
    /// Goes after an entity, and keeps after it: the host's handle for one that is tracked, or an
    /// [`EntityId`]. It reports [`Contact`](super::super::EventKind::Contact) each time that it
    /// comes beside it, or [`within`](Self::within) some steps.
    pub fn follow(entity: impl Copy + Send + Sync + 'static) -> Self {
        Self::aimed(Aim::Follow(Target::new(entity)))
    }

    /// Keeps at least so many `steps` along a path from some entities, which are named as in
    /// [`follow`](Self::follow). It runs into a dead end only if there is no other way.
    pub fn flee(
        threats: impl IntoIterator<Item = impl Copy + Send + Sync + 'static>,
        steps: u32,
    ) -> Self {
        Self::aimed(Aim::Flee {
            entities: threats.into_iter().map(Target::new).collect(),
            categories: 0,
            steps,
        })
    }

    /// As [`flee`](Self::flee), from every other entity that is in any of these
    /// [categories](crate::sim::Tracking::categories).
    pub fn flee_category(categories: u32, steps: u32) -> Self {
        Self::aimed(Aim::Flee {
            entities: Vec::new(),
            categories,
            steps,
        })
    }

    /// Claims the entity in any of these [categories](crate::sim::Tracking::categories) that is
    /// cheapest to walk to and that no other agent has claimed, and goes to its tile.
    ///
    /// Category 1 is every entity's default, so in it agents would claim each other.
    pub fn claim_nearest(categories: u32) -> Self {
        Self::aimed(Aim::Claim(categories))
    }

    /// Visits some goals in turn, for ever. With none, the agent reports
    /// [`EmptyGoal`](super::super::Failure::EmptyGoal).
    pub fn patrol(goals: impl IntoIterator<Item = impl Into<Goal>>) -> Self {
        let mut goals = goals.into_iter();
        match goals.next() {
            Some(first) => goals.fold(Self::new(first), Self::then).repeat(),
            None => Self::new(no_goal()),
        }
    }

    /// Ends the latest leg so many `steps` along a path from its goal, target or item.
    #[must_use]
    pub fn within(self, steps: u32) -> Self {
        self.change_last_leg(|leg| leg.within = steps)
    }

    /// If the latest leg's goal or target cannot be reached, goes to the reachable tile that is
    /// nearest to it in a straight line, and reports
    /// [`FellShort`](super::super::EventKind::FellShort).
    #[must_use]
    pub fn or_closest(self) -> Self {
        self.change_last_leg(|leg| leg.or_closest = true)
    }

    /// Adds a leg: goes on to `goal` when the others are done.
    #[must_use]
    pub fn then(self, goal: impl Into<Goal>) -> Self {
        self.change(|order| order.legs.push(Leg::new(Aim::Goal(goal.into()))))
    }

    /// Begins again with the first leg after the last.
    #[must_use]
    pub fn repeat(self) -> Self {
        self.change(|order| order.repeats = true)
    }

    pub(super) fn aimed(aim: Aim) -> Self {
        let legs = vec![Leg::new(aim)];
        Self::of_order(Arc::new(Order {
            legs,
            repeats: false,
        }))
    }

    pub(crate) fn of_order(order: Arc<Order>) -> Self {
        let mut destination = Self::new(match order.legs.first().map(|leg| &leg.aim) {
            Some(Aim::Goal(goal)) => goal.clone(),
            Some(Aim::March { click, .. }) => Goal::Tile(*click),
            _ => no_goal(),
        });
        destination.order = Some(order);
        destination
    }

    fn change_last_leg(self, change: impl FnOnce(&mut Leg)) -> Self {
        self.change(|order| _ = order.legs.last_mut().map(change))
    }

    fn change(mut self, change: impl FnOnce(&mut Order)) -> Self {
        let plain = || {
            Arc::new(Order {
                legs: vec![Leg::new(Aim::Goal(self.goal.clone()))],
                repeats: false,
            })
        };
        change(Arc::make_mut(self.order.get_or_insert_with(plain)));
        self.watch = Watch::NONE;
        self
    }
}
