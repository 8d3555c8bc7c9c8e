//! A study as a table for the terminal.

use super::{duration, figure};
use crate::designs::Measured;

/// The study's heading, then a line for each design.
pub fn text(study: &Measured) -> String {
    let line = |host: &str, name: &str, rest: &str| format!("  {host:<7}{name:<29}{rest}\n");
    let columns = |[time, host, all, bytes, tables]: [&str; 5]| {
        format!("{time:>9} {host:>8} {all:>8} {bytes:>7} {tables:>7}")
    };
    let mut table = format!("{}: {}\n", study.id, study.round);
    table += &line(
        "host",
        "design",
        &columns(["time", "vs host", "vs all", "bytes", "tables"]),
    );
    for row in &study.rows {
        let rest = match &row.outcome {
            Err(missing) => missing.to_string(),
            Ok(figures) => {
                let ratio = |host| format!("{}×", figure(figures.seconds / study.best(host)));
                columns([
                    &duration(figures.seconds),
                    &ratio(Some(row.host)),
                    &ratio(None),
                    &format!("{:.0}", figures.bytes),
                    &figures
                        .tables
                        .map_or("-".into(), |tables| tables.to_string()),
                ])
            }
        };
        table += &line(&row.host.to_string(), row.name, &rest);
    }
    table
}
