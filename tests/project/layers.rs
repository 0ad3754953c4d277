//! One crate cannot keep its layers apart by linking, so these read the imports.

use crate::files_below;

/// A folder, and the modules that it must not name.
const FORBIDDEN: [(&str, &[&str]); 11] = [
    ("platform", &["runtime", "capi", "csharp", "lua", "snake", "languages"]),
    ("runtime", &["capi", "csharp", "lua", "snake", "languages"]),
    ("csharp", &["capi", "lua", "snake", "languages"]),
    ("lua", &["capi", "csharp", "snake", "languages"]),
    ("snake", &["capi", "csharp", "lua", "languages"]),
    ("snake/syntax", &["compiler", "assembly", "optimizer", "vm", "jit"]),
    ("snake/compiler", &["optimizer", "vm", "jit"]),
    ("snake/assembly", &["compiler", "optimizer", "vm", "jit"]),
    ("snake/bytecode", &["syntax", "compiler", "assembly", "optimizer", "vm", "jit"]),
    ("snake/optimizer", &["syntax", "compiler", "assembly", "vm", "jit"]),
    ("snake/vm", &["syntax", "compiler", "assembly"]),
];

/// Where `unsafe` may be: the borders.
const BORDERS: [&str; 9] = [
    "src/capi",
    "src/platform",
    "src/runtime/abi",
    "src/csharp",
    "src/lua",
    "src/snake/vm",
    "src/snake/jit",
    "src/snake/language",
    "src/bin/plait/world.rs",
];

#[test]
fn layers_import_one_way() {
    for (folder, modules) in FORBIDDEN {
        for (path, text) in files_below(&format!("src/{folder}"), "rs") {
            for module in modules {
                let spellings = ["crate::", "crate::{", "super::", "snake::", "snake::{"];
                let named = spellings.iter().any(|start| text.contains(&format!("{start}{module}::")));
                assert!(!named, "{} imports {module}", path.display());
            }
        }
    }
}

#[test]
fn unsafe_stays_at_the_borders() {
    for (path, text) in files_below("src", "rs") {
        let at_border = BORDERS.iter().any(|border| path.starts_with(crate::root().join(border)));
        assert!(at_border || !text.contains("unsafe "), "{} has unsafe code", path.display());
    }
}
