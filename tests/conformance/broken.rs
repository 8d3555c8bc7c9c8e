//! The suite must fail adapters with the usual mistakes.

use std::cell::Cell;
use std::ops::DerefMut;

use micro_ecs::ecs::{Entity, World};
use micro_ecs::tiered;
use tierra::conformance::{Host, check};
use tierra::host::*;
use tierra::prelude::*;

use crate::hosts::{Micro, Pos};

#[derive(Clone, Copy, PartialEq)]
enum Mistake {
    MissesDespawns,
    LeavesOldMarkers,
    SkipsScans,
    ConfusesGenerations,
    LendsWithoutAnchors,
}

thread_local!(static MISTAKE: Cell<Option<Mistake>> = const { Cell::new(None) });

fn makes(mistake: Mistake) -> bool {
    MISTAKE.get() == Some(mistake)
}

/// The micro ECS's adapter, with the mistake that this thread has chosen.
#[derive(Default)]
struct Broken(tiered::Storage<Pos>);

impl Broken {
    fn show(
        world: &mut World,
        entities: impl Iterator<Item = Entity>,
        rebin: &mut Rebin<'_, Self>,
    ) {
        let (mut anchors, positions) = world.join::<Anchor<[f32; 3]>, Pos>().unwrap();
        for entity in entities {
            match positions.get(entity).zip(anchors.get_mut(entity)) {
                Some((position, anchor)) => rebin.row(entity, position.0, anchor),
                None => rebin.missing(entity),
            }
        }
    }
}

impl AgentStorage for Broken {
    type World = World;
    type Entity = Entity;
    type Point = [f32; 3];

    fn to_bits(entity: Entity) -> u64 {
        if makes(Mistake::ConfusesGenerations) {
            1 << 32 | u64::from(entity.slot())
        } else {
            entity.to_bits()
        }
    }

    fn from_bits(bits: u64) -> Entity {
        Entity::from_bits(bits).unwrap()
    }

    fn newcomers(&mut self, world: &mut World, out: &mut Vec<Newcomer<Self>>) {
        let asking = world.view::<tiered::Track>().iter();
        out.extend(
            asking.map(|(it, track)| Newcomer::new(it, world.get(it).map(Pos::position), track.0)),
        );
    }

    fn departures(&mut self, world: &mut World, out: &mut Vec<Entity>) {
        if !makes(Mistake::MissesDespawns) {
            self.0.departures(world, out);
        }
    }

    fn attach(&mut self, world: &mut World, entity: Entity) {
        self.0.attach(world, entity);
    }

    fn detach(&mut self, world: &mut World, entity: Entity) {
        self.0.detach(world, entity);
    }

    fn presence(&self, world: &World, entity: Entity) -> Presence {
        self.0.presence(world, entity)
    }

    fn mark(&mut self, world: &mut World, changes: &[MarkerChange<Entity>]) {
        let mut changes = changes.to_vec();
        if makes(Mistake::LeavesOldMarkers) {
            changes.iter_mut().for_each(|change| change.from = None);
        }
        self.0.mark(world, &changes);
    }

    fn scan(&mut self, world: &mut World, rows: Rows, rebin: &mut Rebin<'_, Self>) {
        let mut entities = world.view::<tiered::Tracked>().members.entities().to_vec();
        if let Rows::Marked(tier) = rows {
            entities.retain(|&entity| {
                !makes(Mistake::SkipsScans) && Micro::markers(world, entity).contains(tier)
            });
        }
        Self::show(world, entities.into_iter(), rebin);
    }

    fn probe(
        &mut self,
        world: &mut World,
        entities: Entities<'_, Self>,
        rebin: &mut Rebin<'_, Self>,
    ) {
        Self::show(world, entities.iter(), rebin);
    }

    fn observers(&mut self, world: &mut World, out: &mut Vec<Observation<Self>>) {
        for (entity, it) in world.view::<tiered::TierObserver>().iter() {
            out.push(Observation::new(
                entity,
                world.get(entity).map(Pos::position),
                it.rings,
                it.realm,
            ));
        }
    }
}

/// A query with the required method alone.
struct Positions<'w>(&'w mut World);

impl TierQuery<Broken> for Positions<'_> {
    type Item<'a> = &'a mut Pos;

    fn lend<R>(
        &mut self,
        entities: Entities<'_, Broken>,
        borrower: impl FnOnce(Vec<Option<Self::Item<'_>>>) -> R,
    ) -> R {
        let entities: Vec<_> = entities.iter().collect();
        if makes(Mistake::LendsWithoutAnchors) {
            let mut views = <&mut Pos as tiered::Fetch>::borrow(&mut self.0.stores()).unwrap();
            return borrower(<&mut Pos as tiered::Fetch>::split(&mut views, &entities));
        }
        let mut views = self.0.join::<Pos, tiered::Tracked>().unwrap();
        let items = <(&mut Pos, &tiered::Tracked) as tiered::Fetch>::split(&mut views, &entities);
        borrower(items.into_iter().map(|item| Some(item?.0)).collect())
    }
}

impl Host for Broken {
    type Storage = Self;
    type Position = Pos;

    fn create() -> (World, Self) {
        Default::default()
    }

    fn spawn(world: &mut World, position: [f32; 3]) -> Entity {
        Micro::spawn(world, position)
    }

    fn despawn(world: &mut World, entity: Entity) {
        Micro::despawn(world, entity);
    }

    fn request(world: &mut World, entity: Entity, tracking: Tracking) {
        Micro::request(world, entity, tracking);
    }

    fn set_position(world: &mut World, entity: Entity, position: Option<[f32; 3]>) {
        Micro::set_position(world, entity, position);
    }

    fn set_observer(world: &mut World, entity: Entity, observer: Option<(RealmId, Rings)>) {
        Micro::set_observer(world, entity, observer);
    }

    fn set_ballast(world: &mut World, entity: Entity, present: bool) {
        Micro::set_ballast(world, entity, present);
    }

    fn markers(world: &World, entity: Entity) -> TierSet {
        Micro::markers(world, entity)
    }

    fn query<'w>(
        _: &'w Self,
        world: &'w mut World,
    ) -> impl for<'a> TierQuery<Self, Item<'a>: DerefMut<Target = Pos> + Send + Sync> {
        Positions(world)
    }
}

#[test]
fn the_adapter_passes_without_a_mistake() {
    check::<Broken>().unwrap();
}

#[test]
fn each_mistake_fails_the_model_and_the_case_for_it() {
    let cases = [
        (
            Mistake::MissesDespawns,
            "despawning_the_last_sleeper_clears_the_counts",
        ),
        (Mistake::LeavesOldMarkers, "tiers_change_at_the_next_tick"),
        (Mistake::SkipsScans, "a_cell_changes_only_past_the_margin"),
        (
            Mistake::ConfusesGenerations,
            "a_reused_slot_is_another_entity",
        ),
    ];
    for (mistake, case) in cases {
        MISTAKE.set(Some(mistake));
        let failures = check::<Broken>().unwrap_err();
        for expected in [case, "random_histories_match_the_model"] {
            assert!(
                failures.iter().any(|(name, _)| name == expected),
                "{expected} is not among {failures}"
            );
        }
    }
}

#[test]
fn a_query_that_ignores_anchors_fails_the_case_for_it() {
    MISTAKE.set(Some(Mistake::LendsWithoutAnchors));
    let failures = check::<Broken>().unwrap_err();
    let case = "a_query_skips_an_entity_without_its_anchor";
    assert!(failures.iter().any(|it| it.0 == case), "{failures}");
}
