//! What the topics share about each ECS.

use std::fmt;

#[cfg(feature = "flecs")]
pub(super) mod flecs_access;

/// What a design runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// A stage of `examples/micro_ecs`.
    Ladder,
    /// hecs.
    Hecs,
    /// bevy_ecs.
    Bevy,
    /// flecs.
    Flecs,
}

impl Host {
    /// The ECSs that this build leaves out. Each one's feature has its name.
    pub fn not_compiled() -> impl Iterator<Item = Self> {
        let hosts = [
            (Self::Hecs, cfg!(feature = "hecs")),
            (Self::Bevy, cfg!(feature = "bevy")),
            (Self::Flecs, cfg!(feature = "flecs")),
        ];
        let hosts = hosts.into_iter();
        hosts.filter_map(|(host, compiled)| (!compiled).then_some(host))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ladder => "ladder",
            Self::Hecs => "hecs",
            Self::Bevy => "bevy",
            Self::Flecs => "flecs",
        })
    }
}

/// A world that can count its tables.
pub(super) trait Tables {
    /// The number of tables that hold entities.
    fn occupied_tables(&self) -> Option<usize>;
}

#[cfg(feature = "hecs")]
impl Tables for hecs::World {
    fn occupied_tables(&self) -> Option<usize> {
        Some(
            tierra::hecs::storage_report(self, &Default::default())
                .tables
                .len(),
        )
    }
}

#[cfg(feature = "bevy")]
impl Tables for bevy_ecs::world::World {
    fn occupied_tables(&self) -> Option<usize> {
        Some(
            tierra::bevy::storage_report::<tierra::bevy::WorldTransform>(self, &Default::default())
                .tables
                .len(),
        )
    }
}

#[cfg(feature = "flecs")]
impl Tables for flecs_ecs::core::World {
    fn occupied_tables(&self) -> Option<usize> {
        Some(tierra::flecs::storage_report(self).tables.len())
    }
}

/// Roughly what a non-fragmenting flecs relationship costs. Each target has a sparse set, whose
/// page table takes 16 bytes per 64 entity ids and grows by doubling.
pub(super) fn non_fragmenting_bytes(targets: usize, ids: usize) -> u64 {
    targets as u64 * ids.div_ceil(64).next_power_of_two() as u64 * 16
}

/// Declares plain-data types that are components on every host.
macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug)]
        #[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
        #[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
        $item
    )*};
}

/// Joins the `entries` of a topic's `hecs`, `bevy` and `flecs` modules, as far as they are built.
macro_rules! on_every_host {
    ($($argument:expr),*) => {{
        let _ = ($(&$argument),*);
        let entries = std::iter::empty();
        #[cfg(feature = "hecs")]
        let entries = entries.chain(self::hecs::entries($($argument),*));
        #[cfg(feature = "bevy")]
        let entries = entries.chain(self::bevy::entries($($argument),*));
        #[cfg(feature = "flecs")]
        let entries = entries.chain(self::flecs::entries($($argument),*));
        entries.collect()
    }};
}

pub(super) use {components, on_every_host};

components! {
    /// A point and its velocity: what a hot loop touches.
    pub(super) struct Motion {
        pub position: [f32; 3],
        pub velocity: [f32; 3],
    }
}

impl Motion {
    pub const DT: f32 = 1.0 / 64.0;

    pub fn of(index: usize) -> Self {
        let [a, b, c, d, e, f, ..] = super::picks::noise(index).to_le_bytes().map(f32::from);
        Self {
            position: [a, b, c],
            velocity: [d + 1.0, e - 128.0, f - 128.0],
        }
    }

    #[inline]
    pub fn advance(&mut self, dt: f32) {
        for (position, velocity) in self.position.iter_mut().zip(self.velocity) {
            *position += velocity * dt;
        }
    }

    pub fn hash(&self) -> u64 {
        super::picks::hash(self.position.map(|axis| axis.to_bits().into()))
    }
}
