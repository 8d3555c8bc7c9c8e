//! Checks the server against the host's own data. None of this is timed.

use std::collections::BTreeMap;

use tierra::delta::EntityFrame;
use tierra::prelude::*;
use tierra_support::Digest;
use tierra_support::cli::Outcome;

use crate::hosts::Host;
use crate::npc::{BANDITS, HEALTHY};
use crate::server::{SHOT, Server, VIEW};

/// Every so many players have their client played here. Some go to the dungeon, and some stay.
const SAMPLE: usize = 35;

/// What a client knows: a position for each id.
type Replica = BTreeMap<EntityId, [f64; 3]>;

pub struct Audit {
    /// Entries, moves and leaves, over all clients.
    pub sent: usize,
    replicas: Vec<Replica>,
    player_ids: Vec<EntityId>,
    digest: Digest,
}

fn ensure(holds: bool, claim: &str) -> Outcome {
    holds
        .then_some(())
        .ok_or_else(|| format!("it is not true that {claim}").into())
}

fn hermit_sleeps<H: Host>(server: &Server<H>) -> Outcome<bool> {
    Ok(server
        .sim
        .locate(server.hermit)?
        .is_some_and(|it| it.asleep))
}

impl Audit {
    pub fn new<H: Host>(server: &Server<H>) -> Outcome<Self> {
        let ids = server.players.iter().map(|it| server.sim.id(it.entity));
        Ok(Self {
            sent: 0,
            replicas: vec![Replica::new(); server.players.len().div_ceil(SAMPLE)],
            player_ids: ids.collect::<Result<_, _>>()?,
            digest: Digest::default(),
        })
    }

    pub fn before_the_shot<H: Host>(&self, server: &Server<H>) -> Outcome {
        ensure(hermit_sleeps(server)?, "the hermit fell asleep")
    }

    pub fn after_a_tick<H: Host>(
        &mut self,
        server: &mut Server<H>,
        frames: &[Option<EntityFrame>],
        shot: bool,
    ) -> Outcome {
        ensure(
            !(shot && hermit_sleeps(server)?),
            "the shot woke the hermit",
        )?;
        for frame in frames.iter().flatten() {
            let changes = frame.entered().len() + frame.changed().len() + frame.left().len();
            self.sent += changes;
            self.digest.add(&(changes as u64).to_le_bytes());
        }
        for (replica, frame) in self.replicas.iter_mut().zip(frames.iter().step_by(SAMPLE)) {
            let Some(frame) = frame else { continue };
            if frame.is_snapshot() {
                replica.clear();
            }
            frame.left().iter().for_each(|id| _ = replica.remove(id));
            let seen = frame.entered().iter().chain(frame.changed());
            replica.extend(seen.map(|it| (it.id, it.position)));
        }
        match server.sim.current_tick() % 50 {
            0 => self.scan(server),
            _ => Ok(()),
        }
    }

    /// Compares the clients' replicas, and a query for bandits, with a look at every entity.
    fn scan<H: Host>(&self, server: &mut Server<H>) -> Outcome {
        let Server {
            sim,
            world,
            players,
            ..
        } = server;
        let mut all = Vec::new();
        for (id, entity) in sim.entities() {
            let realm = sim.locate(entity)?.map(|it| it.realm);
            all.push((
                id,
                entity,
                realm,
                H::position(world, entity).0.map(f64::from),
            ));
        }
        for (player, replica) in players.iter().step_by(SAMPLE).zip(&self.replicas) {
            let eye = H::position(world, player.entity).0.map(f64::from);
            let (mut visible, mut bandits) = (Replica::new(), Vec::new());
            for &(id, entity, realm, [x, y]) in &all {
                let (dx, dy) = (x - eye[0], y - eye[1]);
                if realm == Some(player.realm) && dx * dx + dy * dy <= VIEW * VIEW {
                    visible.insert(id, [x, y, 0.0]);
                    if H::with_npc(world, entity, |npc| npc.faction) == Some(BANDITS) {
                        bandits.push(id);
                    }
                }
            }
            ensure(*replica == visible, "each client knows what is in its view")?;

            let near = sim.neighbours(player.realm)?.in_categories(BANDITS);
            let mut found = Vec::new();
            near.within(eye, VIEW, |hit| found.push(hit.id()))?;
            found.sort_unstable();
            bandits.sort_unstable();
            ensure(found == bandits, "a query finds just the bandits in view")?;
        }
        Ok(())
    }

    /// Runs the last checks, and hashes what was sent and where everyone is.
    pub fn finish<H: Host>(mut self, server: &mut Server<H>) -> Outcome<Digest> {
        self.scan(server)?;
        let Server {
            sim,
            world,
            players,
            boss,
            hermit,
            ..
        } = server;
        // The tick that has just begun has not run its system yet.
        let ran = sim.elapsed() - sim.elapsed() / sim.current_tick() as u32;
        let watched = H::with_npc(world, *boss, |npc| npc.watched);
        ensure(watched == Some(ran), "the boss ran at full rate throughout")?;
        let healed = H::with_npc(world, *hermit, |npc| npc.health > HEALTHY - SHOT);
        ensure(healed == Some(true), "the hermit has begun to heal")?;

        ensure(players[0].realm != RealmId::MAIN, "a player went down")?;
        for (player, &id) in players.iter().zip(&self.player_ids) {
            let at = sim.locate(player.entity)?.map(|it| (it.realm, it.tier));
            ensure(
                at == Some((player.realm, Tier::Full)),
                "rings follow players between realms",
            )?;
            ensure(
                sim.entity(id) == Some(player.entity),
                "players keep their ids",
            )?;
        }
        for (id, entity) in sim.entities() {
            self.digest.add(&id.get().to_le_bytes());
            let at = H::position(world, entity).0;
            self.digest.add(at.map(f32::to_le_bytes).as_flattened());
        }
        Ok(self.digest)
    }
}
