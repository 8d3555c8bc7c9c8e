//! What the panels are made of.

use std::time::Duration;

use egui::{Align, CollapsingHeader, Color32, Layout, Rect, RichText, Sense, Ui, vec2};
use tierra_core::tier::Tier;

/// The colour in which the panels show a tier, for overlays that should match them.
pub fn tier_colour(tier: Tier) -> Color32 {
    match tier {
        Tier::Full => Color32::from_rgb(246, 190, 96),
        Tier::Reduced => Color32::from_rgb(84, 200, 162),
        Tier::Coarse => Color32::from_rgb(92, 140, 232),
        Tier::Dormant => Color32::from_rgb(118, 112, 150),
    }
}

pub(crate) fn section(ui: &mut Ui, title: &str, open: bool, body: impl FnOnce(&mut Ui)) {
    let header = CollapsingHeader::new(RichText::new(title).strong());
    header.default_open(open).show(ui, body);
}

/// A name, and its value against the right edge.
pub(crate) fn row(ui: &mut Ui, name: &str, value: impl Into<String>) {
    keyed_row(ui, None, name, value.into());
}

fn keyed_row(ui: &mut Ui, key: Option<Color32>, name: &str, value: String) {
    ui.horizontal(|ui| {
        if let Some(colour) = key {
            let (rect, _) = ui.allocate_exact_size(vec2(8.0, 8.0), Sense::hover());
            ui.painter().rect_filled(rect, 2.0, colour);
        }
        ui.label(name);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(RichText::new(value).monospace().strong());
        });
    });
}

/// One bar, split by share.
pub(crate) fn bar(ui: &mut Ui, total: usize, parts: impl IntoIterator<Item = (Color32, usize)>) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 6.0), Sense::hover());
    ui.painter()
        .rect_filled(rect, 0.0, ui.visuals().extreme_bg_color);
    let mut left = rect.left();
    for (colour, amount) in parts {
        let right = left + rect.width() * amount as f32 / total.max(1) as f32;
        let part = Rect::from_x_y_ranges(left..=right, rect.y_range());
        ui.painter().rect_filled(part, 0.0, colour);
        left = right;
    }
}

/// A bar, and a row for each of its parts.
pub(crate) fn shares(ui: &mut Ui, parts: &[(String, Color32, usize)], show: fn(usize) -> String) {
    let total = parts.iter().map(|part| part.2).sum();
    bar(ui, total, parts.iter().map(|part| (part.1, part.2)));
    for (name, colour, amount) in parts {
        keyed_row(ui, Some(*colour), name, show(*amount));
    }
}

/// With commas between thousands.
pub(crate) fn count(number: impl ToString) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

pub(crate) fn bytes(bytes: usize) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1024.0 / 1024.0),
    }
}

pub(crate) fn time(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}
