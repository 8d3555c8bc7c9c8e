//! Queued edits: operations declare what they touch, a plan checks and orders them, and
//! execution lends each job the slices that it writes.

mod batch;
mod declaration;
mod error;
mod execute;
mod hazards;
mod operation;
mod plan;
mod ticket;

pub use batch::Batch;
pub use declaration::{Declaration, Domain, WritePolicy};
pub use error::{Conflict, EditError, OpName, PlanError};
pub use execute::Execution;
pub use operation::{Op, Operation};
pub use plan::Plan;
pub use ticket::{Ticket, TicketError};
