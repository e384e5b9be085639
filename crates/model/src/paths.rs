//! Paths as jobs spell them: from a data source's root, with `/` between segments.

/// `path` from the root, with no `.`, `..`, doubled or trailing `/`. None if it leaves the root.
pub fn normalize(path: &str) -> Option<String> {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            name => segments.push(name),
        }
    }
    Some(format!("/{}", segments.join("/")))
}

/// The folder that holds a normal path. The root is its own.
pub fn parent(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some((folder, _)) if !folder.is_empty() => folder,
        _ => "/",
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn join(folder: &str, name: &str) -> String {
    format!("{}/{}", folder.trim_end_matches('/'), name.trim_start_matches('/'))
}

/// What follows `folder` in `path`, if `path` lies below it.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(folder.trim_end_matches('/'))?.strip_prefix('/')
}

pub const PGP_EXTENSIONS: [&str; 3] = ["pgp", "gpg", "asc"];

/// A file name before and from its extension. That of a packed or encrypted file takes in the one before it: `a` and
/// `.csv.gz.pgp`.
pub fn split_extension(name: &str) -> (&str, &str) {
    let last_dot = |text: &str| text.rfind('.').filter(|&at| at > 0);
    let Some(mut dot) = last_dot(name) else { return (name, "") };
    let mut extension = name[dot + 1..].to_lowercase();
    let is_packed = |extension: &str| ["gz", "gzip", "bz2", "zst", "zstd", "zip"].contains(&extension);
    let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphabetic());
    if PGP_EXTENSIONS.contains(&extension.as_str())
        && let Some(inner) = last_dot(&name[..dot])
    {
        extension = name[inner + 1..dot].to_lowercase();
        if is_packed(&extension) || is_word(&extension) {
            dot = inner;
        }
    }
    let inner = last_dot(&name[..dot]).filter(|inner| is_packed(&extension) && is_word(&name[inner + 1..dot]));
    name.split_at(inner.unwrap_or(dot))
}

/// The name that stands in for a taken `path`: `a.csv.gz` and 2 give `a__2.csv.gz`.
pub fn numbered(path: &str, number: u64) -> String {
    let (stem, extension) = split_extension(file_name(path));
    join(parent(path), &format!("{stem}__{number}{extension}"))
}

/// The path from which [`numbered`] would give this one.
pub fn unnumbered(path: &str) -> Option<String> {
    let (stem, extension) = split_extension(file_name(path));
    let (stem, digits) = stem.rsplit_once("__")?;
    let number = digits.parse().ok().filter(|&number| number > 1)?;
    let plain = join(parent(path), &format!("{stem}{extension}"));
    (numbered(&plain, number) == path).then_some(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_under_the_root() {
        assert_eq!(normalize("a//b/./../c/").as_deref(), Some("/a/c"));
        assert_eq!(normalize("").as_deref(), Some("/"));
        assert_eq!(normalize("/a/../../b"), None);
        assert_eq!((below("/a", "/a/b/c"), below("/", "/a"), below("/a", "/ab")), (Some("b/c"), Some("a"), None));
    }

    #[test]
    fn numbers_go_before_the_extension() {
        let cases = [
            ("/a.csv.gz", "/a__2.csv.gz"),
            ("/d/v1.2.txt", "/d/v1.2__2.txt"),
            ("/a.csv.bz2.pgp", "/a__2.csv.bz2.pgp"),
            ("/a.0301.gpg", "/a.0301__2.gpg"),
            ("/a", "/a__2"),
            ("/a.0301.gz", "/a.0301__2.gz"),
        ];
        for (taken, next) in cases {
            assert_eq!(numbered(taken, 2), next);
        }
    }
}
