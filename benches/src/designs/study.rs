//! One operation, and the designs that can perform it.

use std::fmt;
use std::rc::Rc;

use super::Host;
use super::picks::hash;

/// Why a design has no figures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Missing {
    /// The host lacks the mechanism. Nothing stands in for it.
    Absent(&'static str),
    /// At these counts the design would need about this many bytes, so it is not tried.
    TooLarge(u64),
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent(reason) => write!(f, "absent: {reason}"),
            Self::TooLarge(bytes) => {
                write!(f, "not run: would need about {:.1} GB", *bytes as f64 / 1e9)
            }
        }
    }
}

/// A world built in one design. Each topic extends this with its operations.
pub(super) trait Subject {
    /// A hash of the state that the work affects, independent of ids and row order.
    fn digest(&mut self) -> u64;

    /// The number of tables that hold entities, if the host has tables.
    fn tables(&self) -> Option<usize>;

    /// Heap bytes that belong to the benchmark rather than to the design.
    fn scaffolding(&self) -> usize {
        0
    }
}

type Build<T> = Rc<dyn Fn() -> Box<T>>;

/// A design before it is paired with an operation.
pub(super) struct Entry<T: ?Sized> {
    host: Host,
    name: &'static str,
    build: Result<Build<T>, Missing>,
}

impl<T: ?Sized> Entry<T> {
    pub fn new(host: Host, name: &'static str, build: impl Fn() -> Box<T> + 'static) -> Self {
        let build: Result<Build<T>, _> = Ok(Rc::new(build));
        Self { host, name, build }
    }

    pub fn absent(host: Host, name: &'static str, reason: &'static str) -> Self {
        let build = Err(Missing::Absent(reason));
        Self { host, name, build }
    }

    /// Withdraws a design whose memory grows so fast that it could exhaust the machine.
    pub fn needing(mut self, bytes: u64) -> Self {
        if bytes > 2_000_000_000 {
            self.build = Err(Missing::TooLarge(bytes));
        }
        self
    }
}

/// One operation on every design. All of them must give the same results.
#[derive(Debug)]
pub struct Study {
    /// `topic/operation`, then any parameter.
    pub id: String,
    /// What one round does.
    pub round: String,
    /// What the heap bytes are divided by.
    pub entities: usize,
    /// The fraction of entities that flip per round, in the studies that sweep it.
    pub flip_rate: Option<f64>,
    /// The designs, host by host.
    pub designs: Vec<Design>,
}

impl Study {
    /// `operation` gets the number of the round, and returns whatever answer the round computes.
    pub(super) fn new<T: Subject + ?Sized + 'static>(
        id: impl Into<String>,
        round: impl Into<String>,
        (entities, entries): (usize, &[Entry<T>]),
        operation: impl Fn(&mut T, usize) -> u64 + Clone + 'static,
    ) -> Self {
        let designs = entries.iter().map(|entry| {
            let operation = operation.clone();
            let start = entry.build.clone().map(|build| -> Build<dyn Trial> {
                Rc::new(move || {
                    Box::new(Running {
                        subject: build(),
                        operation: operation.clone(),
                        rounds: 0,
                        answers: 0,
                    })
                })
            });
            let (host, name) = (entry.host, entry.name);
            Design { host, name, start }
        });
        Self {
            id: id.into(),
            round: round.into(),
            entities,
            flip_rate: None,
            designs: designs.collect(),
        }
    }
}

/// One way to store a study's data on one host.
pub struct Design {
    /// The ECS.
    pub host: Host,
    /// The same on every host.
    pub name: &'static str,
    start: Result<Build<dyn Trial>, Missing>,
}

impl Design {
    /// Why it cannot be started, if it cannot.
    pub fn missing(&self) -> Option<&Missing> {
        self.start.as_ref().err()
    }

    /// Builds a fresh world. Also returns the heap bytes that it holds, which are right only if
    /// no other thread allocates meanwhile.
    pub fn start(&self) -> Result<(Box<dyn Trial>, usize), Missing> {
        let start = self.start.clone()?;
        let ((trial, foreign), heap) = crate::heap::measure(|| match self.host {
            #[cfg(feature = "flecs")]
            Host::Flecs => crate::flecs_heap::measure(&*start),
            _ => (start(), 0_usize),
        });
        let bytes = foreign.saturating_add_signed(heap.net_bytes);
        let bytes = bytes.saturating_sub(trial.scaffolding());
        Ok((trial, bytes))
    }
}

impl fmt::Debug for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.name)
    }
}

/// A world, ready to repeat its study's operation. Every round does the same amount of work.
pub trait Trial {
    /// Performs the next round.
    fn round(&mut self);

    /// A hash of the world and of every answer so far.
    fn digest(&mut self) -> u64;

    /// The number of tables that hold entities, if the host has tables.
    fn tables(&self) -> Option<usize>;

    /// Heap bytes that belong to the benchmark rather than to the design.
    fn scaffolding(&self) -> usize;
}

struct Running<T: ?Sized, F> {
    subject: Box<T>,
    operation: F,
    rounds: usize,
    answers: u64,
}

impl<T: Subject + ?Sized, F: Fn(&mut T, usize) -> u64> Trial for Running<T, F> {
    fn round(&mut self) {
        let answer = (self.operation)(&mut self.subject, self.rounds);
        self.answers = hash([self.answers, answer]);
        self.rounds += 1;
    }

    fn digest(&mut self) -> u64 {
        hash([self.answers, self.subject.digest()])
    }

    fn tables(&self) -> Option<usize> {
        self.subject.tables()
    }

    fn scaffolding(&self) -> usize {
        self.subject.scaffolding() + size_of::<Self>()
    }
}
