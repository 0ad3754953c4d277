// What Rust and Plait.Contexts, which opens .NET's load contexts, say to each other.
records! {
    /// Asks for a load context with ScriptCore in it. The last two fields are the reply.
    struct OpenContextRequest<'a> {
        core: SharedSlice<'a, u8>,
        context: DomainHandle,
        entry: EntryAddress,
    }
}
