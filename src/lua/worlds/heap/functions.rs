//! Reading and making functions. Each method panics if it is given another kind of value, or an index that is not there.

use super::Heap;
use crate::lua::ffi::worlds::{
    self, Address, CodeFacts, NativeFacts, NativeKind, REGISTER_LIMIT, RawCell, RawValue, Registers, tag,
};
use crate::runtime::Result;
use std::ffi::{CStr, c_int};

/// What the compiler made of one function, which its closures share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code(Address);

/// A variable that a function captures.
pub struct Capture<'a> {
    pub name: &'a [u8],
    /// Which upvalue of the function around it this is. `None` for one of that function's locals.
    pub outer_index: Option<usize>,
}

impl Heap<'_> {
    /// `None` if the text does not compile.
    pub fn compile(&self, text: &str, name: &CStr) -> Result<Option<Code>> {
        self.with_stack(|stack| Ok(stack.load(text, name)?.then(|| self.code_of(self.value_at(stack, -1)))))
    }

    pub fn code_of(&self, closure: RawValue) -> Code {
        // SAFETY: it is one of Lua's closures.
        Code(unsafe { worlds::plait_lua_code_of(closure.address_as(tag::LUA_CLOSURE)) })
    }

    fn code_facts(&self, code: Code) -> CodeFacts {
        // SAFETY: it has not been freed.
        unsafe { worlds::plait_lua_code_facts(code.0) }
    }

    /// The name of its chunk.
    pub fn source_of(&self, code: Code) -> &[u8] {
        // SAFETY: it is a string, or null.
        unsafe { self.bytes_at(self.code_facts(code).source) }
    }

    pub fn lines_of(&self, code: Code) -> [c_int; 2] {
        let facts = self.code_facts(code);
        [facts.first_line, facts.last_line]
    }

    /// A hash of its own code, without its lines and the functions in it.
    pub fn fingerprint(&self, code: Code) -> u64 {
        // SAFETY: it has not been freed.
        unsafe { worlds::plait_lua_fingerprint(code.0) }
    }

    /// The functions in it, in the order of the source.
    pub fn nested_in(&self, code: Code) -> impl Iterator<Item = Code> + use<> {
        // SAFETY: each index is in range.
        let nested = move |index| Code(unsafe { worlds::plait_lua_nested_code(code.0, index) });
        (0..self.code_facts(code).nested_count).map(nested)
    }

    pub fn captures_of(&self, code: Code) -> impl Iterator<Item = Capture<'_>> {
        (0..self.code_facts(code).upvalue_count).map(move |index| {
            // SAFETY: the index is in range, and the name is a string or null.
            unsafe {
                let facts = worlds::plait_lua_upvalue_facts(code.0, index);
                let outer_index = (!facts.is_outer_local).then_some(facts.index.into());
                Capture { name: self.bytes_at(facts.name), outer_index }
            }
        })
    }

    /// The role and the name of each register, up to the last that has a role.
    ///
    /// # Safety
    /// `pc` is that of one of its instructions.
    pub(super) unsafe fn find_registers(&self, code: Code, pc: c_int, is_calling: bool) -> Vec<(u8, &[u8])> {
        let mut registers =
            Registers { roles: [0; REGISTER_LIMIT], names: [std::ptr::null(); REGISTER_LIMIT] };
        // SAFETY: the caller's promise.
        unsafe { worlds::plait_lua_find_registers(code.0, pc, is_calling, &mut registers) };
        let count = registers.roles.iter().rposition(|role| *role != 0).map_or(0, |last| last + 1);
        // SAFETY: each name is a string, or null.
        (0..count).map(|at| (registers.roles[at], unsafe { self.bytes_at(registers.names[at]) })).collect()
    }

    fn upvalue_index(&self, closure: RawValue, index: usize) -> c_int {
        assert!(index < self.code_facts(self.code_of(closure)).upvalue_count as usize, "no such upvalue");
        index as c_int
    }

    pub fn cell_of(&self, closure: RawValue, index: usize) -> RawCell {
        // SAFETY: the closure has that upvalue.
        unsafe { worlds::plait_lua_cell_of(closure.address(), self.upvalue_index(closure, index)) }
    }

    /// Each of its upvalues is its own, and nil.
    pub fn new_closure(&self, code: Code) -> Result<RawValue> {
        // SAFETY: the code has not been freed.
        unsafe { self.protect(|thread| worlds::plait_lua_new_closure(thread, code.0)) }
    }

    /// Gives a closure the first upvalue of another.
    pub fn share_upvalue(&self, closure: RawValue, index: usize, holder: RawValue) {
        let index = self.upvalue_index(closure, index);
        self.upvalue_index(holder, 0);
        // SAFETY: both closures have those upvalues.
        unsafe { worlds::plait_lua_share_upvalue(self.main(), closure.address(), index, holder.address()) }
    }

    pub fn put_upvalue(&self, closure: RawValue, index: usize, value: RawValue) {
        let index = self.upvalue_index(closure, index);
        // SAFETY: the closure has that upvalue.
        unsafe { worlds::plait_lua_put_upvalue(self.main(), closure.address(), index, value) }
    }

    /// `None` for a value that is no C function.
    pub fn native_facts(&self, function: RawValue) -> Option<NativeFacts> {
        // SAFETY: it is one.
        function.is_c_function().then(|| unsafe { worlds::plait_lua_native_facts(function) })
    }

    /// `None` if no function has those facts.
    pub fn new_native(&self, facts: NativeFacts) -> Result<Option<RawValue>> {
        let [first, second] = facts.values;
        let is_possible = match facts.kind {
            NativeKind::Wrap => first.is_thread(),
            NativeKind::Matches => first.is_string() && second.is_string(),
            NativeKind::Remaining => first.is_table(),
            NativeKind::Other | NativeKind::Next | NativeKind::Host => false,
        };
        if !is_possible {
            return Ok(None);
        }
        // SAFETY: the values are those that the kind needs, and it pushes one value.
        self.make(|stack| unsafe { stack.protect(0, |thread| worlds::plait_lua_push_native(thread, &facts)) })
            .map(Some)
    }
}
