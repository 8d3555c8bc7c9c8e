//! Saving a colony, and resuming it on any ECS.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tierra::save::{self, SavedAgents, SavedSim, SavedTiles};
use tierra_support::cli::Outcome;

use crate::hauling::Hauling;
use crate::{Charter, Colony, Host, land};

/// It changes whenever [`File`] does.
const LABEL: &str = "colony/1";

/// Tierra's parts, and the game's own. Agents bring their components with them.
#[derive(Serialize, Deserialize)]
struct File {
    size: [u32; 2],
    tiles: SavedTiles,
    sim: SavedSim,
    agents: SavedAgents,
    hauling: Hauling,
    camera: [f32; 2],
    positions: Vec<[f32; 2]>,
}

impl<H: Host> Colony<H> {
    /// Writes the colony to a file, between two ticks.
    pub fn save(&mut self, path: &Path) -> Outcome {
        let [width, height, _] = self.tiles.shape().size();
        let file = File {
            size: [width, height],
            tiles: self.tiles.save()?,
            sim: self.sim.save(&mut self.world)?,
            agents: (self.works.agents).save(&mut self.sim, &mut self.world, &self.tiles)?,
            hauling: self.hauling.clone(),
            camera: H::position(&self.world, self.camera.1),
            positions: self.positions().collect(),
        };
        Ok(save::write_checked(path, LABEL, &file)?)
    }

    /// Resumes a colony that any host has saved.
    pub fn load(path: &Path) -> Outcome<Self> {
        let file: File = save::read(path, LABEL)?;
        let (mut tiles, hauling) = (land::blank(file.size)?, file.hauling);
        tiles.restore(&file.tiles)?;
        let mut colony = Self::empty(Charter { tiles, hauling }, file.camera)?;

        let mut entities = vec![colony.camera];
        for (who, at) in file.positions.into_iter().enumerate() {
            colony.colonists.push(H::spawn(&mut colony.world, at));
            entities.push((colony.id_of(who), colony.colonists[who]));
        }
        let Self {
            sim,
            world,
            tiles,
            works,
            ..
        } = &mut colony;
        sim.restore(world, &file.sim, entities)?;
        works.agents.restore(sim, world, tiles, &file.agents)?;
        Ok(colony)
    }
}
