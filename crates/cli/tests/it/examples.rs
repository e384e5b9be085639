//! The manual, the example files and the help, held against the binary.

use std::path::{Path, PathBuf};

use longshore_testkit::GnuPg;
use regex::Regex;

use crate::desk::{Desk, assert_has};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Each file with one of these extensions, and its text.
fn files_in(folder: &str, extensions: &[&str]) -> Vec<(String, String)> {
    let paths = std::fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let wanted = paths.filter(|path| extensions.iter().any(|&wanted| path.extension() == Some(wanted.as_ref())));
    wanted.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Every parameter is given the value 1, which serves as a name, a path and a number. Only PGP keys must be real.
fn assert_loads(origin: &str, text: &str) {
    let (desk, text) = (
        Desk::new(),
        Regex::new(r"\$\{file:/[^}]*\}|\$\{file:[^}.]*(\.pem)?\}").unwrap().replace_all(text, "$${FILE}"),
    );
    desk.write("example", &*text);
    if text.contains(".asc}") {
        let gpg = GnuPg::with_keys(&["ours", "bank"]);
        desk.write("ours.asc", gpg.private_key("ours"));
        desk.write("bank.asc", gpg.public_key("bank"));
    }
    let parameters = Regex::new(r"\$\{(\w+)\}").unwrap();
    let given: String = parameters.captures_iter(&text).map(|found| format!(" -p {}=1", &found[1])).collect();
    let reply = desk.try_run(&format!("check --offline example{given}"));
    assert_eq!(reply.status, 0, "in {origin}: {}\n{text}", reply.stderr);
}

#[test]
fn every_job_file_in_the_manual_loads() {
    let block = Regex::new(r"(?ms)^```(?:json|yaml)\n(.*?)^```").unwrap();
    let is_whole = Regex::new(r#"(?m)^jobs:|^[{ ]{0,4}"jobs?":"#).unwrap();
    let mut loaded = 0;
    for (page, text) in [files_in(".", &["md"]), files_in("docs", &["md"])].concat() {
        for example in block.captures_iter(&text).filter(|example| is_whole.is_match(&example[1])) {
            assert_loads(&page, &example[1]);
            loaded += 1;
        }
    }
    assert!(loaded >= 2, "only {loaded} examples were found");
}

#[test]
fn every_job_file_in_config_loads() {
    let files = [files_in("config/jobs", &["json", "yaml"]), files_in("config/compose", &["yaml"])].concat();
    assert!(files.len() >= 4);
    files.iter().for_each(|(path, text)| assert_loads(path, text));
}

#[test]
fn every_command_has_help_completions_and_a_place_in_the_manual() {
    let (desk, manual) = (Desk::new(), std::fs::read_to_string(root().join("docs/commands.md")).unwrap());
    let (help, completions) = (desk.run("--help").stdout, desk.run("completions bash").stdout);
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    for command in listed.filter_map(|line| line.split_whitespace().next()).filter(|&command| command != "help") {
        assert_has(&desk.run(&format!("{command} --help")).stdout, &[&format!("Usage: longshore {command}")]);
        assert_has(&completions, &[command]);
        assert_has(&manual, &[&format!("`{command}")]);
    }
    assert_eq!(desk.run("schema").json(), longshore_model::job_file_schema());
}
