//! One JSON object to the cells that the columns take. The rest of it is checked and passed over.

use std::collections::HashMap;

use jiter::{Jiter, JiterError, Peek};
use longshore_records::{Advice, header_key, quote};

use super::keys_of;
use crate::format::{Columns, Source};
use crate::rows::{Cell, Row, Span, Syntax};

/// The one key of the object that stands for binary data in a typed source's dirty row.
pub(crate) const BINARY_KEY: &str = "$hex";

/// The keys that lead to the columns' values, as a tree. The first node is the record.
#[derive(Debug)]
pub(crate) struct Objects {
    nodes: Vec<Node>,
    /// For a column that is taken by name: its node, by that name as names are compared.
    by_any_case: HashMap<String, usize>,
    refuses_other_keys: bool,
    /// Whether an object whose one key is [`BINARY_KEY`] stands for binary data.
    pub has_binary: bool,
}

/// Its position among the nodes is that of its cell.
#[derive(Debug, Default)]
struct Node {
    children: HashMap<String, usize>,
}

#[derive(Clone, Copy)]
enum Match {
    Exact(usize),
    OtherCase(usize),
    None,
}

#[derive(Default)]
pub(crate) struct State {
    /// The last record's keys. The next is likely to have the same, in the same order.
    keys: Vec<(String, Match)>,
    /// The nodes that this record has filled from a key in another letter case.
    inexact: Vec<usize>,
}

enum Fault {
    Syntax(JiterError),
    Other(String),
}

impl From<JiterError> for Fault {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

impl Objects {
    /// With the cell that each column takes.
    pub fn new(columns: &Columns, allows_other_keys: bool) -> (Self, Vec<Option<usize>>) {
        let refuses_other_keys = columns.are_inferred && !allows_other_keys;
        let mut objects =
            Self { nodes: vec![Node::default()], by_any_case: HashMap::new(), refuses_other_keys, has_binary: false };
        let mut cell_of = |source: &Source| match source {
            Source::Header { key, spelling, .. } => {
                let node = objects.node_at([spelling.clone()].into_iter());
                objects.by_any_case.entry(key.clone()).or_insert(node);
                Some(node)
            }
            Source::Pointer { pointer, .. } => Some(objects.node_at(keys_of(pointer))),
            _ => None,
        };
        let cells = columns.sources.iter().map(&mut cell_of).collect();
        (objects, cells)
    }

    fn node_at(&mut self, keys: impl Iterator<Item = String>) -> usize {
        let mut node = 0;
        for key in keys {
            let next = self.nodes.len();
            node = *self.nodes[node].children.entry(key).or_insert(next);
            if node == next {
                self.nodes.push(Node::default());
            }
        }
        node
    }

    #[cold]
    fn find(&self, key: &str) -> Match {
        let other_case = || self.by_any_case.get(&header_key(key)).map_or(Match::None, |&node| Match::OtherCase(node));
        self.nodes[0].children.get(key).map_or_else(other_case, |&node| Match::Exact(node))
    }

    #[inline(always)]
    fn read_record(&self, json: &mut Jiter<'_>, row: &mut Row, state: &mut State) -> Result<(), Fault> {
        if json.peek()? != Peek::Object {
            json.next_skip().and_then(|()| json.finish())?;
            return Err(Fault::Other("the record is not a JSON object".to_owned()));
        }
        state.inexact.clear();
        let mut position = 0;
        let mut next = json.known_object()?;
        while let Some(key) = next {
            if state.keys.get(position).is_none_or(|(last, _)| last != key) {
                state.keys.resize_with(state.keys.len().max(position + 1), || (String::new(), Match::None));
                state.keys[position] = (key.to_owned(), self.find(key));
            }
            let peek = json.peek()?;
            match state.keys[position].1 {
                Match::Exact(node) if row.cells[node] == Cell::Missing => self.read_value(node, json, peek, row)?,
                found => match self.node_for(found, &state.keys[position].0, row, &mut state.inexact)? {
                    Some(node) => self.read_value(node, json, peek, row)?,
                    None => json.known_skip(peek)?,
                },
            }
            position += 1;
            next = json.next_key()?;
        }
        Ok(json.finish()?)
    }

    /// The node for a key that is not simply a column's own. The exact spelling wins over another letter case.
    fn node_for(
        &self,
        found: Match,
        key: &str,
        row: &mut Row,
        inexact: &mut Vec<usize>,
    ) -> Result<Option<usize>, Fault> {
        match found {
            Match::OtherCase(node) if row.cells[node] == Cell::Missing => {
                inexact.push(node);
                Ok(Some(node))
            }
            Match::Exact(node) if inexact.contains(&node) && !self.refuses_other_keys => {
                inexact.retain(|other| *other != node);
                self.forget(node, row);
                Ok(Some(node))
            }
            Match::OtherCase(node) if inexact.contains(&node) => Err(repeated(key)),
            Match::Exact(_) => Err(repeated(key)),
            _ if self.refuses_other_keys => Err(Fault::Other(format!(
                "the record has the key {}, which the first one lacks; list the keys to take in `column`, or set \
                 `allowExtraFields` to leave such keys out",
                quote(key)
            ))),
            _ => Ok(None),
        }
    }

    /// Empties a node's cell, and those of the pointers that pass through it.
    fn forget(&self, node: usize, row: &mut Row) {
        if std::mem::replace(&mut row.cells[node], Cell::Missing) != Cell::Missing {
            self.nodes[node].children.values().for_each(|&child| self.forget(child, row));
        }
    }

    #[inline(always)]
    fn read_value(&self, node: usize, json: &mut Jiter<'_>, peek: Peek, row: &mut Row) -> Result<(), Fault> {
        let start = json.current_index();
        row.cells[node] = match peek {
            Peek::String => {
                let record = json.slice_to_current(0).as_ptr();
                let text = json.known_str()?;
                // A string with no escape is handed out as a part of the record.
                match text.as_ptr() == record.wrapping_add(start + 1) {
                    true => Cell::Text(Span::in_record(start + 1..start + 1 + text.len())),
                    false => Cell::Text(row.keep_text(|out| out.push_str(text))),
                }
            }
            Peek::Null => json.known_null().map(|()| Cell::Null)?,
            Peek::True | Peek::False => Cell::Boolean(json.known_bool(peek)?),
            Peek::Array | Peek::Object => {
                self.read_nested(node, json, peek, row)?;
                let binary = self.has_binary.then(|| binary_in(json.slice_to_current(start), row)).flatten();
                binary.map_or(Cell::Text(Span::in_record(start..json.current_index())), Cell::Bytes)
            }
            _ => {
                json.known_skip(peek)?;
                Cell::Number(Span::in_record(start..json.current_index()))
            }
        };
        Ok(())
    }

    #[inline(never)]
    fn read_nested(&self, node: usize, json: &mut Jiter<'_>, peek: Peek, row: &mut Row) -> Result<(), Fault> {
        let children = &self.nodes[node].children;
        if children.is_empty() {
            return Ok(json.known_skip(peek)?);
        }
        if peek == Peek::Array {
            let mut next = json.known_array()?;
            let mut index = 0usize;
            while let Some(peek) = next {
                match children.get(itoa::Buffer::new().format(index)) {
                    Some(&child) => self.read_value(child, json, peek, row)?,
                    None => json.known_skip(peek)?,
                }
                index += 1;
                next = json.array_step()?;
            }
            return Ok(());
        }
        let mut next = json.known_object()?;
        while let Some(key) = next {
            let child = children.get(key).copied();
            if child.is_some_and(|child| row.cells[child] != Cell::Missing) {
                return Err(repeated(key));
            }
            let peek = json.peek()?;
            match child {
                Some(child) => self.read_value(child, json, peek, row)?,
                None => json.known_skip(peek)?,
            }
            next = json.next_key()?;
        }
        Ok(())
    }
}

fn binary_in(value: &[u8], row: &mut Row) -> Option<Span> {
    let object: HashMap<&str, &str> = serde_json::from_slice(value).ok()?;
    row.keep_hex(object.get(BINARY_KEY).filter(|_| object.len() == 1)?)
}

fn repeated(key: &str) -> Fault {
    Fault::Other(format!("the record has the key {} twice, so its value is in doubt", quote(key)))
}

impl Syntax for Objects {
    type State = State;

    fn width(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    fn read(&self, record: &str, row: &mut Row, state: &mut State) -> Result<(), String> {
        self.read_record(&mut parser(record), row, state).map_err(|fault| match fault {
            Fault::Other(reason) => reason,
            Fault::Syntax(JiterError { error_type, index }) => {
                let character = record.char_indices().take_while(|(at, _)| *at <= index).count();
                format!("the record is not valid JSON at character {character}: {error_type}")
            }
        })
    }
}

impl Advice for Objects {}

/// Python writes `NaN` and `Infinity` into JSON.
#[inline(always)]
pub(crate) fn parser(text: &str) -> Jiter<'_> {
    Jiter::new(text.as_bytes()).with_allow_inf_nan()
}

/// The keys of a record that is an object.
pub(crate) fn own_keys(record: &str) -> Option<Vec<String>> {
    let mut json = parser(record);
    let mut keys = Vec::new();
    let mut next = json.next_object().ok()?;
    while let Some(key) = next {
        keys.push(key.to_owned());
        json.next_skip().ok()?;
        next = json.next_key().ok()?;
    }
    json.finish().ok().map(|()| keys)
}
