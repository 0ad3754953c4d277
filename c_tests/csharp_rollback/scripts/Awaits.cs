using System.IO;
using System.Threading.Tasks;
using Plait;

public class Awaits : Entity
{
    static readonly ScriptEvent Rang = new ScriptEvent("Rang");

    Stream stream;
    Task[] tasks;
    int oldSteps;
    int newSteps;
    int rings;

    void Open()
    {
        stream = new MemoryStream();
        tasks = new Task[] { new TaskCompletionSource<int>().Task };
    }

    void Write() => stream.WriteByte(1);

    async void StartOld()
    {
        while (true)
            await Step();
    }

    async Task Step()
    {
        await Task.Yield();
        oldSteps++;
    }

    async void StartNew()
    {
        while (true)
        {
            await Task.Yield();
            newSteps++;
        }
    }

    async void Listen()
    {
        await Rang.Next();
        rings++;
    }

    void Ring() => Rang.Emit();

    string Show() => $"{oldSteps > 0} {newSteps} {rings} {stream?.Length}";
}
