//! Reads the figures that an Office chart keeps of its data, as a table.

use std::collections::BTreeMap;

use roxmltree::Node;

use crate::archive::{Element, raw_text};
use crate::builder::Builder;
use crate::sheet::number_format::shown_number;
use crate::table_head::Header;

/// Its first row names the series, and its first column the categories.
#[derive(PartialEq)]
pub struct Chart {
    title: String,
    rows: Vec<Vec<String>>,
}

impl Chart {
    /// None if the chart's part keeps no values.
    pub fn of_ooxml(root: Node) -> Option<Self> {
        let chart = root.all("chart").next()?;
        let mut rows = vec![vec![String::new()]];
        let mut row_of = BTreeMap::new();
        for (at, series) in chart.all("ser").enumerate() {
            let part = |names: [&str; 2]| {
                names
                    .into_iter()
                    .find_map(|name| series.child(name))
                    .map(points)
                    .unwrap_or_default()
            };
            let (mut categories, values) = (part(["cat", "xVal"]), part(["val", "yVal"]));
            rows[0].push(
                series
                    .child("tx")
                    .map(text_of)
                    .filter(|name| !name.is_empty())
                    .unwrap_or(format!("Series {}", at + 1)),
            );
            for (index, value) in values {
                let category = categories.remove(&index).unwrap_or((index + 1).to_string());
                let row = *row_of.entry((index, category.clone())).or_insert(rows.len());
                rows.extend((row == rows.len()).then(|| vec![category]));
                rows[row].resize(at + 1, String::new());
                rows[row].push(value);
            }
        }
        let unit = chart.all("valAx").filter_map(|axis| axis.child("title")).last();
        let titles = chart.child("title").into_iter().chain(unit).map(text_of);
        Self::new(titles, rows)
    }

    pub fn of_odf(chart: Node) -> Option<Self> {
        let row = |row: Node| {
            row.all("table-cell")
                .map(|cell| {
                    Vec::from_iter(cell.all("p").map(raw_text)).join(" ").replace("NaN", "")
                })
                .collect()
        };
        let titles = chart.all("title").map(|title| raw_text(title).trim().to_owned());
        Self::new(titles, chart.all("table-row").map(row).collect())
    }

    fn new(titles: impl Iterator<Item = String>, rows: Vec<Vec<String>>) -> Option<Self> {
        let title = Vec::from_iter(titles.filter(|title| !title.is_empty())).join(", ");
        (rows.len() > 1).then_some(Self { title, rows })
    }

    pub fn write(&self, builder: &mut Builder) {
        builder.set_depth(0);
        if !self.title.is_empty() {
            builder.text(&format!("Chart: {}", self.title), None);
        }
        builder.open_table();
        for (at, row) in self.rows.iter().enumerate() {
            builder.row(at == 0);
            for cell in row {
                builder.text(cell, None);
                builder.close_cell();
            }
        }
        builder.close_table(Header::Likely);
    }
}

fn text_of(node: Node) -> String {
    node.descendants().filter(|text| matches!(text.name(), "t" | "v")).map(raw_text).collect()
}

/// By their index. Categories of several levels are joined, outermost first.
fn points(source: Node) -> BTreeMap<u64, String> {
    let code = source.all("formatCode").next().map(raw_text);
    let level = |parent: Node| -> BTreeMap<u64, String> {
        let point = |point: Node| {
            let text = raw_text(point.child("v")?);
            let number = text.trim().parse().ok().filter(|_| parent.name().starts_with("num"));
            let shown = number
                .map(|number| shown_number(number, point.attr("formatCode").or(code.as_deref())));
            Some((point.attr("idx")?.parse::<u32>().ok()?.into(), shown.unwrap_or(text)))
        };
        parent.children().filter(|child| child.name() == "pt").filter_map(point).collect()
    };
    let mut levels = source.descendants().filter(|node| node.child("pt").is_some()).map(level);
    let mut all = levels.next().unwrap_or_default();
    for outer in levels {
        for (index, text) in &mut all {
            if let Some((_, group)) = outer.range(..=index).next_back() {
                *text = format!("{group}, {text}");
            }
        }
    }
    all
}
