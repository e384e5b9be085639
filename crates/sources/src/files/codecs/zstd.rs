use std::io::{self, BufRead, Read};

use longshore_model::{Compression, ErrorCode};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Codec, Decoder, Input, Layer, Profile, refusal};

/// 8 MiB, the window of zstd's levels up to 19.
const WINDOW_LOG: u32 = 23;
/// 128 MiB, the window of `zstd --long` and `--ultra`.
const WIDE_WINDOW_LOG: u32 = 27;
/// A wide window is outside the memory budget, so the process has one. Waiting for it could deadlock: its holder may
/// be waiting for the records of the file that asks.
static WIDE_WINDOW: Semaphore = Semaphore::const_new(1);

pub struct Zstd;

impl Codec for Zstd {
    fn profile(&self) -> Profile {
        Profile {
            description: "a zstd file",
            compression: Some(Compression::Zstd),
            magic: b"\x28\xb5\x2f\xfd",
            suffixes: &[".zst", ".zstd", ".tzst"],
            working_set: 1 << WINDOW_LOG,
        }
    }

    fn recognises(&self, head: &[u8]) -> bool {
        let is_skippable_frame = matches!(head, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]);
        is_skippable_frame || head.starts_with(self.profile().magic)
    }

    fn decode<'a>(&self, input: Input<'a>, &Layer { name, head, .. }: &Layer<'_>) -> io::Result<Decoder<'a>> {
        let fits = |window_log| -> io::Result<bool> {
            let probe = decoder(head, window_log)?.read(&mut [0]);
            Ok(!probe.is_err_and(|error| error.to_string().contains("too much memory")))
        };
        if fits(WINDOW_LOG)? {
            return Ok(Box::new(decoder(input, WINDOW_LOG)?));
        }
        if !fits(WIDE_WINDOW_LOG)? {
            return Err(refusal(format!(
                "{name} needs a zstd window above the limit of 128 MiB; pack it without `--long`"
            )));
        }
        let permit = WIDE_WINDOW.try_acquire().map_err(|_| {
            let message = format!("{name} needs a zstd window above 8 MiB, and only one such file is read at a time");
            let hint = "Set `limits.channels` to 1, or ask the sender to pack without `--long` and `--ultra`.";
            io::Error::other(ErrorCode::Internal.because(message).with_hint(hint))
        })?;
        Ok(Box::new(Wide { decoder: decoder(input, WIDE_WINDOW_LOG)?, _window: permit }))
    }
}

fn decoder<R: BufRead>(input: R, window_log: u32) -> io::Result<zstd::Decoder<'static, R>> {
    let mut decoder = zstd::Decoder::with_buffer(input)?;
    decoder.window_log_max(window_log)?;
    Ok(decoder)
}

struct Wide<'a> {
    decoder: zstd::Decoder<'static, Input<'a>>,
    _window: SemaphorePermit<'static>,
}

impl Read for Wide<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer)
    }
}
