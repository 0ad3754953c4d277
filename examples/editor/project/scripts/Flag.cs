using Plait;

// Ends a lap when the hero reaches it.
public class Flag : Entity
{
    async void OnCreate()
    {
        Vector2 position = Scene.Origin(this) + new Vector2(0, 1);
        Physics.AddBody(this, position, new Vector2(1, 3), Motion.Fixed, Layers.Pickup);

        Texture texture = await Assets.LoadTexture("flag");
        GetComponent<Sprite>().Texture = texture;
        Color32 cloth = texture.Pixel(texture.Width / 2, 2);
        System.Console.WriteLine(
            $"Loaded {texture.Name}: {texture.Width} by {texture.Height}, red {cloth.R}"
        );
    }

    void OnContact(Contact contact)
    {
        if (contact.Hit.Layer == Layers.Hero)
            Game.Finished.Emit();
    }
}
