"""What a trainer needs: solved episodes as rows of a data set, and episodes for a model to play."""
