//! The kinds of bodies in a scene, and the rules between them as the manual states those.

use tierra::agent::{Agent, LayerId};
use tierra::tile::{Bounds, Coord};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Build {
    pub side: i32,
    pub layer: LayerId,
    pub team: u8,
    pub holds_ground: bool,
}

pub const WALKER: Build = Build {
    side: 1,
    layer: LayerId::GROUND,
    team: 0,
    holds_ground: false,
};
pub const BIRD: Build = WALKER.on(LayerId::AIR);
pub const ANT: Build = WALKER.on(LayerId::shared(0));
pub const RAIDER: Build = WALKER.team(1);
pub const GUARD: Build = WALKER.holding();
pub const CART: Build = WALKER.side(2);
pub const WAGON: Build = WALKER.side(3);

impl Build {
    pub const fn side(self, side: i32) -> Self {
        Self { side, ..self }
    }

    pub const fn on(self, layer: LayerId) -> Self {
        Self { layer, ..self }
    }

    pub const fn team(self, team: u8) -> Self {
        Self { team, ..self }
    }

    pub const fn holding(mut self) -> Self {
        self.holds_ground = true;
        self
    }

    pub fn apply(self, agent: Agent) -> Agent {
        let agent = agent.with_layer(self.layer).with_team(self.team);
        match self.holds_ground {
            true => agent.holding_ground(),
            false => agent,
        }
    }

    /// The real tiles under the body.
    pub fn under(self, tile: Coord) -> Bounds {
        let [below, above] = [(1 - self.side) / 2, self.side / 2];
        Bounds::new(
            tile.offset([below, below, 0]),
            tile.offset([above, above, 0]),
        )
    }

    /// Whether two on one layer may trade tiles, or cross on the diagonals.
    pub fn may_pass(self, other: Self, swaps: bool) -> bool {
        let are_small = self.side == 1 && other.side == 1;
        self.team == other.team && (self.layer.is_shared() || swaps && are_small)
    }
}
