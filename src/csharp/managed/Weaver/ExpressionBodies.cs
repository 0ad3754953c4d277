using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Gives a line to each member whose body is <c>=&gt; expression</c>. Mono's compiler gives those none,
    /// so they are looked for in the sources.
    /// </summary>
    sealed class ExpressionBodies
    {
        static readonly string[] TypeKeywords = { "class", "struct", "interface" };

        /// <summary>A member, or an accessor, that has such a body.</summary>
        sealed class Declaration
        {
            /// <summary>
            /// Those before the arrow and outside brackets. The member's name is among them.
            /// </summary>
            internal List<string> Words;
            internal Document Document;
            internal int Line;
        }

        /// <summary>What is between one pair of braces.</summary>
        sealed class Block
        {
            /// <summary>The type whose members or accessors these are, or null for any other block.</summary>
            internal string TypeName;

            /// <summary>The words of the property, if these are its accessors.</summary>
            internal List<string> OuterWords = new List<string>();

            /// <summary>Those of the declaration that is being read.</summary>
            internal List<string> Words = new List<string>();

            /// <summary>Whether that has come to its initializer or its body.</summary>
            internal bool IsInExpression;
            internal int OpenBrackets;
        }

        /// <summary>Comments, directives and literals are tokens, so that nothing in them is one.</summary>
        readonly Regex tokens = new Regex(
            @"//.*|/\*[\s\S]*?\*/|#.*|@""(?:[^""]|"""")*""|""(?:\\.|[^""\\\n])*""|'(?:\\.|[^'\\\n])*'"
                + @"|(?<word>\w+)|=>|[=!<>]=|[={}()\[\];\n]"
        );

        /// <summary>By the type's own name, in the order of the sources.</summary>
        readonly Dictionary<string, List<Declaration>> declarations =
            new Dictionary<string, List<Declaration>>();

        internal static void GiveLines(ModuleDefinition module, string[] paths, string[] texts)
        {
            List<MethodDefinition> methods = Metadata.MethodsOf(module).FindAll(MayBeOne);
            if (methods.Count == 0)
                return;

            var found = new ExpressionBodies();
            for (int i = 0; i < texts.Length; i++)
            {
                if (texts[i].Contains("=>"))
                    found.Read(texts[i], new Document(paths[i]));
            }
            // A constructor's word is its type's name, which other members may have as their result.
            foreach (MethodDefinition method in methods.OrderBy(method => method.IsConstructor))
                found.GiveLine(method);
        }

        static bool MayBeOne(MethodDefinition method) =>
            !method.DebugInformation.HasSequencePoints
            && !method.IsGenerated()
            && !method.DeclaringType.IsGenerated()
            && !IsAutomaticAccessor(method);

        static bool IsAutomaticAccessor(MethodDefinition method) =>
            method.IsSpecialName
            && method.Body.Instructions.Any(each =>
                (each.Operand as FieldReference)?.Name == "<" + WordFor(method) + ">k__BackingField"
            );

        void Read(string text, Document document)
        {
            var outerBlocks = new Stack<Block>();
            var block = new Block();
            int line = 1;
            for (Match match = tokens.Match(text); match.Success; match = match.NextMatch())
            {
                string token = match.Value;
                line += token.Count(character => character == '\n');
                bool isInHead = block.OpenBrackets == 0 && !block.IsInExpression;

                if (token == "{")
                {
                    outerBlocks.Push(block);
                    block = isInHead ? BlockAfterHead(block) : new Block();
                }
                else if (token == "}" && outerBlocks.Count > 0)
                {
                    block = outerBlocks.Pop();
                    if (!block.IsInExpression)
                        block.Words.Clear();
                }
                else if (token == "(" || token == "[")
                {
                    block.OpenBrackets++;
                }
                else if (token == ")" || token == "]")
                {
                    block.OpenBrackets--;
                }
                else if (token == ";")
                {
                    block.IsInExpression = false;
                    block.Words.Clear();
                }
                else if (isInHead && match.Groups["word"].Success)
                {
                    block.Words.Add(token);
                }
                else if (isInHead && (token == "=" || token == "=>"))
                {
                    block.IsInExpression = true;
                    if (token == "=>" && block.TypeName != null)
                        Add(block, document, line);
                }
            }
        }

        /// <summary>
        /// The block of a type, or of a member. A method's is read as if it had accessors, which finds none.
        /// </summary>
        static Block BlockAfterHead(Block outer)
        {
            List<string> head = outer.Words.TakeWhile(word => word != "where").ToList();
            int keyword = head.FindIndex(TypeKeywords.Contains);
            if (keyword >= 0 && keyword + 1 < head.Count)
                return new Block { TypeName = head[keyword + 1] };

            bool isOfMember = outer.OuterWords.Count == 0;
            return isOfMember ? new Block { TypeName = outer.TypeName, OuterWords = head } : new Block();
        }

        void Add(Block block, Document document, int line)
        {
            if (!declarations.ContainsKey(block.TypeName))
                declarations[block.TypeName] = new List<Declaration>();
            List<string> words = block.OuterWords.Concat(block.Words).ToList();
            declarations[block.TypeName]
                .Add(
                    new Declaration
                    {
                        Words = words,
                        Document = document,
                        Line = line,
                    }
                );
        }

        /// <summary>Overloads are compiled in the order in which they were written.</summary>
        void GiveLine(MethodDefinition method)
        {
            if (!declarations.TryGetValue(TypeNameOf(method), out List<Declaration> unused))
                return;
            string word = WordFor(method);
            Declaration declaration = unused.Find(each => each.Words.Contains(word));
            if (declaration == null)
                return;

            unused.Remove(declaration);
            var point = new SequencePoint(method.Body.Instructions[0], declaration.Document)
            {
                StartLine = declaration.Line,
                EndLine = declaration.Line,
                StartColumn = 1,
                EndColumn = 2,
            };
            method.DebugInformation.SequencePoints.Add(point);
        }

        static string TypeNameOf(MethodDefinition method) => method.DeclaringType.Name.Split('`')[0];

        /// <summary>The word by which the source names a method.</summary>
        static string WordFor(MethodDefinition method)
        {
            if (method.IsConstructor || method.Name == "Finalize")
                return TypeNameOf(method);
            // That of an explicit implementation has the interface's name before it.
            string name = method.Name.Split('.').Last();
            if (!method.IsSpecialName)
                return name;
            if (name.StartsWith("op_"))
                return "operator";
            string property = name.Substring(name.IndexOf('_') + 1);
            bool isIndexer = method.Parameters.Count > (method.IsGetter ? 0 : 1);
            return isIndexer ? "this" : property;
        }
    }
}
