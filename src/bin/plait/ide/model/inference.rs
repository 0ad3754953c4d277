//! Works out what an expression holds.
//!
//! The checker speaks only of what is sure, and so knows nothing of an array's items, or of a variable that `OnCreate`
//! sets. An editor has to suggest their members all the same, so this goes further where [`Inference`] allows.

use super::{DeclarationId, EngineSymbol, Form, Inference, Model, Origin, Site, Symbol, Ty};
use crate::ide::{FileId, Kind};
use plait::snake::bytecode::{BASIC_TYPES, Builtin, LIBRARY_CLASSES};
use plait::snake::checker::{type_of_arithmetic, type_of_builtin};
use plait::snake::syntax::ast::{Expression, ExpressionKind, Name, Scalar, TypeNode, UnaryOperator};
use plait::snake::syntax::with_stack;

impl<'a> Model<'a> {
    pub fn type_of(&self, file: FileId, node: &'a Expression<'a>) -> Ty<'a> {
        let key = std::ptr::from_ref(node);
        if let Some(known) = self.types.borrow().get(&key) {
            return known.clone();
        }
        // A value that depends on itself is unknown to itself.
        self.types.borrow_mut().insert(key, Ty::Unknown);
        let ty = with_stack(|| self.infer(file, node));
        self.types.borrow_mut().insert(key, ty.clone());
        ty
    }

    fn infer(&self, file: FileId, node: &'a Expression<'a>) -> Ty<'a> {
        let of = |inner| self.type_of(file, inner);
        match node.kind {
            ExpressionKind::Scalar(Scalar::Int(_)) => Ty::Basic("int"),
            ExpressionKind::Scalar(Scalar::Float(_)) => Ty::Basic("float"),
            ExpressionKind::Scalar(Scalar::String(_)) | ExpressionKind::Text(_) => Ty::Basic("string"),
            ExpressionKind::Scalar(Scalar::Bool(_))
            | ExpressionKind::Unary(UnaryOperator::Not, _)
            | ExpressionKind::Comparison(..)
            | ExpressionKind::And(..)
            | ExpressionKind::Or(..)
            | ExpressionKind::Is(..) => Ty::Basic("bool"),
            ExpressionKind::SelfEntity => Ty::Basic("entity"),
            ExpressionKind::Name(_) | ExpressionKind::Member { .. } => match self.symbol_of(file, node) {
                Some(symbol) => self.type_of_symbol(symbol),
                None => self.object_for_super(file, node).unwrap_or_default(),
            },
            ExpressionKind::Array(items) => self.likely(file, items.iter().copied()).in_array(),
            ExpressionKind::Zeros { .. } => Ty::basic("array"),
            ExpressionKind::Map(entries) => Ty::Record(file, entries),
            ExpressionKind::Function(function) => Ty::Closure(file, function),
            ExpressionKind::Arithmetic(operator, left, right) => {
                Ty::basic(type_of_arithmetic(operator, of(left).basic_name(), of(right).basic_name()))
            }
            ExpressionKind::Coalesce(one, other)
            | ExpressionKind::Conditional { if_true: one, if_false: other, .. } => {
                self.likely(file, [one, other])
            }
            ExpressionKind::Unary(_, inner)
            | ExpressionKind::OptionalChain(inner)
            | ExpressionKind::NullGuard(inner)
            | ExpressionKind::Assign { operator: None, value: inner, .. }
            | ExpressionKind::Error(Some(inner)) => of(inner),
            ExpressionKind::Element { base, index } => match (of(base), index.kind) {
                (whole, ExpressionKind::Scalar(Scalar::String(key))) => self
                    .member_named(&whole, key)
                    .map(|member| self.type_of_symbol(member))
                    .unwrap_or_default(),
                (whole, _) => self.value_in(&whole),
            },
            ExpressionKind::Call { callee, arguments } => self.result_of(file, callee, arguments),
            _ => Ty::Unknown,
        }
    }

    /// The first type that is known among those of some values, where a guess will do.
    fn likely(&self, file: FileId, values: impl IntoIterator<Item = &'a Expression<'a>>) -> Ty<'a> {
        let values = values.into_iter().filter(|_| self.inference == Inference::Likely);
        values.map(|value| self.type_of(file, value)).find(Ty::is_known).unwrap_or_default()
    }

    /// That of an array's items, or of a map's values.
    fn value_in(&self, whole: &Ty<'a>) -> Ty<'a> {
        match *whole {
            Ty::Record(file, entries) => self.likely(file, entries.iter().map(|entry| entry.value)),
            _ => whole.item(),
        }
    }

    fn object_for_super(&self, file: FileId, node: &Expression) -> Option<Ty<'a>> {
        let ExpressionKind::Name(Name { text: "super", .. }) = node.kind else { return None };
        let mut declarations = self.file(file).outline.declarations.iter();
        let index = declarations.position(|it| it.kind == Kind::Class && it.span.contains(node.span))?;
        self.base_of(DeclarationId { file, index }).map(Ty::Object)
    }

    pub fn type_of_symbol(&self, symbol: Symbol<'a>) -> Ty<'a> {
        match symbol {
            Symbol::Declared(id) => {
                if let Some(known) = self.declared_types.borrow().get(&id) {
                    return known.clone();
                }
                self.declared_types.borrow_mut().insert(id, Ty::Unknown);
                let ty = self.type_of_declaration(id);
                self.declared_types.borrow_mut().insert(id, ty.clone());
                ty
            }
            Symbol::Key(file, entry) => self.likely(file, [entry.value]),
            Symbol::Engine(EngineSymbol::Function(_) | EngineSymbol::Struct(_)) => Ty::Function(symbol),
            Symbol::Engine(declared) => declared.value_type().as_ref().map(Ty::of_engine).unwrap_or_default(),
            Symbol::Builtin(_) | Symbol::Library(_) => Ty::Function(symbol),
            Symbol::BuiltinConstant(name) => Ty::Basic(if name.ends_with("INT") { "int" } else { "float" }),
            Symbol::Lane(_) => Ty::Basic("float"),
            Symbol::Module(_) | Symbol::Compiled(..) => Ty::Unknown,
        }
    }

    fn type_of_declaration(&self, id: DeclarationId) -> Ty<'a> {
        let declaration = self.declaration(id);
        match declaration.form {
            Form::Function(_) | Form::Class(_) => Ty::Function(Symbol::Declared(id)),
            Form::Enum | Form::Alias(_) => Ty::Unknown,
            Form::This(index) => Ty::Object(DeclarationId { index, ..id }),
            _ if declaration.kind == Kind::EnumMember => self.parent_of(id).map(Ty::Enum).unwrap_or_default(),
            Form::Variable(Some(written), _) => self.written_type(id.file, written),
            Form::Variable(None, origin) if self.inference == Inference::Certain => {
                if self.keeps_first_value(id) { self.first_type(id.file, origin) } else { Ty::Unknown }
            }
            Form::Variable(None, origin) => match self.first_type(id.file, origin) {
                Ty::Unknown => self.type_stored_in(id, false),
                Ty::Array(item) if !item.is_known() => self.type_stored_in(id, true).in_array(),
                ty => ty,
            },
        }
    }

    fn keeps_first_value(&self, id: DeclarationId) -> bool {
        let (declaration, resolution) = (self.declaration(id), &self.file(id.file).analysis.resolution);
        let meaning = resolution.meaning_of_name(declaration.name);
        let is_assigned = || resolution.uses.iter().any(|it| it.is_assigned && Some(it.meaning) == meaning);
        match declaration.kind {
            Kind::Constant => true,
            Kind::Variable if declaration.is_local => !is_assigned(),
            Kind::Variable | Kind::Field => !self.is_assigned_anywhere(declaration.name.text),
            Kind::Parameter => {
                !matches!(declaration.form, Form::Variable(_, Origin::Value(_))) && !is_assigned()
            }
            _ => false,
        }
    }

    /// Whether any file assigns to a name or a member that is spelt so.
    fn is_assigned_anywhere(&self, name: &str) -> bool {
        self.project.files_with(name).into_iter().map(|file| self.file(file)).any(|file| {
            let mut writes = file.outline.occurrences.iter().filter(|it| it.is_written_to);
            writes.any(|write| !matches!(write.site, Site::Declaration(_)) && file.spells(write.text, name))
        })
    }

    fn first_type(&self, file: FileId, origin: Origin<'a>) -> Ty<'a> {
        match origin {
            Origin::Unknown => Ty::Unknown,
            Origin::Value(value) => self.type_of(file, value),
            Origin::ItemOf(collection) => self.type_of(file, collection).item(),
            Origin::ValueOf(collection) => self.value_in(&self.type_of(file, collection)),
            Origin::Rest => Ty::basic("array"),
            Origin::GivenBy(call) => {
                let ExpressionKind::Call { callee, arguments } = call.kind else { return Ty::Unknown };
                match self.symbol_of(file, callee) {
                    Some(Symbol::Builtin(builtin))
                        if builtin != Builtin::Reduce && builtin.prelude_function(2).is_some() =>
                    {
                        with_receiver(callee, arguments)
                            .first()
                            .map(|&it| self.type_of(file, it).item())
                            .unwrap_or_default()
                    }
                    _ => Ty::Unknown,
                }
            }
        }
    }

    /// What the variable's own file assigns to it, or pushes onto it.
    fn type_stored_in(&self, id: DeclarationId, is_push: bool) -> Ty<'a> {
        let stores =
            self.file(id.file).outline.stores.get(self.declaration(id).name.text).into_iter().flatten();
        let own = stores.filter(|store| {
            store.is_push == is_push && self.symbol_of(id.file, store.target) == Some(Symbol::Declared(id))
        });
        self.likely(id.file, own.map(|store| store.value))
    }

    fn written_type(&self, file: FileId, written: &TypeNode) -> Ty<'a> {
        let name = written.name.text;
        match self.type_named(file, name) {
            _ if let Some(item) = written.item => self.written_type(file, item).in_array(),
            _ if BASIC_TYPES.contains(&name) => Ty::basic(name),
            Some(Symbol::Declared(id)) => match self.declaration(id).form {
                Form::Class(_) => Ty::Object(id),
                Form::Enum => Ty::Enum(id),
                _ => Ty::Unknown,
            },
            Some(Symbol::Engine(declared)) => declared.as_type().unwrap_or_default(),
            _ => {
                LIBRARY_CLASSES.into_iter().find(|class| *class == name).map(Ty::Library).unwrap_or_default()
            }
        }
    }

    fn result_of(
        &self,
        file: FileId,
        callee: &'a Expression<'a>,
        arguments: &[&'a Expression<'a>],
    ) -> Ty<'a> {
        match self.type_of(file, callee) {
            Ty::Function(Symbol::Builtin(builtin)) => {
                self.result_of_builtin(file, builtin, &with_receiver(callee, arguments))
            }
            Ty::Function(Symbol::Engine(EngineSymbol::Function(function))) => {
                let count = arguments.len() + usize::from(function.is_method());
                let overload = function.with_overloads().find(|it| it.takes_count(count)).unwrap_or(function);
                match &overload.results[..] {
                    [] => Ty::Unknown,
                    [only] => Ty::of_engine(only),
                    _ => Ty::basic("array"),
                }
            }
            function => self.result_of_calling(&function),
        }
    }

    fn result_of_calling(&self, function: &Ty<'a>) -> Ty<'a> {
        let (file, function) = match *function {
            Ty::Function(Symbol::Engine(EngineSymbol::Struct(declared))) => return Ty::Struct(declared),
            Ty::Function(Symbol::Declared(id)) => match self.declaration(id).form {
                Form::Function(function) => (id.file, function),
                _ => return Ty::Object(id),
            },
            Ty::Closure(file, function) => (file, function),
            _ => return Ty::Unknown,
        };
        match function.result {
            Some(written) => self.written_type(file, written),
            None => {
                let returned = self.file(file).outline.returns.get(&function.name.id);
                self.likely(file, returned.into_iter().flatten().copied())
            }
        }
    }

    fn result_of_builtin(&self, file: FileId, builtin: Builtin, arguments: &[&'a Expression<'a>]) -> Ty<'a> {
        use Builtin as B;
        let types: Vec<_> = arguments.iter().map(|argument| self.type_of(file, argument)).collect();
        let [first, second] = [0, 1].map(|index| types.get(index).cloned().unwrap_or_default());
        match (builtin, arguments) {
            (B::GetComponent, [_, Expression { kind: ExpressionKind::Scalar(Scalar::String(name)), .. }]) => {
                self.api().component(name).map(|component| Ty::Component(component)).unwrap_or_default()
            }
            (B::Queue, _) => Ty::Library("Queue"),
            (B::Heap, _) => Ty::Library("Heap"),
            (B::Copy | B::DeepCopy | B::Slice | B::Merged, _) => first,
            (B::Filter, _) => first.item().in_array(),
            (B::Map, _) => self.result_of_calling(&second).in_array(),
            (B::Values, _) => self.value_in(&first).in_array(),
            (B::Split, _) => Ty::Basic("string").in_array(),
            (B::Range, _) => Ty::Basic("int").in_array(),
            (B::Get | B::Remove, _) => self.value_in(&first),
            (B::First | B::Last | B::Pop | B::RandomItem | B::FindBy | B::MinBy | B::MaxBy, _) => {
                first.item()
            }
            (B::WaitFor, _) if let Ty::Pending(result) = &first => (**result).clone(),
            _ => Ty::basic(type_of_builtin(builtin, &Vec::from_iter(types.iter().map(Ty::basic_name)))),
        }
    }
}

/// The arguments of a built-in, which start with what is before the dot if it is called as a method.
fn with_receiver<'a>(
    callee: &'a Expression<'a>,
    arguments: &[&'a Expression<'a>],
) -> Vec<&'a Expression<'a>> {
    let receiver = if let ExpressionKind::Member { base, .. } = callee.kind { Some(base) } else { None };
    receiver.into_iter().chain(arguments.iter().copied()).collect()
}
