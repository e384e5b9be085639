//! Seeded values near the edges of a family of types, and when two texts are one value of it.

use rand::RngExt;
use rand::rngs::StdRng;

const COUNT: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Number,
    Single,
    Double,
    Text,
    /// Text in which spaces at the end mean nothing.
    Padded,
    Bytes,
    Moment,
    Time,
    Interval,
    /// It has only its listed values.
    Listed,
}

impl Family {
    pub fn values(self, random: &mut StdRng) -> Vec<String> {
        let count = if self == Self::Listed { 0 } else { COUNT };
        let mut values: Vec<String> = (0..count).map(|_| self.value(random)).collect();
        if matches!(self, Self::Number | Self::Single | Self::Double) {
            let limits = [0, 7, 8, 15, 16, 23, 24, 31, 32, 53, 63, 64].map(|bits| 1_i128 << bits);
            let near = limits.into_iter().flat_map(|limit| [limit - 1, limit, limit + 1, -limit, -limit - 1]);
            values.extend(near.map(|number| number.to_string()));
        }
        values
    }

    fn value(self, random: &mut StdRng) -> String {
        match self {
            Self::Single | Self::Double if random.random_ratio(1, 3) => {
                let size = random.random_range(1.0..10.0) * 10_f64.powi(random.random_range(-45..39));
                if self == Self::Single { format!("{:e}", size as f32) } else { format!("{size:e}") }
            }
            Self::Number | Self::Single | Self::Double => {
                let sign = pick(random, &["", "", "-"]);
                let longest = pick(random, &[1, 3, 9, 21]);
                let whole = random.random_range(1..10_u128.pow(longest));
                format!(
                    "{sign}{whole}{}{}",
                    fraction(random, &[0, 0, 1, 2, 3, 17]),
                    pick(random, &["", "", "", "e2", "e-2"])
                )
            }
            Self::Text | Self::Padded | Self::Bytes => {
                let letters = ["a", "7", " ", "é", "甲", "😀", "\\", "\t", "\n", "'", "\"", "\0"];
                let mut text: Vec<&str> = (0..random.random_range(0..5)).map(|_| pick(random, &letters)).collect();
                text.insert(random.random_range(0..=text.len()), "x");
                text.concat()
            }
            Self::Moment => {
                let year = pick(random, &[1, 999, 1582, 1969, 1970, 2026, 2038, 9999]);
                let day = format!("{year:04}-{}", pick(random, &["01-01", "01-19", "02-29", "10-10", "12-31"]));
                if random.random_ratio(1, 3) { day } else { format!("{day} {}", time(random, 24)) }
            }
            Self::Time => time(random, 27),
            Self::Interval => {
                let time = if random.random_ratio(1, 3) { "00:00:00".to_owned() } else { time(random, 24) };
                // A 60th second is the next minute here, and would be printed as that.
                let time = time.replace(":60", ":01");
                format!("{} days {time}", random.random_range(2..999))
            }
            Self::Listed => unreachable!(),
        }
    }

    pub fn is_equal(self, meant: &str, back: &str) -> bool {
        match self {
            Self::Number => exact(meant).is_some() && exact(meant) == exact(back),
            // A float is the number if it prints as that number, at the number's own length or in its shortest way.
            Self::Single | Self::Double => {
                exact(meant).zip(back.parse::<f64>().ok()).is_some_and(|(number, double)| {
                    let stored = if self == Self::Single { f64::from(double as f32) } else { double };
                    let shortest =
                        if self == Self::Single { format!("{:e}", double as f32) } else { format!("{double:e}") };
                    let at_length = format!("{stored:.*e}", number.1.len().max(1) - 1);
                    [back, &shortest, &at_length].iter().any(|printed| exact(printed).as_ref() == Some(&number))
                })
            }
            Self::Padded => meant.trim_end_matches(' ') == back.trim_end_matches(' '),
            Self::Bytes => hex::encode_upper(meant) == back,
            Self::Moment | Self::Time | Self::Interval => without_zeros(meant) == without_zeros(back),
            Self::Text | Self::Listed => false,
        }
    }
}

fn pick<T: Copy>(random: &mut StdRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

fn fraction(random: &mut StdRng, lengths: &[usize]) -> String {
    let digits: String = (0..pick(random, lengths)).map(|_| pick(random, &['0', '0', '1', '5', '9'])).collect();
    if digits.is_empty() { digits } else { format!(".{digits}") }
}

fn time(random: &mut StdRng, hours: u32) -> String {
    let rest = pick(random, &["00:00", "30:00", "14:07", "59:59", "59:60"]);
    format!("{:02}:{rest}{}", random.random_range(0..hours), fraction(random, &[0, 0, 1, 3, 6, 7]))
}

/// The sign, the digits that count, and the power of the last.
fn exact(number: &str) -> Option<(bool, String, i32)> {
    let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let unsigned = digits.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let all = format!("{whole}{fraction}");
    let power =
        exponent.parse::<i32>().ok()? - fraction.len() as i32 + (all.len() - all.trim_end_matches('0').len()) as i32;
    match all.trim_matches('0') {
        "" => Some((false, String::new(), 0)),
        counted => {
            counted.bytes().all(|byte| byte.is_ascii_digit()).then(|| (digits != unsigned, counted.into(), power))
        }
    }
}

fn without_zeros(time: &str) -> &str {
    let time = time.trim_matches('"').trim_end_matches("+00");
    let time = if time.contains('.') { time.trim_end_matches('0').trim_end_matches('.') } else { time };
    time.trim_end_matches(" 00:00:00")
}
