//! A save from another revision of the engines loses its hints, and none of its facts.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use tierra::agent::{Agent, Destination};
use tierra::prelude::*;

use crate::scenes::agents::{Role, Walkers, classes};
use crate::scenes::{Outcome, Scene, realms::Realms};

/// Visits every set of hints, and returns their number.
fn edit_hints(value: &mut Value, edit: &impl Fn(&mut Value)) -> usize {
    match value {
        Value::Object(fields) if fields.contains_key("revision") => {
            edit(value);
            1
        }
        Value::Object(fields) => fields.values_mut().map(|it| edit_hints(it, edit)).sum(),
        Value::Array(items) => items.iter_mut().map(|it| edit_hints(it, edit)).sum(),
        _ => 0,
    }
}

fn reload<S: Scene>(game: &mut S, edit: impl Fn(&mut Value)) -> Outcome<S> {
    let mut saved = serde_json::to_value(game.save()?)?;
    edit_hints(&mut saved, &edit);
    S::load(&serde_json::from_value(saved)?)
}

fn another_revision(hints: &mut Value) {
    hints["revision"] = json!(hints["revision"].as_u64().unwrap() + 1);
}

fn keeps_its_facts<S: Scene>(edit: impl Fn(&mut Value)) -> Outcome {
    let mut game = S::play()?;
    let mut loaded = reload(&mut game, edit)?;
    assert_eq!(loaded.facts()?, game.facts()?);
    loaded.play_on()
}

#[test]
fn every_fact_survives_another_revision() -> Outcome {
    keeps_its_facts::<Realms>(another_revision)?;
    keeps_its_facts::<Walkers>(another_revision)
}

#[test]
fn hints_that_cannot_be_read_are_dropped() -> Outcome {
    let garble = |hints: &mut Value| hints["bytes"] = json!([255, 255, 7]);
    keeps_its_facts::<Realms>(garble)?;
    keeps_its_facts::<Walkers>(garble)
}

#[test]
fn the_same_revision_resumes_tick_for_tick() -> Outcome {
    let mut game = Walkers::play()?;
    let mut loaded = reload(&mut game, |_| {})?;
    for _ in 0..100 {
        assert_eq!(loaded.tick()?, game.tick()?);
        assert_eq!(loaded.facts()?, game.facts()?);
        assert_eq!(loaded.agents.report().work, game.agents.report().work);
    }
    Ok(())
}

#[test]
fn another_revision_plans_again_within_the_budget() -> Outcome {
    let mut game = Walkers::play()?;
    let mut loaded = reload(&mut game, another_revision)?;
    assert!(game.agents.route(game.the(Role::Slow))?.count() > 0);
    assert_eq!(loaded.agents.route(loaded.the(Role::Slow))?.count(), 0);
    let waiting = loaded.agents.stats().count(Status::Planning);
    assert!(waiting > 15);
    // The scene's budget is far too small for all of them.
    loaded.tick()?;
    assert!(loaded.agents.report().planned < waiting / 2);
    Ok(())
}

fn spawn(game: &mut Walkers, tile: [i32; 2], agent: Agent, goal: [i32; 2]) -> Outcome {
    let at = tile.map(|it| it as f32 + 0.5);
    let entity = game.stage.track(at, Tracking::new())?;
    game.stage.world.insert(entity, agent)?;
    game.stage.world.insert(entity, Destination::new(goal))?;
    Ok(())
}

#[test]
fn no_arrival_is_lost_or_repeated_over_many_revisions() -> Outcome {
    const AGENTS: usize = 16;
    let (mut game, mut rng) = (Walkers::with_classes(&classes())?, Rng::with_seed(5));
    game.stage.sim.tiers().reset(Tier::Full);
    // The goals are packed, so those that have arrived are pushed aside and walk back.
    let mut goals = Vec::from_iter((0..AGENTS as i32).map(|n| [20 + n % 4, 10 + n / 4]));
    rng.shuffle(&mut goals);
    for (y, &goal) in (0..).zip(&goals) {
        let agent = Agent::new().with_speed(0.2 + rng.f32())?;
        spawn(&mut game, [rng.i32(0..8), y], agent, goal)?;
    }
    let mut arrivals = BTreeMap::new();
    for tick in 0..400 {
        for (id, kind) in game.tick()? {
            if let EventKind::Arrived(tile) = kind {
                assert_eq!(arrivals.insert(id, [tile.x, tile.y]), None);
            }
        }
        if tick % 13 == 0 {
            game = reload(&mut game, another_revision)?;
        }
    }
    assert_eq!(Vec::from_iter(arrivals.into_values()), goals);
    Ok(())
}

/// It is saved at points all over its period, and twice, so that it is once without a route.
#[test]
fn a_far_agent_keeps_the_steps_that_it_is_owed() -> Outcome {
    for saved_at in [20, 45, 60, 100] {
        let mut game = Walkers::with_classes(&classes())?;
        game.stage.sim.tiers().reset(Tier::Dormant);
        spawn(&mut game, [0, 0], Agent::new().with_speed(0.25)?, [39, 0])?;
        for tick in 0..120 {
            if tick == saved_at {
                game = reload(&mut game, another_revision)?;
                game = reload(&mut game, another_revision)?;
            }
            if tick == 116 {
                game.stage.sim.tiers().reset(Tier::Full);
            }
            game.tick()?;
        }
        let walked = game.agents.tile(game.stage.entity(0))?.unwrap().x;
        assert!((29..=31).contains(&walked), "{walked} tiles, {saved_at}");
    }
    Ok(())
}

/// A later release relies on this when it adds a section.
#[test]
fn a_section_that_is_missing_has_its_default_and_none_may_come_twice() -> Outcome {
    let mut saved = serde_json::to_value(Walkers::play()?.save()?)?;
    let sections = saved["agents"]["V2"].as_array_mut().unwrap();
    sections.retain(|it| it.get("Hints").or(it.get("Report")).is_none());
    let first = sections[0].clone();
    let loaded = Walkers::load(&serde_json::from_value(saved.clone())?)?;
    assert_eq!(loaded.agents.report().events, []);
    loaded.play_on()?;

    saved["agents"]["V2"].as_array_mut().unwrap().push(first);
    let error = serde_json::from_value::<<Walkers as Scene>::Saved>(saved).err();
    assert_eq!(error.unwrap().to_string(), "duplicate field `Shape`");
    Ok(())
}
