//! The monkey is only worth its name while it calls the whole C API.

use crate::files_below;

#[test]
fn calls_every_function_of_the_c_api() {
    let sources = ["c", "h"].into_iter().flat_map(|extension| files_below("c_tests/monkey", extension));
    let monkey: String = sources.map(|(_, text)| text).collect();
    let mut exported = 0;
    // The makers and readers of values are left out: in C they are the header's own inline functions.
    let files = files_below("src/capi", "rs").into_iter().filter(|(path, _)| !path.ends_with("values.rs"));
    for (path, text) in files {
        for declaration in text.split("extern \"C\" fn plait_").skip(1) {
            let name = declaration.split('(').next().unwrap();
            assert!(monkey.contains(&format!("plait_{name}(")), "the monkey lacks plait_{name} of {path:?}");
            exported += 1;
        }
    }
    assert!(exported > 50, "only {exported} functions were found");
}
