//! Agents in worlds of several levels, whichever axis is up.

use fastrand::Rng;
use tierra::agent::{Agent, Agents, Destination};
use tierra::conformance::agents::Host;
use tierra::path::{Hexes, MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra::tile::{self, Bounds, Coord, Shape};

use crate::hosts::Micro;
use crate::setup::{each, pairs};
use crate::stage::{Ground, Wall};

on_every_host!(with_y_up_levels_are_stacked_along_y);

struct Tower<H: Host> {
    agents: Agents<H::Storage, Ground>,
    sim: Sim<H::Storage>,
    world: tierra::conformance::World<H>,
    tiles: tile::World<Ground>,
}

impl<H: Host> Tower<H> {
    /// Five levels of 8 by 8 tiles. The middle one is solid, but for a hole in the corner (7, 7).
    fn new(moves: Moves, settings: AgentSettings) -> Self {
        let mut tiles = tile::World::dense(Shape::new([8, 8, 5], [4, 4, 2]).unwrap()).unwrap();
        tiles
            .fill::<Wall>(Bounds::new([0, 0, 2], [7, 7, 2]), true)
            .unwrap();
        tiles.set::<Wall>([7, 7, 2], false).unwrap();
        let (world, storage) = H::create();
        let grid = Grid::new([0.0; 3], [64.0; 3], 8.0).unwrap();
        let mut sim = Sim::with_storage(storage, grid, Sweep::Off).unwrap();
        let class = MovementClass::new(moves, !Passable::is::<Wall>());
        let agents = Agents::new(&mut sim, &tiles, class, settings).unwrap();
        Self {
            agents,
            sim,
            world,
            tiles,
        }
    }

    fn trip(&mut self, position: [f32; 3], goal: Coord) -> tierra::conformance::Entity<H> {
        let entity = H::spawn(&mut self.world, position);
        H::set_agent(&mut self.world, entity, Some(Agent::new()));
        H::set_destination(&mut self.world, entity, Some(Destination::new(goal)));
        entity
    }

    fn tick(&mut self) {
        let Self {
            agents,
            sim,
            world,
            tiles,
        } = self;
        sim.tick(world, 0.25).unwrap();
        agents.tick(sim, world, tiles).unwrap();
        agents.validate(sim, world, tiles).unwrap();
    }
}

fn with_y_up_levels_are_stacked_along_y<H: Host>() {
    let settings = AgentSettings::new()
        .y_up()
        .tile_size(2.0)
        .origin([10.0, 20.0, 30.0]);
    let mut tower = Tower::<H>::new(Moves::Six, settings.clone());
    tower.sim.tiers().reset(Tier::Full);
    // Tile (7, 6, 0) is on the lowest level.
    let entity = tower.trip([24.1, 21.9, 43.0], Coord::new(7, 7, 4));
    let mut heights = Vec::new();
    for _ in 0..5 {
        tower.tick();
        heights.push(H::position_of(&tower.world, entity).unwrap()[1]);
    }
    assert!(heights.is_sorted(), "{heights:?}");
    assert_eq!(
        H::position_of(&tower.world, entity),
        Some([25.0, 29.0, 45.0])
    );
    assert_eq!(tower.agents.status(entity), Ok(Status::Arrived));

    let mut tower = Tower::<H>::new(Moves::Hex, settings.hexes(Hexes::Flat));
    let entity = tower.trip([10.0, 23.0, 30.0], Coord::new(2, 0, 1));
    (0..2).for_each(|_| tower.tick());
    let expected = [16.0, 23.0, (30.0 + 2.0 * 3_f64.sqrt()) as f32];
    assert_eq!(H::position_of(&tower.world, entity), Some(expected));
}

#[test]
fn six_way_agents_all_get_through_a_hole_in_the_floor() {
    each(pairs(Tier::ALL, [true, false]), |(tier, swaps)| {
        let mut tower = Tower::<Micro>::new(Moves::Six, AgentSettings::new().swaps(swaps));
        tower.sim.tiers().reset(tier);
        let mut places: Vec<Coord> = Bounds::new([0, 0, 0], [6, 6, 1]).tiles().collect();
        Rng::with_seed(1).shuffle(&mut places);
        // Half go up and half down.
        let mut trips = Vec::new();
        for (n, pair) in places.chunks(2).take(24).enumerate() {
            let mut ends = [pair[0], pair[1].offset([0, 0, 3])];
            ends.rotate_left(n % 2);
            trips.push((tower.trip(tower.agents.centre_of(ends[0]), ends[1]), ends));
        }
        for _ in 0..300 {
            tower.tick();
            for (entity, [at, _]) in &mut trips {
                let to = tower.agents.tile(*entity).unwrap().unwrap();
                let faces = at.x.abs_diff(to.x) + at.y.abs_diff(to.y) + at.z.abs_diff(to.z);
                assert!(faces <= 1 || tier != Tier::Full, "from {at} to {to}");
                assert_eq!(tower.tiles.get::<Wall>(to), Ok(false));
                *at = to;
            }
        }
        assert!(trips.iter().all(|(_, [at, goal])| at == goal), "{trips:?}");
    });
}
