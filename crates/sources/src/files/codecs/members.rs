//! Members one after another, with the zeros that tapes and block devices pad them with.

use std::io::{self, BufRead, Read};

use super::Input;

pub struct Members<'a, D> {
    pub member: Option<D>,
    pub first_byte: u8,
    pub open: fn(Input<'a>) -> D,
    pub close: fn(D) -> Input<'a>,
}

impl<D: Read> Read for Members<'_, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut member) = self.member.take() {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                self.member = Some(member);
                return Ok(count);
            }
            let mut input = (self.close)(member);
            match skip_zeros(&mut input)? {
                Some(byte) if byte == self.first_byte => self.member = Some((self.open)(input)),
                Some(_) => return Err(io::Error::other("other bytes follow the compressed data")),
                None => {}
            }
        }
        Ok(0)
    }
}

/// Stops at the first other byte, and gives it.
fn skip_zeros(input: &mut Input<'_>) -> io::Result<Option<u8>> {
    loop {
        let bytes = input.fill_buf()?;
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        let next = bytes.get(zeros).copied();
        input.consume(zeros);
        if next.is_some() || zeros == 0 {
            return Ok(next);
        }
    }
}
