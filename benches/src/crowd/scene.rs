//! The maps on which crowds are measured, and where their agents go.

use std::path::Path;

use fastrand::Rng;
use tierra_support::movingai::Map;

use super::{Floor, Spot};

/// A map with a number of agents that are given one goal after another.
#[derive(Debug)]
pub struct Scene {
    /// A short name.
    pub name: &'static str,
    /// The map.
    pub floor: Floor,
    /// How many agents walk on it.
    pub agents: usize,
    /// Agents start on any of these.
    starts: Vec<Spot>,
    /// Each agent takes its goals from these areas in turn.
    areas: Vec<Vec<Spot>>,
}

/// Whether a tile belongs to an area.
type Area<'a> = &'a dyn Fn([i32; 2]) -> bool;

const ANYWHERE: Area = &|_| true;

impl Scene {
    /// Agents that start in any of `areas`, and visit them in turn.
    fn new(name: &'static str, map: &Map, agents: usize, areas: &[Area]) -> Self {
        let floor = Floor::new(map);
        let spots = |area: Area| -> Vec<Spot> {
            floor.spots().filter(|&it| area(floor.tile(it))).collect()
        };
        Self {
            name,
            agents,
            starts: spots(&|tile| areas.iter().any(|area| area(tile))),
            areas: areas.iter().copied().map(spots).collect(),
            floor,
        }
    }

    /// Agents with goals anywhere on a map.
    pub fn roaming(name: &'static str, map: &Map, agents: usize) -> Self {
        Self::new(name, map, agents, &[ANYWHERE])
    }

    /// The four scenes on Moving AI maps, which are read from `folder`.
    pub fn published(folder: &Path) -> Vec<Self> {
        let read = |name| Map::read(folder.join(name)).unwrap_or_else(|error| panic!("{error}"));
        let warehouse = read("mapf/warehouse-10-20-10-2-1.map");
        let rooms = read("8room_000.map");
        let corner = Map::from_fn(65, 65, |x, y| rooms.is_open(x, y));
        vec![
            Self::roaming("random", &read("mapf/random-32-32-10.map"), 400),
            Self::roaming("warehouse", &warehouse, 1000),
            Self::roaming("dense warehouse", &warehouse, 2500),
            Self::roaming("rooms", &corner, 500),
        ]
    }

    /// The four scenes in which everyone must pass a door.
    pub fn doors() -> Vec<Self> {
        vec![
            Self::two_rooms("wide door", 20, &[9, 10], 200),
            Self::two_rooms("narrow door", 20, &[10], 200),
            Self::depot(),
            Self::two_rooms("two doors", 40, &[9, 10, 36, 37], 300),
        ]
    }

    /// Two rooms, 20 wide, with a gap in the wall between them on each of the rows `doors`.
    /// Agents shuttle between their first 20 rows.
    fn two_rooms(name: &'static str, height: u32, doors: &[i32], agents: usize) -> Self {
        let map = Map::from_fn(41, height, |x, y| x != 20 || doors.contains(&y));
        let sides: [Area; 2] = [&|[x, y]| x < 20 && y < 20, &|[x, y]| x > 20 && y < 20];
        Self::new(name, &map, agents, &sides)
    }

    /// A 60² field round a 7² room with a two-tile door. Agents go between four tiles in the room
    /// and any outside it.
    fn depot() -> Self {
        let ring = |[x, y]: [i32; 2]| (x - 30).abs().max((y - 30).abs());
        let is_door = |x, y| x == 26 && (30..=31).contains(&y);
        let map = Map::from_fn(60, 60, |x, y| ring([x, y]) != 4 || is_door(x, y));
        let is_store = |[x, y]: [i32; 2]| (29..=32).contains(&x) && y == 30;
        Self::new("depot", &map, 150, &[&is_store, &|tile| ring(tile) > 4])
    }

    /// Scenes of other kinds, which show whether a gain holds beyond those it was tuned on.
    pub fn others() -> Vec<Self> {
        let mut rng = Rng::with_seed(7);
        let rubble = Map::from_fn(48, 48, |_, _| rng.u8(..8) > 0);
        vec![
            Self::roaming("town", &tierra_support::town(72, 72, 3), 700),
            Self::roaming("rubble", &rubble, 450),
            Self::crossroads(),
            Self::passage(),
            Self::four_rooms(),
        ]
    }

    /// Two streets, five wide, that cross. Agents visit their four ends.
    fn crossroads() -> Self {
        let street = 20..25;
        let map = Map::from_fn(45, 45, |x, y| street.contains(&x) || street.contains(&y));
        let ends: [Area; 4] = [
            &|[x, _]| x < 10,
            &|[x, _]| x >= 35,
            &|[_, y]| y < 10,
            &|[_, y]| y >= 35,
        ];
        Self::new("crossroads", &map, 140, &ends)
    }

    /// Two halls, one above the other, joined by a passage three wide and twelve long.
    fn passage() -> Self {
        let is_open = |x, y| !(15..27).contains(&y) || (6..9).contains(&x);
        let halls: [Area; 2] = [&|[_, y]| y < 15, &|[_, y]| y >= 27];
        Self::new("passage", &Map::from_fn(24, 42, is_open), 180, &halls)
    }

    /// Four 14² rooms in a ring, joined by one-tile doors.
    fn four_rooms() -> Self {
        let doors = [[14, 4], [14, 21], [7, 14], [24, 14]];
        let is_open = |x, y| x != 14 && y != 14 || doors.contains(&[x, y]);
        Self::roaming("four rooms", &Map::from_fn(29, 29, is_open), 160)
    }

    /// Each agent's start and goals. They depend on the seed alone, not on how the agents fare.
    pub fn itineraries(&self, seed: u64) -> Vec<Itinerary<'_>> {
        let (mut rng, mut starts) = (Rng::with_seed(seed), self.starts.clone());
        rng.shuffle(&mut starts);
        let itinerary = |&start: &Spot| Itinerary {
            areas: &self.areas,
            area: (self.areas.iter().position(|area| area.contains(&start)))
                .expect("every start is in an area"),
            latest: start,
            rng: rng.fork(),
        };
        starts[..self.agents].iter().map(itinerary).collect()
    }
}

/// The tiles that one agent is to visit.
#[derive(Debug)]
pub struct Itinerary<'a> {
    areas: &'a [Vec<Spot>],
    area: usize,
    latest: Spot,
    rng: Rng,
}

impl Itinerary<'_> {
    /// The agent's goal, or its start before the first [`advance`](Self::advance).
    pub fn latest(&self) -> Spot {
        self.latest
    }

    /// Draws the next goal, which is never the same as the last.
    pub fn advance(&mut self) -> Spot {
        self.area = (self.area + 1) % self.areas.len();
        let (area, last) = (&self.areas[self.area], self.latest);
        while self.latest == last {
            self.latest = area[self.rng.u32(..area.len() as u32) as usize];
        }
        self.latest
    }
}
