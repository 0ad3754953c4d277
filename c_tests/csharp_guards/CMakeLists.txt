plait_harness(csharp_guards guards.c)
plait_cases(csharp.guards csharp_guards guards.c)
