using System.Collections.Generic;
using Plait;

public class Painter : Entity
{
    public Texture texture;
    EngineBuffer<float> heights;
    public int index = 4;

    void Load()
    {
        texture = Texture.Load(0);
        Test.Check(texture.Width == 16 && texture.Name() == "grass" && texture.IsValid);
        texture.Width = 32;
        texture.Grow(2);
        Test.Check(texture.Width == 64);

        Asset asset = Assets.Same(texture);
        Test.Check(asset == texture && asset is Texture && texture != Texture.Load(1));
        Test.Check(new HashSet<Asset> { texture }.Contains(Texture.Load(0)));
        Test.Check(Texture.Load(9) == null);
    }

    void Measure() => Test.Note(ID, "width", texture.Width);

    bool HasValidTexture() => texture.IsValid;

    void PassOn() => Assets.Same(texture);

    void Share() => Send(2, "Take", texture);

    void Take(Texture other) => texture = other;

    void Drop() => texture = null;

    async void LoadLater() => texture = await Assets.LoadLater();

    void Dig()
    {
        heights = Terrain.Heights();
        heights[1] = heights[0] + heights.Length;
        float sum = 0;
        foreach (float height in heights)
            sum += height;
        Test.Check(sum == 13 && Terrain.CountOf(heights) == 4);

        EngineBuffer<Hit> hits = Terrain.Hits();
        Test.Check(hits.Length == 2 && hits[1].Distance == 5);
    }

    void DigPastEnd() => heights[index] = 1;

    void DigBeforeStart() => heights[-index] = 1;

    float ReadHeight() => heights[0];

    void WriteReadOnly()
    {
        EngineBuffer<Hit> hits = Terrain.Hits();
        hits[0] = new Hit();
    }
}
