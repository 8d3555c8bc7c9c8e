//! How agents come, take orders, and go.

use super::stage::{Stage, centre, field, swimmer, walker};
use super::{Host, checks};
use crate::agent::EventKind::{Arrived, Displaced, Refused};
use crate::agent::{Agent, AgentError, AgentSettings, Agents, ClassId, Refusal, Status};
use crate::conformance::rig::{Rig, grid};
use crate::path::Moves;
use crate::sim::{EntityId, Sweep};
use crate::tier::Tier;
use crate::tile::Coord;

checks!(
    an_agent_walks_to_its_goal_and_reports_once,
    a_goal_can_be_changed_and_cleared,
    a_taken_or_blocked_tile_is_refused_with_the_reason,
    an_agent_teleports_parks_and_returns,
    class_and_speed_follow_the_component,
    a_position_is_written_only_when_it_changes,
    a_despawn_or_a_removal_frees_the_tile,
    a_clone_never_shares_a_tile,
    a_disabled_agent_gives_up_its_tile,
    an_agent_in_another_realm_gives_up_its_tile,
    clearing_the_world_frees_every_tile,
    bad_input_is_refused,
);

fn an_agent_walks_to_its_goal_and_reports_once<H: Host>() {
    let mut stage = Stage::<H>::new(&["....."]);
    let (walker, there) = (stage.trip([0, 0], [3, 0]), stage.trip([4, 0], [4, 0]));
    for (x, status) in [(1, Status::Following), (2, Status::Following)] {
        stage.tick();
        assert_eq!((stage.at(walker), stage.status(walker)), ([x, 0], status));
        let route: Vec<_> = stage.agents.route(walker).unwrap().map(|it| it.x).collect();
        assert_eq!(route, Vec::from_iter(x + 1..=3));
    }
    assert_eq!(stage.settle(&[walker], 9), 1);
    stage.ticks(5);
    assert_eq!(stage.news(walker), [Arrived([3, 0].into())]);
    assert_eq!(stage.news(there), [Arrived([4, 0].into())]);

    // Each destination gets its answer, even if it is the same as the last.
    stage.send(walker, [3, 0]);
    stage.ticks(3);
    assert_eq!(stage.news(walker), [Arrived([3, 0].into())]);
}

fn a_goal_can_be_changed_and_cleared<H: Host>() {
    let mut stage = Stage::<H>::new(&["........."]);
    let agent = stage.spawn([4, 0]);
    stage.tick();
    assert_eq!(stage.status(agent), Status::Idle);
    stage.send(agent, [8, 0]);
    stage.ticks(2);
    stage.send(agent, [0, 0]);
    stage.ticks(3);
    assert_eq!(stage.at(agent), [3, 0]);
    H::set_destination(&mut stage.rig.world, agent, None);
    stage.ticks(3);
    assert_eq!(stage.at(agent), [3, 0]);
    assert_eq!(stage.status(agent), Status::Idle);
    assert_eq!(stage.agents.goal(agent), Ok(None));
    assert_eq!(stage.news(agent), []);
}

fn a_taken_or_blocked_tile_is_refused_with_the_reason<H: Host>() {
    let mut stage = Stage::<H>::new(&[".#..."]);
    let first = stage.spawn([0, 0]);
    stage.tick();
    stage.agents.reserve([2, 0], None).unwrap();
    let tile = |x| Coord::flat(x, 0);
    for (x, reason) in [
        (0, Refusal::Taken(tile(0), EntityId::new(0))),
        (1, Refusal::Blocked(tile(1))),
        (2, Refusal::Reserved(tile(2))),
        (5, Refusal::OutOfBounds(tile(5))),
    ] {
        let late = stage.trip(tile(x), [4, 0]);
        stage.ticks(2);
        assert_eq!(stage.news(late), [Refused(reason)]);
        assert_eq!(stage.status(late), Status::Parked);
        let placed = stage.agents.place(&stage.tiles, late, tile(x));
        let checked = (stage.agents).check_tile(&stage.tiles, ClassId::FIRST, tile(x));
        assert_eq!([placed, checked], [(); 2].map(|()| Err(reason.into())));
    }
    let lost = stage.spawn([3, 0]);
    H::set_position(&mut stage.rig.world, lost, Some([f32::NAN; 3]));
    let classless = stage.spawn_as([3, 0], Agent::new().with_class(ClassId::new(7)));
    stage.tick();
    assert_eq!(stage.news(lost), [Refused(Refusal::NoPosition)]);
    let unknown = Refusal::UnknownClass(ClassId::new(7));
    assert_eq!(stage.news(classless), [Refused(unknown)]);
    assert_eq!(stage.agents.at([0, 0]), Some(first));
}

fn an_agent_teleports_parks_and_returns<H: Host>() {
    let mut stage = Stage::<H>::new(&["...#....."]);
    let agent = stage.trip([0, 0], [8, 0]);
    stage.tick();
    stage.agents.place(&stage.tiles, agent, [4, 0]).unwrap();
    assert_eq!(stage.agents.at([4, 0]), Some(agent));
    assert_eq!(stage.agents.at([0, 0]), None);
    stage.tick();
    assert_eq!(stage.at(agent), [5, 0]);

    stage.agents.reserve([7, 0], Some(agent)).unwrap();
    stage.agents.park(agent).unwrap();
    let other = stage.spawn([5, 0]);
    stage.ticks(3);
    assert_eq!(stage.status(agent), Status::Parked);
    assert_eq!(stage.agents.at([5, 0]), Some(other));
    assert_eq!(stage.agents.reservations().count(), 0);
    stage.agents.place(&stage.tiles, agent, [6, 0]).unwrap();
    assert_eq!(stage.settle(&[agent], 9), 2);
}

fn class_and_speed_follow_the_component<H: Host>() {
    let mut stage = Stage::<H>::new(&[".................", "#################"].repeat(3));
    let agents = [(0, 0.25), (2, 1.5), (4, 4.0)].map(|(y, speed)| {
        let agent = stage.spawn_as([0, y], Agent::new().with_speed(speed).unwrap());
        stage.send(agent, [16, y]);
        agent
    });
    stage.ticks(4);
    assert_eq!(agents.map(|it| stage.at(it)[0]), [1, 6, 16]);
    H::set_agent(&mut stage.rig.world, agents[0], Some(Agent::new()));
    stage.ticks(4);
    assert_eq!(agents.map(|it| stage.at(it)[0]), [5, 12, 16]);

    let mut stage = Stage::<H>::new(&[".~~."]);
    let swims = stage.agents.add_class(&stage.tiles, swimmer()).unwrap();
    let agent = stage.trip([0, 0], [3, 0]);
    stage.tick();
    assert_eq!(stage.status(agent), Status::Unreachable);
    let swimmer = Agent::new().with_class(swims);
    H::set_agent(&mut stage.rig.world, agent, Some(swimmer));
    stage.ticks(2);
    assert_eq!(stage.at(agent), [2, 0]);
    stage.news(agent);
    H::set_agent(&mut stage.rig.world, agent, Some(Agent::new()));
    stage.tick();
    let (from, to) = ([2, 0].into(), [3, 0].into());
    assert_eq!(stage.news(agent), [Displaced { from, to }, Arrived(to)]);
}

fn a_position_is_written_only_when_it_changes<H: Host>() {
    let mut stage = Stage::<H>::new(&["....", "...."]);
    let (idle, walker) = (stage.spawn([0, 1]), stage.trip([0, 0], [3, 0]));
    stage.tick();
    let (leaning, raised) = ([0.25, 1.75, 0.0], [1.5, 0.5, 9.0]);
    H::set_position(&mut stage.rig.world, idle, Some(leaning));
    H::set_position(&mut stage.rig.world, walker, Some(raised));
    assert_eq!(stage.tick().moved, 1);
    let positions = [idle, walker].map(|it| H::position_of(&stage.rig.world, it));
    assert_eq!(positions, [Some(leaning), Some([2.5, 0.5, 9.0])]);
}

fn a_despawn_or_a_removal_frees_the_tile<H: Host>() {
    let mut stage = Stage::<H>::new(&["....."]);
    let [doomed, retired] = [0, 1].map(|x| stage.spawn([x, 0]));
    stage.tick();
    stage.agents.reserve([4, 0], Some(doomed)).unwrap();
    H::despawn(&mut stage.rig.world, doomed);
    H::set_agent(&mut stage.rig.world, retired, None);
    let heirs = [0, 1, 4].map(|x| stage.spawn([x, 0]));
    stage.tick();
    assert_eq!(heirs.map(|it| stage.at(it)[0]), [0, 1, 4]);
    assert_eq!(H::status_of(&stage.rig.world, retired), None);
    for stale in [doomed, retired] {
        let error = stage.agents.status(stale);
        assert!(matches!(error, Err(AgentError::NotAnAgent(_))));
    }

    // An overwrite is no new agent: it keeps its tile, wherever its position has been put.
    H::set_position(&mut stage.rig.world, heirs[1], Some(centre([3, 0])));
    H::set_agent(&mut stage.rig.world, heirs[1], None);
    H::set_agent(&mut stage.rig.world, heirs[1], Some(Agent::new()));
    stage.send(heirs[1], [2, 0]);
    assert_eq!(stage.settle(&[heirs[1]], 9), 1);
    assert_eq!(stage.agents.stats().agents, 3);
}

fn a_clone_never_shares_a_tile<H: Host>() {
    let mut stage = Stage::<H>::new(&["......"]);
    let (idle, sent) = (stage.spawn([0, 0]), stage.trip([2, 0], [2, 0]));
    stage.tick();
    let [twin, copy] = [idle, sent].map(|it| H::duplicate(&mut stage.rig.world, it));
    H::set_position(&mut stage.rig.world, twin, Some(centre([0, 0])));
    H::set_position(&mut stage.rig.world, copy, Some(centre([5, 0])));
    stage.tick();
    let taken = Refusal::Taken([0, 0].into(), EntityId::new(0));
    assert_eq!(stage.news(twin), [Refused(taken)]);
    assert_eq!(stage.at(copy), [4, 0]);
    for clone in [twin, copy] {
        H::despawn(&mut stage.rig.world, clone);
    }
    stage.tick();
    assert_eq!([idle, sent].map(|it| stage.at(it)[0]), [0, 2]);
    assert_eq!(stage.agents.stats().agents, 2);
}

fn a_disabled_agent_gives_up_its_tile<H: Host>() {
    let mut stage = Stage::<H>::new(&["........", "........"]);
    let (agent, unborn) = (stage.trip([0, 0], [7, 0]), stage.spawn([7, 1]));
    if !H::set_enabled(&mut stage.rig.world, unborn, false) {
        return;
    }
    stage.ticks(2);
    assert_eq!(stage.agents.at([7, 1]), None);
    H::set_enabled(&mut stage.rig.world, agent, false);
    let squatter = stage.spawn([2, 0]);
    stage.ticks(2);
    assert_eq!(stage.status(agent), Status::Parked);
    assert_eq!(stage.agents.at([2, 0]), Some(squatter));
    let placed = stage.agents.place(&stage.tiles, agent, [5, 0]);
    assert_eq!(placed, Err(Refusal::Away.into()));

    for entity in [agent, unborn] {
        H::set_enabled(&mut stage.rig.world, entity, true);
    }
    stage.settle(&[agent], 9);
    let news = stage.news(agent);
    assert!(
        matches!(news[..], [Displaced { .. }, Arrived(_)]),
        "{news:?}"
    );
    assert_eq!(stage.at(unborn), [7, 1]);

    H::set_enabled(&mut stage.rig.world, agent, false);
    H::despawn(&mut stage.rig.world, agent);
    stage.tick();
    assert_eq!(stage.agents.stats().agents, 2);
}

fn an_agent_in_another_realm_gives_up_its_tile<H: Host>() {
    let mut stage = Stage::<H>::new(&["......"]);
    let agent = stage.trip([0, 0], [5, 0]);
    stage.ticks(2);
    let (home, abroad) = (stage.rig.at(agent).realm, stage.rig.sim.add_realm(grid()));
    stage.rig.sim.transfer(agent, abroad).unwrap();
    stage.ticks(2);
    assert_eq!(stage.status(agent), Status::Parked);
    stage.rig.sim.transfer(agent, home).unwrap();
    assert_eq!(stage.settle(&[agent], 9), 3);
}

fn clearing_the_world_frees_every_tile<H: Host>() {
    let mut stage = Stage::<H>::new(&["......", "......"]);
    for round in 0..3 {
        // A host may hand out the same handles again, and those are new agents.
        let agents = [0, 1].map(|y| stage.trip([0, y], [2 + round, y]));
        assert_eq!(stage.settle(&agents, 9), 2 + round as u32);
        let ids = stage.agents.iter().map(|(id, _)| id.get() as i32);
        assert_eq!(ids.collect::<Vec<_>>(), [2 * round, 2 * round + 1]);
        stage.agents.reserve([5, 0], Some(agents[0])).unwrap();
        H::clear(&mut stage.rig.world);
    }
    stage.tick();
    let stats = stage.agents.stats();
    assert_eq!((stats.agents, stats.reservations), (0, 0));
}

fn bad_input_is_refused<H: Host>() {
    for speed in [0.0, -1.0, 17.0, f32::NAN] {
        let refused = Agent::new().with_speed(speed);
        assert!(matches!(refused, Err(AgentError::Speed(_))));
    }
    let (mut stage, mut other) = (Stage::<H>::new(&["..."]), Rig::<H>::new(Sweep::Off));
    let new = |rig: &mut Rig<H>, settings| {
        Agents::new(
            &mut rig.sim,
            &field([3, 1, 1]),
            walker(Moves::Four),
            settings,
        )
        .err()
    };
    let plain = AgentSettings::new;
    for (settings, error) in [
        (plain().tile_size(0.0), AgentError::TileSize(0.0)),
        (plain().every(Tier::Full, 0), AgentError::Zero("a period")),
        (plain().budget(0), AgentError::Zero("the planning budget")),
        (plain().patience(0), AgentError::Zero("patience")),
    ] {
        assert_eq!(new(&mut other, settings), Some(error));
    }
    assert_eq!(new(&mut stage.rig, plain()), Some(AgentError::SimTaken));

    let agent = stage.trip([0, 0], [2, 0]);
    let (Rig { sim, world }, agents) = (&mut stage.rig, &mut stage.agents);
    let error = agents.tick(&mut other.sim, world, &stage.tiles).err();
    assert_eq!(error, Some(AgentError::WrongSim));
    let error = agents.tick(sim, world, &field([4, 1, 1])).err();
    assert_eq!(error, Some(AgentError::WrongShape));
    assert!(matches!(agents.park(agent), Err(AgentError::NotAnAgent(_))));
    assert_eq!(stage.settle(&[agent], 9), 2);
}
