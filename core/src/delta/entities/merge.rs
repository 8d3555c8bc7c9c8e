//! Walks two lists that are sorted by id side by side.

use std::cmp::Ordering;

use crate::ids::EntityId;

/// What two lists hold for one id.
pub(super) enum Match<A, B> {
    First(A),
    Second(B),
    Both(A, B),
}

/// Every id of either list, in order. Neither list may repeat an id.
#[inline]
pub(super) fn by_id<'a, A, B>(
    (mut first, id_of_first): (&'a [A], impl Fn(&A) -> EntityId),
    (mut second, id_of_second): (&'a [B], impl Fn(&B) -> EntityId),
) -> impl Iterator<Item = Match<&'a A, &'a B>> {
    std::iter::from_fn(move || {
        let order = match (first.first(), second.first()) {
            (Some(a), Some(b)) => id_of_first(a).cmp(&id_of_second(b)),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        Some(match order {
            Ordering::Less => Match::First(first.split_off_first()?),
            Ordering::Greater => Match::Second(second.split_off_first()?),
            Ordering::Equal => Match::Both(first.split_off_first()?, second.split_off_first()?),
        })
    })
}
