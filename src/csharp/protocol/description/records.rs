// The structs that Rust and ScriptCore share, other than requests.
records! {
    /// The words that one runtime shares with its C# code. They outlive every thread of that code.
    struct SharedWords {
        /// The lowest address of the game thread's stack that scripts may use.
        stack_floor: AtomicUsize,
        /// The distance from the floor up to where C# was entered, or 0 while no C# is running. So one comparison
        /// tells that an address is on the game thread's stack, and has room below it.
        stack_span: AtomicUsize,
        /// Not zero when the running script should poll.
        alarm: *const AtomicU32,
        /// See `ControlBlock::after_host_call`.
        after_host_call: *const AtomicU32,
        /// Where the loop over a roster stores the slot of each instance.
        instance: *const AtomicU32,
        /// The address just past the roster entry whose call began last.
        roster_cursor: AtomicUsize,
        memory_limit: AtomicU64,
        /// The time limit of a call, or 0 for none.
        call_limit_ms: AtomicU64,
        /// Not zero when another thread or an `await` has left something for the game's thread.
        has_posted_work: AtomicU32,
        /// Not zero while a profile is being taken.
        is_profiled: AtomicU32,
        defaults_mode: Cell<DefaultsMode>,
        is_deterministic: bool,
        /// The last number given to a coroutine or a delegate, by this domain or any before it.
        last_token: AtomicI64,
        /// Goes up by one when the engine gets control, and again when it gives it back.
        host_epoch: *const AtomicU64,
        /// The function that answers requests for services.
        serve: ServeFn,
        /// Why the last service or host call failed.
        failure: Cell<Published<ErrorRecord<'static>>>,
    }

    /// A `plait_value`. Rust uses the runtime's `Value`, which is checked to have this layout.
    struct ValueLayout {
        kind: ValueKind,
        /// The payload's first word: a number, an id or an address.
        bits: i64,
        /// The length of a string, a list or a map.
        length: i64,
    }

    /// The runtime's `EngineObject`, which is checked to have this layout.
    struct ObjectRecord {
        /// 0 once the engine has withdrawn it.
        address: u64,
        id: u64,
        /// How many elements a buffer has, or 0 once it is withdrawn.
        length: usize,
        is_read_only: bool,
    }

    struct ObjectTypeDescription {
        kind: ObjectTypeKind,
        /// The class that a class extends, or 0.
        base_class: TypeNumber,
        /// For a buffer, the name that the bindings have for the layout of its elements.
        elements: Published<SharedText<'static>>,
    }

    /// Rust uses the runtime's `ListedCall`, which is checked to have this layout.
    struct ListedCallLayout<'a> {
        slot: Slot,
        method: Symbol,
        function: FunctionNumber,
        arguments: SharedSlice<'a, Value<'a>>,
    }

    /// The same for the runtime's `Progress`.
    struct ProgressLayout {
        next: AtomicU32,
        end: AtomicU32,
        slot: AtomicU32,
    }

    struct SymbolDescription {
        name: Published<SharedText<'static>>,
        /// If not, the symbol may stand for another name after this call.
        is_permanent: bool,
    }

    /// An error, on its way in either direction.
    struct ErrorRecord<'a> {
        /// A `Status`. It is a bare number because it comes from an exception, in which a script can put anything.
        status: u32,
        /// 0 when unknown.
        line: u32,
        message: SharedText<'a>,
        file: SharedText<'a>,
        traceback: SharedText<'a>,
    }

    struct LoadedAssembly<'a> {
        name: SharedText<'a>,
        /// The assemblies that it refers to, and that are neither loaded nor part of the class library.
        missing_references: SharedSlice<'a, SharedText<'a>>,
    }

    /// A concrete subclass of `Entity`, or a static class.
    struct ClassDescription<'a> {
        name: SharedText<'a>,
        /// The start of its name, or empty.
        namespace_name: SharedText<'a>,
        /// The position of its assembly among those that were loaded after the bindings.
        assembly_index: u32,
        update: UpdateMethod,
        /// From its `[ExecutionOrder]`.
        order: i32,
        is_static: bool,
    }

    /// As the runtime's `Schema`.
    struct SchemaDescription<'a> {
        fields: SharedSlice<'a, FieldDescription<'a>>,
        classes: SharedSlice<'a, RecordDescription<'a>>,
        misuses: SharedSlice<'a, AttributeMisuse<'a>>,
    }

    /// A script's own class or struct, as the type of a field.
    struct RecordDescription<'a> {
        name: SharedText<'a>,
        fields: SharedSlice<'a, FieldDescription<'a>>,
    }

    /// A field or a property, or the items or the keys of one.
    struct FieldDescription<'a> {
        name: SharedText<'a>,
        /// That of the class which declares it.
        class_name: SharedText<'a>,
        /// The name that a declaration has for its type, or the name of the script's own enum.
        type_name: SharedText<'a>,
        enum_members: SharedSlice<'a, EnumMemberDescription<'a>>,
        default: Value<'a>,
        tooltip: SharedText<'a>,
        header: SharedText<'a>,
        attributes: SharedSlice<'a, AttributeDescription<'a>>,
        /// One or none.
        element: SharedSlice<'a, FieldDescription<'a>>,
        /// One or none.
        key: SharedSlice<'a, FieldDescription<'a>>,
        range_min: f64,
        range_max: f64,
        /// For a struct or a class of the engine. Otherwise 0.
        type_number: u32,
        /// With `is_record`: an index into the schema's classes.
        record_index: u32,
        is_record: bool,
        has_range: bool,
        is_enum: bool,
        is_flags: bool,
    }

    /// One use of an attribute that the engine has declared.
    struct AttributeDescription<'a> {
        name: SharedText<'a>,
        arguments: SharedSlice<'a, Value<'a>>,
    }

    /// An attribute that can have no effect where it is.
    struct AttributeMisuse<'a> {
        class_name: SharedText<'a>,
        member: SharedText<'a>,
        cause: SharedText<'a>,
    }

    /// As the runtime's `FieldPath`.
    struct PathRecord<'a> {
        field: SharedText<'a>,
        steps: SharedSlice<'a, PathStepRecord<'a>>,
        /// The whole path, for errors.
        spelling: SharedText<'a>,
    }

    struct PathStepRecord<'a> {
        name: SharedText<'a>,
        index: i64,
        /// How many bytes of the path's spelling lead up to here.
        spelling_end: i64,
        is_index: bool,
    }

    struct EnumMemberDescription<'a> {
        name: SharedText<'a>,
        number: i64,
    }

    /// One object of a saved instance.
    struct SavedObjectRecord<'a> {
        /// Empty for none.
        class_name: SharedText<'a>,
        kind: SavedContentKind,
        /// For a map, keys and values alternate.
        items: SharedSlice<'a, SavedItemRecord<'a>>,
    }

    struct SavedItemRecord<'a> {
        kind: SavedItemKind,
        value: Value<'a>,
    }

    /// A saved field that could not be restored whole.
    struct MisfitRecord<'a> {
        field: SharedText<'a>,
        reason: MisfitReason,
        /// For `Refused` and `Partial`.
        cause: SharedText<'a>,
        /// For `Awaits`.
        awaited: Entity,
    }

    /// A coroutine that has been made, and has yet to run.
    struct CoroutineDescription<'a> {
        token: LanguageToken,
        name: SharedText<'a>,
    }

    /// A place in a script's method. The assembly's `MethodTable` has its name and its line.
    struct MethodPlace {
        /// The position of its assembly among those that were loaded after the bindings.
        assembly_index: u32,
        token: u32,
        kind: PlaceKind,
        position: i32,
        /// For a method on the stack, how many requests have begun since the one that has called it.
        run: u32,
    }

    struct ClassMemory<'a> {
        name: SharedText<'a>,
        bytes: usize,
    }

    struct ResumeReply {
        outcome: ResumeOutcome,
        /// For `Exit`.
        exit_code: i32,
        /// For `Wait`. Zero is until the next frame.
        seconds: f64,
    }
}
