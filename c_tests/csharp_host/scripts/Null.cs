using Plait;

class Null : Entity
{
    string name = null;

    void OnUpdate()
    {
        Log.Info(name.Length);
    }
}
