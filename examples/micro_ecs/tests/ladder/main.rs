//! The ladder's contract on every stage and ECS, and what each stage adds to it.

mod contract;
mod ecs;
mod lookup;
mod program;
mod stages;

macro_rules! cases {
    ($suite:ident, $stage:ty: $($case:ident),*) => {
        $(#[test] fn $case() { crate::$suite::$case::<$stage>(); })*
    };
}

macro_rules! stage {
    ($name:ident, $stage:ty $(, $lookup:ident)?) => {
        mod $name {
            cases!(contract, $stage:
                moves_by_velocity_times_dt,
                a_stationary_body_ignores_its_velocity,
                the_flags_are_independent,
                expires_exactly_on_the_boundary,
                a_dt_longer_than_a_lifetime_removes_the_body,
                a_body_that_starts_expired_is_absent,
                endless_lifetimes_never_expire,
                an_empty_world_steps,
                a_bad_dt_changes_nothing,
                takes_any_finite_positive_dt,
                renders_in_creation_order_after_reuse,
                follows_a_closed_form_under_churn
            );
            $(cases!($lookup, $stage:
                an_id_follows_its_body,
                a_despawned_id_never_resolves_again,
                an_expired_id_fails
            );)?
        }
    };
}

stage!(plain, micro_ecs::plain::Plain);
stage!(behaviours, micro_ecs::composed::Behaviours);
stage!(parts, micro_ecs::composed::Parts);
stage!(identity, micro_ecs::identity::Identity, lookup);
stage!(minimal, micro_ecs::minimal::Minimal, lookup);
stage!(generational, micro_ecs::generational::Generational, lookup);
stage!(deferred, micro_ecs::deferred::Deferred, lookup);
stage!(tiered, micro_ecs::tiered::Tiered, lookup);
#[cfg(feature = "hecs")]
stage!(on_hecs, micro_ecs::hosts::hecs::Hecs, lookup);
#[cfg(feature = "bevy")]
stage!(on_bevy, micro_ecs::hosts::bevy::Bevy, lookup);
#[cfg(feature = "flecs")]
stage!(on_flecs, micro_ecs::hosts::flecs::Flecs, lookup);
