//! Puts lists, maps and structs together again from their leaves, as JSON.

use std::io;
use std::ops::Range;

use longshore_model::limits;
use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type;

use super::leaf::Leaf;
use super::scalar::write_json_string;

pub(super) struct Node {
    pub shape: Shape,
    /// The stored columns under it.
    pub leaves: Range<usize>,
    /// Below this definition level it is null.
    definition: i16,
}

pub(super) enum Shape {
    Leaf,
    Struct(Vec<(String, Node)>),
    /// A map's elements have keys. `repetition` is the level at which a further element starts.
    List {
        key: Option<Box<Node>>,
        element: Box<Node>,
        repetition: i16,
    },
}

/// Where a field stands in the schema.
#[derive(Clone, Copy, Default)]
struct Levels {
    definition: i16,
    repetition: i16,
    depth: usize,
}

impl Levels {
    fn repeated(self) -> Self {
        Self { definition: self.definition + 1, repetition: self.repetition + 1, ..self }
    }
}

/// Numbers the leaves in the schema's order.
#[derive(Default)]
struct Builder {
    leaves: usize,
}

fn is_repeated(field: &Type) -> bool {
    let info = field.get_basic_info();
    info.has_repetition() && info.repetition() == Repetition::REPEATED
}

impl Builder {
    fn field(&mut self, field: &Type, levels: Levels) -> Result<Node, String> {
        if is_repeated(field) {
            let element = self.value(field, levels.repeated())?;
            return Ok(Node::list(None, element, levels));
        }
        self.value(field, Levels { definition: levels.definition + i16::from(field.is_optional()), ..levels })
    }

    /// The field's value, whose repetition `levels` already count.
    fn value(&mut self, field: &Type, levels: Levels) -> Result<Node, String> {
        let first = self.leaves;
        if field.is_primitive() {
            self.leaves += 1;
            return Ok(Node { shape: Shape::Leaf, leaves: first..self.leaves, definition: levels.definition });
        }
        if levels.depth >= limits::NESTING {
            return Err(format!("has values that are nested past the limit of {}", limits::NESTING));
        }
        let levels = Levels { depth: levels.depth + 1, ..levels };
        let annotation = field.get_basic_info().converted_type();
        let is_map = matches!(annotation, ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE);
        match field.get_fields() {
            [] => Err("has a group with no fields, which is not read".to_owned()),
            [entries] if is_repeated(entries) && (is_map || annotation == ConvertedType::LIST) => {
                // Older writers repeat the element itself, under one of these names.
                let is_element = !is_map && (entries.name() == "array" || entries.name().ends_with("_tuple"));
                let inner = levels.repeated();
                match if entries.is_group() { entries.get_fields() } else { &[] } {
                    [key, value] if is_map => {
                        let key = self.field(key, inner)?;
                        Ok(Node::list(Some(key), self.field(value, inner)?, levels))
                    }
                    [only] if !is_element && !is_repeated(only) => {
                        Ok(Node::list(None, self.field(only, inner)?, levels))
                    }
                    _ => Ok(Node::list(None, self.value(entries, inner)?, levels)),
                }
            }
            _ => {
                let shape = Shape::Struct(self.members(field, levels)?);
                Ok(Node { shape, leaves: first..self.leaves, definition: levels.definition })
            }
        }
    }

    fn members(&mut self, group: &Type, levels: Levels) -> Result<Vec<(String, Node)>, String> {
        group.get_fields().iter().map(|field| Ok((field.name().to_owned(), self.field(field, levels)?))).collect()
    }
}

impl Node {
    /// The file's columns, with their names.
    pub fn columns_of(schema: &Type) -> Result<Vec<(String, Self)>, String> {
        Builder::default().members(schema, Levels::default())
    }

    fn list(key: Option<Self>, element: Self, levels: Levels) -> Self {
        Self {
            leaves: key.as_ref().unwrap_or(&element).leaves.start..element.leaves.end,
            shape: Shape::List {
                key: key.map(Box::new),
                element: Box::new(element),
                repetition: levels.repetition + 1,
            },
            definition: levels.definition,
        }
    }

    /// Passes the next value if it is null.
    #[inline]
    pub fn take_null(&self, leaves: &mut [Leaf]) -> bool {
        self.take_below(self.definition, leaves)
    }

    #[inline]
    fn take_below(&self, definition: i16, leaves: &mut [Leaf]) -> bool {
        let is_absent = leaves[self.leaves.start].definition() < definition;
        if is_absent {
            leaves[self.leaves.clone()].iter_mut().for_each(Leaf::skip);
        }
        is_absent
    }

    pub fn write_json(&self, leaves: &mut [Leaf], out: &mut Vec<u8>) -> io::Result<()> {
        if out.len() > limits::RECORD_BYTES {
            return Err(io::Error::other(format!("a value is past the limit of {} MiB", limits::RECORD_BYTES >> 20)));
        }
        if self.take_null(leaves) {
            out.extend_from_slice(b"null");
            return Ok(());
        }
        match &self.shape {
            Shape::Leaf => leaves[self.leaves.start].write_json(out)?,
            Shape::Struct(members) => {
                for (position, (name, member)) in members.iter().enumerate() {
                    out.push(if position == 0 { b'{' } else { b',' });
                    write_json_string(name.as_bytes(), out);
                    out.push(b':');
                    member.write_json(leaves, out)?;
                }
                out.push(b'}');
            }
            Shape::List { key, element, repetition } => {
                let [opening, closing] = if key.is_some() { *b"{}" } else { *b"[]" };
                out.push(opening);
                let mut has_more = !self.take_below(self.definition + 1, leaves);
                while has_more {
                    if let Some(key) = key {
                        key.write_key(leaves, out)?;
                    }
                    element.write_json(leaves, out)?;
                    has_more = leaves[self.leaves.start].repetition() == *repetition;
                    out.extend(has_more.then_some(b','));
                }
                out.push(closing);
            }
        }
        Ok(())
    }

    /// JSON's keys are strings, and a map's need not be.
    fn write_key(&self, leaves: &mut [Leaf], out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        self.write_json(leaves, out)?;
        if out[start] != b'"' {
            let key = out.split_off(start);
            write_json_string(&key, out);
        }
        out.push(b':');
        Ok(())
    }
}
