using System;
using System.Collections;
using System.Collections.Generic;
using Plait;

public class Walker : Entity
{
    float x;
    int health = 100;
    string name = "walker";
    readonly List<int> items = new List<int> { 1, 2, 3 };
    Action act;
    byte[] load;

    static long Allocated() => GC.GetAllocatedBytesForCurrentThread();

    void OnCreate() => StartCoroutine(Walk());

    IEnumerator Walk()
    {
        while (true)
        {
            x += health;
            act = () => items[0]++;
            yield return new WaitForSeconds(0.1);
        }
    }

    void Carry(int bytes) => load = new byte[bytes];
}
