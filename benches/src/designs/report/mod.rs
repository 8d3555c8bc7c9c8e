//! Turns measurements into text, a web page and a chart.

mod chart;
mod crossover;
mod html;
mod text;

pub use chart::flip_chart;
pub use crossover::{Crossover, crossovers};
pub use html::html;
pub use text::text;

use super::{Measured, Topic};

/// The results of one topic.
#[derive(Clone, Debug)]
pub struct Section {
    /// The question.
    pub topic: Topic,
    /// The studies of it that were run.
    pub studies: Vec<Measured>,
}

/// How to read the figures.
pub const METHOD: &str = "\
Times are the median round on one thread, after the designs were checked to give equal results.
\"vs host\" compares with the fastest design on the same ECS, and \"vs all\" with the fastest on any.
Bytes are the heap of the new world per entity, spare capacity included; outside the ladder they
also count any handles that the workload keeps. Tables are those that hold entities.";

/// A time in the unit that suits it.
fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let unit = units.into_iter().find(|(size, _)| seconds >= size * 0.9995);
    let (size, name) = unit.unwrap_or((1e-9, "ns"));
    format!("{} {name}", figure(seconds / size))
}

/// A number to about three significant digits.
fn figure(value: f64) -> String {
    let decimals = match value {
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}")
}

/// A fraction as a percentage, to two significant digits.
fn percent(fraction: f64) -> String {
    let rounded: f64 = format!("{:.1e}", fraction * 100.0)
        .parse()
        .unwrap_or(f64::NAN);
    format!("{rounded}%")
}

/// Makes text safe inside HTML and SVG elements.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_for_reading() {
        let times = [2.5e-9, 4.2e-5, 9.9999e-4, 0.1234, 12.0].map(duration);
        assert_eq!(times, ["2.50 ns", "42.0 µs", "1.00 ms", "123 ms", "12.0 s"]);
        let rates = [0.0, 0.0001, 0.00347, 0.07, 1.0].map(percent);
        assert_eq!(rates, ["0%", "0.01%", "0.35%", "7%", "100%"]);
    }
}
