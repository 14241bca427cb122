//! What the figures of a comparison or a calibration come to, in words.

use super::terminal::counted;
use crate::eval::calibrate::{Calibration, MIN_OF_EACH_KIND, MIN_QUESTIONS};
use crate::eval::compare::{Comparison, Totals};
use crate::eval::{PinCounts, Setup};

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

pub fn suggestion(calibration: &Calibration) -> String {
    let Calibration { answerable, unanswerable, suggested_min_score, .. } = calibration;
    if calibration.too_few_questions {
        format!(
            "Too few questions to suggest a threshold, so keep the one in use. It takes {MIN_QUESTIONS}, with at least {MIN_OF_EACH_KIND} that the documents answer and {MIN_OF_EACH_KIND} that they don't; here a threshold decides {answerable} and {unanswerable}."
        )
    } else {
        format!("Suggested, for the most right less wrong: --min-score {suggested_min_score}")
    }
}

/// The finding, and then each thing that limits it.
pub fn of_comparison(comparison: &Comparison) -> Vec<String> {
    let mut sentences = of_totals(&comparison.totals, comparison.rows.len());
    let graded = comparison.rows.iter().filter(|row| row.checked.verdict.is_some()).count();
    sentences.splice(1..1, of_pins(&comparison.pins, graded));
    sentences
}

pub fn of_pins(pins: &PinCounts, graded: usize) -> Option<String> {
    let PinCounts { pinned, right_by_pins, right_by_documents } = *pins;
    (pinned > 0).then(|| format!(
        "The keeper's pins, and not the documents, answered {} ({right_by_pins} right). Of the other {}, the documents got {right_by_documents} right.",
        counted(pinned, "question"),
        graded - pinned
    ))
}

pub fn of_setup(setup: &Setup) -> String {
    let used = &setup.settings;
    let settings =
        [
            Some(format!("the pipeline {}", used.pipeline)),
            Some(used.min_score.map_or("the default threshold".to_owned(), |score| {
                format!("the threshold {score}")
            })),
            Some(format!("top-k {}", used.top_k)),
            used.quote.then(|| "quotations only".to_owned()),
            (!used.rule).then(|| "no rule".to_owned()),
            used.own_prompt.then(|| "your own prompt".to_owned()),
            Some(counted(used.pins, "pin")),
            (!used.exclude.is_empty())
                .then(|| format!("without the files {}", used.exclude.join(", "))),
        ];
    let settings = Vec::from_iter(settings.into_iter().flatten()).join(", ");
    let left_out = match setup.left_out {
        0 => String::new(),
        count => format!(" Left out, as not reviewed or dismissed: {count}."),
    };
    format!("Run on {} by askbook {}, with {settings}.{left_out}", setup.date, used.version)
}

fn of_totals(totals: &[Totals], questions: usize) -> Vec<String> {
    let [alone, .., checked] = totals else {
        return vec![
            "No question here has a known answer, so nothing is graded and there are no totals. Judge each answer by its sources.".to_owned(),
        ];
    };
    let graded = checked.right + checked.wrong + checked.missed;
    let mut sentences = vec![
        winner(totals),
        format!(
            "Of {}, askbook's own way (Checked) got {} right and {} wrong; the model without the documents got {} right and {} wrong.",
            counted(graded, "graded question"),
            checked.right,
            checked.wrong,
            alone.right,
            alone.wrong
        ),
    ];
    if graded < questions {
        sentences.push(format!(
            "The totals leave out {} with no known answer.",
            counted(questions - graded, "question")
        ));
    }
    if graded < MIN_QUESTIONS {
        sentences.push(format!(
            "So few questions are an illustration and not a measurement, which takes {MIN_QUESTIONS} or more."
        ));
    }
    sentences
}

/// A column is only called the best if no other has more right or fewer wrong.
fn winner(totals: &[Totals]) -> String {
    let most_right = totals.iter().map(|column| column.right).max();
    let fewest_wrong = totals.iter().map(|column| column.wrong).min();
    let has_most_right = |column: &Totals| Some(column.right) == most_right;
    let has_fewest_wrong = |column: &Totals| Some(column.wrong) == fewest_wrong;
    let names = |test: &dyn Fn(&Totals) -> bool| {
        let columns = totals.iter().filter(|column| test(column));
        Vec::from_iter(columns.map(|column| format!("“{}”", column.column)))
    };
    match names(&|column| has_most_right(column) && has_fewest_wrong(column)).as_slice() {
        [] => format!(
            "No way did best on both counts: {} had the most right, and {} the fewest wrong.",
            names(&has_most_right).join(" and "),
            names(&has_fewest_wrong).join(" and ")
        ),
        [best] => format!("{best} did best."),
        all if all.len() == totals.len() => "All four ways did the same.".to_owned(),
        tied => format!("{} did best, and equally well.", tied.join(" and ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::compare::COLUMNS;

    /// From each column's right and wrong.
    fn conclusion(counts: [(usize, usize); 4], graded: usize, questions: usize) -> String {
        let totals = COLUMNS.into_iter().zip(counts).map(|(column, (right, wrong))| Totals {
            column,
            right,
            wrong,
            missed: graded - right - wrong,
        });
        of_totals(&Vec::from_iter(totals), questions).join(" ")
    }

    #[test]
    fn the_conclusion_follows_the_figures_whoever_wins() {
        for (counts, opening) in [
            ([(0, 5), (3, 2), (3, 1), (5, 0)], "“Checked” did best."),
            ([(0, 5), (3, 2), (5, 0), (4, 1)], "“RAG with the rule” did best."),
            ([(0, 5), (3, 2), (4, 0), (4, 0)], "“RAG with the rule” and “Checked” did best, and"),
            ([(2, 3); 4], "All four ways did the same."),
            (
                [(0, 5), (4, 1), (3, 1), (2, 0)],
                "No way did best on both counts: “RAG, no rule” had the most right, and “Checked” the",
            ),
        ] {
            let text = conclusion(counts, 5, 5);
            assert!(text.starts_with(opening), "{text}");
        }
    }

    #[test]
    fn it_says_what_the_totals_leave_out_and_when_they_are_small() {
        let counts = [(0, 5), (3, 2), (3, 1), (4, 0)];
        let small = conclusion(counts, 5, 7);
        assert!(small.contains("leave out 2 questions") && small.contains("illustration"));
        assert!(conclusion(counts, 50, 50).ends_with("got 0 right and 5 wrong."));
        assert!(of_totals(&[], 3)[0].contains("nothing is graded"));
    }
}
