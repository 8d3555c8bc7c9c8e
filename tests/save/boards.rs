//! Saving and loading the agents of many realms in one call.

use std::path::PathBuf;

use tierra::hecs::hecs::World;
use tierra::hecs::{Boards, Saver, prelude::*};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::save::SaveError;
use tierra::tile::{self, Coord, MemoryStore, Shape, schema};

schema! { struct Terrain { Wall: bool } }

type Pos = [f32; 2];

struct Dungeon {
    world: World,
    sim: Sim<Pos>,
    boards: Boards<Terrain, Pos>,
}

fn saver() -> Saver<Pos> {
    Saver::new("test/1").component::<Pos>("position")
}

fn file(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("boards-{name}.tierra"))
}

fn grid() -> Grid {
    Grid::flat([0.0; 2], [32.0; 2], 4.0).unwrap()
}

fn shape(side: u32) -> Shape {
    Shape::new([side, side, 1], [4, 4, 1]).unwrap()
}

impl Dungeon {
    /// A floor of each size, with a wall of its own and an agent on its way round that.
    fn new(sides: &[u32]) -> Self {
        let (mut world, mut sim) = (World::new(), Sim::new(grid(), Sweep::Off).unwrap());
        let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
        let mut boards = Boards::new(class, AgentSettings::new());
        for (floor, &side) in (0..).zip(sides) {
            let realm = if floor == 0 {
                RealmId::MAIN
            } else {
                sim.add_realm(grid())
            };
            let mut tiles = tile::World::dense(shape(side)).unwrap();
            tiles.set::<Wall>([3 + floor, 0], true).unwrap();
            boards.add(&mut sim, realm, tiles).unwrap();
            let (track, goal) = (Track(Tracking::new().realm(realm)), [side as i32 - 1, 0]);
            world.spawn(([0.5_f32, 0.5], track, Agent::new(), Destination::new(goal)));
        }
        Self { world, sim, boards }
    }

    /// Where everybody is after each tick.
    fn run(&mut self, ticks: u32) -> Vec<(RealmId, EntityId, Option<Coord>)> {
        let mut trail = Vec::new();
        for _ in 0..ticks {
            self.sim.tick(&mut self.world, 0.1).unwrap();
            self.boards.tick(&mut self.sim, &mut self.world).unwrap();
            for (agents, _) in self.boards.iter() {
                let entry = |(id, entity)| (agents.realm(), id, agents.tile(entity).unwrap());
                trail.extend(agents.iter().map(entry));
            }
        }
        trail
    }

    fn save(&mut self, name: &str) {
        let Self { world, sim, boards } = self;
        saver().save(file(name), world, (sim, boards)).unwrap();
    }

    fn load(&mut self, name: &str) -> Result<(), SaveError> {
        saver().load(
            file(name),
            &mut self.world,
            (&mut self.sim, &mut self.boards),
        )
    }
}

#[test]
fn a_load_adds_drops_and_reshapes_floors() {
    let mut saved = Dungeon::new(&[12, 16, 20]);
    saved.run(2);
    let hero = saved.sim.entity(EntityId::new(0)).unwrap();
    saved.sim.transfer(hero, RealmId::new(2)).unwrap();
    saved.save("floors");
    let expected = saved.run(25);
    assert!(expected.contains(&(RealmId::new(2), EntityId::new(0), Some([11, 0].into()))));
    for sides in [&[][..], &[12], &[12, 8, 20, 8, 8]] {
        let mut loaded = Dungeon::new(sides);
        loaded.run(3);
        loaded.load("floors").unwrap();
        assert_eq!(loaded.run(25), expected, "over {sides:?}");
        assert_eq!(loaded.world.len(), 3);
    }
}

#[test]
fn a_load_that_fails_on_a_later_floor_changes_nothing() {
    let mut saved = Dungeon::new(&[12]);
    let mine = tile::World::sparse(shape(8), 1 << 20, MemoryStore::new()).unwrap();
    let realm = saved.sim.add_realm(grid());
    saved.boards.add(&mut saved.sim, realm, mine).unwrap();
    let (_, tiles) = saved.boards.get_mut(RealmId::MAIN).unwrap();
    tiles.set::<Wall>([7, 0], true).unwrap();
    saved.save("sparse");

    let [mut tried, mut plain] = [(); 2].map(|()| Dungeon::new(&[12, 16]));
    assert_eq!(tried.run(2), plain.run(2));
    assert!(matches!(tried.load("sparse"), Err(SaveError::Mismatch(_))));
    assert_eq!(tried.run(25), plain.run(25));
}

#[test]
fn a_save_that_would_leave_a_realm_out_is_refused() {
    let Dungeon { world, sim, boards } = &mut Dungeon::new(&[12, 16]);
    let (agents, tiles) = boards.get_mut(RealmId::MAIN).unwrap();
    let refused = saver().save(file("partial"), world, (sim, agents, tiles));
    assert!(matches!(refused, Err(SaveError::Mismatch(_))));
}
