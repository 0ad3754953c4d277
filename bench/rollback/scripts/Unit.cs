using System;
using System.Collections;
using System.Collections.Generic;
using Plait;

public class Unit : Entity
{
    public double x;
    public double y;
    public double speed = 1.5;
    public int health = 100;
    public int ammo = 30;
    public int target;
    public bool alert;
    public string name = "unit";
    public List<int> route = new List<int> { 1, 2, 3, 4 };

    void OnCreate() => StartCoroutine(Patrol());

    IEnumerator Patrol()
    {
        while (true)
        {
            yield return new WaitForSeconds(0.1 + ID % 20 / 20.0);
            target = (target + 1) % 4;
            route[target] = ammo;
            alert = !alert;
        }
    }

    void OnUpdate(float dt)
    {
        x += speed * dt;
        y = Math.Sqrt(x);
        ammo = (ammo + 1) % 30;
    }
}
