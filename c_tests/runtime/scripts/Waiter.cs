using System.Collections;
using Plait;

public class Waiter : Entity
{
    void OnUpdate(float dt) => lastDt = dt;

    public float lastDt;

    void WaitForTime()
    {
        StartCoroutine(Sleep());
        StartCoroutine(SleepUnscaled());
    }

    IEnumerator Sleep()
    {
        yield return new WaitForSeconds(0.5);
        Test.Note(ID, "scaled");
    }

    IEnumerator SleepUnscaled()
    {
        yield return new WaitForUnscaledSeconds(0.5);
        Test.Note(ID, "unscaled");
    }

    async void WaitForEvent()
    {
        long times = await Game.Rang.Next();
        Test.Note(ID, "rang", times);
    }

    void WaitForTask() => StartCoroutine(Follow(StartCoroutine(Lead())));

    IEnumerator Lead()
    {
        yield return Game.Rang;
        Test.Note(ID, "led");
    }

    IEnumerator Follow(Coroutine leader)
    {
        yield return leader;
        Test.Note(ID, "followed");
    }

    async void WaitForResult()
    {
        int size = await Files.Size("a");
        Test.Note(ID, "size", size);
        await Files.Flush();
        Test.Note(ID, "flushed");
    }

    void Ignore() => Files.Flush();
}
