using System;
using System.Collections.Generic;

namespace Plait.Weaving
{
    /// <summary>
    /// A source file with no comments or spaces, in which the text of a method can be found.
    /// </summary>
    sealed class SourceTokens
    {
        readonly List<string> tokens = new List<string>();

        /// <summary>Where each token starts in the text, and where each line does.</summary>
        readonly List<int> starts = new List<int>();
        readonly List<int> lineStarts = new List<int> { 0 };

        internal SourceTokens(string text)
        {
            text = text.TrimStart('\ufeff').Replace("\r\n", "\n");
            for (int start = 0, end; start < text.Length; start = end)
            {
                end = SourceScanner.EndOfBlank(text, start);
                if (end > start)
                    continue;
                end = SourceScanner.EndOfToken(text, start);
                tokens.Add(text.Substring(start, end - start));
                starts.Add(start);
            }
            for (int at = text.IndexOf('\n'); at >= 0; at = text.IndexOf('\n', at + 1))
                lineStarts.Add(at + 1);
        }

        /// <summary>
        /// The parameters and the body of the innermost method that has a name and includes a place; or null.
        /// Lines and columns count from 1.
        /// </summary>
        internal List<string> OfMethod(string name, int line, int column)
        {
            if (line < 1 || line > lineStarts.Count)
                return null;
            int found = starts.BinarySearch(lineStarts[line - 1] + Math.Max(column - 1, 0));
            int place = Math.Min(found < 0 ? ~found : found, tokens.Count - 1);

            for (int head = place; head >= 0; head--)
            {
                int body = tokens[head] == name ? BodyAfter(head) : -1;
                int end = body < 0 ? -1 : EndOfGroup(body, "{", "}");
                if (end >= place)
                    return tokens.GetRange(head + 1, end - head);
            }
            return null;
        }

        /// <summary>Where the body starts of the method that a word names, or -1 if it names none.</summary>
        int BodyAfter(int name)
        {
            int next = name + 1;
            if (At(next) == "<")
                next = EndOfGroup(next, "<", ">") + 1;
            if (next > name && At(next) == "(")
                next = EndOfGroup(next, "(", ")") + 1;
            if (next > name && At(next) == "where")
                next = tokens.IndexOf("{", next);
            return next > name && At(next) == "{" ? next : -1;
        }

        /// <summary>The bracket that closes one, or -1.</summary>
        int EndOfGroup(int start, string opening, string closing)
        {
            int depth = 0;
            for (int i = start; i < tokens.Count; i++)
            {
                depth += tokens[i] == opening ? 1 : 0;
                depth -= tokens[i] == closing ? 1 : 0;
                if (depth == 0)
                    return i;
            }
            return -1;
        }

        string At(int index) => index < tokens.Count ? tokens[index] : null;
    }
}
