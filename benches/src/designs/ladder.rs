//! The stages of `examples/micro_ecs` against the three ECSs, on the ladder's own simulation.

use micro_ecs::composed::{Behaviours, Parts};
use micro_ecs::contract::{Body, Lookup, Simulation};
use micro_ecs::{deferred::Deferred, generational::Generational};
use micro_ecs::{identity::Identity, minimal::Minimal, plain::Plain, tiered::Tiered};

use super::hosts::Tables;
use super::picks::{Picker, Picks, hash, noise};
use super::study::{Entry, Subject};
use super::{Counts, Host, Study, Topic};

pub const TOPIC: Topic = Topic {
    name: "ladder",
    title: "Plain structs, a small ECS, or an established one?",
    setting: "The ladder's bodies, with all eight combinations of moving, visible and expiring \
              in random order.",
    studies,
};

const DT: f64 = 1.0 / 64.0;

fn body(index: usize) -> Body {
    let bits = noise(index);
    let [flags, dx, dy, ..] = bits.to_le_bytes();
    Body {
        position: [32, 48].map(|shift| f64::from((bits >> shift) as i16) / 64.0),
        velocity: [dx, dy].map(|speed| f64::from(speed as i8) / 64.0),
        moving: flags & 1 != 0,
        visible: flags & 2 != 0,
        expiring: flags & 4 != 0,
        lifetime: 1e9,
    }
}

trait Steps: Subject {
    /// Adds bodies that last for one step, then steps.
    fn step(&mut self, brief_bodies: usize);
}

trait Finds: Subject {
    fn replace(&mut self, picks: Picks);
    fn look_up(&mut self, picks: Picks) -> u64;
}

struct Bodies<S: Simulation> {
    simulation: S,
    ids: Vec<S::Id>,
    tables: fn(&S) -> Option<usize>,
}

impl<S: Simulation> Bodies<S> {
    fn new(entities: usize, tables: fn(&S) -> Option<usize>) -> Box<Self> {
        let mut simulation = S::default();
        let spawn = |index| simulation.spawn(body(index)).expect("it has time left");
        let ids = (0..entities).map(spawn).collect();
        // Some stages leave part of a spawn's work to the next step.
        simulation.step(DT).expect("DT is positive");
        Box::new(Self {
            simulation,
            ids,
            tables,
        })
    }
}

impl<S: Simulation> Subject for Bodies<S> {
    fn digest(&mut self) -> u64 {
        let frame = self.simulation.render().into_iter().flatten();
        hash(
            frame
                .map(f64::to_bits)
                .chain([self.simulation.alive() as u64]),
        )
    }

    fn tables(&self) -> Option<usize> {
        (self.tables)(&self.simulation)
    }

    fn scaffolding(&self) -> usize {
        self.ids.capacity().saturating_mul(size_of::<S::Id>())
    }
}

impl<S: Simulation> Steps for Bodies<S> {
    fn step(&mut self, brief_bodies: usize) {
        for index in 0..brief_bodies {
            let (expiring, lifetime) = (true, DT);
            self.simulation.spawn(Body {
                expiring,
                lifetime,
                ..body(index)
            });
        }
        self.simulation.step(DT).expect("DT is positive");
    }
}

impl<S: Lookup> Finds for Bodies<S> {
    fn replace(&mut self, picks: Picks) {
        for pick in picks {
            self.simulation
                .despawn(self.ids[pick.index])
                .expect("it is alive");
            let id = self.simulation.spawn(body(pick.index + pick.lap + 1));
            self.ids[pick.index] = id.expect("it has time left");
        }
        self.step(0);
    }

    fn look_up(&mut self, picks: Picks) -> u64 {
        let found = picks.map(|pick| self.simulation.position(self.ids[pick.index]));
        let sum: f64 = found
            .map(|position| position.expect("it is alive")[0])
            .sum();
        sum.to_bits()
    }
}

struct Field {
    entities: usize,
    steps: Vec<Entry<dyn Steps>>,
    finds: Vec<Entry<dyn Finds>>,
}

impl Field {
    fn without_ids<S: Simulation + 'static>(&mut self, name: &'static str) {
        let entities = self.entities;
        let build = move || Bodies::<S>::new(entities, |_| None) as Box<dyn Steps>;
        self.steps.push(Entry::new(Host::Ladder, name, build));
        self.finds
            .push(Entry::absent(Host::Ladder, name, "bodies have no ids"));
    }

    fn with_ids<S: Lookup + 'static>(
        &mut self,
        host: Host,
        name: &'static str,
        tables: fn(&S) -> Option<usize>,
    ) {
        let entities = self.entities;
        let build = move || Bodies::new(entities, tables);
        self.steps
            .push(Entry::new(host, name, move || build() as Box<dyn Steps>));
        self.finds
            .push(Entry::new(host, name, move || build() as Box<dyn Finds>));
    }
}

fn studies(counts: &Counts) -> Vec<Study> {
    let entities = counts.entities;
    let (steps, finds) = (Vec::new(), Vec::new());
    let mut field = Field {
        entities,
        steps,
        finds,
    };
    field.without_ids::<Plain>("1 plain");
    field.without_ids::<Behaviours>("2 trait objects");
    field.without_ids::<Parts>("2 optional parts");
    field.with_ids::<Identity>(Host::Ladder, "3 identity", |_| None);
    field.with_ids::<Minimal>(Host::Ladder, "4 minimal", |_| None);
    field.with_ids::<Generational>(Host::Ladder, "5 generational", |_| None);
    field.with_ids::<Deferred>(Host::Ladder, "6 deferred", |_| None);
    field.with_ids::<Tiered>(Host::Ladder, "7 tiered, all near", |_| None);
    #[cfg(feature = "hecs")]
    field.with_ids(
        Host::Hecs,
        "components",
        |on: &micro_ecs::hosts::hecs::Hecs| on.world().occupied_tables(),
    );
    #[cfg(feature = "bevy")]
    field.with_ids(
        Host::Bevy,
        "components",
        |on: &micro_ecs::hosts::bevy::Bevy| on.world().occupied_tables(),
    );
    #[cfg(feature = "flecs")]
    field.with_ids(
        Host::Flecs,
        "components",
        |on: &micro_ecs::hosts::flecs::Flecs| on.world().occupied_tables(),
    );

    let (steps, finds) = ((entities, &*field.steps), (entities, &*field.finds));
    let tenth = Picker::percent(entities, 10);
    let (few, same_tenth) = (tenth.per_round(), tenth.clone());
    vec![
        Study::new(
            "ladder/iterate",
            format!("Step {entities} bodies."),
            steps,
            |bodies, _| {
                bodies.step(0);
                0
            },
        ),
        Study::new(
            "ladder/expire",
            format!("Spawn {few} more bodies, and take a step in which they expire."),
            steps,
            move |bodies, _| {
                bodies.step(few);
                0
            },
        ),
        Study::new(
            "ladder/churn",
            format!("Despawn {few} random bodies by id, spawn as many, and step."),
            finds,
            move |bodies, round| {
                bodies.replace(tenth.round(round));
                0
            },
        ),
        Study::new(
            "ladder/lookup",
            format!("Read the positions of {few} random bodies by id."),
            finds,
            move |bodies, round| bodies.look_up(same_tenth.round(round)),
        ),
    ]
}
