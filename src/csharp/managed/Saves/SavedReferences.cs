using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>Finds the scripts and the components that saved fields refer to.</summary>
    static class SavedReferences
    {
        /// <summary>
        /// The script of this type on an entity. If it has none yet, this gives null, and the field is
        /// restored again when it does.
        /// </summary>
        internal static object ToScript(object item, Type type, RestoreWork work)
        {
            var id = (ulong)Conversion.To(typeof(ulong), item);
            if (id == Entity.NoID || type.IsAssignableFrom(typeof(Entity)))
                return Instances.EntityOf(id);
            Entity script = Instances.Find(id, type);
            if ((object)script != null)
                return script;

            // An engine's own subclass of Entity stands for any entity, even one with no script.
            if (!type.IsAbstract && Assemblies.IsExtended(type))
                return Conversion.To(type, id);
            work.Awaited.Add(id);
            return null;
        }

        internal static object ToComponent(Type type, ulong entity)
        {
            if (type == null || type.IsAbstract || SavedShapes.Of(type) != SavedShape.Component)
                throw Conversion.Refusal("the engine has no such component");
            MethodInfo make = typeof(ComponentKind<>).MakeGenericType(type).GetMethod("Make", Members.Static);
            return make.Invoke(null, new object[] { entity });
        }

        internal static object ToNamed(NamedItem item, RestoreWork work)
        {
            if (!item.Name.StartsWith(NamedItem.ComponentPrefix, StringComparison.Ordinal))
                throw Conversion.Refusal("the script has no " + item.Name);
            Type type = SavedClassNames.Find(item.Name.Substring(NamedItem.ComponentPrefix.Length));
            return ToComponent(type, work.Instance.id);
        }
    }
}
