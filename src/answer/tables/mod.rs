//! Questions about a whole table: which rows, how many, the total, the highest. The judge sees only
//! the columns and proposes a filter, which code checks against the question and runs over every row.

mod filter;

use std::collections::BTreeSet;

use anyhow::Result;
use askbook_models::Generate;
use filter::{Filter, Give, amount};

use super::generate::{Listener, propose};
use super::outcome::{Answer, Origin};
use super::parts::{Part, block_text};
use super::prompt::{Request, Template};
use super::question::Question;
use super::sums::arithmetic::written;
use crate::document::{Passage, Sentence};
use crate::keeper::{is_no_question, normalized};
use crate::language::english::aggregates::{Aggregate, is_filler};
use crate::retrieve::ScoredPassage;
use crate::store::Snapshot;

const MOST_ROWS_SHOWN: usize = 30;
const MOST_ROWS_CITED: usize = 3;
const MOST_COLUMNS: usize = 30;
/// Of a value that is shown to the judge, in bytes.
const LONGEST_EXAMPLE: usize = 40;

struct Table<'a> {
    passage: &'a Passage,
    columns: Vec<String>,
    /// Each with the sentences that it is stored as.
    rows: Vec<(Vec<String>, &'a [Sentence])>,
}

/// None unless one of the best passages is in a table, and the question is about several of its rows.
pub fn answer(
    found: &[ScoredPassage],
    question: Question,
    snapshot: &dyn Snapshot,
    judge: &mut dyn Generate,
    listener: Listener,
) -> Result<Option<Answer>> {
    let asked = Aggregate::in_question(question.typed);
    let in_table = found.iter().take(2).find_map(|found| {
        Some((
            &found.passage,
            found.passage.sentences.iter().find(|sentence| sentence.is_row())?.list,
        ))
    });
    let Some((passage, list)) = in_table.filter(|_| question.english && !asked.is_empty()) else {
        return Ok(None);
    };
    let mut sentences = snapshot.sentences(&passage.path, list.unwrap_or(0)..=u32::MAX)?;
    sentences.retain(|sentence| sentence.list == list);
    let Some(table) = Table::of(passage, &sentences) else { return Ok(None) };
    let columns = Vec::from_iter((0..table.columns.len()).map(|at| table.describe(at, question)));
    let reply =
        propose(judge, Template::table(), Request::new(question.typed, &columns), listener)?;
    let filter = Filter::parse(&reply, &table.columns)
        .filter(|filter| table.is_asked_for(filter, &asked, question));
    let answer = filter.and_then(|filter| table.run(&filter, question));
    Ok(answer.map(|answer| Answer { model: Some(judge.name().to_owned()), ..answer }))
}

impl<'a> Table<'a> {
    /// Without any row of totals, which would be counted twice.
    fn of(passage: &'a Passage, sentences: &'a [Sentence]) -> Option<Self> {
        let blocks = Vec::from_iter(sentences.chunk_by(|a, b| a.block == b.block));
        let texts = Vec::from_iter(blocks.iter().map(|block| block_text(block)));
        let Part::Table { columns, rows } = Part::of_rows(texts.iter().map(String::as_str))? else {
            return None;
        };
        let is_total = |row: &[String]| {
            row.iter().take(2).any(|cell| {
                is_no_question(cell)
                    || cell.to_lowercase().starts_with("total ")
                    || cell.to_lowercase().ends_with(" total")
            })
        };
        let rows = Vec::from_iter(rows.into_iter().zip(blocks).filter(|(row, _)| !is_total(row)));
        (rows.len() > 2 && columns.len() <= MOST_COLUMNS).then_some(Self { passage, columns, rows })
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |(row, _)| row[column].as_str()).filter(|cell| !cell.is_empty())
    }

    /// With two of its values, and first those that the question has.
    fn describe(&self, column: usize, question: Question) -> String {
        let name = &self.columns[column];
        if self.cells(column).all(|cell| {
            amount(cell).is_some_and(|(_, [before, _])| !before.contains(char::is_alphabetic))
        }) {
            return format!("{name} (numbers)");
        }
        let asked = format!(" {} ", question.text().to_lowercase().replace(['?', ',', '.'], " "));
        let values =
            BTreeSet::from_iter(self.cells(column).filter(|cell| cell.len() <= LONGEST_EXAMPLE));
        let (named, others): (Vec<&str>, Vec<&str>) = values
            .into_iter()
            .partition(|cell| asked.contains(&format!(" {} ", cell.to_lowercase())));
        format!(
            "{name} (such as {})",
            Vec::from_iter(named.into_iter().chain(others).take(2)).join(", ")
        )
    }

    /// Whether the filter does what the question asks, and accounts for all of its words.
    fn is_asked_for(&self, filter: &Filter, asked: &[Aggregate], question: Question) -> bool {
        let language = question.language;
        let aggregate = match filter.give {
            Give::List => Aggregate::List,
            Give::Count => Aggregate::Count,
            Give::Total(_) => Aggregate::Total,
            Give::Average(_) => Aggregate::Average,
            Give::Highest(_) | Give::Lowest(_) => Aggregate::Extreme,
        };
        let typed = format!("{} {}", question.typed, question.text()).replace(',', "");
        let in_question = language.stems(&typed);
        let is_said = |text: &str| {
            language
                .content_words(&text.replace(',', ""))
                .iter()
                .all(|word| in_question.matches(&language.stem(word)))
        };
        let is_sound = |condition: &filter::Condition| match condition.comparison {
            "=" => {
                is_said(&condition.value)
                    && self
                        .cells(condition.column)
                        .any(|cell| normalized(cell) == normalized(&condition.value))
            }
            _ => is_said(&condition.value) && asked.contains(&Aggregate::Comparison),
        };
        let used = filter
            .conditions
            .iter()
            .flat_map(|condition| [self.columns[condition.column].as_str(), &condition.value]);
        let used = used.chain(filter.give.column().map(|at| self.columns[at].as_str()));
        let names = [self.passage.path.as_str(), self.passage.heading(), &self.columns[0]];
        let accounted =
            language.stems(&Vec::from_iter(used.chain(names)).join(" ").replace(',', ""));
        let text = question.text().replace(',', "");
        let left_over = Vec::from_iter(
            language
                .content_words(&text)
                .into_iter()
                .filter(|word| !is_filler(word) && !accounted.matches(&language.stem(word))),
        );
        // A column may be asked for in another word, as "earns" asks for the salary.
        let by_other_words = filter
            .conditions
            .iter()
            .filter(|one| one.comparison != "=")
            .map(|one| one.column)
            .chain(filter.give.column());
        let allowed = by_other_words.filter(|&at| !is_said(&self.columns[at])).count();
        let is_a_value = |word: &&str| {
            word.contains(char::is_numeric)
                || self
                    .rows
                    .iter()
                    .any(|(row, _)| row.iter().any(|cell| cell.eq_ignore_ascii_case(word)))
        };
        asked.contains(&aggregate)
            && filter.conditions.iter().all(is_sound)
            && left_over.len() <= allowed
            && !left_over.iter().any(is_a_value)
    }

    fn run(&self, filter: &Filter, question: Question) -> Option<Answer> {
        let mut rows = Vec::new();
        for row in &self.rows {
            let holds: Option<Vec<bool>> =
                filter.conditions.iter().map(|condition| condition.holds_for(&row.0)).collect();
            rows.extend(holds?.iter().all(|&holds| holds).then_some(row));
        }
        let conditions = filter
            .conditions
            .iter()
            .map(|one| format!("{} {} {}", self.columns[one.column], one.comparison, one.value));
        let scope = match Vec::from_iter(conditions).join(" and ") {
            all if all.is_empty() => format!("all {} rows", self.rows.len()),
            some => format!("{} of the {} rows, those with {some}", rows.len(), self.rows.len()),
        };
        let mut notes = Vec::new();
        let opening = match filter.give.column() {
            // One row is an ordinary question.
            None if rows.len() < 2 && filter.give == Give::List => return None,
            None if filter.give == Give::Count => format!("{}. That is {scope}.", rows.len()),
            None => format!("These are {scope}:"),
            Some(at) => {
                let blank = rows.extract_if(.., |(row, _)| row[at].is_empty()).count();
                notes.extend(
                    (blank > 0).then(|| {
                        format!("Rows with no {} are left out: {blank}.", self.columns[at])
                    }),
                );
                let amounts: Vec<_> =
                    rows.iter().map(|(row, _)| amount(&row[at])).collect::<Option<_>>()?;
                let [before, after] = amounts.first()?.1;
                // Euros and pounds do not add up.
                amounts.iter().all(|(_, unit)| *unit == [before, after]).then_some(())?;
                let values = || amounts.iter().map(|(value, _)| *value);
                let (name, value) = match filter.give {
                    Give::Total(_) => ("total", values().sum()),
                    Give::Average(_) => ("average", values().sum::<f64>() / amounts.len() as f64),
                    Give::Highest(_) => ("highest", values().fold(f64::MIN, f64::max)),
                    _ => ("lowest", values().fold(f64::MAX, f64::min)),
                };
                let mut shown = format!("{before}{}{after}", written(value, !before.is_empty()));
                if matches!(filter.give, Give::Highest(_) | Give::Lowest(_)) {
                    rows.retain(|(row, _)| amount(&row[at]).is_some_and(|own| own.0 == value));
                    shown.clone_from(&rows.first()?.0[at]);
                }
                format!("The {name} {} is {shown}, over {scope}.", self.columns[at])
            }
        };
        if rows.len() > MOST_ROWS_SHOWN {
            notes.push(format!(
                "Only the first {MOST_ROWS_SHOWN} of these {} rows are shown.",
                rows.len()
            ));
        }
        let shown = Vec::from_iter(rows.iter().take(MOST_ROWS_SHOWN).map(|(row, _)| row.clone()));
        let table =
            (!shown.is_empty()).then(|| Part::Table { columns: self.columns.clone(), rows: shown });
        let cited = if rows.is_empty() { vec![&self.rows[0]] } else { rows };
        let cited = cited
            .iter()
            .take(MOST_ROWS_CITED)
            .map(|(_, row)| self.passage.hit_on(self.passage.id.clone(), row, 0.0));
        let parts = [Part::text(opening)].into_iter().chain(table).collect();
        Some(Answer {
            notes,
            ..Answer::given(question.text(), parts, Origin::Generated, cited.collect())
        })
    }
}
