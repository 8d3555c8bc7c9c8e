//! Path agents inside `world.progress()`.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tierra::agent::Refusal;
use tierra::flecs::AgentsFailed;
use tierra::path::{Goal, MovementClass, Moves, Passable};
use tierra::tile::{self, Coord, schema, shape};

use crate::scene::*;

schema! { struct Terrain { Wall: bool } }

type Log<T> = Rc<RefCell<Vec<T>>>;

struct Game {
    navigation: Navigation<Terrain, Pos>,
    events: Log<(Entity, EventKind)>,
    world: World,
}

impl Game {
    fn on(world: World) -> Self {
        let tiles = tile::World::dense(shape!([16, 16], [8, 8])).unwrap();
        let (mut sim, _) = sim_in(Tier::Full);
        let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
        let agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new()).unwrap();
        Simulation::install(&world, sim).unwrap();
        let navigation = Navigation::install(&world, agents, tiles).unwrap();
        let events = Log::default();
        let log = events.clone();
        let mut observer = world.observer::<AgentEvent, ()>();
        observer.with(Agent::id()).each_iter(move |it, row, ()| {
            assert_eq!(it.entity(row).id(), it.param().entity);
            log.borrow_mut().push((it.param().entity, it.param().kind));
        });
        Self {
            navigation,
            events,
            world,
        }
    }

    fn new() -> Self {
        Self::on(World::new())
    }

    fn spawn(&self, tile: [i32; 2]) -> EntityView<'_> {
        let at = Pos(tile.map(|it| it as f32 + 0.5));
        self.world.entity().set(at).set(Agent::new())
    }

    fn run(&self, frames: u32) -> Vec<(Entity, EventKind)> {
        (0..frames).for_each(|_| _ = self.world.progress_time(0.1));
        self.events.take()
    }

    fn at(&self, tile: [i32; 2]) -> Option<Entity> {
        self.navigation.read().unwrap().at(tile)
    }
}

fn status(entity: EntityView<'_>) -> Option<Status> {
    entity.try_cloned::<&AgentStatus>().map(|it| it.get())
}

fn arrival(entity: EntityView<'_>, x: i32, y: i32) -> [(Entity, EventKind); 1] {
    [(*entity, EventKind::Arrived(Coord::from([x, y])))]
}

#[test]
fn observers_see_real_changes_only() {
    let game = Game::new();
    let walker = game.spawn([0, 0]).set(Destination::new([3, 0]));
    game.spawn([0, 9]);
    let (steps, statuses) = (Log::default(), Log::default());
    let log = steps.clone();
    let mut observer = game.world.observer::<flecs::OnSet, &Pos>();
    // It moves rows about, as the writes go on.
    observer.each_entity(move |entity, at| {
        log.borrow_mut().push(at.0[0]);
        entity.add(Frozen);
    });
    let log = statuses.clone();
    let mut observer = game.world.observer::<flecs::OnSet, &AgentStatus>();
    observer.each(move |status| log.borrow_mut().push(status.get()));

    assert_eq!(game.run(10), arrival(walker, 3, 0));
    assert_eq!(steps.take(), [1.5, 2.5, 3.5]);
    assert_eq!(
        statuses.take(),
        [Status::Following, Status::Idle, Status::Arrived]
    );
}

#[test]
fn change_detection_sees_steps() {
    let game = Game::new();
    game.spawn([0, 0]).set(Destination::new([6, 0]));
    let query = game.world.query::<&Pos>().detect_changes().build();
    for (frames, changed) in [(4, true), (1, true), (4, true), (4, false)] {
        game.run(frames);
        assert_eq!(query.is_changed(), changed);
        query.run(|mut it| while it.next() {});
    }
}

#[test]
fn deferred_orders_take_effect() {
    let game = Game::new();
    let walkers = [0, 2, 4].map(|y| game.spawn([0, y]).set(Destination::new([15, y])));
    game.run(2);
    game.world.defer(|| {
        walkers[0].destruct();
        walkers[1].set(Destination::new([2, 3]));
        walkers[2].remove(Destination::id());
    });
    assert_eq!(game.run(1), arrival(walkers[1], 2, 3));
    assert_eq!(
        (game.at([2, 0]), status(walkers[2])),
        (None, Some(Status::Idle))
    );

    walkers[1].get::<&mut Destination>(|goal| *goal = Destination::new([3, 3]));
    walkers[2].remove(Agent::id());
    assert_eq!(game.run(1), arrival(walkers[1], 3, 3));
    assert_eq!((game.at([2, 4]), status(walkers[2])), (None, None));
}

#[test]
fn a_paused_game_places_and_frees_tiles() {
    let game = Game::new();
    game.world.set_time_scale(0.0);
    let walkers = [0, 1, 2, 3].map(|y| game.spawn([0, y]).set(Destination::new([9, y])));
    game.run(3);
    walkers[0].destruct();
    walkers[1].clear();
    game.run(1);
    let expected = [None, None, Some(*walkers[2]), Some(*walkers[3])];
    assert_eq!([0, 1, 2, 3].map(|y| game.at([0, y])), expected);
}

#[test]
fn an_observer_of_an_arrival_can_borrow_the_handles() {
    let game = Game::new();
    let walker = game.spawn([0, 0]).set(Destination::new([1, 0]));
    let navigation = game.navigation.clone();
    let mut observer = game.world.observer::<AgentEvent, ()>();
    observer.with(flecs::Any::ID).each_iter(move |it, row, ()| {
        let entity = it.entity(row);
        let tiles = navigation.tiles().unwrap();
        navigation
            .write()
            .unwrap()
            .place(&tiles, entity.id(), [7, 7])
            .unwrap();
        entity.remove(Destination::id());
    });
    game.run(3);
    assert_eq!(walker.cloned::<&Pos>(), Pos([7.5; 2]));
}

#[test]
fn a_disabled_agent_frees_its_tile_and_goes_on_later() {
    let game = Game::new();
    let walker = game.spawn([0, 0]).set(Destination::new([9, 0]));
    (0..16).for_each(|x| _ = game.spawn([x, 9]));
    game.run(3);
    walker.disable_self();
    game.run(1);
    assert_eq!(
        (game.at([3, 0]), status(walker)),
        (None, Some(Status::Parked))
    );
    walker.enable_self();
    assert_eq!(game.run(7), arrival(walker, 9, 0));
}

#[test]
fn instances_of_a_prefab_walk_and_leave_it_alone() {
    let world = World::new();
    world
        .component::<Pos>()
        .add((flecs::OnInstantiate::ID, flecs::Inherit::ID));
    let game = Game::on(world);
    let prefab = game.world.prefab().set(Pos([0.5; 2]));
    prefab.set(Agent::new()).set(Destination::new([2, 0]));
    let instance = game.world.entity().is_a(prefab);
    assert_eq!(game.run(4), arrival(instance, 2, 0));
    assert_eq!(instance.cloned::<&Pos>(), Pos([2.5, 0.5]));
    assert_eq!(
        (prefab.cloned::<&Pos>(), status(prefab)),
        (Pos([0.5; 2]), None)
    );
}

#[test]
fn a_sparse_position_is_written() {
    let world = World::new();
    world.component::<Pos>().add_trait::<flecs::Sparse>();
    let game = Game::on(world);
    let walker = game.spawn([0, 0]).set(Destination::new([0, 3]));
    assert_eq!(game.run(4), arrival(walker, 0, 3));
    assert_eq!(walker.cloned::<&Pos>(), Pos([0.5, 3.5]));
}

#[test]
fn a_duplicate_is_an_agent_of_its_own() {
    let world = World::new();
    let game = Game::on(world);
    let original = game.spawn([0, 0]).set(Destination::new([1, 0]));
    game.run(3);
    let [twin, moved] = [(); 2].map(|()| original.duplicate(true));
    moved.set(Pos([9.5, 0.5]));
    let events = game.run(1);
    assert!(matches!(events[..], [(who, EventKind::Refused(Refusal::Taken(..)))] if who == *twin));
    assert_eq!(
        [twin, moved].map(status),
        [Status::Parked, Status::Following].map(Some)
    );
    twin.destruct();
    game.run(1);
    assert_eq!(game.at([1, 0]), Some(*original));
    assert_eq!(game.navigation.read().unwrap().stats().agents, 2);
}

#[test]
fn a_borrow_across_a_frame_is_reported() {
    let game = Game::new();
    let failures = Log::default();
    let log = failures.clone();
    let mut observer = game.world.observer::<AgentsFailed, ()>();
    observer.with(flecs::Any::ID).each_iter(move |it, _, ()| {
        log.borrow_mut().push(it.param().0.to_string());
    });
    let walker = game.spawn([0, 0]).set(Destination::new([1, 0]));
    let tiles = game.navigation.tiles_mut().unwrap();
    assert_eq!(game.run(1), []);
    assert!(failures.take()[0].contains("borrowed"));
    drop(tiles);
    assert_eq!(game.run(2), arrival(walker, 1, 0));
}

#[test]
fn of_a_deferred_remove_and_set_the_later_wins() {
    let game = Game::new();
    let [sent, stopped] = [0, 2].map(|y| game.spawn([0, y]).set(Destination::new([9, y])));
    // Before the first tick, after one, and twice between two.
    for (frames, x) in [(1, 5), (0, 4), (0, 3)] {
        game.world.defer(|| {
            sent.remove(Destination::id()).set(Destination::new([x, 0]));
            sent.remove(Agent::id()).set(Agent::new());
            stopped
                .set(Destination::new([x, 2]))
                .remove(Destination::id());
        });
        game.run(frames);
    }
    assert_eq!(game.run(5), arrival(sent, 3, 0));
    assert_eq!(status(stopped), Some(Status::Idle));
}

#[test]
fn every_way_to_lose_a_destination_frees_it() {
    type Way = fn(EntityView<'_>, &dyn Fn() -> Destination);
    let ways: [Way; 7] = [
        |it, goal| _ = it.set(goal()).remove(Destination::id()),
        |it, goal| it.set(goal()).set(goal()).clear(),
        |it, goal| it.set(goal()).add(Frozen).destruct(),
        |it, goal| it.set(goal()).duplicate(true).destruct(),
        |it, goal| _ = it.set(goal()).remove(Destination::id()).set(goal()),
        |it, goal| _ = it.is_a(it.world().prefab()).set(goal()).set(goal()),
        |it, goal| it.set(goal()).world().remove_all(Destination::id()),
    ];
    let tiles: Arc<[Coord]> = Arc::new([Coord::flat(1, 1)]);
    let goal = || Destination::new(Goal::Nearest(tiles.clone()));
    for (way, deferred) in (0..ways.len()).flat_map(|way| [(way, false), (way, true)]) {
        let world = World::new();
        // A row at the end of its table leaves in another way than one before it.
        let entities = [(); 3].map(|()| world.entity().set(Destination::new([0, 0])));
        for entity in entities.into_iter().chain([world.entity()]) {
            match deferred {
                true => world.defer(|| ways[way](entity, &goal)),
                false => ways[way](entity, &goal),
            }
        }
        world.remove_all(Destination::id());
        assert_eq!(
            Arc::strong_count(&tiles),
            1,
            "way {way}, deferred: {deferred}"
        );
    }

    // flecs overwrites the default without dropping it, so that must not be an allocation.
    let defaults = [(); 2].map(|()| Destination::default());
    let [Goal::Nearest(a), Goal::Nearest(b)] = defaults.each_ref().map(|it| it.goal()) else {
        panic!("the default is an empty set");
    };
    assert!(Arc::ptr_eq(a, b));
}

#[test]
fn a_game_can_have_hooks_of_its_own() {
    let (world, calls) = (World::new(), Log::default());
    let (sets, adds) = (calls.clone(), calls.clone());
    world
        .component::<Destination>()
        .on_set(move |_, _| sets.borrow_mut().push("set"));
    world
        .component::<Track>()
        .on_add(move |_, _| adds.borrow_mut().push("add"));
    let game = Game::on(world);
    let walker = game
        .spawn([0, 0])
        .set(Destination::new([9, 0]))
        .add(Track::id());
    game.world.defer(|| {
        _ = walker
            .remove(Destination::id())
            .set(Destination::new([1, 0]))
    });
    assert_eq!(game.run(2), arrival(walker, 1, 0));
    assert_eq!(calls.take()[..2], ["set", "add"]);
}

#[test]
#[cfg(feature = "serde")]
fn a_world_that_progresses_is_rewound_between_frames() {
    use tierra::rollback::{Checksums, Parts, Snapshots};

    type Body<'a, R> = &'a mut dyn FnMut(Parts<'_, tierra::flecs::Storage<Pos>>) -> R;
    fn with_parts<R>(game: &Game, body: Body<'_, R>) -> R {
        let (world, simulation) = (
            &mut game.world.clone(),
            Simulation::<Pos>::of(&game.world).unwrap(),
        );
        let (agents, tiles) = (game.navigation.write(), game.navigation.tiles_mut());
        let sim = &mut *simulation.write().unwrap();
        body(Parts::new(world, sim).agents(&mut *agents.unwrap(), &mut *tiles.unwrap()))
    }

    let (game, mut ring) = (Game::on(World::new()), Snapshots::new(1).unwrap());
    let play = || {
        (0..3).for_each(|_| _ = game.world.progress_time(0.1));
        with_parts(&game, &mut |it| Checksums::new().checksum(it).unwrap())
    };
    let scout = game.world.entity().set(Pos([0.5; 2])).set(Agent::new());
    scout.set(Destination::new([12, 0]));
    let before = play();
    with_parts(&game, &mut |it| ring.take(0, it).unwrap());
    let (at, after) = (scout.get::<&Pos>(|it| it.0), play());
    assert_ne!(after, before);
    scout.set(Pos(at));
    with_parts(&game, &mut |it| ring.rewind(0, it, []).unwrap());
    assert_eq!(play(), after);
}
