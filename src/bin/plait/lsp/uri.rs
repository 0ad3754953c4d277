//! Converts between paths and `file:` URIs.

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// Gives `None` for any other scheme.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let (_, rest) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let rest = percent_decode_str(rest).decode_utf8().ok()?;
    let local = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).filter(|it| it.starts_with('/'));
    let mut path = local.unwrap_or(&rest);
    if cfg!(windows) && path.as_bytes().get(2) == Some(&b':') {
        path = path.trim_start_matches('/');
    }
    Some(normalized(Path::new(path))).filter(|path| path.is_absolute())
}

pub fn uri_of(path: &Path) -> Uri {
    let path = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    let start = match path.as_bytes() {
        [b'/', b'/', ..] => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    Uri(format!("{start}{}", utf8_percent_encode(&path, ESCAPED)))
}

/// Takes `.` and `..` out of an absolute path, so that a file has one name.
pub fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(result.pop()),
            _ => result.push(part),
        }
    }
    result
}
