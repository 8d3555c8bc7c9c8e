//! The sizes that a user can choose.

/// The sizes of the workloads, checked to be in range.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    pub(super) entities: usize,
    pub(super) flip_rates: Vec<f64>,
    pub(super) targets: Vec<usize>,
}

/// A count was out of range.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CountsError {
    /// Too few or too many entities.
    #[error("entities must be from 1 to {max}, but {0} were asked for", max = Counts::MAX_ENTITIES)]
    Entities(i64),
    /// A flip rate that is not a fraction.
    #[error("a flip rate is the fraction of entities that change per tick, from 0 to 1, not {0}")]
    FlipRate(f64),
    /// Too few or too many targets.
    #[error("targets must be from 1 to {max}, but {0} were asked for", max = Counts::MAX_TARGETS)]
    Targets(i64),
}

impl Counts {
    /// The number of entities when none is chosen.
    pub const ENTITIES: i64 = 100_000;
    /// The most entities. The largest world is then about 2 GB.
    pub const MAX_ENTITIES: i64 = 5_000_000;
    /// The most targets. Each can be a table of its own.
    pub const MAX_TARGETS: i64 = 500_000;

    /// Checks the counts. An empty list stands for a default spread of values.
    pub fn new(entities: i64, flip_rates: &[f64], targets: &[i64]) -> Result<Self, CountsError> {
        if !(1..=Self::MAX_ENTITIES).contains(&entities) {
            return Err(CountsError::Entities(entities));
        }
        if let Some(&rate) = flip_rates.iter().find(|rate| !(0.0..=1.0).contains(*rate)) {
            return Err(CountsError::FlipRate(rate));
        }
        let allowed = 1..=Self::MAX_TARGETS;
        if let Some(&count) = targets.iter().find(|count| !allowed.contains(count)) {
            return Err(CountsError::Targets(count));
        }

        let mut flip_rates: Vec<f64> = match flip_rates {
            [] => vec![0.0001, 0.001, 0.01, 0.1],
            // `abs` turns -0 into 0.
            chosen => chosen.iter().map(|rate| rate.abs()).collect(),
        };
        flip_rates.sort_by(f64::total_cmp);
        flip_rates.dedup();
        let mut targets: Vec<usize> = match targets {
            [] => vec![10, 10_000],
            chosen => chosen.iter().map(|&count| count as usize).collect(),
        };
        targets.sort_unstable();
        targets.dedup();
        Ok(Self {
            entities: entities as usize,
            flip_rates,
            targets,
        })
    }
}

impl Default for Counts {
    fn default() -> Self {
        Self::new(Self::ENTITIES, &[], &[]).expect("the defaults are in range")
    }
}
