//! Which pages no longer hold: those that say so, and those with a later edition.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::question::Question;
use crate::english::qualifiers::marks_withdrawn;
use crate::retrieve::Found;
use crate::store::Snapshot;

/// A page says that it is withdrawn in its title or within this many sentences.
const OPENING: u32 = 3;

/// A year, or a version such as "v2".
static EDITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[^0-9])((?:19|20)[0-9]{2})(?:[^0-9]|$)|[-_ ][vV]([0-9]{1,2})(?:[^0-9]|$)")
        .expect("a valid pattern")
});

/// If the question names the year of an edition, it is the others that don't apply.
pub fn outdated_paths<'a>(
    found: &'a [Found],
    question: Question,
    snapshot: &dyn Snapshot,
) -> Result<BTreeSet<&'a str>> {
    let titles: BTreeMap<&str, &str> = (found.iter().map(|found| &found.passage))
        .map(|passage| {
            (passage.path.as_str(), passage.heading().split(" > ").next().unwrap_or_default())
        })
        .collect();
    let mut outdated = BTreeSet::new();
    let mut series: BTreeMap<String, BTreeSet<(u32, &str)>> = BTreeMap::new();
    for (&path, &title) in &titles {
        if question.english {
            let opening = snapshot.sentences(path, 0..=OPENING - 1)?;
            if marks_withdrawn(title)
                || opening.iter().any(|sentence| marks_withdrawn(&sentence.text))
            {
                outdated.insert(path);
            }
        }
        for (name, number) in [path, title].into_iter().filter_map(split_edition) {
            series.entry(name).or_default().insert((number, path));
        }
    }
    let asked = split_edition(question.text()).map(|(_, number)| number);
    for editions in series.values() {
        let numbers = || editions.iter().map(|(number, _)| *number);
        let wanted = numbers().find(|number| Some(*number) == asked).or(numbers().max());
        for &(number, path) in editions {
            if Some(number) != wanted {
                outdated.insert(path);
            } else if wanted == asked {
                outdated.remove(path);
            }
        }
    }
    Ok(outdated)
}

/// The name without its edition, and the edition's number.
fn split_edition(name: &str) -> Option<(String, u32)> {
    let found = EDITION.captures(name)?;
    let number = found.get(1).or(found.get(2))?;
    let rest = format!("{}{}", &name[..number.start()], &name[number.end()..]);
    Some((rest.to_lowercase(), number.as_str().parse().ok()?))
}
