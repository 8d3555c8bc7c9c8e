//! Stage 3: ids that are never reused.
//!
//! - **Fixes:** referring to a body. An id names one body for good: once that body is gone the id
//!   fails, and so does an id from another simulation.
//! - **Costs:** a search for each lookup, and bodies that no longer lie in one array.
//! - **Stop here** when things target, own or follow each other, and the loop is fast enough.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::contract::{BadDt, Body, Lookup, NoSuchBody, Simulation, advance, check_dt};

/// Names one body of one simulation. Later bodies have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    serial: u64,
    issuer: u64,
}

/// Issues ids that no other issuer in this process will.
#[derive(Debug)]
pub(crate) struct Issuer {
    next: Id,
}

impl Default for Issuer {
    fn default() -> Self {
        static ISSUERS: AtomicU64 = AtomicU64::new(0);
        let issuer = ISSUERS.fetch_add(1, Ordering::Relaxed);
        Self {
            next: Id { serial: 0, issuer },
        }
    }
}

impl Issuer {
    pub fn issue(&mut self) -> Id {
        let id = self.next;
        // At a billion ids a second, 64 bits last for five centuries.
        self.next.serial += 1;
        id
    }
}

/// Bodies by id, which is also creation order.
#[derive(Debug, Default)]
pub struct Identity {
    ids: Issuer,
    bodies: BTreeMap<Id, Body>,
}

impl Simulation for Identity {
    type Id = Id;

    fn spawn(&mut self, body: Body) -> Option<Id> {
        if body.expired() {
            return None;
        }
        let id = self.ids.issue();
        self.bodies.insert(id, body);
        Some(id)
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        self.bodies.retain(|_, body| {
            if body.moving {
                advance(&mut body.position, body.velocity, dt);
            }
            if body.expiring {
                body.lifetime -= dt;
            }
            !body.expired()
        });
        Ok(())
    }

    fn alive(&self) -> usize {
        self.bodies.len()
    }

    fn render(&self) -> Vec<[f64; 2]> {
        let visible = self.bodies.values().filter(|body| body.visible);
        visible.map(|body| body.position).collect()
    }
}

impl Lookup for Identity {
    fn position(&self, id: Id) -> Result<[f64; 2], NoSuchBody<Id>> {
        let body = self.bodies.get(&id).ok_or(NoSuchBody(id))?;
        Ok(body.position)
    }

    fn despawn(&mut self, id: Id) -> Result<(), NoSuchBody<Id>> {
        self.bodies.remove(&id).map(drop).ok_or(NoSuchBody(id))
    }
}
