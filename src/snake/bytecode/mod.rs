//! Bytecode: the contract between Snake's front end and its optimizer.
//!
//! A [`Program`] is one linked script. It is two-address code over named variables, with a stack for arguments.
//!
//! * Each call has its own locals, its own `_RetVal` and its own stack. Locals that are not parameters start as
//!   the int 0, `_RetVal` as `null`, and the stack empty. Popping an empty stack is a run-time error, and what
//!   is left on it is dropped on return. In compiled source the depth is the same on every path.
//! * Each instance has its own globals, set in order from their [`Initial`] values.
//! * Operands are read left to right, and the destination is written last.
//!
//! Every program that leaves the driver has been verified: operands fit their instruction's [`Role`]s, indices
//! and labels are in range, [`limits`] hold, and no function runs off its end. Types and stack depth are checked
//! as the program runs.

mod annotations;
mod builtin;
mod debug_info;
mod declarations;
mod decode;
mod encode;
mod format;
mod format_spec;
mod instruction;
pub mod limits;
mod literal;
mod method_hints;
mod opcode;
mod program;
mod value_type;
mod verify;

pub use annotations::{Annotation, AnnotationMeaning, Annotations};
pub use builtin::Builtin;
pub use debug_info::{DebugLocal, LocalRole, LocalStorage, Position};
pub use declarations::{
    Class, DEFAULTS_METHOD, EmbeddedModule, Enumeration, Extern, INIT_METHOD, ModuleImport, is_module_path,
    is_private,
};
pub use decode::{decode, decode_code};
pub use encode::{encode, encode_code};
pub use format::{HEADER_BYTES, MAGIC, VERSION, seal};
pub use format_spec::{Alignment, FormatSpec, Notation, check_format};
pub use instruction::{Atom, Instruction, Operand, PROPERTY_MEMBER};
pub use literal::{Constant, Literal};
pub use opcode::{Opcode, Role};
pub use program::{Function, FunctionForm, FunctionKind, Global, Import, Initial, Program, describe_counts};
pub use value_type::{BASIC_TYPES, LIBRARY_CLASSES, ValueType};
pub use verify::{check_structure, verify};
