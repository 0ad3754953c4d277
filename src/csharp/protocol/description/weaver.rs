// What Rust and the weaver say to each other.
records! {
    /// Asks for one assembly to be rewritten.
    struct WeaveRequest<'a> {
        code: SharedSlice<'a, u8>,
        /// A portable PDB, an .mdb or empty.
        symbols: SharedSlice<'a, u8>,
        /// The images of ScriptCore, which is first, of the bindings and of the other loaded assemblies.
        references: SharedSlice<'a, SharedSlice<'a, u8>>,
        /// The paths of the folders in which to look for any other assembly.
        folders: SharedSlice<'a, SharedSlice<'a, u8>>,
        /// The real path of each source that the compiler saw under a stand-in name.
        documents: SharedSlice<'a, SharedSlice<'a, u8>>,
        /// The text of each of those.
        document_texts: SharedSlice<'a, SharedSlice<'a, u8>>,
        /// The SHA-256 of each of their files.
        document_checksums: SharedSlice<'a, SharedSlice<'a, u8>>,
        /// Whether a debugger of .NET's is to step through the result.
        is_for_debugging: bool,
        /// If this is false the result goes to a file, and only the symbols are converted.
        adds_guards: bool,
        /// Whether the result is only for a compiler to refer to, and is to have all its members public.
        makes_public_copy: bool,
        /// Whether it is code from a console, which extends a script's class only in order to compile.
        is_console_code: bool,
        /// Whether it is only to be searched for what a deterministic game must not call.
        checks_determinism: bool,
        /// Whether it is to run in such a game.
        is_deterministic: bool,
        guard_addresses: GuardAddresses,
        /// The weaver calls this once, with `destination` and a `WeaveReply`.
        receive: ReceiveWovenFn,
        destination: *mut c_void,
    }

    /// Where the words are that a check reads. They outlive the code, and so may be constants in it.
    struct GuardAddresses {
        stack_floor: usize,
        stack_span: usize,
        alarm: usize,
        after_host_call: usize,
    }

    struct WeaveReply<'a> {
        code: SharedSlice<'a, u8>,
        /// A portable PDB, or empty.
        symbols: SharedSlice<'a, u8>,
        /// With guards, the list for a `MethodTable`.
        methods: SharedText<'a>,
        /// A path, a line and a message for each thing that the search has found. A NUL ends each of the three.
        warnings: SharedText<'a>,
        /// Empty unless the weaver has failed.
        error: SharedText<'a>,
    }
}
