//! Reading and making tables. Each method panics if what it is given as one is no table.

use super::Heap;
use crate::lua::ffi::worlds::{self, RawValue, TableFacts, tag};
use crate::lua::state::registry::RegistryTable;
use crate::runtime::Result;
use std::ffi::c_int;

impl Heap<'_> {
    pub fn table_facts(&self, table: RawValue) -> TableFacts {
        // SAFETY: it is a table.
        unsafe { worlds::plait_lua_table_facts(self.main(), table.address_as(tag::TABLE)) }
    }

    /// Replaces the contents of `out` with the keys that follow `last` and their values, in the order of `next`. It
    /// fails if `last` is neither nil nor a key.
    pub fn read_entries(&self, table: RawValue, last: RawValue, out: &mut Vec<[RawValue; 2]>) -> Result<()> {
        out.clear();
        out.reserve(self.table_facts(table).most_entries);
        let (table, room) = (table.address(), out.as_mut_ptr().cast());
        // SAFETY: it is a table, there is room for all that it can have, and the count is of those that were written.
        unsafe {
            let count = self.protect(|thread| worlds::plait_lua_read_entries(thread, table, last, room))?;
            out.set_len(count);
        }
        Ok(())
    }

    pub fn entries(&self, table: RawValue) -> Result<Vec<[RawValue; 2]>> {
        let mut entries = Vec::new();
        self.read_entries(table, RawValue::NIL, &mut entries).map(|()| entries)
    }

    /// It ignores the metatable, as all of these do.
    #[inline]
    pub fn get(&self, table: RawValue, key: RawValue) -> RawValue {
        // SAFETY: it is a table.
        unsafe { worlds::plait_lua_look_up(table.address_as(tag::TABLE), key) }
    }

    pub fn field(&self, table: RawValue, name: &str) -> Result<RawValue> {
        Ok(self.get(table, self.string(name)?))
    }

    pub fn empty_table(&self) -> Result<RawValue> {
        self.new_table(0, 0, false)
    }

    /// `shape` is the size of its array part. One that is to be finalized needs its metatable only later.
    pub fn new_table(&self, shape: usize, other_count: usize, is_finalized: bool) -> Result<RawValue> {
        let [shape, others] = [shape, other_count].map(|size| c_int::try_from(size).unwrap_or_default());
        let finalizing = is_finalized.then(|| self.registry_table(RegistryTable::ForeignMetatable));
        let finalizing = finalizing.map_or(std::ptr::null(), RawValue::address);
        // SAFETY: that is null, or a metatable with a `__gc`.
        unsafe { self.protect(|thread| worlds::plait_lua_new_table(thread, shape, others, finalizing)) }
    }

    /// In a deterministic runtime it keeps the table's shape.
    pub fn put(&self, table: RawValue, key: RawValue, value: RawValue) -> Result<()> {
        let table = table.address_as(tag::TABLE);
        assert!(key.tag != tag::CURSOR && value.tag != tag::CURSOR, "a cursor is no value");
        // SAFETY: it is a table.
        unsafe { self.protect(|thread| worlds::plait_lua_put(thread, table, key, value)) }
    }

    /// A table that has these fields.
    pub fn record(&self, fields: &[(&str, RawValue)]) -> Result<RawValue> {
        let table = self.new_table(0, fields.len(), false)?;
        for (name, value) in fields {
            self.put(table, self.string(name)?, *value)?;
        }
        Ok(table)
    }

    pub fn list(&self, values: &[RawValue]) -> Result<RawValue> {
        let table = self.new_table(values.len(), 0, false)?;
        for (value, index) in values.iter().zip(1..) {
            self.put(table, RawValue::integer(index), *value)?;
        }
        Ok(table)
    }

    pub fn put_metatable(&self, table: RawValue, metatable: RawValue) {
        let [table, metatable] = [table, metatable].map(|value| value.address_as(tag::TABLE));
        // SAFETY: both are tables.
        unsafe { worlds::plait_lua_put_metatable(self.main(), table, metatable) }
    }

    /// Takes the metatable from each table that is waiting to be finalized.
    pub fn cancel_finalizers(&self) {
        // SAFETY: the state is open.
        unsafe { worlds::plait_lua_cancel_finalizers(self.main()) }
    }
}
