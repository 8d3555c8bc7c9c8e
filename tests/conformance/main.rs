//! The conformance suite on every host that is compiled in, and each host's own traps.

#[cfg(feature = "bevy")]
mod bevy;
mod broken;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
mod micro;

use tierra::conformance::{agents, fingerprint};
#[cfg(feature = "flecs")]
use tierra::flecs::flecs_ecs;
use tierra::host::PositionComponent;

fn on(threads: usize, play: fn() -> u64) -> u64 {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(play)
}

/// Every host's results are compared with the micro ECS's on one thread.
fn assert_same_results<H: tierra::conformance::Host>() {
    assert_eq!(on(3, fingerprint::<H>), on(1, fingerprint::<micro::Micro>));
}

fn assert_same_agent_results<H: agents::Host>() {
    let expected = on(1, agents::fingerprint::<micro::Micro>);
    assert_eq!(on(3, agents::fingerprint::<H>), expected);
}

#[derive(Clone)]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
struct Pos([f32; 3]);

impl PositionComponent for Pos {
    type Point = [f32; 3];

    fn position(&self) -> [f32; 3] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 3]) {
        self.0 = point;
    }
}

struct Ballast;
