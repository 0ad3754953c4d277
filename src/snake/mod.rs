//! Snake: syntax -> compiler -> assembly -> bytecode -> optimizer -> vm, jit.
