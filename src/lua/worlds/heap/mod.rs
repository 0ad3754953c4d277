//! Lua's heap while its collector is paused, when a value is good with nothing to hold it. The rest of `worlds` is safe
//! code on top of this.

mod functions;
mod tables;
mod threads;
mod userdata;

pub use functions::Code;
pub use threads::{Call, NewCall, NewRegister};

use crate::lua::ffi::worlds::{self, Address, CollectorState, RawValue, tag};
use crate::lua::ffi::{self, Thread};
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::Result;
use crate::runtime::graph::Item;

/// Nothing is freed and no finalizer runs until this is dropped.
pub struct Heap<'lua> {
    pub lua: &'lua Lua,
    collector: CollectorState,
}

impl<'lua> Heap<'lua> {
    /// # Safety
    /// No script is running. Nothing that the result gives is used after it is dropped, and until then no snapshot is
    /// taken or restored. Only values that it has given are passed to it.
    pub unsafe fn pause(lua: &'lua Lua) -> Self {
        // SAFETY: the state is open.
        Self { lua, collector: unsafe { worlds::plait_lua_pause_collector(lua.main().thread()) } }
    }

    fn main(&self) -> Thread {
        self.lua.main().thread()
    }

    /// Runs `work` on an empty stack, and takes off what it leaves there.
    pub fn with_stack<R>(&self, work: impl FnOnce(LuaStack) -> R) -> R {
        let stack = self.lua.main().above();
        let result = work(stack);
        stack.set_top(0);
        result
    }

    /// The last value that `push` pushes.
    pub fn make(&self, push: impl FnOnce(LuaStack) -> Result<()>) -> Result<RawValue> {
        self.with_stack(|stack| push(stack).map(|()| self.value_at(stack, -1)))
    }

    pub fn value_at(&self, stack: LuaStack, index: StackIndex) -> RawValue {
        // SAFETY: the index holds a value.
        unsafe { worlds::plait_lua_raw_value(stack.thread(), stack.occupied(index)) }
    }

    pub fn push(&self, stack: LuaStack, value: RawValue) {
        assert!(value.tag != tag::CURSOR, "a cursor is no value");
        // SAFETY: there is room, and the value has not been freed.
        unsafe { worlds::plait_lua_push_raw_value(stack.with_room(1), value) }
    }

    /// Runs `work` with the value at index 1.
    pub fn with_value<R>(&self, value: RawValue, work: impl FnOnce(LuaStack) -> R) -> R {
        self.with_stack(|stack| {
            self.push(stack, value);
            work(stack)
        })
    }

    /// Gives the first result of one of the prelude's functions.
    pub fn call_prelude(&self, name: &str, arguments: &[RawValue]) -> Result<RawValue> {
        self.make(|stack| {
            arguments.iter().for_each(|argument| self.push(stack, *argument));
            stack.call_prelude(name, arguments.len() as i32, 1)
        })
    }

    pub fn registry_table(&self, table: RegistryTable) -> RawValue {
        self.with_stack(|stack| {
            stack.push_registry_table(table);
            self.value_at(stack, -1)
        })
    }

    pub fn prelude_field(&self, name: &str) -> Result<RawValue> {
        self.field(self.registry_table(RegistryTable::Prelude), name)
    }

    pub fn main_thread(&self) -> RawValue {
        RawValue::at(self.main().cast(), tag::THREAD)
    }

    pub fn string(&self, bytes: impl AsRef<[u8]>) -> Result<RawValue> {
        self.make(|stack| stack.push_bytes(bytes.as_ref()))
    }

    /// `None` for a value that is no string.
    pub fn bytes(&self, value: RawValue) -> Option<&[u8]> {
        // SAFETY: it is a string.
        value.is_string().then(|| unsafe { self.bytes_at(value.address()) })
    }

    /// # Safety
    /// `string` is the address of a string, or null.
    unsafe fn bytes_at(&self, string: Address) -> &[u8] {
        if string.is_null() {
            return &[];
        }
        let mut length = 0;
        // SAFETY: Lua gives the start and the length of a string, which is not freed while `self` lives.
        unsafe { std::slice::from_raw_parts(worlds::plait_lua_raw_bytes(string, &mut length), length) }
    }

    fn random_words(&self) -> Result<*mut [u64; 4]> {
        let seed = self.prelude_field("seed_random")?.address_as(tag::C_CLOSURE);
        // SAFETY: the prelude keeps `math.randomseed` under that name.
        Ok(unsafe { worlds::plait_lua_random_state(seed) })
    }

    pub fn random_state(&self) -> Result<[u64; 4]> {
        // SAFETY: the words lie in a userdata, which is aligned for them.
        self.random_words().map(|words| unsafe { words.read() })
    }

    pub fn set_random_state(&self, state: [u64; 4]) -> Result<()> {
        // SAFETY: as above.
        self.random_words().map(|words| unsafe { words.write(state) })
    }

    /// Runs a function of the C side that may raise, and that leaves the stack as it is.
    ///
    /// # Safety
    /// As for `LuaStack::protect`.
    unsafe fn protect<R: Copy>(&self, operation: impl FnOnce(Thread) -> R + Copy) -> Result<R> {
        self.with_stack(|stack| {
            stack.with_room(ffi::LUA_MINSTACK as usize);
            // SAFETY: the caller's promise.
            unsafe { stack.protect(0, operation) }
        })
    }
}

impl Drop for Heap<'_> {
    fn drop(&mut self) {
        // The engine may free the runtime from one of its hooks, in the middle of a load.
        if !self.lua.is_open() {
            return;
        }
        // SAFETY: the state is open, and this is what `pause` was given.
        unsafe { worlds::plait_lua_resume_collector(self.main(), &self.collector) }
    }
}

impl RawValue {
    pub const NIL: Self = Self::plain(0, tag::NIL);
    pub const FALSE: Self = Self::plain(0, tag::FALSE);
    pub const TRUE: Self = Self::plain(0, tag::TRUE);

    const fn plain(bits: u64, tag: u32) -> Self {
        Self { bits, z: 0, tag }
    }

    fn at(address: Address, tag: u32) -> Self {
        Self::plain(address as u64, tag)
    }

    pub fn integer(value: i64) -> Self {
        Self::plain(value as u64, tag::INTEGER)
    }

    pub fn flag(is_set: bool) -> Self {
        if is_set { Self::TRUE } else { Self::NIL }
    }

    pub fn pointer(address: Address) -> Self {
        Self::at(address, tag::POINTER)
    }

    /// The value for an item that needs no memory in Lua.
    pub fn of_plain(item: Item) -> Option<Self> {
        let pair = |x: f32, y: f32| u64::from(x.to_bits()) | u64::from(y.to_bits()) << 32;
        Some(match item {
            Item::Nil => Self::NIL,
            Item::Bool(is_true) => Self::plain(0, if is_true { tag::TRUE } else { tag::FALSE }),
            Item::Int(integer) => Self::integer(integer),
            Item::Float(float) => Self::plain(float.to_bits(), tag::FLOAT),
            Item::Handle(handle) => Self::plain(handle, tag::POINTER),
            Item::Vec2([x, y]) => Self::plain(pair(x, y), tag::VEC2),
            Item::Vec3([x, y, z]) => Self { bits: pair(x, y), z: z.to_bits(), tag: tag::VEC3 },
            _ => return None,
        })
    }

    /// The reverse.
    #[inline]
    pub fn as_plain(self) -> Option<Item> {
        let [x, y] = [self.bits as u32, (self.bits >> 32) as u32].map(f32::from_bits);
        Some(match self.tag {
            tag::NIL => Item::Nil,
            tag::FALSE | tag::TRUE => Item::Bool(self.tag == tag::TRUE),
            tag::INTEGER => Item::Int(self.bits as i64),
            tag::FLOAT => Item::Float(f64::from_bits(self.bits)),
            tag::POINTER => Item::Handle(self.bits),
            tag::VEC2 => Item::Vec2([x, y]),
            tag::VEC3 => Item::Vec3([x, y, f32::from_bits(self.z)]),
            _ => return None,
        })
    }

    pub fn as_integer(self) -> Option<i64> {
        (self.tag == tag::INTEGER).then_some(self.bits as i64)
    }

    pub fn is_nil(self) -> bool {
        self.tag == tag::NIL
    }

    /// Whether a table can have it as a key.
    pub fn is_key(self) -> bool {
        let is_nan = self.tag == tag::FLOAT && f64::from_bits(self.bits).is_nan();
        !self.is_nil() && !is_nan
    }

    pub fn is_string(self) -> bool {
        matches!(self.tag, tag::SHORT_STRING | tag::LONG_STRING)
    }

    pub fn is_table(self) -> bool {
        self.tag == tag::TABLE
    }

    pub fn is_thread(self) -> bool {
        self.tag == tag::THREAD
    }

    pub fn is_lua_function(self) -> bool {
        self.tag == tag::LUA_CLOSURE
    }

    pub fn is_c_function(self) -> bool {
        matches!(self.tag, tag::C_FUNCTION | tag::C_CLOSURE)
    }

    /// Whether it is a C function with no upvalues, which is never collected.
    pub fn is_light_function(self) -> bool {
        self.tag == tag::C_FUNCTION
    }

    pub fn is_function(self) -> bool {
        self.is_lua_function() || self.is_c_function()
    }

    pub fn is_userdata(self) -> bool {
        self.tag == tag::USERDATA
    }

    /// Whether it is known only by its address.
    pub fn is_object(self) -> bool {
        self.is_table() || self.is_function() || self.is_userdata() || self.is_thread()
    }

    pub fn address(self) -> Address {
        self.bits as Address
    }

    fn address_as(self, tag: u32) -> Address {
        assert!(self.tag == tag, "a Lua value has the wrong type");
        self.address()
    }
}
