//! The instructions of one method.

use super::PutBytes;
use super::signature::IlType;
use super::tables::MetadataToken;

/// The instructions in use, under their names in the standard. Those above 0xff take two bytes.
#[derive(Clone, Copy)]
pub enum IlOp {
    Ldnull = 0x14,
    LdcI4 = 0x20,
    LdcI8 = 0x21,
    LdcR4 = 0x22,
    Dup = 0x25,
    Pop = 0x26,
    Call = 0x28,
    Calli = 0x29,
    Ret = 0x2a,
    Br = 0x38,
    Brfalse = 0x39,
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
    Mul = 0x5a,
    And = 0x5f,
    ShrUn = 0x64,
    ConvI4 = 0x69,
    ConvI8 = 0x6a,
    ConvR4 = 0x6b,
    ConvR8 = 0x6c,
    ConvU8 = 0x6e,
    Ldobj = 0x71,
    Ldstr = 0x72,
    Newobj = 0x73,
    Castclass = 0x74,
    Isinst = 0x75,
    Throw = 0x7a,
    Ldfld = 0x7b,
    Stfld = 0x7d,
    Ldsfld = 0x7e,
    Stsfld = 0x80,
    Stobj = 0x81,
    Box = 0x8c,
    Newarr = 0x8d,
    StelemRef = 0xa2,
    Ldelem = 0xa3,
    UnboxAny = 0xa5,
    Ldtoken = 0xd0,
    ConvI = 0xd3,
    StindI = 0xdf,
    ConvU = 0xe0,
    Ceq = 0xfe01,
    CgtUn = 0xfe03,
    Ldarg = 0xfe09,
    Ldarga = 0xfe0a,
    Ldloc = 0xfe0c,
    Ldloca = 0xfe0d,
    Stloc = 0xfe0e,
    Initobj = 0xfe15,
    Cpblk = 0xfe17,
}

/// A place that branches go to.
#[derive(Clone, Copy)]
pub struct IlLabel(usize);

#[derive(Clone, Copy)]
pub struct IlLocal(u16);

/// A branch whose distance is yet to be filled in.
struct PendingBranch {
    /// Where its operand ends, which is what the distance counts from.
    end: usize,
    target: IlLabel,
}

/// The methods that append instructions can be chained, so that one line can be one statement of the code.
#[derive(Default)]
pub struct IlCode {
    bytes: Vec<u8>,
    pub(super) locals: Vec<IlType>,
    label_offsets: Vec<usize>,
    branches: Vec<PendingBranch>,
}

impl IlCode {
    pub fn new_local(&mut self, ty: IlType) -> IlLocal {
        self.locals.push(ty);
        IlLocal((self.locals.len() - 1) as u16)
    }

    pub fn new_label(&mut self) -> IlLabel {
        self.label_offsets.push(0);
        IlLabel(self.label_offsets.len() - 1)
    }

    /// Puts a label before the next instruction.
    pub fn place(&mut self, label: IlLabel) {
        self.label_offsets[label.0] = self.bytes.len();
    }

    /// An instruction with no operand.
    pub fn op(&mut self, op: IlOp) -> &mut Self {
        let [prefix, opcode] = (op as u16).to_be_bytes();
        if prefix != 0 {
            self.bytes.push(prefix);
        }
        self.bytes.push(opcode);
        self
    }

    pub(super) fn op_with_bytes(&mut self, op: IlOp, operand: &[u8]) -> &mut Self {
        self.op(op);
        self.bytes.extend(operand);
        self
    }

    /// An instruction that names a type, a member or a signature.
    pub fn op_with(&mut self, op: IlOp, token: MetadataToken) -> &mut Self {
        self.op_with_bytes(op, &token.encode().to_le_bytes())
    }

    pub fn load_this(&mut self) -> &mut Self {
        self.load_argument(0)
    }

    pub fn load_argument(&mut self, position: usize) -> &mut Self {
        self.op_with_bytes(IlOp::Ldarg, &(position as u16).to_le_bytes())
    }

    pub fn load_argument_address(&mut self, position: usize) -> &mut Self {
        self.op_with_bytes(IlOp::Ldarga, &(position as u16).to_le_bytes())
    }

    pub fn load(&mut self, local: IlLocal) -> &mut Self {
        self.op_with_bytes(IlOp::Ldloc, &local.0.to_le_bytes())
    }

    pub fn load_address_of(&mut self, local: IlLocal) -> &mut Self {
        self.op_with_bytes(IlOp::Ldloca, &local.0.to_le_bytes())
    }

    pub fn store(&mut self, local: IlLocal) -> &mut Self {
        self.op_with_bytes(IlOp::Stloc, &local.0.to_le_bytes())
    }

    pub fn int(&mut self, value: i32) -> &mut Self {
        self.op_with_bytes(IlOp::LdcI4, &value.to_le_bytes())
    }

    pub fn long(&mut self, value: i64) -> &mut Self {
        self.op_with_bytes(IlOp::LdcI8, &value.to_le_bytes())
    }

    pub fn float(&mut self, value: f32) -> &mut Self {
        self.op_with_bytes(IlOp::LdcR4, &value.to_le_bytes())
    }

    /// Loads a constant as wide as an address.
    pub fn native(&mut self, value: usize) -> &mut Self {
        self.long(value as i64).op(IlOp::ConvU)
    }

    /// Adds `bytes` to the address on the stack.
    pub fn offset(&mut self, bytes: usize) -> &mut Self {
        if bytes == 0 { self } else { self.int(bytes as i32).op(IlOp::Add) }
    }

    pub fn branch(&mut self, op: IlOp, target: IlLabel) {
        self.op(op);
        self.bytes.put_u32(0);
        self.branches.push(PendingBranch { end: self.bytes.len(), target });
    }

    /// A loop in which a local goes from 0 up to `end`, which is more than 0.
    pub fn count(&mut self, counter: IlLocal, step: usize, end: usize, body: impl FnOnce(&mut Self)) {
        let start = self.new_label();
        self.int(0).store(counter).place(start);
        body(self);
        self.load(counter).offset(step).store(counter);
        self.load(counter).int(end as i32).branch(IlOp::BltUn, start);
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        for PendingBranch { end, target } in self.branches {
            let distance = self.label_offsets[target.0] as i32 - end as i32;
            self.bytes[end - size_of::<i32>()..end].copy_from_slice(&distance.to_le_bytes());
        }
        self.bytes
    }
}
