//! Passes an assembly through `managed/Weaver`, which adds the guards and converts its symbols.

use super::assembly_image::AssemblyImage;
use super::documents::Document;
use crate::csharp::clr::Clr;
use crate::csharp::embedded;
use crate::csharp::interop::SharedState;
use crate::csharp::protocol::{GuardAddresses, SharedSlice, WeaveReply, WeaveRequest, WeaverEntryFn};
use crate::runtime::{Error, Result};
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::path::PathBuf;
use std::sync::OnceLock;

/// Whether this build has the weaver.
pub fn is_present() -> bool {
    !embedded::WEAVER.is_empty()
}

/// What is the same for all the assemblies of one build.
pub struct WeaveSettings<'a> {
    pub clr: &'a dyn Clr,
    /// The assemblies that may be referred to, other than ScriptCore and the class library.
    pub references: Vec<&'a [u8]>,
    /// Where to look for an assembly that is not among those.
    pub folders: &'a BTreeSet<PathBuf>,
    /// The state that the guards are to read. With none, only the symbols are converted.
    pub guarded_by: Option<&'a SharedState>,
    /// See `CSharpOptions::is_for_debugging`.
    pub is_for_debugging: bool,
}

/// What the weaver is to do with an assembly, besides what its settings say.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Treatment {
    Ordinary,
    /// Make all its members public, for a compiler to refer to.
    PublicCopy,
    /// Make code from a console run on an instance of the script that it extends.
    ConsoleCode,
    /// Change nothing, and warn of what a deterministic game must not call.
    DeterminismCheck,
}

#[derive(Default)]
pub(super) struct Woven {
    pub image: AssemblyImage,
    /// The list for a `MethodTable`.
    pub methods: String,
    warnings: Vec<Error>,
}

impl WeaveSettings<'_> {
    /// `documents` are its sources. A build that has no weaver gives the assembly as it is.
    pub(super) fn rewrite(
        &self,
        image: &AssemblyImage,
        documents: &[Document],
        treatment: Treatment,
    ) -> Result<AssemblyImage> {
        self.run(image, documents, treatment).map(|woven| woven.image)
    }

    /// Each warning has the path that the assembly's symbols have, or none.
    pub(super) fn check_determinism(
        &self,
        image: &AssemblyImage,
        documents: &[Document],
    ) -> Result<Vec<Error>> {
        self.run(image, documents, Treatment::DeterminismCheck).map(|woven| woven.warnings)
    }

    /// The same as [`Self::rewrite`], with all that the weaver gives.
    pub(super) fn run(
        &self,
        image: &AssemblyImage,
        documents: &[Document],
        treatment: Treatment,
    ) -> Result<Woven> {
        const UNGUARDED: GuardAddresses =
            GuardAddresses { stack_floor: 0, stack_span: 0, alarm: 0, after_host_call: 0 };
        if !is_present() {
            return Ok(Woven { image: image.clone(), ..Woven::default() });
        }
        let entry = entry_point(self.clr)?;

        let mut references = vec![SharedSlice::from(embedded::CORE)];
        references.extend(self.references.iter().copied().map(SharedSlice::from));
        let folders: Vec<SharedSlice<u8>> =
            self.folders.iter().map(|folder| folder.as_os_str().as_encoded_bytes().into()).collect();
        let paths: Vec<SharedSlice<u8>> =
            documents.iter().map(|each| each.full_path.as_bytes().into()).collect();
        let texts: Vec<SharedSlice<u8>> = documents.iter().map(|each| each.source.bytes().into()).collect();
        let checksums: Vec<_> = documents.iter().map(Document::checksum).collect();
        let checksums: Vec<SharedSlice<u8>> = checksums.iter().map(|each| each[..].into()).collect();

        let mut woven: Option<Result<Woven>> = None;
        let request = WeaveRequest {
            code: image.code[..].into(),
            symbols: image.symbols[..].into(),
            references: references[..].into(),
            folders: folders[..].into(),
            documents: paths[..].into(),
            document_texts: texts[..].into(),
            document_checksums: checksums[..].into(),
            is_for_debugging: self.is_for_debugging,
            adds_guards: self.guarded_by.is_some(),
            makes_public_copy: treatment == Treatment::PublicCopy,
            is_console_code: treatment == Treatment::ConsoleCode,
            checks_determinism: treatment == Treatment::DeterminismCheck,
            is_deterministic: self.guarded_by.is_some_and(SharedState::is_deterministic),
            guard_addresses: self.guarded_by.map_or(UNGUARDED, SharedState::guard_addresses),
            receive,
            destination: (&raw mut woven).cast(),
        };
        self.clr.attach_thread();
        // SAFETY: the weaver stays loaded for ever, catches every exception, and keeps no pointer of the request.
        unsafe { entry(&request) };
        woven.expect("the weaver always replies")
    }
}

/// Loads the weaver, the first time.
fn entry_point(clr: &dyn Clr) -> Result<WeaverEntryFn> {
    static ENTRY: OnceLock<Result<WeaverEntryFn>> = OnceLock::new();
    let entry = ENTRY.get_or_init(|| {
        let mut libraries = embedded::WEAVER_LIBRARIES.to_vec();
        libraries.retain(|image| !image.is_empty());
        clr.load_weaver(&libraries, embedded::WEAVER)
    });
    entry.clone()
}

/// Copies the weaver's reply, which is pinned only for this call.
///
/// # Safety
/// `destination` is the one that [`WeaveSettings::run`] has put in its request.
unsafe extern "C" fn receive(destination: *mut c_void, reply: &WeaveReply) {
    let woven = match reply.error.get() {
        "" => Ok(Woven {
            image: AssemblyImage { code: reply.code.get().to_vec(), symbols: reply.symbols.get().to_vec() },
            methods: reply.methods.get().into(),
            warnings: parse_warnings(reply.warnings.get()),
        }),
        message => Err(Error::compile(message)),
    };
    // SAFETY: the caller's promise.
    unsafe { *destination.cast::<Option<Result<Woven>>>() = Some(woven) };
}

fn parse_warnings(text: &str) -> Vec<Error> {
    let parts: Vec<_> = text.split('\0').collect();
    let parse =
        |[path, line, message]: &[&str; 3]| Error::compile(*message).at(*path, line.parse().unwrap_or(0), 0);
    parts.as_chunks().0.iter().map(parse).collect()
}
