//! Checks that a study's designs agree, and times them.

use std::time::Duration;

use super::{Design, Host, Missing, Study, Trial};
use crate::board::timed;

/// These rounds also warm the caches and create the tables that later rounds use.
const CHECKED_ROUNDS: usize = 3;

/// Two designs gave different results, so their times cannot be compared.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in {study}, {first} and {second} give different results")]
pub struct Disagreement {
    study: String,
    first: String,
    second: String,
}

/// What one design costs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    /// The median time of a round.
    pub seconds: f64,
    /// The heap that the freshly built world holds, per entity.
    pub bytes: f64,
    /// The number of tables that hold entities, if the host has tables.
    pub tables: Option<usize>,
}

/// One design's result.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The ECS.
    pub host: Host,
    /// The design.
    pub name: &'static str,
    /// Its figures, or why there are none.
    pub outcome: Result<Figures, Missing>,
}

/// One study's results.
#[derive(Clone, Debug, PartialEq)]
pub struct Measured {
    /// See [`Study::id`].
    pub id: String,
    /// See [`Study::round`].
    pub round: String,
    /// See [`Study::flip_rate`].
    pub flip_rate: Option<f64>,
    /// One for each design.
    pub rows: Vec<Row>,
}

impl Measured {
    /// The time of the fastest design, on one host or on any.
    pub fn best(&self, host: Option<Host>) -> f64 {
        let rows = self.rows.iter();
        let rows = rows.filter(|row| host.is_none_or(|host| host == row.host));
        let times = rows.filter_map(|row| Some(row.outcome.as_ref().ok()?.seconds));
        times.fold(f64::INFINITY, f64::min)
    }
}

/// Remembers the first design's digest, and holds the others to it.
struct Referee<'a> {
    study: &'a Study,
    first: Option<(&'a Design, u64)>,
}

impl<'a> Referee<'a> {
    fn check(&mut self, design: &'a Design, trial: &mut dyn Trial) -> Result<(), Disagreement> {
        (0..CHECKED_ROUNDS).for_each(|_| trial.round());
        let digest = trial.digest();
        match *self.first.get_or_insert((design, digest)) {
            (_, expected) if expected == digest => Ok(()),
            (first, _) => Err(Disagreement {
                study: self.study.id.clone(),
                first: format!("{first:?}"),
                second: format!("{design:?}"),
            }),
        }
    }
}

impl Study {
    /// Runs a few rounds of every design, and compares their results.
    pub fn check(&self) -> Result<(), Disagreement> {
        let (study, first) = (self, None);
        let mut referee = Referee { study, first };
        for design in &self.designs {
            if let Ok((mut trial, _)) = design.start() {
                referee.check(design, &mut *trial)?;
            }
        }
        Ok(())
    }

    /// Checks each design, then times its rounds for about `budget`. Only one world exists at a
    /// time. `starting` is called before each design.
    pub fn measure(
        &self,
        budget: Duration,
        mut starting: impl FnMut(&Design),
    ) -> Result<Measured, Disagreement> {
        let (study, first) = (self, None);
        let mut referee = Referee { study, first };
        let mut rows = Vec::new();
        for design in &self.designs {
            starting(design);
            let outcome = match design.start() {
                Err(missing) => Err(missing),
                Ok((mut trial, bytes)) => {
                    referee.check(design, &mut *trial)?;
                    Ok(Figures {
                        bytes: bytes as f64 / self.entities as f64,
                        tables: trial.tables(),
                        seconds: median_round(&mut *trial, budget),
                    })
                }
            };
            let (host, name) = (design.host, design.name);
            rows.push(Row {
                host,
                name,
                outcome,
            });
        }
        Ok(Measured {
            id: self.id.clone(),
            round: self.round.clone(),
            flip_rate: self.flip_rate,
            rows,
        })
    }
}

fn median_round(trial: &mut dyn Trial, budget: Duration) -> f64 {
    // Caches take several rounds to settle, so a slow design may overrun to get them too.
    let wants_more = |rounds: usize, spent: Duration| match rounds {
        ..3 => true,
        3..25 => spent < budget.saturating_mul(8),
        25..500 => spent < budget,
        _ => false,
    };
    let (mut times, mut spent) = (Vec::new(), Duration::ZERO);
    while wants_more(times.len(), spent) {
        let ((), time) = timed(|| trial.round());
        times.push(time);
        spent += time;
    }
    times.sort_unstable();
    // A coarse clock can read zero, which no ratio survives.
    times[times.len() / 2].as_secs_f64().max(1e-9)
}

#[cfg(test)]
mod tests {
    use super::super::study::{Entry, Subject};
    use super::*;

    struct Counter {
        total: u64,
        stride: u64,
    }

    impl Subject for Counter {
        fn digest(&mut self) -> u64 {
            self.total
        }

        fn tables(&self) -> Option<usize> {
            None
        }
    }

    #[test]
    fn a_design_that_does_other_work_is_named() {
        let entries = [("right", 1), ("also right", 1), ("wrong", 2)].map(|(name, stride)| {
            Entry::new(Host::Ladder, name, move || {
                Box::new(Counter { total: 0, stride })
            })
        });
        let by_state = Study::new("count", "", (1, &entries), |counter, _| {
            counter.total += counter.stride;
            0
        });
        let by_answer = Study::new("count", "", (1, &entries), |counter, _| counter.stride);
        for study in [by_state, by_answer] {
            let error = study.check().unwrap_err();
            let message = "in count, ladder/right and ladder/wrong give different results";
            assert_eq!(error.to_string(), message);
            assert_eq!(study.measure(Duration::ZERO, |_| ()), Err(error));
        }
    }
}
