//! One consumer's cursor in a collector's history.

use std::sync::{Arc, Mutex};

use super::Frame;
use super::feed::{Feed, FrameRequest, Mailbox};
use crate::tile::{Bounds, Schema};
use crate::util::lock;

/// Takes a [`Collector`](super::Collector)'s frames at its own pace, on any thread.
///
/// Its first frame is a snapshot. When it falls behind the history it notices the gap, asks for
/// another, and gets it from the collector's next [`publish`](super::Collector::publish). A reader
/// that is never polled costs the collector nothing more.
#[derive(Debug)]
pub struct Reader<S: Schema> {
    pub(super) feed: Arc<Mutex<Feed<S>>>,
    mailbox: Arc<Mutex<Mailbox<S>>>,
    wanted: Option<Bounds>,
    /// `None` while it needs a snapshot.
    cursor: Option<Cursor>,
    gaps: u64,
}

#[derive(Clone, Copy, Debug)]
struct Cursor {
    /// The latest version that it has looked at, and the latest that had anything for it.
    seen: u64,
    delivered: u64,
    area: Option<Bounds>,
}

impl<S: Schema> Reader<S> {
    pub(super) fn new(feed: Arc<Mutex<Feed<S>>>, area: Option<Bounds>) -> Self {
        let reader = Self {
            feed,
            mailbox: Arc::new(Mutex::new(Mailbox::Empty)),
            wanted: area,
            cursor: None,
            gaps: 0,
        };
        reader.ask(&mut lock(&reader.mailbox));
        reader
    }

    /// The next frame, or `None` if there is none yet. Frames with nothing in the reader's area
    /// are skipped.
    pub fn poll(&mut self) -> Option<Frame<S>> {
        // Held throughout, so that the collector cannot answer a move between the look into the
        // mailbox and the look at the frame that the answer stands in for.
        let mailbox = Arc::clone(&self.mailbox);
        let mut mailbox = lock(&mailbox);
        let frame = self.next_frame(&mut mailbox);
        if let Some(frame) = &frame {
            self.cursor = Some(Cursor {
                seen: frame.version,
                delivered: frame.version,
                area: frame.area,
            });
        }
        self.ask(&mut mailbox);
        frame
    }

    /// [Polls](Self::poll) until there is no frame.
    pub fn frames(&mut self) -> impl Iterator<Item = Frame<S>> {
        std::iter::from_fn(|| self.poll())
    }

    /// The collector's version that it has caught up with, or `None` while it waits for a snapshot.
    pub fn version(&self) -> Option<u64> {
        self.cursor.map(|cursor| cursor.seen)
    }

    /// How often it has found a gap.
    pub fn gaps(&self) -> u64 {
        self.gaps
    }

    /// The area that was last asked for.
    pub fn area(&self) -> Option<Bounds> {
        self.wanted
    }

    /// Moves the area, or lifts the limit. The frame of the next publish has the new
    /// [`area`](Frame::area) and brings the tiles that enter it, not those that stay.
    pub fn set_area(&mut self, area: impl Into<Option<Bounds>>) {
        self.wanted = area.into();
        self.ask(&mut lock(&self.mailbox));
    }

    /// Asks for a snapshot, for a consumer that has lost its copy.
    pub fn request_snapshot(&mut self) {
        self.cursor = None;
        let mut mailbox = lock(&self.mailbox);
        if matches!(*mailbox, Mailbox::Ready(_)) {
            *mailbox = Mailbox::Empty;
        }
        self.ask(&mut mailbox);
    }

    /// Whether it has asked the collector for something.
    pub(super) fn is_waiting(&self) -> bool {
        matches!(*lock(&self.mailbox), Mailbox::Asked(_))
    }

    fn next_frame(&mut self, mailbox: &mut Mailbox<S>) -> Option<Frame<S>> {
        // A move that was answered in the same publish as the snapshot before it is asked again.
        if matches!(mailbox, Mailbox::Ready(frame) if frame.base.is_some() && frame.base < self.version())
        {
            *mailbox = Mailbox::Empty;
        }
        loop {
            if let Mailbox::Ready(frame) = mailbox
                && (frame.is_snapshot() || self.version() == frame.base)
            {
                let base = frame.base.and(self.cursor).map(|cursor| cursor.delivered);
                let frame = Frame {
                    base,
                    ..frame.clone()
                };
                *mailbox = Mailbox::Empty;
                return Some(frame);
            }
            let cursor = self.cursor.as_mut()?;
            let next = match &*lock(&self.feed) {
                feed if feed.latest <= cursor.seen => return None,
                feed => feed.frame(cursor.seen + 1).cloned(),
            };
            // A frame that there is no memory to cut is as lost as one that left the history.
            let Some(frame) = next.and_then(|frame| limit(frame, cursor.area)) else {
                self.gaps += 1;
                self.cursor = None;
                if matches!(mailbox, Mailbox::Ready(_)) {
                    *mailbox = Mailbox::Empty;
                }
                return None;
            };
            cursor.seen = frame.version;
            if !frame.is_empty() {
                return Some(Frame {
                    base: Some(cursor.delivered),
                    ..frame
                });
            }
        }
    }

    /// Brings the request up to date. An answer that has not been taken yet is left alone, so that
    /// a reader that moves all the time still makes progress.
    fn ask(&self, mailbox: &mut Mailbox<S>) {
        let request = match self.cursor {
            None => Some(FrameRequest::Snapshot(self.wanted)),
            Some(Cursor { area, .. }) => (area != self.wanted).then_some(FrameRequest::Move {
                from: area,
                to: self.wanted,
            }),
        };
        match (&*mailbox, request) {
            (Mailbox::Ready(_), _) => return,
            (Mailbox::Empty, Some(_)) => {
                lock(&self.feed).waiting.push(Arc::downgrade(&self.mailbox))
            }
            _ => {}
        }
        *mailbox = request.map_or(Mailbox::Empty, Mailbox::Asked);
    }
}

fn limit<S: Schema>(frame: Frame<S>, area: Option<Bounds>) -> Option<Frame<S>> {
    let Some(bounds) = area else {
        return Some(frame);
    };
    Some(Frame {
        area,
        tiles: Arc::new(frame.tiles.clipped(bounds).ok()?),
        ..frame
    })
}
