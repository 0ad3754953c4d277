// The monkey's script, with the words in capitals to be filled in. See scripts.h.
using System;
using System.Collections;
using Plait;

public class NAME : Entity
{
    public long count;
    public string label = "vVERSION";

    // EXTRA
    public Spot spot;
    Prop prop;
    EngineBuffer<float> cells;
    bool hasCells;
    long life;
    object hoard;

    static int Dive(int n)
    {
        return Dive(n + 1) + 1;
    }

    void Act()
    {
        switch (Game.Poke())
        {
            case 1:
                throw new Exception("told to");
            case 2:
                Dive(0);
                break;
            case 3:
                Send(Game.Anyone(), "Touch", label);
                break;
            case 4:
                Call(Game.Anyone(), "Touch", count);
                break;
            case 5:
                StartCoroutine(Job());
                break;
            case 6:
                Game.Keep(new Action(Act));
                break;
            case 7:
                try
                {
                    var body = GetComponent<Body>();
                    if (body != null)
                        body.Mass += 1;
                }
                finally
                {
                    count++;
                }
                break;
            case 8:
                Log.Info(label);
                break;
            case 9:
                while (true)
                    hoard = new[] { hoard, new byte[500000] };
            case 10:
                for (int i = 0; i < 1500; i++)
                    Send(ID, "Missing");
                break;
            case 11:
                if (Game.Toss())
                    Game.Rang.Subscribe(OnPhase);
                else
                    Game.Rang.Unsubscribe(OnPhase);
                break;
            case 12:
                var loud = new Spot();
                loud.Steps[1] = 7;
                Game.Rang.Emit(loud);
                break;
            case 13:
                SetEnabled(Game.Anyone().ID, Game.Toss());
                break;
            case 14:
                prop = Game.Take();
                cells = Game.Cells();
                hasCells = true;
                break;
            case 15:
                if (hasCells)
                    cells[3] += 1;
                if (prop != null)
                    prop.Use();
                break;
            case 16:
                Await();
                break;
            case 17:
                foreach (var row in Query.With<Body>())
                    row.First.Mass = Game.Poke();
                break;
        }
    }

    IEnumerator Job()
    {
        Act();
        yield return null;
        Act();
    }

    async void Await()
    {
        prop = await Game.Promise();
        Game.Alive(life);
        OnPhase(await Game.Rang.Next());
    }

    public NAME()
    {
        if (Game.Construct() == 1)
            throw new Exception("told to");
    }

    void OnCreate()
    {
        life = Game.Born();
        Act();
    }

    void OnUpdate(float dt)
    {
        Game.Alive(life);
        count++;
        Act();
    }

    void OnPhase(Spot given)
    {
        Game.Alive(life);
        spot = given;
        Act();
    }

    void OnEnable()
    {
        Game.Alive(life);
        Touch(null);
    }

    void OnDisable()
    {
        Game.Alive(life);
        Touch(null);
    }

    void OnReload()
    {
        Act();
    }

    void OnRestore()
    {
        Game.Restored();
        Game.Alive(life);
        Act();
    }

    void OnDestroy()
    {
        Game.Died(life);
        Act();
    }

    object Touch(object value)
    {
        Game.Reached(life);
        Act();
        return value;
    }

    public static object Echo(object value)
    {
        Game.Poke();
        return value;
    }

    public static IEnumerator Errand()
    {
        Game.Poke();
        yield return null;
        Game.Poke();
    }
}
