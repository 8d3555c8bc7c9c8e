//! Tells the agents which entities came, went or changed tier, so that they need not look at all.

use std::sync::{Arc, Weak};

use super::trim;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    /// The entity joined or left a realm.
    Membership,
    /// Its tier or its sleep changed.
    Lane,
}

#[derive(Debug, Default)]
pub(crate) struct Notes {
    reader: Weak<()>,
    notes: Vec<(u64, Note)>,
    /// Whether the notes hold all that happened since they were last taken.
    complete: bool,
}

impl Notes {
    /// A reader that falls this far behind looks at every entity instead.
    const LIMIT: usize = 1 << 20;

    /// Starts to keep notes for `reader`, unless there is another.
    pub fn open(&mut self, reader: &Arc<()>) -> bool {
        let free = self.reader.strong_count() == 0;
        if free {
            *self = Self::default();
            self.reader = Arc::downgrade(reader);
        }
        free
    }

    pub fn is_for(&self, reader: &Arc<()>) -> bool {
        self.reader.as_ptr() == Arc::as_ptr(reader)
    }

    #[inline]
    pub fn note(&mut self, handle: u64, note: Note) {
        if !self.complete {
            return;
        }
        self.notes.push((handle, note));
        if self.notes.len() > Self::LIMIT {
            (self.notes, self.complete) = (Vec::new(), false);
        }
    }

    /// Sends the reader to look at every entity.
    #[cfg(feature = "serde")]
    pub fn invalidate(&mut self) {
        (self.notes, self.complete) = (Vec::new(), false);
    }

    /// The notes, and whether they are complete.
    pub fn take(&mut self) -> (Vec<(u64, Note)>, bool) {
        let complete = std::mem::replace(&mut self.complete, true);
        (std::mem::take(&mut self.notes), complete)
    }

    /// Hands back the emptied buffer, before anything else is noted.
    pub fn recycle(&mut self, notes: Vec<(u64, Note)>) {
        self.notes = notes;
        trim(&mut self.notes);
    }
}
