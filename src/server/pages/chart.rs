//! A bar chart, laid out here and drawn as SVG by its template.

use askama::Template;

const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 100.0;
/// With fewer, bars would be slabs.
const MIN_SLOTS: usize = 13;

#[derive(Template)]
#[template(path = "widgets/chart.html")]
pub struct Chart {
    bars: Vec<Bar>,
    width: f64,
    first: String,
    last: String,
    peak: String,
}

struct Bar {
    x: f64,
    y: f64,
    height: f64,
    label: String,
    is_empty: bool,
}

pub struct Point {
    pub name: String,
    pub value: f64,
    /// The value in words.
    pub shown: String,
}

impl askama::filters::HtmlSafe for Chart {}

impl Chart {
    /// Oldest first; the last stands at the right edge.
    pub fn new(points: &[Point]) -> Self {
        let peak = points.iter().filter(|point| point.value > 0.0).max_by(|a, b| a.value.total_cmp(&b.value));
        let slot = WIDTH / points.len().max(MIN_SLOTS) as f64;
        let bar = |(index, point): (usize, &Point)| {
            let height = (HEIGHT * peak.map_or(0.0, |peak| point.value / peak.value)).max(2.0).round();
            let (x, label) = (WIDTH - slot * (points.len() - index) as f64, format!("{}: {}", point.name, point.shown));
            Bar { x: (x + slot * 0.1).round(), y: HEIGHT - height, height, label, is_empty: point.value == 0.0 }
        };
        let name = |point: Option<&Point>| point.map(|point| point.name.clone()).unwrap_or_default();
        Self {
            bars: points.iter().enumerate().map(bar).collect(),
            width: (slot * 0.8).round(),
            first: name(points.first().filter(|_| points.len() >= MIN_SLOTS)),
            last: name(points.last()),
            peak: peak.map(|peak| format!("highest: {}", peak.shown)).unwrap_or_default(),
        }
    }
}
