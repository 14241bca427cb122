//! Where the answer differs by something that the asker did not say, such as which client or which
//! kind of leave: the short cases, or a question back.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::candidate::Candidate;
use super::outcome::{Answer, Origin};
use super::parts::Part;
use super::question::Question;
use super::unit::Shape;
use crate::document::{Passage, Sentence};
use crate::language::Language;
use crate::language::english::numerals::in_digits;
use crate::retrieve::ScoredPassage;
use crate::text::words;

/// With more cases, the asker is asked which.
const MOST_GIVEN: usize = 3;
const MOST_CHOICES: usize = 12;
/// Two sentences state the same rule if each has this share of the other's words.
const LEAST_SHARED: f32 = 0.6;

/// The names of a file: its folders, and the parties in its opening.
pub type Names<'a> = &'a dyn Fn(&str) -> Result<Vec<String>>;

/// None unless sentences like `own`, but with another figure or name, stand under other labels.
pub fn by_cases(
    own: &Candidate,
    found: &[ScoredPassage],
    outdated: &BTreeSet<&str>,
    question: Question,
    names: Names,
) -> Result<Option<Answer>> {
    if own.unit.shape != Shape::Sentence || own.is_outdated {
        return Ok(None);
    }
    let (passage, sentence) = (own.passage(), own.unit.first());
    let mut cases: Vec<(&Passage, &Sentence)> = vec![(passage, sentence)];
    for other in found
        .iter()
        .map(|found| &found.passage)
        .filter(|other| !outdated.contains(other.path.as_str()) && !other.is_quoted_mail())
    {
        let is_new = cases
            .iter()
            .all(|(case, _)| (&case.path, case.heading()) != (&other.path, other.heading()));
        let twin = other.sentences.iter().find(|twin| is_parallel(sentence, passage, twin, other));
        cases.extend(twin.filter(|_| is_new).map(|twin| (other, twin)));
    }
    let values = |sentence: &Sentence| values(&sentence.text, question.language);
    if !cases.iter().any(|(_, twin)| values(twin) != values(sentence)) {
        return Ok(None);
    }
    let mut all_names = Vec::new();
    for (passage, _) in &cases {
        let mut own = Vec::from_iter(passage.heading().split(" > ").map(str::to_owned));
        own.extend(names(&passage.path)?);
        own.extend(Path::new(&passage.path).file_stem().map(|stem| stem.to_string_lossy().into()));
        all_names.push(own);
    }
    let is_unique =
        |name: &&String| all_names.iter().filter(|names| names.contains(name)).count() == 1;
    let Some(labels) =
        all_names.iter().map(|names| names.iter().find(is_unique)).collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };

    // The asker may have said which.
    let told = |at: usize| format!("{} {}", labels[at], cases[at].1.text);
    let is_said = |at: usize| {
        (0..cases.len()).any(|other| question.has_term_only_in(&told(at), &told(other)))
    };
    if (0..cases.len()).any(is_said) {
        return Ok(None);
    }
    let hits = cases
        .iter()
        .map(|(passage, twin)| passage.hit_on(passage.id.clone(), std::slice::from_ref(twin), 0.0));
    if cases.len() > MOST_GIVEN {
        let choices = BTreeSet::from_iter(labels.into_iter().take(MOST_CHOICES).cloned());
        return Ok(Some(Answer::asked_back(question.text(), choices.into_iter().collect())));
    }
    let item = |(label, (_, twin)): (&&String, &(&Passage, &Sentence))| Part::Item {
        marker: "-".to_owned(),
        depth: 0,
        text: format!("{label}: {}", twin.text),
    };
    let parts = [Part::text("It depends on which you mean:")]
        .into_iter()
        .chain(labels.iter().zip(&cases).map(item));
    Ok(Some(Answer::given(question.text(), parts.collect(), Origin::Quoted, hits.collect())))
}

/// Whether the two say the same in neighbouring sections, or in the same section of two files.
fn is_parallel(own: &Sentence, within: &Passage, other: &Sentence, passage: &Passage) -> bool {
    let parent = |sentence: &Sentence| {
        sentence.heading.rsplit_once(" > ").map(|(parent, _)| parent.to_owned())
    };
    let is_placed_alike = match within.path == passage.path {
        true => parent(own) == parent(other),
        false => own.own_heading() == other.own_heading(),
    };
    let [a, b] = [own, other]
        .map(|sentence| BTreeSet::from_iter(words(&sentence.text).map(str::to_lowercase)));
    let shared = a.intersection(&b).count() as f32 / a.len().max(b.len()) as f32;
    is_placed_alike && shared >= LEAST_SHARED && !own.is_row()
}

/// Its figures and names.
fn values(text: &str, language: &Language) -> Vec<String> {
    let text = in_digits(text);
    let is_value = |(at, word): &(usize, &str)| {
        word.contains(char::is_numeric)
            || *at > 0 && word.starts_with(char::is_uppercase) && !language.is_stop_word(word)
    };
    words(&text).enumerate().filter(is_value).map(|(_, word)| word.to_owned()).collect()
}
