// How C#'s part of a saved world travels, in either direction.
records! {
    /// Nodes as the runtime's `Graph` has them. Every index in it is in range.
    struct WorldGraph<'a> {
        texts: SharedSlice<'a, SharedText<'a>>,
        nodes: SharedSlice<'a, WorldNodeRecord>,
        items: SharedSlice<'a, WorldItem>,
        values: SharedSlice<'a, Value<'a>>,
        /// A node whose items are the shared state, the instances, the coroutines and the functions.
        root: u32,
    }

    struct WorldNodeRecord {
        /// An index into the texts.
        kind: u32,
        /// Where its items start. The key and the value of each entry follow them.
        first: u32,
        item_count: u32,
        entry_count: u32,
    }

    struct WorldItem {
        kind: WorldItemKind,
        /// A number's bits, an id, an index, or the first two floats of a vector.
        low: i64,
        /// The other two.
        high: i64,
    }

    struct LoadedInstance {
        slot: Slot,
        class_index: ClassIndex,
        entity: Entity,
    }

    struct InstalledWorld<'a> {
        coroutines: SharedSlice<'a, InstalledCoroutine<'a>>,
        functions: SharedSlice<'a, FunctionNumber>,
        /// For each object that needs `MakeDefaults`, its slot if it is an instance.
        unfinished: SharedSlice<'a, OptionalSlot>,
        /// What could not be loaded, each with its reason.
        warnings: SharedSlice<'a, SharedText<'a>>,
    }

    struct InstalledCoroutine<'a> {
        token: LanguageToken,
        /// Why it cannot go on, or empty.
        loss: SharedText<'a>,
    }
}
