//! `--define`, for each command that compiles C# or writes its project.

#[derive(clap::Args)]
pub struct DefineArguments {
    /// Define a symbol for #if in C#. It may be given more than once
    #[arg(short = 'D', long = "define", value_name = "NAME", value_parser = symbol)]
    defines: Vec<String>,
}

fn symbol(name: &str) -> plait::runtime::Result<String> {
    #[cfg(feature = "csharp")]
    plait::csharp::Defines::none().set(name, true)?;
    Ok(name.to_owned())
}

#[cfg(feature = "csharp")]
impl DefineArguments {
    pub fn added_to(&self, mut defines: plait::csharp::Defines) -> plait::csharp::Defines {
        for name in &self.defines {
            defines.set(name, true).expect("the parser has checked each name");
        }
        defines
    }
}
