//! The words that `ls` writes in the server's own language.

/// English, German, French, Spanish, Italian, Portuguese, Dutch, the Nordic languages and Russian.
const MONTHS: [&[&str]; 12] = [
    &["jan", "jän", "janv", "ene", "gen", "янв"],
    &["feb", "fév", "févr", "fev", "фев"],
    &["mar", "mär", "märz", "mrz", "mars", "mrt", "мар"],
    &["apr", "avr", "avril", "abr", "апр"],
    &["may", "mai", "mag", "mei", "maj", "мая", "май"],
    &["jun", "juin", "juni", "giu", "июн"],
    &["jul", "juil", "juli", "lug", "июл"],
    &["aug", "aoû", "août", "ago", "авг"],
    &["sep", "sept", "set", "сен"],
    &["oct", "okt", "ott", "out", "окт"],
    &["nov", "ноя"],
    &["dec", "dez", "déc", "dic", "des", "дек"],
];

/// Whether this starts the line `total 48`.
pub(super) fn is_total(word: &str) -> bool {
    let word = word.to_lowercase();
    let is_known = ["insgesamt", "gesamt", "totaal", "razem", "celkem", "toplam", "yhteensä"].contains(&word.as_str());
    is_known || word.starts_with("total") || !word.contains(|character: char| character.is_ascii())
}

/// From a name such as `Mär` or `févr.`, or a number with its word, such as `3月`.
pub(super) fn month(word: &str) -> Option<u32> {
    if let Some((number, "")) = number_with_word(word) {
        return Some(number);
    }
    let name = word.trim_end_matches('.').to_lowercase();
    (1..).zip(MONTHS).find(|(_, names)| names.contains(&name.as_str())).map(|(number, _)| number)
}

/// From `9`, `9.` or `9日`.
pub(super) fn day(word: &str) -> Option<u32> {
    let digits = word.trim_end_matches(|character: char| character == '.' || !character.is_ascii());
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

/// From one word such as `3月09日`.
pub(super) fn month_and_day(word: &str) -> Option<(u32, u32)> {
    let (month, rest) = number_with_word(word)?;
    Some((month, day(rest)?))
}

/// The number before a Chinese, Japanese or Korean word, and what follows that. The word isn't compared, so a listing
/// in another encoding than `fileNameEncoding` is read too.
fn number_with_word(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.find(|character: char| !character.is_ascii())?);
    Some((digits.parse().ok()?, rest.trim_start_matches(|character: char| !character.is_ascii())))
}
