# What a saved entity keeps of C#. What is the same in every language is in ../runtime/saves.c.
plait_harness(csharp_saves saves.c)
plait_cases(csharp.saves csharp_saves saves.c)
