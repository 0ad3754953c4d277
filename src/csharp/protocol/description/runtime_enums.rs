// The runtime's own enums, of which C# gets copies. Each is checked to have just these members, with these numbers.
runtime_enums! {
    enum Status {
        Argument = 1,
        NotFound = 2,
        Io = 3,
        Compile = 4,
        Script = 5,
        Timeout = 6,
        Memory = 7,
        Unavailable = 8,
        Busy = 9,
        Internal = 10,
    }

    enum LogLevel {
        Debug = 0,
        Info = 1,
        Warning = 2,
        Error = 3,
    }

    enum ExtraArguments {
        Refused = 0,
        Dropped = 1,
    }

    enum TaskState {
        Ready = 0,
        Waiting = 1,
        Paused = 2,
        Done = 3,
        Failed = 4,
    }
}
