//! Lowers one table outward from some tiles, which both builds a table and mends one.

use super::Row;
use super::scale::Scale;
use crate::path::NavMap;
use crate::path::search::queue::Queue;
use crate::util::prefetch;

/// Dijkstra's search over one table, in slices. Edits between slices do no harm.
#[derive(Debug, Default)]
pub(super) struct Wave {
    /// The table that it is lowering.
    pub lane: Option<usize>,
    /// Whether it has met a distance that the table cannot hold.
    pub overflowed: bool,
    /// The tiles that it has come to.
    pub reached: u64,
    queue: Option<Queue>,
}

impl Wave {
    /// Starts from tiles whose values were lowered.
    pub fn start(&mut self, rows: &[Row], lane: usize, lowered: impl Iterator<Item = u32> + Clone) {
        let value = |id: u32| u64::from(rows[id as usize].0[lane]);
        let queue = self.queue.get_or_insert_with(Queue::new);
        queue.reset(lowered.clone().map(value).min().unwrap_or(0), 0);
        lowered.for_each(|id| queue.push(value(id), id));
        (self.lane, self.overflowed, self.reached) = (Some(lane), false, 0);
    }

    /// Goes on at one unit a tile, and returns whether it has ended.
    pub fn spread(
        &mut self,
        map: &NavMap,
        scale: Scale,
        rows: &mut [Row],
        budget: &mut u64,
    ) -> bool {
        let (Some(lane), Some(queue)) = (self.lane, &mut self.queue) else {
            return true;
        };
        let (lane, pitch) = (lane % super::LANES, map.grid.page_size()[0] as isize);
        while *budget > 0 {
            let Some((value, id)) = queue.pop_below(u64::MAX) else {
                self.lane = None;
                return true;
            };
            if u64::from(rows[id as usize].0[lane]) != value || map.grid.cost(id) == 0 {
                continue;
            }
            *budget -= 1;
            self.reached += 1;
            scale.each_edge(
                map,
                id,
                #[inline(always)]
                |other, length| {
                    let offer = value + u64::from(length);
                    let theirs = &mut rows[other as usize].0[lane];
                    if offer < u64::from(*theirs) {
                        *theirs = offer as u16;
                        queue.push(offer, other);
                        for offset in [-pitch, -1, 1, pitch] {
                            prefetch(rows, (other as usize).wrapping_add_signed(offset));
                        }
                    } else if offer >= u16::MAX.into() {
                        self.overflowed |= *theirs == u16::MAX;
                    }
                },
            );
        }
        false
    }

    pub fn bytes(&self) -> usize {
        self.queue.as_ref().map_or(0, Queue::bytes)
    }
}
