//! A layer's saved form: its grid, and each cell that has a value.
//!
//! It carries no version, and games keep it inside structs of their own, so it can never change.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Layer;
use crate::space::{Cell, Grid};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Layer")]
struct Wire<T> {
    grid: Grid,
    values: Vec<(Cell, T)>,
}

impl<T: Serialize> Serialize for Layer<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (grid, values) = (self.grid.clone(), self.iter().collect());
        Wire { grid, values }.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Layer<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Wire { grid, values } = Wire::deserialize(deserializer)?;
        let mut layer = Self::new(&grid);
        for (cell, value) in values {
            if layer.insert(cell, value).map_err(Error::custom)?.is_some() {
                return Err(Error::custom(format_args!("{cell:?} has two values")));
            }
        }
        Ok(layer)
    }
}
