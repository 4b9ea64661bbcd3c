"""Reading a translation as source code, and putting an edited one in its place."""
