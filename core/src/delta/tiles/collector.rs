//! Publishes a world's changes.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::feed::{Feed, FrameRequest, Mailbox};
use super::payload::Outline;
use super::{Frame, Reader};
use crate::tile::{Bounds, Change, FieldMask, Schema, Version, World};
use crate::util::lock;

/// What a [`Collector`] can report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeltaError {
    /// The system refused the memory for a frame. No change is lost: publish again later.
    #[error("could not allocate {bytes} bytes for a frame")]
    Allocation {
        /// The size of the request.
        bytes: u64,
    },
    /// The reader came from another collector.
    #[error("the reader belongs to another collector")]
    ForeignReader,
}

/// Turns a world's changes into [`Frame`]s, and keeps a bounded history of them for its readers.
///
/// ```
/// use tierra_core::delta::Collector;
/// use tierra_core::tile::{Coord, World, schema, shape};
///
/// schema! { struct Terrain { Wall: bool } }
/// let mut world = World::<Terrain>::dense(shape!([256, 256], [32, 32]))?;
/// let mut collector = Collector::new();
/// let mut reader = collector.reader(None);
///
/// collector.publish(&world)?;
/// assert!(reader.poll().unwrap().is_snapshot());
///
/// world.set::<Wall>([70, 9], true)?;
/// collector.publish(&world)?;
/// let frame = reader.poll().unwrap();
/// let changed: Vec<_> = frame.patches::<Wall>().flat_map(|patch| patch.tiles()).collect();
/// assert_eq!(changed, [(Coord::flat(70, 9), true)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Collector<S: Schema> {
    feed: Arc<Mutex<Feed<S>>>,
    version: u64,
    seen: Version,
    fields: FieldMask,
    max_frames: usize,
    max_bytes: usize,
    history_bytes: usize,
    changes: Vec<Change>,
}

/// What one publish adds to the history.
enum News<S: Schema> {
    Nothing,
    Frame(Frame<S>),
    /// The world cannot say what changed, so no earlier frame leads to the new version.
    Break,
}

impl<S: Schema> Collector<S> {
    /// A collector of every field, whose history holds up to 256 frames and 64 MiB.
    pub fn new() -> Self {
        Self {
            feed: Arc::new(Mutex::new(Feed {
                history: VecDeque::new(),
                latest: 0,
                waiting: Vec::new(),
            })),
            version: 0,
            seen: Version::UNKNOWN,
            fields: S::ALL,
            max_frames: 256,
            max_bytes: 64 << 20,
            history_bytes: 0,
            changes: Vec::new(),
        }
    }

    /// Bounds the history by frames and by [bytes](Frame::bytes). The newest frame is always kept.
    #[must_use]
    pub fn with_history(self, frames: usize, bytes: usize) -> Self {
        Self {
            max_frames: frames,
            max_bytes: bytes,
            ..self
        }
    }

    /// Collects these fields only. Readers that exist already start again from a snapshot.
    #[must_use]
    pub fn with_fields(self, fields: FieldMask) -> Self {
        Self {
            fields: fields & S::ALL,
            seen: Version::UNKNOWN,
            ..self
        }
    }

    /// A new reader of one area, or of the whole world for `None`. The area may reach outside the
    /// world. The next [`publish`](Self::publish) makes its first snapshot.
    pub fn reader(&self, area: impl Into<Option<Bounds>>) -> Reader<S> {
        Reader::new(Arc::clone(&self.feed), area.into())
    }

    /// The latest version: 0 before the first publish, and one more for each frame.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// The number of frames in the history.
    pub fn history_len(&self) -> usize {
        lock(&self.feed).history.len()
    }

    /// The memory that the frames in the history take.
    pub fn history_bytes(&self) -> usize {
        self.history_bytes
    }

    /// Publishes what changed since the last call, answers the readers that asked for a snapshot
    /// or a new area, and returns the [`version`](Self::version).
    ///
    /// The cost follows the changes, and is next to nothing without any, so call it while the game
    /// is paused too. Given a different world, it sends every reader to a snapshot.
    pub fn publish(&mut self, world: &World<S>) -> Result<u64, DeltaError> {
        let mut news = self.collect(world)?;
        // Readers are answered first: one that moves must not find the new frame without its answer.
        let answered = self.answer(world, &mut news);
        self.seen = world.version();
        self.record(news);
        answered.map(|()| self.version)
    }

    /// Publishes, and returns all that brings `reader` up to date with `world`. A reader on the
    /// world's own thread thus never waits for its snapshot.
    pub fn catch_up(
        &mut self,
        world: &World<S>,
        reader: &mut Reader<S>,
    ) -> Result<Vec<Frame<S>>, DeltaError> {
        if !Arc::ptr_eq(&self.feed, &reader.feed) {
            return Err(DeltaError::ForeignReader);
        }
        let mut frames = Vec::new();
        loop {
            if let Err(error) = self.publish(world) {
                // The frames taken so far will never reach the consumer.
                reader.request_snapshot();
                return Err(error);
            }
            frames.extend(reader.frames());
            if !reader.is_waiting() {
                return Ok(frames);
            }
        }
    }

    fn collect(&mut self, world: &World<S>) -> Result<News<S>, DeltaError> {
        let Ok(changes) = world.changes_since(self.seen) else {
            return Ok(News::Break);
        };
        self.changes.clear();
        self.changes
            .extend(changes.filter(|change| change.fields.intersects(self.fields)));
        let outline = Outline::of_changes(world, &mut self.changes, self.fields);
        if outline.is_empty() {
            Ok(News::Nothing)
        } else {
            self.next_frame(world, outline).map(News::Frame)
        }
    }

    fn next_frame(&self, world: &World<S>, outline: Outline) -> Result<Frame<S>, DeltaError> {
        Ok(Frame {
            base: Some(self.version),
            version: self.version + 1,
            shape: *world.shape(),
            area: None,
            tiles: Arc::new(outline.gather(world)?),
        })
    }

    /// Serves every request. One that fails waits for the next publish.
    fn answer(&self, world: &World<S>, news: &mut News<S>) -> Result<(), DeltaError> {
        let waiting = std::mem::take(&mut lock(&self.feed).waiting);
        let mut result = Ok(());
        for shared in waiting.iter().filter_map(|mailbox| mailbox.upgrade()) {
            let mut mailbox = lock(&shared);
            if let Mailbox::Asked(request) = *mailbox {
                match self.serve(world, news, request) {
                    Ok(frame) => *mailbox = Mailbox::Ready(frame),
                    Err(error) => {
                        lock(&self.feed).waiting.push(Arc::downgrade(&shared));
                        result = Err(error);
                    }
                }
            }
        }
        result
    }

    fn serve(
        &self,
        world: &World<S>,
        news: &mut News<S>,
        request: FrameRequest,
    ) -> Result<Frame<S>, DeltaError> {
        let tiles = |area: Option<Bounds>| area.unwrap_or(world.shape().bounds());
        match (request, &*news) {
            // A move is a step in its reader's chain of versions, so it needs a version of its own.
            (FrameRequest::Move { .. }, News::Nothing) => {
                *news = News::Frame(self.next_frame(world, Outline::default())?);
                self.serve(world, news, request)
            }
            (FrameRequest::Move { from, to }, News::Frame(frame)) => {
                let stays = tiles(from).intersection(tiles(to));
                let mut outline = stays
                    .map(|stays| frame.tiles.outline(stays))
                    .unwrap_or_default();
                outline.add_area(world, tiles(to), stays, self.fields);
                Ok(Frame {
                    area: to,
                    ..self.next_frame(world, outline)?
                })
            }
            (FrameRequest::Snapshot(area) | FrameRequest::Move { to: area, .. }, _) => {
                let mut outline = Outline::default();
                outline.add_area(world, tiles(area), None, self.fields);
                let version = self.version + u64::from(!matches!(news, News::Nothing));
                Ok(Frame {
                    base: None,
                    version,
                    area,
                    ..self.next_frame(world, outline)?
                })
            }
        }
    }

    fn record(&mut self, news: News<S>) {
        let mut feed = lock(&self.feed);
        match news {
            News::Nothing => return,
            News::Frame(frame) => {
                self.history_bytes += frame.bytes();
                feed.history.push_back(frame);
            }
            News::Break => {
                self.history_bytes = 0;
                feed.history.clear();
            }
        }
        self.version += 1;
        feed.latest = self.version;
        while feed.history.len() > 1
            && (feed.history.len() > self.max_frames || self.history_bytes > self.max_bytes)
        {
            self.history_bytes -= feed.history.pop_front().map_or(0, |oldest| oldest.bytes());
        }
    }
}

impl<S: Schema> Default for Collector<S> {
    fn default() -> Self {
        Self::new()
    }
}
