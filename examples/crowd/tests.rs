//! A run depends on its flags, and not on its host or its threads.

use clap::Parser;
use tierra_support::Digest;

use crate::{Args, simulate};

const OTHER_HOSTS: [(&str, bool); 3] = [
    ("hecs", cfg!(feature = "hecs")),
    ("bevy", cfg!(feature = "bevy")),
    ("flecs", cfg!(feature = "flecs")),
];

/// The number of updates and the digest, or the error's message.
fn run(ecs: &str, threads: usize, ticks: &str) -> Result<(usize, Digest), String> {
    let args = Args::parse_from([
        "crowd",
        "--entities",
        "20000",
        "--ecs",
        ecs,
        "--ticks",
        ticks,
    ]);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(|| {
        let summary = simulate(&args).map_err(|error| error.to_string())?;
        assert_eq!(summary.stats.entities, 20_000);
        Ok((summary.updates(), summary.digest))
    })
}

#[test]
fn every_host_and_thread_count_gives_one_digest() {
    let expected = run("micro", 1, "120").unwrap();
    // A change to who is visited when changes this on purpose. No other change may.
    assert_eq!(expected.1.to_string(), "aedabff6724e425d");
    assert_ne!(run("micro", 1, "119").unwrap().1, expected.1);
    assert_eq!(run("micro", 2, "120"), Ok(expected));
    for (ecs, compiled) in OTHER_HOSTS {
        for threads in [1, 2] {
            let outcome = run(ecs, threads, "120");
            match compiled {
                true => assert_eq!(outcome, Ok(expected), "{ecs} on {threads} threads"),
                false => assert!(outcome.unwrap_err().contains(&format!("--features {ecs}"))),
            }
        }
    }
}
