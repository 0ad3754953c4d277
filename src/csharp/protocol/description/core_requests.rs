// What Rust asks of ScriptCore. Each request is a struct, and its reply's type follows the arrow. Any may fail.
//
// Each group is a C# class in managed/Interop/Handlers, which has one method for each request. A reply that has the
// lifetime `'reply` points into ScriptCore's scratch stack, and is good until that domain's next request.
core_requests! {
    /// These run no script, and may come from any thread.
    DomainHandlers {
        /// The first request to a new domain.
        StartCore {
            shared: Retained<SharedWords>,
            /// Whether the assemblies that follow will have been through the weaver.
            is_woven: bool,
            /// Whether a debugger may attach.
            is_debugged: bool,
        };

        LoadAssembly<'a> {
            code: SharedSlice<'a, u8>,
            symbols: SharedSlice<'a, u8>,
        } -> LoadedAssembly<'reply>;

        /// Says which path errors are to have, for a source that has `full_path` in the symbols.
        NameDocument<'a> {
            full_path: SharedText<'a>,
            path: SharedText<'a>,
        };

        /// Lists the scripts, once all assemblies are in. Those that can be attached come first, and the position
        /// of each is its `ClassIndex`.
        DiscoverClasses {} -> SharedSlice<'reply, ClassDescription<'reply>>;

        /// Gives the declarations of the events that static fields will hold.
        ListEvents {} -> SharedSlice<'reply, SharedText<'reply>>;

        /// Has the JIT compile the parts of ScriptCore that a reload uses.
        PreJitCore {};

        /// Has the JIT compile the scripts' methods that a reload and the next frame use.
        PreJitScripts {};

        /// Gives the bytes in use on the managed heap.
        MeasureHeap {} -> usize;

        /// Gives the bytes that each class's instances, coroutines and static fields lead to.
        MeasureClasses {} -> SharedSlice<'reply, ClassMemory<'reply>>;

        /// Lists the scripts' methods that are on this thread's stack, the innermost first, and gives how many it had
        /// room for. Like the next two, it may come inside any service.
        ListRunningMethods<'a> {
            room: SharedSlice<'a, Cell<MethodPlace>>,
        } -> usize;

        /// The same for the iterators that a coroutine is inside.
        ListWaitingMethods<'a> {
            coroutine: LanguageToken,
            room: SharedSlice<'a, Cell<MethodPlace>>,
        } -> usize;

        /// The same for what a request has called last. That request is under way, and is at this address.
        ListCalledMethods<'a> {
            kind: CoreRequestKind,
            request: usize,
            room: SharedSlice<'a, Cell<MethodPlace>>,
        } -> usize;

        /// Ends the wait of an overdue call. Unlike all the others, it may come while the domain is running on
        /// another thread.
        InterruptWait {};

        /// The last request to a domain. Gives true if the domain must stay loaded, because its code has a
        /// `[ThreadStatic]` field.
        RetireDomain {
            /// Whether it will not be unloaded in any case.
            is_kept: bool,
        } -> bool;
    }

    /// The calls of scripts. These are the frequent requests.
    CallHandlers {
        /// Calls `OnUpdate` on the instance in each slot of a roster.
        UpdateInstances<'a> {
            class_index: ClassIndex,
            /// A float.
            dt: Value<'a>,
            roster: SharedSlice<'a, RosterEntry>,
        };

        /// The same for any of their methods, whose results are dropped.
        RunRoster<'a> {
            method: FunctionNumber,
            arguments: SharedSlice<'a, Value<'a>>,
            extra_arguments: ExtraArguments,
            roster: SharedSlice<'a, RosterEntry>,
        };

        /// Runs the calls of a `CallList`.
        RunCalls<'a> {
            calls: *const ListedCallLayout<'a>,
            extra_arguments: ExtraArguments,
            progress: *const ProgressLayout,
        };

        /// Gives the method's results.
        CallInstanceMethod<'a> {
            method: FunctionNumber,
            slot: Slot,
            arguments: SharedSlice<'a, Value<'a>>,
        } -> SharedSlice<'reply, Value<'reply>>;

        /// The same for a static method or a delegate.
        CallFunction<'a> {
            function: FunctionNumber,
            arguments: SharedSlice<'a, Value<'a>>,
        } -> SharedSlice<'reply, Value<'reply>>;

        /// Runs one step of a coroutine.
        ResumeCoroutine {
            coroutine: LanguageToken,
        } -> ResumeReply;

        /// Gives the code's values.
        RunConsoleCode {
            index: u32,
            slot: Slot,
        } -> SharedSlice<'reply, Value<'reply>>;

        /// Runs one of the items that `TakePostedWork` has taken. If its owner cannot run now, it is dropped, or held
        /// for `ReleaseHeldWork`. Gives true if it is held.
        RunPostedWork {
            index: i32,
            /// `Enabled` if it has no owner.
            owner: InstanceCondition,
        } -> bool;
    }

    /// These manage instances, functions and coroutines. Some run a script's code on the way, such as a constructor.
    StateHandlers {
        CreateInstance {
            slot: Slot,
            class_index: ClassIndex,
            entity: Entity,
        };

        DeactivateInstance {
            slot: Slot,
        };

        DestroyInstance {
            slot: Slot,
        };

        /// Clears the references of an instance that has run out of memory.
        ReleaseInstanceMemory {
            slot: Slot,
        };

        /// Undoes what a fault has done to an instance.
        ReviveInstance {
            slot: Slot,
            /// Whether it will get `OnCreate` again.
            starts_afresh: bool,
        };

        GetField<'a> {
            slot: Slot,
            name: SharedText<'a>,
        } -> Value<'reply>;

        SetField<'a> {
            slot: Slot,
            name: SharedText<'a>,
            value: Value<'a>,
        };

        GetPath<'a> {
            slot: Slot,
            path: PathRecord<'a>,
        } -> Value<'reply>;

        SetPath<'a> {
            slot: Slot,
            path: PathRecord<'a>,
            value: Value<'a>,
        };

        RemovePath<'a> {
            slot: Slot,
            path: PathRecord<'a>,
        };

        /// Gives the objects that a saved entity keeps of an instance. The first is the map of its fields.
        SaveFields {
            slot: Slot,
        } -> SharedSlice<'reply, SavedObjectRecord<'reply>>;

        RestoreFields<'a> {
            slot: Slot,
            objects: SharedSlice<'a, SavedObjectRecord<'a>>,
        } -> SharedSlice<'reply, MisfitRecord<'reply>>;

        ListFields {
            class_index: ClassIndex,
        } -> SchemaDescription<'reply>;

        /// Loads an assembly from `compile/console`, and gives its index for `RunConsoleCode`.
        LoadConsoleCode<'a> {
            code: SharedSlice<'a, u8>,
            symbols: SharedSlice<'a, u8>,
        } -> u32;

        /// Looks up an instance method. ScriptCore keeps a record for each one that it finds.
        FindMethod<'a> {
            class_index: ClassIndex,
            name: SharedText<'a>,
        } -> FunctionNumber;

        /// Looks up a static method.
        FindFunction<'a> {
            full_name: SharedText<'a>,
        } -> FunctionNumber;

        /// The runtime has no more use for a function.
        ForgetFunction {
            function: FunctionNumber,
        };

        /// Makes a coroutine that calls a function.
        NewCoroutine<'a> {
            function: FunctionNumber,
            arguments: SharedSlice<'a, Value<'a>>,
        } -> CoroutineDescription<'reply>;

        /// Makes a coroutine of each static `Main`.
        NewMainCoroutines {} -> SharedSlice<'reply, CoroutineDescription<'reply>>;

        DropCoroutine {
            coroutine: LanguageToken,
        };

        /// Takes what other threads and `await` have left for the game's thread. Gives the owner of each item.
        TakePostedWork {} -> SharedSlice<'reply, OptionalSlot>;

        /// Completes the task of a pending result. `failure` is the engine's error, if `has_failed`.
        SettlePendingResult<'a> {
            id: u64,
            result: Value<'a>,
            has_failed: bool,
            failure: SharedText<'a>,
        };

        /// Lets go of all the engine's objects, since no script of this domain will run again.
        ReleaseAllObjects {};

        /// Posts the work again that is held for these instances.
        ReleaseHeldWork<'a> {
            owners: SharedSlice<'a, Slot>,
        };

        /// Collects the young objects, if that is worth it and likely to take no longer than this.
        CollectInSpareTime {
            seconds: f64,
        };

        CollectAll {};

        /// Fills the engine's snapshot of this number, which is new or used again. Gives the number of the things that it
        /// cannot hold.
        TakeStateCopy {
            number: i64,
        } -> u32;

        RestoreStateCopy {
            number: i64,
        };

        FreeStateCopy {
            number: i64,
        };

        SaveWorld<'a> {
            instances: SharedSlice<'a, Slot>,
            coroutines: SharedSlice<'a, LanguageToken>,
            functions: SharedSlice<'a, FunctionNumber>,
        } -> WorldGraph<'reply>;

        /// Makes the objects of a saved world, apart from the running one.
        BeginLoad<'a> {
            graph: WorldGraph<'a>,
            instances: SharedSlice<'a, LoadedInstance>,
            coroutine_count: u32,
        };

        /// Puts those in the place of the running world's.
        InstallWorld {} -> InstalledWorld<'reply>;

        /// Runs the constructor of one of the objects that `InstallWorld` has listed as unfinished.
        MakeDefaults {
            index: i32,
        };

        /// Undoes all that those constructors have done, but for the defaults that were wanted.
        EndLoad {};

        /// Gives the number of the static constructors that a deterministic game runs at once.
        ListStaticConstructors {} -> i32;

        RunStaticConstructor {
            index: i32,
        };

        /// Gives what the next domain must know before any of its code runs.
        SavePreamble {} -> SharedSlice<'reply, u8>;

        /// Runs the static constructors of the classes that the last domain was using, and fails if one does.
        RunPreamble<'a> {
            preamble: SharedSlice<'a, u8>,
        };

        /// Gives the number of each delegate once for every release that it is owed.
        ListHolds {} -> SharedSlice<'reply, FunctionNumber>;

        /// Gives all the state of the scripts, for a reload.
        SaveSnapshot {} -> SharedSlice<'reply, u8>;

        /// Restores instances that have just been constructed. Gives the names of what had to be reset.
        RestoreSnapshot<'a> {
            snapshot: SharedSlice<'a, u8>,
            slots: SharedSlice<'a, Slot>,
            /// From the latest snapshot, the statics, delegates and coroutines are restored too.
            is_latest: bool,
        } -> SharedSlice<'reply, SharedText<'reply>>;
    }
}
