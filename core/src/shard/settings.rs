//! The choices that are fixed when a shard joins its world.

use std::num::NonZeroU32;
use std::time::Duration;

use super::{Partition, ShardId};

/// Which shard to be, and how. Mistakes are reported when it [joins](super::Shard::join).
#[derive(Clone, Debug)]
#[must_use]
pub struct ShardSettings {
    pub(super) partition: Partition,
    pub(super) id: ShardId,
    pub(super) mirrored: Vec<String>,
    pub(super) patience: Duration,
    pub(super) checkpoint_period: NonZeroU32,
    pub(super) can_resume: bool,
}

impl ShardSettings {
    /// The shard `id` of a partition, with the defaults that each setter names.
    pub fn new(partition: &Partition, id: ShardId) -> Self {
        Self {
            partition: partition.clone(),
            id,
            mirrored: Vec::new(),
            patience: Duration::from_secs(5),
            checkpoint_period: const { NonZeroU32::new(600).unwrap() },
            can_resume: true,
        }
    }

    /// Gives mirrors the component that the saver has under `name`. By default they have only
    /// their position. All shards must name the same.
    pub fn mirror(mut self, name: &str) -> Self {
        self.mirrored.push(name.to_owned());
        self
    }

    /// How long a call waits in silence for the neighbours or the server before it says so; 5 s by
    /// default. With zero, one thread can take several shards in turn.
    pub fn patience(mut self, patience: Duration) -> Self {
        /// Longer than any run, and short enough for every clock to add.
        const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
        self.patience = patience.min(CENTURY);
        self
    }

    /// The ticks from one checkpoint to the next; 600 by default. A restart replays as many at
    /// most, and the inbox holds as many ticks of letters.
    pub fn checkpoint_every(mut self, ticks: NonZeroU32) -> Self {
        self.checkpoint_period = ticks;
        self
    }

    /// Only empties the inbox when a checkpoint is due. That spares the pause of a save, but from
    /// then on the shard cannot resume.
    pub fn without_checkpoints(mut self) -> Self {
        self.can_resume = false;
        self
    }
}
