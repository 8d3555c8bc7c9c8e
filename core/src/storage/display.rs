//! A storage report as text.

use std::fmt;

use super::StorageReport;
use super::names::short_name;

impl fmt::Display for StorageReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = f.precision().unwrap_or(10);
        let (occupied, empty) = (self.tables.len(), self.empty_tables);
        write!(f, "tables: {occupied} occupied, {empty} empty")?;
        let (Some(largest), Some(smallest)) = (self.tables.first(), self.tables.last()) else {
            return Ok(());
        };
        let median = &self.tables[occupied / 2];
        let [most, median, least] = [largest, median, smallest].map(|table| table.entities());
        write!(
            f,
            "\nentities per table: most {most}, median {median}, least {least}"
        )?;

        write!(f, "\n\n  entities  components")?;
        for table in self.tables.iter().take(limit) {
            let mut names: Vec<String> = table.components().map(short_name).collect();
            names.sort();
            write!(f, "\n{:>10}  {}", table.entities(), names.join(", "))?;
        }
        left_out(f, occupied, limit)?;

        write!(f, "\n\n    tables  extra  entities  component")?;
        for used in self.components.iter().take(limit) {
            let (tables, extra, name) = (used.tables, used.extra_tables, short_name(&used.name));
            write!(f, "\n{tables:>10} {extra:>6} {:>9}  {name}", used.entities)?;
        }
        left_out(f, self.components.len(), limit)
    }
}

fn left_out(f: &mut fmt::Formatter<'_>, count: usize, limit: usize) -> fmt::Result {
    match count.saturating_sub(limit) {
        0 => Ok(()),
        more => write!(f, "\n{:>10}  and {more} more", "..."),
    }
}
