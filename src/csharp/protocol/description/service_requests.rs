// What ScriptCore asks of Rust. Each request is a struct, and its reply's type follows the arrow.
//
// Each group becomes a static C# class with one method for each request, which throws if the service fails. The
// word after a group's name is the function in interop/services.rs that decides which threads may ask.
service_requests! {
    /// What may be asked on any thread.
    AnyThreadServices, from_any_thread {
        /// Gives the bytes of stack that this thread has left, or 0 if that is unknown.
        StackLeft {} -> usize;

        /// Whether the running callback has had its time.
        IsOverdue {} -> bool;

        /// Whether the running callback is long past its time limit.
        IsStuck {} -> bool;

        /// Most functions take only the first argument.
        Calculate {
            function: MathFunction,
            first: f64,
            second: f64,
        } -> f64;
    }

    /// What the guards ask on the game's thread.
    GuardServices, from_game_thread {
        /// Gives true if the running callback has had its time, and otherwise lowers the alarm.
        PollClock {} -> bool;

        RestartClock {};

        /// The same for the callbacks further out too.
        RestartEveryClock {};

        /// Gives the profiler the sample that is due.
        TakeSample {};

        /// Gives the message of the error for a timeout.
        TimeoutMessage {} -> Published<SharedText<'static>>;

        /// Calls a function while no time limit counts.
        RunOffTheClock {
            work: ManagedAction,
        };

        /// Gives the instance on whose behalf code is running.
        CurrentInstance {} -> OptionalSlot;

        /// Whether an instance is attached, and not disabled.
        IsLive {
            slot: Slot,
        } -> bool;

        /// Disables instances that share one error, which is reported in the name of the first.
        FaultInstances<'a> {
            slots: SharedSlice<'a, Slot>,
            error: ErrorRecord<'a>,
        };
    }

    /// The engine's types, objects and entities. ScriptCore asks these while it reads published values, so they publish
    /// none.
    ObjectServices, from_game_thread {
        /// Gives the name of a struct, a class or a buffer's type.
        NameOfType {
            number: TypeNumber,
        } -> Published<SharedText<'static>>;

        DescribeObjectType {
            number: TypeNumber,
        } -> ObjectTypeDescription;

        /// Takes hold of an object, and gives the address of its `ObjectRecord`.
        RetainObject {
            id: u64,
        } -> usize;

        /// Lets go of it. Gives the address of a record that is withdrawn for ever, to use in place of its own.
        ReleaseObject {
            id: u64,
        } -> usize;

        /// Asks for a `SettlePendingResult` once the engine has settled it.
        WatchPendingResult {
            id: u64,
        };

        /// Gives the number of the entities that have all of these components, and writes those that it has room for.
        ListEntities<'a> {
            components: SharedSlice<'a, ComponentIndex>,
            found: SharedSlice<'a, EntityPlace>,
        } -> usize;
    }

    /// What scripts ask, on the game's thread.
    ScriptServices, from_game_thread {
        WriteLog<'a> {
            level: LogLevel,
            text: SharedText<'a>,
        };

        SendMessage<'a> {
            entity: Entity,
            method: SharedText<'a>,
            arguments: SharedSlice<'a, Value<'a>>,
        };

        BroadcastMessage<'a> {
            method: SharedText<'a>,
            arguments: SharedSlice<'a, Value<'a>>,
        };

        /// Calls a method of one of an entity's scripts, in any language, and gives its results.
        CallMethod<'a> {
            entity: Entity,
            method: SharedText<'a>,
            arguments: SharedSlice<'a, Value<'a>>,
        } -> Published<SharedSlice<'static, Value<'static>>>;

        /// Runs an instance's `OnCreate` if that is due. Gives true if it has begun, now or earlier.
        CreateIfDue {
            slot: Slot,
        } -> bool;

        DescribeSymbol {
            symbol: Symbol,
        } -> SymbolDescription;

        /// That of an instance, or with none that of the entity's script which is nearest to running.
        GetCondition {
            instance: OptionalSlot,
            entity: Entity,
        } -> InstanceCondition;

        SetEnabled {
            slot: Slot,
            is_enabled: bool,
        };

        /// Switches one of an entity's scripts, in any language, or all of them.
        SetEnabledOn<'a> {
            entity: Entity,
            script: SharedText<'a>,
            names_script: bool,
            is_enabled: bool,
        };

        DeclareEvent<'a> {
            declaration: SharedText<'a>,
        };

        /// Takes over one hold on the delegate, even if it fails.
        Subscribe<'a> {
            event_name: SharedText<'a>,
            listener: FunctionNumber,
            owner: OptionalSlot,
            listener_name: SharedText<'a>,
        };

        /// So does this. Gives true if the delegate was listening.
        Unsubscribe<'a> {
            event_name: SharedText<'a>,
            listener: FunctionNumber,
            owner: OptionalSlot,
        } -> bool;

        /// A reload has lost a delegate that an instance listens with.
        EndLostListeners {
            slot: Slot,
            listener: FunctionNumber,
        };

        EmitEvent<'a> {
            event_name: SharedText<'a>,
            arguments: SharedSlice<'a, Value<'a>>,
        };

        /// The running coroutine is about to wait for an event.
        BeginEventWait<'a> {
            event_name: SharedText<'a>,
        };

        /// It has been resumed after that.
        EndEventWait<'a> {
            event_name: SharedText<'a>,
        };

        /// The running coroutine is about to wait for some unscaled time.
        UseUnscaledTime {};

        /// Gives the runtime's handle for a delegate. With no owner, it belongs to the current instance.
        WrapDelegate {
            function: FunctionNumber,
            owner: OptionalSlot,
        } -> Callable;

        /// Gives the delegate behind a handle that came from C#. Any other handle is retained, and gives no
        /// function.
        ImportFunction {
            handle: Callable,
        } -> FunctionNumber;

        /// Calls another language's function, and gives its results.
        InvokeFunction<'a> {
            handle: Callable,
            arguments: SharedSlice<'a, Value<'a>>,
        } -> Published<SharedSlice<'static, Value<'static>>>;

        /// Releases a handle that `ImportFunction` has retained.
        ReleaseFunction {
            handle: Callable,
        };

        /// Schedules a coroutine. With no owner, it belongs to the current instance.
        StartTask<'a> {
            coroutine: LanguageToken,
            name: SharedText<'a>,
            priority: u32,
            owner: OptionalSlot,
        } -> TaskId;

        /// Does nothing to a task that has ended.
        PauseTask {
            task: TaskId,
        };

        /// Does nothing to a task that has ended.
        ResumeTask {
            task: TaskId,
        };

        StopTask {
            task: TaskId,
        };

        GetTaskState {
            task: TaskId,
        } -> TaskState;
    }
}
