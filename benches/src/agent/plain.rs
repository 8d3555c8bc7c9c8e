//! The baseline: walk a stored route, and wait where a tile is taken.

use tierra::tile::Coord;

use super::{Crowd, Host, PlainLoop};
use crate::tier::{Entity, Pos, World};

/// A byte per tile.
#[derive(Debug)]
pub struct Occupancy {
    taken: Vec<bool>,
    width: usize,
    /// The steps so far.
    pub steps: usize,
}

/// So many steps in one direction.
type Run = ([i8; 2], u16);

/// A route as straight runs, as the agents store theirs, with the present one at hand.
#[derive(Debug)]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
pub struct Walker {
    runs: Box<[Run]>,
    next: u32,
    run: Run,
    tile: [i16; 2],
}

impl Walker {
    fn new(tile: Coord, route: impl Iterator<Item = Coord>) -> Self {
        let (mut at, mut runs) = (tile, Vec::<Run>::new());
        for target in route {
            // An agent in a lane beside its route is a few steps from the first tile.
            while at != target {
                let way = [target.x - at.x, target.y - at.y].map(|it| it.signum() as i8);
                at = at.offset([way[0].into(), way[1].into(), 0]);
                match runs.last_mut() {
                    Some(run) if run.0 == way => run.1 += 1,
                    _ => runs.push((way, 1)),
                }
            }
        }
        Self {
            run: runs.first().copied().unwrap_or_default(),
            runs: runs.into(),
            next: 1,
            tile: [tile.x as i16, tile.y as i16],
        }
    }

    /// Takes the next tile if it is free. At the end of the route, that is the walker's own.
    #[inline]
    pub fn step(&mut self, pos: &mut Pos, board: &mut Occupancy) {
        let to = [0, 1].map(|axis| self.tile[axis] + i16::from(self.run.0[axis]));
        let [old, new] = [self.tile, to].map(|[x, y]| y as usize * board.width + x as usize);
        if !board.taken[new] {
            (board.taken[old], board.taken[new]) = (false, true);
            (self.tile, pos.0) = (to, to.map(|it| f32::from(it) + 0.5));
            board.steps += 1;
            self.run.1 -= 1;
            if self.run.1 == 0 {
                self.run = self
                    .runs
                    .get(self.next as usize)
                    .copied()
                    .unwrap_or_default();
                self.next += 1;
            }
        }
    }
}

/// A world of walkers that stand where a crowd's agents do, with their routes.
pub struct Plain<H: Host> {
    step: PlainLoop<H>,
    _host: H,
    world: World<H>,
    walkers: Vec<Entity<H>>,
    /// Who stands where.
    pub board: Occupancy,
}

impl<H: Host> Plain<H> {
    /// Copies the crowd as it is now.
    pub fn new(crowd: &Crowd<H>) -> Self {
        let (_host, mut world) = H::create();
        let [width, height] = crowd.site.size().map(|it| it as usize);
        let mut taken = vec![false; width * height];
        let walkers = crowd.members.iter().map(|&entity| {
            let tile = crowd.agents.tile(entity).unwrap().expect("it has a tile");
            taken[tile.y as usize * width + tile.x as usize] = true;
            let walker = Walker::new(tile, crowd.agents.route(entity).unwrap());
            H::spawn_walker(&mut world, Pos(crowd.agents.centre_of(tile)), walker)
        });
        Self {
            walkers: walkers.collect(),
            step: H::plain_loop(&mut world),
            _host,
            world,
            board: Occupancy {
                taken,
                width,
                steps: 0,
            },
        }
    }

    /// One tick.
    pub fn tick(&mut self) {
        (self.step)(&mut self.world, &mut self.board);
    }

    /// Every walker's position, in the order of the crowd's members.
    pub fn positions(&self) -> impl Iterator<Item = [f32; 2]> {
        self.walkers.iter().map(|&it| H::position(&self.world, it))
    }
}

impl<H: Host> std::fmt::Debug for Plain<H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Plain").finish_non_exhaustive()
    }
}
