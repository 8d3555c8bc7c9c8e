//! A shard belongs to the one client that subscribes to its subject `claim`.
//!
//! The server drops a subscription with its connection, so a process that is killed gives up its
//! shard at once. Of two that claim it in the same instant, both may be refused, but never neither.

use std::time::Duration;

use async_nats::{Request, RequestErrorKind};
use futures_util::StreamExt;
use tierra_core::shard::{ShardId, TransportError};

use crate::server::Server;

/// How long an owner has to answer. One that is busy or stopped does not, and is the owner still.
const ANSWER_TIME: Duration = Duration::from_millis(500);
/// The first question may go to a connection that is just closing.
const QUESTIONS: usize = 2;

pub async fn claim(server: &Server, shard: ShardId) -> Result<(), TransportError> {
    let (client, subject) = (server.client.clone(), server.subject(shard, "claim"));
    let failed = |cause: String| server.failure("to claim a shard", Some(cause));
    let questions = client.subscribe(subject.clone()).await;
    let mut questions = questions.map_err(|it| failed(it.to_string()))?;
    for _ in 0..QUESTIONS {
        let question = Request::new().timeout(Some(ANSWER_TIME));
        match client.send_request(subject.clone(), question).await {
            Ok(_) => break,
            Err(error) if error.kind() == RequestErrorKind::TimedOut => {}
            Err(error) if error.kind() == RequestErrorKind::NoResponders => {
                tokio::spawn(async move {
                    while let Some(question) = questions.next().await {
                        if let Some(asker) = question.reply {
                            _ = client.publish(asker, "taken".into()).await;
                        }
                    }
                });
                return Ok(());
            }
            Err(error) => return Err(failed(error.to_string())),
        }
    }
    server.check_connection()?;
    Err(TransportError::Claimed(shard))
}
