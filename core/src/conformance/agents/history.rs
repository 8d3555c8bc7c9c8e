//! Seeded random histories, checked against rules that need no knowledge of the engine.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;

use super::rule::Rule;
use super::stage::{Ground, Stage, Toll, Wall, Water, centre, field, swimmer};
use super::{Entity, Host, checks};
use crate::agent::{Agent, AgentSettings, ClassId, EventKind, Status};
use crate::conformance::rig::Rig;
use crate::path::{Goal, Moves};
use crate::sim::{Settings, Sweep};
use crate::space::Grid;
use crate::tier::{Sleep, Tier, Zone};
use crate::tile::{Coord, World};

checks!(
    random_histories_keep_the_rules,
    neither_layout_nor_reads_change_a_result,
);

fn random_histories_keep_the_rules<H: Host>() {
    (0..24).for_each(|seed| _ = play::<H>(seed, seed % 5 < 2));
}

fn neither_layout_nor_reads_change_a_result<H: Host>() {
    for seed in 50..58 {
        assert_eq!(play::<H>(seed, false), play::<H>(seed, true), "seed {seed}");
    }
}

const SIZE: [u32; 3] = [23, 18, 1];

/// What the game knows of one of its agents.
pub struct Member<H: Host> {
    pub entity: Entity<H>,
    swims: bool,
    speed: f32,
    goal: Option<Goal>,
    /// Whether it may still report an arrival at that goal.
    is_due: bool,
}

/// The game's side of a history.
pub struct Game<H: Host> {
    seed: u64,
    rng: Rng,
    pub members: Vec<Member<H>>,
}

/// An empty stage with the settings of a seed.
pub fn stage<H: Host>(seed: u64, tiles: World<Ground>) -> Stage<H> {
    let sweep = [Sweep::Off, Sweep::All][seed as usize / 4 % 2];
    let settings = Settings::new(sweep).sleep(Sleep::after(3));
    let rig = Rig::on(Grid::flat([0.0; 2], [24.0; 2], 4.0).unwrap(), settings);
    let settings = AgentSettings::new()
        .swaps(swaps(seed))
        .step_aside(!seed.is_multiple_of(5))
        .budget([60, 400, 100_000][seed as usize % 3])
        .patience(4)
        .every(Tier::Coarse, 7)
        .freeze(Tier::Dormant);
    let moves = [Moves::Four, Moves::Eight][seed as usize % 2];
    let mut stage = Stage::on(rig, tiles, moves, settings);
    stage.agents.add_class(&stage.tiles, swimmer()).unwrap();
    stage
}

fn agent(swims: bool, speed: f32) -> Agent {
    let agent = Agent::new().with_class(ClassId::new(swims.into()));
    agent.with_speed(speed).unwrap()
}

fn swaps(seed: u64) -> bool {
    seed % 4 < 2
}

pub fn begin<H: Host>(seed: u64) -> (Stage<H>, Game<H>) {
    let (mut rng, mut tiles) = (Rng::with_seed(seed), field(SIZE));
    for tile in tiles.shape().bounds().tiles() {
        tiles.set::<Wall>(tile, rng.u32(..6) == 0).unwrap();
        tiles.set::<Water>(tile, rng.u32(..16) == 0).unwrap();
        tiles.set::<Toll>(tile, rng.u8(1..4)).unwrap();
    }
    let members = Vec::new();
    (stage(seed, tiles), Game { seed, rng, members })
}

pub fn play<H: Host>(seed: u64, noisy: bool) -> u64 {
    let (mut stage, mut game) = begin::<H>(seed);
    let (mut noise, mut digest) = (Rng::with_seed(!seed), DefaultHasher::new());
    for _ in 0..120 {
        game.act(&mut stage);
        if noisy {
            game.meddle(&mut stage, &mut noise);
        }
        game.tick(&mut stage).hash(&mut digest);
    }
    // Left in peace, everyone learns the truth about their goal.
    stage.rig.sim.tiers().reset(Tier::Full);
    for _ in 0..60 {
        game.tick(&mut stage).hash(&mut digest);
    }
    game.check_verdicts(&stage);
    super::save::save(&mut stage).hash(&mut digest);
    digest.finish()
}

impl<H: Host> Game<H> {
    fn tile(&mut self) -> Coord {
        let [x, y] = [0, 1].map(|axis| self.rng.u32(..SIZE[axis]) as i32);
        Coord::flat(x, y)
    }

    fn goal(&mut self) -> Goal {
        match self.rng.u32(..8) {
            0 => Goal::beside(self.tile()),
            1 => Goal::nearest([(); 3].map(|()| self.tile())),
            2 | 3 => Goal::nearest([[2, 2], [20, 3], [11, 16]]),
            _ => self.tile().into(),
        }
    }

    /// Whatever a game might do between two ticks.
    pub fn act(&mut self, stage: &mut Stage<H>) {
        let mut births = BTreeSet::new();
        let is_burst = self.rng.u32(..20) == 0;
        let count = if self.members.is_empty() { 60 } else { 10 };
        for _ in 0..self.rng.u32(..count) {
            let (tile, goal) = (self.tile(), self.goal());
            let pick = self.rng.u32(..) as usize % self.members.len().max(1);
            let action = self.rng.u32(..24);
            let (swims, speed) = (self.rng.u32(..3) == 0, self.rng.u8(..8));
            let speed = *[0.3, 2.5].get(usize::from(speed)).unwrap_or(&1.0);
            let agent = agent(swims, speed);
            let is_birth = self.members.len() < 30 || action < 2;
            let Some(member) = self.members.get_mut(pick).filter(|_| !is_birth) else {
                // Equal agents on one point have no order that is the same on every host.
                if births.insert(tile) {
                    self.members.push(Member {
                        entity: stage.spawn_as(tile, agent),
                        swims,
                        speed,
                        goal: None,
                        is_due: false,
                    });
                }
                continue;
            };
            let (entity, world) = (member.entity, &mut stage.rig.world);
            match action {
                2 => H::despawn(world, self.members.remove(pick).entity),
                3 => {
                    (member.swims, member.speed) = (swims, speed);
                    H::set_agent(world, entity, Some(agent));
                }
                4 => {
                    (member.goal, member.is_due) = (None, false);
                    H::set_destination(world, entity, None);
                }
                5 => _ = stage.agents.park(entity),
                6..9 => _ = stage.agents.place(&stage.tiles, entity, tile),
                9 => _ = stage.agents.reserve(tile, Some(entity).filter(|_| swims)),
                10 => {
                    let first = stage.agents.reservations().next();
                    first.inspect(|it| _ = stage.agents.release(it.0));
                }
                11 | 12 => stage.build(tile, swims),
                13 => stage.tiles.set::<Toll>(tile, self.rng.u8(1..9)).unwrap(),
                14 => {
                    let near = Zone::sphere([tile.x as f32, tile.y as f32], 6.0).unwrap();
                    let tiers = stage.rig.sim.tiers();
                    tiers.reset(Tier::ALL[pick % 4]).promote(near, Tier::Full);
                }
                15 => member.send(stage, member.goal.clone().unwrap_or(goal)),
                _ => member.send(stage, goal),
            }
        }
        for pick in 0..self.members.len() * usize::from(is_burst) {
            let goal = self.goal();
            self.members[pick].send(stage, goal);
        }
    }

    /// Whatever must not matter: other entities, archetypes, and questions.
    fn meddle(&self, stage: &mut Stage<H>, noise: &mut Rng) {
        let decoys = [(); 3].map(|()| H::spawn(&mut stage.rig.world, centre([1, 1])));
        for decoy in decoys.into_iter().filter(|_| noise.u32(..8) > 0) {
            H::despawn(&mut stage.rig.world, decoy);
        }
        if let Some(member) = noise.choice(&self.members) {
            H::set_ballast(&mut stage.rig.world, member.entity, noise.bool());
        }
        let Rig { sim, world } = &mut stage.rig;
        stage.agents.validate(sim, world, &stage.tiles).unwrap();
        if noise.u32(..8) == 0 {
            super::save::save(stage);
        }
        let paths = stage.agents.pathfinder(ClassId::new(noise.u8(..2)));
        let [from, to] = [(); 2].map(|()| [noise.i32(0..23), noise.i32(0..18)]);
        paths.unwrap().find(&stage.tiles, from, to).unwrap();
    }

    /// Runs a tick, checks each agent's move and events, and returns a hash of what happened.
    pub fn tick(&mut self, stage: &mut Stage<H>) -> u64 {
        let tile = |stage: &Stage<H>, entity| stage.agents.tile(entity).ok().flatten();
        let before: Vec<_> = (self.members.iter())
            .map(|it| (tile(stage, it.entity), stage.rig.sim.locate(it.entity)))
            .collect();
        let (report, mut digest) = (stage.tick(), DefaultHasher::new());
        assert_eq!(stage.agents.stats().agents, self.members.len());
        (report.moved, report.planned, report.work).hash(&mut digest);
        let (diagonal, mut steps) = (self.seed % 2 == 1, BTreeSet::new());
        for (member, (from, was)) in self.members.iter_mut().zip(before) {
            let (entity, news) = (member.entity, stage.news(member.entity));
            let (to, place) = (tile(stage, entity), stage.rig.sim.locate(entity).unwrap());
            let id = stage.rig.sim.id(entity).unwrap();
            (id, to, stage.status(entity), format!("{news:?}{place:?}")).hash(&mut digest);
            assert_eq!(stage.agents.goal(entity), Ok(member.goal.as_ref()));
            let rule = Rule::new(&stage.tiles, member.swims, diagonal);
            assert!(to.is_none_or(|to| rule.is_open(to)), "{id} on {to:?}");
            for kind in &news {
                if let EventKind::Arrived(tile) = kind {
                    assert!(std::mem::take(&mut member.is_due), "{id} arrived twice");
                    assert!(rule.meets(member.goal.as_ref().unwrap(), *tile));
                }
            }
            let is_displaced = |it: &EventKind| matches!(it, EventKind::Displaced { .. });
            let Some((from, to)) = from.zip(to).filter(|_| !news.iter().any(is_displaced)) else {
                continue;
            };
            if from == to {
                continue;
            }
            let distance = rule.steps(from, |it| it == to).expect("it crossed no wall");
            let tiers = [was.ok().flatten(), place].map(|it| it.map(|it| it.tier));
            if tiers == [Some(Tier::Full); 2] {
                assert!(distance <= member.speed.ceil() as u32, "{id} is too fast");
                if member.speed <= 1.0 && !swaps(self.seed) {
                    assert!(!steps.contains(&(to, from)), "{id} swapped");
                    steps.insert((from, to));
                }
            }
        }
        digest.finish()
    }

    fn check_verdicts(&self, stage: &Stage<H>) {
        for member in &self.members {
            let (tile, status) = (
                stage.agents.tile(member.entity),
                stage.status(member.entity),
            );
            let Some((tile, goal)) = tile.unwrap().zip(member.goal.as_ref()) else {
                assert!(matches!(status, Status::Idle | Status::Parked));
                continue;
            };
            let rule = Rule::new(&stage.tiles, member.swims, self.seed % 2 == 1);
            let is_reachable = rule.steps(tile, |it| rule.meets(goal, it)).is_some();
            match status {
                Status::Arrived => assert!(!member.is_due),
                Status::Planning => assert!(stage.agents.stats().backlog > 0),
                _ => assert_eq!(status.has_route(), is_reachable, "{status} on {tile}"),
            }
        }
    }
}

impl<H: Host> Member<H> {
    /// Spawns on another stage one that no tick has seen.
    pub fn respawn(&self, old: &Stage<H>, new: &mut Stage<H>) -> Entity<H> {
        let position = H::position_of(&old.rig.world, self.entity).unwrap();
        let tile = old.agents.tile_under(position).unwrap();
        let entity = new.spawn_as(tile, agent(self.swims, self.speed));
        self.goal.iter().for_each(|goal| new.send(entity, goal));
        entity
    }

    fn send(&mut self, stage: &mut Stage<H>, goal: Goal) {
        stage.send(self.entity, &goal);
        (self.goal, self.is_due) = (Some(goal), true);
    }
}
