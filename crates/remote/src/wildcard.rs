//! Patterns with `*`, `?` and `**`. Every other character, brackets included, stands for itself.
//!
//! All ways of matching advance together, one character at a time, so no pattern takes more than its length times the
//! text's. The same walk tells whether anything under a folder could match, which keeps searches out of the others.

/// `*` and `?` match within one segment of a path, and `**` across segments.
#[derive(Clone, Debug)]
pub struct Wildcard {
    tokens: Vec<Token>,
    ignore_case: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token {
    Literal(char),
    One,
    Within,
    Across,
    /// Stands before a `**/` that is a whole segment, which may also match no folder at all.
    MaybeFolders,
}

impl Wildcard {
    pub fn new(pattern: &str) -> Self {
        Self::compile(pattern, false)
    }

    pub fn ignoring_case(pattern: &str) -> Self {
        Self::compile(pattern, true)
    }

    /// Whether all of `text` matches.
    pub fn matches(&self, text: &str) -> bool {
        self.reached(text.chars()).last() == Some(&true)
    }

    /// Whether some path under `folder` could match.
    pub(crate) fn may_match_under(&self, folder: &str) -> bool {
        self.reached(folder.chars().chain(['/'])).contains(&true)
    }

    fn compile(pattern: &str, ignore_case: bool) -> Self {
        let (mut tokens, mut characters) = (Vec::new(), pattern.chars().peekable());
        while let Some(character) = characters.next() {
            let token = match character {
                '*' if characters.peek() == Some(&'*') => {
                    while characters.next_if_eq(&'*').is_some() {}
                    if characters.peek() == Some(&'/') && matches!(tokens.last(), None | Some(Token::Literal('/'))) {
                        tokens.push(Token::MaybeFolders);
                    }
                    Token::Across
                }
                '*' => Token::Within,
                '?' => Token::One,
                other => Token::Literal(fold(other, ignore_case)),
            };
            tokens.push(token);
        }
        Self { tokens, ignore_case }
    }

    /// For each position in the pattern, and its end, whether `text` can lead there.
    fn reached(&self, text: impl Iterator<Item = char>) -> Vec<bool> {
        let mut reached = vec![false; self.tokens.len() + 1];
        reached[0] = true;
        self.skip_empty_matches(&mut reached);
        for character in text.map(|character| fold(character, self.ignore_case)) {
            reached[self.tokens.len()] = false;
            for (position, &token) in self.tokens.iter().enumerate().rev() {
                let (stays, moves) = match token {
                    Token::Literal(literal) => (false, literal == character),
                    Token::One => (false, character != '/'),
                    Token::Within => (character != '/', false),
                    Token::Across => (true, false),
                    Token::MaybeFolders => (false, false),
                };
                reached[position + 1] |= reached[position] && moves;
                reached[position] &= stays;
            }
            self.skip_empty_matches(&mut reached);
        }
        reached
    }

    fn skip_empty_matches(&self, reached: &mut [bool]) {
        for (position, &token) in self.tokens.iter().enumerate() {
            if reached[position] && !matches!(token, Token::Literal(_) | Token::One) {
                reached[position + 1] = true;
                if token == Token::MaybeFolders {
                    reached[position + 3] = true;
                }
            }
        }
    }
}

fn fold(character: char, ignore_case: bool) -> char {
    if ignore_case { character.to_lowercase().next().unwrap_or(character) } else { character }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_marks_and_literals() {
        for (pattern, text, expected) in [
            ("*.csv", "a.csv", true),
            ("*.csv", ".csv", true),
            ("*.csv", "a.csv.gz", false),
            ("*.csv", "d/a.csv", false),
            ("*.csv", "A.CSV", false),
            ("订单?.csv", "订单甲.csv", true),
            ("a?b", "a/b", false),
            ("a?", "a", false),
            ("[ab].csv", "a.csv", false),
            ("[ab].csv", "[ab].csv", true),
            ("/d/**/a.csv", "/d/a.csv", true),
            ("/d/**/a.csv", "/d/x/y/a.csv", true),
            ("/d/**/a.csv", "/d/xa.csv", false),
            ("/d/**/**/a.csv", "/d/a.csv", true),
            ("**/a.csv", "a.csv", true),
            ("/d/**.csv", "/d/x/a.csv", true),
            ("/d/x**/a.csv", "/d/xa.csv", false),
            ("", "", true),
            ("", "a", false),
        ] {
            assert_eq!(Wildcard::new(pattern).matches(text), expected, "{pattern} against {text}");
        }
    }

    #[test]
    fn letter_case_can_be_ignored() {
        assert!(Wildcard::ignoring_case("É*.Csv").matches("été.CSV"));
    }

    #[test]
    fn only_folders_on_the_way_may_hold_a_match() {
        let pattern = Wildcard::new("/d/2026*/in/*.csv");
        assert!(pattern.may_match_under("/d/202601") && pattern.may_match_under("/d/202601/in"));
        assert!(!pattern.may_match_under("/d/202501") && !pattern.may_match_under("/d/202601/in/old"));
    }

    #[test]
    fn many_stars_do_not_multiply_the_work() {
        assert!(!Wildcard::new(&("*a**a".repeat(100) + "b")).matches(&"a".repeat(1000)));
    }
}
