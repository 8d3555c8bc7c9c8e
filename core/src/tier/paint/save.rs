//! The saved form of a realm's tier assignments. Its cells' tiers follow from them.

use serde::{Deserialize, Serialize};

use super::{Painter, Stroke, Watcher};
use crate::save::{SaveError, ensure};
use crate::tier::{CellMap, Cells, Shape, Tier, Tiers};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedPaint {
    in_force: (Tier, Vec<Stroke>),
    pins: Vec<Stroke>,
    watchers: Vec<Watcher>,
    /// What the game has assigned for the next tick.
    assigned: (Tier, Vec<Stroke>),
}

impl Painter {
    pub fn save(&self, tiers: &Tiers) -> SavedPaint {
        // Hosts list observers in different orders.
        let mut watchers = self.watchers.clone();
        watchers.sort_by_key(|it| {
            (
                it.centre.map(f64::to_bits),
                it.squares.map(|(a, b)| (a.to_bits(), b.to_bits())),
            )
        });
        SavedPaint {
            in_force: (self.base, self.strokes.clone()),
            pins: self.pins.clone(),
            watchers,
            assigned: (tiers.base, tiers.strokes.clone()),
        }
    }

    /// Paints the cells that this new painter has admitted as they were when `saved` was made.
    pub fn restore(
        &mut self,
        saved: &SavedPaint,
        tiers: &mut Tiers,
        (map, cells): (&CellMap, &mut Cells),
    ) -> Result<(), SaveError> {
        let strokes = [&saved.in_force.1, &saved.pins, &saved.assigned.1];
        let rings = (saved.watchers.iter()).map(|it| Shape::Sphere(it.centre, it.reach));
        let mut shapes = strokes
            .into_iter()
            .flatten()
            .map(|it| it.shape)
            .chain(rings);
        ensure(shapes.all(|it| it.fits(&tiers.grid)), "the zones")?;

        (self.next_pins, self.next_watchers) = (saved.pins.clone(), saved.watchers.clone());
        tiers.reset(saved.in_force.0).strokes = saved.in_force.1.clone();
        self.paint(tiers, map, cells, &mut Vec::new());
        tiers.reset(saved.assigned.0).strokes = saved.assigned.1.clone();
        Ok(())
    }
}
