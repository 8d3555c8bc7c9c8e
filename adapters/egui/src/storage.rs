//! The panel for a host's tables.

use egui::Ui;
use tierra_core::storage::{StorageReport, short_name};

use crate::parts::{bar, count, row, section};

/// A fragmented world has thousands of tables.
const SHOWN: usize = 12;

/// Shows the largest tables of an adapter's `storage_report`, and the components that split them.
pub fn storage_panel(ui: &mut Ui, report: &StorageReport) {
    row(ui, "occupied tables", count(report.tables.len()));
    row(ui, "empty tables", count(report.empty_tables));
    let largest = report.tables.first().map_or(0, |table| table.entities());
    section(ui, "Largest tables", true, |ui| {
        for table in report.tables.iter().take(SHOWN) {
            row(ui, "entities", count(table.entities()));
            bar(
                ui,
                largest,
                [(ui.visuals().selection.bg_fill, table.entities())],
            );
            ui.weak(Vec::from_iter(table.components().map(short_name)).join(", "));
        }
    });
    section(ui, "Tables added, by component", true, |ui| {
        let mut splitters =
            Vec::from_iter(report.components.iter().filter(|it| it.extra_tables > 0));
        splitters.sort_by_key(|it| std::cmp::Reverse(it.extra_tables));
        for component in splitters.iter().take(SHOWN) {
            row(
                ui,
                &short_name(&component.name),
                count(component.extra_tables),
            );
        }
        if splitters.is_empty() {
            ui.weak("No component splits a table.");
        }
    });
}
