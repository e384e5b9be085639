//! Output formats, read back by other programs. `suite` holds what every format must do.

mod excel;
mod parquet;
mod suite;
mod text;

use std::io;

use chrono_tz::Tz;
use longshore_formats::{OutputColumn, OutputFormat, OutputPlan, Part, Sink, output_format};
use longshore_model::{ColumnType, Error, ErrorCode, FileWriter, RecordText, Result};
use longshore_records::{Batch, Detail, Field, Origin, Value};
use longshore_testkit::python;
use serde_json::{Value as Json, json};

/// How rows spell a null.
const NULL: &str = "∅";

struct Output {
    format: Box<dyn OutputFormat>,
    fields: Vec<Field>,
}

/// Columns are `name`, `name:type` or `name:type:sqlType`.
fn fields(columns: &[&str]) -> Vec<Field> {
    let field = |column: &&str| {
        let mut words = column.split(':');
        let name = words.next().unwrap();
        let kind = words.next().map_or(ColumnType::String, |kind| serde_json::from_value(json!(kind)).unwrap());
        Field { sql_type: words.next().map(str::to_owned), ..Field::new(name, kind) }
    };
    columns.iter().map(field).collect()
}

impl Output {
    fn try_new(writer: Json, fields: Vec<Field>) -> Result<Self> {
        let writer: FileWriter = serde_json::from_value(writer).unwrap();
        let columns = fields.iter().cloned().enumerate();
        let columns = columns.map(|(position, field)| OutputColumn { position, name: field.name.clone(), field });
        let spool_dir = &std::env::temp_dir();
        let plan = OutputPlan { writer: &writer, columns: columns.collect(), zone: Tz::Asia__Shanghai, spool_dir };
        Ok(Self { format: output_format(&plan)?, fields })
    }

    fn new(writer: Json, columns: &[&str]) -> Self {
        Self::try_new(writer, fields(columns)).unwrap()
    }

    /// One block, and why each of its dirty records is.
    fn encode<'a, R: AsRef<[&'a str]>>(&self, rows: &[R]) -> (Part, Vec<String>) {
        let mut encoder = self.format.encoder();
        let mut batch = Batch::new("in".into(), rows.len(), 0);
        let mut scratches = vec![String::new(); self.fields.len()];
        for row in rows {
            let cells = row.as_ref().iter().zip(&self.fields).zip(&mut scratches);
            let values: Vec<_> = cells
                .map(|((&text, field), scratch)| match text {
                    NULL => Value::Null,
                    _ => field.notation.read(text, field.kind, scratch).unwrap(),
                })
                .collect();
            let origin = Origin { line: 1, raw: 0..0, wants_advice: false };
            match encoder.encode(&values, &mut batch.bytes) {
                Ok(()) => batch.add_row(origin),
                Err(refusal) => batch.add_dirty(&origin, "", refusal),
            }
        }
        let reasons = batch.dirty.iter().map(|dirty| dirty.reason.clone()).collect();
        (batch.finished_by(&mut *encoder).into(), reasons)
    }

    fn join(&self, parts: impl IntoIterator<Item = Part>, out: &mut dyn Sink) -> Result<()> {
        self.format.write(&mut parts.into_iter().map(Ok), out).map_err(|error| error.downcast().unwrap())
    }

    /// The file. Each of `dirty` is a word in the reason of one dirty record, in order.
    #[track_caller]
    fn file<const N: usize>(&self, rows: &[[&str; N]], dirty: &[&str]) -> Vec<u8> {
        let (part, reasons) = self.encode(rows);
        let agree = reasons.len() == dirty.len() && reasons.iter().zip(dirty).all(|(all, word)| all.contains(word));
        assert!(agree, "{reasons:?} should name {dirty:?}");
        let mut file = Vec::new();
        self.join([part], &mut file).unwrap();
        file
    }

    #[track_caller]
    fn text<const N: usize>(&self, rows: &[[&str; N]], dirty: &[&str]) -> String {
        String::from_utf8(self.file(rows, dirty)).unwrap()
    }
}

#[track_caller]
fn assert_invalid<T>(outcome: Result<T>, naming: &str) {
    let Error { code, message, .. } = outcome.err().expect("it was accepted");
    assert!(code == ErrorCode::InvalidConfig && RecordText::Shown.apply(&message).contains(naming), "{message}");
}

/// The value of a Python expression, in which `data` is the file's bytes and `file` a stream of them.
#[track_caller]
fn read_back(setup: &str, expression: &str, file: &[u8]) -> Json {
    let script = format!(
        "import io, json, sys\ndata = sys.stdin.buffer.read()\nfile = io.BytesIO(data)\n{setup}\n\
         print(json.dumps({expression}, default=str))"
    );
    serde_json::from_str(&python(&script, file)).unwrap()
}
