//! What game code calls.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::border::{Border, Charter};
use super::edits::{Edit, Requests};
use super::post::{Link, Post, Terms};
use super::{Partition, ShardError, ShardId, ShardReport, ShardSettings, ShardStats, Transport};
use crate::save::{self, GameParts, Known, SaveError, SaveHost, Saver};
use crate::sim::{EntityId, RealmId};
use crate::trace::span;

const CHECKPOINT: &str = "tierra::Shard";

/// One simulation's part in a world that several share.
///
/// [`join`](Self::join) once, and then call [`exchange`](Self::exchange) before every tick. The
/// manual's page on shards has an example, and says what differs from one simulation.
pub struct Shard<S: SaveHost> {
    charter: Charter<S>,
    patience: Duration,
    checkpoint_period: NonZeroU32,
    can_resume: bool,
    post: Post,
    known: Option<Known>,
    state: Carried,
    /// The letter to itself, from when an exchange has written its letters until it is complete.
    own_letter: Option<Vec<u8>>,
    /// The latest tick in which the agents that wait were offered room.
    landed_in: Option<u64>,
    has_resumed: bool,
    report: ShardReport,
}

/// What one exchange leaves for the next.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Carried {
    /// The tick of the next exchange, once there has been one.
    tick: Option<u64>,
    /// The tick of the latest checkpoint, or of the first exchange.
    saved_in: u64,
    /// The edits that the next letters hold.
    edits: Vec<Edit>,
    requests: Requests,
    /// The agents that are off the board until there is room, here or across the line.
    waiting: Vec<EntityId>,
    stats: ShardStats,
}

/// A shard as it was when an exchange began. `terms` comes first in every release.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    terms: Terms,
    /// The links, the state and the game's save.
    rest: Option<ByteBuf>,
}

type Rest = (BTreeMap<ShardId, Link>, Carried, ByteBuf);

fn encode(value: &impl Serialize) -> Result<Vec<u8>, SaveError> {
    postcard::to_stdvec(value).map_err(|it| SaveError::Codec(it.to_string()))
}

fn size_of_encoded(value: &impl Serialize) -> u64 {
    postcard::experimental::serialized_size(value).unwrap_or(0) as u64
}

impl<S: SaveHost> Shard<S> {
    /// Claims a shard, and gives the simulation [its share of ids](crate::sim::Sim::share_ids).
    /// If the shard has a checkpoint, that replaces the running game: see
    /// [`has_resumed`](Self::has_resumed).
    ///
    /// Call it when the dispatches are registered and the tiles are as the world began, and before
    /// any entity is tracked. `saver` names the components that a checkpoint holds, and that an
    /// entity takes along.
    pub fn join<'a>(
        settings: ShardSettings,
        saver: Saver<S>,
        transport: impl Transport,
        world: &mut S::World,
        parts: impl Into<GameParts<'a, S>>,
    ) -> Result<Self, ShardError> {
        Self::open(settings, saver, Box::new(transport), world, parts.into())
    }

    fn open(
        settings: ShardSettings,
        saver: Saver<S>,
        transport: Box<dyn Transport>,
        world: &mut S::World,
        mut parts: GameParts<'_, S>,
    ) -> Result<Self, ShardError> {
        let (partition, id) = (settings.partition, settings.id);
        let count = partition.shards().len() as u32;
        if id.get() >= count {
            return Err(ShardError::NoSuchShard(id));
        }
        if parts.sim().grid(RealmId::MAIN)? != partition.grid() {
            return Err(setup("its main realm has another grid than the partition"));
        }
        check_agents(&mut parts)?;
        let mirrored = (saver.mirrored(&settings.mirrored)).map_err(ShardError::Setup)?;
        let known = know(&mut parts)?;
        let (classes, layout) = parts.split().1.map(|it| it.terms()).unzip();
        let game = (
            saver.names(),
            &mirrored,
            parts.sim().main_dispatches(),
            classes,
        );
        let terms = Terms::new(
            crc32fast::hash(&encode(&game)?),
            crc32fast::hash(&encode(&partition.terms())?),
            crc32fast::hash(&encode(&(known.as_ref().map(Known::checksum), layout))?),
        );
        let neighbours = partition.neighbours(id);
        let mut post = Post::new(id, &neighbours, terms, transport);
        let checkpoint = post.transport.open(id, &neighbours, settings.patience)?;
        let checkpoint = checkpoint.map(|it| read_checkpoint(&it, &post, id));
        let checkpoint = checkpoint.transpose()?;
        parts.sim().share_ids(id.get(), count)?;
        let mut shard = Self {
            charter: Charter {
                id,
                partition,
                saver,
                mirrored,
            },
            patience: settings.patience,
            checkpoint_period: settings.checkpoint_period,
            can_resume: settings.can_resume,
            post,
            known,
            state: Carried::default(),
            own_letter: None,
            landed_in: None,
            has_resumed: checkpoint.is_some(),
            report: ShardReport::default(),
        };
        if let Some((links, state, game)) = checkpoint {
            (shard.charter.saver).load_bytes(&game, world, parts.reborrow())?;
            shard.known = know(&mut parts)?;
            (shard.post.links, shard.state) = (links, state);
        }
        Ok(shard)
    }

    /// Trades letters with the neighbours: hands over the entities that have left the area, takes
    /// those that have entered it, and brings mirrors, observers and tiles up to date. It returns
    /// when every neighbour has finished the tick that this simulation has.
    ///
    /// Call it once before each tick, as the first thing in the loop, because a restart goes on from
    /// there. After an error, call it again before the simulation ticks.
    pub fn exchange<'a>(
        &mut self,
        world: &mut S::World,
        parts: impl Into<GameParts<'a, S>>,
    ) -> Result<&ShardReport, ShardError> {
        span!("tierra::shard");
        let mut parts = parts.into();
        let tick = parts.sim().current_tick();
        self.check(&mut parts)?;
        if self.state.tick.replace(tick).is_none() {
            self.state.saved_in = tick;
        }
        if self.own_letter.is_none() {
            self.write_letters(world, &mut parts, tick)?;
        }
        self.post.send()?;
        self.post.wait(tick, self.patience)?;
        self.read_letters(world, &mut parts, tick)?;
        Ok(&self.report)
    }

    /// Returns once the transport has stored every letter. Call it after the last exchange, before
    /// the process ends.
    pub fn flush(&mut self) -> Result<(), ShardError> {
        self.post.send()?;
        Ok(self.post.transport.flush(self.patience)?)
    }

    /// Whether [`join`](Self::join) loaded a checkpoint. If not, spawn the entities that the shard
    /// begins with, in the same way on every start.
    pub fn has_resumed(&self) -> bool {
        self.has_resumed
    }

    /// Which shard this is.
    pub fn id(&self) -> ShardId {
        self.charter.id
    }

    /// The partition that it is part of.
    pub fn partition(&self) -> &Partition {
        &self.charter.partition
    }

    /// Counts handovers and messages.
    pub fn stats(&self) -> ShardStats {
        self.state.stats
    }

    fn check(&self, parts: &mut GameParts<'_, S>) -> Result<(), ShardError> {
        let found = parts.sim().current_tick();
        if let Some(expected) = self.state.tick.filter(|&it| it != found) {
            return Err(ShardError::OutOfStep { expected, found });
        }
        check_agents(parts)?;
        let are_the_same = match (&self.known, parts.split().1) {
            (Some(known), Some(ground)) => ground.fits(known),
            (known, ground) => known.is_none() && ground.is_none(),
        };
        (are_the_same.then_some(())).ok_or_else(|| setup("it joined with other agents or tiles"))
    }

    fn write_letters(
        &mut self,
        world: &mut S::World,
        parts: &mut GameParts<'_, S>,
        tick: u64,
    ) -> Result<(), ShardError> {
        let edits = Border::new(&self.charter, world, parts).take_edits(&mut self.known);
        self.state.requests.note(&edits);
        self.state.edits.extend(edits);
        if tick - self.state.saved_in >= self.checkpoint_period.get().into() {
            self.checkpoint(world, parts, tick)?;
        }
        let mut border = Border::new(&self.charter, world, parts);
        // A restart does this once in a tick, so a call that is repeated must too.
        if self.landed_in != Some(tick) {
            border.sim.catch_up(border.world).map_err(SaveError::from)?;
            border.land_waiting(&mut self.state.waiting);
            self.landed_in = Some(tick);
        }
        let outgoing = border.write(&self.state.edits, &self.state.waiting)?;
        let encoded = outgoing.letters.values().map(encode);
        let encoded = encoded.collect::<Result<Vec<_>, _>>()?;

        let stats = &mut self.state.stats;
        for ((&reader, letter), bytes) in outgoing.letters.iter().zip(encoded) {
            if reader == self.charter.id {
                self.own_letter = Some(bytes);
                continue;
            }
            self.post.queue(reader, tick, &bytes, stats);
            stats.mirrors += letter.mirrors.0.len() as u64;
            stats.mirror_bytes += size_of_encoded(&letter.mirrors);
            stats.handover_bytes += size_of_encoded(&letter.handovers);
        }
        stats.left += outgoing.leavers.len() as u64;
        self.state.edits.clear();
        // The letters travel while the entities are despawned.
        let sent = self.post.send();
        self.report = ShardReport::default();
        for (entity, handover) in outgoing.leavers {
            border.remove(entity);
            self.report.left.push(handover);
        }
        (self.state.waiting).retain(|&id| border.sim.entity(id).is_some());
        sent
    }

    fn read_letters(
        &mut self,
        world: &mut S::World,
        parts: &mut GameParts<'_, S>,
        tick: u64,
    ) -> Result<(), ShardError> {
        let mut border = Border::new(&self.charter, world, parts);
        border.sim.catch_up(border.world).map_err(SaveError::from)?;
        let letters = self.post.letters(tick)?;
        let own = self.own_letter.iter().map(|it| (self.charter.id, &it[..]));
        let all = letters.iter().map(|(from, it)| (*from, &it[..])).chain(own);
        let mut opened = Vec::new();
        for (from, bytes) in all {
            let letter = border.open(from, bytes, self.known.as_ref());
            if let Err(ShardError::Damaged(_) | ShardError::Mismatch { .. }) = letter {
                self.post.discard(from, tick);
            }
            opened.push(letter?);
        }
        let mirrors = border.sim.mirrors();
        border.check_ids(&opened, &mirrors)?;

        self.post.close(tick);
        (self.state.tick, self.own_letter) = (Some(tick + 1), None);
        self.state.edits =
            border.apply_edits(&mut opened, &mut self.known, &mut self.state.requests);
        self.report.arrived = border.apply_entities(opened, mirrors, &mut self.state.waiting);
        self.report.slowest = self.post.latest;
        self.state.stats.arrived += self.report.arrived.len() as u64;
        Ok(())
    }

    fn checkpoint(
        &mut self,
        world: &mut S::World,
        parts: &mut GameParts<'_, S>,
        tick: u64,
    ) -> Result<(), ShardError> {
        span!("tierra::shard::checkpoint");
        // A restart from here will not send the earlier letters again.
        self.flush()?;
        let mut rest = None;
        if self.can_resume {
            let game = self.charter.saver.save_bytes(world, parts.reborrow())?;
            let mut state = self.state.clone();
            state.saved_in = tick;
            let all: Rest = (self.post.links.clone(), state, game.into());
            rest = Some(encode(&all)?.into());
        }
        let terms = self.post.terms();
        let bytes = save::to_bytes(CHECKPOINT, &Checkpoint { terms, rest })?;
        (self.post.transport).checkpoint(&bytes, self.patience)?;
        self.state.saved_in = tick;
        Ok(())
    }
}

fn setup(cause: &str) -> ShardError {
    ShardError::Setup(cause.to_owned())
}

fn know<S: SaveHost>(parts: &mut GameParts<'_, S>) -> Result<Option<Known>, ShardError> {
    let sparse = || setup("its tile world is sparse, but every shard holds all tiles");
    let ground = parts.split().1;
    ground.map(|it| it.know().ok_or_else(sparse)).transpose()
}

/// Without the main realm's agents, a handover would strip an entity of its `Agent`.
fn check_agents<S: SaveHost>(parts: &mut GameParts<'_, S>) -> Result<(), ShardError> {
    match parts.split() {
        (sim, Some(ground)) if ground.are_of_main_realm(sim) => Ok(()),
        (_, Some(_)) => Err(setup(
            "its agents are not those of the simulation's main realm",
        )),
        (sim, None) => match sim.subscribers().contains(&RealmId::MAIN) {
            true => Err(setup(
                "its main realm has agents, which are not among its parts",
            )),
            false => Ok(()),
        },
    }
}

fn read_checkpoint(bytes: &[u8], post: &Post, id: ShardId) -> Result<Rest, ShardError> {
    let Checkpoint { terms, rest } = save::from_bytes(CHECKPOINT, bytes)?;
    post.terms().check(terms, id)?;
    let rest = postcard::from_bytes::<Rest>(&rest.ok_or(ShardError::NoCheckpoint(id))?).ok();
    let is_sound = |(links, state, _): &Rest| {
        links.keys().eq(post.links.keys()) && state.tick == Some(state.saved_in)
    };
    Ok((rest.filter(is_sound)).ok_or(SaveError::Invalid("the shard"))?)
}

impl<S: SaveHost> fmt::Debug for Shard<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shard = f.debug_struct("Shard");
        shard.field("id", &self.charter.id).finish_non_exhaustive()
    }
}
