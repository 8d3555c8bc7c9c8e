//! Ties a simulation to one world.
//!
//! hecs does not reveal a world's id. But an archetype keeps its buffers for the life of its world,
//! through `clear` too, so the address of an empty, private one serves as that id.

use std::sync::{Mutex, PoisonError};

use hecs::{Archetype, World};
use tierra_core::sim::HostError;

struct Stamp;

/// The address of each world that has a simulation, with that simulation's serial number.
static BOUND: Mutex<(Vec<(usize, u64)>, u64)> = Mutex::new((Vec::new(), 0));

#[derive(Debug)]
pub(crate) struct Binding {
    archetype: usize,
    address: usize,
    serial: u64,
}

fn address(archetype: &Archetype) -> Option<usize> {
    archetype
        .has::<Stamp>()
        .then(|| archetype.ids().as_ptr().addr())
}

fn find_stamp(world: &World) -> Option<(usize, usize)> {
    world
        .archetypes()
        .enumerate()
        .find_map(|(index, archetype)| Some((index, address(archetype)?)))
}

impl Binding {
    pub fn new(world: &mut World) -> Result<Self, HostError> {
        let stamped = find_stamp(world).is_some();
        if !stamped {
            world.reserve::<(Stamp,)>(1);
        }
        let (archetype, address) = find_stamp(world).ok_or(HostError::WrongWorld)?;
        let (bound, serial) = &mut *BOUND.lock().unwrap_or_else(PoisonError::into_inner);
        if stamped && bound.iter().any(|entry| entry.0 == address) {
            return Err(HostError::WorldTaken);
        }
        // Any entry left at this address is for a world that has been dropped.
        bound.retain(|entry| entry.0 != address);
        *serial += 1;
        bound.push((address, *serial));
        Ok(Self {
            archetype,
            address,
            serial: *serial,
        })
    }

    #[inline]
    pub fn check(&self, world: &World) -> Result<(), HostError> {
        match world.archetypes().nth(self.archetype).and_then(address) == Some(self.address) {
            true => Ok(()),
            false => Err(HostError::WrongWorld),
        }
    }
}

impl Drop for Binding {
    fn drop(&mut self) {
        let (bound, _) = &mut *BOUND.lock().unwrap_or_else(PoisonError::into_inner);
        bound.retain(|entry| entry.1 != self.serial);
    }
}
