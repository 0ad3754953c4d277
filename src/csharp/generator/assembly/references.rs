//! How the bindings name the types of other assemblies: the class library's, and ScriptCore's.

use super::BindingsEmitter;
use crate::csharp::ecma::{AssemblyBuilder, IlType, MetadataToken};
use crate::csharp::embedded;
use crate::csharp::generator::types::CSharpType;

// The tokens of the public keys that the class library is signed with, and its major version.
const ECMA_KEY: [u8; 8] = [0xb7, 0x7a, 0x5c, 0x56, 0x19, 0x34, 0xe0, 0x89];
const MICROSOFT_KEY: [u8; 8] = [0xb0, 0x3f, 0x5f, 0x7f, 0x11, 0xd5, 0x0a, 0x3a];
const LIBRARY_VERSION: u16 = 4;

pub struct ReferencedAssemblies {
    /// .NET has one too, which forwards to its own libraries.
    mscorlib: MetadataToken,
    core: MetadataToken,
    /// .NET's `System.Runtime`, once something has needed it.
    system_runtime: Option<MetadataToken>,
}

impl ReferencedAssemblies {
    pub fn add_to(assembly: &mut AssemblyBuilder) -> Self {
        let mscorlib = assembly.refer_to_assembly("mscorlib", LIBRARY_VERSION, &ECMA_KEY);
        let core = assembly.refer_to_assembly(embedded::CORE_NAME, 0, &[]);
        Self { mscorlib, core, system_runtime: None }
    }
}

fn generic_name(name: &str, arguments: &[IlType]) -> String {
    if arguments.is_empty() { name.into() } else { format!("{name}`{}", arguments.len()) }
}

fn instantiate(open: IlType, arguments: Vec<IlType>) -> IlType {
    if arguments.is_empty() { open } else { IlType::Generic(Box::new(open), arguments) }
}

impl BindingsEmitter<'_> {
    /// A type below the namespace `System`.
    pub(super) fn system_type(&mut self, name: &str) -> MetadataToken {
        self.assembly.refer_to_type(self.referenced.mscorlib, &format!("System.{name}"))
    }

    /// The same for a type that only .NET has. Its mscorlib forwards no more than the types of the old .NET Framework.
    pub(super) fn dotnet_type(&mut self, name: &str) -> MetadataToken {
        let library = match self.referenced.system_runtime {
            Some(library) => library,
            None => self.assembly.refer_to_assembly("System.Runtime", LIBRARY_VERSION, &MICROSOFT_KEY),
        };
        self.referenced.system_runtime = Some(library);
        self.assembly.refer_to_type(library, &format!("System.{name}"))
    }

    /// A type of ScriptCore, below the namespace `Plait`.
    pub(super) fn core_type(&mut self, name: &str) -> MetadataToken {
        self.assembly.refer_to_type(self.referenced.core, &format!("Plait.{name}"))
    }

    /// A pointer to ScriptCore's form of a `plait_value`.
    pub(super) fn value_pointer(&mut self) -> IlType {
        IlType::Pointer(Box::new(IlType::Struct(self.core_type("Hosting.Value"))))
    }

    pub(super) fn system_class(&mut self, name: &str) -> IlType {
        IlType::Class(self.system_type(name))
    }

    /// `name` has no count of type parameters. With no arguments, it is the class that has none.
    pub(super) fn generic_system_class(&mut self, name: &str, arguments: Vec<IlType>) -> IlType {
        instantiate(self.system_class(&generic_name(name, &arguments)), arguments)
    }

    pub(super) fn generic_core_class(&mut self, name: &str, arguments: Vec<IlType>) -> IlType {
        instantiate(IlType::Class(self.core_type(&generic_name(name, &arguments))), arguments)
    }

    /// A value type as an instruction such as `box` names it.
    pub(super) fn boxed_type(&mut self, ty: &IlType) -> MetadataToken {
        self.system_type(match ty {
            IlType::Bool => "Boolean",
            IlType::I8 => "SByte",
            IlType::U8 => "Byte",
            IlType::I16 => "Int16",
            IlType::U16 => "UInt16",
            IlType::I32 => "Int32",
            IlType::U32 => "UInt32",
            IlType::I64 => "Int64",
            IlType::U64 => "UInt64",
            IlType::F32 => "Single",
            IlType::F64 => "Double",
            _ => return self.assembly.token_of(ty),
        })
    }

    pub(super) fn type_token(&mut self, ty: &CSharpType) -> MetadataToken {
        let ty = self.il_type(ty);
        self.assembly.token_of(&ty)
    }

    pub(super) fn il_type(&mut self, ty: &CSharpType) -> IlType {
        let arguments: Vec<_> = ty.type_arguments().iter().map(|argument| self.il_type(argument)).collect();
        match ty {
            CSharpType::Void => IlType::Void,
            CSharpType::Bool => IlType::Bool,
            CSharpType::SByte => IlType::I8,
            CSharpType::Byte => IlType::U8,
            CSharpType::Short => IlType::I16,
            CSharpType::UShort => IlType::U16,
            CSharpType::Int => IlType::I32,
            CSharpType::UInt => IlType::U32,
            CSharpType::Long => IlType::I64,
            CSharpType::ULong => IlType::U64,
            CSharpType::Float => IlType::F32,
            CSharpType::Double => IlType::F64,
            CSharpType::String => IlType::String,
            CSharpType::Object => IlType::Object,
            CSharpType::Vector(name) => IlType::Struct(self.core_type(name)),
            CSharpType::Entity => IlType::Class(self.core_type("Entity")),
            CSharpType::Function => IlType::Class(self.core_type("Function")),
            CSharpType::Enum(name) | CSharpType::Struct(name) => IlType::Struct(self.class_tokens[name]),
            CSharpType::EngineClass(name) => IlType::Class(self.class_tokens[name]),
            CSharpType::FixedArray(name) => IlType::Struct(self.array_tokens[name]),
            CSharpType::Enumerable => self.system_class("Collections.IEnumerable"),
            CSharpType::Dictionary => self.system_class("Collections.IDictionary"),
            CSharpType::Delegate => self.system_class("Delegate"),
            CSharpType::Action => self.system_class("Action"),
            CSharpType::ObjectList => {
                self.generic_system_class("Collections.Generic.List", vec![IlType::Object])
            }
            CSharpType::ObjectMap => {
                self.generic_system_class("Collections.Generic.Dictionary", vec![IlType::Object; 2])
            }
            CSharpType::Array(element) => IlType::Array(Box::new(self.il_type(element))),
            CSharpType::Nullable(_) => instantiate(IlType::Struct(self.system_type("Nullable`1")), arguments),
            CSharpType::Tuple(_) => instantiate(
                IlType::Struct(self.system_type(&generic_name("ValueTuple", &arguments))),
                arguments,
            ),
            CSharpType::Sequence(_) => {
                self.generic_system_class("Collections.Generic.IEnumerable", arguments)
            }
            CSharpType::Task(_) => self.generic_system_class("Threading.Tasks.Task", arguments),
            CSharpType::EngineBuffer(_) => self.generic_core_class("EngineBuffer", arguments),
            CSharpType::EngineArray(_) => self.generic_core_class("EngineArray", arguments),
            CSharpType::ScriptEvent(_) => self.generic_core_class("ScriptEvent", arguments),
        }
    }
}
