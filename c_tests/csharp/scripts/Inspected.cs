using System;
using System.Collections.Generic;
using Plait;
using Builder = System.Text.StringBuilder;

namespace Keep
{
    public struct Armour
    {
        [Range(0, 5)]
        public int plates;
        public Vector2 size;
        public Hit lastHit;
    }

    public class Node
    {
        public string name = "node";
        public List<Node> children = new List<Node>();

        [SerializeField]
        int weight = 3;

        [HideInInspector]
        public int mark;

        public Armour Worn { get; set; }
    }

    public class Endless<T>
    {
        public Endless<List<T>> next;
    }

    public class Maze : Entity
    {
        public Endless<int> endless;
    }

    public class Walls : Entity
    {
        protected int height = 7;
    }

    sealed class Castle : Walls
    {
        public Node root = new Node();
        public Node spare;

        [Range(1, 2)]
        public float[][] grid = { new float[] { 1 } };
        public Armour[] suits = new Armour[1];
        public readonly Armour relic;
        public HashSet<int> keys = new HashSet<int> { 1, 2 };
        public Dictionary<DayOfWeek, Armour> rota = new Dictionary<DayOfWeek, Armour>();

        [SerializeField]
        static int misused;

        [SerializeField]
        int Level { get; set; }

        List<int> guards = new List<int> { 1 };

        public List<int> Guards
        {
            get { return new List<int>(guards); }
            set { guards = value; }
        }

        List<int> Copies => new List<int>(guards);

        event Action Alarm;

        class Secret
        {
            int number = 42;
        }

        static T Same<T>(T value) => value;

        void Fall() => throw new Exception("fallen");
    }
}
