//! Finds the messages in a crate's sources.
//!
//! A message is a string literal that reads as prose, unless it is in a test, in an attribute other than `#[error]`, or
//! given to something that only programmers hear from or that searches another program's text.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use regex::Regex;
use walkdir::WalkDir;

const FOR_PROGRAMMERS: [&str; 9] =
    ["expect", "panic", "unreachable", "assert", "assert_eq", "debug_assert", "debug_assert_eq", "debug", "trace"];
const SEARCHES: [&str; 10] = [
    "contains",
    "starts_with",
    "ends_with",
    "strip_prefix",
    "strip_suffix",
    "split_once",
    "rsplit_once",
    "find",
    "trim_start_matches",
    "trim_end_matches",
];

pub struct Literal {
    pub text: String,
    /// Under the crate's `src`.
    pub file: String,
}

impl Literal {
    /// An English word and something more, and no SQL.
    pub fn is_prose(&self) -> bool {
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"`[^`]*`|\{[^{}]*\}").unwrap());
        static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[(]*[A-Za-z][a-z']+[.,;:)?!]*$").unwrap());
        static SQL: LazyLock<Regex> = LazyLock::new(|| {
            let first = "INSERT|UPDATE|DELETE|CREATE|DROP|ALTER|WITH|SET|COPY|LOAD|PRAGMA|SHOW|JOIN|LEFT|ON|BEGIN|LOCK|\
                         CASE|GROUP|VALUES|TRUNCATE|SAVEPOINT|RELEASE|ROLLBACK|NOT|EXISTS|DECLARE|FETCH";
            let anywhere = r"SELECT|WHERE|FROM|AND|OR|IS|IN|AS|SET|PRAGMA|ORDER BY|LIMIT|NOT NULL|DESC";
            Regex::new(&format!(r"^[ \n(,]*({first})(?-u:\b)|(?-u:\b)({anywhere})(?-u:\b)| = ")).unwrap()
        });
        let text = QUOTED.replace_all(&self.text, "_");
        let words: Vec<_> = text.split_whitespace().collect();
        words.len() > 1 && words.iter().any(|word| WORD.is_match(word)) && !SQL.is_match(&text)
    }
}

/// In the order of the files and of their text.
pub fn in_crate(folder: &Path) -> Vec<Literal> {
    let sources = folder.join("src");
    let mut literals = Vec::new();
    for entry in WalkDir::new(&sources).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let file = path.strip_prefix(&sources).unwrap().to_str().unwrap();
        if file.ends_with(".rs") && !is_test(file) {
            let texts = in_code(&fs::read_to_string(&path).unwrap());
            literals.extend(texts.into_iter().map(|text| Literal { text, file: file.to_owned() }));
        }
    }
    literals
}

fn in_code(code: &str) -> Vec<String> {
    let mut texts = Vec::new();
    collect(code.parse().unwrap(), &mut texts);
    texts
}

fn collect(tokens: TokenStream, texts: &mut Vec<String>) {
    // The name or `#` that the next group belongs to.
    let mut owner = String::new();
    let mut is_in_test = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) if is_in_test => is_in_test = group.delimiter() != Delimiter::Brace,
            TokenTree::Punct(mark) if is_in_test => is_in_test = mark.as_char() != ';',
            _ if is_in_test => {}
            TokenTree::Group(attribute) if owner == "#" => {
                let text = attribute.stream().to_string().replace(' ', "");
                is_in_test = text == "cfg(test)";
                if text.starts_with("error(") {
                    collect(attribute.stream(), texts);
                }
            }
            TokenTree::Group(group) => {
                let is_unseen = FOR_PROGRAMMERS.contains(&owner.as_str()) || SEARCHES.contains(&owner.as_str());
                if !(is_unseen && group.delimiter() == Delimiter::Parenthesis) {
                    collect(group.stream(), texts);
                }
            }
            TokenTree::Literal(literal) => {
                if let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) {
                    texts.push(text.value());
                }
            }
            _ => {}
        }
        match token {
            TokenTree::Punct(mark) if mark.as_char() == '!' => {}
            TokenTree::Punct(mark) => owner = mark.to_string(),
            TokenTree::Ident(name) => owner = name.to_string(),
            _ => owner.clear(),
        }
    }
}

#[test]
fn only_prose_that_may_reach_a_user_is_a_message() {
    let code = r#"
        /// A doc comment.
        #[error("the disk failed: {0}")]
        #[serde(rename = "not this one")]
        fn f() {
            sql("SELECT name FROM jobs").expect("it was checked");
            if reply.contains("no such file") { bail!("can't read {path}; \
                check `path`") }
            g("name", "{file}: {why}", "needs `by`");
        }
        #[cfg(test)]
        mod tests { const A: &str = "only in a test"; }
        const B: &str = "after the tests";
    "#;
    let literals = in_code(code).into_iter().map(|text| Literal { text, file: String::new() });
    let messages: Vec<_> = literals.filter(Literal::is_prose).map(|literal| literal.text).collect();
    assert_eq!(messages, ["the disk failed: {0}", "can't read {path}; check `path`", "needs `by`", "after the tests"]);
}

fn is_test(file: &str) -> bool {
    file.ends_with("tests.rs") || file.ends_with("_suite.rs") || file.contains("tests/")
}
