using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Measures what each class's instances, coroutines and static fields lead to. Unlike
    /// <see cref="HeapProfile"/>, it visits every object.
    /// </summary>
    sealed class ScriptMemory
    {
        readonly HeapWalk walk = new HeapWalk(samplesPerArray: int.MaxValue);
        readonly Dictionary<Type, long> bytesByClass = new Dictionary<Type, long>();

        internal static unsafe ClassMemorySlice Measure()
        {
            var memory = new ScriptMemory();
            memory.AddInstances();
            memory.AddStatics();
            memory.AddCoroutines();

            int count = 0;
            var classes = (ClassMemory*)
                Scratch.Allocate((long)memory.bytesByClass.Count * sizeof(ClassMemory));
            foreach (KeyValuePair<Type, long> measured in memory.bytesByClass)
            {
                classes[count].Name = Outgoing.Text(measured.Key.FullName?.Replace('+', '.') ?? "");
                classes[count].Bytes = (ulong)measured.Value;
                count++;
            }
            return new ClassMemorySlice(classes, count);
        }

        void AddInstances()
        {
            foreach (KeyValuePair<ScriptClass, List<Entity>> script in Instances.ByScript())
            {
                var traversal = new HeapWalk.Traversal();
                foreach (Entity instance in script.Value)
                    walk.StartAtInstance(traversal, instance);
                Finish(script.Key.Type, traversal);
            }
        }

        void AddStatics()
        {
            foreach (Type type in Statics.InUse())
            {
                var traversal = new HeapWalk.Traversal();
                foreach (FieldInfo field in type.GetFields(Members.Static))
                {
                    if (!field.IsLiteral && Members.HoldsReferences(field.FieldType))
                        walk.Start(traversal, HeapWalk.Read(field, null));
                }
                Finish(Members.SourceClassOf(type), traversal);
            }
        }

        /// <summary>Each counts for the instance whose method it runs, or else for its class.</summary>
        void AddCoroutines()
        {
            foreach (CoroutineBody body in CoroutineRunner.All.Values)
            {
                if (body.Stack.Count == 0)
                    continue;
                var traversal = new HeapWalk.Traversal();
                foreach (IEnumerator iterator in body.Stack)
                    walk.Start(traversal, iterator);
                Finish(OwnerOf(body.Stack[0]), traversal);
            }
        }

        static Type OwnerOf(IEnumerator iterator)
        {
            Type type = iterator.GetType();
            FieldInfo self =
                type.GetField("<>4__this", Members.Instance) ?? type.GetField("$this", Members.Instance);
            return (self?.GetValue(iterator) as Entity)?.GetType() ?? Members.SourceClassOf(type);
        }

        void Finish(Type owner, HeapWalk.Traversal traversal)
        {
            walk.Advance(traversal, int.MaxValue);
            bytesByClass.TryGetValue(owner, out long earlier);
            bytesByClass[owner] = earlier + (long)traversal.Bytes;
        }
    }
}
