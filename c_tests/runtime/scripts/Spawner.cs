using System.Collections.Generic;
using Plait;

public class Wave
{
    [Range(1, 9), Tooltip("How many")]
    public int count = 1;
    public Shape kind = Shape.Box;
}

public class Spawner : Entity
{
    [Header("Waves")]
    public List<Wave> waves = new List<Wave>();
    public Wave boss = new Wave();
    public Dictionary<string, int> prices = new Dictionary<string, int> { { "rat", 2 } };
    public Layers mask = Layers.Ground;
    public Hit aim;

    [Asset("texture")]
    public string icon = "";

    [HideInInspector]
    public int seed = 7;

    [SerializeField]
    float _speed = 2;
    int _secret = 40;
    Wave _favourite;

    void OnCreate() => _favourite = boss;

    int CountOfFavourite() => _favourite.count;

    int Twice(int number) => number * 2;
}
