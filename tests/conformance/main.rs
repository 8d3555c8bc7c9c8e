//! The conformance suite on every host that is compiled in, and some hosts' own traps.

#[cfg(feature = "hecs")]
mod areas;
mod auto_traits;
mod broken;
#[cfg(feature = "hecs")]
mod hecs;
#[path = "../hosts/mod.rs"]
mod hosts;
mod micro;
mod short;

use std::sync::LazyLock;

use tierra::conformance::{self, Failures, agents};

fn fingerprints<H: agents::Host>(threads: usize) -> [u64; 2] {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let play = || [conformance::fingerprint::<H>(), agents::fingerprint::<H>()];
    pool.unwrap().install(play)
}

static EXPECTED: LazyLock<[u64; 2]> = LazyLock::new(|| fingerprints::<hosts::Micro>(1));

macro_rules! suite {
    ($name:ident, $host:ty) => {
        mod $name {
            use super::*;

            #[test]
            fn conforms() -> Result<(), Failures> {
                conformance::check::<$host>()
            }

            #[test]
            fn agents_conform() -> Result<(), Failures> {
                agents::check::<$host>()
            }

            #[test]
            fn three_threads_do_as_the_micro_ecs_does_on_one() {
                assert_eq!(fingerprints::<$host>(3), *EXPECTED);
            }
        }
    };
}

suite!(on_micro, hosts::Micro);
suite!(on_the_short_adapter, short::Short);
#[cfg(feature = "hecs")]
suite!(on_hecs, hosts::Hecs);
#[cfg(feature = "bevy")]
suite!(on_bevy, hosts::Bevy);
#[cfg(feature = "flecs")]
suite!(on_flecs, hosts::Flecs);
