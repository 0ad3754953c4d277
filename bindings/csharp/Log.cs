using Plait.Hosting;

namespace Plait
{
    /// <summary>
    /// Writes to the engine's log handler. Unlike the rest of the engine, it may be used from any thread.
    /// </summary>
    public static class Log
    {
        public static void Debug(object message) => ScriptCalls.Log(LogLevel.Debug, message);

        public static void Info(object message) => ScriptCalls.Log(LogLevel.Info, message);

        public static void Warn(object message) => ScriptCalls.Log(LogLevel.Warning, message);

        public static void Error(object message) => ScriptCalls.Log(LogLevel.Error, message);
    }
}
