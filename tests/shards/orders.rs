//! Orders and realms across the line.

use std::collections::BTreeSet;

use tierra::agent::{Agent, Boards, Destination};
use tierra::conformance::Host as _;
use tierra::conformance::agents::Host as _;
use tierra::prelude::*;
use tierra::shard::{Channels, Shard, ShardError};
use tierra::sim::Sim;
use tierra::tile::{self, Shape};

use crate::game::{SIZE, Terrain, centre, grid, on_foot, saver};
use crate::hosts::Micro;

type Plan = crate::shards::Plan<Micro>;

#[test]
fn a_follower_stays_with_its_target_through_every_shard() {
    let plan = Plan::new(|game, is_here| {
        if is_here(centre([4, 4])) {
            let slow = Agent::new().with_speed(0.5).unwrap();
            let leader = game.walker(0, [4, 4], slow, Destination::new([60, 4]).then([60, 28]));
            game.walker(1, [2, 4], Agent::new(), Destination::follow(leader));
        }
    });
    let all = plan.on([4, 2]).start().run(200).census();
    let ([x, y], leader) = (all[&1].tile.unwrap(), all[&0].id);
    assert_eq!(all[&0].tile, Some([60, 28]));
    assert_eq!((x - 60).abs() + (y - 28).abs(), 1);
    assert!(
        all[&1]
            .life
            .kinds()
            .iter()
            .all(|it| *it == EventKind::Contact(leader))
    );
}

#[test]
fn an_item_that_is_claimed_from_both_sides_ends_with_one_claimant() {
    let mut shards = Plan::new(|game, is_here| {
        let here = is_here(centre([34, 4]));
        let key = u32::from(here);
        game.walker(
            key,
            [if here { 60 } else { 25 }, 4],
            Agent::new(),
            Destination::claim_nearest(2),
        );
        for (key, y) in [(2, 4.5), (3, 24.5)].into_iter().filter(|_| here) {
            let item = game.drifter(key, [34.5, y], [0.0; 2]);
            game.sim.set_categories(item, 2).unwrap();
        }
    })
    .start();
    let all = shards.run(80).census();
    let tiles = BTreeSet::from([all[&0].tile.unwrap(), all[&1].tile.unwrap()]);
    assert_eq!(tiles, BTreeSet::from([[34, 4], [34, 24]]));
    let claims = [0, 1].map(|key| {
        let (game, walker) = shards.find(key);
        game.agents.claim(walker).unwrap().unwrap()
    });
    assert_eq!(
        BTreeSet::from(claims),
        BTreeSet::from([all[&2].id, all[&3].id])
    );
}

#[test]
fn groups_with_the_same_number_keep_their_own_clicks() {
    const CLICKS: [[i32; 2]; 2] = [[50, 25], [44, 5]];
    let mut shards = Plan::new(|game, is_here| {
        let side = i32::from(is_here(centre([40, 0])));
        for place in 0..9 {
            let tile = [28 + 20 * side + place % 3, 10 + place / 3];
            game.walker((9 * side + place) as u32, tile, Agent::new(), None);
        }
    })
    .start();
    shards.plan.script = |game, shard| {
        if game.sim.current_tick() == 2 {
            let group = Vec::from_iter(game.own().into_iter().map(|it| it.1));
            game.agents
                .order_group(&group, CLICKS[shard as usize])
                .unwrap();
        }
    };
    for (key, it) in shards.run(90).census() {
        let ([x, y], click) = (it.tile.unwrap(), CLICKS[key as usize / 9]);
        assert!(
            (x - click[0]).abs() <= 1 && (y - click[1]).abs() <= 1,
            "{it:?}"
        );
        assert_eq!(
            it.life.kinds().last(),
            Some(&EventKind::Arrived([x, y].into()))
        );
    }
}

#[test]
fn only_the_main_realm_is_cut_up_and_a_checkpoint_holds_the_others() {
    const CELLAR: RealmId = RealmId::new(1);
    let (mut plan, channels) = (Plan::new(|_, _| {}), Channels::new());
    plan.checkpoint_period = 10;
    let start = |id| {
        let (mut world, storage) = Micro::create();
        let mut sim = Sim::with_storage(storage, grid(), Sweep::Off).unwrap();
        sim.tiers().reset(Tier::Full);
        let mut boards = Boards::new(on_foot(), AgentSettings::new());
        for realm in [RealmId::MAIN, sim.add_realm(grid())] {
            let tiles = tile::World::<Terrain>::dense(Shape::flat(SIZE, [16, 16]).unwrap());
            boards.add(&mut sim, realm, tiles.unwrap()).unwrap();
        }
        sim.tiers_in(CELLAR).unwrap().reset(Tier::Full);
        let (saver, parts) = (saver::<Micro>("test"), (&mut sim, &mut boards));
        let shard = Shard::join(
            plan.settings(id),
            saver,
            channels.clone(),
            &mut world,
            parts,
        );
        (world, sim, boards, shard.unwrap())
    };
    let mut nodes = [0, 1].map(start);
    for realm in [RealmId::MAIN, CELLAR] {
        let (world, sim, ..) = &mut nodes[0];
        let walker = Micro::spawn(world, centre([28, 4]));
        Micro::set_agent(world, walker, Some(Agent::new()));
        Micro::set_destination(world, walker, Some(Destination::new([40, 4])));
        sim.track_with(world, walker, Tracking::new().realm(realm))
            .unwrap();
    }
    for _ in 0..=20 {
        for (at, is_first) in [(0, true), (1, false), (0, false)] {
            let (world, sim, boards, shard) = &mut nodes[at];
            match shard.exchange(world, (&mut *sim, &mut *boards)) {
                Err(ShardError::Stalled { .. }) if is_first => continue,
                outcome => _ = outcome.unwrap(),
            }
            sim.tick(world, 0.1).unwrap();
            boards.tick(sim, world).unwrap();
        }
    }
    drop(nodes);
    let goals = [0, 1].map(start).map(|(_, _, boards, _)| {
        [RealmId::MAIN, CELLAR].map(|it| boards.agents(it).unwrap().at([40, 4]).is_some())
    });
    assert_eq!(goals, [[false, true], [true, false]]);
}
