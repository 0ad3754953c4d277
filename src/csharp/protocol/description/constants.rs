// Numbers that C# needs as constants, in its class `Protocol`. Each is checked to equal what follows its arrow.
constants! {
    /// A roster's entry that has this bit is passed over. No slot is this large. The loop in `Stubs.cs` relies on
    /// its being the sign bit.
    roster_skip_bit: u32 = 0x8000_0000 => SKIP;

    /// What stands for no instance, where a slot is optional.
    no_slot: i64 = -1 => OptionalSlot::NONE.0;

    /// What stands for no function, where one is looked up.
    no_function: i64 = 0 => FunctionNumber::NONE.0;

    /// What a listed call has for its method, if it calls a delegate.
    no_symbol: u32 = 0xffff_ffff => Symbol::NONE.index() as u32;

    /// A bit of `SharedWords::after_host_call`.
    sample_is_due: u32 = 2 => SAMPLE_IS_DUE;

    no_entity: u64 = 0xffff_ffff_ffff_ffff => NO_ENTITY;

    /// How deep lists and maps may nest in a value.
    max_value_depth: i32 = 64 => MAX_VALUE_DEPTH as i32;

    /// How far an object's id is shifted right to give the number of its type.
    object_type_shift: i32 = 48 => (u64::BITS - TypeNumber::BITS) as i32;

    /// The alignment of each struct that the engine gets.
    struct_alignment: i32 = 16 => STRUCT_ALIGNMENT as i32;

    no_entity32: u32 = 0xffff_ffff => NO_ENTITY32;

    /// Where a value's payload begins.
    value_payload_offset: i32 = 8 => VALUE_PAYLOAD_OFFSET as i32;
}
