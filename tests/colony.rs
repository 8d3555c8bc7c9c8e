//! The colony gives one result on every host and number of threads.

use std::collections::BTreeSet;
use std::path::Path;

use colony_sim::{Charter, Colony, Fence, Host, Role, Wall, town_for};
use tierra_support::cli::{Ecs, Outcome};
use tierra_support::movingai::{Map, Scenario};
use tierra_support::{Digest, town};

use colony_sim::hosts::{Job, run_on};

fn compiled_hosts() -> impl Iterator<Item = Ecs> {
    let hosts = [
        (Ecs::Micro, true),
        (Ecs::Hecs, cfg!(feature = "hecs")),
        (Ecs::Bevy, cfg!(feature = "bevy")),
        (Ecs::Flecs, cfg!(feature = "flecs")),
    ];
    hosts.into_iter().filter_map(|(ecs, on)| on.then_some(ecs))
}

fn default_colony<H: Host>(raids: bool) -> Outcome<Colony<H>> {
    let [width, height] = town_for(1500);
    Colony::new(Charter::haulers(&town(width, height, 1), 1500, 1, raids)?)
}

/// Runs the example's default colony with raids, or a saved one.
#[derive(Default)]
struct Run<'a> {
    ticks: u32,
    load: Option<&'a Path>,
    save: Option<&'a Path>,
}

impl Job<(u64, Digest)> for Run<'_> {
    fn run<H: Host>(self) -> Outcome<(u64, Digest)> {
        let mut colony = match self.load {
            Some(path) => Colony::<H>::load(path)?,
            None => default_colony(true)?,
        };
        for _ in 0..self.ticks {
            colony.tick(colony.roaming_camera())?;
        }
        self.save.map(|path| colony.save(path)).transpose()?;
        Ok((colony.arrivals(), colony.digest()?))
    }
}

#[test]
fn fifty_ticks_on_one_host_and_fifty_on_another_equal_a_hundred() -> Outcome {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("colony.save");
    let (file, hosts) = (Some(path.as_path()), Vec::from_iter(compiled_hosts()));
    let run = |ecs, ticks, load, save| run_on(ecs, Run { ticks, load, save });
    let expected = run(Ecs::Micro, 100, None, None)?;
    for (&first, &second) in hosts.iter().zip(hosts.iter().cycle().skip(1)) {
        assert_ne!(run(first, 50, None, file)?, expected);
        assert_eq!(
            run(second, 50, file, None)?,
            expected,
            "{first}, then {second}"
        );
    }
    Ok(())
}

#[test]
fn every_host_and_thread_count_gives_one_digest() {
    let on = |ecs, threads, ticks| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| {
            run_on(
                ecs,
                Run {
                    ticks,
                    ..Run::default()
                },
            )
            .unwrap()
        })
    };
    let expected = on(Ecs::Micro, 1, 260);
    // A change to how agents plan or move changes this on purpose. No other change may.
    assert_eq!(expected.1.to_string(), "db6b4dce4c5baee1");
    for (ecs, threads) in compiled_hosts().zip(2..) {
        assert_eq!(on(ecs, threads, 260), expected, "{ecs}");
    }
    assert_ne!(on(Ecs::Micro, 1, 10).1, expected.1);
}

/// Counts the arrivals of the default colony, which has no raids, in 260 ticks.
struct Peace;

impl Job<u64> for Peace {
    fn run<H: Host>(self) -> Outcome<u64> {
        let mut colony = default_colony::<H>(false)?;
        (0..260).try_for_each(|_| colony.tick(colony.roaming_camera()))?;
        Ok(colony.arrivals())
    }
}

#[test]
fn there_are_soon_as_many_arrivals_as_colonists() {
    let arrivals = run_on(Ecs::Micro, Peace).unwrap();
    assert!(arrivals >= 1500, "{arrivals} arrivals");
}

/// Compares a screen with the colony, and checks the rules of the board on the way.
struct Watch;

impl Job for Watch {
    fn run<H: Host>(self) -> Outcome {
        let mut colony = Colony::<H>::new(Charter::haulers(&town(96, 64, 2), 400, 2, true)?)?;
        let (mut screen, mut fences) = (colony.screen()?, BTreeSet::new());
        let (area, mut removed) = (colony.tiles().shape().bounds(), 0);
        for _ in 0..200 {
            let before: Vec<_> = colony.positions().collect();
            colony.tick(colony.roaming_camera())?;
            screen.update();
            assert!(screen.figures().map(|it| it.1.at).eq(before));

            let mut taken = BTreeSet::new();
            for (role, entity) in colony.everyone().filter(|it| it.0 != Role::Bird) {
                let body = colony.agents().footprint(entity).ok().flatten();
                for at in body.into_iter().flat_map(|it| it.tiles()) {
                    assert!(taken.insert([at.x, at.y]), "a {role:?} shares {at}");
                }
            }
            assert!(taken.len() > 400);
            for at in area.tiles() {
                let fence = colony.tiles().get::<Fence>(at)?;
                let solid = fence || colony.tiles().get::<Wall>(at)?;
                assert_eq!(screen.is_solid(at.x as u32, at.y as u32), solid);
                assert!(
                    !(solid && taken.contains(&[at.x, at.y])),
                    "an agent is in {at}"
                );
                match fence {
                    true => _ = fences.insert(at),
                    false => removed += usize::from(fences.remove(&at)),
                }
            }
        }
        assert!(removed > 0 && !fences.is_empty());
        let last: Vec<_> = colony.positions().collect();
        colony.finish(&mut screen)?;
        assert!(screen.figures().map(|it| it.1.at).eq(last));
        Ok(())
    }
}

#[test]
fn a_screen_fed_by_frames_shows_the_colony() -> Outcome {
    run_on(Ecs::Micro, Watch)
}

/// Counts the colonists that are caught in one raid, with a camera that sees all of it or none.
struct Raid {
    radius: f32,
}

impl Job<u64> for Raid {
    fn run<H: Host>(self) -> Outcome<u64> {
        let mut colony = Colony::<H>::new(Charter::haulers(&town(128, 96, 3), 600, 3, true)?)?;
        let (centre, radius) = ([0.0; 2], self.radius);
        (0..400).try_for_each(|_| colony.tick(colony_sim::Camera { centre, radius }))?;
        Ok(colony.caught().unwrap_or(0))
    }
}

#[test]
fn a_raid_is_as_deadly_when_nobody_watches() {
    let [watched, unwatched] =
        [200.0, 1.0].map(|radius| run_on(Ecs::Micro, Raid { radius }).unwrap());
    let is_alike = watched.abs_diff(unwatched) <= watched / 4;
    assert!(watched >= 30 && is_alike, "{watched} and {unwatched}");
}

/// The file is `colony --agents 60 --ticks 40 --save` of the first release, which printed 8 arrivals.
#[test]
fn a_colony_of_the_first_release_goes_on() -> Outcome {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/save/format1/colony.tierra");
    let (load, save) = (Some(path.as_path()), None);
    let arrivals = |ticks| run_on(Ecs::Micro, Run { ticks, load, save }).map(|it| it.0);
    assert_eq!(arrivals(0)?, 8);
    assert!(arrivals(400)? > 8 + 2 * 60);
    Ok(())
}

#[test]
fn impossible_starts_are_named() {
    let map = Map::from_fn(4, 1, |x, _| x < 3);
    let rows = |rows: &[(i32, i32)], agents| {
        let row = |&(start, goal)| Scenario {
            start: [start, 0],
            goal: [goal, 0],
            length: 0.0,
        };
        Charter::scenario(&map, &rows.iter().map(row).collect::<Vec<_>>(), agents)
    };
    for (charter, cause) in [
        (Charter::haulers(&map, 4, 1, false), "the map has 3"),
        (rows(&[(0, 1)], 2), "the scenario has 1"),
        (
            rows(&[(0, 1), (1, 2), (0, 2)], 3),
            "rows 1 and 3 have the same start",
        ),
        (rows(&[(3, 1)], 1), "row 1 has its start on a wall"),
        (rows(&[(0, 3)], 1), "row 1 has its goal on a wall"),
    ] {
        let message = charter.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(rows(&[(0, 1), (1, 2), (0, 2)], 2).is_ok());
}

fn refuse_unfit_saves<H: Host>() {
    use tierra::save::{self, SavedAgents, SavedSim, SavedTiles};
    type Tile = [i32; 2];
    type Colonist = (Tile, Option<Tile>, u64, Option<u64>);
    type Hauling = (
        u64,
        Vec<(u8, Vec<Tile>)>,
        Vec<Colonist>,
        u64,
        Vec<(u64, usize)>,
    );
    type Parts = ([u32; 2], SavedTiles, SavedSim, SavedAgents);
    /// The layout of the colony's file: it ends with the positions, the extras and the raids.
    type File = (
        Parts,
        Hauling,
        [f32; 2],
        Vec<[f32; 2]>,
        Vec<(Role, Vec<Tile>)>,
        Option<u64>,
    );

    let bytes = default_colony::<H>(true).unwrap().to_bytes().unwrap();
    let open = |spoil: fn(&mut File)| {
        let mut file: File = save::from_bytes("colony/2", &bytes).unwrap();
        spoil(&mut file);
        Colony::<H>::from_bytes(&save::to_bytes("colony/2", &file).unwrap()).map(drop)
    };
    open(|_| {}).unwrap();
    let spoilers: [fn(&mut File); 4] = [
        |file| file.1.1.iter_mut().for_each(|it| it.1.clear()),
        |file| file.1.4.push((0, 1500)),
        |file| file.4[0].1.clear(),
        |file| file.4.truncate(1),
    ];
    for spoil in spoilers {
        let error = open(spoil).unwrap_err().to_string();
        assert!(error.contains("do not fit together"), "{error}");
    }
}

#[test]
fn a_save_whose_parts_do_not_fit_is_refused() {
    struct Refuse;
    impl Job<()> for Refuse {
        fn run<H: Host>(self) -> Outcome {
            refuse_unfit_saves::<H>();
            Ok(())
        }
    }
    run_on(Ecs::Micro, Refuse).unwrap();
}
