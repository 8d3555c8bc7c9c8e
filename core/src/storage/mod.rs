//! Shows how a host has laid out its entities, and which components fragment them.
//!
//! Each adapter has a `storage_report` function that lists its host's tables as [`Table`]s, and
//! [`StorageReport`] does the rest. A report is a copy, and making one changes nothing.
//!
//! ```
//! use tierra_core::storage::{StorageReport, Table};
//!
//! let report = StorageReport::new([
//!     Table::new(900).with("Position"),
//!     Table::new(100).with("Position").with("Burning"),
//! ]);
//! assert_eq!(report.components[0].name, "Position");
//! assert_eq!(report.component("Burning").unwrap().extra_tables, 1);
//! println!("{report}");
//! ```

mod display;
mod names;
mod report;

pub use names::{TypeNames, short_name};
pub use report::{ComponentUse, StorageReport, Table};
