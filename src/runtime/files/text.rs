//! Turns a text file, as any editor saves it, into clean UTF-8.

use crate::runtime::base::{Error, Result};

/// Decodes UTF-8, UTF-16 or UTF-32, drops a BOM and a shebang, and ends every line with `\n`. Line numbers
/// stay those that an editor shows.
pub fn decode(path: &str, bytes: &[u8]) -> Result<String> {
    let decoded = match bytes {
        [0xff, 0xfe, 0, 0, rest @ ..] => utf32(rest, u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, rest @ ..] => utf32(rest, u32::from_be_bytes),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // No script begins with a NUL or has one second, so this is UTF-16 without its BOM.
        [1..0x80, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..0x80, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8(bytes),
    };
    decoded.map(tidy).map_err(|BadEncoding { before, cause }| {
        let before = tidy(before);
        let line = before.matches('\n').count() + 1;
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Error::compile(format!("{cause}; save the file as UTF-8")).at(path, line as u32, column as u32)
    })
}

type Decoded = Result<String, BadEncoding>;

struct BadEncoding {
    /// The text up to the fault, from which its line and column are counted.
    before: String,
    cause: String,
}

fn utf8(bytes: &[u8]) -> Decoded {
    let Some(chunk) = bytes.utf8_chunks().next() else { return Ok(String::new()) };
    let text = chunk.valid().to_owned();
    match chunk.invalid() {
        [] => Ok(text),
        [byte, ..] => {
            let cause = format!(
                "invalid UTF-8 (byte 0x{byte:02X}): the file is in another encoding, such as GBK or Latin-1"
            );
            Err(BadEncoding { before: text, cause })
        }
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Decoded {
    let (units, rest) = bytes.as_chunks();
    gather(char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok), rest, "UTF-16")
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Decoded {
    let (units, rest) = bytes.as_chunks();
    gather(units.iter().copied().map(unit).map(char::from_u32), rest, "UTF-32")
}

/// `None` among the characters stands for units that spell none. `rest` is the bytes that make no whole unit.
fn gather(characters: impl Iterator<Item = Option<char>>, rest: &[u8], encoding: &str) -> Decoded {
    let damaged =
        |before| BadEncoding { before, cause: format!("the file's {encoding} encoding is damaged") };
    let mut text = String::new();
    for character in characters {
        match character {
            Some(character) => text.push(character),
            None => return Err(damaged(text)),
        }
    }
    if rest.is_empty() { Ok(text) } else { Err(damaged(text)) }
}

fn tidy(mut text: String) -> String {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    let bom_length = text.len() - text.trim_start_matches('\u{feff}').len();
    text.drain(..bom_length);
    if text.starts_with("#!") {
        let line_length = text.find('\n').unwrap_or(text.len());
        text.drain(..line_length);
    }
    // The end-of-file mark that some DOS-era tools still write.
    text.truncate(text.trim_end_matches('\u{1a}').len());
    text
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let clean = "a = '蛇🐍'\nb = 2\n";
        let utf16 = |bom: &str, bytes: fn(u16) -> [u8; 2]| {
            format!("{bom}{clean}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
        };
        for saved in [
            format!("\u{feff}{clean}").into_bytes(),
            clean.replace('\n', "\r\n").into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            utf16("\u{feff}", u16::to_le_bytes),
            utf16("\u{feff}", u16::to_be_bytes),
            utf16("", u16::to_le_bytes),
            utf16("", u16::to_be_bytes),
            format!("\u{feff}{clean}").chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
        ] {
            assert_eq!(decode("f", &saved).unwrap(), clean);
        }
    }

    #[test]
    fn a_shebang_keeps_its_line() {
        assert_eq!(decode("f", b"#!/usr/bin/env plait\r\nx").unwrap(), "\nx");
    }

    #[test]
    fn another_encoding_is_named_with_its_place() {
        let error = decode("f", b"one\r\ntwo \xc4\xe3").unwrap_err();
        assert_eq!((error.line, error.column), (2, 5));
        assert!(error.message.contains("GBK"));
    }
}
