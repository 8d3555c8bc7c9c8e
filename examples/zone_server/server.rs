//! The server.

use std::sync::Mutex;

use rayon::prelude::*;
use tierra::delta::{EntityFrame, EntityReader};
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra_support::cli::Outcome;

use crate::Args;
use crate::hosts::{Entity, Host, World};
use crate::npc::{BANDITS, GUARDS, NEUTRAL, Npc, PLAYERS, Pos};

pub const DT: f64 = 0.05;
/// How far a client sees.
pub const VIEW: f64 = 60.0;
pub const SHOT: f32 = 90.0;
// The town and the dungeon are each around the origin of their realm. These are half their sides.
const TOWN: f32 = 25.0;
const DUNGEON: f32 = 128.0;

pub struct Player<H: Host> {
    pub entity: Entity<H>,
    pub realm: RealmId,
    start: [f32; 2],
    seat: [f32; 2],
    reader: EntityReader,
}

pub struct Server<H: Host> {
    pub sim: Sim<H::Storage>,
    pub world: World<H>,
    pub players: Vec<Player<H>>,
    pub boss: Entity<H>,
    pub hermit: Entity<H>,
    pub deaths: usize,
    think: Dispatch,
    dungeon: RealmId,
    /// Half the side of the land.
    land: f32,
    rng: fastrand::Rng,
}

fn scatter(rng: &mut fastrand::Rng, half: f32) -> [f32; 2] {
    [(); 2].map(|()| (2.0 * rng.f32() - 1.0) * half)
}

fn square(half: f32) -> Outcome<Grid> {
    Ok(Grid::flat([-f64::from(half); 2], [half.into(); 2], 32.0)?)
}

impl<H: Host> Server<H> {
    pub fn new(args: &Args) -> Outcome<Self> {
        // Only `think` moves NPCs, and `ride` says whom it moved, so no sweep is needed.
        let settings = Settings::new(Sweep::Off).sleep(Sleep::after(20)).deltas(8);
        let land = (6.5 * (args.npcs as f32).sqrt()).max(512.0);
        let mut sim = Sim::new(square(land)?, settings)?;
        let dungeon = sim.add_realm(square(DUNGEON)?);
        for realm in [RealmId::MAIN, dungeon] {
            sim.tiers_in(realm)?.reset(Tier::Coarse);
            sim.enable_neighbours(realm, Upkeep::default())?;
        }
        let rates = Rates::new().every(Tier::Full, 1).every(Tier::Reduced, 4);
        let think = sim.dispatch("think", rates.every(Tier::Coarse, 20))?;

        // Both live in corners that no player comes near. The pin alone keeps the boss running.
        let mut world = World::<H>::default();
        let [boss, hermit] = [-0.9, 0.9].map(|corner| {
            let at = Pos([corner * land; 2]);
            let mut npc = Npc::new(NEUTRAL, at, 0);
            npc.marches = corner < 0.0;
            H::spawn_npc(&mut world, at, npc)
        });
        for entity in [boss, hermit] {
            sim.track_with(&mut world, entity, Tracking::new().categories(NEUTRAL))?;
        }
        sim.pin(boss, Tier::Full, None)?;

        let (players, deaths, rng) = (Vec::new(), 0, fastrand::Rng::with_seed(args.seed));
        let mut server = Self {
            sim,
            world,
            players,
            boss,
            hermit,
            deaths,
            think,
            dungeon,
            land,
            rng,
        };
        for npc in 0..args.npcs {
            let realm = if npc % 200 == 0 {
                dungeon
            } else {
                RealmId::MAIN
            };
            server.spawn_npc(realm)?;
        }
        (0..args.players).try_for_each(|_| server.log_in())?;
        server.sim.tick(&mut server.world, DT)?;
        Ok(server)
    }

    fn spawn_npc(&mut self, realm: RealmId) -> Outcome {
        let half = if realm == self.dungeon {
            DUNGEON
        } else {
            self.land
        };
        let at = Pos(scatter(&mut self.rng, half));
        let faction = [GUARDS, BANDITS, NEUTRAL][self.rng.u8(..3) as usize];
        let entity = H::spawn_npc(&mut self.world, at, Npc::new(faction, at, self.rng.u64(..)));
        let tracking = Tracking::new().realm(realm).categories(faction);
        self.sim.track_with(&mut self.world, entity, tracking)?;
        Ok(())
    }

    fn log_in(&mut self) -> Outcome {
        let [start, seat] = [0.3 * self.land, TOWN].map(|half| scatter(&mut self.rng, half));
        let rings = Rings::new().ring(Tier::Full, VIEW, VIEW + 10.0)?;
        let rings = rings.ring(Tier::Reduced, 2.0 * VIEW, 2.0 * VIEW + 20.0)?;
        let entity = H::spawn_player(&mut self.world, Pos(start), rings);
        let tracking = Tracking::new().categories(PLAYERS);
        self.sim.track_with(&mut self.world, entity, tracking)?;
        let realm = RealmId::MAIN;
        let reader = self.sim.reader(realm, Zone::sphere(start, VIEW)?)?;
        self.players.push(Player {
            entity,
            realm,
            start,
            seat,
            reader,
        });
        Ok(())
    }

    /// Puts each player this share of the way to town. None stands still, even there.
    pub fn ride(&mut self, share: f32) -> Outcome {
        for player in &mut self.players {
            let (left, sway) = ((1.0 - share).max(0.0), scatter(&mut self.rng, 0.2));
            let (start, seat) = (player.start, player.seat);
            let at = [0, 1].map(|axis| seat[axis] + (start[axis] - seat[axis]) * left + sway[axis]);
            H::set_position(&mut self.world, player.entity, Pos(at));
            self.sim.moved(player.entity)?;
            player.reader.set_area(Zone::sphere(at, VIEW)?);
        }
        Ok(())
    }

    /// Wounds the NPC that a client names. No host reports such a write, so it takes a wake.
    pub fn shoot(&mut self, target: EntityId) -> Outcome {
        if let Some(entity) = self.sim.entity(target) {
            H::with_npc(&mut self.world, entity, |npc| npc.health -= SHOT);
            self.sim.wake(entity)?;
        }
        Ok(())
    }

    /// Sends a player down to the dungeon. Its rings go with it, and its client gets a snapshot.
    pub fn descend(&mut self, player: usize) -> Outcome {
        let player = &mut self.players[player];
        self.sim.transfer(player.entity, self.dungeon)?;
        let view = Zone::sphere(H::position(&self.world, player.entity).0, VIEW)?;
        (player.realm, player.reader) = (self.dungeon, self.sim.reader(self.dungeon, view)?);
        Ok(())
    }

    /// Runs the NPCs, replaces the dead, and returns what each player's client must be sent.
    pub fn tick(&mut self) -> Outcome<Vec<Option<EntityFrame>>> {
        let (sim, fallen) = (&self.sim, Mutex::new(Vec::new()));
        H::run(sim, &mut self.world, self.think, |at, npc, step| {
            npc.think(at, step, sim)
                .expect("each realm has an index, and positions are finite");
            if npc.health <= 0.0 {
                fallen
                    .lock()
                    .unwrap()
                    .push((step.id(), step.entity(), step.realm()));
            }
        })?;
        // Threads find them in any order.
        let mut fallen = fallen.into_inner().unwrap();
        fallen.sort_unstable_by_key(|it| it.0);
        self.deaths += fallen.len();
        for (_, entity, realm) in fallen {
            H::despawn(&mut self.world, entity);
            self.spawn_npc(realm)?;
        }

        if let Some(&fault) = self.sim.tick(&mut self.world, DT)?.faults.first() {
            return Err(fault.into());
        }
        Ok(self
            .players
            .par_iter_mut()
            .map(|player| player.reader.poll())
            .collect())
    }
}
