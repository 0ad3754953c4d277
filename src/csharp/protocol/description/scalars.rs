// The Rust types that C# sees as plain numbers. Each is checked to have the size and alignment of its number.
// C# has `usize` as `ulong`, and `isize` as `IntPtr`.
scalars! {
    usize = u64;
    AtomicU32 = u32;
    AtomicU64 = u64;
    AtomicI64 = i64;
    AtomicUsize = usize;

    Slot = u32;
    RosterEntry = u32;
    OptionalSlot = i64;
    Entity = u64;
    EntityPlace = u64;
    ComponentIndex = u64;
    TypeNumber = u32;
    Symbol = u32;
    LanguageToken = i64;
    TaskId = i64;
    Callable = i64;
    ClassIndex = i32;
    FunctionNumber = i64;

    ServeFn = isize;
    ManagedAction = isize;
    ReceiveWovenFn = isize;
    EntryAddress = isize;
    DomainHandle = isize;
}
