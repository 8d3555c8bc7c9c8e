//! What a game sees of where agents are: between two tiles, while paused, and far from the origin.

use tierra::agent::{Agent, Agents, Destination, Refusal};
use tierra::conformance::agents::Host;
use tierra::path::{MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra::tile::{self, Coord, Shape};

use crate::land::Land;
use crate::setup::PLAIN;
use crate::stage::{Ground, Stage, Wall};

on_every_host!(
    a_slow_agent_is_drawn_between_its_tiles,
    a_paused_game_gets_routes_and_no_steps,
    a_tile_that_positions_cannot_name_is_refused,
);

fn a_slow_agent_is_drawn_between_its_tiles<H: Host>() {
    let mut stage = Stage::<H>::new(&Land::open([4, 1]), PLAIN);
    let agent = stage.spawn([0, 0], 0.25);
    stage.send(agent, [2, 0]);
    let entity = stage.members[agent].entity;
    for tick in 0..12 {
        stage.tick();
        for fraction in [0.0, 0.5, 1.0] {
            let drawn = stage.agents.smooth_position(entity, fraction).unwrap();
            let walked = ((tick as f32 + fraction) * 0.25).min(2.0);
            assert_eq!(drawn, Some([0.5 + walked, 0.5, 0.0]), "in tick {tick}");
        }
        let step = stage.agents.step(entity).unwrap();
        assert!(stage.agents.moving().eq(step.map(|_| entity)));
        let (number, began) = (tick / 4, f64::from(tick / 4 * 4));
        assert_eq!(
            step.map(|it| (it.from.x, it.to.x, it.began, it.ends)),
            (tick < 8).then_some((number, number + 1, began, began + 4.0))
        );
    }
}

fn a_paused_game_gets_routes_and_no_steps<H: Host>() {
    let mut stage = Stage::<H>::new(&Land::open([4, 1]), PLAIN);
    let agent = stage.trip([0, 0], [3, 0]);
    for _ in 0..3 {
        let (sim, world) = (&mut stage.sim, &mut stage.world);
        stage.agents.plan(sim, world, &stage.tiles).unwrap();
        assert_eq!(stage.route(agent), [[1, 0], [2, 0], [3, 0]]);
    }
    stage.arrives_by(agent, 3);
}

fn a_tile_that_positions_cannot_name_is_refused<H: Host>() {
    // From 2²³ on, `f32` holds whole numbers only, and rounds the centre of an odd tile up.
    for start in [(1 << 23) - 2, 9_000_000] {
        let shape = Shape::flat([start as u32 + 100, 1], [32, 1]).unwrap();
        let store = tile::MemoryStore::new();
        let mut tiles = tile::World::<Ground>::sparse(shape, 1 << 20, store).unwrap();
        for x in [start, start + 8] {
            tiles.load(shape.chunk_of([x, 0]).unwrap()).unwrap();
        }
        let (mut world, storage) = H::create();
        let grid = Grid::flat([0.0; 2], [1e7, 1.0], 1e5).unwrap();
        let mut sim = Sim::with_storage(storage, grid, Sweep::Off).unwrap();
        let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
        let mut agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new()).unwrap();
        let entity = H::spawn(&mut world, agents.centre_of([start, 0]));
        H::set_agent(&mut world, entity, Some(Agent::new()));
        H::set_destination(&mut world, entity, Some(Destination::new([start + 8, 0])));

        let mut events = Vec::new();
        for _ in 0..10 {
            sim.tick(&mut world, 0.1).unwrap();
            let report = agents.tick(&mut sim, &mut world, &tiles).unwrap();
            events.extend(report.events.iter().map(|it| it.kind));
            agents.validate(&mut sim, &mut world, &tiles).unwrap();
        }
        let odd = Coord::flat(start.max(1 << 23) + 1, 0);
        assert_eq!(events, [EventKind::Refused(Refusal::Imprecise(odd))]);
        let position = H::position_of(&world, entity).unwrap();
        assert_eq!(agents.tile_under(position), Some(odd.offset([-1, 0, 0])));
        let placed = agents.place(&tiles, entity, odd);
        assert_eq!(placed, Err(Refusal::Imprecise(odd).into()));
    }
}
