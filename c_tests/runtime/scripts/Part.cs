using System.Collections.Generic;
using Plait;

public class Joint
{
    public Entity other;
    public int stiffness;
}

public class Part : Entity
{
    public Entity parent;
    public List<Entity> children = new List<Entity>();
    public Joint joint = new Joint();
    public Hit aim;
    public int number;

    void Link(Entity newParent, Entity child)
    {
        parent = newParent;
        children.Add(child);
        joint.other = child;
        aim.Other = child;
        number = 2;
    }

    void OnCreate()
    {
        if (children.Count > 0)
            Test.Note(children[0], "is a child");
    }
}
