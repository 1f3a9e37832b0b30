"""A file for each stage of the build, with its checks. `pipeline.graph` lists them in order."""
