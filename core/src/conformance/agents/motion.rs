//! Speeds in tiles per second, positions between two tiles, and hexes.

use super::stage::{Stage, field};
use super::{Entity, Host, checks};
use crate::agent::{Agent, AgentSettings, Status};
use crate::conformance::rig::Rig;
use crate::path::{Hexes, Moves};
use crate::sim::Sweep;

checks!(
    a_smooth_position_follows_a_change_of_speed,
    an_agent_on_hexes_stands_on_their_centres,
);

/// Runs a tick and returns a position. The stage's own tick expects that to be a square's centre.
fn position_after_tick<H: Host>(stage: &mut Stage<H>, entity: Entity<H>) -> [f32; 2] {
    stage.rig.tick();
    let (Rig { sim, world }, tiles) = (&mut stage.rig, &stage.tiles);
    stage.agents.tick(sim, world, tiles).unwrap();
    stage.agents.validate(sim, world, tiles).unwrap();
    let [x, y, _] = H::position_of(world, entity).unwrap();
    [x, y]
}

fn a_smooth_position_follows_a_change_of_speed<H: Host>() {
    let settings = AgentSettings::new().smooth_positions(true);
    let mut stage = Stage::<H>::with(field([4, 1, 1]), settings);
    let paced = |speed| Agent::new().with_tiles_per_second(speed).unwrap();
    let entity = stage.spawn_as([0, 0], paced(1.0));
    stage.send(entity, [2, 0]);
    for x in [0.75, 1.0] {
        assert_eq!(position_after_tick(&mut stage, entity), [x, 0.5]);
    }
    H::set_agent(&mut stage.rig.world, entity, Some(paced(2.0)));
    for x in [1.5, 2.0, 2.5, 2.5] {
        assert_eq!(position_after_tick(&mut stage, entity), [x, 0.5]);
    }
}

fn an_agent_on_hexes_stands_on_their_centres<H: Host>() {
    let settings = AgentSettings::new().hexes(Hexes::Pointy);
    let mut stage = Stage::<H>::on(Rig::new(Sweep::Off), field([4, 4, 1]), Moves::Hex, settings);
    let centre = |q: f64, r: f64| [3_f64.sqrt() * (q + r / 2.0), 1.5 * r].map(|it| it as f32);
    let [x, y] = centre(0.0, 3.0);
    let entity = H::spawn(&mut stage.rig.world, [x + 0.6, y - 0.3, 0.0]);
    H::set_agent(&mut stage.rig.world, entity, Some(Agent::new()));
    stage.send(entity, [3, 0]);
    for q in [1.0, 2.0, 3.0] {
        assert_eq!(position_after_tick(&mut stage, entity), centre(q, 3.0 - q));
    }
    assert_eq!(stage.status(entity), Status::Arrived);
}
