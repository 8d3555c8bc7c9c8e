//! Keeps a shard's checkpoint in a stream.
//!
//! Its pieces come first, and then a *head* that lists them. Only the head makes it the checkpoint,
//! so one that is cut short leaves the one before in force. A head is the position in the inbox,
//! and then the start and the end of each run of pieces. A piece that was sent twice ends a run.

use std::time::Duration;

use async_nats::jetstream::stream::{LastRawMessageErrorKind, Stream};
use tierra_core::shard::{ShardId, TransportError};

use crate::fence::Fence;
use crate::server::{Server, Store};

pub struct Checkpoints {
    stream: Stream,
    shard: ShardId,
    pub fence: Fence,
}

impl Checkpoints {
    pub async fn open(
        server: &Server,
        shard: ShardId,
        patience: Duration,
    ) -> Result<Self, TransportError> {
        let stream = server.stream(shard, Store::State, patience).await?;
        // From here on, no earlier owner can replace the checkpoint that is about to be loaded.
        let fence = Fence::raise(server, stream.clone(), shard, patience).await?;
        Ok(Self {
            stream,
            shard,
            fence,
        })
    }

    /// The position in the inbox and the state, if there is a checkpoint.
    pub async fn load(
        &self,
        server: &Server,
        patience: Duration,
    ) -> Result<Option<(u64, Vec<u8>)>, TransportError> {
        const PURPOSE: &str = "to read a checkpoint";
        let subject = server.subject(self.shard, "state.head");
        let find = || async {
            match self.stream.get_last_raw_message_by_subject(&subject).await {
                Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
                found => found.map(Some),
            }
        };
        let Some(head) = server.persist(PURPOSE, patience, find).await? else {
            return Ok(None);
        };
        let (words, rest) = head.payload.as_chunks();
        let words = Vec::from_iter(words.iter().copied().map(u64::from_le_bytes));
        let head = words
            .split_first()
            .map(|(first, it)| (first, it.as_chunks()));
        let (Some((&position, (runs, []))), []) = (head, rest) else {
            let cause = format!("the checkpoint of {} is damaged", self.shard);
            return Err(TransportError::Other(cause.into()));
        };
        let mut state = Vec::new();
        for piece in runs.iter().flat_map(|&[start, end]| start..end) {
            let read = || self.stream.get_raw_message(piece);
            state.extend_from_slice(&server.persist(PURPOSE, patience, read).await?.payload);
        }
        Ok(Some((position, state)))
    }

    pub async fn store(
        &mut self,
        server: &Server,
        position: u64,
        state: &[u8],
        patience: Duration,
    ) -> Result<(), TransportError> {
        const PURPOSE: &str = "to store a checkpoint";
        let mut head = vec![position];
        for piece in state.chunks(server.max_message()) {
            let number = self
                .fence
                .append(server, "state.piece", piece, patience)
                .await?;
            match &mut head[1..] {
                [.., end] if *end == number => *end += 1,
                _ => head.extend([number, number + 1]),
            }
        }
        let bytes = Vec::from_iter(head.iter().flat_map(|it| it.to_le_bytes()));
        let last = self
            .fence
            .append(server, "state.head", &bytes, patience)
            .await?;
        let first = head.get(1).copied().unwrap_or(last);
        if first > 1 {
            let purge = || self.stream.purge().sequence(first).into_future();
            server.persist(PURPOSE, patience, purge).await?;
        }
        Ok(())
    }
}
