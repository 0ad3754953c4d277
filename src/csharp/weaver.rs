//! Passes an assembly through `managed/Weaver`, which adds the guards and converts its symbols.

use super::clr::Clr;
use super::embedded;
use super::link::Link;
use super::protocol::Crossing;
use crate::runtime::{Error, RawSlice, Result};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;

/// An assembly's bytes, with its symbols if it has any.
#[derive(Clone, Default)]
pub struct Image {
    pub code: Vec<u8>,
    pub symbols: Vec<u8>,
}

/// `Request` in the weaver's Entry.cs.
#[repr(C)]
struct Request<'a> {
    image: RawSlice<'a, u8>,
    symbols: RawSlice<'a, u8>,
    references: RawSlice<'a, RawSlice<'a, u8>>,
    folders: RawSlice<'a, RawSlice<'a, u8>>,
    documents: RawSlice<'a, RawSlice<'a, u8>>,
    link: usize,
    alarm: usize,
    give: unsafe extern "C" fn(&mut [Vec<u8>; 3], i32, *const u8, usize),
    /// The image, the symbols and the error.
    output: &'a mut [Vec<u8>; 3],
}

unsafe extern "C" fn give(output: &mut [Vec<u8>; 3], part: i32, start: *const u8, length: usize) {
    if length > 0 {
        // SAFETY: the weaver has pinned that many bytes for this call.
        output[part as usize] = unsafe { std::slice::from_raw_parts(start, length) }.to_vec();
    }
}

/// Whether this build has the weaver.
pub fn is_present() -> bool {
    !embedded::WEAVER.is_empty()
}

/// `folders` may hold more assemblies than `references`, and `documents` are the real paths of the sources. With no
/// `link`, only the symbols are converted.
pub fn rewrite(
    clr: &dyn Clr,
    image: &Image,
    references: &[&[u8]],
    folders: &BTreeSet<PathBuf>,
    documents: &[String],
    link: Option<&Link>,
) -> Result<Image> {
    static ENTRY: OnceLock<Result<Crossing>> = OnceLock::new();
    if !is_present() {
        return Ok(image.clone());
    }
    let libraries =
        || Vec::from_iter(embedded::WEAVER_LIBRARIES.into_iter().filter(|image| !image.is_empty()));
    let entry = ENTRY.get_or_init(|| clr.load_tool(&libraries(), embedded::WEAVER)).clone()?;
    let references: Vec<RawSlice<u8>> =
        [embedded::CORE].iter().chain(references).map(|image| (*image).into()).collect();
    let folders: Vec<RawSlice<u8>> =
        folders.iter().map(|folder| folder.as_os_str().as_encoded_bytes().into()).collect();
    let documents: Vec<RawSlice<u8>> = documents.iter().map(|path| path.as_bytes().into()).collect();
    let mut output = <[Vec<u8>; 3]>::default();
    let mut request = Request {
        image: image.code[..].into(),
        symbols: image.symbols[..].into(),
        references: references[..].into(),
        folders: folders[..].into(),
        documents: documents[..].into(),
        link: link.map_or(0, Link::address),
        alarm: link.map_or(0, |link| link.alarm.addr()),
        give,
        output: &mut output,
    };
    clr.attach_thread();
    // SAFETY: the weaver stays loaded for ever, catches every exception, and keeps no pointer of the request.
    let status = unsafe { entry(std::ptr::null(), (&raw mut request).cast()) };
    let [code, symbols, error] = output;
    if status != 0 {
        return Err(Error::compile(String::from_utf8_lossy(&error)));
    }
    Ok(Image { code, symbols })
}
