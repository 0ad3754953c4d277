using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>One of ScriptCore's classes, for the module being rewritten to call.</summary>
    sealed class CoreClass
    {
        readonly ModuleDefinition module;
        readonly TypeDefinition type;
        readonly Dictionary<MethodDefinition, MethodReference> imported =
            new Dictionary<MethodDefinition, MethodReference>();

        internal CoreClass(ModuleDefinition module, ModuleDefinition core, string name)
        {
            this.module = module;
            type = core.GetType("Plait.Hosting." + name);
        }

        internal IEnumerable<MethodDefinition> Overloads(string name) =>
            type.Methods.Where(method => method.IsPublic && method.Name == name);

        internal MethodReference Import(MethodDefinition method)
        {
            if (!imported.TryGetValue(method, out MethodReference reference))
            {
                reference = module.ImportReference(method);
                imported[method] = reference;
            }
            return reference;
        }

        MethodReference Import(string name) => Import(Overloads(name).First());

        internal Instruction Call(string name) => Instruction.Create(OpCodes.Call, Import(name));

        /// <summary>A call of a generic method that has one type parameter.</summary>
        internal Instruction Call(string name, TypeReference argument)
        {
            var method = new GenericInstanceMethod(Import(name));
            method.GenericArguments.Add(argument);
            return Instruction.Create(OpCodes.Call, method);
        }
    }
}
