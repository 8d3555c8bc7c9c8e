//! Rules that say which tiles a class may stand on.

use std::fmt;
use std::ops::{Not, Range};
use std::sync::Arc;

use crate::tile::{Chunk, Field, FieldMask, Schema};

/// Tests at most 32 adjacent tiles, and returns a bit for each.
type RowTest<S> = dyn Fn(&Chunk<S>, Range<usize>) -> u32 + Send + Sync;

/// A test of one tile's fields. Combine tests with [`all`](Self::all), [`any`](Self::any) and `!`.
///
/// ```
/// use tierra_core::{path::Passable, tile::schema};
///
/// schema! { struct Terrain { Wall: bool, Bridge: bool, Depth: u8 } }
///
/// let dry = Passable::when::<Depth>(|depth| depth < 2);
/// let walker = Passable::all([
///     !Passable::is::<Wall>(),
///     Passable::any([dry, Passable::is::<Bridge>()]),
/// ]);
/// ```
#[derive(Clone)]
pub struct Passable<S: Schema> {
    test: Arc<RowTest<S>>,
    pub(super) fields: FieldMask,
}

impl<S: Schema> Passable<S> {
    /// Every tile.
    pub fn always() -> Self {
        Self::all([])
    }

    /// The tiles on which a flag is set.
    pub fn is<F: Field<Schema = S, Value = bool>>() -> Self {
        Self::when::<F>(|flag| flag)
    }

    /// The tiles whose value passes `test`, which must depend on that value alone: it is asked
    /// again only when the field is written.
    pub fn when<F: Field<Schema = S>>(
        test: impl Fn(F::Value) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self {
            test: Arc::new(move |chunk, row| {
                let values = chunk.slice::<F>()[row].iter().rev();
                values.fold(0, |bits, &value| bits << 1 | u32::from(test(value)))
            }),
            fields: F::MASK,
        }
    }

    /// The tiles that pass every rule.
    pub fn all(rules: impl IntoIterator<Item = Self>) -> Self {
        !Self::any(rules.into_iter().map(Not::not))
    }

    /// The tiles that pass at least one rule.
    pub fn any(rules: impl IntoIterator<Item = Self>) -> Self {
        let rules: Vec<Self> = rules.into_iter().collect();
        Self {
            fields: rules
                .iter()
                .fold(FieldMask::NONE, |all, rule| all | rule.fields),
            test: Arc::new(move |chunk, row| {
                rules
                    .iter()
                    .fold(0, |bits, rule| bits | rule.row(chunk, row.clone()))
            }),
        }
    }

    /// Bits past the end of the row mean nothing.
    pub(super) fn row(&self, chunk: &Chunk<S>, row: Range<usize>) -> u32 {
        (self.test)(chunk, row)
    }
}

impl<S: Schema> Not for Passable<S> {
    type Output = Self;

    fn not(self) -> Self {
        Self {
            fields: self.fields,
            test: Arc::new(move |chunk, row| !self.row(chunk, row)),
        }
    }
}

impl<S: Schema> fmt::Debug for Passable<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Passable")
            .field("fields", &self.fields)
            .finish_non_exhaustive()
    }
}
