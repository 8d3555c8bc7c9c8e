//! The connection, the names of a world's streams and subjects, and requests that outlast a restart.

use std::cell::RefCell;
use std::error::Error;
use std::time::Duration;

use async_nats::connection::State;
use async_nats::jetstream::context::DeleteStreamErrorKind;
use async_nats::jetstream::{self, ErrorCode, stream};
use async_nats::{Client, ConnectErrorKind, ConnectOptions};
use tierra_core::shard::{ShardId, TransportError};

/// How long the server has to answer before a request is made again. A reply takes a millisecond,
/// unless the connection broke in between.
pub const REPLY_TIME: Duration = Duration::from_secs(2);
/// The pause before a failed request is made again.
pub const PAUSE: Duration = Duration::from_millis(50);
/// A message stays below the server's limit by this much, which leaves room for its headers.
const HEADERS: usize = 256;
/// The server recommends small messages whatever its limit, because one delays all behind it.
const LARGEST: usize = 256 << 10;

/// One of a shard's two streams.
#[derive(Clone, Copy)]
pub enum Store {
    Inbox,
    State,
}

impl Store {
    fn name(self) -> &'static str {
        match self {
            Self::Inbox => "inbox",
            Self::State => "state",
        }
    }
}

pub struct Server {
    pub client: Client,
    pub jetstream: jetstream::Context,
    pub world: String,
    /// Without any user and password.
    address: String,
}

impl Server {
    pub async fn connect(
        options: ConnectOptions,
        address: &str,
        world: &str,
    ) -> Result<Self, TransportError> {
        let is_plain = |it: u8| it.is_ascii_alphanumeric() || it == b'_';
        if !((1..=64).contains(&world.len()) && world.bytes().all(is_plain)) {
            let cause =
                format!("a world's name has 1 to 64 letters, digits and `_`, not {world:?}");
            return Err(TransportError::Other(cause.into()));
        }
        // A claim asks who else listens on a subject, so this client must not hear itself.
        let connected = options.no_echo().connect(address).await;
        let address = address.rsplit('@').next().unwrap_or(address).to_owned();
        let client = connected.map_err(|error| match error.kind() {
            ConnectErrorKind::Dns | ConnectErrorKind::Io | ConnectErrorKind::TimedOut => {
                TransportError::Unreachable(format!("{address}: {error}"))
            }
            _ => TransportError::Other(format!("{address}: {error}").into()),
        })?;
        let mut jetstream = jetstream::new(client.clone());
        jetstream.set_timeout(REPLY_TIME);
        Ok(Self {
            client,
            jetstream,
            world: world.to_owned(),
            address,
        })
    }

    pub fn subject(&self, shard: ShardId, topic: &str) -> String {
        format!("tierra.{}.{}.{topic}", self.world, shard.get())
    }

    fn stream_name(&self, shard: ShardId, store: Store) -> String {
        format!("tierra-{}-{}-{}", self.world, shard.get(), store.name())
    }

    pub fn max_message(&self) -> usize {
        let limit = self.client.server_info().max_payload;
        limit.saturating_sub(HEADERS).clamp(1, LARGEST)
    }

    /// Finds a stream, or creates it on disk and without limits. One that an operator has made
    /// stays as it is.
    pub async fn stream(
        &self,
        shard: ShardId,
        store: Store,
        patience: Duration,
    ) -> Result<stream::Stream, TransportError> {
        let topic = match store {
            Store::Inbox => "inbox",
            Store::State => "state.*",
        };
        let config = stream::Config {
            name: self.stream_name(shard, store),
            subjects: vec![self.subject(shard, topic)],
            num_replicas: 1,
            // If an account's limit is reached, a publish must fail and not drop an unread letter.
            discard: stream::DiscardPolicy::New,
            ..stream::Config::default()
        };
        let create = || self.jetstream.get_or_create_stream(config.clone());
        self.persist("to create a JetStream stream", patience, create)
            .await
    }

    pub async fn delete(&self, shard: ShardId, store: Store) -> Result<(), TransportError> {
        let delete = || async {
            let deleted = self.jetstream.delete_stream(self.stream_name(shard, store));
            deleted.await.map(drop).or_else(|error| match error.kind() {
                DeleteStreamErrorKind::JetStream(it)
                    if it.error_code() == ErrorCode::STREAM_NOT_FOUND =>
                {
                    Ok(())
                }
                _ => Err(error),
            })
        };
        self.persist("to delete a stream", REPLY_TIME, delete).await
    }

    /// Makes a request, which must be harmless to repeat, until it succeeds or patience runs out.
    pub async fn persist<T, E: Error, F: Future<Output = Result<T, E>>>(
        &self,
        purpose: &str,
        patience: Duration,
        mut request: impl FnMut() -> F,
    ) -> Result<T, TransportError> {
        let cause = &RefCell::new(None);
        let attempt = || {
            let reply = request();
            async move { (reply.await).map_err(|it| *cause.borrow_mut() = Some(it.to_string())) }
        };
        let attempts = tryhard::retry_fn(attempt).retries(u32::MAX);
        match tokio::time::timeout(patience.max(REPLY_TIME), attempts.fixed_backoff(PAUSE)).await {
            Ok(Ok(reply)) => Ok(reply),
            _ => Err(self.failure(purpose, cause.take())),
        }
    }

    /// The error for a request that was refused for this `cause`, or never answered.
    pub fn failure(&self, purpose: &str, cause: Option<String>) -> TransportError {
        let address = &self.address;
        match (self.check_connection(), cause) {
            (Err(error), _) => error,
            (Ok(()), Some(cause)) if !cause.contains("timed out") => {
                TransportError::Other(format!("{address} refused {purpose}: {cause}").into())
            }
            _ => {
                TransportError::Unreachable(format!("{address} did not answer a request {purpose}"))
            }
        }
    }

    pub fn check_connection(&self) -> Result<(), TransportError> {
        match self.client.connection_state() {
            State::Connected => Ok(()),
            _ => Err(TransportError::Unreachable(format!(
                "the connection to {} is down",
                self.address
            ))),
        }
    }
}
