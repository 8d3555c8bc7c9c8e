//! The components, and the one system.

use std::time::Duration;

#[cfg(feature = "flecs")]
use tierra::flecs::flecs_ecs;
use tierra::host::AgentStorage;
use tierra::prelude::*;
use tierra::sim::Sim;

// Factions are the categories that neighbour queries filter by.
pub const GUARDS: u32 = 1 << 0;
pub const BANDITS: u32 = 1 << 1;
pub const PLAYERS: u32 = 1 << 2;
pub const NEUTRAL: u32 = 1 << 3;

pub const HEALTHY: f32 = 100.0;
const SIGHT: f64 = 16.0;
const REACH: f64 = 2.0;
const SPEED: f32 = 3.0;

#[derive(Clone, Copy)]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
pub struct Pos(pub [f32; 2]);

impl PositionComponent for Pos {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.0 = point;
    }
}

/// Each has its own random numbers and writes only itself, so the order of visits cannot matter.
#[derive(Clone)]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
pub struct Npc {
    pub faction: u32,
    pub health: f32,
    /// The time that it has spent in the full tier.
    pub watched: Duration,
    /// Whether it keeps walking east, whatever happens around it.
    pub marches: bool,
    goal: [f32; 2],
    rng: fastrand::Rng,
}

impl Npc {
    pub fn new(faction: u32, at: Pos, seed: u64) -> Self {
        Self {
            faction,
            health: HEALTHY,
            watched: Duration::ZERO,
            marches: false,
            goal: at.0,
            rng: fastrand::Rng::with_seed(seed),
        }
    }

    /// Near a player it fights or strolls. Elsewhere it only heals, and so falls asleep.
    pub fn think<S: AgentStorage>(
        &mut self,
        at: &mut Pos,
        step: Step<'_, S>,
        sim: &Sim<S>,
    ) -> Result<(), SimError> {
        if self.health < HEALTHY {
            self.health = HEALTHY.min(self.health + 2.0 * step.dt);
            step.keep_awake();
        }
        match step.tier() {
            Tier::Full => self.watched += step.duration(),
            Tier::Reduced => {}
            Tier::Coarse | Tier::Dormant => return Ok(()),
        }

        let hated = match self.faction {
            GUARDS => BANDITS,
            BANDITS => GUARDS | PLAYERS,
            _ => 0,
        };
        let enemies = sim.neighbours(step.realm())?.in_categories(hated);
        match enemies.nearest_matching(at.0, Some(SIGHT), |_| true)? {
            _ if self.marches => self.goal = [at.0[0] + SPEED, at.0[1]],
            Some(enemy) if enemy.distance() <= REACH => {
                self.health -= 40.0 * self.rng.f32() * step.dt;
                return Ok(());
            }
            Some(enemy) => self.goal = enemy.position(),
            None if at.0 == self.goal => {
                self.goal = at.0.map(|it| it + 20.0 * self.rng.f32() - 10.0)
            }
            None => {}
        }

        let [dx, dy] = [0, 1].map(|axis| self.goal[axis] - at.0[axis]);
        let share = SPEED * step.dt / (dx * dx + dy * dy).sqrt();
        at.0 = match share < 1.0 {
            true => [at.0[0] + dx * share, at.0[1] + dy * share],
            false => self.goal,
        };
        Ok(())
    }
}
