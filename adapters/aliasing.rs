//! On every host, safe code cannot hold two references to what a dispatch lends.
//!
//! Stable rustdoc accepts any error from a `compile_fail` test. So each host's cases share their
//! setting with one that must compile, and differ from it only in the misuse.

/// Documents `$name` with `$setting`, whose last line opens a function, once per body.
macro_rules! cases {
    ($name:ident, $setting:expr, $($attributes:literal: $body:literal,)*) => {
        $(#[doc = concat!("```", $attributes, "\n", $setting, "\n", $body, "\n}\n```")])*
        struct $name;
    };
}

/// The cases for `Sim::query`, which is the same call on every host.
macro_rules! plain_calls {
    ($name:ident, $imports:literal) => {
        cases! {
            $name,
            concat!(
                $imports,
                " struct Pos([f32; 2]);
                impl PositionComponent for Pos {
                    type Point = [f32; 2];
                    fn position(&self) -> [f32; 2] { self.0 }
                    fn set_position(&mut self, point: [f32; 2]) { self.0 = point }
                }
                fn case(sim: &mut Sim<Pos>, world: &mut World, dispatch: Dispatch) {
                let kept = std::sync::Mutex::new(Vec::new());
                let run = sim.query::<&mut Pos>(world, dispatch).unwrap();"
            ),
            "": "run.par_for_each(|pos, _| kept.lock().unwrap().push(pos.0));",
            "": "let mut run = run; kept.lock().unwrap().extend(run.iter().map(|it| it.0.0));",
            // Two iterators lend the same entity.
            "compile_fail,E0499": "let mut run = run; let first: Vec<_> = run.iter().collect();
kept.lock().unwrap().extend(run.iter().chain(first).map(|it| it.0.0));",
            // An item outlives its visit.
            "compile_fail,E0521": "run.for_each(|pos, _| kept.lock().unwrap().push(pos));",
            "compile_fail,E0521": "run.par_for_each(|pos, _| kept.lock().unwrap().push(pos));",
            // A visit starts a second query.
            "compile_fail,E0500": "run.for_each(|pos, _| {
                _ = sim.query::<&mut Pos>(world, dispatch);
                kept.lock().unwrap().push(pos.0);
            });",
            // A tick moves rows under a query.
            "compile_fail,E0502": "sim.tick(world, 1.0).unwrap();
run.for_each(|pos, _| kept.lock().unwrap().push(pos.0));",
            // Threads share a system's own state.
            "compile_fail,E0596": "let mut kept = kept.into_inner().unwrap();
run.par_for_each(|pos, _| kept.push(pos.0));",
        }
    };
}

#[cfg(feature = "hecs")]
plain_calls!(Hecs, "use tierra::hecs::{hecs::World, prelude::*};");

#[cfg(feature = "bevy")]
plain_calls!(
    Bevy,
    "use tierra::bevy::{bevy_ecs::{self, prelude::*}, prelude::*}; #[derive(Component)]"
);

#[cfg(feature = "flecs")]
plain_calls!(
    Flecs,
    "use tierra::flecs::{flecs_ecs::{self, prelude::*}, prelude::*}; #[derive(Component)]"
);

#[cfg(feature = "bevy")]
cases! {
    BevySystem,
    "use tierra::bevy::{bevy_transform::prelude::*, prelude::*};
    fn case(mut movers: Tiered<&mut Transform>) {
    let mut kept = Vec::new();
    let run = movers.run(\"drift\").unwrap();",
    "": "run.for_each(|at, _| kept.push(*at));",
    "compile_fail,E0521": "run.for_each(|at, _| kept.push(at));",
    "compile_fail,E0499": "run.for_each(|_, step| kept.push(*movers.query().get(step.entity()).unwrap()));",
}

#[cfg(feature = "flecs")]
cases! {
    FlecsSystem,
    "use tierra::flecs::{flecs_ecs::prelude::*, prelude::*};
    fn case<P>(world: &World, sim: &Simulation<P>, dispatch: Dispatch)
    where P: PositionComponent + ComponentId + Copy {
    let mut kept = Vec::new();
    let mut builder = world.system::<&mut P>();
    let system = builder.tiered(sim, dispatch);",
    "": "system.each(move |pos, _| kept.push(*pos));",
    "compile_fail,E0521": "system.each(move |pos, _| kept.push(pos));",
}
