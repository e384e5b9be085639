//! One sender's folder, and the job that loads it into a table or folder of the same name.

use std::sync::Arc;

use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Value, json};

use super::sender::{Landed, Sender};
use crate::{FileServer, Landing};

pub struct Feed {
    pub name: &'static str,
    pub sender: Sender,
    reader_keys: Value,
    writer_keys: Value,
}

impl Feed {
    /// A feed for each way in which a job can load a file once.
    pub fn all(inbox: &Arc<FileServer>, target: &Landing, random: &mut StdRng) -> Vec<Self> {
        let moved = json!({"action": "move", "to": "/done"});
        let readers = match target {
            // Without `onlyNew`, every run makes another output file.
            Landing::Files(_) => {
                vec![("kept", json!({"onlyNew": true})), ("moved", json!({"onlyNew": true, "afterLoad": moved}))]
            }
            _ => vec![
                ("kept", json!({"onlyNew": true})),
                ("moved", json!({"afterLoad": moved})),
                ("deleted", json!({"afterLoad": {"action": "delete"}})),
                ("plain", json!({})),
            ],
        };
        let is_table = !matches!(target, Landing::Files(_));
        let feed = |(name, reader_keys)| {
            let writer_keys = if is_table && random.random() { json!({"commit": "file"}) } else { json!({}) };
            Self { name, sender: Sender::new(inbox.clone(), name), reader_keys, writer_keys }
        };
        readers.into_iter().map(feed).collect()
    }

    pub fn describe(&self) -> String {
        format!("reader {}, writer {}", self.reader_keys, self.writer_keys)
    }

    /// Whether the job skips the files that it has loaded, where it would otherwise refuse them.
    pub fn skips_loaded_files(&self) -> bool {
        self.reader_keys != json!({})
    }

    pub fn landed(&self, target: &Landing) -> Landed {
        Landed::new(target.lines(self.name))
    }

    /// Each renaming begins a new generation of the jobs and their data sources.
    pub fn job_name(&self, generation: u32) -> String {
        format!("{}_{generation}", self.name)
    }

    /// `more` holds further keys of the reader.
    pub fn job(&self, target: &Landing, generation: u32, more: &Value) -> Value {
        let mut columns = vec![json!({"name": "id", "index": 0, "type": "long"}), json!({"name": "name", "index": 1})];
        if !matches!(target, Landing::Files(_)) {
            columns.push(json!({"name": "file", "meta": "file"}));
        }
        let mut reader = json!({
            "dataSource": format!("inbox_{generation}"), "path": format!("/{}", self.name), "column": columns,
            "onNoFiles": "succeed",
        });
        for keys in [&self.reader_keys, more] {
            reader.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        }
        let mut writer = target.writer(self.name, self.writer_keys.clone());
        writer["dataSource"] = json!(format!("target_{generation}"));
        json!({
            "name": self.job_name(generation), "reader": reader, "writer": writer, "maxActiveRuns": 2,
            "retry": {"attempts": 50, "interval": "200ms"},
        })
    }
}
