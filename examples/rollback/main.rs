//! Rollback on the `ggrs` crate: first its sync test, and then a match over UDP on 127.0.0.1
//! between a peer on hecs and a peer on Bevy. It fails if their checksums ever differ.

mod game;
mod hosts;
mod socket;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::process::ExitCode;

use clap::Parser;
use ggrs::{
    DesyncDetection, Frame, GgrsError, GgrsEvent, GgrsRequest, P2PSession, PlayerType,
    SessionBuilder, SessionState,
};
use tierra::rollback::{Difference, Digest};
use tierra_support::cli::{self, Outcome};

use crate::game::{Command, Game, SIDE, Units, WINDOW};
use crate::hosts::{Bevy, Hecs, Host};
use crate::socket::Loopback;

#[derive(Parser)]
#[command(about = "Two peers on different hosts play a match with rollback")]
struct Args {
    /// The frames of the match. The sync test plays a fifth as many
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(i32).range(1..=1_000_000))]
    frames: Frame,
    /// The frames by which every datagram is late
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(..=30))]
    lag: u8,
    /// Seeds the town and the players
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Has the second peer dismiss a unit in this frame without telling the first
    #[arg(long, value_name = "FRAME")]
    cheat: Option<Frame>,
    /// Prints one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

#[derive(Debug)]
struct Rules;

impl ggrs::Config for Rules {
    type Input = Command;
    type InputPredictor = ggrs::PredictDefault;
    type State = Units;
    type Address = SocketAddr;
}

/// What a player does in a frame. One frame in five has a command, which no peer can foresee.
fn command(seed: u64, player: usize, frame: Frame) -> Command {
    let mut rng = fastrand::Rng::with_seed(seed << 32 ^ (frame as u64) << 1 ^ player as u64);
    let (tile, squad) = ([rng.u8(..SIDE), rng.u8(..SIDE)], rng.u8(..4));
    match rng.u8(..40) {
        0..3 => Command::Send { squad, to: tile },
        3..6 => Command::Wall {
            from: tile,
            stands: squad > 0,
        },
        6 => Command::Recruit(tile),
        7 => Command::Dismiss,
        _ => Command::Wait,
    }
}

/// A game, and what serving the requests of `ggrs` has taught of it.
struct Peer<H: Host> {
    game: Game<H>,
    frame: Frame,
    cheat: Option<Frame>,
    rollbacks: u64,
    /// Those of the latest frames. After a desync, real peers would send each other theirs.
    digests: BTreeMap<Frame, Digest>,
}

impl<H: Host> Peer<H> {
    fn new(seed: u64, cheat: Option<Frame>) -> Outcome<Self> {
        Ok(Self {
            game: Game::new(seed)?,
            frame: 0,
            cheat,
            rollbacks: 0,
            digests: BTreeMap::new(),
        })
    }

    fn serve(&mut self, requests: Vec<GgrsRequest<Rules>>) -> Outcome {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let (units, digest) = self.game.save(frame as u64)?;
                    cell.save(frame, Some(units), Some(digest.checksum().into()));
                    self.digests.insert(frame, digest);
                    self.digests.remove(&(frame - 128));
                }
                GgrsRequest::LoadGameState { cell, frame } => {
                    let units = cell.load().ok_or("the frame was never saved")?;
                    self.game.load(frame as u64, &units)?;
                    (self.frame, self.rollbacks) = (frame, self.rollbacks + 1);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    if self.cheat == Some(self.frame) {
                        self.game.obey(0, Command::Dismiss)?;
                    }
                    self.game.advance(inputs.into_iter().map(|it| it.0))?;
                    self.frame += 1;
                }
            }
        }
        Ok(())
    }

    /// Plays one frame if it may, and returns the frames on which the peers turn out to differ.
    fn play(&mut self, session: &mut P2PSession<Rules>, seed: u64) -> Outcome<Vec<Frame>> {
        if session.current_state() == SessionState::Running {
            let player = session.local_player_handles()[0];
            session.add_local_input(player, command(seed, player, session.current_frame()))?;
            match session.advance_frame() {
                Err(GgrsError::PredictionThreshold) => {}
                requests => self.serve(requests?)?,
            }
        } else {
            session.poll_remote_clients();
        }
        let desync = |event| match event {
            GgrsEvent::DesyncDetected { frame, .. } => Some(Ok(frame)),
            GgrsEvent::Disconnected { .. } => Some(Err("the other peer has gone silent".into())),
            _ => None,
        };
        session.events().filter_map(desync).collect()
    }
}

/// Goes back seven frames in every frame, and fails if a replay has another checksum.
fn sync_test<H: Host>(args: &Args) -> Outcome<u64> {
    let builder = SessionBuilder::<Rules>::new().with_check_distance(WINDOW - 1);
    let (mut session, mut peer) = (
        builder.start_synctest_session()?,
        Peer::<H>::new(args.seed, None)?,
    );
    for frame in 0..args.frames / 5 {
        for player in 0..2 {
            session.add_local_input(player, command(args.seed, player, frame))?;
        }
        peer.serve(session.advance_frame()?)?;
    }
    Ok(peer.rollbacks)
}

struct Summary {
    rollbacks: u64,
    /// The frames on which the peers differ, in order.
    desyncs: Vec<Frame>,
    first_difference: Option<Difference>,
}

fn play_match(args: &Args) -> Outcome<Summary> {
    let (first, second) = (
        Loopback::bind(args.lag.into())?,
        Loopback::bind(args.lag.into())?,
    );
    let session = |player: usize, socket, other| {
        SessionBuilder::<Rules>::new()
            .with_max_prediction_window(WINDOW)
            .with_desync_detection_mode(DesyncDetection::On { interval: 1 })
            .with_disconnect_timeout(std::time::Duration::from_secs(30))
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(other), 1 - player)?
            .start_p2p_session(socket)
    };
    let mut sessions = [
        session(0, first.0, second.1)?,
        session(1, second.0, first.1)?,
    ];
    let mut hecs = Peer::<Hecs>::new(args.seed, None)?;
    let mut bevy = Peer::<Bevy>::new(args.seed, args.cheat)?;
    let mut desyncs = Vec::new();
    // Checksums follow their frames by the lag and the window, so the peers play on that long.
    let end = args.frames + 2 * (Frame::from(args.lag) + WINDOW as Frame);
    while desyncs.is_empty() && hecs.frame.min(bevy.frame) < end {
        desyncs.extend(hecs.play(&mut sessions[0], args.seed)?);
        desyncs.extend(bevy.play(&mut sessions[1], args.seed)?);
    }
    desyncs.sort_unstable();
    desyncs.dedup();
    let difference = |frame| {
        hecs.digests
            .get(frame)?
            .first_difference(bevy.digests.get(frame)?)
    };
    Ok(Summary {
        rollbacks: hecs.rollbacks + bevy.rollbacks,
        first_difference: desyncs.first().and_then(difference),
        desyncs,
    })
}

fn run(args: &Args) -> Outcome {
    let tested = sync_test::<Hecs>(args)? + sync_test::<Bevy>(args)?;
    let summary = play_match(args)?;
    let frames = summary.desyncs.first().copied().unwrap_or(args.frames);
    let (rollbacks, desyncs) = (summary.rollbacks, summary.desyncs.len());
    if args.json {
        println!(
            "{}",
            serde_json::json!({ "frames": frames, "rollbacks": rollbacks, "desyncs": desyncs })
        );
    } else {
        println!("sync test: {tested} rollbacks, each replayed to the same checksums");
        println!("hecs against Bevy: {frames} frames, {rollbacks} rollbacks, {desyncs} desyncs");
    }
    match summary.first_difference {
        Some(place) => Err(format!("the peers differ in frame {frames}, first in {place}").into()),
        None if desyncs > 0 => Err(format!("the peers differ in frame {frames}").into()),
        None => Ok(()),
    }
}

fn main() -> ExitCode {
    cli::exit(run(&Args::parse()))
}

#[test]
fn a_cheat_is_caught_in_its_frame_and_its_unit_is_named() {
    let args = Args::parse_from(["rollback", "--frames", "40", "--cheat", "12"]);
    let summary = play_match(&args).unwrap();
    assert_eq!(summary.desyncs.first(), Some(&13));
    assert!(summary.first_difference.unwrap().entity().is_some());
    assert!(run(&args).is_err());
}
