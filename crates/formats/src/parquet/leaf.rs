//! One stored column's values for a batch of rows, and the levels that say where they belong.

use std::io;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type, Int96Type,
};
use parquet::errors::Result;

use super::scalar::{Meaning, Stored};

pub(super) struct Leaf {
    values: Box<dyn Values>,
    meaning: Meaning,
    /// Either is empty where it would be all zeros.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    level: usize,
    value: usize,
}

trait Values {
    /// Replaces the values with those of the next rows, and tells how many rows there were.
    fn load(&mut self, rows: usize, definitions: &mut Vec<i16>, repetitions: &mut Vec<i16>) -> Result<usize>;

    fn get(&self, index: usize) -> Option<Stored<'_>>;
}

struct Typed<T: DataType> {
    reader: ColumnReaderImpl<T>,
    values: Vec<T::T>,
    view: for<'a> fn(&'a T::T) -> Stored<'a>,
}

impl<T: DataType> Values for Typed<T> {
    fn load(&mut self, rows: usize, definitions: &mut Vec<i16>, repetitions: &mut Vec<i16>) -> Result<usize> {
        self.values.clear();
        Ok(self.reader.read_records(rows, Some(definitions), Some(repetitions), &mut self.values)?.0)
    }

    fn get(&self, index: usize) -> Option<Stored<'_>> {
        self.values.get(index).map(self.view)
    }
}

fn typed<T: DataType>(reader: ColumnReaderImpl<T>, view: for<'a> fn(&'a T::T) -> Stored<'a>) -> Box<dyn Values> {
    Box::new(Typed { reader, values: Vec::new(), view })
}

impl Leaf {
    pub fn new(reader: ColumnReader, meaning: Meaning) -> Self {
        let values = match reader {
            ColumnReader::BoolColumnReader(it) => typed::<BoolType>(it, |flag| Stored::Boolean(*flag)),
            ColumnReader::Int32ColumnReader(it) => typed::<Int32Type>(it, |number| Stored::Integer((*number).into())),
            ColumnReader::Int64ColumnReader(it) => typed::<Int64Type>(it, |number| Stored::Integer(*number)),
            ColumnReader::Int96ColumnReader(it) => typed::<Int96Type>(it, |time| Stored::Int96(time.data())),
            ColumnReader::FloatColumnReader(it) => typed::<FloatType>(it, |number| Stored::Float(*number)),
            ColumnReader::DoubleColumnReader(it) => typed::<DoubleType>(it, |number| Stored::Double(*number)),
            ColumnReader::ByteArrayColumnReader(it) => typed::<ByteArrayType>(it, |bytes| Stored::Bytes(bytes.data())),
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                typed::<FixedLenByteArrayType>(it, |bytes| Stored::Bytes(bytes.data()))
            }
        };
        Self { values, meaning, definitions: Vec::new(), repetitions: Vec::new(), level: 0, value: 0 }
    }

    pub fn load(&mut self, rows: usize) -> Result<usize> {
        self.definitions.clear();
        self.repetitions.clear();
        self.level = 0;
        self.value = 0;
        self.values.load(rows, &mut self.definitions, &mut self.repetitions)
    }

    /// How many of the optional and repeated fields above the next value are there.
    #[inline]
    pub fn definition(&self) -> i16 {
        self.definitions.get(self.level).copied().unwrap_or(0)
    }

    /// The depth of the list in which the next value starts an element, or 0 if it starts a row.
    #[inline]
    pub fn repetition(&self) -> i16 {
        self.repetitions.get(self.level).copied().unwrap_or(0)
    }

    /// Passes a null or an empty list.
    #[inline]
    pub fn skip(&mut self) {
        self.level += 1;
    }

    #[inline]
    pub fn write_field(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        let meaning = self.meaning;
        meaning.write_field(self.next()?, out)
    }

    pub fn write_json(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        let meaning = self.meaning;
        meaning.write_json(self.next()?, out)
    }

    #[inline]
    fn next(&mut self) -> io::Result<Stored<'_>> {
        self.level += 1;
        self.value += 1;
        self.values.get(self.value - 1).ok_or_else(|| io::Error::other("a column has fewer values than its levels"))
    }
}
