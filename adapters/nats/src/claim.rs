//! A shard belongs to the one client that subscribes to its subject `claim`.
//!
//! The server drops a subscription with its connection, so a process that is killed gives up its
//! shard at once. Of two that claim it in the same instant, both may be refused, but never neither.
//!
//! A wildcard subscriber makes every subject look taken. Then only an answer refuses a claim, and
//! the [fence](crate::fence) stops an owner that was too busy to give one.

use std::time::Duration;

use async_nats::{Request, RequestErrorKind};
use futures_util::StreamExt;
use tierra_core::shard::{ShardId, TransportError};

use crate::server::Server;

/// How long an owner has to answer. One that is busy or stopped does not, and is the owner still.
const ANSWER_TIME: Duration = Duration::from_millis(500);
/// The first question may go to a connection that is just closing.
const QUESTIONS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Reply {
    Answer,
    /// Somebody subscribes to the subject, and has not answered.
    Silence,
    Nobody,
}

pub async fn claim(server: &Server, shard: ShardId) -> Result<(), TransportError> {
    let (client, subject) = (server.client.clone(), server.subject(shard, "claim"));
    let failed = |cause: String| server.failure("to claim a shard", Some(cause));
    let questions = client.subscribe(subject.clone()).await;
    let mut questions = questions.map_err(|it| failed(it.to_string()))?;
    let ask = async |subject: String| {
        let question = Request::new().timeout(Some(ANSWER_TIME));
        match client.send_request(subject, question).await {
            Ok(_) => Ok(Reply::Answer),
            Err(error) if error.kind() == RequestErrorKind::TimedOut => Ok(Reply::Silence),
            Err(error) if error.kind() == RequestErrorKind::NoResponders => Ok(Reply::Nobody),
            Err(error) => Err(failed(error.to_string())),
        }
    };
    let mut reply = Reply::Silence;
    for _ in 0..QUESTIONS {
        if reply == Reply::Silence {
            reply = ask(subject.clone()).await?;
        }
    }
    let is_taken = match reply {
        Reply::Answer => true,
        Reply::Nobody => false,
        // No shard subscribes to this one.
        Reply::Silence => ask(server.subject(shard, "vacant")).await? == Reply::Nobody,
    };
    server.check_connection()?;
    if is_taken {
        return Err(TransportError::Claimed(shard));
    }
    tokio::spawn(async move {
        while let Some(question) = questions.next().await {
            if let Some(asker) = question.reply {
                _ = client.publish(asker, "taken".into()).await;
            }
        }
    });
    Ok(())
}
