using System.Collections.Generic;
using Plait;

public interface IOpenable { }

public class Gate : Entity, IOpenable
{
    public Lever lever;
}

public class IronGate : Gate { }

public class Lever : Entity
{
    public Gate gate;
    public IOpenable openable;
    public List<Gate> gates = new List<Gate>();
    public List<Gate> sameGates;

    void Link(Gate other)
    {
        gate = other;
        openable = other;
        gates.Add(other);
        sameGates = gates;
        other.lever = this;
    }

    void Unlink() => gates.Clear();

    void OnCreate() => Log.Info(IsLinked());

    bool IsLinked() =>
        gate is IronGate
        && ReferenceEquals(openable, gate)
        && gates[0] == gate
        && sameGates == gates
        && gate.lever == this;
}
