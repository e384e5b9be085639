//! `footerLine`: the count and the exact sums of the records that were written. Each block is summed as it is encoded.

use std::io;
use std::sync::Arc;

use longshore_model::{ColumnType, ErrorCode, FooterPart, Result};
use longshore_records::{Decimal, Encoder, Gathered, Refusal, Total, Value, header_key};

use super::charset::Charset;
use super::digits::write_digits;
use super::encoded;
use crate::output::{OutputColumn, OutputPlan, Part};

pub struct Footer {
    path: String,
    pieces: Vec<Piece>,
    summed: Arc<[OutputColumn]>,
    charset: Charset,
}

enum Piece {
    Text(Vec<u8>),
    /// The count, or with a `sum` the total at that position in `summed`.
    Figure {
        sum: Option<usize>,
        implied_scale: Option<u8>,
        width: Option<usize>,
    },
}

impl Footer {
    pub fn new(plan: &OutputPlan<'_>, line: &str) -> Result<Self> {
        let writer = plan.writer;
        let mut pieces = Vec::new();
        let mut summed = Vec::new();
        for part in FooterPart::parse(line).map_err(|problem| plan.invalid(problem))? {
            pieces.push(match part {
                FooterPart::Text(text) => Piece::Text(encoded(plan, "footerLine", &text)?),
                FooterPart::Count { width } => Piece::Figure { sum: None, implied_scale: None, width },
                // With no columns there are no records, so every sum equals the count.
                FooterPart::Sum { width, .. } if plan.columns.is_empty() => {
                    Piece::Figure { sum: None, implied_scale: None, width }
                }
                FooterPart::Sum { column, width } => {
                    let column = find(plan, &column)?;
                    let has_decimals = matches!(column.field.kind, ColumnType::Decimal | ColumnType::Double);
                    let implied_scale = writer.implied_scale.filter(|_| has_decimals);
                    summed.push(column.clone());
                    Piece::Figure { sum: Some(summed.len() - 1), implied_scale, width }
                }
            });
        }
        pieces.push(Piece::Text(encoded(plan, "lineDelimiter", &writer.line_delimiter.text())?));
        Ok(Self { path: writer.path.clone(), pieces, summed: summed.into(), charset: Charset::new(writer.encoding.0) })
    }

    pub fn summing(&self, encoder: impl Encoder + 'static) -> Box<dyn Encoder> {
        let columns = self.summed.clone();
        let totals = vec![Total::default(); columns.len()];
        Box::new(Summing { encoder, columns, totals, addends: Vec::new(), scratch: String::new() })
    }

    pub fn figures(&self) -> Figures<'_> {
        Figures { footer: self, count: 0, totals: vec![Total::default(); self.summed.len()] }
    }
}

fn find<'a>(plan: &'a OutputPlan<'_>, name: &str) -> Result<&'a OutputColumn> {
    let key = header_key(name);
    let column = (plan.columns.iter().find(|column| column.name == name))
        .or_else(|| plan.columns.iter().find(|column| header_key(&column.name) == key))
        .or_else(|| plan.columns.iter().find(|column| header_key(&column.field.name) == key))
        .ok_or_else(|| plan.invalid(format!("`writer.footerLine` sums `{name}`, which is not a written column")))?;
    let kind = column.field.kind;
    if !kind.is_number() && kind != ColumnType::String {
        return Err(plan.invalid(format!("`writer.footerLine` sums `{name}`, which is a `{kind}` and not a number")));
    }
    Ok(column)
}

struct Summing<E> {
    encoder: E,
    columns: Arc<[OutputColumn]>,
    totals: Vec<Total>,
    /// One row's values, which count only once the row is encoded.
    addends: Vec<Total>,
    scratch: String,
}

impl<E: Encoder> Encoder for Summing<E> {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        self.addends.clear();
        for column in self.columns.iter() {
            let value = row[column.position];
            if value.is_blank() {
                self.addends.push(Total::default());
                continue;
            }
            let number = column.field.notation.to_decimal(value, &mut self.scratch);
            let refuse = |reason| column.refusal(format!("`writer.footerLine` sums this column, but {reason}"));
            self.addends.push(Total::of(number.map_err(refuse)?, 0));
        }
        self.encoder.encode(row, out)?;
        self.totals.iter_mut().zip(&self.addends).for_each(|(total, addend)| total.add(*addend));
        Ok(())
    }

    fn finish(&mut self) -> Option<Gathered> {
        Some(Box::new(std::mem::replace(&mut self.totals, vec![Total::default(); self.columns.len()])))
    }
}

/// Of one file.
pub struct Figures<'a> {
    footer: &'a Footer,
    count: u64,
    totals: Vec<Total>,
}

impl Figures<'_> {
    pub fn add(&mut self, part: &mut Part) -> io::Result<()> {
        self.count += part.rows as u64;
        let sums = part.take_gathered::<Vec<Total>>()?;
        self.totals.iter_mut().zip(*sums).for_each(|(total, sum)| total.add(sum));
        Ok(())
    }

    pub fn line(&self) -> Result<Vec<u8>> {
        let Footer { path, pieces, charset, .. } = self.footer;
        let unwritable = |reason: String| {
            ErrorCode::InvalidConfig.because(format!("can't write a figure of `writer.footerLine` in {path}: {reason}"))
        };
        let mut line = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => line.extend_from_slice(text),
                Piece::Figure { sum, implied_scale, width } => {
                    let text = sum.map_or_else(|| self.count.to_string(), |at| self.totals[at].to_string());
                    let number = Decimal::parse(&text).ok_or_else(|| unwritable(text.clone()))?;
                    let mut digits = Vec::new();
                    write_digits(number, *implied_scale, *width, &mut digits).map_err(unwritable)?;
                    charset.clone().write(&String::from_utf8_lossy(&digits), &mut line);
                }
            }
        }
        Ok(line)
    }
}
