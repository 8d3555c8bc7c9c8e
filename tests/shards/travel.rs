//! Exports and imports, with no shard in sight.

use std::collections::BTreeSet;
use std::time::Duration;

use tierra::agent::{Agent, Destination};
use tierra::conformance::{Entity, Host as _};
use tierra::prelude::*;
use tierra::save::{self, SaveError, SavedEntity, Stores};

use crate::game::{Game, Host, Life, Rules, WIDE, grid, saver};
use crate::hosts::Micro;
use crate::turmoil::on_hosts;

/// An entity beside the game's own payload.
type Parcel = (SavedEntity, [f32; 3], Life);

fn pair<H: Host>(rules: &Rules) -> [Game<H>; 2] {
    [0, 1].map(|index| {
        let mut game = Game::new(rules);
        game.sim.share_ids(index, 2).unwrap();
        game
    })
}

fn far() -> Rules {
    Rules {
        tier: Tier::Coarse,
        ..Rules::default()
    }
}

fn export<H: Host>(game: &mut Game<H>, entities: &[Entity<H>]) -> Vec<Parcel> {
    let saved = (game.agents).export(&mut game.sim, &mut game.world, entities);
    let parcel = |(saved, &entity)| {
        let parcel = (saved, game.position(entity), game.life(entity));
        H::despawn(&mut game.world, entity);
        parcel
    };
    let parcels = Vec::from_iter(saved.unwrap().into_iter().zip(entities).map(parcel));
    save::from_bytes("parcels", &save::to_bytes("parcels", &parcels).unwrap()).unwrap()
}

fn import<H: Host>(game: &mut Game<H>, (saved, at, life): &Parcel) -> Result<Entity<H>, SaveError> {
    let entity = H::spawn(&mut game.world, *at);
    H::Storage::insert(&mut game.world, entity, life.clone());
    (game.agents).import(&mut game.sim, &mut game.world, &game.tiles, entity, saved)?;
    Ok(entity)
}

pub fn carry<H: Host>(from: &mut Game<H>, to: &mut Game<H>, entity: Entity<H>) -> Entity<H> {
    import(to, &export(from, &[entity])[0]).unwrap()
}

fn all_facts_come_along<H: Host>() {
    let [mut old, mut new] = pair::<H>(&far());
    let sleeper = old.drifter(0, [4.0, 4.0], [0.0; 2]);
    old.run(11);
    old.sim.set_categories(sleeper, 0b110).unwrap();
    old.sim.sleep(sleeper).unwrap();
    old.sim.wake_at(sleeper, 18).unwrap();
    let pin = old.sim.pin(sleeper, Tier::Reduced, Some(24)).unwrap();
    old.sim.pin(sleeper, Tier::Full, Some(16)).unwrap();
    // The oracle is a twin that stays. The new simulation has run less than the sleeper is owed.
    let mut stays = Game::<H>::new(&far());
    let twin = stays.drifter(0, [4.0, 4.0], [0.0; 2]);
    stays.run(11);
    stays.sim.sleep(twin).unwrap();
    stays.sim.wake_at(twin, 18).unwrap();
    stays.sim.pin(twin, Tier::Reduced, Some(24)).unwrap();
    stays.sim.pin(twin, Tier::Full, Some(16)).unwrap();
    old.run(2);
    stays.run(2);

    let (id, owed) = (old.sim.id(sleeper), old.sim.owed(old.live, sleeper));
    assert!(owed.clone().unwrap() > Duration::ZERO);
    let sleeper = carry(&mut old, &mut new, sleeper);
    assert_eq!(
        (new.sim.id(sleeper), new.sim.owed(new.live, sleeper)),
        (id, owed)
    );
    assert!(old.sim.unpin(pin).is_err() && old.own().is_empty());
    let mut seen = BTreeSet::new();
    for _ in 0..16 {
        new.tick();
        stays.tick();
        let place = new.sim.locate(sleeper).unwrap().unwrap();
        assert_eq!(Some(place), stays.sim.locate(twin).unwrap());
        assert_eq!(new.time(sleeper), stays.sim.elapsed());
        seen.insert((place.tier, place.asleep));
        new.validate();
    }
    assert_eq!(seen.len(), 4, "{seen:?}");
    let (near, mut found) = (new.sim.neighbours(RealmId::MAIN).unwrap(), Vec::new());
    (near.within([4.0_f32, 4.0, 0.0], 1.0, |it| found.push(it.categories()))).unwrap();
    assert_eq!(found, [0b110]);
}

on_hosts!(all_facts_come_along);

/// It changes simulation in every third tick, between two that have run for different times.
fn an_agent_keeps_its_step_clock_and_its_order<H: Host>() {
    let slow = Agent::new().with_speed(0.3).unwrap();
    let timed = Agent::new().with_tiles_per_second(7.0).unwrap();
    for agent in [slow, timed.with_class(WIDE).with_team(3)] {
        let rules = Rules {
            agents: AgentSettings::new().smooth_positions(true),
            ..Rules::default()
        };
        let ([mut here, mut there], mut stays) = (pair::<H>(&rules), Game::<H>::new(&rules));
        there.run(5);
        let goal = Destination::patrol([[9, 3], [9, 8], [5, 8]]);
        let twin = stays.walker(0, [2, 3], agent.clone(), goal.clone());
        let mut walker = here.walker(0, [2, 3], agent, goal);
        for tick in 0..75 {
            if tick % 3 == 0 {
                walker = carry(&mut here, &mut there, walker);
                std::mem::swap(&mut here, &mut there);
            }
            [&mut here, &mut there, &mut stays]
                .into_iter()
                .for_each(Game::tick);
            assert_eq!(here.tile(walker), stays.tile(twin), "{tick}");
            assert_eq!(here.position(walker), stays.position(twin), "{tick}");
            assert_eq!(here.agents.footprint(walker), stays.agents.footprint(twin));
        }
        assert_eq!(here.life(walker).kinds(), stays.life(twin).kinds());
        assert!(here.life(walker).events.len() >= 3);
        here.validate();
    }
}

on_hosts!(an_agent_keeps_its_step_clock_and_its_order);

#[test]
fn far_walkers_whose_tiles_are_taken_land_nearby_and_lose_no_time() {
    let [mut old, mut new] = pair::<Micro>(&far());
    let tile = |key: u32| [10 + key as i32 % 10, 5 + key as i32 / 10];
    let walk = |key| {
        let goal = Destination::new([tile(key)[0] + 40, tile(key)[1]]);
        old.walker(key, tile(key), Agent::new().with_speed(0.25).unwrap(), goal)
    };
    let walkers = Vec::from_iter((0..200).map(walk));
    old.run(21);
    for (key, &walker) in (200..270).zip(&walkers) {
        new.walker(key, old.tile(walker).unwrap(), Agent::new(), None);
    }
    new.run(21);
    let parcels = export(&mut old, &walkers);
    let walkers = Vec::from_iter(parcels.iter().map(|it| import(&mut new, it).unwrap()));
    let tiles = BTreeSet::from_iter(new.own().iter().map(|it| new.tile(it.1).unwrap()));
    assert_eq!(tiles.len(), 270);

    new.run(400);
    new.validate();
    let mut displaced = 0;
    for (key, walker) in (0..).zip(walkers) {
        assert_eq!(new.time(walker), new.sim.elapsed());
        let kinds = new.life(walker).kinds();
        let goal = EventKind::Arrived([tile(key)[0] + 40, tile(key)[1]].into());
        assert_eq!(
            kinds.iter().filter(|it| **it == goal).count(),
            1,
            "{kinds:?}"
        );
        displaced += u32::from(matches!(kinds[0], EventKind::Displaced { .. }));
    }
    assert!(displaced >= 70, "{displaced}");
}

#[test]
fn a_far_agent_is_still_owed_its_steps() {
    let ([mut old, mut new], mut stays) = (pair::<Micro>(&far()), Game::<Micro>::new(&far()));
    let [walker, twin] = [&mut old, &mut stays]
        .map(|it| it.walker(0, [0, 3], Agent::new(), Destination::new([63, 3])));
    [&mut old, &mut new, &mut stays]
        .into_iter()
        .for_each(|it| it.run(27));
    assert!(old.tile(walker).unwrap()[0] < 22, "it must be behind");
    let walker = carry(&mut old, &mut new, walker);
    for game in [&mut new, &mut stays] {
        game.run(7);
        game.sim.tiers().reset(Tier::Full);
        game.run(2);
    }
    assert_eq!(new.tile(walker), stays.tile(twin));
}

#[test]
fn importing_twice_is_refused_even_after_a_save_a_death_or_a_further_journey() {
    let [mut old, mut new] = pair::<Micro>(&far());
    let first = old.drifter(0, [4.0, 4.0], [1.0, 0.0]);
    old.run(3);
    let there = export(&mut old, &[first]).remove(0);
    let is_refused = |game: &mut Game<Micro>, parcel: &Parcel| {
        let before = game.own();
        let refusal = import(game, parcel);
        matches!(refusal, Err(SaveError::AlreadyImported(id)) if id == parcel.0.id())
            && game.own() == before
    };
    import(&mut new, &there).unwrap();
    assert!(is_refused(&mut new, &there));

    // It has no cell yet, and is owed more than this simulation has run.
    let (saver, file) = (
        saver::<Micro>("test"),
        concat!(env!("CARGO_TARGET_TMPDIR"), "/import"),
    );
    let parts = (&mut new.sim, &mut new.agents, &mut new.tiles);
    saver.save(file, &mut new.world, parts).unwrap();
    let [_, mut new] = pair::<Micro>(&far());
    let parts = (&mut new.sim, &mut new.agents, &mut new.tiles);
    saver.load(file, &mut new.world, parts).unwrap();
    let second = new.own()[0].1;
    assert_eq!(new.time(second), old.sim.elapsed());
    assert!(is_refused(&mut new, &there));

    let back = export(&mut new, &[second]).remove(0);
    let third = import(&mut old, &back).unwrap();
    assert!(is_refused(&mut new, &there));
    Micro::despawn(&mut old.world, third);
    old.tick();
    assert!(is_refused(&mut old, &back));
}

#[test]
fn a_sleeper_is_awake_in_a_simulation_without_sleep() {
    let mut old = Game::<Micro>::new(&Rules::default());
    let sleeper = old.drifter(0, [4.0; 2], [0.0; 2]);
    old.sim.sleep(sleeper).unwrap();
    old.sim.wake_at(sleeper, 9).unwrap();
    let saved = old.sim.export(&mut old.world, &[sleeper]).unwrap();

    let (mut world, storage) = Micro::create();
    let mut sim = tierra::sim::Sim::with_storage(storage, grid(), Sweep::Off).unwrap();
    let entity = Micro::spawn(&mut world, [4.0; 3]);
    sim.import(&mut world, entity, &saved[0]).unwrap();
    let (save, everyone) = (sim.save(&mut world).unwrap(), [(saved[0].id(), entity)]);
    sim.restore(&mut world, &save, everyone).unwrap();
    sim.tick(&mut world, 0.1).unwrap();
    assert!(!sim.locate(entity).unwrap().unwrap().asleep);
}

#[test]
fn simulations_that_share_ids_never_give_out_the_same() {
    let ([mut even, mut odd], mut ids) = (pair::<Micro>(&far()), BTreeSet::new());
    for key in 0..20 {
        for (game, remainder) in [(&mut even, 0), (&mut odd, 1)] {
            let entity = game.drifter(key, [4.0; 2], [0.0; 2]);
            let id = game.sim.id(entity).unwrap();
            assert!(ids.insert(id) && id.get() % 2 == remainder);
        }
        let oldest = odd.own()[0].1;
        carry(&mut odd, &mut even, oldest);
    }
    assert!(ids.iter().all(|&id| even.sim.entity(id).is_some()));
    assert_eq!(even.sim.share_ids(2, 2), Err(SimError::NoSuchShare(2, 2)));
    assert_eq!(even.sim.share_ids(1, 3), Err(SimError::IdsInUse));
}

#[test]
fn a_refused_export_or_import_changes_nothing() {
    let [mut old, mut new] = [(); 2].map(|()| Game::<Micro>::new(&far()));
    let walker = old.walker(0, [3, 3], Agent::new(), Destination::new([9, 9]));
    let (stranger, rival) = (
        Micro::spawn(&mut old.world, [0.0; 3]),
        new.drifter(0, [1.0; 2], [0.0; 2]),
    );
    old.run(3);
    let mut refusal =
        |all: &[_]| (old.agents.export(&mut old.sim, &mut old.world, all)).unwrap_err();
    assert!(matches!(
        refusal(&[walker, walker]),
        SaveError::DuplicateEntity(_)
    ));
    assert!(matches!(
        refusal(&[walker, stranger]),
        SaveError::Sim(SimError::NotTracked(_))
    ));
    let parcel = export(&mut old, &[walker]).remove(0);

    assert!(matches!(
        import(&mut new, &parcel),
        Err(SaveError::IdInUse(_))
    ));
    new.sim.untrack(&mut new.world, rival).unwrap();
    let without_agent = new.sim.import(&mut new.world, rival, &parcel.0);
    assert!(matches!(without_agent, Err(SaveError::Mismatch(_))));
    new.sim.remove_dispatch(new.live).unwrap();
    let refusal = import(&mut new, &parcel).unwrap_err().to_string();
    assert!(refusal.contains("live"), "{refusal}");
    assert!(new.own().is_empty());

    new.live = (new
        .sim
        .dispatch("live", Rates::new().every(Tier::Coarse, 1)))
    .unwrap();
    let walker = import(&mut new, &parcel).unwrap();
    new.run(40);
    assert_eq!(new.tile(walker), Some([9, 9]));
}

#[test]
fn no_change_to_an_export_makes_an_import_panic() {
    let [mut old, _] = pair::<Micro>(&far());
    let agent = Agent::new().with_tiles_per_second(9.0).unwrap();
    let walker = old.walker(0, [3, 3], agent, Destination::patrol([[9, 9], [3, 3]]));
    old.run(19);
    old.sim.wake_at(walker, 22).unwrap();
    old.sim.pin(walker, Tier::Full, Some(23)).unwrap();
    let (saved, at, life) = export(&mut old, &[walker]).remove(0);
    let text = serde_json::to_string(&saved).unwrap();
    let is_digit = |at: usize| text.as_bytes()[at].is_ascii_digit();
    let (mut taken, mut refused) = (0, 0);
    for start in (1..text.len()).filter(|&it| is_digit(it) && !is_digit(it - 1)) {
        let end = (start..).find(|&it| !is_digit(it)).unwrap();
        for number in [
            0,
            1,
            200,
            i32::MAX as u64,
            u32::MAX.into(),
            1 << 60,
            u64::MAX,
        ] {
            let changed = format!("{}{number}{}", &text[..start], &text[end..]);
            let Ok(saved) = serde_json::from_str(&changed) else {
                continue;
            };
            let mut new = Game::<Micro>::new(&far());
            match import(&mut new, &(saved, at, life.clone())) {
                Ok(_) => taken += 1,
                Err(_) => refused += 1,
            }
            new.run(3);
            new.validate();
        }
    }
    assert!(taken > 20 && refused > 20, "{taken} and {refused}");
}
