"""`--protocol paper`: asking and reading a model as the paper's authors do."""
