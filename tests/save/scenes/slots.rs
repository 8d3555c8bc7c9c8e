//! The few survivors of a large population, in slots on both sides of 2¹⁷.

use std::collections::BTreeMap;
use std::time::Duration;

use tierra::prelude::*;

use super::{Outcome, Pos, SavedStage, Scene, Stage};

const POPULATION: u64 = (1 << 17) + 200;
const TICK: Duration = Duration::from_millis(250);

pub struct Slots {
    stage: Stage,
    grow: Dispatch,
}

impl Slots {
    fn empty() -> Outcome<Self> {
        let mut stage = Stage::new(Grid::flat([0.0; 2], [64.0; 2], 32.0)?, Sweep::Off)?;
        let rates = Rates::new().every(Tier::Coarse, 7);
        let grow = stage.sim.dispatch("grow", rates)?;
        Ok(Self { stage, grow })
    }

    /// Returns who was visited, with the time that each was given.
    fn tick(&mut self) -> Outcome<Vec<(u64, f32)>> {
        let (Stage { sim, world }, mut visits) = (&mut self.stage, Vec::new());
        sim.tick(world, TICK.as_secs_f32())?;
        let run = sim.query::<&Pos>(world, self.grow)?;
        run.for_each(|_, step| visits.push((step.id().get(), step.dt)));
        Ok(visits)
    }

    fn owed(&self) -> Outcome<BTreeMap<u64, Duration>> {
        let owed = |(id, entity)| Ok((id, self.stage.sim.owed(self.grow, entity)?));
        self.stage.entities().into_iter().map(owed).collect()
    }
}

impl Scene for Slots {
    const NAME: &'static str = "slots";
    type Saved = SavedStage;

    fn play() -> Outcome<Self> {
        let mut game = Self::empty()?;
        game.stage.sim.tiers().reset(Tier::Coarse);
        for n in 0..POPULATION {
            let at = [(n % 61) as f32, (n % 59) as f32];
            game.stage.track(at, Tracking::new().categories(1))?;
        }
        game.tick()?;
        for (id, entity) in game.stage.entities() {
            if id % if id < 1 << 17 { 16_411 } else { 23 } != 0 {
                game.stage.world.despawn(entity)?;
            }
        }
        game.tick()?;
        let sim = &mut game.stage.sim;
        sim.enable_neighbours(RealmId::MAIN, Upkeep::default())?;
        game.stage
            .track([9.0, 9.0], Tracking::new().categories(1))?;
        for _ in 0..9 {
            game.tick()?;
        }
        Ok(game)
    }

    fn save(&mut self) -> Outcome<SavedStage> {
        self.stage.save()
    }

    fn load(saved: &SavedStage) -> Outcome<Self> {
        let mut game = Self::empty()?;
        game.stage.restore(saved)?;
        Ok(game)
    }

    fn facts(&mut self) -> Outcome<Vec<String>> {
        let mut facts = self.stage.facts(&[self.grow])?;
        let near = self.stage.near(RealmId::MAIN, [30.0, 30.0], 1)?;
        facts.push(format!("nearest first: {near:?}"));
        Ok(facts)
    }

    /// In one period each is visited once, and no time is lost or invented.
    fn play_on(mut self) -> Outcome {
        let (before, mut given) = (self.owed()?, BTreeMap::new());
        for _ in 0..7 {
            for (id, dt) in self.tick()? {
                assert_eq!(given.insert(id, Duration::from_secs_f32(dt)), None);
            }
        }
        for (id, owed) in self.owed()? {
            assert_eq!(given[&id] + owed, before[&id] + 7 * TICK, "entity {id}");
        }
        Ok(self.stage.sim.validate(&mut self.stage.world)?)
    }
}
