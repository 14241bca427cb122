//! Lays out the plot of right and wrong by threshold, which `eval.html` draws as SVG.

use serde::Serialize;

use crate::eval::calibrate::Threshold;

/// The edges of the axes, in a drawing of 360 by 250 that a phone shows at about its own size.
const LEFT: f64 = 44.0;
const RIGHT: f64 = 348.0;
const TOP: f64 = 22.0;
const BOTTOM: f64 = 206.0;

#[derive(Serialize)]
pub struct Plot {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    /// The `points` of a polyline.
    right_line: String,
    wrong_line: String,
    /// The thresholds that give this run's results.
    band_x: f64,
    band_width: f64,
    suggested_x: Option<f64>,
}

#[derive(Serialize)]
struct Tick {
    value: f64,
    at: f64,
}

impl Plot {
    /// `points` are in rising order of threshold.
    pub fn new(points: &[Threshold], band: [f32; 2], suggested: Option<f32>) -> Self {
        /// A band between two close scores must still be seen.
        const NARROWEST_BAND: f64 = 3.0;
        let line = |share: fn(&Threshold) -> f64| {
            let point =
                |point: &Threshold| format!("{},{}", x(point.min_score.into()), y(share(point)));
            Vec::from_iter(points.iter().map(point)).join(" ")
        };
        let ticks = |place: fn(f64) -> f64| {
            let values = (0..=5).map(|step| f64::from(step) / 5.0);
            values.map(|value| Tick { value, at: place(value) }).collect()
        };
        let [low, high] = band.map(|score| x(score.into()));
        Self {
            left: LEFT,
            right: RIGHT,
            top: TOP,
            bottom: BOTTOM,
            x_ticks: ticks(x),
            y_ticks: ticks(y),
            right_line: line(|point| point.right),
            wrong_line: line(|point| point.wrong),
            band_x: low,
            band_width: (high - low).max(NARROWEST_BAND),
            suggested_x: suggested.map(|score| x(score.into())),
        }
    }
}

fn x(threshold: f64) -> f64 {
    (LEFT + threshold * (RIGHT - LEFT)).round()
}

fn y(share: f64) -> f64 {
    (BOTTOM - share * (BOTTOM - TOP)).round()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_corners_and_the_middle_fall_where_the_axes_say() {
        let points = [
            Threshold { min_score: 0.0, right: 0.5, wrong: 0.5 },
            Threshold { min_score: 1.0, right: 1.0, wrong: 0.0 },
        ];
        let plot = Plot::new(&points, [0.5, 1.0], None);
        assert_eq!((&*plot.right_line, &*plot.wrong_line), ("44,114 348,22", "44,114 348,206"));
        assert_eq!((plot.band_x, plot.band_width), (196.0, 152.0));
    }
}
