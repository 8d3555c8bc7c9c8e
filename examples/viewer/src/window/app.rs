//! The window's state, and one frame of it.

use colony_sim::{Colony, Host};
use eframe::egui::{CentralPanel, Frame, Panel, Sense, TextureHandle, Ui};
use tierra_support::cli::{Ecs, Outcome};
use viewer::picture::BACKDROP;
use viewer::play::Play;

use super::controls::Tool;
use super::paint::{colour, paint};

pub struct Viewer<H: Host> {
    pub play: Play<H>,
    pub ecs: Ecs,
    pub tool: Tool,
    /// The last tile of the map that the pointer was over.
    pub inspected: [i32; 2],
    pub error: Option<String>,
    textures: Vec<TextureHandle>,
}

impl<H: Host> Viewer<H> {
    pub fn new(colony: Colony<H>, ecs: Ecs) -> Outcome<Self> {
        let [width, height, _] = colony.tiles().shape().size();
        Ok(Self {
            play: Play::new(colony)?,
            inspected: [width, height].map(|side| side as i32 / 2),
            tool: Tool::Send,
            error: None,
            textures: Vec::new(),
            ecs,
        })
    }

    fn map(&mut self, ui: &mut Ui) -> Outcome {
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::click_and_drag());
        self.play.view.frame = response.rect;
        self.handle_keys(ui);
        self.handle_pointer(ui, &response)?;
        self.play.advance(ui.input(|input| input.unstable_dt))?;
        paint(&painter, self.play.picture()?, &mut self.textures);
        Ok(())
    }
}

impl<H: Host> eframe::App for Viewer<H> {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let bar = Frame::side_top_panel(ui.style()).inner_margin(10);
        Panel::top("tools")
            .frame(bar)
            .show(ui, |ui| self.tool_bar(ui));
        Panel::bottom("help").show(ui, |ui| self.help_bar(ui));
        let side = Panel::right("panels")
            .default_size(280.0)
            .size_range(220.0..=480.0);
        side.frame(bar).show(ui, |ui| self.side_panel(ui));
        let middle = CentralPanel::default().frame(Frame::NONE.fill(colour(BACKDROP)));
        if let Err(error) = middle.show(ui, |ui| self.map(ui)).inner {
            self.play.clock.set_paused(true);
            self.error = Some(error.to_string());
        }
        if !self.play.clock.is_paused() {
            ui.ctx().request_repaint();
        }
    }
}
