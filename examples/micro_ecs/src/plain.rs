//! Stage 1: plain structs and a loop.
//!
//! - **Fixes:** nothing yet. This is the program to beat: one allocation, read front to back.
//! - **Costs:** every body carries every field, and every rule tests a flag on every body. Each
//!   new behaviour edits the one struct and the one loop.
//! - **Stop here** while the bodies are much alike and nothing needs to refer to one of them.

use crate::contract::{BadDt, Body, Simulation, advance, check_dt};

/// Bodies in creation order.
#[derive(Debug, Default)]
pub struct Plain {
    bodies: Vec<Body>,
}

impl Simulation for Plain {
    // An index would name another body as soon as an earlier one expired.
    type Id = ();

    fn spawn(&mut self, body: Body) -> Option<()> {
        (!body.expired()).then(|| self.bodies.push(body))
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        self.bodies.retain_mut(|body| {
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
        let visible = self.bodies.iter().filter(|body| body.visible);
        visible.map(|body| body.position).collect()
    }
}
