//! For hosts whose components must implement a trait, which the orphan rule keeps off the core's.

/// Gives an adapter's newtypes of [`Agent`](crate::agent::Agent),
/// [`Destination`](crate::agent::Destination) and [`Status`](crate::agent::Status), in this order,
/// the methods of those types, so that they read the same on every host.
#[macro_export]
macro_rules! forward_agent_components {
    ($agent:ident, $destination:ident, $status:ident) => {
        impl $agent {
            /// An agent of the first class that takes one step per tick.
            pub const fn new() -> Self {
                Self($crate::agent::Agent::new())
            }

            /// Sets the movement class.
            pub fn with_class(self, class: $crate::agent::ClassId) -> Self {
                Self(self.0.with_class(class))
            }

            /// Sets the steps per tick.
            pub fn with_speed(self, speed: f32) -> Result<Self, $crate::agent::AgentError> {
                self.0.with_speed(speed).map(Self)
            }
        }

        impl $destination {
            /// Takes a tile, or any other goal.
            pub fn new(goal: impl Into<$crate::path::Goal>) -> Self {
                Self($crate::agent::Destination::new(goal))
            }
        }

        impl $status {
            /// The status.
            pub fn get(&self) -> $crate::agent::Status {
                self.0
            }
        }

        $crate::forward_agent_components!(@wrap $agent, Agent);
        $crate::forward_agent_components!(@wrap $destination, Destination);
    };
    (@wrap $outer:ident, $inner:ident) => {
        impl From<$crate::agent::$inner> for $outer {
            fn from(inner: $crate::agent::$inner) -> Self {
                Self(inner)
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
