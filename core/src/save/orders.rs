//! Agents' orders, to and from their frozen form.

use super::agents::copy;
use super::v2::orders as v2;
use crate::agent::orders::facts::{OrderFacts, TaskFacts};
use crate::agent::orders::{self as live, Order};

/// Copies an order between its two forms, whose types have the same names and fields.
macro_rules! convert {
    ($order:ident: $from:ident => $to:ident) => {{
        let leg = |leg: $from::Leg<_, _>| $to::Leg {
            aim: match leg.aim {
                $from::Aim::Goal(goal) => $to::Aim::Goal(goal),
                $from::Aim::Follow(target) => $to::Aim::Follow(target),
                $from::Aim::Flee {
                    entities,
                    categories,
                    steps,
                } => $to::Aim::Flee {
                    entities,
                    categories,
                    steps,
                },
                $from::Aim::Claim(categories) => $to::Aim::Claim(categories),
                $from::Aim::March { click, group } => $to::Aim::March { click, group },
            },
            within: leg.within,
            or_closest: leg.or_closest,
        };
        $to::Order {
            legs: $order.legs.into_iter().map(leg).collect(),
            repeats: $order.repeats,
        }
    }};
}

pub(super) fn freeze<G, T>(order: Order<G, Option<T>>) -> v2::Order<G, T> {
    convert!(order: live => v2)
}

pub(super) fn thaw<G, T>(order: v2::Order<G, T>) -> Order<G, Option<T>> {
    convert!(order: v2 => live)
}

pub(super) fn encode(facts: OrderFacts) -> v2::Orders {
    let task =
        |it: TaskFacts| copy!(it => v2::Task { id, order, leg, is_done, falls_short, claim, slot });
    v2::Orders {
        orders: facts.orders.into_iter().map(freeze).collect(),
        components: facts.components,
        tasks: facts.tasks.into_iter().map(task).collect(),
        drafted: facts.drafted,
        groups: facts.groups,
    }
}

pub(super) fn decode(saved: v2::Orders) -> OrderFacts {
    let task =
        |it: v2::Task| copy!(it => TaskFacts { id, order, leg, is_done, falls_short, claim, slot });
    OrderFacts {
        orders: saved.orders.into_iter().map(thaw).collect(),
        components: saved.components,
        tasks: saved.tasks.into_iter().map(task).collect(),
        drafted: saved.drafted,
        groups: saved.groups,
    }
}
