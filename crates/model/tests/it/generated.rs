//! Files that are generated from the types. `LONGSHORE_UPDATE_GENERATED=1` rewrites them.

use std::fmt::Write;
use std::path::Path;

use longshore_model::{ERROR_POLICIES, SOURCE_KINDS, job_file_schema};
use serde_json::{Value, json};

const SECTIONS: &[(&str, &str)] = &[
    ("JobFile", "Job file"),
    ("Calendar", "Calendar"),
    ("DataSource", "Data source"),
    ("Proxy", "Proxy"),
    ("JumpHost", "Jump host"),
    ("Job", "Job"),
    ("Reader", "Reader"),
    ("SuccessMarker", "Success marker"),
    ("WaitFor", "Wait for"),
    ("FileAction", "File action"),
    ("ReaderPgp", "Reader PGP"),
    ("CsvReaderConfig", "CSV reader"),
    ("TextReaderConfig", "Text reader"),
    ("Column", "Column"),
    ("Reconcile", "Reconcile"),
    ("RecordCount", "Record count"),
    ("ControlTotal", "Control total"),
    ("TableWriter", "Table writer"),
    ("FileWriter", "File writer"),
    ("WriterPgp", "Writer PGP"),
    ("OutputMarker", "Output marker"),
    ("MappingPair", "Mapping pair"),
    ("Limits", "Limits"),
    ("Expect", "Expect"),
    ("Retry", "Retry"),
    ("AlertRule", "Alert rule"),
];

fn assert_current(path: &str, generated: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    if std::env::var_os("LONGSHORE_UPDATE_GENERATED").is_some() {
        std::fs::write(&file, generated).unwrap();
    }
    let stored = std::fs::read_to_string(&file).unwrap_or_default();
    assert!(stored == generated, "{path} is stale: run the tests with LONGSHORE_UPDATE_GENERATED=1");
}

fn cell(text: &str) -> String {
    text.replace('\n', " ").replace('|', "\\|")
}

/// Looks for `key` in a property, and then in the one alternative that is not null.
fn annotation<'a>(property: &'a Value, key: &str) -> Option<&'a Value> {
    property.get(key).or_else(|| property["oneOf"].as_array()?.iter().find_map(|choice| choice.get(key)))
}

fn values(property: &Value, schema: &Value) -> String {
    let listed =
        |choices: Vec<String>| choices.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ");
    if let Some(name) = property["$ref"].as_str().and_then(|reference| reference.strip_prefix("#/$defs/")) {
        return match (name, SECTIONS.iter().find(|(section, _)| *section == name)) {
            (_, Some((_, title))) => format!("[{title}](#{})", title.to_lowercase().replace(' ', "-")),
            ("Schedule", _) => "[Schedule](#schedule)".to_owned(),
            ("Span", _) => "duration".to_owned(),
            _ => values(&schema["$defs"][name], schema),
        };
    }
    if let Some(choices) = property["oneOf"].as_array() {
        return listed(choices.iter().map(|choice| values(choice, schema)).collect());
    }
    if let Some(words) = property["enum"].as_array() {
        return listed(words.iter().map(|word| format!("`{}`", word.as_str().unwrap())).collect());
    }
    match property["type"].get(0).unwrap_or(&property["type"]).as_str().unwrap() {
        "array" => format!("list of {}", values(&property["items"], schema)),
        "null" => String::new(),
        "object" if property["required"].is_array() => format!("`{{{}: …}}`", property["required"][0]),
        plain => plain.to_owned(),
    }
}

fn section(title: &str, object: &Value, schema: &Value) -> String {
    let mut text = format!("\n## {title}\n\n{}\n\n", cell(object["description"].as_str().unwrap()));
    text += "| Key | Values | Default | Meaning |\n|---|---|---|---|\n";
    for (key, property) in object["properties"].as_object().unwrap() {
        let is_required = object["required"].as_array().is_some_and(|keys| keys.contains(&key.as_str().into()));
        let default = match annotation(property, "default").filter(|default| !default.is_null()) {
            _ if is_required => "required".to_owned(),
            Some(default) => format!("`{default}`"),
            None => String::new(),
        };
        let meaning = annotation(property, "description").and_then(Value::as_str);
        let meaning = meaning.unwrap_or_else(|| panic!("`{key}` of {title} has no doc comment"));
        writeln!(text, "| `{key}` | {} | {} | {} |", values(property, schema), cell(&default), cell(meaning)).unwrap();
    }
    text
}

fn schedules(schema: &Value) -> String {
    let mut text = "\n## Schedule\n\nEach type but `manual` also takes `missed`: `catchUp` (the default) or `skip`.\n\
         Those that repeat also take `calendar`, `onHoliday` and `dataDates`: see [working days](calendars.md).\n\n"
        .to_owned();
    text += "| `type` | Keys | Meaning |\n|---|---|---|\n";
    for choice in schema["$defs"]["Schedule"]["oneOf"].as_array().unwrap() {
        let keys = choice["properties"]
            .as_object()
            .unwrap()
            .keys()
            .filter(|key| !["type", "missed", "calendar", "onHoliday", "dataDates"].contains(&key.as_str()));
        let keys = keys.map(|key| format!("`{key}`")).collect::<Vec<_>>().join(", ");
        let meaning = cell(choice["description"].as_str().unwrap());
        writeln!(text, "| {} | {keys} | {meaning} |", values(&choice["properties"]["type"], schema)).unwrap();
    }
    text
}

fn source_types() -> String {
    let mut text =
        "\n## Types of data source\n\n| `type` | Default port | Keys (required in bold) |\n|---|---|---|\n".to_owned();
    for row in SOURCE_KINDS {
        let quoted = |key| if row.required.contains(&key) { format!("**`{key}`**") } else { format!("`{key}`") };
        let keys = row.kind.keys().map(quoted).collect::<Vec<_>>().join(", ");
        let port = row.default_port.map(|port| port.to_string()).unwrap_or_default();
        writeln!(text, "| `{}` | {port} | {keys} |", row.kind).unwrap();
    }
    text
}

#[test]
fn the_consoles_source_kinds_are_current() {
    let mut kinds = json!({});
    for row in SOURCE_KINDS {
        kinds[row.kind.to_string()] = json!({
            "holdsFiles": row.kind.holds_files(),
            "defaultPort": row.default_port,
            "keys": row.kind.keys().collect::<Vec<_>>(),
            "required": row.required,
        });
    }
    assert_current("crates/console/src/api/sourceKinds.json", &format!("{kinds:#}\n"));
}

#[test]
fn the_json_schema_is_current() {
    assert_current("config/job.schema.json", &format!("{:#}\n", job_file_schema()));
}

#[test]
fn the_key_reference_is_current() {
    let schema = job_file_schema();
    let mut page = "# Job keys\n\n\
        Every key of a job file, generated from the types. The REST API takes the same objects. An unknown key is\n\
        refused, and so is one that would have no effect. A duration is a string such as `500ms`, `30s`, `5m` or `2h`.\n\
        Editors complete and check a job file whose `$schema` names [job.schema.json](../config/job.schema.json).\n"
        .to_owned();
    for (name, title) in SECTIONS {
        page += &section(title, schema["$defs"].get(name).unwrap_or(&schema), &schema);
    }
    assert_current("docs/job-keys.md", &(page + &schedules(&schema) + &source_types()));
}

#[test]
fn the_index_of_errors_is_current() {
    let mut page = "# Error codes\n\n\
        A failed run has a `code`, a `message` that names the file and the key concerned, and a `hint`. A code that\n\
        is retried gets the job's `retry.attempts`; the others end the run at once. After either, `longshore retry`\n\
        goes on with the same run, and nothing that has landed is loaded again.\n\n\
        | Code | Meaning | Retried | What to do |\n|---|---|---|---|\n"
        .to_owned();
    for policy in ERROR_POLICIES {
        let retried = if policy.retryable { "yes" } else { "no" };
        writeln!(page, "| `{}` | {} | {retried} | {} |", policy.code, policy.meaning, policy.hint).unwrap();
    }
    assert_current("docs/errors.md", &page);
}
