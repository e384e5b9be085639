//! Java's names for text encodings.

use longshore_model::Encoding;

use crate::Result;
use crate::section::Section;

/// Each encoding, and Java's names for it without their marks, their letter case and any `x-`.
const NAMES: [(&str, &[&str]); 17] = [
    ("utf-8", &["utf8", "cp65001"]),
    ("gbk", &["cp936", "ms936", "mswin936", "windows936", "euccn", "gb231280", "gb23121980"]),
    ("gb18030", &["gb180302000", "gb180302022"]),
    ("big5", &["cp950", "ms950", "windows950", "big5hkscs", "ms950hkscs"]),
    ("shift_jis", &["cp932", "ms932", "windows932", "shiftjis"]),
    ("euc-jp", &["eucjp", "eucjis"]),
    ("euc-kr", &["cp949", "ms949", "windows949", "euckr", "ksc56011987"]),
    ("windows-874", &["cp874", "ms874", "tis620"]),
    ("koi8-r", &["koi8r"]),
    ("koi8-u", &["koi8u"]),
    ("iso-2022-jp", &["iso2022jp", "jis"]),
    ("iso-8859-15", &["iso885915fdis", "latin9", "cp923"]),
    ("us-ascii", &["usascii", "ascii7", "cp367", "iso646us"]),
    ("macintosh", &["macroman"]),
    ("utf-16", &["utf16"]),
    ("utf-16le", &["utf16le", "utf16lebom", "unicodelittle", "unicodelittleunmarked"]),
    ("utf-16be", &["utf16be", "unicodebig", "unicodebigunmarked"]),
];

/// The plugin's `encoding`. A name that is not known stays, for validation to refuse.
pub fn encoding(parameter: &mut Section) -> Result<Option<String>> {
    let name = parameter.word("encoding")?;
    Ok(name.map(|name| if name.parse::<Encoding>().is_ok() { name } else { label(&name).unwrap_or(name) }))
}

fn label(name: &str) -> Option<String> {
    let name = name.to_lowercase();
    let bare = name.strip_prefix("x-").unwrap_or(&name).replace(['-', '_'], "");
    let listed = NAMES.iter().find(|(_, names)| names.contains(&bare.as_str())).map(|(label, _)| (*label).to_owned());
    let iso_part = || Some(format!("iso-8859-{}", bare.trim_start_matches("iso").strip_prefix("8859")?));
    listed.or_else(iso_part)
}
