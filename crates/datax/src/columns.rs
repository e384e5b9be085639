//! The reader's `column`, and its place in a table writer's.

use serde_json::{Value, json};

use crate::section::Section;
use crate::{Result, sql};

const TYPES: [(&str, &str); 8] = [
    ("string", "string"),
    ("long", "long"),
    ("int", "long"),
    ("double", "double"),
    ("boolean", "boolean"),
    ("bool", "boolean"),
    ("date", "date"),
    ("bytes", "bytes"),
];

/// The columns, none for `["*"]`, and how many fields a record needs: in DataX, just those that are asked for.
pub fn translate(parameter: &mut Section) -> Result<(Option<Vec<Value>>, Option<u64>)> {
    if parameter.peek("column").is_some_and(|column| [json!(["*"]), json!("*")].contains(column)) {
        parameter.take("column");
    }
    let columns = parameter.sections("column")?.into_iter().map(column).collect::<Result<Vec<_>>>()?;
    let last_index = columns.iter().filter_map(|column| column["index"].as_u64()).max();
    Ok((Some(columns).filter(|columns| !columns.is_empty()), last_index.map(|index| index.saturating_add(1))))
}

fn column(mut column: Section) -> Result<Value> {
    column.ignore(&["name"], "has no effect in DataX either");
    let kind = column.choice("type", &TYPES)?.ok_or_else(|| column.refuse("type", "is required"))?;
    let (index, value) = (column.number("index")?, column.text("value")?);
    if index.is_some() == value.is_some() {
        return Err(column.refuse("index", "a column takes either `index` or `value`"));
    }
    let format = date_pattern(&mut column, "format")?.filter(|_| kind == "date");
    if format.is_some() {
        let text = "must fit the whole field, where DataX ignores any text after it; put what may follow in brackets, as \
                    in `yyyy-MM-dd[ HH:mm:ss]`";
        column.note("format", text);
    }
    Ok(json!({"index": index, "value": value, "type": kind, "format": format}))
}

/// Java reads `hh` with no `a` leniently, so such patterns are common, and mostly right by luck.
pub fn date_pattern(section: &mut Section, key: &str) -> Result<Option<String>> {
    let pattern = section.word(key)?;
    let Some(slip) = pattern.as_ref().filter(|pattern| pattern.contains("hh") && !pattern.contains(['a', '\''])) else {
        return Ok(pattern);
    };
    section.warn(key, "has `hh` with no `a`, which is taken as `HH`, the hour of the day");
    Ok(Some(slip.replace("hh", "HH")))
}

/// Names the reader's columns after the writer's, position by position. Gives the job's `mapping`.
pub fn place(writer: &mut Section, reader: &mut Value) -> Result<&'static str> {
    let names = writer.texts("column")?;
    match &names[..] {
        [] => return Err(writer.refuse("column", "is required")),
        [only] if only.trim() == "*" => return Ok("byPosition"),
        _ => {}
    }
    // DataX joins the entries with commas, so one entry may hold several names.
    let names: Vec<_> =
        names.iter().flat_map(|entry| entry.split(',')).map(|name| sql::unquoted(name.trim())).collect();
    if reader["column"].is_null() {
        reader["column"] = (0..names.len()).map(|index| json!({"index": index})).collect();
        reader["fieldCount"] = names.len().into();
    }
    let columns = reader["column"].as_array_mut().map_or(&mut [][..], Vec::as_mut_slice);
    if columns.len() != names.len() {
        let detail = format!("has {} columns, but the reader's `column` has {}", names.len(), columns.len());
        return Err(writer.refuse("column", detail));
    }
    for (column, name) in columns.iter_mut().filter_map(Value::as_object_mut).zip(names) {
        column.shift_insert(0, "name".to_owned(), name.into());
    }
    Ok("byName")
}
