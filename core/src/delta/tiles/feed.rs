//! What a collector shares with its readers.
//!
//! A mailbox is always locked before the feed, never after it. No code of the game's runs under
//! either lock, so a poisoned one still holds valid data.

use std::collections::VecDeque;
use std::sync::{Mutex, Weak};

use super::Frame;
use crate::tile::{Bounds, Schema};

#[derive(Debug)]
pub(super) struct Feed<S: Schema> {
    /// Frames of consecutive versions, up to `latest`.
    pub(super) history: VecDeque<Frame<S>>,
    pub(super) latest: u64,
    /// The mailboxes that hold a request.
    pub(super) waiting: Vec<Weak<Mutex<Mailbox<S>>>>,
}

impl<S: Schema> Feed<S> {
    /// The frame of a version that is at most `latest`, unless it has left the history.
    pub(super) fn frame(&self, version: u64) -> Option<&Frame<S>> {
        let age = usize::try_from(self.latest - version).ok()?;
        self.history.iter().nth_back(age)
    }
}

/// Where one reader asks for a frame that only the world can provide, and receives it.
#[derive(Debug)]
pub(super) enum Mailbox<S: Schema> {
    Empty,
    Asked(FrameRequest),
    Ready(Frame<S>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FrameRequest {
    /// Everything in an area.
    Snapshot(Option<Bounds>),
    /// The next frame for the tiles that stay in view, and everything for those that enter it.
    Move {
        from: Option<Bounds>,
        to: Option<Bounds>,
    },
}
