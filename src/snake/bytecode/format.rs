//! The header and the tags of an `.sbc` file. `docs/snake-bytecode.md` describes the whole format.

/// The first bytes of every file. The high bit makes it invalid as text.
pub const MAGIC: [u8; 4] = *b"\x89SBC";
/// The newest format. A program is written in the oldest that has a place for all of it.
pub const VERSION: u32 = 2;
/// The magic number, the version, and the body's length and CRC-32.
pub const HEADER_BYTES: usize = 16;

/// Numbers are unsigned LEB128: the low bits first, with the high bit of each byte set if another follows.
pub(super) mod leb128 {
    pub const BITS_PER_BYTE: usize = 7;
    pub const MORE: u8 = 0x80;
}

/// The first byte of a constant or a literal.
pub(super) mod value {
    pub const NULL: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    pub const INT: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const STRING: u8 = 5;
    pub const VEC2: u8 = 6;
    pub const VEC3: u8 = 7;
    pub const VEC4: u8 = 8;
    pub const QUAT: u8 = 9;
    pub const ZEROS: u8 = 10;
    pub const ARRAY: u8 = 11;
    pub const MAP: u8 = 12;
    pub const ENGINE_CONSTANT: u8 = 13;
}

/// The first byte of an operand.
pub(super) mod operand {
    pub const LOCAL: u8 = 0;
    pub const GLOBAL: u8 = 1;
    pub const RET_VAL: u8 = 2;
    pub const CONSTANT: u8 = 3;
    pub const HOST_CONSTANT: u8 = 4;
    pub const FUNCTION: u8 = 5;
    pub const SELF: u8 = 6;
    pub const ELEMENT: u8 = 7;
    pub const MEMBER: u8 = 8;
    pub const LABEL: u8 = 9;
    pub const IMPORT: u8 = 10;
    pub const SHAPE: u8 = 11;
    pub const COUNT: u8 = 12;
    pub const EXTERN_VARIABLE: u8 = 13;
    pub const EXTERN_FUNCTION: u8 = 14;
}

/// The bits of a function's flags.
pub(super) mod form {
    pub const HAS_REST: u8 = 1;
    pub const METHOD: u8 = 2;
    pub const CLOSURE: u8 = 4;
}

/// The bits of a top-level variable's flags.
pub(super) mod flag {
    pub const CONSTANT: u8 = 1;
    pub const COMPUTED: u8 = 2;
    pub const ENTITY: u8 = 4;
    pub const RANGE: u8 = 8;
    pub const TOOLTIP: u8 = 16;
    pub const ALL: u8 = CONSTANT | COMPUTED | ENTITY | RANGE | TOOLTIP;
}

/// Puts the header in front of a body.
pub fn seal(version: u32, body: &[u8]) -> Vec<u8> {
    let words = [version, body.len() as u32, crc32fast::hash(body)].map(u32::to_le_bytes);
    [&MAGIC, words.as_flattened(), body].concat()
}

/// Checks the header and gives the version and the body.
pub(super) fn unseal(file: &[u8]) -> Result<(u32, &[u8]), String> {
    // A file that ends inside the magic number counts as truncated.
    let magic_that_fits = &MAGIC[..file.len().min(MAGIC.len())];
    if !file.starts_with(magic_that_fits) {
        return Err("this is not Snake bytecode: it lacks the magic number of an .sbc file".to_owned());
    }
    let Some((header, body)) = file.split_at_checked(HEADER_BYTES) else {
        return Err("the bytecode is truncated: it ends inside its header".to_owned());
    };

    let (words, _) = header[MAGIC.len()..].as_chunks();
    let version = u32::from_le_bytes(words[0]);
    let expected = u32::from_le_bytes(words[1]) as usize;
    let checksum = u32::from_le_bytes(words[2]);
    let found = body.len();

    if version > VERSION {
        Err(format!(
            "the bytecode has format version {version}, newer than this Plait, which reads version {VERSION}"
        ))
    } else if version == 0 {
        Err(format!("the bytecode is damaged: there is no format version {version}"))
    } else if found < expected {
        Err(format!("the bytecode is truncated: {found} of its {expected} bytes are there"))
    } else if found > expected {
        Err(format!("the bytecode is damaged: it has {found} bytes where its header says {expected}"))
    } else if crc32fast::hash(body) != checksum {
        Err("the bytecode is damaged: its checksum is wrong".to_owned())
    } else {
        Ok((version, body))
    }
}
