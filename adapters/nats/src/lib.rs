//! A [`Transport`] for [shards](tierra_core::shard) over NATS JetStream.
//!
//! ```no_run
//! use tierra_nats::{Nats, async_nats::ConnectOptions};
//!
//! let options = ConnectOptions::with_token(std::env::var("NATS_TOKEN")?).require_tls(true);
//! let transport = Nats::connect_with(options, &std::env::var("NATS_URL")?, "overworld")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoint;
mod claim;
mod driver;
mod fence;
mod inbox;
mod outbox;
mod server;

use std::fmt;
use std::time::Duration;

/// The client, for its `ConnectOptions`.
pub use async_nats;
use async_nats::ConnectOptions;
use tierra_core::shard::{ShardId, Transport, TransportError};

use checkpoint::Checkpoints;
use driver::Driver;
use inbox::Inbox;
use outbox::Outbox;
use server::{Server, Store};

/// One shard's connection to a NATS server that has JetStream on.
///
/// Each shard has two streams, `tierra-WORLD-N-inbox` and `tierra-WORLD-N-state`, and all subjects
/// begin with `tierra.WORLD.`. It keeps no thread: the client runs only while a call blocks.
pub struct Nats {
    server: Server,
    outbox: Outbox,
    open: Option<(Inbox, Checkpoints)>,
    driver: Driver,
}

impl Nats {
    /// Connects to the server at `address`, such as `nats://10.0.0.7:4222`. `world` tells this
    /// world from others on that server, and has up to 64 letters, digits and `_`.
    pub fn connect(address: &str, world: &str) -> Result<Self, TransportError> {
        Self::connect_with(ConnectOptions::new(), address, world)
    }

    /// As [`connect`](Self::connect), with credentials, TLS or any other option of the client.
    pub fn connect_with(
        options: ConnectOptions,
        address: &str,
        world: &str,
    ) -> Result<Self, TransportError> {
        let driver = Driver::new()?;
        Ok(Self {
            server: driver.run(async || Server::connect(options, address, world).await)?,
            outbox: Outbox::default(),
            open: None,
            driver,
        })
    }

    /// Deletes the inbox and the checkpoint of a shard whose world is over.
    pub fn delete(&mut self, shard: ShardId) -> Result<(), TransportError> {
        let mut stores = [Store::Inbox, Store::State].into_iter();
        stores.try_for_each(|it| {
            self.driver
                .run(async || self.server.delete(shard, it).await)
        })
    }
}

fn unopened() -> TransportError {
    TransportError::Other("no shard has opened this connection".into())
}

impl Transport for Nats {
    fn open(
        &mut self,
        shard: ShardId,
        neighbours: &[ShardId],
        patience: Duration,
    ) -> Result<Option<Vec<u8>>, TransportError> {
        let server = &self.server;
        self.driver.run(async || {
            claim::claim(server, shard).await?;
            // A neighbour may start later, and its letters have to wait somewhere.
            for &neighbour in neighbours {
                server.stream(neighbour, Store::Inbox, patience).await?;
            }
            let inbox = server.stream(shard, Store::Inbox, patience).await?;
            let checkpoints = Checkpoints::open(server, shard, patience).await?;
            let (position, state) = checkpoints.load(server, patience).await?.unzip();
            self.open = Some((Inbox::new(inbox, position.unwrap_or(0)), checkpoints));
            Ok(state)
        })
    }

    fn max_message(&self) -> usize {
        self.server.max_message()
    }

    fn send(&mut self, to: ShardId, name: &str, message: &[u8]) -> Result<(), TransportError> {
        (self.driver).run(async || self.outbox.send(&self.server, to, name, message).await);
        Ok(())
    }

    fn receive(&mut self, patience: Duration) -> Result<Option<Vec<u8>>, TransportError> {
        let (inbox, checkpoints) = self.open.as_mut().ok_or_else(unopened)?;
        let message = self.driver.run(async || {
            (checkpoints
                .fence
                .check_after_reconnect(&self.server, patience))
            .await?;
            inbox.next(&self.server, patience).await
        })?;
        if message.is_none() {
            // The neighbours are not to blame if the server is.
            self.server.check_connection()?;
            self.outbox.check(&self.server)?;
        }
        Ok(message)
    }

    fn flush(&mut self, patience: Duration) -> Result<(), TransportError> {
        (self.driver).run(async || self.outbox.flush(&self.server, patience).await)
    }

    fn checkpoint(&mut self, state: &[u8], patience: Duration) -> Result<(), TransportError> {
        let (inbox, checkpoints) = self.open.as_mut().ok_or_else(unopened)?;
        let server = &self.server;
        self.driver.run(async move || {
            (checkpoints.store(server, inbox.position(), state, patience)).await?;
            inbox.trim(server, patience).await
        })
    }
}

impl Drop for Nats {
    fn drop(&mut self) {
        // A subscription needs the runtime as it ends.
        self.driver.run(async || self.open = None);
    }
}

impl fmt::Debug for Nats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut nats = f.debug_struct("Nats");
        nats.field("world", &self.server.world)
            .finish_non_exhaustive()
    }
}
