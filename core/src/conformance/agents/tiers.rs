//! Far agents, sleeping ones, and what the rest of the simulation sees of agents.

use super::stage::{Stage, draw, field};
use super::{Host, checks};
use crate::agent::{Agent, AgentSettings};
use crate::conformance::rig::Rig;
use crate::path::Moves;
use crate::sim::{RealmId, Settings, Sweep};
use crate::tier::{Sleep, Tier, Zone};

checks!(
    a_far_agent_arrives_within_one_period,
    changing_tier_loses_no_steps,
    far_agents_move_in_batches_and_frozen_ones_not_at_all,
    idle_agents_cause_no_work_and_sleep,
    an_area_reader_sees_agents_come_and_go,
);

const SNAKE: [&str; 5] = [
    "........................................",
    "#######################################.",
    "........................................",
    ".#######################################",
    "........................................",
];

/// The ticks that the snake's 121 steps take, while `tier` gives the tier of each tick.
fn time_on_the_snake<H: Host>(speed: f32, tier: impl Fn(u32) -> Tier) -> u32 {
    let mut stage = Stage::<H>::new(&SNAKE);
    let agent = stage.spawn_as([0, 0], Agent::new().with_speed(speed).unwrap());
    stage.rig.sim.tiers().reset(tier(0));
    stage.ticks(2);
    stage.send(agent, [39, 4]);
    let arrives = |&tick: &u32| {
        stage.rig.sim.tiers().reset(tier(tick));
        !stage.tick().events.is_empty()
    };
    let ticks = (1..1000).find(arrives).expect("it arrives");
    assert_eq!(stage.at(agent), [39, 4]);
    ticks
}

fn a_far_agent_arrives_within_one_period<H: Host>() {
    for (speed, on_time) in [(1.0, 121), (0.5, 241), (4.0, 31)] {
        for (tier, period) in Tier::ALL.into_iter().map(|it| (it, 64 >> (2 * it as u32))) {
            let ticks = time_on_the_snake::<H>(speed, |_| tier);
            let allowed = on_time..on_time + period;
            assert!(allowed.contains(&ticks), "{ticks} ticks in {tier:?}");
        }
    }
}

fn changing_tier_loses_no_steps<H: Host>() {
    for stint in [1, 3, 7, 20] {
        let tier = |tick: u32| match tick {
            ..110 => Tier::ALL[(tick / stint * 3 % 4) as usize],
            _ => Tier::Full,
        };
        assert_eq!(time_on_the_snake::<H>(1.0, tier), 121, "{stint}");
    }
}

fn far_agents_move_in_batches_and_frozen_ones_not_at_all<H: Host>() {
    let settings = AgentSettings::new().freeze(Tier::Dormant);
    let mut stage = Stage::<H>::with(draw(&SNAKE), settings);
    let agent = stage.spawn([0, 0]);
    stage.rig.sim.tiers().reset(Tier::Coarse);
    stage.ticks(2);
    stage.send(agent, [39, 4]);
    assert_eq!((0..48).map(|_| stage.tick().moved).sum::<usize>(), 3);

    // A wall that goes up between two batches is not crossed.
    stage.build([20, 2], true);
    stage.ticks(32);
    assert!(stage.at(agent)[0] > 20 && stage.at(agent)[1] <= 2);
    stage.build([20, 2], false);
    stage.rig.sim.tiers().reset(Tier::Dormant);
    let frozen_on = stage.at(agent);
    stage.ticks(100);
    assert_eq!(stage.at(agent), frozen_on);
    let ahead = stage.agents.route(agent).unwrap().count() as u32;
    stage.rig.sim.tiers().reset(Tier::Full);
    assert_eq!(stage.settle(&[agent], 121), ahead);
}

fn idle_agents_cause_no_work_and_sleep<H: Host>() {
    let rig = Rig::new(Settings::new(Sweep::Off).sleep(Sleep::after(3)));
    let mut stage = Stage::<H>::on(rig, field([40, 4, 1]), Moves::Eight, AgentSettings::new());
    let (idle, arrived) = (stage.spawn([0, 0]), stage.trip([1, 1], [2, 2]));
    stage.ticks(10);
    let report = stage.tick();
    assert_eq!((report.moved, report.planned, report.work), (0, 0, 0));
    assert!(stage.rig.at(idle).asleep && stage.rig.at(arrived).asleep);

    stage.send(idle, [39, 0]);
    stage.ticks(2);
    assert!(!stage.rig.at(idle).asleep);
    assert_eq!(stage.settle(&[idle], 50), 37);
    stage.tick();
    assert_eq!(stage.rig.at(idle).cell.to_array()[0], 18);
}

fn an_area_reader_sees_agents_come_and_go<H: Host>() {
    for tier in [Tier::Full, Tier::Reduced] {
        let mut stage = Stage::<H>::with(field([60, 1, 1]), AgentSettings::new());
        stage.rig.sim.tiers().reset(tier);
        let area = Zone::aabb([20.0, 0.0], [40.0, 1.0]).unwrap();
        let mut reader = stage.rig.sim.reader(RealmId::MAIN, area).unwrap();
        let agent = stage.trip([0, 0], [59, 0]);
        let (mut seen, mut entries, mut exits) = (None, 0, 0);
        for _ in 0..70 {
            // A frame shows where entities stood when its tick began.
            let stood = H::position_of(&stage.rig.world, agent).map(|it| f64::from(it[0]));
            stage.tick();
            if let Some(frame) = reader.poll() {
                entries += frame.entered().len();
                exits += frame.left().len();
                let sighting = frame.entered().iter().chain(frame.changed()).next();
                assert!(sighting.is_none_or(|it| stage.rig.sim.resolve(it) == Some(agent)));
                seen = sighting.map(|it| it.position[0]);
            }
            assert_eq!(seen, stood.filter(|x| (20.0..40.0).contains(x)));
        }
        assert_eq!((entries, exits), (1, 1));
    }
}
