//! Declaring an operation, and erasing its types for the queue.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use smallvec::smallvec;

use super::ticket::Promise;
use super::{Declaration, Domain, Ticket, TicketError, WritePolicy};
use crate::tile::field_set::assert_distinct;
use crate::tile::view::{Reading, Writing};
use crate::tile::{Bounds, ChunkKey, Dirty, Field, FieldMask, FieldSet, Schema, Value};

/// Declares an operation that reads the fields `R` and writes the fields `W`.
///
/// Its code receives views of those fields alone, confined to its domain:
///
/// ```
/// use tierra_core::tile::{Batch, Bounds, Execution, Op, World, schema, shape};
///
/// schema! { struct Mine { Rock: u8, Dust: u8 } }
/// let mut world = World::<Mine>::dense(shape!([64, 64], [16, 16]))?;
/// world.set::<Rock>([20, 3], 9)?;
///
/// let mut batch = Batch::new();
/// let drill = Op::new("drill", Bounds::new([10, 0], [25, 5])).reads::<Rock>().writes::<Dust>();
/// let ticket = batch.push(drill.run(|_area, rock, mut dust| {
///     dust.iter_mut().zip(rock.iter()).for_each(|(dust, rock)| *dust = rock / 2);
///     rock.iter().filter(|&rock| rock > 0).count()
/// }));
/// batch.apply(&mut world, Execution::Parallel)?;
///
/// let hits: Vec<usize> = ticket.take()?.into_iter().map(|(_chunk, hits)| hits).collect();
/// assert_eq!((hits, world.get::<Dust>([20, 3])?), (vec![0, 1], 4));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Writing a field that was declared as read does not compile:
///
/// ```compile_fail,E0599
/// # use tierra_core::tile::{Domain, Op, schema};
/// # schema! { struct Mine { Rock: u8, Dust: u8 } }
/// Op::new("drill", Domain::Resident).reads::<Rock>().run(|_, mut rock, ()| rock.fill(0));
/// ```
///
/// Nor does using a field that was not declared,
///
/// ```compile_fail,E0308
/// # use tierra_core::tile::{Domain, Op, schema};
/// # schema! { struct Mine { Rock: u8, Dust: u8 } }
/// Op::new("drill", Domain::Resident).writes::<Rock>().run(|_, (), (rock, dust)| {});
/// ```
///
/// or one of another schema,
///
/// ```compile_fail,E0271
/// # use tierra_core::tile::{Domain, Op, schema};
/// # schema! { struct Mine { Rock: u8, Dust: u8 } }
/// schema! { struct Weather { Rain: f32 } }
/// Op::new("drill", Domain::Resident).reads::<Rain>().writes::<Rock>().run(|_, _, _| {});
/// ```
///
/// or reading, perhaps in a neighbouring chunk, the field that is being written,
///
/// ```compile_fail,E0080
/// # use tierra_core::tile::{Domain, Op, schema};
/// # schema! { struct Mine { Rock: u8, Dust: u8 } }
/// Op::new("blur", Domain::Resident).reads::<Dust>().writes::<Dust>().run(|_, _, _| {});
/// ```
///
/// or keeping a view:
///
/// ```compile_fail
/// # use tierra_core::tile::{Domain, Op, schema};
/// # schema! { struct Mine { Rock: u8, Dust: u8 } }
/// Op::new("keep", Domain::Resident).writes::<Dust>().run(|_, (), dust| dust);
/// ```
#[derive(Debug)]
#[must_use = "finish it with `run` or `fill`, and push it to a batch"]
pub struct Op<R = (), W = ()> {
    declaration: Declaration,
    fields: PhantomData<fn() -> (R, W)>,
}

impl Op {
    /// Starts an [`Exclusive`](WritePolicy::Exclusive) operation that touches no field yet.
    pub fn new(name: impl Into<Cow<'static, str>>, domain: impl Into<Domain>) -> Self {
        let declaration = Declaration {
            name: name.into(),
            domain: domain.into(),
            margin: 0,
            reads: FieldMask::NONE,
            writes: FieldMask::NONE,
            dirty: Dirty::NONE,
            policy: WritePolicy::default(),
            fill: None,
        };
        Self {
            declaration,
            fields: PhantomData,
        }
    }

    /// Finishes it as a write of one value to the whole domain.
    pub fn fill<F: Field>(mut self, value: F::Value) -> Operation<F::Schema, ()> {
        value.encode(self.declaration.fill.insert(smallvec![0; F::Value::BYTES]));
        self.writes::<F>()
            .run(move |_, (), mut tiles| tiles.fill(value))
    }
}

impl<W> Op<(), W> {
    /// Declares the fields that it only reads: one, or a tuple.
    pub fn reads<R>(self) -> Op<R, W> {
        Op {
            declaration: self.declaration,
            fields: PhantomData,
        }
    }
}

impl<R> Op<R, ()> {
    /// Declares the fields that it writes, and may also read within its area: one, or a tuple.
    pub fn writes<W>(self) -> Op<R, W> {
        Op {
            declaration: self.declaration,
            fields: PhantomData,
        }
    }
}

impl<R, W> Op<R, W> {
    /// Lets it read its read-only fields up to `tiles` beyond its area, across chunk borders.
    pub fn margin(mut self, tiles: u32) -> Self {
        self.declaration.margin = tiles;
        self
    }

    /// Raises `mask` once it has run, beside the marks of the fields that it wrote.
    pub fn dirty(mut self, mask: Dirty) -> Self {
        self.declaration.dirty |= mask;
        self
    }

    /// Says what it may overlap.
    pub fn policy(mut self, policy: WritePolicy) -> Self {
        self.declaration.policy = policy;
        self
    }

    /// Finishes it with its code, which is called once for each chunk of the domain, in any order
    /// and on any thread, with the domain's area in that chunk, the read views and the write views.
    pub fn run<S, T>(
        mut self,
        code: impl for<'a> Fn(Bounds, R::Views<'a>, W::ViewsMut<'a>) -> T + Send + Sync + 'static,
    ) -> Operation<S, T>
    where
        S: Schema,
        R: FieldSet<S>,
        W: FieldSet<S>,
        T: Send + 'static,
    {
        const { assert_distinct::<S, R, W>() };
        self.declaration.reads = R::FIELDS;
        self.declaration.writes = W::FIELDS;
        let (promise, ticket) = Promise::new();
        let work = Box::new(Typed {
            code,
            promise,
            fields: self.fields,
        });
        Operation {
            queued: Queued {
                declaration: self.declaration,
                work,
            },
            ticket,
        }
    }
}

/// A finished [`Op`] that returns a `T` for each chunk.
#[derive(Debug)]
#[must_use = "an operation does nothing until it is pushed to a batch"]
pub struct Operation<S: Schema, T> {
    pub(super) queued: Queued<S>,
    pub(super) ticket: Ticket<T>,
}

pub(super) struct Queued<S: Schema> {
    pub(super) declaration: Declaration,
    pub(super) work: Box<dyn Work<S>>,
}

impl<S: Schema> fmt::Debug for Queued<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.declaration.fmt(f)
    }
}

pub(super) type Output = Box<dyn Any + Send>;

pub(super) trait Work<S: Schema>: Send + Sync {
    fn run<'a>(&self, reading: Reading<'a, S>, writing: Writing<'a, S>) -> Output;

    /// Takes what `run` returned for each chunk.
    fn deliver(&mut self, outputs: &mut dyn Iterator<Item = (ChunkKey, Output)>);

    fn fail(&mut self, error: TicketError);
}

struct Typed<C, T, R, W> {
    code: C,
    promise: Promise<T>,
    fields: PhantomData<fn() -> (R, W)>,
}

impl<S, C, T, R, W> Work<S> for Typed<C, T, R, W>
where
    S: Schema,
    C: for<'a> Fn(Bounds, R::Views<'a>, W::ViewsMut<'a>) -> T + Send + Sync,
    T: Send + 'static,
    R: FieldSet<S>,
    W: FieldSet<S>,
{
    fn run<'a>(&self, reading: Reading<'a, S>, mut writing: Writing<'a, S>) -> Output {
        Box::new((self.code)(
            reading.area,
            R::views(reading),
            W::views_mut(&mut writing),
        ))
    }

    fn deliver(&mut self, outputs: &mut dyn Iterator<Item = (ChunkKey, Output)>) {
        let typed = |output: Output| *output.downcast().expect("the output came from `run`");
        self.promise
            .settle(|| Ok(outputs.map(|(key, output)| (key, typed(output))).collect()));
    }

    fn fail(&mut self, error: TicketError) {
        self.promise.settle(|| Err(error));
    }
}
