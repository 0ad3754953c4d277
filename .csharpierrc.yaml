# The width is that of rustfmt.toml.
printWidth: 110
