//! Two players order squads about a town and build walls. It can save, load and play a frame,
//! which is all that a rollback library asks of a game.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tierra::agent::{Agent, Agents, Destination};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::rollback::{Checksums, Digest, Parts, Snapshots};
use tierra::sim::Sim;
use tierra::tile::{self, Bounds, schema, shape};
use tierra_support::cli::Outcome;

use crate::hosts::{Host, Owner, Pos, Unit};

schema! { struct Town { Wall: bool } }

pub const SIDE: u8 = 96;
/// The most frames that a peer may run ahead on guesses.
pub const WINDOW: usize = 8;
const SQUADS: u64 = 4;

/// What one player does in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Command {
    #[default]
    Wait,
    Send {
        squad: u8,
        to: [u8; 2],
    },
    /// Builds five tiles of wall to the east, or pulls them down.
    Wall {
        from: [u8; 2],
        stands: bool,
    },
    Recruit([u8; 2]),
    /// Dismisses the longest-serving unit.
    Dismiss,
}

/// The game's own share of a frame. Tierra keeps the rest in the ring.
pub type Units = BTreeMap<EntityId, Unit>;

pub struct Game<H: Host> {
    world: H::World,
    sim: Sim<H>,
    agents: Agents<H, Town>,
    tiles: tile::World<Town>,
    ring: Snapshots<H>,
    checksums: Checksums,
}

/// Borrows only the fields that it names, so that the ring can be used beside it.
macro_rules! parts {
    ($game:expr) => {
        Parts::new(&mut $game.world, &mut $game.sim).agents(&mut $game.agents, &mut $game.tiles)
    };
}

impl<H: Host> Game<H> {
    pub fn new(seed: u64) -> Outcome<Self> {
        let map = tierra_support::town(SIDE.into(), SIDE.into(), seed);
        let mut tiles = tile::World::<Town>::dense(shape!([96, 96], [32, 32]))?;
        for tile in tiles.shape().bounds().tiles() {
            tiles.set::<Wall>(tile, !map.is_open(tile.x, tile.y))?;
        }
        let grid = Grid::flat([0.0; 2], [f64::from(SIDE); 2], 16.0)?;
        let mut sim = Sim::new(grid, Settings::new(Sweep::Off).sleep(Sleep::after(30)))?;
        // Tiers are part of the result, so they follow the game and not a local camera.
        let square = Zone::sphere([48.0; 2], 24.0)?;
        sim.tiers().reset(Tier::Reduced).promote(square, Tier::Full);
        let on_foot = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
        let mut game = Self {
            world: Default::default(),
            agents: Agents::new(&mut sim, &tiles, on_foot, AgentSettings::new())?,
            sim,
            tiles,
            ring: Snapshots::new(WINDOW + 2)?,
            checksums: Checksums::new(),
        };
        for (number, tile) in map.open_tiles().step_by(37).enumerate() {
            game.recruit(number % 2, tile)?;
        }
        // A snapshot needs every entity to have its id.
        game.sim.admit(&mut game.world)?;
        Ok(game)
    }

    fn recruit(&mut self, player: usize, tile: [i32; 2]) -> Outcome {
        let unit = (Pos(self.agents.centre_of(tile)), Owner(player));
        let entity = H::spawn(&mut self.world, unit);
        // The key orders two recruits that are raised on one tile in one frame.
        let tracking = Tracking::new().key(player as u64);
        H::enlist(
            &mut self.world,
            entity,
            Agent::new().with_speed(0.5)?,
            tracking,
        );
        Ok(())
    }

    /// Every unit, in an order that is the same on every host.
    fn units(&self) -> impl Iterator<Item = (EntityId, H::Entity, Unit)> {
        let read = |(id, entity)| Some((id, entity, H::read(&self.world, entity)?));
        self.sim.entities().filter_map(read)
    }

    pub fn obey(&mut self, player: usize, command: Command) -> Outcome {
        let is_own = |it: &(_, _, Unit)| it.2.1.0 == player;
        let own = Vec::from_iter(self.units().filter(is_own).map(|it| (it.0, it.1)));
        match command {
            Command::Wait => {}
            Command::Send { squad, to } => {
                for &(_, unit) in own
                    .iter()
                    .filter(|it| it.0.get() / 2 % SQUADS == u64::from(squad))
                {
                    H::send(&mut self.world, unit, Destination::new(to.map(i32::from)));
                }
            }
            Command::Wall { from, stands } => {
                let [x, y] = from.map(i32::from);
                let wall = Bounds::new([x, y], [x + 4, y]);
                if let Some(wall) = wall.intersection(self.tiles.shape().bounds()) {
                    self.tiles.fill::<Wall>(wall, stands)?;
                }
            }
            Command::Recruit(tile) => self.recruit(player, tile.map(i32::from))?,
            Command::Dismiss => {
                if let Some(&(_, unit)) = own.iter().min_by_key(|it| it.0) {
                    H::despawn(&mut self.world, unit);
                }
            }
        }
        Ok(())
    }

    pub fn advance(&mut self, commands: impl Iterator<Item = Command>) -> Outcome {
        for (player, command) in commands.enumerate() {
            self.obey(player, command)?;
        }
        self.sim.tick(&mut self.world, 1.0 / 60.0)?;
        (self.agents).tick(&mut self.sim, &mut self.world, &self.tiles)?;
        Ok(())
    }

    /// A game that has no need to say where peers differ calls `checksum`, which is quicker.
    pub fn save(&mut self, frame: u64) -> Outcome<(Units, Digest)> {
        self.ring.take(frame, parts!(self))?;
        let digest = self.checksums.digest(parts!(self))?;
        Ok((self.units().map(|it| (it.0, it.2)).collect(), digest))
    }

    pub fn load(&mut self, frame: u64, units: &Units) -> Outcome {
        let turnover = self
            .ring
            .turnover(frame, Parts::new(&mut self.world, &mut self.sim))?;
        for entity in turnover.despawn {
            H::despawn(&mut self.world, entity);
        }
        let mut brought_back = Vec::new();
        for (&id, &unit) in units {
            match self.sim.entity(id) {
                Some(entity) => H::write(&mut self.world, entity, unit),
                // It gets its `Agent` and `Destination` back from the rewind.
                None => brought_back.push((id, H::spawn(&mut self.world, unit))),
            }
        }
        Ok(self.ring.rewind(frame, parts!(self), brought_back)?)
    }
}
