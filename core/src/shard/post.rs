//! Lockstep: in each tick one letter goes to every neighbour, and one comes from each.
//!
//! A shard sends the letters of a tick only when it has all of the tick before. So no neighbour is
//! ever more than one tick ahead, and at most two letters of each wait here.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use super::{ShardError, ShardId, ShardStats, Transport};

/// Raise it whenever the layout or the meaning of a message or a checkpoint changes.
const PROTOCOL: u32 = 1;
/// A checksum, and the longest encoding of a [`Message`] without its piece.
const OVERHEAD: usize = 4 + 64;

/// Checksums of what all shards of a world must have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Terms([[u8; 4]; 4]);

impl Terms {
    const NAMES: [&str; 4] = [
        "release of Tierra",
        "version of the game: its saver, its dispatches or its number of movement classes differ",
        "partition",
        "map: its tiles or their layout were not the same when it joined",
    ];

    pub fn new(game: u32, partition: u32, map: u32) -> Self {
        let release = format!("{}/{PROTOCOL}", env!("CARGO_PKG_VERSION"));
        Self([crc32fast::hash(release.as_bytes()), game, partition, map].map(u32::to_le_bytes))
    }

    pub fn check(self, other: Self, shard: ShardId) -> Result<(), ShardError> {
        let mut pairs = self.0.iter().zip(other.0).zip(Self::NAMES);
        match pairs.find(|((own, other), _)| *own != other) {
            Some((_, what)) => Err(ShardError::Mismatch { shard, what }),
            None => Ok(()),
        }
    }
}

/// A piece of a letter. It follows its own checksum. `from` and `terms` come first in every
/// release, so that a mismatch can be told from damage.
#[derive(Serialize, Deserialize)]
struct Message<'a> {
    from: ShardId,
    terms: Terms,
    tick: u64,
    number: u32,
    /// How many pieces the letter has.
    count: u32,
    /// The checksum of all letters between the same two shards, up to and with this one.
    history: [u8; 4],
    #[serde(borrow)]
    piece: &'a Bytes,
}

/// A letter as far as it has come.
#[derive(Clone, Serialize, Deserialize)]
struct Pieces {
    count: u32,
    history: u32,
    by_number: BTreeMap<u32, ByteBuf>,
}

impl Pieces {
    fn is_whole(&self) -> bool {
        self.by_number.len() == self.count as usize
    }
}

/// What a checkpoint keeps of the letters between this shard and one neighbour.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Link {
    /// The checksums of all letters so far, in each direction.
    sent: u32,
    read: u32,
    /// A tick has several if a wrong peer has been replaced. The first that is whole counts.
    by_tick: BTreeMap<u64, Vec<Pieces>>,
}

impl Link {
    fn whole(&self, tick: u64) -> Option<&Pieces> {
        self.by_tick.get(&tick)?.iter().find(|it| it.is_whole())
    }
}

fn extend(checksum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
    hasher.update(bytes);
    hasher.finalize()
}

pub(super) struct Post {
    id: ShardId,
    terms: Terms,
    pub transport: Box<dyn Transport>,
    pub links: BTreeMap<ShardId, Link>,
    /// Messages that the transport has not taken yet, each with its address and name.
    outbox: VecDeque<(ShardId, String, Vec<u8>)>,
    /// The neighbour whose message came last.
    pub latest: Option<ShardId>,
}

impl Post {
    pub fn new(id: ShardId, neighbours: &[ShardId], terms: Terms, by: Box<dyn Transport>) -> Self {
        Self {
            id,
            terms,
            transport: by,
            links: neighbours.iter().map(|&it| (it, Link::default())).collect(),
            outbox: VecDeque::new(),
            latest: None,
        }
    }

    pub fn terms(&self) -> Terms {
        self.terms
    }

    /// Cuts a letter into messages for [`send`](Self::send).
    pub fn queue(&mut self, to: ShardId, tick: u64, letter: &[u8], stats: &mut ShardStats) {
        let link = self.links.entry(to).or_default();
        link.sent = extend(link.sent, letter);
        let size = self.transport.max_message().saturating_sub(OVERHEAD);
        let pieces = letter.chunks(size.max(1));
        let count = pieces.len() as u32;
        for (number, piece) in (0..).zip(pieces) {
            let message = Message {
                from: self.id,
                terms: self.terms,
                tick,
                number,
                count,
                history: link.sent.to_le_bytes(),
                piece: Bytes::new(piece),
            };
            let mut bytes = postcard::to_extend(&message, vec![0; 4])
                .expect("numbers and bytes always have an encoding");
            let checksum = crc32fast::hash(&bytes[4..]);
            bytes[..4].copy_from_slice(&checksum.to_le_bytes());
            stats.messages += 1;
            stats.bytes += bytes.len() as u64;
            let name = format!("{}-{tick}-{number}-{checksum:x}", self.id.get());
            self.outbox.push_back((to, name, bytes));
        }
    }

    pub fn send(&mut self) -> Result<(), ShardError> {
        while let Some((to, name, message)) = self.outbox.front() {
            self.transport.send(*to, name, message)?;
            self.outbox.pop_front();
        }
        Ok(())
    }

    /// Waits until every neighbour's letter for `tick` is here, or until no message at all has come
    /// for `patience`. A neighbour that replays keeps sending, and so is waited for.
    pub fn wait(&mut self, tick: u64, patience: Duration) -> Result<(), ShardError> {
        while self.links.values().any(|it| it.whole(tick).is_none()) {
            let Some(message) = self.transport.receive(patience)? else {
                let missing = self.links.iter().filter(|it| it.1.whole(tick).is_none());
                if let Some((&shard, _)) = missing.clone().find(|it| it.1.whole(tick + 1).is_some())
                {
                    return Err(ShardError::Lost { shard, tick });
                }
                let shards = missing.map(|it| *it.0).collect();
                return Err(ShardError::Stalled { shards, tick });
            };
            self.file(&message, tick)?;
        }
        Ok(())
    }

    fn file(&mut self, bytes: &[u8], tick: u64) -> Result<(), ShardError> {
        let damaged = |cause: &str| ShardError::Damaged(cause.to_owned());
        let body = (bytes.split_first_chunk())
            .filter(|(checksum, body)| crc32fast::hash(body).to_le_bytes() == **checksum);
        let (_, body) = body.ok_or_else(|| damaged("it does not match its checksum"))?;
        let senseless = |_| damaged("it is not a shard's");
        let ((shard, terms), _) = postcard::take_from_bytes(body).map_err(senseless)?;
        self.terms.check(terms, shard)?;
        let message: Message<'_> = postcard::from_bytes(body).map_err(senseless)?;
        let link = self.links.get_mut(&shard);
        let link = link.filter(|_| message.number < message.count);
        let link = link.ok_or_else(|| damaged("it is not a piece of a neighbour's letter"))?;
        if message.tick > tick.saturating_add(1) {
            return Err(ShardError::Lost { shard, tick });
        }
        // An earlier one comes from a neighbour that is replaying, or has been delivered twice.
        if message.tick >= tick {
            let (count, history) = (message.count, u32::from_le_bytes(message.history));
            let letters = link.by_tick.entry(message.tick).or_default();
            let known = (letters.iter()).position(|it| (it.count, it.history) == (count, history));
            let at = known.unwrap_or_else(|| {
                letters.push(Pieces {
                    count,
                    history,
                    by_number: BTreeMap::new(),
                });
                letters.len() - 1
            });
            let piece = || message.piece.to_vec().into();
            (letters[at].by_number.entry(message.number)).or_insert_with(piece);
            self.latest = Some(shard);
        }
        Ok(())
    }

    /// The letters that [`wait`](Self::wait) has waited for, by sender. They stay here.
    pub fn letters(&self, tick: u64) -> Result<Vec<(ShardId, Vec<u8>)>, ShardError> {
        let letter = |(&shard, link): (&ShardId, &Link)| {
            let diverged = || ShardError::Diverged { shard, tick };
            let whole = link.whole(tick).ok_or_else(diverged)?;
            let bytes = Vec::from_iter(whole.by_number.values().map(|it| &it[..])).concat();
            let follows = extend(link.read, &bytes) == whole.history;
            follows.then_some((shard, bytes)).ok_or_else(diverged)
        };
        self.links.iter().map(letter).collect()
    }

    /// Drops a letter that has been refused, so that another can take its place.
    pub fn discard(&mut self, from: ShardId, tick: u64) {
        if let Some(letters) = (self.links.get_mut(&from)).and_then(|it| it.by_tick.get_mut(&tick))
            && let Some(at) = letters.iter().position(Pieces::is_whole)
        {
            letters.remove(at);
        }
    }

    /// Drops the letters of a tick, which have been acted on.
    pub fn close(&mut self, tick: u64) {
        for link in self.links.values_mut() {
            link.read = link.whole(tick).map_or(link.read, |it| it.history);
            link.by_tick.remove(&tick);
        }
    }
}
