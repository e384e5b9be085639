//! Messages as they are stored, through the real catalogues.

use std::collections::BTreeMap;
use std::fs;

use longshore_messages::{Audience, Catalogue, placeholders, translate};
use longshore_model::{Language, RecordText, record_text};
use polib::po_file;
use regex::{Captures, Regex};

use crate::catalogues::on_disk;

fn catalogue() -> Catalogue {
    Catalogue::parse(&on_disk()).unwrap()
}

/// The file has paragraphs of a message and its Chinese. One that stands alone must not change. `«»` mark record text.
#[test]
fn composed_messages_read_as_in_the_samples() {
    let catalogue = catalogue();
    let samples = fs::read_to_string("tests/it/samples.txt").unwrap();
    let marks: Vec<char> = record_text("").chars().collect();
    let mut faults = Vec::new();
    for sample in samples.trim_end().split("\n\n") {
        let sample = sample.replace('«', &marks[0].to_string()).replace('»', &marks[1].to_string());
        let (english, chinese) = sample.split_once('\n').unwrap_or((&sample, &sample));
        let translated = catalogue.translate(english);
        if translated != chinese {
            faults.push(format!("{english}\n{translated}"));
        }
    }
    assert!(faults.is_empty(), "these came out otherwise:\n\n{}", faults.join("\n\n"));
}

#[test]
fn every_sentence_is_recognised_and_keeps_its_values() {
    let catalogue = catalogue();
    let braces = Regex::new(r"\{\{|\}\}|\{[A-Za-z0-9_]*(:[^{}]*)?\}").unwrap();
    let mut faults = Vec::new();
    let mut tried = 0;
    for file in on_disk() {
        for entry in po_file::parse_from_reader(file.as_bytes()).unwrap().messages() {
            let (english, chinese) = (entry.msgid(), entry.msgstr().unwrap());
            let letters = braces.replace_all(english, "").bytes().filter(u8::is_ascii_alphabetic).count();
            if chinese.is_ascii() || chinese == english || chinese.contains(":plural}") || letters < 5 {
                continue;
            }
            let mut values = BTreeMap::new();
            let message = braces.replace_all(english, |found: &Captures| match &found[0] {
                "{{" | "}}" => found[0][1..].to_owned(),
                hole => {
                    let value = format!("V{}x", values.len());
                    let is_named = !placeholders(hole).contains("0");
                    values.entry(if is_named { hole.to_owned() } else { value.clone() }).or_insert(value).clone()
                }
            });
            let translated = catalogue.translate(&message);
            if translated.is_ascii() || !values.values().all(|value| translated.contains(value)) {
                faults.push(format!("{message}\n{translated}"));
            }
            tried += 1;
        }
    }
    assert!(tried > 1000 && faults.is_empty(), "of {tried}:\n\n{}", faults.join("\n\n"));
}

#[test]
fn record_text_is_neither_translated_nor_let_out() {
    let message = format!("the table people refused the row: {}", record_text("Jane; can't be empty"));
    let shown = |language, record_text| Audience { language, record_text }.show(&message);
    assert_eq!(shown(Language::Zh, RecordText::Shown), "表 people 拒绝了该行：Jane; can't be empty");
    assert_eq!(shown(Language::Zh, RecordText::Hidden), "表 people 拒绝了该行：[记录内容已隐藏]");
    assert_eq!(shown(Language::En, RecordText::Hidden), "the table people refused the row: [record text hidden]");
    let cut_short = Audience { language: Language::Zh, record_text: RecordText::Hidden }.show(&message[..50]);
    assert_eq!(cut_short, "表 people 拒绝了该行：[记录内容已隐藏]");
}

#[test]
fn a_translated_reason_is_still_hidden() {
    let reason = record_text("`Jane` is not a number; check the column's `type` and `nullFormat`");
    let limit = "more records are dirty than `limits.dirtyRecords`, 0";
    let message = format!("{limit}. The first is line 2 of a.csv: {reason}");
    let shown = Audience { language: Language::Zh, record_text: RecordText::Hidden }.show(&message);
    assert!(shown.ends_with("第 2 行：[记录内容已隐藏]"), "{shown}");
}

#[test]
fn a_long_list_is_translated_clause_by_clause() {
    let faults: Vec<_> = (0..48).map(|column| format!("/reader/column/{column}/name: can't be empty")).collect();
    assert_eq!(translate(&faults.join("; "), Language::Zh).matches("不能为空").count(), 48);
}

#[test]
fn tangled_or_huge_text_ends_with_nothing_lost() {
    for unit in
        ["failed: 囧", "; 囧", "`囧", "囧 is missing, ", "can't read 囧: ", "囧 has already been ", "囧 of and "]
    {
        for times in [1, 20, 60, 500, 100_000] {
            let message = format!("{} end", unit.repeat(times));
            assert_eq!(translate(&message, Language::Zh).matches('囧').count(), times, "{unit}");
        }
    }
}
