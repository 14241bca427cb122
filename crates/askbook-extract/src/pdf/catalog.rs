//! What the file says about its pages outside their content: their labels, and replacement text.

use std::collections::{BTreeMap, HashMap, HashSet};

use hayro_interpret::CacheKey;
use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier};

use super::strings::text;
use crate::office::numbering::Numerals;

/// The `/ActualText` of marked content, by its page and its `/MCID`.
pub type ActualTexts = HashMap<(ObjectIdentifier, i32), String>;

/// The label of each page, if the file gives labels.
pub fn page_labels(pdf: &Pdf) -> Option<Vec<String>> {
    const LONGEST_PREFIX: usize = 40;
    let mut ranges = BTreeMap::new();
    for node in descendants(entry(pdf, "PageLabels")?, "Kids") {
        let Some(entries) = node.get::<Array>("Nums") else { continue };
        let mut entries = entries.flex_iter();
        while let (Some(first), Some(style)) = (entries.next::<u32>(), entries.next::<Dict>()) {
            let prefix = text(&style, "P").unwrap_or_default();
            let prefix =
                String::from_iter(prefix.chars().filter(|c| !c.is_control()).take(LONGEST_PREFIX));
            ranges.insert(first, (prefix, numerals(&style), style.get::<u32>("St").unwrap_or(1)));
        }
    }
    let label = |page: u32| {
        let (first, (prefix, numerals, start)) = ranges.range(..=page).next_back()?;
        Some(
            format!("{prefix}{}", numerals.write(start.saturating_add(page - first))).trim().into(),
        )
    };
    Some((0..).take(pdf.pages().len()).map(|page| label(page).unwrap_or_default()).collect())
}

fn numerals(style: &Dict) -> Numerals {
    match style.get::<Name>("S").as_deref() {
        Some(b"D") => Numerals::Decimal,
        Some([kind @ (b'R' | b'r')]) => Numerals::Roman { upper: *kind == b'R' },
        Some([kind @ (b'A' | b'a')]) => Numerals::Letters { upper: *kind == b'A', doubled: true },
        _ => Numerals::None,
    }
}

/// Those that a tagged PDF gives in its structure tree, for elements with one piece of content.
pub fn actual_texts(pdf: &Pdf) -> ActualTexts {
    let read = |element: Dict| {
        let actual = text(&element, "ActualText").filter(|actual| !actual.trim().is_empty())?;
        let only = || element.get::<[i32; 1]>("K").map(|[id]| id);
        let id = element.get::<i32>("K").or_else(only)?;
        Some(((element.get_ref("Pg")?.into(), id), actual))
    };
    let elements = entry(pdf, "StructTreeRoot").into_iter().flat_map(|root| descendants(root, "K"));
    elements.filter_map(read).collect()
}

fn entry<'a>(pdf: &'a Pdf, key: &str) -> Option<Dict<'a>> {
    pdf.xref().get::<Dict>(pdf.xref().root_id())?.get(key)
}

/// A tree's nodes, each once even if the tree loops.
fn descendants<'a>(root: Dict<'a>, kids: &'static str) -> impl Iterator<Item = Dict<'a>> {
    let (mut waiting, mut seen) = (vec![root], HashSet::new());
    std::iter::from_fn(move || {
        let node = waiting.pop()?;
        let several = node.get::<Array>(kids).into_iter().flat_map(|kids| kids.iter::<Object>());
        let kids = several.filter_map(Object::into_dict).chain(node.get::<Dict>(kids));
        waiting.extend(kids.filter(|kid| seen.insert(kid.cache_key())));
        Some(node)
    })
}
