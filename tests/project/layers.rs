//! One crate cannot keep its layers apart by linking, so these tests read the imports.

use crate::imports::{ModulePath, imports_of, module_of};
use crate::{files_below, root};
use std::collections::BTreeSet;

/// A folder that is made of layers, and for each layer those that it may import.
///
/// Every module of the folder must be listed, and may import only those listed before it, so there can be no cycle.
/// Nor may a layer use what the folder's own `mod.rs` defines or re-exports, since that would hide an import.
struct Layered {
    folder: &'static str,
    layers: &'static [(&'static str, &'static [&'static str])],
}

const LAYERED: &[Layered] = &[
    Layered {
        folder: "",
        layers: &[
            ("platform", &[]),
            ("support", &[]),
            ("runtime", &["platform", "support"]),
            ("csharp", &["platform", "support", "runtime"]),
            ("lua", &["platform", "support", "runtime"]),
            ("snake", &["platform", "support", "runtime"]),
            ("languages", &["runtime", "csharp", "lua", "snake"]),
            ("dap", &["support", "runtime"]),
            ("capi", &["platform", "support", "runtime", "csharp", "lua", "snake", "languages", "dap"]),
        ],
    },
    Layered {
        folder: "runtime",
        layers: &[
            ("base", &[]),
            ("layout", &["base"]),
            ("values", &["base", "layout"]),
            ("execution", &["base"]),
            ("api", &["base", "layout", "values", "execution"]),
            ("files", &["base"]),
            ("registry", &["base", "files"]),
            ("profile", &["base", "files"]),
            ("saves", &["base", "values", "files"]),
            ("graph", &["base", "values"]),
            ("worlds", &["base", "layout", "values", "api", "graph"]),
            ("world", &["base", "values", "execution", "registry", "saves", "graph", "worlds"]),
            ("language", &["base", "values", "execution", "api", "files", "registry", "graph", "worlds"]),
            (
                "kernel",
                &[
                    "base",
                    "layout",
                    "values",
                    "execution",
                    "api",
                    "files",
                    "registry",
                    "profile",
                    "saves",
                    "graph",
                    "worlds",
                    "world",
                    "language",
                ],
            ),
            (
                "services",
                &["base", "values", "execution", "api", "files", "registry", "world", "language", "kernel"],
            ),
            (
                "engine",
                &[
                    "base",
                    "layout",
                    "values",
                    "execution",
                    "api",
                    "files",
                    "registry",
                    "profile",
                    "world",
                    "language",
                    "kernel",
                    "services",
                ],
            ),
        ],
    },
    Layered {
        folder: "snake",
        layers: &[
            ("names", &[]),
            ("syntax", &["names"]),
            ("bytecode", &["names"]),
            ("linker", &["names", "syntax", "bytecode"]),
            ("resolver", &["names", "syntax", "bytecode", "linker"]),
            ("assembly", &["names", "syntax", "bytecode", "linker"]),
            ("compiler", &["names", "syntax", "bytecode", "linker", "resolver"]),
            ("checker", &["names", "syntax", "bytecode", "linker", "resolver"]),
            (
                "driver",
                &["names", "syntax", "bytecode", "linker", "resolver", "assembly", "compiler", "checker"],
            ),
            ("formatter", &["syntax", "driver"]),
            ("lanes", &[]),
            ("optimizer", &["names", "bytecode", "lanes"]),
            ("vm", &["names", "bytecode", "lanes", "optimizer"]),
            ("jit", &["bytecode", "lanes", "optimizer", "vm"]),
            ("language", &["bytecode", "driver", "lanes", "names", "optimizer", "vm", "jit"]),
        ],
    },
    Layered {
        folder: "snake/vm",
        layers: &[
            ("base", &[]),
            ("values", &["base"]),
            ("code", &["base", "values"]),
            ("state", &["base", "values", "code"]),
            ("machine", &["base", "values", "code", "state"]),
            ("boundary", &["base", "values", "code", "state", "machine"]),
            ("library", &["base", "values", "code", "state", "machine", "boundary"]),
            ("interpreter", &["base", "values", "code", "state", "machine", "boundary", "library"]),
            ("loader", &["base", "values", "code", "state", "machine", "boundary"]),
        ],
    },
    Layered {
        folder: "csharp",
        layers: &[
            ("options", &[]),
            ("embedded", &[]),
            ("threads", &[]),
            ("protocol", &[]),
            ("ecma", &[]),
            ("clr", &["options", "embedded", "threads", "protocol", "ecma"]),
            ("interop", &["threads", "protocol", "clr"]),
            ("domain", &["options", "embedded", "threads", "protocol", "clr", "interop"]),
            ("generator", &["options", "embedded", "protocol", "ecma", "interop"]),
            (
                "compile",
                &[
                    "options",
                    "embedded",
                    "threads",
                    "protocol",
                    "ecma",
                    "clr",
                    "interop",
                    "domain",
                    "generator",
                ],
            ),
            ("language", &["options", "threads", "protocol", "clr", "interop", "domain", "compile"]),
        ],
    },
];

/// Where `unsafe` may be: at the boundaries with C, C#, Lua, the system and machine code, and in the core of Snake.
const MAY_BE_UNSAFE: &[&str] = &[
    "bin/plait/minimal_engine.rs",
    "capi",
    "csharp",
    "lua",
    "platform",
    "runtime/api/host_call.rs",
    "runtime/api/lister.rs",
    "runtime/api/object.rs",
    "runtime/api/storage.rs",
    "runtime/base/allocator.rs",
    "runtime/layout/table.rs",
    "runtime/services/calls.rs",
    "runtime/values",
    "snake/jit",
    "snake/language",
    "snake/vm",
];

/// Each module of the library that is not a file of tests, with what it imports.
fn library_modules() -> Vec<(ModulePath, Vec<ModulePath>)> {
    let mut modules = Vec::new();
    for (path, text) in files_below("src", "rs") {
        let module = module_of(path.strip_prefix(root().join("src")).unwrap());
        let is_command = module.first().is_some_and(|first| first == "bin");
        let is_tests = module.iter().any(|part| part == "tests");
        if !is_command && !is_tests {
            let imports = imports_of(&module, &text);
            modules.push((module, imports));
        }
    }
    modules
}

impl Layered {
    /// The part of a path that comes right after this folder, if the path leads into it.
    fn layer_of<'a>(&self, path: &'a [String]) -> Option<&'a str> {
        let folder: Vec<_> = self.folder.split_terminator('/').collect();
        let layer = path.get(folder.len())?;
        (path[..folder.len()] == folder).then_some(layer)
    }

    fn violations(&self, module: &[String], imports: &[ModulePath]) -> Vec<String> {
        let Some(layer) = self.layer_of(module) else { return Vec::new() };
        let Some((_, allowed)) = self.layers.iter().find(|(name, _)| *name == layer) else {
            return vec![format!("'{layer}' is not among the layers of '{}'", self.folder)];
        };
        let is_forbidden = |import: &&ModulePath| {
            self.layer_of(import).is_some_and(|to| to != layer && !allowed.contains(&to))
        };
        let describe = |import: &ModulePath| format!("{} imports {}", module.join("::"), import.join("::"));
        imports.iter().filter(is_forbidden).map(describe).collect()
    }
}

#[test]
fn the_layers_have_no_cycle() {
    for Layered { folder, layers } in LAYERED {
        let mut earlier = Vec::new();
        for (layer, allowed) in *layers {
            assert!(allowed.iter().all(|other| earlier.contains(other)), "{folder}/{layer} is out of order");
            earlier.push(layer);
        }
    }
}

#[test]
fn each_layer_imports_only_what_it_may() {
    let mut violations = BTreeSet::new();
    for (module, imports) in library_modules() {
        for layered in LAYERED {
            violations.extend(layered.violations(&module, &imports));
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn a_wrong_import_is_caught() {
    let runtime = LAYERED.iter().find(|layered| layered.folder == "runtime").unwrap();
    let violations = |file: &str, text| {
        let module = module_of(file.as_ref());
        runtime.violations(&module, &imports_of(&module, text)).len()
    };
    assert_eq!(violations("runtime/world/tasks/mod.rs", "use crate::runtime::base::Error;"), 0);
    assert_eq!(violations("runtime/world/tasks/mod.rs", "use super::super::kernel::Kernel;"), 1);
    assert_eq!(violations("runtime/world/mod.rs", "use crate::runtime::Runtime;"), 1);
    assert_eq!(violations("runtime/unlisted.rs", ""), 1);
}

#[test]
fn languages_use_services_and_never_the_whole_runtime() {
    for (module, imports) in library_modules() {
        if module.first().is_some_and(|first| ["csharp", "lua", "snake"].contains(&first.as_str())) {
            let is_runtime = |import: &ModulePath| import.starts_with(&["runtime".into(), "Runtime".into()]);
            assert!(!imports.iter().any(is_runtime), "{} imports Runtime", module.join("::"));
        }
    }
}

#[test]
fn the_runtimes_code_names_no_language() {
    for (path, text) in files_below("src/runtime", "rs") {
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            let line = line.to_lowercase();
            let words: Vec<_> = line.split(|c: char| !c.is_alphanumeric() && c != '#').collect();
            let names_one = ["csharp", "c#", "lua", "snake"].iter().any(|name| words.contains(name));
            assert!(!names_one, "{} has {line}", path.display());
        }
    }
}

#[test]
fn only_the_language_server_knows_its_protocol() {
    for (path, text) in files_below("src", "rs") {
        let knows_it = ["lsp_server", "lsp_types", "crate::lsp"].iter().any(|name| text.contains(name));
        assert!(!knows_it || path.starts_with(root().join("src/bin/plait/lsp")), "{}", path.display());
    }
}

#[test]
fn unsafe_stays_at_the_boundaries() {
    for (path, text) in files_below("src", "rs") {
        let may_be_unsafe =
            MAY_BE_UNSAFE.iter().any(|place| path.starts_with(root().join("src").join(place)));
        assert!(may_be_unsafe || !text.contains("unsafe "), "{} has unsafe code", path.display());
    }
}
