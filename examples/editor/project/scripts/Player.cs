using System;
using Plait;

// The hero. It runs and jumps by the arrow keys, or by what its rays find when nobody is playing.
public class Player : Entity
{
    [Serializable]
    public class Jump
    {
        [Range(5, 20), Tooltip("Metres a second, upwards")]
        public float speed = 13;

        [Range(0, 0.5f), Tooltip("How long after leaving the ground it can still jump")]
        public float grace = 0.08f;
    }

    static readonly Vector2 Size = new Vector2(0.8f, 1);

    [Header("Movement"), Range(1, 12), Tooltip("Metres a second")]
    public float speed = 6;
    public Jump jump = new Jump();
    public Layers standsOn = Layers.Ground;

    [Header("Looks"), TextureName]
    public string look = "hero";
    public Color rayColor = new Color(1, 0.8f, 0.2f, 0.8f);

    [Header("State"), SerializeField]
    int timesScored;

    [SerializeField]
    int falls;

    [HideInInspector]
    public float hardestLanding;

    Body body;
    float timeInAir;

    async void OnCreate()
    {
        Physics.AddBody(this, Scene.Origin(this), Size, Motion.Free, Layers.Hero);
        body = GetComponent<Body>();
        Game.Scored.Subscribe(OnScored);
        Game.Finished.Subscribe(Restart);

        try
        {
            GetComponent<Sprite>().Texture = await Assets.LoadTexture(look);
        }
        catch (EngineException failure)
        {
            Console.WriteLine("The hero stays a box: " + failure.Message);
        }
    }

    void OnFixedUpdate(float dt)
    {
        Hit? floor = Physics.Raycast(body.Position, new Vector2(0, -Size.Y / 2 - 0.05f), standsOn);
        timeInAir = floor.HasValue ? 0 : timeInAir + dt;

        Vector2 velocity = body.Velocity;
        velocity.X = speed * (Game.Unattended ? 1 : Held(Key.Right) - Held(Key.Left));
        if (floor.HasValue)
            velocity.X += new Entity(floor.Value.Other).GetComponent<Body>().Velocity.X;

        bool wantsToJump = Game.Unattended ? SeesTrouble() : Input.IsDown(Key.Jump);
        if (wantsToJump && timeInAir <= jump.grace && velocity.Y <= 1)
            velocity.Y = jump.speed;
        body.Velocity = velocity;

        if (body.Position.Y < -4)
        {
            falls++;
            Restart();
        }
    }

    static float Held(Key key)
    {
        return Input.IsDown(key) ? 1 : 0;
    }

    Vector2 Ahead => body.Position + new Vector2(0.6f, 0);

    bool SeesTrouble()
    {
        bool isAtGap = Physics.Raycast(Ahead, new Vector2(0, -2.5f)) == null;
        bool isAtWall = Physics.Raycast(body.Position, new Vector2(1.6f, 0)) != null;
        bool isAtEnemy = Physics.Raycast(body.Position, new Vector2(2.6f, 0), Layers.Enemy) != null;
        return isAtGap || isAtWall || isAtEnemy;
    }

    void OnContact(Contact contact)
    {
        if (contact.Hit.Normal.Y > 0.5f)
            hardestLanding = Math.Max(hardestLanding, contact.Speed);
    }

    void OnScored(Entity who, int points)
    {
        if (who.ID == ID)
            timesScored++;
    }

    void Bounce()
    {
        body.Velocity = new Vector2(body.Velocity.X, jump.speed * 0.6f);
    }

    void Restart()
    {
        body.Position = Scene.Origin(this);
        body.Velocity = Vector2.Zero;
    }

    void OnDrawSelected()
    {
        Hit? below = Physics.Raycast(Ahead, new Vector2(0, -8));
        if (below.HasValue)
            Draw.Line(new[] { body.Position, Ahead, below.Value.Point }, rayColor);
    }
}
