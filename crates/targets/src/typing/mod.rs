//! A value into a column: what the column's type would hold unchanged, and why anything else is refused.

mod cell;
mod elements;
mod interval;
mod json;
mod number;
mod tabbed;
mod time;

use chrono_tz::Tz;
use longshore_db::Syntax;

pub use self::cell::{Cell, Misfit, Scratch, fit, fit_usual};
pub use self::elements::rewrite_elements;
pub use self::tabbed::{close_tabbed_row, write_tabbed};

/// What decides a value's fit, besides its column.
pub struct Rules {
    pub zone: Tz,
    pub allow_rounding: bool,
    pub decode_hex: bool,
    pub syntax: Syntax,
}
