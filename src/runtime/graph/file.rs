//! A saved world's file: a header, and then a graph.

use super::decode::decode;
use super::encode::encode;
use super::{Graph, Item};
use crate::runtime::base::{Error, Result};
use xxhash_rust::xxh3::xxh3_64;

/// As in PNG, a transfer that takes the file for text spoils the bytes around the name.
const MAGIC: &[u8; 12] = b"\x89PLAITW\r\n\x1a\n\0";
pub const VERSION: u32 = 1;
/// The magic, the version, and the length and the hash of the graph.
pub const HEADER_BYTES: usize = MAGIC.len() + 4 + 8 + 8;
/// Nodes and texts are numbered in 32 bits.
const MOST_BYTES: usize = 1 << 31;

/// The hash of all that a root leads to.
pub fn checksum(graph: &Graph, root: Item) -> u64 {
    let mut bytes = Vec::new();
    encode(graph, &[root], &mut bytes);
    xxh3_64(&bytes)
}

pub fn write(graph: &Graph, roots: &[Item]) -> Result<Vec<u8>> {
    let mut bytes = vec![0; HEADER_BYTES];
    encode(graph, roots, &mut bytes);
    check_size(bytes.len())?;
    seal(&mut bytes);
    Ok(bytes)
}

/// Writes the header that fits the bytes after it.
pub fn seal(bytes: &mut [u8]) {
    let (header, body) = bytes.split_at_mut(HEADER_BYTES);
    let (length, hash) = (body.len() as u64, xxh3_64(body));
    header.copy_from_slice(
        &[&MAGIC[..], &VERSION.to_le_bytes(), &length.to_le_bytes(), &hash.to_le_bytes()].concat(),
    );
}

/// The graph, and its roots.
pub fn read(bytes: &[u8]) -> Result<(Graph, Vec<Item>)> {
    check_size(bytes.len())?;
    let cut_short =
        || Error::argument(format!("the saved world is cut short: it has only {} bytes", bytes.len()));
    let Some(rest) = bytes.strip_prefix(MAGIC) else {
        let is_start = !bytes.is_empty() && MAGIC.starts_with(bytes);
        return Err(if is_start {
            cut_short()
        } else {
            Error::argument("not a saved world: it does not begin as one")
        });
    };

    let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let version = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        return Err(Error::argument(format!(
            "the saved world has version {version}, but this Plait reads up to {VERSION}"
        )));
    }

    let (length, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let (hash, body) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let length = u64::from_le_bytes(*length);
    if (body.len() as u64) < length {
        return Err(cut_short());
    }
    if body.len() as u64 > length {
        let extra = body.len() as u64 - length;
        return Err(Error::argument(format!(
            "the saved world has been altered: {extra} bytes follow its end"
        )));
    }
    if xxh3_64(body) != u64::from_le_bytes(*hash) {
        return Err(Error::argument("the saved world has been altered: its hash does not match"));
    }
    decode(body)
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > MOST_BYTES {
        return Err(Error::argument(format!("a saved world has at most {MOST_BYTES} bytes, not {bytes}")));
    }
    Ok(())
}
