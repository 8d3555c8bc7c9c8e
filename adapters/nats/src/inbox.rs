//! Reads a shard's stream in order.
//!
//! The consumer is an ordered one: it has no acknowledgements and no redelivery, and the server
//! forgets it on a restart. All that counts is the position, which a checkpoint keeps.

use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::DeliverPolicy;
use async_nats::jetstream::consumer::push::{Ordered, OrderedConfig};
use async_nats::jetstream::stream::Stream;
use futures_util::StreamExt;
use tierra_core::shard::TransportError;
use tokio::time::timeout;

use crate::server::{REPLY_TIME, Server};

const PURPOSE: &str = "to read an inbox";

pub struct Inbox {
    stream: Stream,
    /// The number in the stream of the last message that was read.
    position: u64,
    consumer: Option<Ordered>,
    /// How long the consumer has been waited for since it last delivered.
    silence: Duration,
}

impl Inbox {
    pub fn new(stream: Stream, position: u64) -> Self {
        Self {
            stream,
            position,
            consumer: None,
            silence: Duration::ZERO,
        }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub async fn next(
        &mut self,
        server: &Server,
        patience: Duration,
    ) -> Result<Option<Vec<u8>>, TransportError> {
        let started = Instant::now();
        let left = || patience.saturating_sub(started.elapsed());
        loop {
            let mut consumer = match self.consumer.take() {
                Some(consumer) => consumer,
                None => self.subscribe(server, left()).await?,
            };
            let wait = left().min(REPLY_TIME);
            match timeout(wait, consumer.next()).await {
                Ok(Some(Ok(message))) => {
                    let number = message
                        .info()
                        .map_err(TransportError::Other)?
                        .stream_sequence;
                    if number > self.position + 1 {
                        return Err(self.lacks(self.position + 1));
                    }
                    (self.consumer, self.silence) = (Some(consumer), Duration::ZERO);
                    if number > self.position {
                        self.position = number;
                        return Ok(Some(message.payload.to_vec()));
                    }
                    continue;
                }
                // The client would take several heartbeats to notice that a consumer is gone.
                Err(_) if self.silence + wait < REPLY_TIME => {
                    (self.consumer, self.silence) = (Some(consumer), self.silence + wait);
                }
                _ => self.silence = Duration::ZERO,
            }
            if left().is_zero() {
                return Ok(None);
            }
        }
    }

    fn lacks(&self, number: u64) -> TransportError {
        let stream = &self.stream.cached_info().config.name;
        TransportError::Other(format!("the stream {stream} has lost message {number}").into())
    }

    async fn subscribe(
        &self,
        server: &Server,
        patience: Duration,
    ) -> Result<Ordered, TransportError> {
        // The server acknowledges before it syncs its disk, so a power cut can take messages back.
        let info = server.persist(PURPOSE, patience, || self.stream.get_info());
        let last = info.await?.state.last_sequence;
        if last < self.position {
            return Err(self.lacks(last + 1));
        }
        let subscribe = || async {
            let config = OrderedConfig {
                deliver_subject: server.client.new_inbox(),
                deliver_policy: DeliverPolicy::ByStartSequence {
                    start_sequence: self.position + 1,
                },
                ..OrderedConfig::default()
            };
            let consumer = self.stream.create_consumer(config).await;
            let consumer = consumer.map_err(std::io::Error::other)?;
            consumer.messages().await.map_err(std::io::Error::other)
        };
        server.persist(PURPOSE, patience, subscribe).await
    }

    /// Removes the messages that have been read, but for the last. A purge of all could take one
    /// that has just come.
    pub async fn trim(&self, server: &Server, patience: Duration) -> Result<(), TransportError> {
        if self.position > 1 {
            let purge = || self.stream.purge().sequence(self.position).into_future();
            server.persist("to trim an inbox", patience, purge).await?;
        }
        Ok(())
    }
}
