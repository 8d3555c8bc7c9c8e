//! What works across the line. The oracle is one simulation, or a search through everyone.

use std::collections::BTreeSet;

use fastrand::Rng;
use tierra::agent::{Agent, Destination};
use tierra::conformance::Host as _;
use tierra::delta::EntityReplica;
use tierra::prelude::*;
use tierra::save::{SaveError, Stores};
use tierra::shard::{Channels, Shard, ShardError};

use crate::game::{Game, Life, Paint, Rules, Wall, centre, grid, saver};
use crate::hosts::Micro;
use crate::shards::{IsHere, STRIP, Shards};
use crate::travel::carry;

type Plan = crate::shards::Plan<Micro>;
type Storage = <Micro as tierra::conformance::Host>::Storage;

fn drifters(game: &mut Game<Micro>, is_here: IsHere<'_>) {
    let mut rng = Rng::with_seed(3);
    for key in 0..150 {
        let start = [rng.u32(..512), rng.u32(..256)].map(|it| it as f32 / 8.0);
        let velocity = [(); 2].map(|()| rng.i32(-12..=12) as f32);
        if is_here([start[0], start[1], 0.0]) {
            let drifter = game.drifter(key, start, velocity);
            game.sim.set_categories(drifter, 1 << (key % 3)).unwrap();
        }
    }
}

#[test]
fn neighbour_queries_see_across_lines_and_corners() {
    let (mut shards, mut abroad) = (Plan::new(drifters).on([4, 2]).start(), 0);
    for _ in 0..60 {
        // A query sees the positions from before the latest tick.
        let before = shards.run(0).census();
        shards.nodes.iter_mut().for_each(|it| it.tick());
        for it in before.values() {
            let is_near = |at: [f32; 3]| (at[0] - it.at[0]).hypot(at[1] - it.at[1]) <= STRIP as f32;
            let near = before.values().filter(|other| is_near(other.at));
            abroad += near.clone().filter(|other| other.shard != it.shard).count();
            let expected = BTreeSet::from_iter(near.map(|it| (it.id, 1 << (it.life.key % 3))));
            let (sim, mut found) = (&shards.nodes[it.shard].game.sim, BTreeSet::new());
            let note =
                |it: tierra::space::Neighbour<_>| assert!(found.insert((it.id(), it.categories())));
            (sim.neighbours(RealmId::MAIN)
                .unwrap()
                .within(it.at, STRIP, note))
            .unwrap();
            assert_eq!(found, expected, "{it:?}");
        }
        shards.tick += 1;
    }
    assert!(abroad > 1000 && shards.run(0).handovers() > 100, "{abroad}");
}

#[test]
fn drifters_end_where_one_simulation_takes_them_even_if_they_skip_a_shard() {
    let plan = || {
        Plan::new(|game, is_here| {
            drifters(game, is_here);
            if is_here([1.0; 3]) {
                game.drifter(1000, [1.0, 1.0], [600.0, 0.0]);
            }
        })
    };
    let [one, many] = [[1, 1], [4, 2]].map(|counts| plan().on(counts).start().run(100).census());
    assert_eq!(one.len(), 151);
    assert!(
        one.values()
            .map(|it| it.at)
            .eq(many.values().map(|it| it.at))
    );
}

#[test]
fn an_entity_changes_owner_only_past_the_hysteresis() {
    let mut shards = Plan::new(|game, is_here| {
        if is_here([0.0; 3]) {
            let entity = game.drifter(0, [31.0, 4.0], [0.0; 2]);
            Storage::insert(&mut game.world, entity, Life::default());
        }
    })
    .start();
    let mut owners = Vec::new();
    for x in [32.9, 31.1, 32.9, 33.1, 31.1, 32.9, 30.9] {
        let (game, entity) = shards.run(1).find(0);
        Micro::set_position(&mut game.world, entity, Some([x, 4.0, 0.0]));
        owners.push(shards.run(1).seen(0).shard);
    }
    assert_eq!(owners, [0, 0, 0, 1, 1, 1, 0]);
    assert_eq!(shards.handovers(), 2);
}

#[test]
fn an_observer_raises_the_same_cells_as_in_one_simulation() {
    let plan = || Plan {
        rules: Rules {
            tier: Tier::Coarse,
            ..Rules::default()
        },
        ..Plan::new(|game, is_here| {
            for key in 0..32 {
                let [x, y, z] = centre([4 + 8 * (key % 8), 4 + 8 * (key / 8)]);
                if is_here([x, y, z]) {
                    game.drifter(key as u32, [x, y], [0.0; 2]);
                }
            }
            if is_here([2.0; 3]) {
                let watcher = game.drifter(99, [2.0, 2.0], [8.0, 4.0]);
                let rings = Rings::new().ring(Tier::Full, 9.0, 12.0).unwrap();
                Micro::set_observer(&mut game.world, watcher, Some((RealmId::MAIN, rings)));
            }
        })
    };
    let [mut one, mut four] = [[1, 1], [2, 2]].map(|counts| plan().on(counts).start());
    let mut raised_abroad = 0;
    for tick in 0..110 {
        let [expected, found] = [&mut one, &mut four].map(|shards| {
            shards.run(1);
            Vec::from_iter((0..32).map(|key| {
                let (game, entity) = shards.find(key);
                game.sim.locate(entity).unwrap().unwrap().tier
            }))
        });
        assert_eq!(found, expected, "{tick}");
        let all = four.census();
        let is_abroad = |key: &u32| all[key].shard != all[&99].shard;
        raised_abroad += (0..32)
            .filter(is_abroad)
            .filter(|&it| found[it as usize] == Tier::Full)
            .count();
    }
    assert!(
        raised_abroad > 50 && four.handovers() > 0,
        "{raised_abroad}"
    );
}

#[test]
fn edits_reach_every_shard_and_the_owner_settles_a_conflict() {
    let mut shards = Plan::new(|_, _| {}).on([4, 2]).start();
    shards.plan.script = |game, shard| {
        if game.sim.current_tick() == 0 {
            // Its neighbour in the same chunk must not be undone, and all paint the same tile too.
            for tile in [[shard as i32, 0], [63, 31]] {
                game.tiles.set::<Paint>(tile, shard as u8 + 1).unwrap();
            }
        }
    };
    let paint = |game: &Game<Micro>, tile: [i32; 2]| game.tiles.get::<Paint>(tile).unwrap();
    // A neighbour has the owner's edit before its next tick.
    assert_eq!(paint(&shards.run(1).nodes[1].game, [0, 0]), 1);
    shards.run(6);
    let settled = paint(&shards.nodes[7].game, [63, 31]);
    for node in &shards.nodes {
        assert!((0..8).map(|x| paint(&node.game, [x, 0])).eq(1..=8));
        assert_eq!(paint(&node.game, [63, 31]), settled);
    }
    // Once they agree, nothing echoes.
    let mut bytes = || {
        let before = shards.nodes[0].shard.stats().bytes;
        shards.run(1).nodes[0].shard.stats().bytes - before
    };
    assert!(bytes() < 3 * 48);
}

#[test]
fn an_agent_crosses_the_world_in_the_ticks_that_one_simulation_takes() {
    let plan = || Plan {
        rules: Rules {
            is_wall: |x, y| x == 24 && y > 2,
            ..Rules::default()
        },
        ..Plan::new(|game, is_here| {
            if is_here(centre([1, 30])) {
                let agent = Agent::new().with_speed(0.7).unwrap();
                game.walker(0, [1, 30], agent, Destination::new([62, 29]));
            }
        })
    };
    let [mut one, mut many] = [[1, 1], [4, 2]].map(|counts| plan().on(counts).start());
    for _ in 0..180 {
        assert_eq!(many.run(1).seen(0).tile, one.run(1).seen(0).tile);
    }
    assert_eq!(many.seen(0).life, one.seen(0).life);
    assert_eq!(
        many.seen(0).life.kinds(),
        [EventKind::Arrived([62, 29].into())]
    );
    assert!(many.handovers() >= 5);
    // The route came along.
    let searches = many.nodes.iter().map(|it| it.game.agents.stats().searches);
    assert_eq!(
        searches.sum::<u64>(),
        one.nodes[0].game.agents.stats().searches
    );
}

/// A corridor one tile wide runs across the line.
fn corridor(populate: fn(&mut Game<Micro>, IsHere<'_>), agents: AgentSettings) -> Plan {
    let rules = Rules {
        is_wall: |x, y| (26..38).contains(&x) && y != 5,
        agents,
        ..Rules::default()
    };
    Plan {
        rules,
        ..Plan::new(populate)
    }
}

#[test]
fn a_guard_beyond_the_line_holds_the_door_in_every_tier() {
    for tier in [Tier::Full, Tier::Reduced, Tier::Coarse] {
        let populate = |game: &mut Game<Micro>, is_here: IsHere<'_>| {
            match is_here(centre([32, 5])) {
                true => game.walker(0, [32, 5], Agent::new().holding_ground(), None),
                false => game.walker(
                    1,
                    [2, 5],
                    Agent::new().with_team(1),
                    Destination::new([60, 5]),
                ),
            };
        };
        let mut plan = corridor(populate, AgentSettings::new());
        plan.rules.tier = tier;
        let mut shards = plan.start();
        assert_eq!(shards.run(100).seen(1).tile, Some([31, 5]), "{tier:?}");
        let (game, guard) = shards.find(0);
        Micro::despawn(&mut game.world, guard);
        assert_eq!(shards.run(100).seen(1).tile, Some([60, 5]), "{tier:?}");
    }
}

#[test]
fn two_crowds_pass_each_other_in_a_corridor_across_the_line() {
    let populate = |game: &mut Game<Micro>, is_here: IsHere<'_>| {
        for key in 0..40 {
            let (x, y) = (10 + key % 20 / 10, key % 10);
            let [from, to] = if key < 20 {
                [x, 50 + x]
            } else {
                [63 - x, x - 10]
            };
            if is_here(centre([from, y])) {
                game.walker(
                    key as u32,
                    [from, y],
                    Agent::new(),
                    Destination::new([to, 2 * y]),
                );
            }
        }
    };
    for settings in [AgentSettings::new(), AgentSettings::new().step_aside(false)] {
        let [one, two] = [[1, 1], [2, 1]].map(|counts| {
            let mut shards = corridor(populate, settings.clone()).on(counts).start();
            let arrivals = |life: &Life| {
                let kinds = life.kinds().into_iter();
                kinds
                    .filter(|it| matches!(it, EventKind::Arrived(_)))
                    .count()
            };
            (1..400).find(|_| {
                shards
                    .run(1)
                    .census()
                    .values()
                    .all(|it| arrivals(&it.life) == 1)
            })
        });
        assert!(
            two.is_some_and(|it| it < 2 * one.unwrap()),
            "{two:?} against {one:?} with {settings:?}"
        );
    }
}

/// Agent 0 waits in shard 1 for the tile of the guard that is returned.
fn waiting_for_room() -> (Shards<Micro>, tierra::conformance::Entity<Micro>) {
    // Beyond the line there is one open tile, and a guard is put on it as the agent steps there.
    let mut plan = Plan::new(|game, is_here| {
        if is_here(centre([29, 5])) {
            game.walker(0, [29, 5], Agent::new(), Destination::new([32, 5]));
        }
    });
    plan.rules.is_wall = |x, y| x >= 32 && [x, y] != [32, 5];
    let mut shards = plan.start();
    while shards.run(1).seen(0).tile != Some([31, 5]) {}
    let game = &mut shards.nodes[1].game;
    let guard = game.walker(1, [32, 5], Agent::new().holding_ground(), None);
    Storage::insert(
        &mut game.world,
        guard,
        Life {
            key: 1,
            nanos: game.sim.elapsed().as_nanos() as u64,
            ..Life::default()
        },
    );
    let waiting = shards.run(5).seen(0);
    assert_eq!((waiting.shard, waiting.tile), (1, None));
    (shards, guard)
}

#[test]
fn an_agent_that_waits_for_room_belongs_to_the_shard_of_the_tile_that_it_wants() {
    let (mut shards, guard) = waiting_for_room();
    let (game, agent) = shards.find(0);
    Micro::set_position(&mut game.world, agent, Some(centre([29, 5])));
    assert_eq!(shards.run(3).seen(0).shard, 1);
    Micro::despawn(&mut shards.nodes[1].game.world, guard);
    assert_eq!(shards.run(1).seen(0).tile, Some([32, 5]));
}

#[test]
fn an_agent_that_waits_for_room_lands_where_it_is_imported() {
    let (mut shards, mut other) = (waiting_for_room().0, Game::<Micro>::new(&Rules::default()));
    let (game, agent) = shards.find(0);
    let agent = carry(game, &mut other, agent);
    assert_eq!(other.tile(agent), Some([32, 5]));
}

#[test]
fn an_entity_may_take_a_portal_again_after_it_has_walked_back() {
    let mut shards = Plan::new(|game, is_here| {
        if is_here(centre([20, 5])) {
            game.walker(0, [20, 5], Agent::new(), None);
        }
    })
    .start();
    for _ in 0..3 {
        let id = shards.run(1).seen(0).id;
        let [west, east] = &mut shards.nodes[..] else {
            unreachable!()
        };
        let agent = west.game.sim.entity(id).unwrap();
        let agent = carry(&mut west.game, &mut east.game, agent);
        assert_eq!(east.game.sim.id(agent), Ok(id));
        // Its tile is still the west's, so it is handed back.
        assert_eq!(shards.run(2).seen(0).shard, 0);
    }
}

#[test]
fn an_echo_does_not_undo_a_later_edit_of_a_foreign_tile() {
    let mut plan = Plan::new(|_, _| {}).on([4, 1]);
    plan.checkpoint_period = 5;
    plan.script = |game, shard| {
        if shard == 0 && game.sim.current_tick() < 20 {
            for tile in [[20, 0], [63, 0]] {
                let damage = game.tiles.get::<Paint>(tile).unwrap();
                game.tiles.set::<Paint>(tile, damage + 1).unwrap();
            }
        }
        if (shard, game.sim.current_tick()) == (2, 30) {
            game.tiles.set::<Paint>([63, 0], 99).unwrap();
        }
    };
    let mut shards = plan.start();
    shards.run(12).kill(0);
    for (ticks, expected) in [(16, [20, 20]), (10, [20, 99])] {
        for node in &shards.run(ticks).nodes {
            let found = [20, 63].map(|x| node.game.tiles.get::<Paint>([x, 0]).unwrap());
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn an_agent_waits_while_there_is_no_room_beyond_the_line() {
    let (mut shards, guard) = waiting_for_room();
    Micro::despawn(&mut shards.nodes[1].game.world, guard);
    assert_eq!(shards.run(1).seen(0).tile, Some([32, 5]));
}

#[test]
fn a_wall_built_far_away_turns_an_agent_and_buries_no_mirror() {
    let mut shards = Plan::new(|game, is_here| {
        match is_here(centre([2, 5])) {
            true => game.walker(0, [2, 5], Agent::new(), Destination::new([60, 5])),
            false => game.walker(1, [33, 20], Agent::new(), None),
        };
    })
    .start();
    shards.plan.script = |game, shard| {
        if (shard, game.sim.current_tick()) == (0, 3) {
            (0..25).for_each(|y| game.tiles.set::<Wall>([33, y], true).unwrap());
        }
    };
    for _ in 0..110 {
        let [x, y] = shards.run(1).seen(0).tile.unwrap();
        assert!(x != 33 || y >= 25);
    }
    assert_eq!(shards.seen(0).tile, Some([60, 5]));
    assert!(matches!(
        shards.seen(1).life.kinds()[..],
        [EventKind::Displaced { .. }]
    ));
}

#[test]
fn a_client_sees_no_gap_when_an_entity_becomes_a_mirror_or_stops_being_one() {
    let mut shards = Plan::new(drifters).start();
    let view = Zone::sphere([32.0, 16.0], 3.9).unwrap();
    let mut reader = shards.nodes[0]
        .game
        .sim
        .reader(RealmId::MAIN, view)
        .unwrap();
    let (mut replica, mut sightings) = (EntityReplica::new(), 0);
    for _ in 0..200 {
        let before = shards.run(0).census();
        shards.run(1);
        reader
            .poll()
            .iter()
            .for_each(|it| replica.apply(it).unwrap());
        let in_view = before
            .values()
            .filter(|it| (it.at[0] - 32.0).hypot(it.at[1] - 16.0) <= 3.9);
        let mut expected = Vec::from_iter(in_view.map(|it| (it.id, it.at.map(f64::from))));
        let mut found = Vec::from_iter(replica.iter());
        expected.sort_by_key(|it| it.0);
        found.sort_by_key(|it| it.0);
        assert_eq!(found, expected);
        sightings += found.len();
    }
    assert!(sightings > 300, "{sightings}");
}

#[test]
fn a_mirror_has_the_components_that_are_named_while_its_original_does() {
    let (plan, channels) = (Plan::new(|_, _| {}), Channels::new());
    let mut nodes = [0, 1].map(|id| {
        let (mut world, storage) = Micro::create();
        let mut sim = tierra::sim::Sim::with_storage(storage, grid(), Sweep::Off).unwrap();
        let (settings, saver) = (plan.settings(id).mirror("life"), saver::<Micro>("test"));
        let shard = Shard::join(settings, saver, channels.clone(), &mut world, &mut sim);
        (world, sim, shard.unwrap())
    });
    let (world, sim, _) = &mut nodes[0];
    let original = Micro::spawn(world, [30.0, 4.0, 0.0]);
    let id = sim.track(world, original).unwrap();
    for key in [Some(1), Some(2), None, Some(3)] {
        let life = key.map(|key| Life {
            key,
            ..Life::default()
        });
        match life.clone() {
            Some(life) => nodes[0].0.insert(original, life).map(drop).unwrap(),
            None => nodes[0].0.remove::<Life>(original).map(drop).unwrap(),
        }
        nodes
            .iter_mut()
            .for_each(|(world, sim, _)| _ = sim.tick(world, 0.1).unwrap());
        let [first, second] = &mut nodes;
        let stalled = first.2.exchange(&mut first.0, &mut first.1);
        assert!(matches!(stalled, Err(ShardError::Stalled { .. })));
        second.2.exchange(&mut second.0, &mut second.1).unwrap();
        first.2.exchange(&mut first.0, &mut first.1).unwrap();

        let mirror = second.1.entity(id).unwrap();
        assert_eq!(second.0.get::<Life>(mirror), life.as_ref());
        let refusal = second.1.export(&mut second.0, &[mirror]);
        assert!(matches!(refusal, Err(SaveError::Mirror(it)) if it == id));
    }
}
