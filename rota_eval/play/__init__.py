"""The server and the pages of `rota play`. Not part of the public API."""
