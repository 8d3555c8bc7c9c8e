//! What the game does in a random history.

use fastrand::Rng;

use super::History;
use crate::conformance::Host;
use crate::conformance::model::{Assignment, Point};
use crate::conformance::rig::Rig;
use crate::sim::{RealmId, Sweep, Tracking};
use crate::space::Cell;
use crate::tier::{Tier, Zone};

impl<H: Host> History<H> {
    /// Spawns entities for the tick to find. Their ids follow those of this tick's `track` calls.
    pub(super) fn discover(&mut self) {
        let count = if self.rig.sim.current_tick() == 0 {
            60
        } else {
            self.rng.u32(..3)
        };
        let mut batch: Vec<_> = (0..count)
            .map(|_| (self.rng.u64(..2), self.point(), self.rng.u32(..2)))
            .collect();
        if let Some(noise) = &mut self.noise {
            noise.shuffle(&mut batch);
        }
        let spawn = |(key, point, realm)| {
            let entity = H::spawn(&mut self.rig.world, point);
            H::set_ballast(
                &mut self.rig.world,
                entity,
                self.noise.as_mut().is_some_and(Rng::bool),
            );
            H::request(
                &mut self.rig.world,
                entity,
                Tracking::new().key(key).realm(RealmId::new(realm)),
            );
            ((key, point), realm, entity)
        };
        let mut spawned: Vec<_> = batch.into_iter().map(spawn).collect();
        spawned.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap());
        for ((_, point), realm, entity) in spawned {
            self.enrol(entity, point, realm as usize);
        }
    }

    pub(super) fn act(&mut self) {
        let (point, tier, realm) = (self.point(), self.tier(), self.rng.u32(..2));
        let (action, coin, radius) = (
            self.rng.u32(..14),
            self.rng.bool(),
            f64::from(self.rng.u32(..24)),
        );
        let pick = self.rng.u32(..) as usize % self.bodies.len().max(1);
        let (Rig { sim, world }, realm_id) = (&mut self.rig, RealmId::new(realm));
        if action < 3 {
            return self.assign(realm, point, radius, tier);
        }
        let Some((&id, body)) = self.bodies.iter_mut().nth(pick).filter(|_| action > 3) else {
            let entity = H::spawn(world, point);
            let id = sim.track_with(world, entity, Tracking::new().realm(realm_id));
            assert_eq!(id.unwrap().get(), self.next_id, "the id that `track` gave");
            return self.enrol(entity, point, realm as usize);
        };
        match action {
            4..=6 => {
                H::set_observer(world, body.entity, None);
                match action {
                    4 => sim.untrack(world, body.entity).unwrap(),
                    _ => H::despawn(world, body.entity),
                }
                self.bodies.remove(&id);
            }
            7..=9 => {
                body.point = if action == 7 {
                    point
                } else {
                    [0, 1, 2].map(|at| body.point[at] + (point[at] / 4.0).round() / 8.0)
                };
                H::set_position(world, body.entity, Some(body.point));
                // The model does not know whose turn it is in a partial sweep.
                if coin || matches!(self.sweep, Sweep::PerTick(_)) {
                    sim.moved(body.entity).unwrap();
                    body.suspect = true;
                }
            }
            10 => {
                sim.transfer(body.entity, realm_id).unwrap();
                (body.bound_for, body.suspect) = (realm as usize, true);
            }
            11 => {
                body.ring = (coin && tier != Tier::Dormant).then_some((tier, radius / 2.0, radius));
                H::set_observer(world, body.entity, body.observer());
            }
            _ => {
                sim.wake(body.entity).unwrap();
                body.bedtime = sim.current_tick() + 1 + super::IDLE_TICKS;
            }
        }
    }

    fn assign(&mut self, realm: u32, point: Point, radius: f64, tier: Tier) {
        let tiers = self.rig.sim.tiers_in(RealmId::new(realm)).unwrap();
        let (max, cell) = (
            point.map(|at| at + 1.0 + radius as f32),
            self.atlas.lattices[realm as usize].cell(point),
        );
        let (_, assignment) = match self.rng.u32(..6) {
            0 => (tiers.reset(tier), Assignment::Reset(tier)),
            1 => (tiers.reset(Tier::Dormant), Assignment::Reset(Tier::Dormant)),
            2 => (
                tiers.set(Cell::from_array(cell), tier).unwrap(),
                Assignment::Set(cell, tier),
            ),
            3 => (
                tiers.promote(Zone::aabb(point, max).unwrap(), tier),
                Assignment::Box(point, max, tier),
            ),
            _ => (
                tiers.promote(Zone::sphere(point, radius).unwrap(), tier),
                Assignment::Sphere(point, radius, tier),
            ),
        };
        self.atlas.assignments[realm as usize].push(assignment);
    }
}
