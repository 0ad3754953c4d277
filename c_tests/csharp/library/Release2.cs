static class Release
{
    public const int Number = 2,
        Step = 100;
}
