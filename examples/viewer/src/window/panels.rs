//! The bars and the side panel round the map.

use colony_sim::{Host, Role, Trade};
use eframe::egui::{
    Align, Color32, Context, Layout, RichText, ScrollArea, Sense, Theme, Ui, Vec2, vec2,
};
use tierra::egui::{overview_panel, storage_panel, tier_colour, tile_panel};
use tierra::tier::Tier;

use super::app::Viewer;
use super::controls::{Tool, switches};
use super::paint::colour;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Simulation,
    Storage,
}

pub fn set_style(context: &Context) {
    context.set_theme(Theme::Dark);
    context.global_style_mut(|style| {
        style.visuals.panel_fill = Color32::from_rgb(24, 28, 40);
        style.visuals.extreme_bg_color = Color32::from_rgb(13, 15, 23);
        style.visuals.selection.bg_fill = Color32::from_rgb(58, 88, 158);
        style.visuals.selection.stroke.color = Color32::WHITE;
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_rgb(170, 178, 198);
        style.visuals.widgets.noninteractive.bg_stroke.color = Color32::from_rgb(46, 53, 72);
        style.spacing.button_padding = vec2(8.0, 3.0);
        style.spacing.item_spacing.y = 2.0;
        style.interaction.selectable_labels = false;
    });
}

impl<H: Host> Viewer<H> {
    pub fn tool_bar(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.label(
                RichText::new("Tierra")
                    .size(18.0)
                    .color(tier_colour(Tier::Full)),
            );
            ui.label(format!("colony on {}", self.ecs));
            ui.separator();
            let mut paused = self.play.clock.is_paused();
            ui.toggle_value(&mut paused, "Pause").on_hover_text("Space");
            self.play.clock.set_paused(paused);
            for (speed, name) in [(0.25, "¼×"), (1.0, "1×"), (4.0, "4×"), (16.0, "16×")] {
                if ui
                    .selectable_label(self.play.clock.speed() == speed, name)
                    .clicked()
                {
                    self.play
                        .clock
                        .set_speed(speed)
                        .expect("the speeds are positive");
                }
            }
            ui.separator();
            for (tool, name, key) in Tool::ALL {
                ui.selectable_value(&mut self.tool, tool, name)
                    .on_hover_text(key.name());
            }
            if self.play.colony.caught().is_some() && ui.button("Raid").clicked() {
                self.error = self.play.start_raid().err().map(|it| it.to_string());
            }
            ui.separator();
            for (shown, name, key) in switches(&mut self.play.overlays) {
                ui.toggle_value(shown, name).on_hover_text(key.name());
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let (tick, arrivals) = (
                    self.play.colony.sim().current_tick(),
                    self.play.colony.arrivals(),
                );
                ui.monospace(format!("{arrivals} arrivals   tick {tick}"));
                if let Some(caught) = self.play.colony.caught() {
                    ui.monospace(format!("{caught} caught  "));
                }
            });
        });
    }

    pub fn help_bar(&self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            match &self.error {
                Some(error) => ui.colored_label(ui.visuals().error_fg_color, error),
                None => ui.label(self.tool.help()),
            };
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let fighters = [Role::Raider, Role::Guard].map(|it| (format!("{it:?}"), it));
                let fighters = fighters
                    .into_iter()
                    .filter(|_| self.play.colony.caught().is_some());
                let trades = Trade::ALL.map(|it| (format!("{it:?}"), Role::Hauler(it)));
                for (name, role) in fighters.chain(trades.into_iter().rev()) {
                    ui.label(name);
                    let (dot, _) = ui.allocate_exact_size(Vec2::splat(8.0), Sense::hover());
                    ui.painter()
                        .circle_filled(dot.center(), 4.0, colour(role.colour()));
                }
            });
        });
    }

    pub fn side_panel(&self, ui: &mut Ui) {
        let mut tab: Tab = ui
            .data(|data| data.get_temp(ui.scope_id()))
            .unwrap_or_default();
        ui.horizontal(|ui| {
            ui.selectable_value(&mut tab, Tab::Simulation, "Simulation");
            ui.selectable_value(&mut tab, Tab::Storage, "Storage");
        });
        ui.data_mut(|data| data.insert_temp(ui.scope_id(), tab));
        ui.separator();
        let colony = &self.play.colony;
        ScrollArea::vertical().show(ui, |ui| match tab {
            Tab::Simulation => {
                let overview = colony.sim().overview().with_agents(colony.agents());
                overview_panel(ui, &overview.with_tiles(colony.tiles()));
                ui.separator();
                tile_panel(ui, colony.tiles(), self.inspected);
                self.selection(ui);
            }
            Tab::Storage => storage_panel(ui, &H::storage_report(colony.world())),
        });
    }

    fn selection(&self, ui: &mut Ui) {
        let agents = self.play.colony.agents();
        if let [id] = self.play.selected[..]
            && let Some(entity) = self.play.colony.entity(id)
            && let (Ok(status), Ok(route)) = (agents.status(entity), agents.route(entity))
        {
            ui.separator();
            ui.label(format!(
                "hauler {}: {status}, {} steps left",
                id.get(),
                route.count()
            ));
        }
    }
}
