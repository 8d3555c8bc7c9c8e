//! What must change no result of a random history.

use std::hash::Hash;

use super::{History, register};
use crate::conformance::Host;
use crate::conformance::rig::Rig;
use crate::diagnostics::{Index, ValidationError};
use crate::save::{self, SavedSim};
use crate::sim::{EntityId, Sweep};

impl<H: Host> History<H> {
    pub(super) fn scramble(&mut self) {
        let Some(noise) = &mut self.noise else { return };
        let world = &mut self.rig.world;
        for body in self.bodies.values() {
            if noise.u32(..4) == 0 {
                H::set_ballast(world, body.entity, noise.bool());
            }
        }
        self.decoys
            .extend((0..noise.u32(..4)).map(|_| H::spawn(world, [0.0; 3])));
        noise.shuffle(&mut self.decoys);
        self.decoys
            .drain(self.decoys.len().min(6)..)
            .for_each(|decoy| H::despawn(world, decoy));
    }

    /// Sometimes hashes a save and validates. With noise, it may then go on from that save, in a
    /// new world whose entities are spawned in another order.
    pub(super) fn checkpoint(&mut self) {
        if self.rng.u32(..8) != 0 {
            return;
        }
        let bytes = self.rig.bytes();
        bytes.hash(&mut self.hasher);
        self.validate();
        let Some(noise) = &mut self.noise else { return };
        if noise.u32(..4) != 0 {
            return;
        }
        self.rig = Rig::new(self.settings.clone());
        self.decoys.clear();
        let mut bodies: Vec<_> = self.bodies.iter_mut().collect();
        noise.shuffle(&mut bodies);
        for (_, body) in &mut bodies {
            body.entity = H::spawn(&mut self.rig.world, body.point);
            H::set_observer(&mut self.rig.world, body.entity, body.observer());
        }
        let early = register(&mut self.rig, self.dispatches[1].1);
        let saved: SavedSim = save::from_bytes("rig", &bytes).unwrap();
        let pairs = bodies
            .iter()
            .map(|(id, body)| (EntityId::new(**id), body.entity));
        self.rig
            .sim
            .restore(&mut self.rig.world, &saved, pairs)
            .unwrap();
        self.dispatches = self
            .dispatches
            .map(|(_, terms)| register(&mut self.rig, terms));
        assert_eq!(
            self.dispatches[1].0, early.0,
            "a dispatch from before a restore"
        );
        assert!(
            self.rig.bytes() == bytes,
            "a restored simulation saves as it was saved"
        );
        self.validate();
    }

    /// Only those disagree that have left their cells without anyone being told.
    fn validate(&mut self) {
        let strays = self.bodies.iter().filter(|(_, body)| {
            let outside =
                |(realm, cell): (usize, _)| !self.atlas.lattices[realm].keeps(cell, body.point);
            self.sweep == Sweep::Off && !body.suspect && body.place.is_some_and(outside)
        });
        let strays: Vec<_> = strays
            .map(|(&id, _)| (Index::Cells, Some(EntityId::new(id))))
            .collect();
        let found = match self.rig.sim.validate(&mut self.rig.world) {
            Err(ValidationError::Disagreements(found)) => found,
            other => other.map(|()| Vec::new()).unwrap(),
        };
        let named = found.iter().map(|it| (it.index, it.entity));
        assert!(
            named.eq(strays.iter().copied()),
            "{found:?} for the strays {strays:?}"
        );
    }
}
