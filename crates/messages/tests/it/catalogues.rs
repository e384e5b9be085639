//! Holds the catalogues to the sources. With `LONGSHORE_UPDATE_GENERATED=1`, it first adds and drops entries.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use longshore_messages::{CHINESE_CATALOGUES, placeholders};
use polib::catalog::Catalog;
use polib::message::Message;
use polib::metadata::CatalogMetadata;
use polib::po_file;

use crate::literals::{self, Literal};

/// Nothing of these reaches a user.
const WITHOUT_MESSAGES: [&str; 2] = ["messages", "testkit"];

type Entries = BTreeMap<String, String>;

fn sorted_paths(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// The files as they are now, which may be newer than this program.
pub fn on_disk() -> Vec<String> {
    sorted_paths("zh").iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn entries_of(catalogue: &str) -> Entries {
    let catalogue = po_file::parse_from_reader(catalogue.as_bytes()).unwrap();
    catalogue.messages().map(|entry| (entry.msgid().to_owned(), entry.msgstr().unwrap().to_owned())).collect()
}

/// A message keeps its translation when it moves to another crate. An entry for a single word is added by hand, and
/// stays while the crate has that literal.
fn rewrite(path: &Path, literals: &[Literal], own: &Entries, known: &Entries) {
    let mut catalogue = Catalog::new(CatalogMetadata {
        mime_version: "1.0".to_owned(),
        content_type: "text/plain; charset=UTF-8".to_owned(),
        content_transfer_encoding: "8bit".to_owned(),
        language: "zh_CN".to_owned(),
        ..CatalogMetadata::default()
    });
    let mut seen = BTreeSet::new();
    for literal @ Literal { text, file } in literals {
        if (literal.is_prose() || own.contains_key(text)) && seen.insert(text) {
            let translation = own.get(text).filter(|own| !own.is_empty()).or(known.get(text));
            let mut entry = Message::build_singular();
            entry.with_source(file.clone()).with_msgid(text.clone());
            catalogue.append_or_update(entry.with_msgstr(translation.cloned().unwrap_or_default()).done());
        }
    }
    po_file::write_to_file(&catalogue, path).unwrap();
}

fn faults_of(literals: &[Literal], entries: &Entries) -> BTreeSet<String> {
    let mut faults = BTreeSet::new();
    for Literal { text, file } in literals.iter().filter(|literal| literal.is_prose()) {
        if entries.get(text).is_none_or(String::is_empty) {
            faults.insert(format!("no Chinese for {text:?} ({file})"));
        }
    }
    let in_use: BTreeSet<_> = literals.iter().map(|literal| &literal.text).collect();
    for (english, chinese) in entries {
        if !in_use.contains(english) {
            faults.insert(format!("obsolete: {english:?}"));
        } else if !chinese.is_empty() && placeholders(english) != placeholders(chinese) {
            faults.insert(format!("the placeholders differ: {english:?} and {chinese:?}"));
        } else if !chinese.is_empty() && chinese != english && chinese.is_ascii() {
            faults.insert(format!("neither Chinese nor the English itself: {chinese:?}"));
        }
    }
    faults
}

#[test]
fn every_message_is_in_both_languages() {
    let known = on_disk().iter().flat_map(|file| entries_of(file)).filter(|(_, chinese)| !chinese.is_empty()).collect();
    let mut faults = Vec::new();
    for folder in sorted_paths("..").into_iter().filter(|folder| folder.join("Cargo.toml").exists()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let literals = literals::in_crate(&folder);
        if WITHOUT_MESSAGES.contains(&name) || !literals.iter().any(Literal::is_prose) {
            continue;
        }
        let path = PathBuf::from(format!("zh/{name}.po"));
        let entries = || fs::read_to_string(&path).map(|file| entries_of(&file)).unwrap_or_default();
        if std::env::var_os("LONGSHORE_UPDATE_GENERATED").is_some() {
            rewrite(&path, &literals, &entries(), &known);
        }
        faults.extend(faults_of(&literals, &entries()).into_iter().map(|fault| format!("{name}.po: {fault}")));
    }
    assert!(faults.is_empty(), "see \"Adding a message\" in docs/contributing.md:\n{}", faults.join("\n"));
    assert_eq!(on_disk().len(), CHINESE_CATALOGUES.len(), "list each catalogue in `CHINESE_CATALOGUES`");
}

#[test]
fn each_kind_of_fault_is_found() {
    let literal = |text: &str| Literal { text: text.to_owned(), file: "a.rs".to_owned() };
    let literals = ["is new", "is empty", "needs {one}", "has {} rows", "not for users", "is lazy"].map(literal);
    let entries = [
        ("is empty", ""),
        ("needs {one}", "需要 {two}"),
        ("has {} rows", "有 {0} 行"),
        ("not for users", "not for users"),
        ("is lazy", "TODO"),
        ("is gone", "已删除"),
    ];
    let entries = entries.into_iter().map(|(english, chinese)| (english.to_owned(), chinese.to_owned())).collect();
    let expected = [
        r#"neither Chinese nor the English itself: "TODO""#,
        r#"no Chinese for "is empty" (a.rs)"#,
        r#"no Chinese for "is new" (a.rs)"#,
        r#"obsolete: "is gone""#,
        r#"the placeholders differ: "needs {one}" and "需要 {two}""#,
    ];
    assert_eq!(Vec::from_iter(faults_of(&literals, &entries)), expected);
}
