//! The instructions of one method.

use super::signature::Ty;
use super::tables::Token;

/// The instructions in use, under their names in the standard. Those above 0xff take two bytes.
#[derive(Clone, Copy)]
pub enum Op {
    Pop = 0x26,
    Call = 0x28,
    Calli = 0x29,
    Ret = 0x2a,
    Br = 0x38,
    Brtrue = 0x3a,
    Beq = 0x3b,
    BneUn = 0x40,
    BltUn = 0x44,
    LdindI1 = 0x46,
    LdindU1 = 0x47,
    LdindI2 = 0x48,
    LdindU2 = 0x49,
    LdindI4 = 0x4a,
    LdindI8 = 0x4c,
    LdindI = 0x4d,
    LdindR4 = 0x4e,
    LdindR8 = 0x4f,
    StindI1 = 0x52,
    StindI2 = 0x53,
    StindI4 = 0x54,
    StindI8 = 0x55,
    StindR4 = 0x56,
    StindR8 = 0x57,
    Add = 0x58,
    Sub = 0x59,

    Ldobj = 0x71,
    Newobj = 0x73,
    Throw = 0x7a,
    Ldfld = 0x7b,
    Stfld = 0x7d,
    Stobj = 0x81,
    Box = 0x8c,
    ConvI = 0xd3,
    StindI = 0xdf,
    ConvU = 0xe0,
    CgtUn = 0xfe03,
    Ldarg = 0xfe09,
    Ldloc = 0xfe0c,
    Ldloca = 0xfe0d,
    Stloc = 0xfe0e,
}

#[derive(Clone, Copy)]
pub struct Label(usize);

#[derive(Default)]
pub struct Code {
    bytes: Vec<u8>,
    pub(super) locals: Vec<Ty>,
    labels: Vec<usize>,
    /// Where each branch's operand ends, and its target.
    branches: Vec<(usize, Label)>,
}

impl Code {
    pub fn op(&mut self, op: Op) -> &mut Self {
        let [prefix, code] = (op as u16).to_be_bytes();
        self.bytes.extend((prefix != 0).then_some(prefix));
        self.bytes.push(code);
        self
    }

    /// An instruction that names a type, a member or a signature.
    pub fn with(&mut self, op: Op, token: Token) -> &mut Self {
        self.op(op).bytes.extend(token.encode().to_le_bytes());
        self
    }

    /// An instruction that names an argument or a local.
    pub fn var(&mut self, op: Op, index: u16) -> &mut Self {
        self.op(op).bytes.extend(index.to_le_bytes());
        self
    }

    pub fn int(&mut self, value: i32) -> &mut Self {
        self.bytes.push(0x20);
        self.bytes.extend(value.to_le_bytes());
        self
    }

    pub fn float(&mut self, value: f32) -> &mut Self {
        self.bytes.push(0x22);
        self.bytes.extend(value.to_le_bytes());
        self
    }

    pub fn long(&mut self, value: i64) -> &mut Self {
        self.bytes.push(0x21);
        self.bytes.extend(value.to_le_bytes());
        self
    }

    pub fn address(&mut self, address: usize) -> &mut Self {
        self.long(address as i64).op(Op::ConvU)
    }

    /// Adds `bytes` to the address on the stack.
    pub fn offset(&mut self, bytes: usize) -> &mut Self {
        if bytes == 0 { self } else { self.int(bytes as i32).op(Op::Add) }
    }

    pub fn local(&mut self, ty: Ty) -> u16 {
        self.locals.push(ty);
        (self.locals.len() - 1) as u16
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub fn place(&mut self, label: Label) -> &mut Self {
        self.labels[label.0] = self.bytes.len();
        self
    }

    pub fn branch(&mut self, op: Op, target: Label) -> &mut Self {
        self.op(op).bytes.extend([0; 4]);
        self.branches.push((self.bytes.len(), target));
        self
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        for (end, target) in self.branches {
            let distance = self.labels[target.0] as i32 - end as i32;
            self.bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
        }
        self.bytes
    }
}
