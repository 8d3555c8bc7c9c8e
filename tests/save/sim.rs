//! A simulation's facts: they survive without its hints, and damage to them is refused.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use micro_ecs::ecs::Entity;
use micro_ecs::tiered::TierObserver;
use serde_json::{Value, json};
use tierra::prelude::*;
use tierra::save::SaveError;

use crate::scenes::{Outcome, Pos, Stage};

const CAVE: RealmId = RealmId::new(1);

/// A game that does a little of everything, as its random numbers say.
struct Game {
    stage: Stage,
    dispatches: [Dispatch; 2],
    /// By id, the time that the first dispatch has delivered.
    delivered: BTreeMap<u64, Duration>,
}

impl Game {
    fn empty() -> Outcome<Self> {
        let settings = Settings::new(Sweep::All).sleep(Sleep::after(4));
        let mut stage = Stage::new(Grid::flat([0.0; 2], [64.0; 2], 16.0)?, settings)?;
        let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 5);
        let all = stage.sim.dispatch("all", rates.clone().catch_up())?;
        let slow = rates.max_step(Duration::from_millis(30));
        let main = stage.sim.dispatch_in(RealmId::MAIN, "main", slow)?;
        Ok(Self {
            stage,
            dispatches: [all, main],
            delivered: BTreeMap::new(),
        })
    }

    /// A game after `ticks`, with orders that no tick has seen.
    fn played(ticks: u32, rng: &mut Rng) -> Outcome<Self> {
        let mut game = Self::empty()?;
        let sim = &mut game.stage.sim;
        sim.add_realm(Grid::flat_xz([0.0; 2], [64.0; 2], 32.0)?);
        for realm in [RealmId::MAIN, CAVE] {
            sim.enable_neighbours(realm, Upkeep::default())?;
            sim.tiers_in(realm)?.reset(Tier::Coarse);
        }
        sim.pin_zone(CAVE, Zone::sphere([9.0, 9.0], 2.0)?, Tier::Full, Some(40))?;
        let observer = game.stage.track([8.0, 8.0], Tracking::new())?;
        let rings = Rings::new().ring(Tier::Full, 3.3, 21.7)?;
        game.stage
            .world
            .insert(observer, TierObserver::new(rings))?;
        for _ in 0..ticks {
            game.give_orders(rng)?;
            game.tick()?;
        }
        game.give_orders(rng)?;
        Ok(game)
    }

    fn give_orders(&mut self, rng: &mut Rng) -> Outcome {
        for _ in 0..5 {
            let (stage, at) = (&mut self.stage, [(); 2].map(|()| rng.u8(..64) as f32 + 0.5));
            let entities = stage.entities();
            let (id, entity) = entities[rng.usize(..entities.len())];
            let (sim, later) = (&mut stage.sim, rng.u64(..12));
            match rng.u32(..11) {
                0 if id != 0 => stage.world.despawn(entity)?,
                1 => sim.transfer(entity, RealmId::new(rng.u32(..2)))?,
                2 => sim.set_categories(entity, rng.u32(1..4))?,
                3 => sim.sleep(entity)?,
                4 => sim.wake(entity)?,
                5 => sim.wake_at(entity, sim.current_tick() + later)?,
                6 => _ = sim.pin(entity, Tier::Full, Some(sim.current_tick() + later))?,
                7 => _ = stage.world.insert(entity, at)?,
                _ => _ = stage.track(at, Tracking::new())?,
            }
        }
        Ok(())
    }

    fn tick(&mut self) -> Outcome {
        let Stage { sim, world } = &mut self.stage;
        sim.tick(world, 1.0 / 60.0)?;
        sim.query::<&Pos>(world, self.dispatches[0])?
            .for_each(|_, step| {
                *self.delivered.entry(step.id().get()).or_default() += step.duration();
            });
        sim.query::<&Pos>(world, self.dispatches[1])?
            .for_each(|_, _| {});
        Ok(())
    }

    fn json(&mut self) -> Outcome<Value> {
        Ok(serde_json::to_value(self.stage.save()?)?)
    }

    fn load(json: Value) -> Outcome<Self> {
        let mut game = Self::empty()?;
        game.stage.restore(&serde_json::from_value(json)?)?;
        Ok(game)
    }

    /// All that can be asked at once.
    fn facts(&self) -> Outcome<Vec<String>> {
        let mut facts = self.stage.facts(&self.dispatches)?;
        let ids = self.stage.sim.entities().map(|it| it.0);
        facts.push(format!("{:?}", Vec::from_iter(ids)));
        for realm in [RealmId::MAIN, CAVE] {
            let near = [1, 2].map(|it| self.stage.near(realm, [20.0, 30.0], it).ok());
            facts.push(format!("{near:?}"));
        }
        Ok(facts)
    }

    /// By id: the realm, cell and tier, and all the time that the first dispatch has accounted for.
    fn outcome(&self) -> Vec<String> {
        let describe = |(id, entity): (u64, Entity)| {
            let (sim, given) = (&self.stage.sim, self.delivered.get(&id).copied());
            let at = sim
                .locate(entity)
                .unwrap()
                .map(|it| (it.realm, it.cell, it.tier));
            let time = sim.owed(self.dispatches[0], entity).unwrap() + given.unwrap_or_default();
            format!("{id} {at:?} {time:?}")
        };
        self.stage.entities().into_iter().map(describe).collect()
    }
}

fn section<'a>(json: &'a mut Value, name: &str) -> &'a mut Value {
    let mut sections = json["sim"]["V2"].as_array_mut().unwrap().iter_mut();
    sections.find_map(|it| it.get_mut(name)).unwrap()
}

/// The save as another revision would have left it, with hints that this one cannot understand.
fn of_another_revision(mut json: Value) -> Value {
    let hints = section(&mut json, "Hints");
    *hints = json!({ "revision": hints["revision"].as_u64().unwrap() + 1, "bytes": [9, 9, 9] });
    json
}

#[test]
fn a_save_of_another_revision_keeps_every_fact() -> Outcome {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut played = Game::played(seed as u32, &mut rng)?;
        let saved = of_another_revision(played.json()?);
        let mut loaded = Game::load(saved.clone())?;
        assert_eq!(loaded.facts()?, played.facts()?, "seed {seed}");
        let mut again = of_another_revision(loaded.json()?);
        for name in ["Header", "Dispatches", "Entities", "Pins"] {
            assert_eq!(section(&mut again, name), section(&mut saved.clone(), name));
        }

        // Who is visited or falls asleep in which tick may differ now, but nothing else.
        played.delivered.clear();
        for _ in 0..15 {
            let orders = rng.fork();
            for game in [&mut played, &mut loaded] {
                game.tick()?;
                game.stage.sim.validate(&mut game.stage.world)?;
                game.give_orders(&mut orders.clone())?;
            }
            assert_eq!(loaded.outcome(), played.outcome(), "seed {seed}");
        }
    }
    Ok(())
}

#[test]
fn requests_and_unseen_moves_act_in_another_revision() -> Outcome {
    let mut game = Game::empty()?;
    let places = [1.0, 17.0, 33.0, 49.0].map(|x| [[x, 1.0], [x, 33.0]]);
    for at in places.as_flattened() {
        game.stage.track(*at, Tracking::new())?;
    }
    game.stage.sim.wake_at(game.stage.entity(0), 13)?;
    (0..9).try_for_each(|_| game.tick())?;
    for id in [4, 5] {
        game.stage.sim.wake(game.stage.entity(id))?;
    }
    game.tick()?;
    let stage = &mut game.stage;
    stage.sim.wake(stage.entity(1))?;
    stage.sim.wake_at(stage.entity(2), 12)?;
    stage.world.insert(stage.entity(3), [17.5_f32, 33.0])?;
    stage.sim.sleep(stage.entity(4))?;

    let mut game = Game::load(of_another_revision(game.json()?))?;
    for awake in [&[4, 5][..], &[1, 3, 5], &[1, 2, 3, 5], &[0, 1, 2, 3, 5]] {
        let is_awake = |&id: &u64| {
            let at = game.stage.sim.locate(game.stage.entity(id));
            !at.unwrap().unwrap().asleep
        };
        assert_eq!(Vec::from_iter((0..8).filter(is_awake)), awake);
        game.tick()?;
    }
    Ok(())
}

#[test]
fn a_save_of_this_revision_resumes_exactly_through_json() -> Outcome {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let mut played = Game::played(2 * seed as u32, &mut rng)?;
        let mut loaded = Game::load(played.json()?)?;
        for _ in 0..10 {
            assert_eq!(loaded.json()?, played.json()?, "seed {seed}");
            let orders = rng.fork();
            for game in [&mut played, &mut loaded] {
                game.give_orders(&mut orders.clone())?;
                game.tick()?;
            }
        }
    }
    Ok(())
}

#[test]
fn hints_that_do_not_fit_the_facts_are_dropped() -> Outcome {
    let mut played = Game::played(20, &mut Rng::with_seed(1))?;
    let (mut saved, mut other) = (
        played.json()?,
        Game::played(9, &mut Rng::with_seed(2))?.json()?,
    );
    *section(&mut saved, "Hints") = section(&mut other, "Hints").take();
    let mut loaded = Game::load(saved)?;
    assert_eq!(loaded.facts()?, played.facts()?);
    Ok(loaded.stage.sim.validate(&mut loaded.stage.world)?)
}

#[test]
fn facts_that_no_simulation_could_have_are_refused_by_name() -> Outcome {
    let mut game = Game::played(9, &mut Rng::with_seed(1))?;
    let good = of_another_revision(game.json()?);
    let only_indexed = json!({ "Indexed": { "position": [0.0, 0.0, 0.0], "categories": 1 } });
    for (name, path, value, part) in [
        ("Header", "/nanos", json!(u64::MAX), "the clock"),
        ("Header", "/tick", json!(0), "the cells"),
        ("Header", "/next_entity", json!(1), "the entity ids"),
        ("Header", "/next_realm", json!(1), "the realms"),
        ("Header", "/next_pin", json!(0), "the pins"),
        ("Realms", "", json!([]), "the realms"),
        (
            "Realms",
            "/0/neighbours",
            json!(null),
            "the list of neighbour indexes",
        ),
        (
            "Realms",
            "/1/pinned/0/0/Sphere/radius",
            json!(-1.0),
            "the zones",
        ),
        ("Dispatches", "/1/name", json!("all"), "the dispatches"),
        ("Dispatches", "/1/realm", json!(7), "the dispatches"),
        (
            "Dispatches",
            "/0/periods/1",
            json!(u32::MAX),
            "the dispatches",
        ),
        ("Entities", "/1/id", json!(0), "the entity ids"),
        ("Entities", "/0/cell/1/x", json!(4), "the cells"),
        (
            "Entities",
            "/0/owed",
            json!([[9, 1]]),
            "the time that is owed",
        ),
        (
            "Entities",
            "/0/owed",
            json!([[0, 1_u64 << 40]]),
            "the time that is owed",
        ),
        (
            "Entities",
            "/0/facts",
            json!([only_indexed]),
            "who is asleep",
        ),
    ] {
        let mut bad = good.clone();
        *section(&mut bad, name).pointer_mut(path).unwrap() = value;
        let error = game
            .stage
            .restore(&serde_json::from_value(bad)?)
            .unwrap_err();
        let is_named = matches!(error.downcast_ref(), Some(&SaveError::Invalid(it)) if it == part);
        assert!(is_named, "{name}{path}: {error}");
        assert_eq!(of_another_revision(game.json()?), good);
    }
    Ok(())
}

/// The paths of all numbers under `value`.
fn numbers(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Number(_) => found.push(path),
        Value::Array(items) => (items.iter().enumerate())
            .for_each(|(at, it)| numbers(it, format!("{path}/{at}"), found)),
        Value::Object(fields) => {
            (fields.iter()).for_each(|(name, it)| numbers(it, format!("{path}/{name}"), found))
        }
        _ => {}
    }
}

#[test]
fn any_wrong_number_is_refused_or_leaves_a_sound_simulation() -> Outcome {
    let with_hints = Game::played(6, &mut Rng::with_seed(2))?.json()?;
    let wrong = [
        json!(0),
        json!(3),
        json!(u32::MAX),
        json!(u64::MAX),
        json!(-1e300),
    ];
    let (mut rng, mut outcomes) = (Rng::with_seed(3), [0; 2]);
    for good in [of_another_revision(with_hints.clone()), with_hints] {
        let mut paths = Vec::new();
        numbers(&good["sim"], "/sim".to_owned(), &mut paths);
        for path in paths {
            let mut bad = good.clone();
            *bad.pointer_mut(&path).unwrap() = wrong[rng.usize(..wrong.len())].clone();
            let loaded = Game::load(bad);
            outcomes[usize::from(loaded.is_ok())] += 1;
            if let Ok(mut game) = loaded {
                (0..3).try_for_each(|_| game.tick())?;
                let verdict = game.stage.sim.validate(&mut game.stage.world);
                assert_eq!(verdict, Ok(()), "{path}");
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
    Ok(())
}
