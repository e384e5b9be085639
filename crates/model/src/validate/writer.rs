use super::Findings;
use crate::{
    CommitScope, Compression, FileWriteMode, FileWriter, TableWriteMode, TableWriter, UploadMethod, Violation, Writer,
    WriterFormat, WriterPgp, paths,
};

impl Writer {
    pub(super) fn violations(&self, is_copy: bool) -> Vec<Violation> {
        let mut found = Findings::default();
        found.refuse_if(self.data_source().is_empty(), "/dataSource", "is required");
        found.dates(self.clone().dated_texts());
        match self {
            Self::Table(writer) => check_table(writer, &mut found),
            Self::File(writer) if is_copy => check_folder(writer, &mut found),
            Self::File(writer) => check_file(writer, &mut found),
        }
        found.0
    }
}

fn check_table(writer: &TableWriter, found: &mut Findings) {
    found.refuse_if(writer.table.trim().is_empty(), "/table", "is required (or `path`, to write a file)");
    found.refuse_if(writer.table.contains('\0'), "/table", "can't hold a NUL");
    let is_upsert = writer.write_mode == TableWriteMode::Upsert;
    found.refuse_if(is_upsert && writer.keys.is_empty(), "/keys", "is required with `writeMode: upsert`");
    let is_idle = !writer.keys.is_empty() && !is_upsert && !writer.create_table;
    found.refuse_if(is_idle, "/keys", "needs `writeMode: upsert` or `createTable`");
    let own_keys = writer.uses_own_keys();
    found.refuse_if(own_keys && writer.create_table, "/keys", "must name the columns for `createTable`");
    let is_repeated = (1..writer.keys.len()).any(|at| writer.keys[..at].contains(&writer.keys[at]));
    found.refuse_if(is_repeated, "/keys", "names a column twice");
    found.refuse_if(writer.replace_rows && !own_keys, "/replaceRows", "needs `writeMode: upsert` and `keys: [\"*\"]`");
    found.refuse_if(writer.keep_rows && !own_keys, "/keepRows", "needs `writeMode: upsert` and `keys: [\"*\"]`");
    found.refuse_if(writer.keep_rows && writer.replace_rows, "/keepRows", "can't go with `replaceRows`");
    for (key, statements) in
        [("setupSql", &writer.setup_sql), ("preSql", &writer.pre_sql), ("postSql", &writer.post_sql)]
    {
        for (index, statement) in statements.iter().enumerate() {
            found.refuse_if(statement.trim().is_empty(), &format!("/{key}/{index}"), "can't be empty");
        }
    }
    if writer.commit == CommitScope::File {
        let detail = "needs the whole run in one transaction, so it can't go with `commit: file`";
        found.refuse_if(writer.write_mode == TableWriteMode::Overwrite, "/writeMode", &format!("`overwrite` {detail}"));
        found.refuse_if(!writer.pre_sql.is_empty(), "/preSql", detail);
        found.refuse_if(!writer.post_sql.is_empty(), "/postSql", detail);
    }
}

fn check_folder(writer: &FileWriter, found: &mut Findings) {
    found.path("/path", &writer.path);
    found.refuse_if(writer.path.contains(['*', '?']), "/path", "must name one folder");
    if let Some(marker) = &writer.success_marker {
        found.path("/successMarker/path", &marker.path);
        let is_folder = marker.path.ends_with('/') || paths::normalize(&marker.path) == paths::normalize(&writer.path);
        found.refuse_if(is_folder || marker.path.contains(['*', '?']), "/successMarker/path", "must name one file");
    }
    check_upload(writer, found);
    found.include("/pgp", writer.pgp.as_ref().map(WriterPgp::violations).unwrap_or_default());
}

fn check_file(writer: &FileWriter, found: &mut Findings) {
    let marker = writer.success_marker.as_ref().map(|marker| ("/successMarker/path", &marker.path));
    for (pointer, path) in [("/path", &writer.path)].into_iter().chain(marker) {
        found.path(pointer, path);
        let is_folder = !path.is_empty() && (path.ends_with('/') || paths::normalize(path).as_deref() == Some("/"));
        found.refuse_if(is_folder || path.contains(['*', '?']), pointer, "must name one file");
    }
    if let Some((pointer, path)) = marker {
        found.refuse_if(paths::normalize(path) == paths::normalize(&writer.path), pointer, "must differ from `path`");
    }
    check_upload(writer, found);
    if let Some(prefix) = &writer.name_prefix {
        let starts_name = !prefix.is_empty() && paths::file_name(&writer.path).starts_with(prefix);
        found.refuse_if(!starts_name, "/namePrefix", "must be the start of the file's name in `path`");
        found.refuse_if(writer.write_mode == FileWriteMode::Replace, "/namePrefix", "has no effect with `replace`");
    }
    if let Some(names) = &writer.header_names {
        found.refuse_if(!writer.header, "/headerNames", "needs `header: true`");
        found.refuse_if(names.is_empty(), "/headerNames", "can't be an empty list");
    }
    let disagree =
        writer.file_format == WriterFormat::Zip && !matches!(writer.compress, Compression::Auto | Compression::Zip);
    found.refuse_if(disagree, "/compress", "disagrees with `fileFormat: zip`");
    if let Some(name) = &writer.entry_name {
        found.refuse_if(writer.compression() != Compression::Zip, "/entryName", "is only for zips");
        found.path("/entryName", name);
    }
    writer.check_format(found);
    found.include("/pgp", writer.pgp.as_ref().map(WriterPgp::violations).unwrap_or_default());
}

fn check_upload(writer: &FileWriter, found: &mut Findings) {
    match &writer.upload {
        Some(UploadMethod::TempSuffix(suffix)) => {
            let is_ending = !suffix.is_empty() && !suffix.contains(['/', '\0', '\r', '\n']);
            found.refuse_if(!is_ending, "/upload/tempSuffix", "must be the end of a name, such as `.part`");
        }
        Some(UploadMethod::TempFolder(folder)) => found.path("/upload/tempFolder", folder),
        Some(UploadMethod::Rename | UploadMethod::Direct) | None => {}
    }
}
