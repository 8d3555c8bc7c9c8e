//! Stage 2: a body is put together from pieces, as trait objects or as optional parts.
//!
//! - **Fixes:** data that means nothing. A still body has no velocity, rather than a velocity and
//!   a flag that says to ignore it. With [`Behaviours`], a new rule is a new type and the loop
//!   never changes.
//! - **Costs:** [`Behaviours`] pays an allocation and an indirect call per piece, and hides each
//!   piece's data from the others. [`Parts`] keeps the data open and packed, but an absent part
//!   still takes its room and its branch.
//! - **Stop here** with hundreds of varied objects that do not refer to each other: trait objects
//!   if other crates add behaviours, optional parts if you know them all.

use std::fmt::Debug;

use crate::contract::{BadDt, Body, Simulation, advance, check_dt};

/// What the behaviours of one body share.
#[derive(Debug)]
struct State {
    position: [f64; 2],
    expired: bool,
}

trait Behaviour: Debug {
    fn update(&mut self, _state: &mut State, _dt: f64) {}
    fn draw(&self, _state: &State, _frame: &mut Vec<[f64; 2]>) {}
}

#[derive(Debug)]
struct Move([f64; 2]);

impl Behaviour for Move {
    fn update(&mut self, state: &mut State, dt: f64) {
        advance(&mut state.position, self.0, dt);
    }
}

#[derive(Debug)]
struct Expire(f64);

impl Behaviour for Expire {
    fn update(&mut self, state: &mut State, dt: f64) {
        self.0 -= dt;
        state.expired |= self.0 <= 0.0;
    }
}

#[derive(Debug)]
struct Show;

impl Behaviour for Show {
    fn draw(&self, state: &State, frame: &mut Vec<[f64; 2]>) {
        frame.push(state.position);
    }
}

/// Each body owns a list of trait objects.
#[derive(Debug, Default)]
pub struct Behaviours {
    bodies: Vec<(State, Vec<Box<dyn Behaviour>>)>,
}

impl Simulation for Behaviours {
    type Id = ();

    fn spawn(&mut self, body: Body) -> Option<()> {
        if body.expired() {
            return None;
        }
        let mut behaviours: Vec<Box<dyn Behaviour>> = Vec::new();
        if body.moving {
            behaviours.push(Box::new(Move(body.velocity)));
        }
        if body.expiring {
            behaviours.push(Box::new(Expire(body.lifetime)));
        }
        if body.visible {
            behaviours.push(Box::new(Show));
        }
        let (position, expired) = (body.position, false);
        self.bodies.push((State { position, expired }, behaviours));
        Some(())
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        self.bodies.retain_mut(|(state, behaviours)| {
            for behaviour in behaviours {
                behaviour.update(state, dt);
            }
            !state.expired
        });
        Ok(())
    }

    fn alive(&self) -> usize {
        self.bodies.len()
    }

    fn render(&self) -> Vec<[f64; 2]> {
        let mut frame = Vec::new();
        for (state, behaviours) in &self.bodies {
            for behaviour in behaviours {
                behaviour.draw(state, &mut frame);
            }
        }
        frame
    }
}

#[derive(Debug)]
struct Assembly {
    position: [f64; 2],
    velocity: Option<[f64; 2]>,
    lifetime: Option<f64>,
    visible: bool,
}

/// Each body has room for every part, and fills in the ones it uses.
#[derive(Debug, Default)]
pub struct Parts {
    bodies: Vec<Assembly>,
}

impl Simulation for Parts {
    type Id = ();

    fn spawn(&mut self, body: Body) -> Option<()> {
        (!body.expired()).then(|| {
            self.bodies.push(Assembly {
                position: body.position,
                velocity: body.moving.then_some(body.velocity),
                lifetime: body.expiring.then_some(body.lifetime),
                visible: body.visible,
            })
        })
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        self.bodies.retain_mut(|body| {
            if let Some(velocity) = body.velocity {
                advance(&mut body.position, velocity, dt);
            }
            if let Some(left) = &mut body.lifetime {
                *left -= dt;
            }
            !body.lifetime.is_some_and(|left| left <= 0.0)
        });
        Ok(())
    }

    fn alive(&self) -> usize {
        self.bodies.len()
    }

    fn render(&self) -> Vec<[f64; 2]> {
        let visible = self.bodies.iter().filter(|body| body.visible);
        visible.map(|body| body.position).collect()
    }
}
