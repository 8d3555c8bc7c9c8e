//! For hosts whose components must implement a trait, which the orphan rule keeps off the core's.

/// Gives an adapter's newtypes of [`Agent`](crate::agent::Agent) and
/// [`Destination`](crate::agent::Destination) the methods of those types, so that they read the
/// same on every host. If the two have a second field, pass its first value too.
#[doc(hidden)]
#[macro_export]
macro_rules! __agent_forward_orders {
    ($agent:ident, $destination:ident $(, $extra:expr)?) => {
        impl $agent {
            /// An agent of the first class that takes one step per tick.
            pub const fn new() -> Self {
                Self($crate::agent::Agent::new() $(, $extra)?)
            }

            /// Sets the movement class.
            pub fn with_class(self, class: $crate::agent::ClassId) -> Self {
                self.0.with_class(class).into()
            }

            /// Sets the steps per tick.
            pub fn with_speed(self, speed: f32) -> Result<Self, $crate::agent::AgentError> {
                self.0.with_speed(speed).map(Self::from)
            }

            /// Sets the speed over tiles of cost 1. Dearer and diagonal steps take longer.
            pub fn with_tiles_per_second(self, speed: f32) -> Result<Self, $crate::agent::AgentError> {
                self.0.with_tiles_per_second(speed).map(Self::from)
            }

            /// Sets the layer. Agents on different layers never meet.
            pub fn with_layer(self, layer: $crate::agent::LayerId) -> Self {
                self.0.with_layer(layer).into()
            }

            /// Sets the team. Enemies never swap with, push or share a tile with each other.
            pub fn with_team(self, team: u8) -> Self {
                self.0.with_team(team).into()
            }

            /// Has it make way for nobody while it has no route to walk.
            pub fn holding_ground(self) -> Self {
                self.0.holding_ground().into()
            }
        }

        impl $destination {
            /// Takes a tile, or any other goal.
            pub fn new(goal: impl Into<$crate::path::Goal>) -> Self {
                $crate::agent::Destination::new(goal).into()
            }

            /// Has the planner serve this order before all that are not urgent.
            #[must_use]
            pub fn urgent(self) -> Self {
                self.0.urgent().into()
            }

            /// Goes after an entity, by its handle or its stable id, and keeps after it.
            pub fn follow(entity: impl Copy + Send + Sync + 'static) -> Self {
                $crate::agent::Destination::follow(entity).into()
            }

            /// Keeps at least so many `steps` along a path from some entities.
            pub fn flee(
                threats: impl IntoIterator<Item = impl Copy + Send + Sync + 'static>,
                steps: u32,
            ) -> Self {
                $crate::agent::Destination::flee(threats, steps).into()
            }

            /// Keeps at least so many `steps` from every other entity in any of these categories.
            pub fn flee_category(categories: u32, steps: u32) -> Self {
                $crate::agent::Destination::flee_category(categories, steps).into()
            }

            /// Claims the nearest free entity in any of these categories, and goes to its tile.
            pub fn claim_nearest(categories: u32) -> Self {
                $crate::agent::Destination::claim_nearest(categories).into()
            }

            /// Visits some goals in turn, for ever.
            pub fn patrol(goals: impl IntoIterator<Item = impl Into<$crate::path::Goal>>) -> Self {
                $crate::agent::Destination::patrol(goals).into()
            }

            /// Ends the latest leg so many `steps` along a path from its goal, target or item.
            #[must_use]
            pub fn within(self, steps: u32) -> Self {
                self.0.within(steps).into()
            }

            /// Goes as near as it can if the latest leg's goal or target cannot be reached.
            #[must_use]
            pub fn or_closest(self) -> Self {
                self.0.or_closest().into()
            }

            /// Adds a leg: goes on to `goal` when the others are done.
            #[must_use]
            pub fn then(self, goal: impl Into<$crate::path::Goal>) -> Self {
                self.0.then(goal).into()
            }

            /// Begins again with the first leg after the last.
            #[must_use]
            pub fn repeat(self) -> Self {
                self.0.repeat().into()
            }
        }

        $crate::agent::forward_orders!(@wrap $agent, Agent $(, $extra)?);
        $crate::agent::forward_orders!(@wrap $destination, Destination $(, $extra)?);
    };
    (@wrap $outer:ident, $inner:ident $(, $extra:expr)?) => {
        impl From<$crate::agent::$inner> for $outer {
            fn from(inner: $crate::agent::$inner) -> Self {
                Self(inner $(, $extra)?)
            }
        }

        impl ::std::ops::Deref for $outer {
            type Target = $crate::agent::$inner;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    };
}

/// Gives an adapter's newtype of [`Status`](crate::agent::Status) its `get`, and `==` with a status.
#[doc(hidden)]
#[macro_export]
macro_rules! __agent_forward_status {
    ($status:ident) => {
        impl $status {
            /// The status.
            pub fn get(&self) -> $crate::agent::Status {
                self.0
            }
        }

        impl PartialEq<$crate::agent::Status> for $status {
            fn eq(&self, other: &$crate::agent::Status) -> bool {
                self.0 == *other
            }
        }
    };
}
