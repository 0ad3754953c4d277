//! GDB's interface for JITs: a list of object files in memory, and a function on which the debugger keeps a breakpoint.
//!
//! The debugger finds both by name, in the symbol table of each library. Other JITs in the engine define the same names,
//! so here they are local symbols: they cannot clash in a link, and no other JIT changes this list without its lock.

use parking_lot::Mutex;
use std::ptr::{self, NonNull};

std::arch::global_asm!(
    ".pushsection .text.plait_notify_debugger, \"ax\", %progbits",
    ".globl plait_notify_debugger",
    ".hidden plait_notify_debugger",
    ".type __jit_debug_register_code, %function",
    "plait_notify_debugger:",
    "__jit_debug_register_code:",
    #[cfg(target_arch = "x86_64")]
    "ret",
    ".size __jit_debug_register_code, . - __jit_debug_register_code",
    ".popsection",
    ".pushsection .data.plait_debuggers_list, \"aw\", %progbits",
    ".globl plait_debuggers_list",
    ".hidden plait_debuggers_list",
    ".type __jit_debug_descriptor, %object",
    ".balign 8",
    "plait_debuggers_list:",
    "__jit_debug_descriptor:",
    // The version of the interface, which the debugger may read before any code has run.
    ".long 1",
    ".zero {rest}",
    ".size __jit_debug_descriptor, . - __jit_debug_descriptor",
    ".popsection",
    rest = const size_of::<List>() - size_of::<u32>(),
);

unsafe extern "C" {
    /// It does nothing. Only x86-64 has compiled code, so no other processor calls it.
    fn plait_notify_debugger();
    static mut plait_debuggers_list: List;
}

/// Guards the list and all its nodes.
static LOCK: Mutex<()> = Mutex::new(());

/// GDB's `jit_descriptor`.
#[repr(C)]
struct List {
    version: u32,
    action: u32,
    changed: *mut Node,
    first: *mut Node,
}

const ACTION_ADD: u32 = 1;
const ACTION_REMOVE: u32 = 2;

/// GDB's `jit_code_entry`.
#[repr(C)]
struct Node {
    next: *mut Node,
    previous: *mut Node,
    file: *const u8,
    file_size: u64,
}

/// An object file that is in the list until this is dropped.
pub struct Entry {
    node: NonNull<Node>,
    _file: Vec<u8>,
}

// SAFETY: the node is touched only under the lock.
unsafe impl Send for Entry {}

impl Entry {
    pub fn new(file: Vec<u8>) -> Entry {
        let _lock = LOCK.lock();
        let list = &raw mut plait_debuggers_list;
        // SAFETY: the lock is held, and every node in the list is alive.
        unsafe {
            let next = (*list).first;
            let node =
                Node { next, previous: ptr::null_mut(), file: file.as_ptr(), file_size: file.len() as u64 };
            let node = NonNull::from(Box::leak(Box::new(node)));
            if !next.is_null() {
                (*next).previous = node.as_ptr();
            }
            (*list).first = node.as_ptr();
            notify(ACTION_ADD, node);
            Entry { node, _file: file }
        }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let _lock = LOCK.lock();
        let list = &raw mut plait_debuggers_list;
        // SAFETY: as in `new`. The node came from a box, and nothing points to it once it is out of the list.
        unsafe {
            let Node { next, previous, .. } = self.node.read();
            if !next.is_null() {
                (*next).previous = previous;
            }
            if previous.is_null() {
                (*list).first = next;
            } else {
                (*previous).next = next;
            }
            notify(ACTION_REMOVE, self.node);
            drop(Box::from_raw(self.node.as_ptr()));
        }
    }
}

/// # Safety
/// The lock is held.
unsafe fn notify(action: u32, node: NonNull<Node>) {
    let list = &raw mut plait_debuggers_list;
    // SAFETY: the caller's promise.
    unsafe {
        (*list).action = action;
        (*list).changed = node.as_ptr();
        plait_notify_debugger();
    }
}
