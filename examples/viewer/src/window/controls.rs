//! The keyboard and the pointer.

use colony_sim::Host;
use eframe::egui::{Key, PointerButton, Response, Ui, vec2};
use tierra_support::cli::Outcome;
use viewer::play::Overlays;

use super::app::Viewer;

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

pub fn switches(overlays: &mut Overlays) -> [(&mut bool, &'static str, Key); 4] {
    [
        (&mut overlays.tiers, "Tiers", Key::T),
        (&mut overlays.sleep, "Sleep", Key::S),
        (&mut overlays.regions, "Regions", Key::G),
        (&mut overlays.routes, "Routes", Key::R),
    ]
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
            for (shown, _, key) in switches(&mut self.play.overlays) {
                *shown ^= input.key_pressed(key);
            }
            self.play
                .clock
                .set_paused(self.play.clock.is_paused() ^ input.key_pressed(Key::Space));
            if input.key_pressed(Key::Escape) {
                self.play.selected.clear();
            }
            let axis =
                |less, more| f32::from(input.key_down(less)) - f32::from(input.key_down(more));
            let way = vec2(
                axis(Key::ArrowLeft, Key::ArrowRight),
                axis(Key::ArrowUp, Key::ArrowDown),
            );
            self.play.view.pan(way * 600.0 * input.stable_dt);
        });
    }

    pub fn handle_pointer(&mut self, ui: &Ui, map: &Response) -> Outcome {
        let (play, is_dragged) = (&mut self.play, map.dragged_by(PointerButton::Primary));
        let is_held =
            map.is_pointer_button_down_on() && ui.input(|input| input.pointer.primary_down());
        if !is_dragged {
            play.view.pan(map.drag_delta());
        }
        let ends = ui.input(|it| it.pointer.press_origin().zip(it.pointer.latest_pos()));
        if let Some((from, to)) = ends.filter(|_| is_dragged && self.tool == Tool::Send) {
            play.drag_lasso(from, to);
        }
        play.hovered = map.hover_pos().and_then(|it| play.tile_at(it));
        self.inspected = play.hovered.unwrap_or(self.inspected);
        if let Some(pointer) = map.hover_pos() {
            let zoom = ui.input(|it| it.zoom_delta() * (it.smooth_scroll_delta().y / 300.0).exp());
            play.view.zoom_by(zoom, pointer);
            if self.tool != Tool::Send && (is_held || map.clicked()) {
                play.drag_wall(pointer, self.tool == Tool::Wall)?;
            } else if map.clicked() && !play.pick(pointer) {
                play.send(pointer)?;
            }
        }
        if !is_held {
            play.release();
        }
        Ok(())
    }
}
