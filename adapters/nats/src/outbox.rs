//! Publishes messages, each until the server has acknowledged it.
//!
//! The client does not send again what a broken connection has lost. A repeat within the stream's
//! duplicate window, two minutes by default, is dropped by its id, and a later one by the shard.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_nats::jetstream::message::PublishMessage;
use tierra_core::shard::{ShardId, TransportError};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::server::{PAUSE, REPLY_TIME, Server};

const PURPOSE: &str = "to store a message";

#[derive(Default)]
pub struct Outbox {
    /// A task for each message that has not been acknowledged.
    unconfirmed: JoinSet<()>,
    /// Why the latest attempt of one of them failed.
    refusal: Arc<Mutex<Option<String>>>,
}

impl Outbox {
    /// Writes a message to the socket, and does not wait for the server.
    pub async fn send(&mut self, server: &Server, to: ShardId, name: &str, message: &[u8]) {
        self.forget_confirmed();
        let message = (PublishMessage::build().message_id(name)).payload(message.to_vec().into());
        let (jetstream, subject) = (server.jetstream.clone(), server.subject(to, "inbox"));
        let mut first = Some(
            jetstream
                .send_publish(subject.clone(), message.clone())
                .await,
        );
        let refusal = self.refusal.clone();
        let attempt = move || {
            let (jetstream, subject, message) =
                (jetstream.clone(), subject.clone(), message.clone());
            let (first, refusal) = (first.take(), refusal.clone());
            async move {
                let sent = match first {
                    Some(sent) => sent,
                    None => jetstream.send_publish(subject, message).await,
                };
                async { sent?.await }.await.map_err(|error| {
                    *refusal.lock().unwrap_or_else(PoisonError::into_inner) =
                        Some(error.to_string());
                })
            }
        };
        let attempts = tryhard::retry_fn(attempt)
            .retries(u32::MAX)
            .fixed_backoff(PAUSE);
        self.unconfirmed.spawn(async { _ = attempts.await });
        if server.check_connection().is_ok() {
            // What is left goes out during the next call.
            _ = timeout(PAUSE, server.client.flush()).await;
        }
    }

    pub async fn flush(
        &mut self,
        server: &Server,
        patience: Duration,
    ) -> Result<(), TransportError> {
        let all = async { while self.unconfirmed.join_next().await.is_some() {} };
        let confirmed = timeout(patience.max(REPLY_TIME), all).await;
        confirmed.map_err(|_| server.failure(PURPOSE, self.take_refusal()))
    }

    /// Fails if the server has refused a message, and still does not have it.
    pub fn check(&mut self, server: &Server) -> Result<(), TransportError> {
        self.forget_confirmed();
        match self.take_refusal() {
            None => Ok(()),
            cause => Err(server.failure(PURPOSE, cause)),
        }
    }

    fn forget_confirmed(&mut self) {
        while self.unconfirmed.try_join_next().is_some() {}
        if self.unconfirmed.is_empty() {
            self.take_refusal();
        }
    }

    fn take_refusal(&self) -> Option<String> {
        self.refusal
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
    }
}
