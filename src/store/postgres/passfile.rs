//! libpq's password file, whose lines are `host:port:database:user:password`.

use std::path::Path;

use anyhow::{Result, anyhow};

/// The password on the first line that matches the host, port, database and user.
pub fn look_up(path: &Path, login: [&str; 4]) -> Result<Option<String>> {
    let Ok(metadata) = path.metadata() else { return Ok(None) };
    let name = path.display();
    #[cfg(unix)]
    anyhow::ensure!(
        std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 == 0,
        "the password file {name} was not used, because others may read it. Run chmod 600 on it"
    );
    anyhow::ensure!(metadata.is_file(), "the password file {name} is not a file. Check PGPASSFILE");
    let bytes = std::fs::read(path).map_err(|error| {
        anyhow!("cannot read the password file {name}: {error}. Check its owner")
    })?;
    Ok(String::from_utf8_lossy(&bytes).lines().find_map(|line| password_on(line, login)))
}

fn password_on(line: &str, login: [&str; 4]) -> Option<String> {
    let mut rest = Some(line).filter(|line| !line.starts_with('#'))?;
    for wanted in login {
        let (field, after) = first_field(rest);
        if field != wanted && !rest.starts_with("*:") {
            return None;
        }
        rest = after?;
    }
    Some(first_field(rest).0)
}

/// The text up to a colon, and what follows that. A backslash escapes the next character.
fn first_field(text: &str) -> (String, Option<&str>) {
    let (mut field, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        match c {
            ':' => return (field, Some(chars.as_str())),
            '\\' => field.push(chars.next().unwrap_or(c)),
            _ => field.push(c),
        }
    }
    (field, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_match_exactly_or_by_a_star_and_may_hold_escapes() {
        for (line, password) in [
            (r"\:\:1:5432:wiki:ann:a\:b\\c", Some(r"a:b\c")),
            ("*:*:*:*:a:ignored", Some("a")),
            ("*:*:*:bob:a", None),
            (r"\*:*:*:*:a", None),
            ("*:*:wi*:*:a", None),
            ("*:*:*:ann", None),
        ] {
            assert_eq!(
                password_on(line, ["::1", "5432", "wiki", "ann"]).as_deref(),
                password,
                "{line}"
            );
        }
    }
}
