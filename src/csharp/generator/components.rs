//! The classes of components, whose fields read and write the engine's memory in place.

use super::emit::Emitter;
use super::model::Cs;
use crate::csharp::ecma::{Code, Convention, Method, Op, Parameter, Token, Ty, flags};
use crate::runtime::{Component, Field};

impl Emitter<'_> {
    fn component_field(&mut self, name: &str, ty: &Ty) -> Token {
        let component = self.core_type("Component");
        self.assembly.refer_to_field(component, name, ty)
    }

    pub fn owner_field(&mut self) -> Token {
        self.component_field("owner", &Ty::U64)
    }

    fn instance_method(
        &mut self,
        name: &str,
        flags: u16,
        result: Ty,
        takes: Option<Ty>,
        code: Code,
    ) -> Token {
        let parameters = takes.map(|ty| Parameter::new("value", ty)).into_iter().collect();
        let convention = Convention::Instance;
        self.assembly.define_method(Method {
            name,
            flags,
            inlining: flags::INLINE,
            convention,
            result,
            parameters,
            code,
        })
    }

    fn constructor_of(&mut self, class: Token) -> Token {
        self.assembly.refer_to_method(class, ".ctor", Convention::Instance, &Ty::Void, &[])
    }

    pub fn constructor(&mut self, base: Token) {
        let mut code = Code::default();
        code.var(Op::Ldarg, 0).with(Op::Call, self.constructor_of(base)).op(Op::Ret);
        self.instance_method(".ctor", flags::CONSTRUCTOR, Ty::Void, None, code);
    }

    pub fn component(&mut self, component: &Component) {
        let address = self.address_method(component);
        component.fields.iter().for_each(|field| self.field(field, address));
        component.properties.iter().for_each(|property| self.property(property));
        component.methods.iter().for_each(|method| self.function(method));
    }

    /// Replaces an entity with the address of its component, or null.
    fn locate(&mut self, code: &mut Code, component: &Component) {
        let (get, user) = component.locator.parts();
        code.address(user.addr()).address(get as usize);
        self.call_native(code, &Ty::Native, &[Ty::U64, Ty::Native], true);
    }

    /// The method that gives the struct's address: the last one, unless the engine has had control since.
    fn address_method(&mut self, component: &Component) -> Token {
        let epoch_now = self.epoch_address();
        let (address, epoch) =
            (self.component_field("address", &Ty::Native), self.component_field("hostEpoch", &Ty::I64));
        let mut code = Code::default();
        let (found, done, result) = (code.label(), code.label(), code.local(Ty::Native));
        self.require_game_thread(&mut code);
        code.var(Op::Ldarg, 0).with(Op::Ldfld, address).var(Op::Stloc, result);
        code.var(Op::Ldarg, 0)
            .with(Op::Ldfld, epoch)
            .address(epoch_now)
            .op(Op::LdindI8)
            .branch(Op::Beq, done);
        code.var(Op::Ldarg, 0).with(Op::Ldfld, self.owner_field());
        self.locate(&mut code, component);
        code.var(Op::Stloc, result).var(Op::Ldloc, result).branch(Op::Brtrue, found);
        let this = Ty::Class(self.core_type("Component"));
        self.throw(code.var(Op::Ldarg, 0), "Engine.ThrowMissing", &[this]);

        code.place(found).var(Op::Ldarg, 0).var(Op::Ldloc, result).with(Op::Stfld, address);
        code.var(Op::Ldarg, 0).address(epoch_now).op(Op::LdindI8).with(Op::Stfld, epoch);
        code.place(done).var(Op::Ldloc, result).op(Op::Ret);
        self.instance_method("<Address>", flags::PRIVATE_METHOD, Ty::Native, None, code)
    }

    fn field(&mut self, field: &Field, address: Token) {
        let (name, cs) = (&field.name, Cs::field(field.ty));
        let ty = self.ty(&cs);
        let at_field = || {
            let mut code = Code::default();
            code.var(Op::Ldarg, 0).with(Op::Call, address).offset(field.offset);
            code
        };
        let mut code = at_field();
        self.load(&mut code, &cs);
        code.op(Op::Ret);
        let get = self.instance_method(&format!("get_{name}"), flags::ACCESSOR, ty.clone(), None, code);
        let set = (!field.read_only).then(|| {
            let mut code = at_field();
            self.store(code.var(Op::Ldarg, 1), &cs);
            code.op(Op::Ret);
            self.instance_method(&format!("set_{name}"), flags::ACCESSOR, Ty::Void, Some(ty.clone()), code)
        });
        self.assembly.define_property(name, Convention::Instance, &ty, get, set);
    }

    /// The `ComponentSource` through which `GetComponent` finds and makes this component.
    pub fn component_source(&mut self, namespace: &str, component: &Component) {
        let base = self.core_type("Hosting.ComponentSource");
        self.assembly.define_type(
            namespace,
            &format!("{}$Source", component.name),
            flags::INTERNAL_CLASS,
            Some(base),
        );
        let mut code = Code::default();
        self.locate(code.var(Op::Ldarg, 1), component);
        code.op(Op::Ret);
        self.instance_method("Locate", flags::OVERRIDE, Ty::Native, Some(Ty::U64), code);

        let (mut code, result) = (Code::default(), Ty::Class(self.core_type("Component")));
        code.with(Op::Newobj, self.constructor_of(self.declared[&component.name])).op(Op::Ret);
        self.instance_method("Make", flags::OVERRIDE, result, None, code);
    }
}
