using System;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Plait;

class OnLockObject : Entity
{
    readonly Lock gate = Other.Holds(new Lock(), each => each.Enter());

    void OnUpdate()
    { // here
        lock (gate) { } // here
    }
}

class OnValueTask : Entity
{
    static async ValueTask<int> Load() => await Loader.After(10);

    void OnUpdate()
    {
        Load().AsTask().Wait(); // here
    }
}

class CountsMatches : Entity
{
    void OnUpdate()
    {
        Regex.Count(Words.Text.AsSpan(), Words.Pattern); // here
    }
}

class EnumeratesMatches : Entity
{
    void OnUpdate()
    {
        foreach (ValueMatch match in Words.Shared.EnumerateMatches(Words.Text)) { } // here
    }
}
