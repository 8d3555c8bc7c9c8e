//! Ranks a host's tables and components.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;

use super::names::short_name;

/// One of a host's tables: the entities that have one particular set of components.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    entities: usize,
    /// Sorted names, each with the target if it is a relationship.
    columns: Vec<(String, Option<u64>)>,
}

impl Table {
    /// A table of this many entities, with no components yet.
    pub fn new(entities: usize) -> Self {
        let columns = Vec::new();
        Self { entities, columns }
    }

    /// Adds a component or tag. Components of one name count as the same in every table.
    #[must_use]
    pub fn with(self, name: impl Into<String>) -> Self {
        self.with_column((name.into(), None))
    }

    /// Adds a relationship whose target is part of the table's identity. Its tables are counted
    /// together under `name`, whatever their targets.
    #[must_use]
    pub fn with_pair(self, name: impl Into<String>, target: u64) -> Self {
        self.with_column((name.into(), Some(target)))
    }

    /// The number of entities.
    pub fn entities(&self) -> usize {
        self.entities
    }

    /// The names of the components, sorted, and once each.
    pub fn components(&self) -> impl Iterator<Item = &str> {
        let runs = self.columns.chunk_by(|a, b| a.0 == b.0);
        runs.map(|run| run[0].0.as_str())
    }

    fn with_column(mut self, column: (String, Option<u64>)) -> Self {
        if let Err(place) = self.columns.binary_search(&column) {
            self.columns.insert(place, column);
        }
        self
    }

    fn signature(&self, without: Option<&str>) -> Vec<&(String, Option<u64>)> {
        let columns = self.columns.iter();
        columns
            .filter(|(name, _)| Some(name.as_str()) != without)
            .collect()
    }
}

/// How one component is spread over the occupied tables.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComponentUse {
    /// Its name, with the module path if the host knows it.
    pub name: String,
    /// The number of tables that have it.
    pub tables: usize,
    /// The number of entities in those tables.
    pub entities: usize,
    /// How many fewer tables there would be if it did not split them. A component that every
    /// entity has is in the most tables, but adds none.
    pub extra_tables: usize,
}

/// A host's tables, and the components that appear in the most of them.
///
/// `Display` prints the first ten of each; a precision, as in `{report:.3}`, sets another limit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StorageReport {
    /// The tables that hold entities, largest first.
    pub tables: Vec<Table>,
    /// The number of tables that the host keeps although they are empty.
    pub empty_tables: usize,
    /// The components of the occupied tables, those in the most tables first, then by name.
    pub components: Vec<ComponentUse>,
}

impl StorageReport {
    /// Ranks the tables, which may come in any order. The cost follows the number of tables and
    /// their widths, not the number of entities.
    pub fn new(tables: impl IntoIterator<Item = Table>) -> Self {
        let (mut tables, empty): (Vec<_>, Vec<_>) =
            tables.into_iter().partition(|table| table.entities > 0);
        tables.sort_by(|a, b| (b.entities, &a.columns).cmp(&(a.entities, &b.columns)));
        Self {
            components: rank_components(&tables),
            empty_tables: empty.len(),
            tables,
        }
    }

    /// The total of the tables' lengths. That is the number of entities, unless the host gives
    /// each component a table of its own.
    pub fn rows(&self) -> usize {
        total(self.tables.iter())
    }

    /// Finds a component by its full name, or by the short one that `Display` prints.
    pub fn component(&self, name: &str) -> Option<&ComponentUse> {
        let exact = self.components.iter().find(|used| used.name == name);
        exact.or_else(|| {
            self.components
                .iter()
                .find(|used| short_name(&used.name) == name)
        })
    }
}

fn total<'a>(tables: impl Iterator<Item = &'a Table>) -> usize {
    tables.fold(0, |sum, table| sum.saturating_add(table.entities))
}

fn rank_components(tables: &[Table]) -> Vec<ComponentUse> {
    let mut holders: BTreeMap<&str, Vec<&Table>> = BTreeMap::new();
    for table in tables {
        for name in table.components() {
            holders.entry(name).or_default().push(table);
        }
    }
    let existing: HashSet<_> = tables.iter().map(|table| table.signature(None)).collect();
    let uses = holders.into_iter().map(|(name, holders)| {
        // Without the component, its tables merge with each other and with existing ones.
        let reduced = holders.iter().map(|table| table.signature(Some(name)));
        let remaining: HashSet<_> = reduced.filter(|rest| !existing.contains(rest)).collect();
        ComponentUse {
            name: name.to_owned(),
            tables: holders.len(),
            entities: total(holders.iter().copied()),
            extra_tables: holders.len() - remaining.len(),
        }
    });
    let mut uses: Vec<_> = uses.collect();
    uses.sort_by_key(|used| Reverse(used.tables));
    uses
}
