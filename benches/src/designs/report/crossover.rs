//! Finds the flip rate at which a state is cheaper as a value.

use std::fmt;

use super::percent;
use crate::designs::stun::VALUE;
use crate::designs::{Host, Measured};

/// One design's times across the flip rates.
#[derive(Debug)]
pub(super) struct Curve {
    pub host: Host,
    pub name: &'static str,
    /// `(flip rate, seconds)`, by strictly rising rate. Every curve has the same rates.
    pub points: Vec<(f64, f64)>,
}

/// The curves of the studies that sweep the flip rate, if they cover at least two rates.
pub(super) fn curves(studies: &[Measured]) -> Vec<Curve> {
    let mut curves: Vec<Curve> = Vec::new();
    for study in studies {
        for row in &study.rows {
            let (Some(rate), Ok(figures)) = (study.flip_rate, &row.outcome) else {
                continue;
            };
            let (host, name, point) = (row.host, row.name, (rate, figures.seconds));
            match curves
                .iter_mut()
                .find(|curve| (curve.host, curve.name) == (host, name))
            {
                Some(curve) => curve.points.push(point),
                None => curves.push(Curve {
                    host,
                    name,
                    points: vec![point],
                }),
            }
        }
    }
    for curve in &mut curves {
        curve.points.dedup_by_key(|(rate, _)| *rate);
    }
    curves.retain(|curve| curve.points.len() > 1);
    curves
}

/// How one design compares with the value design on the same host, across the measured rates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossover {
    /// The ECS.
    pub host: Host,
    /// The design.
    pub name: &'static str,
    /// The highest flip rate at which it wins, or `None` if it wins at none of those measured.
    pub wins_up_to: Option<f64>,
    /// Whether the value overtakes it there. If not, that is just the highest rate measured.
    pub overtaken: bool,
}

/// Compares each design with its host's value design. A tick costs a fixed part plus a part per
/// flip, so crossings are interpolated linearly.
pub fn crossovers(studies: &[Measured]) -> Vec<Crossover> {
    let curves = curves(studies);
    let others = curves.iter().filter(|curve| curve.name != VALUE);
    let compared = others.filter_map(|curve| {
        let value = curves
            .iter()
            .find(|value| (value.host, value.name) == (curve.host, VALUE))?;
        let pairs = curve.points.iter().zip(&value.points);
        let leads: Vec<_> = pairs
            .map(|(ours, value)| (ours.0, value.1 - ours.1))
            .collect();
        let last_win = leads.iter().rposition(|(_, lead)| *lead > 0.0);
        let wins_up_to = last_win.map(|index| match (leads[index], leads.get(index + 1)) {
            ((low, lead), Some((high, lag))) => low + (high - low) * lead / (lead - lag),
            ((highest, _), None) => highest,
        });
        Some(Crossover {
            host: curve.host,
            name: curve.name,
            wins_up_to,
            overtaken: last_win.is_some_and(|index| index + 1 < leads.len()),
        })
    });
    compared.collect()
}

impl fmt::Display for Crossover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "On {}, a {} ", self.host, self.name)?;
        match (self.wins_up_to.map(percent), self.overtaken) {
            (None, _) => write!(f, "loses to a value at every rate measured."),
            (Some(rate), true) => write!(f, "beats a value until about {rate} flip per tick."),
            (Some(rate), false) => write!(
                f,
                "still beats a value at {rate}, the highest rate measured."
            ),
        }
    }
}
