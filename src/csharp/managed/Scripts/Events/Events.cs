using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Declares and emits events, and waits for them. As in <see cref="ScriptCalls"/>, a method that has a
    /// <c>finally</c> block must not be inlined.
    /// </summary>
    static unsafe class Events
    {
        /// <summary>
        /// The declarations that static initializers make with a literal text. C# runs those only when a
        /// class is first used, and the engine and other languages must be able to listen before that.
        /// </summary>
        internal static List<string> InStaticFields()
        {
            var declarations = new List<string>();
            foreach (Type type in Assemblies.Types)
            {
                if (Initializers.IsThirdParty(type.Assembly))
                    continue;
                try
                {
                    if (type.TypeInitializer is ConstructorInfo initializer)
                        declarations.AddRange(
                            IlScanner.TextsPassedToNew(initializer, typeof(ScriptEventBase))
                        );
                }
                catch (Exception)
                {
                    // The class names something that is missing, and fails when it is used.
                }
            }
            return declarations;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static void Declare(ScriptEventBase source)
        {
            byte* mark = Engine.MarkScratch();
            try
            {
                ScriptServices.DeclareEvent(Outgoing.Text(source.Declaration));
                source.Declaration = null;
            }
            finally
            {
                Scratch.Release(mark);
            }
        }

        /// <summary>The name, on the scratch stack, of an event that the runtime knows.</summary>
        internal static SharedText NameOf(ScriptEventBase source)
        {
            if (source.Declaration != null)
                Declare(source);
            return Outgoing.Text(source.Name);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static void Emit(ScriptEventBase source, EventArguments arguments)
        {
            try
            {
                // Listing a script's defaults must not run the game.
                bool isForReal =
                    Engine.Shared->DefaultsMode == DefaultsMode.Off || ScriptFrames.IsInStaticConstructor();
                if (isForReal && !Rehearsal.IsOn)
                    ScriptServices.EmitEvent(NameOf(source), arguments.Values);
            }
            finally
            {
                Scratch.Release(arguments.Values.Start);
            }
        }

        /// <summary>
        /// The running coroutine is about to end its step, and is resumed after the next emit.
        /// </summary>
        internal static void BeginWait(ScriptEventBase source) =>
            ScriptServices.BeginEventWait(NameOf(source));

        internal static void EndWait(ScriptEventBase source)
        {
            byte* mark = Scratch.Mark;
            ScriptServices.EndEventWait(NameOf(source));
            Scratch.Release(mark);
        }
    }
}
