//! The interpreter's inner loop: every instruction's shortcut. Whatever a shortcut does not cover, errors
//! included, falls through to `step`, which holds the full meaning.

use super::Vm;
use super::array::Array;
use super::code::{Instruction, Op, REGISTER, flag};
use super::host::HostImport;
use super::map::Map;
use super::operators::{self, divide, remainder};
use super::run::{Activation, Event};
use super::stack::{Frame, link};
use super::string::Str;
use super::table::Key;
use super::value::{Value, load, tag};
use std::hint::cold_path;

impl Vm {
    /// Runs from the stack's next instruction until something needs the outer loop. With `NOTES`, it
    /// records types for the JIT and offers it each call and each turn of a loop.
    ///
    /// # Safety
    /// The stack's innermost frame is that of its next instruction and lies within its capacity, and the
    /// activation's top-level variables are those of an instance of that code's script.
    #[inline(never)]
    #[expect(
        unused_assignments,
        reason = "a pair that ends in `next!` does not look at its last instruction"
    )]
    pub(super) unsafe fn dispatch<const NOTES: bool>(&self, activation: &Activation) -> Event {
        let (stack, control, heap) = (activation.stack, self.control(), &self.memory.heap);
        let mut globals = activation.globals.get();
        let mut ip = stack.position();
        // SAFETY: the linker made every register offset smaller than its frame, every global's offset
        // smaller than the instance's variables, and every jump land in its function, which cannot run
        // off its end. A call checks that the new frame fits. A cache is used only if the map has its
        // shape, and payloads are read as what their tags say.
        unsafe {
            let mut base = stack.start().add(stack.base());
            let end = stack.start().add(stack.capacity().min(activation.stack_size)) as usize;
            loop {
                let mut this = &*ip;
                debug_assert!(
                    base.offset_from_unsigned(stack.start()) + this.function().registers()
                        <= stack.capacity(),
                    "the frame of {} reaches past its stack",
                    this.function().name
                );
                if NOTES {
                    this.raise(flag::EXECUTED);
                }
                macro_rules! register {
                    ($offset:expr) => {{
                        // The function is that of `ip`, since a return writes to its caller's frame.
                        debug_assert!(
                            (($offset / REGISTER) as usize) < (*ip).function().registers(),
                            "a register lies outside the frame of {}",
                            (*ip).function().name
                        );
                        base.byte_add($offset as usize)
                    }};
                }
                /// An operand, as the step's source number `$source`.
                macro_rules! operand {
                    (b) => {
                        load(register!(this.b))
                    };
                    (c) => {
                        load(register!(this.c.get()))
                    };
                    (a) => {
                        load(register!(this.a))
                    };
                    (k) => {
                        load(this.k.as_ptr())
                    };
                    ($which:tt, $source:literal) => {{
                        let value = operand!($which);
                        if NOTES {
                            this.saw_source($source, value);
                        }
                        value
                    }};
                }
                macro_rules! next {
                    () => {{
                        ip = ip.add(1);
                        continue;
                    }};
                }
                macro_rules! give {
                    ($value:expr) => {{
                        let value: Value = $value;
                        if NOTES {
                            this.saw_result(value);
                        }
                        register!(this.a).write(value);
                        next!()
                    }};
                }
                /// Like `give!`, in a pair: the second instruction follows with no dispatch.
                macro_rules! pass_on {
                    ($value:expr) => {{
                        let value: Value = $value;
                        register!(this.a).write(value);
                        ip = ip.add(1);
                        if NOTES {
                            this.saw_result(value);
                            (*ip).raise(flag::EXECUTED);
                        }
                        this = &*ip;
                        value
                    }};
                }
                macro_rules! leave {
                    ($event:expr) => {{
                        stack.set_position(ip, base.offset_from_unsigned(stack.start()));
                        return $event;
                    }};
                }
                /// Goes on at the start of a function or of a loop.
                macro_rules! arrive {
                    () => {{
                        if control.safepoint(1) {
                            cold_path();
                            leave!(Event::Poll)
                        }
                        #[cfg(feature = "jit")]
                        if NOTES && (*ip).is_due() {
                            leave!(Event::Hot)
                        }
                        continue;
                    }};
                }
                macro_rules! jump {
                    () => {{
                        let distance = this.a as i32;
                        ip = ip.byte_offset(distance as isize);
                        if distance <= 0 {
                            arrive!()
                        }
                        continue;
                    }};
                }
                macro_rules! branch {
                    ($answer:expr) => {
                        if ($answer) == this.has(flag::EXPECTS_TRUE) { jump!() } else { next!() }
                    };
                }
                /// Gives two ints to `$ints`, and any other two numbers to `$floats`.
                macro_rules! numbers {
                    ($x:ident $y:ident, $ints:expr, $floats:expr) => {
                        let shared = $x.tag() & $y.tag();
                        if shared & tag::INT != 0 {
                            let ($x, $y) = ($x.bits() as i64, $y.bits() as i64);
                            $ints
                        } else if shared & tag::FLOAT != 0 {
                            let ($x, $y) = (f64::from_bits($x.bits()), f64::from_bits($y.bits()));
                            $floats
                        } else if let (Some($x), Some($y)) = ($x.as_number(), $y.as_number()) {
                            $floats
                        }
                    };
                }
                macro_rules! arithmetic {
                    ($left:tt $operator:tt $right:tt, $ints:expr $(, $vectors:expr)?) => {{
                        let (x, y) = (operand!($left, 0), operand!($right, 1));
                        numbers!(x y, if let Some(int) = $ints(x, y) { give!(Value::int(int)) }, give!(Value::float(x $operator y)));
                        $(if let Some(vector) = $vectors(x, y, |x, y| x $operator y) {
                            give!(vector)
                        })?
                    }};
                }
                macro_rules! divide {
                    ($operator:tt, $ints:expr) => {{
                        if NOTES {
                            this.saw_operand(operand!(c));
                        }
                        arithmetic!(b $operator c, $ints)
                    }};
                }
                macro_rules! bits {
                    ($left:tt $right:tt, $ints:expr) => {
                        if let (Some(x), Some(y)) =
                            (operand!($left, 0).as_int(), operand!($right, 1).as_int())
                        {
                            give!(Value::int($ints(x, y)))
                        }
                    };
                }
                macro_rules! order {
                    ($operator:tt $right:tt) => {{
                        let (x, y) = (operand!(b, 0), operand!($right, 1));
                        numbers!(x y, branch!(x $operator y), branch!(x $operator y));
                    }};
                }
                /// The end of a counting loop: an addition, then a comparison.
                macro_rules! count {
                    ($step:tt, $operator:tt $bound:tt) => {
                        if let (Some(x), Some(y)) = (operand!(b, 0).as_int(), operand!($step, 1).as_int()) {
                            pass_on!(Value::int(x.wrapping_add(y)));
                            order!($operator $bound)
                        } else {
                            arithmetic!(b + $step, |x: i64, y| Some(x.wrapping_add(y)))
                        }
                    };
                }
                /// `global += amount`: three instructions, each of which uses the result of the one before.
                macro_rules! add_to_global {
                    ($amount:tt) => {{
                        let global = globals.byte_add(this.b as usize);
                        let (x, y) = (pass_on!(load(global)), operand!($amount, 1));
                        if NOTES {
                            this.saw_source(0, x);
                        }
                        numbers!(
                            x y,
                            { global.write(pass_on!(Value::int(x.wrapping_add(y)))); next!() },
                            { global.write(pass_on!(Value::float(x + y))); next!() }
                        );
                        continue;
                    }};
                }
                macro_rules! extreme {
                    ($operator:tt) => {{
                        let (first, second) = (operand!(b, 0), operand!(c, 1));
                        let (x, y) = (first, second);
                        let pick = |is_second| if is_second { second } else { first };
                        numbers!(x y, give!(pick(y $operator x)), give!(pick(y $operator x)));
                    }};
                }
                macro_rules! get_index {
                    ($index:tt) => {{
                        let (container, index) = (operand!(b, 0), operand!($index, 1));
                        if let (Some(array), Some(index)) = (container.as_array(), index.as_int()) {
                            if let Some(item) = array.get(index as usize) {
                                give!(item)
                            }
                        } else if let item = self.get_other_item(container, index)
                            && item.head() != 0
                        {
                            give!(item)
                        }
                    }};
                }
                macro_rules! set_index {
                    ($index:tt $value:tt) => {{
                        let (container, index, value) =
                            (operand!(b, 0), operand!($index, 1), operand!($value));
                        if let (Some(array), Some(index)) = (container.as_array(), index.as_int()) {
                            if array.set(heap, index as usize, value) {
                                next!()
                            }
                        } else if container.as_map().is_some_and(|map| self.set_entry(map, index, value)) {
                            next!()
                        }
                    }};
                }
                /// Where a map of the cached shape has the field.
                macro_rules! cached_field {
                    ($container:expr) => {
                        $container
                            .as_map()
                            .filter(|map| map.shape() == this.cache.get())
                            .map(|map| map.slots().values.get().byte_add(this.c.get() as usize))
                    };
                }
                macro_rules! set_field {
                    ($value:tt) => {{
                        let (container, value) = (operand!(b, 0), operand!($value));
                        if let Some(place) = cached_field!(container) {
                            place.write(value);
                            heap.barrier(value);
                            next!()
                        } else if self.set_cached_member(this, container, value) {
                            next!()
                        }
                    }};
                }
                macro_rules! push {
                    ($value:tt) => {
                        if operand!(b, 0)
                            .as_array()
                            .is_some_and(|array| array.try_push(heap, operand!($value)))
                        {
                            give!(Value::NULL)
                        }
                    };
                }
                macro_rules! call_value {
                    ($value:expr, $distance:expr, $arguments:expr) => {{
                        let (value, frame) = ($value, base.byte_add($distance as usize));
                        if let Some(callee) =
                            value.as_function().and_then(|cell| Some(cell.current()?.as_ref()))
                            && callee.parameters() == $arguments
                            && frame as usize + callee.registers() * REGISTER as usize <= end
                        {
                            if NOTES {
                                this.saw_operand(value);
                            }
                            frame.add(callee.parameters()).write(link(ip, $distance));
                            (base, ip) = (frame, callee.code().as_ptr());
                            arrive!()
                        }
                    }};
                }
                macro_rules! give_back {
                    ($value:tt) => {{
                        let (value, link) = (operand!($value), operand!(c));
                        if link.aux() == 0 {
                            if !NOTES && let Some((variables, start)) = self.next_in_round(activation) {
                                (globals, ip) = (variables, start);
                                continue;
                            }
                            base.write(value);
                            return Event::Returned;
                        }
                        base = base.byte_sub(link.aux() as usize);
                        ip = link.bits() as *const Instruction;
                        if NOTES {
                            (*ip).saw_result(value);
                        }
                        register!((*ip).a).write(value);
                        next!()
                    }};
                }
                macro_rules! frame {
                    () => {
                        stack.frame(base.offset_from_unsigned(stack.start()), this.function())
                    };
                }
                /// For the shortcuts that read their step's sources.
                macro_rules! note_sources {
                    () => {
                        if NOTES {
                            this.saw_sources(frame!());
                        }
                    };
                }
                let add = |x: i64, y| Some(x.wrapping_add(y));
                let subtract = |x: i64, y| Some(x.wrapping_sub(y));
                let multiply = |x: i64, y| Some(x.wrapping_mul(y));
                let shift_left = |x: i64, y| x.wrapping_shl(y as u32);
                let shift_right = |x: i64, y| x.wrapping_shr(y as u32);

                match this.op.get() {
                    Op::Slow => {}
                    Op::Move => give!(operand!(b)),
                    Op::MoveK => give!(operand!(k)),
                    Op::GetGlobal => give!(load(globals.byte_add(this.b as usize))),
                    Op::SetGlobal => {
                        let value = operand!(b);
                        globals.byte_add(this.a as usize).write(value);
                        heap.barrier(value);
                        next!()
                    }
                    Op::SetGlobalK => {
                        globals.byte_add(this.a as usize).write(operand!(k));
                        next!()
                    }

                    Op::Add => arithmetic!(b + c, add, operators::zip_vec3),
                    Op::AddK => arithmetic!(b + k, add),
                    Op::KAdd => arithmetic!(k + b, add),
                    Op::Subtract => arithmetic!(b - c, subtract, operators::zip_vec3),
                    Op::SubtractK => arithmetic!(b - k, subtract),
                    Op::KSubtract => arithmetic!(k - b, subtract),
                    Op::Multiply => arithmetic!(b * c, multiply, operators::scale_vec3),
                    Op::MultiplyK => arithmetic!(b * k, multiply, operators::scale_vec3),
                    Op::KMultiply => arithmetic!(k * b, multiply),
                    Op::Divide => divide!(/, divide),
                    Op::DivideK => arithmetic!(b / k, divide),
                    Op::KDivide => arithmetic!(k / b, divide),
                    Op::Remainder => divide!(%, remainder),
                    Op::RemainderK => arithmetic!(b % k, remainder),
                    Op::And => bits!(b c, |x, y| x & y),
                    Op::AndK => bits!(b k, |x, y| x & y),
                    Op::Or => bits!(b c, |x, y| x | y),
                    Op::OrK => bits!(b k, |x, y| x | y),
                    Op::Xor => bits!(b c, |x, y| x ^ y),
                    Op::XorK => bits!(b k, |x, y| x ^ y),
                    Op::ShiftLeft => bits!(b c, shift_left),
                    Op::ShiftLeftK => bits!(b k, shift_left),
                    Op::KShiftLeft => bits!(k b, shift_left),
                    Op::ShiftRight => bits!(b c, shift_right),
                    Op::ShiftRightK => bits!(b k, shift_right),
                    Op::Negate => match operand!(b, 0) {
                        x if x.is(tag::INT) => give!(Value::int((x.bits() as i64).wrapping_neg())),
                        x if x.is(tag::FLOAT) => give!(Value::float(-f64::from_bits(x.bits()))),
                        _ => {}
                    },
                    Op::Concat => {
                        if let Some(text) = self.concat_short(frame!(), &this.step().sources) {
                            give!(text.into())
                        }
                    }

                    Op::AddKThenLess => count!(k, < c),
                    Op::AddKThenLessK => count!(k, < k),
                    Op::AddKThenLessOrEqual => count!(k, <= c),
                    Op::AddThenLess => count!(c, < c),
                    Op::GetGlobalThenLess => {
                        pass_on!(load(globals.byte_add(this.b as usize)));
                        order!(< c)
                    }
                    Op::AddToGlobal => add_to_global!(c),
                    Op::AddKToGlobal => add_to_global!(k),

                    Op::Jump => jump!(),
                    Op::Equal => branch!(operators::equal(operand!(b, 0), operand!(c, 1))),
                    Op::EqualK => branch!(operators::equal(operand!(b, 0), operand!(k, 1))),
                    Op::Less => order!(< c),
                    Op::LessK => order!(< k),
                    Op::LessOrEqual => order!(<= c),
                    Op::LessOrEqualK => order!(<= k),
                    Op::GreaterK => order!(> k),
                    Op::GreaterOrEqualK => order!(>= k),
                    Op::Test => branch!(operand!(b, 0).is_true()),
                    Op::UnlessVector if operand!(b, 0).is(tag::VECTOR) => next!(),
                    Op::UnlessVector => jump!(),
                    Op::Next => {
                        if let (Some(array), Some(index @ 0..)) =
                            (operand!(b, 0).as_array(), operand!(c, 1).as_int())
                        {
                            let Some(item) = array.get(index as usize) else { next!() };
                            if NOTES {
                                this.saw_result(item);
                            }
                            register!(this.c.get())
                                .byte_add(Value::BITS_OFFSET)
                                .cast::<i64>()
                                .write(index + 1);
                            register!(this.cache.get()).write(item);
                            jump!()
                        }
                    }

                    Op::GetIndex => get_index!(c),
                    Op::GetIndexK => get_index!(k),
                    Op::SetIndex => set_index!(c a),
                    Op::SetIndexK => set_index!(k a),
                    Op::SetIndexToK => set_index!(c k),
                    Op::GetField => {
                        let container = operand!(b, 0);
                        if let Some(place) = cached_field!(container) {
                            give!(load(place))
                        }
                        let value = self.get_cached_member(this, container);
                        if value.head() != 0 {
                            give!(value)
                        }
                    }
                    Op::SetField => set_field!(a),
                    Op::SetFieldToK => set_field!(k),
                    Op::NewRecord => {
                        if let Some(map) = self.new_record(this, frame!()) {
                            give!(map.into())
                        }
                    }

                    Op::NewArray => {
                        if let Some(array) = self.new_array(this, frame!()) {
                            give!(array.into())
                        }
                    }
                    Op::Items => match operand!(b, 0) {
                        array if array.is(tag::ARRAY) => give!(array),
                        _ => {}
                    },

                    Op::Call => {
                        let frame = base.byte_add(this.b as usize);
                        if frame as usize + this.c.get() as usize <= end {
                            let callee = operand!(k);
                            let callees_link = base.byte_add(this.cache.get() as usize);
                            callees_link.write(Value::from_words(callee.head(), ip as u64));
                            (base, ip) = (frame, callee.bits() as *const Instruction);
                            arrive!()
                        }
                    }
                    Op::CallValue => call_value!(operand!(c, 0), this.b, this.cache.get() as usize),
                    Op::CallMethod => {
                        let (method, passed) =
                            (self.find_method(this, operand!(b, 0)), &this.step().arguments);
                        if let Some(passed) = passed {
                            call_value!(method, passed.start * REGISTER, passed.len())
                        }
                    }
                    Op::CallHost => {
                        note_sources!();
                        let host = &*(this.k.get().bits() as *const HostImport);
                        match self.call_host(activation.owner.get(), host, frame!(), &this.step().sources) {
                            Ok(result) => give!(result),
                            Err(fault) => leave!(Event::Failed(fault)),
                        }
                    }
                    Op::Return => give_back!(b),
                    Op::ReturnK => give_back!(k),

                    Op::Len => {
                        let value = operand!(b, 0);
                        if let Some(length) =
                            value.as_array().map(Array::len).or_else(|| value.as_str().map(Str::chars))
                        {
                            give!(Value::int(length as i64))
                        }
                    }
                    Op::Push => push!(c),
                    Op::PushK => push!(k),
                    Op::Pop => {
                        if let Some(last) = operand!(b, 0).as_array().and_then(|array| array.pop()) {
                            give!(last)
                        }
                    }
                    Op::Abs => match operand!(b, 0) {
                        x if x.is(tag::INT) => give!(Value::int((x.bits() as i64).wrapping_abs())),
                        x if x.is(tag::FLOAT) => give!(Value::float(f64::from_bits(x.bits()).abs())),
                        _ => {}
                    },
                    Op::Min => extreme!(<),
                    Op::Max => extreme!(>),
                    Op::Sqrt => {
                        if let Some(x) = operand!(b, 0).as_number() {
                            give!(Value::float(x.sqrt()))
                        }
                    }
                    Op::Floor => {
                        if let Some(int) = operand!(b, 0).as_float().and_then(operators::floor) {
                            give!(Value::int(int))
                        }
                    }
                    Op::Builtin => {
                        note_sources!();
                        let result = self.quick_builtin(activation.owner.get(), this.step(), frame!());
                        if result.head() != 0 {
                            give!(result)
                        }
                    }
                    Op::Vec3 => {
                        note_sources!();
                        let (frame, sources) = (frame!(), &this.step().sources);
                        let lane = |index: usize| frame.read(&sources[index]).as_number().map(|x| x as f32);
                        if let (Some(x), Some(y), Some(z)) = (lane(0), lane(1), lane(2)) {
                            give!(Value::vec3([x, y, z]))
                        }
                    }
                }
                match self.step(activation, this, base.offset_from_unsigned(stack.start())) {
                    Event::Next => next!(),
                    Event::Jump => jump!(),
                    event => leave!(event),
                }
            }
        }
    }

    /// An entry of a map or a character of a string, or else `Value::NONE`.
    #[inline(never)]
    fn get_other_item(&self, container: Value, index: Value) -> Value {
        let item = match container.as_str().zip(index.as_int()) {
            Some((text, index)) => self.memory.ascii_character(text, index as usize),
            None => container
                .as_map()
                .zip(Key::of(index))
                .map(|(map, key)| map.get(&self.memory, key).unwrap_or(Value::NULL)),
        };
        item.unwrap_or(Value::NONE)
    }

    /// False if it has done nothing.
    #[inline(never)]
    pub(in crate::snake) fn set_entry(&self, map: Map, key: Value, value: Value) -> bool {
        Key::of(key).is_some_and(|key| map.set(&self.memory, key, value).is_ok())
    }

    #[inline(never)]
    fn new_array(&self, instruction: &Instruction, frame: Frame) -> Option<Array> {
        let sources = &instruction.step().sources[..];
        Array::from_fn(&self.memory.heap, sources.len(), |index| frame.read(&sources[index])).ok()
    }

    #[inline(never)]
    fn new_record(&self, instruction: &Instruction, frame: Frame) -> Option<Map> {
        let sources = &instruction.step().sources[..];
        let value = |slot: usize| frame.read(&sources[slot]);
        // SAFETY: the linker chose the shape for these sources.
        unsafe { Map::record(&self.memory.heap, instruction.cache.get(), sources.len(), value) }.ok()
    }
}
