//! Seeded random histories, played on a host and on the naive model side by side.

mod actions;
mod noise;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use fastrand::Rng;

use super::model::{Account, Atlas, HALF, Lattice, Place, Point, Ring, Terms};
use super::rig::Rig;
use super::{Entity, Host, checks};
use crate::sim::state::MarkerSpread;
use crate::sim::{Dispatch, RealmId, Settings, Sweep};
use crate::space::Grid;
use crate::tier::{Rates, Rings, Sleep, Tier, TierSet};

checks!(
    random_histories_match_the_model,
    the_hosts_layout_changes_no_result
);

fn random_histories_match_the_model<H: Host>() {
    (0..36).for_each(|seed| _ = play::<H>(seed, seed % 5 < 2));
}

fn the_hosts_layout_changes_no_result<H: Host>() {
    for seed in 50..62 {
        assert_eq!(play::<H>(seed, false), play::<H>(seed, true), "seed {seed}");
    }
}

const IDLE_TICKS: u64 = 3;

struct Body<E> {
    entity: E,
    point: Point,
    /// The position at the last check.
    seen: Point,
    place: Option<Place>,
    bound_for: usize,
    tier: Tier,
    /// The markers that it is due, and the tick since which that has been so.
    markers: (TierSet, u64),
    /// Whether the next tick must check the position.
    suspect: bool,
    /// The first tick in which it may be asleep.
    bedtime: u64,
    ring: Option<(Tier, f64, f64)>,
    accounts: [Account; 4],
}

impl<E> Body<E> {
    fn observer(&self) -> Option<(RealmId, Rings)> {
        let (tier, enter, leave) = self.ring?;
        Some((
            RealmId::MAIN,
            Rings::new().ring(tier, enter, leave).unwrap(),
        ))
    }
}

struct History<H: Host> {
    rig: Rig<H>,
    rng: Rng,
    /// Drives what must not matter: decoys, archetypes, spawn order, threads and restores.
    noise: Option<Rng>,
    settings: Settings,
    sweep: Sweep,
    marked: TierSet,
    sleeps: bool,
    atlas: Atlas,
    dispatches: [(Dispatch, Terms); 4],
    bodies: BTreeMap<u64, Body<Entity<H>>>,
    next_id: u64,
    decoys: Vec<Entity<H>>,
    hasher: DefaultHasher,
}

/// Plays one history, and returns a hash of all that happened.
pub(super) fn play<H: Host>(seed: u64, scrambled: bool) -> u64 {
    let mut history = History::<H>::new(seed, scrambled);
    for _ in 0..80 {
        history.scramble();
        (0..history.rng.u32(0..8)).for_each(|_| history.act());
        history.checkpoint();
        history.discover();
        history.tick();
        (0..2).for_each(|index| history.dispatch(index));
        history.checkpoint();
        (2..4).for_each(|index| history.dispatch(index));
    }
    history.hasher.finish()
}

fn grid(lattice: Lattice) -> Grid {
    match lattice.used {
        [_, _, false] => Grid::flat([-HALF; 2], [HALF; 2], lattice.cell_size),
        [_, false, _] => Grid::flat_xz([-HALF; 2], [HALF; 2], lattice.cell_size),
        _ => Grid::new([-HALF; 3], [HALF; 3], lattice.cell_size),
    }
    .unwrap()
}

fn register<H: Host>(rig: &mut Rig<H>, terms: Terms) -> (Dispatch, Terms) {
    let covered = Tier::ALL
        .into_iter()
        .filter(|&tier| terms.periods[tier as usize] > 0);
    let rates = covered.fold(Rates::new(), |rates, tier| {
        rates.every(tier, terms.periods[tier as usize])
    });
    let rates = if terms.catch_up {
        rates.catch_up()
    } else {
        rates
    };
    let (name, rates) = (
        format!("{terms:?}"),
        rates.max_step(Duration::from_nanos(terms.max_step)),
    );
    let dispatch = match terms.realm {
        Some(realm) => rig
            .sim
            .dispatch_in(RealmId::new(realm as u32), &name, rates),
        None => rig.sim.dispatch(&name, rates),
    };
    (dispatch.unwrap(), terms)
}

impl<H: Host> History<H> {
    fn new(seed: u64, scrambled: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let sweep = [Sweep::Off, Sweep::All, Sweep::PerTick(5)][seed as usize % 3];
        let marked = [
            Tier::Full.into(),
            Tier::Full | Tier::Reduced,
            TierSet::ALL,
            TierSet::EMPTY,
        ][rng.u32(..4) as usize];
        let sleeps = seed % 2 == 1;
        let settings = Settings::new(sweep);
        let settings = if marked.is_empty() {
            settings.without_markers()
        } else {
            settings.markers(marked)
        };
        let settings = if sleeps {
            settings.sleep(Sleep::after(IDLE_TICKS as u32).heartbeat(17))
        } else {
            settings
        };
        let settings = if scrambled {
            settings.reorder_rows(9)
        } else {
            settings
        };
        let mut settings = settings;
        // With no least share, even these few entities have late markers.
        settings.marker_spread = (scrambled && seed % 4 < 3).then_some(MarkerSpread {
            ticks: 5,
            at_least: 0,
        });
        let lattices = [16.0, 8.0].map(|cell_size| {
            let flat_axis = rng.u32(1..4) as usize;
            Lattice {
                used: [0, 1, 2].map(|axis| axis != flat_axis),
                cell_size,
            }
        });
        let mut rig = Rig::on(grid(lattices[0]), settings.clone());
        rig.sim.add_realm(grid(lattices[1]));
        let plain = Terms {
            periods: [0, 0, 0, 1],
            catch_up: false,
            max_step: u64::MAX,
            realm: None,
        };
        let dispatches = [
            plain,
            Terms {
                periods: [0, 5, 2, 1],
                catch_up: true,
                ..plain
            },
            Terms {
                periods: [4, 0, 1, rng.u32(1..3)],
                catch_up: rng.bool(),
                max_step: 40_000_000,
                ..plain
            },
            Terms {
                periods: [0, 3, 1, 1],
                catch_up: rng.bool(),
                realm: Some(1),
                ..plain
            },
        ];
        Self {
            dispatches: dispatches.map(|terms| register(&mut rig, terms)),
            noise: scrambled.then(|| Rng::with_seed(!seed)),
            atlas: Atlas::new(lattices),
            bodies: BTreeMap::new(),
            next_id: 0,
            decoys: Vec::new(),
            hasher: DefaultHasher::new(),
            rig,
            rng,
            settings,
            sweep,
            marked,
            sleeps,
        }
    }

    /// On a lattice of eighths, so that all sums are exact; sometimes outside the bounds.
    fn point(&mut self) -> Point {
        [(); 3].map(|()| self.rng.i32(-300..300) as f32 / 8.0)
    }

    fn tier(&mut self) -> Tier {
        Tier::ALL[self.rng.u32(..4) as usize]
    }

    fn enrol(&mut self, entity: Entity<H>, point: Point, realm: usize) {
        let body = Body {
            entity,
            point,
            seen: point,
            place: None,
            bound_for: realm,
            tier: Tier::Dormant,
            markers: (TierSet::EMPTY, 0),
            suspect: true,
            bedtime: 0,
            ring: None,
            accounts: Default::default(),
        };
        self.bodies.insert(self.next_id, body);
        self.next_id += 1;
    }

    fn tick(&mut self) {
        let nanos = self.rng.u64(1_000_000..50_000_000);
        let report = self
            .rig
            .sim
            .tick(&mut self.rig.world, nanos as f64 / 1e9)
            .unwrap();
        assert_eq!(report.faults, []);
        (report.joined, report.left, report.migrated, report.remarked).hash(&mut self.hasher);
        let tick = self.rig.sim.current_tick();
        self.rebin(tick);
        for (&id, body) in &mut self.bodies {
            let (place, at) = (body.place.unwrap(), self.rig.at(body.entity));
            let tier = self.atlas.tier(place);
            if tier > std::mem::replace(&mut body.tier, tier) {
                body.bedtime = tick + IDLE_TICKS;
            }
            assert_eq!(
                self.rig.sim.id(body.entity).unwrap().get(),
                id,
                "the stable id"
            );
            assert_eq!(
                ((at.realm.get() as usize, at.cell.to_array()), at.tier),
                (place, tier),
                "entity {id}"
            );
            assert!(
                !at.asleep || (self.sleeps && tick >= body.bedtime),
                "entity {id} sleeps too soon"
            );
            let awake_in = (!at.asleep).then_some(tier);
            let markers: TierSet = awake_in
                .into_iter()
                .filter(|&tier| self.marked.contains(tier))
                .collect();
            if body.markers.0 != markers {
                body.markers = (markers, tick);
            }
            let delay = self.settings.marker_spread.map_or(0, |it| it.ticks - 1);
            if tick >= body.markers.1 + u64::from(delay) {
                assert_eq!(
                    H::markers(&self.rig.world, body.entity),
                    markers,
                    "the markers of entity {id}"
                );
            }
            body.suspect = !markers.is_empty();
            for (account, &(dispatch, terms)) in body.accounts.iter_mut().zip(&self.dispatches) {
                account.accrue(&terms, place.0, awake_in, nanos);
                let owed = self.rig.sim.owed(dispatch, body.entity);
                assert_eq!(
                    owed,
                    Ok(Duration::from_nanos(account.owed)),
                    "the time owed to entity {id}"
                );
            }
            (id, place, awake_in).hash(&mut self.hasher);
        }
        let stats = self.rig.sim.stats();
        assert_eq!(
            (stats.entities, stats.cells),
            (self.bodies.len(), self.atlas.occupied()),
            "entities and cells"
        );
        assert_eq!(
            stats.awake(TierSet::ALL) + stats.asleep(TierSet::ALL),
            self.bodies.len()
        );
    }

    /// Moves the model's entities between cells, and applies its observers.
    fn rebin(&mut self, tick: u64) {
        let (mut moves, mut rings) = (Vec::new(), Vec::<Ring>::new());
        for body in self.bodies.values_mut() {
            let (before, lattice) = (body.place, &self.atlas.lattices[body.bound_for]);
            if body.suspect || self.sweep == Sweep::All {
                let kept = before.filter(|&(realm, cell)| {
                    realm == body.bound_for && lattice.keeps(cell, body.point)
                });
                body.place = kept.or(Some((body.bound_for, lattice.cell(body.point))));
                if std::mem::replace(&mut body.seen, body.point) != body.point
                    || body.place != before
                {
                    body.bedtime = tick + IDLE_TICKS;
                }
            }
            moves.push((before, body.place.unwrap()));
            rings.extend(
                body.ring
                    .map(|(tier, enter, leave)| (body.bound_for, body.point, tier, enter, leave)),
            );
        }
        self.atlas.observe(&rings, &moves);
    }

    fn dispatch(&mut self, index: usize) {
        if self.rng.u32(..8) == 0 {
            return;
        }
        let (dispatch, terms) = self.dispatches[index];
        let walkers = if self.sleeps { 9 } else { 2 };
        let walk = |point: &mut Point, id: u64| {
            if id.is_multiple_of(walkers) {
                point[(id / walkers % 3) as usize] += (id % 7) as f32 / 4.0 - 0.625;
            }
        };
        let parallel = self.noise.as_mut().is_some_and(Rng::bool);
        let visits = self.rig.run_with(dispatch, parallel, |point, step| {
            walk(point, step.id().get())
        });
        let mut visits = visits.iter().peekable();
        for (&id, body) in &mut self.bodies {
            let visit = visits.next_if(|visit| visit.id == id).map(|visit| {
                assert_eq!(visit.entity, body.entity);
                walk(&mut body.point, id);
                body.suspect = true;
                (visit.tier, visit.nanos)
            });
            body.accounts[index].settle(&terms, visit);
            visit.hash(&mut self.hasher);
        }
        assert!(
            visits.next().is_none(),
            "an entity was visited twice, or is not tracked"
        );
    }
}
