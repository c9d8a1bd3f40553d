"""The project: settings, routes, the server and the `trigpoint` command."""
