using System.Collections;
using Plait;

public class Seeker : Entity
{
    long SumMasses()
    {
        long sum = 0;
        foreach (var row in Query.With<Body, Glow>())
            sum += row.First.Mass * row.Second.Power;
        return sum;
    }

    long CountPairs()
    {
        long pairs = 0;
        foreach (var first in Query.With<Glow>())
        {
            foreach (var second in Query.With<Glow>())
            {
                if (second.Entity == first.Entity)
                    break;
                pairs++;
            }
            first.First.Power++;
        }
        return pairs;
    }

    void VisitSlowly() => StartCoroutine(Visit());

    IEnumerator Visit()
    {
        foreach (var row in Query.With<Glow, Body>())
        {
            Test.Note(row.Entity, "seen");
            yield return null;
        }
    }

    void ListUnlisted()
    {
        foreach (var row in Query.With<Tag>()) { }
    }
}
