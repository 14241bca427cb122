//! Puts the boxes of a slide in the order in which a person reads them, whatever the order in which
//! they were made.

use std::ops::Range;

/// The level of the heading that a label becomes, below a slide's title and its notes.
pub const LABEL_LEVEL: u8 = 4;
/// Neighbours may overlap by this share of the smaller one.
const OVERLAP: f64 = 0.2;
const MOST_LABEL_WORDS: usize = 5;
/// More boxes than this are a drawing.
const MOST_BOXES: usize = 500;

pub struct Placed<T> {
    pub shape: T,
    pub across: Range<f64>,
    pub down: Range<f64>,
    pub text: String,
}

pub enum Step<T> {
    Shape(T),
    /// One that names the shapes after it, up to the next `End`.
    Label(String),
    End,
}

impl<T> Placed<T> {
    pub fn is_beside_slide(&self, (width, height): (f64, f64)) -> bool {
        self.across.end < 0.0
            || self.down.end < 0.0
            || self.across.start >= width
            || self.down.start >= height
    }

    fn is_label(&self) -> bool {
        let text = self.text.trim();
        (1..=MOST_LABEL_WORDS).contains(&text.split_whitespace().count())
            && !text.contains('\n')
            && !text.ends_with('.')
            && text.starts_with(char::is_alphabetic)
    }
}

pub fn in_reading_order<T: Copy>(boxes: &[Placed<T>]) -> Vec<Step<T>> {
    let shapes =
        |boxes: &[&Placed<T>]| Vec::from_iter(boxes.iter().map(|one| Step::Shape(one.shape)));
    if boxes.len() > MOST_BOXES {
        return shapes(&Vec::from_iter(boxes));
    }
    // A band is a run of rows that share their columns, such as cards under a banner.
    let mut bands: Vec<Vec<&Placed<T>>> = Vec::new();
    for row in cut(boxes.iter().collect(), down) {
        let has_columns = |boxes: &[&Placed<T>]| cut(boxes.to_vec(), across).len() > 1;
        match bands
            .last_mut()
            .filter(|band| has_columns(band) && has_columns(&[&band[..], &row].concat()))
        {
            Some(band) => band.extend(row),
            None => bands.push(row),
        }
    }
    let mut order = Vec::new();
    for groups in bands.into_iter().map(groups) {
        let are_cards = groups.len() > 1 && groups.iter().all(|group| is_card(group));
        // Cards may stand one under another, too.
        for card in
            groups.iter().flat_map(|group| group.chunk_by(|a, b| a.is_label() || !b.is_label()))
        {
            if are_cards && is_card(card) {
                order.push(Step::Label(card[0].text.trim().to_owned()));
                order.extend(shapes(&card[1..]));
                order.push(Step::End);
            } else {
                order.extend(shapes(card));
            }
        }
    }
    order
}

fn is_card<T>(group: &[&Placed<T>]) -> bool {
    group.len() > 1 && group[0].is_label()
}

/// The band's columns, unless its labels stand to the left of their texts: then its rows.
fn groups<T>(band: Vec<&Placed<T>>) -> Vec<Vec<&Placed<T>>> {
    let (columns, rows) = (cut(band.clone(), across), cut(band, down));
    let [columns, rows] = [(columns, down as Side<T>), (rows, across)].map(|(groups, side)| {
        Vec::from_iter(groups.into_iter().map(|group| cut(group, side).concat()))
    });
    let labels =
        |groups: &[Vec<&Placed<T>>]| groups.len() > 1 && groups.iter().all(|group| is_card(group));
    let names_rows = labels(&rows) && (!labels(&columns) || rows.len() > columns.len());
    if names_rows { rows } else { columns }
}

type Side<T> = fn(&Placed<T>) -> &Range<f64>;

fn across<T>(one: &Placed<T>) -> &Range<f64> {
    &one.across
}

fn down<T>(one: &Placed<T>) -> &Range<f64> {
    &one.down
}

/// Parts the boxes at each gap that none of them crosses.
fn cut<T>(mut boxes: Vec<&Placed<T>>, side: Side<T>) -> Vec<Vec<&Placed<T>>> {
    boxes.sort_by(|a, b| side(a).start.total_cmp(&side(b).start));
    let (mut parts, mut reached): (Vec<Vec<_>>, f64) = (Vec::new(), f64::MIN);
    for one in boxes {
        let (Range { start, end }, slack) =
            (side(one), OVERLAP / 2.0 * (side(one).end - side(one).start));
        match parts.last_mut().filter(|_| start + slack < reached) {
            Some(part) => part.push(one),
            None => parts.push(vec![one]),
        }
        reached = reached.max(end - slack);
    }
    parts
}
