//! The viewer's state, and one frame of it.

use colony_sim::{Colony, Figure, Host, Screen, TICK_RATE};
use eframe::egui::{CentralPanel, Frame, Panel, Pos2, Sense, Ui};
use tierra::schedule::Clock;
use tierra::sim::EntityId;
use tierra_support::cli::{Ecs, Outcome};

use crate::controls::Tool;
use crate::overlays::Overlays;
use crate::scene::{BACKDROP, Scene};
use crate::view::View;

pub struct Viewer<H: Host> {
    pub colony: Colony<H>,
    pub ecs: Ecs,
    pub screen: Screen,
    pub clock: Clock,
    pub view: View,
    pub scene: Scene,
    pub tool: Tool,
    pub overlays: Overlays,
    pub selected: Vec<EntityId>,
    /// The corners of the box that is being dragged, on the map.
    pub lasso: Option<[Pos2; 2]>,
    /// The last tile of the map that the pointer was over.
    pub inspected: [i32; 2],
    /// The tile that a stroke of the wall or the eraser has got to.
    pub stroke: Option<[i32; 2]>,
    pub error: Option<String>,
}

impl<H: Host> Viewer<H> {
    pub fn new(mut colony: Colony<H>, ecs: Ecs) -> Outcome<Self> {
        let mut screen = colony.screen()?;
        colony.tick(colony.roaming_camera())?;
        screen.update();
        Ok(Self {
            view: View::new(screen.size()),
            inspected: screen.size().map(|side| side as i32 / 2),
            clock: Clock::new(TICK_RATE.into())?,
            scene: Scene::default(),
            tool: Tool::Send,
            overlays: Overlays::default(),
            selected: Vec::new(),
            lasso: None,
            stroke: None,
            error: None,
            colony,
            ecs,
            screen,
        })
    }

    fn advance(&mut self, seconds: f32) -> Outcome {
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

    /// A figure where it is drawn in this frame, which for a walker is between two tiles.
    pub fn smoothed(&self, (id, mut figure): (EntityId, Figure)) -> (EntityId, Figure) {
        let (agents, fraction) = (self.colony.agents(), self.clock.fraction() as f32);
        let at =
            (self.colony.entity(id)).and_then(|it| agents.smooth_position(it, fraction).ok()?);
        figure.at = at.unwrap_or(figure.at);
        (id, figure)
    }

    pub fn in_sight(&self) -> impl Iterator<Item = (EntityId, Figure)> {
        let sight = self.view.tiles().expand(4.0);
        let figures = self
            .screen
            .figures()
            .filter(move |it| sight.contains(it.1.at.into()));
        figures.map(|it| self.smoothed(it))
    }

    fn map(&mut self, ui: &mut Ui) -> Outcome {
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::click_and_drag());
        self.view.frame = response.rect;
        self.handle_keys(ui);
        self.handle_pointer(ui, &response)?;
        self.advance(ui.input(|input| input.unstable_dt))?;

        self.scene.paint_ground(&painter, &self.view, &self.screen);
        self.paint_areas(&painter)?;
        self.paint_routes(&painter);
        self.scene.paint_walls(&painter, &self.view);
        Scene::paint_figures(&painter, &self.view, self.in_sight().map(|it| it.1));
        self.paint_marks(&painter, response.hovered());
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
        let middle = CentralPanel::default().frame(Frame::NONE.fill(BACKDROP));
        if let Err(error) = middle.show(ui, |ui| self.map(ui)).inner {
            self.clock.set_paused(true);
            self.error = Some(error.to_string());
        }
        if !self.clock.is_paused() {
            ui.ctx().request_repaint();
        }
    }
}
