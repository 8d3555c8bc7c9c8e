//! Uses one item of each feature, as a crate outside the workspace.

use tierra::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let _grid = Grid::flat([0.0; 2], [64.0; 2], 16.0)?;
    #[cfg(feature = "hecs")]
    tierra::hecs::Sim::<[f32; 2]>::new(_grid.clone(), Sweep::Off)?;
    #[cfg(feature = "bevy")]
    tierra::bevy::Sim::<tierra::bevy::WorldTransform>::new(_grid.clone(), Sweep::Off)?;
    #[cfg(feature = "bevy-reflect")]
    tierra::bevy::bevy_reflect::TypeRegistry::new().register::<tierra::bevy::Track>();
    #[cfg(feature = "flecs")]
    tierra::flecs::flecs_ecs::prelude::World::new().import::<tierra::flecs::TierraModule>();
    #[cfg(feature = "serde")]
    tierra::save::to_bytes("grid", &_grid)?;
    #[cfg(feature = "diagnostics")]
    let _overview = tierra::diagnostics::Overview::default();
    #[cfg(feature = "conformance")]
    let _: Option<tierra::conformance::Failures> = None;
    #[cfg(feature = "egui")]
    let _context = tierra::egui::egui::Context::default();
    Ok(())
}
