//! All shards of a world, which one thread takes in turn, on a transport that can kill them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tierra::conformance::Entity;
use tierra::prelude::*;
use tierra::shard::{
    Channels, Partition, Shard, ShardError, ShardId, ShardSettings, Transport, TransportError,
};

use crate::game::{Game, Host, Life, Rules, grid, saver};

/// Whether a position is in the area of the shard that asks.
pub type IsHere<'a> = &'a dyn Fn([f32; 3]) -> bool;

pub struct Plan<H: Host> {
    pub rules: Rules,
    pub counts: [u32; 2],
    pub checkpoint_period: u32,
    /// Spawns the entities that a shard begins with.
    pub populate: fn(&mut Game<H>, IsHere<'_>),
    /// Runs before each tick of each shard, and again when that is replayed.
    pub script: fn(&mut Game<H>, u32),
}

pub const STRIP: f64 = 4.0;
pub const HYSTERESIS: f64 = 1.0;

impl<H: Host> Plan<H> {
    /// Two shards that meet at x = 32.
    pub fn new(populate: fn(&mut Game<H>, IsHere<'_>)) -> Self {
        Self {
            rules: Rules::default(),
            counts: [2, 1],
            checkpoint_period: 1000,
            populate,
            script: |_, _| {},
        }
    }

    pub fn on(self, counts: [u32; 2]) -> Self {
        Self { counts, ..self }
    }

    pub fn partition(&self) -> Partition {
        let partition = Partition::new(&grid(), [self.counts[0], self.counts[1], 1]).unwrap();
        partition.with_border(STRIP, HYSTERESIS).unwrap()
    }

    pub fn settings(&self, id: u32) -> ShardSettings {
        ShardSettings::new(&self.partition(), ShardId::new(id))
            .checkpoint_every(self.checkpoint_period.try_into().unwrap())
            .patience(Duration::ZERO)
    }

    pub fn start(self) -> Shards<H> {
        let channels = Channels::new();
        self.start_on(move || Box::new(channels.clone()))
    }

    pub fn start_on(self, connect: impl Fn() -> Box<dyn Transport> + 'static) -> Shards<H> {
        let mut shards = Shards {
            nodes: Vec::new(),
            connect: Box::new(connect),
            plan: self,
            tick: 0,
            deaths: 0,
        };
        for id in shards.plan.partition().shards() {
            shards.nodes.push(shards.join(id.get()));
        }
        shards
    }
}

/// Passes calls on to a transport, until the shard is to die.
struct Mortal {
    inner: Box<dyn Transport>,
    /// The moments before and after calls that it has left. Below zero, it never dies.
    fuse: Arc<AtomicI64>,
}

#[derive(Debug)]
struct Killed;

impl std::fmt::Display for Killed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("killed")
    }
}

impl std::error::Error for Killed {}

type Outcome<T> = Result<T, TransportError>;

impl Mortal {
    fn call<T>(&mut self, call: impl FnOnce(&mut dyn Transport) -> Outcome<T>) -> Outcome<T> {
        let burn = |fuse: &AtomicI64| match fuse.fetch_sub(1, Relaxed) {
            0 => Err(TransportError::Other(Box::new(Killed))),
            _ => Ok(()),
        };
        burn(&self.fuse)?;
        let outcome = call(&mut *self.inner);
        burn(&self.fuse).and(outcome)
    }
}

impl Transport for Mortal {
    fn open(&mut self, id: ShardId, others: &[ShardId], by: Duration) -> Outcome<Option<Vec<u8>>> {
        self.inner.open(id, others, by)
    }

    fn max_message(&self) -> usize {
        self.inner.max_message()
    }

    fn send(&mut self, to: ShardId, name: &str, message: &[u8]) -> Outcome<()> {
        self.call(|it| it.send(to, name, message))
    }

    fn receive(&mut self, patience: Duration) -> Outcome<Option<Vec<u8>>> {
        self.call(|it| it.receive(patience))
    }

    fn flush(&mut self, patience: Duration) -> Outcome<()> {
        self.call(|it| it.flush(patience))
    }

    fn checkpoint(&mut self, state: &[u8], patience: Duration) -> Outcome<()> {
        self.call(|it| it.checkpoint(state, patience))
    }
}

/// Changes each message that is sent into any number of them.
pub type Meddler = Arc<Mutex<dyn FnMut(Vec<u8>) -> Vec<Vec<u8>> + Send>>;

/// Channels with a limit on the size of a message, and somebody who meddles with them.
pub struct Narrow(pub Channels, pub usize, pub Meddler);

impl Transport for Narrow {
    fn open(&mut self, id: ShardId, others: &[ShardId], by: Duration) -> Outcome<Option<Vec<u8>>> {
        self.0.open(id, others, by)
    }

    fn max_message(&self) -> usize {
        self.1
    }

    fn send(&mut self, to: ShardId, name: &str, message: &[u8]) -> Outcome<()> {
        assert!(message.len() <= self.1, "{} bytes", message.len());
        let messages = self.2.lock().unwrap()(message.to_vec());
        messages.iter().try_for_each(|it| self.0.send(to, name, it))
    }

    fn receive(&mut self, patience: Duration) -> Outcome<Option<Vec<u8>>> {
        self.0.receive(patience)
    }

    fn flush(&mut self, patience: Duration) -> Outcome<()> {
        self.0.flush(patience)
    }

    fn checkpoint(&mut self, state: &[u8], patience: Duration) -> Outcome<()> {
        self.0.checkpoint(state, patience)
    }
}

pub struct Node<H: Host> {
    pub game: Game<H>,
    pub shard: Shard<H::Storage>,
    pub fuse: Arc<AtomicI64>,
    /// Whether the exchange before its next tick is complete.
    has_exchanged: bool,
}

impl<H: Host> Node<H> {
    pub fn exchange(&mut self) -> Result<(), ShardError> {
        let game = &mut self.game;
        let parts = (&mut game.sim, &mut game.agents, &mut game.tiles);
        self.shard.exchange(&mut game.world, parts)?;
        self.has_exchanged = true;
        Ok(())
    }

    pub fn tick(&mut self) {
        self.game.tick();
        self.has_exchanged = false;
    }
}

pub fn join<H: Host>(
    game: &mut Game<H>,
    settings: ShardSettings,
    label: &str,
    transport: impl Transport,
) -> Result<Shard<H::Storage>, ShardError> {
    let parts = (&mut game.sim, &mut game.agents, &mut game.tiles);
    Shard::join(
        settings,
        saver::<H>(label),
        transport,
        &mut game.world,
        parts,
    )
}

pub struct Shards<H: Host> {
    pub plan: Plan<H>,
    pub nodes: Vec<Node<H>>,
    /// The ticks that every shard is to have run.
    pub tick: u64,
    pub deaths: u32,
    connect: Box<dyn Fn() -> Box<dyn Transport>>,
}

/// All that a game could tell of an entity.
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub shard: usize,
    pub id: EntityId,
    pub at: [f32; 3],
    pub tile: Option<[i32; 2]>,
    pub life: Life,
}

impl<H: Host> Shards<H> {
    fn join(&self, id: u32) -> Node<H> {
        let (mut game, fuse) = (Game::new(&self.plan.rules), Arc::new(AtomicI64::new(-1)));
        let transport = Mortal {
            inner: (self.connect)(),
            fuse: fuse.clone(),
        };
        let shard = join(&mut game, self.plan.settings(id), "test", transport).unwrap();
        if !shard.has_resumed() {
            (self.plan.populate)(&mut game, &|at| shard.partition().owner(at) == shard.id());
        }
        Node {
            game,
            shard,
            fuse,
            has_exchanged: false,
        }
    }

    /// Drops all that a shard has in memory, and starts it again.
    pub fn kill(&mut self, at: usize) {
        drop(self.nodes.remove(at));
        self.nodes.insert(at, self.join(at as u32));
        self.deaths += 1;
    }

    /// Takes one shard a step towards `tick`, and returns whether it is there.
    pub fn advance(&mut self, at: usize) -> Result<bool, ShardError> {
        let node = &mut self.nodes[at];
        if node.has_exchanged {
            if node.game.sim.current_tick() == self.tick {
                return Ok(true);
            }
            (self.plan.script)(&mut node.game, at as u32);
            node.tick();
        }
        node.exchange().map(|()| false)
    }

    /// Runs every shard so many ticks, and through the exchange after them.
    pub fn try_run(&mut self, ticks: u64) -> Result<(), ShardError> {
        self.tick += ticks;
        let (started, mut is_over) = (Instant::now(), false);
        while !std::mem::replace(&mut is_over, true) {
            for at in 0..self.nodes.len() {
                let outcome = self.advance(at);
                is_over &= matches!(outcome, Ok(true));
                match outcome {
                    Ok(_) => {}
                    // The limit only keeps a test that has failed from hanging.
                    Err(ShardError::Stalled { .. } | ShardError::Lost { .. })
                        if started.elapsed().as_secs() < 120 => {}
                    Err(ShardError::Transport(TransportError::Other(it))) if it.is::<Killed>() => {
                        self.kill(at)
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }

    pub fn run(&mut self, ticks: u64) -> &mut Self {
        self.try_run(ticks).unwrap();
        self
    }

    /// Everyone, by key. It checks that no key, id or tile is there twice, and that each entity has
    /// been given or is owed exactly the time that has passed.
    pub fn census(&self) -> BTreeMap<u32, Seen> {
        let mut all = BTreeMap::new();
        for (shard, Node { game, .. }) in self.nodes.iter().enumerate() {
            for (id, entity) in game.own() {
                let seen = Seen {
                    shard,
                    id,
                    at: game.position(entity),
                    tile: game.tile(entity),
                    life: game.life(entity),
                };
                assert_eq!(game.time(entity), game.sim.elapsed(), "{seen:?}");
                assert_eq!(all.insert(seen.life.key, seen), None);
            }
        }
        let ids = BTreeMap::from_iter(all.values().map(|it| (it.id, it)));
        assert_eq!(ids.len(), all.len(), "an id is there twice");
        let mut tiles = BTreeMap::new();
        for it in all.values().filter(|it| it.tile.is_some()) {
            assert_eq!(tiles.insert(it.tile, it), None, "{it:?}");
        }
        all
    }

    pub fn seen(&self, key: u32) -> Seen {
        self.census().remove(&key).expect("the entity is there")
    }

    /// The game that owns an entity, and its handle there.
    pub fn find(&mut self, key: u32) -> (&mut Game<H>, Entity<H>) {
        let Seen { shard, id, .. } = self.seen(key);
        let game = &mut self.nodes[shard].game;
        let entity = game.sim.entity(id).unwrap();
        (game, entity)
    }

    pub fn handovers(&self) -> u64 {
        let stats = self.nodes.iter().map(|it| it.shard.stats());
        let (left, arrived) = stats.fold((0, 0), |sum, it| (sum.0 + it.left, sum.1 + it.arrived));
        assert_eq!(left, arrived);
        left
    }
}
