//! Chooses among the installed SDKs of .NET, for their compilers and their reference assemblies.

use super::installation;
use crate::csharp::clr::search::{self, DotnetVersion, REFERENCE_PACKS, ROSLYN_IN_SDK};
use crate::csharp::clr::{Compiler, CompilerProgram, absolute};
use crate::csharp::options::CSharpOptions;
use crate::runtime::{Error, Result};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// The compilers of the first installation that has any, the newest first. Mono uses these, so any version will do.
pub fn installed_compilers(options: &CSharpOptions) -> Vec<CompilerProgram> {
    let roots = installation::candidates(options).into_iter().filter_map(|candidate| candidate.root);
    let mut programs = roots.map(|root| programs(&absolute(&root), None));
    programs.find(|found| !found.is_empty()).unwrap_or_default()
}

/// `class_library` is the assemblies of the running runtime, which is in `root`.
pub fn compilers_for_runtime(root: &Path, class_library: &[PathBuf]) -> Result<Vec<Compiler>> {
    let core = class_library.iter().find(|file| file.ends_with("System.Private.CoreLib.dll"));
    let runtime_folder = core.and_then(|core| core.parent());
    // An engine that started .NET itself has its own assemblies in the list too.
    let class_library: Vec<_> =
        class_library.iter().filter(|file| file.parent() == runtime_folder).cloned().collect();
    let runtime = runtime_folder.and_then(DotnetVersion::of_folder);

    let programs = programs(root, runtime.as_ref());
    if programs.is_empty() {
        return Err(Error::unavailable(format!(
            "compiling .cs files needs the .NET SDK, and {} has only the runtime; \
             install the SDK, or load a prebuilt .dll",
            root.display()
        )));
    }
    // With no reference assemblies of its version, the runtime's own serve.
    let references = runtime.and_then(|runtime| reference_pack(root, &runtime, &class_library));
    let references = references.unwrap_or(class_library);

    let compiler = |program| Compiler { program, class_library: references.clone(), facades: Vec::new() };
    Ok(programs.into_iter().map(compiler).collect())
}

fn programs(root: &Path, runtime: Option<&DotnetVersion>) -> Vec<CompilerProgram> {
    let program = |csc| CompilerProgram::Roslyn { dotnet_root: root.to_owned(), csc };
    compilers(root, runtime).into_iter().map(program).collect()
}

/// Every `csc.dll`, the best first: the nearest major version that is not older than the runtime, then releases before
/// previews, then the newest.
fn compilers(root: &Path, runtime: Option<&DotnetVersion>) -> Vec<PathBuf> {
    let major = runtime.map_or(u32::MAX, |runtime| runtime.major);
    let mut sdks = search::versions_in(&root.join("sdk"));
    sdks.sort_by_key(|(sdk, _)| {
        let is_older = sdk.major < major;
        let is_preview = !sdk.is_release;
        (is_older, sdk.major.abs_diff(major), is_preview, Reverse(sdk.clone()))
    });
    sdks.into_iter().map(|(_, sdk)| sdk.join(ROSLYN_IN_SDK)).filter(|csc| csc.is_file()).collect()
}

/// The reference assemblies of a pack that describes this runtime, and lacks none of its public assemblies.
fn reference_pack(root: &Path, runtime: &DotnetVersion, class_library: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let names = class_library.iter().filter_map(|file| file.file_name());
    let public_names: Vec<_> =
        names.filter(|name| !name.as_encoded_bytes().starts_with(b"System.Private.")).collect();

    let packs = search::versions_in(&root.join(REFERENCE_PACKS));
    for (version, pack) in packs.iter().rev() {
        if !has_same_api(version, runtime) {
            continue;
        }
        let folder = pack.join(format!("ref/net{}.{}", runtime.major, runtime.minor));
        let files: Vec<_> = public_names.iter().map(|name| folder.join(name)).collect();
        if files.iter().all(|file| file.is_file()) {
            return Some(files);
        }
    }
    None
}

/// Patches keep the API, and previews do not.
fn has_same_api(one: &DotnetVersion, other: &DotnetVersion) -> bool {
    if one.is_release && other.is_release {
        return one.major == other.major && one.minor == other.minor;
    }
    one == other
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lay_out(root: &Path, files: &[String]) {
        for file in files.iter().map(|file| root.join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
    }

    #[test]
    fn the_runtimes_own_sdk_comes_first() {
        let root = tempfile::tempdir().unwrap();
        let best_first = ["10.0.201", "10.0.9", "10.0.300-rc.1", "11.0.100-preview.2", "12.0.100", "9.0.100"];
        let files = best_first.map(|sdk| format!("sdk/{sdk}/Roslyn/bincore/csc.dll"));
        lay_out(root.path(), &files);
        lay_out(root.path(), &["sdk/10.0.999/left behind".into()]);
        let runtime = DotnetVersion::of_folder(Path::new("10.0.3"));
        assert_eq!(compilers(root.path(), runtime.as_ref()), files.map(|file| root.path().join(file)));
    }

    #[test]
    fn a_reference_pack_is_whole_and_of_the_runtimes_version() {
        let root = tempfile::tempdir().unwrap();
        let library =
            ["System.Private.CoreLib.dll", "System.Linq.dll", "System.Runtime.dll"].map(PathBuf::from);
        let pack = |folder: &str| {
            ["Linq", "Runtime"]
                .map(|name| format!("packs/Microsoft.NETCore.App.Ref/{folder}/System.{name}.dll"))
        };
        let chosen =
            || reference_pack(root.path(), &DotnetVersion::of_folder(Path::new("10.0.3")).unwrap(), &library);
        lay_out(root.path(), &pack("11.0.0/ref/net11.0"));
        lay_out(root.path(), &pack("10.0.0-rc.1/ref/net10.0"));
        lay_out(root.path(), &pack("10.0.7/ref/net10.0")[..1]);
        assert_eq!(chosen(), None);
        lay_out(root.path(), &pack("10.0.2/ref/net10.0"));
        assert_eq!(chosen().unwrap(), pack("10.0.2/ref/net10.0").map(|file| root.path().join(file)));
    }
}
