//! The tile inspector.

use egui::Ui;
use tierra_core::tile::{Coord, Field, FieldVisitor, Schema, World};

use crate::parts::row;

/// Shows every field of one tile, or why it cannot be read. It loads no chunk.
pub fn tile_panel<T: Schema>(ui: &mut Ui, tiles: &World<T>, tile: impl Into<Coord>) {
    let tile = tile.into();
    row(ui, "tile", tile.to_string());
    let Some(key) = tiles.shape().chunk_of(tile) else {
        ui.weak("It is outside the world.");
        return;
    };
    row(ui, "chunk", format!("{:?}", key.position()));
    match tiles.chunk(key) {
        Some(_) => T::visit(&mut Fields { ui, tiles, tile }),
        None => _ = ui.weak("Its chunk is not loaded."),
    }
}

struct Fields<'a, T: Schema> {
    ui: &'a mut Ui,
    tiles: &'a World<T>,
    tile: Coord,
}

impl<T: Schema> FieldVisitor<T> for Fields<'_, T> {
    fn field<F: Field<Schema = T>>(&mut self) {
        if let Ok(value) = self.tiles.get::<F>(self.tile) {
            row(self.ui, F::NAME, format!("{value:?}"));
        }
    }
}
