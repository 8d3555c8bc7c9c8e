//! Reads paths from a tree's labels.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::{Aim, Label, Role, Tree};
use crate::path::NavMap;

impl Tree {
    /// The next tile towards the roots from one whose label is trusted. Of several, it is the
    /// first in the order of directions, so a path keeps its heading for as long as it can.
    #[inline]
    pub fn parent(&self, map: &NavMap, backward: bool, id: u32) -> Option<u32> {
        let (cost, mut parent) = (self.labels.get(id).cost(), None);
        map.each_step(id, backward, |other, step| {
            if parent.is_none() && self.labels.get(other).cost() + step == cost {
                parent = Some(other);
            }
        });
        parent
    }

    /// The tiles of a way from `from` to a root that is legal on `map`, whatever state the labels
    /// are in, and the number of tiles looked at, which is at most `limit`.
    ///
    /// It always takes the step that the labels call best. Where they lead into a new wall, or
    /// into a repair that is half done, it spreads out until they lead on.
    pub fn way_to_root<A: Aim>(
        &self,
        map: &NavMap,
        aim: &A,
        from: u32,
        limit: u64,
    ) -> (Option<Vec<u32>>, u64) {
        let mut came_from = HashMap::default();
        let mut queue = BinaryHeap::from([Reverse((self.labels.get(from).cost(), 0, from, from))]);
        let mut turn = 0_u64;
        while (came_from.len() as u64) < limit
            && let Some(Reverse((promise, _, id, before))) = queue.pop()
        {
            match came_from.entry(id) {
                Entry::Occupied(_) => continue,
                Entry::Vacant(entry) => entry.insert(before),
            };
            if aim.role(&map.grid, id) != Role::Ordinary {
                let back = |at: &u32| (*at != from).then(|| came_from[at]);
                let mut way: Vec<_> = std::iter::successors(Some(id), back).collect();
                way.reverse();
                return (Some(way), came_from.len() as u64);
            }
            map.each_step(id, A::BACKWARD, |next, step| {
                let rest = match self.labels.get(next) {
                    Label::NONE => promise,
                    label => label.cost(),
                };
                if !came_from.contains_key(&next) {
                    turn += 1;
                    queue.push(Reverse((rest + step, turn, next, id)));
                }
            });
        }
        (None, came_from.len() as u64)
    }
}
