//! Lets only the process that opened a shard last write to its state.
//!
//! A claim lapses while the server is down, so two processes may both believe that they have one.
//! Each signs what it appends, and the server appends only directly behind the message that the
//! writer names. So once another's message is the last, a process can never write again.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::stream::Stream;
use tierra_core::shard::{ShardId, TransportError};

use crate::server::Server;

const WRITER: &str = "Tierra-Writer";

pub struct Fence {
    stream: Stream,
    shard: ShardId,
    signature: String,
    /// The number in the stream of this process's last message, once it has one.
    last: Option<u64>,
    /// How often the client had connected when the shard was last known to be this process's.
    connections: u64,
}

fn connections(server: &Server) -> u64 {
    server.client.statistics().connects.load(Relaxed)
}

impl Fence {
    /// Shuts out every process that has opened the shard before.
    pub async fn raise(
        server: &Server,
        stream: Stream,
        shard: ShardId,
        patience: Duration,
    ) -> Result<Self, TransportError> {
        let mut fence = Self {
            stream,
            shard,
            signature: server.client.new_inbox(),
            last: None,
            connections: connections(server),
        };
        fence.append(server, "state.owner", &[], patience).await?;
        Ok(fence)
    }

    /// Returns the message's number in the stream.
    pub async fn append(
        &mut self,
        server: &Server,
        topic: &str,
        bytes: &[u8],
        patience: Duration,
    ) -> Result<u64, TransportError> {
        const PURPOSE: &str = "to store a shard's state";
        let subject = server.subject(self.shard, topic);
        loop {
            let mut message = PublishMessage::build().header(WRITER, self.signature.as_str());
            if let Some(last) = self.last {
                message = message.expected_last_sequence(last);
            }
            let message = message.payload(bytes.to_vec().into());
            let publish = || async {
                let sent = (server.jetstream).send_publish(subject.clone(), message.clone());
                match sent.await?.await {
                    Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(None),
                    reply => reply.map(Some),
                }
            };
            match server.persist(PURPOSE, patience, publish).await? {
                Some(reply) => return Ok(*self.last.insert(reply.sequence)),
                // What is in the way may be an own message whose acknowledgement was lost.
                None => self.check(server, patience).await?,
            }
        }
    }

    /// Fails if the client has reconnected, and another process has opened the shard meanwhile.
    pub async fn check_after_reconnect(
        &mut self,
        server: &Server,
        patience: Duration,
    ) -> Result<(), TransportError> {
        let now = connections(server);
        if now != self.connections {
            self.check(server, patience).await?;
            self.connections = now;
        }
        Ok(())
    }

    async fn check(&mut self, server: &Server, patience: Duration) -> Result<(), TransportError> {
        const PURPOSE: &str = "to tell who runs a shard";
        let info = server.persist(PURPOSE, patience, || self.stream.get_info());
        let last = info.await?.state.last_sequence;
        if Some(last) < self.last {
            let stream = &self.stream.cached_info().config.name;
            let cause = format!("the stream {stream} has lost message {}", last + 1);
            return Err(TransportError::Other(cause.into()));
        }
        let message = server.persist(PURPOSE, patience, || self.stream.get_raw_message(last));
        let headers = message.await?.headers;
        if headers.get(WRITER).map(|it| it.as_str()) != Some(self.signature.as_str()) {
            return Err(TransportError::Claimed(self.shard));
        }
        self.last = Some(last);
        Ok(())
    }
}
