use std::collections::BTreeSet;

use longshore_model::{DataSource, HasSecrets, Job, job_file_schema};
use serde_json::Value;

/// Collects the pointer of each key under `schema` that holds a `Secret`.
fn find_secrets(schema: &Value, pointer: &str, root: &Value, found: &mut BTreeSet<String>) {
    match schema["$ref"].as_str() {
        Some("#/$defs/Secret") => drop(found.insert(pointer.to_owned())),
        Some(reference) => find_secrets(root.pointer(&reference[1..]).unwrap(), pointer, root, found),
        None => {}
    }
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        find_secrets(property, &format!("{pointer}/{key}"), root, found);
    }
    let choices = ["oneOf", "anyOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    for choice in choices.chain(schema.get("items")) {
        find_secrets(choice, pointer, root, found);
    }
}

fn assert_all_are_listed<T: HasSecrets>(name: &str) {
    let schema = job_file_schema();
    let mut found = BTreeSet::new();
    find_secrets(&schema["$defs"][name], "", &schema, &mut found);
    assert!(!found.is_empty());
    found.retain(|pointer| !T::is_secret(pointer));
    assert!(found.is_empty(), "add {found:?} to src/secrets.rs");
}

#[test]
fn every_secret_is_in_the_table() {
    assert_all_are_listed::<DataSource>("DataSource");
    assert_all_are_listed::<Job>("Job");
}
