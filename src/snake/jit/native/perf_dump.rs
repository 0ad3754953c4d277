//! A *jitdump*: a copy of each piece of code with its unwind table, from which `perf inject --jit` makes small libraries.
//! It is written only if `PLAIT_PERF_DUMP` names a folder. Linux's `jitdump-specification.txt` has the format.

use super::unwinding::{self, function_offset};
use super::{Subject, warn};
use cranelift_codegen::CompiledCode;
use cranelift_codegen::gimli::{self, DwEhPe};
use cranelift_codegen::isa::TargetIsa;
use parking_lot::Mutex;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::LazyLock;

const MAGIC: u32 = u32::from_be_bytes(*b"JiTD");
const VERSION: u32 = 1;
const FILE_HEADER_BYTES: u32 = 40;
const RECORD_HEADER_BYTES: usize = 16;
/// The kinds of record. The second is about the code of the first kind that comes next.
const CODE_LOAD: u32 = 0;
const UNWINDING_INFO: u32 = 4;
/// In the library, the unwind table follows the code at a multiple of this.
const ALIGNMENT: usize = 8;

/// An address as 32 bits of distance from where it is written, or from the start of the table's index.
const FROM_HERE: DwEhPe = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
const FROM_INDEX: DwEhPe = DwEhPe(gimli::DW_EH_PE_datarel.0 | gimli::DW_EH_PE_sdata4.0);

static DUMP: LazyLock<Option<Mutex<Dump>>> = LazyLock::new(|| {
    let folder = std::env::var_os("PLAIT_PERF_DUMP").filter(|folder| !folder.is_empty())?;
    let path = Path::new(&folder).join(format!("jit-{}.dump", std::process::id()));
    let dump =
        Dump::create(&path).inspect_err(|cause| warn(&format!("cannot write {}: {cause}", path.display())));
    dump.ok().map(Mutex::new)
});

pub fn add(address: usize, subject: Subject, isa: &dyn TargetIsa, compiled: &CompiledCode) {
    let Some(dump) = DUMP.as_ref() else { return };
    let mut dump = dump.lock();
    let written = dump
        .add_unwind_table(isa, compiled)
        .and_then(|()| dump.add_code(address, &subject.name_for_perf(), compiled.code_buffer()));
    if let Err(cause) = written {
        warn(&format!("cannot add to the dump for perf: {cause}"));
    }
}

struct Dump {
    file: File,
    pieces_of_code: u64,
}

impl Dump {
    fn create(path: &Path) -> io::Result<Dump> {
        let mut file = File::create_new(path)?;
        let machine = object::elf::EM_X86_64.into();
        let words = [MAGIC, VERSION, FILE_HEADER_BYTES, machine, 0, std::process::id()].map(u32::to_ne_bytes);
        let time_and_flags = [now(), 0].map(u64::to_ne_bytes);
        file.write_all(&[words.as_flattened(), time_and_flags.as_flattened()].concat())?;

        // `perf` learns of the file by seeing it mapped as code.
        let protection = libc::PROT_READ | libc::PROT_EXEC;
        // SAFETY: the system chooses the address, and nothing uses the mapping.
        let mapping = unsafe {
            libc::mmap(std::ptr::null_mut(), 1, protection, libc::MAP_PRIVATE, file.as_raw_fd(), 0)
        };
        if mapping == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Dump { file, pieces_of_code: 0 })
    }

    fn add_record(&mut self, kind: u32, parts: &[&[u8]]) -> io::Result<()> {
        let body = parts.concat();
        let bytes = (RECORD_HEADER_BYTES + body.len()) as u32;
        self.file
            .write_all(&[&kind.to_ne_bytes()[..], &bytes.to_ne_bytes(), &now().to_ne_bytes(), &body].concat())
    }

    fn add_code(&mut self, address: usize, name: &str, code: &[u8]) -> io::Result<()> {
        self.pieces_of_code += 1;
        let process_and_thread = [std::process::id(); 2].map(u32::to_ne_bytes);
        let place =
            [address as u64, address as u64, code.len() as u64, self.pieces_of_code].map(u64::to_ne_bytes);
        self.add_record(
            CODE_LOAD,
            &[process_and_thread.as_flattened(), place.as_flattened(), name.as_bytes(), b"\0", code],
        )
    }

    /// The library has the code, the table and then its index, which refer to each other by distance.
    fn add_unwind_table(&mut self, isa: &dyn TargetIsa, compiled: &CompiledCode) -> io::Result<()> {
        let code_bytes = compiled.code_buffer().len().next_multiple_of(ALIGNMENT) as i32;
        let code_address = i64::from(-code_bytes) as u64;
        let Some(table) = unwinding::eh_frame(isa, compiled, code_address, FROM_HERE) else { return Ok(()) };

        let encodings = [1, FROM_HERE.0, gimli::DW_EH_PE_udata4.0, FROM_INDEX.0];
        let to_table = -(table.len() as i32);
        let to_function = to_table + function_offset(&table) as i32;
        // The table's address, the number of functions, and for each its code and its record.
        let fields =
            [to_table - encodings.len() as i32, 1, to_table - code_bytes, to_function].map(i32::to_ne_bytes);
        let index = [&encodings, fields.as_flattened()].concat();

        let bytes = table.len() + index.len();
        let sizes = [bytes, index.len(), bytes].map(|size| (size as u64).to_ne_bytes());
        let padding = &[0; ALIGNMENT][..bytes.next_multiple_of(ALIGNMENT) - bytes];
        self.add_record(UNWINDING_INFO, &[sizes.as_flattened(), &table, &index, padding])
    }
}

/// Nanoseconds on the clock of `perf record -k mono`.
fn now() -> u64 {
    // SAFETY: all zeroes is a time, which the call overwrites.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time);
        time
    };
    std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32).as_nanos() as u64
}
