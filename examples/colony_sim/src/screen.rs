//! A renderer's copy of the colony. It is fed by delta frames, and can reach nothing else.

use std::collections::BTreeMap;

use tierra::delta::{EntityFrame, EntityReader, Frame, Reader};
use tierra::sim::EntityId;
use tierra::tile::{Coord, Field};
use tierra_support::Colour;

use crate::land::{self, Effort, Fence, Land, Site, Wall};
use crate::{Role, Trade};

const GROUND: Colour = [19, 23, 33];
const ROAD: Colour = [38, 44, 58];
const MUD: Colour = [58, 40, 28];
const WALL: Colour = [86, 98, 126];
const FENCE: Colour = [255, 138, 48];
const DEPOT: Colour = [226, 230, 242];
/// The ticks after which trails fade a little.
const FADE_PERIOD: u64 = 16;

/// `from`, with a share of `to`.
pub fn blend(from: Colour, to: Colour, share: f32) -> Colour {
    [0, 1, 2].map(|it| (f32::from(from[it]) * (1.0 - share) + f32::from(to[it]) * share) as u8)
}

#[derive(Clone, Copy, Debug, Default)]
struct Patch {
    wall: bool,
    fence: bool,
    site: u8,
    effort: u8,
    /// Recent footsteps, by trade.
    wear: [f32; 4],
}

/// An entity, as frames have shown it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    /// Where it stands.
    pub at: [f32; 2],
    /// What it is.
    pub role: Role,
}

/// The tiles and entities, and the trails that haulers leave.
#[derive(Debug)]
pub struct Screen {
    tile_frames: Reader<Land>,
    entity_frames: EntityReader,
    camera_id: EntityId,
    /// Those of the entities whose ids follow the camera's.
    roles: Vec<Role>,
    camera: [f32; 2],
    size: [u32; 2],
    patches: Vec<Patch>,
    figures: BTreeMap<EntityId, Figure>,
    version: u64,
}

impl Screen {
    pub(crate) fn new(
        tiles: Reader<Land>,
        entities: EntityReader,
        camera: EntityId,
        roles: Vec<Role>,
    ) -> Self {
        Self {
            roles,
            tile_frames: tiles,
            entity_frames: entities,
            camera_id: camera,
            camera: [0.0; 2],
            size: [0; 2],
            patches: Vec::new(),
            figures: BTreeMap::new(),
            version: 0,
        }
    }

    /// Applies the frames that have come, and returns whether there were any.
    pub fn update(&mut self) -> bool {
        let mut changed = false;
        while let Some(frame) = self.tile_frames.poll() {
            self.apply_tiles(&frame);
            changed = true;
        }
        let frame = self.entity_frames.poll();
        frame.map(|frame| self.apply_entities(&frame)).is_some() || changed
    }

    fn apply_tiles(&mut self, frame: &Frame<Land>) {
        if frame.is_snapshot() {
            let [width, height, _] = frame.shape().size();
            self.size = [width, height];
            self.patches = vec![Patch::default(); width as usize * height as usize];
        }
        self.copy::<Wall>(frame, |patch| &mut patch.wall);
        self.copy::<Fence>(frame, |patch| &mut patch.fence);
        self.copy::<Site>(frame, |patch| &mut patch.site);
        self.copy::<Effort>(frame, |patch| &mut patch.effort);
    }

    fn copy<F: Field<Schema = Land>>(
        &mut self,
        frame: &Frame<Land>,
        part: fn(&mut Patch) -> &mut F::Value,
    ) {
        for (Coord { x, y, .. }, value) in frame.patches::<F>().flat_map(|patch| patch.tiles()) {
            *part(&mut self.patches[y as usize * self.size[0] as usize + x as usize]) = value;
        }
    }

    fn apply_entities(&mut self, frame: &EntityFrame) {
        if frame.is_snapshot() {
            self.figures.clear();
        }
        if frame.version() / FADE_PERIOD != self.version / FADE_PERIOD {
            for patch in &mut self.patches {
                patch.wear = patch.wear.map(|wear| (wear * 0.97 - 0.002).max(0.0));
            }
        }
        self.version = frame.version();
        for id in frame.left() {
            self.figures.remove(id);
        }
        for sighting in frame.entered().iter().chain(frame.changed()) {
            let at = [0, 1].map(|axis| sighting.position[axis] as f32);
            if sighting.id == self.camera_id {
                self.camera = at;
                continue;
            }
            let role = self.roles[(sighting.id.get() - self.camera_id.get() - 1) as usize];
            let old = self.figures.insert(sighting.id, Figure { at, role });
            let (Role::Hauler(trade), Some(Figure { at: from, .. })) = (role, old) else {
                continue;
            };
            // A far colonist is seen once in many steps, so each sighting counts for more.
            let steps = (at[0] - from[0]).abs().max((at[1] - from[1]).abs());
            let index = at[1] as usize * self.size[0] as usize + at[0] as usize;
            if let Some(patch) = self.patches.get_mut(index) {
                patch.wear[trade as usize] += steps.sqrt();
            }
        }
    }

    /// The map's width and height, which are 0 before the first frame.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The version of the latest frame of entities.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Where the camera is.
    pub fn camera(&self) -> [f32; 2] {
        self.camera
    }

    /// Every entity but the camera, by id.
    pub fn figures(&self) -> impl Iterator<Item = (EntityId, Figure)> {
        self.figures.iter().map(|(&id, &figure)| (id, figure))
    }

    /// Whether a tile of the map has a wall or a fence.
    pub fn is_solid(&self, x: u32, y: u32) -> bool {
        let patch = self.patch(x, y);
        patch.wall || patch.fence
    }

    /// The colour of a tile of the map.
    pub fn colour(&self, x: u32, y: u32) -> Colour {
        let patch = self.patch(x, y);
        let site = Trade::ALL.get(usize::from(patch.site).wrapping_sub(1));
        match patch {
            Patch { wall: true, .. } => WALL,
            Patch { fence: true, .. } => FENCE,
            Patch { site: 1.., .. } => blend(GROUND, site.map_or(DEPOT, |it| it.colour()), 0.5),
            _ => self.ground(x, y),
        }
    }

    /// Whether a tile of the map is in a yard or a depot.
    pub fn is_site(&self, x: u32, y: u32) -> bool {
        self.patch(x, y).site != 0
    }

    /// The colour of the ground and its trails, under whatever is built on it.
    pub fn ground(&self, x: u32, y: u32) -> Colour {
        let bare = match self.patch(x, y).effort {
            land::ROAD => ROAD,
            land::MUD => MUD,
            _ => GROUND,
        };
        let (mut total, mut mixed) = (0.0, bare);
        let trails = Trade::ALL.iter().zip(self.patch(x, y).wear);
        for (trade, wear) in trails.filter(|it| it.1 > 0.0) {
            total += wear;
            mixed = blend(mixed, trade.colour(), wear / total);
        }
        blend(bare, mixed, 0.4 * total / (total + 10.0))
    }

    fn patch(&self, x: u32, y: u32) -> &Patch {
        &self.patches[y as usize * self.size[0] as usize + x as usize]
    }
}
