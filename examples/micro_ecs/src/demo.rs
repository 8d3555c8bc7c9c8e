//! The scene that the program runs on whichever stage it is given.

use crate::contract::{BadDt, Body, Simulation};

/// Takes two steps of 0.25 s with three bodies, and returns the lines to print.
pub fn run<S: Simulation>() -> Result<Vec<String>, BadDt> {
    let mut simulation = S::default();
    simulation.spawn(Body {
        velocity: [2.0, 0.0],
        moving: true,
        visible: true,
        ..Body::default()
    });
    simulation.spawn(Body {
        position: [5.0, 5.0],
        visible: true,
        ..Body::default()
    });
    simulation.spawn(Body {
        position: [0.0, 1.0],
        velocity: [0.0, 1.0],
        moving: true,
        expiring: true,
        lifetime: 0.5,
        ..Body::default()
    });

    let mut lines = Vec::new();
    let (mut time, dt) = (0.0, 0.25);
    for _ in 0..2 {
        simulation.step(dt)?;
        time += dt;
        let (alive, visible) = (simulation.alive(), simulation.render().len());
        lines.push(format!("after {time:.2}s: alive={alive} visible={visible}"));
    }
    for [x, y] in simulation.render() {
        lines.push(format!("visible position: {x},{y}"));
    }
    Ok(lines)
}
