//! A generated town, for examples that were given no map.

use fastrand::Rng;

use crate::movingai::Map;

/// Avenues, streets, parks, ponds, and buildings with rooms and doors. Every open tile can be
/// reached from every other by four-way steps, and equal arguments give equal maps.
pub fn town(width: u32, height: u32, seed: u64) -> Map {
    let (w, h) = (width as i32, height as i32);
    let mut plan = Plan {
        size: [w, h],
        open: vec![true; width as usize * height as usize],
        rng: Rng::with_seed(seed),
    };
    plan.district(
        Rect {
            min: [0, 0],
            max: [w, h],
        }
        .inset(2),
    );
    let reached = plan.reachable();
    Map::from_fn(width, height, |x, y| reached[plan.index([x, y])])
}

/// The maximum is exclusive.
#[derive(Clone, Copy)]
struct Rect {
    min: [i32; 2],
    max: [i32; 2],
}

impl Rect {
    fn side(self, axis: usize) -> i32 {
        self.max[axis] - self.min[axis]
    }

    fn long_axis(self) -> usize {
        usize::from(self.side(1) > self.side(0))
    }

    fn shortest(self) -> i32 {
        self.side(0).min(self.side(1))
    }

    fn inset(self, by: i32) -> Self {
        Self {
            min: self.min.map(|v| v + by),
            max: self.max.map(|v| v - by),
        }
    }

    /// The part before `at`, a strip `gap` wide, and the rest.
    fn cut(self, axis: usize, at: i32, gap: i32) -> [Self; 3] {
        let mut parts = [self; 3];
        parts[0].max[axis] = at;
        (parts[1].min[axis], parts[1].max[axis]) = (at, at + gap);
        parts[2].min[axis] = at + gap;
        parts
    }

    fn tiles(self) -> impl Iterator<Item = [i32; 2]> {
        (self.min[1]..self.max[1])
            .flat_map(move |y| (self.min[0]..self.max[0]).map(move |x| [x, y]))
    }
}

struct Plan {
    size: [i32; 2],
    open: Vec<bool>,
    rng: Rng,
}

impl Plan {
    fn index(&self, [x, y]: [i32; 2]) -> usize {
        y as usize * self.size[0] as usize + x as usize
    }

    fn set(&mut self, tile: [i32; 2], open: bool) {
        let index = self.index(tile);
        self.open[index] = open;
    }

    fn fill(&mut self, rect: Rect, open: bool) {
        rect.tiles().for_each(|tile| self.set(tile, open));
    }

    /// Cuts somewhere in the middle third of the long side.
    fn split(&mut self, rect: Rect, gap: i32) -> [Rect; 3] {
        let axis = rect.long_axis();
        let room = rect.side(axis) - gap;
        let at = rect.min[axis] + self.rng.i32(room / 3..=room - room / 3);
        rect.cut(axis, at, gap)
    }

    /// The larger the district, the wider the street through it.
    fn district(&mut self, rect: Rect) {
        let long = rect.side(rect.long_axis());
        if long > self.rng.i32(40..72) {
            let [first, _, second] = self.split(rect, (long / 40 + 3).min(9));
            self.district(first);
            self.district(second);
        } else if rect.shortest() >= 14 && self.rng.u8(..7) == 0 {
            self.park(rect);
        } else {
            self.block(rect);
        }
    }

    fn block(&mut self, rect: Rect) {
        if rect.side(rect.long_axis()) > self.rng.i32(22..38) {
            let [first, _, second] = self.split(rect, 2);
            self.block(first);
            self.block(second);
        } else if rect.shortest() >= 7 && self.rng.u8(..12) > 0 {
            self.building(rect);
        } else if rect.shortest() >= 10 {
            // A square with a monument.
            self.fill(rect.inset(rect.shortest() / 2 - 1), false);
        }
    }

    fn park(&mut self, rect: Rect) {
        let pond = self.rng.bool();
        let (w, h) = (rect.side(0), rect.side(1));
        for [x, y] in rect.inset(2).tiles() {
            let (dx, dy) = (2 * (x - rect.min[0]) + 1 - w, 2 * (y - rect.min[1]) + 1 - h);
            let from_centre = 100 * dx * dx / (w * w) + 100 * dy * dy / (h * h);
            if pond && from_centre < 50 {
                self.set([x, y], from_centre >= 32);
            } else if x % 4 == 0 && y % 4 == 0 && self.rng.u8(..5) < 2 {
                self.fill(
                    Rect {
                        min: [x, y],
                        max: [x + 2, y + 2],
                    },
                    false,
                );
            }
        }
    }

    fn building(&mut self, rect: Rect) {
        self.fill(rect, false);
        self.fill(rect.inset(1), true);
        let mut doors = Vec::new();
        self.rooms(rect.inset(1), &mut doors);
        let first = self.rng.u64(..4) as usize;
        for side in first..first + self.rng.u64(2..=3) as usize {
            let (axis, far) = (side % 2, side % 4 >= 2);
            let at = if far {
                rect.max[axis] - 1
            } else {
                rect.min[axis]
            };
            doors.push(self.door(rect.cut(axis, at, 1)[1]));
        }
        // Doors come last and clear a tile either side, so that no wall ends in a doorway.
        doors.into_iter().for_each(|door| self.fill(door, true));
    }

    fn rooms(&mut self, rect: Rect, doors: &mut Vec<Rect>) {
        if rect.side(rect.long_axis()) > self.rng.i32(13..24) {
            let [first, wall, second] = self.split(rect, 1);
            self.fill(wall, false);
            doors.push(self.door(wall));
            self.rooms(first, doors);
            self.rooms(second, doors);
        }
    }

    fn door(&mut self, wall: Rect) -> Rect {
        let along = wall.long_axis();
        let at = self.rng.i32(wall.min[along] + 1..=wall.max[along] - 3);
        let mut door = wall.cut(along, at, 2)[1];
        door.min[1 - along] -= 1;
        door.max[1 - along] += 1;
        door
    }

    /// The tiles joined to the ring road.
    fn reachable(&self) -> Vec<bool> {
        let mut reached = vec![false; self.open.len()];
        let mut stack = vec![[0, 0]];
        while let Some([x, y]) = stack.pop() {
            if !(0..self.size[0]).contains(&x) || !(0..self.size[1]).contains(&y) {
                continue;
            }
            let index = self.index([x, y]);
            if self.open[index] && !std::mem::replace(&mut reached[index], true) {
                stack.extend([[x + 1, y], [x - 1, y], [x, y + 1], [x, y - 1]]);
            }
        }
        reached
    }
}
