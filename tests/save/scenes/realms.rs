//! Realms, churned ids, sleepers, pins, timers, owed time, neighbour indexes and a layer.

use micro_ecs::tiered::TierObserver;
use serde::{Deserialize, Serialize};
use tierra::prelude::*;
use tierra::sim::Pin;
use tierra::space::{Cell, Layer};

use super::{Outcome, Pos, SavedStage, Scene, Stage};

/// Realm 1 was removed, so the ids have a gap.
const CAVE: RealmId = RealmId::new(2);
const SKY: RealmId = RealmId::new(3);
/// A tick's length is no round number of nanoseconds.
const DT: f32 = 1.0 / 60.0;

// These four are each alone in a cell of the sky, which is dormant.
const TIMED: u64 = 0;
const TIMED_LATE: u64 = 1;
const PINNED: u64 = 2;
const IN_THE_ZONE: u64 = 3;
const TRAVELLER: u64 = 4;

pub struct Realms {
    stage: Stage,
    dispatches: [Dispatch; 2],
    zone: Option<Pin>,
    scent: Layer<(u8, String)>,
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    stage: SavedStage,
    zone: Option<Pin>,
    scent: Layer<(u8, String)>,
}

impl Realms {
    fn empty() -> Outcome<Self> {
        let grid = Grid::flat([-32.0; 2], [32.0; 2], 16.0)?;
        let settings = Settings::new(Sweep::All).sleep(Sleep::after(8));
        let mut stage = Stage::new(grid.clone(), settings)?;
        let near = Rates::new().every(Tier::Full, 1).every(Tier::Reduced, 3);
        let all = near.clone().every(Tier::Coarse, 7).catch_up();
        let sim = &mut stage.sim;
        Ok(Self {
            dispatches: [sim.dispatch("near", near)?, sim.dispatch("all", all)?],
            stage,
            zone: None,
            scent: Layer::new(&grid),
        })
    }

    /// Entities with an odd id stay awake once they are visited.
    fn tick(&mut self) -> Outcome {
        let Stage { sim, world } = &mut self.stage;
        sim.tick(world, DT)?;
        for dispatch in self.dispatches {
            sim.query::<&Pos>(world, dispatch)?.for_each(|_, step| {
                if step.id().get() > TRAVELLER && step.id().get() % 2 == 1 {
                    step.keep_awake();
                }
            });
        }
        Ok(())
    }
}

impl Scene for Realms {
    const NAME: &'static str = "realms";
    type Saved = Saved;

    fn play() -> Outcome<Self> {
        let mut game = Self::empty()?;
        let sim = &mut game.stage.sim;
        let removed = sim.add_realm(Grid::flat([0.0; 2], [8.0; 2], 8.0)?);
        sim.add_realm(Grid::flat_xz([0.0; 2], [32.0; 2], 8.0)?);
        sim.add_realm(Grid::flat([0.0; 2], [1000.0; 2], 10.0)?);
        sim.remove_realm(removed)?;
        sim.enable_neighbours(RealmId::MAIN, Upkeep::default())?;
        sim.enable_neighbours(CAVE, Upkeep::default())?;
        let west = Zone::aabb([-32.0; 2], [-17.0, 31.0])?;
        sim.tiers().reset(Tier::Coarse).promote(west, Tier::Reduced);
        sim.tiers_in(CAVE)?.reset(Tier::Reduced);
        sim.tiers_in(SKY)?.reset(Tier::Dormant);
        for x in [5.0, 205.0, 405.0, 605.0, 805.0] {
            game.stage.track([x, 5.0], Tracking::new().realm(SKY))?;
        }
        let (mut crowd, stage) = (Vec::new(), &mut game.stage);
        let observer = stage.track([24.0, 24.0], Tracking::new())?;
        let rings = Rings::new().ring(Tier::Full, 10.0, 14.0)?;
        stage.world.insert(observer, TierObserver::new(rings))?;
        stage.sim.wake_at(stage.entity(TIMED), 45)?;
        stage.sim.pin(stage.entity(PINNED), Tier::Full, Some(50))?;
        let zone = Zone::sphere([605.0, 5.0], 3.0)?;
        game.zone = Some(stage.sim.pin_zone(SKY, zone, Tier::Reduced, None)?);

        // Two come and one goes in each of the first ticks, so slots and ids part ways.
        for tick in 0..30_usize {
            for n in [2 * tick, 2 * tick + 1].into_iter().filter(|_| tick < 18) {
                let at = [(n * 23 % 64) as f32 - 31.5, (n * 11 % 64) as f32 - 31.75];
                let tracking = Tracking::new().categories(1 << (n % 3));
                crowd.push(match n % 5 {
                    0 => game.stage.track(at.map(f32::abs), tracking.realm(CAVE))?,
                    _ => game.stage.track(at, tracking)?,
                });
            }
            if (2..18).contains(&tick) {
                let leaver = crowd.remove(tick * 7 % crowd.len());
                game.stage.world.despawn(leaver)?;
            }
            game.tick()?;
        }

        // No tick has seen any of these.
        let stage = &mut game.stage;
        stage.world.despawn(crowd[3])?;
        stage.track([1.0, 1.0], Tracking::new().categories(4))?;
        stage.sim.transfer(stage.entity(TRAVELLER), CAVE)?;
        stage.sim.wake_at(stage.entity(TIMED_LATE), 55)?;
        game.scent.insert(Cell::new(0, 3, 0), (7, "fox".into()))?;
        game.scent.insert(Cell::new(2, 1, 0), (200, "elk".into()))?;
        Ok(game)
    }

    fn save(&mut self) -> Outcome<Saved> {
        Ok(Saved {
            stage: self.stage.save()?,
            zone: self.zone,
            scent: self.scent.clone(),
        })
    }

    fn load(saved: &Saved) -> Outcome<Self> {
        let mut game = Self::empty()?;
        game.stage.restore(&saved.stage)?;
        (game.zone, game.scent) = (saved.zone, saved.scent.clone());
        Ok(game)
    }

    fn facts(&mut self) -> Outcome<Vec<String>> {
        let mut facts = self.stage.facts(&self.dispatches)?;
        for (realm, categories) in [(RealmId::MAIN, 7), (RealmId::MAIN, 2), (CAVE, 7)] {
            let (near, realm) = (self.stage.near(realm, [3.0, 2.0], categories)?, realm.get());
            facts.push(format!(
                "realm {realm}, categories {categories}, nearest first: {near:?}"
            ));
        }
        facts.push(format!("layer: {:?} cells", self.scent.grid().size()));
        let mut values: Vec<_> = (self.scent.iter())
            .map(|(at, value)| format!("layer at {:?}: {value:?}", [at.x, at.y, at.z]))
            .collect();
        values.sort();
        facts.extend(values);
        Ok(facts)
    }

    fn play_on(mut self) -> Outcome {
        for tick in 31..=60 {
            if tick == 58 {
                self.stage.sim.unpin(self.zone.unwrap())?;
            }
            self.tick()?;
            let stage = &mut self.stage;
            stage.sim.validate(&mut stage.world)?;
            let at = |id| stage.sim.locate(stage.entity(id)).unwrap().unwrap();
            for (id, due) in [(TIMED, 45), (TIMED_LATE, 55)] {
                assert!(tick > due || at(id).asleep == (tick < due), "{id}, {tick}");
            }
            let held = |tier, until| if tick < until { tier } else { Tier::Dormant };
            assert_eq!(at(PINNED).tier, held(Tier::Full, 50));
            assert_eq!(at(IN_THE_ZONE).tier, held(Tier::Reduced, 58));
            assert_eq!(at(TRAVELLER).realm, CAVE);
        }
        // The one that was waiting for a cell has joined, and no id is given out twice.
        assert_eq!(self.stage.near(RealmId::MAIN, [1.0, 1.0], 4)?[0], 42);
        let newcomer = self.stage.track([0.0; 2], Tracking::new())?;
        assert_eq!(self.stage.sim.id(newcomer)?.get(), 43);
        let grid = self.scent.grid().clone();
        assert_eq!(self.stage.sim.add_realm(grid), RealmId::new(4));
        Ok(())
    }
}
