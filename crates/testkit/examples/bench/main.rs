//! Times `longshore run` beside its peers, in turns, on servers that it starts on loopback. `scripts/bench` runs it.

mod bucket;
mod contest;
mod databases;
mod formats;
mod growth;
mod kept;
mod lab;
mod orders;
mod packed;
mod peers;
mod refusals;

use std::process::ExitCode;

use crate::lab::Lab;

/// Prints its figures, and says whether they are within their bars.
type Workload = fn(&Lab) -> bool;

const WORKLOADS: [(&str, Workload); 32] = [
    ("big", peers::big),
    ("parts", peers::parts),
    ("small", peers::small),
    ("poll", peers::poll),
    ("small-ftp", peers::small_ftp),
    ("zip", packed::zip),
    ("bzip2", packed::bzip2),
    ("pgp", packed::pgp),
    ("convert", formats::convert),
    ("jsonl", formats::jsonl),
    ("parquet", formats::parquet),
    ("excel", formats::excel),
    ("fixed", formats::fixed),
    ("far-big", peers::far_big),
    ("far-small", peers::far_small),
    ("mariadb", databases::mariadb),
    ("mysql", databases::mysql),
    ("sqlite", databases::sqlite),
    ("upsert", databases::upsert),
    ("export", databases::export),
    ("copy-big", bucket::copy_big),
    ("copy-small", bucket::copy_small),
    ("from-s3", bucket::from_s3),
    ("kept", kept::left_out),
    ("misfits", refusals::misfits),
    ("duplicates", refusals::duplicates),
    ("rows", growth::rows),
    ("format-rows", formats::growth),
    ("export-rows", databases::export_growth),
    ("files", growth::files),
    ("channels", growth::channels),
    ("rates", growth::rates),
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let names = WORKLOADS.map(|(name, _)| name);
    let Some((binary, chosen)) =
        arguments.split_first().filter(|(_, chosen)| chosen.iter().all(|name| names.contains(&name.as_str())))
    else {
        eprintln!("usage: [ROWS=2000000] [TURNS=5] bench BINARY [{}]", names.join(" "));
        return ExitCode::FAILURE;
    };
    let lab = Lab::new(binary, setting("ROWS", 2_000_000), setting("TURNS", 5));
    let mut all_hold = true;
    for (name, workload) in WORKLOADS {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            print!("{name:<13}");
            all_hold &= workload(&lab);
        }
    }
    if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |number| number.parse().expect("a whole number"))
}
