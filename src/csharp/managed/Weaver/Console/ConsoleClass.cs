using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Code from a console is compiled as a method of a class that extends the script, so that it can name
    /// the script's members. No instance is of that class. So this makes each of its methods a static one
    /// that takes the script for its first parameter, and puts the script's type wherever the type of
    /// <c>this</c> is used.
    /// </summary>
    sealed class ConsoleClass
    {
        const string EntryName = "__Evaluate";
        const string AccessAttributeName = "System.Runtime.CompilerServices.IgnoresAccessChecksToAttribute";

        readonly TypeDefinition console;
        readonly TypeReference script;

        ConsoleClass(TypeDefinition console)
        {
            this.console = console;
            script = console.BaseType;
        }

        internal static void Rewrite(ModuleDefinition module)
        {
            var pass = new ConsoleClass(
                module.Types.First(type => type.Methods.Any(method => method.Name == EntryName))
            );
            foreach (TypeDefinition type in module.GetTypes())
                pass.RetypeMembers(type);
            pass.MakeStatic();
            IgnoreAccessChecks(module);
        }

        /// <summary>
        /// The real members are still private. This is how .NET is told to allow them. Mono does that for any
        /// assembly which was compiled with <c>-unsafe</c>.
        /// </summary>
        static void IgnoreAccessChecks(ModuleDefinition module)
        {
            MethodDefinition constructor = module.GetType(AccessAttributeName).Methods.Single();
            foreach (AssemblyNameReference other in module.AssemblyReferences)
            {
                var attribute = new CustomAttribute(constructor);
                attribute.ConstructorArguments.Add(
                    new CustomAttributeArgument(module.TypeSystem.String, other.Name)
                );
                module.Assembly.CustomAttributes.Add(attribute);
            }
        }

        void MakeStatic()
        {
            console.BaseType = console.Module.TypeSystem.Object;
            foreach (MethodDefinition method in console.Methods.Where(method => method.HasThis).ToList())
            {
                if (method.IsConstructor)
                {
                    console.Methods.Remove(method);
                    continue;
                }
                // Each argument keeps its number, and a delegate closes over the first as it would over
                // `this`.
                method.IsStatic = true;
                method.HasThis = false;
                method.Parameters.Insert(
                    0,
                    new ParameterDefinition("self", ParameterAttributes.None, script)
                );
            }
        }

        void RetypeMembers(TypeDefinition type)
        {
            foreach (InterfaceImplementation implemented in type.Interfaces)
                Retype(implemented.InterfaceType);
            foreach (FieldDefinition field in type.Fields)
                RetypeMember(field);
            foreach (MethodDefinition method in type.Methods)
            {
                RetypeMember(method);
                foreach (MethodReference overridden in method.Overrides)
                    RetypeMember(overridden);
                if (method.HasBody)
                    RetypeCode(method.Body);
            }
        }

        void RetypeCode(MethodBody body)
        {
            foreach (VariableDefinition variable in body.Variables)
                variable.VariableType = Retype(variable.VariableType);
            foreach (Instruction instruction in body.Instructions)
            {
                if (instruction.Operand is TypeReference type)
                    instruction.Operand = Retype(type);
                else if (instruction.Operand is MemberReference member)
                    RetypeMember(member);
                if (instruction.OpCode == OpCodes.Callvirt && instruction.Callee().DeclaringType == console)
                    instruction.OpCode = OpCodes.Call;
            }
        }

        void RetypeMember(MemberReference member)
        {
            if (member is GenericInstanceMethod instance)
            {
                RetypeEach(instance.GenericArguments);
                member = instance.ElementMethod;
            }
            if (member.DeclaringType is TypeSpecification)
                member.DeclaringType = Retype(member.DeclaringType);

            if (member is FieldReference field)
            {
                field.FieldType = Retype(field.FieldType);
                return;
            }
            var method = (MethodReference)member;
            method.ReturnType = Retype(method.ReturnType);
            foreach (ParameterDefinition parameter in method.Parameters)
                parameter.ParameterType = Retype(parameter.ParameterType);
        }

        /// <summary>A generic type is changed in place.</summary>
        TypeReference Retype(TypeReference type)
        {
            if (type is GenericInstanceType generic)
                RetypeEach(generic.GenericArguments);
            if (type is ByReferenceType reference)
                return new ByReferenceType(Retype(reference.ElementType));
            if (type is ArrayType array)
            {
                TypeReference element = Retype(array.ElementType);
                return element == array.ElementType ? array : new ArrayType(element, array.Rank);
            }
            return type == console ? script : type;
        }

        void RetypeEach(IList<TypeReference> types)
        {
            for (int i = 0; i < types.Count; i++)
                types[i] = Retype(types[i]);
        }
    }
}
