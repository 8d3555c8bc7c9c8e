//! The ring of snapshots, and the order in which a rewind takes the parts.

use std::collections::VecDeque;
use std::fmt;

use super::land::{Game, Half, LandSnapshot};
use super::{Parts, RollbackError};
use crate::agent::AgentReport;
use crate::host::AgentStorage;
use crate::sim::{EntityId, Sim, SimSnapshot};
use crate::trace::span;

struct Snapshot<S: AgentStorage> {
    frame: u64,
    sim: SimSnapshot<S>,
    lands: Vec<LandSnapshot<S>>,
    reports: Vec<AgentReport<S::Entity>>,
}

/// A ring of the latest snapshots of a running game, and the way back to each.
///
/// A rewind has three steps. Ask for the [`turnover`](Self::turnover). Despawn and spawn as that
/// says, and put the game's own components back. Then [`rewind`](Self::rewind).
///
/// ```
/// use tierra_core::rollback::{Parts, Snapshots};
/// use tierra_hecs::{hecs::World, prelude::*};
///
/// let mut world = World::new();
/// let mut sim = Sim::<[f32; 2]>::new(Grid::flat([0.0; 2], [64.0; 2], 8.0)?, Sweep::Off)?;
/// let victim = world.spawn(([1.0_f32, 1.0], Track::default()));
/// sim.tick(&mut world, 0.1)?;
/// let (id, mut ring) = (sim.id(victim)?, Snapshots::new(8)?);
/// ring.take(1, Parts::new(&mut world, &mut sim))?;
///
/// world.despawn(victim)?;
/// sim.tick(&mut world, 0.1)?;
///
/// assert_eq!(ring.turnover(1, Parts::new(&mut world, &mut sim))?.bring_back, [(id, victim)]);
/// let revived = world.spawn(([1.0_f32, 1.0],));
/// ring.rewind(1, Parts::new(&mut world, &mut sim), [(id, revived)])?;
/// assert_eq!((sim.current_tick(), sim.id(revived)?), (1, id));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Snapshots<S: AgentStorage> {
    capacity: usize,
    /// Oldest first. Each is of the past of all that follow, and of the game on `timeline`.
    ring: VecDeque<Snapshot<S>>,
    timeline: Option<u64>,
    /// Those that a rewind has dropped. Each later snapshot frees one, and so gets its memory.
    stale: Vec<Snapshot<S>>,
}

/// The entities that have come and gone since a snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Turnover<E> {
    /// Those that the snapshot lacks: the tracked ones by id, and then those that wait for one. One
    /// that the game keeps stops being tracked, or asks anew if it still has a `Track` or an `Agent`.
    pub despawn: Vec<E>,
    /// Those that are no longer tracked, by id, each with the handle that it had at the snapshot.
    /// If it was only untracked, that handle may be given back.
    pub bring_back: Vec<(EntityId, E)>,
}

impl<S: AgentStorage> Snapshots<S> {
    /// An empty ring that keeps the latest `capacity` snapshots. To go back `n` frames, a game
    /// that takes one in each frame needs `n + 1`.
    pub fn new(capacity: usize) -> Result<Self, RollbackError> {
        let (ring, timeline) = (VecDeque::new(), None);
        let snapshots = Self {
            capacity,
            ring,
            timeline,
            stale: Vec::new(),
        };
        (Some(snapshots).filter(|_| capacity > 0)).ok_or(RollbackError::ZeroCapacity)
    }

    /// The frames that it can go back to, oldest first.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator {
        self.ring.iter().map(|it| it.frame)
    }

    /// Takes a snapshot under the game's own number for this frame. It changes no result.
    ///
    /// It drops those of this frame and of later ones, and all that are of another simulation or
    /// from before a restore. Every entity that asks to be tracked must have its id by now: see
    /// [`Sim::admit`].
    pub fn take(&mut self, frame: u64, mut parts: Parts<'_, S>) -> Result<(), RollbackError> {
        span!("tierra::snapshot");
        parts.catch_up()?;
        let Parts {
            game,
            lands,
            reports,
        } = &mut parts;
        if let Some(&waiting) = game.sim.waiting(game.world).first() {
            return Err(RollbackError::Waiting(S::to_bits(waiting)));
        }
        lands.iter_mut().try_for_each(|land| land.prepare(game))?;
        if self.timeline.replace(game.sim.timeline) != Some(game.sim.timeline) {
            self.ring.clear();
        }
        // The tiles are shared with the latest snapshot, so that one is dropped last.
        let latest = self.ring.pop_back();
        let kept = latest.as_ref().is_some_and(|it| it.frame < frame) && self.capacity > 1;
        self.ring.retain(|it| it.frame < frame);
        self.stale.pop();
        // The oldest goes first, so that the allocator hands its memory to the new one.
        if self.ring.len() + usize::from(kept) == self.capacity {
            self.ring.pop_front();
        }
        let previous = |at: usize| {
            latest
                .as_ref()
                .and_then(|it| Some(&it.lands.get(at)?.tiles))
        };
        let lands = lands.iter_mut().enumerate();
        let lands = lands.map(|(at, land)| land.snapshot(game, previous(at)));
        let new = Snapshot {
            frame,
            lands: lands.collect(),
            reports: reports.iter().map(|it| (**it).clone()).collect(),
            sim: game.sim.snapshot(game.world),
        };
        self.ring.extend(latest.filter(|_| kept));
        self.ring.push_back(new);
        (self.ring[0].lands.iter()).for_each(|it| it.tiles.forget_the_past());
        Ok(())
    }

    /// What the game has to despawn and to bring back before it can [`rewind`](Self::rewind) to
    /// `frame`. Asking changes no result, and needs no tiles or agents among the parts.
    pub fn turnover(
        &self,
        frame: u64,
        parts: Parts<'_, S>,
    ) -> Result<Turnover<S::Entity>, RollbackError> {
        let Game { sim, world } = parts.game;
        let snapshot = &self.ring[self.find(frame, sim)?].sim;
        sim.catch_up(world)?;
        let mut despawn = sim.tracked_since(snapshot);
        let waiting = sim.waiting(world).into_iter();
        despawn.extend(waiting.filter(|&it| sim.id(it).is_err()));
        Ok(Turnover {
            despawn,
            bring_back: sim.lost_since(snapshot),
        })
    }

    /// Goes back to the snapshot of `frame`, and drops the later ones.
    ///
    /// `brought_back` pairs each id of [`Turnover::bring_back`] with the entity that stands for it
    /// now. Every position must be as it was, and is checked. Tierra puts its own components right:
    /// markers, `Agent`, `Destination` and status.
    ///
    /// Tiles go back by ordinary edits, so pathfinders, fields and readers repair what differs and
    /// keep the rest. Realms, dispatches, pins, classes and portals that were added since are gone.
    /// `parts` must have the boards that the snapshot had, so first remove any that were added since.
    pub fn rewind(
        &mut self,
        frame: u64,
        mut parts: Parts<'_, S>,
        brought_back: impl IntoIterator<Item = (EntityId, S::Entity)>,
    ) -> Result<(), RollbackError> {
        span!("tierra::rewind");
        let place = self.find(frame, parts.game.sim)?;
        let to = &self.ring[place];
        parts.catch_up()?;
        let Parts {
            game,
            lands,
            reports,
        } = &mut parts;
        if lands.len() != to.lands.len() || !game.sim.has_subscribers_of(&to.sim) {
            return Err(RollbackError::Mismatch(
                "tile worlds or agents have been added or removed since the snapshot",
            ));
        }
        (lands.iter().zip(&to.lands)).try_for_each(|(land, to)| land.check(to))?;
        let matching = (game.sim).match_entities(game.world, &to.sim, brought_back)?;
        (lands.iter_mut().zip(&to.lands))
            .try_for_each(|(land, to)| land.rewind_tiles(&to.tiles))?;

        let renames = game.sim.rewind(game.world, &to.sim, matching);
        for half in [Half::First, Half::Second] {
            for (land, to) in lands.iter_mut().zip(&to.lands) {
                land.rewind_agents(game, (to, &renames), half);
            }
        }
        for (report, old) in reports.iter_mut().zip(&to.reports) {
            **report = old.renamed::<S>(&renames);
        }
        self.timeline = Some(game.sim.timeline);
        self.stale.extend(self.ring.drain(place + 1..));
        Ok(())
    }

    fn find(&self, frame: u64, sim: &Sim<S>) -> Result<usize, RollbackError> {
        let place = self.ring.binary_search_by_key(&frame, |it| it.frame);
        let place = place.or(Err(RollbackError::UnknownFrame(frame)))?;
        let is_ours = self.timeline == Some(sim.timeline);
        is_ours.then_some(place).ok_or(RollbackError::OtherTimeline)
    }
}

impl<S: AgentStorage> fmt::Debug for Snapshots<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshots")
            .field("capacity", &self.capacity)
            .field("frames", &Vec::from_iter(self.frames()))
            .finish_non_exhaustive()
    }
}
