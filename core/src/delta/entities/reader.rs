//! A consumer's side: turns two states of its area into a frame.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::{HashMap, HashSet};

use super::EntityFrame;
use super::feed::Shared;
use super::filter::{Filter, Reach};
use super::merge::{Match, by_id};
use super::store::{Bin, Channel, Row};
use crate::ids::{EntityId, RealmId};
use crate::space::{Cell, Grid};
use crate::tier::{TierError, Zone};
use crate::util::set_bits;

/// Follows the entities of one realm, or of an area in it, at its own pace and on any thread.
/// [`Sim::reader`](crate::sim::Sim::reader) makes one.
#[derive(Debug)]
pub struct EntityReader {
    shared: Shared,
    realm: RealmId,
    channel_key: u64,
    grid: Grid,
    wanted: Filter,
    /// The filter and bins that the consumer's copy reflects.
    shown: Filter,
    bins: HashMap<Cell, Bin>,
    /// Those in the consumer's copy that only the margin keeps there.
    lingering: HashSet<EntityId>,
    /// The memory of some bins that it was the last to hold, for the next that it has to make.
    spare: Vec<Vec<Row>>,
    /// `None` while it needs a snapshot.
    cursor: Option<Cursor>,
}

/// The last publication that a reader looked at.
#[derive(Clone, Copy, Debug)]
struct Cursor {
    restores: u64,
    serial: u64,
    tick: u64,
    /// The version of the last frame that it delivered.
    delivered: u64,
    /// No other poll of any reader has the same.
    stamp: u64,
}

/// Enough for an area of a few cells across, whose polls are short enough to feel an allocation.
const SPARE_BINS: usize = 16;

/// Counts all polls. Stamps are only compared for equality, so their order affects nothing.
static POLLS: AtomicU64 = AtomicU64::new(0);

impl EntityReader {
    pub(super) fn new(shared: Shared, channel: &Channel, area: Option<Zone>) -> Self {
        let filter = Filter {
            area,
            ..Filter::default()
        };
        Self {
            shared,
            realm: channel.realm,
            channel_key: channel.key,
            grid: channel.grid.clone(),
            wanted: filter,
            shown: filter,
            bins: HashMap::default(),
            lingering: HashSet::default(),
            spare: Vec::new(),
            cursor: None,
        }
    }

    /// Moves the area, or lifts the limit. On a flat grid, a 2D zone includes every height.
    pub fn set_area(&mut self, area: impl Into<Option<Zone>>) {
        self.wanted.area = area.into();
    }

    /// Keeps an entity that has entered until it is more than `margin` outside the area, so that
    /// one on the border does not come and go. A sphere of radius 32 with a margin of 8 has a leave
    /// distance of 40, and a box grows by the margin on every side. It is 0 at first.
    pub fn set_leave_margin(&mut self, margin: f64) -> Result<(), TierError> {
        if !(margin.is_finite() && margin >= 0.0) {
            return Err(TierError::Radius(margin));
        }
        self.wanted.margin = margin;
        Ok(())
    }

    /// Shows only the entities that share a bit with `mask`, or all for `None`. One whose
    /// categories change enters or leaves at the next tick.
    pub fn set_categories(&mut self, mask: impl Into<Option<u32>>) {
        self.wanted.categories = mask.into();
    }

    /// How far a position is from the middle of the area, or 0 if there is no area.
    pub(super) fn distance_to(&self, position: [f64; 3]) -> f64 {
        (self.shown.area).map_or(0.0, |area| area.distance_from_middle(&self.grid, position))
    }

    /// Identifies its last poll, so that an owner can tell whether another has taken a frame.
    pub(super) fn stamp(&self) -> Option<u64> {
        self.cursor.map(|it| it.stamp)
    }

    /// The tick at which it last looked.
    pub(super) fn tick(&self) -> u64 {
        self.cursor.map_or(0, |it| it.tick)
    }

    /// Makes the next frame a snapshot, for a consumer that has lost its copy.
    pub fn request_snapshot(&mut self) {
        self.cursor = None;
    }

    /// One frame with all that has changed since the last, or `None` if nothing has. The first is
    /// a snapshot, and so is the next after falling further behind than the history reaches, or
    /// after a restore.
    pub fn poll(&mut self) -> Option<EntityFrame> {
        let (mut cursor, pairs) = self.exchange_bins();
        let mut frame = self.compare(&pairs);
        let old = pairs
            .into_iter()
            .filter_map(|[before, _]| Arc::into_inner(before?));
        (self.spare).extend(old.take(SPARE_BINS - self.spare.len()));
        (frame.base, frame.version) = (self.cursor.map(|it| it.delivered), cursor.tick);
        let quiet = frame.base.filter(|_| {
            frame.entered.is_empty() && frame.changed.is_empty() && frame.left.is_empty()
        });
        cursor.delivered = quiet.unwrap_or(cursor.tick);
        (self.cursor, self.shown) = (Some(cursor), self.wanted);
        quiet.is_none().then_some(frame)
    }

    /// The lists of a frame, from each cell's bin before and after.
    fn compare(&mut self, pairs: &[[Option<Bin>; 2]]) -> EntityFrame {
        let (shown, wanted) = (self.shown.on(&self.grid), self.wanted.on(&self.grid));
        let same_filter = self.shown == self.wanted;
        let was_shown = |row: &Row, reach| match reach {
            Reach::Margin => self.lingering.contains(&row.id),
            reach => reach == Reach::Inside,
        };
        let rows = pairs.iter().flat_map(|it| &it[1]).map(|bin| bin.len());
        let mut tally = Tally {
            changed: Vec::with_capacity(rows.sum()),
            has_lingering: !self.lingering.is_empty(),
            ..Tally::default()
        };
        let (mut gone, mut come) = (Vec::<&Row>::new(), Vec::<(&Row, Reach)>::new());
        for pair in pairs {
            let [before, after] = pair
                .each_ref()
                .map(|it| it.as_deref().map_or(&[][..], |it| it));
            // Mostly both have the same entities, which are then sifted in bulk.
            let same = before.iter().zip(after).take_while(|it| it.0.id == it.1.id);
            let same = same.count();
            for (then, now) in before[..same].chunks(64).zip(after[..same].chunks(64)) {
                let (from, to) = (shown.sift(then), wanted.sift(now));
                for at in set_bits(from.near | to.near) {
                    let (then, now) = (&then[at as usize], &now[at as usize]);
                    if !same_filter || then != now {
                        tally.add(was_shown(then, from.of(at)).then_some(then), now, to.of(at));
                    }
                }
            }
            let copy_of = |row| was_shown(row, shown.reach(row)).then_some(row);
            for rows in by_id((&before[same..], |it| it.id), (&after[same..], |it| it.id)) {
                match rows {
                    Match::Both(then, now) if same_filter && then == now => {}
                    Match::Both(then, now) => tally.add(copy_of(then), now, wanted.reach(now)),
                    Match::First(then) => gone.extend(copy_of(then)),
                    Match::Second(now) => match wanted.reach(now) {
                        Reach::Outside => {}
                        reach => come.push((now, reach)),
                    },
                }
            }
        }
        // One that left a bin and entered another has only moved.
        gone.sort_unstable_by_key(|it| it.id);
        come.sort_unstable_by_key(|it| it.0.id);
        for rows in by_id((&gone, |it| it.id), (&come, |it| it.0.id)) {
            match rows {
                Match::First(then) => tally.frame.left.push(then.id),
                Match::Second(&(now, reach)) => tally.add(None, now, reach),
                Match::Both(then, &(now, reach)) => tally.add(Some(then), now, reach),
            }
        }
        let Tally {
            mut frame,
            mut changed,
            inside,
            in_margin,
            ..
        } = tally;
        if !self.lingering.is_empty() {
            (frame.left.iter().chain(&inside)).for_each(|id| _ = self.lingering.remove(id));
        }
        self.lingering.extend(in_margin);
        frame.entered.sort_unstable_by_key(|it| it.id);
        changed.sort_unstable_by_key(|it| it.0);
        frame.changed = changed.iter().map(|it| it.1.sighting()).collect();
        frame.left.sort_unstable();
        frame
    }

    /// Takes the published bins that the filter reaches, and pairs those that may differ with the
    /// old. It drops the cursor if the frame has to be a snapshot.
    fn exchange_bins(&mut self) -> (Cursor, Vec<[Option<Bin>; 2]>) {
        let store = self.shared.read();
        let now = Cursor {
            restores: store.restores,
            serial: store.serial,
            tick: store.tick,
            delivered: store.tick,
            stamp: POLLS.fetch_add(1, Ordering::Relaxed),
        };
        let channel = (store.channel(self.realm)).filter(|it| it.key == self.channel_key);
        self.cursor.take_if(|then| {
            let is_behind = now.tick.saturating_sub(then.tick) > store.depth;
            then.restores != now.restores || (is_behind && channel.is_some())
        });
        // They are held until the end, because a new bin is quicker to make from an old one.
        let _forgotten = self.cursor.is_none().then(|| {
            self.lingering.clear();
            std::mem::take(&mut self.bins)
        });
        let Some(channel) = channel else {
            return (
                now,
                self.bins.drain().map(|it| [Some(it.1), None]).collect(),
            );
        };
        self.grid.clone_from(&channel.grid);

        let area = self.wanted.cells(&self.grid);
        let range = area.map(|area| area.bounds(&self.grid));
        let in_range = |cell: &Cell| area.is_none_or(|area| area.covers(&self.grid, *cell));
        let whole = range.map_or(u64::MAX, |range| range.volume());
        let same_filter = self.shown == self.wanted;
        let news = (self.cursor)
            .filter(|then| same_filter && now.serial - then.serial <= store.depth)
            .map(|then| channel.news(then.serial));
        let mut cells: Vec<Cell> = Vec::new();
        match news.filter(|news| (news.len() as u64) < whole) {
            Some(news) => cells.extend(news.filter(in_range)),
            None => {
                cells.extend(self.bins.keys());
                match range.filter(|_| whole < channel.cells().len() as u64) {
                    Some(range) => range.for_each(|cell| cells.push(cell)),
                    None => cells.extend(channel.cells().filter(in_range)),
                }
            }
        }
        cells.sort_unstable();
        cells.dedup();

        let pairs = cells.into_iter().filter_map(|cell| {
            let after = in_range(&cell)
                .then(|| store.bin(channel, cell, &mut self.spare))
                .flatten();
            let before = match after.clone() {
                Some(bin) => self.bins.insert(cell, bin),
                None => self.bins.remove(&cell),
            };
            let untouched = before.as_ref().map(Arc::as_ptr) == after.as_ref().map(Arc::as_ptr);
            (!(same_filter && untouched)).then_some([before, after])
        });
        (now, pairs.collect())
    }
}

/// What a comparison has found so far.
#[derive(Default)]
struct Tally<'a> {
    frame: EntityFrame,
    /// These sort faster than the frame's sightings would.
    changed: Vec<(EntityId, &'a Row)>,
    /// Without any that linger, `inside` is not needed.
    has_lingering: bool,
    /// Those that stay in the consumer's copy, by where they now stand.
    inside: Vec<EntityId>,
    in_margin: Vec<EntityId>,
}

impl<'a> Tally<'a> {
    /// Counts an entity that exists now. `then` is what the consumer has of it.
    #[inline(always)]
    fn add(&mut self, then: Option<&Row>, now: &'a Row, reach: Reach) {
        match (then, reach) {
            (None, Reach::Inside) => self.frame.entered.push(now.sighting()),
            (None, _) => {}
            (Some(_), Reach::Outside) => self.frame.left.push(now.id),
            (Some(then), _) => {
                if then.position != now.position {
                    self.changed.push((now.id, now));
                }
                match reach {
                    Reach::Margin => self.in_margin.push(now.id),
                    _ if self.has_lingering => self.inside.push(now.id),
                    _ => {}
                }
            }
        }
    }
}
