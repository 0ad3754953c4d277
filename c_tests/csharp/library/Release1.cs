static class Release
{
    public const int Number = 1,
        Step = 1;
}
