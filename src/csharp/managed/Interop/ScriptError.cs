namespace Plait.Hosting
{
    /// <summary>An error with its place, on its way to the runtime.</summary>
    sealed class ScriptError
    {
        internal Status Status;
        internal string Message;
        internal string File = "";

        /// <summary>0 when unknown.</summary>
        internal long Line;
        internal string Traceback = "";

        /// <summary>The record's texts are on the scratch stack.</summary>
        internal ErrorRecord ToRecord() =>
            new ErrorRecord
            {
                Status = (uint)Status,
                Line = (uint)Line,
                Message = Outgoing.Text(Message),
                File = Outgoing.Text(File),
                Traceback = Outgoing.Text(Traceback),
            };
    }
}
