//! Tick time against flip rate, as SVG, with a panel for each host.

use super::crossover::{Curve, curves};
use super::{duration, escape, percent};
use crate::designs::{Host, Measured};

const PANEL: f64 = 290.0;
const GAP: f64 = 50.0;
const LEFT: f64 = 66.0;
const TOP: f64 = 62.0;
const BOTTOM: f64 = 300.0;

/// Colour and dashes, so that the lines differ in print and for colour-blind readers too.
const STROKES: [(&str, &str); 4] = [
    ("#0072b2", "none"),
    ("#d55e00", "7 3"),
    ("#009e73", "2 3"),
    ("#a0509a", "9 3 2 3"),
];

/// Whole powers of ten that enclose some times.
#[derive(Clone, Copy, Debug)]
pub(super) struct LogScale {
    low: i32,
    high: i32,
}

impl LogScale {
    /// `times` must be positive, and not empty.
    pub fn around(times: impl Iterator<Item = f64> + Clone) -> Self {
        let low = times.clone().fold(f64::INFINITY, f64::min).log10().floor() as i32;
        let high = times.fold(0.0, f64::max).log10().ceil() as i32;
        Self {
            low,
            high: high.max(low + 1),
        }
    }

    /// From 0 at the low end to 1 at the high end.
    pub fn place(self, time: f64) -> f64 {
        (time.log10() - f64::from(self.low)) / f64::from(self.high - self.low)
    }

    pub fn ticks(self) -> impl Iterator<Item = (f64, String)> {
        (self.low..=self.high).map(move |power| {
            let time = 10_f64.powi(power);
            (
                self.place(time),
                duration(time).replace(".00 ", " ").replace(".0 ", " "),
            )
        })
    }
}

/// The chart, if the studies cover at least two flip rates.
pub fn flip_chart(studies: &[Measured]) -> Option<String> {
    let curves = curves(studies);
    curves.first()?;
    let mut hosts: Vec<Host> = curves.iter().map(|curve| curve.host).collect();
    hosts.dedup();
    let mut names: Vec<&str> = Vec::new();
    for curve in &curves {
        if !names.contains(&curve.name) {
            names.push(curve.name);
        }
    }
    let scale = LogScale::around(
        curves
            .iter()
            .flat_map(|curve| &curve.points)
            .map(|point| point.1),
    );

    let width = (LEFT + hosts.len() as f64 * (PANEL + GAP) - 20.0).max(720.0);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} 352' role='img' \
         font-family='sans-serif' font-size='13' fill='#222'>\
         <title>Time of a tick against flip rate</title>\
         <rect width='100%' height='100%' fill='#fff'/>\n"
    );
    for (index, name) in names.iter().enumerate() {
        let (x, stroke) = (LEFT + index as f64 * 160.0, stroke(index));
        svg += &format!("<path d='M{x} 18h28' {stroke}/>");
        svg += &label(x + 34.0, 22.0, "start", name);
    }
    for (place, time) in scale.ticks() {
        svg += &label(LEFT - 8.0, height(place) + 4.0, "end", &time);
    }
    for (index, &host) in hosts.iter().enumerate() {
        let ours = curves.iter().filter(|curve| curve.host == host);
        let ours: Vec<&Curve> = ours.collect();
        svg += &panel(LEFT + index as f64 * (PANEL + GAP), &ours, &names, scale);
    }
    let caption = "Time of a tick (log scale), by the share of entities that flip in it";
    Some(svg + &label(width / 2.0, 343.0, "middle", caption) + "</svg>\n")
}

fn panel(left: f64, curves: &[&Curve], names: &[&str], scale: LogScale) -> String {
    let Curve { host, points, .. } = curves[0];
    // Rates are spaced evenly, since the user's may include zero.
    let x = |index: usize| left + PANEL * index as f64 / (points.len() - 1) as f64;
    let mut svg = label(left + PANEL / 2.0, TOP - 10.0, "middle", &host.to_string());
    for (place, _) in scale.ticks() {
        svg += &format!(
            "<path d='M{left} {:.1}h{PANEL}' stroke='#ddd'/>",
            height(place)
        );
    }
    for (index, (rate, _)) in points.iter().enumerate().step_by(points.len().div_ceil(6)) {
        svg += &label(x(index), BOTTOM + 18.0, "middle", &percent(*rate));
    }
    for curve in curves {
        let style = names
            .iter()
            .position(|name| *name == curve.name)
            .unwrap_or(0);
        let (mut line, colour) = (String::new(), STROKES[style % STROKES.len()].0);
        for (index, &(rate, time)) in curve.points.iter().enumerate() {
            let (x, y) = (x(index), height(scale.place(time)));
            let tip = escape(&format!(
                "{} at {}: {}",
                curve.name,
                percent(rate),
                duration(time)
            ));
            line += &format!("{x:.1},{y:.1} ");
            svg += &format!(
                "<circle cx='{x:.1}' cy='{y:.1}' r='3' fill='{colour}'><title>{tip}</title></circle>"
            );
        }
        svg += &format!("<polyline points='{line}' {}/>\n", stroke(style));
    }
    svg
}

fn height(place: f64) -> f64 {
    BOTTOM - place * (BOTTOM - TOP)
}

fn stroke(style: usize) -> String {
    let (colour, dashes) = STROKES[style % STROKES.len()];
    format!("fill='none' stroke='{colour}' stroke-width='2' stroke-dasharray='{dashes}'")
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!(
        "<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}'>{}</text>\n",
        escape(text)
    )
}
