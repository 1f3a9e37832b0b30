"""The one matcher of icons that a player could take for each other."""
