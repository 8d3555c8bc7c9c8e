//! The transport for shards in one process.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::{ShardId, Transport, TransportError};
use crate::util::lock;

/// Carries messages between shards in one process. Give each shard a clone of one value.
///
/// Inboxes and checkpoints are in memory and last as long as any clone, so a shard that is dropped
/// can join again.
#[derive(Default)]
pub struct Channels {
    inboxes: Arc<Mutex<BTreeMap<ShardId, Arc<Inbox>>>>,
    /// The inbox that this clone has claimed.
    own: Option<Arc<Inbox>>,
}

#[derive(Default)]
struct Inbox {
    log: Mutex<Log>,
    has_grown: Condvar,
}

#[derive(Default)]
struct Log {
    /// Those since the checkpoint.
    messages: VecDeque<Vec<u8>>,
    read: usize,
    checkpoint: Option<Vec<u8>>,
    is_claimed: bool,
}

impl Channels {
    /// The channels of a new world.
    pub fn new() -> Self {
        Self::default()
    }

    fn inbox(&self, shard: ShardId) -> Arc<Inbox> {
        lock(&self.inboxes).entry(shard).or_default().clone()
    }

    fn own(&self) -> Result<&Inbox, TransportError> {
        let unopened = || TransportError::Other("no shard has opened these channels".into());
        self.own.as_deref().ok_or_else(unopened)
    }

    fn release(&mut self) {
        if let Some(inbox) = self.own.take() {
            lock(&inbox.log).is_claimed = false;
        }
    }
}

impl Transport for Channels {
    fn open(
        &mut self,
        shard: ShardId,
        _: &[ShardId],
        _: Duration,
    ) -> Result<Option<Vec<u8>>, TransportError> {
        self.release();
        let inbox = self.inbox(shard);
        let mut log = lock(&inbox.log);
        if std::mem::replace(&mut log.is_claimed, true) {
            return Err(TransportError::Claimed(shard));
        }
        (log.read, self.own) = (0, Some(inbox.clone()));
        Ok(log.checkpoint.clone())
    }

    fn max_message(&self) -> usize {
        usize::MAX
    }

    fn send(&mut self, to: ShardId, _: &str, message: &[u8]) -> Result<(), TransportError> {
        let inbox = self.inbox(to);
        lock(&inbox.log).messages.push_back(message.to_vec());
        inbox.has_grown.notify_one();
        Ok(())
    }

    fn receive(&mut self, patience: Duration) -> Result<Option<Vec<u8>>, TransportError> {
        let (inbox, is_read) = (self.own()?, |log: &mut Log| log.read == log.messages.len());
        let mut log = lock(&inbox.log);
        // Waiting reads the clock, and a browser has neither that nor another thread to wait for.
        if is_read(&mut log) && !patience.is_zero() && cfg!(not(target_family = "wasm")) {
            let waited = inbox.has_grown.wait_timeout_while(log, patience, is_read);
            log = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        let message = log.messages.get(log.read).cloned();
        log.read += usize::from(message.is_some());
        Ok(message)
    }

    fn flush(&mut self, _: Duration) -> Result<(), TransportError> {
        Ok(())
    }

    fn checkpoint(&mut self, state: &[u8], _: Duration) -> Result<(), TransportError> {
        let mut log = lock(&self.own()?.log);
        let read = std::mem::take(&mut log.read);
        log.messages.drain(..read);
        log.checkpoint = Some(state.to_vec());
        Ok(())
    }
}

impl Clone for Channels {
    /// The same channels, with no shard claimed.
    fn clone(&self) -> Self {
        let inboxes = self.inboxes.clone();
        Self { inboxes, own: None }
    }
}

impl Drop for Channels {
    fn drop(&mut self) {
        self.release();
    }
}

impl fmt::Debug for Channels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Channels").finish_non_exhaustive()
    }
}
