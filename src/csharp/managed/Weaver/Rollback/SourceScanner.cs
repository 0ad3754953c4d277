using System;

namespace Plait.Weaving
{
    /// <summary>
    /// Finds where the tokens of C# end: words, literals and single marks. Every reload scans each file that
    /// has an iterator, for which a regular expression is many times too slow.
    /// </summary>
    static class SourceScanner
    {
        /// <summary>The directives that change nothing in the code.</summary>
        static readonly string[] IdleDirectives = { "region", "endregion", "pragma", "nullable" };

        /// <summary>The end of the space or the comment at a place, or that place if there is none.</summary>
        internal static int EndOfBlank(string text, int start)
        {
            char first = text[start];
            if (char.IsWhiteSpace(first))
                return start + 1;
            if (first == '/' && Has(text, start, "/*"))
                return EndOf(text, start + 2, "*/");
            bool isLine =
                first == '/' ? Has(text, start, "//") : first == '#' && IsIdleDirective(text, start + 1);
            return isLine ? EndOf(text, start, "\n") : start;
        }

        static bool IsIdleDirective(string text, int afterMark)
        {
            int name = afterMark;
            while (name < text.Length && (text[name] == ' ' || text[name] == '\t'))
                name++;
            return Array.Exists(IdleDirectives, directive => Has(text, name, directive));
        }

        internal static int EndOfToken(string text, int start)
        {
            char first = text[start];
            if (first == '@' && (Has(text, start, "@\"") || Has(text, start, "@$\"")))
                return EndOfVerbatim(text, text.IndexOf('"', start) + 1);
            if (first == '"' && Has(text, start, "\"\"\""))
                return EndOfRaw(text, start);
            if (first == '"' || first == '\'')
                return EndOfQuoted(text, start);

            int end = start;
            while (end < text.Length && (char.IsLetterOrDigit(text[end]) || text[end] == '_'))
                end++;
            return Math.Max(end, start + 1);
        }

        static int EndOfVerbatim(string text, int contents)
        {
            int end = EndOf(text, contents, "\"");
            while (Has(text, end, "\""))
                end = EndOf(text, end + 1, "\"");
            return end;
        }

        static int EndOfRaw(string text, int start)
        {
            int contents = start;
            while (Has(text, contents, "\""))
                contents++;
            return EndOf(text, contents, text.Substring(start, contents - start));
        }

        /// <summary>A quote that its line does not close is a mark by itself.</summary>
        static int EndOfQuoted(string text, int start)
        {
            for (int at = start + 1; at < text.Length && text[at] != '\n'; at++)
            {
                if (text[at] == text[start])
                    return at + 1;
                if (text[at] == '\\')
                    at++;
            }
            return start + 1;
        }

        /// <summary>The place after the next such closing, or the text's end.</summary>
        static int EndOf(string text, int start, string closing)
        {
            int found = text.IndexOf(closing, start, StringComparison.Ordinal);
            return found < 0 ? text.Length : found + closing.Length;
        }

        static bool Has(string text, int start, string part) =>
            string.CompareOrdinal(text, start, part, 0, part.Length) == 0;
    }
}
