//! Imports go one way: `docs/architecture.md` shows the tiers.

use std::path::Path;

/// Lowest first.
const TIERS: [&[&str]; 8] = [
    &["document", "printable", "setting", "text"],
    &["language"],
    &["chunk", "store"],
    &["ingest", "retrieve", "keeper"],
    &["answer"],
    &["collection"],
    &["serve", "eval"],
    &["cli"],
];

/// The names that a file of `module` takes from the crate's root without being above them.
fn breaches(module: &str, depth: usize, code: &str) -> Vec<String> {
    let tier = |name: &str| TIERS.iter().position(|tier| tier.contains(&name));
    let own = tier(module).unwrap_or_else(|| panic!("give {module} a tier"));
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let root = format!(r"(?:\bcrate::|(?:super::){{{depth}}})(\w*)");
    let root = regex::Regex::new(&root).unwrap();
    let names = root.captures_iter(code).map(|found| found[1].to_owned());
    names.filter(|name| name != module && tier(name).is_none_or(|tier| tier >= own)).collect()
}

#[test]
fn a_module_imports_only_from_the_tiers_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut checked = 0;
    for file in ignore::Walk::new(&source).flatten() {
        let name = file.path().strip_prefix(&source).unwrap().to_string_lossy().replace('\\', "/");
        let Some(name) = name.strip_suffix(".rs") else { continue };
        let path: Vec<&str> = name.trim_end_matches("/mod").split('/').collect();
        if !["lib", "main", "testing"].contains(&path[0])
            && !path.iter().any(|part| part.ends_with("tests"))
        {
            let found =
                breaches(path[0], path.len(), &std::fs::read_to_string(file.path()).unwrap());
            assert!(found.is_empty(), "{name} imports {found:?}");
            checked += 1;
        }
    }
    assert!(checked > 50);
}

#[test]
fn an_import_from_above_or_beside_or_through_the_root_is_noticed() {
    let code = "use crate::cli::x; super::super::chunk::y; crate::Answer; crate::text::z; super::w";
    assert_eq!(breaches("store", 2, code), ["cli", "chunk", "Answer"]);
}
