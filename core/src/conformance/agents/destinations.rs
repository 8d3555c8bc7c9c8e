//! Destinations that a game keeps for later, or gives to an entity that is no agent.

use super::stage::{Stage, centre, field};
use super::{Host, checks};
use crate::agent::EventKind::Arrived;
use crate::agent::{Agent, AgentSettings, Destination};

checks!(
    a_kept_destination_and_its_stand_in_are_noticed_at_once,
    a_destination_without_an_agent_is_reported_once,
);

fn a_kept_destination_and_its_stand_in_are_noticed_at_once<H: Host>() {
    // They are too many for the check of one agent per tick to find.
    let mut stage = Stage::<H>::with(field([9, 20, 1]), AgentSettings::new());
    let agents = Vec::from_iter((0..20).map(|y| stage.trip([4, y], [8, y])));
    stage.tick();
    let mut kept = Vec::from_iter((0..20).map(|y| Destination::new([0, y])));
    // First a new one stands in, and from then on two that have both been read take turns.
    for expected in [4, 5, 4, 5] {
        for (&agent, kept) in agents.iter().zip(&mut kept) {
            let Some(taken) = H::take_destination(&mut stage.rig.world, agent) else {
                return;
            };
            let next = std::mem::replace(kept, taken);
            H::set_destination(&mut stage.rig.world, agent, Some(next));
        }
        stage.tick();
        assert!(agents.iter().all(|&it| stage.at(it)[0] == expected));
    }

    // One that comes back is a new order, even where the agent stands on its goal.
    stage.settle(&agents, 9);
    let first = H::take_destination(&mut stage.rig.world, agents[0]);
    stage.send(agents[0], [8, 0]);
    stage.tick();
    H::set_destination(&mut stage.rig.world, agents[0], first);
    stage.ticks(2);
    assert_eq!(stage.news(agents[0]), [Arrived([8, 0].into()); 3]);
}

fn a_destination_without_an_agent_is_reported_once<H: Host>() {
    if !H::REPORTS_STRAYS {
        return;
    }
    let mut stage = Stage::<H>::new(&["....."]);
    let retired = stage.trip([4, 0], [4, 0]);
    let (loose, tracked) = (
        H::spawn(&mut stage.rig.world, centre([0, 0])),
        stage.rig.add(1.5, 0.5),
    );
    stage.send(loose, [2, 0]);
    stage.send(tracked, [3, 0]);
    assert_eq!(stage.tick().strays, [tracked, loose]);

    // To remove `Agent` is the way to free a tile. A further order is a mistake again.
    H::set_agent(&mut stage.rig.world, retired, None);
    for _ in 0..3 {
        assert_eq!(stage.tick().strays, []);
    }
    stage.send(retired, [0, 0]);
    assert_eq!(stage.tick().strays, [retired]);

    H::set_agent(&mut stage.rig.world, loose, Some(Agent::new()));
    assert_eq!(stage.settle(&[loose], 9), 2);
}
