//! Saving a colony, and resuming it on any ECS.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tierra::save::{self, Migration, SaveError, SavedAgents, SavedSim, SavedTiles};
use tierra::tile::schema;
use tierra_support::cli::Outcome;

use crate::cast::Extra;
use crate::hauling::Hauling;
use crate::{Charter, Colony, Host, land};

/// It changes whenever what is saved does: a [`File`] and a [`Cast`].
const LABEL: &str = "colony/2";
/// A [`File`] alone, of a colony that has only haulers and whose tiles are [`Bare`].
const FIRST_LABEL: &str = "colony/1";

schema! { struct Bare { Wall: bool, Fence: bool, Site: u8 } }

/// The extras, and the colonists that have been caught if there are raids.
type Cast = (Vec<Extra>, Option<u64>);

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
        Ok(save::write_checked(path, LABEL, &self.capture()?)?)
    }

    /// What [`save`](Self::save) would write.
    pub fn to_bytes(&mut self) -> Outcome<Vec<u8>> {
        Ok(save::to_bytes_checked(LABEL, &self.capture()?)?)
    }

    fn capture(&mut self) -> Outcome<(File, Cast)> {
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
        Ok((file, (self.extras.clone(), self.raids)))
    }

    /// Resumes a colony that any host has saved.
    pub fn load(path: &Path) -> Outcome<Self> {
        match save::read(path, LABEL) {
            Err(error) if is_first(&error) => Self::resume(save::read(path, FIRST_LABEL)?, None),
            read => read.map(|(file, cast)| Self::resume(file, Some(cast)))?,
        }
    }

    /// As [`load`](Self::load), from the contents of the file.
    pub fn from_bytes(bytes: &[u8]) -> Outcome<Self> {
        match save::from_bytes(LABEL, bytes) {
            Err(error) if is_first(&error) => {
                Self::resume(save::from_bytes(FIRST_LABEL, bytes)?, None)
            }
            read => read.map(|(file, cast)| Self::resume(file, Some(cast)))?,
        }
    }

    fn resume(file: File, cast: Option<Cast>) -> Outcome<Self> {
        let extras = cast.as_ref().map_or(&[][..], |it| &it.0);
        if !file.hauling.is_sound()
            || extras.iter().any(|it| it.haunts.is_empty())
            || file.positions.len() != file.hauling.colonists.len() + extras.len()
        {
            return Err("the save's colonists, places and positions do not fit together".into());
        }
        let (mut tiles, hauling, is_bare) = (land::blank(file.size)?, file.hauling, cast.is_none());
        tiles.restore_with(&file.tiles, &Migration::new().formerly::<Bare>())?;
        let caught = cast.as_ref().and_then(|it| it.1);
        let charter = match cast {
            Some((extras, _)) => Charter {
                tiles,
                hauling,
                extras,
                raids: caught.is_some(),
            },
            None => Charter::furnished(tiles, hauling, false)?,
        };
        let mut colony = Self::empty(charter, file.camera)?;
        colony.raids = caught;

        let mut entities = vec![colony.camera];
        for (who, at) in file.positions.into_iter().enumerate() {
            colony.entities.push(H::spawn(&mut colony.world, at));
            entities.push((colony.id_of(who), colony.entities[who]));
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
        if is_bare {
            colony.populate()?;
        }
        Ok(colony)
    }
}

fn is_first(error: &SaveError) -> bool {
    matches!(error, SaveError::Label { found, .. } if found == FIRST_LABEL)
}
