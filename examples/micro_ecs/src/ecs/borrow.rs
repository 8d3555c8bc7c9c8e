//! Lends several stores at once, in safe Rust and without locks.

use std::any::{TypeId, type_name};
use std::fmt;

use smallvec::SmallVec;

use super::store::AnyStore;
use super::{Component, View, ViewMut};

/// A store was asked for twice, at least once for writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the store of `{0}` cannot be written and borrowed again at the same time")]
pub struct AlreadyBorrowed(pub &'static str);

/// `None` stands for a type that no entity has had, which is lent as an empty view.
enum Loan<'w> {
    Free(Option<&'w mut dyn AnyStore>),
    Shared(Option<&'w dyn AnyStore>),
    Exclusive,
}

/// A world's stores, from [`World::stores`](super::World::stores). Each can be taken once for
/// writing, or any number of times for reading. The views outlive this value.
pub struct Stores<'w> {
    loans: SmallVec<[(TypeId, Loan<'w>); 16]>,
}

impl<'w> Stores<'w> {
    pub(super) fn new(stores: &'w mut [(TypeId, Box<dyn AnyStore>)]) -> Self {
        let loans = stores.iter_mut();
        let loans = loans.map(|(id, store)| (*id, Loan::Free(Some(&mut **store))));
        Self {
            loans: loans.collect(),
        }
    }

    /// Borrows every `T` for reading.
    pub fn read<T: Component>(&mut self) -> Result<View<'w, T>, AlreadyBorrowed> {
        let loan = self.loan::<T>();
        let store = match loan {
            Loan::Free(store) => store.take().map(|store| &*store),
            Loan::Shared(store) => *store,
            Loan::Exclusive => return Err(AlreadyBorrowed(type_name::<T>())),
        };
        *loan = Loan::Shared(store);
        Ok(store.map_or_else(View::default, |store| store.typed().view()))
    }

    /// Borrows every `T` for writing.
    pub fn write<T: Component>(&mut self) -> Result<ViewMut<'w, T>, AlreadyBorrowed> {
        let loan = self.loan::<T>();
        let Loan::Free(store) = loan else {
            return Err(AlreadyBorrowed(type_name::<T>()));
        };
        let store = store.take();
        *loan = Loan::Exclusive;
        Ok(store.map_or_else(ViewMut::default, |store| store.typed_mut().view_mut()))
    }

    fn loan<T: Component>(&mut self) -> &mut Loan<'w> {
        let wanted = TypeId::of::<T>();
        let found = self.loans.iter().position(|(id, _)| *id == wanted);
        let index = found.unwrap_or_else(|| {
            self.loans.push((wanted, Loan::Free(None)));
            self.loans.len() - 1
        });
        &mut self.loans[index].1
    }
}

impl fmt::Debug for Stores<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stores").finish_non_exhaustive()
    }
}
