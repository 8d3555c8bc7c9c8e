//! What every adapter's components need, although the orphan rule has each own its types.

/// Evaluates an expression with a type name standing for a tier's marker.
///
/// The module must have the types `FullTier`, `ReducedTier`, `CoarseTier` and `DormantTier`.
///
/// ```
/// use tierra_core::{host::with_marker, tier::Tier};
///
/// mod markers {
///     pub struct FullTier;
///     pub struct ReducedTier;
///     pub struct CoarseTier;
///     pub struct DormantTier;
/// }
///
/// for tier in Tier::ALL {
///     let name = with_marker!(tier, T in markers => std::any::type_name::<T>());
///     assert!(name.ends_with(&format!("{tier:?}Tier")));
/// }
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __host_with_marker {
    ($tier:expr, $marker:ident in $($module:ident)::+ => $body:expr) => {
        match $tier {
            $crate::tier::Tier::Full => {
                type $marker = $($module)::+::FullTier;
                $body
            }
            $crate::tier::Tier::Reduced => {
                type $marker = $($module)::+::ReducedTier;
                $body
            }
            $crate::tier::Tier::Coarse => {
                type $marker = $($module)::+::CoarseTier;
                $body
            }
            $crate::tier::Tier::Dormant => {
                type $marker = $($module)::+::DormantTier;
                $body
            }
        }
    };
}

/// Declares an adapter's `TierObserver` component, with the documentation and attributes that you
/// pass.
///
/// ```
/// use tierra_core::{sim::RealmId, tier::Rings};
///
/// tierra_core::host::tier_observer! {
///     /// Promotes the cells around an entity.
///     #[derive(Clone, Copy, Debug)]
///     pub struct TierObserver;
/// }
///
/// assert_eq!(TierObserver::new(Rings::new()).realm, RealmId::MAIN);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __host_tier_observer {
    ($(#[$($attribute:tt)*])* pub struct $name:ident;) => {
        $(#[$($attribute)*])*
        #[non_exhaustive]
        pub struct $name {
            /// The distances at which it promotes.
            pub rings: $crate::tier::Rings,
            /// The realm that it observes while it is not tracked. A tracked one observes its own.
            pub realm: $crate::sim::RealmId,
        }

        impl $name {
            /// An observer of the main realm.
            pub fn new(rings: $crate::tier::Rings) -> Self {
                Self::in_realm($crate::sim::RealmId::MAIN, rings)
            }

            /// An observer of `realm`.
            pub fn in_realm(realm: $crate::sim::RealmId, rings: $crate::tier::Rings) -> Self {
                Self { rings, realm }
            }
        }
    };
}
