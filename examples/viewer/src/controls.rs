//! The keyboard and the pointer.

use colony_sim::{Host, Role};
use eframe::egui::{Key, PointerButton, Pos2, Rect, Response, Ui, vec2};
use tierra::sim::EntityId;
use tierra_support::cli::Outcome;

use crate::app::Viewer;

/// What the primary button does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Send,
    Wall,
    Erase,
}

impl Tool {
    pub const ALL: [(Self, &str, Key); 3] = [
        (Self::Send, "Send", Key::Num1),
        (Self::Wall, "Wall", Key::Num2),
        (Self::Erase, "Erase", Key::Num3),
    ];

    pub fn help(self) -> &'static str {
        match self {
            Self::Send => {
                "Drag a box round colonists, then click a tile. Drag with the right button to pan."
            }
            Self::Wall => {
                "Drag to draw walls. Drag with the right button to pan, and scroll to zoom."
            }
            Self::Erase => {
                "Drag to erase walls. Drag with the right button to pan, and scroll to zoom."
            }
        }
    }
}

impl<H: Host> Viewer<H> {
    pub fn handle_keys(&mut self, ui: &Ui) {
        // A widget that has the focus takes the space bar and the arrows itself.
        if ui.ctx().egui_wants_keyboard_input() {
            return;
        }
        ui.input(|input| {
            for (tool, _, key) in Tool::ALL {
                if input.key_pressed(key) {
                    self.tool = tool;
                }
            }
            for (shown, _, key) in self.overlays.switches() {
                *shown ^= input.key_pressed(key);
            }
            self.clock
                .set_paused(self.clock.is_paused() ^ input.key_pressed(Key::Space));
            if input.key_pressed(Key::Escape) {
                self.selected.clear();
            }
            let axis =
                |less, more| f32::from(input.key_down(less)) - f32::from(input.key_down(more));
            let way = vec2(
                axis(Key::ArrowLeft, Key::ArrowRight),
                axis(Key::ArrowUp, Key::ArrowDown),
            );
            self.view.pan(way * 600.0 * input.stable_dt);
        });
    }

    pub fn handle_pointer(&mut self, ui: &Ui, map: &Response) -> Outcome {
        let is_drawing = self.tool != Tool::Send
            && map.is_pointer_button_down_on()
            && ui.input(|input| input.pointer.primary_down());
        if !map.dragged_by(PointerButton::Primary) {
            self.view.pan(map.drag_delta());
        }
        self.drag_lasso(ui, map);
        let from = self.stroke.take();
        let Some(pointer) = map.hover_pos() else {
            return Ok(());
        };
        let zoom =
            ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / 300.0).exp());
        self.view.zoom_by(zoom, pointer);
        let tile = self.view.tile_at(pointer);
        let is_on_map = self.colony.tiles().shape().contains(tile);
        if is_on_map {
            self.inspected = tile;
        }

        if is_drawing || self.tool != Tool::Send && map.clicked() {
            self.stroke = is_drawing.then_some(tile);
            for tile in line(from.unwrap_or(tile), tile) {
                self.colony.set_wall(tile, self.tool == Tool::Wall)?;
            }
        } else if map.clicked() && is_on_map {
            let nearest = self.nearest(self.view.to_map(pointer));
            let picked = nearest.filter(|&(_, gap)| gap < (6.0 / self.view.zoom).max(0.6));
            // With nobody selected, a click on the ground calls the nearest colonist.
            if picked.is_some() || self.selected.is_empty() {
                self.selected = Vec::from_iter(nearest.map(|it| it.0));
            }
            if picked.is_none() {
                self.colony.send(&self.selected, tile)?;
            }
        }
        Ok(())
    }

    /// Selects the colonists within the box for as long as it is dragged.
    fn drag_lasso(&mut self, ui: &Ui, map: &Response) {
        let is_dragged = self.tool == Tool::Send && map.dragged_by(PointerButton::Primary);
        let ends = ui.input(|it| it.pointer.press_origin().zip(it.pointer.latest_pos()));
        self.lasso = ends.filter(|_| is_dragged).map(|(from, to)| {
            let from = self.lasso.map_or(self.view.to_map(from), |it| it[0]);
            [from, self.view.to_map(to)]
        });
        if let Some([from, to]) = self.lasso {
            let within = self
                .colonists()
                .filter(|it| Rect::from_two_pos(from, to).contains(it.1));
            self.selected = within.map(|it| it.0).collect();
        }
    }

    /// Those in sight, by id.
    fn colonists(&self) -> impl Iterator<Item = (EntityId, Pos2)> {
        let haulers = self
            .in_sight()
            .filter(|it| matches!(it.1.role, Role::Hauler(_)));
        haulers.map(|(id, it)| (id, it.at.into()))
    }

    fn nearest(&self, point: Pos2) -> Option<(EntityId, f32)> {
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
