using System;

namespace Plait.Hosting
{
    /// <summary>
    /// Makes an instance that is on no entity, to read the defaults of a script's fields. While it is in use,
    /// a call about its entity is withheld from the engine.
    /// </summary>
    static unsafe class DefaultInstance
    {
        /// <summary>
        /// Constructs such an instance, passes it to <paramref name="read"/>, and discards it.
        /// </summary>
        internal static T Read<T>(ScriptClass script, Func<Entity, T> read)
        {
            DefaultsMode outer = Engine.Shared->DefaultsMode;
            var instance = (Entity)Members.Allocate(script.Type);
            Engine.Shared->DefaultsMode = DefaultsMode.Reading;
            try
            {
                script.Construct(instance);
                return read(instance);
            }
            finally
            {
                Engine.Shared->DefaultsMode = outer;
                // The handlers and awaits that its constructor has left behind end, as at a detach.
                instance.detached = true;
                GC.SuppressFinalize(instance);
            }
        }

        /// <summary>Gives null in place of a value that rests on a call about no entity.</summary>
        internal static object UnlessWithheld(Func<object> get)
        {
            Engine.Shared->DefaultsMode = DefaultsMode.Reading;
            object value = get();
            return Engine.Shared->DefaultsMode == DefaultsMode.CallWithheld ? null : value;
        }

        internal static bool Is(Entity entity) =>
            Engine.Shared->DefaultsMode != DefaultsMode.Off && entity?.id == Entity.NoID;
    }
}
