//! The same shards over a NATS server of the test's own.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tierra::nats::{Nats, async_nats::ConnectOptions};
use tierra::shard::{ShardError, ShardId, Transport, TransportError};
use tierra_support::NatsServer;

use crate::hosts::Micro;
use crate::shards::{Plan, Shards};
use crate::turmoil::{Outcome, assert_same, outcome};

const PATIENCE: Duration = Duration::from_secs(60);
const SHARD: ShardId = ShardId::new(0);

fn server(config: &str) -> Option<NatsServer> {
    let server = NatsServer::start(config).unwrap();
    if server.is_none() {
        // The harness would hide what `eprintln!` prints in a test that passes.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        _ = writeln!(
            std::io::stderr(),
            "skipped {test}: nats-server is not installed"
        );
    }
    server
}

fn plan() -> Plan<Micro> {
    crate::turmoil::plan().on([2, 1])
}

fn start(server: &NatsServer) -> Shards<Micro> {
    let url = server.url();
    plan().start_on(move || Box::new(Nats::connect(&url, "test").unwrap()))
}

fn on_channels(ticks: u64) -> Outcome {
    outcome(plan().start().run(ticks))
}

fn open(server: &NatsServer, world: &str) -> Result<(Nats, Option<Vec<u8>>), TransportError> {
    let mut nats = Nats::connect(&server.url(), world)?;
    let checkpoint = nats.open(SHARD, &[], PATIENCE)?;
    Ok((nats, checkpoint))
}

#[test]
fn shards_that_are_killed_end_as_on_channels_with_letters_above_the_payload_limit() {
    let Some(server) = server("max_payload: 1024") else {
        return;
    };
    let mut shards = start(&server);
    // Before the first checkpoint, around it, and after it.
    for (ticks, moment) in [(3, 1), (12, 9), (3, 4), (13, 14)] {
        shards.run(ticks).nodes[moment as usize % 2]
            .fuse
            .store(moment, Relaxed);
    }
    assert_same(&outcome(shards.run(9)), &on_channels(40));
    assert_eq!(shards.deaths, 4);
    assert!(shards.nodes[0].shard.stats().messages > 41);
}

#[test]
fn the_server_may_die_and_come_back() {
    let Some(mut server) = server("") else {
        return;
    };
    let mut shards = start(&server);
    shards.run(20);
    server.kill();
    let error = shards.try_run(10).unwrap_err();
    assert!(
        matches!(error, ShardError::Transport(TransportError::Unreachable(_))),
        "{error}"
    );
    assert!(error.to_string().contains(&server.url()), "{error}");

    server.restart().unwrap();
    let mut attempts = 0..100_000;
    while let Err(error) = shards.try_run(0) {
        assert!(
            matches!(error, ShardError::Transport(TransportError::Unreachable(_))),
            "{error}"
        );
        assert!(attempts.next().is_some(), "{error}");
        // Each client reconnects only while it is called.
        (0..2).for_each(|at| _ = shards.advance(at));
    }
    // The checkpoint and the log from before the restart are still there.
    shards.kill(1);
    assert!(shards.nodes[1].shard.has_resumed());
    assert_same(&outcome(shards.run(10)), &on_channels(40));
}

#[test]
fn a_second_claim_is_refused_even_if_the_owner_is_busy() {
    let Some(server) = server("") else {
        return;
    };
    let owner = open(&server, "test").unwrap();
    assert!(matches!(
        open(&server, "test"),
        Err(TransportError::Claimed(SHARD))
    ));
    open(&server, "another").unwrap();
    drop(owner);
    open(&server, "test").unwrap();
}

#[test]
fn a_process_whose_shard_was_taken_during_a_restart_stops_and_spoils_no_checkpoint() {
    let Some(mut server) = server("") else {
        return;
    };
    let (mut first, _) = open(&server, "test").unwrap();
    first.checkpoint(b"first", PATIENCE).unwrap();
    server.kill();
    server.restart().unwrap();
    // The first reconnects only when it is called.
    let (mut second, checkpoint) = open(&server, "test").unwrap();
    assert_eq!(checkpoint.unwrap(), b"first");
    second.checkpoint(b"second", PATIENCE).unwrap();
    let mut calls = (0..200).map(|_| first.receive(Duration::from_millis(50)));
    assert!(calls.any(|it| matches!(it, Err(TransportError::Claimed(SHARD)))));
    let refusal = first.checkpoint(b"stale", PATIENCE);
    assert!(matches!(refusal, Err(TransportError::Claimed(SHARD))));
    drop((first, second));
    assert_eq!(open(&server, "test").unwrap().1.unwrap(), b"second");
}

#[test]
fn a_wildcard_subscriber_holds_no_claim() {
    let Some(server) = server("") else {
        return;
    };
    let mut monitor = TcpStream::connect(server.url().trim_start_matches("nats://")).unwrap();
    monitor
        .write_all(b"CONNECT {}\r\nSUB tierra.> 1\r\nPING\r\n")
        .unwrap();
    assert!(
        BufReader::new(&monitor)
            .lines()
            .any(|it| it.unwrap() == "PONG")
    );
    assert_eq!(open(&server, "test").unwrap().1, None);
}

#[test]
fn a_repeat_is_dropped_and_a_checkpoint_keeps_the_place_in_the_log() {
    let Some(server) = server("max_payload: 1024") else {
        return;
    };
    let (mut nats, checkpoint) = open(&server, "test").unwrap();
    assert_eq!(checkpoint, None);
    for name in ["a", "b", "a", "c"] {
        nats.send(SHARD, name, name.as_bytes()).unwrap();
        nats.flush(PATIENCE).unwrap();
    }
    let next =
        |nats: &mut Nats| String::from_utf8(nats.receive(PATIENCE).unwrap().unwrap()).unwrap();
    assert_eq!([next(&mut nats), next(&mut nats)], ["a", "b"]);
    // It takes more pieces than one message could list.
    let state = Vec::from_iter((0..150_000_u32).map(|it| (it % 251) as u8));
    nats.checkpoint(b"older", PATIENCE).unwrap();
    nats.checkpoint(&state, PATIENCE).unwrap();
    assert_eq!(next(&mut nats), "c");
    drop(nats);

    let (mut nats, checkpoint) = open(&server, "test").unwrap();
    assert!(checkpoint == Some(state));
    assert_eq!(next(&mut nats), "c");
    nats.delete(SHARD).unwrap();
    drop(nats);
    assert_eq!(open(&server, "test").unwrap().1, None);
}

#[test]
fn a_log_that_has_lost_what_was_read_is_an_error() {
    let Some(server) = server("") else {
        return;
    };
    let (mut nats, _) = open(&server, "test").unwrap();
    nats.send(SHARD, "a", b"a").unwrap();
    assert!(nats.receive(PATIENCE).unwrap().is_some());
    // A neighbour that starts makes the inbox anew.
    let mut other = Nats::connect(&server.url(), "test").unwrap();
    other.delete(SHARD).unwrap();
    other.open(ShardId::new(1), &[SHARD], PATIENCE).unwrap();
    let refusal = nats.receive(PATIENCE).unwrap_err().to_string();
    assert!(refusal.contains("has lost message 1"), "{refusal}");
}

#[test]
fn credentials_are_the_users_to_give_and_no_error_shows_them() {
    let Some(server) = server("authorization { user: ann, password: sesame }") else {
        return;
    };
    let refusal = Nats::connect(&server.url().replace("//", "//ann:hunter2@"), "test").unwrap_err();
    let text = refusal.to_string();
    assert!(
        text.contains("authorization") && !text.contains("hunter2"),
        "{text}"
    );
    let options = ConnectOptions::with_user_and_password("ann".into(), "sesame".into());
    let mut nats = Nats::connect_with(options, &server.url(), "test").unwrap();
    nats.open(SHARD, &[], PATIENCE).unwrap();
}

#[test]
fn a_server_that_does_not_answer_or_a_bad_name_is_an_error() {
    // It takes the connection, and hangs up.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let refusal = Nats::connect(&address, "no.dots").unwrap_err();
    assert!(refusal.to_string().contains("no.dots"), "{refusal}");
    let host = std::thread::spawn(move || drop(listener.accept()));
    let refusal = Nats::connect(&address, "test").unwrap_err();
    assert!(
        matches!(&refusal, TransportError::Unreachable(it) if it.contains(&address)),
        "{refusal}"
    );
    host.join().unwrap();
}
