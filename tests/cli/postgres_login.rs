//! Logging in as libpq does. `psql` runs each case too, and must agree.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::postgres::*;
use crate::scratch::*;
use crate::server::Server;
use crate::wait::wait_until;

type Variables<'a> = &'a [(&'a str, &'a str)];

/// A file of the test server's, or with no name, the folder of its socket.
fn beside_root(name: &str) -> String {
    Path::new(&setting("ROOT")).with_file_name(name).display().to_string()
}

fn port() -> String {
    let url = setting("POSTGRES");
    url.rsplit([':', '/']).nth(1).unwrap().to_owned()
}

fn create_role(name: &str) {
    let role = format!(
        "DROP ROLE IF EXISTS {name}; CREATE ROLE {name} LOGIN PASSWORD 'se:same' IN ROLE pg_read_all_data"
    );
    administrator().batch_execute(&role).unwrap();
}

fn write_with_mode(scratch: &Scratch, name: &str, content: impl AsRef<[u8]>, mode: u32) {
    scratch.write(name, content);
    std::fs::set_permissions(scratch.path(name), PermissionsExt::from_mode(mode)).unwrap();
}

/// Has the scratch folder for a home, and only these of libpq's variables besides the server's.
fn run_with(scratch: &Scratch, command: &mut Command, variables: Variables) -> Run {
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("PG")) {
        command.env_remove(name);
    }
    command.env("HOME", scratch.path("")).env("PGHOST", "127.0.0.1").env("PGPORT", port());
    command.env("PGDATABASE", "postgres").env("PGCONNECT_TIMEOUT", "60");
    command.envs(variables.iter().copied()).current_dir(scratch.path(""));
    finish(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), "")
}

/// Gives askbook's error, if any.
#[track_caller]
fn assert_login(scratch: &Scratch, url: &str, variables: Variables, works: bool) -> String {
    let mut psql = Command::new(setting("PSQL"));
    let theirs = run_with(scratch, psql.args(["-Xw", "-c", "SELECT", url]), variables);
    assert_eq!(theirs.code == 0, works, "psql, {url} {variables:?}: {}", theirs.err);
    let mut askbook = scratch.command(&["search", "leave", "--index", url]);
    let ours = run_with(scratch, &mut askbook, variables);
    // Nothing makes the default collection, so this is how a login that works ends.
    assert_eq!(ours.err.contains("no index"), works, "{url} {variables:?}: {}", ours.err);
    assert!(!ours.err.contains("se:same"));
    ours.err
}

/// The server shows another certificate until this is dropped.
struct Showing;

impl Showing {
    fn certificate(name: &str) -> Self {
        for (parameter, file) in [("ssl_cert_file", "crt"), ("ssl_key_file", "key")] {
            let path = beside_root(&format!("{name}.{file}"));
            administrator()
                .batch_execute(&format!("ALTER SYSTEM SET {parameter} = '{path}'"))
                .unwrap();
        }
        control_server("reload");
        let shown =
            || administrator().query_one("SHOW ssl_key_file", &[]).unwrap().get::<_, String>(0);
        wait_until(|| shown() == beside_root(&format!("{name}.key")));
        Self
    }
}

impl Drop for Showing {
    fn drop(&mut self) {
        std::mem::forget(Self::certificate("server"));
    }
}

#[test]
#[ignore = "needs a server"]
fn the_environment_fills_in_what_the_url_leaves_out() {
    create_role("plain_only");
    create_role("ann");
    let (scratch, socket, root) = (Scratch::new(&[]), beside_root(""), setting("ROOT"));
    let hosts = format!("{},127.0.0.1", scratch.path("docs").display());
    let cases: &[(&str, Variables, bool)] = &[
        ("", &[], true),
        ("", &[("PGPASSWORD", "wrong")], false),
        (
            "ann:se%3Asame@/postgres",
            &[("PGPASSWORD", "wrong"), ("PGUSER", "x"), ("PGDATABASE", "x")],
            true,
        ),
        ("", &[("PGDATABASE", "missing")], false),
        ("", &[("PGHOST", &socket), ("PGSSLMODE", "verify-full")], true),
        ("", &[("PGHOST", &hosts)], true),
        ("localhost", &[("PGSSLMODE", "verify-full"), ("PGSSLROOTCERT", &root)], false),
        ("", &[("PGSSLMODE", "verify-full")], false),
        ("", &[("PGSSLROOTCERT", "system")], false),
        ("", &[("PGSSLMODE", "verify-full"), ("PGSSLROOTCERT", &root)], true),
        ("?sslmode=require", &[("PGSSLMODE", "verify-full")], true),
        ("plain_only@", &[], true),
        ("plain_only@", &[("PGSSLMODE", "allow")], true),
        ("plain_only@", &[("PGSSLMODE", "require")], false),
        ("", &[("PGCHANNELBINDING", "require")], true),
        ("", &[("PGCHANNELBINDING", "require"), ("PGSSLMODE", "disable")], false),
        ("", &[("PGTARGETSESSIONATTRS", "read-only")], false),
        (
            "",
            &[
                ("PGTARGETSESSIONATTRS", "read-only"),
                ("PGOPTIONS", "-c default_transaction_read_only=on"),
            ],
            true,
        ),
    ];
    for (url, variables, works) in cases {
        let variables = [&[("PGUSER", "ann"), ("PGPASSWORD", "se:same")], *variables].concat();
        assert_login(&scratch, &format!("postgres://{url}"), &variables, *works);
    }
}

#[test]
#[ignore = "needs a server"]
fn the_application_name_reaches_the_server() {
    let (scratch, url) = indexed_leave("named", 21);
    let _server =
        Server::start_after("export PGAPPNAME=wiki", &scratch, &["--index", &url, "--quote"]);
    let named = "SELECT FROM pg_stat_activity WHERE application_name = 'wiki'";
    assert!(!administrator().query(named, &[]).unwrap().is_empty());
}

#[test]
#[ignore = "needs a server"]
fn the_password_file_is_used_if_it_is_private() {
    create_role("ann");
    let (scratch, url) = (Scratch::new(&[]), "postgres://ann@");
    let lines =
        format!("# Ours\n*:*:*:bob:x\n127.0.0.1:{}:postgres:ann:se\\:same\n*:*:*:*:x\n", port());
    assert_login(&scratch, url, &[], false);
    write_with_mode(&scratch, "other", &lines, 0o600);
    assert_login(&scratch, url, &[("PGPASSFILE", "other")], true);
    write_with_mode(&scratch, ".pgpass", &lines, 0o600);
    assert_login(&scratch, url, &[], true);
    assert_login(&scratch, url, &[("PGHOST", "localhost")], false);
    assert_login(&scratch, url, &[("PGPASSWORD", "wrong")], false);
    write_with_mode(&scratch, ".pgpass", &lines, 0o644);
    holds(&assert_login(&scratch, url, &[], false), &[".pgpass", "chmod 600"]);
}

#[test]
#[ignore = "needs a server"]
fn a_client_certificate_logs_in() {
    create_role("certified");
    let (scratch, url) = (Scratch::new(&[]), "postgres://certified@?sslmode=require");
    let (certificate, key) =
        (beside_root("client.crt"), std::fs::read(beside_root("client.key")).unwrap());
    holds(&assert_login(&scratch, url, &[], false), &["sslcert"]);
    let named = [("PGSSLCERT", certificate.as_str()), ("PGSSLKEY", "key")];
    write_with_mode(&scratch, "key", &key, 0o644);
    holds(&assert_login(&scratch, url, &named, false), &["chmod 600"]);
    write_with_mode(&scratch, "key", &key, 0o600);
    assert_login(&scratch, url, &named, true);

    scratch.write(".postgresql/postgresql.crt", std::fs::read(&certificate).unwrap());
    write_with_mode(&scratch, ".postgresql/postgresql.key", &key, 0o600);
    assert_login(&scratch, url, &[], true);
}

#[test]
#[ignore = "needs a server"]
fn certificates_verify_against_the_users_own_roots() {
    create_role("tls_only");
    let scratch = Scratch::new(&[]);
    // The impostor has the root's name and another key. Each certificate is for localhost.
    for (shown, host, mode, root, works) in [
        ("issued", "localhost", "prefer", "", true),
        ("issued", "localhost", "allow", "", true),
        ("issued", "localhost", "require", "impostor.crt", false),
        ("issued", "localhost", "verify-full", "", false),
        ("issued", "localhost", "verify-full", "root.crt", true),
        ("issued", "127.0.0.1", "verify-full", "root.crt", false),
        ("issued", "127.0.0.1", "verify-ca", "root.crt", true),
        ("impostor", "localhost", "require", "", true),
        ("expired", "localhost", "require", "", true),
        ("expired", "localhost", "verify-ca", "root.crt", false),
        ("self", "localhost", "verify-full", "self.crt", true),
        ("self", "127.0.0.1", "verify-ca", "self.crt", true),
        ("self", "127.0.0.1", "verify-full", "self.crt", false),
        ("self", "localhost", "verify-ca", "root.crt", false),
        ("impostor", "localhost", "verify-ca", "root.crt", false),
    ] {
        let _showing = Showing::certificate(shown);
        let root = if root.is_empty() { String::new() } else { beside_root(root) };
        let url = format!("postgres://tls_only:se%3Asame@{host}?sslmode={mode}&sslrootcert={root}");
        assert_login(&scratch, &url, &[], works);
    }
    let url = "postgres://tls_only:se%3Asame@?sslmode=require";
    for (root, works) in [("root.crt", true), ("impostor.crt", false)] {
        scratch.write(".postgresql/root.crt", std::fs::read(beside_root(root)).unwrap());
        assert_login(&scratch, url, &[], works);
    }
}

#[test]
#[ignore = "needs a server"]
fn a_certificate_that_the_tls_library_cannot_read_is_refused_with_the_remedy() {
    let (scratch, _showing) = (Scratch::new(&[]), Showing::certificate("v1"));
    let url = format!("{}?sslmode=require", setting("POSTGRES"));
    scratch.run(&["search", "leave", "--index", &url]).fails_with(&["X.509 v3"]);
}
