//! How an agent stands towards others: its layer, its team, and whether it holds its ground.

use std::fmt;

use super::Agent;
use super::watch::Watch;

/// Names a layer. Agents on different layers never meet, as birds and walkers do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LayerId {
    is_shared: bool,
    number: u8,
}

impl LayerId {
    /// Layer 0, which agents are on by default.
    pub const GROUND: Self = Self::new(0);
    /// Layer 1.
    pub const AIR: Self = Self::new(1);
    /// How many layers there are of each kind. An agent with a higher number is refused.
    pub const COUNT: u8 = 8;

    /// A layer on which a tile holds one agent.
    pub const fn new(number: u8) -> Self {
        let is_shared = false;
        Self { is_shared, number }
    }

    /// A layer on which a tile holds any number of agents of one team. It is not the layer that
    /// [`new`](Self::new) gives for the same number.
    pub const fn shared(number: u8) -> Self {
        let is_shared = true;
        Self { is_shared, number }
    }

    /// The layer's number among those of its kind.
    pub const fn number(self) -> u8 {
        self.number
    }

    /// Whether friends on it may share a tile.
    #[inline]
    pub const fn is_shared(self) -> bool {
        self.is_shared
    }

    pub(super) fn exists(self) -> bool {
        self.number < Self::COUNT
    }

    /// Its place among all layers, of which there are twice [`COUNT`](Self::COUNT).
    #[inline]
    pub(super) fn index(self) -> usize {
        usize::from(self.number % Self::COUNT + u8::from(self.is_shared) * Self::COUNT)
    }
}

impl fmt::Display for LayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_shared { "shared " } else { "" };
        write!(f, "{kind}layer {}", self.number)
    }
}

/// What the [rule](super::rule) knows of an agent, beside its size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bearing {
    pub layer: LayerId,
    pub team: u8,
    pub holds_ground: bool,
}

impl Bearing {
    pub const PLAIN: Self = Self {
        layer: LayerId::GROUND,
        team: 0,
        holds_ground: false,
    };
}

impl Agent {
    /// Sets the layer, which is [`LayerId::GROUND`] by default.
    pub fn with_layer(mut self, layer: LayerId) -> Self {
        (self.bearing.layer, self.watch) = (layer, Watch::NONE);
        self
    }

    /// Sets the team, which is 0 by default. Agents of different teams are enemies: they never
    /// swap with, push or share a tile with each other.
    pub fn with_team(mut self, team: u8) -> Self {
        (self.bearing.team, self.watch) = (team, Watch::NONE);
        self
    }

    /// Has it make way for nobody while it has no route to walk, as a guard in a door does.
    pub fn holding_ground(mut self) -> Self {
        (self.bearing.holds_ground, self.watch) = (true, Watch::NONE);
        self
    }

    /// The layer.
    pub fn layer(&self) -> LayerId {
        self.bearing.layer
    }

    /// The team.
    pub fn team(&self) -> u8 {
        self.bearing.team
    }

    /// Whether it is [holding its ground](Self::holding_ground).
    pub fn holds_ground(&self) -> bool {
        self.bearing.holds_ground
    }
}
