//! A page's ruling lines, which divide and enclose the cells of its tables.

use hayro_interpret::kurbo::{BezPath, PathSeg, Point, Rect, Shape};

/// Of each direction on one page. More than this is a drawing, and the rest are ignored.
const MOST_RULES: usize = 2000;
/// Points. A filled shape that is thicker is shading, and a stroke that is shorter is an ornament.
const THICKEST: f64 = 2.5;
const SHORTEST: f64 = 6.0;

#[derive(Default)]
pub struct Rules {
    upright: Vec<Rect>,
    level: Vec<Rect>,
}

impl Rules {
    pub fn add(&mut self, path: &BezPath, is_stroked: bool) {
        if !is_stroked {
            return self.add_rule(path.bounding_box());
        }
        for segment in path.segments() {
            if let PathSeg::Line(line) = segment {
                self.add_rule(line.bounding_box());
            }
        }
    }

    fn add_rule(&mut self, rule: Rect) {
        let rules = if rule.width() < rule.height() { &mut self.upright } else { &mut self.level };
        let size = rule.size();
        if size.min_side() < THICKEST && size.max_side() > SHORTEST && rules.len() < MOST_RULES {
            rules.push(rule);
        }
    }

    /// Such as a reviewer's line through some words.
    pub fn add_level(&mut self, area: Rect) {
        self.add_rule(Rect::new(area.x0, area.center().y, area.x1, area.center().y));
    }

    pub fn level(&self) -> &[Rect] {
        &self.level
    }

    /// Whether a rule runs between two points at one height.
    pub fn divide(&self, left: f64, right: f64, y: f64) -> bool {
        self.upright_at(y).any(|x| (left..right).contains(&x))
    }

    /// The rules on all four sides of a point.
    pub fn around(&self, point: Point) -> Option<Rect> {
        let xs = || self.upright_at(point.y);
        let x0 = xs().filter(|&x| x < point.x).reduce(f64::max)?;
        let x1 = xs().filter(|&x| x > point.x).reduce(f64::min)?;
        // An underline does not reach from side to side.
        let across =
            self.level.iter().filter(|rule| rule.x0 < x0 + THICKEST && rule.x1 > x1 - THICKEST);
        let ys = || across.clone().map(|rule| rule.center().y);
        let y0 = ys().filter(|&y| y < point.y).reduce(f64::max)?;
        Some(Rect::new(x0, y0, x1, ys().filter(|&y| y > point.y).reduce(f64::min)?))
    }

    fn upright_at(&self, y: f64) -> impl Iterator<Item = f64> {
        let crossing = self.upright.iter().filter(move |rule| (rule.y0..rule.y1).contains(&y));
        crossing.map(|rule| rule.center().x)
    }
}
