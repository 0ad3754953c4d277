using System.Collections;
using Plait;

public class Caster : Entity
{
    public Contact kept;
    public double total;
    public int index = 4;

    void Cast()
    {
        Hit hit = Physics.Cast(2);
        Test.Check(hit.Point == new Vector3(1, 2, 3) && hit.Distance == 2 && hit.Other == 3 && hit.IsSolid);
        Test.Check(Physics.SecretOf(hit) == 77);
        Hit copy = hit;
        copy.Distance = 5;
        Test.Check(hit.Distance == 2 && !hit.Equals(copy) && hit.Equals(Physics.Cast(2)));

        Test.Check(Physics.TryCast(-1) == null && Physics.TryCast(4).Value.Distance == 4);
        Test.Check(Physics.SecretOf(new Hit(new Vector3(), 1f, NoID, false)) == 0);
        Test.Check(
            Physics.Sum(
                new[]
                {
                    hit,
                    copy,
                    new Hit { Distance = 10 },
                }
            ) == 17
        );
    }

    Contact Build()
    {
        var contact = new Contact { First = Physics.Cast(6), Kind = Shape.Capsule };
        contact.Mask = Layers.Ground | Layers.Enemy;
        contact.Weights[2] = 0.5f;
        contact.First.Point.Y = 9;
        return contact;
    }

    void OnContact(Contact contact, int times)
    {
        total += (contact.First.Distance + contact.Weights[1]) * times;
        if (contact.Kind == Shape.Ball)
            kept = contact;
    }

    void Forward() => Send(2, "OnContact", kept, 10);

    void Hold() => StartCoroutine(HoldWhileWaiting());

    IEnumerator HoldWhileWaiting()
    {
        Hit hit = Physics.Cast(8);
        yield return null;
        for (int i = 0; i < 5000; i++)
            Test.Check(Physics.Cast(i).Distance == i);
        Test.Note(ID, "held", hit.Distance);
    }

    void WriteParts()
    {
        Light light = GetComponent<Light>();
        light.Cascades[0] = 9;
        light.Cascades[3] += 2;
        Test.Check(light.Cascades.Length == 4 && light.Cascades[3] == 2);
        light.History[1] = new Hit { Distance = 4, Other = ID };
        light.Last = Build();
        light.Tint = new Color(1, 0.5f, 0, 1);
        light.View = new Matrix4 { W = new Vector4(5, 6, 7, 1) };
        light.Kind = Shape.Ball;
        Test.Check(light.Target == null && light.Last.Weights[2] == 0.5f && light.View.W.Y == 6);
        light.Target = this;
    }

    void WritePastEnd() => GetComponent<Light>().Cascades[index] = 1;

    void WriteBadEnum() => GetComponent<Light>().Kind = (Shape)3;

    void WriteWideEntity() => GetComponent<Light>().Target = new Entity(1UL << 40);

    void GetWrongStruct() => Physics.Wrong();
}
