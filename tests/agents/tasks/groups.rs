//! One order to many agents.

use std::collections::BTreeSet;
use std::ops::Range;

use tierra::agent::{AgentError, Refusal};
use tierra::conformance::agents::Host;
use tierra::host::AgentStorage;
use tierra::prelude::*;

use super::{is_arrival, is_shortfall, rubble, steps_from};
use crate::hosts::Micro;
use crate::land::{Land, Tile, WALL, tiles};
use crate::setup::{PLAIN, each, near_and_far, pairs};
use crate::stage::Stage;

on_every_host!(
    a_group_keeps_its_shape_for_the_price_of_one_search,
    an_impossible_group_is_refused_and_nobody_moves,
);

impl<H: Host> Stage<H> {
    /// Spawns agents, and puts them on the board.
    fn squad(&mut self, places: impl IntoIterator<Item = Tile>) -> Range<usize> {
        let first = self.members.len();
        places.into_iter().for_each(|it| _ = self.spawn(it, 1.0));
        self.tick();
        first..self.members.len()
    }

    pub(super) fn march(&mut self, squad: impl IntoIterator<Item = usize>, click: Tile) {
        let members = Vec::from_iter(squad.into_iter().map(|it| self.entity(it)));
        self.agents
            .order_group(&members, self.coord(click))
            .unwrap();
    }

    /// Ticks until all have stopped, each with one report of this kind, and returns their tiles.
    #[track_caller]
    fn ends(&mut self, squad: Range<usize>, ticks: u32, kind: fn(EventKind) -> bool) -> Vec<Tile> {
        self.ticks(ticks);
        self.validate();
        for agent in squad.clone() {
            let mut news = self.news(agent);
            news.retain(|&it| it != EventKind::Blocked);
            assert!(matches!(news[..], [it] if kind(it)), "{agent}: {news:?}");
            assert_eq!(self.status(agent), Status::Arrived);
        }
        squad.map(|it| self.at(it)).collect()
    }
}

fn a_group_keeps_its_shape_for_the_price_of_one_search<H: Host>() {
    let wedge = [[5, 5], [4, 3], [4, 7], [6, 4], [6, 6], [3, 5], [7, 5]];
    each(near_and_far(), |setup| {
        let mut stage = Stage::<H>::new(&rubble([80, 40], 0, 1), setup);
        let squad = stage.squad(wedge);
        stage.march(squad.clone(), [70, 30]);
        stage.tick();
        assert_eq!(stage.agents.stats().searches, 1);
        assert!(squad.clone().all(|it| stage.status(it).has_route()));
        let ends = stage.ends(squad, 160 + setup.slack(), is_arrival);
        assert_eq!(ends, wedge.map(|[x, y]| [x + 65, y + 25]));
    });
}

#[test]
fn nobody_ends_on_the_wrong_side_of_a_wall() {
    each(pairs(near_and_far(), [39, 41]), |(setup, x)| {
        let mut stage = Stage::<Micro>::new(&Land::divided([60, 30], 40, &[12]), setup);
        let squad = stage.squad(tiles([2, 2], [6, 5]));
        stage.march(squad.clone(), [x, 14]);
        let ends = stage.ends(squad, 200 + setup.slack(), is_arrival);
        let is_right = |it: &Tile| (it[0] - 40).signum() == x - 40 && it[0].abs_diff(x) <= 7;
        assert!(ends.iter().all(is_right), "{ends:?}");
    });
}

#[test]
fn a_group_that_cannot_reach_the_click_gathers_as_near_as_it_can() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::divided([60, 30], 40, &[]), setup);
        let (outside, inside) = (stage.squad(tiles([2, 2], [3, 3])), stage.squad([[58, 0]]));
        stage.march(stage.everyone(), [50, 14]);
        let ends = stage.ends(outside, 100 + setup.slack(), is_shortfall);
        let is_near = |it: &Tile| it[0] >= 36 && it[1].abs_diff(14) <= 3;
        assert!(ends.iter().all(is_near), "{ends:?}");
        assert_eq!(stage.ends(inside, 0, is_arrival), [[50, 14]]);
    });
}

#[test]
fn a_scattered_group_closes_ranks_among_rubble() {
    each(pairs(near_and_far(), 0..3), |(setup, seed)| {
        let land = rubble([50, 40], 15, seed);
        let mut places = land.shuffled(seed);
        let (click, steps) = (places[0], steps_from(&land, setup.moves, places[0]));
        places.retain(|it| steps.contains_key(it));
        let mut stage = Stage::<Micro>::new(&land, setup);
        let squad = stage.squad(places[..16].to_vec());
        stage.march(squad.clone(), click);
        let ends = stage.ends(squad, 200 + setup.slack(), is_arrival);
        assert!(ends.iter().all(|it| steps[it] <= 14), "{ends:?}");
    });
}

#[test]
fn two_groups_sent_to_one_place_share_no_tile_and_mind_new_walls() {
    let mut stage = Stage::<Micro>::new(&Land::open([60, 30]), PLAIN);
    let squads = [2, 20].map(|y| stage.squad(tiles([2, y], [3, 3])));
    squads.into_iter().for_each(|it| stage.march(it, [50, 14]));
    stage.ticks(5);
    stage.edit([51, 14], WALL);
    let ends = stage.ends(stage.everyone(), 100, is_arrival);
    assert_eq!(BTreeSet::from_iter(ends).len(), 18);
}

#[test]
fn a_group_outlives_its_leader_and_a_save() {
    let settings = AgentSettings::new().budget(200);
    each(0..12, |ticks| {
        let mut stage = Stage::<Micro>::with(&rubble([50, 20], 0, 1), PLAIN, settings.clone());
        let squad = stage.squad([[3, 3], [2, 3], [4, 3], [3, 2], [3, 4]]);
        stage.march(squad, [45, 15]);
        stage.ticks(ticks);
        stage.despawn(0);
        stage.reloaded().ends(1..5, 150, is_arrival);
    });
}

fn an_impossible_group_is_refused_and_nobody_moves<H: Host>() {
    let mut stage = Stage::<H>::new(&Land::open([20, 9]), PLAIN);
    let squad = stage.squad(tiles([0, 0], [3, 1]));
    let prop = stage.prop([9, 0], 0);
    let [here, parked, abroad, prop] = [0, 1, 2, prop].map(|it| stage.entity(it));
    let realm = stage
        .sim
        .add_realm(Grid::flat([0.0; 2], [9.0; 2], 4.0).unwrap());
    stage.sim.transfer(abroad, realm).unwrap();
    stage.agents.park(parked).unwrap();
    stage.tick();
    let mut order = |members: &[_], click: Tile| stage.agents.order_group(members, click);
    let bits = H::Storage::to_bits;
    assert_eq!(order(&[], [9, 5]), Err(AgentError::EmptyGroup));
    let outside = Refusal::OutOfBounds([20, 5].into());
    assert_eq!(order(&[here], [20, 5]), Err(outside.into()));
    let not_an_agent = AgentError::NotAnAgent(bits(prop));
    assert_eq!(order(&[here, prop], [9, 5]), Err(not_an_agent));
    for other in [parked, abroad] {
        let off_board = AgentError::OffBoard(bits(other));
        assert_eq!(order(&[here, other], [9, 5]), Err(off_board));
    }
    stage.ticks(3);
    assert_eq!(stage.status(squad.start), Status::Idle);
}
