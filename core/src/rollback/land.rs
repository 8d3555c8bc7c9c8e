//! A tile world with its agents, for code that knows neither its schema nor whether the host can
//! carry agents.

use super::RollbackError;
use super::checksums::{ChunkHashes, Facts};
use super::digest::{DigestPart, Pieces};
use crate::agent::{AgentHost, AgentSnapshot, Agents};
use crate::host::AgentStorage;
use crate::sim::{RealmId, Sim};
use crate::tile::{Schema, TileSnapshot, World};
use crate::util::Renames;

type Result<T = ()> = std::result::Result<T, RollbackError>;

/// A simulation and the world that it serves.
pub(super) struct Game<'a, S: AgentStorage> {
    pub sim: &'a mut Sim<S>,
    pub world: &'a mut S::World,
}

pub(super) struct LandSnapshot<S: AgentStorage> {
    pub tiles: TileSnapshot,
    crowd: Option<AgentSnapshot<S::Entity>>,
}

/// The agents of all realms finish one half of a rewind before any begin the next.
#[derive(Clone, Copy)]
pub(super) enum Half {
    First,
    Second,
}

pub(super) trait Land<S: AgentStorage> {
    /// Whether it has [`Agents`]. It fails if they are of another simulation or of other tiles.
    fn has_crowd_of(&self, sim: &Sim<S>) -> Result<bool>;
    fn hash(
        &mut self,
        game: &mut Game<S>,
        tiles: (DigestPart, &mut ChunkHashes),
        out: &mut dyn Pieces,
    );
    /// Does all of a snapshot that can fail.
    fn prepare(&mut self, game: &mut Game<S>) -> Result;
    fn snapshot(&mut self, game: &mut Game<S>, last: Option<&TileSnapshot>) -> LandSnapshot<S>;
    fn check(&self, snapshot: &LandSnapshot<S>) -> Result;
    fn rewind_tiles(&mut self, to: &TileSnapshot) -> Result;
    /// The tiles and the simulation have been rewound.
    fn rewind_agents(&mut self, game: &mut Game<S>, to: (&LandSnapshot<S>, &Renames), half: Half);
}

pub(super) struct Settled<'a, S: AgentStorage, T: Schema> {
    pub tiles: &'a mut World<T>,
    pub crowd: Option<&'a mut dyn Crowd<S, T>>,
}

type Past<'a, S> = (&'a AgentSnapshot<<S as AgentStorage>::Entity>, &'a Renames);

/// The calls of [`Agents`].
pub(super) trait Crowd<S: AgentStorage, T: Schema> {
    fn realm(&self) -> RealmId;
    fn check(&self, sim: &Sim<S>, tiles: &World<T>) -> Result;
    fn hash(&mut self, game: &mut Game<S>, pieces: &mut dyn Pieces);
    fn prepare(&mut self, game: &mut Game<S>, tiles: &World<T>) -> Result;
    fn snapshot(&mut self, game: &mut Game<S>, tiles: &World<T>) -> AgentSnapshot<S::Entity>;
    fn rewind(&mut self, game: &mut Game<S>, tiles: &World<T>, to: Past<S>, half: Half);
}

impl<S: AgentHost, T: Schema> Crowd<S, T> for Agents<S, T> {
    fn realm(&self) -> RealmId {
        Agents::realm(self)
    }

    fn check(&self, sim: &Sim<S>, tiles: &World<T>) -> Result {
        Ok(self.belong_to(sim, tiles)?)
    }

    fn hash(&mut self, game: &mut Game<S>, pieces: &mut dyn Pieces) {
        let part = DigestPart::Agents(Agents::realm(self));
        self.show_facts(game.sim, game.world, &mut Facts { part, pieces });
    }

    fn prepare(&mut self, game: &mut Game<S>, tiles: &World<T>) -> Result {
        let waiting = self.prepare_snapshot(game.sim, game.world, tiles)?;
        waiting.map_or(Ok(()), |it| Err(RollbackError::Waiting(S::to_bits(it))))
    }

    fn snapshot(&mut self, game: &mut Game<S>, tiles: &World<T>) -> AgentSnapshot<S::Entity> {
        Agents::snapshot(self, game.sim, game.world, tiles)
    }

    fn rewind(&mut self, game: &mut Game<S>, tiles: &World<T>, to: Past<S>, half: Half) {
        match half {
            Half::First => self.dismiss_newcomers(game.sim, game.world, to),
            Half::Second => Agents::rewind(self, game.sim, game.world, tiles, to),
        }
    }
}

impl<S: AgentStorage, T: Schema> Land<S> for Settled<'_, S, T> {
    fn has_crowd_of(&self, sim: &Sim<S>) -> Result<bool> {
        (self.crowd.iter()).try_for_each(|it| it.check(sim, self.tiles))?;
        Ok(self.crowd.is_some())
    }

    fn hash(
        &mut self,
        game: &mut Game<S>,
        tiles: (DigestPart, &mut ChunkHashes),
        out: &mut dyn Pieces,
    ) {
        out.open(tiles.0, "Chunks");
        tiles.1.show(self.tiles, out);
        self.crowd.iter_mut().for_each(|it| it.hash(game, out));
    }

    fn prepare(&mut self, game: &mut Game<S>) -> Result {
        (self.crowd.iter_mut()).try_for_each(|it| it.prepare(game, self.tiles))
    }

    fn snapshot(&mut self, game: &mut Game<S>, last: Option<&TileSnapshot>) -> LandSnapshot<S> {
        LandSnapshot {
            crowd: self.crowd.as_mut().map(|it| it.snapshot(game, self.tiles)),
            tiles: self.tiles.snapshot(last),
        }
    }

    fn check(&self, snapshot: &LandSnapshot<S>) -> Result {
        let realm = self.crowd.as_ref().map(|it| it.realm());
        let cause = if snapshot.tiles.world() != self.tiles.id() {
            "a tile world is not the snapshot's, or has been restored from a save"
        } else if !snapshot.tiles.reaches_back() {
            "another ring has dropped what a sparse world's store held at the snapshot"
        } else if realm != snapshot.crowd.as_ref().map(AgentSnapshot::realm) {
            "a tile world has other agents than in the snapshot"
        } else {
            return Ok(());
        };
        Err(RollbackError::Mismatch(cause))
    }

    fn rewind_tiles(&mut self, to: &TileSnapshot) -> Result {
        Ok(self.tiles.rewind(to)?)
    }

    fn rewind_agents(&mut self, game: &mut Game<S>, to: (&LandSnapshot<S>, &Renames), half: Half) {
        if let (Some(crowd), Some(snapshot)) = (&mut self.crowd, &to.0.crowd) {
            crowd.rewind(game, self.tiles, (snapshot, to.1), half);
        }
    }
}
