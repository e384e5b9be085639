//! Finding the servers' programs: on the system, or where `scripts/get-servers` unpacks them.

use std::env;
use std::fs;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const NOBODY: u32 = 65534;

pub(crate) fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn tools() -> PathBuf {
    match env::var_os("LONGSHORE_TEST_TOOLS") {
        Some(folder) => folder.into(),
        None if is_root() => "/var/cache/longshore-tests".into(),
        None => env::home_dir().unwrap_or_default().join(".cache/longshore-tests"),
    }
}

fn subfolders(folder: PathBuf) -> Vec<PathBuf> {
    let mut found: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    found.sort_by(|left, right| right.cmp(left));
    found
}

fn library_folders(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let all = [subfolders(root.join("usr/lib")), subfolders(root.join("lib"))].concat();
    all.into_iter().filter(|folder| folder.to_string_lossy().contains("-linux-gnu"))
}

fn search_path() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for root in [PathBuf::from("/"), tools()] {
        folders.extend(subfolders(root.join("usr/lib/postgresql")).iter().map(|version| version.join("bin")));
        let usual =
            ["bin", "sbin", "lib", "lib64", "lib/proftpd", "lib/openssh", "lib/mysql/plugin", "share/i18n/locales"];
        folders.extend(usual.map(|folder| root.join("usr").join(folder)));
        folders.extend(library_folders(&root));
    }
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    folders
}

pub(crate) fn find(name: &str) -> Option<PathBuf> {
    search_path().into_iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// The full path of a program, a library or a locale's source.
pub fn program(name: &str) -> PathBuf {
    find(name).unwrap_or_else(|| panic!("{name} is missing: run scripts/get-servers"))
}

/// One of MySQL's programs. They are kept off the search path, where MariaDB's go by the same names.
pub fn mysql_program(name: &str) -> PathBuf {
    conda_program("mysql", name)
}

/// A program in one of the folders that `scripts/get-servers` fills from conda-forge.
pub(crate) fn conda_program(folder: &str, name: &str) -> PathBuf {
    let path = tools().join(folder).join("bin").join(name);
    assert!(path.is_file(), "{} is missing: run scripts/get-servers", path.display());
    path
}

/// What a Python script prints. It can import openpyxl, pyarrow and duckdb.
#[track_caller]
pub fn python(script: &str, input: &[u8]) -> String {
    let mut python = Command::new(conda_program("python", "python"));
    String::from_utf8(output_of(python.args(["-I", "-X", "utf8", "-c", script]), input)).unwrap()
}

#[track_caller]
pub(crate) fn output_of(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let output = command.stdin(file_of(input)).output().unwrap();
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn file_of(bytes: &[u8]) -> fs::File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    file.rewind().unwrap();
    file
}

/// A command for that program, which can find the libraries and programs that were unpacked with it.
pub fn command(name: &str) -> Command {
    let mut command = Command::new(program(name));
    command.env("LD_LIBRARY_PATH", env::join_paths(library_folders(&tools())).unwrap());
    command.env("PATH", env::join_paths(search_path()).unwrap()).current_dir("/");
    command
}

/// For programs that refuse to run as root: gives them the folder, and runs them as its owner.
pub(crate) fn plain_user_command(name: &str, folder: &Path) -> Command {
    let mut command = command(name);
    if is_root() {
        std::os::unix::fs::chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

/// What the command prints, or else what it complains of.
pub(crate) fn try_run(command: &mut Command, input: &str) -> Result<String, String> {
    let output = command.stdin(file_of(input.as_bytes())).output().map_err(|error| error.to_string())?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr) + &text(&output.stdout)) }
}

pub(crate) fn run(command: &mut Command) -> String {
    try_run(command, "").unwrap_or_else(|complaint| panic!("{:?} failed: {complaint}", command.get_program()))
}
