//! The components of some entities, for a shard to send them to another.

use serde::{Deserialize, Serialize};

use super::columns::Step;
use super::wire::Components;
use super::{SaveHost, Saver};
use crate::save::SaveError;

/// Entities are named by their place in a list that travels beside it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Cargo(Components);

/// A cargo that has been decoded.
pub(crate) struct Unpacked<S: SaveHost> {
    steps: Vec<Step<S>>,
    /// The name of each component, with the places of the entities that have it, in order.
    holders: Vec<(String, Vec<u32>)>,
}

impl<S: SaveHost> Unpacked<S> {
    pub fn insert(self, world: &mut S::World, entities: &[S::Entity]) {
        (self.steps.into_iter()).for_each(|step| step(world, entities));
    }
}

impl<S: SaveHost> Saver<S> {
    /// The label, and the components' names in order.
    pub(crate) fn names(&self) -> (&str, Vec<&str>) {
        let mut names = Vec::from_iter(self.columns.iter().map(|it| it.name()));
        names.sort_unstable();
        (&self.label, names)
    }

    /// `wanted` and the name of the position component, in order. The error says what is missing.
    pub(crate) fn mirrored(&self, wanted: &[String]) -> Result<Vec<String>, String> {
        if let Some(name) = wanted.iter().find(|it| !self.names().1.contains(&&it[..])) {
            return Err(format!("its saver has no component {name:?} to mirror"));
        }
        let position = self.columns.iter().find(|it| it.holds(S::position_type()));
        let position = position.ok_or("its saver lacks the position component")?;
        let mut names = [wanted, &[position.name().to_owned()]].concat();
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    /// The components that `only` names, or else all, and the links among `entities`.
    pub(crate) fn pack(
        &self,
        world: &S::World,
        entities: &[S::Entity],
        only: Option<&[String]>,
    ) -> Result<Cargo, SaveError> {
        let mut cargo = Components::default();
        let is_wanted = |name: &str| only.is_none_or(|only| only.iter().any(|it| it == name));
        for column in self.columns.iter().filter(|it| is_wanted(it.name())) {
            let (name, cells) = column.encode_all(world, entities)?;
            cargo
                .columns
                .extend((!cells.is_empty()).then_some((name, cells)));
        }
        if only.is_none() {
            cargo.links = self.encode_links(world, entities);
            cargo.links.retain(|it| !it.1.is_empty());
        }
        Ok(Cargo(cargo))
    }

    pub(crate) fn unpack(&self, cargo: &Cargo, entities: usize) -> Result<Unpacked<S>, SaveError> {
        let columns = cargo.0.columns.iter();
        let holders =
            columns.map(|(name, cells)| (name.clone(), cells.iter().map(|it| it.0).collect()));
        Ok(Unpacked {
            steps: self.decode(&cargo.0, entities)?.entities,
            holders: holders.collect(),
        })
    }

    /// Whether `entity` has one of the components `names` that the entity at `place` in a cargo
    /// lacks.
    pub(crate) fn has_more(
        &self,
        world: &S::World,
        entity: S::Entity,
        cargo: &Unpacked<S>,
        place: u32,
        names: &[String],
    ) -> bool {
        let is_sent = |name: &String| {
            let mut holders = cargo.holders.iter().filter(|it| it.0 == *name);
            holders.any(|it| it.1.binary_search(&place).is_ok())
        };
        names.iter().filter(|it| !is_sent(it)).any(|name| {
            let mut columns = self.columns.iter().filter(|it| it.name() == name);
            columns.any(|it| it.is_on(world, entity))
        })
    }
}
