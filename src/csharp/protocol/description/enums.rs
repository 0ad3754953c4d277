// The enums that only the protocol has.
enums! {
    /// The tag of a value. A test holds these equal to the tags of the runtime's `Value`.
    enum ValueKind {
        Nil,
        Bool,
        Int,
        Float,
        String,
        Vec3,
        Entity,
        Vec2,
        Vec4,
        Quat,
        Handle,
        Function,
        List,
        Map,
        Struct,
        Object,
    }

    /// As in the runtime's `ObjectKind`.
    enum ObjectTypeKind {
        Class,
        Buffer,
        Pending,
    }

    /// How a request for a service has ended.
    enum ServiceOutcome {
        /// The reply has been written.
        Answered,
        /// The error is in `SharedWords::failure`.
        Failed,
        /// The service is only for the game's thread, and another has asked.
        WrongThread,
    }

    /// The defaults of a script's fields are read from an instance that is on no entity. While that instance is in
    /// use, no call about its entity reaches the engine.
    enum DefaultsMode {
        Off,
        Reading,
        /// There has been such a call, and its results were blanks.
        CallWithheld,
    }

    /// As in the runtime's `InstanceState`.
    enum InstanceCondition {
        Absent,
        Faulted,
        SwitchedOff,
        Enabled,
    }

    /// Whether a class has an `OnUpdate`.
    enum UpdateMethod {
        Absent,
        Present,
        /// It has a method of that name, which is static or takes the wrong parameters.
        Unsuitable,
    }

    /// What the value of a `SavedItemRecord` is.
    enum SavedItemKind {
        /// The item itself.
        Plain,
        /// An index into the graph's objects.
        Object,
        /// The name of something that is not part of the instance.
        Named,
        /// A description of what cannot be saved.
        Lost,
    }

    /// As in the runtime's `SavedContent`.
    enum SavedContentKind {
        List,
        Map,
        Single,
    }

    /// As in the runtime's `MisfitKind`.
    enum MisfitReason {
        Unknown,
        Refused,
        Partial,
        Awaits,
    }

    /// As the runtime's `Item`, with a few more.
    enum WorldItemKind {
        Nil,
        Bool,
        Int,
        Float,
        Text,
        Vec2,
        Vec3,
        Vec4,
        Quat,
        Entity,
        Node,
        /// What cannot be saved. On its way to the runtime, it has the index of a text that describes it.
        Lost,
        /// An index into the graph's values, for one of the runtime's own nodes.
        Value,
        /// On its way to the runtime, a function is its handle and an object its id.
        Function,
        Object,
    }

    /// Those of `PortableMath`.
    enum MathFunction {
        Sin,
        Cos,
        Tan,
        Asin,
        Acos,
        Atan,
        Atan2,
        Sinh,
        Cosh,
        Tanh,
        Exp,
        Log,
        Log2,
        Log10,
        Pow,
        Cbrt,
    }

    /// How a coroutine's step has ended.
    enum ResumeOutcome {
        Wait,
        Done,
        /// It is done, and gives the program an exit code.
        Exit,
    }

    /// What the position of a `MethodPlace` is.
    enum PlaceKind {
        /// It has none.
        Start,
        /// An offset into the method's IL, or negative if that is unknown.
        Offset,
        /// The state of the iterator whose method it is.
        State,
    }
}
