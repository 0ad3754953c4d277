// What an IDE does: stops in Door.OnUpdate, reads and writes variables, steps, and does it all again after a
// reload.
// usage: DebuggerClient PORT STOP_MS
using System;
using System.Linq;
using System.Net;
using System.Threading;
using Mono.Debugger.Soft;

static class DebuggerClient
{
    static VirtualMachine machine;

    static void Expect(bool condition, string what)
    {
        if (!condition)
            throw new Exception("expected " + what);
    }

    static T Await<T>(Func<T, bool> wanted = null)
        where T : Event
    {
        while (true)
        {
            EventSet events = machine.GetNextEventSet();
            Expect(
                !events.Events.Any(each => each is VMDeathEvent || each is VMDisconnectEvent),
                "the game to go on"
            );
            T found = events.Events.OfType<T>().FirstOrDefault(wanted ?? (_ => true));
            if (found != null)
                return found;
            if (events.SuspendPolicy != SuspendPolicy.None)
                machine.Resume();
        }
    }

    static EventRequest BreakAt(TypeMirror door, int line)
    {
        Location place = door.GetMethod("OnUpdate").Locations.First(each => each.LineNumber == line);
        Expect(
            place.SourceFile.EndsWith("Door.cs", StringComparison.Ordinal),
            "the source's own name, not " + place.SourceFile
        );
        return machine.SetBreakpoint(place.Method, place.ILOffset);
    }

    /// <summary>Leaves the game stopped, with the door's <c>visits</c> set.</summary>
    static void Visit(EventRequest breakpoint, int line, int version, int milliseconds)
    {
        ThreadMirror thread = Await<BreakpointEvent>().Thread;
        breakpoint.Disable();
        StackFrame frame = thread.GetFrames()[0];
        Expect(frame.LineNumber == line, "a stop at line " + line + ", not " + frame.LineNumber);
        Expect(
            ((PrimitiveValue)frame.GetValue(frame.GetVisibleVariableByName("version"))).Value.Equals(version),
            "version " + version
        );
        var door = (ObjectMirror)frame.GetThis();
        door.SetValue(door.Type.GetField("visits"), machine.CreateValue(version));
        Thread.Sleep(milliseconds);

        StepEventRequest step = machine.CreateStepRequest(thread);
        step.Depth = StepDepth.Over;
        step.Size = StepSize.Line;
        step.Enable();
        machine.Resume();
        int reached = Await<StepEvent>().Thread.GetFrames()[0].LineNumber;
        step.Disable();
        Expect(reached == line + 1, "a step to line " + (line + 1) + ", not " + reached);
        Thread.Sleep(milliseconds);

        // Mono holds each object that it has shown, until the game is resumed.
        var keys = (ArrayMirror)door.GetValue(door.Type.GetField("keys"));
        Expect(keys.GetValues(0, keys.Length).All(key => key is ArrayMirror), "the door's keys");
    }

    static void Main(string[] arguments)
    {
        int milliseconds = int.Parse(arguments[1]);
        machine = VirtualMachineManager.Connect(new IPEndPoint(IPAddress.Loopback, int.Parse(arguments[0])));
        Await<VMStartEvent>();
        TypeMirror first = machine.GetTypes("Door", false).Single();
        Visit(BreakAt(first, 6), 6, 1, milliseconds);

        machine.EnableEvents(EventType.TypeLoad);
        machine.Resume();
        EventRequest again = BreakAt(
            Await<TypeLoadEvent>(load => load.Type != first && load.Type.Name == "Door").Type,
            7
        );
        machine.Resume();
        Visit(again, 7, 2, milliseconds);
        machine.Detach();
    }
}
