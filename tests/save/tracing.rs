//! Every phase and system has a span.
#![cfg(feature = "tracing")]

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::game::Game;

struct Names(Arc<Mutex<Vec<String>>>);

impl Subscriber for Names {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut name = span.metadata().name().to_owned();
        span.record(&mut |_: &Field, value: &dyn Debug| name += &format!(" {value:?}"));
        self.0.lock().unwrap().push(name);
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn a_tick_names_its_phases_and_systems() {
    let (mut game, names) = (Game::at_the_saved_tick(), Arc::default());
    // With one subscriber, tracing would cache the lack of interest on other tests' threads.
    let _second = tracing::Dispatch::new(Names(Arc::default()));
    tracing::subscriber::with_default(Names(Arc::clone(&names)), || game.tick().unwrap());
    let names = names.lock().unwrap();
    let expected = [
        "tick 13",
        "spawns",
        "rebin",
        "tiers",
        "sleep",
        "markers",
        "system \"drift\"",
    ];
    for name in expected {
        assert!(
            names.contains(&format!("tierra::{name}")),
            "{name} is not in {names:?}"
        );
    }
}
