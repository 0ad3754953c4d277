using System;
using System.Collections;
using System.Collections.Generic;
using Plait;

public class Hero : Entity
{
    static long deeds;
    static readonly Random Dice = new Random(1);

    public long gold = 10;
    public string title = "squire";

    List<long> bag;
    Func<long> tally;
    Sword sword;

    void OnCreate()
    {
        Test.Note(ID, "created");
        bag = new List<long>();
        long tallied = 0;
        tally = () => ++tallied;
    }

    void OnDestroy() => Test.Note(ID, "destroyed");

    void OnRestore() => Test.Note(ID, "restored", gold);

    void Earn()
    {
        gold++;
        bag.Add(gold);
        deeds++;
        tally();
    }

    string Summary() => $"{gold} gold, {bag.Count} items, {deeds} deeds";

    long Roll() => Dice.Next(1000000);

    Func<long> Tally() => tally;

    void Listen() => Game.Rang.Subscribe(OnRang);

    void OnRang(long times) => Test.Note(ID, "rang", times);

    void Stumble() => Test.Fail();

    IEnumerator Say(long line)
    {
        Test.Note(ID, "line", line);
        yield return new WaitForSeconds(0.5);
    }

    IEnumerator Cutscene()
    {
        for (long line = 1; line <= 3; line++)
            yield return Say(line);
        Test.Note(ID, "the end");
    }

    void Perform() => StartCoroutine(Cutscene());

    public static long Deeds() => deeds;

    public static IEnumerator Idle()
    {
        while (true)
            yield return null;
    }

    void Wield(Sword given) => sword = given;

    long Swing() => sword.Length();

    async void Order() => Test.Note(ID, "parcel", await Shop.Order());
}
