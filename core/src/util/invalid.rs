//! How a part refuses saved data, without knowing of the `save` module above it.

/// The most that a saved counter may hold, so that no run can count it past the end of its type.
pub(crate) const MAX_COUNT: u64 = 1 << 62;

/// Saved data holds what no simulation could, in the part that this names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Invalid(pub &'static str);

/// Refuses saved data that breaks a rule of `part`.
#[inline]
pub(crate) fn ensure(holds: bool, part: &'static str) -> Result<(), Invalid> {
    holds.then_some(()).ok_or(Invalid(part))
}
