//! What `plait bindings --lang csharp` writes: a project for the scripts in its folder, and what that refers to.

use super::source;
use crate::csharp::embedded;
use crate::csharp::options::Defines;
use crate::runtime::{Api, Result};

/// The engine loads the sources. Build output goes to `obj`, which it passes over.
const SCRIPTS_PROJECT: &str = r#"<Project Sdk="Microsoft.NET.Sdk">
  <!-- Written by `plait bindings`. It takes in every .cs file below this folder. -->
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <AllowUnsafeBlocks>true</AllowUnsafeBlocks>
    <DefineConstants>$(DefineConstants);{defines}</DefineConstants>
    <NoWarn>$(NoWarn);CS0169;CS0414;CS0649</NoWarn>
    <OutputPath>obj/bin</OutputPath>
    <AppendTargetFrameworkToOutputPath>false</AppendTargetFrameworkToOutputPath>
    <DefaultItemExcludes>$(DefaultItemExcludes);plait/**</DefaultItemExcludes>
  </PropertyGroup>
  <ItemGroup>
    <Reference Include="plait/Plait.ScriptCore.dll" Private="false" />
    <ProjectReference Include="plait/Plait.Bindings.csproj" Private="false" />
  </ItemGroup>
</Project>
"#;

const BINDINGS_PROJECT: &str = r#"<Project Sdk="Microsoft.NET.Sdk">
  <!-- Written by `plait bindings`. Scripts compile against this assembly; a game does not ship it. -->
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <AssemblyVersion>1.0.0.0</AssemblyVersion>
    <GenerateDocumentationFile>true</GenerateDocumentationFile>
    <OutputPath>obj/bin</OutputPath>
    <AppendTargetFrameworkToOutputPath>false</AppendTargetFrameworkToOutputPath>
  </PropertyGroup>
  <ItemGroup>
    <Reference Include="Plait.ScriptCore.dll" Private="false" />
  </ItemGroup>
</Project>
"#;

/// Each file's path below the output folder, and its content. `defines` add to those of the project's configuration.
pub fn project(api: &Api, namespace: &str, defines: &Defines) -> Result<Vec<(String, Vec<u8>)>> {
    embedded::require_core()?;
    super::check(api)?;
    let source = source::write(api, namespace);
    let defines: Vec<_> = ["PLAIT"].into_iter().chain(defines.names()).collect();
    let scripts_project = SCRIPTS_PROJECT.replace("{defines}", &defines.join(";"));
    let files = [
        ("Scripts.csproj", scripts_project.as_bytes()),
        ("plait/Plait.Bindings.csproj", BINDINGS_PROJECT.as_bytes()),
        ("plait/Plait.Bindings.cs", source.as_bytes()),
        ("plait/Plait.ScriptCore.dll", embedded::CORE),
        ("plait/Plait.ScriptCore.xml", embedded::CORE_DOCS),
    ];
    Ok(files.into_iter().map(|(path, content)| (path.into(), content.into())).collect())
}
