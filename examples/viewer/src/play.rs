//! The colony as a visitor plays it: its clock, the view, and what the tools do.

use colony_sim::{Colony, Figure, Host, Role, Screen, TICK_RATE};
use emath::{Pos2, Rect};
use tierra::schedule::Clock;
use tierra::sim::EntityId;
use tierra_support::cli::Outcome;

pub use crate::overlays::Overlays;
use crate::picture::Shape;
use crate::view::View;

/// A colony, and the visitor's hold on it. Its methods take points of the window.
#[derive(Debug)]
pub struct Play<H: Host> {
    /// The simulation.
    pub colony: Colony<H>,
    /// Its speed, and whether it is paused.
    pub clock: Clock,
    /// What is in sight.
    pub view: View,
    /// What is drawn over the map.
    pub overlays: Overlays,
    /// The colonists that the next click sends, in order of id.
    pub selected: Vec<EntityId>,
    /// The tile that is outlined.
    pub hovered: Option<[i32; 2]>,
    pub(crate) screen: Screen,
    /// The corners of the box that is being dragged, on the map.
    pub(crate) lasso: Option<[Pos2; 2]>,
    /// The tile that a stroke of the wall or the eraser has got to.
    stroke: Option<[i32; 2]>,
}

impl<H: Host> Play<H> {
    /// Runs one tick, so that there is something to see.
    pub fn new(mut colony: Colony<H>) -> Outcome<Self> {
        let mut screen = colony.screen()?;
        colony.tick(colony.roaming_camera())?;
        screen.update();
        Ok(Self {
            view: View::new(screen.size()),
            clock: Clock::new(TICK_RATE.into())?,
            overlays: Overlays::default(),
            selected: Vec::new(),
            hovered: None,
            lasso: None,
            stroke: None,
            colony,
            screen,
        })
    }

    /// Runs the ticks that are due after a frame of this length.
    pub fn advance(&mut self, seconds: f32) -> Outcome {
        for _ in 0..self.clock.advance(seconds.into())?.ticks {
            self.colony.tick(self.view.camera())?;
            self.screen.update();
        }
        if self.clock.is_paused() {
            self.colony.settle()?;
            self.screen.update();
        }
        Ok(())
    }

    /// What to draw in this frame.
    pub fn picture(&mut self) -> Outcome<Vec<Shape>> {
        let mut shapes = Vec::new();
        self.draw_ground(&mut shapes);
        self.draw_areas(&mut shapes)?;
        self.draw_routes(&mut shapes);
        self.draw_walls(&mut shapes);
        self.draw_figures(&mut shapes);
        self.draw_marks(&mut shapes);
        Ok(shapes)
    }

    /// The tile under a point, if it is on the map.
    pub fn tile_at(&self, point: Pos2) -> Option<[i32; 2]> {
        Some(self.view.tile_at(point)).filter(|&it| self.colony.tiles().shape().contains(it))
    }

    /// Sends those that are selected to the tile under `point`, or if nobody is, the nearest
    /// colonist. Returns how many it sent.
    pub fn send(&mut self, point: Pos2) -> Outcome<usize> {
        let Some(tile) = self.tile_at(point) else {
            return Ok(0);
        };
        if self.selected.is_empty() {
            self.selected.extend(self.nearest(point).map(|it| it.0));
        }
        self.colony.send(&self.selected, tile)?;
        Ok(self.selected.len())
    }

    /// Selects the colonist under `point`, and returns whether there is one.
    pub fn pick(&mut self, point: Pos2) -> bool {
        let reach = (6.0 / self.view.zoom).max(0.6);
        let picked = self.nearest(point).filter(|&(_, gap)| gap < reach);
        picked.map(|it| self.selected = vec![it.0]).is_some()
    }

    /// Goes on with a drag that began at `from`, and selects the colonists within its box.
    pub fn drag_lasso(&mut self, from: Pos2, to: Pos2) {
        let from = self.lasso.map_or(self.view.to_map(from), |it| it[0]);
        let to = self.view.to_map(to);
        self.lasso = Some([from, to]);
        let lasso = Rect::from_two_pos(from, to);
        let within = self.colonists().filter(|it| lasso.contains(it.1));
        self.selected = within.map(|it| it.0).collect();
    }

    /// Goes on with a stroke that raises or removes walls.
    pub fn drag_wall(&mut self, point: Pos2, wall: bool) -> Outcome {
        let to = self.view.tile_at(point);
        let from = self.stroke.replace(to).unwrap_or(to);
        line(from, to).try_for_each(|tile| self.colony.set_wall(tile, wall))
    }

    /// Ends the box or the stroke.
    pub fn release(&mut self) {
        (self.lasso, self.stroke) = (None, None);
    }

    /// Brings raiders into the view.
    pub fn start_raid(&mut self) -> Outcome {
        let middle = self.view.tile_at(self.view.frame.center());
        self.colony.start_raid(middle)
    }

    /// A figure where it is drawn in this frame, which for a walker is between two tiles.
    pub(crate) fn smoothed(&self, (id, mut figure): (EntityId, Figure)) -> (EntityId, Figure) {
        let (agents, fraction) = (self.colony.agents(), self.clock.fraction() as f32);
        let at =
            (self.colony.entity(id)).and_then(|it| agents.smooth_position(it, fraction).ok()?);
        figure.at = at.unwrap_or(figure.at);
        (id, figure)
    }

    pub(crate) fn in_sight(&self) -> impl Iterator<Item = (EntityId, Figure)> {
        let sight = self.view.tiles().expand(4.0);
        let figures = self.screen.figures();
        let figures = figures.filter(move |it| sight.contains(it.1.at.into()));
        figures.map(|it| self.smoothed(it))
    }

    /// Those in sight, by id.
    fn colonists(&self) -> impl Iterator<Item = (EntityId, Pos2)> {
        let haulers = self
            .in_sight()
            .filter(|it| matches!(it.1.role, Role::Hauler(_)));
        haulers.map(|(id, it)| (id, it.at.into()))
    }

    /// With its distance in tiles.
    fn nearest(&self, point: Pos2) -> Option<(EntityId, f32)> {
        let point = self.view.to_map(point);
        let gaps = self.colonists().map(|(id, at)| (id, point.distance(at)));
        gaps.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// The tiles of a straight line. No step is diagonal, so that an erased line can be walked.
fn line(from: [i32; 2], to: [i32; 2]) -> impl Iterator<Item = [i32; 2]> {
    let [dx, dy] = [0, 1].map(|axis| to[axis] - from[axis]);
    let steps = dx.abs() + dy.abs();
    (0..=steps).map(move |step| {
        let across = (2 * step * dx.abs() + steps) / (2 * steps).max(1);
        [
            from[0] + across * dx.signum(),
            from[1] + (step - across) * dy.signum(),
        ]
    })
}
