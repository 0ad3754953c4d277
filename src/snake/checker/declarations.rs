//! Looks up classes, their members and written types, in the script and in the modules that it reaches.

use std::cell::{OnceCell, RefCell};

use foldhash::{HashMap, HashSet};

use super::engine;
use super::evident::{Detail, Evident, Kinds, Wanted, kind};
use crate::runtime::Api;
use crate::snake::bytecode::ValueType;
use crate::snake::bytecode::limits::MAX_CLASS_DEPTH;
use crate::snake::linker::{CallShape, ClassOutline, ImportTargets, Linker, ModuleInterface, ModuleNode};

/// The script, or a module. The names in a type mean what they do in the one that has written it.
#[derive(Clone, Copy)]
pub(super) struct Home<'a> {
    pub interface: &'a ModuleInterface,
    imports: Option<&'a ImportTargets>,
}

impl<'a> Home<'a> {
    fn of(node: &'a ModuleNode) -> Self {
        Self { interface: &node.interface, imports: Some(&node.imports) }
    }

    /// One that it declares itself.
    pub fn class(self, name: &str) -> Option<Class<'a>> {
        let (name, outline) = self.interface.classes.get_key_value(name)?;
        Some(Class { name, outline, home: self })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Class<'a> {
    pub name: &'a str,
    outline: &'a ClassOutline,
    pub home: Home<'a>,
}

impl<'a> Class<'a> {
    fn own_members(self) -> impl Iterator<Item = (&'a str, MemberKind)> {
        let fields = self.outline.fields.iter().map(|name| (name.as_str(), MemberKind::Field));
        fields.chain(
            self.outline.methods.iter().map(|(name, shape)| (name.as_str(), MemberKind::Method(*shape))),
        )
    }
}

#[derive(Clone, Copy)]
pub(super) enum MemberKind {
    Field,
    Method(Option<CallShape>),
}

pub(super) struct Declarations<'a> {
    own: Home<'a>,
    graph: &'a [ModuleNode],
    pub api: Option<&'a Api>,
    /// The members of each class that has been asked about, by the address of its outline.
    members: RefCell<HashMap<*const ClassOutline, HashMap<String, MemberKind>>>,
    /// For each class, by its name, the members that its subclasses declare.
    in_subclasses: OnceCell<HashMap<String, HashSet<String>>>,
}

impl<'a> Declarations<'a> {
    pub fn new(linker: &'a Linker<'a>, interface: &'a ModuleInterface) -> Self {
        let scope = linker.import_scope();
        Self {
            own: Home { interface, imports: scope.map(|scope| scope.imports) },
            graph: scope.map_or(&[], |scope| scope.graph),
            api: linker.engine().declarations.as_deref(),
            members: RefCell::default(),
            in_subclasses: OnceCell::new(),
        }
    }

    pub fn own(&self) -> Home<'a> {
        self.own
    }

    /// The module that `home` means by a path.
    pub fn imported(&self, home: Home<'a>, path: &str) -> Option<Home<'a>> {
        Some(Home::of(&self.graph[*home.imports?.get(path)?.as_ref().ok()?]))
    }

    /// Where the class or the enum is declared that `home` means by a type.
    fn home_of(&self, home: Home<'a>, ty: &ValueType) -> Option<Home<'a>> {
        let declares_it = |home: &Home| {
            home.interface.classes.contains_key(&ty.name) || home.interface.enums.contains(&ty.name)
        };
        if let Some(path) = &ty.module {
            return self.imported(home, path).filter(declares_it);
        }
        let open_imports = home.interface.open_imports.iter().filter_map(|path| self.imported(home, path));
        [home].into_iter().chain(open_imports).find(declares_it)
    }

    /// What a type means in `home`, if that is known.
    pub fn wanted(&'a self, home: Home<'a>, written: &'a ValueType) -> Option<Wanted<'a>> {
        let mut holds = match (written.basic(), &written.module) {
            (Some(basic), _) => Evident::of(kind::named(basic)),
            _ if let Some(declarer) = self.home_of(home, written) => match declarer.class(&written.name) {
                Some(class) => Evident::detailed(kind::OBJECT, Detail::Within(class)),
                None => Evident::of(kind::INT),
            },
            (None, Some(_)) => return None,
            (None, None) => engine::named_type(self.api?, &written.name)?,
        };

        // These types have no value to start with but null.
        const REFERENCES: Kinds = kind::ENTITY | kind::HANDLE | kind::FUNCTION | kind::OBJECT | kind::ENGINE;
        if written.is_nullable || holds.kinds & REFERENCES != 0 {
            holds.kinds |= kind::NULL;
        }
        Some(Wanted { written, holds, declarations: self })
    }

    pub fn base_of(&self, class: Class<'a>) -> Option<Class<'a>> {
        let base = class.outline.base.as_ref()?;
        self.home_of(class.home, base)?.class(&base.name)
    }

    /// The class, and those of its bases that can be found.
    fn lineage(&self, class: Class<'a>) -> impl Iterator<Item = Class<'a>> {
        std::iter::successors(Some(class), |class| self.base_of(*class)).take(MAX_CLASS_DEPTH)
    }

    pub fn knows_all_bases(&self, class: Class<'a>) -> bool {
        self.lineage(class).any(|class| class.outline.base.is_none())
    }

    /// Classes are told apart by name, since in a cycle of imports the script is also one of the modules.
    pub fn may_descend_from(&self, class: Class<'a>, base: Class) -> bool {
        self.lineage(class).any(|class| class.name == base.name) || !self.knows_all_bases(class)
    }

    /// A member, with the class that declares it.
    pub fn member(&self, class: Class<'a>, name: &str) -> Option<(Class<'a>, MemberKind)> {
        let mut members = self.members.borrow_mut();
        self.lineage(class).find_map(|class| {
            let index = || class.own_members().map(|(name, kind)| (name.to_owned(), kind)).collect();
            Some((class, *members.entry(class.outline).or_insert_with(index).get(name)?))
        })
    }

    pub fn member_names(&self, class: Class<'a>) -> impl Iterator<Item = &'a str> {
        self.lineage(class).flat_map(Class::own_members).map(|(name, _)| name)
    }

    /// Whether a subclass in any of the files at hand declares a member of this name.
    pub fn is_in_subclass(&self, class: Class, name: &str) -> bool {
        let by_base = self.in_subclasses.get_or_init(|| self.members_of_subclasses());
        by_base.get(class.name).is_some_and(|members| members.contains(name))
    }

    fn members_of_subclasses(&self) -> HashMap<String, HashSet<String>> {
        let mut by_base: HashMap<String, HashSet<String>> = HashMap::default();
        for home in self.graph.iter().map(Home::of).chain([self.own]) {
            for class in home.interface.classes.keys().filter_map(|name| home.class(name)) {
                for base in self.lineage(class).skip(1) {
                    let members = class.own_members().map(|(name, _)| name.to_owned());
                    by_base.entry(base.name.to_owned()).or_default().extend(members);
                }
            }
        }
        by_base
    }
}
